"""The accents of bare notes, and those of a metre, on a grid of semiquavers.

Long notes, low basses and changes of harmony make accents.
"""

import numpy as np

from contrafact.score import Metre, Notes
from contrafact.support.arrays import Floats, Ints, expand_ranges

SLOTS = 4  # To a crotchet.
MOST_CROTCHETS = 768


def standardised(values: Floats | Ints) -> Floats:
    """The values in standard deviations from their mean."""
    standard: Floats = (values - values.mean()) / (values.std() + 1e-9)
    return standard


def accents_of(notes: Notes, resolution: int) -> Floats:
    """The accent on each semiquaver from time 0, which is 0 where no note begins."""
    notes = notes.starting(0, MOST_CROTCHETS * resolution)
    notes = notes[notes.onset * SLOTS % resolution == 0]
    if not len(notes):
        return np.zeros(1)
    slots, first = np.unique(notes.onset * SLOTS // resolution, return_index=True)
    longest = np.maximum.reduceat(notes.duration, first) * SLOTS / resolution
    bass, top = notes.midi[first], np.maximum.reduceat(notes.midi, first)
    familiar = np.bincount(notes.midi % 12, notes.duration)[top % 12]
    reach = int(np.clip(3 * np.median(np.diff(slots, prepend=-1)), SLOTS, 4 * SLOTS))
    heard = pitch_classes_heard(notes, resolution)
    accents = np.zeros(slots[-1] + 1)
    accents[slots] = (
        4
        + 5.5 * standardised(np.log(longest))
        + 8.5 * standardised(harmony_change(heard, slots, reach))
        + 2.5 * standardised(harmony_change(heard, slots, 2 * reach))
        + 15 * _depth(slots, bass)
        + 2.0 * standardised(np.log(familiar))
    )
    return accents


def _depth(slots: Ints, bass: Ints) -> Floats:
    """How far each bass note lies below those within a crotchet of it, up to an octave."""
    lowest = np.full(slots[-1] + 2 * SLOTS + 1, bass.max())
    lowest[slots + SLOTS] = bass
    around = np.lib.stride_tricks.sliding_window_view(lowest, 2 * SLOTS + 1)[slots]
    depth: Floats = np.clip(np.delete(around, SLOTS, axis=1).min(axis=1) - bass, 0, 12) / 12
    return depth


def pitch_classes_heard(notes: Notes, resolution: int) -> Ints:
    """For how many semiquavers each pitch class has sounded, before each semiquaver."""
    begin, stop = notes.onset * SLOTS // resolution, -(-notes.end * SLOTS // resolution)
    count = int(begin[-1]) + 1
    note, slot = expand_ranges(begin, np.minimum(np.minimum(stop, count), begin + 4 * SLOTS))
    sounding = np.bincount(12 * (slot + 1) + notes.midi[note] % 12, minlength=12 * (count + 1))
    return np.cumsum(sounding.reshape(-1, 12), axis=0)


def harmony_change(heard: Ints, slots: Ints, reach: int) -> Floats:
    """The cosine distance between the pitch classes before and after each slot."""
    before = heard[slots] - heard[np.maximum(slots - reach, 0)]
    after = heard[np.minimum(slots + reach, len(heard) - 1)] - heard[slots]
    norms = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    change: Floats = 1 - (before * after).sum(axis=1) / np.maximum(norms, 1)
    return change


def strengths_of(metre: Metre) -> Floats:
    """The metrical weight of each semiquaver of a bar."""
    length = max(int(metre.crotchets * SLOTS), 1)
    beat = max(length // metre.beats, 1)
    half = length // 2 if metre.beats % 4 == 0 else length
    levels = {length, half, beat, min(max(beat // (3 if metre.compound else 2), 2), beat)}
    return sum((np.arange(length) % level == 0 for level in levels - {0}), np.zeros(length))


def metre_matches(accents: Floats, metre: Metre, stretch: int) -> Floats:
    """For each stretch and each pickup in semiquavers, the accents' sum weighted by the metre."""
    strengths = standardised(strengths_of(metre))
    length, slot = len(strengths), np.arange(len(accents))
    size = (len(accents) // stretch + 1) * length
    folded = np.bincount(slot // stretch * length + slot % length, accents - accents.mean(), size)
    shifts = np.arange(length)
    matches: Floats = folded.reshape(-1, length) @ strengths[(shifts[:, None] - shifts) % length]
    return matches
