"""Keeping the alternatives for a short passage from being the same."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from contrafact.methods.composition import Composition
from contrafact.methods.sketching.windows import news
from contrafact.score import Score
from contrafact.support.errors import SearchError
from contrafact.support.progress import track

type _Notes = frozenset[tuple[Fraction, int, int]]

#: Alternatives that share this much of their new notes are as good as the same.
_ALIKE = 0.8
#: With more new notes than this, seeds differ unaided. Only so many alternatives are compared.
_FEW_NOTES, _MOST_COMPARED = 60, 100
_STAND_INS = 8
_NO_OTHER = (
    "This is much like an earlier alternative: the notes around it leave few choices. "
    "Redo more bars or more parts, or raise --adventure."
)


def distinct(
    draw: Callable[[int], Composition], before: Score, seeds: range
) -> Iterator[tuple[int, Composition]]:
    """The first few seeds, each with a piece unlike those before it.

    Where a seed's own piece is not, one of the seeds after the last stands in for it.
    """
    heard: list[_Notes] = []
    compared = seeds[:_MOST_COMPARED] if len(seeds) > 1 else seeds[:0]
    for seed in track(compared, "Comparing alternatives", len(compared)):
        for turn in range(_STAND_INS + 1):
            try:
                piece = draw(seed + turn * len(seeds))
            except SearchError:
                return  # The batch meets this seed again, and reports it.
            notes = _new_notes(piece.score, before)
            if not any(_alike(notes, other) for other in heard):
                break
        else:
            piece = replace(piece, notices=(*piece.notices, _NO_OTHER))
        yield seed, piece
        if len(notes) > _FEW_NOTES:
            return
        heard.append(notes)


def _new_notes(score: Score, before: Score) -> _Notes:
    new = news(score, before)
    return frozenset((new.crotchets(row[0]), row[2], row[4]) for row in new.notes.rows())


def _alike(one: _Notes, other: _Notes) -> bool:
    return 2 * len(one & other) >= _ALIKE * (len(one) + len(other))
