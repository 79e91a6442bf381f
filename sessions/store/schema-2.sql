-- What format 2 adds to schema.sql: the results of `verify`. A session holds either tasks or examples.

-- The latest run of `verify`. One row at most.
CREATE TABLE verification (
    source    TEXT    NOT NULL,
    total     INTEGER NOT NULL,                      -- its rows
    elapsed_s REAL    NOT NULL DEFAULT 0,
    per_s     REAL    NOT NULL DEFAULT 0,            -- examples, lately
    workers   TEXT    NOT NULL DEFAULT '[]'          -- JSON
);

-- By content, so that a run is resumed whatever its file is called, and a repeated example costs nothing.
CREATE TABLE outcomes (
    id      INTEGER PRIMARY KEY,
    digest  BLOB UNIQUE,                             -- of the example and the policy; null for an error, to be tried again
    secs    REAL NOT NULL,
    outcome TEXT NOT NULL,                           -- JSON
    tests   TEXT NOT NULL                            -- JSON: the generated tests, if they were asked for
);

-- The rows of the latest run that have an outcome.
CREATE TABLE examples (
    number   INTEGER PRIMARY KEY,                    -- from 1, in the order of the file
    group_id INTEGER NOT NULL REFERENCES example_groups,
    outcome  INTEGER NOT NULL REFERENCES outcomes,
    name     TEXT    NOT NULL,                       -- its id, if it has one
    reason   TEXT    NOT NULL
);

-- Examples that are alike in all that is summed up, so that the funnel costs the same for any number of them.
CREATE TABLE example_groups (
    id        INTEGER PRIMARY KEY,
    language  TEXT    NOT NULL,
    fate      TEXT    NOT NULL,
    stage     TEXT    NOT NULL,
    strength  TEXT    NOT NULL,
    band      TEXT    NOT NULL,                      -- of the number of tests, such as 10-99
    kinds     TEXT    NOT NULL,                      -- of test that it met, with spaces between
    caught_by TEXT    NOT NULL,
    doubted   INTEGER NOT NULL,
    examples  INTEGER NOT NULL DEFAULT 0,
    secs      REAL    NOT NULL DEFAULT 0
);

-- A teacher's replies, by a digest of its name and of all that it was sent.
CREATE TABLE replies (
    digest BLOB PRIMARY KEY,
    reply  BLOB NOT NULL
);
