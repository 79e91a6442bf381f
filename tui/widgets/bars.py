"""The bars above and below a screen."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from fuzzeval.engine.safe_text import plural
from fuzzeval.sessions.store.grades import GradingOverview
from fuzzeval.sessions.store.views import Overview, RunState
from fuzzeval.tui.keys import applicable, key_name
from fuzzeval.tui.text.figures import bar, short
from fuzzeval.tui.text.plain import clock, time_left
from fuzzeval.tui.text.styled import Line, at_most, fit, spread, width_of, wrap
from fuzzeval.tui.widgets.field import Field
from fuzzeval.tui.widgets.lines import TextView
from fuzzeval.tui.widgets.table import Table

BRAND: Line = [(" FuzzEval ", "accent reverse bold"), (" ", "")]
STATES = {
    RunState.STARTING: ("○ starting", "accent"),
    RunState.RUNNING: ("● running", "good bold"),
    RunState.PAUSED: ("‖ paused", "warn bold"),
    RunState.TRAINING: ("● training", "good bold"),
    RunState.FINISHED: ("✓ finished", "good"),
    RunState.STOPPED: ("■ stopped", "warn bold"),
    RunState.FAILED: ("✗ failed", "bad bold"),
}
_BANNER_ROWS = 4
_WIDE_WIDTH = 100


class Bar(TextView):
    """A strip of text above or below a screen."""

    BACKGROUND = "on-bar"


def status_line(overview: Overview, grading: GradingOverview, width: int) -> Line:
    elapsed = "" if overview.state is RunState.TRAINING else f" {clock(overview.elapsed_s)}"  # It counts only runs.
    state: Line = [("  ", ""), STATES[overview.state], (elapsed, "")]
    count: Line = [
        (f"  {overview.finished:,}/{overview.tasks:,}", ""),
        (" tasks " if width >= _WIDE_WIDTH else " ", "muted"),
    ]
    totals: Line = [(f"  {plural(overview.tests, 'test')}", "")]
    done, total, left = overview.finished, overview.tasks, time_left(overview.left_s)
    if grading.graded + grading.errors < grading.samples and (grading.graded or done == total):
        totals = [(f"  {grading.graded:,}/{grading.samples:,}", ""), (" graded", "muted")]
        if left and done < total and width < _WIDE_WIDTH:
            totals[0] = (f"  {100 * grading.graded // grading.samples}%", "")
        if done == total:
            done, total, count, totals = grading.graded, grading.samples, [*totals, (" ", "")], []
    elif overview.state is RunState.RUNNING and (width >= _WIDE_WIDTH or not left):
        totals += [(f"  {short(overview.execs_per_s):>4}", ""), (" exec/s", "muted")]
    if left:
        totals.append((f"  {left if width >= _WIDE_WIDTH else left.replace('about ', '~')}", "accent"))
    return progress_line(overview.name, state + count, (done, total), totals, width)


def progress_line(name: str, before: Line, progress: tuple[int, int], after: Line, width: int) -> Line:
    """A session's name and a gauge between two sets of figures. The name and the gauge share what room is left."""
    available = width - width_of(BRAND + before + after) - 1
    name_width = max(1, min(width_of([(name, "")]), available - 6))
    gauge = bar(*progress, max(0, min(40, available - name_width)), "accent")
    return [*BRAND, *fit([(name, "bold")], name_width), *before, *gauge, *after]


Heading = tuple[str, str, tuple[int, str] | None]  # a tab's name, its title, and its count with a tone


def _headings(tabs: Sequence[Heading], current: str, figure: Callable[[int], str], gap: int, letters: int) -> Line:
    """`gap` is the number of spaces between two tabs."""
    line: Line = []
    for number, (name, title, count) in enumerate(tabs, 1):
        chosen = "on-cursor bold" if name == current else ""
        click = f"@screen.tab('{name}')"
        title = title if chosen or len(title) <= letters + 1 else f"{title[:letters]}…"
        line += [
            (f" {number}" + (" " if chosen or letters else ""), f"accent {chosen} {click}"),
            (title, f"{chosen and 'underline'} {chosen} {click}"),
        ]
        if count is not None:
            line.append((f" {figure(count[0])}", f"{count[1]} {chosen} {click}"))
        line += [(" " if chosen or gap > 1 else "", f"{chosen} {click}"), (" " * (gap - 2), "")]
    return line


def tab_line(tabs: Sequence[Heading], current: str, isolation: str, width: int) -> Line:
    """The row of tabs. To fit, it drops the gaps, then the counts' digits, then the other tabs' titles."""
    warning: Line = [(" ! NO SANDBOX ", "bad reverse bold")] if isolation == "none" else []
    exact = "{:,}".format
    for form in (
        (exact, 3 if width >= _WIDE_WIDTH else 2, width),
        (exact, 2, width),
        (short, 2, width),
        (short, 1, width),
        (short, 2, 4),
        (short, 2, 0),
    ):
        line = _headings(tabs, current, *form)
        if width_of(line + warning) <= width:
            break
    if warning:
        return spread(line, warning, width)
    jail: Line = [("sandbox ", "muted"), (f"{isolation} ", "")] if isolation else []
    while jail and width_of(line + jail) > width:
        del jail[0]
    return spread(line, jail, width)


def banners(overview: Overview | None, ungraded: int, trouble: str, width: int) -> list[Line]:
    """What the user must not miss, across the whole width."""
    notices = [(f"✗ Cannot read the session: {trouble}", "bad")] if trouble else []
    if overview and overview.isolation == "none":
        notices.append(("! Isolation is none: the tasks' code can reach your files and the network.", "bad"))
    if overview and overview.decisions_error:
        notices.append((f"✗ {overview.decisions_error} The last good decisions stay in force.", "bad"))
    if overview and overview.state is RunState.FAILED:
        notices.append((f"✗ The run failed. Press p to try again, or ! to read all of this. {overview.error}", "bad"))
    if overview and overview.state is RunState.STOPPED:
        tasks = overview.tasks - overview.finished
        left = plural(tasks, "task") if tasks else plural(ungraded, "sample") if ungraded else "a search for disputes"
        notices.append((f"■ Stopped with {left} left. Press p to resume.", "warn"))
    return [
        [(part, f"{tone} reverse") for part, _ in fit([(" ", ""), *row], width)]
        for text, tone in notices
        for row in at_most(wrap(text, "", width - 2), _BANNER_ROWS, width - 2)
    ]


class KeyBar(Bar):
    """The keys that apply now, as many as fit. Help and quit always keep their place."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.show(self._keys))
        self.show(self._keys)

    def _keys(self, width: int) -> list[Line]:
        focused = self.screen.focused
        if isinstance(focused, Table) and focused.typing:
            prompt: Line = [(" Type to filter ", "accent reverse bold")]
            return [[*prompt, *hint("enter", "Keep"), *hint("escape", "Clear"), *hint("ctrl+u", "Erase")]]
        if isinstance(focused, Field):
            return [[*hint("enter", "Accept"), *hint("escape", "Cancel"), *hint("ctrl+u", "Erase")]]
        hints, guessable = [], []
        for node, key, *_ in applicable(self.screen):
            verb = node.verb if isinstance(node, Table) and key.id == "choose" else key.description
            if key.show:
                hints.append((node, hint(key.key, verb)))
                guessable += [hints[-1]] if node is focused and verb == key.description else []
        right = [span for node, line in hints if node is self.app for span in line]
        available, kept = width - width_of(right), []
        # People can guess a list's own keys, so those are dropped first.
        for node, line in sorted(hints, key=lambda pair: pair in guessable):
            if node is not self.app and width_of(line) <= available:
                available -= width_of(line)
                kept.append(line)
        return [spread([span for _, line in hints if line in kept for span in line], right, width)]


def hint(key: str, label: str, *, enabled: bool = True) -> Line:
    if not enabled:
        return [(f" {key_name(key)} {label} ", "faint")]
    click = f"@app.simulate_key('{key}')"
    return [(f" {key_name(key)} ", f"accent bold {click}"), (f"{label} ", click)]
