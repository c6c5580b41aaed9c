from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contrafact.sampling.chain import Chain, Moves, cheapest_moves

seeds = st.integers(0, 10_000)


def random_chain(seed, density=0.6):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 4, rng.integers(1, 6))
    shapes = [sizes[:1], *pairwise(sizes)]
    first, *steps = (rng.random(shape) * (rng.random(shape) < density) for shape in shapes)
    return first, steps


def sparse(matrix):
    source, target = np.nonzero(matrix)
    return Moves(source, target, matrix[source, target], matrix.shape)


def enumerated(first, steps):
    weights = {}
    for path in product(range(len(first)), *(range(step.shape[1]) for step in steps)):
        weight = first[path[0]] * np.prod([m[path[t], path[t + 1]] for t, m in enumerate(steps)])
        if weight:
            weights[path] = weight
    return {path: weight / sum(weights.values()) for path, weight in weights.items()}


@pytest.mark.parametrize("form", [np.asarray, sparse])
@given(seed=seeds)
def test_each_path_has_its_enumerated_probability(form, seed):
    first, steps = random_chain(seed)
    chain, expected = Chain(first, list(map(form, steps))), enumerated(first, steps)
    assert chain.feasible == bool(expected) == (not chain.blockages())
    for path, probability in expected.items():
        found = 1.0
        for position, state in enumerate(path):
            states, weights = chain.chances(position, path[position - 1])
            found *= weights[states == state].sum() / weights.sum()
        assert found == pytest.approx(probability)


@pytest.mark.parametrize("form", [np.asarray, sparse])
def test_draws_follow_the_enumeration(form):
    first = np.array([3.0, 1.0])
    steps = [np.array([[1, 2, 5], [4, 0, 1.0]]), np.array([[1, 1], [0, 3], [0, 0.0]])]
    chain, rng = Chain(first, list(map(form, steps))), np.random.default_rng(0)
    drawn = Counter(tuple(chain.sample(rng).tolist()) for _ in range(5000))
    shares = {path: count / 5000 for path, count in drawn.items()}
    assert shares == pytest.approx(enumerated(first, steps), abs=0.02)


def test_long_chains_of_small_weights_do_not_underflow():
    chain = Chain(np.ones(2), [np.array([[0, 1e-9], [1e-9, 0]])] * 500)
    assert (np.diff(chain.sample(np.random.default_rng(0))) != 0).all()


def test_blockages_are_the_shortest_stretches_that_cannot_be_crossed():
    free, into_0, out_of_1 = np.ones((2, 2)), np.array([[1, 0], [1, 0]]), np.array([[0, 0], [1, 1]])
    chain = Chain(np.ones(2), [free, into_0, np.eye(2), out_of_1, free, np.zeros((2, 2))])
    assert chain.blockages() == [(1, 4), (5, 6)]
    with pytest.raises(ValueError, match="no path"):
        chain.sample(np.random.default_rng(0))


@given(seed=seeds)
def test_the_marked_moves_make_just_the_cheapest_paths(seed):
    first, steps = random_chain(seed, density=0.8)
    rng = np.random.default_rng(seed)
    prices = [rng.integers(0, 3, step.shape) for step in steps]
    moves = list(map(sparse, steps))
    costs = [price[m.source, m.target] for price, m in zip(prices, moves, strict=True)]
    kept = [np.zeros(step.shape) for step in steps]
    for matrix, m, mark in zip(kept, moves, cheapest_moves(first > 0, moves, costs), strict=True):
        matrix[m.source[mark], m.target[mark]] = 1
    totals = {
        path: sum(price[path[t], path[t + 1]] for t, price in enumerate(prices))
        for path in enumerated(first, steps)
    }
    cheapest = {path for path, total in totals.items() if total == min(totals.values())}
    assert set(enumerated(first, kept)) == cheapest
