"""A composition's plan, form and sources, as tables by bar."""

from fractions import Fraction
from typing import NamedTuple

from contrafact.methods.composition import Composition
from contrafact.patterns.form import Span
from contrafact.score import Score
from contrafact.score.tables import bar_span

_PLAN_KINDS = ("key", "chord", "entry", "cadence")


class Table(NamedTuple):
    """Rows of text under a title."""

    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


def explain(piece: Composition) -> list[Table]:
    """The tables that have anything in them."""
    return [table for table in (_plan(piece), _form(piece), _sources(piece)) if table.rows]


def _bar(score: Score, crotchets: Fraction) -> int:
    return score.bars.number_at(score.ticks(crotchets))


def _bars(score: Score, start: Fraction, end: Fraction) -> str:
    return bar_span(_bar(score, start), _bar(score, max(start, end - score.crotchets(1))))


def _plan(piece: Composition) -> Table:
    kinds = [kind for kind in _PLAN_KINDS if any(step.kind == kind for step in piece.plan)]
    by_bar: dict[int, dict[str, list[str]]] = {}
    for step in sorted(piece.plan, key=lambda step: step.onset):
        cells = by_bar.setdefault(_bar(piece.score, step.onset), {})
        cells.setdefault(step.kind, []).append(step.text)
    rows = [
        (str(bar), *(", ".join(cells.get(kind, ())) for kind in kinds))
        for bar, cells in by_bar.items()
    ]
    return Table("Plan", ("Bar", *(kind.capitalize() for kind in kinds)), rows)


def _form(piece: Composition) -> Table:
    def describe(span: Span) -> str:
        remarks = [
            *([f"part {span.part + 1}"] if span.part is not None else []),
            *([f"{span.semitones:+} semitones"] if span.semitones else []),
            *([] if span.exact else ["varied"]),
        ]
        bars = _bars(piece.score, span.start, span.end)
        return f"{bars} ({', '.join(remarks)})" if remarks else bars

    rows: list[tuple[str, ...]] = [
        (str(number), "; ".join(map(describe, spans)))
        for number, spans in enumerate(piece.form.repeats, 1)
    ]
    return Table("Form", ("Idea", "Bars"), rows)


def _sources(piece: Composition) -> Table:
    cells: dict[tuple[int, str, str], dict[str, None]] = {}
    for source in sorted(piece.sources, key=lambda source: source.start):
        key = _bar(piece.score, source.start), source.layer or "all", source.derivation
        cells.setdefault(key, {})[f"{source.piece} bar {source.bar}"] = None
    is_taken = all(source.taken for source in piece.sources)
    rows: list[tuple[str, ...]] = [
        (str(bar), layer, *[derivation or "note model"] * (not is_taken), ", ".join(names))
        for (bar, layer, derivation), names in cells.items()
    ]
    header = ("From",) if is_taken else ("Written by", "Taken from, or nearest")
    return Table("Sources", ("Bar", "Layer", *header), rows)
