import json


def test_the_demo_has_samples_of_every_verdict_and_a_dispute(cli):
    tasks = [f"--task=Demo/{name}" for name in ("ordinal", "hops_to_seat", "parse_frame")]
    done = cli("grade", "demo", "--session=s", *tasks, "--out=-")
    rows = [json.loads(line) for line in done.out.splitlines()]
    assert {row["model"] for row in rows} == {"example-large", "example-small"}
    assert {row.get("verdict") for row in rows} >= {"pass", "wrong", "exception", "timeout"}
    assert "'111th'  (4 of 5 programs)" in cli("triage", "s", "--task=Demo/ordinal").out
