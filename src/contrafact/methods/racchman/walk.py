"""The constrained random walk, forward or backward, with backtracking (Definition 10)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from contrafact.methods.racchman.constraints import Monitor
from contrafact.methods.racchman.realisation import Node, beside
from contrafact.methods.racchman.segments import Pitch
from contrafact.methods.racchman.transitions import Transitions
from contrafact.sampling.backtracking import depth_first

DEAD_END = "states that nothing follows in the style"
#: A walk that has not finished in this many steps a bar starts again.
_STEPS_PER_BAR = 150
_LEAST_STEPS = 300
#: The search gives up after this many walks; it tries harder once it knows that a path exists.
_RESTARTS, _RESTARTS_ONCE_FOUND = 24, 96


class Opening(NamedTuple):
    """How a walk may start: with one of `segments`, placed at `time` on `origin`.

    A `given` chord belongs to music that is already finished, so it is not tested.
    """

    segments: Sequence[int]
    time: int
    origin: Pitch
    given: bool = False


class Walk:
    """Draws paths from an opening up to, or back to, the time `goal`.

    After a failure, `furthest` is the time that the search could not pass, and `faults` counts
    what stopped it there.
    """

    def __init__(
        self, model: Transitions, monitor: Monitor, opening: Opening, goal: int, random: Random
    ) -> None:
        self.model = model
        self.monitor = monitor
        self.opening = opening
        self.goal = goal
        self.random = random
        self.sign = -1 if monitor.backward else 1
        self.furthest = opening.time
        self.faults: Counter[str] = Counter()
        self._listed = list(opening.segments)

    def draw(self, count: int) -> list[list[Node]]:
        """`count` paths, each in order of time; none if the search for one is used up."""
        length = abs(self.goal - self.opening.time)
        budget = _LEAST_STEPS + _STEPS_PER_BAR * length // self.model.bar
        paths: list[list[Node]] = []
        restarts = _RESTARTS
        while len(paths) < count:
            if not restarts or not self._listed:
                return []
            path: list[Node] = []
            if depth_first(self._options, self._finished, path, budget)[0]:
                paths.append(path[:: self.sign])
                restarts = _RESTARTS_ONCE_FOUND
            else:
                restarts -= 1
        return paths

    def _finished(self, path: list[Node]) -> bool:
        return self.sign * (path[-1].time - self.goal) >= 0

    def _options(self, path: list[Node]) -> Iterator[Node]:
        return self._continuations(path) if path else self._openings()

    def _openings(self) -> Iterator[Node]:
        """Draw `c_term` first states. One that is refused is struck off, and uses up no draw."""
        opening, listed = self.opening, self._listed
        draws = self.monitor.parameters.c_term
        while draws and listed:
            at = int(self.random.random() * len(listed))
            node = Node(self.model.segments[listed[at]], opening.time, opening.origin)
            if opening.given:
                self.monitor.record([], node)
            elif fault := self.monitor.fault([], node):
                self._note([], fault)
                del listed[at]
                continue
            draws -= 1
            yield node

    def _continuations(self, path: list[Node]) -> Iterator[Node]:
        """Draw `c_term` times with replacement; a node that is later discarded uses up a draw."""
        model, monitor, last = self.model, self.monitor, path[-1]
        listed, distinct = model.neighbours(last.segment.state, monitor.backward)
        if not listed:
            self._note(path, DEAD_END)
            return
        tried, draw, count = set(), self.random.random, len(listed)
        segments, bar, backward = model.segments, model.bar, monitor.backward
        for _ in range(monitor.parameters.c_term):
            index = listed[int(draw() * count)]
            if index in tried:  # It has failed here once, so the draw is spent without a search.
                continue
            tried.add(index)
            node = beside(last, segments[index], bar, backward)
            fault = monitor.fault(path, node)
            if fault is None:
                yield node
            elif self.sign * (last.time - self.furthest) >= 0:
                self._note(path, fault)
            if len(tried) == distinct:
                return

    def _note(self, path: list[Node], fault: str) -> None:
        time = path[-1].time if path else self.opening.time
        if self.sign * (time - self.furthest) > 0:
            self.furthest = time
            self.faults.clear()
        if time == self.furthest:
            self.faults[fault] += 1
