"""SIA (Meredith, Lemström and Wiggins 2002) and the compactness trawler (Collins et al. 2010).

The maximal translatable pattern (MTP) of a vector is the points that it moves onto other points.
The n² differences are never sorted or held at once. They are taken in bands of similar length,
each small enough for the processor's cache, and grouped by a hash table.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from contrafact.patterns.compiling import Kernel
from contrafact.patterns.limits import TooRepetitiveError
from contrafact.patterns.points import SCATTER, Groups
from contrafact.support.arrays import Array, Ints
from contrafact.support.progress import track

_BAND_PAIRS_A_POINT = 32
_LEAST_BAND_PAIRS = 100_000
_SAMPLES_A_BAND = 64
_MOST_POINTS_IN_SHAPES = 60_000_000


class Translatable(NamedTuple):
    """Patterns, and for each a vector that moves it onto other points."""

    vectors: Ints
    patterns: Groups


def mtp_bands(codes: Ints) -> Iterator[Translatable]:
    """Every MTP, in bands of rising vectors. Within a band they are in no order."""
    pairs = len(codes) * (len(codes) - 1) // 2
    if not pairs:
        return
    group = _group_pairs.suited_to(2 * pairs)
    edges = _band_edges(codes, pairs)
    for low, high in track(pairwise(edges), "Finding repeats", len(edges) - 1):
        vectors, first, members = group(codes, low, high)
        yield Translatable(vectors, Groups(first, members))


def _band_edges(codes: Ints, pairs: int) -> list[int]:
    """Vectors that part the pairs about evenly, judged from a sample."""
    bands = pairs // max(_BAND_PAIRS_A_POINT * len(codes), _LEAST_BAND_PAIRS)
    draws = np.arange(1, bands * _SAMPLES_A_BAND + 1)
    one, other = (codes[(draws * root % 1 * len(codes)).astype(int)] for root in (2**0.5, 3**0.5))
    inner = np.sort(np.abs(one - other))[_SAMPLES_A_BAND::_SAMPLES_A_BAND]
    return sorted({1, *inner[inner > 0].tolist(), int(codes[-1] - codes[0]) + 1})


@Kernel
def _group_pairs(codes: Ints, low: int, high: int) -> tuple[Ints, Ints, Array]:
    """The MTPs of the vectors in `[low, high)`, as (vectors, first, members)."""
    count = len(codes)
    begins, stops = np.empty(count, np.int64), np.empty(count, np.int64)
    begin = stop = pairs = 0
    for point in range(count):
        while begin < count and codes[begin] - codes[point] < low:
            begin += 1
        while stop < count and codes[stop] - codes[point] < high:
            stop += 1
        begins[point], stops[point] = begin, stop
        pairs += stop - begin

    most = min(pairs, high - low)
    mask = 1
    while mask < 2 * most:
        mask = 2 * mask + 1
    table = np.zeros(mask + 1, np.uint32)  # Holds a vector's number, counted from 1.
    vectors, first = np.empty(most + 1, np.int64), np.empty(most + 2, np.int64)
    numbers = np.empty(pairs, np.uint32)
    found = pair = 0
    for point in range(count):
        origin = codes[point]
        for target in codes[begins[point] : stops[point]]:
            vector = target - origin
            slot = (vector * SCATTER >> 32) & mask
            number = table[slot]
            while number and vectors[number] != vector:
                slot = (slot + 1) & mask
                number = table[slot]
            if not number:
                found += 1
                table[slot], vectors[found], first[found] = found, vector, 0
                number = table[slot]
            first[number] += 1
            numbers[pair] = number
            pair += 1

    first[0] = total = 0
    for index in range(1, found + 1):
        first[index], total = total, total + first[index]
    members = np.empty(pairs, np.int32)
    pair = 0
    for point in range(count):
        width = stops[point] - begins[point]
        for number in numbers[pair : pair + width]:
            members[first[number]] = point
            first[number] += 1
        pair += width
    return vectors[1 : found + 1].copy(), first[: found + 1].copy(), members


def trawled_bands(codes: Ints, compactness: Fraction, size: int) -> Iterator[Translatable]:
    """The runs within each MTP that have `size` points and stay compact as they grow.

    A run's compactness is its share of all the points from its first to its last.
    """
    for vectors, mtps in mtp_bands(codes):
        trawl = _trawl.suited_to(len(mtps.members) // 2)
        owner, first, members = trawl(*mtps, *compactness.as_integer_ratio(), size)
        yield Translatable(vectors[owner], Groups(first, members))


@Kernel
def _trawl(
    first: Ints, members: Array, numerator: int, denominator: int, size: int
) -> tuple[Ints, Ints, Array]:
    """The compact runs, as (which MTP, first, members)."""
    owner = np.empty(len(members) // size, np.int64)
    kept_first = np.zeros(len(owner) + 1, np.int64)
    kept = np.empty(len(members), np.int32)
    runs = total = 0
    for mtp in range(len(first) - 1):
        begin, stop = first[mtp], first[mtp + 1]
        while begin + size <= stop:
            end, before = begin + 1, np.int64(members[begin]) - 1
            while end < stop and (
                (end - begin + 1) * denominator >= numerator * (members[end] - before)
            ):
                end += 1
            if end - begin >= size:
                for index in range(begin, end):
                    kept[total] = members[index]
                    total += 1
                owner[runs] = mtp
                runs += 1
                kept_first[runs] = total
            begin = end
    return owner[:runs].copy(), kept_first[: runs + 1].copy(), kept[:total].copy()


def distinct_shapes(codes: Ints, bands: Iterable[Translatable]) -> Groups:
    """One of each set of patterns that are translations of each other, by rising vector.

    The one kept is the first found. Shapes are told apart by a 64-bit hash.
    """
    seen: set[int] = set()
    parts, stored = [], 0
    for vectors, patterns in bands:
        order = np.argsort(vectors, kind="stable")
        hashes = _hash_shapes.suited_to(len(patterns.members))(codes, *patterns)
        fresh = []
        for index, shape in zip(order.tolist(), hashes[order].tolist(), strict=True):
            if shape not in seen:
                seen.add(shape)
                fresh.append(index)
        parts.append(patterns.picked(np.array(fresh, dtype=np.int64)))
        stored += len(parts[-1].members)
        if stored > _MOST_POINTS_IN_SHAPES:
            raise TooRepetitiveError
    return Groups.join(parts)


@Kernel
def _hash_shapes(codes: Ints, first: Ints, members: Array) -> Ints:
    hashes = np.empty(len(first) - 1, np.int64)
    for index in range(len(hashes)):
        origin, mixed = codes[members[first[index]]], np.int64(0)
        for member in members[first[index] : first[index + 1]]:
            mixed = (mixed + codes[member] - origin) * SCATTER
            mixed += mixed >> 29
        hashes[index] = mixed
    return hashes
