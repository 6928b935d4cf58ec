-- +goose Up
-- The journal's index, with all that BM25 needs in each posting. FTS5 looks up the length of every match.

-- A posting is 10 bytes, big-endian: a reflection's id (6), the times that it has the term (2), and its length in
-- terms (2). A block holds up to 90, so that it needs no overflow page.
CREATE TABLE reflection_postings (
    term     TEXT NOT NULL,
    block    INTEGER NOT NULL,
    postings BLOB NOT NULL,
    PRIMARY KEY (term, block)
) STRICT, WITHOUT ROWID;

-- One row: how many reflections there are, and the sum of their lengths.
CREATE TABLE reflection_totals (
    reflections INTEGER NOT NULL,
    terms       INTEGER NOT NULL
) STRICT;

CREATE VIRTUAL TABLE reflection_words USING fts5vocab (reflection_index, instance);

WITH lengths AS MATERIALIZED (SELECT doc, count(*) AS terms FROM reflection_words GROUP BY doc),
counts AS (SELECT term, doc, count(*) AS times FROM reflection_words GROUP BY term, doc),
postings AS (
    SELECT term, (row_number() OVER (PARTITION BY term ORDER BY doc) - 1) / 90 AS block,
        printf('%012x%04x%04x', doc, times, terms) AS posting
    FROM counts JOIN lengths USING (doc)
)
INSERT INTO reflection_postings SELECT term, block, unhex(group_concat(posting, '')) FROM postings GROUP BY term, block;

INSERT INTO reflection_totals SELECT (SELECT count(*) FROM reflections), count(*) FROM reflection_words;

DROP TABLE reflection_words;
DROP TABLE reflection_index;
