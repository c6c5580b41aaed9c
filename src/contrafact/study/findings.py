"""The results of a study: named tidy tables, and a plain sentence for each figure left out."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pandas as pd

from contrafact.study import statistics
from contrafact.study.answers import Answers, Row
from contrafact.study.statistics import Figures, TooFewError


@dataclass(frozen=True)
class Findings:
    """`gaps` says, by table, what could not be worked out and why."""

    answers: Answers
    rows: dict[str, list[Row]] = field(default_factory=dict)
    gaps: dict[str, list[str]] = field(default_factory=dict)

    def add(self, table: str, rows: Iterable[Row], **labels: object) -> None:
        """Add rows to a table, each led by the labels."""
        if labelled := [labels | row for row in rows]:
            self.rows.setdefault(table, []).extend(labelled)

    def explain(self, table: str, text: str) -> None:
        """Say what a table lacks."""
        if text not in self.gaps.setdefault(table, []):
            self.gaps[table].append(text)

    @contextmanager
    def attempt(self, table: str, **labels: object) -> Iterator[list[Row]]:
        """Collect rows for a table; if the answers prove too few, say so instead."""
        rows: list[Row] = []
        try:
            yield rows
        except TooFewError as error:
            subject = f" ({', '.join(map(str, labels.values()))})" if labels else ""
            self.explain(table, f"Too few answers for a figure{subject}: {error}.")
        else:
            self.add(table, rows, **labels)

    def table(self, name: str) -> pd.DataFrame:
        """A table, empty if there is none."""
        return self.labelled(pd.DataFrame(self.rows.get(name, [])))

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table, with a column that says so if it comes from simulated answers."""
        unmarked = len(table) and "simulated" not in table
        return table.assign(simulated=True) if unmarked and self.answers.simulated else table


def identified(rows: pd.DataFrame, chance: float) -> Figures:
    """How often these answers are right, against chance."""
    counts = rows.groupby("listener")["correct"].agg(["sum", "count"])
    counts = counts[counts["count"] > 0]
    return statistics.identification(counts["sum"].to_numpy(), counts["count"].to_numpy(), chance)


def by_group(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Each group of listeners, with its rows."""
    return list(rows.groupby("group"))
