-- A database of format 3, as Tickside wrote it. Every later release must open it, so it is never edited.
BEGIN TRANSACTION;
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO goose_db_version VALUES(1,0,1,'2027-01-02 08:45:40');
INSERT INTO goose_db_version VALUES(2,1,1,'2027-01-02 08:45:40');
INSERT INTO goose_db_version VALUES(3,2,1,'2027-01-02 08:45:40');
INSERT INTO goose_db_version VALUES(4,3,1,'2027-01-02 08:45:40');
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
CREATE TRIGGER audit_is_never_changed BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_is_never_cut BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TABLE paper_accounts (
    account  TEXT PRIMARY KEY,
    currency TEXT NOT NULL,
    revision INTEGER NOT NULL,
    body     TEXT NOT NULL
) STRICT;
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
CREATE TABLE reports (
    seq      INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    saved_at TEXT NOT NULL,
    bytes    INTEGER NOT NULL,
    text     TEXT NOT NULL
) STRICT;
INSERT INTO reports VALUES(1,'sample','2027-01-02T08:45:40Z',15,'{"name":"kept"}');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('goose_db_version',4);
COMMIT;
