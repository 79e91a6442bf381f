"""Workers that serve one command after another, since starting one and its jails costs more than most tests' work."""

import os
from functools import cache

import psutil

from fuzzeval.sandbox.selftest import select_jail
from fuzzeval.sessions.work import coordinator
from fuzzeval.sessions.workers import isolation
from fuzzeval.sessions.workers.pool import Pool

# These differ for each test, and no worker reads them.
_IGNORED = {"PYTEST_CURRENT_TEST", "HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"}
_IGNORED |= {"FUZZEVAL_DATA", "FUZZEVAL_JOBS", "FUZZEVAL_PYTHON", "OPENAI_API_KEY", "NO_COLOR"}
_idle = {}


def _environment():
    return frozenset(pair for pair in os.environ.items() if pair[0] not in _IGNORED)


class WarmPool(Pool):
    """Leaves its idle workers running, for a later pool that would start the same ones."""

    def _spare_workers(self):
        return _idle.setdefault((self.isolation, self._python, _environment()), [])

    def _start_worker(self):
        if spare := self._spare_workers():
            self._add_worker(spare.pop())
            self._workers[-1].ready = True
        else:
            super()._start_worker()

    def close(self):
        for worker in [worker for worker in reversed(self._workers) if worker.ready and not worker.jobs]:
            self._workers.remove(worker)
            self._spare_workers().append(worker.handle)
        super().close()


def processes():
    """Those of the idle workers and their jails."""
    workers = [psutil.Process(handle._process.pid) for spare in _idle.values() for handle in spare]
    return {process for worker in workers for process in (worker, *worker.children(recursive=True))}


def end_workers():
    while _idle:
        for handle in _idle.popitem()[1]:
            handle.end()


@cache
def _tested_jail(name, environment):
    return select_jail(name)


def share(patch):
    patch.setattr(coordinator, "Pool", WarmPool)
    patch.setattr(isolation, "select_jail", tested_jail)


def stop_sharing(patch):
    """For a test that changes what a worker or a self-test would find as it starts."""
    patch.setattr(coordinator, "Pool", Pool)
    patch.setattr(isolation, "select_jail", select_jail)


def tested_jail(name):
    """`select_jail`, which repeats a self-test that passed only if the environment has changed."""
    return _tested_jail(name, _environment())
