"""Scores to and from music21, by way of MusicXML."""

from dataclasses import replace
from typing import Any

from contrafact.formats.musicxml_write import musicxml_bytes
from contrafact.formats.reading import parse_scores
from contrafact.score import Metre, Score
from contrafact.support.errors import ReadError, RequestError


def from_music21(stream: Any, *, metre: Metre | str | None = None) -> Score:
    """The score in a music21 `Score`, `Part` or other stream, which is left as it was.

    `metre` is used if the stream has neither bars nor a time signature.
    """
    import music21

    if not isinstance(stream, music21.stream.Stream) or isinstance(stream, music21.stream.Opus):
        raise RequestError(
            f"from_music21 takes one music21 score, part or stream, not {type(stream).__name__}."
        )
    if metre is not None and not stream.recurse().getElementsByClass(("TimeSignature", "Measure")):
        stream = stream.coreCopyAsDerivation("from_music21")
        for part in stream.getElementsByClass("Part") or [stream]:
            part.insert(0, music21.meter.TimeSignature(str(metre)))
    try:
        data = music21.musicxml.m21ToXml.GeneralObjectExporter(stream).parse()
    except music21.exceptions21.Music21Exception as error:
        raise ReadError(f"music21 cannot write this stream as a score: {error}") from error
    return replace(parse_scores(data, "stream.musicxml", silent=True)[0], name="")


def to_music21(piece: Any) -> Any:
    """A music21 `Score` of a score or a composition, with its bars, voices and markings."""
    import music21

    score = getattr(piece, "score", piece)
    if not isinstance(score, Score):
        raise RequestError(
            f"to_music21 takes a score or a composition, not {type(piece).__name__}."
        )
    return music21.converter.parseData(musicxml_bytes(score), format="musicxml")
