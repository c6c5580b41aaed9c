import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import contrafact as cf
from contrafact.support import cache as store
from contrafact.support.batch import Journal
from contrafact.support.cache import model_entry, recall, remember, score_entry

from helpers import lines_of

LIMIT = 10_000


@pytest.fixture
def small(cache, monkeypatch):
    monkeypatch.setattr(store, "LIMIT_BYTES", LIMIT)
    return cache


def entry(number):
    name = f"{number:032x}"
    return model_entry(name, "tables-1") if number % 2 else score_entry("a" * 32, name)


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_any_damage_to_an_entry_makes_it_missing(cache):
    path = entry(0)
    remember(path, b"some tables")
    assert recall(path) == b"some tables"
    whole = path.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in [*flipped, *(whole[:at] for at in range(len(whole))), bytes(4), bytes(15)]:
        path.write_bytes(damaged)
        assert recall(path) is None


def test_a_full_cache_loses_what_was_used_longest_ago(small):
    for number in range(30):
        remember(entry(number), bytes(1000))
        os.utime(entry(number), (number, number))
        assert recall(entry(0))
        assert sum(path.stat().st_size for path in files_in(small)) <= LIMIT
    assert files_in(small) == {entry(0), *map(entry, range(22, 30))}


def test_eviction_spares_journals_downloads_and_other_peoples_files(small, tmp_path):
    journal = Journal("a batch")
    journal.put("0" * 32, bytes(2000))
    remember(entry(1), b"a copy")
    ours = entry(1).read_bytes()
    strangers = {
        small / "downloads" / "style" / "piece.krn": ours,
        small / "models" / "mine.npz": ours,
        small / "scores" / "mine" / ("0" * 32): ours,
        tmp_path / "linked" / ("0" * 32): ours,
        entry(101): b"named like an entry, and not one",
    }
    for path, data in strangers.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    (small / "scores" / ("b" * 12)).symlink_to(tmp_path / "linked")
    for path in files_in(tmp_path):
        os.utime(path, (0, 0))
    for number in range(2, 30):
        remember(entry(number), bytes(1000))
    assert not entry(1).exists()
    assert {path: path.read_bytes() for path in strangers} == strangers
    assert journal.get("0" * 32) == bytes(2000)


def test_writers_that_evict_at_once_never_read_a_wrong_entry(small):
    def work(number):
        data = bytes([number % 40]) * 1000
        remember(entry(number % 40), data)
        return recall(entry(number % 40)) in (data, None)

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(400)))
    remember(entry(50), bytes(1000))
    assert sum(path.stat().st_size for path in files_in(small)) <= LIMIT


def test_a_styles_own_entries_are_evicted_and_made_again(small, tmp_path):
    for name, tune in (("one", "C4 D4 E4 F4"), ("two", "G4 E4 C4 A4")):
        cf.write(lines_of(tune), tmp_path / "tunes" / f"{name}.musicxml")
    works = cf.learn(tmp_path / "tunes").works.tolist()
    before = files_in(small)
    assert {path.relative_to(small).parts[0] for path in before} == {"scores", "models"}
    remember(entry(0), bytes(LIMIT))
    assert files_in(small) == {entry(0)}
    assert cf.learn(tmp_path / "tunes").works.tolist() == works
