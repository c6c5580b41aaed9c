"""Search until the copying guard is met, rewriting only the cells that it refuses."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from contrafact.methods.composition import Composition
from contrafact.methods.guard import Breach, Guard, guarded
from contrafact.methods.layers import records as r
from contrafact.methods.layers.candidates import Origin
from contrafact.methods.layers.constraints import create_penalties
from contrafact.methods.layers.exemplars import ExemplarFinder
from contrafact.methods.layers.passage import convert_notes, find_bars
from contrafact.methods.layers.search import BeamSearch, SearchResult
from contrafact.methods.layers.settings import SearchSettings
from contrafact.methods.layers.task import Task
from contrafact.score import Score
from contrafact.support.arrays import Bools, Ints

_MAX_ATTEMPTS = 12
#: The penalty, in nats, for writing a copied note again.
_COPY_PENALTY = 3.0


class GuardedSearch:
    """The search for one piece. `build_score` turns a result into the score that the guard sees."""

    def __init__(
        self,
        task: Task,
        finder: ExemplarFinder,
        settings: SearchSettings,
        build_score: Callable[[SearchResult], Score],
        rng: np.random.Generator,
    ) -> None:
        self.task = replace(task, penalties=dict(task.penalties))
        self.finder, self.settings, self.build_score, self.rng = finder, settings, build_score, rng
        self.result = BeamSearch(task, finder, settings, rng).run()

    def finish(
        self, guard: Guard | None, mark_given: Callable[[Score], Bools] | None = None
    ) -> Score:
        """Return the score of a `result` that passes `guard`, or raise `SearchError`."""
        piece = Composition(self.build_score(self.result))
        if guard is None:
            return piece.score
        composer = guarded(
            lambda _: piece,
            guard,
            redo=self._rewrite_cells,
            given=mark_given,
            attempts=_MAX_ATTEMPTS,
        )
        return composer(self.rng).score

    def _rewrite_cells(
        self, piece: Composition, breaches: Sequence[Breach], rng: np.random.Generator
    ) -> Composition:
        task, (table, choices) = self.task, self.result
        is_free = np.zeros(len(task.cells), bool)
        for breach in breaches:
            is_free[self._penalise_copy(piece.score, breach, is_free)] = True
        is_derived = (
            task.is_free
            & (task.cells["reference"] >= 0)
            & (task.cells["similarity"][:, r.DIATONIC] > r.VARIED)
        )
        for index in np.flatnonzero(is_derived).tolist():
            is_free[index] |= is_free[task.cells["reference"][index]]
        cells, rules = task.cells.copy(), task.rules.copy()
        has_next = is_free & (cells["next"] >= 0)
        following = cells["next"][has_next]
        is_known = ~is_free[following] & (np.diff(table.bounds)[following] > 0)
        cells["next_pitch"][np.flatnonzero(has_next)[is_known]] = table.notes["midi"][
            table.bounds[following[is_known]]
        ]
        repair = replace(task, given=table._replace(cells=cells), is_free=is_free, rules=rules)
        result = BeamSearch(repair, self.finder, self.settings, rng).run()
        self.result = result._replace(choices=np.where(is_free, result.choices, choices))
        return Composition(self.build_score(self.result))

    def _penalise_copy(self, score: Score, breach: Breach, is_chosen: Bools) -> Ints:
        """Penalise enough notes of `breach` to end it, and return the cells to rewrite.

        A literal repeat is traced to the cell that it repeats. Cells in `is_chosen` are preferred.
        """
        task, (table, choices) = self.task, self.result
        notes = convert_notes(score.notes[np.array(sorted(breach.notes), int)], score.resolution)
        first_cells = find_bars(task.bars, notes["onset"]) * task.part_count
        copies: dict[int, list[tuple[int, int]]] = {}
        for note, first in zip(notes, first_cells.tolist(), strict=True):
            for index in range(first, first + task.part_count):
                own = table.get_notes(index)
                if ((own["onset"] == note["onset"]) & (own["midi"] == note["midi"])).any():
                    position = note["onset"] - task.cells["downbeat"][index]
                    while choices["origin"][index] == Origin.REPEAT:
                        index = task.cells["reference"][index]
                    if task.is_free[index]:
                        copies.setdefault(int(index), []).append((position, note["midi"]))
        chosen, remaining = [], 2 * breach.excess + 1
        priorities = {
            index: len(own) * (1 + is_chosen[index]) * self.rng.uniform(0.5, 1)
            for index, own in copies.items()
        }
        for index in sorted(copies, key=lambda index: -priorities[index]):
            if remaining > 0:
                copied = np.zeros(len(copies[index]), r.NOTE)
                copied["onset"], copied["midi"] = np.transpose(copies[index])
                task.add_penalties(index, create_penalties(copied, 0, _COPY_PENALTY))
                chosen.append(index)
                remaining -= len(copied)
        return np.array(chosen, np.int64)
