"""Where a piece's inner phrases end and begin, for the lists of internal states (section 3.5).

The paper took them from the phrase marks of a printed edition. Here a phrase ends at a fermata,
a repeat sign or a double bar, or with a slur of the top staff that closes at least two bars after
the last ending. A piece with none of these ends a phrase every fourth bar.
"""

import numpy as np

from contrafact.score import Score
from contrafact.support.arrays import Ints

_LEAST_SLURRED_BARS = 2
_PLAIN_PHRASE_BARS = 4


def phrase_boundaries(score: Score) -> tuple[Ints, Ints]:
    """The first onsets of the phrases after the first, and the last onsets of those before."""
    onsets = np.unique(score.notes.onset)
    last = np.unique(onsets.searchsorted(_endings(score), side="right") - 1)
    last = last[(last >= 0) & (last < len(onsets) - 1)]
    return onsets[last + 1], onsets[last]


def _endings(score: Score) -> list[int]:
    """For each phrase, a time from its last onset to just before the next."""
    candidates = [(mark.onset, False) for mark in score.marked("fermata")]
    candidates += [
        (mark.onset - 1, False) for mark in score.marked("repeat-start", "repeat-end", "barline")
    ]
    candidates += [(m.onset + m.length, True) for m in score.marked("slur") if m.part == 0]
    least = _LEAST_SLURRED_BARS * score.ticks(score.metre.crotchets)
    endings = [score.start]
    for time, slurred in sorted(candidates):
        if endings[-1] + (least if slurred else 1) <= time < score.notes.onset[-1]:
            endings.append(time)
    downbeats = score.bars.start[score.bars.offset == 0]
    plain: list[int] = (downbeats[_PLAIN_PHRASE_BARS::_PLAIN_PHRASE_BARS] - 1).tolist()
    return endings[1:] or plain
