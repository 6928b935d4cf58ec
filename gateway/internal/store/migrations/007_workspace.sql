-- +goose Up
-- The workspace. Until its first change it has no row, and is the default one.

CREATE TABLE workspace (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    revision INTEGER NOT NULL,
    body     TEXT NOT NULL
) STRICT;

-- The key is the name in lower case.
CREATE TABLE layouts (
    key  TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;

-- The symbol is in upper case.
CREATE TABLE drawings (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    symbol TEXT NOT NULL,
    id     TEXT NOT NULL,
    body   TEXT NOT NULL,
    UNIQUE (symbol, id)
) STRICT;
