-- A database of format 6, as Tickside wrote it. Every later release must open it, so it is never edited.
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
INSERT INTO goose_db_version VALUES(5,4,1,'2027-01-02 08:45:40');
INSERT INTO goose_db_version VALUES(6,5,1,'2027-01-02 08:45:40');
INSERT INTO goose_db_version VALUES(7,6,1,'2027-01-02 08:45:40');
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
INSERT INTO portfolios VALUES(1,'fx',1,'{"portID":"fx","name":"fx","kind":"watchlist","rows":1}','["DEMO-FX"]','[{"serial":"1","sym":"DEMO-FX"}]');
INSERT INTO portfolios VALUES(2,'tech',2,'{"portID":"tech","name":"Tech","kind":"simple","rows":1}','["AAPL"]','[{"serial":"1","sym":"AAPL","itemID":"core","qty":100,"paid":185.5,"comm":1,"note":"hold","purchaseDate":"2026-07-15"}]');
CREATE TABLE reflections (
    id          INTEGER PRIMARY KEY,
    symbol      TEXT NOT NULL,
    fingerprint BLOB NOT NULL UNIQUE,
    body        TEXT NOT NULL
) STRICT;
INSERT INTO reflections VALUES(1798879540780,'AAPL',X'8975540D8375144228D5FBFB33C23798F768054E858F0415C38BB87F054C690C','{"symbol":"AAPL","lesson":"Stop chasing 突破 🚀 café","pnl":-1.5}');
CREATE INDEX reflections_by_symbol ON reflections (symbol);
CREATE VIRTUAL TABLE reflection_index USING fts5 (terms, content = '', tokenize = 'ascii');
DELETE FROM reflection_index_data;
INSERT INTO reflection_index_data VALUES(1,X'0109');
INSERT INTO reflection_index_data VALUES(10,X'000000000101010001010101');
INSERT INTO reflection_index_data VALUES(137438953473,X'0000008405306161706CB4ADACCDEC2C0202010463616665B4ADACCDEC2C0209020468617365B4ADACCDEC2C0204010473746F70B4ADACCDEC2C0203010AC2A73431343135303463B4ADACCDEC2C020A0103E7A0B4B4ADACCDEC2C02060202AA81B4ADACCDEC2C02050403E7A0B4B4ADACCDEC2C02070104F09F9A80B4ADACCDEC2C0208040E0E0E0E140D0C0D');
DELETE FROM reflection_index_idx;
INSERT INTO reflection_index_idx VALUES(1,X'',2);
DELETE FROM reflection_index_docsize;
INSERT INTO reflection_index_docsize VALUES(1798879540780,X'09');
DELETE FROM reflection_index_config;
INSERT INTO reflection_index_config VALUES('version',4);
CREATE TABLE reflection_terms (
    term        TEXT PRIMARY KEY,
    reflections INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO reflection_terms VALUES('aapl',1);
INSERT INTO reflection_terms VALUES('cafe',1);
INSERT INTO reflection_terms VALUES('chase',1);
INSERT INTO reflection_terms VALUES('stop',1);
INSERT INTO reflection_terms VALUES('§4141504c',1);
INSERT INTO reflection_terms VALUES('破',1);
INSERT INTO reflection_terms VALUES('突',1);
INSERT INTO reflection_terms VALUES('突破',1);
INSERT INTO reflection_terms VALUES('🚀',1);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('goose_db_version',7);
INSERT INTO sqlite_sequence VALUES('portfolios',2);
COMMIT;
