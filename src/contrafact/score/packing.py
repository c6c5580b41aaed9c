"""A score as bytes, for the cache and for saved styles.

The layout is a line of JSON, then the note and bar columns as little-endian 64-bit integers.
Saved styles depend on it: change it only with a new style format version.
"""

import hashlib
import json
from dataclasses import fields

import numpy as np

from contrafact.score.markings import Marking, Part
from contrafact.score.model import Score
from contrafact.score.pitch import Key
from contrafact.score.tables import Bars, Notes
from contrafact.support.errors import ReadError

_HEADER_FIELDS = [field.name for field in fields(Score) if field.name not in ("notes", "bars")]


def pack(score: Score) -> bytes:
    """Serialise a score, whole."""
    header = {name: getattr(score, name) for name in _HEADER_FIELDS}
    header["counts"] = len(score.notes), len(score.bars)
    tables = (table.columns.astype("<i8").tobytes() for table in (score.notes, score.bars))
    return b"".join(
        [json.dumps(header, separators=(",", ":"), default=int).encode(), b"\n", *tables]
    )


def unpack(data: bytes) -> Score:
    """Undo `pack`."""
    try:
        line, _, body = data.partition(b"\n")
        header = json.loads(line)
        note_count, bar_count = header.pop("counts")
        numbers = np.frombuffer(body, dtype="<i8")
        split = note_count * len(Notes.names)
        header["parts"] = tuple(map(Part._make, header["parts"]))
        header["markings"] = tuple(map(Marking._make, header["markings"]))
        header["key"] = header["key"] and Key(*header["key"])
        score = Score(
            Notes(numbers[:split].reshape(len(Notes.names), note_count)),
            Bars(numbers[split:].reshape(len(Bars.names), bar_count)),
            **header,
        )
        if not _is_sound(score):
            raise ValueError("impossible values")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ReadError("A stored score is damaged.") from error
    return score


def _is_sound(score: Score) -> bool:
    notes, bars = score.notes, score.bars
    sizes = score.resolution, len(bars), notes.duration, bars.length, bars.top, bars.bottom
    staves = (notes.part >= 0) & (notes.part < len(score.parts))
    return all(np.all(size > 0) for size in sizes) and bool(staves.all())


def digest(*chunks: bytes) -> str:
    """A name for some content."""
    hasher = hashlib.sha256()
    for chunk in chunks:
        hasher.update(len(chunk).to_bytes(8, "little"))
        hasher.update(chunk)
    return hasher.hexdigest()[:32]
