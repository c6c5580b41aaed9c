"""What choices of the original show, after Padilla & Conklin, section VI.B."""

import pandas as pd

from contrafact.study import statistics
from contrafact.study.findings import Findings, by_group, identified
from contrafact.study.manifest import HIGHEST_CONFIDENCE

ALL_TRIALS = "all"


def add_choice_findings(findings: Findings) -> None:
    """Work out every table that the answers allow."""
    for group, rows in by_group(findings.answers.rows.dropna(subset="correct")):
        _identification(findings, rows, group)
        for source, own in rows[rows["chosen"] != ""].groupby("chosen"):
            row = {"chosen": len(own), "percent": 100 * len(own) / len(rows)}
            confidence = {"mean_confidence": own["confidence"].mean()}
            findings.add("choices", [row | confidence], group=group, source=source)
        _confidence(findings, rows.dropna(subset="confidence"), group)
    _places(findings, findings.answers.rows.dropna(subset="place"))


def _identification(findings: Findings, rows: pd.DataFrame, group: str) -> None:
    trials = list(rows.groupby("trial")) if rows["trial"].nunique() > 1 else []
    for trial, own in [(ALL_TRIALS, rows), *trials]:
        chance = (1 / own["options"]).mean()
        with findings.attempt("identification", group=group, trial=trial) as found:
            found.append(rate := identified(own, chance))
            with findings.attempt("power", group=group, trial=trial) as power:
                count = rate["independent_answers"]
                figures = statistics.binomial_power(count, chance, rate["percent"] / 100)
                power.append({"answers": count} | figures)


def _places(findings: Findings, rows: pd.DataFrame) -> None:
    for options, own in rows.groupby("options"):
        counts = own["place"].value_counts().reindex(range(1, int(options) + 1), fill_value=0)
        with findings.attempt("places") as found:
            shown = {"options": int(options), "chosen_by_place": ", ".join(map(str, counts))}
            found.append(shown | statistics.evenness(counts.to_numpy()))


def _confidence(findings: Findings, rows: pd.DataFrame, group: str) -> None:
    if rows.empty:
        return
    for level in range(1, HIGHEST_CONFIDENCE + 1):
        correct = rows["correct"][rows["confidence"].round() == level]
        row = {"right": int(correct.sum()), "wrong": int((1 - correct).sum())}
        findings.add("confidence", [row], group=group, confidence=level)
