"""Following a player who drifts from the click. Times are in crotchets.

The player's lateness is a slow random walk, with one step a crotchet. Its likeliest course, by
Viterbi's algorithm, is the one that puts most notes on the usual places of the beat.
"""

from typing import NamedTuple

import numpy as np

from contrafact.support.arrays import Floats, Ints

#: Lateness is reckoned in these parts of a crotchet, and whole crotchets of it look alike.
_STEPS = 96
#: How often a note comes at each twelfth of a crotchet, and how often anywhere else.
_PLACES = np.array([0.36, 0.005, 0.01, 0.1, 0.035, 0.005, 0.24, 0.005, 0.035, 0.13, 0.01, 0.005])
_ELSEWHERE = 0.06
#: Standard deviations: of a note from its place, of the first lateness, and of a step of the walk.
_LOOSENESS, _FIRST_LATENESS, _WANDER = 0.03, 0.04, 0.025
#: An unmarked pickup may put the beat on any semiquaver, which is no lateness.
_PHASES = 4
_MOVES = np.arange(-7, 8)
#: The walk must beat a steady lateness by this many nats, and so many more for each crotchet.
_LEAST_GAIN, _LEAST_GAIN_A_CROTCHET = 3.0, 0.05
_SMOOTHING = np.array([1, 2, 3, 2, 1]) / 9
#: A walk that fits worse than this, in nats an attack over free playing, has lost the player.
_LEAST_FIT = 0.45


class Drift(NamedTuple):
    """How late the player is at some times. Unless `followed`, that is only a guess."""

    times: Floats
    lateness: Floats
    followed: bool

    def removed_from(self, times: Floats) -> Floats:
        """The times as they would have been with no drift."""
        return np.maximum(times - np.interp(times, self.times, self.lateness), 0)


def _within_beat(time: Floats) -> Floats:
    return (time + 0.5) % 1 - 0.5


def _fits(attacks: Floats, crotchet: Ints) -> Floats:
    """The log likelihood of each crotchet's attacks under each lateness."""
    phases, places = np.arange(_STEPS) / _STEPS, np.arange(len(_PLACES)) / len(_PLACES)
    nearness = np.exp(-0.5 * (_within_beat(phases[:, None] - places) / _LOOSENESS) ** 2)
    fit = np.log(nearness @ _PLACES / (_LOOSENESS * np.sqrt(2 * np.pi)) + _ELSEWHERE)
    counts = np.zeros((crotchet[-1] + 1, _STEPS))
    np.add.at(counts, (crotchet, np.rint(attacks * _STEPS).astype(np.int64) % _STEPS), 1)
    steps = np.arange(_STEPS)
    fits: Floats = counts @ fit[(steps[:, None] - steps) % _STEPS]
    return fits


def _likeliest_walk(fits: Floats) -> tuple[float, Floats]:
    """Its log likelihood, and the lateness in each crotchet."""
    steps = np.arange(_STEPS)
    sources = (steps - _MOVES[:, None]) % _STEPS
    costs = 0.5 * (_MOVES[:, None] / _STEPS / _WANDER) ** 2
    best, came = fits[0], np.zeros(fits.shape, dtype=np.int8)
    for at in range(1, len(fits)):
        ways = best[sources] - costs
        came[at] = ways.argmax(axis=0)
        best = ways.max(axis=0) + fits[at]
    walk = [int(best.argmax())]
    for moves in came[:0:-1]:
        walk.append(walk[-1] - int(_MOVES[moves[walk[-1] % _STEPS]]))
    lateness = np.array(walk[::-1]) / _STEPS
    return float(best.max()), lateness - np.rint(lateness[0] * _PHASES) / _PHASES


def find_drift(attacks: Floats) -> Drift | None:
    """The drift of some rising attacks; None if they are steady."""
    first = np.floor(attacks[0])
    fits = _fits(attacks, (attacks - first).astype(np.int64))
    astray = _within_beat(np.arange(_STEPS) / _STEPS * _PHASES) / _PHASES
    fits[0] -= 0.5 * (astray / _FIRST_LATENESS) ** 2
    likelihood, lateness = _likeliest_walk(fits)
    if likelihood - fits.sum(axis=0).max() < _LEAST_GAIN + _LEAST_GAIN_A_CROTCHET * len(fits):
        return None
    padded = np.pad(lateness, len(_SMOOTHING) // 2, "edge")
    return Drift(
        first + 0.5 + np.arange(len(fits)),
        np.convolve(padded, _SMOOTHING, "valid"),
        likelihood > _LEAST_FIT * len(attacks),
    )
