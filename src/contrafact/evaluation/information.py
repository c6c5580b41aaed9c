"""Information content: how surprising each slice of a score is to a model of a style.

Padilla and Conklin (2018) predict a slice's outer pitches and length from the slice before, which
gives an unseen slice no probability at all. Here a slice is four things in turn: the move of the
bass, the intervals over it, the move of the top note and the length. Each is predicted from ever
shorter contexts, blended by Witten and Bell's rule down to a uniform choice, so that any score has
a finite figure, the same in every key.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from contrafact.analysis.features_sounding import GRID, Sounding, average, combined
from contrafact.methods.style import Style, Tables
from contrafact.score import Score
from contrafact.support.arrays import Array, Bools, Floats, Ints, last_marked
from contrafact.support.progress import track

_VERSION = "information-1"
_WIDEST_MOVE, _LONGEST_SLICE = 24, 8 * GRID
#: How many values each of the four things can take.
_ALPHABETS = (2 * _WIDEST_MOVE + 1, 2049, 2 * _WIDEST_MOVE + 1, _LONGEST_SLICE + 1)
#: One work in so many is held out, to measure the composer's own figure.
_HELD_OUT_EVERY = 8
_UNUSUAL_QUANTILE = 0.99


class Information(NamedTuple):
    """Mean bits a slice, over the score and in each of its whole bars.

    `own` is the mean for held-out works of the style, and 99% of their bars are within
    `own_bar_limit`. Both are None for a style of one work.
    """

    bits: float
    bars: Floats
    own: float | None
    own_bar_limit: float | None


def _slices(score: Score) -> tuple[Ints, Ints]:
    """The bar of each slice, and rows of its features and those of the slice before."""
    passage = Sounding(score, with_pickup=True)
    cuts, heard = passage.slices.cuts, passage.slices.sizes > 0
    latest = last_marked(heard)
    low, high = passage.lowest[latest], passage.highest[latest]
    bass, top = (np.diff(x, prepend=x[0]).clip(-_WIDEST_MOVE, _WIDEST_MOVE) for x in (low, high))
    length = np.minimum(passage.on_grid(np.diff(cuts)), _LONGEST_SLICE)
    events = np.array([bass, passage.chords, top, length])
    place = passage.on_grid(passage.bars.position(cuts[:-1]))
    before = np.pad(events[:, :-1], ((0, 0), (1, 0)))
    rows = np.vstack([events, before, place, (high - top - low) % 12])
    return passage.bars.index_at(cuts[:-1]), rows


def _contexts(rows: Ints) -> Iterator[tuple[int, list[Ints]]]:
    """Each of the four things, with its contexts from the shortest."""
    bass, chord, _, _, last_bass, last_chord, last_top, last_length, place, top_over_bass = rows
    growing = (
        [last_chord, last_bass],
        [bass % 12, last_chord],
        [combined(top_over_bass, chord), last_top],
        [place, last_length],
    )
    for thing, columns in enumerate(growing):
        yield thing, [np.zeros_like(bass), columns[0], combined(*columns)]


def _count(pieces: Sequence[Ints]) -> dict[str, Array]:
    rows, tables = np.hstack(pieces), {}
    for thing, contexts in _contexts(rows):
        for order, context in enumerate(contexts):
            pairs, first, counts = np.unique(
                combined(context, rows[thing]), return_index=True, return_counts=True
            )
            seen, owner, kinds = np.unique(context[first], return_inverse=True, return_counts=True)
            totals = np.bincount(owner, counts).astype(np.int64)
            tables[f"pairs{thing}{order}"] = np.array([pairs, counts])
            tables[f"contexts{thing}{order}"] = np.array([seen, totals, kinds])
    return tables


def _look_up(table: Ints, keys: Ints) -> Ints:
    """The columns of a table under each key of its sorted first row; 0 where there is none."""
    at = np.minimum(np.searchsorted(table[0], keys), table.shape[1] - 1)
    columns: Ints = table[1:, at] * (table[0, at] == keys)
    return columns


def _bits(tables: Tables, rows: Ints) -> Floats:
    bits = np.zeros(rows.shape[1])
    for thing, contexts in _contexts(rows):
        chance = np.full(len(bits), 1 / _ALPHABETS[thing])
        for order, context in enumerate(contexts):
            (count,) = _look_up(tables[f"pairs{thing}{order}"], combined(context, rows[thing]))
            total, kinds = _look_up(tables[f"contexts{thing}{order}"], context)
            kinds = np.maximum(kinds, 1)
            chance = (count + kinds * chance) / (total + kinds)
        bits -= np.log2(chance)
    return bits


def _by_bar(bar: Ints, bits: Floats) -> Floats:
    """A bar in which no slice starts has 0."""
    return np.bincount(bar, bits) / np.maximum(np.bincount(bar), 1)


def _fit(pieces: Sequence[Score], works: Ints) -> Tables:
    sliced = [_slices(piece) for piece in track(pieces, "Counting slices", len(pieces))]
    tables = _count([rows for _, rows in sliced])
    held = np.unique(works, return_inverse=True)[1] % _HELD_OUT_EVERY == 0
    tables["own"] = np.zeros(0)
    if not held.all():
        rest = _count([sliced[index][1] for index in np.flatnonzero(~held)])
        tested = [(sliced[i][0], _bits(rest, sliced[i][1])) for i in np.flatnonzero(held)]
        bars = np.concatenate([_by_bar(bar, bits) for bar, bits in tested])
        mean = average(np.concatenate([bits for _, bits in tested]))
        tables["own"] = np.array([mean, np.quantile(bars, _UNUSUAL_QUANTILE)])
    return tables


def information_content(score: Score, style: Style, allowed: Bools | None = None) -> Information:
    """The information content of a score under a model of the style, or of its allowed pieces."""
    if allowed is None or allowed.all():
        tables = style.fitted(_VERSION, lambda: _fit(style.pieces, style.works))
    else:
        tables = _fit([style.pieces[i] for i in np.flatnonzero(allowed)], style.works[allowed])
    bar, rows = _slices(score)
    bits = _bits(tables, rows)
    bars = _by_bar(bar, bits)
    own, limit = tables["own"].tolist() or (None, None)
    unreached = len(score.whole_bars()) - len(bars)
    return Information(average(bits), np.pad(bars, (0, unreached)), own, limit)
