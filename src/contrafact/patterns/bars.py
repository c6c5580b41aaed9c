"""A piece's form bar by bar: which bars repeat earlier ones, and its sections as letters.

Bars are indices into `score.bars`. Two bars are alike in the share of their notes that have the
same place in the bar and the same staff step, with the melody counting as much as all the notes.
"""

from collections.abc import Iterator
from itertools import pairwise
from string import ascii_uppercase
from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from contrafact.score import Notes, Score
from contrafact.score.lines import melody
from contrafact.support.arrays import Array, Bools, Ints

_VARIED_LIKENESS = 0.6
_LEAST_TRANSPOSED_ONSETS = 2
_SHORTEST_SECTION_BARS = 4
_LONGEST_SECTION_BARS = 32
_SECTION_LIKENESS = 0.45


class BarRepeat(NamedTuple):
    """The earlier bar that a bar repeats, and how.

    `exact` has the same notes. `transposed` has them all moved by `steps`, either by the same
    `semitones` (then `likeness` is 1) or within the scale. `varied` is at the same pitch, with
    `likeness` of its notes in common.
    """

    source: int
    kind: Literal["exact", "transposed", "varied"]
    semitones: int = 0
    steps: int = 0
    likeness: float = 1.0


class Section(NamedTuple):
    """The bars `[begin, stop)`. A `varied` section differs from the first with its letter.

    `bar_count` leaves out pickups, and counts a split bar once.
    """

    letter: str
    begin: int
    stop: int
    varied: bool
    bar_count: int

    def __str__(self) -> str:
        return f"{self.letter}{self.bar_count}" + "'" * self.varied


class BarForm(NamedTuple):
    """For each bar what it repeats, or None if it is new or silent; and the sections."""

    bars: tuple[BarRepeat | None, ...]
    sections: tuple[Section, ...]


def bar_repeats(score: Score) -> BarForm:
    """Find the bars that repeat, each traced to the earliest bar that it is most like."""
    likeness = (_likeness(score, score.notes) + _likeness(score, melody(score))) / 2
    return BarForm(_repeats(score, likeness), _sections(score, likeness))


def _likeness(score: Score, notes: Notes) -> Array:
    """Dice's coefficient between the notes of every two bars."""
    count = len(score.bars)
    place = score.bars.position(notes.onset) * 256 + notes.step
    place, bar = np.divmod(np.unique(place * count + score.bars.index_at(notes.onset)), count)
    shared = np.zeros((count, count), dtype=np.float32)
    for holders in np.split(bar, np.flatnonzero(np.diff(place)) + 1):
        shared[holders[:, None], holders] += 2
    sizes = shared.diagonal() / 2
    shared /= np.maximum(sizes + sizes[:, None], 1)
    return shared


def _repeats(score: Score, likeness: Array) -> tuple[BarRepeat | None, ...]:
    bars, notes = score.bars, score.notes
    edges = np.searchsorted(notes.onset, [*bars.start, score.end]).tolist()
    table = np.array([bars.position(notes.onset), notes.duration, notes.midi, notes.step])
    earliest: dict[tuple[int, int, bytes], int] = {}
    found: list[BarRepeat | None] = []
    for bar, (begin, stop) in enumerate(pairwise(edges)):
        if begin == stop:
            found.append(None)
            continue
        content = table[:, begin:stop]
        moved = content - content[:, :1] * [[0], [0], [1], [1]]
        same, chromatic, diatonic = (
            earliest.setdefault((way, int(bars.length[bar]), key.tobytes()), bar)
            for way, key in enumerate((content[:3], moved[:3], moved[[0, 1, 3]]))
        )
        source = chromatic if chromatic < bar else diatonic
        semitones, steps = (content[2:, 0] - table[2:, edges[source]]).tolist()
        shaped = len(set(content[0].tolist())) >= _LEAST_TRANSPOSED_ONSETS
        alike = likeness[bar, :bar] * (bars.length[:bar] == bars.length[bar])
        if same < bar:
            found.append(BarRepeat(same, "exact"))
        elif alike.max(initial=0) >= _VARIED_LIKENESS:
            found.append(BarRepeat(int(alike.argmax()), "varied", likeness=float(alike.max())))
        elif source < bar and shaped:
            other = table[2, edges[source] : edges[source + 1]]
            share = float(np.mean(content[2] - other == semitones))
            found.append(BarRepeat(source, "transposed", semitones, steps, share))
        else:
            found.append(None)
    return tuple(found)


def _sections(score: Score, likeness: Array) -> tuple[Section, ...]:
    """Mark the stretches that recur, and letter what lies between, cut at repeat signs."""
    count, whole = len(score.bars), score.bars.offset == 0
    idea = np.full(count, -1)  # For a bar that starts a recurring stretch, where the first does.
    cuts = np.zeros(count + 1, dtype=bool)
    free = np.ones(count, dtype=bool)
    for starts, length in _recurring(likeness, free):
        idea[starts] = starts[0]
        cuts[starts] = cuts[starts + length] = True
    signs = [mark.onset for mark in score.marked("repeat-start", "repeat-end", "barline")]
    for bar in np.searchsorted(score.bars.start, signs).tolist():
        cuts[bar] |= bar < count and free[bar]
    edges = [0]
    for begin, stop in pairwise([0, *(np.flatnonzero(cuts[1:-1]) + 1).tolist(), count]):
        if idea[begin] >= 0 or whole[begin:stop].sum() >= _SHORTEST_SECTION_BARS:
            edges.append(stop)
        elif begin:  # A scrap joins the section before it; at the start, the one after.
            edges[-1] = stop
    letters: dict[int, str] = {}
    sections = []
    for begin, stop in pairwise(edges if len(edges) > 1 else [0, count]):
        head = begin + int(np.argmax(idea[begin:stop] >= 0))
        first = int(idea[head]) if idea[head] >= 0 else head
        rounds, index = divmod(len(letters), len(ascii_uppercase))
        letter = letters.setdefault(first, ascii_uppercase[index] * (rounds + 1))
        alike = likeness[head:stop, first:].diagonal()[~free[head:stop]]
        varied = first != head and bool(alike.min() < 1)
        sections.append(Section(letter, begin, stop, varied, int(whole[begin:stop].sum())))
    return tuple(sections)


def _recurring(likeness: Array, free: Bools) -> Iterator[tuple[Ints, int]]:
    """Stretches as (starts, length), those that explain most first. Each takes its `free` bars."""
    gains = likeness - np.float32(_SECTION_LIKENESS)
    options = [_places(gains, *stretch, free) for stretch in _long_repeats(gains)]
    for _, starts, length in sorted(options, key=lambda option: -option[0]):
        _, starts, _ = _places(gains, int(starts[0]), length, free)
        if len(starts) > 1:
            free[starts[:, None] + np.arange(length)] = False
            yield starts, length


def _long_repeats(gains: Array) -> list[tuple[int, int]]:
    """Read from the left, the earlier stretches that best explain the next, as (start, length)."""
    found: dict[tuple[int, int], None] = {}
    bar = _SHORTEST_SECTION_BARS
    while bar < len(gains):
        best = (0.0, 0, 0)
        for source in np.flatnonzero(gains[bar, : bar - _SHORTEST_SECTION_BARS + 1] > 0).tolist():
            totals = gains[bar : bar + _LONGEST_SECTION_BARS, source:bar].diagonal().cumsum()
            length = int(totals.argmax()) + 1
            if length >= _SHORTEST_SECTION_BARS and totals[length - 1] > best[0]:
                best = (totals[length - 1], source, length)
        _, source, length = best
        if length:
            cadence_differs = bar - source == length + 1 and bar + length < len(gains)
            length += cadence_differs
            found[source, length] = None
        bar += length or 1
    return list(found)


def _places(gains: Array, source: int, length: int, free: Bools) -> tuple[float, Ints, int]:
    """Where a stretch occurs in free bars without overlap, as (bars explained, starts, length)."""
    room = len(gains) - length + 1
    totals = sum(gains[source + at, at : at + room] for at in range(length)) + np.zeros(room)
    totals[source] = length
    totals *= sliding_window_view(free, length).all(axis=1)
    starts: list[int] = []
    explained = 0.0
    while totals.max() > 0:
        start = int(totals.argmax())
        explained += (totals[start] + _SECTION_LIKENESS * length) * bool(starts)
        starts.append(start)
        totals[max(start - length + 1, 0) : start + length] = 0
    return explained, np.sort(np.array(starts, dtype=np.int64)), length
