"""A reward function in a trainer that forks, has threads, is killed, or loses some of its processes."""

import asyncio
import gc
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from fuzzeval.sessions.api import InputError, Reward, SandboxError, compute_score
from fuzzeval.sessions.rewards.coordinator import share_of_cores
from fuzzeval.sessions.workers.cores import usable_cores

RIGHT = "def clamp(n):\n    return min(max(n, 0), 10)\n"
SLEEPS_S = 0.6


def rewards_of(reward, mark=0):
    completions = [f"{RIGHT}_ = {mark}\n", f"def clamp(n):\n    return {mark}\n"]
    return reward(completions=completions, task_id=["own/clamp"] * 2)


def test_threads_share_a_reward(reward):
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda mark: rewards_of(reward, mark), range(32))) == [[1.0, 0.0]] * 32


def test_a_pickled_copy_works_from_another_folder(rows, tmp_path, monkeypatch):
    (tmp_path / "tasks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    monkeypatch.chdir(tmp_path)
    with Reward("tasks.jsonl", fuzz=False) as reward:
        assert rewards_of(reward) == [1.0, 0.0]
        pickled = pickle.dumps(reward)
    monkeypatch.chdir("/")
    with pickle.loads(pickled) as copy:
        assert rewards_of(copy) == [1.0, 0.0]
    assert pickle.loads(pickle.dumps(compute_score)) is compute_score


def test_forks_use_a_reward_and_their_end_leaves_it_working(reward):
    def in_fork(mark):
        is_right = rewards_of(reward, mark) == [1.0, 0.0]
        reward.close()
        sys.exit(not is_right)

    assert rewards_of(reward) == [1.0, 0.0]
    before = psutil.Process().children()
    forks = [multiprocessing.get_context("fork").Process(target=in_fork, args=(100 + mark,)) for mark in range(3)]
    for fork in forks:
        fork.start()
    for fork in forks:
        fork.join()
    assert [fork.exitcode for fork in forks] == [0, 0, 0]
    assert rewards_of(reward, 200) == [1.0, 0.0]
    assert psutil.Process().children() == before


@pytest.mark.parametrize("ending", ["close", "forget"])
def test_no_process_outlives_a_reward(rows, started_since, survivors, ending):
    reward = Reward(rows, fuzz=False, jobs=1)
    assert started_since() == []
    assert rewards_of(reward) == [1.0, 0.0]
    assert len(started := started_since()) > 2
    if ending == "close":
        reward.close()
    else:
        del reward
        gc.collect()
    assert survivors(started) == []


def test_no_process_outlives_a_killed_trainer_whose_fork_lives_on(rows, eventually, survivors):
    script = f"""
        import os, sys
        from fuzzeval.sessions.api import Reward
        reward = Reward({rows!r}, fuzz=False, jobs=1)
        reward(completions=[{RIGHT!r}], task_id=["own/clamp"])
        if fork := os.fork():
            print(fork, flush=True)
        sys.stdin.read()
    """
    with subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(script)], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as trainer:
        fork = int(trainer.stdout.readline())
        started = [one for one in psutil.Process(trainer.pid).children(recursive=True) if one.pid != fork]
        trainer.kill()
        assert len(started) > 2
        eventually(lambda: not survivors(started))


def sleeping_program(started):
    """The process of a program that has named itself, with its ancestors up to the coordinator."""
    for process in started:
        with suppress(psutil.Error):
            if process.name() == "sleeping":
                return [process, *(one for one in process.parents() if one in started)]
    return None


NAMES_ITSELF = f"import ctypes, time\nctypes.CDLL(None).prctl(15, b'sleeping')\ntime.sleep({SLEEPS_S})\n"


def test_killing_any_process_changes_no_reward(rows, started_since, eventually):
    with Reward(rows, target=60, jobs=1) as reward, ThreadPoolExecutor(1) as thread:
        # The program, its warm interpreter, the worker, the coordinator, and what started the jail.
        for victim in (0, 1, -2, -1, -3):
            slow = f"def clamp(n, first=[{victim}]):\n    if first and first.pop() < 9:\n"
            slow += f"{textwrap.indent(NAMES_ITSELF, ' ' * 8)}    return min(max(n, 0), 10)\n"
            asked = thread.submit(reward, completions=[slow, RIGHT, "def clamp(n): 0"], task_id=["own/clamp"] * 3)
            eventually(lambda: sleeping_program(started_since()))[victim].kill()
            assert asked.result() == [1.0, 1.0, 0.0], victim


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_killing_a_whole_program_changes_no_score(started_since, eventually, number):
    truth = {"inputs": ["2\n"], "outputs": ["4\n"]}
    with ThreadPoolExecutor(1) as thread:
        asked = thread.submit(
            compute_score, "own", f"{NAMES_ITSELF}print(2 * int(input()))  # {number:d}", truth, jobs=1
        )
        eventually(lambda: sleeping_program(started_since()))[0].send_signal(number)
        assert asked.result() == {"score": 1.0, "passed_share": 1.0}


def test_a_machine_with_no_jail_raises_and_gives_no_reward(rows, monkeypatch, started_since):
    monkeypatch.setenv("PATH", os.devnull)
    with Reward(rows, isolation="bubblewrap") as reward, pytest.raises(SandboxError, match="bubblewrap"):
        rewards_of(reward)
    with pytest.raises(SandboxError, match="bubblewrap"):
        compute_score("own", "print(1)", {"inputs": [""], "outputs": ["1"]}, isolation="bubblewrap", no_verdict=0)


def test_slow_programs_of_one_task_run_side_by_side(rows, started_since, eventually):
    def sleepers():
        return sum(bool(sleeping_program([process])) for process in started_since())

    waiting = NAMES_ITSELF.replace(f"sleep({SLEEPS_S})", "sleep(1.5)")
    slow = [f"def clamp(n):\n{textwrap.indent(waiting, '    ')}    raise ValueError({number})\n" for number in (1, 2)]
    completions = [*slow, *(f"{RIGHT}_ = {number}\n" for number in range(20))]
    with Reward(rows, fuzz=False, jobs=2) as reward, ThreadPoolExecutor(1) as thread:
        rewards_of(reward)
        asked = thread.submit(reward, completions=completions, task_id=["own/clamp"] * len(completions))
        eventually(lambda: sleepers() == 2)
        assert asked.result() == [0.0] * 2 + [1.0] * 20


def test_the_trainers_of_one_machine_divide_its_cores(monkeypatch):
    assert share_of_cores() == usable_cores()
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(2 * usable_cores()))
    assert share_of_cores() == 1


async def test_a_call_that_is_cancelled_or_closed_starts_nothing_again(rows, started_since, eventually):
    slow = [f"def clamp(n):\n{textwrap.indent(NAMES_ITSELF, '    ')}    return {number}\n" for number in range(200)]
    with Reward(rows, fuzz=False, jobs=1) as reward:
        asked = asyncio.create_task(reward.acall(completions=slow, task_id=["own/clamp"] * 200))
        await asyncio.to_thread(eventually, lambda: sleeping_program(started_since()))
        asked.cancel()
        assert await asyncio.wait_for(reward.acall(completions=[RIGHT], task_id=["own/clamp"]), 60) == [1.0]
        asked = asyncio.create_task(reward.acall(completions=slow, task_id=["own/clamp"] * 200))
        await asyncio.to_thread(eventually, lambda: sleeping_program(started_since()))
    with pytest.raises(InputError, match="closed"):
        await asked
    assert started_since() == []
