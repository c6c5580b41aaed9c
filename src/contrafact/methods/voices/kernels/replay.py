"""Walking through finished music, to learn from it or to count its features."""

from typing import NamedTuple

import numpy as np

from contrafact.methods.voices.kernels import rules
from contrafact.methods.voices.kernels.features import pitch_rows, rhythm_slots
from contrafact.methods.voices.kernels.memory import listen, remember
from contrafact.methods.voices.kernels.network import HOLDING, LEAVING, correct, outputs_of
from contrafact.methods.voices.kernels.records import (
    ATTACK,
    FAR,
    FREE,
    HOLD,
    REST,
    Record,
    as_int,
    inner,
    kernel,
)
from contrafact.methods.voices.kernels.scoring import Desk, Ear, score_leaving, score_pitches
from contrafact.methods.voices.kernels.texture import texture_slots
from contrafact.methods.voices.kernels.weights import BROAD_SLOTS, normalise
from contrafact.support.arrays import Array, Floats

_TINY = 1e-9


class Pupil(NamedTuple):
    """What a replay changes.

    It moves its `ear` by AdaGrad, whose squared slopes are in `sums`. One that `counts` adds to
    them instead, `rate` times, the broad features and the units of each free decision.
    """

    counts: bool
    rate: float
    network_rate: float
    ear: Ear
    sums: Ear
    desk: Desk


@inner
def _descend(weights: Array, squares: Array, first: int, errors: Array, rate: float) -> None:
    for index in range(len(errors)):
        slot = np.uint64(first + index)
        squares[slot] += errors[index] * errors[index]
        weights[slot] -= np.float32(rate) * errors[index] / np.sqrt(squares[slot])


@inner
def _count_slots(pupil: Pupil, count: int) -> None:
    for row in pupil.desk.rows[:count]:
        if row.slot < BROAD_SLOTS:
            pupil.sums.weights[row.slot] += pupil.rate


@inner
def _count_units(pupil: Pupil, output: int) -> None:
    for unit, level in enumerate(pupil.desk.units):
        pupil.sums.network.outputs[unit, output] += pupil.rate * level


@inner
def _study_rhythm(
    lines: Array, voice: int, cell: int, plan: Array, time: Record, pupil: Pupil, leaves: bool
) -> float:
    """Learn or count one decision, and return its cost in bits."""
    counts, rate, network_rate, ear, sums, desk = pupil
    rows, errors = desk.rows, desk.outputs[: LEAVING + 1]
    count = rhythm_slots(lines, voice, cell, plan, time, rows)
    odds, cues = score_leaving(lines, voice, cell, plan, time, ear, desk, count)
    if counts:
        _count_slots(pupil, count * leaves)
        _count_units(pupil, LEAVING if leaves else HOLDING)
        return 0.0
    chance = 1 / (1 + np.exp(-odds))
    if rate:
        errors[LEAVING] = chance - leaves
        correct(ear.network, sums.network, desk.cues[:cues], desk.units, errors, network_rate)
        for index in range(count):
            _descend(ear.weights, sums.weights, as_int(rows[index].slot), errors, rate)
    return float(-np.log2(max(chance if leaves else 1 - chance, _TINY)))


@inner
def _study_pitch(
    lines: Array, voice: int, plan: Array, time: Record, pupil: Pupil, pitch: int
) -> float:
    """Likewise for a pitch."""
    counts, rate, network_rate, ear, sums, desk = pupil
    rows, classes, low = desk.rows, desk.classes, plan[voice].low
    ends = pitch_rows(lines, voice, plan, time, rows)
    cues, origins = score_pitches(lines, voice, plan, time, ear, desk, ends)
    if counts:
        for index in range(ends[1]):
            over = pitch - rows[index].origin
            if rows[index].slot < BROAD_SLOTS:
                sums.weights[rows[index].slot + (over if index < ends[0] else over % 12)] += rate
        for output in outputs_of(pitch, origins):
            _count_units(pupil, output)
        return 0.0
    errors = desk.scores[: plan[voice].high - low + 1]
    normalise(errors, np.float64(1))
    bits = float(-np.log2(max(errors[pitch - low], _TINY)))
    if not rate:
        return bits
    errors[pitch - low] -= 1
    for output in range(len(desk.outputs)):
        desk.outputs[output] = classes[output % len(classes)] = 0
    for choice in range(len(errors)):
        classes[choice % 12] += errors[choice]
        classes[choice % 12 + 12] += errors[choice]
        for output in outputs_of(low + choice, origins):
            desk.outputs[output] += errors[choice]
    correct(ear.network, sums.network, desk.cues[:cues], desk.units, desk.outputs, network_rate)
    for index in range(ends[1]):
        first, turn = as_int(rows[index].slot), rows[index].origin - low
        if index < ends[0]:
            _descend(ear.weights, sums.weights, first - turn, errors, rate)
        else:
            _descend(ear.weights, sums.weights, first, classes[turn % 12 :][:12], rate)
    return bits


@kernel
def replay(
    plans: Array,
    times: Array,
    struck: Array,
    habits: Array,
    spelling: Array,
    pupil: Pupil,
    lines: Array,
    bits: Floats,
) -> None:
    """Take the search's steps through the pitches `struck[cell, voice]`, which are 0 where held.

    The cost of the rhythm and of the pitches is added to `bits`.
    """
    for cell in range(len(plans)):
        plan, time = plans[cell], times[cell]
        rules.open_cell(lines, cell, plan, time)
        for voice in range(len(lines)):
            mine, line, leaves = plan[voice], lines[voice], struck[cell, voice] > REST
            if mine.pitch == REST:
                continue
            age = min(cell - line.onset, FAR)
            usual = habits[time.position, age, HOLD] and habits[time.position, age, ATTACK]
            if usual and mine.attack == FREE and line.pitch != REST:
                bits[0] += _study_rhythm(lines, voice, cell, plan, time, pupil, leaves)
            if leaves:
                rules.release(line, cell, time)
            else:
                rules.hold(lines, voice, cell, time)
        for planned in (True, False):
            for turn in range(len(lines)):
                voice = (turn - 1) % len(lines)
                mine, pitch = plan[voice], as_int(struck[cell, voice])
                if pitch == REST or (mine.pitch > REST) != planned:
                    continue
                if not (planned and pupil.counts) and mine.low <= pitch <= mine.high:
                    bits[1] += _study_pitch(lines, voice, plan, time, pupil, pitch)
                rules.sing(lines, voice, pitch, time, spelling)
                remember(lines, voice, time)
        listen(lines, cell, time)
        if pupil.counts:
            _count_slots(pupil, texture_slots(lines, cell, time, pupil.desk.rows))
