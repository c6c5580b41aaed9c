"""Writing a score or a composition in the format that a file's suffix names.

Each format's libraries are imported only when it is asked for.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypedDict, Unpack

from contrafact.api.outputs import checked_paths, known_suffix
from contrafact.methods.composition import Composition
from contrafact.render.marks import Mark, marked_musicxml
from contrafact.score import Score
from contrafact.support.errors import RequestError
from contrafact.support.files import PathLike, write_atomically
lazy from contrafact.evaluation.checks import Check


class Options(TypedDict, total=False):
    """What `write` and `encode` take besides. A format ignores those that mean nothing to it."""

    marks: Iterable[Mark]  # Coloured and labelled notes.
    width: int | None  # Of SVG and PNG, in pixels at normal size.
    paper: str | None  # Of a PDF: a4 or letter.
    instrument: str | None  # Plays every part: a name such as organ, or a General MIDI number.
    seconds: float | None  # Sound is cut or padded to this length.
    fade: float | None  # The seconds over which sound fades out.
    even: bool  # Sound has every note as written and equally hard.
    # The findings that a web page reports. A composition is checked anyway. The name is quoted
    # because TypedDict evaluates annotations, which would resolve the lazy import and load Numba.
    check: "Check"  # noqa: UP037


@dataclass(frozen=True)
class _Request:
    piece: Score | Composition
    score: Score
    suffix: str
    soundfont: PathLike | None
    options: Options

    @property
    def marks(self) -> Iterable[Mark]:
        return self.options.get("marks", ())


def write(
    piece: Score | Composition,
    path: PathLike,
    force: bool = False,
    soundfont: PathLike | None = None,
    **options: Unpack[Options],
) -> None:
    """Write a file in the format of its suffix. One that exists is replaced only with `force`.

    `soundfont` is an `.sf2` file to play sound with. `Options` lists the other keywords.
    """
    (target,) = checked_paths([path], WRITABLE_SUFFIXES, force=force)
    data = encode(piece, target.suffix, soundfont=soundfont, **options)
    write_atomically(target, data, force=force)


def encode(
    piece: Score | Composition,
    suffix: str,
    *,
    soundfont: PathLike | None = None,
    **options: Unpack[Options],
) -> bytes:
    """The bytes of the file that `write` would make for a suffix such as `.mid`."""
    score = piece.score if isinstance(piece, Composition) else piece
    if not isinstance(score, Score):
        raise RequestError(f"Only a score or a composition can be written, not {piece!r:.60}.")
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        known = ", ".join(sorted(Options.__optional_keys__))
        raise RequestError(f"Writing has no option {unknown[0]!r}. It has soundfont, {known}.")
    suffix = known_suffix(suffix, WRITABLE_SUFFIXES)
    if instrument := options.get("instrument"):
        from contrafact.formats.notation.instruments import played_on

        score = played_on(score, instrument)
    return _ENCODERS[suffix](_Request(piece, score, suffix, soundfont, options))


def _musicxml(request: _Request) -> bytes:
    from contrafact.formats.musicxml_write import compressed

    data = marked_musicxml(request.score, request.marks)
    return compressed(data) if request.suffix == ".mxl" else data


def _midi(request: _Request) -> bytes:
    from contrafact.formats.midi_write import midi_bytes

    return midi_bytes(request.score)


def _notelist(request: _Request) -> bytes:
    from contrafact.formats.notelist import notelist_bytes

    return notelist_bytes(request.score)


def _picture(request: _Request) -> bytes:
    from contrafact.render.engraving import USUAL_WIDTH, engrave, stacked
    from contrafact.render.pictures import png_bytes

    score, width = request.score, request.options.get("width")
    pages = engrave(score, request.marks, width=USUAL_WIDTH if width is None else width)
    svg = stacked(pages, score.title)
    return png_bytes(svg, score) if request.suffix == ".png" else svg.encode()


def _pdf(request: _Request) -> bytes:
    from contrafact.render.engraving import engrave
    from contrafact.render.pictures import pdf_bytes

    pages = engrave(request.score, request.marks, paper=request.options.get("paper") or "a4")
    return pdf_bytes(pages, request.score)


def _sound(request: _Request, suffix: str = "") -> bytes:
    from contrafact.render.audio import audio_bytes

    return audio_bytes(
        request.score,
        suffix or request.suffix,
        soundfont=request.soundfont,
        seconds=request.options.get("seconds"),
        fade=request.options.get("fade"),
        even=request.options.get("even", False),
    )


def _page(request: _Request) -> bytes:
    from contrafact.api.checking import check
    from contrafact.render.page import page_bytes

    piece = request.piece if isinstance(request.piece, Composition) else Composition(request.score)
    findings = request.options.get("check")
    if findings is None and piece.style is not None and len(piece.score.notes):
        findings = check(piece)
    downloads = {suffix: encode(request.score, suffix) for suffix in (".mxl", ".mid")}
    return page_bytes(piece, findings, request.marks, _sound(request, ".mp3"), downloads)


_ENCODERS: dict[str, Callable[[_Request], bytes]] = {
    **dict.fromkeys((".musicxml", ".xml", ".mxl"), _musicxml),
    **dict.fromkeys((".mid", ".midi"), _midi),
    ".csv": _notelist,
    **dict.fromkeys((".svg", ".png"), _picture),
    ".pdf": _pdf,
    ".html": _page,
    **dict.fromkeys((".wav", ".flac", ".ogg", ".mp3"), _sound),
}
WRITABLE_SUFFIXES = tuple(_ENCODERS)
