"""A report for people: its summary, its tables as text, and the HTML page."""

import base64
from pathlib import Path
from typing import Any

import pandas as pd

from contrafact import __version__
from contrafact.formats.notation.xml_notes import xml_text
from contrafact.study.findings import Findings
from contrafact.study.sections import SECTIONS, Section, heading, shown

PAGE_NAME = "report.html"

_MOST_GROUPS_ACROSS = 2
_MOST_ROWS_SHOWN = 2000
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"))


def summary(findings: Findings) -> list[str]:
    """What the report rests on, in a few sentences."""
    answers = findings.answers
    lines = ["SIMULATED LISTENERS: a program gave these answers, not people."] * answers.simulated
    if answers.means is not None:
        lines.append(
            f"Means of {answers.means['stimulus'].nunique()} stimuli. Agreement, correlations and "
            "the tests for chance, order and bias need each listener’s own answers."
        )
    elif answers.rows.empty:
        lines.append("There are no answers to the main task yet, so there is nothing to work out.")
    else:
        finished = sum(bool(listener["finished"]) for listener in answers.listeners)
        sizes = answers.rows.groupby("group")["listener"].nunique()
        lines.append(
            f"Answers: {len(answers.rows)}. Listeners: {sizes.sum()}. Finished: {finished}."
        )
        if len(sizes) > 1:
            lines.append(f"Groups: {', '.join(f'{name} ({n})' for name, n in sizes.items())}.")
    return [*lines, *answers.notes]


def sections(findings: Findings) -> list[Section]:
    """The sections that have something to show or to explain."""
    present = findings.rows.keys() | findings.gaps.keys()
    return [section for section in SECTIONS[findings.answers.design] if section.table in present]


def cells(table: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    """A table's headings and rows, for people."""
    table = table.drop(columns=["simulated", "id"], errors="ignore")
    if "group" in table and table["group"].nunique() == 1:
        table = table.drop(columns="group")
    columns = [[shown(name, value) for value in table[name].tolist()] for name in table]
    return list(map(heading, table)), [list(row) for row in zip(*columns, strict=True)]


def report_html(findings: Findings) -> str:
    """One page that needs no other file, and runs no script."""
    import jinja2

    from contrafact.study.plots import plot

    def view(section: Section) -> dict[str, Any]:
        table, svg = findings.table(section.table), plot(findings, section.table)
        return section._asdict() | {
            "grid": (_side_by_side if section.table == "means" else _grid)(
                table[:_MOST_ROWS_SHOWN]
            ),
            "unshown": max(len(table) - _MOST_ROWS_SHOWN, 0),
            "matrices": _matrices(findings) if section.table == "contrasts" else [],
            "plot": svg and base64.b64encode(svg).decode(),
            "gaps": findings.gaps.get(section.table, []),
        }

    key = [Section("stimuli", "The stimuli", "A composed piece names its template.", detail=True)]
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    return xml_text(
        jinja2.Environment(loader=loader, autoescape=True)
        .get_template(PAGE_NAME)
        .render(
            title=findings.answers.title,
            simulated=findings.answers.simulated,
            summary=summary(findings),
            sections=[
                view(each) for each in sections(findings) + key * ("stimuli" in findings.rows)
            ],
            version=__version__,
        )
    )


def _grid(table: pd.DataFrame) -> dict[str, Any]:
    header, rows = cells(table)
    numeric = set(map(heading, table.select_dtypes("number")))
    return {"header": header, "rows": rows, "numeric": [name in numeric for name in header]}


def _side_by_side(means: pd.DataFrame) -> dict[str, Any]:
    """The stimuli as the paper lays them out: under each measure, a column for each group."""
    if means.empty or not 1 < means["group"].nunique() <= _MOST_GROUPS_ACROSS:
        return _grid(means)
    groups, keys = list(means["group"].unique()), ["stimulus", "source"]
    measures = [name for name in means if name not in (*keys, "group", "simulated")]
    rows = {(row["stimulus"], row["source"], row["group"]): row for row in means.to_dict("records")}
    body = [
        [
            *key,
            *(shown(m, rows.get((*key, group), {}).get(m)) for m in measures for group in groups),
        ]
        for key in dict.fromkeys(key[:2] for key in rows)
    ]
    header = [*keys, *groups * len(measures)]
    spans = [("", len(keys)), *((heading(name), len(groups)) for name in measures)]
    numeric = [at >= len(keys) for at in range(len(header))]
    return {"spans": spans, "header": header, "rows": body, "numeric": numeric}


def _matrices(findings: Findings) -> list[dict[str, Any]]:
    """The contrasts as the paper lays them out: a triangle of t for each group and rating."""
    matrices = []
    for (group, rating), own in findings.table("contrasts").groupby(
        ["group", "rating"], sort=False
    ):
        text = {
            (row.source, row.against): f"{row.t:z.2f}"
            + next((stars for level, stars in _STARS if row.p < level), "")
            for row in own.itertuples()
        }
        across = list(own["against"].unique())
        rows = [
            [down, *(text.get((down, a), "") for a in across)] for down in own["source"].unique()
        ]
        grid = {"header": ["", *across], "rows": rows, "numeric": [False] * (1 + len(across))}
        matrices.append(grid | {"caption": f"{group}, {rating}"})
    return matrices
