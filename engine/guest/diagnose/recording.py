"""The second of two traced runs of a call: how often each line runs, its first and last lines, and how it ends."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable
from inspect import CO_GENERATOR
from types import FrameType
from typing import Any, NoReturn

from ..protocols import Ending, RecordedCall, Variables
from .endless import LoopWatch, WhileLoop, arguments_of, function_exits, recursion_verdict
from .variables import short, shown_variables

_FIRST_STEPS, _LAST_STEPS = 100, 300  # of the recorded window
_OUTER_FRAMES, _INNER_FRAMES = 4, 6
_WATCHED_DEPTHS = range(101, 701)  # of a recursion; most never reach these
_LINES_PER_MARK = 64
_MODULE = "<module>"


class _Call:
    """One running frame of the program. Its `on_event` is that frame's tracer."""

    __slots__ = ("_line", "_recording", "depth", "entry", "watches")

    def __init__(self, recording: Recording, depth: int) -> None:
        self._recording, self.depth, self._line = recording, depth, 0
        self.watches: dict[int, LoopWatch] = {}  # the latest run of each `while` loop
        self.entry: tuple[str, str, list[float | None]] | None = None  # its name, arguments and distances to exits

    def on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        recording = self._recording
        if event == "line":
            before, line = self._line, frame.f_lineno
            self._line = line
            recording.lines += 1
            recording.heat[line] += 1
            if not recording.lines % _LINES_PER_MARK:  # The watchdog is told that the run is getting on.
                recording.mark(b"%d" % line)
            if line in recording.loops:
                self._at_loop(recording.loops[line], frame, before)
            if not _FIRST_STEPS < recording.lines <= recording.window_start:
                recording.on_step(frame, self.depth)
        elif recording.lines >= recording.last:
            recording.on_end(frame, event, argument, self.depth)
        return self.on_event

    def _at_loop(self, loop: WhileLoop, frame: FrameType, before: int) -> None:
        """The loop's line may be reported twice in one pass, so a pass begins only after a line of the body."""
        if not loop.line <= before <= loop.end or loop.line not in self.watches:
            self.watches[loop.line] = LoopWatch(loop)
        elif before < loop.body:
            return
        self.watches[loop.line].at_top(frame)


def _call_of(frame: FrameType) -> _Call | None:
    call = getattr(frame.f_trace, "__self__", None)
    return call if isinstance(call, _Call) else None


def _calls_under(frame: FrameType | None) -> list[tuple[FrameType, _Call]]:
    """Outermost first."""
    calls = []
    while frame:
        if call := _call_of(frame):
            calls.append((frame, call))
        frame = frame.f_back
    return calls[::-1]


class Recording:
    """A tracer for the lines of one file, which knows from an earlier run how and where the call will end."""

    def __init__(
        self,
        source: str,
        filename: str,
        ending: Ending,
        last: int,
        stop: Callable[[], NoReturn],
        mark: Callable[[bytes], None],
    ) -> None:
        """`last` counts the lines up to the end. `stop` is called there if the call would not end by itself."""
        self._tree, self._filename, self._ending, self._stop = ast.parse(source), filename, ending, stop
        self.mark = mark
        self._exits = function_exits(self._tree)
        self.loops = {node.lineno: WhileLoop(node) for node in ast.walk(self._tree) if isinstance(node, ast.While)}
        self.last, self.window_start = last, last - _LAST_STEPS
        self.lines = 0
        self.heat: defaultdict[int, int] = defaultdict(int)
        self._window: list[tuple[int, str, int, int, Variables]] = []
        self._stack: list[tuple[str, int, Variables, int]] = []
        self._error: BaseException | None = None
        self._endless = self._returned = ""
        self._suspect_loop = 0

    def __call__(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        if frame.f_code.co_filename != self._filename:
            return None
        caller = frame.f_back
        while caller and not _call_of(caller):
            caller = caller.f_back
        outer = caller and _call_of(caller)
        call = _Call(self, outer.depth + 1 if outer else 1)
        if call.depth in _WATCHED_DEPTHS and self._ending is not Ending.RETURNED:
            name = frame.f_code.co_name
            call.entry = name, arguments_of(frame), [way.distance(frame) for way in self._exits.get(name, [])]
        return call.on_event

    def on_step(self, frame: FrameType, depth: int) -> None:
        if self.lines <= self.last:
            self._window.append((self.lines, frame.f_code.co_name, frame.f_lineno, depth, shown_variables(frame)))
        ends_by_itself = self._ending in (Ending.RETURNED, Ending.RAISED)
        # A program that reads the clock may run longer than it did before.
        if self.lines >= (2 * self.last + 10_000 if ends_by_itself else self.last):
            self._keep_stack(frame)
            self._stop()

    def on_end(self, frame: FrameType, event: str, argument: Any, depth: int) -> None:
        if self._ending is Ending.RAISED:
            if event == "exception" and self.lines == self.last and argument[1] is not self._error:
                self._error = argument[1]
                self._keep_stack(frame)
        elif event == "exception":  # A call on a class may raise, and have that for its result.
            self._error = argument[1] if depth == 1 and not isinstance(argument[1], StopIteration) else self._error
        elif not self._stack:
            calls = _calls_under(frame)
            if calls[0][0].f_code.co_name == _MODULE:  # A whole program's work is often done in a function.
                self._keep_stack(frame)
            elif depth == 1:
                self._keep_stack(frame)
                if not (self._error or frame.f_code.co_flags & CO_GENERATOR):
                    self._returned = short(argument)

    def _keep_stack(self, frame: FrameType) -> None:
        calls = _calls_under(frame)
        if self._ending is not Ending.RETURNED:
            self._endless = self._endless_verdict(calls)
        hidden = max(0, len(calls) - _OUTER_FRAMES - _INNER_FRAMES)
        calls[_OUTER_FRAMES : _OUTER_FRAMES + hidden] = []
        self._stack = [
            (each.f_code.co_name, each.f_lineno, shown_variables(each), 1 + (hidden if at == _OUTER_FRAMES else 0))
            for at, (each, _) in enumerate(calls)
        ]

    def _endless_verdict(self, calls: list[tuple[FrameType, _Call]]) -> str:
        running = [
            watch
            for frame, call in calls
            for watch in call.watches.values()
            if watch.loop.line <= frame.f_lineno <= watch.loop.end
        ]
        running.sort(key=lambda watch: -watch.passes)
        for watch in running:
            if verdict := watch.verdict():
                self._suspect_loop = watch.loop.line
                return verdict
        self._suspect_loop = running[0].loop.line if running and not running[0].is_nearing_an_exit else 0
        return recursion_verdict(self._tree, [call.entry for _, call in calls if call.entry])

    def result(self) -> RecordedCall:
        return {
            "heat": list(self.heat.items()),
            "stack": self._stack,
            "endless": self._endless,
            "suspect_loop": self._suspect_loop,
            "window": self._window,
            "returned": self._returned,
        }
