-- A database of format 2, as Tickside wrote it. Every later release must open it, so it is never edited.
BEGIN TRANSACTION;
CREATE TABLE accounts (
    account TEXT PRIMARY KEY,
    body    TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO "accounts" VALUES('main','{"driver":"paper","watched":true,"halt":"testing","realised":{"2026-03-11":-200},"lastLossAt":"2026-03-11T12:00:01Z","fillCursor":"3","entries":{"1773230400":1,"1773230401":2},"guards":{"2":{"side":"long","stop":95,"target":120,"setAt":"2026-03-11T12:00:01Z"}}}');
CREATE TABLE audit (
    seq     INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    body    TEXT NOT NULL
) STRICT;
INSERT INTO "audit" VALUES(1,'main','{"time":"2026-03-11T12:00:00Z","accountKey":"main","mode":"paper","key":"agent","surface":"rest","action":"place_order","arguments":{"symbol":"LOSS","side":"buy","quantity":20,"type":"market","tif":"gtc","clientOrderID":"bought"},"orderID":"THWOATN5WW2XE","decision":"sending buy 20 LOSS"}');
INSERT INTO "audit" VALUES(2,'main','{"time":"2026-03-11T12:00:00Z","accountKey":"main","mode":"paper","key":"agent","surface":"rest","action":"place_order","orderID":"THWOATN5WW2XE","decision":"filled"}');
INSERT INTO "audit" VALUES(3,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"paper","key":"agent","surface":"rest","action":"close_position","arguments":{"symbol":"LOSS","clientOrderID":"sold"},"orderID":"TB54ZN4TD2MFK","decision":"sending sell 20 LOSS"}');
INSERT INTO "audit" VALUES(4,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"paper","key":"agent","surface":"rest","action":"close_position","orderID":"TB54ZN4TD2MFK","decision":"filled"}');
INSERT INTO "audit" VALUES(5,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"paper","key":"agent","surface":"rest","action":"place_order","arguments":{"symbol":"A","side":"buy","quantity":100,"type":"market","stopLoss":95,"takeProfit":120,"tif":"gtc","clientOrderID":"entry"},"orderID":"TK3MNGKT5YYP4","decision":"sending buy 100 A"}');
INSERT INTO "audit" VALUES(6,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"paper","key":"agent","surface":"rest","action":"place_order","orderID":"TK3MNGKT5YYP4","decision":"filled"}');
INSERT INTO "audit" VALUES(7,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"paper","key":"agent","surface":"rest","action":"place_order","arguments":{"symbol":"A","side":"sell","quantity":40,"type":"limit","limitPrice":110,"tif":"gtc","clientOrderID":"target"},"orderID":"TQA24MTY6GG6T","decision":"sending sell 40 A"}');
INSERT INTO "audit" VALUES(8,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"paper","key":"agent","surface":"rest","action":"place_order","orderID":"TQA24MTY6GG6T","decision":"accepted"}');
INSERT INTO "audit" VALUES(9,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"paper","key":"agent","surface":"rest","action":"place_gtt_order","arguments":{"symbol":"A","quantity":30,"stopLoss":97,"takeProfit":115,"clientOrderID":"oco"},"orderID":"TYLEOZP5H5354","decision":"sending sell 30 A"}');
INSERT INTO "audit" VALUES(10,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"paper","key":"agent","surface":"rest","action":"place_gtt_order","orderID":"TYLEOZP5H5354","decision":"accepted"}');
INSERT INTO "audit" VALUES(11,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"paper","key":"agent","surface":"rest","action":"place_order","arguments":{"symbol":"B","side":"buy","quantity":5,"type":"market","tif":"gtc","clientOrderID":"lost"},"orderID":"TWDMDF63G764D","decision":"sending buy 5 B"}');
INSERT INTO "audit" VALUES(12,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"paper","key":"agent","surface":"rest","action":"place_order","orderID":"TWDMDF63G764D","decision":"unknown: no reply; the broker may or may not have it. It counts against the limits, and is asked about until that is known; do not place it again"}');
INSERT INTO "audit" VALUES(13,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"paper","key":"agent","surface":"rest","action":"halt_trading","arguments":{"reason":"testing"},"decision":"halted"}');
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "goose_db_version" VALUES(1,0,1,'2027-01-02 08:20:50');
INSERT INTO "goose_db_version" VALUES(2,1,1,'2027-01-02 08:20:50');
INSERT INTO "goose_db_version" VALUES(3,2,1,'2027-01-02 08:20:50');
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
INSERT INTO "orders" VALUES(1,'main','THWOATN5WW2XE','bought','1','8b9593225967cba247212dd6','filled',0,1,0,'{"orderID":"THWOATN5WW2XE","clientOrderID":"bought","accountKey":"main","mode":"paper","status":"filled","symbol":"LOSS","side":"buy","type":"market","quantity":20,"tif":"gtc","filledQuantity":20,"averagePrice":100,"protected":false,"positionID":"1","brokerOrderID":"1","createdAt":"2026-03-11T12:00:00Z","fingerprint":"8b9593225967cba247212dd6","requester":"agent","sentAt":"2026-03-11T12:00:00Z","filledAt":"2026-03-11T12:00:00Z","booked":20,"seen":20}');
INSERT INTO "orders" VALUES(2,'main','TB54ZN4TD2MFK','sold','2','b284a8a5ab6a69eb4cd9f2db','filled',0,1,0,'{"orderID":"TB54ZN4TD2MFK","clientOrderID":"sold","accountKey":"main","mode":"paper","status":"filled","symbol":"LOSS","side":"sell","type":"market","quantity":20,"tif":"gtc","filledQuantity":20,"averagePrice":90,"positionID":"1","brokerOrderID":"2","createdAt":"2026-03-11T12:00:01Z","fingerprint":"b284a8a5ab6a69eb4cd9f2db","requester":"agent","closes":"1","sentAt":"2026-03-11T12:00:01Z","heldBefore":20,"filledAt":"2026-03-11T12:00:01Z","booked":20,"seen":20}');
INSERT INTO "orders" VALUES(3,'main','TK3MNGKT5YYP4','entry','3','305b7122f6cc50630a98abc3','filled',0,1,0,'{"orderID":"TK3MNGKT5YYP4","clientOrderID":"entry","accountKey":"main","mode":"paper","status":"filled","symbol":"A","side":"buy","type":"market","quantity":100,"stopLoss":95,"takeProfit":120,"tif":"gtc","filledQuantity":100,"averagePrice":100,"protected":true,"positionID":"2","brokerOrderID":"3","createdAt":"2026-03-11T12:00:01Z","fingerprint":"305b7122f6cc50630a98abc3","requester":"agent","sentAt":"2026-03-11T12:00:01Z","filledAt":"2026-03-11T12:00:01Z","booked":100,"seen":100}');
INSERT INTO "orders" VALUES(4,'main','TQA24MTY6GG6T','target','4','6dd184850422180b516c6c2a','accepted',1,1,0,'{"orderID":"TQA24MTY6GG6T","clientOrderID":"target","accountKey":"main","mode":"paper","status":"accepted","symbol":"A","side":"sell","type":"limit","quantity":40,"limitPrice":110,"tif":"gtc","filledQuantity":0,"averagePrice":null,"positionID":"2","brokerOrderID":"4","createdAt":"2026-03-11T12:00:01Z","fingerprint":"6dd184850422180b516c6c2a","requester":"agent","closes":"2","sentAt":"2026-03-11T12:00:01Z","heldBefore":100}');
INSERT INTO "orders" VALUES(5,'main','TYLEOZP5H5354','oco','5','cc47adc59e776a889967df5e','accepted',1,0,1,'{"orderID":"TYLEOZP5H5354","clientOrderID":"oco","accountKey":"main","mode":"paper","status":"accepted","symbol":"A","side":"sell","type":"oco","quantity":30,"stopLoss":97,"takeProfit":115,"tif":"gtc","filledQuantity":0,"averagePrice":null,"positionID":"2","brokerOrderID":"5","heldBy":"gateway","createdAt":"2026-03-11T12:00:01Z","fingerprint":"cc47adc59e776a889967df5e","requester":"agent","closes":"2","gtt":true,"sentAt":"2026-03-11T12:00:01Z","heldBefore":100}');
INSERT INTO "orders" VALUES(6,'main','TWDMDF63G764D','lost',NULL,'249fe9d7c5c475efc6472a32','unknown',1,1,0,'{"orderID":"TWDMDF63G764D","clientOrderID":"lost","accountKey":"main","mode":"paper","status":"unknown","symbol":"B","side":"buy","type":"market","quantity":5,"tif":"gtc","filledQuantity":0,"averagePrice":null,"reason":"no reply; the broker may or may not have it. It counts against the limits, and is asked about until that is known; do not place it again","createdAt":"2026-03-11T12:00:01Z","fingerprint":"249fe9d7c5c475efc6472a32","requester":"agent","sentAt":"2026-03-11T12:00:01Z"}');
CREATE TABLE paper_accounts (
    account  TEXT PRIMARY KEY,
    currency TEXT NOT NULL,
    revision INTEGER NOT NULL,
    body     TEXT NOT NULL
) STRICT;
INSERT INTO "paper_accounts" VALUES('main','USD',6,'{"Currency":"USD","Cash":89800,"Positions":[{"ID":"2","Symbol":"A","Class":"stock","Side":"long","Leverage":1,"Quantity":100,"Cost":10000,"Booked":10000,"Average":100,"Stop":95,"Target":120,"Watch":{"Since":1773230401}}],"Working":[{"ID":"4","ClientID":"TQA24MTY6GG6T","symbol":"A","side":"sell","type":"limit","quantity":40,"limitPrice":110,"tif":"gtc","Status":"accepted","FilledQuantity":0,"AveragePrice":null,"PositionID":"2","Reason":"","Watch":{"Since":1773230401},"Closes":"2","Placed":1773230401,"Expires":1773273600,"Leverage":1},{"ID":"5","ClientID":"TYLEOZP5H5354","symbol":"A","side":"sell","type":"oco","quantity":30,"stopLoss":97,"takeProfit":115,"tif":"gtc","Status":"accepted","FilledQuantity":0,"AveragePrice":null,"PositionID":"2","Reason":"","Watch":{"Since":1773230401},"Closes":"2","Placed":1773230401,"Expires":1773273600,"Leverage":1}],"Marks":{"A":{"Seen":{"Time":1773230401,"Open":100,"High":100,"Low":100,"Close":100,"Volume":100},"SeenLength":1,"Bid":100,"Ask":100,"Rate":1}},"LastOrder":5,"LastPosition":2,"LastFill":3,"SavedAt":"2026-03-11T12:00:01Z"}');
CREATE TABLE paper_fills (
    account TEXT NOT NULL,
    id      INTEGER NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (account, id)
) STRICT, WITHOUT ROWID;
INSERT INTO "paper_fills" VALUES('main',1,'{"ID":"1","OrderID":"1","ClientID":"THWOATN5WW2XE","PositionID":"1","Time":"2026-03-11T12:00:00Z","Symbol":"LOSS","Side":"buy","Quantity":20,"Price":100,"Commission":0,"RealizedPnl":0,"Reason":""}');
INSERT INTO "paper_fills" VALUES('main',2,'{"ID":"2","OrderID":"2","ClientID":"TB54ZN4TD2MFK","PositionID":"1","Time":"2026-03-11T12:00:01Z","Symbol":"LOSS","Side":"sell","Quantity":20,"Price":90,"Commission":0,"RealizedPnl":-200,"Reason":""}');
INSERT INTO "paper_fills" VALUES('main',3,'{"ID":"3","OrderID":"3","ClientID":"TK3MNGKT5YYP4","PositionID":"2","Time":"2026-03-11T12:00:01Z","Symbol":"A","Side":"buy","Quantity":100,"Price":100,"Commission":0,"RealizedPnl":0,"Reason":""}');
CREATE TABLE paper_orders (
    account   TEXT NOT NULL,
    id        INTEGER NOT NULL,
    client_id TEXT NOT NULL,
    body      TEXT NOT NULL,
    PRIMARY KEY (account, id),
    UNIQUE (account, client_id)
) STRICT, WITHOUT ROWID;
INSERT INTO "paper_orders" VALUES('main',1,'THWOATN5WW2XE','{"ID":"1","ClientID":"THWOATN5WW2XE","symbol":"LOSS","side":"buy","type":"market","quantity":20,"tif":"gtc","Status":"filled","FilledQuantity":20,"AveragePrice":100,"PositionID":"1","Reason":""}');
INSERT INTO "paper_orders" VALUES('main',2,'TB54ZN4TD2MFK','{"ID":"2","ClientID":"TB54ZN4TD2MFK","symbol":"LOSS","side":"sell","type":"market","quantity":20,"tif":"gtc","Status":"filled","FilledQuantity":20,"AveragePrice":90,"PositionID":"1","Reason":""}');
INSERT INTO "paper_orders" VALUES('main',3,'TK3MNGKT5YYP4','{"ID":"3","ClientID":"TK3MNGKT5YYP4","symbol":"A","side":"buy","type":"market","quantity":100,"stopLoss":95,"takeProfit":120,"tif":"gtc","Status":"filled","FilledQuantity":100,"AveragePrice":100,"PositionID":"2","Reason":""}');
CREATE TABLE transactions (
    seq     INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    fill_id TEXT,
    body    TEXT NOT NULL
) STRICT;
INSERT INTO "transactions" VALUES(1,'main','1','{"type":"fill","time":"2026-03-11T12:00:00Z","orderID":"THWOATN5WW2XE","clientOrderID":"bought","positionID":"1","symbol":"LOSS","side":"buy","quantity":20,"price":100,"commission":0,"realizedPnl":0}');
INSERT INTO "transactions" VALUES(2,'main',NULL,'{"type":"status","time":"2026-03-11T12:00:00Z","orderID":"THWOATN5WW2XE","clientOrderID":"bought","symbol":"LOSS","side":"buy","status":"filled"}');
INSERT INTO "transactions" VALUES(3,'main','2','{"type":"fill","time":"2026-03-11T12:00:01Z","orderID":"TB54ZN4TD2MFK","clientOrderID":"sold","positionID":"1","symbol":"LOSS","side":"sell","quantity":20,"price":90,"commission":0,"realizedPnl":-200}');
INSERT INTO "transactions" VALUES(4,'main',NULL,'{"type":"status","time":"2026-03-11T12:00:01Z","orderID":"TB54ZN4TD2MFK","clientOrderID":"sold","symbol":"LOSS","side":"sell","status":"filled"}');
INSERT INTO "transactions" VALUES(5,'main','3','{"type":"fill","time":"2026-03-11T12:00:01Z","orderID":"TK3MNGKT5YYP4","clientOrderID":"entry","positionID":"2","symbol":"A","side":"buy","quantity":100,"price":100,"commission":0,"realizedPnl":0}');
INSERT INTO "transactions" VALUES(6,'main',NULL,'{"type":"status","time":"2026-03-11T12:00:01Z","orderID":"TK3MNGKT5YYP4","clientOrderID":"entry","symbol":"A","side":"buy","status":"filled"}');
INSERT INTO "transactions" VALUES(7,'main',NULL,'{"type":"status","time":"2026-03-11T12:00:01Z","orderID":"TQA24MTY6GG6T","clientOrderID":"target","symbol":"A","side":"sell","status":"accepted"}');
INSERT INTO "transactions" VALUES(8,'main',NULL,'{"type":"status","time":"2026-03-11T12:00:01Z","orderID":"TYLEOZP5H5354","clientOrderID":"oco","symbol":"A","side":"sell","status":"accepted"}');
INSERT INTO "transactions" VALUES(9,'main',NULL,'{"type":"status","time":"2026-03-11T12:00:01Z","orderID":"TWDMDF63G764D","clientOrderID":"lost","symbol":"B","side":"buy","status":"unknown","reason":"no reply; the broker may or may not have it. It counts against the limits, and is asked about until that is known; do not place it again"}');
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('goose_db_version',3);
COMMIT;
