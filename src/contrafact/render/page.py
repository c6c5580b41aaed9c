"""One self-contained web page for a piece: its score, sound, form, sources and copying check."""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from contrafact.evaluation.checks import Check
from contrafact.formats.notation.tempo import Clock
from contrafact.formats.notation.xml_notes import xml_text
from contrafact.methods.composition import Composition
from contrafact.methods.explanation import explain
from contrafact.patterns.form import Span
from contrafact.render.engraving import engrave
from contrafact.render.marks import PALETTE, Mark
from contrafact.render.sections import coloured_sections
from contrafact.score import Score


class Block(NamedTuple):
    """A stretch of the form diagram, in ticks."""

    start: int
    end: int
    letter: str
    remark: str
    colour: str


def page_bytes(
    piece: Composition,
    check: Check | None,
    marks: Iterable[Mark],
    mp3: bytes,
    downloads: Mapping[str, bytes],
) -> bytes:
    """The page. `downloads` are files to offer, by suffix. It loads nothing from elsewhere."""
    score, folder = piece.score, files("contrafact.render") / "templates"
    template, style, script = (
        (folder / f"piece.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    clock = Clock.of(score)
    page = environment.from_string(template).render(
        piece=piece,
        score=score,
        check=check,
        pages=[Markup(svg) for svg in engrave(score, marks, heading=False)],
        mp3=mp3,
        downloads=downloads,
        diagram=_diagram(piece),
        tables={table.title: table for table in explain(piece)},
        seconds=lambda ticks: clock.seconds_at(ticks).round(3).tolist(),
        style=Markup(style),
        script=Markup(script),
        script_hash=hashlib.sha256(script.encode()).digest(),
    )
    return xml_text(page).encode()


def _diagram(piece: Composition) -> dict[str, list[Block]]:
    """The rows of the form diagram: sections, then each idea that the piece was to repeat."""
    score = piece.score
    rows = {"Sections": _sections(score)}
    for index, spans in enumerate(piece.form.repeats):
        rows[f"Idea {index + 1}"] = [
            Block(
                max(score.ticks(span.start), score.start),
                min(score.ticks(span.end), score.end),
                "",
                _remark(span),
                PALETTE[index % len(PALETTE)],
            )
            for span in spans
        ]
    return rows


def _remark(span: Span) -> str:
    remarks = [f"{span.semitones:+}"] * bool(span.semitones) + ["varied"] * (not span.exact)
    return f"({', '.join(remarks)})" if remarks else ""


def _sections(score: Score) -> list[Block]:
    bars = score.bars
    return [
        Block(int(bars.start[begin]), int(bars.end[stop - 1]), name, "", colour)
        for name, colour, begin, stop in coloured_sections(score)
    ]
