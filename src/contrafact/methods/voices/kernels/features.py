"""The features of the note model.

In each cell every voice first decides whether to leave its note, and those that do then choose
pitches. Each feature adds its weight to the score of a choice. The first number of each feature
tells it from the others.
"""

import numpy as np

from contrafact.methods.voices.kernels.memory import UNKNOWN, interval
from contrafact.methods.voices.kernels.records import (
    ATTACK,
    FAR,
    FREE,
    HOLD,
    REST,
    Record,
    inner,
)
from contrafact.methods.voices.kernels.weights import broad, fine
from contrafact.support.arrays import Array

#: Grades of a length or an age, and coarser ones of a distance, by cells.
LENGTH = np.searchsorted([0, 1, 2, 3, 4, 6, 8, 12, 16, 24], np.arange(FAR + 1))
SHORT = np.searchsorted([0, 1, 2, 4, 8], np.arange(FAR + 1))
DISTANCE = np.searchsorted([0, 1, 2, 4, 6, 8, 12, 16, 24, 32], np.arange(FAR + 1))
#: Grades of a melodic interval: none, a step, a third or a leap, each way. Indexed from -128.
_SHAPE = np.searchsorted([-5, -3, -1, 0, 2, 4], np.arange(-128, 128))


@inner
def add_rows(rows: Array, count: int, origin: int, slots: tuple[int, ...]) -> int:
    """List some features after the first `count`, and return how many there are."""
    for slot in slots:
        rows[count].slot, rows[count].origin = slot, origin
        count += 1
    return count


@inner
def over(chord: int, bass: int) -> int:
    """A set of pitch classes as intervals over one of them."""
    return (chord | chord << 12) >> bass & 4095


@inner
def role_of(lines: Array, voice: int) -> int:
    """0 for the lowest voice that sounds, 1 for the highest, 2 for another, 3 for one alone."""
    below = above = False
    for other in range(len(lines)):
        below |= other < voice and lines[other].pitch != REST
        above |= other > voice and lines[other].pitch != REST
    return (2 if above else 1) if below else (0 if above else 3)


@inner
def ripeness(hunch: Record, age: int) -> int:
    """Whether a note is younger or older than it was last time."""
    return int(np.sign(age - hunch.after)) if hunch.after else UNKNOWN


@inner
def rhythm_slots(
    lines: Array, voice: int, cell: int, plan: Array, time: Record, rows: Array
) -> int:
    """List the features of leaving a note now. Lower voices have decided already."""
    line, mine, role = lines[voice], plan[voice], role_of(lines, voice)
    pos, age = time.position, min(cell - line.onset, FAR)
    short, when = SHORT[age], LENGTH[age] * 32 + pos
    d1, d2 = LENGTH[line.length1], LENGTH[line.length2]
    m1, m2 = interval(line.back1, line.pitch), interval(line.back2, line.back1)
    s1, s2 = _SHAPE[m1 + 128], _SHAPE[m2 + 128]
    owes = (line.suspends > 0) + 2 * (line.passes > 0)
    degree = (line.pitch - 7 * time.home) % 12
    to_goal, to_next = DISTANCE[time.to_goal], DISTANCE[mine.to_next]
    count = moving = holding = chord = waiting = 0
    lowest = line.pitch
    for other in range(len(lines)):
        rival, theirs = lines[other], plan[other]
        if other == voice or theirs.pitch == REST:
            continue
        state = ATTACK if rival.pitch == FREE else HOLD if other < voice else theirs.attack
        moving, holding = moving + (state == ATTACK), holding + (state == HOLD)
        waiting += state == FREE
        last = rival.back1 if rival.pitch == FREE else rival.pitch
        since = rival.length1 if rival.pitch == FREE else min(cell - rival.onset, FAR)
        known = theirs.pitch if theirs.pitch > REST else last
        if known > REST and (state != ATTACK or theirs.pitch > REST):
            chord, lowest = chord | 1 << known % 12, min(lowest, known)
        apart = (known - line.pitch) % 12 if known > REST else UNKNOWN
        pair = (role_of(lines, other) == 0) + 2 * (other < voice) + 4 * (role == 0)
        debts = (rival.suspends > 0) + 2 * (rival.passes > 0)
        slots = (
            fine((1, when, state, LENGTH[since], time.unity)),
            fine((2, pos, short, state, theirs.pitch > REST, apart, pair)),
            fine((3, pos, short, state, debts, owes, apart)),
        )
        count = add_rows(rows, count, 0, slots)
    chord = over(chord | 1 << line.pitch % 12, lowest % 12)
    ahead = interval(line.pitch, mine.next_pitch)
    more = (
        broad((4, when, role, min(len(lines), 5))),
        broad((5, when, d1)),
        broad((6, pos, short, owes)),
        broad((7, time.pulse, moving, holding, waiting)),
        broad((8, when, mine.pace)),
        broad((9, time.pulse, short, s1)),
        broad((10, time.pulse, time.unity, moving > 0, holding > 0)),
        broad((25, time.pulse, role, lines[voice].length1 == 1)),
        broad((26, ripeness(line.tune, age), line.tune.streak, time.pulse)),
        broad((93, ripeness(line.gait, age), line.gait.streak, time.pulse)),
        broad((27, time.pulse, short, time.downbeat, mine.pace)),
        broad((0, time.pulse, short, DISTANCE[time.from_start], DISTANCE[time.to_end])),
        fine((68, time.pulse, min(age, 4), mine.fleet)),
        broad((69, LENGTH[age], time.pulse == 0)),
        broad((97, time.pulse, line.bustle >> 5, mine.pace)),
        broad((102, ripeness(line.tread, age), line.tread.streak, role)),
        broad((106, time.pulse, mine.lilt)),
    )
    finer = (
        fine((11, when, d1, d2, s1)),
        fine((12, when, d1, m1)),
        fine((13, when, SHORT[line.length1], s1, s2)),
        fine((14, when, mine.pace, time.unity, time.patter)),
        fine((15, when, DISTANCE[mine.left], role == 0)),
        fine((16, when, min(mine.due, 17), SHORT[line.length1])),
        fine((17, when, owes, s1, line.fourth, SHORT[line.length1])),
        fine((18, when, min(line.sung, 5), mine.pace)),
        fine((19, when, degree, s1)),
        fine((20, when, to_goal, role, time.downbeat)),
        fine((21, pos, moving, holding, waiting, time.unity, short)),
        fine((22, pos, short, ahead, to_next)),
        fine((23, time.pulse, chord, (line.pitch - lowest) % 12, moving > 0)),
        fine((24, when, role, mine.pace, SHORT[line.length1])),
    )
    return add_rows(rows, add_rows(rows, count, 0, more), 0, finer)


@inner
def _melody_rows(lines: Array, voice: int, mine: Record, time: Record, rows: Array) -> int:
    """The features of a voice's own line, by interval."""
    line, role, pos = lines[voice], role_of(lines, voice), time.position
    # A planned pitch is weighed as a consequence of the past alone.
    target = mine.next_pitch if mine.pitch == FREE else REST
    to_next, length = DISTANCE[mine.to_next] * (target > REST), LENGTH[mine.length]
    count = add_rows(
        rows,
        0,
        mine.centre,
        (
            broad((30, role, (mine.high - mine.low) // 3)),
            fine((31, role, line.sung == 0)),
            broad((59, mine.register)),
        ),
    )
    if line.drift and mine.register:
        count = add_rows(rows, count, mine.high, (broad((95, min(mine.high - line.highest, 4))),))
        count = add_rows(rows, count, mine.low, (broad((96, min(line.lowest - mine.low, 4))),))
    if line.drift:
        count = add_rows(rows, count, (line.drift + 8) // 16, (broad((32, role == 0)),))
    if target > REST:
        aim = (target - 7 * time.home) % 12
        aims = (fine((33, to_next, role, length)), fine((34, to_next, aim, time.pulse)))
        count = add_rows(rows, count, target, aims)
    if line.back1 == REST:
        return add_rows(rows, count, line.parting, (fine((35, role)),)) if line.parting else count
    last, degree = line.back1, (line.back1 - 7 * time.home) % 12
    if time.resumes:
        return add_rows(rows, count, last, (broad((36, role)), fine((37, role, degree))))
    d1, d2, brief = LENGTH[line.length1], LENGTH[line.length2], SHORT[line.length1]
    m1, m2 = interval(line.back2, last), interval(line.back3, line.back2)
    s1, s2 = _SHAPE[m1 + 128], _SHAPE[m2 + 128]
    s3 = _SHAPE[interval(line.back4, line.back3) + 128]
    owes = (line.suspends > 0) + 2 * (line.passes > 0)
    tune, gait = line.tune, line.gait
    count = add_rows(rows, count, last, (broad((108, degree)),))
    for kind, hunch in enumerate((tune, gait)):
        if hunch.move != UNKNOWN and abs(hunch.move) <= 12:
            expected = (broad((28, kind, hunch.streak, hunch.after == line.length1)),)
            count = add_rows(rows, count, last + hunch.move, expected)
    slots = (
        broad((38, role)),
        broad((39, s1, role == 0)),
        broad((40, brief, time.pulse)),
        broad((41, s1, s2)),
        broad((104, mine.stride)),
        broad((107, line.repeats)),
        broad((105, mine.dwell)),
        broad((98, time.patter, line.sung < 5)),
        fine((103, tune.move, tune.streak, tune.after == line.length1)),
        fine((94, gait.move, gait.streak, gait.after == line.length1)),
        fine((29, tune.move, s1, s2, brief)),
        fine((42, m1, d1, pos)),
        fine((43, s1, d1, d2, pos)),
        fine((44, m1, m2, brief)),
        fine((45, s1, s2, s3, brief, time.pulse)),
        fine((46, degree, time.mode, role)),
        fine((47, degree, m1, brief)),
        fine((48, degree, m1, m2)),
        fine((49, owes, s1, d1, pos)),
        fine((50, DISTANCE[mine.left], role, s1, brief)),
        fine((51, min(line.sung, 5), s1, d1)),
        fine((52, length, d1, pos, s1)),
        fine((53, (last - mine.centre) // 2, role, s1)),
        fine((54, time.patter, brief, time.unity, m1 == 0)),
        fine((55, DISTANCE[time.to_goal], role, time.goal // 12, (degree - time.goal) % 12)),
        fine((56, interval(last, target), to_next, brief)),
        fine((57, degree, lines[0].inflected)),
        fine((58, mine.pace, brief, time.pulse, role)),
    )
    return add_rows(rows, count, last, slots)


@inner
def pitch_rows(lines: Array, voice: int, plan: Array, time: Record, rows: Array) -> tuple[int, int]:
    """List the features of a released voice's pitch: those by interval, then those by class.

    Returns where each kind ends.
    """
    line, role = lines[voice], role_of(lines, voice)
    count = _melody_rows(lines, voice, plan[voice], time, rows)
    last, brief = line.back1, SHORT[line.length1]
    for other in range(len(lines)):
        rival = lines[other]
        if other == voice or rival.pitch == REST:
            continue
        moves = rival.onset == line.onset
        pair = 8 * role + 2 * role_of(lines, other) + (other < voice)
        was = rival.back1 if moves else rival.pitch
        before = (was - last) % 12 if was > REST else UNKNOWN
        if rival.pitch > REST:
            spacing = (broad((60, other - voice, len(lines), role == 0 or pair & 6 == 0, moves)),)
            count = add_rows(rows, count, rival.pitch, spacing)
            if last > REST:
                motion = interval(was, rival.pitch)
                motions = (
                    fine((61, before, motion, pair)),
                    fine((62, (rival.pitch - last) % 12, moves, time.pulse, brief, other < voice)),
                    broad((100, np.sign(motion), min(rival.sung, line.sung) < 5)),
                    broad((63, _SHAPE[motion + 128], pair)),
                    broad((66, np.sign(motion), (rival.pitch - last) % 12, other < voice)),
                )
                count = add_rows(rows, count, last, motions)
        elif was > REST:
            count = add_rows(rows, count, was, (fine((64, other - voice, len(lines))),))
            if last > REST:
                debts = (rival.suspends > 0) + 2 * (rival.passes > 0)
                lead = _SHAPE[interval(rival.back2, was) + 128]
                count = add_rows(rows, count, last, (fine((65, before, pair, debts, lead)),))
    return count, _harmony_rows(lines, voice, plan, time, rows, count)


@inner
def _harmony_rows(
    lines: Array, voice: int, plan: Array, time: Record, rows: Array, count: int
) -> int:
    """The features by pitch class: over each other voice, over the bass, and in the scale."""
    line, mine, role, home = lines[voice], plan[voice], role_of(lines, voice), 7 * time.home
    pulse, length = time.pulse, SHORT[mine.length]
    chord = doubled = held = earlier = earliest = waiting = sounding = 0
    lowest = old_bass = UNKNOWN
    for other in range(len(lines)):
        rival, theirs = lines[other], plan[other]
        if rival.on_beats[0] > REST:
            earlier |= 1 << (rival.on_beats[0] - home) % 12
            old_bass = min(old_bass, rival.on_beats[0])
        if rival.on_beats[1] > REST:
            earliest |= 1 << (rival.on_beats[1] - home) % 12
        if other == voice or rival.pitch == REST:
            continue
        sounding += 1
        pair = 8 * role + 2 * role_of(lines, other) + (other < voice)
        degree = (rival.pitch - home) % 12 if rival.pitch > REST else UNKNOWN
        if theirs.next_pitch > REST and theirs.to_next <= 8 and mine.pitch == FREE:
            ahead = interval(rival.pitch, theirs.next_pitch)
            coming = (fine((70, theirs.to_next, pulse, pair)), fine((71, degree, ahead, role == 0)))
            count = add_rows(rows, count, theirs.next_pitch, coming)
        if rival.pitch == FREE:
            waiting += 1
            continue
        age = SHORT[min(line.onset - rival.onset, FAR)]
        doubled |= chord & 1 << degree
        chord, lowest = chord | 1 << degree, min(lowest, rival.pitch)
        held |= (age > 0) << degree
        lead = interval(rival.back1, rival.pitch)
        beat_before = (
            (rival.on_beats[0] - line.on_beats[0]) % 12
            if rival.on_beats[0] * line.on_beats[0]
            else 12
        )
        slots = (
            broad((101, pulse > 1, min(len(lines), 5))),
            broad((72, pulse, age > 0, pair)),
            fine((73, time.position, age, _SHAPE[lead + 128], other < voice, length)),
            fine((74, degree, lead, pair)),
            fine((75, beat_before, pulse, age > 0, pair, rival.pitch == rival.on_beats[0])),
        )
        count = add_rows(rows, count, rival.pitch, slots)
    to_goal, bass = DISTANCE[time.to_goal], (lowest - home) % 12
    if chord:
        shape, twice, kept = over(chord, bass), over(doubled, bass), over(held, bass)
        over_bass = (
            broad((92, min(pulse, 2), role == 0)),
            broad((76, shape, min(waiting, 2), min(pulse, 2), role == 0, min(sounding, 4))),
            fine((77, shape, twice, waiting, pulse > 1, role == 0)),
            fine((78, shape, kept, pulse, role == 0, waiting > 0)),
            fine((79, shape, time.cadence, min(to_goal, 6), waiting > 0, role == 0)),
            fine((80, shape, (line.back1 - lowest) % 12 if line.back1 else 12, pulse, role)),
        )
        count = add_rows(rows, count, lowest, over_bass)
    old_bass = (old_bass - home) % 12
    change = (broad((67, over(earlier, old_bass), pulse, role == 0, min(sounding, 4))),)
    count = add_rows(rows, count, old_bass + home, change)
    centre = lines[0].prevalent
    dwelling = (broad((99, (lines[0].runner_up - centre) % 12, role == 0, pulse > 1)),)
    count = add_rows(rows, count, centre, dwelling)
    in_scale = (
        broad((81, time.mode, role)),
        fine((82, time.mode, role, min(line.sung, 2), min(sounding, 2), time.to_end < FAR)),
        fine((83, lines[0].inflected, time.mode)),
        fine((84, earlier, old_bass, role == 0, pulse)),
        fine((85, earlier, chord, pulse > 1, role == 0)),
        fine((86, earlier, earliest, role == 0, pulse > 1)),
        fine((87, time.goal, to_goal, role)),
        fine((88, chord, bass, role == 0, time.mode)),
        fine((89, time.mode, DISTANCE[time.to_end], role)),
        fine((90, chord, time.goal, to_goal, role == 0)),
        fine((91, chord, lines[0].inflected, role == 0)),
    )
    return add_rows(rows, count, home, in_scale)
