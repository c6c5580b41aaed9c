"""A piece's patterns beside its template's, with those that they share in one colour."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from contrafact.methods.places import name_bars
from contrafact.patterns.discovery import discover
from contrafact.patterns.form import Pattern
from contrafact.patterns.listing import note_indices
from contrafact.render.marks import PALETTE, Mark, short_over_long
from contrafact.score import Score
from contrafact.support.arrays import Floats

type _Pair = tuple[Pattern | None, Pattern | None]

_MOST_PATTERNS = 4
#: Two patterns are one idea if their occurrences coincide this much.
_LEAST_COINCIDENCE = 0.55


class Idea(NamedTuple):
    """A pattern of the template, of the piece, or of both in the same places."""

    label: str
    colour: str
    in_template: Pattern | None
    in_piece: Pattern | None


def pair_patterns(piece: Score, template: Score | None) -> list[Idea]:
    """The patterns that the scores share, then the best of the rest, from each in turn.

    Each score is searched by itself, so what is shown as shared is really there in both.
    """
    own, theirs, shared = list(discover(piece)), list[Pattern](), list[_Pair]()
    found = [(p, _spans(template, p)) for p in discover(template)] if template else []
    for pattern, spans in found:
        shares = [_coincidence(spans, _spans(piece, other)) for other in own]
        if max(shares, default=0) >= _LEAST_COINCIDENCE:
            shared.append((pattern, own.pop(int(np.argmax(shares)))))
        else:
            theirs.append(pattern)
    in_turn = zip_longest(theirs, own)
    rest: list[_Pair] = [p for a, b in in_turn for p in ((a, None), (None, b)) if any(p)]
    pairs = (shared + rest)[:_MOST_PATTERNS]
    return [Idea(str(i + 1), PALETTE[i], *pair) for i, pair in enumerate(pairs)]


def _spans(score: Score, pattern: Pattern) -> Floats:
    ticks = [(found.start, found.end) for found in pattern.occurrences]
    return np.array(ticks, dtype=np.float64) / score.resolution


def _coincidence(first: Floats, second: Floats) -> float:
    """How much of its time an occurrence shares with the nearest of the other's, on average."""
    (start, end), (other_start, other_end) = first.T[:, :, None], second.T
    shared = np.minimum(end, other_end) - np.maximum(start, other_start)
    share = np.maximum(shared, 0) / (np.maximum(end, other_end) - np.minimum(start, other_start))
    return float(share.max(axis=0).mean() + share.max(axis=1).mean()) / 2


def idea_marks(score: Score, ideas: Sequence[Idea], *, of_template: bool) -> list[Mark]:
    """The ideas as colours and numbers on one of the two scores."""
    marks = [
        Mark(note_indices(score, found.notes), idea.colour, idea.label)
        for idea in ideas
        if (pattern := idea.in_template if of_template else idea.in_piece)
        for found in pattern.occurrences
    ]
    return short_over_long(marks)


def pattern_places(score: Score | None, pattern: Pattern | None) -> list[str]:
    """Where each occurrence lies, such as `bars 5-8`."""
    if score is None or pattern is None:
        return []
    spans = ((found.start, int(found.notes.onset[-1])) for found in pattern.occurrences)
    return [name_bars(score, [span]) for span in spans]
