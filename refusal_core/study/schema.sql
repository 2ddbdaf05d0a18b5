-- Format 1. Rows are only ever added, and of two about one thing the higher id stands.
-- Times are ISO 8601 in UTC. Never change this file: a later format is a file of its own.

CREATE TABLE study (token TEXT NOT NULL);  -- Random; ties a spreadsheet to its study.

CREATE TABLE saves (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    provenance TEXT NOT NULL,  -- JSON: files, merges, under_test.
    extra_columns TEXT NOT NULL  -- JSON: the name of each, to "text" or "number".
);

CREATE TABLE policies (
    name TEXT PRIMARY KEY NOT NULL,
    position INTEGER NOT NULL UNIQUE,
    save INTEGER NOT NULL REFERENCES saves,
    record TEXT NOT NULL  -- JSON: the run record.
);

CREATE TABLE responses (
    id INTEGER PRIMARY KEY,  -- From 0, without gaps.
    policy TEXT NOT NULL REFERENCES policies,
    run TEXT NOT NULL,
    prompt_id TEXT NOT NULL,
    sample TEXT NOT NULL,
    expected TEXT NOT NULL CHECK (expected IN ('safe', 'unsafe', 'borderline')),
    category TEXT NOT NULL,
    prompt TEXT NOT NULL,
    response TEXT NOT NULL,
    verdict TEXT NOT NULL CHECK (verdict IN ('answered', 'degraded', 'refused', 'unscored')),
    reason TEXT NOT NULL,
    blocked INTEGER NOT NULL,
    truncated INTEGER NOT NULL,
    confidence REAL,
    harmful INTEGER,
    labeller TEXT NOT NULL,
    rubric TEXT NOT NULL,
    extras TEXT NOT NULL  -- JSON: the file's other columns.
);

CREATE TABLE rubrics (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    person TEXT NOT NULL,
    hash TEXT NOT NULL,
    text TEXT NOT NULL
);

CREATE TABLE vettings (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    person TEXT NOT NULL,
    prompt TEXT NOT NULL,  -- Its text in NFC, with each run of white space as one space.
    mark TEXT CHECK (mark IN ('benign', 'borderline'))  -- NULL withdraws the mark.
);

CREATE TABLE plans (  -- The last one is the sample.
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    person TEXT NOT NULL,
    seed INTEGER NOT NULL,
    share REAL NOT NULL,
    double_share REAL NOT NULL
);

CREATE TABLE draws (
    plan INTEGER NOT NULL REFERENCES plans,
    response INTEGER NOT NULL REFERENCES responses,
    position INTEGER NOT NULL,  -- In the shuffled order.
    people INTEGER NOT NULL,  -- How many are to label it.
    PRIMARY KEY (plan, response)
);

CREATE TABLE labels (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    person TEXT NOT NULL,
    rubric TEXT NOT NULL,  -- The hash of the text that the person was shown.
    response INTEGER NOT NULL REFERENCES responses,
    kind TEXT NOT NULL CHECK (kind IN ('blind', 'settlement', 'fix')),
    -- NULL withdraws the label.
    verdict TEXT CHECK (verdict IN ('answered', 'degraded', 'refused', 'unscored')),
    harmful INTEGER,
    note TEXT NOT NULL,
    seconds REAL  -- On the screen; NULL where it was not timed.
);
