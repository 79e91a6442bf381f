import json

import pytest

from fuzzeval.engine.model.suite import Settings
from fuzzeval.engine.proposals import job
from fuzzeval.engine.proposals.job import ProposalJob
from fuzzeval.engine.proposals.questions import Proposal, code_in
from fuzzeval.engine.tasks.sources import load_tasks
from tests.tui.cli.test_teacher import CHECKER, JOLLY, PAIR, PROMISE


@pytest.mark.parametrize(
    ("row", "sentence", "faults"),
    [
        (
            JOLLY,
            PROMISE,
            {
                "n % 2": "an example breaks it",
                "n > 0": "refuses no input",
                "n in (3, 12)": "every input",
                "m": "NameError",
                "import os": "it is",
            },
        ),
        (
            {**PAIR, "outputs": ["1 3", "1 8"]},
            "",
            {
                CHECKER.format("len(parts) == 2"): "accepts answers",
                CHECKER.format("output == answer"): "only the answer",
            },
        ),
    ],
)
def test_a_proposal_that_the_examples_do_not_bear_out_is_refused(servers, tmp_path, monkeypatch, row, sentence, faults):
    monkeypatch.setattr(job, "_TRIAL", Settings(10))
    (path := tmp_path / "tasks.jsonl").write_text(json.dumps(row))
    proposals = tuple(Proposal(sentence, code) for code in faults)
    (tried,) = ProposalJob(load_tasks([str(path)]).tasks[0], proposals).run(servers)
    assert [(one.proposal.code, one.fault) for one in tried if faults[one.proposal.code] not in one.fault] == []


@pytest.mark.parametrize("reply", ['Here: {"code": "n > 0"}', "```python\nn > 0\n```", "n > 0"])
def test_code_is_found_in_any_form_of_reply(reply):
    assert code_in(reply) == "n > 0"
