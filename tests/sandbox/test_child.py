import ctypes
import errno
import os
import signal

import pytest

from fuzzeval.sandbox.errors import Cause, ChildStopped
from fuzzeval.sandbox.inside import kernel


@pytest.fixture
def stop(ask):
    def stop(child, source, **limits):
        with pytest.raises(ChildStopped) as caught:
            ask(child, source, **limits)
        assert child.usage().processes == 0
        return caught.value

    return stop


def test_large_messages_cross_in_both_directions(server):
    with server.spawn("shell:echo") as child:
        child.send(["é\ud800" * 200_000, 2**80, None])
        assert child.receive(cpu_s=20, wall_s=20) == ["é\ud800" * 200_000, 2**80, None]


def test_send_does_not_wait_for_a_child_that_never_reads(child, stop):
    child.send(("time.sleep(60)", {}))
    child.send(bytes(5 << 20))
    assert stop(child, "", wall_s=0.1).cause == Cause.WALL


@pytest.mark.parametrize(
    "source, detail",
    [
        ("exit()", "exited with status 0"),
        ("os._exit(7)", "exited with status 7"),
        ("import ctypes; ctypes.string_at(0)", "killed by SIGSEGV"),
        ("os.fork() and os._exit(2); time.sleep(60)", "exited with status 2"),
    ],
)
def test_a_death_is_described_and_the_marker_survives(child, stop, source, detail):
    stopped = stop(child, f"link.mark(b'a longer one'); link.mark(b'input'); {source}")
    assert (stopped.cause, stopped.detail) == (Cause.EXITED, detail)
    child.send("ignored")
    child.close()
    assert child.marker() == b"input"


def test_messages_sent_before_death_arrive(child, ask, stop, eventually):
    assert ask(child, "link.send(1); link.send(2); os._exit(0)") == 1
    eventually(lambda: child.usage().processes == 0)
    child.output()
    assert ask(child, "") == 2
    assert stop(child, "").cause == Cause.EXITED


def test_an_entry_that_raises_leaves_its_traceback(server, stop):
    with server.spawn("shell:crash") as child:
        assert stop(child, "").detail == "exited with status 1"
        assert "ValueError: from the entry" in child.output()


def test_a_long_marker_is_truncated(child, ask):
    ask(child, "link.mark(b'x' * 100_000)")
    assert child.marker() == b"x" * 65536


@pytest.mark.parametrize(
    "source, limits, cause",
    [
        ("sum(range(10**15))", {"cpu_s": 0.05}, Cause.CPU),
        ("while True: link.mark(b'')", {"total_cpu_s": 0.1}, Cause.CPU),
        ("while True: os.wait() if os.fork() else os._exit(sum(range(10**5)) & 0)", {"total_cpu_s": 0.1}, Cause.CPU),
        ("os.closerange(0, 99); time.sleep(60)", {"wall_s": 0.1}, Cause.WALL),
        (f"os.kill(os.getpid(), {signal.SIGSTOP})", {"wall_s": 0.1}, Cause.WALL),
        ("time.sleep(60)", {"on_poll": lambda: False}, Cause.CANCELLED),
        ("os.write(link._fd, b'not a message')", {}, Cause.PROTOCOL),
        ("os.write(link._fd, (1).to_bytes(8, 'little') + b'{')", {}, Cause.PROTOCOL),
        ("os.write(link._fd, (10**5).to_bytes(8, 'little') + b'[' * 10**5)", {}, Cause.PROTOCOL),
        ("result = 'x' * (9 << 20)", {}, Cause.PROTOCOL),
    ],
)
def test_a_child_is_stopped(child, stop, source, limits, cause):
    assert stop(child, source, **limits).cause == cause


def test_a_child_that_keeps_talking_still_meets_its_total(child):
    child.send(("while True: link.send(sum(range(10**4)))", {}))
    with pytest.raises(ChildStopped, match="in total"):
        for _ in range(10**6):
            child.receive(cpu_s=20, wall_s=20, total_cpu_s=0.1)


def test_marks_restart_the_clocks(servers, ask):
    source = "while time.process_time() < 0.5: link.mark(b'')"
    with servers("none").spawn("shell:serve") as child:
        assert ask(child, source, cpu_s=0.2) == "ok"


def test_waiting_for_a_core_is_not_wall_time(servers, ask):
    """The child needs 0.15 s of a core that it shares with five rivals."""
    source = """
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        started = time.monotonic()
        for _ in range(5):
            if not os.fork():
                while True: pass
        while time.process_time() < 0.15: pass
        result = time.monotonic() - started
    """
    with servers("none").spawn("shell:serve") as child:
        assert ask(child, source, wall_s=0.4) > 0.4


def test_output_is_cut_off_and_a_flood_is_not_punished(child, ask):
    ask(child, "print('out', end=''); sys.stdout.flush(); print('err', file=sys.stderr)")
    assert child.output() == "outerr\n"
    assert ask(child, "for _ in range(2000): print('x' * 9999)") == "ok"
    child.close()
    assert child.output() == ("outerr\n" + ("x" * 9999 + "\n") * 2)[: 16 << 10]


def test_memory_is_bounded_in_each_process_and_in_all(child, ask, stop):
    assert ask(child, "bytes(100 << 20)") == "ok"
    assert ask(child, "bytes(500 << 20)") == "raised MemoryError"
    source = "held = b'x' * (60 << 20); os.fork(); os.fork(); os.fork(); time.sleep(60)"
    assert stop(child, source).detail == "used more than 400 MiB of memory"


def test_processes_are_bounded(child, ask):
    source = """
        for _ in range(40):
            if not os.fork(): time.sleep(60)
        time.sleep(60)
    """
    try:
        assert ask(child, source) == "raised BlockingIOError"
        assert child.usage().processes == 16
    except ChildStopped as stopped:  # where the child shares the user's uid, the watchdog enforces the limit
        assert os.getuid() != 0
        assert "more than 16 processes" in stopped.detail


def test_files_and_scratch_are_bounded(child, ask):
    assert ask(child, "open('a', 'wb').write(bytes(3 << 20))") == "ok"
    assert ask(child, "open('a', 'wb').write(bytes(5 << 20))") == "raised OSError"
    try:
        answer = ask(child, "for n in range(8): open(str(n), 'wb').write(bytes(3 << 20))\ntime.sleep(60)")
        assert answer == "raised OSError"
    except ChildStopped as stopped:
        assert "scratch" in stopped.detail


def test_limits_cannot_be_raised(child, ask):
    assert ask(child, "import resource as r; r.setrlimit(r.RLIMIT_AS, (-1, -1))") == "raised ValueError"
    assert ask(child, "import resource as r; result = r.getrlimit(r.RLIMIT_CORE)") == [0, 0]


def test_usage_includes_a_daemon(child, ask, eventually):
    source = """
        if not os.fork():
            os.setsid()
            if not os.fork():
                held = b'x' * (50 << 20)
                while time.process_time() < 0.1: pass
                time.sleep(60)
            os._exit(0)
        os.wait()
    """
    ask(child, source)
    eventually(lambda: (usage := child.usage()).cpu_s >= 0.08 and usage.memory_mib > 50 and usage.processes == 2)


def test_moving_output_is_tried_again_after_a_signal(monkeypatch):
    real, (pipe, pipe_in), memory = kernel.libc.splice, os.pipe(), kernel.memory_file()

    def interrupted_once(*_):
        monkeypatch.setattr(kernel.libc, "splice", real)
        ctypes.set_errno(errno.EINTR)
        return -1

    monkeypatch.setattr(kernel.libc, "splice", interrupted_once)
    os.write(pipe_in, b"last words")
    assert kernel.splice(pipe, memory, 100) == 10
    assert os.pread(memory, 100, 0) == b"last words"
    for descriptor in (pipe, pipe_in, memory):
        os.close(descriptor)
