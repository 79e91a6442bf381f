from types import SimpleNamespace

from fuzzeval.sessions.api import Reward
from fuzzeval.sessions.store.queries.rewards import RewardSums
from fuzzeval.tui.tabs.rewards import summary_line
from fuzzeval.tui.text.styled import width_of

RIGHT, FALSE_PASS = "def total(items):\n    return sum(items)\n", "def total(items):\n    return sum(map(abs, items))\n"


async def test_the_app_follows_a_training_loop_and_lists_its_false_passes(drive, sampled):
    def step(number, *completions):
        state = SimpleNamespace(global_step=number)
        return reward(completions=completions, task_id=["demo/total"] * len(completions), trainer_state=state)

    async with drive(sampled) as user:
        await user.press("8")
        assert "Rewards" not in user.text
    with Reward(sampled.folder, jobs=1) as reward:
        async with drive(sampled) as user:
            await user.until("● training")
            await user.until("Waiting for the first completions")
            assert step(0, RIGHT, "No.") == [1, 0]
            await user.until("2 completions  mean 0.50")
            await user.until("No completion has passed the base tests and failed")
            assert step(1, FALSE_PASS, FALSE_PASS) == [0, 0]
            await user.until("mean 0.25, lately 0.00  false passes 50.0%  step 1")
            await user.until("2 samples")
            await user.press("tab", "tab", "tab")
            await user.until("sum(map(abs, items))")
            reward.close()
            await user.until(lambda: "● training" not in user.text)
            await user.press("1", "8", "r")
            await user.until(lambda: user.app.screen.sandbox is not None)


def test_the_summary_fits_and_keeps_the_count_of_those_with_no_verdict():
    points = (RewardSums(123_456, 12_000_000, 11_000_000, 5e6, 6_000_000, 5_000_000),)
    line = summary_line(points, 80)
    assert width_of(line) <= 80
    assert "1,000,000 no verdict" in "".join(text for text, _ in line)
