"""The reward function on real replies: how a batch gains from a second core, and what a long run with kills leaves."""

from __future__ import annotations

import os
import random
import statistics
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import NamedTuple

import psutil
from results import Failed, Options, Row, Skipped

from fuzzeval.engine.samples.extract import extract
from fuzzeval.engine.samples.reader import read_samples
from fuzzeval.sessions.api import Reward, Task, load_tasks

_SAMPLES = "qwen-humaneval.jsonl.gz"
_TASKS, _PER_TASK, _REPEATS = 64, 8, 3
_KILL_EVERY_S = 1.0
_SHORT_SUITE = 50  # tests. What a long run leaves behind depends on the number of programs, and not on their work.


class Reply(NamedTuple):
    """One completion of a batch."""

    task: Task
    program: str

    def numbered(self, number: int) -> str:
        """A program that behaves alike, and that the reward has not seen."""
        return f"# {number}\n{self.program}"


def _batch(options: Options) -> list[Reply]:
    if not (path := options.samples / _SAMPLES).is_file():
        raise Skipped(f"there is no {path}. Name its folder with --samples.")
    tasks = {task.id: task for task in random.Random(0).sample(load_tasks("humaneval"), 2 if options.smoke else _TASKS)}
    replies = defaultdict[str, list[Reply]](list)
    for sample in read_samples(path):
        if task := tasks.get(sample.task_id):
            replies[task.id].append(Reply(task, extract(task, sample.text, sample.is_completion).source))
    batch = [reply for some in replies.values() for reply in some[:_PER_TASK]]
    random.Random(0).shuffle(batch)
    if len({extract(batch[0].task, batch[0].numbered(number), False).source for number in (1, 2)}) < 2:
        raise Failed("numbering a program does not make it a new one.")
    return batch


def _rewards(reward: Reward, batch: list[Reply], turn: int) -> list[float | None]:
    completions = [reply.numbered(turn * len(batch) + at) for at, reply in enumerate(batch)]
    return reward(completions=completions, task_id=[reply.task.id for reply in batch])


@contextmanager
def _on_cores(count: int) -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    if len(allowed) < count:
        raise Skipped(f"it needs {count} cores.")
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def scaling(options: Options) -> Iterator[Row]:
    """The suites are made and the workers have started before the clock does, as in every step but the first."""
    batch, walls_s, given = _batch(options), defaultdict[int, list[float]](list), []
    with Reward("humaneval") as two, Reward("humaneval") as one:
        for turn in range(2 if options.smoke else 1 + _REPEATS):
            for cores, reward in ((2, two), (1, one)):
                with _on_cores(cores):  # Its processes inherit this, and it counts them to choose its workers.
                    started = time.monotonic()
                    given.append(_rewards(reward, batch, turn))
                    walls_s[cores].append(time.monotonic() - started)
    if any(rewards != given[0] for rewards in given):
        raise Failed("the same batch got different rewards.")
    rates = {cores: len(batch) / statistics.median(times[1:]) for cores, times in walls_s.items()}
    yield Row(f"{len(batch)} shuffled completions: per s on two cores", rates[2], "on one", rates[1], (">=", 1.8))
    yield Row("mean reward", statistics.fmean(reward for reward in given[0] if reward is not None))


def _workers() -> list[psutil.Process]:
    return [worker for coordinator in psutil.Process().children() for worker in coordinator.children()]


def _held() -> dict[str, float]:
    """A jail that was killed starts again only if it is needed, which could hide growth, so the rest count apart."""
    this = psutil.Process()
    held = defaultdict[str, float](float)
    for group, processes in (
        ("without the jails", [this, *this.children(), *_workers()]),
        ("with them", [this, *this.children(recursive=True)]),
    ):
        for process in processes:
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):  # A jail's files are hidden from its own user.
                held[f"summed RSS {group}, MB"] += process.memory_info().rss / 1e6
                held[f"open files {group}"] += process.num_fds()
    return held


@contextmanager
def _killing_jails(kills: list[int]) -> Iterator[None]:
    """Each victim is any process beneath a worker."""

    def kill() -> None:
        choices = random.Random(0)
        while not stop.wait(_KILL_EVERY_S):
            with suppress(psutil.NoSuchProcess, IndexError):
                victim = choices.choice([one for worker in _workers() for one in worker.children(recursive=True)])
                victim.kill()
                kills.append(victim.pid)

    stop, killer = threading.Event(), threading.Thread(target=kill)
    killer.start()
    try:
        yield
    finally:
        stop.set()
        killer.join()


def long_run(options: Options) -> Iterator[Row]:
    """Each completion is new. The kills lie between the readings, and end in time for all jails to restart."""
    batch, kills = _batch(options), list[int]()
    turns = 5 if options.smoke else -(-(100_000 if options.all_tasks else 10_000) // len(batch))
    readings, changed = {turn: dict[str, float]() for turn in (turns // 5, turns)}, 0
    with Reward("humaneval", target=_SHORT_SUITE) as reward:
        wanted = _rewards(reward, batch, 0)
        for turn in range(1, turns + 1):
            with _killing_jails(kills) if turns // 5 < turn <= 3 * turns // 5 else nullcontext():
                changed += sum(a != b for a, b in zip(_rewards(reward, batch, turn), wanted, strict=True))
            if turn in readings:
                readings[turn] = _held()
    early, late = readings.values()
    label, before = f"after {turns * len(batch):,} rewards", f"after {turns // 5 * len(batch):,}"
    yield from (Row(f"{label}: {what}", late[what], before, early[what], ("<=", 1.1)) for what in late)
    yield Row("jailed processes killed", len(kills), target=(">", 0))
    yield Row("rewards that changed", changed, target=("<=", 0))
