"""What a preview finds. It is apart from the readers, which the app need not import to show it."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Preview:
    """The tasks and samples that a command would work on."""

    tasks: int = 0
    ids: list[str] = field(default_factory=list)  # the first few
    kinds: dict[str, int] = field(default_factory=dict)  # of the tasks that are read from a source
    sources: list[str] = field(default_factory=list)  # as given, or as the samples show
    without_reference: int = 0
    without_samples: int = 0  # tasks that are left out for having none
    models: dict[str, list[int]] = field(default_factory=dict)  # each one's samples that match a task, and all
    unknown_id: str = ""  # the first of the samples' ids that names no task
    second_references: int = 0  # of these tasks, how many have one
    problems: list[str] = field(default_factory=list)  # the first few
    problem_count: int = 0
    session_tasks: int = 0  # that the session has already
    unfuzzed: bool = False  # the session grades all of these tasks on just the tests that their source brings
