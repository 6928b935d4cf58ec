-- +goose Up
-- Each receiver's place in the event log. receiver is a hash of its address.
CREATE TABLE notification_progress (
    receiver TEXT PRIMARY KEY,
    body     TEXT NOT NULL
) STRICT, WITHOUT ROWID;
