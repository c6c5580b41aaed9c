"""The `contrafact` command: finds the commands, and turns errors into short messages."""

import atexit
import errno
import gc
import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from contrafact import __version__
from contrafact.cli import commands
from contrafact.cli.terminal import Terminal, say
from contrafact.support.errors import ContrafactError
from contrafact.support.progress import listening

_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"contrafact {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Learn a style from a few dozen scores, and compose new music in the form of a template."""


def build_app() -> typer.Typer:
    """The application, with every module of `commands` registered."""
    app = typer.Typer(
        callback=_root,
        context_settings={"help_option_names": ["-h", "--help"]},
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}").register(app)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run the command line, and exit."""
    if arguments is None:
        _collect_garbage_seldom()
    _make_streams_safe()
    try:
        sys.exit(_run(arguments))
    except ContrafactError as error:
        say(f"Error: {error}")
    except MemoryError:
        say("Error: There is not enough memory. Try fewer bars, pieces or --jobs.")
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC):
            raise
        sys.stdout = io.StringIO()  # Or Python would try the old one again as it exits.
        if error.errno == errno.ENOSPC:
            say("Error: The disk is full. Make room, and try again.")
    sys.exit(1)


def _run(arguments: list[str] | None) -> int | str | None:
    """The exit status, once all that was printed has been sent."""
    status: int | str | None = 0
    try:
        with Terminal() as terminal, listening(terminal):
            build_app()(arguments, prog_name="contrafact")
    except SystemExit as stop:
        status = stop.code
    except KeyboardInterrupt:
        status = _INTERRUPTED
    if status == _INTERRUPTED:
        say("Stopped.")
    sys.stdout.flush()
    return status


def _collect_garbage_seldom() -> None:
    """Searching the objects that imports leave, and again at exit, took a quarter of a command."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _make_streams_safe() -> None:
    """Printing must not fail because a stream is closed, or lacks a letter of some name."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
