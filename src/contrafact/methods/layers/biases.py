"""Biases on the note model's logits: a calibration, rules of voice leading, and a style's habits.

The calibration makes the search write each event about as often as real music does. It is fitted
on the pretraining corpus and ships with the weights. A style shifts each bias by a share of the
log ratio between the event's rate in the style and in that corpus.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from contrafact.methods.layers import events as e
from contrafact.support.arrays import Array, Floats

_PSEUDOCOUNT = 3.0
#: The event tables overlap, so each carries only a share of the difference between two styles.
_STYLE_SHARE = 0.3
_CHROMATIC_BIAS = 1.5
_ECONOMY_BIAS = 1.4
#: For the root, third, fifth and seventh of a chord, while it does not sound.
_MISSING_MEMBER_BIASES = (1.0, 1.7, 0.5, 1.5)


class Calibration(NamedTuple):
    """The bias of each event, and its count in the corpus that the biases were fitted on."""

    biases: Floats
    counts: Array


@cache
def load_calibration() -> Calibration:
    """Return the calibration that ships in the package."""
    with files(__package__).joinpath("calibration.npz").open("rb") as stream:
        return Calibration(**np.load(stream))


def measure_log_ratios(counts: Array, reference: Array) -> Floats:
    """Return the smoothed log ratio of each event's conditional rate to that in `reference`."""
    tables = np.array([counts, reference], float).reshape(2, *e.EVENT_SHAPE)
    totals = tables.sum(axis=-1, keepdims=True)
    observed, expected = tables * totals.min(axis=0) / np.maximum(totals, 1) + _PSEUDOCOUNT
    ratios: Floats = np.log(observed / expected).ravel()
    return ratios


def compute_biases(style_counts: Array, chromaticism: float) -> Floats:
    """Return the bias of each event, for a style with `style_counts` of them."""
    calibration = load_calibration()
    biases = calibration.biases + _STYLE_SHARE * measure_log_ratios(
        style_counts, calibration.counts
    )
    tables = biases.reshape(e.EVENT_SHAPE)
    # A melody leaves a dissonance by step, and seldom leaps to a note outside the chord.
    resolutions = tables[e.RESOLUTION, e.MELODY, :20].reshape(2, 5, 2, -1)
    resolutions[1, ..., 4:] -= 2.0
    resolutions[:, 3:, :, 4:] -= 1.0
    tables[e.APPROACH, e.MELODY, :, 6:8] -= 1.0
    # Chords hold chord notes, and are complete.
    members = tables[e.MEMBERSHIP, :, :12].reshape(3, 3, 2, 2, 8, 2)
    foreign = members[..., e.NOT_MEMBER : e.NO_CHORD, :]
    foreign[:, :, 1] -= 1.5
    foreign[e.MELODY, :2] -= 1.0
    foreign[e.BASS :, :2] -= 1.75
    members[..., :4, 0] += _MISSING_MEMBER_BIASES
    members[..., e.NOT_IN_SCALE, :] += _CHROMATIC_BIAS * chromaticism
    # A line reuses its intervals, and their successions.
    tables[e.NOVELTY].reshape(-1, 4)[:] += _ECONOMY_BIAS * np.array([0, 0.5, 1, 1.5])
    return biases.round(4)
