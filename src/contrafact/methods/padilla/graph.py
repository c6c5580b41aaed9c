"""The chain of slices under a template's rhythm and patterns, and backing off from it.

The template fixes each slice's duration, so a state is just a pair of pitches. Where the paper's
chain has no path, each way of loosening a move has a cost, and only the cheapest paths are kept.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from contrafact.methods.padilla.model import Links, Model
from contrafact.methods.padilla.rules import FREE, HELD, SILENT, obeys, sounds_as
from contrafact.sampling.chain import Chain, Moves, cheapest_moves
from contrafact.support.arrays import Bools, Ints

#: What may be given up in one move. The costs are bits of one number, and add up along a path.
OTHER_DURATIONS, BROKEN_PATTERN, UNSEEN_MOVE = 1, 2, 4
CONCESSIONS = {
    OTHER_DURATIONS: "took a move that the style has only with other durations",
    BROKEN_PATTERN: "changed an interval of a pattern",
    UNSEEN_MOVE: "took a move that the style lacks",
}
#: A move that the style lacks is half as likely for each semitone that a voice travels.
_CHANCE_A_SEMITONE = 0.5
_UNSEEN_MOVES_A_PAIR = 24


class Demand(NamedTuple):
    """What the template asks of one slice: the index of its length, and each voice's rule."""

    length: int
    lower: int
    upper: int

    def plain(self) -> Demand:
        """The demand with only its length and its rests."""
        return Demand(self.length, *(rule if rule == SILENT else FREE for rule in self[1:]))


class Graph(NamedTuple):
    """A chain of pairs, and for each step the cost of each of its moves if any has one."""

    chain: Chain
    costs: Sequence[Ints] = ()

    def concessions(self, path: Ints) -> list[tuple[int, int]]:
        """The slices of a path that were reached at a cost, with that cost."""
        found = []
        for position, cost in enumerate(self.costs, 1):
            step = self.chain.steps[position - 1]
            if cost.any() and isinstance(step, Moves):
                taken = (step.source == path[position - 1]) & (step.target == path[position])
                found.append((position, int(cost[taken].min())))
        return [(position, cost) for position, cost in found if cost]


def strict_graph(model: Model, demands: Sequence[Demand], *, patterns: bool = True) -> Graph:
    """The paper's chain, which may have no path; with or without the rules of its patterns."""

    @cache
    def step(before: int, demand: Demand) -> Moves:
        moves, broken = _within(model, model.links(before, demand.length), demand)
        return moves.only(~broken) if patterns else moves

    first = model.counts[demands[0].length] * sounds_as(model.table.pitches, demands[0][1:])
    steps = [step(before.length, now) for before, now in pairwise(demands)]
    return Graph(Chain(first.astype(np.float64), steps))


def backed_off_graph(model: Model, demands: Sequence[Demand]) -> Graph:
    """The paths that give up the least. There is none only if the style has no such slices."""

    @cache
    def step(before: Demand, demand: Demand, desperate: bool) -> tuple[Moves, Ints]:
        kinds = [
            (model.links(before.length, demand.length), 0),
            (model.pitch_links, OTHER_DURATIONS),
        ]
        if desperate:
            kinds.append((_unseen_links(model, before, demand), UNSEEN_MOVE))
        leaves = sounds_as(model.table.pitches, before[1:])
        parts = []
        for links, cost in kinds:
            moves, broken = _within(
                model, Links._make(c[leaves[links.source]] for c in links), demand
            )
            parts.append((*moves[:3], cost + BROKEN_PATTERN * broken))
        source, target, weight, costs = map(np.concatenate, zip(*parts, strict=True))
        return Moves(source, target, weight, (model.size,) * 2), costs

    pitches = model.table.pitches
    first = model.pair_chances * sounds_as(pitches, demands[0][1:])
    desperate: set[int] = set()
    while True:
        pairs = enumerate(pairwise(demands), 1)
        built = [
            step(before.plain(), now, position in desperate) for position, (before, now) in pairs
        ]
        steps, costs = [moves for moves, _ in built], [cost for _, cost in built]
        marks = cheapest_moves(first > 0, steps, costs)
        if not marks or marks[0].any():
            break
        blocked = {at for a, b in Chain(first, steps).blockages() for at in range(a, b + 1)}
        if blocked <= desperate:
            return Graph(Chain(first, steps))
        desperate |= blocked
    kept = []
    for moves, mark in zip(steps, marks, strict=True):
        at = np.flatnonzero(mark)
        kept.append(at[np.argsort(moves.source[at], kind="stable")])
    chain = Chain(first, [moves.only(at) for moves, at in zip(steps, kept, strict=True)])
    return Graph(chain, [cost[at] for cost, at in zip(costs, kept, strict=True)])


def _within(model: Model, links: Links, demand: Demand) -> tuple[Moves, Bools]:
    """The links that keep a demand's rests and held notes, and which of them break a pattern."""
    pitches = model.table.pitches
    moves = Moves(*links, (model.size,) * 2)
    moves = moves.only(sounds_as(pitches, demand[1:])[moves.target])
    for voice, rule in enumerate(demand[1:]):
        if rule == HELD:
            moves = moves.only(obeys(pitches, moves.source, moves.target, voice, rule))
    broken = np.zeros(len(moves.source), dtype=bool)
    for voice, rule in enumerate(demand[1:]):
        if rule > FREE:
            broken |= ~obeys(pitches, moves.source, moves.target, voice, rule)
    return moves, broken


def _unseen_links(model: Model, before: Demand, demand: Demand) -> Links:
    """From each pair to the commonest and nearest ones that keep a demand's held notes."""
    pitches, chances = model.table.pitches, model.pair_chances
    source, target = (
        np.flatnonzero(sounds_as(pitches, d[1:]) & (chances > 0)) for d in (before, demand)
    )
    weight = np.tile(chances[target], (len(source), 1))
    for voice, rule in enumerate(demand[1:]):
        earlier = pitches[source, voice, None]
        travel = np.abs(pitches[target, voice] - earlier) * (earlier >= 0) * (rule >= HELD)
        weight *= travel == 0 if rule == HELD else _CHANCE_A_SEMITONE**travel
    best = np.argsort(-weight, axis=1, kind="stable")[:, :_UNSEEN_MOVES_A_PAIR]
    weight = np.take_along_axis(weight, best, axis=1)
    row, column = np.nonzero(weight)
    return Links(source[row], target[best[row, column]], weight[row, column])
