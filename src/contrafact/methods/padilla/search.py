"""Drawing a path: exactly, by the paper's double backtracking, and at low or high information."""

from collections.abc import Iterator, Sequence

import numpy as np

from contrafact.sampling.backtracking import by_regions
from contrafact.sampling.chain import Chain
from contrafact.support.arrays import Bools, Floats, Ints

INFORMATION = ("any", "low", "high")
_LEAST_STEPS = 200_000
_STEPS_A_SLICE = 1_000


def preferred(chances: Floats, information: str) -> Bools:
    """Mark the upper third of some successors for `low` information, the lower half for `high`."""
    rank = np.argsort(np.argsort(-chances, kind="stable"))
    if information == "low":
        return rank < -(-len(rank) // 3)
    return rank >= (len(rank) // 2 if information == "high" else 0)


def trial_order(chances: Floats, information: str, rng: np.random.Generator) -> list[int]:
    """Successors as drawn one by one in proportion to probability, the preferred ones first."""
    waits = rng.exponential(size=len(chances)) / chances
    if information == "any":
        order: list[int] = waits.argsort().tolist()
    else:
        order = np.lexsort((waits, ~preferred(chances, information))).tolist()
    return order


class RankedChain(Chain):
    """Draws each state by its own probability, from the preferred ones that can be completed."""

    def __init__(self, chain: Chain, information: str) -> None:
        super().__init__(chain.first, chain.steps)
        self.information = information

    def chances(self, position: int, previous: int) -> tuple[Ints, Floats]:
        states, weights = self.options(position, previous)
        alive = np.flatnonzero(self.ahead[position][states])
        kept = alive[preferred(weights[alive], self.information)]
        return states[kept], weights[kept]


def backtrack(
    chain: Chain, stops: Sequence[int], information: str, rng: np.random.Generator
) -> tuple[list[int], int]:
    """Search regions that end at `stops`, with no look-ahead. The result is `by_regions`'s.

    What can follow a slice does not depend on its past, so a dead end is never entered twice.
    """
    dead: set[tuple[int, int]] = set()

    def options(path: list[int]) -> Iterator[int]:
        position, previous = len(path), path[-1] if path else 0
        states, weights = chain.options(position, previous)
        if len(states) > 1:
            states = states[trial_order(weights, information, rng)]
        yield from (state for state in states.tolist() if (position, state) not in dead)
        dead.add((position - 1, previous))

    return by_regions(options, stops, rng, _LEAST_STEPS + _STEPS_A_SLICE * stops[-1])
