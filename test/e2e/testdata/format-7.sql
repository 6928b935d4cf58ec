-- A database of format 7, as Tickside wrote it. Every later release must open it, so it is never edited.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO goose_db_version VALUES(1,0,1,'2027-01-02 08:59:14');
INSERT INTO goose_db_version VALUES(2,1,1,'2027-01-02 08:59:14');
INSERT INTO goose_db_version VALUES(3,2,1,'2027-01-02 08:59:14');
INSERT INTO goose_db_version VALUES(4,3,1,'2027-01-02 08:59:14');
INSERT INTO goose_db_version VALUES(5,4,1,'2027-01-02 08:59:14');
INSERT INTO goose_db_version VALUES(6,5,1,'2027-01-02 08:59:14');
INSERT INTO goose_db_version VALUES(7,6,1,'2027-01-02 08:59:14');
INSERT INTO goose_db_version VALUES(8,7,1,'2027-01-02 08:59:14');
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
CREATE TABLE transactions (
    seq     INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    fill_id TEXT,
    body    TEXT NOT NULL
) STRICT;
CREATE TABLE audit (
    seq     INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    body    TEXT NOT NULL
) STRICT;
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
CREATE TABLE kite_notes (
    account    TEXT NOT NULL,
    client_id  TEXT NOT NULL,
    sent_at    INTEGER NOT NULL,
    keep_until INTEGER NOT NULL,
    body       TEXT NOT NULL,
    PRIMARY KEY (account, client_id)
) STRICT, WITHOUT ROWID;
CREATE TABLE oanda_notes (
    account   TEXT NOT NULL,
    client_id TEXT NOT NULL,
    order_id  TEXT,
    noted_at  INTEGER NOT NULL,
    body      TEXT NOT NULL,
    PRIMARY KEY (account, client_id)
) STRICT, WITHOUT ROWID;
CREATE TABLE portfolios (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL COLLATE NOCASE UNIQUE,
    touched INTEGER NOT NULL,
    summary TEXT NOT NULL,
    symbols TEXT NOT NULL,
    items   TEXT NOT NULL
) STRICT;
CREATE TABLE reflections (
    id          INTEGER PRIMARY KEY,
    symbol      TEXT NOT NULL,
    fingerprint BLOB NOT NULL UNIQUE,
    body        TEXT NOT NULL
) STRICT;
PRAGMA writable_schema=ON;
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','reflection_index','reflection_index',0,'CREATE VIRTUAL TABLE reflection_index USING fts5 (terms, content = '''', tokenize = ''ascii'')');
CREATE TABLE IF NOT EXISTS 'reflection_index_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO reflection_index_data VALUES(1,X'');
INSERT INTO reflection_index_data VALUES(10,X'00000000000000');
CREATE TABLE IF NOT EXISTS 'reflection_index_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS 'reflection_index_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
CREATE TABLE IF NOT EXISTS 'reflection_index_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO reflection_index_config VALUES('version',4);
CREATE TABLE reflection_terms (
    term        TEXT PRIMARY KEY,
    reflections INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TABLE workspace (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    revision INTEGER NOT NULL,
    body     TEXT NOT NULL
) STRICT;
INSERT INTO workspace VALUES(1,5,'{"layout":{"columns":1,"panes":[{"id":"p1","symbol":"DEMO-GOLD","timeframe":"4h","indicators":{"slow":{"type":"ema","length":200}},"link":"Red"}],"activePane":"p1"},"layoutName":"Swing","links":{"Blue":"DEMO-FX","Green":"DEMO-GOLD","Red":"DEMO-GOLD"},"priorities":{"demo":"High"}}');
CREATE TABLE layouts (
    key  TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;
INSERT INTO layouts VALUES('swing','{"name":"Swing","layout":{"columns":1,"panes":[{"id":"p1","symbol":"DEMO-FX","timeframe":"4h","indicators":{"slow":{"type":"ema","length":200}},"link":"Red"}],"activePane":"p1"},"commands":["SourcePriority demo Low"]}');
CREATE TABLE drawings (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    symbol TEXT NOT NULL,
    id     TEXT NOT NULL,
    body   TEXT NOT NULL,
    UNIQUE (symbol, id)
) STRICT;
INSERT INTO drawings VALUES(1,'DEMO-FX','zone','{"symbol":"DEMO-FX","id":"zone","kind":"box","price":1.08,"time":"2026-07-15T00:00:00Z","price2":1.09,"time2":"2026-07-16T00:00:00Z","text":"Demand","color":"#aabbcc"}');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('goose_db_version',8);
INSERT INTO sqlite_sequence VALUES('drawings',1);
CREATE UNIQUE INDEX orders_by_id ON orders (id);
CREATE UNIQUE INDEX orders_by_client_id ON orders (account, client_id);
CREATE INDEX orders_listed ON orders (account) WHERE listed;
CREATE INDEX orders_open ON orders (account) WHERE open;
CREATE INDEX orders_gtt ON orders (account) WHERE gtt;
CREATE INDEX orders_by_status ON orders (account, status);
CREATE INDEX orders_by_broker_id ON orders (account, broker_id) WHERE broker_id IS NOT NULL;
CREATE INDEX orders_by_fingerprint ON orders (account, fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX transactions_by_account ON transactions (account);
CREATE UNIQUE INDEX transactions_by_fill ON transactions (account, fill_id) WHERE fill_id IS NOT NULL;
CREATE TRIGGER audit_is_never_changed BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_is_never_cut BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE INDEX reflections_by_symbol ON reflections (symbol);
PRAGMA writable_schema=OFF;
COMMIT;
