"""Engraved pages as PNG and PDF. Neither needs a font or a program from the system."""

import io
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from contrafact.formats.notation.xml_notes import xml_text
from contrafact.render.engraving import page_size
from contrafact.render.lettering import FONTS
from contrafact.score import Score
from contrafact.support.errors import WriteError
from contrafact.support.progress import track

_ZOOM, _LEAST_ZOOM = 1.6, 0.7
#: Image viewers and browsers refuse pictures much larger than these.
_MOST_PIXELS, _LONGEST_SIDE = 60e6, 65000


@cache
def _font_folder() -> Path:
    """Matplotlib's fonts, found without the cost of importing it. STIX has the widths of Times."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"


def _in_our_font(svg: str) -> str:
    return svg.replace(f'font-family="{FONTS}"', 'font-family="STIXGeneral"')


def png_bytes(svg: str, score: Score) -> bytes:
    """One picture of the whole score. A very long one is drawn smaller."""
    import resvg_py

    width, height = page_size(svg)
    zoom = min(_ZOOM, (_MOST_PIXELS / (width * height)) ** 0.5, _LONGEST_SIDE / height)
    if zoom < _LEAST_ZOOM:
        raise WriteError(
            f"{score.label} is too long for one picture. Write a PDF, or choose some --bars."
        )
    fonts = sorted(map(str, _font_folder().glob("STIXGeneral*.ttf")))
    return resvg_py.svg_to_bytes(_in_our_font(svg), zoom=zoom, font_files=fonts)


@cache
def _register_fonts() -> None:
    import vl_convert

    vl_convert.register_font_directory(str(_font_folder()))


def pdf_bytes(pages: Sequence[str], score: Score) -> bytes:
    """A PDF of the pages, with music as outlines and words as text."""
    import vl_convert
    from pypdf import PdfReader, PdfWriter

    _register_fonts()
    document = PdfWriter()
    for page in track(pages, "Writing the PDF", len(pages)):
        sheet = vl_convert.svg_to_pdf(_in_our_font(page))
        document.add_page(PdfReader(io.BytesIO(sheet)).pages[0])
    facts = {"/Title": score.title, "/Author": score.composer, "/Creator": "contrafact"}
    document.add_metadata({name: xml_text(text) for name, text in facts.items() if text})
    buffer = io.BytesIO()
    document.write(buffer)
    return buffer.getvalue()
