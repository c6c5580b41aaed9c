"""When each tick of a score sounds."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from contrafact.score import Score
from contrafact.support.arrays import Floats, Ints, last_reached

#: Beats a minute for the usual headings. The first that is found counts.
_PACES = {
    "prestissimo": 184, "presto": 168, "vivace|vivo": 152, "allegretto": 112, "allegro": 132,
    "moderato": 104, "andantino": 88, "andante": 76, "larghetto|adagio": 60,
    "lento|largo|grave": 52,
}  # fmt: skip
_USUAL_PACE = 96
_SLOWEST, _FASTEST = 4.0, 2000.0


class Clock(NamedTuple):
    """From `ticks[i]` the music goes at `tempi[i]` crotchets a minute. It starts at 0 seconds."""

    ticks: Ints
    tempi: Floats
    resolution: int

    @classmethod
    def of(cls, score: Score) -> Clock:
        """The score's tempo and its changes, or a fitting tempo if it states none."""
        changes = {score.start: score.tempo or _fitting_tempo(score)}
        for mark in sorted(score.marked("tempo")):
            if mark.number > 0 and mark.onset < score.end:
                changes[max(mark.onset, score.start)] = mark.number
        tempi = np.clip(np.array(list(changes.values()), dtype=np.float64), _SLOWEST, _FASTEST)
        return cls(np.array(list(changes)), tempi, score.resolution)

    def seconds_at(self, ticks: ArrayLike) -> Floats:
        """When each tick sounds."""
        index = last_reached(self.ticks, ticks)
        since = np.asarray(ticks) - self.ticks[index]
        return np.asarray(self._starts[index] + since * self._tick_seconds[index])

    def ticks_at(self, seconds: ArrayLike) -> Floats:
        """The tick, not rounded, that sounds at each time."""
        index = last_reached(self._starts, seconds)
        since = np.asarray(seconds) - self._starts[index]
        return np.asarray(self.ticks[index] + since / self._tick_seconds[index])

    @property
    def _tick_seconds(self) -> Floats:
        return 60 / (self.tempi * self.resolution)

    @property
    def _starts(self) -> Floats:
        return np.cumsum([0.0, *(np.diff(self.ticks) * self._tick_seconds[:-1])])


def _fitting_tempo(score: Score) -> float:
    heading = score.tempo_text.lower()
    pace = next((pace for words, pace in _PACES.items() if re.search(words, heading)), _USUAL_PACE)
    beat = score.metre.beat_crotchets
    # Long beats go slower than the heading's pace, and short ones faster.
    return float(round(pace * float(beat) ** 0.75))
