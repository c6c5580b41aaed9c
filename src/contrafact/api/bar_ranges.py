"""Printed bars, however users name them."""

import re
from collections.abc import Iterable
from numbers import Integral

from contrafact.score.numbering import BarSelection
from contrafact.support.errors import RequestError

#: `"5-8"`, `5` for one bar, `range(5, 9)` or the inclusive pair `(5, 8)`. Where bar numbers
#: restart, `"5-8@2"` is in their second run, and `"7@1-2@2"` crosses from the first to the second.
type BarRange = str | int | range | tuple[int, int]
#: A range, several in one text such as `"5-8,12"`, or a list of these.
type BarChoice = BarRange | Iterable[BarChoice]

_ENDPOINT = r"\s*([0-9]{1,9})(?:@([0-9]{1,9}))?\s*"
_RANGE = re.compile(rf"{_ENDPOINT}(?:(?:[-–:]|\.\.){_ENDPOINT})?")


def parse_bar_range(choice: object) -> BarSelection:
    """Parse a `BarRange`."""
    selection = _match_range(choice)
    if selection is None:
        raise RequestError(f"{choice!r} is not a range of bars. Write it like 1-16.")
    first, last, numbering, last_numbering = selection
    if (numbering or 0, first) > (last_numbering or 0, last):
        reverse = BarSelection(last, first, last_numbering, numbering)
        raise RequestError(f"The bars {selection} run backwards. Write {reverse}.")
    return selection


def parse_bar_ranges(choice: object) -> list[BarSelection]:
    """Parse each range of a `BarChoice`."""
    if isinstance(choice, str):
        return [parse_bar_range(text) for text in choice.strip(", ").split(",")]
    if isinstance(choice, Iterable) and _match_range(choice) is None:
        return [selection for item in choice for selection in parse_bar_ranges(item)]
    return [parse_bar_range(choice)]


def is_single_number(choice: BarRange | None) -> bool:
    """Return whether `choice` is written as one number, such as `8` or `"8@2"`."""
    return re.fullmatch(_ENDPOINT, str(choice)) is not None


def _match_range(choice: object) -> BarSelection | None:
    match choice:
        case str() if groups := _RANGE.fullmatch(choice):
            numbers = int(groups[1]), int(groups[3] or groups[1])
            numberings = [int(text) for text in groups.group(2, 4) if text]
            return BarSelection(*numbers, *numberings[:1], *numberings[-1:])
        case Integral():
            return BarSelection(int(choice), int(choice))
        case range(step=1) if choice:
            return BarSelection(choice[0], choice[-1])
        case tuple([Integral() as first, Integral() as last]):
            return BarSelection(int(first), int(last))
    return None
