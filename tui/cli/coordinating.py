"""What `run` and `grade` share: working through the queue in this process, and saying how to resume."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from fuzzeval.engine.safe_text import one_line, plural
from fuzzeval.sessions.store import own_files
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.work.coordinator import Workers
from fuzzeval.sessions.work.launch import Launched
from fuzzeval.sessions.work.tasks import TaskWork
from fuzzeval.sessions.workers.cluster import Cluster
from fuzzeval.sessions.workers.isolation import choose_isolation
from fuzzeval.tui.cli import options
from fuzzeval.tui.cli.output import command_line, tell, tell_problems
from fuzzeval.tui.cli.progress import ProgressDisplay


def coordinate(launched: Launched, jobs: int | None, cluster: Cluster | None = None) -> list[str]:
    """Returns the tasks whose workers died."""
    store, work_queue = launched.store, WorkQueue(launched.store)
    overview, left_out, samples = store.overview(), work_queue.left_out(), work_queue.waiting_samples()
    to_fuzz = f"{overview.tasks - overview.finished - left_out:,} of {plural(len(launched.task_ids), 'task')} to fuzz"
    tell(
        f"Session {one_line(str(store.folder))}: {to_fuzz}"
        + (f", {plural(samples, 'sample')} to grade" if samples else "")
    )
    tell_problems(launched.problems)
    tell_of_cluster(cluster)
    work = TaskWork(store, launched.lock, jobs=jobs, cluster=cluster)
    with ProgressDisplay() as display:
        if samples:
            work.run(lambda: display.grading(store.overview(), work_queue.waiting_samples(), samples))
        else:
            work.run(lambda: display.fuzzing(store.overview(), left_out))
    return work.abandoned


def consult_teacher(launched: Launched, flags: Mapping[str, Any]) -> None:
    """Nothing is asked, and no client is made, unless the command names a teacher."""
    if not flags["teacher_url"]:
        return
    from fuzzeval.sessions.work.proposals import consult

    store, cluster = launched.store, options.cluster_from(flags)
    isolation = choose_isolation(flags["isolation"], store.overview().isolation, on_cluster=bool(cluster))
    with closing(options.teacher_from(flags)) as teacher:
        tell(f"Asking {one_line(teacher.model)} for the rules and checkers that the tasks lack")
        done = consult(store, launched.task_ids, teacher, Workers(isolation, flags["jobs"], cluster))
    tell_problems(done.problems)
    where = one_line(str(store.folder / own_files.PROPOSALS))
    counts = f"{plural(done.accepted, 'proposal')} accepted and {done.refused:,} refused. They are in {where}"
    tell(f"Teacher: {counts if done.accepted + done.refused else 'no new proposal'}")


def tell_of_cluster(cluster: Cluster | None) -> None:
    if cluster:
        tell(f"Working on the cluster at {one_line(cluster.address)}. If it has no workers yet, this waits for them.")


def workers_for(store: Store, flags: Mapping[str, Any]) -> Workers:
    return Workers(choose_isolation(flags["isolation"], store.overview().isolation), flags["jobs"])


@contextmanager
def resumable(launched: Launched, flags: Mapping[str, Any], *first_words: str) -> Iterator[None]:
    """The session holds the budgets and the seed. The other flags belong to the command, and are repeated."""
    try:
        yield
    except BaseException as error:
        words = [*first_words, "--session", str(launched.store.folder)]
        words += [f"--task={pattern}" for pattern in flags["patterns"]] + options.map_words(flags)
        repeated = ("jobs", "isolation", "out", "scheduler", *Cluster._fields[1:])
        words += [f"--{name.replace('_', '-')}={flags[name]}" for name in repeated if flags.get(name) is not None]
        if flags.get("teacher_url"):  # The address is not repeated, since a mistaken one may hold a secret.
            error.add_note("To go on asking the teacher, give its options again.")
        error.add_note(f"Finished work is saved. Resume with: {command_line(*words)}")
        raise
