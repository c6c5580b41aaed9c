"""Resolving printed bar numbers to bar indices, in scores whose numbers may restart.

A *numbering* is a run of bars between restarts. Numberings count from 1.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from contrafact.score.markings import Marking
from contrafact.score.tables import Bars, bar_span
from contrafact.support.arrays import Ints
from contrafact.support.errors import RequestError

_MAX_LISTED_NUMBERINGS = 6


class BarSelection(NamedTuple):
    """The printed bars `first` to `last`, inclusive.

    `numbering` is the numbering of both ends, unless `last_numbering` gives that of `last`.
    """

    first: int
    last: int
    numbering: int | None = None
    last_numbering: int | None = None

    def __str__(self) -> str:
        if self.last_numbering not in (None, self.numbering):
            prefix = "" if self.numbering is None else f"@{self.numbering}"
            return f"{self.first}{prefix}-{self.last}@{self.last_numbering}"
        suffix = "" if self.numbering is None else f"@{self.numbering}"
        return f"{self.first}-{self.last}{suffix}"


def assign_numberings(bars: Bars, endings: Sequence[Marking]) -> Ints:
    """Return the numbering of each bar. `endings` are the score's volta brackets.

    A decrease in the bar number is a restart, except at a later ending that reuses the numbers of
    the first, and at a single stray number after which the count resumes.
    """
    numbers = bars.number
    is_restart = np.r_[False, numbers[1:] < numbers[:-1]]
    is_restart[1:-1] &= numbers[2:] <= numbers[:-2]
    for ending in endings:
        is_restart &= bars.start != ending.onset
        follows_ending = bars.start == ending.onset + ending.length
        is_restart &= ~(follows_ending & (numbers == bars.number_at(ending.onset)))
    numberings: Ints = 1 + np.cumsum(is_restart)
    return numberings


def resolve_bars(
    selection: BarSelection, numbers: Ints, numberings: Ints, label: str
) -> tuple[int, int]:
    """Return the indices `[begin, stop)` of `selection`. `label` names the score in errors.

    A selection that could begin in several numberings is an error. Without `last_numbering`, one
    that names no numbering ends in the first numbering that reaches `last`.
    """
    first, last, numbering, last_numbering = selection
    last_numbering = numbering if last_numbering is None else last_numbering
    candidates = np.unique(numberings).tolist() if numbering is None else [numbering]
    spans = {}
    for candidate in candidates:
        if span := _find_span(
            numbers, numberings, BarSelection(first, last, candidate, last_numbering)
        ):
            spans[candidate] = span
    if not spans:
        raise RequestError(f"{label} has no bars {selection}. {_describe(numbers, numberings)}")
    exact = {key: span for key, span in spans.items() if numbers[span[0]] <= max(first, 1)}
    spans = {key: span for key, span in (exact or spans).items() if span[0] < span[1]}
    if not spans:
        raise RequestError(f"The bar numbers of {label} skip {selection}.")
    if len(spans) > 1:
        choices = [
            _format_choice(BarSelection(first, last, key, int(numberings[stop - 1])))
            for key, (_, stop) in spans.items()
        ]
        raise RequestError(
            f"Bar {first} of {label} is ambiguous. {_describe(numbers, numberings)} "
            f"Choose {' or '.join(choices[:_MAX_LISTED_NUMBERINGS])}, "
            "where the value after @ is the numbering."
        )
    return next(iter(spans.values()))


def _find_span(numbers: Ints, numberings: Ints, selection: BarSelection) -> tuple[int, int] | None:
    """Return the indices of `selection` from its `numbering` on, or None if it is out of range."""
    first, last, numbering, last_numbering = selection
    indices = np.flatnonzero(numberings == numbering)
    if not 0 <= first <= numbers[indices].max(initial=-1):
        return None
    lowest = numbers[indices].min()
    if max(first, 1) < lowest:
        return None
    begin = int(indices[0 if first <= 1 else (numbers[indices] >= first).argmax()])
    reaches_last = (np.arange(len(numbers)) >= begin) & (numbers >= last)
    if last_numbering is not None:
        reaches_last &= numberings == last_numbering
    if not reaches_last.any():
        return None
    final_indices = np.flatnonzero(numberings == numberings[reaches_last.argmax()])
    if last < numbers[final_indices].min() or (first > last and begin >= final_indices[0]):
        return None
    final_indices = final_indices[final_indices >= begin]
    beyond = final_indices[numbers[final_indices] > last]
    return begin, int(beyond[0] if len(beyond) else final_indices[-1] + 1)


def _format_choice(selection: BarSelection) -> str:
    first, last, numbering, last_numbering = selection
    return f"{bar_span(first, last)}@{numbering}" if numbering == last_numbering else str(selection)


def _describe(numbers: Ints, numberings: Ints) -> str:
    """Describe the bar numbers that exist, in a sentence."""
    runs = np.split(numbers, np.flatnonzero(np.diff(numberings)) + 1)
    limits = [(max(int(run.min()), 1), int(run.max())) for run in runs]
    if len(limits) == 1:
        return "Its bars run from {} to {}.".format(*limits[0])
    listed = [str(BarSelection(*pair, key)) for key, pair in enumerate(limits, 1)]
    if len(listed) > _MAX_LISTED_NUMBERINGS:
        listed[_MAX_LISTED_NUMBERINGS - 1 : -1] = ["..."]
    return f"Its bar numbers restart, and run {', '.join(listed)}."
