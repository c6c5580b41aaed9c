"""Sharing out notes that came as one stream: between singers, or the voices of a staff."""

from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from contrafact.score import Notes
from contrafact.score.slices import slice_notes
from contrafact.support.arrays import Ints, run_starts

_MOST_SINGERS = 8
#: A texture has as many singers as it has notes sounding for this share of its time.
_RARE_SHARE = 0.02
_LEAST_FULLNESS = 0.68
#: Lines that nearly always all sound may range this many semitones further.
_STEADY_FULLNESS, _STEADY_ALLOWANCE = 0.93, 4
_CHOIR_COMPASS = 44
_SINGER_COMPASS = 23
_LEAST_UNBROKEN = 0.8
_LARGEST_MEAN_STEP = 3.6
_MOST_DOUBLED = 0.02
_CENTRE_PULL = 0.2
_CROSSING_COST = 4.0
_ENTRY_COST = 6.0
_BEAM = 8

_MOST_STAFF_VOICES = 4


def attacks_of(notes: Notes) -> list[tuple[int, int]]:
    """The range of indices of the notes at each onset."""
    return list(pairwise([*np.flatnonzero(run_starts(notes.onset)).tolist(), len(notes)]))


def _thickness(notes: Notes) -> tuple[int, float]:
    """How many notes sound at once at the thickest (rare moments aside), and on average."""
    times = np.concatenate([notes.end, notes.onset])
    order = np.argsort(times, kind="stable")
    sounding = np.cumsum(np.where(order < len(notes), -1, 1))
    time = np.bincount(sounding[:-1], np.diff(times[order]))[1:]
    share = np.cumsum(time[::-1])[::-1] / time.sum()
    return int((share > _RARE_SHARE).sum()), float(share.sum())


def is_single_line(notes: Notes) -> bool:
    """Whether the notes hardly ever sound together."""
    return _thickness(notes)[0] == 1


def find_singers(notes: Notes, most: int = _MOST_SINGERS) -> Ints | None:
    """Each note's line from 0 at the top, if the notes are two or more singable lines."""
    count, mean = _thickness(notes)
    if not 2 <= count <= most or mean < max(_LEAST_FULLNESS * count, 1.5):
        return None
    steady = mean > _STEADY_FULLNESS * count
    if np.ptp(notes.midi) > _CHOIR_COMPASS + _STEADY_ALLOWANCE * steady:
        return None
    singer = _follow_lines(notes, count)
    lines = [notes[singer == line] for line in range(count)]
    compass = _SINGER_COMPASS + _STEADY_ALLOWANCE * steady
    if any(len(line) < 2 or np.ptp(line.midi) > compass for line in lines):
        return None
    gaps = np.concatenate([line.onset[1:] - line.end[:-1] for line in lines])
    step = np.concatenate([np.abs(np.diff(line.midi)) for line in lines]).mean()
    flowing = np.mean(gaps < 0) <= _MOST_DOUBLED and (
        steady or np.mean(gaps == 0) >= _LEAST_UNBROKEN
    )
    return singer if flowing and step <= _LARGEST_MEAN_STEP else None


class _Lines(NamedTuple):
    """A way to share out the notes so far: each line's last pitch and end, and the choices."""

    cost: float
    pitches: tuple[float, ...]
    ends: tuple[int, ...]
    chosen: tuple[int, ...] = ()
    before: _Lines | None = None


def _follow_lines(notes: Notes, count: int) -> Ints:
    """Give each note a free line, by a beam search that keeps lines smooth and in order."""
    slices = slice_notes(notes)
    full = slices.first[:-1][slices.sizes >= count]
    centres = [float(notes.midi[slices.members[full + rank]].mean()) for rank in range(count)]
    onset, end, midi = notes.onset.tolist(), notes.end.tolist(), notes.midi.tolist()
    beam = [_Lines(0.0, tuple(centres), (onset[0],) * count)]
    for first, stop in attacks_of(notes):
        now, new = onset[first], midi[first:stop]
        options: dict[tuple[tuple[float, ...], tuple[int, ...]], _Lines] = {}
        for state in beam:
            for lines in _free_lines(state.ends, now, len(new)):
                cost, pitches, ends = state.cost, list(state.pitches), list(state.ends)
                for line, pitch, until in zip(lines, new, end[first:stop], strict=True):
                    rested = state.ends[line] != now
                    cost += abs(pitch - pitches[line]) / (1 + rested) + _ENTRY_COST * rested
                    cost += _CENTRE_PULL * abs(pitch - centres[line])
                    pitches[line], ends[line] = pitch, until
                sounding = [p for p, until in zip(pitches, ends, strict=True) if until > now]
                cost += _CROSSING_COST * sum(low > high for low, high in pairwise(sounding))
                key = tuple(pitches), tuple(ends)
                if key not in options or cost < options[key].cost:
                    options[key] = _Lines(cost, *key, lines, state)
        beam = sorted(options.values(), key=lambda option: option.cost)[:_BEAM]
    chosen: list[int] = []
    last: _Lines | None = beam[0]
    while last:
        chosen += last.chosen[::-1]
        last = last.before
    return np.array([count - 1 - line for line in reversed(chosen)], dtype=np.int64)


def _free_lines(ends: tuple[int, ...], now: int, needed: int) -> list[tuple[int, ...]]:
    """The rising choices of lines for some new notes. If too few are free, any may be taken."""
    free = [line for line, end in enumerate(ends) if end <= now]
    if needed > len(ends):
        return [tuple(note * len(ends) // needed for note in range(needed))]
    return list(combinations(free if len(free) >= needed else range(len(ends)), needed))


def staff_voices(notes: Notes) -> Ints:
    """Each note's voice on one staff, with 0 the upper. Notes of one span make a chord."""
    onset, end, midi = notes.onset.tolist(), notes.end.tolist(), notes.midi.tolist()
    following = np.searchsorted(notes.onset, notes.onset, side="right").tolist()
    released = np.searchsorted(notes.onset, notes.end).tolist()
    voice, busy_until = [0] * len(notes), [onset[0]] * _MOST_STAFF_VOICES
    for first, stop in attacks_of(notes):
        chords: dict[int, int] = {}
        for note in range(stop - 1, first - 1, -1):
            if end[note] not in chords:
                under = midi[following[note] : min(released[note], following[note] + 8)]
                beneath = 2 * sum(pitch > midi[note] for pitch in under) > len(under)
                order = (1, 2, 3, 0) if beneath else (0, 1, 2, 3)
                chosen = min(order, key=lambda line: max(busy_until[line], onset[note]))
                chords[end[note]], busy_until[chosen] = chosen, end[note]
            voice[note] = chords[end[note]]
    return np.unique(voice, return_inverse=True)[1]
