"""The chord patterns of a style's bars, and the statistics of what follows what."""

from typing import NamedTuple

import numpy as np

from contrafact.analysis.chords import QUALITIES
from contrafact.methods.layers.style_index import StyleIndex
from contrafact.support.arrays import Array, Bools, Floats, Ints, last_reached

#: The rows of a chord array. Roots and passing tonics are in fifths above the local tonic.
ROOT, QUALITY, BASS, PASSING_TONIC, PASSING_MINOR = range(5)
_STATE_COUNT = 12 * len(QUALITIES)
#: Pseudo-counts that pull each association towards independence.
_SMOOTHING = 0.15


class ChordPatterns(NamedTuple):
    """Distinct bars, as `chords[field, pattern, beat]`, and the surprisal of each."""

    chords: Ints
    costs: Floats


class ProgressionModel:
    """Counts over the cells of `index` whose time scale in `scales` is positive."""

    def __init__(self, index: StyleIndex, scales: Floats) -> None:
        cells, self._beats = index.table.cells, index.table.beats
        chosen = np.flatnonzero((cells["part"] == 0) & (scales > 0))
        beat_pieces = np.searchsorted(
            np.unique(index.beat_offsets), np.arange(len(self._beats)), side="right"
        )
        self._beat_times = beat_pieces << 32 | self._beats["onset"].astype(np.int64) + 2**31
        pieces = beat_pieces[index.beat_offsets[chosen]]
        self._downbeats = pieces << 32 | cells["downbeat"][chosen].astype(np.int64) + 2**31
        self._bars, self._scales, self._keys = (
            cells[chosen],
            scales[chosen],
            index.first_beats[chosen],
        )
        self._patterns: dict[tuple[int, ...], ChordPatterns] = {}

        follows = np.flatnonzero(np.diff(self._bars["bar"]) == 1) + 1
        first = index.beat_offsets[chosen[follows]] + self._bars["first_beat"][follows]
        tonics = self._keys["tonic"][follows]
        before, after = (self._get_chords(beats, tonics) for beats in (first - 1, first))
        moves = (after[ROOT] - before[ROOT]) % 12
        counts = np.bincount(
            _encode_functions(before) * 12 + moves, minlength=24 * len(QUALITIES)
        ).reshape(-1, 12)
        smoothed = counts + 12 * (counts.sum(axis=0) + 1) / (counts.sum() + 12)
        self._move_costs = -0.5 * np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
        modes = self._keys["minor"][follows]
        self._chord_costs, self._bass_costs = (
            [
                _measure_association(encode(before)[m], encode(after)[m])
                for m in (modes == 0, modes == 1)
            ]
            for encode in (_encode_chords, _encode_basses)
        )

    def get_patterns(self, positions: Ints, minor: int) -> ChordPatterns:
        """Return the chords that the style's bars in a mode have at some `positions`."""
        key = (minor, *positions.tolist())
        if key not in self._patterns:
            own = (positions / self._scales[:, None]).astype(np.int64)
            is_match: Bools = (own[:, 0] >= self._bars["begin"]) & (own[:, -1] < self._bars["end"])
            is_match &= self._keys["minor"] == minor
            beats = last_reached(self._beat_times, (self._downbeats[:, None] + own)[is_match])
            chords = self._get_chords(beats, self._keys["tonic"][is_match, None])
            chords, counts = np.unique(chords, axis=1, return_counts=True)
            self._patterns[key] = ChordPatterns(chords, -np.log(counts))
        return self._patterns[key]

    def get_transition_costs(self, before: Ints, after: Ints, minor: int) -> Floats:
        """Return the cost of each chord `after` a barline, for each chord `before` it."""
        costs: Floats = self._chord_costs[minor][
            np.ix_(_encode_chords(before), _encode_chords(after))
        ]
        moves = (after[ROOT] - before[ROOT][:, None]) % 12
        costs += self._move_costs[_encode_functions(before)[:, None], moves]
        costs += (
            0.5 * self._bass_costs[minor][np.ix_(_encode_basses(before), _encode_basses(after))]
        )
        return costs

    def _get_chords(self, indices: Ints, tonics: Array) -> Ints:
        return get_relative_chords(self._beats[indices], tonics)


def get_relative_chords(beats: Array, tonics: Array | int) -> Ints:
    """Return the chord array of `beats`, in the keys of `tonics`."""
    roots, passing = ((beats[name] - tonics + 6) % 12 - 6 for name in ("root", "passing_tonic"))
    roots += 12 * (beats["root"] - tonics >= 6) * (roots < -2)
    return np.array(
        [roots, beats["quality"], beats["bass"], passing, beats["passing_minor"]], np.int64
    )


def _encode_chords(chords: Ints) -> Ints:
    states: Ints = chords[ROOT] % 12 * len(QUALITIES) + chords[QUALITY]
    return states


def _encode_functions(chords: Ints) -> Ints:
    states: Ints = 2 * chords[QUALITY] + (chords[ROOT] % 12 == 1)
    return states


def _encode_basses(chords: Ints) -> Ints:
    states: Ints = (chords[ROOT] + chords[BASS]) % 12 * 2 + (chords[BASS] != 0)
    return states


def _measure_association(before: Ints, after: Ints) -> Floats:
    """Return the negative smoothed mutual information of each pair of states, in nats."""
    size = _STATE_COUNT
    counts = np.bincount(before * size + after, minlength=size * size).reshape(size, size)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(len(before), 1)
    costs: Floats = np.log((expected + _SMOOTHING) / (counts + _SMOOTHING))
    return costs
