"""Cutting a texture wherever a note starts or stops (Pardo and Birmingham's minimal segments)."""

from typing import NamedTuple

import numpy as np

from contrafact.score.tables import Notes
from contrafact.support.arrays import Array, Ints, expand_ranges, last_reached, run_starts


class Slices(NamedTuple):
    """Slice `i` lasts from `cuts[i]` to `cuts[i + 1]`.

    It holds the notes `members[first[i]:first[i + 1]]`, as indices from the lowest pitch up.
    A silence is a slice with no members.
    """

    cuts: Ints
    first: Ints
    members: Ints

    @property
    def sizes(self) -> Ints:
        """How many notes sound in each slice."""
        return np.diff(self.first)

    @property
    def owner(self) -> Ints:
        """The slice of each entry of `members`."""
        return np.repeat(np.arange(len(self.first) - 1), self.sizes)


def cuts_of(notes: Notes) -> Ints:
    """Every time at which a note starts or stops, rising."""
    times = np.sort(np.append(notes.onset, notes.end))
    return times[run_starts(times)]


def slice_notes(notes: Notes, cuts: Array | None = None) -> Slices:
    """Slice at every onset and end, or at the given rising times.

    A note belongs to each slice in which it sounds at all.
    """
    times = cuts_of(notes) if cuts is None else cuts
    count = max(len(times) - 1, 0)
    begins = last_reached(times, notes.onset)
    note, owner = expand_ranges(begins, np.minimum(np.searchsorted(times, notes.end), count))
    order = np.argsort(owner * 1024 + notes.midi[note], kind="stable")
    return Slices(times, np.searchsorted(owner[order], np.arange(count + 1)), note[order])
