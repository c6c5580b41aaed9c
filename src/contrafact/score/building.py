"""Making a score from what a file says: pickups, split bars, bar numbers and the time origin."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import gcd, lcm
from typing import NamedTuple

import numpy as np

from contrafact.score.markings import ON_BARLINES, Marking, Part
from contrafact.score.metre import Metre
from contrafact.score.model import Score
from contrafact.score.tables import Bars, Notes


class Measure(NamedTuple):
    """A stretch between barlines as a file gives it. `number` is None if it has none."""

    start: int
    metre: Metre
    signature: int = 0
    number: int | None = None


def metre_resolution(resolution: int, *metres: Metre) -> int:
    """The least multiple of `resolution` in which these metres' beats are whole ticks."""
    return lcm(resolution, *(metre.bottom // gcd(metre.bottom, 4) for metre in metres))


def regular_bars(metre: Metre, resolution: int, start: int, end: int, signature: int = 0) -> Bars:
    """Bars of one metre over `[start, end)`, with a downbeat at 0 and the last bar complete."""
    length = int(metre.crotchets * resolution)
    index = np.arange(min(start // length, 0), max(-(-end // length), 1))
    begins = np.maximum(index * length, min(start, 0))
    offset = begins - index * length
    number = np.cumsum(offset == 0)
    columns = np.broadcast_arrays(begins, length - offset, number, offset, *metre, signature)
    return Bars(np.array(columns))


def assemble(
    notes: Notes,
    measures: Sequence[Measure],
    end: int,
    resolution: int,
    parts: Sequence[Part],
    markings: Sequence[Marking] = (),
) -> Score:
    """Build a score from a reader's timeline, which may start anywhere.

    Empty measures are dropped. A short first measure is a pickup. A short measure later on is
    the end of a bar if it follows another short one or leads into a new section, and otherwise
    the beginning of one. The result has its first full bar at 0, and the coarsest resolution.
    """
    sections = {mark.onset for mark in markings if mark.kind in ON_BARLINES}
    starts = [*(measure.start for measure in measures), end]
    spans = [(m, b - a) for m, (a, b) in zip(measures, pairwise(starts), strict=True) if b > a]
    rows: list[tuple[int, ...]] = []
    number, reached = 0, 0  # `reached` is how far into its bar the last measure stopped short.
    for index, (measure, length) in enumerate(spans):
        full = 4 * resolution * measure.metre.top // measure.metre.bottom
        last = index == len(spans) - 1
        offset = 0
        if length < full:
            closed = last or measure.start + length in sections
            completed = not last and length + spans[index + 1][1] == full
            opens = index == 0 or (measure.start in sections and not closed and not completed)
            if reached + length == full or (opens and not last):
                offset = full - length
        reached = (offset + length) % full if length < full else 0
        if measure.number is not None:
            number = measure.number
        elif index == 0:
            following = spans[1][0].number if len(spans) > 1 else None
            number = int(not offset) if following is None else max(following - 1, 0)
        elif not offset:
            number += 1
        rows.append((measure.start, length, number, offset, *measure.metre, measure.signature))
    bars = Bars.from_rows(rows)
    origin = int(bars.end[0] if bars.offset[0] else bars.start[0])
    moved = (mark._replace(onset=mark.onset - origin) for mark in markings) if origin else markings
    score = Score(
        notes.shifted(-origin),
        bars.replace(start=bars.start - origin),
        resolution,
        tuple(parts),
        tuple(moved),
    )
    return tidied(score)


def tidied(score: Score) -> Score:
    """The score at its coarsest resolution, with its markings in order of time."""
    bars = score.bars
    times = [score.resolution, *(t for mark in score.markings for t in (mark.onset, mark.length))]
    columns = [score.notes.columns[:2].ravel(), bars.start, bars.length, bars.offset]
    unit = gcd(int(np.gcd.reduce(np.concatenate(columns))), *times)
    metres = (Metre(1, bottom) for bottom in set(bars.bottom.tolist()))
    markings = tuple(sorted(score.markings, key=lambda mark: mark.onset))
    coarsest = metre_resolution(score.resolution // unit, *metres)
    return replace(score, markings=markings).at_resolution(coarsest)
