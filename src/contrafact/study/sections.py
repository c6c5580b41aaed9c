"""The parts of a report in order: each table's title, how to read it, and how numbers are shown."""

import math
from typing import NamedTuple

from contrafact.study.manifest import Design


class Section(NamedTuple):
    """`detail` tables are long, and folded away."""

    table: str
    title: str
    text: str
    detail: bool = False


_RATES = (
    "The interval is a 95% Clopper–Pearson interval, and p is one-sided against chance. Where a "
    "listener answers several times, both use the number of independent answers that theirs are "
    "worth. They hold for these pieces: others from the same source may fare differently."
)
_POWER = (
    "Power is the chance of passing the test at the 5% level if the rate seen is the true one: "
    "exactly, and by the normal approximation. The detectable rate is the one that would pass "
    "four times in five, which is the better guide when planning."
)
_COMMENTS = (
    Section(
        "topics",
        "What the comments are about",
        "Coded points, in the six categories of Pearce and Wiggins.",
    ),
    Section("comments", "Comments", "As listeners typed them.", detail=True),
)

SECTIONS: dict[Design, tuple[Section, ...]] = {
    "cat": (
        Section(
            "anova",
            "Do the sources differ?",
            "A one-way analysis of variance of the stimuli’s mean ratings. s is the error standard "
            "deviation, and power assumes that the differences seen are the true ones.",
        ),
        Section(
            "sources",
            "Mean rating of each source",
            "With 95% intervals on the same error.",
            detail=True,
        ),
        Section(
            "contrasts",
            "Contrasts between sources",
            "As Table 3 of Collins et al. A positive t means that the second source was rated "
            "higher than the first. Holm’s p allows for the number of contrasts. The detectable "
            "difference is the one that would be found about four times in five.",
        ),
        Section("means", "Each stimulus", "As Table 2 of Collins et al."),
        Section(
            "concordance",
            "Do the listeners agree?",
            "Kendall’s W runs from 0, no agreement, to 1. It is corrected for ties, and leaves out "
            "listeners who did not rate every stimulus.",
        ),
        Section(
            "agreement",
            "Agreement in pairs",
            "A pair agrees if its Spearman correlation is positive and significant at 5%.",
        ),
        Section(
            "distinguishing",
            "Who tells the categories apart?",
            "Listeners with more right than blind guessing would give, by a binomial test at 5%. "
            "Favouring the largest category can pass that test, but not the one on Cohen’s kappa.",
        ),
        Section("scores", "Each listener’s score", "p is one-sided.", detail=True),
        Section("power", "Power of the test against chance", _POWER),
        Section("identification", "How often each source is categorised correctly", _RATES),
        Section(
            "correlations",
            "Style, pleasure and category",
            "Spearman correlations within each listener, counted as significant at 5%.",
        ),
        Section(
            "listener_correlations", "Each listener’s correlations", "p is two-sided.", detail=True
        ),
        Section(
            "bias",
            "Bias against what is taken for a computer’s",
            "Style ratings of real pieces of the style, by whether they were judged a program’s. "
            "Like the paper’s, this t test pools all listeners and treats ratings as independent. "
            "A listener may also call a piece computer-based because they rate it low.",
        ),
        Section(
            "order",
            "Does the previous stimulus matter?",
            "How often a program’s piece is miscategorised after another program’s piece (its own, "
            "if it is the only program), and after a real piece of the style. Groups are pooled.",
        ),
        Section(
            "drift",
            "Do style ratings drift?",
            "The mean change in rating points over ten trials, from a slope for each listener.",
        ),
        Section(
            "question_order",
            "Does the order of the questions matter?",
            "An analysis of variance of listeners’ mean style ratings, by the order that they got.",
        ),
        Section(
            "regression",
            "Which attributes predict stylistic success?",
            "Stepwise regression of each stimulus’s mean rating, at the 5% level. The terms were "
            "chosen on these same data, so p and R² flatter them: take them as leads to test.",
        ),
        Section("coefficients", "Terms of the regression", "In order of entry."),
        *_COMMENTS,
    ),
    "original": (
        Section("identification", "How often the original is found", _RATES),
        Section(
            "choices",
            "What is taken for the original",
            "Every choice by its source, which may have several pieces in a round.",
        ),
        Section("confidence", "Confidence", "Choices at each level, from 1 (guessing) to 5."),
        Section(
            "places",
            "Does the order matter?",
            "How often the first piece on the page was chosen, the second and so on, against even "
            "shares. Groups are pooled.",
        ),
        Section("power", "Power of the test against chance", _POWER),
        *_COMMENTS,
    ),
}

_SYMBOLS = {"chi2": "χ²", "R2": "R²", "rho": "ρ", "percent": "%", "holm": "(Holm)"}
_SMALLEST_P = 0.001


def heading(column: str) -> str:
    """A column's name, for people."""
    return " ".join(_SYMBOLS.get(word, word) for word in column.split("_"))


def shown(column: str, value: object) -> str:
    """A cell, for people. A figure that does not exist is a dash."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if not isinstance(value, float):
        return str(value)
    if column == "p" or column.startswith("p_"):
        return f"< {_SMALLEST_P}" if value < _SMALLEST_P else f"{value:.3f}"
    if column in ("coefficient", "error"):
        return f"{value:.3g}"
    if column in ("df1", "df2", "seed"):
        return f"{value:.0f}"
    return f"{value:z.1f}" if column.endswith(("percent", "seconds")) else f"{value:z.2f}"
