import os
import threading

import pytest

from contrafact.support import parallel
from contrafact.support.batch import Journal, Made, resumable_map, write_batch
from contrafact.support.errors import CancelledError, RequestError, SearchError, WriteError
from contrafact.support.parallel import both, meanwhile, parallel_map, workers
from contrafact.support.progress import Listener, collecting_notices, listening, notify


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_notices_and_errors_arrive_in_order(jobs):
    def square(number):
        notify(f"at {number}")
        if number == 30:
            raise SearchError("no square")
        return number**2

    results = []
    with workers(jobs), collecting_notices() as notices, pytest.raises(SearchError, match="square"):
        results.extend(parallel_map(square, range(50), "Squaring"))
    assert results == [number**2 for number in range(30)]
    assert notices == [f"at {number}" for number in range(31)]


def test_a_worker_keeps_its_function_and_gets_what_the_first_item_prepared():
    call_indices = iter(range(40))  # The state is pickled, which `itertools.count` cannot be.
    with workers(2):
        first, *others = parallel_map(
            lambda _: (os.getpid(), next(call_indices)), range(40), "Counting", first_here=True
        )
    assert first == (os.getpid(), 0)
    for worker in {pid for pid, _ in others}:
        seen = sorted(call for pid, call in others if pid == worker)
        assert worker != os.getpid()
        assert seen == list(range(1, len(seen) + 1))


def test_workers_start_unasked_only_for_long_work(monkeypatch):
    def processes():
        return set(parallel_map(lambda _: os.getpid(), range(8), "Asking"))

    monkeypatch.setattr(parallel, "_cores", lambda: 2)
    monkeypatch.setattr(parallel, "_WORTH_WORKERS_SECONDS", float("inf"))
    assert processes() == {os.getpid()}
    monkeypatch.setattr(parallel, "_TRIAL_SECONDS", 0)
    monkeypatch.setattr(parallel, "_WORTH_WORKERS_SECONDS", 0)
    assert processes() > {os.getpid()}


@pytest.mark.parametrize("jobs", [1, None])
def test_two_functions_share_a_thread_only_if_told_to(jobs):
    with workers(jobs):
        first, second = both(threading.get_ident, threading.get_ident)
        with pytest.raises(ZeroDivisionError):
            both(lambda: 1 / 0, int)
    assert (first == second) == (jobs == 1) and second == threading.get_ident()


def test_an_errand_runs_elsewhere_and_only_on_a_spare_core(monkeypatch, tmp_path):
    monkeypatch.setattr(parallel, "_cores", lambda: 2)
    note = tmp_path / "pid"
    for jobs in (1, None):
        with workers(jobs), meanwhile(lambda: note.write_text(str(os.getpid()))):
            assert not note.exists() or jobs is None
        assert note.exists() == (jobs is None)
    assert int(note.read_text()) != os.getpid()


def test_a_worker_that_dies_is_an_error_with_a_remedy():
    with workers(2), pytest.raises(RequestError, match="fewer --jobs"):
        list(parallel_map(lambda _: os._exit(1), range(2), "Dying"))


def test_a_listener_can_cancel():
    class Impatient(Listener):
        def progress(self, label, done, total):
            if done == 2:
                raise CancelledError(label)

    done = []
    with workers(1), listening(Impatient()), pytest.raises(CancelledError):
        list(parallel_map(done.append, range(9), "Waiting"))
    assert done == [0, 1]


class Maker:
    """Counts what it is asked for, and is interrupted at one item."""

    def __init__(self, stop=None):
        self.stop, self.asked = stop, []

    def text(self, item):
        if item == self.stop:
            raise KeyboardInterrupt
        self.asked.append(item)
        return f"item {item}".encode()

    def files(self, item):
        return Made([self.text(item)] * 2, f"report\n{item}".encode())


def test_a_map_resumes_once_and_only_for_the_same_request(cache):
    def mapped(maker, request):
        return list(resumable_map(maker.text, range(5), "Making", Journal(request)))

    with pytest.raises(KeyboardInterrupt):
        mapped(Maker(stop=3), "one")
    other, resumed, again = Maker(), Maker(), Maker()
    assert mapped(other, "another") == mapped(resumed, "one") == mapped(again, "one")
    assert (len(other.asked), resumed.asked, len(again.asked)) == (5, [3, 4], 5)


def test_a_resumed_batch_keeps_its_own_files_and_never_replaces_an_edit(cache, tmp_path):
    targets = [(item, [tmp_path / f"{item}.a", tmp_path / f"{item}.b"]) for item in range(5)]

    def written(maker):
        return write_batch(maker.files, targets, "Making", Journal("batch"), force=False)

    with pytest.raises(KeyboardInterrupt):
        written(Maker(stop=3))
    (tmp_path / "1.b").write_bytes(b"my edit")
    with pytest.raises(WriteError, match=r"1\.b exists"):
        written(Maker(stop=1))
    (tmp_path / "1.b").unlink()
    assert written(maker := Maker()) == [f"report\n{item}".encode() for item in range(5)]
    assert maker.asked == [1, 3, 4]
    assert all(p.read_text() == f"item {item}" for item, paths in targets for p in paths)
    with pytest.raises(WriteError, match=r"0\.a exists"):
        written(Maker())
