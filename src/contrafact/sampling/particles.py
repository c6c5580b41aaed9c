"""Particle selection without duplicates (Fearnhead and Clifford, 2003).

A search extends every particle by every choice, and `thin` reduces the children to a fixed number.
The survivors are distinct, and each child keeps its weight in expectation.
"""

from contrafact.support.arrays import Floats, Ints
from contrafact.support.jit import compile_kernel

_MOST_REFINEMENTS = 8
_FULL_ENOUGH = 0.97
#: The threshold stays above this share of the total, so that it is never 0.
_LEAST_THRESHOLD = 1e-12


@compile_kernel(error_model="numpy")
def thin(weights: Floats, count: int, uniform: float, kept: Ints, shares: Floats) -> int:
    """Keep at most `len(kept)` of the first `count` weights, and return how many.

    Weights above a threshold stay as they are. The others are sampled systematically, from the
    random number `uniform` in [0, 1), and raised to the threshold. The survivors' indices go to
    `kept`, and their weights, as shares of the old total, to `shares`.
    """
    room, total = len(kept), 0.0
    for index in range(count):
        total += weights[index]
    threshold = total / room
    for _ in range(_MOST_REFINEMENTS):
        heavy, light = 0, 0.0
        for index in range(count):
            above = weights[index] >= threshold
            heavy += above
            light += 0.0 if above else weights[index]
        if heavy + light / threshold >= _FULL_ENOUGH * room:
            break
        threshold = max(light / (room - heavy), _LEAST_THRESHOLD * total)
    survivors, credit = 0, uniform * threshold
    for index in range(count):
        if weights[index] < threshold:
            credit += weights[index]
            if credit < threshold:
                continue
            credit -= threshold
        if survivors < room:
            kept[survivors] = index
            shares[survivors] = max(weights[index], threshold) / total
            survivors += 1
    return survivors
