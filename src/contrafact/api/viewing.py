"""A score as plain data for a page to show and follow."""

from itertools import dropwhile
from typing import Any

import numpy as np

from contrafact.analysis.keys import home_key
from contrafact.formats.notation.tempo import Clock
from contrafact.methods.guard import part_number
from contrafact.render.sections import coloured_sections
from contrafact.score import Score
from contrafact.score.lines import in_voices, is_keyboard
from contrafact.score.numbering import BarSelection
from contrafact.support.arrays import Ints


def bar_numbers(score: Score) -> Ints:
    """Each bar's printed number. A pickup counts with bar 1, as it does in a range."""
    return np.maximum(score.bars.number, 1)


def select_bars(
    score: Score, first: int, length: int | None, numbering: int | None
) -> BarSelection:
    """Select `length` bars from the printed bar `first` on, or as many as there are.

    The search for `first` starts in `numbering`, which is required if `first` is ambiguous.
    """
    keys = sorted(set(zip(score.numberings.tolist(), bar_numbers(score).tolist(), strict=True)))
    if numbering is None and any(number == first for _, number in keys):
        numbering = int(score.numberings[score.bar_range(first, first)[0]])
    chosen = list(dropwhile(lambda key: key[0] < (numbering or 1) or key[1] < first, keys))[:length]
    if not chosen:
        return BarSelection(first, first, numbering)
    (numbering, first), (last_numbering, last) = chosen[0], chosen[-1]
    if score.numbering_count == 1:
        return BarSelection(first, last)
    return BarSelection(first, last, numbering, last_numbering)


def list_parts(score: Score) -> list[dict[str, Any]]:
    """What can be redone by itself: each staff, or each voice where voices share a staff."""
    notes, listed = score.notes, []
    voiced = bool(len(notes)) and in_voices(score)
    hands = is_keyboard(score) and len(score.parts) == 2
    for staff, part in enumerate(score.parts):
        name = ("Upper staff", "Lower staff")[staff] if hands else part.name or f"Part {staff + 1}"
        voices = np.unique(notes.voice[notes.part == staff]).tolist()
        lines = {str(staff + 1): name}
        if voiced and len(voices) > 1:
            lines = {part_number(score, staff, v): f"{name}, voice {v + 1}" for v in voices}
        listed += [{"id": line, "name": text, "staff": staff + 1} for line, text in lines.items()]
    return listed


def describe_score(score: Score) -> dict[str, Any]:
    """A score's key, parts and sections, and the seconds at which each bar and note sounds."""
    clock, bars, notes = Clock.of(score), score.bars, score.notes

    def seconds(starts: Ints, ends: Ints) -> list[list[float]]:
        spans: list[list[float]] = clock.seconds_at(np.c_[starts, ends]).round(4).tolist()
        return spans

    numbered = zip(bar_numbers(score).tolist(), seconds(bars.start, bars.end), strict=True)
    return {
        "name": score.name,
        "title": score.title,
        "key": str(home_key(score)) if len(notes) else None,
        "metre": str(score.metre),
        "tempo": float(clock.tempi[0]),
        "bar_count": score.bar_count,
        "parts": list_parts(score),
        "sections": [each._asdict() for each in coloured_sections(score)] if len(notes) else [],
        "bars": [
            {"number": number, "start": start, "end": end} for number, (start, end) in numbered
        ],
        "notes": seconds(notes.onset, notes.end),
    }
