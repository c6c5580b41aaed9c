"""Which bars and lines of a score a request means."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from contrafact.score import Notes, Score
from contrafact.score.numbering import BarSelection
from contrafact.support.arrays import Bools, Ints
from contrafact.support.errors import RequestError

#: A staff and a voice within it, from 0; with voice None, the whole staff.
type Line = tuple[int, int | None]

_NUMBERED_PART = re.compile(r"([0-9]{1,4})(?:\.([0-9]{1,4})|\s*[-–]\s*([0-9]{1,4}))?")


def chosen_bars(score: Score, ranges: Iterable[BarSelection]) -> Bools:
    """Mark the bars within some ranges of printed numbers."""
    chosen = np.zeros(len(score.bars), dtype=bool)
    for selection in ranges:
        chosen[slice(*score.bar_range(*selection))] = True
    return chosen


def voices_of(score: Score, part: int) -> list[int]:
    """The voices of a staff that have notes; its first, if none has."""
    return np.unique(score.notes.voice[score.notes.part == part]).tolist() or [0]


def chosen_lines(score: Score, names: Iterable[str]) -> list[Line]:
    """Read parts given as `2`, `1.2`, `2-4` or by their names."""
    return [line for name in names for line in _lines_named(score, name.strip())]


def _lines_named(score: Score, name: str) -> list[Line]:
    count, match = len(score.parts), _NUMBERED_PART.fullmatch(name)
    if match is None:
        parts = [i for i, part in enumerate(score.parts) if part.name.lower() == name.lower() != ""]
    else:
        parts = list(range(int(match[1]) - 1, int(match[3] or match[1])))
    if not parts or parts[0] < 0 or parts[-1] >= count:
        listed = (f"{i} {part.name}".strip() for i, part in enumerate(score.parts, 1))
        raise RequestError(
            f"{score.label} has no part {name!r}. From the top, it has {', '.join(listed)}."
        )
    if match is None or match[2] is None:
        return [(part, None) for part in parts]
    part, voice = parts[0], int(match[2]) - 1
    voices = voices_of(score, part)
    if voice not in voices:
        known = ", ".join(f"{part + 1}.{other + 1}" for other in voices)
        raise RequestError(f"{score.label} has no voice {name}. That staff has {known}.")
    return [(part, voice if len(voices) > 1 else None)]


def lines_of(score: Score, divided: Iterable[int]) -> tuple[Line, ...]:
    """A line for each staff from the top, or for each of its voices if it is among `divided`."""
    staves = set(divided)
    return tuple(
        (part, voice)
        for part in range(len(score.parts))
        for voice in (voices_of(score, part) if part in staves else [None])
    )


def line_index(notes: Notes, lines: Iterable[Line]) -> Ints:
    """The line that each note is in."""
    index = np.zeros(len(notes), dtype=np.int64)
    for number, (part, voice) in enumerate(lines):
        index[(notes.part == part) & ((notes.voice == voice) | (voice is None))] = number
    return index


def sounding(score: Score, lines: tuple[Line, ...]) -> Bools:
    """Mark each (bar, line) in which a note sounds."""
    notes, bars = score.notes, score.bars
    changes = np.zeros((len(bars) + 1, len(lines)), dtype=np.int64)
    line = line_index(notes, lines)
    np.add.at(changes, (bars.index_at(notes.onset), line), 1)
    np.add.at(changes, (bars.index_at(notes.end - 1) + 1, line), -1)
    return changes.cumsum(axis=0)[:-1] > 0


def runs_of(marks: Bools) -> list[tuple[int, int]]:
    """The stretches `[begin, stop)` that are marked."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def without(notes: Notes, others: Notes) -> Notes:
    """The notes, less one equal to each of the others."""
    rows = Counter(map(tuple, notes.rows())) - Counter(map(tuple, others.rows()))
    return Notes.from_rows(rows.elements())
