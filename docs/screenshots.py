"""Draw the pictures in docs/images from the real app, as it fuzzes the demo and grades samples for it."""

import asyncio
import json
import os
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

from textual.pilot import Pilot

from fuzzeval.engine.model.suite import Settings, Status
from fuzzeval.engine.samples.reader import Sample, read_samples
from fuzzeval.engine.tasks.demo import demo_samples
from fuzzeval.engine.tasks.sources import load_tasks
from fuzzeval.sessions.api import Reward
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import RunState
from fuzzeval.tui.app import FuzzEvalApp
from fuzzeval.tui.cli.main import execute
from fuzzeval.tui.tabs.base import Selection, Tab

IMAGES = Path(__file__).parent / "images"
SIZE, SMALL = (160, 36), (80, 24)
SLOW, RANDOM, DISPUTED = "Demo/count_climbs", "Demo/pick_server", "Demo/ordinal"
TASKS_DONE = 13  # most of the demo, with the workers still busy
PATIENCE_S = 120
FONTS = '"DejaVu Sans Mono", Menlo, Consolas, monospace'
# Wrong programs are made from the references, with one slip each.
SLIPS = {
    "off-by-one": (" <= ", " < "),
    "too-lenient": (" < ", " <= "),
    "and-for-or": (" or ", " and "),
    "gives-up-late": (" break\n", " continue\n"),
}
SURCHARGE = "    if 1234 < grams < 1240:\n        price += 50\n"
OTHER_LANGUAGES = {
    "cpp": "int twice(int n) { return %d * n; }",
    "rust": "fn twice(n: i32) -> i32 { %d * n }",
    "go": "func twice(n int) int { return %d * n }",
}


def place_glyphs(match: re.Match[str]) -> str:
    """Braille comes from a fallback font of another width, so each glyph gets a position of its own."""
    before, left, between, length, after, text = match.groups()
    glyphs = text.replace("&#160;", " ")
    return "".join(
        f'<text {before}x="{float(left) + index * float(length) / len(glyphs):.1f}"{between}{after}>{glyph}</text>'
        for index, glyph in enumerate(glyphs)
        if glyph != " "
    )


def standalone(svg: str) -> str:
    """The picture with nothing to fetch."""
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL).replace("Fira Code, monospace", FONTS)
    svg = re.sub(r"\s*<!--.*?-->", "", svg).replace("<svg ", '<svg xml:space="preserve" ', 1)
    # At this size these fonts' glyphs are one cell wide, even for a viewer that ignores `textLength`.
    svg = svg.replace("font-size: 20px", "font-size: 20.26px")
    braille = r'<text ([^>]*?)x="([\d.]+)"([^>]*?) textLength="([\d.]+)"([^>]*)>((?:[⠀-⣿]|&#160;)+)</text>'
    return re.sub(braille, place_glyphs, svg)


def save(app: FuzzEvalApp, name: str) -> None:
    (IMAGES / name).write_text(standalone(app.export_screenshot(simplify=True)), encoding="utf-8")


async def until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"Gave up waiting for {what}. Check that `fuzzeval-tui run demo` works.")
        await asyncio.sleep(0.02)


async def draw(store: Store) -> None:
    app = FuzzEvalApp(store.folder, start=True)
    async with app.run_test(size=SIZE) as pilot:
        screen = app.screen
        await until(lambda: screen.snapshot and screen.snapshot.overview.finished >= TASKS_DONE, "the run")
        run = screen.tabs["run"]
        run.following = False
        run.tasks.select(max(screen.snapshot.rows.values(), key=lambda row: row.tally.arcs).id)
        run.changed()
        await until(lambda: screen.snapshot.detail_of(run.selection.task_id) and run.chart.settled, "the chart")
        await pilot.pause(0.1)
        save(app, "run.svg")
        await until(lambda: screen.snapshot.overview.state is RunState.FINISHED, "the end of the run")

        # Show the task in which fuzzing found the most, rewound to the middle of its search.
        suites = {
            row.id: store.detail(row.id).suite for row in screen.snapshot.rows.values() if row.status is Status.OK
        }
        finds = {
            task_id: [entry for entry in suite.trail.corpus if entry.parent is not None and entry.arcs]
            for task_id, suite in suites.items()
        }
        richest = max(finds, key=lambda task_id: len(finds[task_id]))
        moment = finds[richest][len(finds[richest]) * 2 // 3].execs
        screen.post_message(Tab.OpenTask(Selection(richest)))
        tab = screen.tabs["task"]
        await until(lambda: tab.detail, "the Task tab")
        while tab.at is None or tab.at > moment:
            await pilot.press("left")
        await until(lambda: tab.chart.settled, "the chart")
        await pilot.pause(0.3)
        save(app, "task.svg")
        for key, name in (("d", "domain"), ("m", "mutants")):
            await pilot.press(key)
            await pilot.pause(0.3)
            save(app, f"{name}.svg")
        await draw_samples(pilot, store)


async def draw_samples(pilot: Pilot[None], store: Store) -> None:
    app, screen = pilot.app, pilot.app.screen
    tab = screen.tabs["grading"]
    await pilot.press("5")
    screen.post_message(tab.Add(demo_samples()))
    await until(lambda: 0 < screen.snapshot.grading.graded == screen.snapshot.grading.samples, "the grades")
    await until(lambda: screen.snapshot.overview.state is RunState.FINISHED, "the end of the grading")
    app.clear_notifications()
    await pilot.press("6")
    await pilot.pause(4)
    save(app, "compare.svg")
    await pilot.press("5", "F", "enter")
    await pilot.pause(1)
    save(app, "samples.svg")
    await pilot.resize_terminal(SIZE[0], 45)
    await pilot.press("enter")
    await until(lambda: screen.sandbox and screen.sandbox.tracer.selected, "the sandbox pane")
    await until(lambda: screen.sandbox.tracer.selected.trace, "the trace")
    await pilot.pause(0.3)
    save(app, "sandbox.svg")
    await pilot.press("escape")
    await draw_triage(pilot)


async def draw_start(store: Store) -> None:
    app = FuzzEvalApp(None, start=False)
    async with app.run_test(size=SMALL) as pilot:
        await pilot.pause(4)
        save(app, "start.svg")


async def draw_hunt(store: Store) -> None:
    """A sample that has a surcharge for a few weights, which the reference has not."""
    [task] = map(store.task, store.task_ids())
    program = task.reference.replace("    if express", f"{SURCHARGE}    if express")
    samples = store.folder.parent / "samples.jsonl"
    samples.write_text(json.dumps({"task_id": task.id, "model": "eager", "solution": program}) + "\n")
    execute(["grade", str(samples), f"--session={store.folder}", "--no-hunt"])
    app = FuzzEvalApp(store.folder, start=False)
    async with app.run_test(size=SMALL) as pilot:
        screen = app.screen
        await pilot.press("5")
        await until(lambda: screen.selection.sample_id, "the sample")
        await pilot.press("h")
        await until(lambda: screen.sandbox and screen.sandbox.trials.state.failing, "a find")
        await pilot.pause(0.5)
        save(app, "hunt.svg")


async def draw_triage(pilot: Pilot[None]) -> None:
    app, screen = pilot.app, pilot.app.screen

    async def shoot(name: str, ready: Callable[[], object] = lambda: True, size: tuple[int, int] = SIZE) -> None:
        await pilot.resize_terminal(*size)
        await until(ready, name)
        await pilot.pause(0.5)
        save(app, f"{name}.svg")

    async def show(task_id: str, view: str) -> Tab:
        screen.post_message(Tab.OpenTask(Selection(task_id), view))
        await until(lambda: screen.tab.id == view and screen.selection.task_id == task_id, task_id)
        await pilot.pause(0.3)
        return screen.tab

    def is_quiet() -> bool:
        return screen.snapshot.overview.state is RunState.FINISHED and not screen.snapshot.inbox.to_review()

    await show(SLOW, "inbox")
    await shoot("inbox", is_quiet)
    tab = await show(SLOW, "timeouts")
    await until(lambda: tab.case.found, "the diagnosis")
    await pilot.press(*["left"] * 3)
    await shoot("timeouts", lambda: tab.chart.settled)
    await pilot.press("escape", "m", "G", "k", "enter")
    await shoot("constraint", size=SMALL)
    await pilot.press("escape")

    tab = await show(RANDOM, "flaky")
    await until(lambda: tab.case.found, "the diagnosis")
    await pilot.press("b")
    await shoot("flaky", lambda: not tab.case.running)
    await pilot.press("m", "g")
    await shoot("remedies", size=SMALL)
    await pilot.press("escape")
    await show(DISPUTED, "disputes")
    await shoot("disputes")

    await pilot.press("3", "A", "a")
    await until(lambda: screen.snapshot.inbox.decided, "the decisions")
    await pilot.pause(1)
    await until(is_quiet, "the checks")
    await show(SLOW, "decisions")
    await shoot("decisions")


def write_scored_samples(path: Path, store: Store) -> Path:
    """The slips among right samples, with a made-up confidence that tends to be higher for the right ones."""
    chance, rows = random.Random(0), []
    for task in map(store.task, store.task_ids()):
        for program in (task.reference, *(task.reference.replace(*slip) for slip in SLIPS.values()), "pass"):
            confidence = round(0.6 * chance.random() + 0.4 * (program == task.reference), 3)
            rows.append({"task_id": task.id, "model": "slips", "solution": program, "confidence": confidence})
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


async def draw_certify(store: Store) -> None:
    app = FuzzEvalApp(store.folder, start=True)
    async with app.run_test(size=SIZE) as pilot:
        screen, tab = app.screen, app.screen.tabs["certify"]
        screen.post_message(screen.tabs["grading"].Add(write_scored_samples(store.folder.parent / "s.jsonl", store)))
        await until(lambda: screen.snapshot.grading.graded, "the grades")
        await until(lambda: screen.snapshot.overview.state is RunState.FINISHED, "the end of the grading")
        await pilot.press("7", "n")
        await until(lambda: app.screen is not screen, "the scores")
        await pilot.press("j", "enter")
        await until(lambda: tab.certificate, "the labels")
        await pilot.press(*["right"] * 15)
        await until(lambda: tab.certificate.protocol.target == tab.target and tab.chart.settled, "the curve")
        app.clear_notifications()
        await pilot.pause(0.5)
        save(app, "certify.svg")


async def draw_verify(store: Store) -> None:
    """The demo's references as training examples: as they are, with a slip, and with nothing to check them by."""
    rows = []
    for task in load_tasks(["demo"]).tasks:
        slipped = next((task.reference.replace(*slip, 1) for slip in SLIPS.values() if slip[0] in task.reference), None)
        row = {"id": task.entry_point, "instruction": f"Write `{task.entry_point}`.", "response": task.reference}
        checked = {"tests": task.base_tests, "reference": task.reference}
        rows.append(row | checked | {"response": slipped} if slipped else row | checked if len(rows) % 4 else row)
    for language, code in OTHER_LANGUAGES.items():
        for factor in (2, 2, 3):
            rows.append(
                {"id": "twice", "instruction": "twice(4) == 8", "response": f"```{language}\n{code % factor}\n```"}
            )
    source = store.folder.parent / "train.jsonl"
    source.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    execute(["verify", str(source), f"--session={store.folder}"])
    app = FuzzEvalApp(store.folder, start=False)
    async with app.run_test(size=SIZE) as pilot:
        await until(lambda: app.screen.outcome, "the rows")
        while app.screen.outcome["caught_by"] in (None, "given"):
            await pilot.press("j")
            await pilot.pause(0.2)
        await pilot.pause(0.5)
        save(app, "verify.svg")


async def draw_rewards(store: Store) -> None:
    """The demo's samples stand in for a model's replies, and those that are rewarded are drawn more and more often."""
    samples, choices = list(read_samples(demo_samples())), random.Random(0)
    with Reward(store.folder) as reward:

        def rewards_of(batch: list[Sample], step: int) -> list[float | None]:
            texts, task_ids = [one.text for one in batch], [one.task_id for one in batch]
            return reward(completions=texts, task_id=task_ids, trainer_state=SimpleNamespace(global_step=step))

        known = dict(zip(map(id, samples), rewards_of(samples, 0), strict=True))
        for step in range(1, 40):
            weights = [1 + step * step / 200 if known[id(one)] else 1 for one in samples]
            rewards_of(choices.choices(samples, weights, k=128), step)
        app = FuzzEvalApp(store.folder, start=False)
        async with app.run_test(size=SIZE) as pilot:
            await until(lambda: app.screen.selection.sample_id and app.screen.tab.chart.settled, "the chart")
            await pilot.pause(1)
            save(app, "rewards.svg")


def main() -> None:
    """Draws the sets of pictures that the arguments name, such as "app" and "hunt", or else all."""
    tasks = load_tasks(["demo"]).tasks
    sets = {
        "app": (draw, tasks, Settings()),
        "hunt": (draw_hunt, [task for task in tasks if task.entry_point == "shipping_cents"], Settings()),
        "start": (draw_start, [], Settings()),
        "certify": (draw_certify, tasks, Settings(target=100)),
        "rewards": (draw_rewards, tasks, Settings(target=100)),
        "verify": (draw_verify, [], Settings()),
    }
    IMAGES.mkdir(exist_ok=True)
    for name in sys.argv[1:] or sets:
        drawing, chosen, settings = sets[name]
        with tempfile.TemporaryDirectory() as scratch, Store.create(Path(scratch, "demo")) as store:
            # The pictures must not depend on the theme or the sessions of whoever draws them.
            os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = scratch
            os.environ.pop("NO_COLOR", None)
            store.add_tasks(chosen, settings)
            asyncio.run(drawing(store))


if __name__ == "__main__":
    main()
