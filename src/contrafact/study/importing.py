"""Answers gathered elsewhere, from CSV: ratings, choices, or a mean for each stimulus."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from contrafact.study.answers import (
    ATTRIBUTE_PREFIX,
    NO_GROUP,
    ONE_GROUP,
    Answers,
    Row,
    tidy_rows,
)
from contrafact.study.manifest import HIGHEST_CONFIDENCE, HIGHEST_RATING, Design
from contrafact.study.sheets import Sheet, column_name, is_missing
from contrafact.support.errors import ReadError, RequestError

_ALIASES = {
    alias + suffix: name
    for name, aliases in {
        "listener": "listener judge participant subject rater respondent",
        "stimulus": "stimulus excerpt item",
        "source": "system condition",
        "style": "style rating stylistic_success success",
        "pleasure": "pleasure aesthetic_pleasure liking",
        "judged": "guess judged_category",
        "chosen": "choice",
    }.items()
    for alias in aliases.split()
    for suffix in ("", "_id", "_rating")
    if alias + suffix != name
}
_LAYOUTS = ({"listener", "correct", "options"}, {"stimulus", "source"})
_REMEDY = (
    "Save it as CSV with the columns listener, stimulus, source and style for ratings, or "
    "listener, correct and options for choices of the original."
)
_CATEGORY_WORDS = {
    "computer": {"computer", "generated", "machine", "ai"},
    "human": {"human", "other"},
}
_MOST_OPTIONS = 100


def read_answers(
    path: Path, group_by: str | None = None, scale: tuple[float, float] = (1, HIGHEST_RATING)
) -> Answers:
    """Read a CSV file of ratings, choices or means. `group_by` names a column of groups."""
    sheet = Sheet(path, _LAYOUTS, _ALIASES, _REMEDY)
    if not sheet.lines:
        raise ReadError(f"{path} has no rows below its headings. Add a row for each answer.")
    grouping = column_name(group_by or "group")
    if group_by and grouping not in sheet:
        raise RequestError(f"{path} has no column {group_by!r}. It has: {', '.join(sheet.names)}.")
    groups = sheet.labels(grouping, NO_GROUP if grouping in sheet else ONE_GROUP)
    if "source" not in sheet or ("options" in sheet and "correct" in sheet):
        answers = _tabled(sheet, "original", _choices(sheet), groups)
    else:
        answers = _rated(sheet, groups, scale)
    unused = [name for name in sheet.names if name and name not in {*sheet.used, *answers.tidy()}]
    return replace(answers, notes=(f"Columns not used: {', '.join(unused)}.",) * bool(unused))


def _rated(sheet: Sheet, groups: list[str], scale: tuple[float, float]) -> Answers:
    stimuli, sources = sheet.labels("stimulus"), sheet.labels("source")
    _check_constant(sheet, "stimulus", stimuli, "source", sources)
    known = {"stimulus": stimuli, "source": sources}
    if "listener" in sheet:
        answers = _tabled(sheet, "cat", known | _ratings(sheet, stimuli, scale), groups)
        offered = set(answers.rows["category"]) | set(answers.rows["judged"])
        answers = replace(answers, chance=1 / max(len(offered - {""}), 2))
    else:
        means = _means(sheet, known, groups, scale)
        answers = Answers(sheet.path.stem, "cat", tidy_rows("cat", []), means=means)
    named = [name for name in sheet.names if name.startswith(ATTRIBUTE_PREFIX)]
    return replace(answers, scale=scale, attributes=_attributes(sheet, stimuli, named))


def read_attributes(path: Path) -> dict[str, dict[str, float]]:
    """Each stimulus's attributes: columns of numbers, or measured from a column of scores."""
    sheet = Sheet(path, [{"stimulus"}], _ALIASES, "It needs a column called stimulus.")
    stimuli = sheet.labels("stimulus")
    if "score" not in sheet:
        return _attributes(sheet, stimuli, [n for n in sheet.names if n not in ("", "stimulus")])
    from contrafact.study.stimuli import measure, read_near

    scores = [read_near(path.parent, name) for name in sheet.text("score")]
    return dict(zip(stimuli, measure(scores), strict=True))


def _attributes(sheet: Sheet, stimuli: list[str], names: list[str]) -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = {}
    for name in names:
        for stimulus, value in dict(zip(stimuli, sheet.numbers(name), strict=True)).items():
            if not math.isnan(value):
                found.setdefault(stimulus, {})[name.removeprefix(ATTRIBUTE_PREFIX)] = value
    return found


def _tabled(sheet: Sheet, design: Design, own: dict[str, list[Any]], groups: list[str]) -> Answers:
    """Answers from the columns of one design, and those that both have."""
    listeners = sheet.labels("listener")
    _check_constant(sheet, "listener", listeners, "group", groups)
    unit = "stimulus" if design == "cat" else "trial"
    _check_distinct(sheet, f"listener and {unit}", listeners, own[unit])
    columns: dict[str, list[Any]] = {
        "listener": listeners,
        "group": groups,
        "comment": sheet.text("comment"),
        **{name: sheet.switches(name) for name in ("heard_before", "simulated")},
        **{n: sheet.numbers(n, 0) for n in ("position", "seconds", "deciding_seconds", "plays")},
    }
    rows = tidy_rows(design, columns | own)
    people = rows.groupby(["listener", "group"], sort=False).size().reset_index(name="answers")
    people["finished"] = people["answers"] == people["answers"].max()
    return Answers(sheet.path.stem, design, rows, listeners=people.to_dict("records"))


def _rating(sheet: Sheet, name: str, scale: tuple[float, float]) -> list[float]:
    return sheet.numbers(name, *scale, "Correct it, or give the ratings' range with --scale")


def _ratings(sheet: Sheet, stimuli: list[str], scale: tuple[float, float]) -> dict[str, list[Any]]:
    if not any(name in sheet for name in ("style", "pleasure", "judged")):
        raise ReadError(f"{sheet.path} has no ratings. Call their column style or pleasure.")
    if "judged" in sheet and "category" not in sheet:
        raise ReadError(
            f"{sheet.path} says how stimuli were judged, but not what they are. "
            "Add a column category, holding style, human or computer."
        )
    names_of_style: list[str] = []

    def category(cell: str) -> str:
        """Any one label that names neither other category is the style's: `Chopin mazurka`."""
        if is_missing(cell):
            return ""
        label = column_name(cell)
        for name, words in _CATEGORY_WORDS.items():
            if words.intersection(label.split("_")):
                return name
        names_of_style.append(label)
        if label != names_of_style[0]:
            raise ValueError(
                f"is a second name for the style, after {names_of_style[0]!r}. "
                "Write style, human or computer"
            )
        return "style"

    truth = sheet.parsed("category", category)
    remedy = "That column is for what a stimulus is; call listeners' answers judged"
    _check_constant(sheet, "stimulus", stimuli, "category", truth, remedy)
    return {
        "category": truth,
        "judged": sheet.parsed("judged", category),
        "style": _rating(sheet, "style", scale),
        "pleasure": _rating(sheet, "pleasure", scale),
        "style_comment": sheet.text("style_comment"),
        "question_order": sheet.labels("question_order", ""),
    }


def _choices(sheet: Sheet) -> dict[str, list[Any]]:
    options = sheet.numbers("options", 2, _MOST_OPTIONS)
    for row, count in enumerate(options):
        if count % 1:
            raise sheet.fault(row, "options must be the number of pieces that were heard")
    return {
        "trial": sheet.labels("trial", "1"),
        "options": options,
        "place": sheet.numbers("place", 1, max(options)),
        "correct": sheet.switches("correct"),
        "confidence": sheet.numbers("confidence", 1, HIGHEST_CONFIDENCE),
        **{name: sheet.labels(name, "") for name in ("chosen", "stimulus", "order")},
    }


def _means(sheet: Sheet, known: Row, groups: list[str], scale: tuple[float, float]) -> pd.DataFrame:
    """Columns such as `style_experts` and `correct_experts`, as a row per stimulus and group."""
    _check_distinct(sheet, "stimulus and group, and no listener column", known["stimulus"], groups)
    suffixes = [name[5:] for name in sheet.names if name == "style" or name.startswith("style_")]
    if not suffixes:
        raise ReadError(f"{sheet.path} has no ratings. Call their column style, or style_GROUP.")
    tables = []
    for suffix in sorted(suffixes):
        computer = f"as_computer{suffix}"
        taken = [n for n in sheet.names if n[:3] == "as_" and n.endswith(suffix) and n != computer]
        columns = {
            "group": suffix[1:].replace("_", " ") or groups,
            **known,
            "style": _rating(sheet, f"style{suffix}", scale),
            "pleasure": _rating(sheet, f"pleasure{suffix}", scale),
            "correct_percent": sheet.numbers(f"correct{suffix or '_percent'}", 0, 100),
            "as_style_percent": sheet.numbers(next(iter(taken), "as_style"), 0, 100),
            "simulated": sheet.switches("simulated"),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _check_constant(
    sheet: Sheet, key: str, keys: list[str], name: str, values: list[str], remedy: str = ""
) -> None:
    remedy = remedy or f"Correct it, or give each {key} a name of its own"
    first: dict[str, str] = {}
    for row, (label, value) in enumerate(zip(keys, values, strict=True)):
        if first.setdefault(label, value) != value:
            raise sheet.fault(
                row,
                f"{key} {label} has the {name} {value!r} here and {first[label]!r} above. {remedy}",
            )


def _check_distinct(sheet: Sheet, what: str, *columns: list[str]) -> None:
    first: dict[tuple[str, ...], int] = {}
    for row, key in enumerate(zip(*columns, strict=True)):
        if first.setdefault(key, row) != row:
            line = sheet.lines[first[key]]
            raise sheet.fault(row, f"line {line} has the same {what}. Keep one answer for each")
