"""The ways in which a voice may take up a subject, and what each costs."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from contrafact.methods.voices.canvas import in_scale, step_of
from contrafact.methods.voices.entries import BEND_OF_LEVEL, PERFECT
from contrafact.methods.voices.kernels.records import BEAT
from contrafact.support.arrays import Array, Floats, Ints

#: The prices of moving an entry to another octave, another perfect interval or any other.
_OTHER_OCTAVE, OTHER_LEVEL, _ANY_LEVEL, NEVER = 0.01, 0.15, 0.4, 1e6
_OTHER_LEVELS = 3
#: The price of making its first note longer by so many cells, which moves the rest.
_DELAYS = {0: 0.0, 2 * BEAT: 0.1, -2 * BEAT: 0.1, BEAT: 0.2, -BEAT: 0.2}
#: No way costs more.
_DEAREST = 0.45


class Ways(NamedTuple):
    """The ways to try, from the cheapest.

    `moves[way, 0, pitch]` transposes the first note and `moves[way, 1, pitch]` the others. A way
    with a `bend` is a tonal answer.
    """

    moves: Array
    delays: Ints
    prices: Floats
    bends: Ints


def _levels(steps: int) -> dict[int, float]:
    """The price of each interval for an entry that was planned at so many steps."""
    perfect = (level for level in range(-56, 57) if level % 7 in PERFECT and level != steps)
    nearest = sorted(perfect, key=lambda level: abs(level - steps))[:_OTHER_LEVELS]
    levels = dict.fromkeys(nearest, OTHER_LEVEL) | {
        steps + 7 * octave: _OTHER_OCTAVE * abs(octave) for octave in (0, 1, -1)
    }
    imperfect = [steps + away for away in (1, -1, 2, -2, 3, -3) if steps + away not in levels]
    return levels | dict.fromkeys(imperfect[:_OTHER_LEVELS], _ANY_LEVEL)


@lru_cache(maxsize=1024)
def ways_of(steps: int, first: int, home: int) -> Ways:
    """The ways to sing, so many `steps` higher, a subject that starts on the pitch `first`.

    At each interval they are the tonal answer, the answer within the scale, and the exact one.
    """
    pitches, levels = np.arange(128), _levels(steps)
    level, price = np.array(list(levels)), np.array(list(levels.values()))
    bend = np.array([BEND_OF_LEVEL.get(one % 7, 0) for one in levels])
    raised, octave = step_of(pitches, home) + level[:, None], level[:, None] % 7 == 0
    diatonic = np.where(octave, pitches + level[:, None] // 7 * 12, in_scale(raised, home))
    exact, tonal = pitches + diatonic[:, [first]] - first, in_scale(raised + bend[:, None], home)
    moves = np.stack([diatonic, tonal, diatonic, diatonic, exact, exact], axis=1).reshape(
        -1, 2, 128
    )
    bends = np.stack([bend, 0 * bend, 0 * bend], axis=1).ravel()
    repeats = np.stack([bend == 0, 0 * bend, octave[:, 0]], axis=1)
    prices = (price[:, None] + NEVER * repeats).reshape(-1, 1) + list(_DELAYS.values())
    order = np.argsort(prices, axis=None, kind="stable")[: np.count_nonzero(prices <= _DEAREST)]
    way, delay = np.unravel_index(order, prices.shape)
    table = moves[way].clip(0, 127).astype(np.int8)
    return Ways(table, np.array(list(_DELAYS))[delay], prices[way, delay], bends[way])
