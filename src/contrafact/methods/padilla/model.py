"""The zero- and first-order models of slices, and information content (sections IV.E and VI.A).

A slice is a *pair* of pitches and a duration, and a *move* is one slice followed by another. The
table lists them for a whole style, once. A model counts those of the pieces it is allowed.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from contrafact.methods.padilla.duos import REST, Duo, outer_lines, slice_duo
from contrafact.methods.style import Style
from contrafact.patterns.sequential import FEATURE_COUNT, feature_counts
from contrafact.score import Score
from contrafact.support.arrays import Array, Bools, Floats, Ints
from contrafact.support.errors import RequestError
from contrafact.support.progress import track

_VERSION = "padilla-1"
_PITCH_CODES = (256,) * 4
_PITCH_OFFSET = 32
#: The columns of a pair to blank, so as to silence neither voice, one of them, or both.
_SILENCED = np.array([[0, 0, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [1, 1, 1, 1]], dtype=bool)


class Table(NamedTuple):
    """Every slice of a style, in order, with its `pair`, `length`, `piece` and printed `bar`.

    `pair` indexes `pitches`, whose rows are as `Duo.pitches` gives them, and `length` indexes
    `crotchets`. `move` indexes `moves` with the move into the slice, or is -1 at the start of a
    piece. `moves` holds rising codes of (length before, length, pair before, pair). `features` has
    each piece's melodic feature counts.
    """

    pitches: Ints
    crotchets: Floats
    moves: Ints
    pair: Ints
    length: Ints
    piece: Ints
    bar: Ints
    move: Ints
    features: Ints

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """The range of each part of a move's code. The last length stands for any unknown one."""
        return (len(self.crotchets) + 1,) * 2 + (len(self.pitches),) * 2


def style_table(style: Style) -> Table:
    """The table of a style's pieces that have two voices or more."""

    def fit() -> dict[str, Array]:
        duos = {}
        for index, piece in enumerate(track(style.pieces, "Slicing outer voices", len(style))):
            if len(piece.notes) and all(map(len, lines := outer_lines(piece.notes))):
                duos[index] = slice_duo(piece, lines)
        if not duos:
            raise RequestError(
                f"The method padilla learns from two voices or more, and the pieces of "
                f"{style.name} have one. Use --method layers."
            )
        return tabulate(style.pieces, duos)._asdict()

    return Table(**style.fitted(_VERSION, fit))


def tabulate(pieces: Sequence[Score], duos: dict[int, Duo]) -> Table:
    """The table of some of the pieces, given their slices."""
    sliced = [(pieces[index], duo) for index, duo in duos.items()]
    rows = np.concatenate([duo.pitches(piece.notes) for piece, duo in sliced])
    seen, pair = np.unique(_pitch_codes(rows), return_inverse=True)
    # Each voice of each pair is also listed alone, for templates whose rests the style lacks.
    codes = np.unique([_pitch_codes(np.where(mask, REST, _pitches(seen))) for mask in _SILENCED])
    pair = codes.searchsorted(seen)[pair]
    lengths = np.concatenate([np.diff(duo.cuts) / piece.resolution for piece, duo in sliced])
    crotchets, length = np.unique(lengths, return_inverse=True)
    piece = np.repeat(list(duos), [len(duo.notes) for duo in duos.values()])
    bar = np.concatenate([p.bars.number[p.bars.index_at(duo.cuts[:-1])] for p, duo in sliced])
    features = np.zeros((len(pieces), FEATURE_COUNT), dtype=np.int64)
    features[list(duos)] = [feature_counts(piece) for piece, _ in sliced]

    move = np.full(len(pair), -1)
    table = Table(_pitches(codes), crotchets, move, pair, length, piece, bar, move, features)
    at = np.flatnonzero(piece[1:] == piece[:-1]) + 1
    parts = length[at - 1], length[at], pair[at - 1], pair[at]
    moves, move[at] = np.unique(np.ravel_multi_index(parts, table.shape), return_inverse=True)
    return table._replace(moves=moves)


def _pitch_codes(pitches: Ints) -> Ints:
    codes: Ints = np.ravel_multi_index(tuple(pitches.T + _PITCH_OFFSET), _PITCH_CODES, mode="clip")
    return codes


def _pitches(codes: Ints) -> Ints:
    pitches: Ints = np.column_stack(np.unravel_index(codes, _PITCH_CODES)) - _PITCH_OFFSET
    return pitches


class Links(NamedTuple):
    """Moves between pairs, in order of `source`, with their probabilities."""

    source: Ints
    target: Ints
    chance: Floats


class Model:
    """Counts of the slices and moves in the `allowed` pieces of a table."""

    def __init__(self, table: Table, allowed: Bools) -> None:
        self.table = table
        kept = np.flatnonzero(allowed[table.piece])
        lengths, _, self.size, _ = table.shape
        slices = table.length[kept] * self.size + table.pair[kept]
        #: How often each slice occurs, by length and pair.
        self.counts = np.bincount(slices, minlength=lengths * self.size).reshape(lengths, -1)
        self._kept = kept
        arrivals = kept[table.move[kept] >= 0]
        counts = np.bincount(table.move[arrivals], minlength=len(table.moves))
        example = np.zeros(len(table.moves), dtype=np.int64)
        example[table.move[arrivals]] = arrivals
        seen = counts > 0
        self._codes, self._counts, self._example = table.moves[seen], counts[seen], example[seen]
        before, self._length, source, target = np.unravel_index(self._codes, table.shape)
        self._origin = before * self.size + source
        totals = np.bincount(self._origin, self._counts)
        self._links = Links(source, target, self._counts / totals[self._origin])

    def lengths(self, crotchets: Floats) -> Ints:
        """The index of each duration; one past the last for those that the style lacks."""
        return _find(self.table.crotchets, crotchets)

    def pairs(self, pitches: Ints) -> Ints:
        """The index of each pair of pitches; one past the last for those that the style lacks."""
        return _find(_pitch_codes(self.table.pitches), _pitch_codes(pitches))

    def links(self, before: int, length: int) -> Links:
        """The moves from slices of one length to slices of another."""
        first = (before * self.table.shape[1] + length) * self.size**2
        begin, stop = self._codes.searchsorted((first, first + self.size**2))
        return Links._make(column[begin:stop] for column in self._links)

    def successors(self, length: int, pair: int) -> tuple[Ints, Ints, Floats]:
        """The lengths, pairs and probabilities of the slices that follow one slice."""
        at = np.flatnonzero(self._origin == length * self.size + pair)
        return self._length[at], self._links.target[at], self._links.chance[at]

    def successor_counts(self) -> Ints:
        """How many different slices follow each one, by length and pair."""
        return np.bincount(self._origin, minlength=self.counts.size).reshape(self.counts.shape)

    @cached_property
    def _pitch_moves(self) -> tuple[Ints, Ints, Array]:
        codes = self._links.source * self.size + self._links.target
        distinct, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
        return distinct, self._example[first], np.bincount(inverse, self._counts)

    @cached_property
    def pitch_links(self) -> Links:
        """The moves between pairs, whatever their lengths."""
        codes, _, counts = self._pitch_moves
        source, target = np.divmod(codes, self.size)
        return Links(source, target, counts / np.bincount(source, counts)[source])

    @cached_property
    def pair_chances(self) -> Floats:
        """The share of the slices that have each pair, or have it with a voice silenced."""
        counts, pitches = self.counts.sum(axis=0), self.table.pitches
        alone = [self.pairs(np.where(mask, REST, pitches)) for mask in _SILENCED[1:]]
        spare = np.bincount(np.concatenate(alone), np.tile(counts, len(alone)), self.size) > 0
        chances: Floats = np.maximum(counts, spare) / counts.sum()
        return chances

    def _move_index(self, lengths: Ints, pairs: Ints) -> Ints:
        parts = lengths[:-1], lengths[1:], pairs[:-1], pairs[1:]
        index = _find(self._codes, np.ravel_multi_index(parts, self.table.shape, mode="clip"))
        index[np.maximum(pairs[:-1], pairs[1:]) == self.size] = len(self._codes)
        return index

    def examples(self, lengths: Ints, pairs: Ints) -> Ints:
        """For each slice of a path, a slice of the table that it could have come from, or -1.

        That is one reached by the same move if possible, or else by the same move of pitch.
        """
        found = self._slice_examples[lengths, pairs]
        index = self._move_index(lengths, pairs)
        seen = index < len(self._codes)
        if not seen.all():
            codes, example, _ = self._pitch_moves
            loose = np.append(example, -1)[_find(codes, pairs[:-1] * self.size + pairs[1:])]
            found[1:] = np.where(loose >= 0, loose, found[1:])
        found[1:][seen] = self._example[index[seen]]
        return found

    @cached_property
    def _slice_examples(self) -> Ints:
        """By length and pair, one such slice, or else one of that pair at another length."""
        lengths, pairs = self.table.length[self._kept], self.table.pair[self._kept]
        any_length = np.full(self.size, -1)
        any_length[pairs] = self._kept
        examples = np.tile(any_length, (len(self.counts), 1))
        examples[lengths, pairs] = self._kept
        return examples

    def information(self, score: Score, duo: Duo | None = None) -> tuple[float, float]:
        """The zero- and first-order information content of the outer voices, in bits a slice.

        The second is the paper's equation 7. Either is infinite for music the model cannot make.
        """
        duo = duo or slice_duo(score, outer_lines(score.notes))
        lengths = self.lengths(np.diff(duo.cuts) / score.resolution)
        pairs = self.pairs(duo.pitches(score.notes))
        zero = np.pad(self.counts, ((0, 0), (0, 1)))[lengths, pairs] / self.counts.sum()
        first = np.append(self._links.chance, 0)[self._move_index(lengths, pairs)]
        with np.errstate(divide="ignore"):
            return float(-np.log2(zero).mean()), float(-np.log2(first).sum() / len(pairs))


def _find(rising: Array, values: Array) -> Ints:
    """The index of each value, or the length of `rising` for those that are not there."""
    if not len(rising):
        return np.zeros(len(values), dtype=np.int64)
    index = rising.searchsorted(values)
    return np.where(rising.take(index, mode="clip") == values, index, len(rising))
