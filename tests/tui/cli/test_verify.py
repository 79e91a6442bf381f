import json
import signal
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from fuzzeval.sessions.store.queries.examples import ExampleStore
from fuzzeval.sessions.store.session import Store
from tests.endpoint.replay import error, replay  # noqa: F401

QUICK = ("--kinds=given,example,teacher", "--jobs=1")


def example(number, body="n + {0}", **fields):
    response = f"Sure.\n```python\ndef add(n):\n    return {body.format(number)}  # secret\n```"
    return {"id": number, "instruction": f"Add {number}.\nadd(1) == {number + 1}", "response": response, **fields}


def write(rows, name="rows.jsonl"):
    Path(name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return name


def read(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def test_a_line_that_cannot_be_read_is_named_and_counted(cli):
    Path("rows.jsonl").write_text(f"{json.dumps(example(1))}\n{{oops\n{json.dumps(example(2))}\n")
    done = cli("verify", "rows.jsonl", *QUICK)
    assert done.status == 2 and "line 2" in done.err
    assert "Problems   1 in the input" in done.out and "2 kept" in done.out


def test_rows_are_sorted_into_files_with_their_fields_untouched(cli):
    right = example(1, reason="mine", fuzzeval="earlier")
    chat = {
        "messages": [
            {"role": "user", "content": right["instruction"]},
            {"role": "assistant", "content": right["response"]},
        ]
    }
    rows = [right, example(2, "n"), example(3, instruction="Add three."), chat, example(5, language="Java"), {"id": 6}]
    done = cli(
        "verify",
        write(rows),
        "--out=k.jsonl",
        "--rejected=r.jsonl",
        "--tests-out=t.jsonl",
        "--session=S",
        *QUICK,
        "--json",
    )

    summary, kept, (rejected,), rest = (
        json.loads(done.out),
        read("k.jsonl"),
        read("r.jsonl"),
        read("k.unverified.jsonl"),
    )
    assert done.status == 0
    assert [summary[name] for name in ("kept", "rejected", "unverified", "skipped")] == [2, 1, 1, 2]
    assert summary["by_language"]["python"]["funnel"] == {"extract": 4, "build": 4, "generate": 3, "run": 2, "audit": 2}
    assert summary["by_kind"]["example"]["caught"] == 1
    assert summary["by_tests"]["1-9"]["examples"] == 3
    assert kept[0].pop("fuzzeval_")["strength"] == kept[1].pop("fuzzeval")["strength"] == "example"
    assert kept == [right, chat]
    assert rejected["fuzzeval"]["stage"] == "run"
    assert [rejected["fuzzeval"]["evidence"][name] for name in ("input", "expected", "actual")] == ["(1,)", "3", "1"]
    assert [row["fuzzeval"]["verdict"] for row in rest] == ["unverified", "skipped", "skipped"]
    assert read("t.jsonl")[0]["tests"] == [
        {"input": "(1,)", "output": "2", "origin": "example", "expected_from": "example"}
    ]

    again = cli(
        "verify", "rows.jsonl", "--out=k.jsonl", "--tests-out=t.jsonl", "--session=S", "--keep-unverified", *QUICK
    )
    assert "3 kept" in again.out
    assert [row.get("id") for row in read("k.jsonl")] == [1, 3, None]


def test_a_killed_run_resumes_to_the_same_files(cli, spawn, eventually):
    name = write([example(number, "n + {0}" if number % 3 else "n") for number in range(1, 90)])

    def progress():
        with Store.open("S") as store:
            return store.holds_examples() and ExampleStore(store).progress().done

    process = spawn("verify", name, "--out=k.jsonl", "--rejected=r.jsonl", "--session=S", *QUICK)
    assert "to verify" in process.stderr.readline()
    eventually(progress)
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert 0 < progress() < 89 and not Path("k.jsonl").exists()
    assert cli("verify", name, "--out=k.jsonl", "--rejected=r.jsonl", "--session=S", *QUICK).status == 0
    assert cli("verify", name, "--out=k2.jsonl", "--rejected=r2.jsonl", *QUICK[:1]).status == 0
    assert (read("k.jsonl"), read("r.jsonl")) == (read("k2.jsonl"), read("r2.jsonl"))
    assert len(read("k.jsonl")) == 60


def test_parquet_keeps_its_types_and_fields_can_be_named(cli):
    row = example(1)
    table = pyarrow.table({"ask": [row["instruction"]], "Reply Text": [row["response"]], "raw": [b"\xff"]})
    pyarrow.parquet.write_table(table, "rows.parquet")
    refused = cli("verify", "rows.parquet")
    assert refused.status == 2 and "--map 'response=Reply Text'" in refused.err

    fields = ("--field=instruction=ask", "--field", "response=reply text")
    assert cli("verify", "rows.parquet", *fields, "--out=k.parquet", *QUICK).status == 0
    (kept,) = pyarrow.parquet.read_table("k.parquet").to_pylist()
    assert json.loads(kept.pop("fuzzeval"))["verdict"] == "kept"
    assert [kept] == table.to_pylist()


def test_the_teacher_sees_the_task_alone_and_is_asked_once(cli, replay):  # noqa: F811
    replay.rule = replay.saying(json.dumps({"tests": [{"input": "[5]", "output": "6"}], "properties": []}))
    replay.faults = [error(400, "No.")] * 3 + [error(400, "No temperature.")]  # The first run asks for JSON in 3 ways.
    name = write([example(1, instruction="Add one."), example(1, "n", instruction="Add one.")])
    command = ("verify", name, "--session=S", "--rejected=r.jsonl", "--base-url", replay.url, "--model=m", *QUICK)

    failed = cli(*command)
    assert failed.status == 3 and "the teacher failed" in failed.out
    assert cli(*command).status == cli(*command).status == 0
    assert len(replay.requests) == 5
    last = replay.requests[-1]
    assert "Add one." in last.prompt and "secret" not in json.dumps(last.body)
    assert last.body["response_format"]["type"] == "json_schema" and "temperature" not in last.body
    assert [row["fuzzeval"]["caught_by"] for row in read("r.jsonl")] == ["teacher"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--out=rows.jsonl"], "would replace"),
        (["--out=a.jsonl", "--rejected=a.jsonl"], "one file"),
        (["--out=k.xlsx"], "writes no .xlsx files"),
        (["--field=reference=gold"], "No row of rows.jsonl has the field 'gold'"),
        (["--kinds=edgy"], "choose from"),
        (["--model=m"], "--base-url"),
    ],
)
def test_bad_usage_is_explained_before_any_work(cli, flags, said):
    done = cli("verify", write([example(1)]), "--session=S", *flags)
    assert done.status == 2 and said in done.err
    assert not Path("S").exists()


def test_listed_tests_that_are_partly_read_or_ambiguous_neither_keep_nor_reject(cli):
    same, total = "def f(x):\n    return x\n", "def total(xs, start=0):\n    return start + sum(xs)\n"
    rows = [
        (same, [{"input": -1, "output": None}, {"input": 1, "output": 1}]),
        (same, [{"input": -1, "result": 0}, {"input": 1, "output": 1}]),
        ("def rev(s):\n    return s[::-1]\n", [{"input": "abc", "output": "cba"}]),
        (total, [{"input": [1, 2], "output": 3}]),
    ]
    lines = (json.dumps({"instruction": "Write it.", "response": code, "tests": tests}) for code, tests in rows)
    Path("listed.jsonl").write_text("\n".join(lines))
    summary = json.loads(cli("verify", "listed.jsonl", "--kinds", "given", "--jobs", "1", "--json").out)
    assert (summary["kept"], summary["rejected"], summary["unverified"]) == (0, 1, 3)
