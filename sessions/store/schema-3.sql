-- What format 3 adds to schema-2.sql. It also renames some tables and columns, as `formats.py` lists.

-- What a task's programs are graded with. It takes the place of `session.grader`, which is no longer read.
CREATE TABLE graders (
    position INTEGER PRIMARY KEY REFERENCES tasks,
    grader   TEXT NOT NULL                           -- the versions of the grader, of Python and of the task's compilers
);
INSERT INTO graders SELECT position, grader FROM tasks, session;
