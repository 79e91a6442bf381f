import re
from contextlib import closing

import pytest

from fuzzeval.engine.model.grade import Grade, Graded, Verdict
from fuzzeval.engine.model.suite import Settings, Status, Suite, Tally
from fuzzeval.engine.model.task import Task, Tier
from fuzzeval.engine.model.task import Test as SuiteTest
from fuzzeval.engine.samples.extract import Extracted
from fuzzeval.engine.samples.reader import Sample
from fuzzeval.sessions.replay.benches import Benches
from fuzzeval.sessions.report import grading
from fuzzeval.sessions.report.document import Paragraph, ReportTable
from fuzzeval.sessions.store.grades import Grades, SampleFilter, Show
from fuzzeval.sessions.store.queries import programs
from fuzzeval.tui.text.names import short_names

GRADES = {
    "p": Grade(Verdict.PASS, True, True, True),
    "b": Grade(Verdict.WRONG, True),  # passes the base tests alone
    "f": Grade(Verdict.TIMEOUT),
    "?": None,
}


def record(store, results):
    """`results` has, for each model and each of its tasks, a letter of GRADES for each sample."""
    ids = [f"t/{at}" for at in range(max(map(len, results.values())))]
    store.add_tasks([Task(name, "t", "f", reference="def f(): ...") for name in ids], Settings())
    with store.transaction():
        for task_id in ids:
            store.save_suite(task_id, Suite(Status.OK, tests=(SuiteTest("()", "1", Tier.CORE),), tally=Tally(1)))
        for model, tasks in results.items():
            for task_id, letters in zip(ids, tasks, strict=False):
                for number, letter in enumerate(letters):
                    add(store, task_id, model, number, letter, GRADES[letter])


def add(store, task_id, model, number, source, grade):
    identity, position = f"{model} {number}".encode(), store.row(task_id).position
    programs.add_sample(
        store, identity, Sample(task_id, source, False, model, {}, ""), position, Extracted(source, ""), "{}"
    )
    key = str(programs.of_sample(store, identity, position))
    programs._save_grade(store, "", Graded(key, grade, "" if grade else "no module"))


def prose(user):
    return " ".join(user.text.split())


async def test_two_models_are_compared_on_the_tasks_that_both_have(drive, empty_store):
    record(empty_store, {"new": ["pp", "pb", "pp?", "bf", "pp", "??"], "old": ["pp", "ff", "ff", "pb", "", "pp"]})
    parts = list(grading.sections(empty_store))
    (said,) = (part.text for part in parts if isinstance(part, Paragraph) and "shared tasks" in part.text)
    assert said.startswith("new is 25.0 points ahead of old in fuzzed pass@1 on 4 shared tasks")
    assert said.endswith("The data cannot tell them apart.")
    async with drive(empty_store) as user:
        await user.press("6")
        await user.until("2 won, 1 lost, 1 level")
        assert said in re.sub(r" \(\d\)", "", prose(user))
        for row in next(part for part in parts if isinstance(part, ReportTable)).rows:
            assert " ".join([row[0], *row[-3:]]) in prose(user)
        assert "t/2 +100.0 ✓ 2/2? ✗ 0/2" in prose(user) and "t/5 – ? ungraded ✓ 2/2" in prose(user)
        grid = user.app.screen.tab.grid
        await user.press("s", "s", "s")
        assert [row.task_id for row in grid.rows[:2]] == ["t/3", "t/1"] and "▾ 1 new" in user.text
        await user.press("d")
        assert [(row.task_id, row.gap) for row in grid.rows] == [("t/2", 1), ("t/1", 0.5), ("t/3", -0.5)]
        await user.press("t", "t", "K")
        await user.until(lambda: "new (1) is 50.0 points ahead of old (2) in base pass@2" in prose(user))
        await user.press("m", "j", "enter")
        await user.until(lambda: "old (2) is 50.0 points behind new (1)" in prose(user))
        await user.press("enter")
        await user.until("2 samples · old · t/1")
        await user.press("escape", "g")
        await user.until("? no verdict")
    counts = Grades(empty_store).counts(SampleFilter(model="new"))
    assert [counts[kind] for kind in (Show.FAILING, Verdict.WRONG, Verdict.TIMEOUT, Show.NO_VERDICT)] == [3, 2, 1, 3]
    for kind, count in counts.items():
        assert len(Grades(empty_store).page(SampleFilter(model="new", show=kind), 0, 99)) == count


async def test_twelve_long_names_scroll_and_a_k_that_one_lacks_is_explained(drive, empty_store):
    names = [f"some-lab/Coder-{size:02}B-Instruct-[/b]\x1b" for size in range(12)]
    record(empty_store, {name: ["pp" if at else "p"] * (30 - at) + ["ff"] * at for at, name in enumerate(names)})
    async with drive(empty_store) as user:
        await user.press("6")
        await user.until("9 more ▸")
        await user.press(*"l" * 11)
        assert "◂ 9 more" in user.text and "11B" in user.text and "[✓ 2/2]" in user.text
        await user.press("K")
        await user.until(lambda: "cannot be compared in pass@2" in prose(user))
        await user.press("m", "j", "enter", "G", "enter")
        await user.until(lambda: re.search(r"01B\S* \(2\) is 33.3 points ahead of \S*11B\S* \(12\)", prose(user)))
        assert "more than chance" in prose(user)
        await user.press("d")
        assert "t/19 +100.0 [✓ 2/2] ✗ 0/2" in prose(user)


async def test_no_model_and_one_model(drive, empty_store):
    async with drive(empty_store) as user:
        await user.press("6", "d", "m", "t", "K", "l", "enter")
        await user.until("No samples yet")
        record(empty_store, {"only": ["pf", "?"]})
        await user.until("There is one model")
        assert "[◐ 1/2]" in user.text
        late, position = Sample("t/0", "", False, "only", {}, ""), empty_store.row("t/0").position
        programs.add_sample(empty_store, b"late", late, position, Extracted("x", ""), "{}")
        await user.until("so far: 1 still to be graded")
        assert "[◐ 1/2?]" in user.text


async def test_an_input_counts_every_sample_that_fails_it_and_not_only_those_that_met_it_first(drive, ungraded):
    bodies = [
        ("a", "sum(map(abs, items))"),  # first fails on a negative number
        ("a", "sum(map(abs, items)) + 0"),
        ("a", "sum(items)"),
        ("b", "sum(map(abs, items)) if items else 1"),  # first fails on [], and would on a negative number too
        ("b", "sum(items) if items else 1"),
    ]
    with closing(Benches(ungraded)) as benches:
        for number, (model, body) in enumerate(bodies):
            source = f"def total(items):\n    return {body}\n"
            add(ungraded, "demo/total", model, number, source, benches.for_task("demo/total").grade(source))
    add(ungraded, "demo/total", "b", 9, "", Grade(Verdict.NO_CODE))
    add(ungraded, "demo/total", "b", 10, "raise SystemExit", None)
    async with drive(ungraded, (160, 45)) as user:
        await user.press("6")
        await user.until(lambda: "3/6 demo/total ([-1],) 1: 2/3 2: 1/3" in prose(user) and "≥" not in user.text)
        assert "2/6 ([],) 1: 0/3 2: 2/3" in prose(user) and "5 failing samples · 1 cannot be run" in user.text
        await user.press("l", "tab", "tab", "enter")
        state = await user.idle()
        assert state.program.name == "b #1" and state.attempts["([-1],)", ""].fails


@pytest.mark.parametrize(
    ("models", "names"),
    [
        (["lab/Coder-7B-Instruct", "lab/Coder-70B-Instruct"], ["Coder-7B", "Coder-70B"]),
        (["one-lab/coder", "other-lab/coder"], ["one-lab", "other-lab"]),
        (["one-lab/first", "a-very-long-name-7B", "///////////////"], ["first", "a-very…me-7B", "//////…/////"]),
    ],
)
def test_long_names_keep_what_tells_them_apart(models, names):
    assert list(short_names(tuple(models), 12).values()) == names


def test_no_interval_in_the_report_holds_an_impossible_value(empty_store):
    record(empty_store, {"sound": ["p", "p", "f"], "hopeless": ["f", "f", "f"], "lucky": ["b", "b", "b"]})
    scores, changes, _ = (part for part in grading.sections(empty_store) if isinstance(part, ReportTable))
    assert not any("-" in cell for row in scores.rows for cell in row)
    # More tests cannot raise a score.
    assert [row[-1] for row in changes.rows] == ["0.0 (-56.1 to 0.0)"] * 2 + ["-100.0 (-100.0 to -43.9)"]
