"""Taking out the notes that are to be redone, with the markings that belong to them.

A note that sounds in any bar that stays is kept whole, whichever side of the barline it starts on.
"""

from dataclasses import replace

import numpy as np

from contrafact.methods.sketching.choosing import Line, line_index
from contrafact.score import Marking, Notes, Score
from contrafact.score.markings import ON_NOTES
from contrafact.support.arrays import Bools

#: Kinds that describe the harmony, which is new wherever the lowest line is.
_OF_HARMONY = frozenset({"pedal", "chord"})


def cleared(score: Score, lines: tuple[Line, ...], redo: Bools, *, words: bool = False) -> Score:
    """The score without what lies wholly where `redo[bar, line]` is set.

    With `words` the lyrics stay, for new notes in the old rhythm.
    """
    notes, bars = score.notes, score.bars
    staying = np.vstack([np.zeros(len(lines), dtype=np.int64), np.cumsum(~redo, axis=0)])
    line = line_index(notes, lines)
    first, last = bars.index_at(notes.onset), bars.index_at(notes.end - 1)
    stays = staying[last + 1, line] > staying[first, line]
    if stays.all():
        return score
    gone = notes[~stays]
    start, end = int(gone.onset[0]), int(gone.end.max())
    eraser = _Eraser(score, notes[stays], gone, redo)
    marks = (
        mark
        if mark.onset >= end or mark.onset + mark.length < start or (words and mark.kind == "lyric")
        else eraser.left_of(mark)
        for mark in score.markings
    )
    markings = sorted(filter(None, marks), key=lambda mark: mark.onset)
    return replace(score, notes=notes[stays], markings=tuple(markings))


class _Eraser:
    """Decides what is left of each marking."""

    def __init__(self, score: Score, kept: Notes, gone: Notes, redo: Bools) -> None:
        self.bars, self.kept, self.gone, self.redo = score.bars, kept, gone, redo
        self.longest = int(score.notes.duration.max())

    def left_of(self, mark: Marking) -> Marking | None:
        if mark.kind == "slur":
            return self._shortened(mark)
        if mark.kind in ON_NOTES:
            return None if self._lost(mark, mark.onset) else mark
        if mark.kind in _OF_HARMONY:
            redone = self.redo[self.bars.index_at(np.array(mark.onset))]
            return None if (redone[-1] if mark.kind == "pedal" else redone.all()) else mark
        return mark

    def _lost(self, mark: Marking, tick: int) -> bool:
        """Whether the marking's voice had a note at this time, and has none now."""

        def has(notes: Notes) -> bool:
            near = notes.starting(tick - self.longest, tick + 1)
            own = (near.part == mark.part) & (near.voice == mark.voice)
            return bool((own & (near.end > tick)).any())

        return has(self.gone) and not has(self.kept)

    def _shortened(self, slur: Marking) -> Marking | None:
        """A slur that has lost an end is drawn over those of its notes that stay."""
        end = slur.onset + slur.length
        if not self._lost(slur, slur.onset) and not self._lost(slur, end):
            return slur
        under = self.kept.starting(slur.onset, end + 1)
        onsets = under.onset[(under.part == slur.part) & (under.voice == slur.voice)].tolist()
        if len(set(onsets)) < 2:
            return None
        return slur._replace(onset=onsets[0], length=onsets[-1] - onsets[0])
