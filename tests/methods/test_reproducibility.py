"""The arithmetic of the `voices` kernels does not depend on the processor's instruction set."""

import hashlib
import os
import subprocess
import sys

import numpy as np
from numba import njit

from contrafact.methods.voices.kernels.network import OUTPUTS, UNITS, Network, correct, think
from contrafact.methods.voices.kernels.weights import normalise


@njit
def train_network(network, squares, cue_rows, units, errors):
    for cues in cue_rows:
        think(network, cues, units, errors)
        normalise(errors, 1.1)
        errors[cues[0] % OUTPUTS] -= 1
        correct(network, squares, cues, units, errors, 0.05)


def hash_trained_weights() -> str:
    rng, shapes = np.random.default_rng(0), ((50, UNITS), (UNITS, OUTPUTS))
    network = Network(*(0.05 * rng.standard_normal(shape, np.float32) for shape in shapes))
    squares = Network(*(np.ones(shape, np.float32) for shape in shapes))
    cue_rows = rng.integers(50, size=(200, 20), dtype=np.int32)
    buffers = np.empty(UNITS, np.float32), np.empty(OUTPUTS, np.float32)
    train_network(network, squares, cue_rows, *buffers)
    return hashlib.sha256(network.vectors.tobytes() + network.outputs.tobytes()).hexdigest()


def test_training_gives_the_same_bits_on_a_generic_processor():
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    output = subprocess.check_output([sys.executable, __file__], env=environment, text=True)
    assert output.strip() == hash_trained_weights()


if __name__ == "__main__":
    print(hash_trained_weights())
