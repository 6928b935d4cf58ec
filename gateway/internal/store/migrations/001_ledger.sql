-- +goose Up
-- Each body is JSON, in which decimals keep every digit. The other columns exist to be searched.

CREATE TABLE accounts (
    account TEXT PRIMARY KEY,
    body    TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE orders (
    seq         INTEGER PRIMARY KEY,
    account     TEXT NOT NULL,
    id          TEXT NOT NULL,
    client_id   TEXT NOT NULL,
    broker_id   TEXT,
    fingerprint TEXT,             -- null once the order is known never to have been placed
    status      TEXT NOT NULL,
    open        INTEGER NOT NULL, -- the desk has more to do for it
    listed      INTEGER NOT NULL, -- shown by get_orders
    gtt         INTEGER NOT NULL, -- shown by list_gtt_orders
    body        TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX orders_by_id ON orders (id);
CREATE UNIQUE INDEX orders_by_client_id ON orders (account, client_id);
CREATE INDEX orders_listed ON orders (account) WHERE listed;
CREATE INDEX orders_open ON orders (account) WHERE open;
CREATE INDEX orders_gtt ON orders (account) WHERE gtt;
CREATE INDEX orders_by_status ON orders (account, status);
CREATE INDEX orders_by_broker_id ON orders (account, broker_id) WHERE broker_id IS NOT NULL;
CREATE INDEX orders_by_fingerprint ON orders (account, fingerprint) WHERE fingerprint IS NOT NULL;

CREATE TABLE transactions (
    seq     INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    fill_id TEXT,
    body    TEXT NOT NULL
) STRICT;
CREATE INDEX transactions_by_account ON transactions (account);
CREATE UNIQUE INDEX transactions_by_fill ON transactions (account, fill_id) WHERE fill_id IS NOT NULL;

CREATE TABLE audit (
    seq     INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    body    TEXT NOT NULL
) STRICT;
-- +goose StatementBegin
CREATE TRIGGER audit_is_never_changed BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE TRIGGER audit_is_never_cut BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
-- +goose StatementEnd
