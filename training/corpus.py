"""Load and analyse the pretraining corpus.

A corpus directory holds `pieces.json.xz`, with one object per piece (`source`, `parts` as pairs of
a name and a joined flag, `is_partial`, and the row counts `notes` and `bars`), and `arrays.npz.xz`,
with the rows of all pieces at 24 ticks per crotchet: `onset_deltas`, `durations`, `note_columns`
(MIDI number, fifths, part, voice) and `bar_columns` (start, length, offset, time signature).
"""

import io
import json
import lzma
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from contrafact.methods.layers.passage import analyse_passage
from contrafact.methods.layers.records import TICKS, Passage
from contrafact.score import Bars, Notes, Part, Score
from contrafact.score.pitch import spell
from contrafact.support.parallel import parallel_map

_MAX_PART_COUNT = 8


def read_scores(directory: Path) -> Iterator[tuple[str, Score]]:
    """Yield the source name and the score of each piece of at most `_MAX_PART_COUNT` parts."""
    pieces = json.loads(lzma.decompress((directory / "pieces.json.xz").read_bytes()))
    arrays = dict(np.load(io.BytesIO(lzma.decompress((directory / "arrays.npz.xz").read_bytes()))))
    notes = np.vstack(
        [arrays["onset_deltas"].cumsum(), arrays["durations"], arrays["note_columns"]]
    )
    note_tables, bar_tables = (
        np.split(table, np.cumsum([piece[key] for piece in pieces])[:-1], axis=1)
        for table, key in ((notes, "notes"), (arrays["bar_columns"], "bars"))
    )
    for piece, note_table, bar_table in zip(pieces, note_tables, bar_tables, strict=True):
        onset, duration, midi, fifths, part, voice = note_table
        start, length, offset, numerator, denominator = bar_table
        is_on_grid = (length > 0).all() and (4 * TICKS % denominator == 0).all()
        if (
            len(piece["parts"]) <= _MAX_PART_COUNT
            and is_on_grid
            and len(start) >= 4
            and len(onset) >= 40
        ):
            number = np.cumsum(offset == 0)
            signature = np.full(len(start), np.clip(round(fifths.mean() - 2), -7, 7))
            bars = Bars(
                np.array([start, length, number, offset, numerator, denominator, signature])
            )
            notes = Notes.of(onset, duration, midi, spell(midi, fifths), part, voice)
            parts = tuple(Part(name, joined=joined) for name, joined in piece["parts"])
            yield piece["source"], Score(notes, bars, TICKS, parts, partial=piece["is_partial"])


def get_sampling_weight(source: str, passage: Passage) -> float:
    """Return the weight in training of a note of `passage`, from the collection `source`."""
    part_count = len(passage.is_keyboard)
    if part_count == 2 and passage.is_keyboard.all():
        return 3.0
    if source in ("lieder", "quartets") or part_count == 1:
        return 1.0
    return 0.4 if passage.is_keyboard.any() else 0.15


def analyse_corpus(directory: Path) -> tuple[list[str], list[Passage]]:
    """Return the source name and the passage of each piece of the corpus in `directory`."""
    sources, scores = zip(*read_scores(directory), strict=True)
    passages = list(parallel_map(analyse_passage, scores, "Analysing"))
    return list(sources), passages
