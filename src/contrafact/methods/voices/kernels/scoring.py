"""The note model's scores for one decision: the weights of its features, and the hidden layer."""

from typing import NamedTuple

import numpy as np

from contrafact.methods.voices.kernels.cues import MOST_CUES, list_cues
from contrafact.methods.voices.kernels.network import (
    HOLDING,
    LEAVING,
    OUTPUTS,
    UNITS,
    Network,
    outputs_of,
    think,
    weigh_outputs,
)
from contrafact.methods.voices.kernels.records import ROW, WIDEST, Record, inner
from contrafact.methods.voices.kernels.weights import MOST_ROWS, sum_rows, sum_slots
from contrafact.support.arrays import Array


class Ear(NamedTuple):
    """A fitted note model."""

    weights: Array
    network: Network


class Bias(NamedTuple):
    """What calibration adds: `weights` for the broad features, and `outputs` for the units.

    It is not normalised, so it weighs whole passages, and not only the choices of one decision.
    """

    weights: Array
    outputs: Array


class Desk(NamedTuple):
    """Room for one decision: its features and cues, the network's levels, and sums by pitch."""

    rows: Array
    cues: Array
    units: Array
    outputs: Array
    scores: Array
    classes: Array


def new_desk() -> Desk:
    """Room for the largest decision."""
    sums = (np.zeros(size, dtype=np.float32) for size in (UNITS, OUTPUTS, WIDEST, 24))
    return Desk(np.zeros(MOST_ROWS, dtype=ROW), np.zeros(MOST_CUES, dtype=np.int32), *sums)


@inner
def score_leaving(
    lines: Array, voice: int, cell: int, plan: Array, time: Record, ear: Ear, desk: Desk, rows: int
) -> tuple[float, int]:
    """The log odds of leaving a note, whose features are on the desk; and the number of cues."""
    cues, _ = list_cues(lines, voice, cell, plan, time, desk.cues)
    think(ear.network, desk.cues[:cues], desk.units, desk.outputs)
    return sum_slots(ear.weights, desk.rows, rows) + desk.outputs[LEAVING], cues


@inner
def score_pitches(
    lines: Array, voice: int, plan: Array, time: Record, ear: Ear, desk: Desk, ends: tuple[int, int]
) -> tuple[int, tuple[int, int, int]]:
    """Score a voice's pitches from its lowest up, likewise. Returns what `list_cues` does."""
    low, cell = plan[voice].low, np.int64(lines[voice].onset)
    scores = desk.scores[: plan[voice].high - low + 1]
    sum_rows(ear.weights, desk.rows, ends, low, scores, desk.classes)
    cues, origins = list_cues(lines, voice, int(cell), plan, time, desk.cues)
    think(ear.network, desk.cues[:cues], desk.units, desk.outputs)
    _add_outputs(desk.outputs, low, origins, scores)
    return cues, origins


@inner
def _add_outputs(outputs: Array, low: int, origins: tuple[int, int, int], scores: Array) -> None:
    for choice in range(len(scores)):
        degree, over_bass, move = outputs_of(low + choice, origins)
        scores[choice] += outputs[degree] + outputs[over_bass] + outputs[move]


@inner
def favour_rhythms(bias: Bias, desk: Desk, rows: int) -> tuple[float, float]:
    """After `score_leaving`, the factors by which holding and leaving are to be favoured."""
    weigh_outputs(bias.outputs, desk.units, desk.outputs)
    leaving = desk.outputs[LEAVING] + sum_slots(bias.weights, desk.rows, rows)
    return np.exp(desk.outputs[HOLDING]), np.exp(leaving)


@inner
def favour_pitches(
    bias: Bias,
    desk: Desk,
    ends: tuple[int, int],
    low: int,
    origins: tuple[int, int, int],
    favour: Array,
) -> None:
    """After `score_pitches`, the logarithm of each pitch's factor."""
    sum_rows(bias.weights, desk.rows, ends, low, favour, desk.classes)
    weigh_outputs(bias.outputs, desk.units, desk.outputs)
    _add_outputs(desk.outputs, low, origins, favour)
