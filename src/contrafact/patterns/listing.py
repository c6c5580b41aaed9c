"""Patterns as text: rows for a table, records for JSON, and the MIREX format.

An exhaustive algorithm can find far more than anyone could store. A listing stops at a stated
number of notes, and says so.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from contrafact.patterns.form import Occurrence, Pattern
from contrafact.score import Notes, Score
from contrafact.score.pitch import pitch_name
from contrafact.score.tables import bar_span
from contrafact.support.arrays import Ints
from contrafact.support.progress import notify, track

TABLE_HEADER = ("Rank", "Rating", "Notes", "Times", "Bars (~ varied, +/- semitones)")
_MOST_PLACES_IN_A_ROW = 8
_MOST_NOTES_IN_RECORDS = 200_000
_MOST_NOTES_IN_TEXT = 20_000_000


def note_indices(score: Score, notes: Notes) -> Ints:
    """Where some of a score's notes are in `score.notes`."""
    begin, stop = map(int, np.searchsorted(score.notes.onset, notes.onset[[0, -1]] + [0, 1]))
    wanted = set(map(tuple, notes.rows()))
    return begin + np.flatnonzero([tuple(row) in wanted for row in score.notes[begin:stop].rows()])


def sole_part(score: Score, occurrence: Occurrence) -> int | None:
    """The part that an occurrence keeps to while others have notes, if there is one."""
    notes = occurrence.notes
    around = score.notes.starting(notes.onset[0], notes.onset[-1] + 1)
    part = int(notes.part[0])
    return part if (notes.part == part).all() and (around.part != part).any() else None


def table_rows(score: Score, patterns: Sequence[Pattern]) -> list[tuple[object, ...]]:
    """A row for each pattern, under `TABLE_HEADER`."""
    rows: list[tuple[object, ...]] = []
    for rank, pattern in enumerate(patterns, 1):
        found = pattern.occurrences
        places = [_place(score, each) for each in found[:_MOST_PLACES_IN_A_ROW]]
        places += [f"{len(found) - len(places)} more"] * (len(found) > len(places))
        rows.append(
            (rank, f"{pattern.rating:.2f}", len(found[0].notes), len(found), ", ".join(places))
        )
    return rows


def _bars(score: Score, occurrence: Occurrence) -> list[int]:
    numbers: list[int] = score.bars.number[
        score.bars.index_at(occurrence.notes.onset[[0, -1]])
    ].tolist()
    return numbers


def _place(score: Score, occurrence: Occurrence) -> str:
    text = "~" * (not occurrence.exact) + bar_span(*_bars(score, occurrence))
    part = sole_part(score, occurrence)
    details = [] if part is None else [f"part {part + 1}"]
    details += [f"{occurrence.semitones:+}"] * bool(occurrence.semitones)
    return f"{text} ({' '.join(details)})" if details else text


def records(score: Score, patterns: Sequence[Pattern]) -> list[dict[str, Any]]:
    """The patterns as JSON would hold them, with times in crotchets and parts from 1."""
    time = cache(lambda ticks: str(score.crotchets(ticks)))
    name = cache(pitch_name)

    def record(occurrence: Occurrence) -> dict[str, Any]:
        return {
            "start": time(occurrence.start),
            "end": time(occurrence.end),
            "bars": _bars(score, occurrence),
            "semitones": occurrence.semitones,
            "steps": occurrence.steps,
            "exact": occurrence.exact,
            "notes": [
                {
                    "onset": time(onset),
                    "duration": time(length),
                    "pitch": name(midi, step),
                    "part": part + 1,
                }
                for onset, length, midi, step, part, _ in occurrence.notes.rows()
            ],
        }

    return [
        {
            "rank": rank,
            "rating": round(pattern.rating, 4),
            "occurrences": list(map(record, pattern.occurrences)),
        }
        for rank, pattern in _within(score, patterns, _MOST_NOTES_IN_RECORDS, "JSON")
    ]


def mirex_text(score: Score, patterns: Sequence[Pattern]) -> str:
    """The MIREX discovery task's format: onsets in crotchets to five places, and MIDI numbers."""
    line = cache(lambda onset, midi: f"{onset / score.resolution:.5f}, {midi:.5f}\n")
    blocks = []
    for rank, pattern in _within(score, patterns, _MOST_NOTES_IN_TEXT, "text"):
        lines = [f"pattern{rank}\n"]
        for number, occurrence in enumerate(pattern.occurrences, 1):
            lines.append(f"occurrence{number}\n")
            lines += dict.fromkeys(
                map(
                    line,
                    occurrence.notes.onset.tolist(),
                    occurrence.notes.midi.tolist(),
                    strict=True,
                )
            )
        blocks.append("".join(lines))
    return "".join(blocks)


def _within(
    score: Score, patterns: Sequence[Pattern], most_notes: int, what: str
) -> Iterator[tuple[int, Pattern]]:
    """Each pattern with its rank, until `most_notes` have been given."""
    notes = 0
    for index, pattern in enumerate(track(patterns, "Listing patterns", len(patterns))):
        if notes < most_notes:
            yield index + 1, pattern
            notes += sum(len(occurrence.notes) for occurrence in pattern.occurrences)
        else:
            notify(
                f"The {what} for {score.label} has the best {index:,} of {len(patterns):,} "
                f"patterns, since it stops at {most_notes:,} notes."
            )
            return
