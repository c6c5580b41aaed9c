"""More bars: empty ones after an opening, and the statements of a ground."""

from dataclasses import replace

import numpy as np

from contrafact.methods.outline import MAX_BARS
from contrafact.score import Bars, Marking, Notes, Score
from contrafact.score.markings import DIVIDING, ON_NOTES
from contrafact.support.arrays import Floats
from contrafact.support.errors import RequestError

#: How busy the first variation is, a lone one and the last, from 0 to 1 among the style's bars.
_CALMEST, _USUAL, _BUSIEST = 0.15, 0.5, 0.9


def extended(score: Score, count: int) -> Score:
    """The score with `count` empty bars more. If its last bar is short, the rest comes first."""
    start, length, number, offset, top, bottom, signature = score.bars.rows()[-1]
    full, end = score.ticks(score.bars.metre(-1).crotchets), start + length
    missing = max(full - offset - length, 0)
    rest = [(end, missing, number, offset + length, top, bottom, signature)] * bool(missing)
    index = np.arange(count)
    columns = (end + missing + full * index, full, number + 1 + index, 0, top, bottom, signature)
    added = Bars(np.array(np.broadcast_arrays(*columns)))
    marks = (m for m in score.markings if not (m.kind == "barline" and m.onset == end))
    return replace(
        score,
        bars=Bars.join([score.bars, Bars.from_rows(rest), added]),
        markings=tuple(marks),
        partial=False,
    )


def rejoined(score: Score, tick: int) -> Score:
    """The score with no barline at `tick`, if that is inside a bar and carries no sign."""
    bars = score.bars
    second = (bars.start == tick) & (bars.offset > 0)
    signs = score.marked(*DIVIDING)
    if not second.any() or any(sign.onset == tick for sign in signs):
        return score
    joined = bars.replace(length=bars.length + np.roll(bars.length * second, -1))
    return replace(score, bars=joined[~second])


def over_ground(score: Score, variations: int) -> tuple[Score, Floats]:
    """The lowest staff stated for each variation, and how busy each bar should be.

    If there are notes above it, they are the theme and come first. A ground that does not end on
    the note of its first downbeat gets a last bar on that note.
    """
    score, skipped = _in_whole_bars(score)
    bass = score.notes[score.notes.part == score.notes.part.max()]
    count = variations + (len(bass) < len(score.notes))
    if count * score.bar_count > MAX_BARS:
        raise RequestError(
            f"{variations} variations on {score.label} are past the limit of {MAX_BARS} bars."
        )
    cycle = score.bars[skipped:]
    start = int(cycle.start[0])
    ground, shifts = bass.clipped(start, score.end), (score.end - start) * np.arange(1, count)
    own = [m for m in score.markings if m.kind in ON_NOTES and m.part == bass.part[0]]
    marks = [mark for mark in score.markings if (mark.kind, mark.onset) != ("barline", score.end)]
    for shift in shifts.tolist():
        marks.append(Marking("barline", start + shift, text="light-light"))
        marks += [mark._replace(onset=mark.onset + shift) for mark in own if mark.onset >= start]
    whole = replace(
        score,
        notes=Notes.join([score.notes, *(ground.shifted(shift) for shift in shifts.tolist())]),
        bars=Bars.join([score.bars, *(cycle.replace(start=cycle.start + s) for s in shifts)]),
        markings=tuple(marks),
        partial=False,
    )
    whole = _closed(whole.renumbered(), ground)
    paces = np.linspace(_CALMEST, _BUSIEST, count) if count > 1 else np.array([_USUAL])
    return whole, paces[np.searchsorted(start + shifts, whole.bars.start, side="right")]


def _in_whole_bars(score: Score) -> tuple[Score, int]:
    """The score with a last bar that leads back to its first, and how many bars do not repeat.

    That is the pickup, if the last bar leaves no room for it.
    """
    bars = score.bars
    room = int(bars.offset[0] - bars.offset[-1])
    repeats = room > 0 and score.notes.end.max() <= bars.start[-1] + room
    if repeats:
        return replace(score, bars=bars.replace(length=np.append(bars.length[:-1], room))), 0
    return rejoined(extended(score, 0), score.end), int(bars.offset[0] > 0 and len(bars) > 1)


def _closed(score: Score, ground: Notes) -> Score:
    home = ground[ground.end > 0][:1]
    if not len(home) or ground[ground.onset == ground.onset[-1]].fifths[0] == home.fifths[0]:
        return score
    longer = extended(score, 1)
    final = home.replace(onset=longer.bars.start[-1], duration=longer.bars.length[-1])
    upbeat = ground.clipped(score.start, 0).shifted(int(longer.bars.start[-1]))
    return rejoined(longer.with_notes(Notes.join([score.notes, upbeat, final])), score.end)
