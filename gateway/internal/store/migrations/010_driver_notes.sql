-- +goose Up
-- What a driver sent and its broker does not keep. noted_at is in Unix nanoseconds. keep_until is in Unix seconds,
-- or NULL for a note that does not expire.
CREATE TABLE driver_notes (
    driver     TEXT NOT NULL,
    account    TEXT NOT NULL,
    client_id  TEXT NOT NULL,
    order_id   TEXT,
    noted_at   INTEGER NOT NULL,
    keep_until INTEGER,
    body       TEXT NOT NULL,
    PRIMARY KEY (driver, account, client_id)
) STRICT, WITHOUT ROWID;

INSERT INTO driver_notes SELECT 'kite', account, client_id, NULL, sent_at, keep_until, body FROM kite_notes;

-- OANDA's notes last for 30 days once their order is known.
INSERT INTO driver_notes
SELECT 'oanda', account, client_id, order_id, noted_at * 1000000000,
       CASE WHEN order_id NOT NULL THEN noted_at + 30 * 86400 END, body
FROM oanda_notes;

DROP TABLE kite_notes;
DROP TABLE oanda_notes;
