"""What the notes say against each chord and each key, as costs: negative log weights.

A pitch class is a place on the line of fifths modulo 12, so an enharmonic slip costs little;
the spelling as written is further evidence. A chord's index is `12 * quality + root`.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from contrafact.analysis import chords as c
from contrafact.score import Notes, Score
from contrafact.score.slices import slice_notes
from contrafact.support.arrays import Array, Bools, Floats, Ints, run_starts

#: Spellings are told apart over three turns of the circle of fifths.
PLACES = 36
#: The steps, in semitones, by which a note outside the chord may resolve.
_STEPS = (-1, -2, 1, 2)
_WAYS = len(_STEPS) + 1
_NO_NOTE = 1000

# A note weighs its share of the beat, and more if it sounds as the beat begins.
_ON_THE_BEAT = 0.3
_TOP_LINE = 0.8
_FULLEST_BEAT = 6.0

# A bass rings on while the lowest note lies this many semitones above it.
_RINGS_UNDER_CHORD = 5
_RINGS_UNDER_LINE = 10
# A note after the beat is the bass only if it is this much lower than the one on the beat.
_LATE_BASS_SEMITONES = 5
_LONE_BASS_BELOW_MIDI = 55
_DEEP_BELOW_MIDI = 48
_MELODY_AS_BASS = 0.1

# Costs of a beat's worth of a note: outside the chord, the same but resolving into it by each
# of the steps, the chord's seventh, and a member that is spelt as another note.
_OUTSIDE = 5.0
_RESOLVING = (3.0, 3.0, 3.0, 4.0)
_SEVENTH = 1.0
_DOMINANT_SEVENTH = 0.4
_MISSPELT = 1.5
# Costs of a chord's missing root, third, fifth and seventh; and of each of them in the bass.
_MISSING = (3.0, 1.5, 0.6, 3.0)
_HEARD_WEIGHT = 0.25
_IN_BASS = (0.0, 0.5, 1.2, 0.8)
_EASY_INVERSION = 0.2
_FOREIGN_BASS = 2.2
_PEDAL_BASS = 0.5

# Costs of a note to a key, by degree in fifths from -6 to 9; major, then minor.
_DEGREES = range(-6, 10)
_IN_KEY = (
    (4.0, 3.5, 2.5, 2.8, 2.5, 0.4, 0.0, 0.0, 0.3, 0.5, 0.1, 0.5, 2.0, 2.5, 2.5, 2.8),
    (3.5, 2.3, 0.5, 0.1, 1.2, 0.4, 0.0, 0.0, 0.3, 1.8, 2.5, 0.7, 2.2, 3.5, 4.0, 4.0),
)
_MISSPELT_IN_KEY = 1.0
_KEY_WEIGHT = 0.3
_AGAINST_SIGNATURE = 0.08


class Beats(NamedTuple):
    """What sounds in each beat.

    `spelt` is the weight of each spelling, and `leaving` that of each pitch class by how it is
    left: by each of the steps, or otherwise. `bass` is a place on the line of fifths, to be
    trusted as far as `bass_weight`; a `pedal` has been there since the bar before, and a
    `broken` bass is a short note above the bar's first, as in a broken chord.
    """

    spelt: Floats
    leaving: Floats
    bass: Ints
    bass_weight: Floats
    pedal: Bools
    broken: Bools


def listen(score: Score, onsets: Ints) -> Beats:
    """Weigh the notes of each beat, by length, accent and how they are left."""
    notes, count = score.notes, len(onsets)
    cuts = np.append(onsets, score.end)
    slices = slice_notes(notes, cuts)
    note, beat = slices.members, slices.owner
    onset, place = notes.onset[note], notes.fifths[note]
    share = np.minimum(notes.end[note], cuts[beat + 1]) - np.maximum(onset, cuts[beat])
    share = share / np.diff(cuts)[beat]
    weight = (1 - _ON_THE_BEAT) * share + _ON_THE_BEAT * (onset <= cuts[beat])
    highest = np.append(notes.onset[1:] != notes.onset[:-1], True) & (notes.part == 0)
    weight *= np.where(highest[note], _TOP_LINE, 1)
    weight /= np.maximum(np.bincount(beat, weight, count) / _FULLEST_BEAT, 1)[beat]

    bar = score.bars.index_at(onsets)
    accompanied = np.bincount(beat, share, count) > 1 + 1e-9
    bass, trust, broken = _basses(notes[note], beat, onsets, bar, accompanied)
    this_bar, last_bar = np.searchsorted(bar, [bar, np.maximum(bar - 1, 0)])
    return Beats(
        _tally(beat, place % PLACES, weight, count, PLACES),
        _tally(beat, 12 * _leaving(notes)[note] + place % 12, weight, count, 12 * _WAYS),
        bass,
        trust,
        (bass == bass[this_bar]) & (bass == bass[last_bar]) & (bar > 0),
        broken,
    )


def _basses(
    heard: Notes, beat: Ints, onsets: Ints, bar: Ints, accompanied: Bools
) -> tuple[Ints, Floats, Bools]:
    """Each beat's bass, how far to trust it (a lone tune says little), and if it is broken."""
    count = len(onsets)
    order = np.lexsort((heard.midi + _LATE_BASS_SEMITONES * (heard.onset > onsets[beat]), beat))
    first = order[run_starts(beat[order])]
    lowest = np.zeros(count, dtype=np.int64)
    lowest[beat[first]] = first
    height, place = np.full(count, _NO_NOTE), np.zeros(count, dtype=np.int64)
    height[beat[first]], place[beat[first]] = heard.midi[first], heard.fifths[first]
    stem = np.array([heard.onset, heard.part, heard.voice])
    thickness = np.bincount(beat, (stem == stem[:, lowest[beat]]).all(axis=0), count)
    source = _ringing(height, bar, thickness)
    trust = np.where(accompanied | (height < _LONE_BASS_BELOW_MIDI), 1, _MELODY_AS_BASS)
    broken = np.zeros(count, dtype=bool)
    broken[beat[first]] = (
        heard.end[first] < np.append(onsets[1:], heard.end.max(initial=0))[beat[first]]
    )
    broken &= height > height[np.searchsorted(bar, bar)]
    return place[source], (trust * (height < _NO_NOTE))[source], broken


def _tally(row: Ints, column: Ints, weight: Floats, rows: int, columns: int) -> Floats:
    sums = np.bincount(row * columns + column, weight, rows * columns)
    return sums.astype(np.float64).reshape(rows, columns)


def _leaving(notes: Notes) -> Ints:
    """By which of the steps each note is left: one past them if by none."""
    steps = np.array(_STEPS)[:, None]
    times = np.unique(notes.onset)
    begins = np.searchsorted(times, notes.onset) * 512 + notes.midi
    ends = np.searchsorted(times, notes.end) * 512 + notes.midi
    onward = np.isin(ends + steps, begins)
    return np.where(onward.any(axis=0), onward.argmax(axis=0), len(_STEPS))


def _ringing(height: Ints, bar: Ints, thickness: Array) -> Ints:
    """The beat whose bass is still heard in each: a deep note rings under the rest of its bar."""
    sources, source, heights, bars = [], 0, height.tolist(), bar.tolist()
    afterbeat = (thickness > 1) & (height >= _DEEP_BELOW_MIDI)
    pah, oom = afterbeat.tolist(), (~afterbeat & (thickness <= 2)).tolist()
    for beat, low in enumerate(heights):
        least = _RINGS_UNDER_CHORD if oom[source] and pah[beat] else _RINGS_UNDER_LINE
        if bars[beat] != bars[source] or low - heights[source] < least:
            source = beat
        sources.append(source)
    return np.array(sources)


class _Tables(NamedTuple):
    outside: Floats
    spelling: Floats
    missing: Floats
    bass: Floats
    keys: Floats


@cache
def _tables() -> _Tables:
    """Costs of each note (a row) to each chord or key (a column)."""
    qualities = range(len(c.QUALITIES))
    outside = np.stack([_outside_costs(quality) for quality in qualities], axis=-1)
    bass = np.stack([_bass_costs(quality) for quality in qualities], axis=-1)
    missing = np.stack([_missing_costs(quality) for quality in qualities], axis=-1)
    spelling = np.zeros((PLACES, len(qualities)))
    for quality, kind in enumerate(c.QUALITIES):
        spelling[np.add.outer([12, 24], kind.fifths) % PLACES, quality] = _MISSPELT
    keys = np.full((PLACES, 2), np.inf)
    keys[np.array(_DEGREES)] = np.transpose(_IN_KEY)
    respelt = np.tile(keys.reshape(3, 12, 2).min(axis=0), (3, 1)) + _MISSPELT_IN_KEY
    return _Tables(
        np.vstack([_turned(way) for way in outside]),
        _turned(spelling),
        _turned(missing),
        np.vstack([_turned(way) for way in bass]),
        _turned(np.minimum(keys, respelt)),
    )


def _outside_costs(quality: int) -> Floats:
    """By how a note is left, and its interval above the root."""
    members = np.array(c.QUALITIES[quality].fifths) % 12
    costs = np.full((_WAYS, 12), _OUTSIDE)
    for way, step in enumerate(_STEPS):
        costs[way, (members - 7 * step) % 12] = _RESOLVING[way]
    mild = quality in (c.DOMINANT_7, c.DIMINISHED_7, *c.AUGMENTED_SIXTHS)
    costs[:, members[:3]] = 0
    costs[:, members[3:]] = _DOMINANT_SEVENTH if mild else _SEVENTH
    return costs


def _missing_costs(quality: int) -> Floats:
    members = np.array(c.QUALITIES[quality].fifths) % 12
    costs = np.zeros(12)
    costs[members] = _MISSING[: len(members)]
    if quality in c.SIX_FOURS:
        costs[members[1]] = _MISSING[0]
    if quality in (*c.SIX_FOURS, *c.LEADING):  # Their last member is no mere perfect fifth.
        costs[members[2]] = _MISSING[1]
    return costs


def _bass_costs(quality: int) -> Floats:
    """By whether the bass is a pedal, and its interval above the root."""
    members = np.array(c.QUALITIES[quality].fifths) % 12
    if quality in c.SIX_FOURS:
        return np.tile(np.where(np.arange(12), 3 * _FOREIGN_BASS, 0.0), (2, 1))
    costs = np.full(12, _FOREIGN_BASS)
    costs[members] = _IN_BASS[: len(members)]
    if quality in (c.MINOR, c.MINOR_7):
        costs[members[1]] = _EASY_INVERSION
    elif quality in c.LEADING:
        costs[members] = _EASY_INVERSION
    elif quality in c.AUGMENTED_SIXTHS:
        costs[members] = _IN_BASS[2]
        costs[members[2 if quality == c.FRENCH else 1]] = 0
    return np.array([costs, np.minimum(costs, _PEDAL_BASS)])


def _turned(costs: Floats) -> Floats:
    """From (interval, kind) to (note, kind and root)."""
    size = len(costs)
    interval = (np.arange(size)[:, None] - np.arange(size)) % size
    return costs[interval].transpose(0, 2, 1).reshape(size, -1)


def _best_spelling(costs: Floats) -> Floats:
    turns = costs.reshape(len(costs), -1, 3, 12)
    best: Floats = np.minimum(np.minimum(turns[:, :, 0], turns[:, :, 1]), turns[:, :, 2])
    return best.reshape(len(costs), -1)


def summed(values: Array, first: Ints, stop: Ints) -> Floats:
    """The totals of rows `[first, stop)`."""
    running = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, out=running[1:])
    totals: Floats = running[stop] - running[first]
    return totals


def chord_costs(beats: Beats, first: Ints, stop: Ints) -> Floats:
    """The cost of hearing each stretch of beats `[first, stop)` as each chord."""
    tables = _tables()
    bass = tables.bass[12 * beats.pedal + beats.bass % 12] * beats.bass_weight[:, None]
    spelling = _best_spelling(beats.spelt @ tables.spelling)
    each = beats.leaving @ tables.outside + spelling + bass / 2
    heard = summed(beats.spelt.reshape(-1, 3, 12).sum(axis=1), first, stop)
    absent = np.maximum(1 - heard / _HEARD_WEIGHT, 0)
    fullness = np.minimum(heard.sum(axis=1, keepdims=True) / 2, 1)
    costs: Floats = summed(each, first, stop) + bass[first] + (absent * fullness) @ tables.missing
    return costs


def key_costs(beats: Beats, signature: Ints) -> Floats:
    """The cost of hearing each beat in each key. No signature at all says nothing."""
    costs = _KEY_WEIGHT * _best_spelling(beats.spelt @ _tables().keys)
    if signature.any():
        minor, tonic = np.divmod(np.arange(24), 12)
        costs += _AGAINST_SIGNATURE * ((tonic - 3 * minor - signature[:, None]) % 12 != 0)
    return costs
