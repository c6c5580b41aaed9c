"""Telling a modulation from a tonicisation.

The chord model changes key freely, to explain each progression. A local key is larger: it takes
in the related keys that are only touched, and gives way to one that is dwelt in and confirmed by
cadences. A key's index is `12 * minor + tonic % 12`, and degrees are in fifths.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from contrafact.analysis import chords as c
from contrafact.analysis.progressions import grammar
from contrafact.analysis.viterbi import cheapest_path
from contrafact.score import Score
from contrafact.score.lines import last_bass
from contrafact.score.markings import DIVIDING
from contrafact.support.arrays import Floats, Ints, run_starts

_MINOR, _TONIC = np.divmod(np.arange(24), 12)

#: The cost of a beat in a tonicised (degree, minor), within a major and within a minor key.
_TONICISED = (
    {(0, 0): 0.0, (1, 0): 0.6, (-1, 0): 1.0, (2, 1): 0.8, (3, 1): 0.8, (4, 1): 0.8, (0, 1): 1.0},
    {(0, 1): 0.0, (1, 1): 0.8, (1, 0): 0.8, (-1, 1): 1.0, (-3, 0): 0.8, (-4, 0): 1.0,
     (-2, 0): 1.0, (0, 0): 1.0},
)  # fmt: skip
_REMOTE = 2.5
# A beat's cost to a key comes from the key of the moment, and from how rare its chord is there.
_TONICISED_WEIGHT = 0.25
_CHORD_WEIGHT = 0.2
_RAREST_CHORD = 0.005
_HELD_CHORD = 0.8
_NEW_CHORD = 1.5
# What a key gains from each V-I in root position, from a pause on one, and from being home.
_CADENCE = 1.5
_FERMATA = 4.0
_HOME_BEAT = 0.2
_HOME_AT_EITHER_END = 3.0
# The cost of a modulation; it is cut where a section begins.
_MODULATION = 7.0
_DISTANCE_WEIGHT = 0.5
_INSIDE_BAR = 1.0
_AT_SECTION = 0.5
# A hymn pauses at the end of each short line, and may reach a new key in any of them.
_HYMN_PAUSES_A_BAR = 1 / 6
_IN_HYMN = 0.4

# What opening and closing in a key count towards being home, where lasting throughout counts 1.
_OPENING = 0.4
_CLOSING = 0.5
_CLOSING_CHORD = 0.3


class Reading(NamedTuple):
    """The chord model's answer for each beat: its key's index, and its chord."""

    key: Ints
    root: Ints
    quality: Ints
    bass: Ints


def likeliest_home(key: Ints, last_root: int, *, partial: bool) -> int:
    """The key that best opens, fills and closes a piece. An excerpt's close says nothing."""
    votes = np.bincount(key, minlength=24) / len(key)
    votes[key[0]] += _OPENING
    if not partial:
        closing = _CLOSING * (key[-1] % 12 == _TONIC) + _CLOSING_CHORD * (last_root % 12 == _TONIC)
        votes += (votes > 0) * closing
    return int(votes.argmax())


def in_doubt(score: Score) -> bool:
    """Whether a whole piece, said to be in a major or minor key, ends over another bass."""
    notes, key = score.notes, score.key
    if key is None or score.partial or key.mode not in ("major", "minor") or not len(notes):
        return False
    return (last_bass(notes) - key.tonic) % 12 != 0


def section_starts(score: Score) -> Ints:
    """The times of repeat signs, double bars and new key signatures inside the score."""
    marks = [mark.onset for mark in score.marked(*DIVIDING)]
    times = np.union1d(score.bars.start[run_starts(score.bars.signature)], marks).astype(np.int64)
    inside: Ints = times[(times > score.start) & (times < score.end)]
    return inside


def local_keys(score: Score, onsets: Ints, reading: Reading) -> Ints:
    """The index of each beat's local key."""
    downbeat = score.bars.position(onsets) == 0
    costs = _beat_costs(score, onsets, reading)
    moves = _MODULATION + _INSIDE_BAR * ~downbeat
    moves[np.isin(onsets, section_starts(score))] *= _AT_SECTION
    pauses = {mark.onset for mark in score.marked("fermata")}
    if len(pauses) > _HYMN_PAUSES_A_BAR * len(score.bars):
        moves *= _IN_HYMN
    opens = downbeat | run_starts(reading.key)
    starts = np.flatnonzero(opens)
    costs, moves = np.add.reduceat(costs, starts), moves[starts]
    lengths = np.diff(starts, append=len(onsets))
    if score.key is None or in_doubt(score):
        first = np.repeat(_cheapest_keys(costs, moves), lengths)
        home = likeliest_home(first, int(reading.root[-1]), partial=score.partial)
    else:
        home = 12 * score.key.minor + score.key.tonic % 12
    costs[:, home] -= _HOME_BEAT * lengths
    costs[0, home] -= _HOME_AT_EITHER_END
    if not score.partial:
        costs[-1, home] -= _HOME_AT_EITHER_END
    return np.repeat(_cheapest_keys(costs, moves), lengths)


def _beat_costs(score: Score, onsets: Ints, reading: Reading) -> Floats:
    tonicised, chords = _tables()
    root = reading.root % 12
    costs: Floats = tonicised[reading.key] + chords[reading.quality, root]
    costs *= np.where(run_starts(root), _NEW_CHORD, _HELD_CHORD)[:, None]
    beat = np.arange(len(onsets))
    on_tonic = (root == reading.key % 12) & np.isin(reading.quality, (c.MAJOR, c.MINOR))
    dominant = np.isin(reading.quality, c.DOMINANTS) & (reading.bass % 12 == root)
    closes = on_tonic & (reading.bass % 12 == root)
    closes[1:] &= dominant[:-1] & ((root[:-1] - root[1:]) % 12 == 1)
    costs[beat, reading.key] -= _CADENCE * closes
    paused = np.searchsorted(onsets, [mark.onset for mark in score.marked("fermata")], "right") - 1
    rests_on = root + 12 * (reading.quality == c.MINOR)
    costs[paused, rests_on[paused]] -= _FERMATA * closes[paused]
    return costs


@cache
def _tables() -> tuple[Floats, Floats]:
    """The costs to each local key of (passing key), and of (quality, root)."""
    tonicised = np.full((2, 2, 12), _REMOTE)
    shares = np.zeros((2, len(c.QUALITIES), 12))
    rules = grammar()
    for mode, related in enumerate(_TONICISED):
        for (degree, minor), cost in related.items():
            tonicised[mode, minor, degree] = cost
        np.add.at(shares[mode], (rules.quality[mode], rules.degree[mode] % 12), rules.share[mode])
    degrees = (np.arange(12)[:, None] - _TONIC) % 12
    chords = -np.log(shares + _RAREST_CHORD)[_MINOR, :, degrees].transpose(2, 0, 1)
    passing = tonicised[_MINOR, _MINOR[:, None], degrees[_TONIC]]
    return _TONICISED_WEIGHT * passing, _CHORD_WEIGHT * chords


def _cheapest_keys(costs: Floats, moves: Floats) -> Ints:
    """The keys, where a change of key at step `i` costs `moves[i]` and its distance."""
    changes = 1 - np.eye(24)
    distance = -_DISTANCE_WEIGHT * np.log(grammar().modulates + np.eye(24))
    steps = {move: distance + move * changes for move in set(moves.tolist())}
    return cheapest_path(costs, [steps[move] for move in moves[1:].tolist()])
