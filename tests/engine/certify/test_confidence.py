import pytest

from fuzzeval.engine.certify.confidence import NO_OUTPUT, UNREADABLE, agreement, fingerprint, measures, mixed

TOKENS = ["Sure", ":\n", "```", "python", "\n", "def", " f", "(): 1", "\n", "```", "\nDone"]
LOGPROBS = [-9, -9, -9, -9, -9, -1, -2, -4, -1, -9, -9]


def test_agreement_never_counts_a_crash():
    assert agreement(["1234", "1230", ["1", NO_OUTPUT, "0", "0"]]) == [0.5, 0.625, 0.375]
    assert agreement([[NO_OUTPUT], [NO_OUTPUT]]) == [0, 0]
    assert agreement(["1"]) == [UNREADABLE]


@pytest.mark.parametrize(
    "row",
    [
        {"tokens": TOKENS, "token_logprobs": LOGPROBS},
        {"logprobs": {"tokens": TOKENS, "token_logprobs": LOGPROBS}},
        {"logprobs": {"content": [{"token": t, "logprob": p} for t, p in zip(TOKENS, LOGPROBS, strict=True)]}},
        {"logprobs": [None, -1, -2, -4, -1]},
        {
            "tokens": [
                "<think>```\ndef f(): a long first draft\n```</think>",
                *TOKENS,
                "\n```\nassert f() == 1, 'so'\n```",
            ],
            "token_logprobs": [0, *LOGPROBS, 0],
        },
    ],
)
def test_only_the_code_blocks_tokens_count(row):
    assert measures(row) == {"length-normalised": -2, "sequence": -8, "lowest-token": -4}


def test_unreadable_values_and_flags_give_no_score():
    row = {"task_id": 3, "passed": True, "verbalized": 7, "a": "0.5", "b": "nan", "logprobs": [0.9, 0.5], "c": 10**400}
    assert measures(row) == {"field:verbalized": 7, "field:a": 0.5}


def test_mixed_is_half_of_each():
    assert mixed(-0.2, "1110") == pytest.approx(0.275)


def test_equal_outputs_have_one_fingerprint():
    assert fingerprint([0.1 + 0.2, 2.0, {"a": 1, "b": 2}]) == fingerprint([0.3, 2, {"b": 2, "a": 1}])
    assert fingerprint([1, 2], unordered=True) == fingerprint((2, 1), unordered=True)
    assert len({fingerprint(value) for value in ([1, 2], [2, 1], (1, 2), "1", 1, 1.5, 10**30, 10**30 + 1)}) == 8
