"""Whether the entries of a new piece imitate, measured from the notes alone.

A phrase is a run of notes in one voice with no rest, and its head is its first four intervals in
staff steps. A phrase of the template is a later entry if its head answers that of a phrase which
began shortly before. The new piece is looked at in the same voices and places.
"""

from typing import NamedTuple

import numpy as np

from contrafact.score import Score
from contrafact.score.lines import skyline, split_voices

_HEAD, _LONGEST_SUBJECT = 4, 8
_FOLLOWS_WITHIN_BARS = 8
_FOURTH_AND_FIFTH = {3, 4}


class _Phrase(NamedTuple):
    bar: float
    voice: int
    intervals: tuple[int, ...]


class Imitation(NamedTuple):
    """Counts of later entries: all, those that imitate, and those on the template's own subject."""

    entries: int = 0
    imitating: int = 0
    borrowed: int = 0


def _phrases(score: Score) -> list[_Phrase]:
    bar = score.ticks(score.metre.crotchets)
    phrases = []
    for voice, notes in enumerate(split_voices(score.notes)):
        line = notes[skyline(notes)]
        starts = np.flatnonzero(np.r_[True, line.onset[1:] > line.end[:-1]])
        for first, steps in zip(starts, np.split(line.step, starts[1:]), strict=True):
            intervals = tuple(np.diff(steps)[:_LONGEST_SUBJECT].tolist())
            phrases.append(_Phrase(int(line.onset[first]) / bar, voice, intervals))
    return sorted(phrases)


def answers(subject: tuple[int, ...], answer: tuple[int, ...]) -> bool:
    """Whether two heads are the same, or differ as a tonal answer does.

    That is by a step in at most two intervals, of which one is a fourth or a fifth.
    """
    changed = [(a, b) for a, b in zip(subject[:_HEAD], answer[:_HEAD], strict=False) if a != b]
    if min(len(subject), len(answer)) < _HEAD or len(changed) > 2:
        return False
    leaps = {abs(interval) for pair in changed for interval in pair}
    return not changed or (
        all(abs(a - b) == 1 for a, b in changed) and bool(leaps & _FOURTH_AND_FIFTH)
    )


def _entries(phrases: list[_Phrase]) -> list[list[_Phrase]]:
    """The phrases grouped into points of imitation, each led by its first entry."""
    points: list[list[_Phrase]] = []
    for phrase in phrases:
        for point in reversed(points):
            follows = point[0].bar < phrase.bar <= point[-1].bar + _FOLLOWS_WITHIN_BARS
            if follows and answers(point[0].intervals, phrase.intervals):
                point.append(phrase)
                break
        else:
            points.append([phrase])
    return [point for point in points if len({phrase.voice for phrase in point}) > 1]


def _is_borrowed(subject: tuple[int, ...], original: tuple[int, ...]) -> bool:
    """Whether a subject opens with some intervals, or with three or more but for repeated notes."""
    moves, old = (tuple(filter(None, intervals)) for intervals in (subject, original))
    return subject[: len(original)] == original or (len(old) >= 3 and moves[: len(old)] == old)


def imitation(template: Score, piece: Score) -> Imitation:
    """Compare a piece with its template at each of the template's later entries.

    A subject is the template's own if it has its intervals for as long as the template's two
    entries agree, from four intervals to eight; repeating a note does not make it new.
    """
    phrases = _phrases(piece)

    def counterpart(entry: _Phrase) -> tuple[int, ...]:
        near = [
            (abs(phrase.bar - entry.bar), phrase.intervals)
            for phrase in phrases
            if phrase.voice == entry.voice and abs(phrase.bar - entry.bar) <= 1
        ]
        return min(near)[1] if near else ()

    entries = imitating = borrowed = 0
    for first, *later in _entries(_phrases(template)):
        subject = counterpart(first)
        for entry in later:
            tails = zip(first.intervals[_HEAD:], entry.intervals[_HEAD:], strict=False)
            length = _HEAD + [*(a == b for a, b in tails), False].index(False)
            entries += 1
            imitating += answers(subject, counterpart(entry))
            borrowed += _is_borrowed(subject, first.intervals[:length])
    return Imitation(entries, imitating, borrowed)
