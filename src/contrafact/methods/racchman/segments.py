"""A style cut into minimal segments, each with its state and musical context (sections 3.2, 3.3).

A state is a place in the bar and the pitches above an *origin*. With spacing states the origin is
the segment's bass and doubled notes count; with key states it is the piece's tonic and they do
not. The place is a fraction of the bar, so pieces in related metres share their states.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from contrafact.methods.racchman.phrases import phrase_boundaries
from contrafact.methods.style import Style
from contrafact.score import Notes, Score
from contrafact.score.pitch import spell
from contrafact.score.slices import Slices, slice_notes
from contrafact.support.arrays import Array, Bools, Floats, Ints, run_starts

#: A MIDI number and a staff step, or the interval between two such pitches.
type Pitch = tuple[int, int]

#: Random numbers, whose wrapping sums tell sets of intervals apart.
_CODES = np.random.Generator(np.random.PCG64(0)).integers(1 << 62, size=1024)


class Segments(NamedTuple):
    """Every segment of every piece, end to end. Times are in the ticks of each piece.

    `usable` is false in bars of another metre than the piece's own, and `linked` is set where
    the next segment follows on in that metre. `rise` and `fall` are the moves of the origin from
    the sounding segment before, and from the one after. Segment `i` holds `sizes[i]` of `tones`:
    rows of semitones and steps above the origin, ticks still to sound, part and voice.
    `begins` and `ends` number the piece's inner phrases from 1, and are 0 elsewhere. `twin` is how
    many segments back the piece first has the same state in the same context.
    """

    state: Ints
    piece: Ints
    bar: Ints
    position: Ints
    length: Ints
    usable: Bools
    linked: Bools
    rise: Ints
    fall: Ints
    sizes: Ints
    tones: Ints
    begins: Ints
    ends: Ints
    twin: Ints


def bar_ticks(score: Score) -> int:
    """The length of a full bar in the score's main metre."""
    return score.ticks(score.metre.crotchets)


def reference_tonic(score: Score) -> Pitch:
    """The tonic of the score's key, or of its relative major, nearest to its mean pitch."""
    from contrafact.analysis.keys import home_key

    place = home_key(score).signature
    pitch_class = 7 * place % 12
    midi = pitch_class + 12 * round((float(score.notes.midi.mean()) - pitch_class) / 12)
    return midi, spell(midi, place)


def state_codes(notes: Notes, slices: Slices, place: Floats, tonic: Pitch | None) -> Ints:
    """A number for the state of each slice, given its place in the bar from 0 to 1."""
    midi, owner = notes.midi[slices.members], slices.owner
    if tonic is None:
        codes = _CODES[midi - midi[slices.first[owner]]]
    else:
        codes = _CODES[midi - tonic[0]] * run_starts(owner * 1024 + midi)
    totals = np.concatenate([[0], np.cumsum(codes)])[slices.first]
    states: Ints = totals[1:] - totals[:-1] + place.view(np.int64)
    return states


def style_segments(style: Style, *, by_key: bool = False) -> Segments:
    """The segments of all the style's pieces, with key states or else spacing states."""
    return style.derived(("racchman", by_key), lambda: _cut_pieces(style.pieces, by_key))


def _cut_pieces(pieces: Sequence[Score], by_key: bool) -> Segments:
    tables = [
        _cut_piece(piece, index, reference_tonic(piece) if by_key else None)
        for index, piece in enumerate(pieces)
        if len(piece.notes)
    ]
    return Segments._make(np.concatenate(column) for column in zip(*tables, strict=True))


def _cut_piece(piece: Score, index: int, tonic: Pitch | None) -> Segments:
    notes, bars, full = piece.notes, piece.bars, bar_ticks(piece)
    slices = slice_notes(notes)
    onset, length = slices.cuts[:-1], np.diff(slices.cuts)
    bar, position = bars.index_at(onset), bars.position(onset)
    usable = (bars.top[bar] == piece.metre.top) & (bars.bottom[bar] == piece.metre.bottom)
    usable &= position < full
    follows = usable[:-1] & usable[1:] & ((position + length)[:-1] % full == position[1:])

    sounding, members, owner = np.flatnonzero(slices.sizes), slices.members, slices.owner
    pitches = np.column_stack([notes.midi, notes.step])
    origin, rise, fall = np.zeros((3, len(onset), 2), dtype=np.int64)
    origin[sounding] = pitches[members[slices.first[sounding]]] if tonic is None else tonic
    rise[sounding[1:]] = np.diff(origin[sounding], axis=0)
    fall[sounding[:-1]] = -rise[sounding[1:]]
    context = notes.end[members] - onset[owner], notes.part[members], notes.voice[members]

    begins, ends = phrase_boundaries(piece)
    state = state_codes(notes, slices, position / full, tonic)
    tones = np.column_stack([pitches[members] - origin[owner], *context])
    summed = np.concatenate([[0], np.cumsum(_row_codes(tones) ** 2)])[slices.first]
    whole = _row_codes(np.column_stack([state, np.diff(summed), length, usable, rise, fall]))
    _, earliest, kind = np.unique(whole, return_index=True, return_inverse=True)
    return Segments(
        state=state,
        piece=np.full(len(onset), index),
        bar=bars.number[bar],
        position=position,
        length=length,
        usable=usable,
        linked=np.append(follows, False),
        rise=rise,
        fall=fall,
        sizes=slices.sizes,
        tones=tones,
        begins=_numbered(onset, begins),
        ends=_numbered(onset, ends),
        twin=np.arange(len(onset)) - earliest[kind],
    )


def _row_codes(rows: Ints) -> Ints:
    codes: Ints = rows @ (_CODES[: rows.shape[1]] | 1)
    return codes


def _numbered(onset: Ints, times: Array) -> Ints:
    numbers = np.zeros(len(onset), dtype=np.int64)
    numbers[onset.searchsorted(times)] = np.arange(1, len(times) + 1)
    return numbers
