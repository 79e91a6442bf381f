"""The sandbox pane: any candidate on any inputs, with all that was seen of it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.message import Message

from fuzzeval.engine.guest.protocols import Texts
from fuzzeval.engine.guest.values.recipes import is_recipe
from fuzzeval.engine.model.grade import Attempt
from fuzzeval.sessions.store.grades import Grades, SampleFilter
from fuzzeval.sessions.work.control import Control
from fuzzeval.tui.editor import edit
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import SESSION_ERRORS, LiveSession
from fuzzeval.tui.screens.dialogs import ValueDialog, copy
from fuzzeval.tui.tabs.base import Panes, Selection
from fuzzeval.tui.tabs.pane.choosers import FILE, PASTE, CandidateChooser, PasteCatcher, TestChooser
from fuzzeval.tui.tabs.pane.drawing import heading_lines, key_lines, outcome, result_lines
from fuzzeval.tui.tabs.pane.files import read_code
from fuzzeval.tui.tabs.pane.inputs import InputRow, input_columns, typed_input
from fuzzeval.tui.tabs.pane.state import Candidate, PaneState
from fuzzeval.tui.tabs.pane.trace_views import ProgramView, VariablesView
from fuzzeval.tui.tabs.pane.tracing import FailureTracer
from fuzzeval.tui.tabs.pane.trials import PaneRunner
from fuzzeval.tui.text.figures import input_of, input_text
from fuzzeval.tui.widgets.bars import hint
from fuzzeval.tui.widgets.field import Field, typed_path
from fuzzeval.tui.widgets.lines import Document, TextView
from fuzzeval.tui.widgets.table import Table

MOST_SAMPLES = 1000  # in the list of candidates


class SandboxPane(Panes):
    """The pane that runs any candidate on any inputs."""

    KEYS_TITLE = "Sandbox pane"
    PANES = ("inputs", "result", "program", "variables")
    FOLDING = ("result", "program")
    UNFOLDED_WIDTH, UNFOLDED_HEIGHT = 0, 34
    # The pane lists these itself, as they would not fit in the key bar.
    BINDINGS: ClassVar = [
        bind("i", "edit_input", "Edit the selected input", "Edit input", show=False, priority=True),
        bind("n", "new_input", "Type another input", "New", show=False, priority=True),
        bind("m", "mark", "Choose inputs from the task's tests", "Tests", show=False),
        bind("d", "drop", "Take the selected input off the list", "Drop", show=False),
        bind("v", "candidate", "Pick the reference, a sample, pasted code or a file", "Candidate", show=False),
        bind("o", "file", "Run a file, and again whenever it is saved", "File", show=False, priority=True),
        bind("e", "editor", "Open the candidate in $VISUAL or $EDITOR, and watch its file", "Editor", show=False),
        bind("r", "rerun", "Run the inputs again", "Rerun", show=False),
        bind("x", "stop", "Stop the candidate", "Stop", show=False),
        bind("a", "suite", "Run the whole suite; its failure joins the inputs", "Whole suite", show=False),
        bind("h", "hunt", "Hunt for an input on which the candidate differs from the reference", "Hunt", show=False),
        bind("s", "shrink", "Look for a simpler input that fails in the same way", "Shrink", show=False),
        bind("P", "pin", "Pin the selected input as a test of the task", "Pin", show=False),
        bind("y", "reproduce", "Copy a standalone reproduction, and save it to a file", "Reproduction", show=False),
        bind("left", "step(-1)", "Step back through the lines that the failing input ran", "Back"),
        bind("right", "step(1)", "Step on through those lines, from the first", "Step"),
        bind("enter", "whole", "Show the result in full"),
        bind("escape", "screen.close_sandbox", "Close the sandbox pane", "Close"),
    ]

    class Updated(Message):
        def can_replace(self, message: Message) -> bool:
            return isinstance(message, SandboxPane.Updated)

    def __init__(self, session: LiveSession) -> None:
        super().__init__(None)
        self._session = session
        self._opened_on: Selection | None = None
        self._drawn = PaneState()
        self._shown: InputRow | None = None
        self.trials = PaneRunner(session.store, lambda: self.post_message(self.Updated()))
        self.tracer = FailureTracer(session.store, lambda: self.post_message(self.Updated()))
        self.heading, self.keys, self.field = TextView(id="heading"), TextView(id="keys"), Field()
        self.inputs = Table(
            input_columns(),
            key=lambda row: row.texts,
            text=lambda row: f"{outcome(row.attempt, False)[0]} {row.label}",
            id="inputs",
            empty="No inputs. Press n to type one, or m to choose from the tests.",
            help="Each input runs in a sandbox of its own, and its output is compared with that of the task's "
            "reference solution. An input is unjudged when the reference gives no output for it. A recipe, written "
            "large(...), stands for the input of a large test, and is how that is built. Enter shows a result in full.",
        )
        self.result = Document(
            id="result",
            help="All that was seen of the selected input. ^ marks what differs from the expected output. If it "
            "fails, the program is run again line by line, and “why” says how that run ended.",
        )
        self.program, self.variables = ProgramView(), VariablesView()

    def compose(self) -> ComposeResult:
        yield from (self.heading, self.field, self.inputs, self.result, self.program, self.variables, self.keys)

    async def on_unmount(self) -> None:
        await asyncio.gather(asyncio.to_thread(self.trials.close), asyncio.to_thread(self.tracer.close))

    def unfold(self, pane: str) -> None:
        """In a small terminal, the variables are shown and hidden together with the program."""
        self.set_class(self._pane == "variables", "-variables")
        pane = "program" if pane == "variables" else pane
        super().unfold(pane)
        if pane in self.FOLDING:
            self.set_class(pane == "result", "-result")
            self.set_class(pane == "program", "-program")

    def open(self, selection: Selection) -> None:
        """Coming back with the same selection keeps what was done since."""
        if selection != self._opened_on:
            self._opened_on = selection
            state = self.trials.state
            # A candidate that is being tried on a task stays for its other inputs.
            stays = selection.task_id == state.task_id and selection.sample_id is None
            texts = (selection.input, selection.kwargs) if selection.input else None
            self.trials.open(selection.task_id, texts, state.candidate if stays else Candidate(selection.sample_id))

    def hunt_on(self, selection: Selection) -> None:
        """On that sample, even if another candidate has been picked since the pane was opened on it."""
        if self.trials.state.candidate != (sample := Candidate(selection.sample_id)):
            self.trials.choose(sample)
        self.action_hunt()

    @property
    def selection(self) -> Selection:
        row = self.inputs.selected
        return Selection(self._drawn.task_id, *(row.texts if row else ("", "")))

    @property
    def _attempt(self) -> Attempt | None:
        return self.inputs.selected.attempt if self.inputs.selected else None

    @on(Updated)
    def _draw(self, message: Updated) -> None:
        message.stop()
        before, state = self._drawn, self.trials.state
        self._drawn = state
        self.heading.show(lambda width: heading_lines(state, width))
        if state.inputs is not None or before.inputs or not state.doing:
            labels = {
                texts: "the task's tests" if state.is_the_tests(texts) else input_text(*texts)
                for texts in state.inputs or ()
            }
            rows = [
                InputRow(texts, state.attempts.get(texts), texts == state.running, labels[texts]) for texts in labels
            ]
            self.inputs.set_rows(rows)
        if state.cursor_request and state.cursor_request != before.cursor_request:
            self.inputs.select(state.cursor_request[0], unfilter=True)
        if (
            state.has_hunt_ended
            and not before.has_hunt_ended
            and state.hunt
            and (state.hunt.found or state.hunt.skipped)
        ):
            self._bring_out("result")
        self._draw_selected()

    def _bring_out(self, pane: str) -> None:
        """Unfold a pane. It takes the focus only from one that it hides."""
        if self.has_class("-compact") and self._pane != "inputs":
            self.show_pane(pane)
        else:
            self.unfold(pane)

    @on(Table.Moved)
    def _draw_selected(self) -> None:
        row = self.inputs.selected
        self.tracer.follow(self._drawn, row.texts if row else None)
        failure = self.tracer.selected
        if row != self._shown:
            self._shown, self.result.top = row, 0
        self.result.show(lambda width: result_lines(row.label, row.attempt, row.running, failure, width) if row else [])
        self.program.draw(self._drawn, failure)
        self.variables.draw(self.program.source, failure)
        self.set_class(bool(self._drawn.suspects), "-failing")
        idle = "rerun" if self._drawn.doing else "stop"
        hints = [
            hint(binding.key, binding.description, enabled=self.check_action(binding.action, ()))
            for binding in self.BINDINGS
            if isinstance(binding, Binding) and binding.description and not binding.show and binding.action != idle
        ]
        self.keys.show(lambda width: key_lines(hints, width))
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        state, attempt = self._drawn, self._attempt
        match action:
            case "edit_input" | "drop":
                return self.inputs.selected is not None and state.takes_inputs
            case "new_input":
                return state.takes_inputs
            case "mark":
                return bool(state.detail and state.detail.suite.tests)
            case "editor":
                return bool(state.program or state.candidate.path)
            case "stop":
                return bool(state.doing)
            case "step":
                return bool(self.tracer.selected and self.tracer.selected.trace and self.tracer.selected.trace.window)
            case "shrink":
                return attempt is not None and attempt.fails and bool(attempt.expected) and not is_recipe(attempt.input)
            case "pin":
                return attempt is not None and bool(attempt.expected) and not is_recipe(attempt.input)
            case "reproduce" | "whole":
                return attempt is not None
        return True

    def _ask_for_input(self, replaced: Texts | None) -> None:
        state = self.trials.state
        tests = state.detail.suite.tests if state.detail else ()
        has_keywords = any(test.kwargs for test in tests) or any(kwargs for _, kwargs in state.inputs or ())

        def accept(text: str) -> None:
            texts, inputs = typed_input(text, has_keywords), self.trials.state.inputs or ()
            if replaced in inputs:
                self.trials.set_inputs((texts if old == replaced else old for old in inputs), texts)
            else:
                self.trials.set_inputs((*inputs, texts), texts)

        entry_point = state.detail.task.entry_point if state.detail else "the function"
        title = f"arguments of {entry_point}" if entry_point else "standard input, as a string"
        self.field.ask(title, input_text(*replaced) if replaced else "", accept)

    def action_edit_input(self) -> None:
        self._ask_for_input(self.inputs.selected.texts if self.inputs.selected else None)

    def action_new_input(self) -> None:
        self._ask_for_input(None)

    def action_mark(self) -> None:
        def chosen(inputs: list[Texts] | None) -> None:
            if inputs is not None:
                self.trials.set_inputs(inputs, inputs[-1] if inputs else None)

        if detail := self._drawn.detail:
            self.app.push_screen(TestChooser(detail.suite.all_tests, self._drawn.inputs or ()), chosen)

    def action_drop(self) -> None:
        if row := self.inputs.selected:
            self.trials.set_inputs(texts for texts in self.trials.state.inputs or () if texts != row.texts)

    def action_candidate(self) -> None:
        def chosen(choice: Candidate | str | None) -> None:
            if isinstance(choice, Candidate):
                self.trials.choose(choice)
            elif choice == PASTE:
                self.app.push_screen(PasteCatcher(), self._pasted)
            elif choice == FILE:
                self.call_after_refresh(self.action_file)

        def offer() -> None:
            grades, where = Grades(self._session.store), SampleFilter(task_id=self._drawn.task_id)
            self.app.push_screen(CandidateChooser(grades.page(where, 0, MOST_SAMPLES), grades.count(where)), chosen)

        self._explaining(offer)

    def _pasted(self, text: str | None) -> None:
        if text and text.strip():
            self.trials.choose(Candidate(pasted=text.replace("\r\n", "\n").replace("\r", "\n")))

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        self._pasted(event.text)

    def action_file(self) -> None:
        def accept(text: str) -> None:
            path = typed_path(text)
            read_code(path)
            self.trials.choose(Candidate(path=path))

        current: Path | None = self._drawn.candidate.path
        self.field.ask("file to run and watch", str(current or ""), accept, paths=True)

    def _explaining(self, action: Callable[[], object]) -> None:
        try:
            action()
        except SESSION_ERRORS as error:
            self.trials.say(str(error), "warn")

    def action_editor(self) -> None:
        self._explaining(lambda: edit(self.app, self.trials.editable_file()))

    def action_rerun(self) -> None:
        self.trials.rerun()

    def action_stop(self) -> None:
        self.trials.stop()

    def action_step(self, by: int) -> None:
        if self.tracer.selected:
            is_hidden = self.has_class("-compact") and self.has_class("-result")
            if not is_hidden:  # Otherwise the first press shows where the call ended.
                self.tracer.selected.step(by)
            self._bring_out("program")
            self._draw_selected()

    def action_suite(self) -> None:
        self.trials.run_suite()

    def action_hunt(self) -> None:
        if self.trials.state.candidate == Candidate():
            self.trials.say("A hunt compares a program with the reference. Press v to pick one.", "warn")
        else:
            self._bring_out("program")
            self.trials.hunt()

    def action_shrink(self) -> None:
        if row := self.inputs.selected:
            self.trials.shrink(row.texts)

    def action_pin(self) -> None:
        task_id, texts = self.selection.task_id, (self.selection.input, self.selection.kwargs)

        def pin(control: Control) -> None:
            control.pin(task_id, texts)
            self.trials.say(f"Pinned as a test of {task_id}, whose samples are graded again. u undoes it.", "good")

        self._session.send(pin, lambda trouble: self.trials.say(trouble, "bad"))

    def action_reproduce(self) -> None:
        if attempt := self._attempt:
            self._explaining(lambda: copy(self.app, "reproduction", self.trials.reproduce(attempt)))

    @on(Table.Chosen)
    def action_whole(self) -> None:
        if attempt := self._attempt:
            values = {
                "input": input_of(attempt),
                "expected": attempt.expected,
                "actual": attempt.actual,
                "traceback": attempt.traceback,
                "printed": attempt.printed,
            }
            notes = {"verdict": outcome(attempt, False)[0], "note": attempt.note}
            self.app.push_screen(ValueDialog(self._drawn.task_id, values, notes))
