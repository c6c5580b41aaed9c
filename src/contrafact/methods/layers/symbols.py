"""The chord symbols of a lead sheet, as the harmony that new notes keep to."""

import re

import numpy as np

from contrafact.analysis import chords
from contrafact.methods.layers.passage import convert_to_grid, find_bars
from contrafact.methods.layers.task import Task
from contrafact.score import Key, Score

_SYMBOL = re.compile(r"([A-G][#b♯♭]?)(.*?)(?:/([A-G][#b♯♭]?))?")
#: The first pattern that matches the start of what follows the root gives the quality.
_QUALITIES = (
    (r"(m|mi|min|-)7\(?(b|♭|-)5|ø", chords.HALF_DIMINISHED_7),
    (r"(dim|o|°)7", chords.DIMINISHED_7),
    (r"dim|o|°", chords.DIMINISHED),
    (r"aug|\+", chords.AUGMENTED),
    (r"(maj|Maj|ma|M)(7|9|11|13)|Δ", chords.MAJOR_7),
    (r"(m|mi|min|-)(7|9|11|13)", chords.MINOR_7),
    (r"m(?!aj)|-", chords.MINOR),
    (r"7|9|11|13", chords.DOMINANT_7),
    (r"", chords.MAJOR),
)


def parse_symbol(text: str) -> tuple[int, int, int] | None:
    """Return the root, quality and bass of `text`, such as `F#m7/A`. Added notes are ignored."""
    match = _SYMBOL.fullmatch(text.strip())
    if match is None:
        return None
    quality = next(quality for pattern, quality in _QUALITIES if re.match(pattern, match[2]))
    return Key.parse(match[1]).tonic, quality, Key.parse(match[3] or match[1]).tonic


def apply_symbols(task: Task, score: Score) -> None:
    """Prescribe in `task` the chords that the symbols of `score` name.

    A symbol holds until the next, or until a later bar with no given notes.
    """
    symbols = [(m.onset, *chord) for m in score.marked("chord") if (chord := parse_symbol(m.text))]
    if not symbols:
        return
    onset, root, quality, bass = np.array(sorted(symbols)).T
    onset = convert_to_grid(onset, score.resolution)
    latest = np.searchsorted(onset, task.beats["onset"], side="right") - 1
    empty_counts = np.cumsum(~task.mark_bars(np.diff(task.given.bounds) > 0))
    symbol_bars = find_bars(task.bars, onset[latest])
    holds = (latest >= 0) & (empty_counts[task.find_beat_bars()] == empty_counts[symbol_bars])
    task.set_chords(holds, *(values[latest[holds]] for values in (root, quality, bass - root)))
