"""Styles and compositions described as plain data, for the command line and the studio."""

from typing import Any

from contrafact.analysis.keys import home_key
from contrafact.corpus.built_in import BUILT_IN, is_available_offline
from contrafact.methods.composition import Composition
from contrafact.methods.registry import default_method
from contrafact.methods.style import Style
from contrafact.patterns.form import Span


def built_in_styles() -> list[dict[str, Any]]:
    """Each built-in style, and whether it can be used with no download."""
    return [
        {
            "name": name,
            "description": style.description,
            "credit": style.credit,
            "offline": is_available_offline(name),
        }
        for name, style in BUILT_IN.items()
    ]


def describe_style(style: Style) -> dict[str, Any]:
    """A style's pieces, works and metres, and the files that it left out."""
    return {
        "name": style.name,
        "credit": style.credit,
        "method": default_method(style),
        "works": int(style.works.max()) + 1,
        "metres": {str(metre): count for metre, count in style.metres.items()},
        "skipped": list(style.skipped),
        "pieces": [
            {
                "name": piece.name,
                "title": piece.title,
                "work": work,
                "bars": piece.bar_count,
                "numberings": piece.numbering_count,
                "metre": str(piece.metre),
                "key": piece.key and str(piece.key),
                "parts": len(piece.parts),
                "notes": len(piece.notes),
            }
            for piece, work in zip(style.pieces, (style.works + 1).tolist(), strict=True)
        ],
    }


def summarise(piece: Composition) -> dict[str, Any]:
    """What a composition is, and what it was made from."""
    score = piece.score
    return {
        "seed": piece.seed,
        "title": score.title,
        "method": piece.method,
        "style": None if piece.style is None else piece.style.name,
        "template": piece.template and piece.template.label,
        "bars": score.bar_count,
        "metre": str(score.metre),
        "key": str(home_key(score)),
        "notices": list(piece.notices),
    }


def describe_composition(piece: Composition) -> dict[str, Any]:
    """The summary, with the plan, the form and the sources. Times are crotchets, as text."""

    def place(span: Span) -> dict[str, Any]:
        part = None if span.part is None else span.part + 1
        return vars(span) | {"start": str(span.start), "end": str(span.end), "part": part}

    return summarise(piece) | {
        "plan": [step._asdict() | {"onset": str(step.onset)} for step in piece.plan],
        "form": [list(map(place, spans)) for spans in piece.form.repeats],
        "sources": [
            source._asdict() | {"start": str(source.start), "end": str(source.end)}
            for source in piece.sources
        ],
    }
