"""Summary features of a passage: its key, harmony, lines, texture and form.

They are the evidence of the judge that says what gives generated music away, so each has a name
that a musician can act on. They use their own crude keys and chords, and nothing that a method
composes by. A feature with nothing to measure is 0.
"""

import numpy as np

from contrafact.analysis.features_lines import (
    COMPLETE,
    Named,
    entropy,
    line_features,
    pair_features,
    voice_pairs,
    voice_rates,
)
from contrafact.analysis.features_sounding import (
    MEMBERS,
    SCALES,
    Sounding,
    average,
    key_fits,
    rotations,
    unit_rows,
)
from contrafact.score import Notes
from contrafact.support.arrays import Array, Floats, Ints

_QUALITIES = {
    "major": (0, 4, 7), "minor": (0, 3, 7), "diminished": (0, 3, 6),
    "dominant seventh": (0, 4, 7, 10), "half-diminished": (0, 3, 6, 10),
    "diminished seventh": (0, 3, 6, 9),
}  # fmt: skip
_CHORDS = rotations(np.array([np.isin(np.arange(12), chord) for chord in _QUALITIES.values()]))
_ROOT_MOVES = {
    "none": (0,), "down a fifth": (5,), "up a fifth": (7,), "up a step": (1, 2),
    "down a step": (10, 11), "a third": (3, 4, 8, 9),
}  # fmt: skip
#: The degrees outside the scale, for a major key and then a minor one.
_CHROMATIC = np.isin(np.arange(24), (1, 3, 6, 8, 10, 13, 16, 18, 21))
_PITCH_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B")
#: Sets of intervals over a bass: octaves and fifths, then with a minor or a major third.
_PLAIN_CHORDS = (1, 129, 9, 137, 17, 145)
_BAR_LAGS = (1, 2, 3, 4, 8)
_MUDDY_BELOW_MIDI = 48


def summary_features(passage: Sounding) -> dict[str, float]:
    """Every feature by name, such as `melody: steps across barlines`."""
    groups = {
        "key": _key_features(passage),
        "harmony": _chord_features(passage),
        "sonority": _sonority_features(passage),
        "melody": line_features(passage, [passage.melody]),
        "melody in its harmony": _tendency_features(passage),
        "bass": line_features(passage, [passage.bass]),
        "outer lines": pair_features(passage, [(passage.melody, passage.bass)]),
        "texture": _texture_features(passage),
        "form": _form_features(passage),
    }
    if passage.in_voices:
        groups["voices"] = line_features(passage, passage.voices or [passage.melody])
        groups["pairs of voices"] = pair_features(passage, voice_pairs(passage))
        groups["counterpoint"] = iter(voice_rates(passage).items())
    return {f"{group}: {name}": value for group, named in groups.items() for name, value in named}


def _key_features(passage: Sounding) -> Named:
    totals = np.vstack([np.zeros(12), passage.bar_weights.cumsum(axis=0)])
    best = []
    for span in (1, 2, 4, 8, 16):
        bars = min(span, len(totals) - 1)
        weights = totals[bars:] - totals[:-bars]
        fits = key_fits(weights)
        best.append(fits.argmax(axis=1))
        in_scale = (weights @ SCALES.T).max(axis=1) / np.maximum(weights.sum(axis=1), 1)
        yield f"fit over {span} bars", average(fits.max(axis=1))
        yield f"share in one scale over {span} bars", average(in_scale)
        yield f"pitch classes in {span} bars", average((weights > 0).sum(axis=1))
    yield "keyscape entropy", entropy(np.bincount(np.concatenate(best)))
    yield "pitch-class entropy", entropy(totals[-1])
    yield "changes", average(np.diff(passage.local_keys) != 0)
    shares = totals[-1] / max(totals[-1].sum(), 1)
    for pitch, name in enumerate(_PITCH_NAMES):
        yield f"share of {name}", float(shares[pitch])
        yield (
            f"share of {name} if the scale were C major",
            float(np.roll(shares, -passage.scale)[pitch]),
        )
    degrees = passage.degrees(passage.notes)
    yield "chromatic notes", average(_CHROMATIC[degrees])
    for name, degree in (("tonic", 0), ("subdominant", 5), ("dominant", 7), ("leading note", 11)):
        yield f"{name} in the bass", average(passage.degrees(passage.bass) % 12 == degree)
        yield f"{name} in the melody", average(passage.degrees(passage.melody) % 12 == degree)


def best_chords(weights: Floats) -> tuple[Ints, Floats]:
    """For each row of pitch-class weights, 12 * quality + root of the best chord, and its fit."""
    fits = unit_rows(weights) @ unit_rows(_CHORDS).T
    return fits.argmax(axis=1), fits.max(axis=1)


def _chord_features(passage: Sounding) -> Named:
    spans = {"beat": passage.beats, "bar": passage.bars.start}
    for span, starts in spans.items():
        weights = passage.weights(starts)
        heard = weights.any(axis=1)
        starts, weights = starts[heard], weights[heard]
        chord, fit = best_chords(weights)
        yield f"fit to a chord by {span}", average(fit)
        yield f"worst fits by {span}", average(np.sort(fit)[: len(fit) // 4])
        for index, quality in enumerate(_QUALITIES):
            yield f"{quality} chords by {span}", average(chord // 12 == index)
        for name, moves in _ROOT_MOVES.items():
            yield f"root moves {name} by {span}", average(np.isin(np.diff(chord) % 12, moves))
        over_root = (passage.lowest[passage.slice_at(starts)] - chord) % 12
        yield f"root position by {span}", average(over_root == 0)
        yield f"fifth in the bass by {span}", average(over_root == 7)
        left = (chord[:-1] // 12 == 3) & (np.diff(chord) % 12 != 0)
        yield f"sevenths that resolve by {span}", average(np.diff(chord)[left] % 12 == 5)
        yield f"returns to the chord before by {span}", average((chord[2:] - chord[:-2]) % 12 == 0)
        yield f"variety of chords by {span}", len(np.unique(chord)) / max(len(chord), 1)
    downbeat = passage.strength(passage.beats)[1:] == 0
    for layer, notes in (("all", passage.notes), ("the accompaniment", passage.under)):
        rows = unit_rows(passage.weights(passage.beats, notes))
        kept = (rows[1:] * rows[:-1]).sum(axis=1)
        yield f"notes of {layer} kept over barlines", average(kept[downbeat])
        yield f"notes of {layer} kept within bars", average(kept[~downbeat])
        slid = (rows[1:] * (np.roll(rows[:-1], 1, axis=1) + np.roll(rows[:-1], -1, axis=1))).sum(1)
        yield f"semitone moves of {layer} over barlines", average(slid[downbeat])
        yield f"semitone moves of {layer} within bars", average(slid[~downbeat])
    under = passage.weights(passage.bars.start, passage.under)
    yield "fit of the accompaniment to a chord", average(best_chords(under)[1][under.any(axis=1)])


def _sonority_features(passage: Sounding) -> Named:
    slices = passage.slices
    held = np.diff(slices.cuts) * (slices.sizes > 0)
    members = MEMBERS[passage.chords]
    strength = passage.strength(slices.cuts[:-1])
    for size in range(1, 7):
        found = (members * np.roll(members, size, axis=1)).any(axis=1)
        yield f"interval class {size}", average(found, held)
        if size <= 2:
            yield f"interval class {size} on downbeats", average(found[strength == 0])
            yield f"interval class {size} on other beats", average(found[strength == 1])
            yield f"interval class {size} between beats", average(found[strength > 1])
    within = (members @ _CHORDS.T).max(axis=1) == members.sum(axis=1)
    yield "within a chord", average(within, held)
    yield "within a chord on downbeats", average(within[strength == 0])
    yield "complete triads", average(COMPLETE[passage.chords], held)
    yield (
        "bare fifths and octaves",
        average(np.isin(passage.chords, _PLAIN_CHORDS[:2]) & (slices.sizes > 1)),
    )
    yield "fourths over the bass", average(members[:, 5], held)
    yield "pitch classes at once", average(members.sum(axis=1), held)
    yield "doubled notes", average(slices.sizes - members.sum(axis=1), held)
    yield "variety", len(np.unique(passage.chords)) / len(held)
    midi = passage.notes.midi[slices.members]
    stacked = np.diff(slices.owner) == 0
    gap, lower = np.diff(midi)[stacked], midi[:-1][stacked]
    yield "unisons", average(gap == 0)
    yield "adjacent semitones", average(gap == 1)
    yield "adjacent tones", average(gap == 2)
    yield "gaps over an octave", average(gap > 12)
    yield "close intervals in the bass", average((gap < 5) & (lower < _MUDDY_BELOW_MIDI))
    span = (passage.highest - passage.lowest)[slices.sizes > 1]
    yield "span", average(span)
    yield "change of span", average(np.abs(np.diff(span)))


def _tendency_features(passage: Sounding) -> Named:
    """Whether the notes of the melody that want to move do so."""
    melody = passage.melody
    move, notes = np.diff(melody.midi), melody[:-1]
    step = (np.abs(move) <= 2) & (move != 0)
    degree = passage.degrees(notes)
    yield "chromatic notes", average(_CHROMATIC[degree])
    yield "chromatic notes left by semitone", average(np.abs(move[_CHROMATIC[degree]]) == 1)
    altered = SCALES[passage.scale, notes.midi % 12] == 0
    yield "notes outside the scale that rise a semitone", average(move[altered] == 1)
    yield "notes outside the scale left by leap", average(altered & (np.abs(move) > 2))
    yield "leading notes that rise", average(move[degree % 12 == 11] == 1)
    yield "fourth degrees that fall", average((step & (move < 0))[degree % 12 == 5])
    for span, starts in (("beat", passage.beats), ("bar", passage.bars.start)):
        under = passage.weights(starts, passage.under) > 0
        row, pitch = np.searchsorted(starts, notes.onset, side="right") - 1, notes.midi % 12
        foreign = ~under[row, pitch] & (under.sum(axis=1) > 0)[row]
        rubs = foreign & (under[row, (pitch + 1) % 12] | under[row, pitch - 1])
        yield f"notes not in the {span}'s accompaniment", average(foreign, notes.duration)
        yield f"notes a semitone from the {span}'s accompaniment", average(rubs, notes.duration)
        yield f"semitones from the {span}'s accompaniment left by step", average(step[rubs])
        chord = best_chords(passage.weights(starts))[0]
        outside = _CHORDS[chord[row], pitch] == 0
        yield f"notes outside the {span}'s chord", average(outside)
        yield f"notes outside the {span}'s chord left by step", average(step[outside])
        yield f"notes outside the {span}'s chord reached by step", average(step[:-1][outside[1:]])
        strong = passage.strength(notes.onset) == 0
        yield f"downbeats outside the {span}'s chord", average(outside[strong])


def _texture_features(passage: Sounding) -> Named:
    notes, bars, slices = passage.notes, passage.bars, passage.slices
    held = np.diff(slices.cuts)
    last = np.flatnonzero(slices.sizes)[-1:]
    yield "length of the last chord", average(held[last] / passage.beat)
    yield (
        "last chord is a plain triad or less",
        average(np.isin(passage.chords[last], _PLAIN_CHORDS)),
    )
    yield (
        "weight of the last bass note in the passage",
        average(unit_rows(passage.bar_weights.sum(axis=0))[passage.lowest[last] % 12]),
    )
    yield "silence", average(slices.sizes == 0, held)
    yield "one note alone", average(slices.sizes == 1, held)
    yield "notes at once", average(slices.sizes, held)
    yield "most notes at once", float(slices.sizes.max())
    yield "change in notes at once", average(np.abs(np.diff(slices.sizes)))
    onsets, first, struck = np.unique(notes.onset, return_index=True, return_counts=True)
    strength = passage.strength(onsets)
    for level, place in enumerate(("downbeats", "other beats", "half beats", "lesser places")):
        yield f"notes struck on {place}", average(struck[strength == level])
    yield "beats with no new note", average(~np.isin(passage.beats, onsets))
    yield "downbeats with no new note", average(~np.isin(bars.start, onsets))
    uneven = notes.duration != np.repeat(notes.duration[first], struck)
    yield "unequal lengths struck together", average(uneven)
    yield "entropy of lengths", entropy(np.unique(notes.duration, return_counts=True)[1])
    for layer, some in (("all", notes), ("the accompaniment", passage.under)):
        bar = bars.index_at(some.onset)
        counts = np.bincount(bar, minlength=len(bars))
        height = np.bincount(bar, some.midi, len(bars))[counts > 0] / counts[counts > 0]
        yield f"notes a bar in {layer}", average(counts)
        yield f"unevenness of {layer}", float(counts.std()) / max(average(counts), 1)
        yield f"change of density in {layer}", average(np.abs(np.diff(np.log1p(counts))))
        yield f"change of register in {layer}", average(np.abs(np.diff(height)))
        yield f"length of notes in {layer}", average(some.duration / passage.beat)
        yield f"held over barlines in {layer}", average(bars.index_at(some.end - 1) > bar)
        yield f"distinct pitches in {layer}", len(np.unique(some.midi)) / max(len(some), 1)


def _bar_likeness(passage: Sounding, notes: Notes, quality: Array | int) -> Floats:
    """For each two bars, the cosine of their counts of (position, quality)."""
    place = passage.on_grid(passage.bars.position(notes.onset))
    kinds, kind = np.unique(place * 4096 + quality, return_inverse=True)
    counts = np.zeros((len(passage.bars), len(kinds)))
    np.add.at(counts, (passage.bars.index_at(notes.onset), kind), 1)
    rows = unit_rows(counts)
    return rows @ rows.T


def _form_features(passage: Sounding) -> Named:
    notes, melody, under = passage.notes, passage.melody, passage.under
    move = np.diff(melody.midi, prepend=melody.midi[:1])
    move[np.diff(passage.bars.index_at(melody.onset), prepend=-1) > 0] = 0
    harmony = unit_rows(passage.bar_weights)
    likeness = {
        "notes": _bar_likeness(passage, notes, notes.midi),
        "texture": _bar_likeness(passage, notes, passage.on_grid(notes.duration)),
        "harmony": harmony @ harmony.T,
        "melody": _bar_likeness(passage, melody, melody.midi),
        "melodic rhythm": _bar_likeness(passage, melody, 0),
        "melodic intervals": _bar_likeness(passage, melody, move),
        "contour": _bar_likeness(passage, melody, np.sign(move)),
        "accompaniment": _bar_likeness(passage, under, under.midi),
        "accompanying rhythm": _bar_likeness(passage, under, 0),
    }
    for aspect, alike in likeness.items():
        overall = average(alike[np.triu_indices(len(alike), 1)])
        yield f"{aspect} alike in any two bars", overall
        for lag in _BAR_LAGS:
            yield f"{aspect} alike {lag} bars apart", average(alike.diagonal(lag))
        paired = [average(alike.diagonal(lag)) for lag in range(1, len(alike) // 2 + 1)]
        yield f"{aspect} at its best period, over any", max(paired, default=overall) - overall
        nearest = np.tril(alike, -1).max(axis=1)[1:]
        yield f"{aspect} like the nearest earlier bar", average(nearest)
        yield f"{aspect} repeated exactly", average(nearest > 0.999)
        yield f"{aspect} repeated nearly", average((nearest > 0.6) & (nearest <= 0.999))
        runs = np.tril(np.minimum(alike[1:, 1:], alike[:-1, :-1]), -1).max(axis=1, initial=0)
        yield f"{aspect} like the nearest earlier two bars", average(runs)
    tune, ground = (np.tril(likeness[name], -1) > 0.8 for name in ("melody", "accompaniment"))
    yield "melody repeated over another accompaniment", average(~ground[tune])
    yield "accompaniment repeated under another melody", average(~tune[ground])
