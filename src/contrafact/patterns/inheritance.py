"""The patterns that Racchmaninof inherits (Collins, Laney, Willis and Garthwaite 2016, §3.6).

SIACT runs on spelled pitch. Its patterns are rated, and filtered so that each is long enough to
matter, does not overlap itself and does not say again what a better one says.
"""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from contrafact.patterns.form import Pattern
from contrafact.patterns.limits import check_size
from contrafact.patterns.points import Points
from contrafact.patterns.rating import rate
from contrafact.patterns.sia import distinct_shapes, trawled_bands
from contrafact.patterns.translators import find_classes
from contrafact.score import Notes, Score
from contrafact.support.arrays import Ints, expand_ranges, run_starts

COMPACTNESS = Fraction(4, 5)
SIZE = 3
SHORTEST_CROTCHETS = 3


def inherited_patterns(
    score: Score,
    *,
    compactness: Fraction = COMPACTNESS,
    size: int = SIZE,
    shortest_crotchets: int = SHORTEST_CROTCHETS,
    trim: bool = False,
) -> tuple[Pattern, ...]:
    """The patterns of a template, best first.

    A pattern lasts from its first onset, rounded down to a crotchet, to its last, rounded up. As
    in the paper, its last onset may be the first of its next occurrence; `trim` drops the notes
    there, as the author's program does.
    """
    check_size(score, "inherited")
    points = Points.of(score.notes, "spelled")
    onset = score.notes.onset[points.note]
    shapes = distinct_shapes(points.codes, trawled_bands(points.codes, compactness, size))
    lengths = -(-onset[shapes.tails] // score.resolution) - onset[shapes.heads] // score.resolution
    long_enough = np.flatnonzero(lengths >= shortest_crotchets)
    classes = find_classes(points.codes, shapes.picked(long_enough))
    ratings = rate(points, classes)

    taken: dict[bytes, set[int]] = defaultdict(set)  # Points of better patterns, by translators.
    patterns = []
    for index in np.argsort(-ratings, kind="stable").tolist():
        anchors = classes.anchors.row(index)
        length = int(lengths[long_enough[index]]) * score.resolution
        anchors = anchors[_spaced(onset[anchors], length)]
        if len(anchors) < 2:
            continue
        rows = points.moved(classes.patterns.row(index), anchors)
        rivals = taken[np.diff(points.codes[anchors]).tobytes()]
        if rivals.isdisjoint(rows[0].tolist()):
            rivals.update(rows[0].tolist())
            if trim:
                rows = rows[:, onset[rows[0]] - onset[anchors[0]] < np.diff(onset[anchors]).min()]
            patterns.append(Pattern(points.occurrences(score.notes, rows), float(ratings[index])))
    return tuple(patterns)


def _spaced(onsets: Ints, length: int) -> list[int]:
    """Going forward, the indices of the onsets at least `length` after the last one kept."""
    kept, free = [], int(onsets[0])
    for index, onset in enumerate(onsets.tolist()):
        if onset >= free:
            kept.append(index)
            free = onset + max(length, 1)
    return kept


def subset_scores(patterns: Sequence[Pattern]) -> tuple[tuple[int, ...], ...]:
    """For each occurrence of each pattern, how many occurrences of other patterns contain it."""
    if not patterns:
        return ()
    tables = [found.notes.columns for pattern in patterns for found in pattern.occurrences]
    owner = np.repeat(np.arange(len(patterns)), [len(each.occurrences) for each in patterns])
    holder = np.repeat(np.arange(len(tables)), [table.shape[1] for table in tables])
    inner, outer = _containments(holder, Notes(np.concatenate(tables, axis=1)))
    scores = np.bincount(inner[owner[inner] != owner[outer]], minlength=len(tables))
    return tuple(
        tuple(own.tolist()) for own in np.split(scores, np.flatnonzero(np.diff(owner)) + 1)
    )


def _containments(holder: Ints, notes: Notes) -> tuple[Ints, Ints]:
    """The pairs (inner, outer) of sets such that all the points of one are in the other.

    Set `holder[i]` has note `i`. Pairs that share a first point are thinned a point at a time.
    """
    columns = [column - column.min() for column in (notes.onset, notes.midi, notes.step)]
    codes = np.ravel_multi_index(columns, [column.max() + 1 for column in columns])
    distinct, point = np.unique(codes, return_inverse=True)
    members = np.sort(holder * len(distinct) + point)
    members = members[run_starts(members)]
    holder, point = np.divmod(members, len(distinct))
    starts = np.flatnonzero(run_starts(holder))
    left = np.diff(starts, append=len(members))
    by_point = np.argsort(point, kind="stable")
    inner, at = expand_ranges(*np.searchsorted(point[by_point], point[starts] + [[0], [1]]))
    outer = holder[by_point[at]]
    settled = []
    while len(inner):
        left -= 1
        done = left[inner] == 0
        settled.append((inner[done], outer[done]))
        inner, outer = inner[~done], outer[~done]
        wanted = outer * len(distinct) + point[starts[inner] + left[inner]]
        held = members.take(np.searchsorted(members, wanted), mode="clip") == wanted
        inner, outer = inner[held], outer[held]
    inner, outer = np.concatenate(settled, axis=1)
    return inner, outer
