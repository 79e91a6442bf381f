-- What format 3 adds to schema-2.sql. It also renames some tables and columns, as `formats.py` lists.

-- What a task's programs are graded with. It takes the place of `session.grader`, which is no longer read.
CREATE TABLE graders (
    position INTEGER PRIMARY KEY REFERENCES tasks,
    grader   TEXT NOT NULL                           -- the versions of the grader, of Python and of the task's compilers
);
INSERT INTO graders SELECT position, grader FROM tasks, session;

-- What triage has found out about a task. Those under earlier decisions stay, for undoing and for the report.
CREATE TABLE reviews (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    position INTEGER NOT NULL REFERENCES tasks,
    basis    TEXT    NOT NULL UNIQUE,                -- a digest of the task's content, its budgets and its decision
    review   TEXT    NOT NULL                        -- JSON: the diagnoses, the remedies tried, and the check under a new seed
);
CREATE INDEX reviews_by_task ON reviews (position, id);

-- A task as it was before its decision first changed, by which the effect of the decision is shown.
CREATE TABLE baselines (
    position INTEGER PRIMARY KEY REFERENCES tasks,
    content  TEXT    NOT NULL,                       -- a digest of its content and budgets; the row counts while they hold
    basis    TEXT    NOT NULL,                       -- of its review at that time
    tally    TEXT    NOT NULL,                       -- JSON
    timeouts TEXT    NOT NULL,                       -- JSON: those findings, which a check runs again
    graded   INTEGER NOT NULL,                       -- samples
    passed   INTEGER NOT NULL
);

-- The rewards that training loops were given, summed over each call, or over several calls that are small.
CREATE TABLE rewards (
    id          INTEGER PRIMARY KEY,
    step        INTEGER,                             -- the trainer's, if it says
    completions INTEGER NOT NULL,
    rewarded    INTEGER NOT NULL,                    -- those that have a verdict
    total       REAL    NOT NULL,
    base_passed INTEGER NOT NULL,
    passed      INTEGER NOT NULL
);
