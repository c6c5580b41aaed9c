"""The report's plots, as SVG."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from contrafact.study.findings import Findings

_COLOURS = ("#1f5a7a", "#c9702a", "#3f8a5a", "#8a4a8c", "#a39427", "#666666")
_WIDTH_INCHES = 8.5
_MOST_ROWS = 40
_MOST_LETTERS = 32
_STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "contrafact",
    "text.parse_math": False,
}


def plot(findings: Findings, table: str) -> bytes | None:
    """The plot that goes with a table, if it has one and is small enough to read."""
    draw, rows = _PLOTS.get(table), findings.table(table)
    if draw is None or rows.empty or rows["group"].nunique() > len(_COLOURS):
        return None
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, in its own fonts.
        figure = Figure((_WIDTH_INCHES, 2.8), layout="constrained")
        draw(figure, findings, rows)
        if findings.answers.simulated:
            figure.suptitle("Simulated listeners", color="#9c2a1c", fontweight="bold")
        handles, labels = figure.axes[0].get_legend_handles_labels()
        if len(labels) > 1:
            figure.legend(handles, labels, loc="outside lower center", ncols=min(len(labels), 4))
        file = io.BytesIO()
        figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()


def _label(text: str) -> str:
    plain = "".join(filter(str.isprintable, text))
    return plain if len(plain) <= _MOST_LETTERS else f"{plain[: _MOST_LETTERS - 1]}…"


def _intervals(
    axes: Axes, rows: pd.DataFrame, names: list[str], key: str, columns: tuple[str, str, str]
) -> dict[str, float]:
    """Draw a line of dots with intervals for each name, and return each group's offset."""
    groups = sorted(set(rows["group"]))
    offsets = {group: 0.7 * ((i + 0.5) / len(groups) - 0.5) for i, group in enumerate(groups)}
    for group, colour in zip(groups, _COLOURS, strict=False):
        own = rows[(rows["group"] == group) & rows[key].isin(names)]
        middle, low, high = (own[column].to_numpy() for column in columns)
        heights = own[key].map(names.index).to_numpy() + offsets[group]
        axes.hlines(heights, low, high, colour)
        axes.plot(middle, heights, "o", color=colour, label=_label(group), clip_on=False)
    axes.set_yticks(range(len(names)), list(map(_label, names)))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="x", color="#e6e2db")
    return offsets


def _sources(figure: Figure, findings: Findings, rows: pd.DataFrame) -> None:
    names = list(rows.groupby("source")["mean"].mean().nlargest(_MOST_ROWS).index)
    ratings, means = list(rows["rating"].unique()), findings.table("means")
    figure.set_figheight(1.2 + (0.2 + 0.15 * rows["group"].nunique()) * len(names))
    panels = figure.subplots(1, len(ratings), sharey=True, squeeze=False)[0]
    for axes, rating in zip(panels, ratings, strict=True):
        own = rows[rows["rating"] == rating]
        offsets = _intervals(axes, own, names, "source", ("mean", "low", "high"))
        for (group, offset), colour in zip(offsets.items(), _COLOURS, strict=False):
            each = means[(means["group"] == group) & means["source"].isin(names)]
            heights = each["source"].map(names.index).to_numpy() + offset
            axes.plot(each[rating], heights, "|", color=colour, markersize=7, alpha=0.6)
        axes.set(xlim=findings.answers.scale, xlabel=f"Mean {rating} rating (a tick is a stimulus)")


def _identification(figure: Figure, findings: Findings, rows: pd.DataFrame) -> None:
    key = "source" if "source" in rows else "trial"
    names = list(rows[key].unique())[:_MOST_ROWS]
    figure.set_figheight(1.2 + 0.4 * len(names))
    axes = figure.subplots()
    _intervals(axes, rows, names, key, ("percent", "low_percent", "high_percent"))
    axes.axvline(rows["chance_percent"].iloc[0], color="#555555", linestyle="--", linewidth=1)
    axes.set(xlim=(0, 100), xlabel="Right (%), with 95% intervals; the dashed line is chance")


def _choices(figure: Figure, findings: Findings, rows: pd.DataFrame) -> None:
    shares = rows.pivot(index="source", columns="group", values="percent").fillna(0)[:_MOST_ROWS]
    _bars(figure.subplots(), shares, "", "Choices (%)")


def _confidence(figure: Figure, findings: Findings, rows: pd.DataFrame) -> None:
    counts = rows.groupby("confidence")[["right", "wrong"]].sum()
    _bars(figure.subplots(), counts, "Confidence", "Choices, all groups")


def _bars(axes: Axes, table: pd.DataFrame, across: str, up: str) -> None:
    places, width = np.arange(len(table)), 0.7 / len(table.columns)
    for index, (name, colour) in enumerate(zip(table, _COLOURS, strict=False)):
        middles = places - 0.35 + (index + 0.5) * width
        axes.bar(middles, table[name], width, color=colour, label=_label(name))
    axes.set_xticks(places, [_label(str(name)) for name in table.index])
    axes.set(xlabel=across, ylabel=up)


_PLOTS: dict[str, Callable[[Figure, Findings, pd.DataFrame], None]] = {
    "sources": _sources,
    "identification": _identification,
    "choices": _choices,
    "confidence": _confidence,
}
