"""Notices and progress, sent to whoever is listening: a terminal, the studio or the log."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Listener:
    """Receives notices and progress. This one logs notices and ignores progress."""

    def notice(self, text: str) -> None:
        """Something that the user should know about the result."""
        logging.getLogger("contrafact").warning(text)

    def progress(self, label: str, done: int, total: int) -> None:
        """A step of long work is done. Raise `CancelledError` here to stop the work."""


_listener: ContextVar[Listener] = ContextVar("listener", default=Listener())  # noqa: B039


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send this thread's notices and progress to `listener` inside the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class _Collector(Listener):
    def __init__(self, outer: Listener) -> None:
        self.outer = outer
        self.notices: list[str] = []

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)

    def progress(self, label: str, done: int, total: int) -> None:
        self.outer.progress(label, done, total)


@contextmanager
def collecting_notices() -> Iterator[list[str]]:
    """Gather the block's notices in a list instead of passing them on."""
    collector = _Collector(_listener.get())
    with listening(collector):
        yield collector.notices


def notify(text: str) -> None:
    """Tell the user something about the result."""
    _listener.get().notice(text)


def track[T](items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield the items, reporting progress. Long loops do this so that they can be cancelled."""
    listener = _listener.get()
    listener.progress(label, 0, total)
    done = 0
    for done, item in enumerate(items, 1):
        yield item
        listener.progress(label, done, total)
    if done < total:
        listener.progress(label, total, total)
