"""Similarity between cells, and between the pitch-class contents of bars."""

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.support.arrays import Array, Floats
from contrafact.support.jit import compile_kernel

#: The length of the `votes` buffer: 256 chromatic transpositions, then 256 diatonic ones.
VOTE_COUNT = 512


@compile_kernel
def compare_cells(
    cells: Array, notes: Array, bounds: Array, index: int, other: int, votes: Array, out: Array
) -> tuple[int, int]:
    """Apply `compare_notes` to the cells `index` and `other` of one table."""
    own, others = notes[bounds[index] : bounds[index + 1]], notes[bounds[other] : bounds[other + 1]]
    return compare_notes(own, others, cells[index].downbeat - cells[other].downbeat, votes, out)


@compile_kernel
def compare_notes(
    notes: Array, others: Array, offset: int, votes: Array, out: Array
) -> tuple[int, int]:
    """Write to `out` the `SIMILARITY_SIZE` Dice coefficients of `notes` and `others`.

    `others` start `offset` ticks earlier. Return the best transposition from them to `notes`, in
    semitones and in steps. `votes` is a zeroed buffer of `VOTE_COUNT` integers, and is left zeroed.
    """
    onset_count = shared_count = 0
    for j in range(len(others)):
        onset_count += j == 0 or others[j].onset != others[j - 1].onset
    best_semitones, best_steps = 128, 384
    for is_clearing in (False, True):
        start = 0
        for i in range(len(notes)):
            onset = notes[i].onset - offset
            while start < len(others) and others[start].onset < onset:
                start += 1
            j = start
            while j < len(others) and others[j].onset == onset:
                semitones = (128 + notes[i].midi - others[j].midi) & 255
                steps = 256 + ((128 + notes[i].step - others[j].step) & 255)
                if is_clearing:
                    votes[semitones] = votes[steps] = 0
                else:
                    votes[semitones] += 1
                    votes[steps] += 1
                    if votes[semitones] > votes[best_semitones]:
                        best_semitones = semitones
                    if votes[steps] > votes[best_steps]:
                        best_steps = steps
                j += 1
            if not is_clearing and (i == 0 or notes[i].onset != notes[i - 1].onset):
                onset_count += 1
                shared_count += j > start
        if not is_clearing:
            best_semitones = 128 if votes[128] == votes[best_semitones] else best_semitones
            best_steps = 384 if votes[384] == votes[best_steps] else best_steps
            scale = 2 / max(len(notes) + len(others), 1)
            out[r.RHYTHM] = 2 * shared_count / max(onset_count, 1)
            out[r.DIATONIC] = min(scale * votes[best_steps], 1.0)
            out[r.CHROMATIC] = scale * votes[best_semitones]
            out[r.LITERAL] = scale * votes[128]
    return best_semitones - 128, best_steps - 384


@compile_kernel
def quantise_similarity(similarity: float) -> int:
    """Return the level of a `similarity` from 0 to 1; only 1 has the level `IDENTICAL`."""
    return r.IDENTICAL if similarity > 0.999 else int(similarity * r.IDENTICAL)


@compile_kernel
def compute_chroma(cells: Array, notes: Array, bounds: Array, first: int, stop: int) -> Floats:
    """Return the unit vector of pitch-class durations in the cells `[first, stop)` of one bar."""
    chroma, end = np.zeros(12), cells[first].downbeat + cells[first].end
    for index in range(bounds[first], bounds[stop]):
        note = notes[index]
        chroma[note.midi % 12] += min(note.duration, end - note.onset)
    norm = max(np.sqrt(sum_products(chroma, chroma)), 1e-9)
    for pitch_class in range(12):
        chroma[pitch_class] /= norm
    return chroma


@compile_kernel
def sum_products(first: Array, second: Array) -> float:
    """Return the dot product of two short vectors, summed in index order."""
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total
