"""The range and likelihood profiles of Collins, Laney, Willis and Garthwaite (2016), section 3.5.

Both have one point for each sounding minimal segment; rests have none. A segment's likelihood is
the geometric mean, over its notes, of the share of nearby notes that have the same MIDI number.
"Nearby" runs from the earliest onset of its notes to the latest, widened by a window: into the
past, or into the future for a `backward` profile.
"""

from typing import NamedTuple

import numpy as np

from contrafact.score import Notes
from contrafact.score.slices import Slices
from contrafact.support.arrays import Floats, Ints


class RangeProfile(NamedTuple):
    """The lowest, highest and mean MIDI number from each time on."""

    onset: Ints
    lowest: Ints
    highest: Ints
    mean: Floats


class LikelihoodProfile(NamedTuple):
    """The likelihood of the segment at each time."""

    onset: Ints
    likelihood: Floats

    def at(self, ticks: Ints) -> Floats:
        """The profile, linear between its points and level outside them."""
        return np.interp(ticks, self.onset, self.likelihood)


def range_profile(notes: Notes, slices: Slices) -> RangeProfile:
    """The range of each of the notes' slices. The mean counts doubled notes twice."""
    sounding = np.flatnonzero(slices.sizes)
    first, sizes = slices.first[sounding], slices.sizes[sounding]
    midi = notes.midi[slices.members]
    mean = np.add.reduceat(midi, first) / sizes
    return RangeProfile(slices.cuts[sounding], midi[first], midi[first + sizes - 1], mean)


def likelihood_profile(
    notes: Notes, slices: Slices, window_ticks: int, *, backward: bool = False
) -> LikelihoodProfile:
    """The likelihood of each of the notes' slices."""
    sizes = slices.sizes
    sounding = np.flatnonzero(sizes)
    first, sizes = slices.first[sounding], sizes[sounding]
    onsets = notes.onset[slices.members]
    earliest = np.minimum.reduceat(onsets, first) - (0 if backward else window_ticks)
    latest = np.maximum.reduceat(onsets, first) + (window_ticks if backward else 0)
    begin = np.repeat(notes.onset.searchsorted(earliest), sizes)
    stop = np.repeat(notes.onset.searchsorted(latest, side="right"), sizes)
    # Sorted by pitch and then by index, the notes of one pitch in a window lie side by side.
    by_pitch = np.sort(notes.midi * len(notes) + np.arange(len(notes)))
    pitch = notes.midi[slices.members] * len(notes)
    alike = by_pitch.searchsorted(pitch + stop) - by_pitch.searchsorted(pitch + begin)
    log_mean = np.add.reduceat(np.log(alike / (stop - begin)), first) / sizes
    return LikelihoodProfile(slices.cuts[sounding], np.exp(log_mean))
