"""What a particle remembers of the figures, the pace and the harmony that its voices have sung."""

import numpy as np

from contrafact.methods.voices.kernels.records import (
    BEAT,
    MEMORY,
    REST,
    Record,
    as_bool,
    as_int,
    inner,
)
from contrafact.methods.voices.kernels.weights import fine
from contrafact.support.arrays import Array

#: The staff steps of each interval in semitones, indexed from -128.
_STEPS = np.round(np.arange(-128, 128) * 7 / 12 - np.sign(np.arange(-128, 128)) * 0.01).astype(int)
#: Stands for an interval that has no note at one end.
UNKNOWN = 127
_MOST_REPEATS = 6
#: A memory of pace, and one of harmony, loses one part in so many at each beat.
_PACE_BEATS, _HARMONY_BEATS = 4, 8


@inner
def interval(first: int, second: int) -> int:
    """The semitones from one pitch to another, if both are notes."""
    return second - first if first > REST and second > REST else UNKNOWN


@inner
def _recall(lines: Array, hunch: Record, move: int, after: int, figure: int, met: bool) -> None:
    """Store a move under the figure before it, and look up the figure that it makes."""
    if after and hunch.check:
        entry = hunch.check << 16 | after << 8 | move + 128
        lines[hunch.cue // MEMORY].memory[hunch.cue % MEMORY] = entry
    hunch.streak = min(hunch.streak + 1, 3) if hunch.after and met else 0
    hunch.cue, hunch.check = figure % (MEMORY * len(lines)), figure >> 7
    entry = lines[hunch.cue // MEMORY].memory[hunch.cue % MEMORY]
    known = figure > 0 and entry >> 16 == hunch.check
    hunch.move = (entry & 255) - 128 if known else UNKNOWN
    hunch.after = entry >> 8 & 255 if known else 0


@inner
def remember(lines: Array, voice: int, time: Record) -> None:
    """Note the pitch just sung, so that any voice can take up its figure at any height."""
    line = lines[voice]
    line.lowest, line.highest = min(line.lowest or 127, line.pitch), max(line.highest, line.pitch)
    leap = interval(line.back1, line.pitch)
    line.repeats = min(line.repeats + 1, _MOST_REPEATS) if leap == 0 else 0
    move = _STEPS[leap + 128]
    second = _STEPS[interval(line.back2, line.back1) + 128]
    third = _STEPS[interval(line.back3, line.back2) + 128]
    tune = fine((0, move, second, third))
    gait = fine((1, np.sign(move), np.sign(second), line.length1, line.length2, time.pulse))
    begun, after = line.back2 > REST, as_int(line.length1)
    tread = fine((2, line.length1, line.length2, line.length3, time.pulse))
    _recall(lines, line.tune, leap, after, tune * begun, move == _STEPS[line.tune.move + 128])
    _recall(lines, line.gait, leap, after, gait * begun, move == _STEPS[line.gait.move + 128])
    _recall(lines, line.tread, leap, after, tread * begun, as_bool(after == line.tread.after))


@inner
def listen(lines: Array, cell: int, time: Record) -> None:
    """At the end of a cell, bring the memories of rhythm and harmony up to date."""
    lowest = lines[0]
    for line in lines:
        line.attacks = line.attacks << 1 | (line.onset == cell and line.pitch > REST)
        if time.position % BEAT == 1:
            for back in range(len(line.on_beats) - 1, 0, -1):
                line.on_beats[back] = line.on_beats[back - 1]
            line.on_beats[0] = line.lately
        line.lately = line.pitch
        if line.pitch > REST:
            line.bustle += 128 // _PACE_BEATS * (line.onset == cell)
            line.bustle -= line.bustle // (_PACE_BEATS * BEAT)
            lowest.heard[line.pitch % 12] += 16
    if time.position % BEAT == BEAT - 1:
        heard, first, second = lowest.heard, 7 * time.home % 12, 7 * (time.home + 1) % 12
        for pitch_class in range(12):
            heard[pitch_class] -= heard[pitch_class] // _HARMONY_BEATS
        for pitch_class in range(12):
            if heard[pitch_class] > heard[first]:
                first, second = pitch_class, first
            elif pitch_class != first and heard[pitch_class] > heard[second]:
                second = pitch_class
        lowest.prevalent, lowest.runner_up = first, second
