-- +goose Up
-- The event log. seq counts the events ever appended; previous is the id of the event before, or 0 for the first.
CREATE TABLE events (
    id       INTEGER PRIMARY KEY,
    seq      INTEGER NOT NULL,
    previous INTEGER NOT NULL,
    type     TEXT NOT NULL,
    account  TEXT NOT NULL,
    body     TEXT NOT NULL
) STRICT;
