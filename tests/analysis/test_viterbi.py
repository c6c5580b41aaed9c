from itertools import pairwise, product

import numpy as np
import pytest

from contrafact.analysis.viterbi import cheapest_path


@pytest.mark.parametrize("length", [1, 2, 6])
def test_the_path_is_the_cheapest_of_all(length):
    rng = np.random.default_rng(length)
    costs, changes = rng.random((length, 3)), list(rng.random((length - 1, 3, 3)))

    def total(path):
        moves = (change[move] for change, move in zip(changes, pairwise(path), strict=True))
        return costs[range(length), path].sum() + sum(moves)

    assert tuple(cheapest_path(costs, changes)) == min(product(range(3), repeat=length), key=total)
