"""A new upper voice over a given lower one, held at three levels of strictness (Fig. 9).

The lower voice keeps its durations, and with them its `pitch`, its `scalestep` or nothing more
(`duration`). The upper voice has no rhythm to keep: a random walk takes any slices that fit inside
the lower notes. It rests only where the lower voice does.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from contrafact.analysis.viewpoints import scalestep
from contrafact.methods.padilla.duos import LOWER, REST, UPPER, Duo
from contrafact.methods.padilla.model import Model
from contrafact.methods.padilla.search import trial_order
from contrafact.sampling.backtracking import depth_first
from contrafact.score import Notes
from contrafact.support.arrays import Bools, Ints

LEVELS = ("pitch", "scalestep", "duration")
#: The walk is stuck once it has tried this many slices without getting further than before.
_PATIENCE = 2_000
_CHANCE_A_SEMITONE = 0.5


class Placed(NamedTuple):
    """A slice that ends at the tick `end`. A `fresh` one does not follow from the one before."""

    end: int
    length: int
    pair: int
    fresh: bool = False


class Descant:
    """Walks over the lower voice of `duo`, with `unit` ticks to a crotchet of the style."""

    def __init__(self, model: Model, notes: Notes, duo: Duo, unit: int, level: str) -> None:
        self.model, self.notes, self.unit, self.level = model, notes, unit, level
        self.cuts, self.given = duo.cuts, duo.notes[:, LOWER]
        ticks = np.append(model.table.crotchets, 0) * unit
        self.ticks = np.where(ticks % 1 == 0, ticks, 0).astype(np.int64)

    def walk(
        self, information: str, strict: bool, rng: np.random.Generator
    ) -> tuple[list[Placed], int | None]:
        """The slices, and the tick that the walk could not pass if it did not finish.

        Unless `strict`, a walk that is stuck starts afresh from the furthest point it reached.
        """
        path: list[Placed] = []
        while self._time(path) < self.cuts[-1]:
            path = self._furthest(path, information, rng)
            if self._time(path) < self.cuts[-1]:
                fresh = None if strict else self._afresh(path, rng)
                if fresh is None:
                    return path, self._time(path)
                path.append(fresh)
        return path, None

    def _furthest(
        self, path: list[Placed], information: str, rng: np.random.Generator
    ) -> list[Placed]:
        """The longest continuation found. What follows a slice does not depend on its past."""
        best, visited, patience = list(path), set(), _PATIENCE

        def options(path: list[Placed]) -> Iterator[Placed]:
            nonlocal patience
            if self._time(path) > self._time(best):
                best[:], patience = path, _PATIENCE
            for placed in self._successors(path, information, rng):
                if patience and placed not in visited:
                    visited.add(placed)
                    patience -= 1
                    yield placed

        finish = int(self.cuts[-1])
        budget = 2 * _PATIENCE * len(self.cuts)
        return (
            path if depth_first(options, lambda p: p[-1].end == finish, path, budget)[0] else best
        )

    def _time(self, path: list[Placed]) -> int:
        return path[-1].end if path else int(self.cuts[0])

    def _successors(
        self, path: list[Placed], information: str, rng: np.random.Generator
    ) -> Iterator[Placed]:
        model, time = self.model, self._time(path)
        if path:
            lengths, pairs, chances = model.successors(path[-1].length, path[-1].pair)
        else:
            lengths, pairs = np.nonzero(model.counts)
            chances = model.counts[lengths, pairs] / model.counts.sum()
        ticks = self.ticks[lengths]
        fits = (ticks > 0) & (ticks <= self._room(time)) & self._allowed(path, pairs)
        lengths, pairs, ticks = lengths[fits], pairs[fits], ticks[fits]
        for at in trial_order(chances[fits], information, rng):
            yield Placed(time + int(ticks[at]), int(lengths[at]), int(pairs[at]))

    def _afresh(self, path: list[Placed], rng: np.random.Generator) -> Placed | None:
        """A slice for the rest of the lower note: a common one, near to the last upper note."""
        model, time = self.model, self._time(path)
        chances = model.pair_chances * self._allowed(path, np.arange(model.size))
        upper = model.table.pitches[:, UPPER]
        if path and upper[path[-1].pair] != REST:
            chances = chances * _CHANCE_A_SEMITONE ** np.abs(upper - upper[path[-1].pair])
        if not chances.any():
            return None
        pair, room = int(rng.choice(model.size, p=chances / chances.sum())), self._room(time)
        return Placed(time + room, int(model.lengths(np.array([room / self.unit]))[0]), pair, True)

    def _room(self, time: int) -> int:
        return int(self.cuts[self.cuts.searchsorted(time, side="right")]) - time

    def _allowed(self, path: list[Placed], pairs: Ints) -> Bools:
        """Mark the pairs that the lower voice lets come next."""
        pitches, time = self.model.table.pitches, self._time(path)
        index = int(self.cuts.searchsorted(time, side="right")) - 1
        note, lower = self.given[index], pitches[pairs, LOWER]
        if note == REST:
            silent: Bools = lower == REST
            return silent
        allowed: Bools = (lower != REST) & (pitches[pairs, UPPER] != REST)
        if self.level == "pitch":
            allowed &= lower == self.notes.midi[note]
        elif time > self.notes.onset[note]:
            allowed &= lower == pitches[path[-1].pair, LOWER]
        elif self.level == "scalestep" and index and (before := self.given[index - 1]) != REST:
            steps = pitches[pairs, LOWER + 2] - pitches[path[-1].pair, LOWER + 2]
            wanted = self.notes.step[[note]] - self.notes.step[before]
            allowed &= scalestep(steps) == scalestep(wanted)
        return allowed
