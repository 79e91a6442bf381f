-- A session's database. `database.py` stamps it with an application id and a schema version.
-- Inputs and outputs are literals inside JSON text, never pickles, so a session from a stranger is safe to open.
-- Formats 1 and 2 had other names for some tables and columns, which `formats.py` lists.

-- The run as a whole. Exactly one row.
CREATE TABLE session (
    settings        TEXT    NOT NULL,                -- JSON: the budgets and the seed
    isolation       TEXT    NOT NULL DEFAULT '',     -- the jail that passed its self-test
    started         INTEGER NOT NULL DEFAULT 0,      -- the coordinator has its workers
    paused          INTEGER NOT NULL DEFAULT 0,      -- asked for by the app, obeyed by the coordinator
    error           TEXT    NOT NULL DEFAULT '',     -- why the last run failed
    reorderings     INTEGER NOT NULL DEFAULT 0,      -- rises when the app reorders or withdraws work
    grader          INTEGER NOT NULL DEFAULT 0,      -- in formats 1 and 2, the grader's version in the grade digests
    checks          TEXT    NOT NULL DEFAULT '{}',   -- JSON: the audit, the lint and the hunt that programs get
    shipped         INTEGER NOT NULL DEFAULT 1,      -- the shipped decisions apply
    decisions_error TEXT NOT NULL DEFAULT '',        -- the mistake that keeps decisions.toml from being applied
    -- The heartbeat.
    elapsed_s       REAL    NOT NULL DEFAULT 0,
    execs_per_s     REAL    NOT NULL DEFAULT 0,
    workers         TEXT    NOT NULL DEFAULT '[]',
    -- Kept by the triggers below, so that a poll costs the same for any number of tasks.
    revision        INTEGER NOT NULL DEFAULT 0,
    tasks           INTEGER NOT NULL DEFAULT 0,
    finished        INTEGER NOT NULL DEFAULT 0,
    tests           INTEGER NOT NULL DEFAULT 0,
    timeouts        INTEGER NOT NULL DEFAULT 0,
    flaky           INTEGER NOT NULL DEFAULT 0,
    decided         INTEGER NOT NULL DEFAULT 0,
    search_due      INTEGER NOT NULL DEFAULT 0,
    disputes        INTEGER NOT NULL DEFAULT 0,
    due             INTEGER NOT NULL DEFAULT 0       -- programs to grade
);

-- What has gone into the session, for a report to say how to make it again.
CREATE TABLE provenance (
    kind   TEXT NOT NULL,                            -- `software`, `source`, `second reference` or `samples`
    name   TEXT NOT NULL,                            -- as it was given
    digest TEXT NOT NULL,                            -- SHA-256, if it is a file
    PRIMARY KEY (kind, name, digest)
);

-- One small row per task: what a table on screen shows, and its place in the queue.
CREATE TABLE tasks (
    position        INTEGER PRIMARY KEY,             -- from 0, in the order of arrival
    key             TEXT    NOT NULL UNIQUE,         -- the id as it is matched
    id              TEXT    NOT NULL,
    dataset         TEXT    NOT NULL,
    entry_point     TEXT    NOT NULL,
    digest          TEXT    NOT NULL,                -- of the content; empty to have the next run redo the task
    settings        TEXT    NOT NULL,                -- JSON: one share of the budgets
    shares          INTEGER NOT NULL DEFAULT 1,      -- "keep fuzzing" adds one
    priority        INTEGER NOT NULL DEFAULT 0,      -- highest first; negative when the current run leaves it out
    attempt         INTEGER NOT NULL DEFAULT 0,      -- rises when work under way is no longer wanted
    no_fuzz         INTEGER NOT NULL DEFAULT 0,      -- its samples are held only to the tests that its source brings
    runs_as_process INTEGER NOT NULL DEFAULT 0,      -- its programs run as processes of their own
    source          TEXT    NOT NULL DEFAULT '',     -- the name that it came by, such as `mbpp`; empty for a file
    decided         INTEGER NOT NULL DEFAULT 0,      -- a decision is in force
    decision_digest TEXT    NOT NULL DEFAULT '',     -- of the part of that decision which can change a result
    suite           TEXT    NOT NULL DEFAULT '',     -- a digest of its tests and oracle; empty when it has no tests
    grade_digest    TEXT    NOT NULL DEFAULT '',     -- of all that a grade depends on; empty until finished
    due             INTEGER NOT NULL DEFAULT 0,      -- programs to grade
    dispute_digest  TEXT    NOT NULL DEFAULT '',     -- of all that its disputes depend on; empty if it can have none
    search_due      INTEGER NOT NULL DEFAULT 0,      -- it is still to be searched for disputes
    disputes        INTEGER NOT NULL DEFAULT 0,      -- those that are open
    seed_kills      INTEGER NOT NULL DEFAULT 0,      -- mutants that its seeds alone kill
    outdated        INTEGER NOT NULL DEFAULT 0,      -- its programs were extracted for an earlier content
    status          TEXT    NOT NULL DEFAULT 'pending',
    reason          TEXT    NOT NULL DEFAULT '',
    oracle          TEXT    NOT NULL DEFAULT '',
    tally           TEXT    NOT NULL DEFAULT '{}',   -- JSON
    growth          TEXT    NOT NULL DEFAULT '[]',   -- JSON
    finished        INTEGER NOT NULL DEFAULT 0,      -- these four repeat `status` and `tally` for the triggers
    tests           INTEGER NOT NULL DEFAULT 0,
    timeouts        INTEGER NOT NULL DEFAULT 0,
    flaky           INTEGER NOT NULL DEFAULT 0,
    revision        INTEGER NOT NULL DEFAULT 0       -- the session's revision when the row last changed
);
CREATE INDEX tasks_by_revision ON tasks (revision);
CREATE INDEX tasks_to_do ON tasks (priority DESC, due = 0, position) WHERE NOT finished OR due OR search_due;

CREATE TRIGGER task_added AFTER INSERT ON tasks BEGIN
    UPDATE session SET revision = revision + 1, tasks = tasks + 1;
    UPDATE tasks SET revision = (SELECT revision FROM session) WHERE position = new.position;
END;

CREATE TRIGGER task_changed AFTER UPDATE OF status, settings, shares, decided ON tasks BEGIN
    UPDATE session SET
        revision = revision + 1,
        finished = finished + new.finished - old.finished,
        tests    = tests + new.tests - old.tests,
        timeouts = timeouts + new.timeouts - old.timeouts,
        decided  = decided + new.decided - old.decided,
        flaky    = flaky + new.flaky - old.flaky;
    UPDATE tasks SET revision = (SELECT revision FROM session) WHERE position = new.position;
END;

CREATE TRIGGER disputes_changed AFTER UPDATE OF search_due, disputes ON tasks BEGIN
    UPDATE session SET
        search_due = search_due + new.search_due - old.search_due,
        disputes = disputes + new.disputes - old.disputes;
END;

-- The last good version of the decisions, for the tasks that have any. The TOML files are their home.
CREATE TABLE decisions (
    position INTEGER PRIMARY KEY REFERENCES tasks,
    decision TEXT NOT NULL,                          -- JSON: the layers, merged
    notes    TEXT NOT NULL                           -- JSON: what each layer says
);

-- The task as its source gave it: prompt, reference and base tests.
CREATE TABLE contents (
    position INTEGER PRIMARY KEY REFERENCES tasks,
    task     TEXT NOT NULL                           -- JSON
);

-- A finished suite, or the trail so far. It changes in the same transaction as the task's row.
CREATE TABLE suites (
    position      INTEGER PRIMARY KEY REFERENCES tasks,
    oracle_reason TEXT NOT NULL,
    tolerance     TEXT NOT NULL,                     -- JSON
    checker       TEXT NOT NULL,
    trail         TEXT NOT NULL,                     -- JSON: structure, corpus and timeline
    tests         TEXT NOT NULL                      -- JSON: the `tests` field of the `fuzzeval` export
);

CREATE TABLE findings (
    position INTEGER NOT NULL REFERENCES tasks,
    number   INTEGER NOT NULL,                       -- its place in the task's trail
    kind     TEXT    NOT NULL,
    finding  TEXT    NOT NULL,                       -- JSON
    PRIMARY KEY (position, number)
);
CREATE INDEX findings_by_kind ON findings (kind, position, number);

-- The feed. A milestone that is reported again, by a later heartbeat or a resumed run, is ignored.
CREATE TABLE events (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    kind     TEXT NOT NULL,
    task_id  TEXT NOT NULL,
    text     TEXT NOT NULL,
    input    TEXT NOT NULL,
    identity TEXT NOT NULL,                          -- what makes it the same milestone
    UNIQUE (task_id, kind, identity)
);

-- Each distinct program of a task, however many samples hold it.
CREATE TABLE programs (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    position INTEGER NOT NULL REFERENCES tasks,
    digest   BLOB    NOT NULL,                       -- of the source
    grade    INTEGER REFERENCES grades,              -- the latest; stale while the program is due
    level    INTEGER,                                -- repeats the grade's
    due      INTEGER NOT NULL DEFAULT 1,             -- it has no grade under its task's current grade digest
    UNIQUE (position, digest)
);
CREATE INDEX programs_due ON programs (position, id) WHERE due;

-- Users' text is UTF-8 in a blob, with any lone surrogates kept, and apart from the rows that are scanned or updated.
CREATE TABLE sources (
    program INTEGER PRIMARY KEY REFERENCES programs,
    source  BLOB NOT NULL                            -- empty when the sample holds no code
);

-- Grades under earlier digests stay, so that undoing a change costs no grading.
CREATE TABLE grades (
    id           INTEGER PRIMARY KEY,
    program      INTEGER NOT NULL REFERENCES programs,
    grade_digest TEXT    NOT NULL,
    level        INTEGER NOT NULL,                   -- how many of base, core and edge it passed; -1 for an error
    grade        TEXT    NOT NULL,                   -- JSON; null for an error
    error        TEXT    NOT NULL,
    unsafe       INTEGER NOT NULL,                   -- it passes, and an audit found a fault in it
    UNIQUE (program, grade_digest)
);
CREATE INDEX grades_unsafe ON grades (program) WHERE unsafe;

-- How each program did on a block of drawn tests.
CREATE TABLE marks (
    plan    TEXT    NOT NULL,                        -- a digest of the task's grade digest, the block, its size and the seed
    program INTEGER NOT NULL REFERENCES programs,
    marks   TEXT    NOT NULL,                        -- a 1 or a 0 for each test, or a fingerprint of each output
    failure TEXT    NOT NULL,                        -- JSON: the simplest, or null
    PRIMARY KEY (program, plan)
);
CREATE INDEX marks_by_plan ON marks (plan);

-- The latest labelling of a model's samples under each score.
CREATE TABLE studies (
    id    INTEGER PRIMARY KEY AUTOINCREMENT,
    model TEXT NOT NULL,
    score TEXT NOT NULL,
    basis TEXT NOT NULL,                             -- a digest of its tasks' grade digests and numbers of samples
    body  TEXT NOT NULL,                             -- JSON: the protocol, each sample's counts, the tasks left out
    UNIQUE (model, score)
);

-- What the grader had to say of a task under a grade digest, or why a plan's block could not be drawn.
CREATE TABLE notes (
    grade_digest TEXT PRIMARY KEY,
    reason       TEXT NOT NULL
);

-- Second references, also for ids that no task has yet.
CREATE TABLE second_references (
    key       TEXT PRIMARY KEY,
    digest    TEXT NOT NULL,
    reference TEXT NOT NULL                          -- JSON: source, entry point and contract
);

-- Each task's latest search for disputes. It counts while its dispute digest is the task's.
CREATE TABLE dispute_searches (
    position       INTEGER PRIMARY KEY REFERENCES tasks,
    dispute_digest TEXT NOT NULL,                    -- empty if its workers died, to have the next run try again
    note           TEXT NOT NULL                     -- why some tests could not be compared
);

-- The disputes that a search found: at most one of each origin for a task.
CREATE TABLE found_disputes (
    position INTEGER NOT NULL REFERENCES dispute_searches,
    origin   TEXT    NOT NULL,                       -- `second reference`, `samples` or `prompt`
    examples TEXT    NOT NULL,                       -- JSON: every disputed test, with both answers
    source   BLOB    NOT NULL,                       -- a module that gives the other answers
    PRIMARY KEY (position, origin)
);

CREATE TABLE samples (
    id       INTEGER PRIMARY KEY,
    identity BLOB    NOT NULL UNIQUE,                -- a digest of its file's samples up to and including it
    position INTEGER NOT NULL REFERENCES tasks,
    model    TEXT    NOT NULL,
    number   INTEGER NOT NULL,                       -- from 1, within its task and model
    program  INTEGER NOT NULL REFERENCES programs,
    level    INTEGER,                                -- these two repeat the program's, for filters and tallies
    due      INTEGER NOT NULL
);
CREATE INDEX samples_by_program ON samples (program);
CREATE INDEX samples_by_task ON samples (position, model, number);
CREATE INDEX samples_stale ON samples (level) WHERE due AND level IS NOT NULL;

CREATE TABLE texts (
    sample        INTEGER PRIMARY KEY REFERENCES samples,
    text          BLOB    NOT NULL,                  -- as it came
    is_completion INTEGER NOT NULL,
    language      TEXT    NOT NULL,                  -- as its row names it
    note          TEXT    NOT NULL,                  -- how the program was extracted
    measures      TEXT    NOT NULL                   -- JSON: the scores that its row gives
);

-- Kept by the triggers below, so that pass rates cost the same for any number of samples. Stale grades do not count.
CREATE TABLE tallies (
    position      INTEGER NOT NULL REFERENCES tasks,
    model         TEXT    NOT NULL,
    samples       INTEGER NOT NULL DEFAULT 0,
    graded        INTEGER NOT NULL DEFAULT 0,
    base_passed   INTEGER NOT NULL DEFAULT 0,
    passed        INTEGER NOT NULL DEFAULT 0,
    strict_passed INTEGER NOT NULL DEFAULT 0,
    errors        INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (position, model)
) WITHOUT ROWID;

-- The sums of `tallies`. Exactly one row.
CREATE TABLE totals (
    samples       INTEGER NOT NULL DEFAULT 0,
    graded        INTEGER NOT NULL DEFAULT 0,
    base_passed   INTEGER NOT NULL DEFAULT 0,
    passed        INTEGER NOT NULL DEFAULT 0,
    strict_passed INTEGER NOT NULL DEFAULT 0,
    errors        INTEGER NOT NULL DEFAULT 0,
    revision      INTEGER NOT NULL DEFAULT 0
);
INSERT INTO totals DEFAULT VALUES;

CREATE TRIGGER program_added AFTER INSERT ON programs BEGIN
    UPDATE tasks SET due = due + 1 WHERE position = new.position;
    UPDATE session SET due = due + 1;
END;

CREATE TRIGGER program_changed AFTER UPDATE OF level, due ON programs BEGIN
    UPDATE tasks SET due = due + new.due - old.due WHERE position = new.position;
    UPDATE session SET due = due + new.due - old.due;
    UPDATE samples SET level = new.level, due = new.due WHERE program = new.id;
END;

CREATE TRIGGER program_removed AFTER DELETE ON programs BEGIN
    UPDATE tasks SET due = due - old.due WHERE position = old.position;
    UPDATE session SET due = due - old.due;
    DELETE FROM sources WHERE program = old.id;
    DELETE FROM grades WHERE program = old.id;
    DELETE FROM marks WHERE program = old.id;
END;

-- A sample arrives due, and takes over its program's grade if there is one.
CREATE TRIGGER sample_added AFTER INSERT ON samples BEGIN
    INSERT INTO tallies (position, model) VALUES (new.position, new.model) ON CONFLICT DO NOTHING;
    UPDATE tallies SET samples = samples + 1 WHERE position = new.position AND model = new.model;
    UPDATE samples SET level = programs.level, due = programs.due FROM programs
        WHERE samples.id = new.id AND programs.id = new.program AND programs.level IS NOT NULL;
END;

CREATE TRIGGER sample_moved AFTER UPDATE OF program ON samples BEGIN
    UPDATE samples SET (level, due) = (SELECT level, due FROM programs WHERE id = new.program) WHERE id = new.id;
    DELETE FROM programs WHERE id = old.program AND NOT EXISTS (SELECT 1 FROM samples WHERE program = old.program);
END;

CREATE TRIGGER sample_changed AFTER UPDATE OF level, due ON samples BEGIN
    UPDATE tallies SET
        graded        = graded + (NOT new.due AND new.level >= 0) - (NOT old.due AND old.level >= 0),
        base_passed   = base_passed + (NOT new.due AND new.level >= 1) - (NOT old.due AND old.level >= 1),
        passed        = passed + (NOT new.due AND new.level >= 2) - (NOT old.due AND old.level >= 2),
        strict_passed = strict_passed + (NOT new.due AND new.level >= 3) - (NOT old.due AND old.level >= 3),
        errors        = errors + (NOT new.due AND new.level < 0) - (NOT old.due AND old.level < 0)
    WHERE position = new.position AND model = new.model;
END;

CREATE TRIGGER tally_changed AFTER UPDATE ON tallies BEGIN
    UPDATE totals SET
        samples       = samples + new.samples - old.samples,
        graded        = graded + new.graded - old.graded,
        base_passed   = base_passed + new.base_passed - old.base_passed,
        passed        = passed + new.passed - old.passed,
        strict_passed = strict_passed + new.strict_passed - old.strict_passed,
        errors        = errors + new.errors - old.errors,
        revision      = revision + 1;
END;
