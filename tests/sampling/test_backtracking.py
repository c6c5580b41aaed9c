import numpy as np

from contrafact.sampling.backtracking import by_regions, depth_first


def queens(size):
    def options(path):
        for column in range(size):
            if all(abs(column - c) not in (0, len(path) - row) for row, c in enumerate(path)):
                yield column

    return options


def test_depth_first_finds_the_first_solution():
    path = []
    assert depth_first(queens(8), lambda path: len(path) == 8, path, 10_000)[0]
    assert path == [0, 4, 7, 5, 2, 6, 1, 3]


def test_a_failed_search_leaves_the_given_nodes():
    path = [0]
    finished, steps = depth_first(queens(4), lambda path: len(path) == 4, path, 10_000)
    assert (finished, path) == (False, [0])
    assert steps < 20


def test_the_budget_is_kept():
    path = []
    assert depth_first(queens(8), lambda path: len(path) == 8, path, 30) == (False, 30)
    assert path == []


def test_a_failed_region_has_earlier_ones_done_again():
    rng = np.random.default_rng(0)

    def options(path):
        stuck = len(path) == 6 and path[0] != 4
        return iter([] if stuck else rng.permutation(5).tolist())

    path, _ = by_regions(options, [2, 4, 6, 8], rng, 100_000)
    assert len(path) == 8
    assert path[0] == 4


def test_the_region_that_cannot_be_passed_is_reported():
    def options(path):
        return iter([0, 1] if len(path) < 5 else [])

    assert by_regions(options, [2, 4, 6, 8], np.random.default_rng(0), 500) == ([], 2)
