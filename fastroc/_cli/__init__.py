"""The command line. Each command is `command` in its own module, and imports the library only when it runs."""

import atexit
import gc
import os
import sys
import warnings
from importlib import import_module
from typing import NoReturn

import click

from .. import __version__
from .._base.text import printable
from .._base.uris import scrubbed
from ..errors import InfiniteLossWarning, InputError, UndefinedWarning

COMMANDS = ("demo", "evaluate", "threshold", "curve", "compare", "classes", "matrix", "report")


class _Commands(click.Group):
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


def _fail(message: object, status: int = 2) -> NoReturn:
    click.echo(f"error: {printable(message)}", err=True)
    sys.exit(status)


def main() -> None:
    # Start-up and exit are much of a short run. Idle BLAS threads would spin, and the collector would walk every
    # object that the imports make, many times over.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    warnings.simplefilter("ignore", UndefinedWarning)  # The summary says it in its own words.
    warnings.simplefilter("once", InfiniteLossWarning)
    warnings.formatwarning = lambda message, *_, **__: f"warning: {printable(message)}\n"
    for name in "stdin", "stdout", "stderr":
        if (stream := getattr(sys, name)) is None:  # Closed by whoever started the program.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
        elif name != "stdin" and hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = program.main(prog_name="fastroc", standalone_mode=False)
    except SystemExit as error:  # Click and Rich exit with 1 on a closed pipe, which would read as a rule not met.
        status = 141 if error.code == 1 else error.code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        _fail(f"{scrubbed(error.format_message())} See --help.")
    except (InputError, ImportError) as error:
        _fail(error)
    except MemoryError:
        _fail("out of memory: give a lower --memory-limit, so that more goes to disk")
    except click.Abort:
        _fail("interrupted", 130)
    except OSError as error:  # Standard output, since the library names its own files.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        _fail(error)
    sys.exit(status)
