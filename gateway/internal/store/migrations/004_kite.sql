-- +goose Up
-- What was sent to Kite, which keeps no client id on a GTT and no order overnight.
CREATE TABLE kite_notes (
    account    TEXT NOT NULL,
    client_id  TEXT NOT NULL,
    sent_at    INTEGER NOT NULL,
    keep_until INTEGER NOT NULL,
    body       TEXT NOT NULL,
    PRIMARY KEY (account, client_id)
) STRICT, WITHOUT ROWID;
