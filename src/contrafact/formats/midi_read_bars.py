"""The bars of a MIDI file: its time signatures, and the pickup that it does not state."""

from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

from contrafact.analysis.metre_finding import likely_metre, metre_fits
from contrafact.analysis.pickup_finding import likely_pickup
from contrafact.analysis.quantising import RESOLUTION
from contrafact.formats import limits
from contrafact.formats.unstated import announce_metre
from contrafact.score import Metre, Notes
from contrafact.score.building import Measure
from contrafact.support.progress import notify

_DEFAULT = Metre(4, 4)
#: How much better than a sequencer's default 4/4 another metre must fit to replace it.
_CLEAR_MARGIN = 4.0
_FEWEST_BARS_TO_DOUBT = 8


class _Span(NamedTuple):
    start: int
    stop: int
    metre: Metre

    @property
    def length(self) -> int:
        return self.stop - self.start


def _ticks(metre: Metre) -> int:
    return int(metre.crotchets * RESOLUTION)


def find_measures(
    notes: Notes,
    metres: dict[int, Metre],
    signatures: dict[int, int],
    track_end: int,
    given: Metre | None,
    filename: str,
    *,
    trusted: bool,
) -> tuple[list[Measure], int]:
    """The measures that hold the notes, and where the last one ends.

    The time signatures of a `trusted` file are taken as they stand.
    """
    first, last = int(notes.onset[0]), int(notes.end.max())
    changes = [(tick, metre) for tick, metre in sorted(metres.items()) if tick < last]
    changes = changes[:1] + [new for old, new in pairwise(changes) if new[1] != old[1]]
    if not changes or (len(changes) == 1 and not trusted):
        stated = changes[0][1] if changes else None
        changes = [_only_metre(notes, stated, given, filename)]
    spans = _spans([(min(changes[0][0], 0), changes[0][1]), *changes[1:]], last, filename)
    spans = _with_split_bars([span for span in spans if span.stop > first])

    start, stop, metre = spans[0]
    closing = spans[-1].stop - (stop - first)  # Where the last bar would complete a pickup.
    if start < 0 or 2 * (first - start) >= stop - start or track_end == closing >= last:
        spans[0] = _Span(first if len(spans) > 1 else max(start, 0), stop, metre)
    missing = _ticks(metre) - spans[0].length
    short_end = spans[-1].start + missing
    end = short_end if len(spans) > 1 and max(last, track_end) <= short_end else spans[-1].stop

    times = sorted(signatures)
    return [
        Measure(start, metre, signatures[times[max(bisect_right(times, start) - 1, 0)]])
        for start, _, metre in spans
    ], end


def _only_metre(
    notes: Notes, stated: Metre | None, given: Metre | None, filename: str
) -> tuple[int, Metre]:
    """The time of a downbeat, at or before 0, and the metre, for a file that never changes it."""
    first = int(notes.onset[0])
    metre = stated or given
    if metre is None:
        metre = likely_metre(notes.shifted(-first), RESOLUTION)
        announce_metre(filename, metre)
    elif stated == _DEFAULT and (better := _better_than_default(notes, given)):
        metre = better
        if given is None:
            notify(
                f"{filename} says 4/4, but its notes are in {metre}. To insist, use --metre 4/4."
            )
    if first:
        return 0, metre
    pickup, doubted = likely_pickup(notes, RESOLUTION, metre)
    if doubted:
        notify(
            f"{filename} is read from a downbeat, but may start with a pickup ({doubted} of "
            f"{metre.crotchets} crotchets). If so, put a rest before it to fill its bar."
        )
    if not pickup:
        return 0, metre
    notify(
        f"{filename} seems to start with a pickup ({pickup} of {metre.crotchets} crotchets). "
        "If it does not, put an empty bar before it."
    )
    return int(pickup * RESOLUTION) - _ticks(metre), metre


def _better_than_default(notes: Notes, given: Metre | None) -> Metre | None:
    """Sequencers write 4/4 unless told otherwise, so the notes may overrule it."""
    if given is None and notes.onset[-1] < _FEWEST_BARS_TO_DOUBT * _ticks(_DEFAULT):
        return None
    fits = metre_fits(notes, RESOLUTION, given or _DEFAULT)
    other = given or max(fits, key=lambda metre: fits[metre])
    usual = max(fit for metre, fit in fits.items() if metre.related(_DEFAULT))
    margin = -_CLEAR_MARGIN if given else _CLEAR_MARGIN
    return other if fits[other] > usual + margin and not other.related(_DEFAULT) else None


def _spans(changes: list[tuple[int, Metre]], last: int, filename: str) -> list[_Span]:
    """Every bar up to `last`. Each change starts a bar."""
    spans: list[_Span] = []
    for (begin, metre), stop in zip(changes, [*(t for t, _ in changes[1:]), None], strict=True):
        starts = range(begin, stop or last, _ticks(metre))
        limits.check_limit(len(spans) + len(starts), limits.MAX_BARS, "bars", filename)
        spans += [_Span(t, min(t + starts.step, stop or t + starts.step), metre) for t in starts]
    return spans


def _with_split_bars(spans: list[_Span]) -> list[_Span]:
    """Undo the time signatures that editors give to a pickup and to each half of a split bar."""
    if len(spans) == 1:
        return spans
    bars = spans[:1]
    second = spans[1].metre
    if spans[0].length < spans[1].length and second == spans[min(2, len(spans) - 1)].metre:
        bars[0] = bars[0]._replace(metre=second)
    for span, after in zip(spans[1:], [*spans[2:], None], strict=True):
        usual = bars[-2].metre if len(bars) > 1 else None
        resumes = after is None or after.metre == usual
        if usual and resumes and bars[-1].length + span.length == _ticks(usual):
            bars[-1] = _Span(bars[-1].start, span.stop, usual)
        elif after is None and bars[0].length + span.length == _ticks(bars[-1].metre):
            bars.append(span._replace(metre=bars[-1].metre))
        else:
            bars.append(span)
    return bars
