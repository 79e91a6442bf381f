from fuzzeval.engine.model.suite import Finding, FindingKind, Progress, Status, Suite, Tally, Trail
from fuzzeval.sessions.store.views import RunState


async def test_the_cursor_follows_the_run_until_it_is_moved(drive, running):
    async with drive(running) as user:
        await user.until("▌demo/last")
        await user.press("k")
        running.save_progress("demo/fib", Progress(Tally(tests=77), Trail()))
        running.save_suite("demo/last", Suite(Status.OK))
        await user.until("77/600")
        await user.until("▌demo/broken")
        await user.until("the reference does not compile")
        await user.press("F")
        await user.until("▌demo/fib")


async def test_an_input_that_breaks_a_reference_is_not_called_a_timeout(drive, running):
    finding = Finding(FindingKind.TIMEOUT, "overflow", "(9,)", "It overflows.")
    running.save_suite("demo/last", Suite(Status.OK, trail=Trail(findings=(finding,))))
    async with drive(running, (160, 45)) as user:
        await user.until("overflow")
        assert "! fault" in next(line for line in user.text.splitlines() if "overflow" in line)


async def test_filtering_takes_letters_that_are_otherwise_commands(drive, store):
    async with drive(store) as user:
        tasks = user.app.screen.tab.tasks
        await user.press("/", *"qt")
        await user.until("Press Esc to clear the filter")
        await user.press("ctrl+u", *"exh", "enter")
        assert [row.id for row in tasks.rows] == ["demo/fib"]
        await user.press("escape", "s")
        assert [row.status for row in tasks.rows] == ["error", "budget", "exhausted", "skipped", "ok", "ok"]


async def test_pause_resume_skip_and_keep_fuzzing_reach_the_store(drive, running):
    async with drive(running) as user:
        await user.press("p")
        await user.until("p Resume")
        assert running.overview().state is RunState.PAUSED
        await user.press("p")
        await user.until("● running")
        await user.press("x")
        await user.until("f Fuzz more")
        assert running.row("demo/last").status is Status.SKIPPED
        await user.press("g", "f")
        await user.until(lambda: running.row("demo/grade").settings.target == 1200)


async def test_folded_panes_are_reached_with_tab_and_an_event_opens_its_input(drive, running):
    async with drive(running) as user:
        await user.press("shift+tab")
        await user.until("The run goes on")
        await user.press("shift+tab")
        await user.until("41 MiB")
        await user.press("shift+tab")
        await user.until("over executions")
        await user.press("shift+tab", "enter")
        selection = user.app.screen.selection
        assert (user.app.screen.tab.id, selection.task_id, selection.input) == ("task", "demo/last", "(60, 3)")


async def test_a_flaky_event_opens_in_its_own_tab(drive, store):
    async with drive(store) as user:
        await user.press("tab")
        await user.type("/flaky")
        await user.press("enter", "enter")
        assert (user.app.screen.tab.id, user.app.screen.selection.task_id) == ("flaky", "demo/letters")
