"""What the commands print: reports on standard output, progress and notices on standard error."""

import json
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Self, TextIO

lazy from rich.progress import Progress, TaskID

from contrafact.support.progress import Listener

_QUIET_SECONDS = 0.4
_LOG_EVERY_SECONDS = 5.0


class Terminal(Listener):
    """Shows a bar for work that takes a while; in a log, a line now and then."""

    def __init__(self) -> None:
        self._due: dict[str, float] = {}
        self._tasks: dict[str, TaskID] = {}
        self._bars: Progress | None = None
        self._said: set[str] = set()

    def notice(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            say(text)

    def progress(self, label: str, done: int, total: int) -> None:
        now = time.monotonic()
        if done >= total:
            self._finish(label)
        elif now < self._due.setdefault(label, now + _QUIET_SECONDS):
            return
        elif sys.stderr.isatty():
            self._draw(label, done, total)
        else:
            self._due[label] = now + _LOG_EVERY_SECONDS
            say(f"{label}: {done} of {total}")

    def _draw(self, label: str, done: int, total: int) -> None:
        from rich.console import Console
        from rich.markup import escape

        if self._bars is None:
            console = Console(stderr=True)
            self._bars = Progress(console=console, transient=True, redirect_stdout=False)
            self._bars.start()
        if label not in self._tasks:
            self._tasks[label] = self._bars.add_task(escape(label), total=total)
        self._bars.update(self._tasks[label], completed=done)

    def _finish(self, label: str) -> None:
        self._due.pop(label, None)
        if self._bars is not None and label in self._tasks:
            self._bars.remove_task(self._tasks.pop(label))
            if not self._tasks:
                self._bars.stop()
                self._bars = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for label in list(self._tasks):
            self._finish(label)


def say(text: str, stream: TextIO | None = None) -> None:
    """Print a message, by default on standard error. Names in it cannot steer the terminal."""
    print("\n".join(map(_printable, text.split("\n"))), file=stream or sys.stderr)


def print_json(document: object) -> None:
    """Print one JSON document. Fractions become strings such as `3/2`."""
    print(json.dumps(document, indent=2, default=str, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print aligned columns, after a title if there is one."""
    cells = [list(header), *([_printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    if title:
        print(f"\n{_printable(title)}")
    for row in cells:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def _printable(cell: object) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in str(cell))
