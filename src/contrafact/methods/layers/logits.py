"""The note model's output layers: logits for a step's pitch, duration and next position."""

import numpy as np

from contrafact.methods.layers import architecture as a
from contrafact.methods.layers import records as r
from contrafact.methods.layers.encoding import clip
from contrafact.methods.layers.network import add_vector
from contrafact.methods.layers.records import Record
from contrafact.support.arrays import Array, Floats
from contrafact.support.jit import compile_kernel

#: The logit of a value that the grammar of the token stream excludes.
ILLEGAL = -1e4
_INTERVALS, _DEGREES, _MEMBERS, _ = np.cumsum(a.PITCH_LAYOUT).tolist()
_DURATIONS, _DURATION_FLAGS, _ = np.cumsum(a.DURATION_LAYOUT).tolist()
_DISTANCES, _POSITION_FLAGS, _ = np.cumsum(a.POSITION_LAYOUT).tolist()


@compile_kernel
def compute_pitch_logits(output: Array, row: Record, values: Array) -> Floats:
    """Return the pitch logits. `values` is the `FEATURES` record `row` as integers."""
    by_degree = np.zeros(12)
    for degree in range(12):
        for index, origin in enumerate((np.int32(0), row.root, row.low_degree)):
            if origin >= 0:
                by_degree[degree] += output[_DEGREES + 12 * index + (degree - origin) % 12]
    for index, column in enumerate(a.MASK_COLUMNS):
        for member in range(12):
            if values[column] >> member & 1:
                for distance in range(12):
                    by_degree[(member + distance) % 12] += output[_MEMBERS + 12 * index + distance]
    logits = np.empty(r.REST + 1)
    for pitch in range(r.REST):
        logits[pitch] = output[pitch] + by_degree[(pitch - row.tonic) % 12]
        if row.rank > 0 and (2 * row.is_ascending - 1) * (pitch - row.last_pitch) <= 0:
            logits[pitch] = ILLEGAL
    for index, column in enumerate(a.PITCH_COLUMNS):
        anchor, centre = values[column], _INTERVALS + index * a.INTERVAL_COUNT + a.MAX_INTERVAL
        if anchor >= 0:
            for pitch in range(r.REST):
                logits[pitch] += output[
                    centre + clip(pitch - anchor, -a.MAX_INTERVAL, a.MAX_INTERVAL)
                ]
    logits[r.REST] = output[r.REST] if row.is_first_step else ILLEGAL
    return logits


@compile_kernel
def embed_pitch(table: Array, row: Record, values: Array, pitch: int, hidden: Array) -> None:
    """Add the embedding of the chosen `pitch` to `hidden`."""
    offsets = a.PITCH_EMBEDDING_OFFSETS
    add_vector(table[pitch], hidden)
    if pitch == r.REST:
        return
    add_vector(table[offsets[1] + (pitch - row.tonic) % 12], hidden)
    if row.last_pitch >= 0:
        interval = clip(pitch - row.last_pitch, -a.MAX_INTERVAL, a.MAX_INTERVAL)
        add_vector(table[offsets[2] + a.MAX_INTERVAL + interval], hidden)
    for index, column in enumerate(a.PITCH_COLUMNS):
        if values[column] == pitch:
            add_vector(table[offsets[3] + index], hidden)


@compile_kernel
def choose_spelling(output: Array) -> int:
    """Return the likeliest spelling class, from the duration layer's `output`."""
    best = 1
    for spelling in range(_DURATIONS):
        if output[spelling] > output[best]:
            best = spelling
    return best


@compile_kernel
def compute_duration_logits(output: Array, values: Array) -> Floats:
    """Return the logits of the durations from 0 to `MAX_DURATION`."""
    logits = np.empty(r.MAX_DURATION + 1)
    for duration in range(len(logits)):
        logits[duration] = output[_DURATIONS + duration]
    for index, column in enumerate(a.DURATION_COLUMNS):
        if values[column] >= 0:
            logits[values[column]] += output[_DURATION_FLAGS + index]
    logits[0] = ILLEGAL
    return logits


@compile_kernel
def embed_duration(table: Array, row: Record, duration: int, hidden: Array) -> None:
    """Add the embedding of the chosen `duration`, which is 0 after `REST`, to `hidden`."""
    remainder = clip(row.ticks_left - duration, -1, r.MAX_POSITION) + 1
    add_vector(table[duration], hidden)
    add_vector(table[a.DURATION_EMBEDDING_OFFSETS[1] + remainder], hidden)


@compile_kernel
def compute_position_logits(output: Array, row: Record, values: Array, duration: int) -> Floats:
    """Return the logits of the next position, from 0 to the end of the bar."""
    logits = np.full(row.end + 1, ILLEGAL)
    for position in range(row.position + (duration == 0), len(logits)):
        logits[position] = output[position] + output[_DISTANCES + position - row.position]
    for index, column in enumerate(a.POSITION_COLUMNS):
        if values[column] >= 0:
            logits[values[column]] += output[_POSITION_FLAGS + index]
    flags = _POSITION_FLAGS + len(a.POSITION_COLUMNS)
    logits[min(row.position + duration, row.end)] += output[flags]
    logits[row.end] += output[flags + 1]
    return logits
