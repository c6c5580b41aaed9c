"""The three ways to join a forward half to a backward half (section 3.5)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from contrafact.score import Notes
from contrafact.support.arrays import Ints

#: For each way, whether the forward half keeps what it strikes at the join, and the backward.
WAYS = (True, True), (True, False), (False, True)


class Candidates(NamedTuple):
    """Some passages: the columns of all their notes, in order of `owner`, onset and pitch."""

    columns: Ints
    owner: Ints
    size: int

    @classmethod
    def of(cls, passages: Sequence[Notes]) -> Candidates:
        """These passages as they are."""
        owner = np.repeat(np.arange(len(passages)), [len(notes) for notes in passages])
        return cls(np.concatenate([notes.columns for notes in passages], 1), owner, len(passages))

    def notes(self, index: int) -> Notes:
        """One of the passages."""
        first, stop = self.owner.searchsorted((index, index + 1))
        return Notes.of(*self.columns[:, first:stop])


def joins(forwards: Sequence[Notes], backwards: Sequence[Notes], time: int) -> Candidates:
    """For each forward half, for each backward half, the three joins at `time`.

    They superpose the halves; let the forward half win; and let the backward half win. Where the
    two would overlap on one pitch, the loser's note is deleted whole.
    """
    columns, half, count = Candidates.of([*forwards, *backwards])
    order = np.lexsort((columns[2], columns[0]))
    columns, half = columns.take(order, axis=1), half[order]
    onset, duration, midi = columns[:3]
    within = half == np.arange(count)[:, None]
    early = within[: len(forwards)] & (onset <= time)
    late = within[len(forwards) :] & (onset >= time)
    # Every early note starts by `time` and no late one before it, so only one end can overlap.
    held = np.flatnonzero(early.any(axis=0) & (onset + duration > time))
    clashes = (midi[held, None] == midi) & ((onset + duration)[held, None] > onset)
    yielding = late & ~(early[:, held] @ clashes)[:, None]
    beaten = np.zeros(late.shape, dtype=bool)
    beaten[:, held] = late @ clashes.T
    kept = np.empty((len(forwards), len(backwards), len(WAYS), len(onset)), dtype=bool)
    kept[:, :, 0] = early[:, None] | yielding
    kept[:, :, 1] = early[:, None] | (yielding & (onset > time))
    kept[:, :, 2] = (early[:, None] & ~beaten & (onset < time)) | late
    owner, note = np.divmod(np.flatnonzero(kept), max(len(onset), 1))
    return Candidates(columns.take(note, axis=1), owner, len(forwards) * len(backwards) * len(WAYS))
