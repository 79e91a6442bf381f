"""The pane that shows the shell command which does the same as an action."""

from __future__ import annotations

from collections.abc import Sequence

from fuzzeval.tui.cli.output import command_line
from fuzzeval.tui.text.styled import at_most, chop, labelled
from fuzzeval.tui.widgets.lines import TextView

_ROWS = 3


class CommandPane(TextView):
    """A pane that shows a command. `line` is the whole of it, however little fits."""

    def __init__(self, copy_key: str) -> None:
        super().__init__(id="command", classes="pane")
        self.line = ""
        self.set_title([("the same in a shell", "")])
        self.set_footnote(f"{copy_key} copies")

    def show_command(self, words: Sequence[str]) -> None:
        line = self.line = command_line(*words) if words else ""
        self.show(lambda width: labelled("", at_most(chop([(line, "name")], width - 2), _ROWS, width - 2), 1))
