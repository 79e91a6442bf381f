import json

import pytest

from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.model.task import Harness, Style, Task
from fuzzeval.sessions.work.control import Control

TESTS = "#include <assert.h>\nint main(void) { assert(twice(4) == 8); }\n"
SAFE = "#include <stdlib.h>\nint twice(int n) {\n  char *p = malloc(5);\n  p[n] = 0;\n  free(p);\n  return n + n;\n}\n"
UNSAFE = SAFE.replace("malloc(5)", "malloc(4)")


@pytest.fixture
def in_c(empty_store, tmp_path, eventually, need):
    need("c")
    empty_store.add_tasks([Task("C/1", "c", "twice", base_tests=TESTS, harness=Harness("c", Style.MAIN))], Settings())
    empty_store.use_checks({"audit": "asan"})
    (tmp_path / "m.jsonl").write_text(json.dumps({"task_id": "C/1", "solutions": [SAFE, UNSAFE]}))
    control = Control(empty_store)
    control.add_samples(tmp_path / "m.jsonl")
    eventually(lambda: empty_store.overview().state == "finished")
    control.close()
    return empty_store


async def test_an_unsafe_pass_is_listed_marked_at_its_line_and_rebuilt_at_each_save(drive, in_c):
    async with drive(in_c, (160, 45)) as user:
        await user.press("5", "U")
        await user.until("1 sample · ")
        await user.press("enter")
        await user.idle()
        assert "passed, but unsafe" in user.text and "the task's tests" in user.text
        pane = user.app.screen.sandbox
        assert pane.program.marks[4].note.startswith("invalid-write")
        path = pane.trials.editable_file()
        assert path.suffix == ".c"
        await user.idle()
        path.write_text(SAFE.replace("n + n", "m"))
        await user.until("✗ compile")
        assert "undeclared" in pane.program.marks[6].note
        path.write_text(SAFE)
        await user.until("✓ 1 of 1 passed")
        assert not pane.program.marks
