"""Naming the bars that a notice or an error is about."""

from collections.abc import Sequence

from contrafact.score import Score
from contrafact.score.tables import bar_span

_MOST_PLACES_NAMED = 8


def name_bars(template: Score, spans: Sequence[tuple[int, int]]) -> str:
    """Name the bars of some stretches, each given by a tick in its first bar and in its last."""
    runs: list[list[int]] = []
    for first, last in sorted(tuple(map(template.bars.number_at, span)) for span in spans):
        if runs and first <= runs[-1][1] + 1:
            runs[-1][1] = max(last, runs[-1][1])
        else:
            runs.append([first, last])
    names = [bar_span(*run) for run in runs]
    more = len(names) - _MOST_PLACES_NAMED
    plural = "s" if runs[0][0] != runs[-1][1] else ""
    return f"bar{plural} {', '.join(names[:_MOST_PLACES_NAMED])}" + f" and {more} more" * (more > 0)
