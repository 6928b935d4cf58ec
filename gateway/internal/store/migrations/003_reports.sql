-- +goose Up
-- Backtest reports. The text comes last, so that listing and trimming never read it.

CREATE TABLE reports (
    seq      INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    saved_at TEXT NOT NULL,
    bytes    INTEGER NOT NULL,
    text     TEXT NOT NULL
) STRICT;
