"""Exemplars: bars of the style that a cell with a new idea is modelled on."""

from typing import NamedTuple

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.decoding import MAX_CELL_NOTES
from contrafact.methods.layers.progressions import ProgressionModel
from contrafact.methods.layers.records import UNSET, Record
from contrafact.methods.layers.style_index import StyleIndex
from contrafact.score import Metre
from contrafact.support.arrays import Array, Bools, Floats, Ints, run_starts

#: The weight of each event count in the distance between two cells.
_COUNT_WEIGHTS = np.array([4, 2, 1.4, 1.4, 2, 2, 1.4, 1.4, 1.4, 0.6, 0.6, 1, 0, 0, 0, 0])
#: The cell that follows the previous exemplar in its piece is this much nearer.
_CONTINUATION_BONUS = 1.0
_START_DISTANCE = 6.0
_SHORTLIST_LENGTH, _NOISE = 24, 0.5
_POOL_FIELDS = ("part", "part_count", "numerator", "denominator", "begin", "end")


class ExemplarPool(NamedTuple):
    """The style's cells for one part and bar length, with a time scale and features for each."""

    cells: Ints
    scales: Floats
    features: Array
    rhythms: Floats
    starts_late: Bools


class ExemplarFinder:
    """Finds cells in the `allowed` pieces of `index`. `metre` is that of most bars of the task."""

    def __init__(self, index: StyleIndex, allowed: Bools, metre: Metre) -> None:
        self.index, self.allowed, self.metre = index, allowed, metre
        self._scales = index.get_time_scales(metre, allowed)
        self.progressions = ProgressionModel(index, self._scales)
        self._pools: dict[tuple[int, ...], ExemplarPool] = {}

    def get_pool(self, cell: Record) -> ExemplarPool:
        """Return the style's cells that have the role and the length of `cell`."""
        key = tuple(int(cell[name]) for name in _POOL_FIELDS)
        if key not in self._pools:
            part, part_count, numerator, denominator, begin, end = key
            cells, scales = self.index.table.cells, self._scales
            if Metre(numerator, denominator) != self.metre:
                scales = (
                    1.0 * (cells["numerator"] == numerator) * (cells["denominator"] == denominator)
                )
            note_counts = cells["counts"][:, r.NOTES]
            is_match = self.index.select_role(self.allowed, part, part_count)
            is_match &= (scales * cells["begin"] == begin) & (scales * cells["end"] == end)
            chosen = np.flatnonzero(is_match & (note_counts > 0) & (note_counts <= MAX_CELL_NOTES))
            features = _describe_cells(cells[chosen], self.index.first_beats["minor"][chosen])
            owners, notes = self.index.get_notes(chosen)
            positions = (notes["onset"] - cells["downbeat"][chosen][owners]) * scales[chosen][
                owners
            ]
            hashes = _hash_positions(positions) * (run_starts(owners) | run_starts(positions))
            rhythms = np.bincount(owners, hashes, len(chosen))
            self._pools[key] = ExemplarPool(
                chosen, scales[chosen], features, rhythms, positions[run_starts(owners)] > begin
            )
        return self._pools[key]

    def sample(
        self,
        cells: Array,
        beats: Array,
        previous: int,
        rhythm: Array | None,
        starts_late: bool,
        rng: np.random.Generator,
    ) -> tuple[Ints, Floats, Floats]:
        """Return cells of the style near the one cell in `cells`, their time scales and distances.

        `previous` is the exemplar of the bar before, or -1. `rhythm` prescribes the positions of
        their onsets, and `starts_late` prefers those with no onset at the start of the bar.
        """
        pool = self.get_pool(cells[0])
        target = _describe_cells(cells, beats["minor"][cells["first_beat"]])[0]
        is_set = ~np.isnan(target)
        distances = np.abs(pool.features[:, is_set] - target[is_set]).sum(axis=1).round(6)
        distances += _START_DISTANCE * (pool.starts_late != starts_late)
        if previous >= 0:
            following = previous + self.index.table.cells["part_count"][previous]
            distances -= _CONTINUATION_BONUS * (pool.cells == following)
        if rhythm is not None:
            distances[pool.rhythms != _hash_positions(np.unique(rhythm)).sum()] = np.inf
        best = np.argsort(distances - _NOISE * rng.gumbel(size=len(distances)))[:_SHORTLIST_LENGTH]
        best = best[np.isfinite(distances[best])]
        return pool.cells[best], pool.scales[best], distances[best]


def _hash_positions(positions: Array) -> Ints:
    """Return numbers whose sum identifies a set of `positions`."""
    hashes: Ints = (positions.astype(np.int64) + 7919) ** 4 % 1_000_000_007
    return hashes


def _describe_cells(cells: Array, is_minor: Array) -> Array:
    """Return features whose absolute differences sum to a distance; NaN where `UNSET`."""
    counts, register, compass = (
        np.where(cells[name] == UNSET, np.nan, cells[name])
        for name in ("counts", "register", "compass")
    )
    columns = [
        np.sqrt(counts + 1) * _COUNT_WEIGHTS,
        register / 12,
        compass / 8,
        np.where(cells["silence"] == UNSET, np.nan, 2 * cells["silence"] / cells["beat_length"]),
        3 * np.sign(counts[:, r.TIES]),
        0.7 * np.minimum(cells["bars_to_cadence"], 2),
        0.5 * (cells["phrase_bar"] == 1),
        0.3 * is_minor,
    ]
    return np.column_stack(columns)
