"""The table of weights: where a feature's weights lie, and their sums.

A feature is a tuple of context, hashed to a slot. For a pitch, the slot begins a row with a weight
for each interval from some origin, or for each pitch class over it. The broad features, which
calibration corrects, have the first slots to themselves.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from contrafact.methods.voices.kernels.records import MOST_VOICES, inner
from contrafact.support.arrays import Array

_BROAD_BITS, _FINE_BITS, _CUE_BITS = 17, 21, 14
CUES = 1 << _CUE_BITS
#: A row reaches this far to either side of its slot.
_MARGIN = 128
BROAD_SLOTS = (1 << _BROAD_BITS) + 2 * _MARGIN
SLOTS = BROAD_SLOTS + (1 << _FINE_BITS) + 2 * _MARGIN
MOST_ROWS = 90 + 14 * MOST_VOICES


def _hasher(bits: int, first: int) -> Any:
    """A compiled hash from any tuple of integers to a slot. It costs no call and no compiling."""

    def typer(_: Any, context: Any) -> Any:
        def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            def constant(value: int) -> Any:
                return target.get_constant(types.int64, value)

            state = constant(1)
            for index, kind in enumerate(signature.args[0]):
                value = builder.extract_value(arguments[0], index)
                state = builder.add(state, target.cast(builder, value, kind, types.int64))
                state = builder.mul(state, constant(0x2545F4914F6CDD1D))
            return builder.add(builder.lshr(state, constant(64 - bits)), constant(first))

        return types.int64(context), generate

    return intrinsic(typer)


broad, fine = _hasher(_BROAD_BITS, _MARGIN), _hasher(_FINE_BITS, BROAD_SLOTS + _MARGIN)
cue = _hasher(_CUE_BITS, 0)


@inner
def sum_slots(weights: Array, rows: Array, count: int) -> float:
    """The log odds of leaving a note, from the features that `weights` covers."""
    total = 0.0
    for index in range(count):
        if rows[index].slot < len(weights):
            total += weights[rows[index].slot]
    return total


@inner
def sum_rows(
    weights: Array, rows: Array, ends: tuple[int, int], low: int, scores: Array, classes: Array
) -> None:
    """Score each pitch from `low` up, from the features that `weights` covers."""
    width = len(scores)
    for choice in range(width):
        scores[choice] = 0
    for pitch_class in range(24):
        classes[pitch_class] = 0
    for index in range(ends[1]):
        row = rows[index]
        if row.slot >= len(weights):
            continue
        if index < ends[0]:
            first = np.uint64(row.slot + low - row.origin)
            for choice in range(width):
                scores[choice] += weights[first + np.uint64(choice)]
        else:
            first, turn = np.uint64(row.slot), np.uint64((row.origin - low) % 12)
            for over in range(12):
                classes[turn + np.uint64(over)] += weights[first + np.uint64(over)]
    for choice in range(width):
        scores[choice] += classes[choice % 12] + classes[choice % 12 + 12]


@inner
def normalise(scores: Array, sharpness: float) -> None:
    """Turn scores into probabilities, in place."""
    best, total = scores[0], 0.0
    for score in scores:
        best = max(best, score)
    for choice in range(len(scores)):
        scores[choice] = np.exp(np.float32(sharpness * (scores[choice] - best)))
        total += scores[choice]
    for choice in range(len(scores)):
        scores[choice] /= total
