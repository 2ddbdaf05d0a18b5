-- Format 3 adds this table to those of format 2, and changes none.
-- The sample is the last plan that is no batch, and every batch, less those that one replaces.

CREATE TABLE batches (  -- A plan that was drawn for a budget of labels.
    plan INTEGER PRIMARY KEY REFERENCES plans,
    policies TEXT NOT NULL,  -- JSON: the names of those that it was drawn from.
    replaces INTEGER REFERENCES plans  -- The plan before it, if nobody had begun that.
);
