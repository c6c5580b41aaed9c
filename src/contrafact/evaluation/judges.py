"""Two classifiers that try to tell generated passages from real ones.

The summary judge is for steering by, and names what gives a method away. The n-gram judge reports
its AUC alone, so that nothing can be tuned against it. Each is tested only on works that it was
not trained on. A change here may make a judge sharper, never blunter.

    verdict = summary_judge(Docket(real, generated, real_works, generated_works))
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from contrafact.analysis.features import summary_features
from contrafact.analysis.features_sounding import Sounding
from contrafact.evaluation.ngrams import ngram_table
from contrafact.score import Score
from contrafact.support.arrays import Array, Bools, Floats, Ints
from contrafact.support.errors import RequestError
from contrafact.support.progress import track

#: Fewer passages of each kind, or fewer works, than this cannot train and test a judge.
LEAST_PASSAGES, LEAST_WORKS = 8, 4

_SPLITS = 5
_TREES = 80
_RIDGE = 0.3
_RESAMPLES = 400
#: The control is a mean over fresh labellings; more of them where passages are few.
_SUMMARY_CONTROLS, _NGRAM_CONTROLS, _FEW_PASSAGES = 4, 10, 100
#: Rounding keeps float noise from telling equal passages apart.
_DECIMALS = 4
_GIVEAWAYS = 12

#: Given the training rows, their labels and the test rows, says how generated each test row seems.
type _Classifier = Callable[[Ints, Bools, Ints], Floats]


class Giveaway(NamedTuple):
    """A feature, its means, and the AUC that it reaches alone."""

    feature: str
    real: float
    generated: float
    auc: float


@dataclass(frozen=True)
class Verdict:
    """An AUC, its 95% interval over works, and the AUC for real passages labelled at random."""

    auc: float
    low: float
    high: float
    control: float
    giveaways: tuple[Giveaway, ...] = ()


@dataclass(frozen=True)
class Docket:
    """The passages to judge, and for each the work that it, or its template, is from.

    If generated passages were made from the real ones of other works, `folds[work]` says which
    works were held out together; see `_splits`. With `in_voices`, each voice is examined too.
    """

    real: Sequence[Score]
    generated: Sequence[Score]
    real_works: Sequence[int]
    generated_works: Sequence[int]
    in_voices: bool = False
    folds: Ints | None = None

    @property
    def enough(self) -> bool:
        """Whether there are passages and works enough to judge."""
        sides = (self.real_works, self.generated_works)
        return all(len(side) >= LEAST_PASSAGES and len(set(side)) >= LEAST_WORKS for side in sides)

    @cached_property
    def passages(self) -> list[Sounding]:
        """The real passages and then the generated ones."""
        if not self.enough:
            raise RequestError(
                f"Judging takes {LEAST_PASSAGES} real and generated passages from {LEAST_WORKS} "
                "works or more. Add pieces, or use shorter passages."
            )
        return [Sounding(score, self.in_voices) for score in (*self.real, *self.generated)]

    @property
    def labels(self) -> Bools:
        """Which passages are generated."""
        return np.arange(len(self.real) + len(self.generated)) >= len(self.real)

    @property
    def works(self) -> Ints:
        """The work of each passage."""
        return np.array([*self.real_works, *self.generated_works], dtype=np.int64)


def auc(scores: Array, labels: Bools) -> float:
    """The chance that a marked item scores above an unmarked one, with ties counting half."""
    marked, unmarked = int(labels.sum()), int((~labels).sum())
    if not marked or not unmarked:
        return 0.5
    return float((rankdata(scores)[labels].mean() - (marked + 1) / 2) / unmarked)


def summary_judge(docket: Docket) -> Verdict:
    """Extremely randomised trees and kernel ridge regression, together, on summary features."""
    from sklearn.ensemble import ExtraTreesRegressor

    passages, labels = docket.passages, docket.labels
    rows = [summary_features(one) for one in track(passages, "Measuring", len(passages))]
    table = np.array([list(row.values()) for row in rows]).round(9)
    normal = ndtri(rankdata(table, axis=0) / (len(table) + 1))
    ridge = _ridge(normal, focus=0, bend=1)

    def classify(train: Ints, marks: Bools, test: Ints) -> Floats:
        forest = ExtraTreesRegressor(_TREES, min_samples_leaf=2, max_features=0.2, random_state=0)
        votes: Floats = forest.fit(normal[train], marks).predict(normal[test]) - marks.mean()
        return votes + ridge(train, marks, test)

    alone = np.array([auc(column, labels) for column in table.T])
    names = list(rows[0])
    giveaways = tuple(
        Giveaway(
            names[index],
            float(table[~labels, index].mean()),
            float(table[labels, index].mean()),
            float(max(alone[index], 1 - alone[index])),
        )
        for index in np.argsort(-np.abs(alone - 0.5), kind="stable")[:_GIVEAWAYS]
    )
    return Verdict(*_try(classify, docket, _SUMMARY_CONTROLS), giveaways)


def ngram_judge(docket: Docket) -> Verdict:
    """Ridge regression on counts of short sequences of notes, chords and recurrences."""
    classify = _ridge(ngram_table(docket.passages), focus=1, bend=0)
    return Verdict(*_try(classify, docket, _NGRAM_CONTROLS))


def _ridge(table: Array, *, focus: float, bend: float) -> _Classifier:
    """Ridge regression, with each column weighted by how it goes with the training labels.

    `focus` is the power of those weights. `bend` mixes in a Gaussian kernel, which also notices
    passages that vary too much or too little.
    """

    def classify(train: Ints, marks: Bools, test: Ints) -> Floats:
        target = (marks - marks.mean()).astype(table.dtype)
        rows = table[np.r_[train, test]]
        rows *= np.abs(target @ rows[: len(train)]).round(_DECIMALS) ** focus
        kernel = (rows @ rows.T).astype(float)
        kernel /= max(kernel.diagonal()[: len(train)].mean(), 1e-9)
        if bend:
            kernel += bend * np.exp(kernel - (kernel.diagonal() + kernel.diagonal()[:, None]) / 2)
        known, unknown = np.split(kernel[:, : len(train)], [len(train)])
        scores: Floats = unknown @ np.linalg.solve(known + _RIDGE * np.eye(len(train)), target)
        return scores

    return classify


def _splits(
    works: Ints, folds: Ints | None, rng: np.random.Generator
) -> Iterator[tuple[Bools, Bools]]:
    """Marks for training and for testing, with no work in both.

    Passages generated for one fold are made of the other fold's music. A judge trained on the
    other fold learns that the real test passages' material is generated, which lowers the AUC;
    one trained on its own fold learns that the generated ones' material is, which raises it. The
    two cancel when it trains on half as much of the other fold as of its own.
    """
    names = rng.permutation(np.unique(works))
    sides = [names] if folds is None else [names[folds[names] == f] for f in np.unique(folds)]
    for side in sides:
        others = np.setdiff1d(names, side)
        for part in range(min(_SPLITS, len(side))):
            tested = side[part::_SPLITS]
            own = np.setdiff1d(side, tested)
            borrowed = rng.permutation(others)[: max(len(own) // 2, 1)]
            yield np.isin(works, np.r_[own, borrowed]), np.isin(works, tested)


def _unseen_scores(
    classify: _Classifier, labels: Bools, splits: Iterable[tuple[Bools, Bools]]
) -> Floats:
    scores = np.zeros(len(labels))
    for train, test in splits:
        scores[test] += classify(np.flatnonzero(train), labels[train], np.flatnonzero(test))
    return scores.round(_DECIMALS)


def _halves(works: Ints, rng: np.random.Generator) -> Bools:
    """Mark half the passages of each work at random, as half of them are generated in a trial."""
    order = np.lexsort((rng.random(len(works)), rng.permutation(works.max() + 1)[works]))
    marks: Bools = np.argsort(order) % 2 == 0
    return marks


def _try(
    classify: _Classifier, docket: Docket, labellings: int
) -> tuple[float, float, float, float]:
    """The AUC, its interval and the control."""
    rng = np.random.default_rng(0)
    labels, works = docket.labels, docket.works
    splits = [*_splits(works, docket.folds, rng), *_splits(works, docket.folds, rng)]
    scores = _unseen_scores(classify, labels, track(splits, "Judging", len(splits)))
    members = [np.flatnonzero(works == work) for work in np.unique(works)]
    resampled = []
    for picks in rng.integers(len(members), size=(_RESAMPLES, len(members))):
        rows = np.concatenate([members[pick] for pick in picks])
        resampled.append(auc(scores[rows], labels[rows]))
    low, high = np.quantile(resampled, (0.025, 0.975))
    real = np.flatnonzero(~labels)
    count = labellings * (2 if len(real) < _FEW_PASSAGES else 1)
    marks = [_halves(np.unique(works[real], return_inverse=True)[1], rng) for _ in range(count)]
    controls = [
        auc(_unseen_scores(classify, one, _splits(works[real], None, rng)), one)
        for one in track(marks, "Judging real against real", count)
    ]
    return auc(scores, labels), float(low), float(high), float(np.mean(controls))
