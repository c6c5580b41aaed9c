"""Depth-first search within a budget of steps, alone or region by region.

The caller says how to go on from a path with an iterator of next nodes. When the iterator runs
out, the path's last node is discarded and the iterator that gave it is asked again. So the order
of the options, and how many tries a position gets, are the caller's to choose.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

#: Given the path so far, which it must not change, yields the nodes that may come next.
type Options[T] = Callable[[list[T]], Iterator[T]]

_STEPS_PER_NODE = 100
_FAILURES_PER_EXTRA_REGION = 10


def depth_first[T](
    options: Options[T], finished: Callable[[list[T]], bool], path: list[T], budget: int
) -> tuple[bool, int]:
    """Extend `path` in place until it is `finished`; return whether it is, and the steps taken.

    A step adds or discards a node. The nodes given are never discarded, and on failure they are
    all that is left.
    """
    given = len(path)
    stack = [options(path)]
    steps = 0
    while stack and steps < budget:
        steps += 1
        node = next(stack[-1], None)
        if node is None:
            stack.pop()
            del path[given + max(len(stack) - 1, 0) :]
            continue
        path.append(node)
        if finished(path):
            return True, steps
        stack.append(options(path))
    del path[given:]
    return False, steps


def by_regions[T](
    options: Options[T], stops: Sequence[int], rng: np.random.Generator, budget: int
) -> tuple[list[T], int]:
    """Padilla and Conklin's double backtracking, over regions that end at the lengths `stops`.

    Each region is searched depth first. When one fails, some whole regions before it are done
    again: more of them, the more often the search has failed without getting any further.
    Returns the path, which is empty if the budget ran out, and the furthest region tried.
    """
    path: list[T] = []
    starts = [0, *stops]
    region = furthest = failures = 0
    while region < len(stops):
        if budget <= 0:
            return [], furthest
        allowance = _STEPS_PER_NODE * (stops[region] - starts[region])
        done, steps = depth_first(options, _reaches(stops[region]), path, allowance)
        budget -= steps
        if done:
            region += 1
            if region > furthest:
                furthest, failures = region, 0
        else:
            failures += 1
            back = int(rng.integers(1, 2 + failures // _FAILURES_PER_EXTRA_REGION))
            region = max(region - back, 0)
            del path[starts[region] :]
    return path, furthest


def _reaches(length: int) -> Callable[[Sequence[object]], bool]:
    return lambda path: len(path) == length
