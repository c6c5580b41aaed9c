"""Melodic patterns as Padilla and Conklin (2018) find, rank and choose them, section IV.

Each note after the first of a phrase has the feature scalestep ⊗ duration contour, so a pattern
of l features covers l + 1 notes. The paper's equations for ranking and covering were not available:
these follow its prose, and are a reconstruction.
"""

from collections.abc import Sequence
from math import lgamma, log, log1p
from typing import NamedTuple

import numpy as np

from contrafact.analysis.viewpoints import SCALESTEPS, after_rests, linked, phrases, voice_lines
from contrafact.patterns.form import Occurrence, Pattern
from contrafact.patterns.sequential_mining import closed_patterns
from contrafact.score import Notes, Score
from contrafact.support.arrays import Ints

DISCOVERY_VIEWPOINTS = ("scalestep", "duration-contour")
FEATURE_COUNT = 3 * len(SCALESTEPS)
SHORTEST = 3


class Ranked(NamedTuple):
    """A pattern's interest, and the indices of each occurrence's notes, in order of time."""

    interest: float
    occurrences: list[Ints]


def sequential_patterns(
    score: Score, background: Ints | None = None, gap: int = 0
) -> tuple[tuple[Pattern, ...], tuple[Pattern, ...]]:
    """The score's closed patterns by falling interest, and the ones that cover it.

    Interest is surprise, given how common each feature is in the score and in the `background`,
    a sum of `feature_counts`. Up to `gap` features may be skipped between two of a pattern's.
    """
    ranked = rank_patterns(score, background, gap)
    return _patterns(score.notes, ranked), _patterns(score.notes, cover(ranked))


def _features(line: Notes) -> Ints:
    classes, contour = linked(line, DISCOVERY_VIEWPOINTS).T
    features: Ints = 3 * classes + contour + 1
    return features


def feature_counts(score: Score) -> Ints:
    """How often each feature occurs inside the score's phrases."""
    counts = np.zeros(FEATURE_COUNT, dtype=np.int64)
    for indices in voice_lines(score.notes):
        line = score.notes[indices]
        inside = np.delete(_features(line), after_rests(line) - 1)
        counts += np.bincount(inside, minlength=FEATURE_COUNT)
    return counts


def rank_patterns(score: Score, background: Ints | None = None, gap: int = 0) -> list[Ranked]:
    """The closed patterns by falling interest, given the `feature_counts` of other music."""
    runs = phrases(score.notes)
    sequences = [_features(score.notes[run]).tolist() for run in runs]
    counts = feature_counts(score) + (0 if background is None else background)
    share = np.maximum(counts, 1) / (counts.sum() + 1)
    opening, following = np.log(share), np.log1p(-((1 - share) ** (gap + 1)))
    lengths = np.array([len(sequence) for sequence in sequences])
    ranked = []
    for items, places in closed_patterns(sequences, gap, SHORTEST):
        chance = float(opening[items[0]] + following[list(items[1:])].sum())
        positions = int(np.maximum(lengths - len(items) + 1, 0).sum())
        occurrences = [runs[run][first : last + 2] for run, first, last in places]
        occurrences.sort(key=lambda notes: notes[0])
        ranked.append(Ranked(interest(len(places), positions, chance), occurrences))
    return sorted(ranked, key=lambda pattern: -pattern.interest)


def interest(count: int, positions: int, log_chance: float) -> float:
    """Minus the log of the binomial probability of `count` or more successes in `positions`."""
    log_miss = log1p(-min(np.exp(log_chance), 1 - 1e-15))
    choices = lgamma(positions + 1) - lgamma(count + 1) - lgamma(positions - count + 1)
    first = choices + count * log_chance + (positions - count) * log_miss
    more = np.arange(count, positions)
    ratios = np.log((positions - more) / (more + 1)) + (log_chance - log_miss)
    terms = np.append(np.cumsum(ratios), 0.0)
    return max(-first - float(terms.max()) - log(np.exp(terms - terms.max()).sum()), 0.0)


def cover(ranked: Sequence[Ranked]) -> list[Ranked]:
    """Greedily, each pattern's occurrences that share no note, if two or more are left."""
    taken: set[int] = set()
    chosen = []
    for pattern in ranked:
        used: set[int] = set()
        free = []
        for notes in pattern.occurrences:
            indices = notes.tolist()
            if taken.isdisjoint(indices) and used.isdisjoint(indices):
                used.update(indices)
                free.append(notes)
        if len(free) > 1:
            taken |= used
            chosen.append(Ranked(pattern.interest, free))
    return chosen


def _occurrence(notes: Notes, first: Notes) -> Occurrence:
    """Some notes as an occurrence of the pattern that `first` introduced."""
    ticks, _, semitones, steps = (notes.columns[:4, 0] - first.columns[:4, 0]).tolist()
    exact = np.array_equal(first.shifted(ticks, semitones, steps).columns[:4], notes.columns[:4])
    return Occurrence(notes, semitones, steps, exact)


def _patterns(notes: Notes, ranked: Sequence[Ranked]) -> tuple[Pattern, ...]:
    return tuple(
        Pattern(tuple(_occurrence(notes[at], notes[places[0]]) for at in places), rating)
        for rating, places in ranked
    )
