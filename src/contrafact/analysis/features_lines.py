"""Summary features of single lines, and of voices against one another."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from contrafact.analysis.features_sounding import GRID, MEMBERS, Sounding, average
from contrafact.score import Notes
from contrafact.support.arrays import Array, Bools, Ints, hash_runs

Named = Iterator[tuple[str, float]]

_INTERVALS = {
    "repeated notes": (0, 0), "semitones": (1, 1), "tones": (2, 2), "thirds": (3, 4),
    "fourths": (5, 5), "tritones": (6, 6), "fifths": (7, 7), "sixths": (8, 9),
    "sevenths": (10, 11), "octaves": (12, 12), "leaps over an octave": (13, 127),
}  # fmt: skip
_DISSONANT = np.isin(np.arange(12), (1, 2, 6, 10, 11))
_TRIADS = [
    sum(1 << (member - bass) % 12 for member in triad)
    for triad in ((0, 4, 7), (0, 3, 7), (0, 3, 6))
    for bass in triad
]
#: Whether each set of intervals over a bass holds a whole triad.
COMPLETE = np.any([np.arange(4096) & triad == triad for triad in _TRIADS], axis=0)


def entropy(counts: Array) -> float:
    """The entropy, in bits, of a distribution given by its counts."""
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())


def _variety(values: Array, length: int) -> float:
    runs = hash_runs(values, length)
    return len(np.unique(runs)) / max(len(runs), 1)


def line_features(passage: Sounding, lines: Sequence[Notes]) -> Named:
    """The intervals, rhythm and shape of some lines, pooled."""
    onset, duration, midi = np.hstack([line.columns[:3] for line in lines])
    owner = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    joined = owner[1:] == owner[:-1]
    move, gap = np.diff(midi)[joined], passage.on_grid(np.diff(onset)[joined])
    rest = (onset[1:] > (onset + duration)[:-1])[joined]
    bar = passage.bars.index_at(onset)
    crossing = (np.diff(bar) > 0)[joined]
    strength = passage.strength(onset)
    yield from _interval_features(move, gap, crossing, strength[1:][joined])
    yield "rests", average(rest)
    yield "rests after short notes", average(rest & (2 * duration[:-1][joined] < passage.beat))
    yield "notes held over barlines", average(passage.bars.index_at(onset + duration - 1) > bar)
    yield "syncopations", average((strength > 1) & (duration >= passage.beat))
    for level, place in enumerate(("downbeats", "other beats", "half beats", "lesser places")):
        yield f"notes on {place}", average(strength == level)
        yield f"length on {place}", average(duration[strength == level] / passage.beat)
    yield "entropy of rhythm", entropy(np.unique(gap, return_counts=True)[1])
    yield "change of note length", average(np.abs(np.diff(np.log2(np.maximum(gap, 1)))))
    yield "triplets", average(gap % 3 > 0)
    for length in (1, 2, 4, 7):
        yield f"variety of {length} intervals", _variety(move, length)
        yield f"variety of {length} notes", _variety(midi, length + 1)
        yield f"variety of {length} lengths", _variety(gap, length + 1)
    yield "variety of figures", _variety(np.sign(move) + 3 * gap, 4)
    sung = [line for line in lines if len(line)]
    yield "range", average(np.array([np.ptp(line.midi) for line in sung]))
    yield "spread", average(np.array([line.midi.std() for line in sung]))
    yield "height", average(midi)
    yield "top note repeated", average(np.array([(x.midi == x.midi.max()).mean() for x in sung]))
    counts = np.bincount(bar + owner * len(passage.bars))
    height = np.bincount(bar + owner * len(passage.bars), midi)[counts > 0] / counts[counts > 0]
    yield "change of register between bars", average(np.abs(np.diff(height)))
    yield "change of pace between bars", average(np.abs(np.diff(counts))) / max(average(counts), 1)


def _interval_features(move: Ints, gap: Ints, crossing: Bools, arrival: Ints) -> Named:
    size = np.abs(move)
    step, leap = (size >= 1) & (size <= 2), size >= 5
    for name, (least, most) in _INTERVALS.items():
        yield name, average((size >= least) & (size <= most))
    yield "mean interval", average(size)
    yield "largest interval", float(size.max(initial=0))
    yield "steps that fall", average(move[step] < 0)
    yield "leaps that fall", average(move[size > 2] < 0)
    turn = move[1:] * move[:-1] < 0
    yield "turns", average(turn)
    yield "returns to the note before", average(turn & (move[1:] == -move[:-1]))
    yield "steps that go on by step", average((step[1:] & ~turn)[step[:-1]])
    yield "leaps that turn back", average(turn[leap[:-1]])
    yield "leaps left by step", average(step[1:][leap[:-1]])
    yield "two leaps one way", average(leap[1:] & leap[:-1] & ~turn)
    yield "chromatic runs", average((size[1:] == 1) & (move[1:] == move[:-1]))
    places = {
        "across barlines": crossing,
        "on to inner beats": arrival == 1,
        "within beats": arrival > 1,
        "after short notes": 2 * gap < GRID,
        "from short notes across barlines": crossing & (gap < GRID),
        "after long notes": gap > GRID,
    }
    for name, there in places.items():
        yield f"steps {name}", average(step[there])
        yield f"repeated notes {name}", average(size[there] == 0)
        yield f"mean interval {name}", average(size[there])
    yield "barlines' excess of interval", average(size[crossing]) - average(size[~crossing])
    yield "barlines' excess of steps", average(step[crossing]) - average(step[~crossing])


def sounding_at(line: Notes, ticks: Array) -> Ints:
    """The index of the line's note at each time; -1 in a rest."""
    index = np.searchsorted(line.onset, ticks, side="right") - 1
    return np.where(np.append(line.end, ticks.min(initial=0))[index] > ticks, index, -1)


def pair_features(passage: Sounding, pairs: Sequence[tuple[Notes, Notes]]) -> Named:
    """How some pairs of an upper and a lower line move against each other, pooled."""
    columns = [np.zeros((4, 0), dtype=np.int64)]
    for upper, lower in pairs:
        times = np.union1d(upper.onset, lower.onset)
        high, low = sounding_at(upper, times), sounding_at(lower, times)
        both = (high >= 0) & (low >= 0)
        high, low, times = high[both], low[both], times[both]
        together = upper.onset[high] == lower.onset[low]
        columns.append(np.array([times, upper.midi[high], lower.midi[low], together]))
    times, high, low, together = np.hstack(columns)
    apart, rise, fall = np.abs(high - low), np.diff(high), np.diff(low)
    onward = np.diff(times) > 0
    strength = passage.strength(times)
    classes = {"octaves": (0,), "thirds": (3, 4), "fourths": (5,), "fifths": (7,)}
    for name, sizes in (classes | {"sixths": (8, 9), "semitones": (1, 11)}).items():
        found = np.isin(apart % 12, sizes)
        yield name, average(found)
        yield f"{name} on downbeats", average(found[strength == 0])
    harsh = _DISSONANT[apart % 12]
    yield "dissonances struck together", average(harsh & (together > 0))
    yield "dissonances on downbeats", average(harsh[strength == 0])
    yield "dissonances between beats", average(harsh[strength > 1])
    yield "dissonances left by leap", average((np.abs(rise) > 2)[harsh[:-1] & onward])
    yield "dissonances reached by leap", average((np.abs(rise) > 2)[harsh[1:] & onward])
    yield "distance", average(apart)
    yield "crossings", average(high < low)
    yield "notes struck together", average(together)
    similar = (rise * fall > 0)[onward]
    perfect = np.isin(apart % 12, (0, 7))[1:][onward]
    yield "contrary motion", average((rise * fall < 0)[onward])
    yield "similar motion", average(similar)
    yield "similar motion to fifths and octaves", average(similar & perfect)
    yield "parallel fifths and octaves", average(similar & perfect & (rise == fall)[onward])


def voice_rates(passage: Sounding) -> dict[str, float]:
    """What lively counterpoint has at the composer's rates, all as shares.

    Steps and leaps (a fourth or more) are shares of the moves between adjoining notes. A
    suspension is a note held on to a beat, dissonant there with a new note, that then falls by
    step; it is a share of the notes. Complete chords are a share of the beats where three or more
    notes sound.
    """
    lines = passage.voices or [passage.melody]
    moves = [np.diff(line.midi)[line.onset[1:] <= line.end[:-1]] for line in lines]
    size = np.abs(np.concatenate(moves))
    on_beats = passage.slice_at(passage.beats)
    full = on_beats[passage.slices.sizes[on_beats] >= 3]
    return {
        "steps": average((size >= 1) & (size <= 2)),
        "leaps": average(size >= 5),
        "suspensions": average(np.concatenate([_suspended(passage, line) for line in lines])),
        "complete chords": average(COMPLETE[passage.chords[full]]),
    }


def _suspended(passage: Sounding, line: Notes) -> Bools:
    beats = np.intersect1d(passage.beats, passage.notes.onset)
    held = sounding_at(line, beats)
    beats, held = beats[held >= 0], held[held >= 0]
    at = passage.slice_at(beats)
    above = (line.midi[held] - passage.lowest[at]) % 12
    against = MEMBERS[passage.chords[at]] * _DISSONANT[(above[:, None] - np.arange(12)) % 12]
    harsh = (against.any(axis=1) | (above == 5)) & (line.onset[held] < beats)
    falls = np.append(np.isin(np.diff(line.midi), (-1, -2)), False)[: len(line)]
    suspended: Bools = falls & np.isin(np.arange(len(line)), held[harsh])
    return suspended


def voice_pairs(passage: Sounding) -> list[tuple[Notes, Notes]]:
    """Every pair of voices, the upper one first."""
    return list(combinations(passage.voices, 2))
