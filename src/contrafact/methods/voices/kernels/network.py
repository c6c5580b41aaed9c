"""The hidden layer of the note model, which finds the combinations that no feature lists.

Each cue has a vector, and the hidden units are the positive part of their sum. They give the odds
of leaving a note, and a score for each degree of the scale, each interval over the bass and each
interval from the last pitch.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from contrafact.methods.voices.kernels.records import inner
from contrafact.support.arrays import Array

#: The units, and the outputs, come in whole blocks.
UNITS, _BLOCK = 96, 16
#: Where each kind of score starts among the outputs. Only calibration scores `HOLDING`.
LEAVING, HOLDING, _BY_DEGREE, _OVER_BASS, _BY_INTERVAL, OUTPUTS = 0, 1, 2, 14, 26, 64
_REACH = (OUTPUTS - _BY_INTERVAL - 1) // 2


class Network(NamedTuple):
    """`vectors[cue, unit]` and `outputs[unit, output]`, or AdaGrad's squares of their slopes."""

    vectors: Array
    outputs: Array


def _mixer(width: int, *, gathers: bool) -> Any:
    """A compiled `mix(table, by, total)`, which sums rows of a table so many float32s wide.

    If it `gathers`, `by` lists the rows; otherwise it has each row's weight. The sum stays in
    vector registers, which is several times faster than the loop that Numba would make.
    """
    block, places = ir.VectorType(ir.FloatType(), _BLOCK), range(0, width, _BLOCK)

    def typer(_: Any, table: Any, by: Any, total: Any) -> Any:
        def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> None:
            def at(start: Any, place: int) -> Any:
                return builder.bitcast(cgutils.gep(builder, start, place), block.as_pointer())

            table, by, total = (
                target.make_array(kind)(target, builder, value)
                for kind, value in zip(signature.args, arguments, strict=True)
            )
            sums = {place: cgutils.alloca_once_value(builder, block(None)) for place in places}
            with cgutils.for_range(builder, by.nitems) as loop:
                item = builder.load(builder.gep(by.data, [loop.index]))
                index = builder.sext(item, loop.index.type) if gathers else loop.index
                row = builder.gep(table.data, [builder.mul(index, index.type(width))])
                for place, running in sums.items():
                    term = builder.load(at(row, place), align=4)
                    if not gathers:
                        weight = builder.insert_element(block(None), item, index.type(0))
                        spread = ir.VectorType(ir.IntType(32), _BLOCK)(None)
                        term = builder.fmul(term, builder.shuffle_vector(weight, weight, spread))
                    builder.store(builder.fadd(builder.load(running), term), running)
            for place, running in sums.items():
                builder.store(builder.load(running), at(total.data, place), align=4)

        return types.void(table, by, total), generate

    return intrinsic(typer)


_sum_vectors, weigh_outputs = _mixer(UNITS, gathers=True), _mixer(OUTPUTS, gathers=False)


@inner
def think(network: Network, cues: Array, units: Array, scores: Array) -> None:
    """Set the units, and the score of each output, from some cues."""
    _sum_vectors(network.vectors, cues, units)
    for unit in range(UNITS):
        units[unit] = max(units[unit], np.float32(0))
    weigh_outputs(network.outputs, units, scores)


@inner
def outputs_of(pitch: int, origins: tuple[int, int, int]) -> tuple[int, int, int]:
    """The outputs that score a pitch, given the scale's tonic, the bass and the last pitch."""
    home, bass, last = origins
    return (
        _BY_DEGREE + (pitch - home) % 12,
        _OVER_BASS + (pitch - bass) % 12,
        _BY_INTERVAL + _REACH + min(max(pitch - last, -_REACH), _REACH),
    )


@inner
def _compute_dot_product(left: Array, right: Array) -> np.float32:
    """Sum over `len(left)` in four lanes: quicker than in one, and in the same order on any CPU."""
    first = second = third = fourth = np.float32(0)
    for block in range(len(left) // 4):
        first += left[4 * block] * right[4 * block]
        second += left[4 * block + 1] * right[4 * block + 1]
        third += left[4 * block + 2] * right[4 * block + 2]
        fourth += left[4 * block + 3] * right[4 * block + 3]
    for index in range(len(left) // 4 * 4, len(left)):
        first += left[index] * right[index]
    return first + second + third + fourth


@inner
def correct(
    network: Network, squares: Network, cues: Array, units: Array, errors: Array, rate: float
) -> None:
    """A step of AdaGrad after `think`, for the first outputs' errors. A vector has one pace."""
    vectors, outputs = network
    size, pace = np.float32(0), np.float32(rate)
    for unit in range(UNITS):
        level, blame = units[unit], np.float32(0)
        if level > 0:
            blame = _compute_dot_product(errors, outputs[unit])
            for output in range(len(errors)):
                slope = errors[output] * level
                squares.outputs[unit, output] += slope * slope
                outputs[unit, output] -= pace * slope / np.sqrt(squares.outputs[unit, output])
        units[unit] = blame
        size += blame * blame
    for index in range(len(cues)):
        cue = np.uint64(cues[index])
        squares.vectors[cue, 0] += size / UNITS
        step = pace / np.sqrt(squares.vectors[cue, 0])
        for unit in range(UNITS):
            vectors[cue, unit] -= step * units[unit]
