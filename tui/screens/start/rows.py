"""The start screen's two lists: the settings of a new session, and the recent sessions."""

from __future__ import annotations

import os
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from fuzzeval.sessions.store.catalog import RecentSession
from fuzzeval.tui.screens.start.plan import SAMPLES, SECOND_REFERENCES, SESSION, TASKS, Plan, Setting
from fuzzeval.tui.text.styled import Line
from fuzzeval.tui.widgets.table import Column, Table

PATHS = (TASKS, SAMPLES, SECOND_REFERENCES, SESSION)
SOURCE_NAMES = {
    "humaneval": "164 Python functions",
    "mbpp": "427 Python functions: MBPP's sanitized set",
    "mbpp-full": "974 Python functions: all of MBPP",
    "humaneval+": "HumanEval with EvalPlus's inputs",
    "mbpp+": "MBPP with EvalPlus's inputs",
    "leetcode": "228 LeetCode problems",
    "bigcodebench": "1,140 tasks that use libraries",
    "classeval": "100 Python classes",
    "demo": "a few small tasks; needs no network",
}


class FormRow(NamedTuple):
    """One value of a setting, or the place for one. The row that starts the session has no setting."""

    setting: Setting | None
    value: str
    label: Line
    shown: Line


def form_rows(plan: Plan) -> list[FormRow]:
    is_demo, has_samples = plan.sources == ["demo"], bool(plan.values[SAMPLES])
    work = "grade the samples" if has_samples else "fuzz the demo" if is_demo else "fuzz the tasks"
    rows = [FormRow(None, "", [("▶ Start", "good bold")], [(work, "")])]
    defaults = {TASKS: "as the samples say"} if has_samples else {SAMPLES: "the demo's"} if is_demo else {}
    if not plan.sources and not has_samples:
        defaults = {TASKS: "the session's"}
    for setting in plan.settings:
        values, label = plan.values[setting], [(setting.label, "")]
        rows += [
            FormRow(setting, value, [] if at else label, [(_shown(setting, value), "accent")])
            for at, value in enumerate(values)
        ]
        if not values:
            rows.append(FormRow(setting, "", label, [(defaults.get(setting, setting.default), "muted")]))
        elif setting.repeats:
            rows.append(FormRow(setting, "", [], [("add another…", "muted")]))
    return rows


def _shown(setting: Setting, value: str) -> str:
    """A path's own name comes first, since the column may cut the rest."""
    if setting.is_switch:
        return "no" if setting.default == "yes" else "yes"
    folder, name = os.path.split(value)
    return f"{name} in {folder}" if setting in PATHS and folder and name else value


def form_table() -> Table[FormRow]:
    columns: list[Column[FormRow]] = [
        Column("setting", 16, lambda row: row.label),
        Column("value", 10, lambda row: row.shown, grow=1),
    ]
    table = Table(
        columns,
        key=lambda row: (row.setting, row.value),
        text=lambda row: f"{row.setting.label} {row.value}" if row.setting else "start",
        id="settings",
        verb="Start",
        help="FuzzEval makes tests for each task by running its reference solution on many inputs, which is called "
        "fuzzing. It then grades samples, which are model-written programs, on those tests. A session is the folder "
        "that holds the results. Move to a setting and press Enter to change it; the line under the list explains it. "
        "Then press Enter on Start.",
    )
    table.set_title([("new session", "")])
    return table


def _progress(session: RecentSession) -> Line:
    if session.finished == session.tasks:
        return [(f"✓ {session.tasks:,} done", "good")]
    return [(f"◐ {session.finished:,} of {session.tasks:,}", "warn")]


def recent_table(current: Path | None) -> Table[RecentSession]:
    def name(row: RecentSession) -> Line:
        return [(row.name, ""), (" (open)" if row.folder == current else "", "accent")]

    columns: list[Column[RecentSession]] = [
        Column("session", 16, name, up_to=40),
        Column("tasks", 14, _progress),
        Column("tests", 9, lambda row: [(f"{row.tests:,}", "")] if row.tests else [], right=True),
        Column(
            "changed", 16, lambda row: [(f"{datetime.fromtimestamp(row.modified):%Y-%m-%d %H:%M}", "muted")], spare=1
        ),
        Column("folder", 20, lambda row: [(str(row.folder), "muted")], grow=1, spare=2),
    ]
    table = Table(
        columns,
        key=lambda row: row.folder,
        text=lambda row: row.name,
        id="sessions",
        empty="None yet. Press Enter on Start to make one, or o to open a folder.",
        help="Your sessions, newest first. Enter opens one without resuming it. o opens one that is not listed.",
    )
    table.set_title([("recent sessions", "")])
    return table
