"""The command line. Each command is `command` in its own module, and imports the library only when it runs."""

import atexit
import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import NoReturn

import click

from .. import __version__
from .._base.text import printable
from .._base.uris import scrubbed
from ..errors import InfiniteLossWarning, InputError, UndefinedWarning

COMMANDS = ("demo", "evaluate", "threshold", "curve", "compare", "classes", "matrix", "report", "warmup")

_BAD_INPUT = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141
_TERMINATED = 143
"""The last three are what a shell gives for SIGINT, SIGPIPE and SIGTERM."""


class _Terminated(BaseException):
    """SIGTERM has come."""


class _Commands(click.Group):
    """Imports a command's module when the command is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="fastroc")
def program() -> None:
    """Exact, fast evaluation of classifiers.

    Exit status: 0 done, 1 a --require not met, 2 bad input or usage.
    """


def main() -> None:
    """Run the program, and turn whatever stops it into one message and an exit status."""
    _shorten_start_and_exit()
    _set_up_warnings()
    _set_up_streams()
    sys.unraisablehook = _repeat_lost_signal
    try:
        with _unwinding_on_sigterm():
            status = program.main(prog_name="fastroc", standalone_mode=False)
    except _Terminated:
        _fail("terminated", _TERMINATED)
    except SystemExit as error:  # Click and Rich exit with 1 on a closed pipe, which would read as a gate not met.
        status = _PIPE_CLOSED if error.code == 1 else error.code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = _BAD_INPUT
    except click.ClickException as error:
        _fail(f"{scrubbed(error.format_message())} See --help.")
    except (InputError, ImportError) as error:
        _fail(error)
    except MemoryError:
        _fail("out of memory: give a lower --memory-limit, so that more goes to disk")
    except click.Abort:
        _fail("interrupted", _INTERRUPTED)
    except OSError as error:
        # The library reports its files as InputError, so this is standard output. Flushing it at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        _fail(error)
    sys.exit(status)


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """Make SIGTERM an exception, as Ctrl-C is, so that drafts and temporary files are removed on the way out."""

    def terminate(*_: object) -> None:
        if not isinstance(sys.exc_info()[1], _Terminated):  # A second signal must not cut the cleaning short.
            raise _Terminated

    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield  # Whoever started the program has decided what the signal does.
        return
    signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _repeat_lost_signal(lost: sys.UnraisableHookArgs) -> None:
    """A signal's exception is lost if it comes within a callback, and the compiler has many. So signal again, later."""
    number = {KeyboardInterrupt: signal.SIGINT, _Terminated: signal.SIGTERM}.get(lost.exc_type)
    if number is None:
        sys.__unraisablehook__(lost)
    else:
        threading.Timer(0.01, signal.raise_signal, [number]).start()


def _shorten_start_and_exit() -> None:
    """Keep idle BLAS threads from spinning, and the collector from walking every imported object many times over."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _set_up_warnings() -> None:
    warnings.simplefilter("ignore", UndefinedWarning)  # The summary says it in its own words.
    warnings.simplefilter("once", InfiniteLossWarning)
    warnings.formatwarning = lambda message, *_, **__: f"warning: {printable(message)}\n"


def _set_up_streams() -> None:
    """Stand in for streams that the caller closed, and escape what the output's encoding cannot write."""
    for name in "stdin", "stdout", "stderr":
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
        elif name != "stdin" and hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def _fail(message: object, status: int = _BAD_INPUT) -> NoReturn:
    click.echo(f"error: {printable(message)}", err=True)
    sys.exit(status)
