-- +goose Up
-- The paper broker's own books, which the ledger reads only through the broker interface.

-- The body holds cash and all that is open, so a look is one row however long the history.
CREATE TABLE paper_accounts (
    account  TEXT PRIMARY KEY,
    currency TEXT NOT NULL,
    revision INTEGER NOT NULL,
    body     TEXT NOT NULL
) STRICT;

-- Orders that have ended.
CREATE TABLE paper_orders (
    account   TEXT NOT NULL,
    id        INTEGER NOT NULL,
    client_id TEXT NOT NULL,
    body      TEXT NOT NULL,
    PRIMARY KEY (account, id),
    UNIQUE (account, client_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE paper_fills (
    account TEXT NOT NULL,
    id      INTEGER NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (account, id)
) STRICT, WITHOUT ROWID;
