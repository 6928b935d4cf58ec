-- +goose Up
-- An account's result by UTC day, counted from 1970. on_bars marks the days of a paper account's bar files.
CREATE TABLE equity_days (
    account TEXT NOT NULL,
    on_bars INTEGER NOT NULL,
    day     INTEGER NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (account, on_bars, day)
) STRICT, WITHOUT ROWID;

-- Trades worked out from the transactions up to last_seq. They are a cache, which is rebuilt without its checkpoint.
CREATE TABLE review_checkpoints (
    account  TEXT PRIMARY KEY,
    basis    TEXT NOT NULL,
    last_seq INTEGER NOT NULL,
    body     BLOB NOT NULL
) STRICT;
CREATE TABLE review_batches (
    account  TEXT NOT NULL,
    last_seq INTEGER NOT NULL,
    body     BLOB NOT NULL,
    PRIMARY KEY (account, last_seq)
) STRICT;

-- Each fill gains what a review needs of its order. json_patch leaves out the members that are null.
UPDATE transactions SET body = json_set(transactions.body, '$.origin', json_patch('{}', json_object(
    'key', orders.body ->> 'requester',
    'stop', orders.body -> 'stopLoss',
    'rate', orders.body -> '$.sizing.conversionRate',
    'closes', json(iif(orders.body ->> 'closes' IS NULL, 'null', 'true')),
    'atMarket', json(iif(orders.body ->> 'type' = 'market', 'true', 'null')))))
FROM orders
WHERE transactions.fill_id IS NOT NULL AND orders.id = transactions.body ->> 'orderID';
