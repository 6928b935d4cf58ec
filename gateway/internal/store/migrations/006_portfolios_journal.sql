-- +goose Up
-- Portfolios and the journal.

-- CURRENT is the row with the highest touched. The items come last, so that listing never reads them.
CREATE TABLE portfolios (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL COLLATE NOCASE UNIQUE,
    touched INTEGER NOT NULL,
    summary TEXT NOT NULL,
    symbols TEXT NOT NULL,
    items   TEXT NOT NULL
) STRICT;

-- The id is the time of saving in Unix milliseconds, so an as-of time is a range of the index's rowids.
CREATE TABLE reflections (
    id          INTEGER PRIMARY KEY,
    symbol      TEXT NOT NULL,
    fingerprint BLOB NOT NULL UNIQUE,
    body        TEXT NOT NULL
) STRICT;
CREATE INDEX reflections_by_symbol ON reflections (symbol);

-- The journal splits and stems the text, so the tokenizer only cuts at spaces.
CREATE VIRTUAL TABLE reflection_index USING fts5 (terms, content = '', tokenize = 'ascii');

-- How many reflections have each term, which FTS5 can say only by reading them all.
CREATE TABLE reflection_terms (
    term        TEXT PRIMARY KEY,
    reflections INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
