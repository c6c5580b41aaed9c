"""How new bars meet their neighbours."""

import numpy as np

from contrafact.score import Notes
from contrafact.score.lines import skyline

#: New notes may cross a barline by this many semitones, or by as many as the old, up to an octave.
_EASY_LEAP, _OCTAVE = 4, 12


def leap_at(notes: Notes, tick: int) -> int:
    """The semitones between the last note of the top line before a time, and its next."""
    tune = notes[skyline(notes)]
    after = int(np.searchsorted(tune.onset, tick))
    return int(np.abs(np.diff(tune.midi[max(after - 1, 0) : after + 1])).sum())


def leaps_further(new: Notes, old: Notes, tick: int) -> bool:
    """Whether a line leaps at a barline, and by more than the one that it replaces."""
    return leap_at(new, tick) > min(max(leap_at(old, tick), _EASY_LEAP), _OCTAVE)
