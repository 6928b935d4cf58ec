-- +goose Up
-- A run's definition never changes. revision counts the changes to its state.
-- pace is how far a paper account may read the bar files of its symbols. It is null on any other prices.
CREATE TABLE runs (
    id         INTEGER PRIMARY KEY,
    name       TEXT NOT NULL COLLATE NOCASE UNIQUE,
    account    TEXT NOT NULL,
    definition TEXT NOT NULL
) STRICT;
CREATE TABLE run_states (
    run      INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    pace     TEXT,
    body     TEXT NOT NULL
) STRICT;

-- The upper-case symbols that belong to a run, until it has ended.
CREATE TABLE run_symbols (
    account TEXT NOT NULL,
    symbol  TEXT NOT NULL,
    run     INTEGER NOT NULL,
    PRIMARY KEY (account, symbol)
) STRICT, WITHOUT ROWID;
CREATE INDEX run_symbols_by_run ON run_symbols (run);

-- bar is the start of the bar that was decided on, in Unix seconds.
CREATE TABLE run_decisions (
    run  INTEGER NOT NULL,
    bar  INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, bar)
) STRICT, WITHOUT ROWID;
CREATE TABLE run_orders (
    run  INTEGER NOT NULL,
    bar  INTEGER NOT NULL,
    seq  INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, bar, seq)
) STRICT, WITHOUT ROWID;
