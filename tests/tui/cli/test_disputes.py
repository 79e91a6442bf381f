import json
from contextlib import closing
from pathlib import Path

from fuzzeval.sessions.decisions.editor import Choice, DecisionEditor
from fuzzeval.sessions.findings.disputes import disputes, resolved
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue

SMALL = ("--session=s", "--target=12", "--jobs=1")


def write_task(path, body, task_id="Own/0", **fields):
    row = {"task_id": task_id, "prompt": 'def f(n):\n    """Half of n."""\n', "canonical_solution": body}
    row |= {"test": "assert f(4) == 2\nassert f(10) == 5", "entry_point": "f"}
    Path(path).write_text(json.dumps(row | fields) + "\n")
    return path


def decide(choice, only=None):
    with closing(Store.open("s")) as store:
        [dispute] = disputes(store)
        DecisionEditor(store).decide({"Own/0": Choice(resolved(store.decision("Own/0"), dispute, choice, only))})
        return dispute, store.overview().disputes, WorkQueue(store).has_work("Own/0")


def test_a_consensus_is_reported_changes_no_score_and_can_replace_the_reference(cli, samples):
    tasks = write_task("t.jsonl", "    return n // 2\n")
    up = ["(n + 1) // 2", "-(-n // 2)", "float(n - n // 2)"]
    file = samples(*((0, code) for code in [*up, up[0], "n // 2", "0"]))
    graded = json.loads(cli("grade", file, "--tasks", tasks, *SMALL, "--json").out)
    assert graded["verdicts"] == {"pass": 1, "wrong": 5}
    assert (graded["disputes"]["open"], graded["disputes"]["samples"]) == (1, 5)
    listed = cli("triage", "s", "--accept-safe", "--check")
    assert listed.status == 1 and "Half of n." in listed.out and "(3 of 4 programs)" in listed.out

    dispute, still_open, _ = decide(
        "keep", only=tuple(json.loads(cli("triage", "s", "--json").out)["disputes"][0]["inputs"][0])
    )
    assert still_open == 1 and dispute.count > 1 and all(int(text[1:-2]) % 2 for text, _ in dispute.inputs)
    assert decide("keep")[1:] == (0, False) and cli("triage", "s", "--check").status == 0
    decide("replace")
    graded = json.loads(cli("grade", file, *SMALL, "--json").out)
    assert graded["verdicts"] == {"pass": 4, "wrong": 2} and not graded["disputes"]["open"]


def test_a_second_reference_counts_inside_its_contract_and_is_compared_again_when_it_changes(cli):
    tasks = write_task("t.jsonl", "    return n // 2\n")
    second = write_task("u.jsonl", "    return (n + 1) // 2\n", "OWN/0", contract="    assert n > 4\n")
    assert "Disputes   1 open" in cli("run", tasks, *SMALL, "--second-reference", second).out
    dispute, _, _ = decide("drop")
    assert dispute.origin == "second reference" and all(int(text[1:-2]) > 4 for text, _ in dispute.inputs)
    cli("run", *SMALL, "--out=o")
    assert not {(test["input"], "") for test in json.loads(Path("o").read_text())["tests"]} & set(dispute.inputs)

    write_task(second, "    return n >> 1\n")
    assert "Disputes   none open" in cli("run", *SMALL, "--second-reference", second).out
    write_task(second, "    return n\nimport no_such_module\n")
    assert "no_such_module" in cli("run", *SMALL, "--second-reference", second).out
    stray = cli("run", *SMALL, "--second-reference", write_task(second, "    return n\n", "Other/1"))
    assert stray.status == 2 and "same task ids" in stray.err


def test_an_example_that_the_reference_contradicts_is_reported_until_it_is_settled(cli):
    prompt = 'def f(n):\n    """Half of n.\n    >>> f(8)\n    4.0\n    >>> f(7)\n    4\n    """\n'
    said = cli("run", write_task("t.jsonl", "    return n // 2\n", prompt=prompt), *SMALL).out
    assert "Own/0: for (7,) the prompt says 4, and the reference gives 3" in said and "(8,)" not in said
    cli("report", "s", "--out=r.md")
    assert "Examples that the reference contradicts: 1" in Path("r.md").read_text()
    dispute, still_open, _ = decide("keep")
    assert (dispute.origin, still_open) == ("prompt", 0)


def test_each_example_of_a_statement_is_held_against_the_reference(cli):
    examples = "".join(f"Input: head = {given}\nOutput: {rest}\n\n" for given, rest in ([[1, 2], [1]], [[3, 4], [4]]))
    code = "class Solution:\n    def rest(self, head: ListNode) -> ListNode:\n        return head.next\n"
    row = {"prompt": f"Drop the first node.\n\nExample 1:\n{examples}", "reference": code, "entry_point": "rest"}
    rows = [row | {"task_id": "examples"}, row | {"task_id": "tests", "test": "assert rest(list_node([5])) is None"}]
    Path("t.jsonl").write_text("".join(json.dumps(one) + "\n" for one in rows))
    found = json.loads(cli("run", "t.jsonl", *SMALL, "--json").out)["disputes"]["examples"]
    assert [one["task_id"] for one in found] == ["examples", "tests"]
    assert all("[1, 2]" in one["input"] and "[1]" in one["prompt"] and "[2]" in one["reference"] for one in found)
