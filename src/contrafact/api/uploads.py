"""Styles made from files that are held in memory."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np

from contrafact.api.loading import as_metre, learn
from contrafact.formats.reading import parse_scores
from contrafact.methods.style import Style
from contrafact.score import Score
from contrafact.support.errors import ReadError
from contrafact.support.progress import notify, track

_LONGEST_NAME = 120


def plain_name(text: str) -> str:
    """A name that can be printed, and can stand as NAME in `STYLE/NAME`."""
    letters = unicodedata.normalize("NFC", text)
    name = "".join(c if c.isprintable() and c not in "/\\" else "_" for c in letters)
    return name[:_LONGEST_NAME].strip(". ") or "untitled"


def learn_from_bytes(name: str, files: Sequence[tuple[str, bytes]], metre: str | None) -> Style:
    """A style of the (file name, content) pairs that can be read. The names are only labels."""
    given, scores, failures = as_metre(metre), list[Score](), list[str]()
    for filename, data in track(sorted(files), "Reading scores", len(files)):
        path = PureWindowsPath(filename)  # It knows both kinds of slash.
        try:
            scores += parse_scores(data, plain_name(path.stem) + path.suffix, given)
        except ReadError as error:
            failures.append(str(error))
    if not scores and len(failures) == 1:
        raise ReadError(failures[0])
    if not scores and failures:
        raise ReadError(f"None of the {len(files)} files can be read. The first: {failures[0]}")
    for failure in failures:
        notify(f"Skipped: {failure}")
    return tidied_style(name, scores, tuple(failures))


def tidied_style(name: str, scores: Sequence[Score], skipped: tuple[str, ...]) -> Style:
    """A style in which a name picks out one piece, and a bar number one place in it."""
    pieces = []
    for score in scores:
        named = replace(score, name=plain_name(score.name))
        pieces.append(named.renumbered() if (np.diff(score.bars.number) < 0).any() else named)
    return Style(plain_name(name), learn(pieces).pieces, skipped=skipped)
