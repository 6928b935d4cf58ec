-- +goose Up
-- How many debates have been started on each UTC date, by all processes.
CREATE TABLE debate_days (
    date    TEXT PRIMARY KEY,
    debates INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
