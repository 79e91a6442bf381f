import os
import pty
import select
from pathlib import Path

import pytest

from fuzzeval.sessions.store.session import Store
from tests.faults.world import ENDLESS, VERIFY, write

TAKE_TERMINAL = "import fcntl, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0)"


@pytest.fixture
def close_terminal(spawn, monkeypatch):
    """Start a command on a terminal, and close that once some text is drawn. Only a controlling one sends SIGHUP."""
    monkeypatch.setenv("TERM", "xterm")

    def run(line, drawn, *, controlling, then=()):
        ours, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        before = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)\n" + TAKE_TERMINAL * controlling
        process = spawn(line, before=before, start_new_session=True, **streams)
        os.close(theirs)
        seen = b""
        for typed, awaited in ((b"", drawn), *then):
            os.write(ours, typed)
            while awaited not in seen:
                assert select.select([ours], [], [], 120)[0], seen
                seen += os.read(ours, 65536)
        os.close(ours)
        return process

    return run


def state(session):
    with Store.open(session) as store:
        return store.overview().state


def logs():
    return "".join(
        path.read_text() for path in (*Path().glob("*/session.log"), *Path(os.environ["XDG_DATA_HOME"]).rglob("*.log"))
    )


def test_the_app_quits_and_stops_its_run_when_its_terminal_closes(close_terminal):
    app = close_terminal(f"tasks.jsonl --session=new {ENDLESS}", b"Own/0", controlling=True)
    assert (app.wait(120), state("new"), logs()) == (130, "stopped", "")


def test_the_app_quits_though_it_is_sent_no_hangup(close_terminal):
    assert (close_terminal("open S", b"Own/0", controlling=False).wait(120), logs()) == (130, "")


def test_a_typed_byte_that_is_not_utf_8_is_passed_over(close_terminal):
    app = close_terminal("open S", b"Own/0", controlling=True, then=[(b"\xff?", b"Close")])
    assert (app.wait(120), logs()) == (130, "")


def test_the_app_says_what_to_set_in_a_locale_without_utf_8(close_terminal, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    assert close_terminal("open S", b"LC_ALL=C.UTF-8", controlling=False).wait(120) == 2


def test_a_hangup_interrupts_a_headless_run(close_terminal):
    run = close_terminal(f"run tasks.jsonl --session=new {ENDLESS}", b"exec/s", controlling=True)
    assert (run.wait(120), state("new"), logs()) == (130, "stopped", "")


def test_a_run_that_is_sent_no_hangup_finishes_without_its_terminal(close_terminal):
    run = close_terminal("run tasks.jsonl --session=new --target=5 --out=out", b"to fuzz", controlling=False)
    assert (run.wait(120), state("new"), logs()) == (0, "finished", "")
    assert len(Path("out").read_text().splitlines()) == 2


def test_a_closed_pipe_costs_the_other_outputs_nothing(apart):
    write("examples.jsonl", [{"instruction": "", "response": "No code. " * 9999}] * 3)
    reader, writer = os.pipe()
    os.close(reader)
    line = f"{VERIFY} --session=V --rejected=- --unverified=/dev/stderr --tests-out=tests"
    done = apart(line, stdout=writer, stderr=writer)
    os.close(writer)
    assert (done.status, len(Path("tests").read_text().splitlines())) == (0, 3)


@pytest.mark.parametrize("line", ["export S --out=-", "run --session=S --out=-"])
def test_nothing_is_said_to_be_written_to_a_closed_pipe(apart, line):
    assert "Wrote" in apart(line).err
    reader, writer = os.pipe()
    os.close(reader)
    done = apart(line, stdout=writer)
    os.close(writer)
    assert done.status == 0 and "Wrote" not in done.err


def test_a_closed_pipe_does_not_turn_a_failed_check_into_a_pass(apart):
    Path("wrong.py").write_text("def f(items):\n    return None\n")
    reader, writer = os.pipe()
    os.close(reader)
    done = apart("replay S --task=Own/0 --file=wrong.py --reproduction=again.py", stdout=writer)
    assert apart("replay S --task=Own/0 --file=wrong.py --reproduction=-", stdout=writer).status == 1
    os.close(writer)
    assert done.status == 1 and "return None" in Path("again.py").read_text()


def test_streams_that_are_closed_from_the_start_are_not_mistaken_for_the_sessions_files(apart):
    before = Path("S/session.db").read_bytes()
    assert apart("export S --out=-", under=("sh", "-c", '"$@" <&- >&- 2>&-', "sh")).status == 0
    assert Path("S/session.db").read_bytes() == before
