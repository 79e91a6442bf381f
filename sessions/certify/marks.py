"""How a session's programs did on blocks of drawn tests. Marks are saved as they come, and never made twice."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fuzzeval.engine.certify.job import MARKER_VERSION, MarkJob
from fuzzeval.engine.certify.model import CertifySettings, DrawBlock, Marked, Undrawn
from fuzzeval.engine.grade.job import check_before
from fuzzeval.engine.jail.servers import Servers
from fuzzeval.engine.model.grade import Failure
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.store import codec
from fuzzeval.sessions.store.grade_digests import GradingBasis
from fuzzeval.sessions.store.queries import certification, programs
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.work.coordinator import Workers, run_batch
from fuzzeval.sessions.workers.assignment import Assignment, Lost

OnProgress = Callable[[int, int], None]  # programs done, and in all; it may raise to stop the work
Programs = Mapping[str, set[int]]  # by task
_PROGRAMS_PER_JOB = 500


class _PackedMarkJob(NamedTuple):
    grading_basis: GradingBasis
    blocks: dict[DrawBlock, int]
    seed: int
    programs: tuple[tuple[str, str], ...]
    proven: frozenset[str]
    unwanted: frozenset[tuple[str, DrawBlock]]

    def run(self, servers: Servers) -> Generator[object, None, None]:
        task, suite = self.grading_basis.unpacked()
        check_before(servers, task)
        yield from MarkJob(task, suite, self.blocks, self.seed, self.programs, self.proven, self.unwanted).run(servers)


class Marks:
    """Which of the drawn tests each program passed, by task and block."""

    def __init__(self, store: Store, protocol: CertifySettings) -> None:
        self._store, self._protocol = store, protocol
        self._plans: dict[tuple[str, DrawBlock], str] = {}

    def _plan(self, task_id: str, block: DrawBlock) -> str:
        """A digest of all that a block's marks depend on."""
        if (task_id, block) not in self._plans:
            content, decision, grading = certification.task_digests(self._store, task_id)
            basis = (content, decision) if block is DrawBlock.AGREEMENT else (grading,)
            drawing = (block, self._protocol.size(block), self._protocol.seed, MARKER_VERSION)
            self._plans[task_id, block] = codec.digest_of(*basis, *drawing)
        return self._plans[task_id, block]

    def of(self, task_id: str, block: DrawBlock) -> dict[int, str]:
        """By program."""
        return certification.marks(self._store, self._plan(task_id, block))

    def fault(self, task_id: str, block: DrawBlock) -> str:
        """Why the task gives no such block, if it does not."""
        return programs.note(self._store, self._plan(task_id, block))

    def failures(self, task_id: str) -> dict[int, Failure]:
        """By sample, the simplest test of the label block that it fails."""
        return certification.failures(self._store, self._plan(task_id, DrawBlock.LABEL))

    def make(self, wanted: Mapping[DrawBlock, Programs], workers: Workers, on_progress: OnProgress) -> None:
        """Mark whatever is missing, for the programs that are `wanted` on each block."""
        task_ids = dict.fromkeys(task_id for own in wanted.values() for task_id in own)
        assignments = [one for task_id in task_ids for one in self._missing(task_id, wanted)]
        if not (total := sum(len(one.program_ids) for one in assignments)):
            return

        def on_beat() -> None:
            self._save(assignments)
            on_progress(min(round(sum(one.done for one in assignments)), total), total)

        try:
            run_batch(self._store, workers, assignments, on_beat)
        finally:
            self._save(assignments)
        if lost := next((f"{one.label} ({one.lost.cause})" for one in assignments if one.lost), ""):
            raise SandboxError(
                f"Workers keep dying on {lost}. See {self._store.log_path}, or leave it out with --task."
            )

    def _missing(self, task_id: str, wanted: Mapping[DrawBlock, Programs]) -> Iterator[_MarkAssignment]:
        lacking = {
            block: own[task_id] - self.of(task_id, block).keys()
            for block, own in wanted.items()
            if task_id in own and not self.fault(task_id, block)
        }
        program_ids = sorted(set[int]().union(*lacking.values()))
        for at in range(0, len(program_ids), _PROGRAMS_PER_JOB):
            part = program_ids[at : at + _PROGRAMS_PER_JOB]
            blocks = {block: own for block, every in lacking.items() if (own := every.intersection(part))}
            yield _MarkAssignment(self._store, self._protocol, task_id, blocks, part)

    def _save(self, assignments: Sequence[_MarkAssignment]) -> None:
        with self._store.transaction():
            for one in assignments:
                for event in one.unsaved:
                    if isinstance(event, Marked):
                        certification.save_marks(self._store, self._plan(one.label, event.block), event)
                    else:
                        programs.save_note(self._store, self._plan(one.label, event.block), event.reason)
                one.unsaved.clear()


@dataclass(eq=False)
class _MarkAssignment(Assignment):
    store: Store
    protocol: CertifySettings
    label: str  # the task's id
    blocks: dict[DrawBlock, set[int]]  # each with the programs that are to take it
    program_ids: list[int]
    unsaved: list[Marked | Undrawn] = field(default_factory=list)
    done: float = 0.0  # programs, each counted in parts as its blocks are marked
    lost: Lost | None = None

    def job(self) -> _PackedMarkJob:
        store, self.done = self.store, 0.0
        sizes = {block: self.protocol.size(block) for block in self.blocks}
        sources, proven = programs.sources(store, self.program_ids), certification.passing(store, self.program_ids)
        unwanted = frozenset(
            (key, block) for block, own in self.blocks.items() for key, _ in sources if int(key) not in own
        )
        return _PackedMarkJob(store.grading_basis(self.label), sizes, self.protocol.seed, sources, proven, unwanted)

    def record(self, event: object) -> None:
        if isinstance(event, Lost):
            self.lost = event
        elif isinstance(event, Marked | Undrawn):
            self.unsaved.append(event)
            marks = len(self.blocks[event.block]) if isinstance(event, Undrawn) else 1
            self.done += marks * len(self.program_ids) / sum(map(len, self.blocks.values()))
