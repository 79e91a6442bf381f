import pytest

from fuzzeval.engine.model.decision import UNDECIDED
from fuzzeval.tui.text.styled import width_of
from fuzzeval.tui.widgets.bars import tab_line

INPUTS = (("(90, 0)", ""), ("(91, 0)", ""), ("(689, 0)", ""))


async def test_tests_are_kept_one_by_one_or_all_at_once(drive, disputed):
    async with drive(disputed) as user:
        await user.open_finding("demo/grade")
        await user.until("3 Inbox 5")
        await user.until("7 of 9 samples")
        await user.press("n")
        assert user.app.screen.selection.input == "(91, 0)"
        await user.press("y")
        await user.until(lambda: user.app.screen.selection.input == "(689, 0)")
        assert disputed.decision("demo/grade").kept_tests == INPUTS[1:2]
        await user.press("Y")
        await user.until("3 Inbox 4")
        await user.until("✓ kept")
        assert set(disputed.decision("demo/grade").kept_tests) == set(INPUTS)
        await user.press("u", "u")
        await user.until("3 Inbox 5")
        await user.until(lambda: disputed.decision("demo/grade") == UNDECIDED)


@pytest.mark.parametrize(
    ("key", "field", "value"),
    [
        ("d", "dropped_tests", INPUTS[:1]),
        ("D", "dropped_tests", INPUTS),
        ("R", "reference", "def grade(score, bonus):\n    return 'theirs'\n"),
    ],
    ids=["drop", "drop all", "replace"],
)
async def test_one_key_decides_and_one_undoes(drive, disputed, key, field, value):
    async with drive(disputed) as user:
        await user.open_finding("demo/grade")
        await user.press(key)
        await user.until(lambda: getattr(disputed.decision("demo/grade"), field) == value)
        await user.press("u")
        await user.until(lambda: disputed.decision("demo/grade") == UNDECIDED)


async def test_the_domain_dialog_counts_the_disputed_inputs_that_it_excludes(drive, disputed):
    async with drive(disputed) as user:
        await user.open_finding("demo/grade")
        await user.press("v")
        await user.until("'theirs'")
        await user.press("e")
        await user.type("score <= 100")
        await user.until("1 of 3 disputed inputs")
        await user.press("enter")
        await user.until(lambda: disputed.decision("demo/grade").domain == "score <= 100")


@pytest.mark.parametrize("isolation", ["bubblewrap", "none"])
@pytest.mark.parametrize("width", [70, 80])
def test_every_tab_fits_however_large_the_counts(width, isolation):
    titles = ("Run", "Task", "Inbox", "Decisions", "Samples", "Compare", "Certify")
    tabs = [(title, title, (123_456, "warn") if index in (2, 4) else None) for index, title in enumerate(titles)]
    line = tab_line(tabs, "Decisions", isolation, width)
    text = "".join(part for part, _ in line)
    assert width_of(line) == width
    assert text.count("123") == 2
    assert ("NO SANDBOX" in text) == (isolation == "none")
