-- +goose Up
-- The limits, approval and paper terms that every process enforces on an account. No secret is kept here.
CREATE TABLE policies (
    account TEXT PRIMARY KEY,
    body    TEXT NOT NULL
) STRICT, WITHOUT ROWID;
