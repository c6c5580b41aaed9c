"""Choosing clefs, and a second staff for a part that spans both hands."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from contrafact.score import Notes, Score
from contrafact.score.markings import ON_NOTES
from contrafact.support.arrays import Floats, Ints, last_reached, run_starts

TREBLE, BASS, VOCAL_TENOR = "G2", "F4", "G2-8"

_CLEF = re.compile(r"([GFC])([1-5])(?:([+-])(8|15))?")
_STEP_OF_SIGN = {"G": 32, "F": 24, "C": 28}
#: Costs in ledger lines, squared, beyond the two that any reader takes in at a glance.
_EASY_LEDGERS = 2
_CHANGE_ON_KEYBOARD, _CHANGE_FROM_STATED, _CHANGE_ELSEWHERE = 5.0, 14.0, 40.0
_OFF_CENTRE_COST = 0.01
_AWAY_FROM_HOME_COST = 0.1
_WITHIN_A_BAR, _UNDER_A_TIE = 1.3, 2.0
_LEAST_SHARE_TOO_WIDE = 0.1
_LOWEST_IN_TREBLE, _HIGHEST_IN_BASS = 58, 67


class Clef(NamedTuple):
    """A sign on a line, and the octaves by which it transposes."""

    sign: str
    line: int
    octaves: int

    @classmethod
    def parse(cls, text: str) -> Clef:
        """Read a clef written as in `Part.clef`."""
        match = _CLEF.fullmatch(text)
        assert match is not None
        octaves = int(match[3] + match[4]) if match[3] else 0
        return cls(match[1], int(match[2]), int(octaves / 7))

    @property
    def middle_step(self) -> int:
        """The step on the middle line."""
        return _STEP_OF_SIGN[self.sign] + 2 * (3 - self.line) + 7 * self.octaves


def choose_clefs(score: Score, part: int) -> dict[int, str]:
    """The clefs of a staff by tick.

    Changes that the score states are kept, and so is the stated clef of anything but a keyboard.
    """
    staff = score.parts[part]
    stated = staff.clef if _CLEF.fullmatch(staff.clef) else ""
    changes = {
        max(mark.onset, score.start): mark.text
        for mark in score.marked("clef")
        if mark.part == part and mark.onset < score.end and _CLEF.fullmatch(mark.text)
    }
    keyboard = any(other.joined for other in score.parts[max(part, 1) : part + 2])
    if stated and (changes or not keyboard or stated not in (TREBLE, BASS)):
        return {score.start: stated} | changes
    notes = score.notes[score.notes.part == part]
    if not keyboard and len(score.parts) > 2 and part < len(score.parts) - 1:
        clef = min(TREBLE, VOCAL_TENOR, BASS, key=lambda clef: _distances(notes, clef).sum())
        return {score.start: clef} | changes
    options = [BASS, TREBLE] if staff.joined else [TREBLE, BASS]
    ticks, prices = _places_to_change(score, notes)
    costs = _ledger_costs(notes, ticks, options[1]) - _ledger_costs(notes, ticks, options[0])
    if keyboard:
        prices *= _CHANGE_FROM_STATED if stated else _CHANGE_ON_KEYBOARD
        costs += _AWAY_FROM_HOME_COST
        costs[0] += -prices[0] if stated == options[1] else prices[0]
    else:
        prices *= _CHANGE_ELSEWHERE
    path = _cheapest_path(costs, prices)
    if changes:
        return {score.start: options[path[0]]} | changes
    return {int(ticks[at]): options[path[at]] for at in np.flatnonzero(run_starts(path))}


def _places_to_change(score: Score, notes: Notes) -> tuple[Ints, Floats]:
    """Barlines, and beats that start a note; and how much a change of clef would disturb there."""
    beats = score.beats()
    held = np.searchsorted(notes.onset, beats) > np.searchsorted(np.sort(notes.end), beats, "right")
    at_barline = np.isin(beats, score.bars.start)
    possible = at_barline | (np.isin(beats, notes.onset) & ~held)
    prices = np.where(held, _UNDER_A_TIE, np.where(at_barline, 1.0, _WITHIN_A_BAR))
    return beats[possible], prices[possible]


def _distances(notes: Notes, clef: str) -> Ints:
    return np.abs(notes.step - Clef.parse(clef).middle_step)


def _ledger_costs(notes: Notes, ticks: Ints, clef: str) -> Floats:
    """How hard the notes from each tick to the next are to read in a clef."""
    distance = _distances(notes, clef)
    cost = np.maximum((distance - 4) // 2 - _EASY_LEDGERS, 0) ** 2 + _OFF_CENTRE_COST * distance
    stretch = last_reached(ticks, notes.onset)
    return np.bincount(stretch, cost, minlength=len(ticks)).astype(np.float64)


def _cheapest_path(costs: Floats, prices: Floats) -> Ints:
    """0 or 1 for each stretch, where 1 costs `costs` more and changing to it or back `prices`."""
    # With two choices, it is enough to track how much dearer it is to have reached the second.
    dearer, reached = 0.0, []
    for cost, price in zip(costs.tolist(), prices.tolist(), strict=True):
        dearer = min(max(dearer, -price), price) + cost
        reached.append(dearer)
    path = [int(dearer < 0)]
    for dearer, price in zip(reached[-2::-1], prices[:0:-1].tolist(), strict=True):
        path.append(path[-1] if abs(dearer) <= price else int(dearer < 0))
    return np.array(path[::-1])


def on_enough_staves(score: Score) -> Score:
    """The score on two staves if its one part has no clef and needs both hands.

    The notes keep their order.
    """
    notes, (upper, *others) = score.notes, score.parts
    if others or upper.clef or not _needs_two_hands(notes):
        return score
    from contrafact.analysis.hands import find_hands

    columns = notes.columns.copy()
    columns[Notes.names.index("part")] = hands = find_hands(notes)
    # A sign follows the highest note of its chord.
    places = zip(notes.onset.tolist(), notes.voice.tolist(), strict=True)
    hand_at = dict(zip(places, hands.tolist(), strict=True))
    markings = tuple(
        mark._replace(part=hand_at.get((mark.onset, mark.voice), 0))
        if mark.kind in ON_NOTES
        else mark._replace(part=int(mark.kind == "pedal"))
        for mark in score.markings
    )
    parts = upper, upper._replace(joined=True)
    return replace(score, notes=Notes(columns), parts=parts, markings=markings)


def _needs_two_hands(notes: Notes) -> bool:
    low, high = notes.midi < _LOWEST_IN_TREBLE, notes.midi > _HIGHEST_IN_BASS
    together = np.diff(notes.onset) < notes.duration[:-1]
    least = _LEAST_SHARE_TOO_WIDE * len(notes)
    return bool(min(2 * low.sum(), 2 * high.sum(), together.sum()) > least)
