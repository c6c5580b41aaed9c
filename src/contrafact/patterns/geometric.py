"""The published geometric algorithms, each giving its patterns in order of rating.

SIA and SIATEC are from Meredith, Lemström and Wiggins (2002), COSIATEC from the same authors
(2003), and SIACT from Collins, Thurlow, Laney, Willis and Garthwaite (2010).
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import overload

import numpy as np

from contrafact.patterns.form import Pattern
from contrafact.patterns.points import Groups, PitchKind, Points
from contrafact.patterns.rating import rate
from contrafact.patterns.sia import distinct_shapes, mtp_bands, trawled_bands
from contrafact.patterns.translators import Classes, find_classes
from contrafact.score import Notes, Score
from contrafact.support.arrays import Array, Floats, Ints
from contrafact.support.progress import track

_MOST_TIES_COMPARED = 200


@dataclass(frozen=True, eq=False, repr=False)
class _Ranking(Sequence[Pattern]):
    """Patterns kept as arrays, and made when asked for: a mazurka has 100,000 or so."""

    notes: Notes
    points: Points
    patterns: Groups
    anchors: Groups
    ratings: Floats
    order: Ints

    def __len__(self) -> int:
        return len(self.order)

    @overload
    def __getitem__(self, at: int) -> Pattern: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[Pattern]: ...
    def __getitem__(self, at: int | slice) -> Pattern | Sequence[Pattern]:
        if isinstance(at, slice):
            return replace(self, order=self.order[at])
        index = int(self.order[at])
        rows = self.points.moved(self.patterns.row(index), self.anchors.row(index))
        return Pattern(self.points.occurrences(self.notes, rows), float(self.ratings[index]))

    def __repr__(self) -> str:
        return f"<{len(self)} patterns>"


def _ranked(score: Score, points: Points, classes: Classes, ratings: Floats) -> _Ranking:
    order = np.argsort(-ratings, kind="stable")
    return _Ranking(score.notes, points, classes.patterns, classes.anchors, ratings, order)


def sia(score: Score, pitch: PitchKind = "diatonic") -> Sequence[Pattern]:
    """For each vector, the points that it moves onto others, and those others; rated by number."""
    points = Points.of(score.notes, pitch)
    bands = list(mtp_bands(points.codes))
    vectors = np.concatenate([points.codes[:0], *(band.vectors for band in bands)])
    mtps = Groups.join([band.patterns for band in bands])
    images = np.searchsorted(points.codes, points.codes[mtps.heads] + vectors)
    pairs = Groups.sized(np.full(len(images), 2), np.column_stack([mtps.heads, images]).ravel())
    order = np.lexsort((vectors, -mtps.sizes))
    return _Ranking(score.notes, points, mtps, pairs, mtps.sizes.astype(np.float64), order)


def siatec(score: Score, pitch: PitchKind = "diatonic") -> Sequence[Pattern]:
    """Each shape that SIA finds, with all its occurrences; rated by compression ratio."""
    points = Points.of(score.notes, pitch)
    classes = _all_classes(points.codes)
    return _ranked(score, points, classes, classes.compression)


def siact(
    score: Score,
    pitch: PitchKind = "diatonic",
    compactness: Fraction = Fraction(2, 3),
    size: int = 5,
) -> Sequence[Pattern]:
    """The compact runs in SIA's patterns, with all their occurrences and Collins's rating."""
    points = Points.of(score.notes, pitch)
    shapes = distinct_shapes(points.codes, trawled_bands(points.codes, compactness, size))
    classes = find_classes(points.codes, shapes)
    return _ranked(score, points, classes, rate(points, classes))


def cosiatec(score: Score, pitch: PitchKind = "diatonic") -> Sequence[Pattern]:
    """Take SIATEC's best pattern and remove its notes, again and again; in the order taken.

    Each is rated by its compression ratio. What cannot be compressed comes last, occurring once.
    """
    points = Points.of(score.notes, pitch)
    patterns: list[Pattern] = []

    def covered_points() -> Iterator[int]:
        left = np.arange(len(points))
        while len(left):
            rows = left[_best_class(Points(points.codes[left], points.pitch[left], left))]
            covered = np.unique(rows)
            ratio = len(covered) / (sum(rows.shape) - 1)
            patterns.append(Pattern(points.occurrences(score.notes, rows), ratio))
            left = np.setdiff1d(left, covered)
            yield from covered

    deque(track(covered_points(), "Covering the notes", len(points)), maxlen=0)
    return tuple(patterns)


def _all_classes(codes: Ints) -> Classes:
    return find_classes(codes, distinct_shapes(codes, mtp_bands(codes)))


def _best_class(points: Points) -> Array:
    """The occurrences, one a row, of the pattern that compresses most.

    Ties go to the more compact, then to more points covered, then to the larger pattern. A class
    is also tried with pattern and translators exchanged, which covers the same points.
    """
    classes = _all_classes(points.codes)
    ratios = classes.compression
    if ratios.max(initial=1) <= 1:
        return np.arange(len(points))[None]
    tied = np.flatnonzero(ratios == ratios.max())[:_MOST_TIES_COMPARED]
    tables = [points.moved(classes.patterns.row(at), classes.anchors.row(at)) for at in tied]
    return max(
        (rows for table in tables for rows in (table, table.T)),
        key=lambda rows: (_compactness(points, rows), len(np.unique(rows)), rows.shape[1]),
    )


def _compactness(points: Points, rows: Array) -> float:
    """The greatest share that an occurrence has of the points in its bounding box."""
    time, pitch = points.codes - points.pitch, points.pitch
    boxed = (time >= time[rows[:, :1]]) & (time <= time[rows[:, -1:]])
    boxed &= pitch >= pitch[rows].min(axis=1, keepdims=True)
    boxed &= pitch <= pitch[rows].max(axis=1, keepdims=True)
    return float(rows.shape[1] / boxed.sum(axis=1).min())
