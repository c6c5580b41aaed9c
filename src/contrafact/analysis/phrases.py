"""Phrases, and the cadences that close them.

Every new chord and every downbeat is scored as a point of arrival, from the progression, the
melody's repose and the score's own signs. The best chain of arrivals is then chosen, favouring
phrases of four and eight bars, and phrases that begin alike.
"""

from typing import NamedTuple

import numpy as np

from contrafact.analysis import chords as c
from contrafact.analysis.harmony import Harmony, analyse_harmony
from contrafact.analysis.regions import section_starts
from contrafact.score import Notes, Score
from contrafact.score.lines import melody
from contrafact.support.arrays import (
    Bools,
    Floats,
    Ints,
    expand_ranges,
    last_marked,
    last_reached,
    run_starts,
)

#: How strongly each cadence suggests the end of a phrase.
CADENCES = {
    "none": 0.0,
    "perfect authentic": 3.5,
    "imperfect authentic": 1.0,
    "half": 1.2,
    "phrygian": 1.5,
    "plagal": 0.5,
    "deceptive": 0.4,
}
# What an arrival gains or loses.
_PROLONGED = 0.5
_PREPARED = 1.5
_UNSTABLE = -1.0
_FERMATA = 8.0
_SECTION = 4.0
_LONG_NOTE = 0.8
_REST = 0.5
_OUT_OF_STEP = -1.5
_SQUARE = 1.0
_REPRISE = 1.5
# What a phrase gains or loses: by being one, by opening as the next does, and by its bars.
_PHRASE = -3.5
_PARALLEL = 1.0
_LENGTHS = {0: -8.0, 1: -3.0, 2: -2.0, 3: -1.0, 4: 0.6, 6: -0.8, 8: 1.0}
_ODD_LENGTH = -1.0
_USUAL_LONGEST_BARS = 8
_PER_EXTRA_BAR = 0.2
_LONGEST_BARS = 24


class Phrase(NamedTuple):
    """A phrase over the ticks `[start, end)`, whose last chord comes at `arrival`.

    `cadence` is one of `CADENCES`.
    """

    start: int
    end: int
    cadence: str
    arrival: int


def find_phrases(score: Score, harmony: Harmony | None = None) -> tuple[Phrase, ...]:
    """Divide the whole score into phrases, end to end."""
    if not len(score.notes):
        return (Phrase(score.start, score.end, "none", score.start),)
    if harmony is None:
        harmony = analyse_harmony(score)
    tune = melody(score)
    fresh = run_starts(harmony.root * len(c.QUALITIES) + harmony.quality)
    downbeat = score.bars.position(harmony.onset) == 0
    arrivals = np.flatnonzero((fresh | downbeat) & (harmony.onset < score.notes.end.max()))
    times = harmony.onset[arrivals]
    closing, ends, repose = _closes(score, tune, times)
    tops = tune.fifths[[closing, last_reached(tune.onset, times)]]
    kinds = _cadences(harmony, arrivals, tops)
    strength = np.array(list(CADENCES.values()))[kinds] + (kinds > 0) * _firmness(harmony)[arrivals]
    strength = strength * np.where(fresh[arrivals], 1, _PROLONGED) + repose
    bar_of = np.cumsum(score.bars.offset == 0)
    bar = bar_of[score.bars.index_at(times)]
    starts, openings = section_starts(score), _openings(score, tune, bar_of)
    finished = np.append(0, bar_of[score.bars.index_at(starts - 1)])
    counted = bar - finished[np.searchsorted(starts, times, side="right")]
    strength += _SQUARE * (counted % 4 == 0) + _REPRISE * (openings[bar + 1] == openings[1]) * (
        bar > 2
    )
    for start in starts.tolist():
        stop = np.searchsorted(times, start)
        last_bar = slice(np.searchsorted(bar, bar[stop - 1]), stop)
        strength[last_bar] += _SECTION
        ends[last_bar] = np.where(start - ends[last_bar] < score.resolution, start, ends[last_bar])
    strength[-1] += _SECTION * (not score.partial)
    chosen = _best_chain(strength, bar, openings)
    edges = [score.start, *ends[chosen[:-1]].tolist(), score.end]
    names = list(CADENCES)
    return tuple(
        Phrase(edges[index], edges[index + 1], names[kinds[at]], int(times[at]))
        for index, at in enumerate(chosen)
    )


def _closes(score: Score, tune: Notes, times: Ints) -> tuple[Ints, Ints, Floats]:
    """For each chord: the melody's longest note, where a phrase would end, and its repose."""
    until = np.append(times[1:], score.end)
    gaps = np.diff(tune.onset, append=score.end)
    first = last_reached(tune.onset, times)
    chord, note = expand_ranges(first, np.maximum(np.searchsorted(tune.onset, until), first + 1))
    closing = note[np.lexsort((-gaps[note], chord))][run_starts(chord)]
    ends = np.minimum(tune.onset[closing] + gaps[closing], until)
    ends = np.where(ends > times, ends, until)
    repose = _LONG_NOTE * np.clip(np.log2(gaps[closing] / np.median(gaps)), -1, 2)
    repose += _REST * (2 * gaps > 3 * tune.duration)[closing]
    position = score.bars.position(np.append(tune.onset[0], ends))
    repose += _OUT_OF_STEP * ~(
        np.isin(position[1:], (0, position[0])) | (times >= score.bars.start[-1])
    )
    pauses = [mark.onset for mark in score.marked("fermata")]
    repose[last_reached(times, pauses)] = _FERMATA
    return closing, ends, repose


def _cadences(harmony: Harmony, arrivals: Ints, tops: Ints) -> Ints:
    """The cadence that each arrival would make, as an index into `CADENCES`.

    `tops` holds the melody's first and longest notes there. A cadence is heard in the key of
    the moment, but a phrase that stops on the local key's dominant triad is a half cadence.
    """
    began = last_marked(run_starts(harmony.root % 12))[arrivals]
    before = np.maximum(began - 1, 0)
    root, came = harmony.root[arrivals], harmony.root[before]
    bass, was = harmony.bass[arrivals], harmony.bass[before]
    quality, tonic = harmony.quality[arrivals], harmony.passing_tonic[arrivals]
    applied = ((came - root) % 12 == 1) & np.isin(harmony.quality[before], c.DOMINANTS)
    to_subdominant = (came == tonic) & (harmony.quality[before] == c.DOMINANT_7)
    tonic = np.where(applied & ((np.abs(root - tonic) > 1) | to_subdominant), root, tonic)

    def on(places: Ints, *degrees: int, of: Ints = tonic) -> Bools:
        return np.isin((places - of) % 12, np.array(degrees) % 12)

    triad = np.isin(quality, (c.MAJOR, c.MINOR, *c.SIX_FOURS))
    dominant = on(came, 1) & np.isin(harmony.quality[before], (*c.DOMINANTS, *c.SIX_FOURS))
    home = on(root, 0) & triad
    authentic = home & (dominant | on(came, c.LEADING_NOTE))
    half = on(root, 1) & on(bass, 1) & np.isin(quality, (*c.DOMINANTS, *c.SIX_FOURS))
    rooted = on(was, 1) | on(harmony.bass[np.maximum(before - 1, 0)], 1)
    tests = {
        "perfect authentic": authentic & dominant & rooted & on(bass, 0) & on(tops, 0).any(axis=0),
        "half": home & (quality == c.MAJOR) & on(root, 1, of=harmony.tonic[arrivals]),
        "imperfect authentic": authentic,
        "phrygian": half & on(was, -4) & on(came, -1),
        "plagal": home & on(came, -1),
        "deceptive": dominant & on(root, 3, -4) & triad,
    }
    kinds = [list(CADENCES).index(name) for name in tests]
    return np.select(list(tests.values()), kinds, half * list(CADENCES).index("half"))


def _firmness(harmony: Harmony) -> Floats:
    """How conclusive each beat's chord is: a triad in root position, reached by way of a
    subdominant or a six-four, against one of several swings between tonic and dominant."""
    opens = run_starts(harmony.root * len(c.QUALITIES) + np.isin(harmony.quality, c.SIX_FOURS))
    degree = ((harmony.root - harmony.passing_tonic) % 12)[opens]
    six_four = np.isin(harmony.quality[opens], c.SIX_FOURS)
    prepares = np.append(
        [False, False], np.where(six_four, degree == 1, degree > 1) & (degree != c.LEADING_NOTE)
    )
    prepared = np.where(degree == 1, prepares[1:-1], prepares[:-2])[np.cumsum(opens) - 1]
    stable = (harmony.bass == harmony.root) & np.isin(harmony.quality, (c.MAJOR, c.MINOR))
    firmness: Floats = _PREPARED * prepared + _UNSTABLE * ~stable
    return firmness


def _openings(score: Score, tune: Notes, bar_of: Ints) -> Ints:
    """A number for each bar, shared by bars whose melodies have one rhythm and shape."""
    bar = bar_of[score.bars.index_at(tune.onset)]
    first = np.searchsorted(bar, np.arange(bar_of[-1] + 3))
    shape = np.array([score.bars.position(tune.onset), tune.step - tune.step[first[bar]]]).T
    seen: dict[bytes, int] = {}
    return np.array(
        [
            seen.setdefault(notes.tobytes(), index) if len(notes) > 1 else index
            for index, notes in enumerate(np.split(shape, first[1:-1]))
        ]
    )


def _best_chain(strength: Floats, bar: Ints, openings: Ints) -> list[int]:
    """The arrivals that end phrases, of which the last is in the last bar."""
    bars = np.arange(int(bar[-1]) + 1)
    lengths = _ODD_LENGTH - _PER_EXTRA_BAR * np.maximum(bars - _USUAL_LONGEST_BARS, 0)
    for length, gain in _LENGTHS.items():
        lengths[bars == length] = gain
    following = openings[bar + 1]
    best = lengths[bar] + strength + _PHRASE
    back = np.full(len(bar), -1)
    reach = np.searchsorted(bar, bar - _LONGEST_BARS).tolist()
    for at in range(1, len(bar)):
        near = slice(min(reach[at], at - 1), at)
        totals = best[near] + lengths[bar[at] - bar[near]]
        totals += _PARALLEL * (following[near] == following[at])
        pick = int(totals.argmax())
        total = totals[pick] + strength[at] + _PHRASE
        if total > best[at]:
            best[at], back[at] = total, near.start + pick
    chain = [int(np.where(bar == bar[-1], best, -np.inf).argmax())]
    while back[chain[-1]] >= 0:
        chain.append(int(back[chain[-1]]))
    return chain[::-1]
