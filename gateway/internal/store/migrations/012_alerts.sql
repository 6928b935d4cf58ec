-- +goose Up
-- An alert never changes: setting its name again deletes it, and adds one with a new id.
-- sources lists the feeds and folders that gave its prices when it was set.
CREATE TABLE alerts (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    name    TEXT NOT NULL COLLATE NOCASE UNIQUE,
    sources TEXT NOT NULL,
    body    TEXT NOT NULL
) STRICT;

-- How an alert stands for one upper-case symbol. The row whose symbol is empty is about the whole alert.
CREATE TABLE alert_states (
    alert  INTEGER NOT NULL,
    symbol TEXT NOT NULL,
    body   TEXT NOT NULL,
    PRIMARY KEY (alert, symbol)
) STRICT, WITHOUT ROWID;
