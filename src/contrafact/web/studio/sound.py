"""Sound is made in a second process: the synthesiser holds Python's lock, and would stall all."""

import asyncio
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib import import_module

from starlette.requests import Request

from contrafact.api.writing import encode
from contrafact.score import Score
from contrafact.support.errors import CancelledError, WriteError


class Synthesiser:
    """Makes one sound at a time. Unless `apart`, it does so on a thread of this process."""

    def __init__(self, *, apart: bool) -> None:
        self._apart = apart
        self._turn = asyncio.Lock()
        self._pool: ProcessPoolExecutor | None = None

    def start(self) -> None:
        """Start the process, ahead of the first sound."""
        if self._apart:
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _settle_in)
            self._pool.submit(int)  # A pool starts its process when it is first given work.

    def stop(self) -> None:
        """End the process, once the sound in hand is made."""
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)

    async def encode(self, score: Score, suffix: str, request: Request) -> bytes:
        """A sound file, unless the client has gone by the time that its turn comes."""
        async with self._turn:
            if await request.is_disconnected():
                raise CancelledError("Cancelled.")
            loop = asyncio.get_running_loop()
            try:
                return await loop.run_in_executor(self._pool, encode, score, suffix)
            except BrokenProcessPool as error:
                self.start()
                raise WriteError(
                    "The synthesiser stopped. Try again, or with fewer bars."
                ) from error


def _settle_in() -> None:
    """Leave Ctrl+C to the server, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    import_module("contrafact.render.audio")


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
