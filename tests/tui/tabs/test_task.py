from fuzzeval.engine.model.suite import Status, Suite
from fuzzeval.sessions.decisions import shipped
from fuzzeval.sessions.decisions.applying import apply
from fuzzeval.tui.tabs import task
from fuzzeval.tui.tabs.task import oracle_reason
from fuzzeval.tui.text.marks import Cover


async def test_rewinding_shows_the_source_and_corpus_of_that_moment(drive, store, monkeypatch):
    async with drive(store) as user:
        await user.press("enter", "left", "left", "left")
        tab = user.app.screen.tab
        await user.until("exec 7 / 700")
        assert len(tab.corpus.rows) == 2
        assert [tab.reference.marks[line].cover for line in (14, 15, 19)] == [Cover.NEW, Cover.PARTIAL, Cover.MISSING]
        await user.press("escape")
        assert (len(tab.corpus.rows), tab.reference.marks[19].cover) == (4, Cover.COVERED)

        await user.pilot.click(tab.timeline, offset=(11, 0))
        await user.until("exec 1 / 700")
        monkeypatch.setattr(task, "FASTEST_STEP_S", 0.01)
        monkeypatch.setattr(task, "SLOWEST_STEP_S", 0.01)
        await user.press("space")
        await user.until("exec 700 / 700")


async def test_a_long_value_is_shown_copied_and_saved_whole(drive, store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    whole = repr((list(range(400)),))
    async with drive(store) as user:
        await user.press("2", "N", "N", "N", "j", "c")
        assert user.app.clipboard == whole
        await user.press("enter", "w", "tab", "c", "G")
        assert (tmp_path / "fuzzeval-input-1.txt").read_text() == whole + "\n"
        assert user.app.clipboard == "1"
        user.app.clear_notifications()
        await user.until("399],)")


async def test_the_tests_can_be_browsed(drive, store):
    async with drive(store) as user:
        await user.press("2", "tab", "G")
        assert user.app.screen.selection.input == "(689, 0)"
        await user.until("1 seed · 560 core · 39 edge")


async def test_survivors_come_first_and_a_killed_mutant_offers_its_input(drive, store):
    async with drive(store) as user:
        await user.press("2", "m")
        screen = user.app.screen
        await user.until("▌◆ survived")
        await user.until("75.0% 3/4")
        await user.until("25.0% 1/4")
        assert screen.tab.reference.marks[17].cover is Cover.SURVIVED
        assert not screen.selection.input
        await user.press("j")
        assert screen.selection.input == "(91, -2)"
        await user.until("◂ - for + in score + bonus")
        await user.press("escape")
        assert (screen.tab.id, screen.selection.input) == ("task", "(95, 0)")


async def test_a_shipped_domain_is_shown_previewed_replaced_and_undone(drive, running, tmp_path, monkeypatch):
    monkeypatch.setattr(shipped, "PATH", tmp_path / "shipped.toml")
    shipped.PATH.write_text(
        '[tasks."demo/grade"]\ndomain = "score >= 0"\nreason = "No score is negative."\nwitness = "(-1, 0)"\n'
    )
    suite = running.detail("demo/grade").suite
    running.name_sources({running.task("demo/grade").key: "humaneval"})
    apply(running)
    running.save_suite("demo/grade", suite)
    async with drive(running) as user:
        await user.press("g", "2", "d")
        for shown in ("shipped  domain = score >= 0", "No score is negative.", "witness  (-1, 0)", "from 0 to 100"):
            assert shown in user.text
        await user.press("e")
        dialog = user.app.screen
        await user.until("39 of 39 edge tests")
        await user.type(" and")
        await user.until("✗")
        await user.press("enter")
        assert user.app.screen is dialog
        await user.type(" score <= 100")
        await user.until("550 of 560 core tests")
        await user.press("enter")
        await user.until(lambda: running.decision("demo/grade").domain == "score >= 0 and score <= 100")
        await user.press("u")
        await user.until("shipped  domain = score >= 0 ")
        await user.press("e", "down", "enter")
        await user.until(lambda: not running.decision("demo/grade").domain)


def test_an_exact_oracle_explains_itself_unless_the_engine_did():
    assert oracle_reason(Suite(Status.OK)) == "outputs must equal the reference's"
    assert oracle_reason(Suite(Status.OK, oracle_reason="as imported")) == "as imported"


async def test_a_checker_is_opened_in_the_editor(drive, store, monkeypatch):
    opened = []
    monkeypatch.setattr("fuzzeval.tui.tabs.deciding.edit", lambda app, path: opened.append(path))
    async with drive(store) as user:
        await user.press("enter")
        await user.until(lambda: user.app.screen.tab.detail)
        await user.press("C")
        await user.until(lambda: opened)
        assert store.task(user.app.screen.tab.task_id).checker == opened[0].read_text()
