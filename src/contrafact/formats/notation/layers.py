"""Sharing the notes of one staff among written voices, here called layers.

The score's own voices keep their numbers. Where notes overlap within one, the highest stay and
the others move to layers of their own, so that no note has to be cut.
"""

from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

#: What notation programs allow on a staff. Further notes are tied through the chords of a layer.
USUAL_LAYERS = 4


class Note(NamedTuple):
    """A sounding note, and its place in `score.notes`."""

    onset: int
    end: int
    midi: int
    step: int
    voice: int
    place: int


class _Chord(NamedTuple):
    onset: int
    end: int
    top: int
    notes: tuple[Note, ...]


def share_out(notes: Sequence[Note], barlines: Sequence[int]) -> dict[int, list[Note]]:
    """The notes of each layer in order of time, by the layer's number."""
    voices = sorted({note.voice for note in notes})
    layers: dict[int, list[_Chord]] = {voice: [] for voice in voices}
    spilt = []
    for chord in sorted(_chords(notes), key=lambda chord: (-chord.top, chord.onset, chord.end)):
        home = layers[chord.notes[0].voice]
        if _is_free(home, chord):
            insort(home, chord)
        else:
            spilt.append(chord)
    crowded = []
    for chord in spilt:
        number = next((number for number in layers if _is_free(layers[number], chord)), None)
        if number is None and len(layers) < USUAL_LAYERS:
            number = max(layers) + 1
        if number is None:
            crowded.append(chord)
        else:
            insort(layers.setdefault(number, []), chord)
    if len(layers) > 1:
        upper, lower, *_ = layers.values()
        if len(voices) == 1:
            _continue_lower_line(upper, lower, frozenset(barlines))
        _hand_up_ties(upper, lower, barlines)
    _squeeze_in(crowded, layers)
    return {
        number: sorted(note for chord in chords for note in chord.notes)
        for number, chords in layers.items()
    }


def _chords(notes: Sequence[Note]) -> list[_Chord]:
    """Group the notes of a voice that start and stop together. A unison makes a second chord."""
    seen: Counter[tuple[int, ...]] = Counter()
    groups: dict[tuple[int, ...], list[Note]] = {}
    for note in notes:
        twin = note.voice, note.onset, note.end, note.midi
        groups.setdefault((*twin[:3], seen[twin]), []).append(note)
        seen[twin] += 1
    return [
        _Chord(group[0].onset, group[0].end, group[-1].midi, tuple(group))
        for group in groups.values()
    ]


def _is_free(layer: list[_Chord], chord: _Chord) -> bool:
    after = bisect_left(layer, (chord.end,))
    return after == 0 or layer[after - 1].end <= chord.onset


def _continue_lower_line(
    upper: list[_Chord], lower: list[_Chord], barlines: frozenset[int]
) -> None:
    """Move down each chord that carries on the lower line while the upper one rests."""
    ending = {chord.end: chord for chord in lower}
    kept: list[_Chord] = []
    for chord in upper:
        before = ending.get(chord.onset)
        if (
            before is not None
            and kept
            and chord.onset not in barlines
            and abs(chord.top - before.top) < abs(chord.top - kept[-1].top)
            and _is_free(lower, chord)
        ):
            insort(lower, chord)
            ending[chord.end] = chord
        else:
            kept.append(chord)
    upper[:] = kept


def _hand_up_ties(upper: list[_Chord], lower: list[_Chord], barlines: Sequence[int]) -> None:
    """Move up each chord that is tied into a bar where only the upper line goes on from it."""
    onsets = {chord.onset for chord in upper}
    kept = []
    for chord, following in zip_longest(lower, lower[1:]):
        last_bar = bisect_left(barlines, chord.end)
        if (
            bisect_right(barlines, chord.onset) < last_bar == bisect_right(barlines, chord.end)
            and (following is None or bisect_right(barlines, following.onset) > last_bar)
            and chord.end in onsets
            and _is_free(upper, chord)
        ):
            insort(upper, chord)
        else:
            kept.append(chord)
    lower[:] = kept


def _squeeze_in(chords: list[_Chord], layers: dict[int, list[_Chord]]) -> None:
    """Add chords to full layers: to a free one, or else any that is not sounding their pitches."""
    if not chords:
        return
    sounding: dict[tuple[int, int], list[_Chord]] = {}
    for number, layer in layers.items():
        for chord in layer:
            for note in chord.notes:
                sounding.setdefault((number, note.midi), []).append(chord)
    added = []
    for chord in chords:
        fitting = [
            number
            for number in layers
            if all(_is_free(sounding.get((number, n.midi), []), chord) for n in chord.notes)
        ]
        free = [number for number in fitting if _is_free(layers[number], chord)]
        number = (free or fitting or [max(layers) + 1])[-1]
        layers.setdefault(number, [])
        added.append((number, chord))
        for note in chord.notes:
            insort(sounding.setdefault((number, note.midi), []), chord)
    for number, chord in added:
        layers[number].append(chord)
