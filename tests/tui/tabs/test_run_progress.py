from fuzzeval.engine.model.suite import Progress, Tally, Trail
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.views import WorkerRow
from fuzzeval.tui.cli.progress import ProgressDisplay
from fuzzeval.tui.widgets.bars import tab_line

SLOW = WorkerRow(1, "demo/last", 2.0, 41.0, phase="rechecking", phase_s=12.0, job_s=55.0, left_s=130.0)


def set_workers(store, *workers):
    with store.transaction():
        store.db.execute("UPDATE session SET workers = ?", codec.dump(workers))


async def test_a_slow_phase_is_named_and_its_time_goes_on(drive, running):
    running.save_progress("demo/last", Progress(Tally(steps=5000, step_budget=7_200_000, secs=43.0), Trail()))
    set_workers(running, SLOW)
    async with drive(running) as user:
        for shown in ("▶ rechecking, 12 s", "55.0/90 s", "5k/7.2M", "~2 min left"):
            await user.until(shown)
        assert "▶ rechecking" in next(line for line in user.text.splitlines() if "▌demo/last" in line)
        await user.press("2")
        await user.until("demo/last  ▶ rechecking, 12 s")


def test_the_commands_name_a_slow_phase_and_the_time_left(running, capsys):
    set_workers(running, SLOW)
    with ProgressDisplay() as display:
        display.fuzzing(running.overview())
    assert "about 2 min left  (demo/last: rechecking, 12 s)" in capsys.readouterr().err


async def test_the_chart_leaves_a_task_for_one_that_has_no_curve_yet(drive, running):
    running.save_progress("demo/last", Progress(Tally(), Trail()))
    async with drive(running, (160, 45)) as user:
        await user.press("k", "g")
        await user.until(lambda: any("demo/grade" in line and "▄▄ corpus" in line for line in user.text.splitlines()))
        await user.press("G")
        await user.until("no search to draw")


async def test_a_finished_run_says_what_it_made_and_what_to_do_next(drive, store):
    async with drive(store) as user:
        for shown in ("Press 3 for the Inbox", "tests for", "1 error, 1 budget, 1 exhausted, 1 skipped"):
            await user.until(shown)
        assert "!1 " in next(line for line in user.text.splitlines() if "demo/fib" in line)


async def test_a_graded_run_gives_each_model_s_rate_and_points_to_the_comparison(drive, sampled):
    async with drive(sampled) as user:
        await user.until("Press 6 to compare")
        await user.until("big 50.0% (base 100.0%)")


def test_seven_tabs_keep_their_titles_in_80_columns():
    counts = {"Inbox": (123, ""), "Decisions": (45, ""), "Samples": (16_400, "")}
    titles = ("Run", "Task", "Inbox", "Decisions", "Samples", "Compare", "Certify")
    line = tab_line([(title, title, counts.get(title)) for title in titles], "Inbox", "bubblewrap", 80)
    text = "".join(part for part, _ in line)
    assert all(f"{number} {title}" in text for number, title in enumerate(titles, 1))
