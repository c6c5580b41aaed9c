"""Notes and bars as immutable NumPy columns. Times are in the ticks of their score."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np

from contrafact.score import pitch
from contrafact.score.metre import Metre
from contrafact.support.arrays import Array, Ints, last_reached


class Column:
    """One column of a `Table`, as an attribute."""

    def __init__(self, index: int) -> None:
        self.index = index

    def __get__(self, table: Table, owner: object = None) -> Ints:
        column: Ints = table.columns[self.index]
        return column


class Table:
    """Named integer columns of one length."""

    __slots__ = ("columns",)
    names: ClassVar[tuple[str, ...]]
    columns: Ints

    def __init__(self, columns: Array) -> None:
        """Take a (column, row) array that is already in order, and freeze it."""
        self.columns = np.ascontiguousarray(columns, dtype=np.int64)
        self.columns.flags.writeable = False

    @classmethod
    def _ordered(cls, columns: Array) -> Self:
        return cls(columns)

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[int]]) -> Self:
        """Build from rows that list every column, in the order of `names`."""
        cells = np.fromiter(chain.from_iterable(rows), np.int64)
        return cls._ordered(cells.reshape(-1, len(cls.names)).T)

    @classmethod
    def join(cls, tables: Iterable[Self]) -> Self:
        """All the rows of several tables."""
        empty = np.zeros((len(cls.names), 0), dtype=np.int64)
        return cls._ordered(np.hstack([empty, *(table.columns for table in tables)]))

    def rows(self) -> list[list[int]]:
        """The rows as Python integers, for loops."""
        rows: list[list[int]] = self.columns.T.tolist()
        return rows

    def replace(self, **columns: Array | int) -> Self:
        """A copy with some columns changed."""
        changed = self.columns.copy()
        for name, values in columns.items():
            changed[self.names.index(name)] = values
        return self._ordered(changed)

    def __getitem__(self, rows: Array | slice) -> Self:
        """The rows picked by a mask, a slice or rising indices."""
        if isinstance(rows, slice):
            return type(self)(self.columns[:, rows])
        # Indexing the columns would give them in Fortran order, to be copied again.
        masks = getattr(rows, "dtype", None) == np.bool_
        return type(self)(self.columns.take(np.flatnonzero(rows) if masks else rows, axis=1))

    def __len__(self) -> int:
        return int(self.columns.shape[1])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and np.array_equal(self.columns, other.columns)

    def __hash__(self) -> int:
        return hash(self.columns.tobytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.columns,)

    def __repr__(self) -> str:
        return f"<{len(self)} {type(self).__name__.lower()}>"


class Notes(Table):
    """Sounding notes with ties merged, ordered by onset and then from low to high.

    `part` is a staff, from 0 at the top, and `voice` counts from 0 within it. Users see both
    from 1.
    """

    __slots__ = ()
    names = ("onset", "duration", "midi", "step", "part", "voice")
    onset, duration, midi, step, part, voice = map(Column, range(6))

    @classmethod
    def _ordered(cls, columns: Array) -> Self:
        onset, duration, midi, step, part, voice = columns
        return cls(columns.take(np.lexsort((duration, -voice, -part, step, midi, onset)), axis=1))

    @classmethod
    def of(
        cls,
        onset: Array,
        duration: Array | int,
        midi: Array | int,
        step: Array | int,
        part: Array | int = 0,
        voice: Array | int = 0,
    ) -> Self:
        """Build from columns in any order of rows."""
        columns = np.broadcast_arrays(onset, duration, midi, step, part, voice)
        return cls._ordered(np.array(columns, dtype=np.int64))

    @property
    def end(self) -> Ints:
        """When each note stops."""
        return self.onset + self.duration

    @property
    def fifths(self) -> Ints:
        """Each note's spelled pitch class, on the line of fifths."""
        return pitch.fifths(self.midi, self.step)

    def shifted(self, ticks: int = 0, semitones: int = 0, steps: int = 0) -> Self:
        """The notes moved in time and pitch."""
        return type(self)(self.columns + np.array([[ticks], [0], [semitones], [steps], [0], [0]]))

    def starting(self, start: int, end: int) -> Self:
        """The notes that begin in `[start, end)`, whole."""
        first, last = np.searchsorted(self.onset, (start, end))
        return self[first:last]

    def clipped(self, start: int, end: int) -> Self:
        """What sounds in `[start, end)`, cut to it."""
        kept = self[(self.onset < end) & (self.end > start)]
        onset = np.maximum(kept.onset, start)
        return kept.replace(onset=onset, duration=np.minimum(kept.end, end) - onset)


class Bars(Table):
    """The stretches between barlines, end to end.

    `number` is as printed: a pickup is usually 0, and the two halves of a bar split at a repeat
    sign share one. `offset` is how far into its metre the stretch begins, which is not 0 for
    pickups and second halves. `top` and `bottom` are the time signature, and `signature` the
    sharps (or minus the flats) of the key signature.
    """

    __slots__ = ()
    names = ("start", "length", "number", "offset", "top", "bottom", "signature")
    start, length, number, offset, top, bottom, signature = map(Column, range(7))

    @property
    def end(self) -> Ints:
        """When each bar stops."""
        return self.start + self.length

    def metre(self, index: int) -> Metre:
        """The time signature of one bar."""
        return Metre(int(self.top[index]), int(self.bottom[index]))

    def index_at(self, ticks: Array) -> Ints:
        """The index of the bar that holds each time; the nearest one for times outside."""
        return last_reached(self.start, ticks)

    def number_at(self, tick: int) -> int:
        """The printed number of the bar that holds one time."""
        return int(self.number[self.index_at(np.array(tick))])

    def position(self, ticks: Array) -> Ints:
        """Ticks since the downbeat, reckoned from the barlines."""
        index = self.index_at(ticks)
        position: Ints = ticks - self.start[index] + self.offset[index]
        return position


def bar_span(first: int, last: int) -> str:
    """Two bar numbers as `5-8`, or as `5` if they are the same."""
    return str(first) if first == last else f"{first}-{last}"
