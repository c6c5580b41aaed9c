"""What is measured of generated pieces besides realism, each beside the composer's own figure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from contrafact.analysis.faults import HARD, PARALLELS, fault_rates, hard_rate
from contrafact.analysis.features_lines import voice_rates
from contrafact.analysis.features_sounding import Sounding, average
from contrafact.evaluation.imitation import imitation
from contrafact.methods.guard import Guard
from contrafact.methods.style import Style
from contrafact.methods.yardstick import (
    PASSED,
    is_single_line,
    shares_of,
)
from contrafact.score import Notes, Score
from contrafact.score.lines import last_bass, melody
from contrafact.support.arrays import Bools, Floats


class Closeness(NamedTuple):
    """One passage's overlaps, window by window, its longest quotation, and the guard's verdict."""

    texture: Floats
    lines: Floats
    quotation: int
    passes: bool


@dataclass(frozen=True)
class Copying:
    """Closeness to known music. Shares run from 0 to 1.

    `windows_past` is the share of windows of the texture, and `line_windows_past` of the melody or
    voices, past the 95th percentile of the composer's own. `passes_guard` is a share of passages.
    """

    overlap_mean: float
    overlap_95th: float
    windows_past: float
    line_overlap_mean: float
    line_windows_past: float
    quotation_mean: float
    quotation_longest: int
    passes_guard: float


@dataclass(frozen=True)
class Counterpoint:
    """Faults per 100 slices, and the shares of `features_lines.voice_rates`."""

    hard_faults: float
    parallels: float
    faults: dict[str, float]
    rates: dict[str, float]


@dataclass(frozen=True)
class Entries:
    """Of the template's later entries, the shares that imitate and that keep its own subject."""

    count: int
    imitating: float
    template_subject: float


def _points(score: Score, notes: Notes, resolution: int) -> set[tuple[int, int]]:
    return set(zip((notes.onset * resolution).tolist(), notes.midi.tolist(), strict=True))


def shared_notes(score: Score, other: Score, *, melody_only: bool = False) -> float:
    """The share of a score's notes that another has at the same time and pitch."""
    own, theirs = (melody(one) if melody_only else one.notes for one in (score, other))
    points = _points(score, own, other.resolution)
    return len(points & _points(other, theirs, score.resolution)) / max(len(points), 1)


def ends_on_final(score: Score, template: Score) -> bool:
    """Whether the last lowest notes of the two have one pitch class."""
    return (last_bass(score.notes) - last_bass(template.notes)) % 12 == 0


def closeness(style: Style, score: Score, allowed: Bools | None) -> Closeness:
    """Search the allowed pieces of the style for a passage."""
    (search,) = Guard(style, allowed=allowed).searches(score, thorough=True)
    lines = shares_of(window for line in search.lines for window in line.windows)
    quotation = max((run.found for line in search.lines for run in line.quotations), default=0)
    texture = lines if is_single_line(score) else shares_of(search.texture)
    return Closeness(texture, lines, quotation, not any(search.excesses()))


def _pooled(passages: Iterable[Closeness]) -> tuple[Floats, Floats]:
    texture, lines = zip(*(passage[:2] for passage in passages), strict=True)
    return np.concatenate(texture), np.concatenate(lines)


def _high(shares: Floats) -> float:
    return float(np.quantile(shares, PASSED)) if len(shares) else 1.0


def copying(passages: Sequence[Closeness], composers: Sequence[Closeness]) -> Copying:
    """Sum up some passages, with the composer's own as the yardstick."""
    (texture, lines), (own_texture, own_lines) = _pooled(passages), _pooled(composers)
    quotations = np.array([passage.quotation for passage in passages])
    return Copying(
        average(texture),
        _high(texture) if len(texture) else 0.0,
        average(texture > _high(own_texture)),
        average(lines),
        average(lines > _high(own_lines)),
        average(quotations),
        int(quotations.max()),
        average(np.array([passage.passes for passage in passages])),
    )


def counterpoint(scores: Sequence[Score]) -> Counterpoint:
    """The faults and habits of some pieces in voices."""
    faults = fault_rates(scores)
    rows = [voice_rates(Sounding(score, in_voices=True)) for score in scores]
    sizes = np.array([len(score.notes) for score in scores])
    rates = {name: average(np.array([row[name] for row in rows]), sizes) for name in rows[0]}
    return Counterpoint(hard_rate(faults, HARD), hard_rate(faults, PARALLELS), faults, rates)


def entries(templates: Sequence[Score], pieces: Sequence[Score]) -> Entries | None:
    """How the pieces treat their templates' points of imitation.

    None if there are fewer later entries than pieces, which is chance and not imitative writing.
    """
    count, imitating, borrowed = np.sum(
        list(map(imitation, templates, pieces, strict=True)), axis=0
    ).tolist()
    return Entries(count, imitating / count, borrowed / count) if count >= len(pieces) else None
