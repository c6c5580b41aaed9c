"""Features of the whole texture as it stands after a cell: its chords, and its rhythm by the bar.

Only calibration weighs them. They see what no one decision does, such as the chord that is left
when planned notes come in and others hold.
"""

import numpy as np

from contrafact.methods.voices.kernels.features import DISTANCE, add_rows, over, role_of
from contrafact.methods.voices.kernels.records import BEAT, DUPLE, REST, Record, inner
from contrafact.methods.voices.kernels.weights import broad
from contrafact.support.arrays import Array

_SETS = np.arange(4096)
_TRIADS = np.array(
    [sum(1 << (root + up) % 12 for up in (0, third, 7)) for root in range(12) for third in (4, 3)]
)
#: For each set of intervals over a bass, the root of the triad that holds most of it.
_ROOT = np.bitwise_count(_SETS[:, None] & _TRIADS).argmax(axis=1) // 2
_ONES = np.bitwise_count(_SETS[:256]).astype(np.int64)


@inner
def _ones(bits: int) -> int:
    return int(_ONES[bits & 255] + _ONES[bits >> 8 & 255])


@inner
def _chord(lines: Array, back: int) -> tuple[int, int, int]:
    """The bass, the intervals over it and the root's class: now, or so many beats `back`."""
    bass, classes = 127, 0
    for line in lines:
        pitch = line.on_beats[back - 1] if back else line.pitch
        if pitch > REST:
            bass, classes = min(bass, pitch), classes | 1 << pitch % 12
    shape = over(classes, bass % 12)
    return bass, shape, (bass + _ROOT[shape]) % 12


@inner
def _chord_slots(lines: Array, time: Record, rows: Array) -> int:
    bass, shape, root = _chord(lines, 0)
    sounding = unisons = seconds = crossings = 0
    for voice, line in enumerate(lines):
        sounding += line.pitch > REST
        for other in range(voice if line.pitch > REST else 0):
            unisons += line.pitch == lines[other].pitch
            crossings += line.pitch < lines[other].pitch
            seconds += 0 < abs(line.pitch - lines[other].pitch) <= 2
    pulse, size, full = time.pulse, _ones(shape), min(sounding, 5)
    sonority = (
        broad((200, shape, pulse)),
        broad((201, shape, full)),
        broad((202, size, full, pulse > 1)),
        broad((203, unisons, full)),
        broad((204, seconds, full, pulse)),
        broad((221, crossings, full)),
        broad((205, _ROOT[shape], size > 2, pulse)),
    )
    count = add_rows(rows, 0, 0, sonority)
    if pulse > 1 or size < 2:
        return count
    (bass1, shape1, root1), root2 = _chord(lines, 1), _chord(lines, 2)[2]
    move, degree = (root - root1) % 12, (root - 7 * time.home) % 12
    goal = min(DISTANCE[time.to_goal], 7) * (time.cadence == 0)
    progression = (
        broad((206, move, pulse)),
        broad((207, move, _ROOT[shape], _ROOT[shape1])),
        broad((208, move, (root1 - root2) % 12)),
        broad((209, (root - root2) % 12, pulse)),
        broad((210, (root - _chord(lines, 4)[2]) % 12)),
        broad((211, degree, time.mode, _ROOT[shape] == 0)),
        broad((212, degree, move)),
        broad((213, (bass - bass1) % 12, shape, shape1)),
        broad((219, move, goal)),
        broad((220, shape, goal)),
        broad((214, (root - lines[0].prevalent) % 12, _ROOT[shape] == 0)),
    )
    return add_rows(rows, count, 0, progression) if _ones(shape1) > 1 else count


@inner
def texture_slots(lines: Array, cell: int, time: Record, rows: Array) -> int:
    """List the features, after `listen`."""
    if time.pulse > 2 and time.position % BEAT != BEAT - 1:
        return 0
    beats = 4 if time.position < DUPLE else 3
    count, bar = _chord_slots(lines, time, rows) if time.pulse <= 2 else 0, beats * BEAT
    for voice, line in enumerate(lines):
        if line.pitch == REST:
            continue
        role = role_of(lines, voice)
        if time.pulse < 2 and line.on_beats[beats - 1] > REST:
            away = min(abs(line.pitch - line.on_beats[beats - 1]), 8)
            both = (line.onset == cell) + (line.attacks >> bar & 1)
            count = add_rows(rows, count, 0, (broad((215, away, both, role)),))
        elif time.position == DUPLE - 1 or time.position == DUPLE + 3 * BEAT - 1:
            now, then = line.attacks & (1 << bar) - 1, line.attacks >> bar & (1 << bar) - 1
            notes, before = _ones(now), _ones(then)
            paces = (
                broad((216, notes, before)),
                broad((217, abs(notes - before), role)),
                broad((218, _ones(now & then), _ones(now ^ then))),
            )
            count = add_rows(rows, count, 0, paces) if before else count
    return count
