from dataclasses import replace

from fuzzeval.engine.model.decision import UNDECIDED
from fuzzeval.engine.model.suite import FindingKind
from fuzzeval.sessions.findings.inbox import InboxReader


async def test_the_best_remedies_are_applied_in_bulk_checked_listed_and_undone_at_once(drive, troubled):
    async with drive(troubled) as user:
        await user.until("3 Inbox 2")
        await user.press("3")
        await user.until("★ Only n <=")
        await user.until("★ Compare in any order")
        await user.press("A", "a")
        await user.until("✓ settled 2")
        await user.until("3 Inbox 0")
        assert troubled.decision("demo/letters").oracle == "unordered"
        await user.press("4", "g")
        await user.until("timeouts 9 → 0")
        await user.until("Timeouts: too slow.")
        await user.until("Checked under a new seed: 0 timeouts")
        await user.press("u")
        await user.until("No decision is in force")
        assert {troubled.decision(one) for one in ("demo/fib", "demo/letters")} == {UNDECIDED}


async def test_findings_of_every_kind_are_left_out_together_and_one_is_taken_back(drive, disputed):
    async with drive(disputed) as user:
        await user.until("3 Inbox 5")
        await user.press("3", "A", "g", "j", "j", "space", "d")
        await user.until("3 Inbox 1")
        fib = disputed.decision("demo/fib")
        assert (fib.drop, fib.dropped_tests) == (("timeout",), ())
        assert len(disputed.decision("demo/grade").dropped_tests) == 3
        await user.press("4", "/")
        await user.type("letters")
        await user.press("enter", "d")
        await user.until("3 Inbox 2")
        assert (disputed.decision("demo/letters"), disputed.decision("demo/fib")) == (UNDECIDED, fib)


async def test_no_remedy_is_applied_to_a_dispute(drive, disputed):
    async with drive(disputed) as user:
        await user.press("3", "/")
        await user.type("grade")
        await user.press("enter", "A", "a")
        assert not user.app.screen.tab.marked
        await user.press("y")
        await user.until("3 Inbox 4")
        assert replace(disputed.decision("demo/grade"), kept_tests=()) == UNDECIDED


async def test_the_help_explains_the_words_on_the_screen_over_a_dimmed_screen(drive, disputed):
    async with drive(disputed, (160, 45)) as user:
        await user.press("3")
        await user.until("verdicts")
        await user.press("?", "G")
        assert "One word for how a sample did" in user.text and "corpus" not in user.text
        assert "3 Inbox" in user.text.splitlines()[1]


def test_findings_are_ranked_by_the_verdicts_and_then_the_tests_that_hang_on_them(disputed):
    def ranked():
        return [(item.task_id, item.kind, item.verdicts, item.tests) for item in InboxReader().read(disputed).items]

    assert ranked()[:2] == [("demo/fib", FindingKind.TIMEOUT, 0, 9), ("demo/grade", "dispute", 0, 3)]
    assert ranked()[-1] == ("demo/letters", FindingKind.FLAKY, 0, 0)
    disputed.db.execute("INSERT INTO tallies VALUES (0, 'm', 9, 9, 7, 1, 1, 0)")
    assert ranked()[0] == ("demo/grade", "dispute", 7, 3)
