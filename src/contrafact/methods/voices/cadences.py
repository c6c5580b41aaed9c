"""Cadences: finding a piece's own, and planning them on a canvas.

A *clausula* is the cadence of the motet: one voice holds the goal as a suspension two beats
before it arrives, falls to the leading note and rises again. A *pause* is a chord under a fermata,
or the last chord.
"""

from typing import NamedTuple

import numpy as np

from contrafact.methods.voices.canvas import Canvas
from contrafact.methods.voices.entries import Point
from contrafact.methods.voices.kernels.fitting import LEAST_NOTES
from contrafact.methods.voices.kernels.records import (
    ATTACK,
    BEAT,
    CLAUSULA,
    FREE,
    HOLD,
    PAUSE,
    REST,
)
from contrafact.score import Key
from contrafact.support.arrays import Array, Bools

#: Semitones below a suspended note, within the octave, of the notes that make it dissonant.
_AGAINST_SUSPENSION = (5, 10, 11)
#: The major scale, whose third and seventh degrees have a semitone above them.
_SCALE = (0, 2, 4, 5, 7, 9, 11)
_PHRYGIAN, _LEADING_DEGREE = (4, 11), 11
FORMULA_CELLS = 3 * BEAT


class Cadence(NamedTuple):
    """An arrival at `cell` on the pitch `goal`, in `voice`.

    For a clausula that voice has the suspension, against `partner`. For a pause it is the bass,
    and the chord lasts until `stop`.
    """

    kind: int
    cell: int
    voice: int
    goal: int
    partner: int = 0
    stop: int = 0


def chord_of(pitches: Array) -> int:
    """The set of pitch classes."""
    return sum({1 << pitch % 12 for pitch in pitches.tolist() if pitch > REST})


def find_clausulas(piece: Canvas, eligible: Bools | None = None) -> list[Cadence]:
    """The clausulas of a finished piece between `eligible` voices, at most one at a time."""
    pitch = piece.pitch if eligible is None else piece.pitch * eligible
    cells = np.flatnonzero(piece.times["pulse"] == 0)
    cells = cells[cells >= FORMULA_CELLS]
    goal, leading, held = pitch[cells], pitch[cells - BEAT], pitch[cells - 2 * BEAT]
    shaped = (leading > REST) & (held == goal) & (pitch[cells - 2 * BEAT - 1] == goal)
    shaped &= (pitch[cells - 1] == leading) & (goal - leading >= 1) & (goal - leading <= 2)
    found: dict[int, Cadence] = {}
    for row, voice in np.argwhere(shaped).tolist():
        target = int(goal[row, voice])
        against = [
            other
            for other, sung in enumerate(held[row].tolist())
            if sung > REST and (target - sung) % 12 in _AGAINST_SUSPENSION
        ]
        phrygian = chord_of(leading[row]) >> (target + 1) % 12 & 1
        if against and (phrygian or target - leading[row, voice] == 1):
            found[row] = Cadence(CLAUSULA, int(cells[row]), voice, target, against[0])
    return list(found.values())


def find_pauses(piece: Canvas, *, closes: bool) -> list[Cadence]:
    """The chords under the fermatas of a finished piece, and the last chord if it `closes`."""
    stops = np.flatnonzero(piece.times["resumes"]).tolist()
    if closes:
        stops.append(int(np.flatnonzero(piece.pitch.any(axis=1)).max(initial=-1)) + 1)
    onsets, pauses = piece.onsets(), []
    for stop in sorted(set(stops) - {0}):
        chord = piece.pitch[stop - 1]
        if chord.any():
            bass = int(np.where(chord > REST, chord, 128).argmin())
            settled = int(onsets[stop - 1, chord > REST].max())
            pauses.append(Cadence(PAUSE, settled, bass, int(chord[bass]), stop=stop))
    return pauses


def inherit(plan: Canvas, piece: Canvas, cadence: Cadence, eligible: Bools | None = None) -> None:
    """Plan a piece's own cadence: the few notes that make it, and the chord of a pause."""
    cell, voice = cadence.cell, cadence.voice
    plan.times["cadence"][cell] = max(cadence.kind, plan.times["cadence"][cell])

    def keep(voice: int, start: int, stop: int) -> None:
        if eligible is None or eligible[voice]:
            arrival = int(piece.pitch[cell, voice] or piece.pitch[start, voice])
            octaves, pitch = plan.nearest(voice, arrival) - arrival, piece.pitch[start:stop, voice]
            kept = (pitch > REST) & (plan.pitch[start:stop, voice] != REST)
            plan.pitch[start:stop, voice][kept] = pitch[kept] + octaves
            kept[0] &= start == 0 or piece.pitch[start - 1, voice] != pitch[0]
            plan.attack[start:stop, voice][kept] = piece.attack[start:stop, voice][kept]

    if cadence.kind == CLAUSULA:
        prepared = max(piece.onset(cell - 2 * BEAT - 1, voice), cell - FORMULA_CELLS)
        keep(voice, prepared, cell - 2 * BEAT + 1)
        keep(voice, cell - BEAT, cell + 1)
        keep(cadence.partner, cell - 2 * BEAT, cell + 1)
        return
    plan.times["chord"][cell] = chord_of(piece.pitch[cell])
    plan.attack[cell : cadence.stop] = piece.attack[cell : cadence.stop]
    final = not piece.pitch[cadence.stop :].any()
    for other in np.flatnonzero(piece.pitch[cell] > REST).tolist():
        onset = piece.onset(cell, other)
        if other == voice:
            keep(other, max(piece.onset(onset - 1, other), onset - BEAT // 2), cadence.stop)
        if other == voice or (final and (onset < cell or other == piece.voices - 1)):
            keep(other, onset, cadence.stop)
        elif onset < cell:
            plan.attack[cell, other] = FREE
    plan.ground(cell, voice)


def triad_on(goal: int, home: int, *, major: bool) -> int:
    """The scale's triad on a pitch, or the major one."""
    third = 4 if major or (goal + 4 - 7 * home) % 12 in _SCALE else 3
    return chord_of(goal % 12 + 12 + np.array([0, third, 7]))


def is_phrygian(plan: Canvas, cell: int, goal: int) -> bool:
    """Whether the scale has a semitone above this pitch, so that none is raised below it."""
    return (goal - 7 * int(plan.times["home"][cell])) % 12 in _PHRYGIAN


def plan_suspension(plan: Canvas, cell: int, voice: int, goal: int, beat: int = BEAT) -> Cadence:
    """Plan a clausula's suspension and leading note, each a `beat` long, and its goal."""
    goal = plan.central(voice, goal)
    plan.pin(voice, cell - 2 * beat - BEAT, cell - 2 * beat + 1, goal, strike=False)
    plan.pin(voice, cell - beat, cell, goal - 1 - is_phrygian(plan, cell, goal))
    plan.pin(voice, cell, cell + 1, goal)
    plan.times["cadence"][cell] = max(CLAUSULA, plan.times["cadence"][cell])
    return Cadence(CLAUSULA, cell, voice, goal)


def plan_bass(plan: Canvas, cell: int, voice: int, goal: int, cells: int, *, by_step: bool) -> int:
    """Plan a bass that reaches `goal` from the fifth or by step, held for so many cells before."""
    low, centre, high = plan.compass[voice].tolist()
    goal = plan.nearest(voice, centre + (goal - centre + 7) % 12 - 7)
    if step := 1 if is_phrygian(plan, cell, goal) else 2 * by_step:
        goal -= 12 * (goal + step > high and goal - 12 >= low)
        before = goal + step
    else:
        before = plan.nearest(voice, goal + 7 - 12 * (goal > centre - 2))
    if cell >= cells and (plan.pitch[cell - cells : cell, voice] != REST).all():
        plan.pin(voice, cell - cells, cell, before, strike=False)
    plan.pin(voice, cell, cell + 1, goal)
    plan.ground(cell, voice)
    return goal


def plan_pause(plan: Canvas, cell: int, stop: int, kind: int, free: Bools) -> None:
    """Make the `free` voices strike a chord together, hold it and leave it together."""
    voices = free & (plan.pitch[cell:stop] != REST).all(axis=0)
    plan.attack[cell, voices], plan.attack[cell + 1 : stop, voices] = ATTACK, HOLD
    plan.pitch[cell + 1 : stop, voices] = plan.pitch[cell, voices]
    after = plan.attack[stop : stop + 1]
    after[after == FREE] = ATTACK
    plan.times["cadence"][cell] = kind


def plan_close(
    plan: Canvas, cell: int, stop: int, goal: int, *, suspended: bool, final: bool
) -> list[Cadence]:
    """Plan a full cadence on `goal` for the voices that sound, held until `stop`."""
    first = max(cell - FORMULA_CELLS, 0)
    voices = np.flatnonzero((plan.pitch[first:stop] != REST).all(axis=0)).tolist() or [0]
    bass, top, cadences = voices[0], voices[-1], []
    suspended &= cell >= FORMULA_CELLS and top != bass
    approach = 2 * BEAT if suspended else BEAT
    goal = plan_bass(plan, cell, bass, goal, approach, by_step=suspended and len(voices) == 2)
    if suspended:
        reach = {voice: abs((goal - plan.compass[voice, 1] + 6) % 12 - 6) for voice in voices[1:]}
        singer = top if reach[top] <= 5 else min(reach, key=lambda voice: reach[voice])
        cadences.append(plan_suspension(plan, cell, singer, goal))
    elif final and top != bass:
        plan.pin(top, cell, cell + 1, plan.central(top, goal))
    plan_pause(plan, cell, stop, PAUSE, np.ones(plan.voices, dtype=bool))
    major = final or is_phrygian(plan, cell, goal)
    plan.times["chord"][cell] = triad_on(goal, int(plan.times["home"][cell]), major=major)
    return [*cadences, Cadence(PAUSE, cell, bass, goal, stop=stop)]


def plan_last_chord(plan: Canvas, stop: int, key: Key) -> Cadence:
    """Make the last chord of a rhythm that is kept the tonic's, with the final in the bass."""
    voices = np.flatnonzero(plan.pitch[stop - 1] != REST).tolist()
    onsets = plan.onsets()[stop - 1]
    cell, bass = int(onsets[voices].max()), voices[0]
    plan.pitch[cell:stop, voices] = FREE
    goal = plan.nearest(bass, plan.central(bass, key.pitch_class + 2) - 2)
    for voice in voices[1:]:
        if onsets[voice] < cell:
            plan.pitch[onsets[voice] : stop, voice] = max(plan.central(voice, goal), goal)
    plan.pitch[onsets[bass] : stop, bass] = goal
    plan.ground(cell, bass)
    plan.times["cadence"][cell] = PAUSE
    plan.times["chord"][cell] = triad_on(goal, key.signature, major=True)
    return Cadence(PAUSE, cell, bass, goal, stop=stop)


def is_leading(plan: Canvas, cell: int, pitch: int) -> bool:
    """Whether a pitch is the degree with no perfect fifth above it, where nothing can close."""
    return (pitch - 7 * int(plan.times["home"][cell])) % 12 == _LEADING_DEGREE


def plan_clausulas(
    plan: Canvas, piece: Canvas, clausulas: list[Cadence], points: list[Point], recast: bool = False
) -> list[Cadence]:
    """Plan the clausulas that leave room for the subjects and agree with the close."""
    needed = np.zeros(plan.pitch.shape, dtype=bool)
    for entry in (entry for point in points for entry in point.entries if not entry.inner):
        attacks = np.flatnonzero(piece.attack[entry.cell :, entry.voice])[:LEAST_NOTES]
        needed[entry.cell : entry.cell + attacks[-1] + BEAT // 2, entry.voice] = True
    needed |= (plan.pitch > REST) & ((plan.pitch - piece.pitch) % 12 != 0)
    needed |= (plan.attack != FREE) & (plan.attack != piece.attack)
    planned = []
    for clausula in clausulas:
        cell, voice = clausula.cell, clausula.voice
        free = np.count_nonzero(needed[cell - FORMULA_CELLS : cell + 1], axis=0) == 0
        free[clausula.partner] = not needed[cell - 2 * BEAT : cell + 1, clausula.partner].any()
        goal = int(piece.pitch[cell, voice])
        formula = plan.attack[cell - FORMULA_CELLS + 1 : cell + 1, voice]
        unplanned = free[voice] and (formula == FREE).all()
        if free[voice] and not recast:
            inherit(plan, piece, clausula, free)
            planned.append(clausula)
        elif unplanned and not is_leading(plan, cell, goal):
            planned.append(plan_suspension(plan, cell, voice, goal))
    return planned
