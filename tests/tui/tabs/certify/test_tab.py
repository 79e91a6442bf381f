import json

import pytest

from fuzzeval.sessions.work.control import Control


@pytest.fixture
def scored(ungraded, tmp_path, eventually):
    rows = [
        {"task_id": "demo/total", "solution": f"def total(items):\n    return {code}\n", "sure": sure}
        for code, sure in (("sum(items)", 0.9), ("sum(items[:3])", 0.2))
    ]
    (tmp_path / "m.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    control = Control(ungraded)
    control.add_samples(tmp_path / "m.jsonl")
    eventually(lambda: ungraded.overview().state == "finished")
    control.close()
    ungraded.db.execute("UPDATE session SET elapsed_s = 1, isolation = ''")
    return ungraded


@pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids=["narrow", "wide"])
async def test_from_a_score_to_a_selector_and_a_failing_sample(drive, scored, snapshot, size):
    async with drive(scored, size) as user:
        await user.press("7")
        await user.until("Press n to choose a score")
        await user.press("n")
        await user.until("a field of the samples")
        await user.press("j", "enter")
        await user.until("✗ not met")
        await user.settle()
        assert user.text == snapshot
        await user.type("l" * 68)
        await user.until("◂ 98% ▸  ✓ met")
        await user.press("w")
        await user.until(lambda: (scored.folder / "selector-98.json").is_file())
        saved = json.loads((scored.folder / "selector-98.json").read_text())
        assert (saved["fdr"], saved["hindsight"]) == (0.98, True)
        await user.press("F", "F", "F", "F", "G", "enter")
        state = await user.idle()
        assert state.candidate.sample_id == 2 and state.failing
