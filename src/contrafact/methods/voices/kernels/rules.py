"""Singing a note, and the rules that it may break.

These are the rules of `analysis.faults`, turned to face forwards: each is charged at the first
moment when the fault is certain. A dissonance leaves a debt on every note that has a prepared
reading, and is a fault only if none of them pays. Each function returns a mask of `RULES`.
"""

import numpy as np

from contrafact.analysis.faults import (
    CONSONANCES,
    FIRST_SHARP,
    FLATTEST,
    FOURTH,
    HARD,
    SHARPEST,
    TRITONE,
)
from contrafact.methods.voices.kernels.records import (
    BEAT,
    DUPLE,
    FAR,
    FREE,
    OPEN_PAUSE,
    PAUSE,
    REST,
    Record,
    as_bool,
    inner,
)
from contrafact.support.arrays import Array, Floats

RULES = (
    *HARD, "struck dissonance", "struck unison", "chromatic clash", "strong sixth",
    "unrecovered leap", "unresolved sharp", "hidden fifth or octave", "doubled sharp",
    "bad close", "outside the chord", "odd rhythm",
)  # fmt: skip
(
    FIFTHS, OCTAVES, UNPREPARED, SEVENTH, ACCENTED, WEAK_SUSPENSION, UNRESOLVED, CROSS_RELATION,
    CHROMATIC, ALTERED, LEAP, FOREIGN, STRUCK, UNISON, CLASH, SIXTH, UNRECOVERED, STRANDED_SHARP,
    HIDDEN, DOUBLED_SHARP, BAD_CLOSE, OUTSIDE_CHORD, ODD_RHYTHM,
) = (1 << bit for bit in range(len(RULES)))  # fmt: skip

#: Indexed by an interval in fifths, plus 12.
_CONSONANT = np.isin(np.arange(-12, 13), CONSONANCES)
_IN_SEVENTH_CHORD = np.isin(np.arange(-12, 13), (-9, -6, -2, 2, 6, 9))
#: Indexed by semitones.
_IN_TRIAD = np.isin(np.arange(12), (0, 3, 4, 7))
_CLOSES = np.isin(np.arange(12), (1, 2, 5, 7, 10, 11))


@inner
def cost_of(broken: int, costs: Floats) -> float:
    """The total cost of a mask of rules."""
    total, rule = 0.0, 0
    while broken >> rule:
        total += costs[rule] * (broken >> rule & 1)
        rule += 1
    return total


@inner
def _place(pitch: int, time: Record, spelling: Array) -> int:
    """A pitch's spelled class, in fifths from the scale's major tonic."""
    return int(spelling[(pitch - 7 * time.home) % 12])


@inner
def _steps(first: int, second: int, time: Record, spelling: Array) -> int:
    """The staff steps from one pitch to another."""
    turn = _place(second, time, spelling) - _place(first, time, spelling)
    return (7 * (second - first) - turn) // 12


@inner
def _settle(lines: Array, voice: int, debts: int, paid: bool) -> int:
    """Close a voice's debts. One that is not paid is a fault unless its partner may still pay."""
    line, broken, bit = lines[voice], 0, 1 << voice
    for other in range(len(lines)):
        partner = lines[other]
        if debts >> other & 1:
            shared = (partner.suspends | partner.passes) & bit
            if paid and not partner.sole & bit:
                partner.suspends &= ~bit
                partner.passes &= ~bit
            elif not paid and (line.sole >> other & 1 or not shared):
                broken = UNRESOLVED
    line.sole &= ~debts
    return broken


@inner
def open_cell(lines: Array, cell: int, plan: Array, time: Record) -> int:
    """Silence the voices that rest.

    A rest with a free attack stands for notes that are not known yet, and may pay any debt.
    """
    broken = 0
    for voice in range(len(lines)):
        line = lines[voice]
        line.unknown = plan[voice].pitch == REST and plan[voice].attack == FREE
        if plan[voice].pitch == REST and line.pitch != REST:
            debts = line.suspends | line.passes
            line.parting = line.back1 = line.pitch
            line.pitch, line.onset, line.suspends, line.passes = REST, cell, 0, 0
            broken |= _settle(lines, voice, debts, line.unknown > 0)
    return broken


@inner
def hold(lines: Array, voice: int, cell: int, time: Record) -> int:
    """Keep a note through this cell, which may make it too long for a passing note."""
    line = lines[voice]
    broken = _stray(line.pitch, time) if time.cadence >= PAUSE else 0
    if not line.passes or cell - line.onset < BEAT:
        return broken
    debts, line.passes = line.passes, 0
    if line.fourth:
        line.suspends |= debts
        return broken
    return broken | _settle(lines, voice, debts & ~line.suspends, as_bool(False))


@inner
def _stray(pitch: int, time: Record) -> int:
    foreign = time.chord and not time.chord >> pitch % 12 & 1
    return OUTSIDE_CHORD if foreign or pitch < time.floor else 0


@inner
def release(line: Record, cell: int, time: Record) -> None:
    """Leave a note or a rest, so that the next pitch is to be chosen."""
    if line.pitch == REST:
        line.back1 = line.back2 = line.back3 = line.back4 = REST
        line.length1 = line.length2 = line.length3 = line.sung = 0
    else:
        line.back4, line.back3, line.back2 = line.back3, line.back2, line.back1
        line.back1, line.length3, line.length2 = line.pitch, line.length2, line.length1
        line.length1 = min(cell - line.onset, FAR)
        line.sung = 0 if time.resumes else line.sung + 1
    line.pitch, line.onset = FREE, cell


@inner
def sing(lines: Array, voice: int, pitch: int, time: Record, spelling: Array) -> int:
    """Give a released voice its pitch."""
    line, place = lines[voice], _place(pitch, time, spelling)
    line.pitch = pitch
    line.drift = 16 * pitch if not line.drift else line.drift + (16 * pitch - line.drift) // 6
    letter = 1 << place % 7
    lines[0].inflected &= ~letter
    lines[0].inflected |= 0 if -1 <= place <= 5 else letter
    broken = 0 if FLATTEST <= place - time.written <= SHARPEST else FOREIGN
    broken |= _stray(pitch, time)
    if line.back1 != REST:
        broken |= _move(lines, voice, time, spelling)
    complete = True
    for other in range(len(lines)):
        complete &= lines[other].pitch != FREE
        if other != voice:
            broken |= _meet(lines, voice, other, time, spelling)
    return broken | _whole_chord(lines, line.onset, time, spelling) if complete else broken


@inner
def _move(lines: Array, voice: int, time: Record, spelling: Array) -> int:
    """The melodic rules, and the debts of the note just left."""
    line, broken = lines[voice], 0
    move = _steps(line.back1, line.pitch, time, spelling)
    turn = _place(line.pitch, time, spelling) - _place(line.back1, time, spelling)
    if time.resumes:
        pass
    elif abs(turn) >= TRITONE:
        broken = ALTERED if move else CHROMATIC
    elif abs(move) > 4 and abs(move) != 7 and not (move == 5 and turn == -4):
        broken = LEAP
    if move and not time.resumes:
        leap = line.back1 - line.back2 if line.back2 > REST and line.sung > 1 else 0
        sharp = _place(line.back1, time, spelling) - time.written >= FIRST_SHARP
        broken |= UNRECOVERED if abs(leap) >= 7 and leap * move > 0 else 0
        broken |= STRANDED_SHARP if sharp and move != 1 else 0
    suspends, passes = line.suspends, line.passes
    if suspends | passes:
        repeated = line.pitch == line.back1
        light = 2 * line.length1 <= BEAT and 0 < line.back2 - line.back1 <= 2
        paid = suspends if move == -1 else 0
        paid |= passes if abs(move) == 1 or (light and (move == 0 or move == -2)) else 0
        line.suspends = (suspends | passes * line.fourth) & ~paid if repeated else 0
        line.passes = 0
        _settle(lines, voice, paid, as_bool(True))
        unpaid = (suspends | passes) & ~paid & ~line.suspends
        broken |= _settle(lines, voice, unpaid, as_bool(False))
    line.fourth = 0
    return broken


@inner
def _meet(lines: Array, voice: int, other: int, time: Record, spelling: Array) -> int:
    """The rules between a new note and one other voice. Fourths wait for the whole chord."""
    line, rival, broken = lines[voice], lines[other], 0
    place, moves = _place(line.pitch, time, spelling), rival.onset == line.onset
    for heard in (rival.pitch, rival.back1 if moves else rival.pitch):
        if heard > REST and abs(_place(heard, time, spelling) - place) == 7:
            broken |= CROSS_RELATION | (CLASH if heard == rival.pitch else 0)
    if rival.pitch <= REST:
        return broken
    upper, lower = (voice, other) if line.pitch >= rival.pitch else (other, voice)
    high, low = lines[upper], lines[lower]
    interval = _place(high.pitch, time, spelling) - _place(low.pitch, time, spelling)
    if _CONSONANT[interval + 12]:
        broken |= UNISON if moves and line.pitch == rival.pitch else 0
        broken |= DOUBLED_SHARP if interval == 0 and place >= FIRST_SHARP else 0
        similar = (high.pitch - high.back1) * (low.pitch - low.back1) > 0
        perfect = moves and similar and 0 <= interval <= 1 and min(high.back1, low.back1) > REST
        if perfect and abs(high.back1 - low.back1) % 12 == 7 * interval:
            broken |= FIFTHS if interval else OCTAVES
        elif perfect:
            broken |= HIDDEN
    elif interval != FOURTH and abs(interval) != TRITONE:
        broken |= _dissonance(lines, upper, lower, interval, time)
    return broken


@inner
def _dissonance(lines: Array, upper: int, lower: int, interval: int, time: Record) -> int:
    """Lay a debt on each note that is prepared; failing that, on one that takes a licence."""
    cell = max(lines[upper].onset, lines[lower].onset)
    suspends = time.pulse == 0 or (time.pulse == 1 and time.position >= DUPLE)
    struck = STRUCK if lines[upper].onset == lines[lower].onset else 0
    for licence in range(2):
        found = readers = 0
        for voice, other in ((upper, lower), (lower, upper)):
            line = lines[voice]
            if line.onset < cell or line.pitch == line.back1:
                if suspends or (licence and (voice == upper or interval == 2)):
                    line.suspends |= 1 << other
                    found, readers = found | WEAK_SUSPENSION, readers | 1 << voice
            elif abs(line.pitch - line.back1) <= 2 and (time.pulse or licence):
                beside = lines[other]
                steady = beside.onset < cell or beside.pitch == beside.back1
                fourth = voice == upper and interval == FOURTH and steady
                line.fourth = fourth and (line.fourth or not line.passes)
                line.passes |= 1 << other
                found, readers = found | ACCENTED, readers | 1 << voice
        if found:
            first, second = lines[upper], lines[lower]
            first.sole |= (readers == 1 << upper) << lower
            second.sole |= (readers == 1 << lower) << upper
            return struck | licence * (WEAK_SUSPENSION if found & WEAK_SUSPENSION else ACCENTED)
    return struck | (SEVENTH if _IN_SEVENTH_CHORD[interval + 12] else UNPREPARED)


@inner
def _whole_chord(lines: Array, cell: int, time: Record, spelling: Array) -> int:
    """Fourths and tritones over the lowest note, and the chord of a fermata."""
    bass, broken = -1, 0
    for voice in range(len(lines)):
        if lines[voice].pitch > REST and (bass < 0 or lines[voice].pitch < lines[bass].pitch):
            bass = voice
    for voice in range(bass):
        if lines[voice].unknown:
            return broken
    lowest = lines[bass].pitch
    for upper in range(len(lines)):
        over = (lines[upper].pitch - lowest) % 12
        if lines[upper].pitch == REST:
            continue
        if time.cadence == OPEN_PAUSE and not _IN_TRIAD[over]:
            broken |= BAD_CLOSE
        if (over == 8 or over == 9) and time.pulse == 0:
            broken |= SIXTH
        if over == 5 or over == 6:
            interval = _place(lines[upper].pitch, time, spelling) - _place(lowest, time, spelling)
            for lower in range(len(lines)):
                struck = max(lines[upper].onset, lines[lower].onset) == cell
                if struck and lines[lower].pitch == lowest:
                    broken |= _dissonance(lines, upper, lower, interval, time)
    arrives = time.cadence == OPEN_PAUSE and lines[bass].onset == cell and lines[bass].back1 > REST
    if arrives and not _CLOSES[(lowest - lines[bass].back1) % 12]:
        broken |= BAD_CLOSE
    return broken
