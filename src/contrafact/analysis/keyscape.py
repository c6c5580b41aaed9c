"""Keyscapes (Sapp 2005): the best key of every window of a score, from a bar's length to all.

As in Collins et al., windows are 4, 5, 6... crotchets long and start every 4 crotchets. Pitch
classes weigh the time that they sound in a window, and are correlated with Aarden's profiles.
"""

from typing import NamedTuple

import numpy as np

from contrafact.analysis.features_lines import entropy
from contrafact.analysis.features_sounding import rotations, unit_rows
from contrafact.score import Key, Score
from contrafact.score.slices import slice_notes
from contrafact.support.arrays import Floats, Ints, expand_ranges

_AARDEN = np.array([
    [17.77, 0.15, 14.93, 0.16, 19.8, 11.36, 0.29, 22.06, 0.15, 8.15, 0.23, 4.95],
    [18.26, 0.74, 14.05, 16.86, 0.7, 14.44, 0.7, 18.62, 4.57, 1.93, 7.38, 1.76],
])  # fmt: skip
_PROFILES = unit_rows(rotations(_AARDEN - _AARDEN.mean(axis=1, keepdims=True)))
#: The shortest window, and the time between the starts of windows, in units.
HOP = 4
#: A unit is a crotchet, or as many as keep a long score within this many units.
_MOST_UNITS = 256


class Keyscape(NamedTuple):
    """The windows `[start, start + length)` that hold notes, in ticks, as multiples of `unit`.

    `correlations` has a column for each major key from C upwards, and then each minor key.
    """

    start: Ints
    length: Ints
    correlations: Floats
    unit: int

    @property
    def best(self) -> Ints:
        """Each window's key, as a column of `correlations`."""
        best: Ints = self.correlations.argmax(axis=1)
        return best

    @property
    def entropy(self) -> float:
        """The entropy, in bits, of the windows' best keys: 0 if they all agree."""
        return entropy(np.bincount(self.best))


def column_key(column: int, signature: int = 0) -> Key:
    """The key of a column of `correlations`, spelt as near to a key signature as it can be."""
    minor, pitch_class = divmod(column, 12)
    lowest = max(min(signature, 2), -2) + 3 * minor - 5
    return Key((7 * pitch_class - lowest) % 12 + lowest, "minor" if minor else "major")


def keyscape(score: Score) -> Keyscape:
    """Correlate every window with every key."""
    span, notes = score.end - score.start, score.notes
    unit = score.resolution * -(-span // (score.resolution * _MOST_UNITS))
    count = max(-(-span // unit), HOP)
    cuts = score.start + unit * np.arange(count + 1)
    slices = slice_notes(notes, cuts)
    note, cell = slices.members, slices.owner
    ticks = np.minimum(notes.end[note], cuts[cell + 1]) - np.maximum(notes.onset[note], cuts[cell])
    weights_by_cell = np.bincount(12 * (cell + 1) + notes.midi[note] % 12, ticks, 12 * (count + 1))
    totals = weights_by_cell.reshape(-1, 12).cumsum(axis=0)
    firsts = np.arange(0, count, HOP)
    window, stop = expand_ranges(firsts + HOP, np.full(len(firsts), count + 1))
    weights = totals[stop] - totals[firsts[window]]
    heard = weights.any(axis=1)
    first, stop, weights = firsts[window][heard], stop[heard], weights[heard]
    correlations = unit_rows(weights - weights.mean(axis=1, keepdims=True)) @ _PROFILES.T
    return Keyscape(cuts[first], (stop - first) * unit, correlations, unit)
