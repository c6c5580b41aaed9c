"""Checking one score: for copying, for faults of counterpoint and for surprise."""

from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from contrafact.analysis.faults import (
    HARD,
    KINDS,
    Fault,
    fault_rates,
    find_faults,
    kept_rules,
    usual_rates,
)
from contrafact.analysis.texture import Texture
from contrafact.evaluation.information import information_content
from contrafact.evaluation.passages import voice_count
from contrafact.evaluation.quoting import CopyingReport, copying_report
from contrafact.methods.guard import part_number
from contrafact.methods.style import Style, Tables
from contrafact.score import Score
from contrafact.score.lines import in_voices, is_keyboard
from contrafact.score.packing import digest
from contrafact.score.pitch import pitch_name
from contrafact.support.arrays import Bools
from contrafact.support.progress import track

_OVERDONE_TIMES, _OVERDONE_DEVIATIONS = 3, 5


@dataclass(frozen=True)
class PlacedFault:
    """A fault by printed bar, beat (from 1) and parts. `notes` are indices into the score's."""

    kind: str
    bar: int
    beat: Fraction
    onset: Fraction
    parts: tuple[str, ...]
    pitches: tuple[str, ...]
    notes: tuple[int, ...]


@dataclass(frozen=True)
class Rate:
    """How often one kind occurs per 100 slices, here and in the style, and if it is a fault."""

    kind: str
    rate: float
    style_rate: float | None
    is_fault: bool


@dataclass(frozen=True)
class CounterpointReport:
    """The faults against the rules of `rules_of`, a style; against strict ones, if that is None."""

    faults: tuple[PlacedFault, ...]
    rates: tuple[Rate, ...]
    rules_of: str | None


@dataclass(frozen=True)
class BarInformation:
    """Mean bits a slice in one printed bar. An `unusual` one is past 99% of the composer's."""

    bar: int
    bits: float
    unusual: bool


@dataclass(frozen=True)
class InformationReport:
    """Mean bits a slice, for the score and for held-out works of the style."""

    bits: float
    style_bits: float | None
    bars: tuple[BarInformation, ...]


@dataclass(frozen=True, repr=False)
class Check:
    """The findings. Copying and information need a style, and counterpoint needs voices."""

    score: Score
    style: str | None
    copying: CopyingReport | None
    counterpoint: CounterpointReport | None
    information: InformationReport | None

    @property
    def copied(self) -> bool:
        """Whether any passage is closer to known music than the composer's own come."""
        return bool(self.copying and self.copying.copied)

    @property
    def faults(self) -> tuple[PlacedFault, ...]:
        """The faults of counterpoint, in order of time."""
        return self.counterpoint.faults if self.counterpoint else ()

    def to_dict(self) -> dict[str, Any]:
        """The findings as values that JSON can hold, with fractions as strings."""

        def plain(fields: list[tuple[str, Any]]) -> dict[str, Any]:
            return {name: str(v) if isinstance(v, Fraction) else v for name, v in fields}

        document: dict[str, Any] = {"score": self.score.label, "style": self.style}
        document["copied"] = self.copied if self.copying else None
        for name in ("copying", "counterpoint", "information"):
            section = getattr(self, name)
            document[name] = section and asdict(section, dict_factory=plain)
        return document

    def __repr__(self) -> str:
        copied = len(self.copying.copied) if self.copying else 0
        return f"<Check of {self.score.label}: {copied} copied passages, {len(self.faults)} faults>"


def check_score(
    score: Score,
    style: Style | None,
    template: Score | None,
    allowed: Bools | None,
    own_mask: Bools,
) -> Check:
    """Check a score against the allowed pieces of a style, if there is one, and a template.

    `own_mask` marks the pieces of `style` that were read from the file of `score`.
    """
    taught = style if style and style.in_voices else None
    # An exercise may stray from a singer's compass, and is counterpoint all the same.
    voiced = in_voices(score) or (taught and voice_count(score) > is_keyboard(score))
    counterpoint = _counterpoint(score, taught) if voiced else None
    if style is None:
        return Check(score, None, None, counterpoint, None)
    copying = copying_report(score, style, template, allowed, own_mask)
    return Check(score, style.name, copying, counterpoint, _information(score, style, allowed))


def _style_rates(style: Style) -> dict[str, float]:
    def fit() -> Tables:
        rates = usual_rates(track(style.pieces, "Counting the style's faults", len(style)))
        return {"rates": np.array([rates[kind] for kind in KINDS])}

    definitions = digest(repr(KINDS).encode())[:8]
    rates = style.fitted(f"fault-rates-{definitions}-2", fit)["rates"]
    return dict(zip(KINDS, rates.tolist(), strict=True))


def _counterpoint(score: Score, style: Style | None) -> CounterpointReport:
    theirs = _style_rates(style) if style else {}
    rates = fault_rates([score])
    rules = set(HARD)
    if style:
        slices = Texture(score).slice_count
        overdone = (kind for kind in HARD if _far_more(rates[kind], theirs[kind], slices))
        rules = {*kept_rules(theirs), *overdone}
    return CounterpointReport(
        tuple(_placed(score, fault) for fault in find_faults(score, rules)),
        tuple(Rate(kind, rates[kind], theirs.get(kind), kind in rules) for kind in KINDS),
        style.name if style else None,
    )


def _far_more(rate: float, usual: float, slices: int) -> bool:
    """Whether a licence that the style takes is taken far more often, and not by chance."""
    count, expected = rate * slices / 100, usual * slices / 100
    return count > max(_OVERDONE_TIMES * expected, expected + _OVERDONE_DEVIATIONS * expected**0.5)


def _placed(score: Score, fault: Fault) -> PlacedFault:
    bars, time = score.bars, np.array(fault.onset)
    beat = bars.metre(int(bars.index_at(time))).beat_crotchets
    rows = score.notes[np.array(fault.notes)].rows()
    lines = sorted({(part, voice) for *_, part, voice in rows})
    return PlacedFault(
        fault.kind,
        bars.number_at(fault.onset),
        1 + score.crotchets(int(bars.position(time))) / beat,
        score.crotchets(fault.onset),
        tuple(part_number(score, *line) for line in lines),
        tuple(pitch_name(midi, step) for _, _, midi, step, *_ in rows),
        fault.notes,
    )


def _information(score: Score, style: Style, allowed: Bools | None) -> InformationReport:
    found = information_content(score, style, allowed)
    limit = found.own_bar_limit or np.inf
    numbered = zip(score.whole_bars().number.tolist(), found.bars.tolist(), strict=True)
    bars = tuple(BarInformation(number, bits, bits > limit) for number, bits in numbered)
    return InformationReport(found.bits, found.own, bars)
