"""How strongly a repeated passage or line stands out, counted in the notes that it explains.

Every return explains its notes, less those it changes and less a cost for pointing it out. An
idea gains if it starts after a rest or stops where its occurrences part ways.
"""

from typing import NamedTuple

import numpy as np

from contrafact.patterns.matching import Family, Texture
from contrafact.support.arrays import Ints

_NOTES_TO_MARK_A_RETURN = 5
_FEWEST_ENTRIES = 3
_NOTES_BEYOND_AN_END = 6


class Idea(NamedTuple):
    """A family, its `size` and its `strength`. An `unimitated` line is just the tune."""

    family: Family
    size: float
    strength: float
    unimitated: bool


def size_of(texture: Texture, points: Ints) -> float:
    """The geometric mean of their number and the number that the piece has in so long a time.

    So a slow subject is not outweighed by the quick figures against it.
    """
    share_of_time = np.ptp(texture.onset[points]) / np.ptp(texture.times)
    return float(np.sqrt(len(points) * share_of_time * len(texture)))


def weigh(texture: Texture, family: Family) -> Idea:
    """Weigh a family that has two or more occurrences. A line must be imitated, or be the tune."""
    size = size_of(texture, family.points)
    returns = np.sort(family.likeness)[:-1]
    strength = ((2 * returns - 1) * size - _NOTES_TO_MARK_A_RETURN).clip(0).sum()
    heads = np.array([members[0] for members in family.members])
    if not family.is_line:
        breathes = np.logical_or.reduceat(texture.after_rest & texture.in_tune, texture.first[:-1])
        clear_ends = breathes[texture.moment[heads]].mean() + _closure(texture, family)
        return Idea(family, size, float(strength * (1 + clear_ends / 4)), False)
    imitated = len(heads) >= _FEWEST_ENTRIES and np.ptp(texture.voice[heads]) > 0
    strength *= imitated or texture.in_tune[family.points].all()
    strength *= _variety(texture, family.points) * (1 + texture.after_rest[heads].mean())
    return Idea(family, size, float(strength), not imitated)


def _closure(texture: Texture, family: Family) -> float:
    """How differently the occurrences go on, and half as much how differently they are led into.

    The end counts for more because a repeated section is often led into by its own last bars.
    """
    first, last = family.points[[0, -1]].tolist()
    after = texture.codes[last + 1 : last + 1 + _NOTES_BEYOND_AN_END]
    before = texture.codes[max(first - _NOTES_BEYOND_AN_END, 0) : first]
    shifts = family.shifts[family.shifts != 0, None]
    leaving, arriving = (
        float(np.mean(texture.find(codes + shifts) < 0)) if len(codes) else 1
        for codes in (after, before)
    )
    return leaving + arriving / 2


def _variety(texture: Texture, points: Ints) -> float:
    """How far a line is from a mere scale: 1 once half its moves differ from the one before."""
    return min(2 * float(np.mean(np.diff(texture.codes[points], 2) != 0)), 1)
