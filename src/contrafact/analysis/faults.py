"""Faults of counterpoint, and which of them a style avoids.

A slice starts at every onset and end of a note, and rates are per 100 slices in which something
sounds. Intervals are spelled and reduced by octaves, and a pair of voices is examined whenever
one of them attacks. Neighbouring notes never lie across a rest, nor melodic rules across a
fermata. The rules are those of strict sixteenth-century writing. The licences that later styles
take are kinds of their own, so that a style's rates can say which rules it keeps.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from contrafact.analysis.texture import NONE, Texture
from contrafact.score import Score
from contrafact.support.arrays import Bools, Ints

#: The hard faults, each with its definition.
HARD = {
    "parallel fifths": "two voices move together, the same way, from one perfect fifth to another",
    "parallel octaves": "the same, from one octave or unison to another",
    "unprepared dissonance": "neither note is a suspension, a passing note or a neighbour note",
    "unprepared seventh": "the same, within a seventh chord or a diminished triad",
    "accented passing note": "the same, where a note reached and left by step is strong or long",
    "weak suspension": "the same, where a note held over a weak beat falls by step",
    "unresolved dissonance": "a prepared dissonance is not left as its kind requires",
    "cross relation": "a note enters against another form of its letter, or straight after one",
    "chromatic step": "a voice moves to another form of the same note",
    "augmented or diminished interval": "a voice moves by any other such interval",
    "forbidden leap": "a seventh, more than an octave, or any sixth but the rising minor one",
    "foreign accidental": "a note beyond one flat or three sharps from the key signature",
}
#: Traits that every composer has in some measure, to be compared and not removed.
SOFT = {
    "unrecovered leap": "after a fifth or more, the voice goes on in the same direction",
    "unresolved sharp": "a note raised above the signature does not rise by step",
    "crossing": "a voice listed lower sounds higher",
    "out of range": "a note lies outside the eleventh that holds most of its voice",
    "wrong final": "the last bass note is not the final",
    "bad close": "the last chord is no plain triad, or its bass came by a third, sixth or seventh",
}
KINDS = HARD | SOFT
PARALLELS = ("parallel fifths", "parallel octaves")
#: A style keeps a rule if it breaks it less often than this, per 100 slices. Parallels have a
#: wider margin, because those across a fermata or an anticipation count too.
KEPT_BELOW = 0.2
_PARALLELS_KEPT_BELOW = 1.0
_ODD_SHARE = 0.05

#: Intervals as distances on the line of fifths, from the lower note to the upper.
CONSONANCES = (0, 1, 3, 4, -3, -4)
FOURTH, TRITONE = -1, 6
#: Pitch classes in fifths from the key signature's major tonic.
FLATTEST, FIRST_SHARP, SHARPEST = -2, 6, 8
_TRIAD = (0, 1, 4, -3)
_SEVENTH_CHORDS = ((0, 4, 1, -2), (0, -3, 1, -2), (0, -3, -6, -2), (0, -3, -6, -9), (0, 4, 1, 5))
_COMPASS_STEPS = 11

#: A kind, the times of its faults, and a row of notes for each.
type _Found = Iterator[tuple[str, Ints, Ints]]


class Fault(NamedTuple):
    """One of `KINDS`, at a time in ticks. `notes` are indices into the score's notes."""

    kind: str
    onset: int
    notes: tuple[int, ...]


def find_faults(
    score: Score, rules: Iterable[str] = KINDS, *, final: int | None = None
) -> tuple[Fault, ...]:
    """The faults of the kinds in `rules`, in order of time.

    `final` is the pitch class, on the line of fifths, that should end the bass. It defaults to
    the tonic of a stated key. The close of an excerpt is not examined.
    """
    wanted = set(rules)
    faults = (
        Fault(kind, onset, tuple(notes))
        for kind, onsets, rows in _search(Texture(score), final)
        if kind in wanted
        for onset, notes in zip(onsets.tolist(), rows.tolist(), strict=True)
    )
    return tuple(sorted(faults, key=lambda fault: fault.onset))


def fault_rates(scores: Iterable[Score]) -> dict[str, float]:
    """How often each of `KINDS` occurs per 100 slices, over all the scores together."""
    counts: Counter[str] = Counter()
    slices = 0
    for texture in map(Texture, scores):
        slices += texture.slice_count
        for kind, onsets, _ in _search(texture, None):
            counts[kind] += len(onsets)
    return {kind: 100 * counts[kind] / max(slices, 1) for kind in KINDS}


def usual_rates(scores: Iterable[Score]) -> dict[str, float]:
    """The `fault_rates` of a style, with each kind's worst pieces held to the rate of the next.

    So one odd file, such as one with a voice entered twice, does not loosen a rule.
    """
    textures = [Texture(score) for score in scores]
    table = np.array([list(fault_rates([texture.score]).values()) for texture in textures])
    table = np.minimum(table, np.quantile(table, 1 - _ODD_SHARE, axis=0, method="lower"))
    means = np.average(table, axis=0, weights=[one.slice_count + 1 for one in textures])
    return dict(zip(KINDS, means.tolist(), strict=True))


def kept_rules(rates: Mapping[str, float]) -> tuple[str, ...]:
    """The hard faults that a style with these `fault_rates` avoids, and so counts as faults."""
    limits = dict.fromkeys(HARD, KEPT_BELOW) | dict.fromkeys(PARALLELS, _PARALLELS_KEPT_BELOW)
    return tuple(kind for kind in HARD if rates[kind] < limits[kind])


def hard_rate(rates: Mapping[str, float], rules: Iterable[str] = HARD) -> float:
    """The total rate of some kinds: by default all the hard faults, whatever the style."""
    return sum(rates[kind] for kind in rules)


def _search(texture: Texture, final: int | None) -> _Found:
    if len(texture.notes):
        yield from _melodic(texture)
        yield from _between_voices(texture)
        yield from _closing(texture, final)


def _where(kind: str, found: Bools, onset: Ints, *notes: Ints) -> tuple[str, Ints, Ints]:
    return kind, onset[found], np.stack([column[found] for column in notes], axis=1)


def _melodic(texture: Texture) -> _Found:
    notes, bars = texture.notes, texture.score.bars
    onset, step, fifths = notes.onset, notes.step, notes.fifths
    this, before, later = np.arange(len(notes)), texture.before, texture.next_pitch
    joined = (before != NONE) & ~texture.paused[before]
    goes_on = (later != NONE) & ~texture.paused
    move, turn = (step - step[before]) * joined, (fifths - fifths[before]) * joined
    onward = (step[later] - step) * goes_on
    chromatic = (move == 0) & (turn != 0)
    altered = (np.abs(turn) >= TRITONE) & ~chromatic
    wide = (np.abs(move) > 4) & (np.abs(move) != 7) & ~((move == 5) & (turn == -4))
    degree = fifths - bars.signature[bars.index_at(onset)]
    yield _where("chromatic step", chromatic, onset, before, this)
    yield _where("augmented or diminished interval", altered, onset, before, this)
    yield _where("forbidden leap", wide & ~altered, onset, before, this)
    yield _where("foreign accidental", (degree < FLATTEST) | (degree > SHARPEST), onset, this)
    unrecovered = (np.abs(move) >= 4) & (move * onward > 0)
    yield _where("unrecovered leap", unrecovered, onset, before, this, later)
    stranded = (degree >= FIRST_SHARP) & goes_on & (onward != 1)
    yield _where("unresolved sharp", stranded, onset, this, later)
    height = step - step.min()
    counts = np.zeros((len(texture.grid), height.max() + _COMPASS_STEPS + 1), dtype=np.int64)
    np.add.at(counts, (texture.line, height + 1), 1)
    below = counts.cumsum(axis=1)
    floor = (below[:, _COMPASS_STEPS:] - below[:, :-_COMPASS_STEPS]).argmax(axis=1)[texture.line]
    yield _where("out of range", (height < floor) | (height >= floor + _COMPASS_STEPS), onset, this)


def _between_voices(texture: Texture) -> _Found:
    notes, grid, before = texture.notes, texture.grid, texture.before
    midi, step, fifths = notes.midi, notes.step, notes.fifths
    attacks = (grid != NONE) & (notes.onset[grid] == texture.cuts[:-1])
    tops, bottoms = np.triu_indices(len(grid), 1)
    pair, at = np.nonzero(attacks[tops] | attacks[bottoms])
    top, bottom, time = grid[tops[pair], at], grid[bottoms[pair], at], texture.cuts[at]

    for note, other in ((top, bottoms[pair]), (bottom, tops[pair])):
        enters = (note != NONE) & (notes.onset[note] == time)
        now, just = grid[other, at], np.where(at > 0, grid[other, at - 1], NONE)
        against, behind = (
            (rival != NONE)
            & ((step[note] - step[rival]) % 7 == 0)
            & (fifths[note] != fifths[rival])
            for rival in (now, just)
        )
        told = against & (note is bottom) & (notes.onset[now] == time)
        clash = enters & (against | behind) & ~told
        yield _where("cross relation", clash, time, np.where(against, now, just), note)

    both = (top != NONE) & (bottom != NONE)
    top, bottom, time, at = top[both], bottom[both], time[both], at[both]
    crossed = midi[bottom] > midi[top]
    yield _where("crossing", crossed, time, top, bottom)
    upper, lower = np.where(crossed, bottom, top), np.where(crossed, top, bottom)
    interval = fifths[upper] - fifths[lower]
    was_upper, was_lower = before[upper], before[lower]
    together = (
        (notes.onset[upper] == notes.onset[lower]) & (was_upper != NONE) & (was_lower != NONE)
    )
    similar = (midi[upper] - midi[was_upper]) * (midi[lower] - midi[was_lower]) > 0
    earlier = (fifths[was_upper] - fifths[was_lower]) * np.where(
        midi[was_upper] < midi[was_lower], -1, 1
    )
    for kind, size in zip(PARALLELS, (1, 0), strict=True):
        parallel = together & similar & (interval == size) & (earlier == size)
        yield _where(kind, parallel, time, was_upper, was_lower, upper, lower)

    covered = midi[texture.lowest[at]] < midi[lower]
    mild = (interval == FOURTH) | (np.abs(interval) == TRITONE)
    harsh = ~np.isin(interval, CONSONANCES) & ~(mild & covered)
    yield from _dissonances(texture, upper[harsh], lower[harsh], at[harsh])


def _dissonances(texture: Texture, upper: Ints, lower: Ints, at: Ints) -> _Found:
    """Try each reading of each note of the dissonant pairs."""
    notes, time, pair = texture.notes, texture.cuts[at], np.stack([upper, lower])
    beat, strong, suspends = texture.metre_at(time)
    before, after, later = texture.before[pair], texture.after[pair], texture.next_pitch[pair]
    step, length, attacked = notes.step[pair], notes.duration[pair], notes.onset[pair] == time
    came = np.where(before == NONE, 0, step - notes.step[before])
    goes = np.where(after == NONE, 7, notes.step[after] - step)
    held = ~attacked | ((before != NONE) & (notes.midi[before] == notes.midi[pair]))
    falls = (later != NONE) & (notes.step[later] == step - 1)

    suspension = held & suspends
    passing = attacked & ~strong & (length <= beat) & (np.abs(came) == 1)
    ornament = (2 * length <= beat) & (came == -1) & ((goes == 0) | (goes == -2))
    resolved = (suspension & falls) | (passing & ((np.abs(goes) == 1) | ornament))
    fourth = notes.fifths[upper] - notes.fifths[lower] == FOURTH
    consonant_fourth = fourth & attacked[0] & ~strong & (np.abs(came[0]) == 1) & falls[0] & held[1]
    open_case = ~consonant_fourth & ~resolved.any(axis=0)
    prepared = (suspension | passing).any(axis=0)
    yield _where("unresolved dissonance", open_case & prepared, time, upper, lower)

    open_case &= ~prepared
    licences = {
        "weak suspension": (held & falls).any(axis=0),
        "unprepared seventh": _in_seventh_chord(texture, at),
        "accented passing note": ((np.abs(came) == 1) & (np.abs(goes) == 1)).any(axis=0),
    }
    for kind, fits in licences.items():
        yield _where(kind, open_case & fits, time, upper, lower)
        open_case &= ~fits
    yield _where("unprepared dissonance", open_case, time, upper, lower)


def _in_seventh_chord(texture: Texture, at: Ints) -> Bools:
    """Mark the slices that hold the root and only members of a seventh chord, beyond a triad."""
    column = texture.grid[:, at]
    fifths = texture.notes.fifths[np.where(column == NONE, texture.lowest[at], column)]
    members = fifths[None] - fifths[:, None]
    thirds = np.isin(members, (4, -3)).any(axis=1)
    found = np.zeros(len(at), dtype=bool)
    for chord in _SEVENTH_CHORDS:
        found |= (np.isin(members, chord).all(axis=1) & thirds).any(axis=0)
    found &= ~np.isin(members, _TRIAD).all(axis=1).any(axis=0)
    return found


def _closing(texture: Texture, final: int | None) -> _Found:
    score, notes = texture.score, texture.notes
    if score.partial:
        return
    bass, chord = texture.lowest[-1:], texture.grid[:, -1]
    onset, before = notes.onset[bass], texture.before[bass]
    if final is None and score.key:
        final = score.key.tonic
    if final is not None:
        yield _where("wrong final", notes.fifths[bass] != final, onset, bass)
    plain = np.isin(notes.fifths[chord[chord != NONE]] - notes.fifths[bass], _TRIAD).all()
    awkward = (before != NONE) & np.isin(np.abs(notes.step[bass] - notes.step[before]), (2, 5, 6))
    yield _where("bad close", awkward | ~plain, onset, bass)
