"""Hearing a subject against its own entries while it is being invented.

Where two voices meet, each has just held, repeated, stepped or leapt to some interval. The
*affinity* of such a meeting is the logarithm of how much commoner it is in the style than between
voices taken from different bars. All pitches here are staff steps, of which the scale's major
tonic has the multiples of 7, and 0 is silence.
"""

from typing import NamedTuple

import numpy as np

from contrafact.methods.voices.kernels.heads import Demands, cost_of_head
from contrafact.methods.voices.kernels.records import Record, inner, kernel
from contrafact.support.arrays import Array, Floats, Ints

#: A note of a subject, or one that is planned. The `source` of a planned note is -1. For an entry
#: it is the cell of the subject that sounds here, `step` is the transposition, and `bend` is the
#: further step that a tonal answer would take.
TONE = np.dtype([(name, np.int16) for name in ("step", "attack", "source", "bend")])

#: The intervals are those within the octave, the unison and the tritone.
_MOVES, _UNISON, _TRITONE, _INTERVALS = 7, 7, 8, 9
KINDS_OF_MEETING = 4 * _MOVES * _MOVES * _INTERVALS * 8
_OUT_OF_RANGE = -3.0


class Canon(NamedTuple):
    """The entries of a subject, as `tones[cell, voice]`, among the notes planned round them.

    A row of `meetings` has a cell, an upper voice and a lower one, or one voice twice to test its
    range. Those from `starts[i]` to `starts[i + 1]` are decided by the subject's cell `i`.
    `steps[pitch]` is a pitch's step, `bends[leap]` the bend that an opening leap calls for.
    `line` is room for one subject by cells, and `sung` for its pitches.
    """

    tones: Array
    pulses: Array
    ranges: Ints
    meetings: Ints
    starts: Ints
    steps: Ints
    bends: Ints
    affinity: Floats
    demands: Demands
    line: Array
    sung: Array


@inner
def _move(before: int, step: int, attack: int) -> int:
    if not attack or not before:
        return attack
    return 4 + min(max(step - before, -2), 2)


@inner
def _kind(high: tuple[int, int, int], low: tuple[int, int, int], pulse: int, bass: bool) -> int:
    """The kind of a meeting. A voice has its step in the cell before, its step and its attack."""
    apart, was = abs(high[1] - low[1]), abs(high[0] - low[0]) % 7
    clashed = high[0] > 0 and low[0] > 0 and (was == 1 or was == 6)
    kind = (pulse * _MOVES + _move(*high)) * _MOVES + _move(*low)
    tritone = high[1] % 7 * (low[1] % 7) == 3 * 6
    kind = kind * _INTERVALS + (_TRITONE if tritone else apart % 7 if apart else _UNISON)
    return kind * 8 + 4 * clashed + 2 * (high[1] < low[1]) + bass


@inner
def _sung(tone: Record, line: Array) -> int:
    if tone.source < 0:
        return int(tone.step)
    note = line[tone.source]
    return int(note.step + tone.step + (tone.bend if tone.bend == note.bend else 0))


@inner
def _heard(tones: Array, line: Array, cell: int, voice: int) -> tuple[int, int, int]:
    tone = tones[cell, voice]
    attack = tone.attack and (tone.source < 0 or line[tone.source].attack)
    return _sung(tones[cell - 1, voice], line) if cell else 0, _sung(tone, line), int(attack)


@kernel
def count_meetings(tones: Array, pulses: Array, lag: int, counts: Floats) -> None:
    """Count the meetings of a finished piece, with each upper voice `lag` cells behind."""
    for cell in range(lag, len(tones)):
        for upper in range(tones.shape[1]):
            high = _heard(tones, tones[0], cell - lag, upper)
            for lower in range(upper if high[1] else 0):
                low = _heard(tones, tones[0], cell, lower)
                if low[1] and (high[2] or low[2]):
                    counts[_kind(high, low, pulses[cell], lower == 0)] += 1


@inner
def concord(canon: Canon, cell: int, notes: Array, latest: int) -> float:
    """The affinity of the meetings that a subject's newest cell decides, less its head's cost.

    The subject is a branch of the search's tree of notes, from its `latest`.
    """
    line, tones, sung = canon.line, canon.tones, canon.sung
    second, stop, first = cell + 1, cell + 1, len(sung)
    while latest >= 0:
        start, first = notes[latest, 1] >> 7, first - 1
        sung[first] = notes[latest, 1] & 127
        for held in range(start, stop):
            line[held].step, line[held].attack = canon.steps[sung[first]], held == start
            line[held].bend = 0
        second, stop, latest = stop, start, notes[latest, 0]
    for held in range(second, cell + 1):
        line[held].bend = canon.bends[line[second].step - line[0].step]
    total = -cost_of_head(sung[first:], line[cell].attack > 0, cell, canon.steps, canon.demands)
    for row in range(canon.starts[cell], canon.starts[cell + 1]):
        at, upper, lower = canon.meetings[row, 0], canon.meetings[row, 1], canon.meetings[row, 2]
        high, low = _heard(tones, line, at, upper), _heard(tones, line, at, lower)
        if not (high[2] or low[2]):
            continue
        if upper != lower:
            total += canon.affinity[_kind(high, low, canon.pulses[at], lower == 0)]
        elif not canon.ranges[upper, 0] <= high[1] <= canon.ranges[upper, 1]:
            total += _OUT_OF_RANGE
    return total


def no_canon() -> Canon:
    """What a search of a whole texture is given."""
    tones, none = np.zeros((0, 0), dtype=TONE), np.zeros(0, dtype=np.int64)
    rows, short = none.reshape(0, 2), none.astype(np.int16)
    demands = Demands(none, none, none, none > 0, none)
    return Canon(
        tones, short, rows, rows, none, none, none, np.zeros(0), demands, tones.ravel(), short
    )
