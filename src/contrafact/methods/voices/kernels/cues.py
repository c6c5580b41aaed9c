"""The cues of the hidden layer: single facts about a decision, which it learns to combine.

The first number of each cue tells it from the others, and the two kinds of decision apart.
"""

from contrafact.methods.voices.kernels.features import DISTANCE, LENGTH, ripeness, role_of
from contrafact.methods.voices.kernels.memory import UNKNOWN, interval
from contrafact.methods.voices.kernels.records import FAR, FREE, MOST_VOICES, REST, Record, inner
from contrafact.methods.voices.kernels.weights import cue
from contrafact.support.arrays import Array

MOST_CUES = 40 + 10 * MOST_VOICES
_FOR_PITCH = 100
#: What another voice is doing in this cell. One yet to decide has `_UNDECIDED` plus its plan.
_HOLDS, _LEAVES, _ARRIVED, _UNDECIDED = 0, 1, 2, 4
#: Planned notes are heeded up to this grade of distance.
_SOON = 5


@inner
def _add(cues: Array, count: int, found: tuple[int, ...]) -> int:
    for one in found:
        cues[count] = one
        count += 1
    return count


@inner
def _degree(pitch: int, home: int) -> int:
    return (pitch - home) % 12 if pitch > REST else UNKNOWN


@inner
def list_cues(
    lines: Array, voice: int, cell: int, plan: Array, time: Record, cues: Array
) -> tuple[int, tuple[int, int, int]]:
    """List the cues of a voice's pitch if it has been released, and else of leaving its note.

    Returns how many there are, and the origins of the network's outputs.
    """
    line, mine, home = lines[voice], plan[voice], 7 * time.home
    k = _FOR_PITCH * (line.pitch == FREE)
    if k:
        last, back1, back2, back3 = line.back1, line.back2, line.back3, line.back4
        now, before, other_length = line.length1, line.length2, mine.length
    else:
        last, back1, back2, back3 = line.pitch, line.back1, line.back2, line.back3
        now, before, other_length = min(cell - line.onset, FAR), line.length1, line.length2
    target = mine.next_pitch if mine.pitch == FREE else REST
    origin, bass = last if last > REST else mine.centre, UNKNOWN
    for other in range(len(lines)):
        if other != voice and lines[other].pitch > REST:
            bass = min(bass, lines[other].pitch)
    bass = origin if bass == UNKNOWN else bass
    own = (
        cue((k + 1, time.position, time.downbeat)),
        cue((k + 2, _degree(last, home))),
        cue((k + 3, interval(back1, last))),
        cue((k + 4, interval(back2, back1))),
        cue((k + 5, interval(back3, back2))),
        cue((k + 6, LENGTH[now])),
        cue((k + 7, LENGTH[before])),
        cue((k + 8, LENGTH[other_length])),
        cue((k + 9, origin - mine.centre)),
        cue((k + 10, role_of(lines, voice), min(len(lines), 5))),
        cue((k + 11, time.mode)),
        cue((k + 12, line.suspends > 0, line.passes > 0, line.fourth)),
        cue((k + 13, min(line.sung, 6))),
    )
    setting = (
        cue((k + 14, DISTANCE[mine.left])),
        cue((k + 15, min(mine.due, 17))),
        cue((k + 16, interval(origin, target))),
        cue((k + 17, DISTANCE[mine.to_next] * (target > REST))),
        cue((k + 18, time.goal)),
        cue((k + 19, DISTANCE[time.to_goal])),
        cue((k + 20, mine.pace)),
        cue((k + 21, mine.register if k else mine.fleet)),
        cue((k + 22, time.unity)),
        cue((k + 23, time.patter)),
        cue((k + 24, line.tune.move if k else ripeness(line.tune, now), line.tune.streak)),
        cue((k + 25, line.gait.move if k else ripeness(line.gait, now), line.gait.streak)),
        cue((k + 26, DISTANCE[time.to_end], time.resumes, time.cadence)),
        cue((k + 27, lines[0].inflected)),
        cue((k + 28, _degree(target, home))),
        cue((k + 29, (origin - bass) % 12)),
        cue((k + 30, (origin - (line.drift + 8) // 16) if line.drift else UNKNOWN)),
        cue((k + 31, (lines[0].prevalent - home) % 12, (lines[0].runner_up - home) % 12)),
        cue((k + 32, line.bustle >> 5)),
        cue((k + 34, mine.stride if k else mine.lilt)),
        cue((k + 35, mine.dwell)),
        cue((k + 36, line.repeats)),
        cue((k + 33, line.tread.move if k else ripeness(line.tread, now), line.tread.streak)),
    )
    count, origins = _add(cues, _add(cues, 0, own), setting), (home, bass, origin)
    for other in range(len(lines)):
        if other != voice and plan[other].pitch != REST:
            count = _rival_cues(lines, (voice, other), cell, plan[other], origins, cues, count)
    return count, origins


@inner
def _rival_cues(
    lines: Array,
    voices: tuple[int, int],
    cell: int,
    theirs: Record,
    origins: tuple[int, int, int],
    cues: Array,
    count: int,
) -> int:
    """Add what the second of two voices has sung, and will soon sing, as the first hears it."""
    (voice, other), (home, bass, origin) = voices, origins
    rival, who, k = lines[other], role_of(lines, other), _FOR_PITCH * (lines[voice].pitch == FREE)
    state = _LEAVES if rival.pitch == FREE else _HOLDS
    if rival.pitch > REST and rival.onset == cell:
        state = _ARRIVED
    if state == _HOLDS and other > voice and not k:
        state = _UNDECIDED + theirs.attack
    heard, was = (rival.back1, rival.back2) if state == _LEAVES else (rival.pitch, rival.back1)
    length = rival.length1 if _LEAVES <= state <= _ARRIVED else min(cell - rival.onset, FAR)
    if heard > REST:
        past = (
            cue((k + 40, who, state, (heard - origin) % 12)),
            cue((k + 41, who, state, (heard - home) % 12)),
            cue((k + 42, who, state, interval(was, heard))),
            cue((k + 43, who, state, LENGTH[length], rival.suspends > 0, rival.passes > 0)),
            cue((k + 44, state, (heard - bass) % 12)),
            cue((k + 45, other - voice, state, min(max(heard - origin, -14), 14) // 2)),
            cue((k + 46, who == 0, _degree(rival.on_beats[0], home))),
            cue((k + 47, who == 0, _degree(rival.on_beats[1], home))),
        )
        count = _add(cues, count, past)
    at_once = theirs.pitch > REST and state == _LEAVES
    coming = theirs.pitch if at_once else theirs.next_pitch
    soon = 0 if at_once else DISTANCE[theirs.to_next]
    if coming > REST and soon <= _SOON:
        ahead = (
            cue((k + 48, who, soon, (coming - origin) % 12)),
            cue((k + 49, who, soon, (coming - home) % 12)),
        )
        count = _add(cues, count, ahead)
    return count
