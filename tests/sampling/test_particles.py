"""Thinning keeps distinct children, and each one's weight in expectation."""

import numpy as np
import pytest

from contrafact.sampling.particles import thin


def thinned(weights, room, uniform):
    kept, shares = np.empty(room, dtype=np.int64), np.empty(room)
    count = thin(np.array(weights, dtype=float), len(weights), uniform, kept, shares)
    return kept[:count], shares[:count]


def test_every_weight_is_kept_in_expectation():
    weights = np.random.default_rng(0).exponential(size=30) ** 4
    expected = np.zeros(len(weights))
    for uniform in (np.arange(2000) + 0.5) / 2000:
        kept, shares = thinned(weights, 8, uniform)
        assert len(set(kept)) == len(kept) <= 8
        expected[kept] += shares / 2000
    assert expected == pytest.approx(weights / weights.sum(), abs=1e-4)


def test_heavy_children_always_survive_unchanged():
    kept, shares = thinned([1, 90, 2, 3, 4], 3, 0.5)
    assert dict(zip(kept, shares, strict=True))[1] == pytest.approx(0.9)
    assert len(kept) == 3


def test_nothing_with_weight_is_lost_when_there_is_room():
    kept, shares = thinned([1, 0, 1e-6, 3], 10, 0.3)
    assert kept.tolist() == [0, 2, 3]
    assert shares == pytest.approx([0.25, 2.5e-7, 0.75], rel=1e-5)
