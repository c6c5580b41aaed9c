"""The note model's transformer, one step at a time for a batch of sequences.

Every sum runs in a fixed order, so a result depends on neither the batch nor the vector width of
the processor. One without fused multiply-add rounds differently.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from contrafact.methods.layers import architecture as a
from contrafact.methods.layers.encoding import FEATURE_INDEX
from contrafact.support.arrays import Array
from contrafact.support.jit import compile_kernel

_TIME_COLUMN = FEATURE_INDEX["time"]
_FREQUENCIES = np.append(a.STEP_FREQUENCIES, a.TIME_FREQUENCIES)
_HALF_HEAD = a.HEAD_WIDTH // 2


class Weights(NamedTuple):
    """Float32 matrices of shape (input, output). Those of the blocks are stacked by layer."""

    embedding: Array
    profile: Array
    project: Array
    merge: Array
    expand: Array
    contract: Array
    pitch_output: Array
    pitch_embedding: Array
    duration_expand: Array
    duration_contract: Array
    duration_output: Array
    duration_embedding: Array
    position_expand: Array
    position_contract: Array
    position_output: Array


@cache
def load_weights() -> Weights:
    """Return the pretrained weights that ship in the package."""
    with files(__package__).joinpath("note_model.npz").open("rb") as stream:
        arrays = np.load(stream)
        return Weights(*(arrays[name].astype(np.float32) for name in Weights._fields))


def create_caches(weights: Weights, row_count: int) -> Array:
    """Return empty ring buffers, indexed by row, layer, and 0 for keys or 1 for values."""
    shape = (row_count, len(weights.project), 2, a.ATTENTION_WINDOW * a.HEAD_WIDTH)
    return np.zeros(shape, np.float32)


@compile_kernel(fastmath={"contract"})
def add_product(x: Array, w: Array, y: Array, inner_size: int, outer_size: int) -> None:
    """Add `x[:, :inner_size] @ w[:inner_size, :outer_size]` to `y`; 8 divides `inner_size`."""
    for i in range(0, inner_size, 8):
        for row in range(len(x)):
            x0, x1, x2, x3 = x[row, i], x[row, i + 1], x[row, i + 2], x[row, i + 3]
            x4, x5, x6, x7 = x[row, i + 4], x[row, i + 5], x[row, i + 6], x[row, i + 7]
            for j in range(outer_size):
                total = y[row, j] + x0 * w[i, j] + x1 * w[i + 1, j] + x2 * w[i + 2, j]
                total = total + x3 * w[i + 3, j] + x4 * w[i + 4, j] + x5 * w[i + 5, j]
                y[row, j] = total + x6 * w[i + 6, j] + x7 * w[i + 7, j]


@compile_kernel
def add_vector(source: Array, target: Array) -> None:
    """Add `source` to `target` in place."""
    for index in range(len(target)):
        target[index] += source[index]


@compile_kernel
def compute_scale(vector: Array) -> np.float32:
    """Return the factor that gives `vector` a root mean square of 1."""
    total = np.float32(0)
    for value in vector:
        total += value * value
    return np.float32(1 / np.sqrt(total / len(vector) + 1e-6))


@compile_kernel
def normalise_rows(hidden: Array) -> Array:
    """Return a copy of `hidden` with each row scaled to a root mean square of 1."""
    result = np.empty_like(hidden)
    for row in range(len(hidden)):
        scale = compute_scale(hidden[row])
        for index in range(hidden.shape[1]):
            result[row, index] = scale * hidden[row, index]
    return result


@compile_kernel
def apply_linear(hidden: Array, matrix: Array) -> Array:
    """Return the product of the normalised rows of `hidden` and `matrix`."""
    result = np.zeros((len(hidden), matrix.shape[1]), np.float32)
    add_product(normalise_rows(hidden), matrix, result, len(matrix), matrix.shape[1])
    return result


@compile_kernel
def apply_feed_forward(hidden: Array, expand: Array, contract: Array) -> None:
    """Add a squared-ReLU layer's output to `hidden`."""
    inner = apply_linear(hidden, expand)
    for row in range(len(inner)):
        for index in range(inner.shape[1]):
            value = max(inner[row, index], np.float32(0))
            inner[row, index] = value * value
    add_product(inner, contract, hidden, len(contract), contract.shape[1])


@compile_kernel
def _exponentiate(score: np.float32) -> np.float32:
    """Return exp(`score` * ATTENTION_SCALE), by arithmetic that vectorises."""
    one, x = np.float32(1), score * np.float32(a.ATTENTION_SCALE / 64)
    value = one + x * (
        one + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * np.float32(1 / 24)))
    )
    for _ in range(6):
        value *= value
    return np.float32(value)


@compile_kernel
def _attend(projected: Array, rotation: Array, cache: Array, step: int, output: Array) -> None:
    """Store the key and value of `step` in `cache`, and write the attention heads to `output`."""
    heads = projected.reshape(-1, a.HEAD_WIDTH)
    query_count = len(heads) - 2
    for head in range(query_count + 1):
        scale = compute_scale(heads[head])
        for index in range(_HALF_HEAD):
            first, second = scale * heads[head, index], scale * heads[head, _HALF_HEAD + index]
            cos, sin = rotation[0, index], rotation[1, index]
            heads[head, index] = first * cos - second * sin
            heads[head, _HALF_HEAD + index] = first * sin + second * cos
    keys = cache[0].reshape(a.HEAD_WIDTH, a.ATTENTION_WINDOW)
    values = cache[1].reshape(a.ATTENTION_WINDOW, a.HEAD_WIDTH)
    slot, length = step % a.ATTENTION_WINDOW, min(step + 1, a.ATTENTION_WINDOW)
    for index in range(a.HEAD_WIDTH):
        keys[index, slot], values[slot, index] = heads[-2, index], heads[-1, index]
    scores = np.zeros((query_count, a.ATTENTION_WINDOW), np.float32)
    add_product(heads[:query_count], keys, scores, len(keys), length)
    for head in range(query_count):
        total = np.float32(0)
        for index in range(length):
            scores[head, index] = _exponentiate(scores[head, index])
        for index in range(length):
            total += scores[head, index]
        scale = np.float32(1) / total
        for index in range(length):
            scores[head, index] *= scale
    attended = output.reshape(-1, a.HEAD_WIDTH)
    add_product(scores, values, attended, (length + 7) // 8 * 8, values.shape[1])


@compile_kernel
def run_transformer(
    weights: Weights, features: Array, profile: Array, caches: Array, rows: Array, steps: Array
) -> Array:
    """Return the normalised hidden state for each row of `features`, and advance the caches.

    `features[i]` is step `steps[rows[i]]` of the sequence whose cache is `caches[rows[i]]`.
    `profile` is the embedding of the style's profile.
    """
    hidden = np.zeros((len(rows), weights.embedding.shape[1]), np.float32)
    rotations = np.empty((len(rows), 2, _HALF_HEAD), np.float32)
    for index in range(len(rows)):
        values, state = features[index], hidden[index]
        add_vector(profile, state)
        for column in range(len(a.FEATURE_OFFSETS) - 1):
            if values[column] >= 0:
                add_vector(weights.embedding[a.FEATURE_OFFSETS[column] + values[column]], state)
        for bit in range(12 * len(a.MASK_COLUMNS)):
            if values[a.MASK_COLUMNS[bit // 12]] >> bit % 12 & 1:
                add_vector(weights.embedding[a.FEATURE_OFFSETS[-1] + bit], state)
        for pair in range(_HALF_HEAD):
            clock = steps[rows[index]] if pair < len(a.STEP_FREQUENCIES) else values[_TIME_COLUMN]
            angle = clock * _FREQUENCIES[pair]
            rotations[index, 0, pair], rotations[index, 1, pair] = np.cos(angle), np.sin(angle)
    for layer in range(len(weights.project)):
        projected = apply_linear(hidden, weights.project[layer])
        attended = np.zeros(hidden.shape, np.float32)
        for index, row in enumerate(rows):
            _attend(
                projected[index], rotations[index], caches[row, layer], steps[row], attended[index]
            )
        add_product(attended, weights.merge[layer], hidden, hidden.shape[1], hidden.shape[1])
        apply_feed_forward(hidden, weights.expand[layer], weights.contract[layer])
    for row in rows:
        steps[row] += 1
    return normalise_rows(hidden)
