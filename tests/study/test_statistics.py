"""The statistics, against the papers' figures and against independent computations."""

import json
from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.power import FTestAnovaPower, TTestIndPower
from statsmodels.stats.proportion import proportions_ztest

from contrafact.study import statistics
from contrafact.study.statistics import TooFewError

from helpers import DATA, needs_data, run

SOURCES = ["System B", "System B*", "Human other", "System A", "Chopin mazurka", "EMI"]
#: Table 3 of Collins et al., row by row. Its first row holds differences, and the others t.
TABLE_3 = {
    "concertgoers": (10.12, 0.83, [
        0.43, 0.84, 0.84, 2.50, 2.87, 0.83, 0.83, 4.15, 4.88, 0.00, 3.48, 4.24, 3.48, 4.24, 0.77,
    ]),
    "experts": (12.16, 0.90, [
        0.42, 0.42, 0.68, 2.88, 3.08, -0.01, 0.47, 4.49, 4.87, 0.50, 4.71, 5.11, 4.21, 4.61, 0.40,
    ]),
}  # fmt: skip
seeds = st.integers(0, 10_000)


def ratings(seed, judges=6, stimuli=12):
    rng = np.random.default_rng(seed)
    return np.clip(rng.normal(rng.normal(4, 1, stimuli), 1.2, (judges, stimuli)).round(), 1, 7)


@needs_data
@pytest.mark.parametrize("group", TABLE_3)
def test_table_2_gives_table_3(group):
    report = json.loads(run("study", "report", DATA / "expected/collins-table2.csv", "--json").out)
    f, s, printed = TABLE_3[group]
    (anova,) = (row for row in report["anova"] if row["group"] == group)
    assert (anova["F"], anova["s"]) == approx((f, s), abs=0.015)
    assert (anova["df1"], anova["df2"]) == (5, 26)
    found = {}
    for row in report["contrasts"]:
        if row["group"] == group:
            value = row["difference" if "System B" in (row["source"], row["against"]) else "t"]
            found |= {
                (row["source"], row["against"]): value,
                (row["against"], row["source"]): -value,
            }
    assert [found[pair] for pair in combinations(SOURCES, 2)] == approx(printed, abs=0.02)


def test_the_papers_threshold_and_power():
    assert statistics.needed_score(32, 1 / 3) == 16
    powers = [statistics.binomial_power(32, 1 / 3, mean / 32) for mean in (19.5, 16.1)]
    assert [power["power_normal"] for power in powers] == approx([0.95, 0.65], abs=0.01)
    reachable = powers[0]["detectable_percent"] / 100
    assert sum(stats.binom.pmf(range(16, 33), 32, reachable)) == approx(0.8)


@pytest.mark.parametrize("right", [0, 27, 55])
def test_one_answer_each_is_an_exact_binomial_test(right):
    found = statistics.identification(1 * (np.arange(55) < right), np.ones(55), 1 / 3)
    interval = 100 * np.array(stats.binomtest(right, 55).proportion_ci())
    assert (found["low_percent"], found["high_percent"]) == approx(interval)
    assert found["p"] == approx(stats.binomtest(right, 55, 1 / 3, "greater").pvalue)
    assert right != 27 or found["percent"] == approx(49.1, abs=0.05)  # Padilla & Conklin's.


def test_intervals_cover_the_rate_when_listeners_differ():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        right = rng.binomial(12, rng.beta(1, 1, 25))
        found = statistics.identification(right, np.full(25, 12), 1 / 3)
        covered += found["low_percent"] < 50 < found["high_percent"]
    assert 182 <= covered < 200


@given(seeds)
def test_concordance_is_friedmans_test_rescaled(seed):
    table = ratings(seed)
    found, (chi2, p) = statistics.concordance(table), stats.friedmanchisquare(*table.T)
    assert (found["chi2"], found["p"], found["W"]) == approx((chi2, p, chi2 / (6 * 11)))


def test_concordance_of_few_stimuli_matches_enumeration():
    table = np.array([[1.0, 2, 3, 4], [2, 1, 3, 4], [1, 3, 2, 4]])
    sums = [
        np.var(np.sum([table[0], *rest], axis=0))
        for rest in product(permutations([1, 2, 3, 4]), repeat=2)
    ]
    exact = np.mean(np.array(sums) >= table.sum(axis=0).var() - 1e-9)
    assert statistics.concordance(table)["p"] == approx(exact, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_agreement_and_correlations_match_spearman_pair_by_pair(seed):
    table = ratings(seed)
    pairs = {pair: stats.spearmanr(*table[list(pair)]) for pair in combinations(range(6), 2)}
    agreeing = [judge for pair, (r, p) in pairs.items() if r > 0 and p < 0.05 for judge in pair]
    allies, mean = statistics.pairwise_agreement(np.vstack([table, np.full(12, 4)]))
    assert allies.tolist() == np.bincount(agreeing, minlength=7).tolist()
    assert mean == approx(np.mean([r for r, _ in pairs.values()]))
    table[0, 2] = table[1, 7] = np.nan
    rho, p = statistics.correlations(table[:1], table[1:2])
    assert (rho[0], p[0]) == approx(tuple(stats.spearmanr(*table[:2], nan_policy="omit")))


def test_anova_and_contrasts_match_a_regression_on_indicators():
    values = np.random.default_rng(1).normal(np.repeat([0, 0.5, 1], 8))
    samples = dict(zip("abc", values.reshape(3, 8), strict=True))
    fit = ols("y ~ x", pd.DataFrame({"y": values, "x": np.repeat(list("abc"), 8)})).fit()
    found, pairs = statistics.anova(samples), fit.t_test_pairwise("x", method="holm").result_frame
    assert (found["F"], found["p"], found["s"] ** 2) == approx(
        (fit.fvalue, fit.f_pvalue, fit.scale)
    )
    effect = np.sqrt(fit.ess / 24 / fit.scale)
    assert found["power"] == approx(FTestAnovaPower().power(effect, 24, 0.05, k_groups=3), 1e-4)
    ours = pd.DataFrame(statistics.contrasts(samples))
    theirs = ["coef", "t", "P>|t|", "Conf. Int. Low", "pvalue-holm"]
    assert ours[["difference", "t", "p", "low", "p_holm"]].to_numpy() == approx(
        pairs[theirs].to_numpy()
    )
    power = TTestIndPower().power(ours["detectable"][0] / found["s"], 8, 0.05, df=21)
    assert power == approx(0.8, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_two_sample_tests_and_kappa(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=40), rng.normal(0.3, size=55)
    found = statistics.two_means(first, second)
    assert (found["t"], found["p"]) == approx(tuple(stats.ttest_ind(first, second)))
    found = statistics.two_proportions(first > 0, second > 0)
    expected = proportions_ztest([(second > 0).sum(), (first > 0).sum()], [55, 40])
    assert (found["z"], found["p"]) == approx(expected)
    table = rng.integers(1, 9, (3, 3))
    kappa, p = statistics.kappas(table[None])
    assert (kappa[0], p[0]) == approx(
        (cohens_kappa(table).kappa, cohens_kappa(table).pvalue_one_sided)
    )


def test_always_naming_the_largest_category_earns_no_kappa():
    kappa, p = statistics.kappas(np.array([[[0, 0, 6], [0, 0, 6], [0, 0, 20]]]))
    assert np.isnan([kappa, p]).all()


def test_stepwise_drops_a_proxy_once_the_true_terms_are_in():
    a, b, noise, blur, error = np.random.default_rng(2).normal(size=(5, 60))
    response = 1 + 2 * a + 2 * b + 0.2 * error
    variables = {"proxy": a + b + 0.5 * blur, "a": a, "b": b, "twin": 2 * a + 1, "noise": noise}
    assert max(variables, key=lambda n: np.corrcoef(variables[n], response)[0, 1]) == "proxy"
    terms, model = statistics.stepwise(response, variables)
    names = [term["term"] for term in terms[1:]]
    assert set(names) in ({"a", "b"}, {"twin", "b"})
    design = np.column_stack([np.ones(60), *map(variables.get, names)])
    coefficients, (residual,), *_ = np.linalg.lstsq(design, response)
    assert [term["coefficient"] for term in terms] == approx(coefficients)
    assert (model["R2"], model["df2"]) == approx((1 - residual / (60 * response.var()), 57))
    assert statistics.stepwise(response, {"noise": noise})[1]["terms"] == 0


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (statistics.concordance, [ratings(0, judges=2)]),
        (statistics.concordance, [np.full((5, 9), 4.0)]),
        (statistics.pairwise_agreement, [ratings(0, stimuli=4)]),
        (statistics.anova, [{"a": np.array([1.0]), "b": np.array([2.0, 3.0])}]),
        (statistics.anova, [{"a": np.ones(4), "b": np.zeros(4)}]),
        (statistics.needed_score, [2, 1 / 3]),
        (statistics.identification, [np.array([30]), np.array([32]), 1 / 3]),
        (statistics.two_means, [np.arange(2.0), np.arange(90.0)]),
        (statistics.two_proportions, [np.ones(9, bool), np.ones(9, bool)]),
        (statistics.stepwise, [np.arange(9.0), {"a": np.arange(9.0)}]),
    ],
)
def test_too_little_data_gives_no_figure(function, arguments):
    with pytest.raises(TooFewError):
        function(*arguments)
