"""Array types, and index arithmetic that NumPy lacks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Ints = NDArray[np.int64]
type Floats = NDArray[np.float64]
type Bools = NDArray[np.bool_]
type Array = NDArray[Any]


def expand_ranges(starts: Array, stops: Array) -> tuple[Ints, Ints]:
    """List every member of the ranges `[start, stop)`, as (which range, member)."""
    counts = np.maximum(stops - starts, 0)
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (starts - (np.cumsum(counts) - counts))[owner]


def run_starts(values: Array) -> Bools:
    """Mark each element that differs from the one before it, and the first."""
    starts = np.ones(len(values), dtype=bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def last_reached(starts: Array, values: ArrayLike) -> Ints:
    """The index of the last of some rising `starts` that each value reaches; 0 if none."""
    return np.maximum(np.searchsorted(starts, values, side="right") - 1, 0)


def last_marked(marks: Bools) -> Ints:
    """For each place, the index of the last mark up to there; before the first, of the first."""
    return np.maximum.accumulate(np.where(marks, np.arange(len(marks)), marks.argmax()))


def hash_runs(values: Array, length: int) -> Ints:
    """Hash every run of `length` consecutive integers, alike on every machine."""
    count = max(len(values) - length + 1, 0)
    hashes = np.zeros(count, dtype=np.int64)
    for offset in range(length):
        hashes = hashes * 0x2545F4914F6CDD1D + values[offset : offset + count]
    return hashes
