-- A database of format 1, as Tickside wrote it. Every later release must open it, so it is never edited.
BEGIN TRANSACTION;
CREATE TABLE accounts (
    account TEXT PRIMARY KEY,
    body    TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO "accounts" VALUES('main','{"driver":"fake","watched":true,"halt":"testing","realised":{"2026-03-11":-200},"lastLossAt":"2026-03-11T12:00:01Z","fillCursor":"3","entries":{"1773230400":1,"1773230401":2},"guards":{"P7":{"side":"long","stop":95,"target":120,"setAt":"2026-03-11T12:00:01Z"}}}');
CREATE TABLE audit (
    seq     INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    body    TEXT NOT NULL
) STRICT;
INSERT INTO "audit" VALUES(1,'main','{"time":"2026-03-11T12:00:00Z","accountKey":"main","mode":"practice","key":"agent","surface":"rest","action":"place_order","arguments":{"symbol":"LOSS","side":"buy","quantity":20,"type":"market","tif":"gtc","clientOrderID":"bought"},"orderID":"TT237M7D3IEFE","decision":"sending buy 20 LOSS"}');
INSERT INTO "audit" VALUES(2,'main','{"time":"2026-03-11T12:00:00Z","accountKey":"main","mode":"practice","key":"agent","surface":"rest","action":"place_order","orderID":"TT237M7D3IEFE","decision":"filled"}');
INSERT INTO "audit" VALUES(3,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"practice","key":"agent","surface":"rest","action":"close_position","arguments":{"symbol":"LOSS","clientOrderID":"sold"},"orderID":"TJP4IKVPFS6IP","decision":"sending sell 20 LOSS"}');
INSERT INTO "audit" VALUES(4,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"practice","key":"agent","surface":"rest","action":"close_position","orderID":"TJP4IKVPFS6IP","decision":"filled"}');
INSERT INTO "audit" VALUES(5,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"practice","key":"agent","surface":"rest","action":"place_order","arguments":{"symbol":"A","side":"buy","quantity":100,"type":"market","stopLoss":95,"takeProfit":120,"tif":"gtc","clientOrderID":"entry"},"orderID":"TRLC7AG7BHKMC","decision":"sending buy 100 A"}');
INSERT INTO "audit" VALUES(6,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"practice","key":"agent","surface":"rest","action":"place_order","orderID":"TRLC7AG7BHKMC","decision":"filled"}');
INSERT INTO "audit" VALUES(7,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"practice","key":"agent","surface":"rest","action":"place_order","arguments":{"symbol":"A","side":"sell","quantity":40,"type":"limit","limitPrice":110,"tif":"gtc","clientOrderID":"target"},"orderID":"T3UC6WIGV5TWR","decision":"sending sell 40 A"}');
INSERT INTO "audit" VALUES(8,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"practice","key":"agent","surface":"rest","action":"place_order","orderID":"T3UC6WIGV5TWR","decision":"accepted"}');
INSERT INTO "audit" VALUES(9,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"practice","key":"agent","surface":"rest","action":"place_gtt_order","arguments":{"symbol":"A","quantity":30,"stopLoss":97,"takeProfit":115,"clientOrderID":"oco"},"orderID":"T62VXIRHDZO4G","decision":"accepted: the gateway holds this trigger, so it fires only while a gateway runs"}');
INSERT INTO "audit" VALUES(10,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"practice","key":"agent","surface":"rest","action":"place_order","arguments":{"symbol":"B","side":"buy","quantity":5,"type":"market","tif":"gtc","clientOrderID":"lost"},"orderID":"TGQBHED4WZ2AY","decision":"sending buy 5 B"}');
INSERT INTO "audit" VALUES(11,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"practice","key":"agent","surface":"rest","action":"place_order","orderID":"TGQBHED4WZ2AY","decision":"unknown: no reply; the broker may or may not have it. It counts against the limits, and is asked about until that is known; do not place it again"}');
INSERT INTO "audit" VALUES(12,'main','{"time":"2026-03-11T12:00:01Z","accountKey":"main","mode":"practice","key":"agent","surface":"rest","action":"halt_trading","arguments":{"reason":"testing"},"decision":"halted"}');
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "goose_db_version" VALUES(1,0,1,'2027-01-02 08:20:50');
INSERT INTO "goose_db_version" VALUES(2,1,1,'2027-01-02 08:20:50');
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
INSERT INTO "orders" VALUES(1,'main','TT237M7D3IEFE','bought','1','8b9593225967cba247212dd6','filled',0,1,0,'{"orderID":"TT237M7D3IEFE","clientOrderID":"bought","accountKey":"main","mode":"practice","status":"filled","symbol":"LOSS","side":"buy","type":"market","quantity":20,"tif":"gtc","filledQuantity":20,"averagePrice":100,"protected":false,"positionID":"P2","brokerOrderID":"1","createdAt":"2026-03-11T12:00:00Z","fingerprint":"8b9593225967cba247212dd6","requester":"agent","sentAt":"2026-03-11T12:00:00Z","filledAt":"2026-03-11T12:00:00Z","booked":20,"seen":20}');
INSERT INTO "orders" VALUES(2,'main','TJP4IKVPFS6IP','sold','4','b284a8a5ab6a69eb4cd9f2db','filled',0,1,0,'{"orderID":"TJP4IKVPFS6IP","clientOrderID":"sold","accountKey":"main","mode":"practice","status":"filled","symbol":"LOSS","side":"sell","type":"market","quantity":20,"tif":"gtc","filledQuantity":20,"averagePrice":90,"positionID":"P2","brokerOrderID":"4","createdAt":"2026-03-11T12:00:01Z","fingerprint":"b284a8a5ab6a69eb4cd9f2db","requester":"agent","closes":"P2","sentAt":"2026-03-11T12:00:01Z","heldBefore":20,"filledAt":"2026-03-11T12:00:01Z","booked":20,"seen":20}');
INSERT INTO "orders" VALUES(3,'main','TRLC7AG7BHKMC','entry','6','305b7122f6cc50630a98abc3','filled',0,1,0,'{"orderID":"TRLC7AG7BHKMC","clientOrderID":"entry","accountKey":"main","mode":"practice","status":"filled","symbol":"A","side":"buy","type":"market","quantity":100,"stopLoss":95,"takeProfit":120,"tif":"gtc","filledQuantity":100,"averagePrice":100,"protected":true,"positionID":"P7","brokerOrderID":"6","createdAt":"2026-03-11T12:00:01Z","fingerprint":"305b7122f6cc50630a98abc3","requester":"agent","sentAt":"2026-03-11T12:00:01Z","filledAt":"2026-03-11T12:00:01Z","booked":100,"seen":100}');
INSERT INTO "orders" VALUES(4,'main','T3UC6WIGV5TWR','target','9','6dd184850422180b516c6c2a','accepted',1,1,0,'{"orderID":"T3UC6WIGV5TWR","clientOrderID":"target","accountKey":"main","mode":"practice","status":"accepted","symbol":"A","side":"sell","type":"limit","quantity":40,"limitPrice":110,"tif":"gtc","filledQuantity":0,"averagePrice":null,"positionID":"P7","brokerOrderID":"9","createdAt":"2026-03-11T12:00:01Z","fingerprint":"6dd184850422180b516c6c2a","requester":"agent","closes":"P7","sentAt":"2026-03-11T12:00:01Z","heldBefore":100}');
INSERT INTO "orders" VALUES(5,'main','T62VXIRHDZO4G','oco',NULL,'cc47adc59e776a889967df5e','accepted',1,0,1,'{"orderID":"T62VXIRHDZO4G","clientOrderID":"oco","accountKey":"main","mode":"practice","status":"accepted","symbol":"A","side":"sell","type":"oco","quantity":30,"stopLoss":97,"takeProfit":115,"tif":"gtc","filledQuantity":0,"averagePrice":null,"reason":"the gateway holds this trigger, so it fires only while a gateway runs","positionID":"P7","heldBy":"gateway","createdAt":"2026-03-11T12:00:01Z","fingerprint":"cc47adc59e776a889967df5e","requester":"agent","closes":"P7","gtt":true,"waiting":true}');
INSERT INTO "orders" VALUES(6,'main','TGQBHED4WZ2AY','lost',NULL,'249fe9d7c5c475efc6472a32','unknown',1,1,0,'{"orderID":"TGQBHED4WZ2AY","clientOrderID":"lost","accountKey":"main","mode":"practice","status":"unknown","symbol":"B","side":"buy","type":"market","quantity":5,"tif":"gtc","filledQuantity":0,"averagePrice":null,"reason":"no reply; the broker may or may not have it. It counts against the limits, and is asked about until that is known; do not place it again","createdAt":"2026-03-11T12:00:01Z","fingerprint":"249fe9d7c5c475efc6472a32","requester":"agent","sentAt":"2026-03-11T12:00:01Z"}');
CREATE TABLE transactions (
    seq     INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    fill_id TEXT,
    body    TEXT NOT NULL
) STRICT;
INSERT INTO "transactions" VALUES(1,'main','F3','{"type":"fill","time":"2026-03-11T12:00:00Z","orderID":"TT237M7D3IEFE","clientOrderID":"bought","positionID":"P2","symbol":"LOSS","side":"buy","quantity":20,"price":100,"commission":0,"realizedPnl":0}');
INSERT INTO "transactions" VALUES(2,'main',NULL,'{"type":"status","time":"2026-03-11T12:00:00Z","orderID":"TT237M7D3IEFE","clientOrderID":"bought","symbol":"LOSS","side":"buy","status":"filled"}');
INSERT INTO "transactions" VALUES(3,'main','F5','{"type":"fill","time":"2026-03-11T12:00:01Z","orderID":"TJP4IKVPFS6IP","clientOrderID":"sold","positionID":"P2","symbol":"LOSS","side":"sell","quantity":20,"price":90,"commission":0,"realizedPnl":-200}');
INSERT INTO "transactions" VALUES(4,'main',NULL,'{"type":"status","time":"2026-03-11T12:00:01Z","orderID":"TJP4IKVPFS6IP","clientOrderID":"sold","symbol":"LOSS","side":"sell","status":"filled"}');
INSERT INTO "transactions" VALUES(5,'main','F8','{"type":"fill","time":"2026-03-11T12:00:01Z","orderID":"TRLC7AG7BHKMC","clientOrderID":"entry","positionID":"P7","symbol":"A","side":"buy","quantity":100,"price":100,"commission":0,"realizedPnl":0}');
INSERT INTO "transactions" VALUES(6,'main',NULL,'{"type":"status","time":"2026-03-11T12:00:01Z","orderID":"TRLC7AG7BHKMC","clientOrderID":"entry","symbol":"A","side":"buy","status":"filled"}');
INSERT INTO "transactions" VALUES(7,'main',NULL,'{"type":"status","time":"2026-03-11T12:00:01Z","orderID":"T3UC6WIGV5TWR","clientOrderID":"target","symbol":"A","side":"sell","status":"accepted"}');
INSERT INTO "transactions" VALUES(8,'main',NULL,'{"type":"status","time":"2026-03-11T12:00:01Z","orderID":"T62VXIRHDZO4G","clientOrderID":"oco","symbol":"A","side":"sell","status":"accepted","reason":"the gateway holds this trigger, so it fires only while a gateway runs"}');
INSERT INTO "transactions" VALUES(9,'main',NULL,'{"type":"status","time":"2026-03-11T12:00:01Z","orderID":"TGQBHED4WZ2AY","clientOrderID":"lost","symbol":"B","side":"buy","status":"unknown","reason":"no reply; the broker may or may not have it. It counts against the limits, and is asked about until that is known; do not place it again"}');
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
