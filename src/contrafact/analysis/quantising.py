"""Snapping played times to written ones. Times come in as crotchets.

Each crotchet of each line is divided evenly into some number of steps. The division, and how
loose the playing is, are chosen by likelihood, so exact files keep their tuplets and short notes
while loose ones are not given any by accident.
"""

from math import lcm
from typing import NamedTuple

import numpy as np

from contrafact.support.arrays import Bools, Floats, Ints, run_starts

#: How often a crotchet has each number of steps, before the piece says otherwise.
_DIVISIONS = {
    1: 0.3, 2: 0.3, 4: 0.25, 3: 0.06, 6: 0.015, 8: 0.015, 12: 0.002, 16: 0.002, 5: 0.001,
    7: 0.0005, 24: 0.0002, 32: 0.0002, **dict.fromkeys((9, 10, 11, 13, 14, 20), 0.0001),
}  # fmt: skip
_STEPS = np.array(list(_DIVISIONS))
_PRIOR = np.array(list(_DIVISIONS.values()))
RESOLUTION = lcm(*_DIVISIONS)

#: The standard deviations of timing that are tried, in crotchets, each with the share of notes
#: that stray further, as those of spread chords do. The first is for exact files.
_LOOSENESS = {0.001: 1e-6, **dict.fromkeys((0.002, 0.005, 0.01, 0.016, 0.024, 0.034, 0.046), 0.02)}
_STRAY_SPREAD = 0.05
_LONGEST_LAG = 0.08
#: Notes closer together than this are one attack.
_ATTACK_WIDTH = 0.06
_PRIOR_CROTCHETS = 20
_SAMPLE_NOTES = 3000
#: How much likelier than free playing (in nats an attack) the grid must make the onsets.
_LEAST_GAIN = 0.08
_LEAST_TOTAL_GAIN = 2.0
#: A player has left the click if this share of the stretches fits the grid no better than chance.
_STRETCH_CROTCHETS, _MOST_ADRIFT = 12, 0.25
_FEWEST_ATTACKS_TO_JUDGE = 8
#: Written music strikes this share of its beats, or else has this share of attacks on quavers.
_LEAST_STRUCK, _PLAIN_SHARE = 0.4, 0.6

#: A note that fills less of its gap than this is followed by a rest that is meant.
_LEAST_GATE = 0.55
_END_STEPS = (1, 2, 3, 4, 6, 8, 16)
_REST_PRIOR = 0.2


class Onsets(NamedTuple):
    """Snapped onsets in ticks of `RESOLUTION`, with the steps in each one's crotchet."""

    ticks: Ints
    steps: Ints
    looseness: float


def _normal(error: Floats, spread: float | Floats) -> Floats:
    density: Floats = np.exp(-0.5 * (error / spread) ** 2) / (spread * np.sqrt(2 * np.pi))
    return density


def _log_fits(onset: Floats, cell: Ints, looseness: float) -> Floats:
    """The log likelihood of each cell's onsets under each division. Free playing has 0."""
    error = np.abs((onset[:, None] * _STEPS + 0.5) % 1 - 0.5) / _STEPS
    density, strays = np.zeros_like(error), _LOOSENESS[looseness]
    for distance in (error, 1 / _STEPS - error):
        density += (1 - strays) * _normal(distance, looseness)
        density += strays * _normal(distance, max(_STRAY_SPREAD, 1.5 * looseness))
    logs = np.log(density / _STEPS + 1e-12)
    return np.column_stack([np.bincount(cell, column) for column in logs.T])


def _posterior(fits: Floats) -> tuple[Floats, Floats]:
    """Each cell's chances of each division, with the prior fitted; and its log likelihood."""
    prior, best = _PRIOR, fits.max(axis=1, keepdims=True)
    likelihood = np.exp(fits - best)
    for _ in range(3):
        joint = likelihood * prior
        total = joint.sum(axis=1, keepdims=True)
        counts = (joint / total).sum(axis=0) + _PRIOR_CROTCHETS * _PRIOR
        prior = counts / counts.sum()
    return joint / total, (np.log(total) + best)[:, 0]


def _cells(onset: Floats, line: Ints) -> Ints:
    crotchet = np.floor(onset + _ATTACK_WIDTH / 2).astype(np.int64)
    return np.unique(crotchet * (line.max() + 1) + line, return_inverse=True)[1]


def _lag(onset: Floats) -> float:
    """How late the whole performance is on the semiquavers, as when a recording has latency."""
    lag = round(float(np.angle(np.exp(8j * np.pi * onset).mean())) / (8 * np.pi), 3)
    return lag if abs(lag) <= _LONGEST_LAG else 0.0


def attacks_among(onset: Floats) -> Floats:
    """Rising onsets, with the first standing for those that are struck together."""
    attacks: Floats = onset[np.diff(onset, prepend=-np.inf) > _ATTACK_WIDTH]
    return attacks


def grid_fit(attacks: Floats) -> float:
    """How much likelier than free playing the grid makes some attacks, in nats an attack."""
    return _best_fit(attacks, np.zeros(len(attacks), dtype=np.int64))[0] / len(attacks)


def struck_share(ticks: Ints, beat: int = RESOLUTION) -> float:
    """Of the beats that have attacks, the share that have one at the commonest place.

    An unmarked pickup may put that place anywhere in the beat.
    """
    attacks = np.unique(ticks)
    commonest = np.unique(attacks % beat, return_counts=True)[1].max()
    return float(commonest / len(np.unique(attacks // beat)))


def keeps_time(onset: Floats) -> bool:
    """Whether rising onsets follow the beat, as opposed to being played freely."""
    attacks = attacks_among(onset)[:_SAMPLE_NOTES]
    if len(attacks) < _FEWEST_ATTACKS_TO_JUDGE:
        return True
    line = np.zeros(len(attacks), dtype=np.int64)
    gain, looseness, lag = _best_fit(attacks, line)
    gains = _posterior(_log_fits(attacks - lag, _cells(attacks - lag, line), looseness))[1]
    stretches = np.array_split(gains, max(len(gains) // _STRETCH_CROTCHETS, 1))
    adrift = np.mean([stretch.sum() < 0 for stretch in stretches])
    return bool(gain > _LEAST_TOTAL_GAIN + _LEAST_GAIN * len(attacks) and adrift < _MOST_ADRIFT)


def marks_the_beat(ticks: Ints) -> bool:
    """Whether snapped onsets favour one place in the crotchet, unlike those at another tempo."""
    attacks = np.unique(ticks)
    if len(attacks) < 2 * _FEWEST_ATTACKS_TO_JUDGE:
        return True
    on_quavers = np.mean(2 * attacks % RESOLUTION == 0)
    # The more attacks need fifths, sevenths and so on, the more beats must be struck.
    odd = np.mean(48 * attacks % RESOLUTION != 0)
    return bool(on_quavers > _PLAIN_SHARE or struck_share(attacks) > _LEAST_STRUCK + odd / 2)


def _best_fit(onset: Floats, line: Ints) -> tuple[float, float, float]:
    """The log likelihood, looseness and lag that suit some onsets best."""
    return max(
        (
            _posterior(_log_fits(onset - lag, _cells(onset - lag, line), spread))[1].sum(),
            spread,
            lag,
        )
        for lag in {0.0, _lag(onset)}
        for spread in _LOOSENESS
    )


def snap_onsets(onset: Floats, line: Ints) -> Onsets:
    """Snap rising onsets. Notes of one `line` share a division in each crotchet."""
    _, looseness, lag = _best_fit(onset[:_SAMPLE_NOTES], line[:_SAMPLE_NOTES])
    onset = onset - lag
    cell = _cells(onset, line)
    steps = _STEPS[_posterior(_log_fits(onset, cell, looseness))[0].argmax(axis=1)][cell]
    ticks = np.rint(onset * steps).astype(np.int64) * (RESOLUTION // steps)
    return Onsets(np.maximum(ticks, 0), steps, looseness)


def tidy_durations(onsets: Onsets, played: Floats, line: Ints) -> Ints:
    """The written duration of each note, in ticks, from the crotchets for which it was held."""
    durations = np.zeros_like(onsets.ticks)
    for which in np.unique(line):
        own = line == which
        durations[own] = _tidy_line(onsets.ticks[own], onsets.steps[own], played[own], onsets)
    return durations


def _gate(gap: Floats, played: Floats) -> tuple[float, float]:
    """The share of its written length for which a line holds a note, and the spread of its log."""
    ratio = np.log(played / gap)
    joined: Bools = (ratio > np.log(_LEAST_GATE)) & (ratio < np.log(1.25))
    if joined.sum() < max(3, 0.15 * len(ratio)):
        return 1.0, 0.0
    centre = np.median(ratio[joined])
    return float(np.exp(centre)), float(1.5 * np.median(np.abs(ratio[joined] - centre)))


def _tidy_line(onset: Ints, steps: Ints, played: Floats, whole: Onsets) -> Ints:
    """Choose each end among nearby onsets and grid points: at an onset, unless the fit is bad."""
    ordered = np.sort(onset)
    attacks = np.append(ordered[run_starts(ordered)], ordered[-1] + 1024 * RESOLUTION)
    following = attacks[np.searchsorted(attacks, onset, side="right")]
    gate, spread = _gate((following - onset) / RESOLUTION, played)
    expected = onset + played / gate * RESOLUTION
    after = np.minimum(np.searchsorted(attacks, expected), len(attacks) - 1)
    ends = [following, attacks[after], attacks[np.maximum(after - 1, 0)]]
    for count in (*_END_STEPS, steps):
        unit = RESOLUTION // count
        ends.append(np.maximum(np.rint(expected / unit).astype(np.int64), onset // unit + 1) * unit)
    end = np.column_stack(ends)

    length = np.maximum(end - onset[:, None], 1) / RESOLUTION
    held = played[:, None]
    noise = 1.5 * whole.looseness
    fit = 0.88 * _normal(held - gate * length, np.hypot(noise, spread * length))
    fit += 0.1 * _normal(held - length, np.hypot(noise, 0.04 * length * (gate != 1)))
    fit += 0.02 * _normal(held - 0.85 * length, 0.2 * length) + 1e-12 / (1 + abs(held - length))
    denominator = RESOLUTION // np.gcd(end, RESOLUTION)
    foreign = (denominator % 3 == 0) & (steps[:, None] % 3 != 0)
    prior = _REST_PRIOR / denominator**1.5 / np.where(foreign, 8, 1)
    prior = np.where(np.isin(end, attacks), 1, prior) * (end > onset[:, None])
    durations: Ints = end[np.arange(len(end)), (fit * prior).argmax(axis=1)] - onset
    return durations
