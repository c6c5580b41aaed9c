"""The tests of Collins et al. (2016, section 4.3) and Padilla & Conklin (2018, section VI.B).

Each function gives named figures, or raises `TooFewError` with a sentence where the data cannot
support them. Tests are at the 5% level: one-sided against chance, and otherwise two-sided.
"""

from collections.abc import Mapping
from itertools import combinations
from math import ceil, sqrt
from typing import Any

import numpy as np
from scipy import stats
from statsmodels.stats.multitest import multipletests

from contrafact.support.arrays import Array, Bools, Floats, Ints
from contrafact.support.errors import RequestError

type Figures = dict[str, Any]

ALPHA = 0.05
WANTED_POWER = 0.8
FEWEST_LISTENERS = 3
#: The fewest values on each side of a comparison, and the fewest pairs in a correlation.
FEWEST_VALUES = 5
FEWEST_FOR_REGRESSION = 10

_FEWEST_FOR_CHI_SQUARE = 8
_PERMUTATIONS = 4999
_FEWEST_EXPECTED = 5
_STIMULI_PER_TERM = 4
_JUDGES_AT_ONCE = 256
_TINY = 1e-10


class TooFewError(RequestError):
    """The answers are too few, or too uniform, for a figure to mean anything."""


def require(count: int, fewest: int, things: str) -> None:
    """Refuse to go on with fewer than `fewest` things."""
    if count < fewest:
        raise TooFewError(f"it needs at least {fewest} {things}, and has {count}")


def concordance(ratings: Floats) -> Figures:
    """Kendall's W of a (judge, stimulus) table, corrected for ties.

    With under eight stimuli chi-square is a poor guide, so p comes from seeded permutations.
    """
    judges, stimuli = ratings.shape
    require(judges, FEWEST_LISTENERS, "listeners who rated every stimulus")
    require(stimuli, 3, "stimuli")
    ranks = _centred_ranks(ratings)
    spread = judges * float((ranks**2).sum())
    if not spread:
        raise TooFewError("each listener gave every stimulus the same rating")

    def coefficient(table: Floats) -> float:
        return float((table.sum(axis=0) ** 2).sum() / spread)

    w = coefficient(ranks)
    chi2 = judges * (stimuli - 1) * w
    p = stats.chi2.sf(chi2, stimuli - 1)
    if stimuli < _FEWEST_FOR_CHI_SQUARE:
        rng = np.random.default_rng(0)
        shuffled = (coefficient(rng.permuted(ranks, axis=1)) for _ in range(_PERMUTATIONS))
        p = (1 + sum(other >= w - _TINY for other in shuffled)) / (1 + _PERMUTATIONS)
    return {"W": w, "chi2": chi2, "df": stimuli - 1, "p": p}


def _centred_ranks(ratings: Floats) -> Floats:
    """Each row's ranks less their mean, with 0 for what is missing."""
    given = ~np.isnan(ratings)
    ranks = stats.rankdata(np.where(given, ratings, np.inf), axis=1)
    return np.where(given, ranks - (given.sum(axis=1, keepdims=True) + 1) / 2, 0.0)


def _unit_ranks(ratings: Floats) -> Floats:
    """Rows whose dot products are Spearman correlations; NaN for a row that never varies."""
    ranks = _centred_ranks(ratings)
    with np.errstate(invalid="ignore"):
        unit: Floats = ranks / np.linalg.norm(ranks, axis=1, keepdims=True)
    return unit


def pairwise_agreement(ratings: Floats) -> tuple[Ints, float]:
    """With how many others each judge's ranks correlate positively and significantly.

    Also gives the mean of Spearman's correlation over the pairs for which it exists.
    """
    judges, stimuli = ratings.shape
    require(stimuli, FEWEST_VALUES, "stimuli")
    unit = np.nan_to_num(_unit_ranks(ratings))
    varied = unit.any(axis=1)
    count = int(varied.sum())
    require(count, 2, "listeners who rated every stimulus, not all alike")
    t = stats.t.isf(ALPHA / 2, stimuli - 2)
    needed = t / sqrt(stimuli - 2 + t * t)
    blocks = (unit[at : at + _JUDGES_AT_ONCE] for at in range(0, judges, _JUDGES_AT_ONCE))
    allies = np.concatenate([(block @ unit.T > needed).sum(axis=1) for block in blocks]) - varied
    return allies, (float((unit.sum(axis=0) ** 2).sum()) - count) / (count * (count - 1))


def correlations(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Spearman's correlation of each pair of rows, and its p; NaN where it is not defined."""
    both = ~np.isnan(first + second)
    count = both.sum(axis=1)
    one, other = (_unit_ranks(np.where(both, table, np.nan)) for table in (first, second))
    r = np.where(count >= FEWEST_VALUES, (one * other).sum(axis=1), np.nan)
    t = np.abs(r) * np.sqrt((count - 2) / np.maximum(1 - r * r, _TINY))
    return r, 2 * stats.t.sf(t, count - 2)


def _error(samples: Mapping[str, Floats]) -> tuple[float, int]:
    """The error standard deviation of a one-way layout, and its degrees of freedom."""
    require(len(samples), 2, "sets to compare")
    df = sum(map(len, samples.values())) - len(samples)
    require(df, 2, "values beyond the first of each set")
    s = sqrt(sum(len(values) * values.var() for values in samples.values()) / df)
    if s < _TINY:
        raise TooFewError("the values do not vary within any set")
    return s, df


def anova(samples: Mapping[str, Floats]) -> Figures:
    """A one-way analysis of variance, and its power if the differences seen are the true ones."""
    s, df2 = _error(samples)
    df1 = len(samples) - 1
    f, p = stats.f_oneway(*samples.values())
    power = stats.ncf.sf(stats.f.isf(ALPHA, df1, df2), df1, df2, max(f * df1, _TINY))
    return {"F": f, "df1": df1, "df2": df2, "p": p, "s": s, "power": power}


def contrasts(samples: Mapping[str, Floats]) -> list[Figures]:
    """Every pair of sets, on the ANOVA's error term. A positive t means `against` is higher.

    `detectable` is the true difference that the contrast would find about four times in five.
    """
    s, df = _error(samples)
    critical = stats.t.isf(ALPHA / 2, df)
    rows = []
    for first, second in combinations(samples, 2):
        difference = samples[second].mean() - samples[first].mean()
        error = s * sqrt(1 / len(samples[first]) + 1 / len(samples[second]))
        rows.append(
            {
                "source": first,
                "against": second,
                "difference": difference,
                "low": difference - critical * error,
                "high": difference + critical * error,
                "detectable": (critical + stats.t.ppf(WANTED_POWER, df)) * error,
                "t": difference / error,
                "df": df,
                "p": 2 * stats.t.sf(abs(difference / error), df),
            }
        )
    adjusted = multipletests([row["p"] for row in rows], method="holm")[1]
    return [{**row, "p_holm": p} for row, p in zip(rows, adjusted, strict=True)]


def needed_score(answers: int, chance: float) -> int:
    """The lowest score that guessing reaches less than one time in twenty."""
    score = int(stats.binom.isf(ALPHA, answers, chance)) + 1
    if score > answers:
        raise TooFewError(f"even {answers} right of {answers} could well be luck")
    return score


def binomial_power(answers: int, chance: float, rate: float) -> Figures:
    """The power of the test against chance at a true `rate`: exact, and by the paper's normal."""
    needed = needed_score(answers, chance)
    boundary = chance + stats.norm.isf(ALPHA) * sqrt(chance * (1 - chance) / answers)
    error = max(sqrt(rate * (1 - rate) / answers), _TINY)
    return {
        "needed": needed,
        "power": stats.binom.sf(needed - 1, answers, rate),
        "power_normal": stats.norm.sf((boundary - rate) / error),
        "detectable_percent": 100 * stats.beta.ppf(WANTED_POWER, needed, answers - needed + 1),
    }


def kappas(confusions: Array) -> tuple[Floats, Floats]:
    """Cohen's kappa and its one-sided p, for a stack of (true, judged) tables of counts.

    It measures skill beyond what a listener's own mix of answers would score by luck.
    """
    count = confusions.sum(axis=(1, 2))
    with np.errstate(invalid="ignore", divide="ignore"):
        true, judged = (confusions.sum(axis=axis) / count[:, None] for axis in (2, 1))
        luck = (true * judged).sum(axis=1)
        excess = confusions.trace(axis1=1, axis2=2) / count - luck
        variance = (luck + luck**2 - (true * judged * (true + judged)).sum(axis=1)) / count
        excess = np.where((count >= FEWEST_VALUES) & (variance > _TINY), excess, np.nan)
        return excess / (1 - luck), stats.norm.sf(excess / np.sqrt(variance))


def identification(right: Array, answers: Array, chance: float) -> Figures:
    """A rate from each listener's counts, with a Clopper-Pearson interval and a binomial test.

    One listener's answers are not independent, so the count is divided by the design effect
    where that is above 1 (Korn & Graubard). With one answer each, both are exact.
    """
    listeners, total = len(answers), int(answers.sum())
    require(listeners, FEWEST_VALUES, "listeners")
    rate = right.sum() / total
    size = float(listeners)
    if total > listeners and 0 < rate < 1:
        variance = ((right - rate * answers) ** 2).sum() / total**2 * listeners / (listeners - 1)
        size = min(total, rate * (1 - rate) / max(variance, _TINY))
    hits, misses = rate * size, (1 - rate) * size
    return {
        "listeners": listeners,
        "answers": total,
        "right": int(right.sum()),
        "percent": 100 * rate,
        "low_percent": 100 * stats.beta.ppf(ALPHA / 2, hits, misses + 1) if hits else 0.0,
        "high_percent": 100 * stats.beta.isf(ALPHA / 2, hits + 1, misses) if misses else 100.0,
        "chance_percent": 100 * chance,
        "p": stats.beta.cdf(chance, hits, misses + 1) if hits else 1.0,
        "independent_answers": ceil(size - _TINY),
    }


def two_proportions(first: Bools, second: Bools) -> Figures:
    """A pooled z test of the second share against the first; Fisher's p if counts are small."""
    require(min(len(first), len(second)), FEWEST_VALUES, "answers on each side")
    table = np.array([[side.sum(), (~side).sum()] for side in (first, second)])
    share = table[:, 0].sum() / table.sum()
    if not 0 < share < 1:
        raise TooFewError("every answer is right, or every answer is wrong")
    error = sqrt(share * (1 - share) * (1 / len(first) + 1 / len(second)))
    z = (second.mean() - first.mean()) / error
    if stats.contingency.expected_freq(table).min() < _FEWEST_EXPECTED:
        return {"z": z, "p": stats.fisher_exact(table).pvalue, "test": "Fisher"}
    return {"z": z, "p": 2 * stats.norm.sf(abs(z)), "test": "z"}


def two_means(first: Floats, second: Floats) -> Figures:
    """Student's t test of the first mean against the second."""
    require(min(len(first), len(second)), FEWEST_VALUES, "ratings on each side")
    (contrast,) = contrasts({"second": second, "first": first})
    return {name: contrast[name] for name in ("difference", "detectable", "t", "df", "p")}


def mean_against_zero(values: Floats) -> Figures:
    """A one-sample t test, on one value from each listener."""
    require(len(values), FEWEST_VALUES, "listeners")
    if values.std() < _TINY:
        raise TooFewError("the values do not vary")
    t, p = stats.ttest_1samp(values, 0)
    return {"listeners": len(values), "mean": values.mean(), "t": t, "df": len(values) - 1, "p": p}


def evenness(counts: Array) -> Figures:
    """A chi-square test of counts against equal shares."""
    require(int(counts.sum()), _FEWEST_EXPECTED * len(counts), "answers")
    chi2, p = stats.chisquare(counts)
    return {"chi2": chi2, "df": len(counts) - 1, "p": p}


def stepwise(response: Floats, variables: Mapping[str, Floats]) -> tuple[list[Figures], Figures]:
    """The terms and the fit of a model chosen as in the paper's endnote 13.

    Each round adds the most significant variable if it is significant, then drops the least
    significant unless it is. A model has at most one term for every four stimuli.
    """
    from statsmodels.regression.linear_model import OLS

    require(len(response), FEWEST_FOR_REGRESSION, "stimuli with attributes")
    if response.std() < _TINY:
        raise TooFewError("every stimulus has the same mean rating")

    def design(names: list[str]) -> Floats:
        return np.column_stack([np.ones(len(response)), *(variables[name] for name in names)])

    chosen: list[str] = []
    seen: set[frozenset[str]] = set()
    while frozenset(chosen) not in seen:
        seen.add(frozenset(chosen))
        offers = {
            name: OLS(response, matrix).fit().pvalues[-1]
            for name in variables
            if np.linalg.matrix_rank(matrix := design([*chosen, name])) == len(chosen) + 2
        }
        room = len(chosen) < len(response) // _STIMULI_PER_TERM
        if room and min(offers.values(), default=1) < ALPHA:
            chosen.append(min(offers, key=offers.__getitem__))
        fit = OLS(response, design(chosen)).fit()
        if chosen and fit.pvalues[1:].max() >= ALPHA:
            chosen.pop(fit.pvalues[1:].argmax())
        elif fit.rsquared > 1 - _TINY:
            break
    fit = OLS(response, design(chosen)).fit()
    columns = zip(
        ["(intercept)", *chosen], fit.params, fit.bse, fit.tvalues, fit.pvalues, strict=True
    )
    terms = [
        dict(zip(("term", "coefficient", "error", "t", "p"), row, strict=True)) for row in columns
    ]
    model: Figures = {"stimuli": len(response), "candidates": len(variables), "terms": len(chosen)}
    if chosen:
        model |= {"F": fit.fvalue, "df1": len(chosen), "df2": int(fit.df_resid), "p": fit.f_pvalue}
        model |= {"s": sqrt(fit.scale), "R2": fit.rsquared}
    return terms, model
