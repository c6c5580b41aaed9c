"""Stretches of music that might be themes, found from exact repeats in its outer lines.

A line is read as a string of moves in time and staff step. Each maximal repeat in those strings
is a candidate line. Each is also a seed: the whole texture is compared around two of its places,
outwards, for as long as they stay alike, which gives a candidate passage.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from contrafact.patterns.matching import PASSAGE_LIKENESS, Texture
from contrafact.support.arrays import Bools, Floats, Ints, run_starts
from contrafact.support.progress import track

_SHORTEST_SEED_NOTES = 4
_LONGEST_SEED_NOTES = 64
_MOST_SHIFTS = 1500
_LATER_PLACES_COMPARED = 3
#: A passage ends where this many onsets have passed with nothing in common.
_PATIENCE_ONSETS = 6


class _Run(NamedTuple):
    """The moments `[begin, stop)`, which are like those `delay` ticks later."""

    begin: int
    stop: int
    delay: int


def line_repeats(texture: Texture) -> list[Ints]:
    """Runs of moves that recur and cannot be lengthened without losing a place; longest first.

    Each is an array with one row of points for each place, in order of time.
    """
    points = np.concatenate(texture.lines)
    moves = np.diff(texture.codes[points], prepend=0, append=0)  # Move `i` leads to `points[i]`.
    breaks = np.cumsum([0, *map(len, texture.lines)])
    moves[breaks] = -1 - np.arange(len(breaks))
    moves = np.unique(moves, return_inverse=True)[1]
    at, group = np.arange(len(points)), np.zeros(len(points), dtype=np.int64)
    repeats = []
    for size in range(1, _LONGEST_SEED_NOTES + 1):
        if not len(at):
            break
        longer = group * len(moves) + moves[at + size]
        if size >= _SHORTEST_SEED_NOTES:
            first = np.flatnonzero(run_starts(group))
            maximal = _varies(moves[at], first)
            if size < _LONGEST_SEED_NOTES:
                maximal &= _varies(longer, first)
            for begin, stop in np.array([first, [*first[1:], len(at)]]).T[maximal].tolist():
                rows = points[at[begin:stop, None] + np.arange(size)]
                repeats.append(rows[np.unique(rows[:, 0], return_index=True)[1]])
        _, group, counts = np.unique(longer, return_inverse=True, return_counts=True)
        order = np.argsort(group, kind="stable")
        order = order[counts[group[order]] > 1]
        at, group = at[order], group[order]
    return [rows for rows in reversed(repeats) if len(rows) > 1]


def _varies(values: Ints, first: Ints) -> Bools:
    return np.minimum.reduceat(values, first) < np.maximum.reduceat(values, first)


def passages(texture: Texture, repeats: list[Ints]) -> list[Ints]:
    """The points of each stretch of the whole texture that grows from a repeat in a line."""
    seeds = _seeds(texture, repeats)
    runs = [
        run
        for shift, moments in track(seeds.items(), "Comparing passages", len(seeds))
        for run in _grown(texture, shift, moments)
    ]
    edges = np.zeros(len(texture.times) + 1)  # How much music starts or stops recurring here.
    for run in runs:
        ends = texture.times[[run.begin, run.stop - 1]] + [0, 1]
        later = np.searchsorted(texture.times, ends + run.delay)
        edges[[run.begin, run.stop, *later]] += run.stop - run.begin
    spans = dict.fromkeys(_one_round(texture.times, run, edges) for run in runs)
    return [np.arange(texture.first[begin], texture.first[stop]) for begin, stop in spans]


def _seeds(texture: Texture, repeats: list[Ints]) -> dict[int, list[int]]:
    """For each shift between two places of a repeat, the moments to compare outwards from."""
    seeds: dict[int, list[int]] = {}
    for rows in repeats:
        codes = texture.codes[rows[:, 0]].tolist()
        for index, middle in enumerate(texture.moment[rows[:, rows.shape[1] // 2]].tolist()):
            for later in codes[index + 1 : index + 1 + _LATER_PLACES_COMPARED]:
                if later - codes[index] in seeds or len(seeds) < _MOST_SHIFTS:
                    seeds.setdefault(later - codes[index], []).append(middle)
    return seeds


def _grown(texture: Texture, shift: int, seeds: list[int]) -> Iterator[_Run]:
    """The moments around each seed that are like those `shift` on. Each seed lies in one run."""
    times, delay = texture.times, int(texture.delays(np.array(shift)))
    if delay <= 0:
        return
    matched, there = texture.agreement(shift)
    gains = 2 * matched - PASSAGE_LIKENESS * (np.diff(texture.first) + there)
    patience = 2 * PASSAGE_LIKENESS * _PATIENCE_ONSETS * len(texture) / len(times)
    done = np.zeros(len(times), dtype=bool)
    for seed in seeds:
        if not done[seed]:
            stop = seed + _reach(gains[seed:], patience)
            begin = seed - _reach(gains[:seed][::-1], patience)
            done[begin : max(stop, seed + 1)] = True
            if stop - begin >= _SHORTEST_SEED_NOTES:
                yield _Run(begin, stop, delay)


def _reach(gains: Floats, patience: float) -> int:
    """How many gains to take for the best total, giving up once `patience` has been lost."""
    window = 64
    while True:
        total = np.concatenate([[0], np.cumsum(gains[:window])])
        lost = np.maximum.accumulate(total) - total > patience
        if lost.any() or window >= len(gains):
            return int(total[: lost.argmax() or None].argmax())
        window *= 8


def _one_round(times: Ints, run: _Run, edges: Floats) -> tuple[int, int]:
    """A run that reaches into its own repeat is cut to one round, where other runs have edges."""
    if times[run.stop - 1] - times[run.begin] < run.delay:
        return run.begin, run.stop
    begins = np.arange(run.begin, run.stop)
    stops = np.searchsorted(times, times[begins] + run.delay)
    ends = np.searchsorted(times, times[begins] + 2 * run.delay)
    support = (edges[begins] + edges[stops] + edges[ends]) * (stops <= run.stop)
    best = len(support) - 1 - int(support[::-1].argmax())
    return int(begins[best]), int(stops[best])
