"""The grammar of tonal harmony: which chords a key has, what follows what, and where keys go.

Every figure is a rough statement of textbook practice, and not a count from any corpus.
Degrees are in fifths above the tonic, and a key's index is `12 * minor + tonic % 12`.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from contrafact.analysis import chords as c
from contrafact.support.arrays import Floats, Ints

# How often a chord is met, by quality and degree, where the tonic triad is 100.
_MAJOR_KEY: dict[int, dict[int, float]] = {
    c.MAJOR: {0: 100, 1: 45, -1: 30, 2: 5, 3: 1.5, 4: 2, 5: 0.5,
              -2: 1, -3: 0.5, -4: 1, -5: 0.5, 6: 0.1},
    c.MINOR: {2: 20, 3: 14, 4: 4, -1: 3, 0: 1.5, 1: 1, 5: 0.3, -2: 0.1},
    c.DIMINISHED: {5: 5, 6: 1, 2: 0.5, 7: 0.5},
    c.AUGMENTED: {0: 0.5, 1: 0.5},
    c.DOMINANT_7: {1: 70, 2: 10, 0: 6, 3: 5, 4: 4, 5: 1.5,
                   -1: 0.2, -2: 0.4, -3: 0.3, -4: 0.3, -5: 0.1, 6: 0.3},
    c.MAJOR_7: {-1: 1, 0: 0.5},
    c.MINOR_7: {2: 10, 3: 1.5, 4: 0.5},
    c.HALF_DIMINISHED_7: {5: 1.5, 2: 2, 6: 1},
    c.DIMINISHED_7: {5: 2, 6: 2, 7: 1.5, 8: 1, 9: 0.5},
    c.ITALIAN: {6: 0.4},
    c.FRENCH: {2: 0.3},
    c.GERMAN: {6: 0.8},
    c.MAJOR_64: {1: 25, 0: 8},
}  # fmt: skip
_MINOR_KEY: dict[int, dict[int, float]] = {
    c.MAJOR: {1: 50, -4: 14, -3: 9, -2: 5, -5: 4, 0: 4, -1: 3, 2: 2, 3: 0.2, -6: 0.2},
    c.MINOR: {0: 100, -1: 28, 1: 6, 2: 1, -2: 1, -3: 0.2, -4: 0.3},
    c.DIMINISHED: {2: 7, 5: 4, 6: 0.5, 3: 0.5},
    c.AUGMENTED: {-3: 0.3, 1: 0.5},
    c.DOMINANT_7: {1: 65, 2: 5, 0: 6, -2: 6, -3: 3, -1: 1.5,
                   -4: 1, -5: 0.2, 3: 0.3, 4: 0.2, 5: 0.1, 6: 0.1},
    c.MAJOR_7: {-4: 1.5, -3: 0.5},
    c.MINOR_7: {-1: 2, 0: 0.7, 1: 0.4, 2: 0.4},
    c.HALF_DIMINISHED_7: {2: 12, 3: 1, 1: 0.4},
    c.DIMINISHED_7: {5: 7, 6: 3, 4: 1.5},
    c.ITALIAN: {6: 1},
    c.FRENCH: {2: 1},
    c.GERMAN: {6: 2},
    c.MINOR_64: {1: 20, 0: 5},
}  # fmt: skip

#: How much a root's move, in fifths, is favoured: down a fifth most, then up a step.
_ROOT_MOTION = {-1: 2.5, 2: 1.5, 1: 1.0, 3: 1.2, -4: 1.2, -5: 1.2, 0: 1.0, -2: 0.6}
_OTHER_MOTION = 0.5
#: The share of the time that a chord with a tendency follows it.
_RESOLVES = 0.6
_SIX_FOUR_RESOLVES = 0.9
_FALL_A_FIFTH = (c.DOMINANT_7, c.MINOR_7, c.HALF_DIMINISHED_7, c.FRENCH)
_ADDS_SEVENTH = 3.0
_DROPS_SEVENTH = 0.5

#: A modulation is this much less likely for each accidental by which the signatures differ.
_PER_ACCIDENTAL = 0.5
_FURTHEST_ACCIDENTALS = 4


class Grammar(NamedTuple):
    """The chords of the major and the minor key, as (mode, chord) arrays padded with weight 0.

    `follows[mode, a, b]` is the chance that a change from chord `a` is to `b`, and
    `modulates[j, k]` the chance that a change from key `j` is to `k`.
    """

    degree: Ints
    quality: Ints
    share: Floats
    follows: Floats
    modulates: Floats


@cache
def grammar() -> Grammar:
    """The tables, built once."""
    modes = [
        [(degree, kind, weight) for kind, row in table.items() for degree, weight in row.items()]
        for table in (_MAJOR_KEY, _MINOR_KEY)
    ]
    size = max(map(len, modes))
    rows = np.array([chords + [(0, c.MAJOR, 0.0)] * (size - len(chords)) for chords in modes])
    degree, quality = rows[..., 0].astype(np.int64), rows[..., 1].astype(np.int64)
    share = _normalised(rows[..., 2])
    follows = np.array([_follows(*mode) for mode in zip(degree, quality, share, strict=True)])
    return Grammar(degree, quality, share, follows, _modulations())


def _normalised(weights: Floats) -> Floats:
    shares: Floats = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)
    return shares


def _follows(degree: Ints, quality: Ints, share: Floats) -> Floats:
    motion = (degree - degree[:, None] + 6) % 12 - 6
    favour = np.array([_ROOT_MOTION.get(move, _OTHER_MOTION) for move in range(-6, 6)])
    weights = share * favour[motion + 6]
    sizes = np.array([len(kind.fifths) for kind in c.QUALITIES])[quality]
    weights[(motion == 0) & (sizes > sizes[:, None])] *= _ADDS_SEVENTH
    weights[(motion == 0) & (sizes < sizes[:, None])] *= _DROPS_SEVENTH
    np.fill_diagonal(weights, 0)

    def kinds(*qualities: int) -> np.ndarray:
        return np.isin(quality, qualities)[:, None]

    applied = kinds(c.MAJOR) & (degree[:, None] >= 1)
    leading = kinds(*c.LEADING, c.ITALIAN, c.GERMAN) & (degree[:, None] >= 4)
    resolves = ((kinds(*_FALL_A_FIFTH) | applied) & ~leading & (motion == -1)) | (
        leading & (motion == -c.LEADING_NOTE)
    )
    resolves |= kinds(c.DIMINISHED) & ~leading & (motion == -1)
    resolves |= kinds(*c.SIX_FOURS) & (motion == 0) & kinds(*c.DOMINANTS, c.MINOR).T
    tendency = np.where(kinds(*c.SIX_FOURS), _SIX_FOUR_RESOLVES, _RESOLVES)
    return _normalised(
        tendency * _normalised(weights * resolves) + (1 - tendency) * _normalised(weights)
    )


def _modulations() -> Floats:
    minor, tonic = np.divmod(np.arange(24), 12)
    signature = tonic - 3 * minor
    accidentals = np.abs((signature - signature[:, None] + 6) % 12 - 6)
    accidentals[tonic == tonic[:, None]] = 1
    weights = _PER_ACCIDENTAL ** np.minimum(accidentals, _FURTHEST_ACCIDENTALS)
    np.fill_diagonal(weights, 0)
    return _normalised(weights)
