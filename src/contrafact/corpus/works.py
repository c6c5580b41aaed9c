"""Grouping pieces into works: movements of one whole, copies, and settings of one tune.

Each piece has three sets of fingerprints, none of which changes with transposition or with a
change of note values: runs of intervals and rhythm in its highest attacks, the same in its melody,
and runs of the steps between the melody's beats, which survive ornament and a change of metre.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from contrafact.score import Notes, Score
from contrafact.score.lines import melody
from contrafact.support.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    expand_ranges,
    hash_runs,
    run_starts,
)

VERSION = "works-2"

_EXACT_RUN = 7
_TUNE_RUN = 9
_KINDS = 3
#: The share of the shorter piece's exact runs that makes it a copy or an excerpt of the other.
_COPY_SHARE = 0.5
#: The cosine between two sets of tune runs that makes them one tune.
_TUNE_LIKENESS = 0.25
_LEAST_SHARED = 3
#: A run found in more pieces than this is a commonplace, and links none of them.
_COMMONPLACE_PIECES = 40


def _exact_runs(line: Notes) -> Ints:
    gaps = np.diff(line.onset)
    ratios = np.rint(4 * np.log2(gaps[1:] / gaps[:-1])).astype(np.int64)
    return hash_runs(np.diff(line.midi)[1:] * 256 + ratios, _EXACT_RUN)


def _fingerprints(score: Score) -> list[Ints]:
    notes, tune = score.notes, melody(score)
    tops = notes[run_starts(notes.onset[::-1])[::-1]]
    sounding = np.searchsorted(tune.onset, score.beats(), side="right") - 1
    steps = np.diff(tune.step[sounding[sounding >= 0]])
    runs = _exact_runs(tops), _exact_runs(tune), hash_runs(steps[steps != 0], _TUNE_RUN)
    return [np.unique(hashes) for hashes in runs]


def _related(kind: int, shared: Array, size: Array, other: Array, shorter: Array) -> Bools:
    share: Floats = shared / np.maximum(np.sqrt(size * other) if kind == 2 else shorter, 1)
    enough = _TUNE_LIKENESS if kind == 2 else _COPY_SHARE
    related: Bools = (share >= enough) & (shared >= np.minimum(_LEAST_SHARED, size))
    return related


def index_works(pieces: Sequence[Score]) -> dict[str, Array]:
    """Index the pieces' fingerprints, and number their works in the table `work`."""
    tables: dict[str, Array] = {}
    prints = [_fingerprints(piece) for piece in pieces]
    links = _stated_links(pieces)
    for kind in range(_KINDS):
        sizes = np.array([len(sets[kind]) for sets in prints])
        hashes = np.concatenate([sets[kind] for sets in prints])
        order = np.argsort(hashes, kind="stable")
        hashes, owner = hashes[order], np.repeat(np.arange(len(pieces)), sizes)[order]
        tables |= {f"hash{kind}": hashes, f"owner{kind}": owner.astype(np.int32)}
        tables[f"size{kind}"] = sizes
        first, stop = np.searchsorted(hashes, hashes), np.searchsorted(hashes, hashes, "right")
        stop[stop - first > _COMMONPLACE_PIECES] = 0
        one, other = expand_ranges(np.arange(len(hashes)) + 1, stop)
        pairs, shared = np.unique(owner[one] * len(pieces) + owner[other], return_counts=True)
        a, b = np.divmod(pairs, len(pieces))
        related = _related(kind, shared, sizes[a], sizes[b], np.minimum(sizes[a], sizes[b]))
        links += zip(a[related].tolist(), b[related].tolist(), strict=True)
    work = np.arange(len(pieces))
    for one_piece, other_piece in links:
        work[work == work[other_piece]] = work[one_piece]
    tables["work"] = np.unique(work, return_inverse=True)[1]
    return tables


def _stated_links(pieces: Sequence[Score]) -> list[tuple[int, int]]:
    """Link the pieces that name one work, unless most do: that is the name of the collection."""
    members: dict[str, list[int]] = {}
    for index, piece in enumerate(pieces):
        if piece.work:
            members.setdefault(piece.work.casefold(), []).append(index)
    groups = [group for group in members.values() if 2 * len(group) <= len(pieces)]
    return [(group[0], index) for group in groups for index in group[1:]]


def same_work(index: Mapping[str, Array], score: Score) -> Bools:
    """Mark the indexed pieces that belong to a work which `score` is, or is cut from."""
    work = index["work"]
    found = np.zeros(len(work), dtype=bool)
    for kind, runs in enumerate(_fingerprints(score)):
        hashes, sizes = index[f"hash{kind}"], index[f"size{kind}"]
        _, hits = expand_ranges(
            np.searchsorted(hashes, runs), np.searchsorted(hashes, runs, "right")
        )
        shared = np.bincount(index[f"owner{kind}"][hits], minlength=len(work))
        size = np.array(len(runs))
        found |= _related(kind, shared, size, sizes, np.minimum(size, sizes))
    return np.isin(work, work[found])
