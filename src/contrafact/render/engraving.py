"""Engraving with Verovio, which is only ever given MusicXML of our own writing.

In the SVG, each head of `score.notes[i]` has the id `note-i`, then `note-i-1` and so on through
its ties, and `score.bars[i]` has the id `bar-i`. Lengths here are in Verovio's units, of which a
staff is 72 high.
"""

import re
import threading
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

from contrafact.formats.notation.xml_notes import xml_text
from contrafact.render.lettering import FONTS, fitted, small_print, without_web_font
from contrafact.render.marks import Mark, marked_musicxml
from contrafact.score import Score
from contrafact.support.errors import RequestError, WriteError
from contrafact.support.progress import track

USUAL_WIDTH = 1000
#: Sheets of paper, in millimetres.
PAPERS = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}

_NARROWEST, _WIDEST = 240, 8000
_UNITS_A_PIXEL = 2.5
_UNITS_A_MILLIMETRE = 11.5  # Staves of 6.3 mm.
_TALLEST_PAGE = 12000
#: A short piece is set more loosely where its last bar would stand alone.
_MOST_BARS_RESPACED, _LOOSE_SPACING = 64, 0.32
_TITLE_SIZE, _CREDIT_SIZE, _SMALL_SIZE = 62, 40, 27
_VIEW_BOX = re.compile(r'<svg class="definition-scale"[^>]*? viewBox="0 0 (\d+) (\d+)"')
_NAMESPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
#: Clipping a picture within a picture doubles the time that drawing it takes.
_UNCLIPPED = 'overflow="visible"'
_OPTIONS = {
    "inputFrom": "musicxml",
    "header": "none",
    "footer": "none",
    "svgFormatRaw": True,
    "svgViewBox": True,
    "breaksNoWidow": True,
    "minLastJustification": 0.6,
    "spacingSystem": 8,
    "spacingDurDetection": True,
    "spacingLinear": 0.25,
    "lyricSize": 4.0,
    "expandNever": True,
}

_lock = threading.Lock()


class _Margins(NamedTuple):
    side: int
    top: int
    bottom: int


@cache
def _toolkit() -> Any:
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    # Verovio's own default path is set only for the thread that imported it.
    toolkit.setResourcePath(str(files("verovio") / "data"))
    return toolkit


def engrave(
    score: Score,
    marks: Iterable[Mark] = (),
    *,
    width: int = USUAL_WIDTH,
    paper: str | None = None,
    heading: bool = True,
) -> list[str]:
    """The score as SVG pages, from any thread.

    Pages are `width` pixels wide and as tall as their music, to be shown one under another, or
    else sheets of `paper`, measured in points. `heading` adds the title, composer and rights.
    """
    if paper is not None:
        return _on_paper(score, marked_musicxml(score, marks), paper, heading)
    if not _NARROWEST <= width <= _WIDEST:
        raise RequestError(f"A page is from {_NARROWEST} to {_WIDEST} pixels wide, not {width}.")
    units, margins = round(width * _UNITS_A_PIXEL), _Margins(50, 30, 30)
    layout = {"pageHeight": _TALLEST_PAGE, "adjustPageHeight": True, "justifyVertically": False}
    drawn = _draw(score, marked_musicxml(score, marks), units, margins, layout)
    pages = []
    for number, (music, tall) in enumerate(drawn, 1):
        top, words = _heading(score, units, margins.side, 0) if heading and number == 1 else (0, "")
        height = top + tall
        if heading and score.rights and number == len(drawn):
            height += 3 * _SMALL_SIZE
            words += _rights(score, units, margins.side, height - _SMALL_SIZE)
        body = f'<svg y="{top}" width="{units}" height="{tall}" {_UNCLIPPED}>{music}</svg>{words}'
        pages.append(_page(body, units, height, 1 / _UNITS_A_PIXEL))
    return pages


def _on_paper(score: Score, musicxml: bytes, paper: str, heading: bool) -> list[str]:
    if paper.lower() not in PAPERS:
        raise RequestError(f"There is no paper {paper!r}. Choose {' or '.join(PAPERS)}.")
    width, height = (round(side * _UNITS_A_MILLIMETRE) for side in PAPERS[paper.lower()])
    margins = _Margins(160, 290, 200)
    layout = {"pageHeight": height, "adjustPageHeight": False, "justifyVertically": True}
    pages = []
    for number, (music, _) in enumerate(_draw(score, musicxml, width, margins, layout), 1):
        words = ""
        if number > 1:
            words = fitted(str(number), width / 2, height - 110, _CREDIT_SIZE, width, "middle")
        elif heading:
            words = _heading(score, width, margins.side, 70 if _subtitle(score) else 110)[1]
            words += _rights(score, width, margins.side, height - 110)
        pages.append(_page(music + words, width, height, 72 / 25.4 / _UNITS_A_MILLIMETRE))
    return pages


def _draw(
    score: Score, musicxml: bytes, width: int, margins: _Margins, layout: dict[str, Any]
) -> list[tuple[str, int]]:
    """Each page of music, which fills whatever holds it, and its height."""
    frame = {
        "pageWidth": width,
        "pageMarginLeft": margins.side,
        "pageMarginRight": margins.side,
        "pageMarginTop": margins.top,
        "pageMarginBottom": margins.bottom,
        "shrinkToFit": layout["justifyVertically"],
    }
    with _lock:
        toolkit = _toolkit()
        toolkit.setOptions(_OPTIONS | frame | layout)
        # The first object that a thread makes reseeds its ids at random, so get that over with.
        type(toolkit)(False)
        toolkit.resetXmlIdSeed(1)
        if not toolkit.loadData(musicxml.decode()) or not toolkit.getPageCount():
            raise WriteError(f"{score.label} could not be engraved. Write it as MusicXML instead.")
        pages = _pages(toolkit)
        if len(score.bars) <= _MOST_BARS_RESPACED and _ends_with_lone_bar(pages):
            toolkit.setOptions({"spacingLinear": _LOOSE_SPACING})
            toolkit.redoLayout()
            pages = _pages(toolkit)
    drawn = []
    for page in map(without_web_font, pages):
        box = _VIEW_BOX.search(page)
        assert box is not None
        page = page.replace('"definition-scale"', f'"definition-scale" {_UNCLIPPED}', 1)
        drawn.append((page, int(box[2]) * width // int(box[1])))
    return drawn


def _pages(toolkit: Any) -> list[str]:
    count = toolkit.getPageCount()
    return [toolkit.renderToSVG(page) for page in track(range(1, count + 1), "Engraving", count)]


def _ends_with_lone_bar(pages: Sequence[str]) -> bool:
    *earlier, last = "".join(pages).split(' class="system"')[1:]
    return last.count(' class="measure"') == 1 and any(
        system.count(' class="measure"') > 2 for system in earlier
    )


def _heading(score: Score, width: int, side: int, top: int) -> tuple[int, str]:
    """Where the heading ends, and its SVG."""
    lines = (
        (score.title or score.work, _TITLE_SIZE, width / 2, "middle"),
        (_subtitle(score), _CREDIT_SIZE, width / 2, "middle"),
        (score.composer, _CREDIT_SIZE, width - side, "end"),
    )
    words = ""
    for text, size, x, anchor in lines:
        if text:
            top += round(1.3 * size)
            words += fitted(text, x, top, size, width - 2 * side, anchor)
    return top, words


def _subtitle(score: Score) -> str:
    return score.work if score.title and score.work not in score.title else ""


def _rights(score: Score, width: int, side: int, y: int) -> str:
    return small_print(score.rights, width / 2, y, _SMALL_SIZE, width - 2 * side)


def _page(body: str, width: float, height: float, scale: float) -> str:
    size = f'width="{width * scale:.6g}" height="{height * scale:.6g}"'
    return (
        f'<svg {_NAMESPACES} {size} viewBox="0 0 {width:.6g} {height:.6g}" '
        f'font-family="{FONTS}" {_UNCLIPPED}>{body}</svg>'
    )


def page_size(page: str) -> tuple[float, float]:
    """The width and height of a page that `engrave` or `stacked` made."""
    size = re.search(r' width="([\d.]+)" height="([\d.]+)"', page)
    assert size is not None
    return float(size[1]), float(size[2])


def stacked(pages: Sequence[str], title: str = "") -> str:
    """Pages one under another, as one picture on white."""
    body = f"<title>{escape(xml_text(title))}</title>" if title else ""
    body += '<rect width="100%" height="100%" fill="white"/>'
    top = 0.0
    for page in pages:
        body += f'<g transform="translate(0 {top:.6g})">{page}</g>'
        top += page_size(page)[1]
    return _page(body, page_size(pages[0])[0], top, 1)
