"""Exact sampling of a Markov chain under constraints (Pachet, Roy and Barbieri 2011).

A path takes one state at each position. Its weight is `first[path[0]]` times the weight of each of
its moves, and a constraint is a weight of zero. One backward pass sums the weight of every way to
finish from each state, so a draw never meets a dead end. Positions may differ in their states.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from contrafact.support.arrays import Array, Bools, Floats, Ints


class Moves(NamedTuple):
    """A sparse matrix of weights, with its entries in order of `source`."""

    source: Ints
    target: Ints
    weight: Floats
    shape: tuple[int, int]

    def only(self, kept: Array) -> Moves:
        """The entries picked by a mask or by rising indices."""
        return Moves(self.source[kept], self.target[kept], self.weight[kept], self.shape)


#: The weight of going from each state of one position (rows) to each of the next (columns).
type Step = Array | Moves


class Chain:
    """Paths of `len(steps) + 1` states, drawn in proportion to their weight."""

    def __init__(self, first: Floats, steps: Sequence[Step]) -> None:
        self.first = first
        self.steps = steps
        ahead = [np.ones(steps[-1].shape[1] if len(steps) else len(first))]
        for step in reversed(steps):
            weight = _pull(step, ahead[-1])
            ahead.append(weight / (weight.max(initial=0.0) or 1.0))
        #: For each position, the weight of all ways to finish from each state, up to a factor.
        self.ahead: list[Floats] = ahead[::-1]
        self.feasible = bool((first * self.ahead[0]).any())
        self._totals: dict[tuple[int, int], tuple[list[int], list[float]]] = {}

    def options(self, position: int, previous: int) -> tuple[Ints, Floats]:
        """The states that may stand at `position` after `previous`, and those moves' weights.

        Some may be dead ends: they have no weight `ahead`. Position 0 ignores `previous`.
        """
        step = self.steps[position - 1] if position else None
        if isinstance(step, Moves):
            begin, stop = step.source.searchsorted((previous, previous + 1))
            return step.target[begin:stop], step.weight[begin:stop]
        row = self.first if step is None else step[previous]
        states = np.flatnonzero(row)
        return states, row[states]

    def chances(self, position: int, previous: int) -> tuple[Ints, Floats]:
        """The states to draw from at `position`, in proportion to the weights given with them."""
        states, weights = self.options(position, previous)
        return states, weights * self.ahead[position][states]

    def sample(self, rng: np.random.Generator) -> Ints:
        """Draw a path. The chain must be `feasible`."""
        if not self.feasible:
            raise ValueError("the chain has no path")
        path, state = [], 0
        for position, draw in enumerate(rng.random(len(self.ahead)).tolist()):
            known = self._totals.get((position, state))
            if known is None:
                states, weights = self.chances(position, state)
                known = states.tolist(), list(accumulate(weights.tolist()))
                self._totals[position, state] = known
            state = known[0][bisect_right(known[1], draw * known[1][-1])]
            path.append(state)
        return np.array(path, dtype=np.int64)

    def blockages(self) -> list[tuple[int, int]]:
        """Stretches that no path crosses, as first and last position; none if it is feasible.

        Each is as short as it can be. After one, the search starts afresh from every state.
        """
        found: list[tuple[int, int]] = []
        origin, opening = 0, self.first > 0
        reached = opening
        for position in range(len(self.ahead)):
            if position:
                reached = _push(self.steps[position - 1], reached) > 0
            if not reached.any():
                found.append((self._blocked_from(origin, position), position))
                origin, reached = position, np.ones(len(reached), dtype=bool)
        return found

    def _blocked_from(self, origin: int, stop: int) -> int:
        """The last position from which no state reaches `stop`, going no further than `origin`."""
        alive: Bools = np.ones(len(self.ahead[stop]), dtype=bool)
        while stop > origin and alive.any():
            stop -= 1
            alive = _pull(self.steps[stop], alive) > 0
        return stop


def cheapest_moves(first: Bools, steps: Sequence[Moves], costs: Sequence[Array]) -> list[Bools]:
    """Mark the moves of the paths of least total cost that start in a `first` state.

    `costs` has a whole number for each move. A path made of marked moves is a cheapest one. The
    moves need not be in order.
    """
    behind = [np.where(first, 0.0, np.inf)]
    for step, cost in zip(steps, costs, strict=True):
        least = np.full(step.shape[1], np.inf)
        np.minimum.at(least, step.target, behind[-1][step.source] + cost)
        behind.append(least)
    wanted = np.isfinite(behind[-1]) & (behind[-1] == behind[-1].min(initial=np.inf))
    marks = []
    for index in reversed(range(len(steps))):
        step = steps[index]
        tight = behind[index][step.source] + costs[index] == behind[index + 1][step.target]
        marks.append(tight & wanted[step.target])
        wanted = np.zeros(step.shape[0], dtype=bool)
        wanted[step.source[marks[-1]]] = True
    return marks[::-1]


def _pull(step: Step, later: Array) -> Array:
    if isinstance(step, Moves):
        return np.bincount(step.source, step.weight * later[step.target], step.shape[0])
    return np.asarray(step @ later, dtype=np.float64)


def _push(step: Step, earlier: Array) -> Array:
    if isinstance(step, Moves):
        return np.bincount(step.target, step.weight * earlier[step.source], step.shape[1])
    return np.asarray(earlier @ step, dtype=np.float64)
