"""Finding the metre of bare notes.

A metre is scored by how well it can put accents on strong beats, and by how much recurs some bars
later, which does not depend on where the bars begin. Scores are rough log odds.
"""

from fractions import Fraction

import numpy as np

from contrafact.analysis.accents import MOST_CROTCHETS, accents_of, metre_matches, standardised
from contrafact.analysis.separation import is_single_line
from contrafact.score import Metre, Notes

#: The metres that are told apart, each with its head start.
_METRES = {
    Metre(4, 4): 2.5, Metre(3, 4): 1.5, Metre(2, 4): 1.0, Metre(6, 8): 0.5, Metre(3, 8): -1.5,
    Metre(9, 8): -0.5, Metre(12, 8): -1.5, Metre(5, 4): -1.0, Metre(3, 2): -2.5,
}  # fmt: skip
#: Barlines may slip at a repeat, so accents are matched afresh in stretches of this many slots.
_STRETCH = 144
_STRETCH_WEIGHT, _WHOLE_WEIGHT = 20, 15
#: The weights of like accents, and of like notes, so many bars apart.
_ACCENT_ECHOES = {2: 6, 4: 4}
_NOTE_ECHOES = {2: 4, 4: 15, 8: 14}

#: A metre in quavers is unlikely unless this share of attacks falls between crotchets.
_FEWEST_QUAVERS, _NO_QUAVERS_COST = 0.2, 20
#: A single line that runs in quavers is more often a jig than a minuet.
_JIG_BONUS = 2.0


def metre_fits(notes: Notes, resolution: int, *metres: Metre) -> dict[Metre, float]:
    """How well the common metres, and any others given, fit some notes."""
    accents = standardised(accents_of(notes, resolution))
    opening = notes.starting(0, MOST_CROTCHETS * resolution)
    codes = np.unique(opening.onset * 128 + opening.midi)
    between = np.mean(np.unique(2 * notes.onset // resolution) % 2)
    quavers = _FEWEST_QUAVERS < between < 1 - _FEWEST_QUAVERS
    running = is_single_line(notes) and 2 * np.median(notes.duration) == resolution
    fits = {}
    for metre in (*_METRES, *metres):
        matches = metre_matches(accents, metre, _STRETCH) / len(accents)
        fit = (
            _STRETCH_WEIGHT * matches.max(axis=1).sum() + _WHOLE_WEIGHT * matches.sum(axis=0).max()
        )
        for bars, weight in _ACCENT_ECHOES.items():
            lag = bars * matches.shape[1]
            fit += weight * float(accents[lag:] @ accents[:-lag]) / len(accents)
        for bars, weight in _NOTE_ECHOES.items():
            later = codes + 128 * int(bars * metre.crotchets * resolution)
            fit += weight * np.isin(later, codes, assume_unique=True).sum() / max(len(codes), 1)
        fit -= _NO_QUAVERS_COST * (metre.bottom == 8 and not quavers)
        fit += _JIG_BONUS * (running and metre.compound)
        fits[metre] = float(fit) + _METRES.get(metre, 0.0)
    return fits


def likely_metre(notes: Notes, resolution: int) -> Metre:
    """The common metre that fits best. Notes before time 0 are a pickup, shorter than a bar."""
    pickup = Fraction(-int(notes.onset[0]), resolution)
    fits = metre_fits(notes, resolution)
    return max(fits, key=lambda metre: (pickup < metre.crotchets, fits[metre]))
