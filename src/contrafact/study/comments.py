"""Comments: a sheet on which the researcher codes them, blind to their source, and the tallies.

The six topics are those of Pearce & Wiggins (2007), as Collins et al. use them.
"""

import hashlib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from contrafact.study.answers import Answers, Row
from contrafact.study.sheets import Sheet, column_name

TOPICS = ("pitch range", "melody", "harmony", "phrasing", "rhythm", "other")
TONES = ("negative", "positive")

_SIGNS = {"-": "negative", "+": "positive"}


class Codes(NamedTuple):
    """The ids of the comments that are on sheets, and each (id, topic, tone) filled in."""

    listed: frozenset[str] = frozenset()
    given: frozenset[tuple[str, str, str]] = frozenset()


def comments_of(answers: Answers) -> list[Row]:
    """Every comment, under an id that does not change as more answers come in."""
    rows, found = answers.rows, []
    source = "source" if answers.design == "cat" else "chosen"
    for field in rows.columns.intersection(["style_comment", "comment"]):
        written = rows[rows[field].str.strip() != ""]
        columns = written[["listener", "group", "stimulus", source, field]]
        for listener, group, stimulus, name, text in columns.itertuples(index=False):
            content = repr((listener, stimulus, field, "".join(filter(str.isalnum, text))))
            found.append(
                {
                    "id": f"c{hashlib.sha256(content.encode()).hexdigest()[:12]}",
                    "listener": listener,
                    "group": group,
                    "stimulus": stimulus,
                    "source": name,
                    "about": "style" if field == "style_comment" else "anything",
                    "comment": text,
                }
            )
    return found


def coding_sheet(comments: list[Row], listed: Collection[str]) -> pd.DataFrame:
    """The comments that are on no sheet yet, in an order that says nothing of them."""
    new = sorted((row["id"], row["comment"], "", "") for row in comments)
    rows = [row for row in new if row[0] not in listed]
    return pd.DataFrame(rows, columns=["id", "comment", "topic", "tone"])


def read_codes(paths: Iterable[Path]) -> Codes:
    """Read coded sheets. A comment that makes several points has a row for each."""
    listed: set[str] = set()
    given = set()
    for path in paths:
        remedy = "A sheet of comments needs the columns id, topic and tone."
        sheet = Sheet(path, [{"id", "topic", "tone"}], {"category": "topic"}, remedy)
        ids = [name.lower() for name in sheet.labels("id")]
        topics = sheet.parsed("topic", lambda cell: _one_of(TOPICS, cell))
        tones = sheet.parsed("tone", lambda cell: _one_of(TONES, _SIGNS.get(cell, cell)))
        listed.update(ids)
        for row, code in enumerate(zip(ids, topics, tones, strict=True)):
            if all(code):
                given.add(code)
            elif any(code[1:]):
                raise sheet.fault(row, "give both a topic and a tone, or neither")
    return Codes(frozenset(listed), frozenset(given))


def _one_of(words: tuple[str, ...], cell: str) -> str:
    word = column_name(cell).replace("_", " ")
    if cell and word not in words:
        raise ValueError(f"is not known. Choose from {', '.join(words)}")
    return word


def tallies(comments: list[Row], codes: Codes) -> list[Row]:
    """For each group, source and tone, how many coded points fall under each topic."""
    about = {row["id"]: row for row in comments}
    counts: dict[tuple[str, str, str], dict[str, int]] = {}
    for name, topic, tone in codes.given:
        if comment := about.get(name):
            key = comment["group"], comment["source"], tone
            counts.setdefault(key, dict.fromkeys(TOPICS, 0))[topic] += 1
    return [
        {"group": group, "source": source, "tone": tone, "points": sum(topics.values())}
        | {column_name(topic): count for topic, count in topics.items()}
        for (group, source, tone), topics in sorted(counts.items())
    ]
