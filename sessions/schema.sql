-- A session's database. `database.py` stamps it with an application id and a schema version.
-- Inputs and outputs are literals inside JSON text, never pickles, so a session from a stranger is safe to open.

-- The run as a whole. Exactly one row.
CREATE TABLE session (
    settings    TEXT    NOT NULL,                    -- JSON: the budgets and the seed
    isolation   TEXT    NOT NULL DEFAULT '',         -- the jail that passed its self-test
    started     INTEGER NOT NULL DEFAULT 0,          -- the coordinator has its workers
    paused      INTEGER NOT NULL DEFAULT 0,          -- asked for by the app, obeyed by the coordinator
    error       TEXT    NOT NULL DEFAULT '',         -- why the last run failed
    steering    INTEGER NOT NULL DEFAULT 0,          -- rises when the app reorders or withdraws work
    -- The heartbeat.
    elapsed_s   REAL    NOT NULL DEFAULT 0,
    execs_per_s REAL    NOT NULL DEFAULT 0,
    workers     TEXT    NOT NULL DEFAULT '[]',
    -- Kept by the triggers below, so that a poll costs the same for any number of tasks.
    revision    INTEGER NOT NULL DEFAULT 0,
    tasks       INTEGER NOT NULL DEFAULT 0,
    finished    INTEGER NOT NULL DEFAULT 0,
    tests       INTEGER NOT NULL DEFAULT 0,
    timeouts    INTEGER NOT NULL DEFAULT 0,
    flaky       INTEGER NOT NULL DEFAULT 0
);

-- One small row per task: what a table on screen shows, and its place in the queue.
CREATE TABLE tasks (
    position    INTEGER PRIMARY KEY,                 -- from 0, in the order of arrival
    key         TEXT    NOT NULL UNIQUE,             -- the id as it is matched
    id          TEXT    NOT NULL,
    dataset     TEXT    NOT NULL,
    entry_point TEXT    NOT NULL,
    digest      TEXT    NOT NULL,                    -- of the content; empty to have the next run redo the task
    settings    TEXT    NOT NULL,                    -- JSON: one share of the budgets
    shares      INTEGER NOT NULL DEFAULT 1,          -- "keep fuzzing" adds one
    priority    INTEGER NOT NULL DEFAULT 0,          -- highest first; negative when the current run leaves it out
    attempt     INTEGER NOT NULL DEFAULT 0,          -- rises when work under way is no longer wanted
    status      TEXT    NOT NULL DEFAULT 'pending',
    reason      TEXT    NOT NULL DEFAULT '',
    oracle      TEXT    NOT NULL DEFAULT '',
    tally       TEXT    NOT NULL DEFAULT '{}',       -- JSON
    growth      TEXT    NOT NULL DEFAULT '[]',       -- JSON
    finished    INTEGER NOT NULL DEFAULT 0,          -- these four repeat `status` and `tally` for the triggers
    tests       INTEGER NOT NULL DEFAULT 0,
    timeouts    INTEGER NOT NULL DEFAULT 0,
    flaky       INTEGER NOT NULL DEFAULT 0,
    revision    INTEGER NOT NULL DEFAULT 0           -- the session's revision when the row last changed
);
CREATE INDEX tasks_by_revision ON tasks (revision);
CREATE INDEX tasks_to_do ON tasks (priority DESC, position) WHERE NOT finished;

CREATE TRIGGER task_added AFTER INSERT ON tasks BEGIN
    UPDATE session SET revision = revision + 1, tasks = tasks + 1;
    UPDATE tasks SET revision = (SELECT revision FROM session) WHERE position = new.position;
END;

CREATE TRIGGER task_changed AFTER UPDATE OF status, settings, shares ON tasks BEGIN
    UPDATE session SET
        revision = revision + 1,
        finished = finished + new.finished - old.finished,
        tests    = tests + new.tests - old.tests,
        timeouts = timeouts + new.timeouts - old.timeouts,
        flaky    = flaky + new.flaky - old.flaky;
    UPDATE tasks SET revision = (SELECT revision FROM session) WHERE position = new.position;
END;

-- The task itself: prompt, reference and base tests.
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
