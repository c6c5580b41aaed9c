"""Phrases of a style that stand in for a template: in a described form, and in a sketch's gaps."""

from typing import NamedTuple

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.passage import CADENCE_NAMES
from contrafact.methods.layers.style_index import StyleIndex
from contrafact.score import Key, Metre
from contrafact.support.arrays import Array, Bools, Floats, Ints
from contrafact.support.errors import RequestError

_MAX_PHRASE_BARS = 8
_PERFECT, _HALF = CADENCE_NAMES.index("perfect authentic"), CADENCE_NAMES.index("half")


class StyleBars(NamedTuple):
    """Bars of the style, each with its first cell, time scale and transposition in fifths."""

    cells: Ints
    scales: Floats
    shifts: Ints


class PhraseSampler:
    """Samples phrases in `metre` from the `allowed` pieces of `index`, avoiding repeats."""

    def __init__(
        self, index: StyleIndex, allowed: Bools, metre: Metre, rng: np.random.Generator
    ) -> None:
        self.index, self.metre, self.rng = index, metre, rng
        scales = index.get_time_scales(metre, allowed)
        self.cells = np.flatnonzero((index.table.cells["part"] == 0) & (scales > 0))
        self.scales, self.bars = scales[self.cells], index.table.cells[self.cells]
        self.keys = index.first_beats[self.cells]
        self.is_whole = (self.bars["begin"] == 0) & (
            self.bars["end"] * self.scales == min(metre.crotchets * r.TICKS, r.MAX_POSITION)
        )
        self.use_counts = np.zeros(len(self.cells))

    def get_densities(self) -> Floats:
        """Return `log1p` of the number of melody onsets in each whole bar."""
        densities: Floats = np.log1p(self.bars["counts"][self.is_whole, r.ONSETS])
        return densities

    def sample(self, bar_count: int, key: Key, density: float | None, *, closes: bool) -> StyleBars:
        """Return `bar_count` bars of phrases in `key`. With `closes`, they end on its tonic.

        `density` is the requested mean of `get_densities`, if there is one.
        """
        phrase_count = -(-bar_count // _MAX_PHRASE_BARS)
        lengths = bar_count // phrase_count + (np.arange(phrase_count) < bar_count % phrase_count)
        phrases = [
            phrase
            for number, length in enumerate(lengths.tolist(), 1)
            for phrase in self._sample_phrase(
                length, key, density, closes and number == phrase_count
            )
        ]
        rows = np.concatenate(phrases)
        tonics = np.repeat(
            [self.keys["tonic"][phrase[-1]] for phrase in phrases], [*map(len, phrases)]
        )
        return StyleBars(self.cells[rows], self.scales[rows], key.tonic - tonics)

    def _sample_phrase(
        self, length: int, key: Key, density: float | None, closes: bool
    ) -> list[Ints]:
        def sum_windows(values: Array) -> Array:
            return np.convolve(values, np.ones(length))[: len(values)]

        bars, keys = self.bars, self.keys
        is_valid = (sum_windows(self.is_whole) == length) & (bars["bar"] >= length - 1)
        if not is_valid.any():
            if length == 1:
                raise RequestError(f"The style has no whole bar in {self.metre}. Add pieces to it.")
            first_half = self._sample_phrase(length // 2, key, density, False)
            return first_half + self._sample_phrase(length - length // 2, key, density, closes)
        first = np.maximum(np.arange(len(bars)) - length + 1, 0)
        cadence = np.where(bars["bars_to_cadence"] == 0, bars["cadence"], 0)
        costs = 6.0 * (keys["minor"] != key.minor) + 3.0 * (keys["tonic"][first] != keys["tonic"])
        costs += 4.0 * (cadence == 0) + 3.0 * (bars["phrase_bar"][first] != 1)
        costs += 4.0 * (cadence != _PERFECT) if closes else 1.0 * (cadence != _HALF)
        costs += 1.5 * ~np.isin(keys["root"][first] - keys["tonic"][first], (0, 1))
        costs += 0.3 * sum_windows(np.diff(keys["tonic"], prepend=0) != 0)
        costs += (
            2.0 * sum_windows(bars["counts"][:, r.ONSETS] == 0)
            + 3.0 * sum_windows(self.use_counts) / length
        )
        costs += 0.1 * sum_windows(bars["counts"][:, r.NOTES] - bars["counts"][:, r.ONSETS])
        if density is not None:
            costs += 6.0 * np.abs(
                sum_windows(np.log1p(bars["counts"][:, r.ONSETS])) / length - density
            )
        costs = costs.round(6) - 0.5 * self.rng.gumbel(size=len(costs))
        last = int(np.where(is_valid, costs, np.inf).argmin())
        rows = np.arange(last - length + 1, last + 1)
        self.use_counts[rows] += 1
        return [rows]
