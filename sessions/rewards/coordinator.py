"""The process that a reward function starts. The workers and the session's database are its, and not the trainer's.

A trainer forks, has many threads and holds its interpreter's lock for long, none of which can then disturb them.
"""

from __future__ import annotations

import json
import os
import signal
import socket
import sys
import traceback
from contextlib import ExitStack

from fuzzeval.engine.errors import InputError
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sessions.rewards.calls import Calls
from fuzzeval.sessions.rewards.messages import Options
from fuzzeval.sessions.rewards.suites import CachedSuites, Suites
from fuzzeval.sessions.rewards.work import RewardWork
from fuzzeval.sessions.store import pythons
from fuzzeval.sessions.store.lock import Lock
from fuzzeval.sessions.store.session import Store
from fuzzeval.sessions.store.work_queue import WorkQueue
from fuzzeval.sessions.work.coordinator import Workers, coordinate
from fuzzeval.sessions.workers import forking
from fuzzeval.sessions.workers.cores import usable_cores
from fuzzeval.sessions.workers.garbage import collect_seldom
from fuzzeval.sessions.workers.isolation import choose_isolation
from fuzzeval.sessions.workers.log import general_log_path
from fuzzeval.sessions.workers.pool import Pool


def share_of_cores() -> int:
    """torchrun, accelerate and DeepSpeed start a trainer for each GPU, and they all ask for rewards at once."""
    trainers = os.environ.get("LOCAL_WORLD_SIZE", "")
    return -(-usable_cores() // max(1, int(trainers) if trainers.isdecimal() else 1))


def _serve(calls: Calls, options: Options) -> None:
    jobs = options.jobs or share_of_cores()
    with ExitStack() as stack:
        suites: Suites
        if options.session:
            from fuzzeval.sessions.rewards.recording import SessionSuites

            store = stack.enter_context(Store.create(options.session))
            WorkQueue(store).set_isolation(choose_isolation(options.isolation, store.overview().isolation))
            suites = SessionSuites(store, options)
            stack.enter_context(Lock.join_rewards(store.folder))
            pool = Workers(store.chosen_isolation, jobs).open_pool(store)
        else:
            suites = CachedSuites(options)
            pool = Pool(jobs, choose_isolation(options.isolation), general_log_path(), options.python)
        calls.listen(pool)
        coordinate(pool, RewardWork(calls, suites, jobs), calls.check_trainer)


def main(descriptor: str, options_json: str) -> None:
    collect_seldom()
    forking.allow()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    os.set_inheritable(int(descriptor), False)
    control, options = socket.socket(fileno=int(descriptor)), Options(*json.loads(options_json))
    control.setblocking(True)
    calls = Calls(control)
    if options.python:
        os.environ[pythons.VARIABLE] = options.python
    try:
        _serve(calls, options)
    except (InputError, SandboxError) as error:
        calls.fail(error)
    except Exception as error:
        traceback.print_exc()
        where = f"The traceback is in {general_log_path()}."
        calls.fail(SandboxError(f"FuzzEval failed: {type(error).__name__}: {error}. {where}"))


if __name__ == "__main__":
    main(*sys.argv[1:])
