"""How close a composer's own pieces come to one another: the measure of what counts as copying.

Passages are sampled from the style, and each is searched for among the other works.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from contrafact.analysis.overlap import Library, LineMatches, Match
from contrafact.methods.style import Style, Tables
from contrafact.score import Score
from contrafact.support.arrays import Bools, Floats, Ints
from contrafact.support.parallel import both
from contrafact.support.progress import track

#: The share of the composer's own passages that each bound lets through.
PASSED = 0.95
#: No bound is higher, however much a composer borrows from themselves.
CEILING, CEILING_NOTES = 0.85, 24

_VERSION = "yardstick-1"
_PASSAGE_BARS = 16
#: Passages are sampled up to this number, or until the search has compared so many pairs of notes.
_MOST_PASSAGES, _LEAST_PASSAGES, _PAIRS_BUDGET = 240, 40, 6e9
#: Bounds are no lower: a small style meets itself less often than any two passages meet by chance.
_FLOOR, _FLOOR_NOTES = 0.5, 7
#: The longest quotation allowed by a style of one work, which has no measure of its own.
_UNMEASURED_NOTES = 12
_TEXTURE, _LINE, _QUOTATION = range(3)


class Bounds(NamedTuple):
    """The most overlap for a window of the texture and of a line, and the most notes quoted."""

    texture: float
    line: float
    quotation: int


def library_of(style: Style) -> Library:
    """The style's pieces, ready to search."""
    return style.derived("library", lambda: Library(style.pieces, style.in_voices))


def is_single_line(score: Score) -> bool:
    """Whether the score is one staff with no chords, so that its melody is all of it."""
    notes = score.notes
    return bool((np.diff(notes.onset) > 0).all() and (notes.part == notes.part[:1]).all())


def textures_and_lines(
    library: Library,
    score: Score,
    allowed: Bools | None = None,
    counted: Bools | None = None,
    above: float = 0.0,
    in_voices: bool = False,
) -> tuple[list[Match], list[LineMatches]]:
    """Both searches of a library, side by side. A single line has no texture."""
    lines = partial(library.lines, score, allowed, counted=counted, in_voices=in_voices)
    if is_single_line(score):
        return [], lines()
    return both(partial(library.texture, score, allowed, counted=counted, above=above), lines)


def bounds_for(style: Style, bars: int) -> Bounds:
    """What the worst window and longest quotation stay within, in 95% of passages so long.

    A passage longer than those sampled is reckoned as several independent ones.
    """
    worst = _measured(style)["worst"][:, :, min(max(bars, 1), _PASSAGE_BARS) - 1]
    if not len(worst):
        return Bounds(CEILING, CEILING, _UNMEASURED_NOTES)
    level = PASSED ** (_PASSAGE_BARS / max(bars, _PASSAGE_BARS))
    texture, line, quotation = np.quantile(worst, level, axis=0, method="higher").tolist()
    texture, line = (min(max(share, _FLOOR), CEILING) for share in (texture, line))
    return Bounds(texture, line, min(max(int(quotation), _FLOOR_NOTES), CEILING_NOTES))


def own_overlaps(style: Style) -> tuple[Floats, Floats]:
    """The overlap of sampled windows with other works: for the texture, and for the lines."""
    tables = _measured(style)
    return tables["texture"], tables["line"]


def own_staff_overlaps(style: Style, part: int) -> Floats:
    """The same for one staff alone, searched for in whole textures."""

    def measure() -> Tables:
        works, library = style.works, library_of(style)
        passages = _sample(style)[:_LEAST_PASSAGES]
        found = (library.texture(one, works != works[at], part=part) for at, one in passages)
        return {"staff": shares_of(window for windows in found for window in windows)}

    return style.fitted(f"staff-{part}-{_VERSION}", measure)["staff"]


def own_pass_rate(style: Style) -> float | None:
    """The share of the sampled passages that keep all three bounds; None if there are none."""
    worst = _measured(style)["worst"][:, :, -1]
    kept = (worst <= bounds_for(style, _PASSAGE_BARS)).all(axis=1)
    return float(kept.mean()) if len(worst) else None


def shares_of(windows: Iterable[Match]) -> Floats:
    """The overlap of each window that is not plain."""
    return np.array([window.share for window in windows if not window.plain])


def _measured(style: Style) -> Tables:
    return style.fitted(_VERSION, lambda: _measure(style))


def _sample(style: Style) -> list[tuple[int, Score]]:
    """Passages that start every half a passage, each with its piece; whole, if that is short."""
    if not style.works.any():
        return []
    places = [
        (index, first)
        for index, piece in enumerate(style.pieces)
        for first in range(0, max(piece.bar_count - _PASSAGE_BARS, 0) + 1, _PASSAGE_BARS // 2)
    ]
    budget = _PAIRS_BUDGET / sum(len(piece.notes) for piece in style.pieces)
    passages: list[tuple[int, Score]] = []
    for place in np.random.default_rng(0).permutation(len(places))[:_MOST_PASSAGES]:
        if budget < 0 and len(passages) >= _LEAST_PASSAGES:
            break
        index, first = places[place]
        piece = style.pieces[index]
        begin = int(np.flatnonzero(piece.bars.offset == 0)[first]) if first else 0
        passages.append((index, piece.cut(begin, len(piece.bars)).opening(_PASSAGE_BARS)))
        budget -= len(passages[-1][1].notes)
    return passages


def _measure(style: Style) -> Tables:
    """`worst[passage, measure, n]` is the worst that lies within its first n + 1 bars."""
    works, library = style.works, library_of(style)
    passages = _sample(style)
    worst = np.zeros((len(passages), 3, _PASSAGE_BARS))
    textures: list[Match] = []
    line_windows: list[Match] = []
    steps = track(passages, "Measuring the style's overlap with itself", len(passages))
    for row, (index, passage) in zip(worst, steps, strict=True):
        texture, lines = textures_and_lines(library, passage, works != works[index])
        textures += texture
        line_windows += [window for line in lines for window in line.windows]
        _record(row, passage.bars.start[passage.bars.offset == 0], texture, lines)
    worst = np.maximum.accumulate(worst, axis=2)
    return {"worst": worst, "texture": shares_of(textures), "line": shares_of(line_windows)}


def _record(
    worst: Floats, downbeats: Ints, texture: Sequence[Match], lines: Sequence[LineMatches]
) -> None:
    found = [(_TEXTURE, window, window.share) for window in texture]
    for line in lines:
        found += [(_LINE, window, window.share) for window in line.windows]
        found += [(_QUOTATION, run, run.found) for run in line.quotations]
    last_bars = np.searchsorted(downbeats[1:], [match.end for _, match, _ in found]).tolist()
    for (measure, match, value), bar in zip(found, last_bars, strict=True):
        if not match.plain:
            worst[measure, bar] = max(worst[measure, bar], value)
