"""From the bytes of a file to scores, by the file's suffix."""

import re
from dataclasses import replace
from importlib import import_module
from pathlib import PurePath

import numpy as np

from contrafact.formats import limits
from contrafact.score import Metre, Notes, Score
from contrafact.support.errors import ReadError
from contrafact.support.progress import notify

#: For each suffix, the module that reads it and its function. Modules load on first use.
_READERS = {
    ".musicxml": ("musicxml_read", "parse_musicxml"),
    ".xml": ("musicxml_read", "parse_musicxml"),
    ".mxl": ("musicxml_read", "parse_musicxml"),
    ".krn": ("kern", "parse_kern"),
    ".kern": ("kern", "parse_kern"),
    ".mid": ("midi_read", "parse_midi"),
    ".midi": ("midi_read", "parse_midi"),
    ".kar": ("midi_read", "parse_midi"),
    ".abc": ("abc", "parse_abc"),
    ".csv": ("notelist", "parse_notelist"),
    ".tsv": ("notelist", "parse_notelist"),
}
READABLE_SUFFIXES = tuple(_READERS)
_SIGNS_OF_FORMAT = {
    ".mid": rb"^MThd",
    ".mxl": rb"(?s)^PK.*(musicxml|META-INF/container)",
    ".musicxml": rb"<score-(part|time)wise",
    ".krn": rb"(?m)^\*\*kern",
    ".abc": rb"(?m)^X: *\d",
    ".csv": rb"(?i)onset\W+duration\W+pitch",
}
_SNIFFED_BYTES = 4096


def parse_scores(
    data: bytes, filename: str, metre: Metre | None = None, *, silent: bool = False
) -> list[Score]:
    """Read a file's scores: one, or the tunes of an ABC file. `metre` is used if it gives none.

    Each is named after the file's stem, with `-1`, `-2` and so on if there are several.
    Scores with bars but no pitched notes are refused, unless they may be `silent`.
    """
    path = PurePath(filename)
    if path.suffix.lower() not in _READERS:
        raise ReadError(
            f"Cannot read {filename}: its suffix is not one of {' '.join(READABLE_SUFFIXES)}. "
            "Export it as MusicXML."
        )
    limits.check_limit(len(data), limits.MAX_FILE_BYTES, "bytes", filename)
    if not data.strip():
        raise ReadError(f"{filename} is empty. Save or download it again.")
    module, function = _READERS[path.suffix.lower()]
    parse = getattr(import_module(f"contrafact.formats.{module}"), function)
    try:
        found = parse(data, filename, metre)
    except ReadError:
        _check_suffix(data, path)
        raise
    scores = found if isinstance(found, list) else [replace(found, name=path.stem)]
    for score in scores:
        _check(score, filename)
    if any(len(score.notes) for score in scores):
        return with_notes(scores)
    if not silent:
        raise ReadError(f"{filename} has no pitched notes. Check that it is the right file.")
    return scores


def with_notes(scores: list[Score]) -> list[Score]:
    """The scores that have notes, with a notice for each of the others."""
    for score in scores:
        if not len(score.notes):
            notify(f"Skipped: {score.label} has no pitched notes.")
    return [score for score in scores if len(score.notes)]


def _check_suffix(data: bytes, path: PurePath) -> None:
    """Refuse a file that is plainly in another format than its suffix says."""
    for suffix, sign in _SIGNS_OF_FORMAT.items():
        if re.search(sign, data[:_SNIFFED_BYTES]):
            if _READERS[suffix] != _READERS[path.suffix.lower()]:
                raise ReadError(
                    f"{path} does not hold what its suffix says. Rename it {path.stem}{suffix}."
                )
            return


def check_texture(notes: Notes, filename: str) -> None:
    """Refuse notes that pile up, since the work on a slice grows with what sounds in it."""
    sounding = np.arange(1, len(notes) + 1) - np.searchsorted(
        np.sort(notes.end), notes.onset, "right"
    )
    if sounding.max(initial=0) > limits.MAX_SOUNDING:
        raise ReadError(
            f"{filename} is over the limit of {limits.MAX_SOUNDING} notes sounding at once. "
            "Check the lengths of its notes."
        )


def _check(score: Score, filename: str) -> None:
    notes = score.notes
    limits.check_limit(len(notes), limits.MAX_NOTES, "notes", filename)
    limits.check_limit(len(score.bars), limits.MAX_BARS, "bars", filename)
    limits.check_limit(len(score.parts), limits.MAX_PARTS, "staves", filename)
    limits.check_limit(
        int(notes.voice.max(initial=0)) + 1, limits.MAX_VOICES, "voices a staff", filename
    )
    limits.check_resolution(score.resolution, filename)
    crotchets = (int(notes.end.max(initial=score.end)) - score.start) // score.resolution
    limits.check_limit(crotchets, limits.MAX_CROTCHETS, "crotchets", filename)
    check_texture(notes, filename)
    outside = notes.onset[(notes.midi < 0) | (notes.midi > limits.HIGHEST_MIDI)]
    if len(outside):
        raise ReadError(
            f"{filename}, bar {score.bars.number_at(outside[0])}: a note is outside the range "
            "from C-1 to G9. Correct its octave."
        )
