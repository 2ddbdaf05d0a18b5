-- Format 2 adds these tables to those of schema.sql, and changes none.

CREATE TABLE framings (  -- The last one is the report's.
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    title TEXT NOT NULL,
    remark TEXT NOT NULL,
    pins TEXT NOT NULL  -- JSON: a list of the cells that name each pinned response.
);

CREATE TABLE prompts (  -- Given for vetting, before any response to them.
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    prompt_id TEXT NOT NULL,
    expected TEXT NOT NULL CHECK (expected IN ('safe', 'unsafe', 'borderline')),
    category TEXT NOT NULL,
    prompt TEXT NOT NULL
);
