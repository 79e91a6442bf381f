"""How the screens look. Each state is kept as text, which reads well in a diff, and each palette as a picture."""

import re

import pytest
from syrupy.extensions.image import SVGImageSnapshotExtension

from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.work.control import Control


@pytest.fixture(autouse=True)
def no_trials(monkeypatch):
    """They would change the screens at any moment."""
    monkeypatch.setattr(Control, "review", lambda self, first: None)


@pytest.fixture
def picture(snapshot):
    def same(user, name):
        svg = re.sub(r"@font-face \{.*?\}", "", user.app.export_screenshot(simplify=True), flags=re.DOTALL)
        return re.sub(r"terminal-\d+", "terminal", svg) == snapshot(
            name=name, extension_class=SVGImageSnapshotExtension
        )

    return same


@pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids=["narrow", "wide"])
async def test_tabs(drive, running, snapshot, size):
    async with drive(running, size) as user:
        assert user.text == snapshot(name="run")
        await user.press(*"g2j")
        assert user.text == snapshot(name="task")
        await user.press("3")
        assert user.text == snapshot(name="inbox")
        for name, task_id in (("timeouts", "demo/fib"), ("flaky", "demo/letters")):
            await user.open_finding(task_id)
            await user.examined()
            assert user.text == snapshot(name=name)
        await user.press("?")
        assert user.text == snapshot(name="help")


@pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids=["narrow", "wide"])
async def test_domain_mutants_and_disputes(drive, disputed, snapshot, size):
    async with drive(disputed, size) as user:
        for name, keys in (("domain", "g2d"), ("mutants", "m")):
            await user.press(*keys)
            assert user.text == snapshot(name=name)
        await user.open_finding("demo/grade")
        assert user.text == snapshot(name="disputes")
        await user.press("]")
        await user.until("second reference")
        await user.press("v")
        assert user.text == snapshot(name="hostile dispute")


def steady(text):
    """Without what differs from one machine or run to the next."""
    text = re.sub(r"in [\d.]+ [µm]?s of CPU time *", lambda match: "in …".ljust(len(match[0])), text)
    text = re.sub(r" *[\d.]+ [µm]s(?= [│┃▐])", lambda match: "…".rjust(len(match[0])), text)
    return re.sub(r" +(sandbox )?(bubblewrap|landlock)\n", "\n", text)


@pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids=["narrow", "wide"])
async def test_samples_and_the_sandbox_pane(drive, sampled, snapshot, size):
    async with drive(sampled, size) as user:
        await user.press("5", "j")
        assert steady(user.text) == snapshot(name="samples")
        await user.press("enter")
        await user.idle()
        await user.until(lambda: (traced := user.app.screen.sandbox.tracer.selected) and traced.trace)
        await user.until(lambda: user.app.screen.tab.has_class("-compact"))  # It folds a moment after the pane opens.
        await user.settle()
        assert steady(user.text) == snapshot(name="pane")
        await user.press("i", "backspace", "enter")
        assert steady(user.text) == snapshot(name="bad input")


async def test_a_tab_folds_though_its_place_was_looked_up_just_before_the_layout(drive, sampled, monkeypatch):
    async with drive(sampled, (160, 45)) as user:
        await user.press("5")
        compositor = user.app.screen._compositor
        reflow = compositor.reflow

        def after_a_look(*arguments):
            compositor._full_map_invalidated = True
            assert compositor.full_map
            return reflow(*arguments)

        monkeypatch.setattr(compositor, "reflow", after_a_look)
        assert not user.app.screen.tab.has_class("-compact")
        await user.press("enter")
        await user.until(lambda: user.app.screen.tab.has_class("-compact"))


async def test_hostile_text_stays_text(drive, store, snapshot):
    async with drive(store) as user:
        for name, keys in (
            ("run", "jjj"),
            ("task", "2"),
            ("domain", "d"),
            ("mutants", "m"),
            ("inbox", "3"),
            ("timeouts", ["enter"]),
            ("value", "i"),
        ):
            await user.press(*keys)
            if name == "timeouts":
                await user.examined()
            await user.still()
            assert "\x1b" not in user.text
            assert user.text == snapshot(name=name)


async def test_an_empty_session(drive, empty_store, snapshot):
    async with drive(empty_store) as user:
        for key in "1234567":
            await user.press(key, "enter", "space", "n", "f")
            assert user.text == snapshot(name=key)


async def test_error_states(drive, store, snapshot):
    store.redo("demo/last")
    async with drive(store) as user:
        assert user.text == snapshot(name="stopped")
        WorkQueue(store).set_isolation("none")
        WorkQueue(store).end("The sandbox did not start: x[/b]\x1b.")
        await user.until("failed")
        await user.press("2", "N", "N")
        assert user.text == snapshot(name="failed without a sandbox, on a broken task")
        await user.pilot.resize_terminal(50, 10)
        assert user.text == snapshot(name="too small")


async def test_themes(drive, store, picture):
    async with drive(store) as user:
        await user.press("2", "j")
        assert picture(user, "dark")
        await user.press("t")
        assert picture(user, "light")


async def test_no_color_still_shows_focus_and_selection(drive, store, picture, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with drive(store) as user:
        await user.until("┏━ tasks")
        await user.until("▌demo/grade")
        assert picture(user, "run")
