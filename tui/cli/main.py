"""The entry point: it picks the command, and turns whatever stops it into a message and an exit status."""

from __future__ import annotations

import errno
import gc
import os
import signal
import sys
import traceback
from collections.abc import Sequence

import click

from fuzzeval.engine.errors import InputError
from fuzzeval.engine.files import protected
from fuzzeval.sandbox.errors import SandboxError
from fuzzeval.sandbox.host_limits import shortfall
from fuzzeval.sessions.workers import forking
from fuzzeval.sessions.workers.cluster import ClusterError
from fuzzeval.sessions.workers.garbage import collect_seldom
from fuzzeval.tui.cli import options, streams
from fuzzeval.tui.cli.commands import COMMANDS, COMPLETING, command_named
from fuzzeval.tui.cli.exits import Exit
from fuzzeval.tui.cli.output import tell
from fuzzeval.tui.cli.shortages import OutOfCpuTime, explain


def main() -> None:
    collect_seldom()
    streams.prepare()
    # Nothing here multiplies matrices, and a thread and a buffer for each core can pass a limit as NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A batch system's stop is as safe as Ctrl+C.
    signal.signal(signal.SIGXCPU, _stop_once)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
        signal.signal(signal.SIGHUP, _stop_once)
    forking.allow()
    status = execute(sys.argv[1:])
    streams.finish()
    gc.freeze()  # On its way out, Python would search every object for garbage several times.
    sys.exit(status)


def _stop_once(number: int, _: object) -> None:
    """Stop at the first signal and ignore its repeats, which would cut the clean-up short."""
    signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt if number == signal.SIGHUP else OutOfCpuTime


def execute(arguments: Sequence[str]) -> int:
    protected.forget_all()
    try:
        return _dispatch(list(arguments))
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.UsageError as error:
        is_positional = isinstance(error, click.NoSuchOption) and error.option_name == "--session"
        takes_one = error.ctx and any(parameter.name == "session" for parameter in error.ctx.command.params)
        said = "Give the session's folder first, without --session." if is_positional and takes_one else ""
        tell(f"Error: {said or error.format_message()}")
        tell(f"Try '{error.ctx.command_path if error.ctx else 'fuzzeval-tui'} --help'.")
        return Exit.BAD_INPUT
    except InputError as error:
        _tell_with_notes(f"Error: {error}", error)
        return Exit.BAD_INPUT
    except ClusterError as error:
        _tell_with_notes(f"Error: {error}", error)
        return Exit.FAULT
    except SandboxError as error:
        _tell_with_notes(
            f"Error: {error}\n`fuzzeval-tui doctor` tests the sandbox, lists the toolchains and says what to install.",
            error,
        )
        return Exit.FAULT
    except KeyboardInterrupt as interrupt:
        _tell_with_notes("Interrupted.", interrupt)
        return Exit.INTERRUPTED
    except BrokenPipeError:
        return Exit.OK
    except (Exception, OutOfCpuTime) as error:
        if shortage := explain(error):
            _tell_with_notes(f"Error: {shortage[0]}", error)
            return shortage[1]
        if isinstance(error, OSError) and error.errno == errno.EIO and streams.stdout_has_hung_up():
            return Exit.OK
        _tell_with_notes(f"Error: FuzzEval failed: {type(error).__name__}: {error}\n{_log_traceback(error)}", error)
        return Exit.FAULT


def _dispatch(arguments: list[str]) -> int:
    if instruction := os.environ.get(COMPLETING):
        from fuzzeval.tui.cli.commands.completion import complete

        return complete(instruction)
    name = arguments.pop(0) if arguments and arguments[0] in COMMANDS else ""
    command = command_named(name)
    with command.make_context(f"fuzzeval-tui {name}".strip(), arguments, help_option_names=["-h", "--help"]) as context:
        if ("isolation" in context.params or name in ("doctor", "report")) and (low := shortfall()):
            tell(f"Warning: {low}")
        options.use_python(context.params)
        return command.invoke(context) or Exit.OK


def _tell_with_notes(message: str, error: BaseException) -> None:
    tell("\n".join([message, *getattr(error, "__notes__", ())]))


def _log_traceback(error: BaseException) -> str:
    from fuzzeval.sessions.workers.log import general_log_path, log

    log(general_log_path(), "".join(traceback.format_exception(error)))
    return f"The traceback is in {general_log_path()}."
