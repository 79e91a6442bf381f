"""The dialogs that export a session and write its report, by running the command that they show."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual import on
from textual.app import ComposeResult

from fuzzeval.engine.errors import InputError
from fuzzeval.sessions.exports import FOLDER_FORMATS
from fuzzeval.sessions.outputs import is_stream, written_beside
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.views import RunState
from fuzzeval.tui.child import run_command
from fuzzeval.tui.cli.output import flag_words
from fuzzeval.tui.keys import bind
from fuzzeval.tui.live import SESSION_ERRORS
from fuzzeval.tui.screens.browser import FileBrowser
from fuzzeval.tui.screens.confirm import Confirm
from fuzzeval.tui.screens.dialogs import Chooser, HelpDialog, copy, tell
from fuzzeval.tui.screens.listing import shortest
from fuzzeval.tui.text.styled import paragraph
from fuzzeval.tui.widgets.bars import KeyBar
from fuzzeval.tui.widgets.command import CommandPane
from fuzzeval.tui.widgets.field import Field, typed_path
from fuzzeval.tui.widgets.lines import Document
from fuzzeval.tui.widgets.table import Column, Table


class Format(NamedTuple):
    """A value of `--format`, and how the name suggested for its output ends."""

    name: str
    about: str
    ending: str


EXPORTS = (
    Format("pytest", "a folder of tests that runs with plain pytest", "pytest"),
    Format("fuzzeval", "JSON Lines: a row for each task, with inputs and outputs", "tests.jsonl"),
    Format("evalplus", "a data file that EvalPlus reads in place of its own", "evalplus.jsonl"),
    Format("native", "pytest, Google Test, cargo test and go test projects", "native"),
    Format("lcov", "the line and branch coverage of the references", "coverage.info"),
)
REPORTS = (
    Format("html", "one page that needs no other file", "report.html"),
    Format("markdown", "text, with its figures in a folder beside it", "report.md"),
)


def _in_the_way(format_name: str, out: str) -> list[str]:
    """What writing would replace. An empty folder holds nothing to lose."""
    paths = filter(os.path.lexists, [out, *written_beside(format_name, out)])
    return [path for path in paths if not (os.path.isdir(path) and os.access(path, os.R_OK) and not os.listdir(path))]


def _unfinished(session: Path) -> str:
    with suppress(*SESSION_ERRORS), Store.open(session, again=True) as store:
        seen = store.overview()
        if seen.state is not RunState.FINISHED and (seen.state is not RunState.TRAINING or seen.finished < seen.tasks):
            return f"The run is not over: {seen.finished:,} of {seen.tasks:,} tasks have their tests so far."
    return ""


class WriteDialog(Chooser[None]):
    """A dialog for choosing a format and a destination. It stays open to say what was written."""

    KEYS_TITLE = "Export and report"
    AUTO_FOCUS = "#formats"
    BINDINGS: ClassVar = [
        bind("d", "destination", "Choose where to write", "Destination", priority=True),
        bind("c", "copy", "Copy the command that does the same", "Copy", show=False),
        bind("tab", "app.focus_next", "Go between the formats and the result"),
        bind("question_mark", "help", "Explain this dialog", "Help"),
        bind("escape,q", "dismiss", "Close; what is being written is still finished", "Close"),
    ]

    def __init__(self, verb: str, session: Path, formats: Sequence[Format], title: str, help: str) -> None:
        super().__init__()
        self._verb, self._session = verb, session.absolute()
        self._destinations = {one: self._unused(one) for one in formats}
        self._writing, self._unfinished = False, _unfinished(session)
        columns: list[Column[Format]] = [
            Column("format", 9, lambda row: [(row.name, "name")]),
            Column("", 20, lambda row: [(row.about, "")], grow=1),
        ]
        self.formats = Table(
            columns, key=lambda row: row, text=lambda row: row.name, id="formats", verb="Write", help=help
        )
        self.formats.set_title([(title, "")])
        self.formats.set_rows(formats)
        self.field, self.command = Field(), CommandPane("c")
        self.result = Document(id="result", help="Where the output will go, and afterwards what was written.")

    def _unused(self, one: Format) -> str:
        name = re.sub(r"[^\w+.-]+", "-", self._session.resolve().name)
        numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        paths = (os.path.abspath(f"{name}{number}-{one.ending}") for number in numbers)
        return next(path for path in paths if not _in_the_way(one.name, path))

    def compose(self) -> ComposeResult:
        yield from (self.formats, self.field, self.result, self.command, KeyBar())

    def further_words(self) -> list[str]:
        return []

    def scope(self) -> str:
        return "the report"

    def _words(self, one: Format) -> list[str]:
        out = self._destinations[one]
        return [self._verb, str(self._session), "--format", one.name, "--out", out, *self.further_words()]

    def _say(self, title: str, *parts: tuple[str, str]) -> None:
        self.result.set_title([(title, "")])
        self.result.top = 0
        self.result.show(lambda width: [line for text, tone in parts if text for line in paragraph(text, tone, width)])

    def on_mount(self) -> None:
        self.draw()

    @on(Table.Moved)
    def draw(self) -> None:
        one = self.formats.selected
        self.command.show_command(self._words(one) if one else [])
        if one and not self._writing:
            kind = "folder" if one.name in FOLDER_FORMATS else "file"
            plan = f"Enter writes {self.scope()} to this {kind}. d chooses another."
            self._say("destination", (plan, "muted"), (self._destinations[one], "bold"), (self._unfinished, "warn"))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("destination", "tasks"):  # Their keys have priority, and are letters to type too.
            return bool(self.formats.selected) and not self.formats.typing and not self.field.display
        return True

    def action_help(self) -> None:
        self.app.push_screen(HelpDialog(self.focused or self))

    def action_copy(self) -> None:
        copy(self.app, "command", self.command.line)

    def action_destination(self) -> None:
        one = self.formats.selected
        assert one
        is_folder = one.name in FOLDER_FORMATS

        def accept(text: str) -> None:
            if is_stream(path := str(typed_path(text))):
                raise InputError(f"{path} is a pipe or a device. Name a file or a folder.")
            if os.path.isdir(path) and not is_folder:
                raise InputError(f"{path} is a folder. Add a file's name.")
            self._destinations[one] = path
            self.draw()

        title = "a new or empty folder to write" if is_folder else "the file to write"
        self.app.push_screen(FileBrowser(title, accept, shortest(self._destinations[one]), folders=is_folder, new=True))

    @on(Table.Chosen)
    def _chosen(self) -> None:
        if self._writing or not (one := self.formats.selected):
            return

        def write() -> None:
            self._writing = True
            self._say("writing", (f"Writing {self._destinations[one]}…", "muted"))
            self.app.run_worker(self._write(self._words(one)), group="writing")  # It outlasts the dialog.

        if existing := _in_the_way(one.name, self._destinations[one]):
            self.app.push_screen(Confirm("replace?", "\n".join([*existing, "", "This exists. Write over it?"]), write))
        else:
            write()

    async def _write(self, words: Sequence[str]) -> None:
        app = self.app
        ended = await run_command(words)
        self._writing = False
        wrote, _, rest = ended.out.strip().partition("\n")
        if not self.is_attached:
            tell(app, wrote or ended.error, error=not wrote, seconds=10)
        elif wrote:
            self._say("written", (f"✓ {wrote}", "good"), (ended.err.strip(), "warn"), (rest, ""))
        else:
            self._say("not written", (f"✗ {ended.error}", "bad"))


class ReportDialog(WriteDialog):
    """The dialog that runs `report`."""

    def __init__(self, session: Path) -> None:
        help = "The report is for people who do not have the app: the scores, the evidence, and how to get them again."
        super().__init__("report", session, REPORTS, "write the report", help)


class ExportDialog(WriteDialog):
    """The dialog that runs `export`."""

    KEYS_TITLE = "Export"
    BINDINGS: ClassVar = [
        bind("o", "tasks", "Export only some tasks", "Only", priority=True),
        bind("m", "minimal", "Switch between all tests and the few that cover and catch as much", "Minimal"),
    ]

    def __init__(self, session: Path) -> None:
        help = "An export holds the session's tests for another tool. A task that is not finished has none yet."
        super().__init__("export", session, EXPORTS, "export the tests", help)
        self._pattern, self._minimal = "", False

    def further_words(self) -> list[str]:
        return (flag_words("--task", self._pattern) if self._pattern else []) + ["--minimal"] * self._minimal

    def scope(self) -> str:
        return f"{'the fewest' if self._minimal else 'all'} tests of {self._pattern or 'every task'}"

    def action_minimal(self) -> None:
        self._minimal = not self._minimal
        self.draw()

    def action_tasks(self) -> None:
        def accept(text: str) -> None:
            self._pattern = text.strip()
            self.draw()

        self.field.ask("a task's id, a pattern such as HumanEval/1*, or nothing for all", self._pattern, accept)
