"""Note values, ties and tuplets that show the beat.

A bar is a tree of cells: 4/4 halves and halves again, 6/8 halves and then divides in three. A
sound is written as one value if it sits in its cell in a way that players read at sight, and is
otherwise cut where the cell divides. Times are in crotchets from the downbeat.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, pairwise
from math import ceil, gcd, lcm
from typing import NamedTuple

from contrafact.score import Metre

#: MusicXML's names for values, by the power of two of their length in crotchets.
VALUE_NAMES = {
    4: "long", 3: "breve", 2: "whole", 1: "half", 0: "quarter", -1: "eighth", -2: "16th",
    -3: "32nd", -4: "64th", -5: "128th", -6: "256th", -7: "512th", -8: "1024th",
}  # fmt: skip

_DOTS = {1: 0, 3: 1, 7: 2}
#: The (start, length) of single values that may cross a division, in parts of the cell.
_NOTES_ACROSS_TWO = {(0, 1.5), (0, 1.75), (0.5, 1.5), (0.5, 1)}
_NOTES_ACROSS_THREE = {(at, length) for at in (0, 1) for length in (2, 1.5, 1.75)}
_SYNCOPATIONS_IN_THREE = {(0.5, 1), (1.5, 1), (0.5, 1.5)}
_SECOND_DUPLET = (1.5, 1.5)


class Value(NamedTuple):
    """A written value: 2 ** `power` crotchets, and dots."""

    power: int
    dots: int = 0


class Tuplet(NamedTuple):
    """`actual` notes of value `unit` in the time of `normal`, from `start` to `end`."""

    start: Fraction
    end: Fraction
    actual: int
    normal: int
    unit: Value


class Piece(NamedTuple):
    """One written note or rest, in ticks from the downbeat. `span` says which it is part of."""

    span: int
    start: int
    length: int
    value: Value
    tuplet: Tuplet | None


class Cell(NamedTuple):
    """`size` equal units. `in_beat` is set on a compound beat, which divides in three."""

    start: Fraction
    size: int
    unit: Fraction
    in_beat: bool = False

    @property
    def end(self) -> Fraction:
        """Where the cell stops."""
        return self.start + self.size * self.unit

    def divided(self) -> list[Cell]:
        """The cells one level down."""
        if self.size == 1:
            half = self.unit / 2
            return [Cell(self.start, 1, half), Cell(self.start + half, 1, half)]
        counts = _grouping(self.size)
        return [
            Cell(self.start + before * self.unit, count, self.unit, count == 3 and self.unit < 1)
            for before, count in zip(accumulate(counts, initial=0), counts, strict=False)
        ]


def _grouping(count: int) -> tuple[int, ...]:
    """How `count` units divide: 6 as 3 + 3, 5 as 3 + 2, 7 as 4 + 3."""
    if count == 3:
        return 1, 1, 1
    if count % 3 == 0:
        return tuple(3 * part for part in _grouping(count // 3))
    return count - count // 2, count // 2


def _bar_cell(metre: Metre, start: Fraction = Fraction(0)) -> Cell:
    unit = Fraction(4, metre.bottom)
    return Cell(start, metre.top, unit, metre.top == 3 and unit < 1)


@lru_cache(maxsize=256)
def beam_groups(metre: Metre, resolution: int) -> tuple[int, ...]:
    """The ticks at which beams break: each beat, or each two or three of a short unit."""

    def groups(cell: Cell) -> Iterator[Cell]:
        if cell.size == 1 or (cell.size <= 3 and cell.unit < 1):
            yield cell
        else:
            for child in cell.divided():
                yield from groups(child)

    return tuple(int(cell.start * resolution) for cell in groups(_bar_cell(metre)))


@lru_cache(maxsize=4096)
def write_rhythm(
    metre: Metre, resolution: int, cuts: tuple[int, ...], rests: tuple[bool, ...]
) -> tuple[Piece, ...]:
    """Write the spans between `cuts`, in ticks from the downbeat; `rests` marks the silent ones."""
    points = [Fraction(cut, resolution) for cut in cuts]
    # An overfull bar is a cadenza, with no beat to show. Its tuplets count from the downbeat.
    unmeasured = points[-1] > metre.crotchets and all(map(_is_binary, points))
    count = ceil(points[-1] / metre.crotchets)
    cells = [_bar_cell(metre, index * metre.crotchets) for index in range(count)]
    tuplets = [tuplet for cell in cells for tuplet in _tuplets(cell, points)]
    edges = {time for tuplet in tuplets for time in tuplet[:2]}
    edges.update(cell.start for cell in cells if not unmeasured)
    pieces = []
    for span, (start, end) in enumerate(pairwise(points)):
        inner = sorted(edge for edge in edges if start < edge < end)
        for begin, stop in pairwise([start, *inner, end]):
            tuplet = next((t for t in tuplets if t.start <= begin < t.end), None)
            stretch = Fraction(tuplet.actual, tuplet.normal) if tuplet else Fraction(1)
            if tuplet or unmeasured:
                lengths = _longest_first((stop - begin) * stretch)
            else:
                lengths = _lengths(cells[begin // metre.crotchets], begin, stop, rests[span])
            for written in lengths:
                at, ticks = int(begin * resolution), int(written / stretch * resolution)
                pieces.append(Piece(span, at, ticks, _nearest_value(written), tuplet))
                begin += written / stretch
    return tuple(pieces)


def _is_binary(time: Fraction) -> bool:
    return time.denominator & (time.denominator - 1) == 0


def _odd_part(number: int) -> int:
    return number // (number & -number)


def _power(length: Fraction) -> int:
    """The greatest power of two within a binary length."""
    return length.numerator.bit_length() - length.denominator.bit_length()


def _is_value(length: Fraction) -> bool:
    return _odd_part(length.numerator) in _DOTS and _power(length) <= max(VALUE_NAMES)


def _nearest_value(length: Fraction) -> Value:
    """The value of a length, or the shortest there is if it is shorter still."""
    return Value(max(_power(length), min(VALUE_NAMES)), _DOTS[_odd_part(length.numerator)])


def _tuplets(cell: Cell, points: Sequence[Fraction]) -> Iterator[Tuplet]:
    """The tuplets that hold every point of the cell that halving cannot reach."""
    points = [point for point in points if cell.start < point < cell.end]
    if all(map(_is_binary, points)):
        return
    children = cell.divided()
    first = 0
    while first < len(children):
        for stop in range(len(children), first + 1, -1):
            if tuplet := _tuplet_across(children[first:stop], points):
                yield tuplet
                first = stop
                break
        else:
            yield from _tuplets(children[first], points)
            first += 1


def _tuplet_across(cells: Sequence[Cell], points: Sequence[Fraction]) -> Tuplet | None:
    """One tuplet over neighbouring cells, unless they read better apart."""
    start, end = cells[0].start, cells[-1].end
    inside = [point for point in points if start < point < end]
    odd = [point for point in inside if not _is_binary(point)]
    joins = [cell.start for cell in cells[1:]]
    if not odd or any(join in inside for join in joins):
        return None
    length = end - start
    units = lcm(*(((point - start) / length).denominator for point in inside))
    at_both_ends = odd[0] < joins[0] and odd[-1] > joins[-1]
    hides_joins = all(((join - start) / length * units).denominator > 1 for join in joins)
    if not (at_both_ends or hides_joins) or (length > 1 and not (at_both_ends and hides_joins)):
        return None
    actual, normal = _odd_part(units), _odd_part(length.numerator)
    if gcd(actual, normal) > 1:
        return None
    while 2 * normal < actual:
        normal *= 2
    return Tuplet(start, end, actual, normal, _nearest_value(length / normal))


def _longest_first(length: Fraction) -> list[Fraction]:
    lengths = []
    while not _is_value(length):
        lengths.append(Fraction(2) ** min(_power(length), max(VALUE_NAMES)))
        length -= lengths[-1]
    return [*lengths, length]


def _lengths(cell: Cell, start: Fraction, end: Fraction, rest: bool) -> list[Fraction]:
    """The written lengths of a sound or a silence within a cell."""
    if (start, end) == (cell.start, cell.end) and _is_value(end - start):
        return [end - start]
    children = cell.divided()
    joins = [child.start for child in children if start < child.start < end]
    if not joins:
        return _lengths(next(c for c in children if start < c.end), start, end, rest)
    if _is_value(end - start) and _may_cross(cell, children, start, end, rest):
        return [end - start]
    on_a_join = any(start == child.start for child in children)
    cut = joins[-1] if on_a_join else joins[0]
    return _lengths(cell, start, cut, rest) + _lengths(cell, cut, end, rest)


def _may_cross(
    cell: Cell, children: Sequence[Cell], start: Fraction, end: Fraction, rest: bool
) -> bool:
    """Whether one value may run across a division of the cell."""
    first = children[0]
    if first.size != children[-1].size:
        return False
    part = first.end - first.start
    shape = float((start - cell.start) / part), float((end - start) / part)
    if len(children) == 2:
        if rest:
            return shape == (0, 1.5) and part < 1 and first.size == 1
        return shape in _NOTES_ACROSS_TWO and first.size % 3 != 0
    if rest:
        return shape == (0, 2) and (cell.in_beat or part > 1)
    if first.size % 3 == 0:
        return shape[1] == 2 and shape in _NOTES_ACROSS_THREE
    if cell.in_beat:
        return shape in _NOTES_ACROSS_THREE or shape == _SECOND_DUPLET
    return shape in _NOTES_ACROSS_THREE or shape in _SYNCOPATIONS_IN_THREE
