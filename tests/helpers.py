"""Small scores, reference data and a command runner for the tests."""

import contextlib
import io
import os
import re
from dataclasses import replace
from fractions import Fraction
from math import lcm
from pathlib import Path
from types import SimpleNamespace

import pytest

from contrafact.cli.app import main
from contrafact.score import Metre, Notes, Part, Score
from contrafact.score.building import metre_resolution, regular_bars
from contrafact.score.pitch import parse_pitch, pitch_name

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"

#: CI must have the reference data, so there its absence is a failure.
LACKS_DATA = not DATA.is_dir() and not os.environ.get("CI")
needs_data = pytest.mark.skipif(LACKS_DATA, reason="../shared/data is not there")

_PROGRESS = re.compile(r"^.+: \d+ of \d+\n", re.MULTILINE)


def score_of(rows, metre="4/4", signature=0, **fields):
    """A score from (onset, duration, pitch name[, part[, voice]]) rows; crotchets, parts from 0."""
    metre = Metre.parse(metre)
    rows = [(Fraction(row[0]), Fraction(row[1]), *row[2:], 0, 0)[:5] for row in rows]
    ticks = metre_resolution(lcm(*(time.denominator for row in rows for time in row[:2])), metre)
    notes = Notes.from_rows(
        (int(onset * ticks), int(length * ticks), *parse_pitch(name), part, voice)
        for onset, length, name, part, voice in rows
    )
    bars = regular_bars(metre, ticks, int(notes.onset.min()), int(notes.end.max()), signature)
    return replace(Score(notes, bars, ticks, (Part(),) * (int(notes.part.max()) + 1)), **fields)


def lines_of(*lines, metre="4/4", start=0, **fields):
    """A score from one string a part, like "C4:2 E4+G4:1/2 r:1"; a length holds until changed."""
    rows = []
    for part, line in enumerate(lines):
        onset, length = Fraction(start), Fraction(1)
        for token in line.split():
            names, _, written = token.partition(":")
            length = Fraction(written or length)
            rows += [(onset, length, name, part) for name in names.split("+") if name != "r"]
            onset += length
    return score_of(rows, metre, **fields)


def rows_of(score):
    """The notes as sorted (onset, duration, pitch name, part) in crotchets."""
    return sorted(
        (score.crotchets(onset), score.crotchets(length), pitch_name(midi, step), part)
        for onset, length, midi, step, part, _ in score.notes.rows()
    )


def run(*arguments):
    """Run the command line in this process; the result has `code`, `out` and `err`.

    Lines of progress are left out, because they depend on the speed of the machine.
    """
    out, err = io.StringIO(), io.StringIO()
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        main([str(argument) for argument in arguments])
    return SimpleNamespace(
        code=stop.value.code, out=out.getvalue(), err=_PROGRESS.sub("", err.getvalue())
    )
