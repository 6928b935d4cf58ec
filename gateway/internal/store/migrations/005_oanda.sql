-- +goose Up
-- What was sent to OANDA without a client id. order_id is NULL until the order is known.
CREATE TABLE oanda_notes (
    account   TEXT NOT NULL,
    client_id TEXT NOT NULL,
    order_id  TEXT,
    noted_at  INTEGER NOT NULL,
    body      TEXT NOT NULL,
    PRIMARY KEY (account, client_id)
) STRICT, WITHOUT ROWID;
