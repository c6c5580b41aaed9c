"""The one parallel map: in this process, on local workers, or on a Dask cluster.

Workers are sent all that they need, so they share neither the caller's files nor its cache.
"""

import pickle
import secrets
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from itertools import chain
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np

from contrafact.support.arrays import Array
from contrafact.support.errors import ContrafactError, RequestError
from contrafact.support.progress import Listener, collecting_notices, listening, notify, track

_WORTH_WORKERS_SECONDS = 5.0
_TRIAL_SECONDS = 0.3
_CONNECTING_SECONDS = 10


class _Workers(NamedTuple):
    jobs: int | None = None
    cluster: str | None = None


class _Outcome(NamedTuple):
    result: Any
    error: ContrafactError | None
    notices: list[str]


_workers: ContextVar[_Workers] = ContextVar("workers", default=_Workers())  # noqa: B039
#: A worker's last function, kept with all that it has prepared from one item to the next.
_unpacked = threading.local()


@contextmanager
def workers(jobs: int | None = None, cluster: str | None = None) -> Iterator[None]:
    """Choose where batch work runs inside the block. The results do not depend on it.

    By default every core is used once the work looks long enough to repay starting workers.
    `jobs` fixes their number, and `cluster` is the address of a Dask scheduler. With neither,
    the choice of an enclosing block stands.
    """
    if jobs is not None and jobs < 1:
        raise RequestError(f"--jobs must be 1 or more, not {jobs}.")
    token = _workers.set(_Workers(jobs, cluster) if jobs or cluster else _workers.get())
    try:
        yield
    finally:
        _workers.reset(token)


def thread_count(most: int) -> int:
    """How many threads, up to `most`, may share work that is too fine for `parallel_map`."""
    return min(_workers.get().jobs or most, most)


def both[T, R](first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    """The results of two functions, on two threads if allowed. The first reports no progress."""
    if thread_count(2) < 2:
        return first(), second()
    with ThreadPoolExecutor(1) as thread:
        pending, result = thread.submit(first), second()
        return pending.result(), result


@contextmanager
def meanwhile(errand: Callable[[], object]) -> Iterator[None]:
    """If a core is spare, run an errand on it during the block. Its result is not wanted."""
    import joblib

    if min(thread_count(2), _cores()) < 2:
        yield
        return
    with _on_this_machine(2) as parallel, _dropping(parallel([joblib.delayed(errand)()])) as done:
        yield
        list(done)


def parallel_map[T, R](
    function: Callable[[T], R],
    items: Iterable[T],
    label: str,
    *,
    first_here: bool = False,
    total: int = 0,
) -> Iterator[R]:
    """Yield `function(item)` in order, with progress. Workers' notices and errors are passed on.

    `function` is sent to each worker once, so bind shared data to it with `partial`. With
    `first_here` this process does the first item, and the tables that it fits are sent as well.
    Items that are made only as they are needed have no length, so give their `total`.
    """
    total = length_hint(items, total)
    return track(_map(function, iter(items), total, _workers.get(), first_here), label, total)


def _map[T, R](
    function: Callable[[T], R], items: Iterator[T], total: int, setting: _Workers, first_here: bool
) -> Iterator[R]:
    spent = 0.0
    for done, item in enumerate(items):
        left = total - done
        slow = spent > _TRIAL_SECONDS and spent / (done - 1) * left > _WORTH_WORKERS_SECONDS
        count = min(setting.jobs or (_cores() if slow else 1), left)
        if (setting.cluster or count > 1) and (done or not first_here):
            yield from _map_on_workers(function, chain([item], items), count, setting.cluster)
            return
        started = time.perf_counter()
        result = function(item)
        if done:  # The first item pays for imports and tables, so it says nothing of the rest.
            spent += time.perf_counter() - started
        yield result


def _cores() -> int:
    import joblib

    return int(joblib.cpu_count())


def _map_on_workers[T, R](
    function: Callable[[T], R], items: Iterable[T], count: int, cluster: str | None
) -> Iterator[R]:
    import cloudpickle
    import joblib

    # joblib hands an array to each worker once, however many tasks it is an argument of.
    packed = np.frombuffer(cloudpickle.dumps(function), dtype=np.uint8)
    run, name = joblib.delayed(_run), secrets.token_hex(16)
    with (
        _on_cluster(cluster) if cluster else _on_this_machine(count) as parallel,
        _dropping(parallel(run(name, packed, item) for item in items)) as outcomes,
    ):
        for result, error, notices in outcomes:
            for notice in notices:
                notify(notice)
            if error is not None:
                raise error
            yield result


@contextmanager
def _dropping[R](results: Generator[R]) -> Iterator[Iterator[R]]:
    """Stop the work on any results that the block does not take."""
    try:
        yield results
    finally:
        with warnings.catch_warnings(action="ignore"):
            results.close()


def _run(name: str, packed: Array, item: object) -> _Outcome:
    """Do one item. An error is returned, so that the results before it still arrive."""
    if getattr(_unpacked, "name", None) != name:
        _unpacked.function, _unpacked.name = pickle.loads(packed.data), name
    with workers(jobs=1), listening(Listener()), collecting_notices() as notices:
        try:
            return _Outcome(_unpacked.function(item), None, notices)
        except ContrafactError as error:
            return _Outcome(None, error, notices)


@contextmanager
def _on_this_machine(count: int) -> Iterator[Any]:
    import joblib

    # Ctrl-C reaches every process of the terminal. The caller answers it, and ends the workers.
    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    try:
        yield joblib.Parallel(count, "loky", return_as="generator", **deaf)
    except BrokenExecutor as error:
        raise RequestError(
            "A worker process died, perhaps for want of memory. Try again with fewer --jobs."
        ) from error


@contextmanager
def _on_cluster(address: str) -> Iterator[Any]:
    import joblib

    try:
        import distributed
    except ImportError as error:
        raise RequestError("--cluster needs Dask. Install the `cluster` extra.") from error
    try:
        distributed.comm.get_address_host_port(address)  # A client that fails at this hangs later.
        client = distributed.Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RequestError(f"No Dask scheduler answers at {address}. Check --cluster.") from error
    with client:
        _check_workers(client, address)
        with joblib.parallel_config(backend="dask", client=client):
            parallel = joblib.Parallel(-1, return_as="generator")
        try:
            yield parallel
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise RequestError(
                f"The cluster at {address} lost the work. Check its workers, and try again."
            ) from error


def _check_workers(client: Any, address: str) -> None:
    """Results are the same only if the workers have the same release."""

    def get_version() -> str:
        """Nested so that it is pickled by value, and runs on a worker of any release."""
        return str(import_module("contrafact").__version__)

    try:
        client.wait_for_workers(1, timeout=_CONNECTING_SECONDS)
    except TimeoutError as error:
        raise RequestError(f"The scheduler at {address} has no workers. Start some.") from error
    ours = get_version()
    for worker, theirs in client.run(get_version, on_error="return").items():
        if theirs != ours:
            raise RequestError(f"The worker {worker} needs contrafact {ours}. Install it there.")
