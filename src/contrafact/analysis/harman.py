"""HarmAn, the chord labeller of Pardo and Birmingham (2002).

A span's score for a chord is the weight of its notes in the chord, less that of the others, less
the number of the chord's members that are absent. A note weighs as many minimal segments as it
sounds in. Read from the left, a span takes in the next minimal segment unless the two score more
apart. Ties go to the heavier root, then to the commoner quality, and a diminished seventh takes
the root that lies a semitone under the next chord's. Spelling is ignored.
"""

from typing import NamedTuple

import numpy as np

from contrafact.analysis import chords as c
from contrafact.analysis.features_sounding import MEMBERS, rotations
from contrafact.score import Notes
from contrafact.score.slices import slice_notes
from contrafact.support.arrays import Floats, Ints

#: The six qualities, commonest first, as indices into `QUALITIES`.
HARMAN_QUALITIES = np.array(
    [c.MAJOR, c.DOMINANT_7, c.MINOR, c.DIMINISHED_7, c.HALF_DIMINISHED_7, c.DIMINISHED]
)
_SHAPES = [7 * np.array(c.QUALITIES[quality].fifths) % 12 for quality in HARMAN_QUALITIES]
_CHORDS = rotations(np.array([np.isin(np.arange(12), shape) for shape in _SHAPES])).T
_ABSENT = (1 - MEMBERS) @ _CHORDS


class Segments(NamedTuple):
    """Spans `[start, end)` with their chords. `root` is in semitones above C.

    `quality` is an index into `QUALITIES`, and `weight` the total weight of the span's notes,
    which is the most that `score` could be.
    """

    start: Ints
    end: Ints
    root: Ints
    quality: Ints
    score: Floats
    weight: Floats


def harman(notes: Notes) -> Segments:
    """Segment the notes and label each segment. A rest belongs to the segment before it."""
    slices = slice_notes(notes)
    count = len(slices.sizes)
    cells = slices.owner * 12 + notes.midi[slices.members] % 12
    weights = np.bincount(cells, minlength=12 * count).reshape(count, 12).astype(float)
    starts = _partition(weights)
    weights = np.add.reduceat(weights, starts)
    scores = weights @ (2 * _CHORDS - 1) - _ABSENT[_sets(weights)]
    best = scores.max(axis=1)
    roots = np.tile(weights, len(HARMAN_QUALITIES))
    kind, root = np.divmod(np.where(scores == best[:, None], roots, -1).argmax(axis=1), 12)
    quality = HARMAN_QUALITIES[kind]
    for at in np.flatnonzero(quality[:-1] == c.DIMINISHED_7)[::-1]:
        leading = (root[at + 1] - 1) % 12
        if (leading - root[at]) % 3 == 0 and weights[at, leading] == weights[at, root[at]]:
            root[at] = leading
    ends = np.append(slices.cuts[starts[1:]], slices.cuts[-1:])
    return Segments(slices.cuts[starts], ends, root, quality, best, weights.sum(axis=1))


def _sets(weights: Floats) -> Ints:
    sets: Ints = (weights > 0) @ (1 << np.arange(12))
    return sets


def _partition(weights: Floats) -> Ints:
    """The minimal segments with which a span begins."""
    sets = _sets(weights)
    balance = weights @ (2 * _CHORDS - 1)
    alone = (balance - _ABSENT[sets]).max(axis=1)
    starts: list[int] = []
    span, heard, score = np.zeros(_CHORDS.shape[1]), 0, 0.0
    for at, (members, own) in enumerate(zip(sets.tolist(), alone.tolist(), strict=True)):
        if not members:
            continue
        span += balance[at]
        heard |= members
        joined = (span - _ABSENT[heard]).max()
        if starts and joined >= score + own:
            score = joined
        else:
            starts.append(at)
            span, heard, score = balance[at].copy(), members, own
    return np.array(starts, dtype=np.int64)
