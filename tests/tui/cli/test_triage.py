import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from fuzzeval.engine.model.suite import Trail
from fuzzeval.sessions.decisions import shipped
from fuzzeval.sessions.store.session import Store


def write_tasks(path, **bodies):
    rows = [
        {"task_id": name, "prompt": "", "canonical_solution": body, "test": test, "entry_point": "f"}
        for name, (body, test) in bodies.items()
    ]
    Path(path).write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def test_safe_decisions_close_the_findings_and_pass_the_check(cli):
    write_tasks(
        "t.jsonl",
        down=("def f(n):\n    while n != 0:\n        n -= 1\n    return n\n", "assert f(3) == 0"),
        kept=("seen = []\ndef f(n):\n    seen.append(n)\n    return len(seen)\n", "assert f(3) == 1"),
    )
    assert cli("run", "t.jsonl", "--session=s", "--target=30", "--jobs=1").status == 0
    checked = cli("triage", "s", "--check")
    assert checked.status == 1 and "open     down" in checked.out and "open     kept" in checked.out
    [flaky] = json.loads(cli("triage", "s", "--task=kept", "--json").out)["findings"]
    assert flaky["diagnosis"]["proof"]["state"] and flaky["remedies"][0]["decision"] == {"isolate": True}
    accepted = cli("triage", "s", "--accept-safe", "--check", "--json", "--jobs=1")
    decisions = json.loads(accepted.out)["decisions"]
    assert accepted.status == 0 and decisions["kept"]["isolate"] and "n >= " in decisions["down"]["constraint"]
    report = cli("report", "s", "--format=markdown", "--out=-").out
    assert all(words in report for words in ("never ends", "changes with earlier calls alone", "Checked under a new"))

    Path("s/decisions.toml").write_text("[tasks.down]\nstep_limit = 50")
    assert cli("triage", "s", "--check", "--task=down").status == 1  # It has not been fuzzed within that yet.
    Path("s/decisions.toml").write_text("[tasks.down]\nstep_limit = 'many'")
    for command in (("triage", "s"), ("run", "--session=s"), ("export", "s", "--out=o")):
        result = cli(*command)
        assert result.status == 2 and "decisions.toml, line 2" in result.err


def test_a_decision_that_leaves_the_timeouts_does_not_settle_them(cli):
    write_tasks("t.jsonl", odd=("def f(n):\n    return 0 if n == 1 else 1 + f(n - 2)\n", "assert f(5) == 2"))
    for constraint, status in (("n >= 1", 1), ("n >= 1 and n % 2", 0)):
        Path("team.toml").write_text(f"[tasks.odd]\nconstraint = '{constraint}'")
        assert cli("run", "t.jsonl", f"--session=s{status}", "--target=30", "--decisions=team.toml").status == 0
        assert cli("triage", f"s{status}", "--check").status == status


def test_a_remedy_that_only_the_sessions_seed_bears_out_is_not_settled(cli):
    write_tasks("t.jsonl", down=("def f(n):\n    while n != 0:\n        n -= 1\n    return n\n", "assert f(3) == 0"))
    cli("run", "t.jsonl", "--session=s", "--target=30")
    Path("s/decisions.toml").write_text("[tasks.down]\nconstraint = 'n != 77'")
    cli("run", "--session=s")
    with Store.open("s") as store:  # As if its own search had been lucky.
        suite = store.detail("down").suite
        store.save_suite("down", replace(suite, tally=replace(suite.tally, timeouts=0), trail=Trail()))
    result = cli("triage", "s", "--check", "--json")
    [finding] = json.loads(result.out)["findings"]
    assert (result.status, finding["state"], finding["came_back"]) == (1, "open", True)
    assert cli("triage", "s", "--accept-safe", "--check").status == 0


def test_the_recommended_remedy_is_one_that_works_and_risks_no_verdict(cli):
    write_tasks(
        "t.jsonl",
        dice=("import random\ndef f(n):\n    return n if n < 9 else random.random()\n", "assert f(3) == 3"),
        ties=("def f(words):\n    return sorted(set(words), key=len)\n", "assert f(['ab', 'c']) == ['c', 'ab']"),
        sums=("def f(n):\n    return n if n % 3 else sum(1 for _ in range(40_000))\n", "assert f(1) == 1"),
    )
    cli("run", "t.jsonl", "--session=s", "--target=40")
    found = {one["task_id"]: one["remedies"] for one in json.loads(cli("triage", "s", "--json").out)["findings"]}
    best = {task: next(one["name"] for one in remedies if one["recommended"]) for task, remedies in found.items()}
    assert best == {"dice": "drop", "ties": "drop", "sums": "budget"}
    assert found["ties"][0]["may_pass_wrong_programs"] and not found["ties"][0]["safe"]
    assert found["dice"][0]["name"] == "pin-seed" and found["dice"][0]["effect"]["works"]


def test_the_reports_command_names_the_tasks_that_were_chosen(cli):
    write_tasks(
        "t.jsonl", a=("def f(n):\n    return n\n", "assert f(3)"), b=("def f(n):\n    return n\n", "assert f(4)")
    )
    for chosen, is_named in ((["--task=b"], True), ([], False)):
        assert cli("run", "t.jsonl", "--session=s", "--target=5", *chosen).status == 0
        assert ("--task=b" in cli("report", "s", "--format=markdown", "--out=-").out) == is_named


def test_a_teams_decisions_reach_the_rows_and_the_pytest_export(cli):
    write_tasks("t.jsonl", a=("def f(n):\n    return n\n", "assert f(3)"))
    Path("a.py").write_text(
        "import random, time\nseen = []\n"
        "def f(n):\n    seen.append(n)\n    return [len(seen), random.random(), int(time.time())]\n"
    )
    Path("team.toml").write_text(
        "[tasks.a]\npin_seed = true\npin_clock = true\nisolate = true\nreference_file = 'a.py'"
    )
    result = cli("run", "t.jsonl", "--session=s", "--target=5", "--decisions=team.toml", "--out=o")
    row = json.loads(Path("o").read_text())
    assert "a: pin_seed, pin_clock, isolate, reference" in result.out
    assert row["decisions"]["isolate"] and len(row["tests"]) == 5
    cli("export", "s", "--format=pytest", "--out=suite")
    replay = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-q", "suite"]
    assert "1 passed" in subprocess.run(replay, capture_output=True, text=True, check=False).stdout


def test_shipped_decisions_hold_for_the_name_only_and_can_be_turned_off(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("FUZZEVAL_DATA", str(tmp_path))
    monkeypatch.setattr(shipped, "PATH", tmp_path / "shipped.toml")
    shipped.PATH.write_text("[tasks.a]\ndrop = ['flaky']")
    write_tasks("HumanEval.jsonl", a=("def f(n):\n    return n\n", "assert f(3)"))

    def decided(*arguments):
        return list(json.loads(cli("run", *arguments, "--session=s", "--target=2", "--json").out)["decisions"])

    assert decided("humaneval") == decided() == ["a"]
    assert decided("--no-shipped-decisions") == decided("humaneval") == []
    assert decided("--shipped-decisions") == ["a"]
    assert decided("HumanEval.jsonl") == []
