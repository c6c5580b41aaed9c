"""Finding the pickup of notes that begin at time 0, in a known metre.

Each possible pickup is scored by how well it puts accents on strong beats. A single line has no
bass and no chords, so it is judged by cues of its own. Scores are rough log odds.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from contrafact.analysis.accents import (
    SLOTS,
    accents_of,
    harmony_change,
    metre_matches,
    pitch_classes_heard,
    standardised,
    strengths_of,
)
from contrafact.analysis.separation import is_single_line
from contrafact.score import Metre, Notes
from contrafact.support.arrays import Floats, Ints, run_starts

_OPENING_BARS, _FEWEST_BARS = 16, 2
#: Few bars are little evidence against the barlines as they stand.
_SHORT_PIECE_BARS, _SHORT_PIECE_COST = 8, 6.0
#: A pickup is to be mentioned as possible if it fits nearly as well as none, by this much.
_DOUBT = 1.0

# A pickup costs so much for a whole bar of it, less an allowance.
_PICKUP_COST, _PICKUP_ALLOWANCE = 6.0, 0.9
_CLOSE_ON_DOWNBEAT, _ATTACK_ON_DOWNBEAT = 2.0, 0.8

# The same for a line, and then the accent of each of its notes: for being there at all, for being
# long, for leading to a shorter one, for coming by step, and for bringing other pitches.
_LINE_PICKUP_COST, _LINE_PICKUP_ALLOWANCE = 8.0, 1.0
_LINE_CLOSE_ON_DOWNBEAT, _LINE_ATTACK_ON_DOWNBEAT = 1.5, 2.5
_NOTE, _LONG, _BEFORE_SHORTER, _BY_STEP, _NEW_PITCHES = 13.0, 3.0, 2.0, 4.0, 5.0


class Pickup(NamedTuple):
    """The crotchets before the first downbeat; if none, those that may be, as `doubted`."""

    crotchets: Fraction
    doubted: Fraction = Fraction(0)


def likely_pickup(notes: Notes, resolution: int, metre: Metre) -> Pickup:
    """The pickup that fits best."""
    length = len(strengths_of(metre))
    opening = notes.starting(0, _OPENING_BARS * length * resolution // SLOTS)
    opening = opening[opening.onset * SLOTS % resolution == 0]
    slots = int(opening.onset.max(initial=0)) * SLOTS // resolution + 1
    if slots <= _FEWEST_BARS * length or length == 1:
        return Pickup(Fraction(0))
    fits = (_line_fits if is_single_line(notes) else _texture_fits)(notes, resolution, metre, slots)
    rival = int(fits[1:].argmax()) + 1
    crotchets, lead = Fraction(rival, SLOTS), fits[rival] - fits[0]
    if lead > _SHORT_PIECE_COST * max(1 - slots / (_SHORT_PIECE_BARS * length), 0):
        return Pickup(crotchets)
    return Pickup(Fraction(0), crotchets if lead > -_DOUBT else Fraction(0))


def _closing_strengths(notes: Notes, resolution: int, metre: Metre) -> Floats:
    """For each pickup in semiquavers, the weight of the last attack against a downbeat's."""
    strengths, close = strengths_of(metre), int(notes.onset[-1]) * SLOTS // resolution
    shares: Floats = strengths[(close - np.arange(len(strengths))) % len(strengths)] / strengths[0]
    return shares


def _texture_fits(notes: Notes, resolution: int, metre: Metre, slots: int) -> Floats:
    accents = accents_of(notes, resolution)[:slots]
    fits = _CLOSE_ON_DOWNBEAT * _closing_strengths(notes, resolution, metre)
    length = len(fits)
    fits += _ATTACK_ON_DOWNBEAT * (accents[:length] != 0)
    fits += metre_matches(accents, metre, slots)[0] / np.count_nonzero(accents)
    fits[1:] -= _PICKUP_COST * np.arange(1, length) / length - _PICKUP_ALLOWANCE
    return fits


def _line_fits(notes: Notes, resolution: int, metre: Metre, slots: int) -> Floats:
    line, strengths = notes[run_starts(notes.onset)], standardised(strengths_of(metre))
    pickups, length = np.arange(len(strengths)), len(strengths)
    slot, remainder = np.divmod(line.onset * SLOTS, resolution)
    heard = np.flatnonzero((remainder == 0) & (slot < slots))
    accents = _line_accents(line, heard, resolution, length)
    fits = strengths[(slot[heard] - pickups[:, None]) % length] @ accents / len(heard)
    fits += _LINE_CLOSE_ON_DOWNBEAT * _closing_strengths(notes, resolution, metre)
    fits += _LINE_ATTACK_ON_DOWNBEAT * np.isin(pickups, slot[heard])
    # The first downbeat tends to have a note that the tune dwells on.
    dwelt = np.log(np.bincount(line.midi % 12, line.duration)[line.midi % 12])
    fits += dwelt[np.searchsorted(slot, pickups)]
    fits[1:] -= _LINE_PICKUP_COST * pickups[1:] / length - _LINE_PICKUP_ALLOWANCE
    return np.asarray(fits)


def _line_accents(line: Notes, heard: Ints, resolution: int, bar_slots: int) -> Floats:
    """The accent of each of the notes with the indices `heard`."""
    gaps = np.diff(line.onset, append=line.end[-1])
    standing_for = np.diff(heard, append=heard[-1] + 1)  # With the notes off the grid after it.
    moves = np.abs(np.diff(line.midi, prepend=line.midi[0]))
    sounded = pitch_classes_heard(line[heard], resolution)
    change = harmony_change(sounded, line.onset[heard] * SLOTS // resolution, bar_slots // 2)
    return np.asarray(
        _NOTE * standing_for
        + _LONG * standardised(np.log(gaps[heard]))
        + _BEFORE_SHORTER * standardised(-np.sign(np.diff(gaps, append=gaps[-1]))[heard])
        + _BY_STEP * standardised(np.isin(moves[heard], (1, 2)).astype(np.int64))
        + _NEW_PITCHES * standardised(change)
    )
