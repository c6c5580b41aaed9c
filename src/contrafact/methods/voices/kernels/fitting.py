"""Trying planned notes against the rules, before the free notes are chosen."""

from contrafact.methods.voices.kernels import rules
from contrafact.methods.voices.kernels.records import (
    ATTACK,
    BEAT,
    FREE,
    HOLD,
    REST,
    as_int,
    inner,
    kernel,
)
from contrafact.support.arrays import Array, Floats, Ints

#: The columns of a table of entries.
VOICE, START, STOP, DELAY, NOTES, KEEPS_RHYTHM = range(6)
_CONTEXT = 2 * BEAT
#: Entries may meet in unison, or in strong sixths over the bass, at a price: the first wastes a
#: voice, and the second leaves the others only first inversions.
_AWKWARD, _AWKWARD_PRICE = rules.SIXTH | rules.UNISON, 0.05
#: An entry has at least this many notes of its subject.
LEAST_NOTES = 5


@kernel
def audit(plans: Array, times: Array, spelling: Array, lines: Array, broken: Ints) -> None:
    """Write the rules broken in each cell to `broken`. Every pitch is planned, or a rest."""
    for line in lines:
        line.pitch = line.back1 = line.suspends = line.passes = line.sole = line.fourth = 0
        line.onset = -1
    for cell in range(len(plans)):
        plan, time = plans[cell], times[cell]
        found = rules.open_cell(lines, cell, plan, time)
        for voice in range(len(lines)):
            if plan[voice].pitch == REST:
                continue
            if plan[voice].attack == ATTACK or plan[voice].pitch != lines[voice].pitch:
                rules.release(lines[voice], cell, time)
            else:
                found |= rules.hold(lines, voice, cell, time)
        for voice in range(len(lines)):
            if lines[voice].pitch == FREE:
                found |= rules.sing(lines, voice, as_int(plan[voice].pitch), time, spelling)
        broken[cell] = found


@inner
def _write(plans: Array, entry: Ints, subject: Array, moved: Array, delay: int, stop: int) -> int:
    """Write a subject's notes, as far as they fit before `stop`. Returns where they end.

    `moved[0]` transposes the first note and `moved[1]` the rest, which come `delay` cells late.
    """
    voice, start, count, last = entry[VOICE], entry[START], 0, entry[START]
    pitch = REST
    for offset in range(len(subject)):
        cell = start + offset + (delay if offset else 0)
        if subject[offset] == REST:
            continue
        if offset and entry[KEEPS_RHYTHM]:
            cell = last + 1
            while cell < stop and plans[cell, voice].attack != ATTACK:
                cell += 1
        if cell >= stop or count == entry[NOTES]:
            break
        mine, sung = plans[max(cell, 0), voice], moved[min(offset, 1), subject[offset]]
        hurried = offset > 0 and delay != 0 and cell < start + BEAT // 2
        if hurried or not mine.low <= sung <= mine.high:
            break
        for held in range(last + 1, cell):
            plans[held, voice].pitch, plans[held, voice].attack = pitch, HOLD
        mine.pitch, mine.attack, pitch = sung, ATTACK, sung
        count, last = count + 1, cell
    return last + 1 if count >= LEAST_NOTES else 0


@inner
def _erase(plans: Array, blank: Array, entry: Ints) -> None:
    for cell in range(entry[START], entry[STOP]):
        plans[cell, entry[VOICE]] = blank[cell, entry[VOICE]]


@inner
def _first_fault(broken: Ints, start: int, stop: int) -> tuple[int, int]:
    """The first cell with a new fault, or `stop`; and how many awkward meetings come before it."""
    awkward = 0
    for cell in range(start, stop):
        fresh = broken[1, cell] & ~broken[0, cell] & ~rules.HIDDEN
        if fresh & ~_AWKWARD:
            return cell, awkward
        awkward += fresh > 0
    return stop, awkward


@kernel
def place_subject(
    blank: Array,
    plans: Array,
    times: Array,
    subject: Array,
    entries: Ints,
    transpositions: Array,
    delays: Ints,
    prices: Floats,
    budget: float,
    spelling: Array,
    lines: Array,
    broken: Ints,
    stops: Ints,
) -> float:
    """Write into `plans` each entry in its first transposition that breaks no new rule.

    `prices[entry, way]` is what each transposition with its delay costs, and the last is for
    leaving the entry out. Returns the total, or gives up once that reaches `budget`. `stops` says
    where each entry ends, or 0: one that goes wrong late is cut short. `broken[0]` holds the faults
    of the `blank` plans.
    """
    for entry in entries:
        _erase(plans, blank, entry)
    total = 0.0
    for index, entry in enumerate(entries):
        way, stop, stops[index] = 0, entry[STOP], 0
        while way < transpositions.shape[1]:
            fits = total + prices[index, way] < budget
            moved, delay = transpositions[index, way], delays[index, way]
            end = _write(plans, entry, subject, moved, delay, stop) if fits else 0
            stop = entry[STOP]
            if end:
                first, last = max(entry[START] - _CONTEXT, 0), min(end + _CONTEXT, len(plans))
                audit(plans[first:last], times[first:last], spelling, lines, broken[1, first:last])
                cell, awkward = _first_fault(broken, entry[START], last)
                if cell == last:
                    stops[index], total = end, total + _AWKWARD_PRICE * awkward
                    break
                stop = min(cell - BEAT // 2, end - 1)
            if fits:
                _erase(plans, blank, entry)
            way += not end
        total += prices[index, way]
        if total >= budget:
            break
    return total
