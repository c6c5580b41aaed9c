"""Words on an engraved page: headings, footers, and the signs that stand among words.

Verovio sets those signs in a web font that only browsers load. Here they become outlines or
ordinary characters, so that a page looks the same in a PDF, a PNG and a drawing program.
"""

import re
import textwrap
from functools import cache
from importlib.resources import files
from xml.sax.saxutils import escape

from lxml import etree

from contrafact.formats.notation.xml_notes import xml_text

FONTS = "'Times New Roman', Times, 'Liberation Serif', STIXGeneral, serif"

_TEXT_WITH_SIGNS = re.compile(
    r'<text\b[^>]*(?<!/)>(?:(?!</text>).)*?font-family="Leipzig".*?</text>', re.S
)
_WEB_FONT = re.compile(r'<style type="text/css">@font-face.*?</style>', re.S)
_AS_CHARACTERS = str.maketrans(
    {
        "\ue260": "♭", "\ue261": "♮", "\ue262": "♯", "\ue263": "x", "\ue264": "♭♭",
        "\uea64": "♭", "\uea65": "♮", "\uea66": "♯", "\uea63": "♭♭", "\uea67": "x",
        "\ue550": "‿", "\ue551": "‿", "\ue552": "‿",
        **dict(zip(map(chr, range(0xE520, 0xE527)), "pmfrszn", strict=True)),
    }
)  # fmt: skip
_NOTE_SIGNS = range(0xECA0, 0xECB8)
_DOT = 0xECB7
_SIGN_SIZE = 0.6  # Of a sign set as a character, against its size in the music font.
_MOST_FOOTER_LINES = 2


@cache
def _advances(font: str) -> dict[int, float]:
    """The width of each character of one of Verovio's fonts, in ems."""
    root = etree.fromstring((files("verovio") / "data" / f"{font}.xml").read_bytes())
    em = float(root.get("units-per-em", 1000))
    return {
        int(glyph.get("c", ""), 16): float(glyph.get("h-a-x") or glyph.get("w", 0)) / em
        for glyph in root.iterfind("g")
    }


def _width(text: str, font: str = "text/Times") -> float:
    return sum(_advances(font).get(ord(letter), 1.0) for letter in text)


def without_web_font(page: str) -> str:
    """The page with every sign among its words set in an ordinary way."""
    page = _WEB_FONT.sub("", page).replace('font-family="Times, serif"', f'font-family="{FONTS}"')
    return _TEXT_WITH_SIGNS.sub(lambda match: _reset(match[0]), page)


def _reset(markup: str) -> str:
    text = etree.fromstring(markup)
    runs = [span for span in text.iter("tspan") if span.text and span.get("font-size")]
    if any(ord(letter) in _NOTE_SIGNS for run in runs for letter in run.text or ""):
        return _metronome_mark(float(text.get("x", 0)), float(text.get("y", 0)), runs)
    for run in runs:
        if run.get("font-family") == "Leipzig":
            del run.attrib["font-family"]
            run.text = (run.text or "").translate(_AS_CHARACTERS)
            run.set("font-size", f"{_size(run) * _SIGN_SIZE:.0f}px")
    return etree.tostring(text, encoding="unicode")


def _size(run: etree._Element) -> float:
    return float(run.get("font-size", "0").removesuffix("px"))


def _metronome_mark(x: float, y: float, runs: list[etree._Element]) -> str:
    """Set words and note signs one after another."""
    drawn = []
    for run in runs:
        size, words = _size(run), (run.text or "").replace("\xa0", " ")
        if run.get("font-family") != "Leipzig":
            x += size * _width(" ") * words.startswith(" ")
            drawn.append(_words(words.strip(), x, y, size))
            x += size * _width(words.lstrip(), "text/Times-bold")
            continue
        size *= 0.8
        for sign in (ord(letter) for letter in words if ord(letter) in _NOTE_SIGNS):
            x += (0.3 if drawn and sign != _DOT else 0.1) * size
            outline = (files("verovio") / "data" / "Leipzig" / f"{sign:X}.xml").read_text()
            place = f"translate({x:.0f}, {y - 0.1 * size:.0f}) scale({size / 1000:.3f})"
            drawn.append(f'<g transform="{place}">{outline[outline.index("<path") :]}')
            x += size * _advances("Leipzig")[sign]
    return "".join(drawn)


def _words(text: str, x: float, y: float, size: float, anchor: str = "start") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" font-size="{size:.1f}" text-anchor="{anchor}"'
    return f"<text {place}>{escape(xml_text(text))}</text>" if text else ""


def fitted(text: str, x: float, y: float, size: float, room: float, anchor: str) -> str:
    """One line of text, made smaller and then shortened if it is wider than `room`."""
    text = " ".join(text.split())
    smallest = size / 2
    if _width(text) * smallest > room:
        text = text[: int(len(text) * room / (_width(text) * smallest)) - 1] + "…"
    return _words(text, x, y, min(size, room / max(_width(text), 1)), anchor)


def small_print(text: str, x: float, y: float, size: float, room: float) -> str:
    """Centred text on one line or two, the last of them at `y`."""
    letters = int(2.1 * room / size)
    lines = textwrap.wrap(text, letters, max_lines=_MOST_FOOTER_LINES, placeholder="…")
    return "".join(
        fitted(line, x, y - 1.2 * size * above, size, room, "middle")
        for above, line in enumerate(reversed(lines))
    )
