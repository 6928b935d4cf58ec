-- +goose Up
-- The limits, approval and paper terms that every process enforces on an account. No secret is kept here.
CREATE TABLE policies (
    account TEXT PRIMARY KEY,
    body    TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- A process that may not trade leaves a paper account's triggers waiting, so the paper broker must know which they are.
UPDATE paper_accounts SET body = json_set(body, '$.Working', json((
    SELECT json_group_array(iif(
        (SELECT gtt FROM orders WHERE orders.id = working.value ->> 'ClientID'),
        json_set(working.value, '$.GTT', json('true')),
        json(working.value)))
    FROM json_each(paper_accounts.body, '$.Working') AS working)))
WHERE json_type(body, '$.Working') = 'array';
