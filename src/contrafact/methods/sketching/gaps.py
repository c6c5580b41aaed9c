"""Telling the gaps that a sketch leaves from the rests that it means."""

import numpy as np

from contrafact.methods.places import name_bars
from contrafact.methods.sketching.choosing import Line, runs_of, sounding
from contrafact.score import Score
from contrafact.support.arrays import Bools

_SHORTEST_GAP_BARS = 2


def blank(score: Score, lines: tuple[Line, ...], *, keep_rests: bool = False) -> Bools:
    """Mark the (bar, line) pairs that are in silent bars or on empty staves.

    With `keep_rests`, a line that has notes is not marked until after its last one.
    """
    heard = sounding(score, lines)
    gaps: Bools = np.logical_or.outer(~heard.any(axis=1), ~heard.any(axis=0))
    return gaps & ~np.logical_or.accumulate(heard[::-1])[::-1] if keep_rests else gaps


def after_theme(score: Score, lines: tuple[Line, ...]) -> Bools:
    """Mark the bars of each line above the ground, from where its own notes stop."""
    notes = score.notes
    above = np.array([part != notes.part.max() for part, _ in lines])
    theme = notes.end[notes.part < notes.part.max()].max(initial=score.start)
    later = (score.bars.start >= theme)[:, np.newaxis]
    gaps: Bools = above & (later | ~sounding(score, lines).any(axis=0))
    return gaps


def gaps_in(score: Score, lines: tuple[Line, ...], *, polyphonic: bool) -> Bools:
    """Mark what to fill when the user names nothing.

    Besides what is blank, that is each stretch of two bars or more where a part breaks off; in
    polyphony, where voices often rest, only if it never comes back. If there is nothing of the
    kind, it is every whole bar that a part leaves empty.
    """
    heard, gaps = sounding(score, lines), blank(score, lines)
    for line in range(len(lines)):
        for begin, stop in runs_of(~heard[:, line]):
            alone = int((~gaps[begin:stop, line]).sum())
            if begin and alone >= _SHORTEST_GAP_BARS and (stop == len(heard) or not polyphonic):
                gaps[begin:stop, line] = True
    return gaps if gaps.any() else _empty(score, lines)


def rests_left(score: Score, lines: tuple[Line, ...], gaps: Bools) -> tuple[str, ...]:
    """A notice for each part that has empty bars which were taken for rests."""
    left, spans = _empty(score, lines) & ~gaps, np.column_stack([score.bars.start] * 2)
    return tuple(
        f"Part {part + 1} still rests in {name_bars(score, spans[rests].tolist())}. "
        "To fill there too, run fill again on the result."
        for (part, _), rests in zip(lines, left.T, strict=True)
        if rests.any()
    )


def _empty(score: Score, lines: tuple[Line, ...]) -> Bools:
    """Mark the whole bars in which each line has nothing."""
    bars = score.bars
    whole = bars.length * bars.bottom >= 4 * score.resolution * bars.top
    empty: Bools = ~sounding(score, lines) & whole[:, np.newaxis]
    return empty
