"""Reworking a piece step by step: what each step starts from, and what locks leave free."""

from collections.abc import Collection

from contrafact.api.viewing import bar_numbers, list_parts
from contrafact.api.writing import encode
from contrafact.formats.reading import parse_scores
from contrafact.score import Score
from contrafact.score.tables import bar_span
from contrafact.support.errors import RequestError
from contrafact.support.progress import collecting_notices


def as_saved(score: Score, filename: str) -> Score:
    """The score as the next command would read it from a MusicXML file of this name."""
    with collecting_notices():
        return parse_scores(encode(score, ".musicxml"), filename)[0]


def unlocked(
    score: Score,
    bars: Collection[int],
    parts: Collection[str],
    locked_bars: Collection[int],
    locked_parts: Collection[str],
    numbering: int | None,
) -> tuple[str, str | None]:
    """`redo_bars` and `redo_parts` for a choice less its locks. Choosing none means all.

    Where bar numbers restart, a number selects every bar that has it, or the one in `numbering`.
    """
    check_choice(score, bars, parts)
    every_part = [part["id"] for part in list_parts(score)]
    free_bars = set(bars or bar_numbers(score).tolist()).difference(locked_bars)
    free_parts = [p for p in every_part if p in (parts or every_part) and p not in locked_parts]
    if not free_bars or not free_parts:
        raise RequestError("All of that is locked. Unlock some of it, or choose something else.")
    ranges = _format_ranges(score, free_bars, numbering)
    return ranges, None if free_parts == every_part else ",".join(free_parts)


def check_choice(score: Score, bars: Collection[int], parts: Collection[str]) -> None:
    """Refuse printed bars and parts that the score lacks."""
    numbers = bar_numbers(score).tolist()
    if missing := set(bars).difference(numbers):
        raise RequestError(
            f"There is no bar {min(missing)}. The bars run from {min(numbers)} to {max(numbers)}."
        )
    known = [part["id"] for part in list_parts(score)]
    if unknown := set(parts).difference(known):
        raise RequestError(f"There is no part {min(unknown)!r}. The parts are {', '.join(known)}.")


def _format_ranges(score: Score, numbers: set[int], numbering: int | None) -> str:
    ranges = []
    for key in range(1, score.numbering_count + 1) if numbering is None else [numbering]:
        present = numbers.intersection(bar_numbers(score)[score.numberings == key].tolist())
        suffix = f"@{key}" if score.numbering_count > 1 else ""
        ranges += [span + suffix for span in _format_runs(present)]
    if not ranges:
        raise RequestError(f"numbering {numbering} has no bar {min(numbers)}.")
    return ",".join(ranges)


def _format_runs(numbers: set[int]) -> list[str]:
    firsts = sorted(number for number in numbers if number - 1 not in numbers)
    lasts = sorted(number for number in numbers if number + 1 not in numbers)
    return list(map(bar_span, firsts, lasts, strict=True))
