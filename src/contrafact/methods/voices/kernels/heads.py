"""What is asked of the head of a new subject, charged note by note while it is invented."""

from typing import NamedTuple

import numpy as np

from contrafact.methods.voices.kernels.fitting import LEAST_NOTES
from contrafact.methods.voices.kernels.records import inner, kernel
from contrafact.support.arrays import Array, Bools, Ints

#: What a head costs that is refused, that is too slow for one of its entries, and that opens with
#: the old subject's leap.
_REFUSED, _CRAMPED, _REMINISCENT = 40.0, 5.0, 3.0
_LEAST_PITCHES = 3
#: The spread of a subject's pace round the planned one, in logarithms.
_PACE_SPREAD = 0.2


class Demands(NamedTuple):
    """`old` is the subject to replace, as staff steps with no repeated note.

    `marks[note]` is the cell in which a note should come, or 0. `rooms` are the cells before which
    each entry's head must be complete. `plain[pitch]` says whether the scale has a pitch, and
    `tune` is room for a head.
    """

    old: Ints
    marks: Ints
    rooms: Ints
    plain: Bools
    tune: Ints


@inner
def _resembles(steps: Ints, old: Ints) -> bool:
    """Whether a tune opens as another does, or as its tonal answer; neither repeats a note."""
    count = min(len(steps), len(old))
    for index in range(1, count):
        change = abs(steps[index] - steps[index - 1] - old[index] + old[index - 1])
        rejoins = steps[index] - steps[0] == old[index] - old[0]
        if change > 1 or (change and index > 1 and not rejoins):
            return False
    return count > 1


@kernel
def is_refused(head: Array, steps: Ints, demands: Demands) -> bool:
    """Whether the first pitches of a subject are too few, altered, or too like the old one's."""
    tune, moves, distinct = demands.tune, 0, 0
    for note in range(len(head)):
        if note and not demands.plain[head[note]]:
            return True
        new = True
        for earlier in range(note):
            new &= head[earlier] != head[note]
        distinct += new
        if not note or head[note] != head[note - 1]:
            tune[moves], moves = steps[head[note]], moves + 1
    whole = len(head) == LEAST_NOTES
    return whole and (distinct < _LEAST_PITCHES or _resembles(tune[:moves], demands.old))


@inner
def cost_of_head(sung: Array, struck: bool, cell: int, steps: Ints, demands: Demands) -> float:
    """What falls due in a subject's newest cell, given its pitches and whether the last is new."""
    cost, marks, due = 0.0, demands.marks, len(sung) - struck
    if struck and len(sung) <= LEAST_NOTES:
        cost += _REFUSED * is_refused(sung, steps, demands)
    old = demands.old
    if struck and len(old) > 1 and len(sung) > 1 and sung[-2] == sung[0] != sung[-1]:
        leap = steps[sung[-1]] - steps[sung[0]]
        cost += _REMINISCENT * (abs(leap) > 1 and leap == old[1] - old[0])
    for room in demands.rooms:
        cost += _CRAMPED * (room == cell + 1 and len(sung) < LEAST_NOTES)
    if 0 < due < len(marks) and marks[due]:
        late, was = np.log(cell / marks[due]), np.log(max(cell - 1, 1) / marks[due])
        squares = late**2 - max(was, 0) ** 2 if late > 0 else struck * late**2
        cost += squares / 2 * (min(due / (LEAST_NOTES - 1), 1) / _PACE_SPREAD) ** 2
    return cost
