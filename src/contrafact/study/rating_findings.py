"""What ratings show: the five questions of Collins et al., section 4.3.

Groups of judges are kept apart, except in the tests for order and bias and in the regression,
which pool them as the paper does.
"""

import re

import numpy as np
import pandas as pd
from scipy import stats

from contrafact.study import statistics
from contrafact.study.findings import Findings, by_group, identified
from contrafact.study.manifest import CATEGORIES
from contrafact.study.statistics import ALPHA, FEWEST_LISTENERS, require
from contrafact.support.arrays import Floats

RATINGS = ("style", "pleasure")

_CORRELATED = (("style", "pleasure"), ("style", "as_computer"), ("pleasure", "as_computer"))


def add_rating_findings(findings: Findings) -> None:
    """Work out every table that the answers allow."""
    answers = findings.answers
    rows = answers.rows.copy()
    for category in ("style", "computer"):
        rows[f"as_{category}"] = (
            (rows["judged"] == category).astype(float).where(rows["judged"] != "")
        )
    means = _means(rows) if answers.means is None else answers.means.drop(columns="simulated")
    means = means.dropna(axis="columns", how="all")
    findings.add("means", means.to_dict("records"))
    ratings = [rating for rating in RATINGS if rating in means]
    for group, own in by_group(means):
        for rating in ratings:
            _compare_sources(findings, own, group, rating)
    _regress(findings, rows, means)
    if answers.means is not None:
        return
    for group, own in by_group(rows):
        for rating in ratings:
            _agreement(findings, own, group, rating)
        _correlations(findings, own, group)
        if own["correct"].notna().any():
            _distinguishing(findings, own.dropna(subset="correct"), group)
    _order_effects(findings, rows)
    _bias(findings, rows)


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name)


def _means(rows: pd.DataFrame) -> pd.DataFrame:
    grouped = rows.groupby(["group", "stimulus", "source"])
    shares = grouped[["correct", "as_style", "as_computer", "heard_before"]].mean()
    columns = [
        grouped.size().rename("listeners"),
        grouped[list(RATINGS)].mean(),
        (100 * shares).add_suffix("_percent"),
        grouped["seconds"].median().rename("median_seconds"),
    ]
    table = pd.concat(columns, axis="columns").reset_index()
    return table.sort_values(["group", "stimulus"], key=lambda column: column.map(_natural))


def _compare_sources(findings: Findings, means: pd.DataFrame, group: str, rating: str) -> None:
    """An ANOVA of the stimuli's mean ratings by source, lowest source first as in Table 3."""
    rated = means.dropna(subset=rating)
    with findings.attempt("anova", group=group, rating=rating) as found:
        if "listeners" in rated:
            require(int(means["listeners"].max()), FEWEST_LISTENERS, "listeners for a stimulus")
            rated = rated[rated["listeners"] >= FEWEST_LISTENERS]
        samples = {name: own.to_numpy() for name, own in rated.groupby("source")[rating]}
        samples = dict(sorted(samples.items(), key=lambda item: round(item[1].mean(), 9)))
        found.append({"stimuli": len(rated)} | statistics.anova(samples))
        findings.add("contrasts", statistics.contrasts(samples), group=group, rating=rating)
        for source, values in samples.items():
            margin = stats.t.isf(ALPHA / 2, found[0]["df2"]) * found[0]["s"] / len(values) ** 0.5
            mean = values.mean()
            row = {
                "stimuli": len(values),
                "mean": mean,
                "low": mean - margin,
                "high": mean + margin,
            }
            findings.add("sources", [row], group=group, rating=rating, source=source)


def _agreement(findings: Findings, rows: pd.DataFrame, group: str, rating: str) -> None:
    rated = rows.dropna(subset=rating)
    counts = rated.groupby("listener")[rating].transform("size")
    complete = rated[counts == rated["stimulus"].nunique()]
    table = complete.pivot(index="listener", columns="stimulus", values=rating)
    ratings, judges = table.to_numpy(), len(table)
    with findings.attempt("concordance", group=group, rating=rating) as found:
        left_out = rated["listener"].nunique() - judges
        found.append({"listeners": judges, "left_out": left_out} | statistics.concordance(ratings))
    with findings.attempt("agreement", group=group, rating=rating) as found:
        require(judges, 2, "listeners who rated every stimulus")
        allies, mean = statistics.pairwise_agreement(ratings)
        found.append(
            {
                "pairs": judges * (judges - 1) // 2,
                "agreeing_pairs": int(allies.sum()) // 2,
                "mean_rho": mean,
                "least_in_agreement": table.index[allies.argmin()] if np.ptp(allies) else "",
                "agrees_with": int(allies.min()),
            }
        )


def _correlations(findings: Findings, rows: pd.DataFrame, group: str) -> None:
    numbered = rows.assign(turn=rows.groupby("listener").cumcount())
    wide = numbered.pivot(index="listener", columns="turn", values=[*RATINGS, "as_computer"])
    for first, second in _CORRELATED:
        if rows[first].isna().all() or rows[second].isna().all():
            continue
        pair = f"{first} and {second.replace('as_', 'judged ')}"
        rho, p = statistics.correlations(wide[first].to_numpy(), wide[second].to_numpy())
        each = pd.DataFrame({"listener": wide.index, "rho": rho, "p": p}).dropna()
        findings.add("listener_correlations", each.to_dict("records"), group=group, pair=pair)
        with findings.attempt("correlations", group=group, pair=pair) as found:
            require(len(each), 1, f"listener with {statistics.FEWEST_VALUES} answers that vary")
            significant = each["rho"][each["p"] < ALPHA]
            found.append(
                {
                    "listeners": len(each),
                    "median_rho": each["rho"].median(),
                    "significantly_positive": int((significant > 0).sum()),
                    "significantly_negative": int((significant < 0).sum()),
                }
            )


def _distinguishing(findings: Findings, rows: pd.DataFrame, group: str) -> None:
    chance = findings.answers.chance
    who, names = pd.factorize(rows["listener"])
    truth, judged = (rows[name].map(CATEGORIES.index).to_numpy() for name in ("category", "judged"))
    confusions = np.zeros((len(names), len(CATEGORIES), len(CATEGORIES)), dtype=np.int64)
    np.add.at(confusions, (who, truth, judged), 1)
    count, right = confusions.sum(axis=(1, 2)), confusions.trace(axis1=1, axis2=2)
    p = np.where(chance**count < ALPHA, stats.binom.sf(right - 1, count, chance), np.nan)
    kappa, p_kappa = statistics.kappas(confusions)
    each = {"answers": count, "right": right, "p": p, "kappa": kappa, "p_kappa": p_kappa}
    findings.add("scores", pd.DataFrame({"listener": names} | each).to_dict("records"), group=group)
    with findings.attempt("distinguishing", group=group) as found:
        statistics.needed_score(int(count.max()), chance)
        found.append(
            {
                "listeners": int((~np.isnan(p)).sum()),
                "better_than_chance": int((p < ALPHA).sum()),
                "better_by_kappa": int((p_kappa < ALPHA).sum()),
            }
        )
    with findings.attempt("power", group=group) as found:
        full = right[count == count.max()]
        require(len(full), FEWEST_LISTENERS, "listeners who finished")
        power = statistics.binomial_power(int(count.max()), chance, full.mean() / count.max())
        found.append({"answers": int(count.max()), "mean_right": full.mean()} | power)
    for source, own in rows.groupby("source"):
        with findings.attempt("identification", group=group) as found:
            found.append({"source": source} | identified(own, chance))


def _order_effects(findings: Findings, rows: pd.DataFrame) -> None:
    placed = rows.dropna(subset="position")
    if placed.empty:
        findings.explain("order", "The order of presentation is not known: it needs `position`.")
        return
    before = placed[["listener", "source", "category"]].assign(position=placed["position"] + 1)
    pairs = placed.merge(before, on=["listener", "position"], suffixes=("", "_before"))
    programs = set(rows["source"][rows["category"] == "computer"])
    for source, own in (
        pairs[pairs["category"] == "computer"].dropna(subset="correct").groupby("source")
    ):
        wrong = (own["correct"] == 0).to_numpy()
        first = wrong[own["source_before"].isin(programs - {source} or programs)]
        second = wrong[own["category_before"] == "style"]
        with findings.attempt("order", source=source) as found:
            test = statistics.two_proportions(first, second)
            found.append(
                {"after_computer": len(first), "wrong_after_computer_percent": 100 * first.mean()}
                | {"after_style": len(second), "wrong_after_style_percent": 100 * second.mean()}
                | test
            )
    rated = placed.dropna(subset="style")
    with findings.attempt("drift") as found:
        found.append(statistics.mean_against_zero(_slopes(rated)))
    ordered = rated[rated["question_order"] != ""]
    if len(ordered):
        with findings.attempt("question_order") as found:
            means = ordered.groupby(["question_order", "listener"])["style"].mean()
            samples = {order: own.to_numpy() for order, own in means.groupby(level=0)}
            require(min(map(len, samples.values())), FEWEST_LISTENERS, "listeners for each order")
            found.append(statistics.anova(samples))


def _slopes(rows: pd.DataFrame) -> Floats:
    """For each listener, the change per ten trials in how far they rate above the others."""
    listener = rows["listener"]
    excess = rows["style"] - rows.groupby("stimulus")["style"].transform("mean")
    time = rows["position"] - rows.groupby("listener")["position"].transform("mean")
    slopes = 10 * (excess * time).groupby(listener).sum() / (time**2).groupby(listener).sum()
    enough: Floats = (
        slopes[time.groupby(listener).size() >= statistics.FEWEST_VALUES].dropna().to_numpy()
    )
    return enough


def _bias(findings: Findings, rows: pd.DataFrame) -> None:
    real = rows[rows["category"] == "style"].dropna(subset=["style", "as_computer"])
    taken, others = (real["style"][real["as_computer"] == side].to_numpy() for side in (1, 0))
    with findings.attempt("bias") as found:
        require(real["listener"].nunique(), FEWEST_LISTENERS, "listeners who judged real pieces")
        test = statistics.two_means(taken, others)
        found.append(
            {"judged_computer": len(taken), "their_mean": taken.mean()}
            | {"judged_otherwise": len(others), "other_mean": others.mean()}
            | test
        )


def _regress(findings: Findings, rows: pd.DataFrame, means: pd.DataFrame) -> None:
    answers = findings.answers
    if not answers.attributes or "style" not in means:
        text = "It needs style ratings, and the stimuli's attributes: give those with --attributes."
        findings.explain("regression", text)
        return
    ratings = (rows if answers.means is None else means).groupby("stimulus")["style"]
    fewest = FEWEST_LISTENERS if answers.means is None else 1
    response = ratings.mean()[ratings.count() >= fewest]
    known = pd.DataFrame.from_dict(answers.attributes, orient="index")
    known = known.loc[response.index.intersection(known.index)].dropna(axis="columns")
    variables = {name: known[name].to_numpy() for name in known if known[name].nunique() > 1}
    with findings.attempt("regression") as found:
        things = f"stimuli with attributes and {fewest} ratings or more"
        require(len(known), statistics.FEWEST_FOR_REGRESSION, things)
        terms, model = statistics.stepwise(response[known.index].to_numpy(), variables)
        found.append(model)
        findings.add("coefficients", terms)
