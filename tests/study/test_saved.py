"""A saved study opens in every release. Never change the files in format-1."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from contrafact.study.manifest import open_study
from contrafact.study.storage import Store

from helpers import run


@pytest.fixture
def folder(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "saved")
    with closing(sqlite3.connect(folder / "answers.sqlite")) as db:
        db.executescript((folder / "answers.sql").read_text())
    return folder


def test_format_1_is_reported_and_resumed(folder):
    report = json.loads(run("study", "report", folder, "--json").out)
    (row,) = report["means"]
    assert [row[name] for name in ("group", "source", "style", "correct_percent")] == [
        "yes",
        "Markov",
        2,
        100,
    ]
    with closing(Store(folder, open_study(folder))) as store:
        listener = store.find("0" * 32)
    assert listener.plan.pages[listener.page] == ("main", ["s01"])


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("study.json", b'"format": 1', b'"format": 2', "Upgrade contrafact"),
        ("study.json", b'"design"', b"design", "is damaged"),
        ("study.json", b'"s01"', b'"../s01"', "stimuli 1 id"),
        ("study.json", b'"s02"', b'"s03"', "about s02"),
        ("study.json", b"0123", b"3210", "another study"),
        ("answers.sqlite", b"SQLite format", b"Not a database", "Restore it"),
    ],
)
def test_later_damaged_and_mismatched_files_are_refused(folder, name, old, new, message):
    (folder / name).write_bytes((folder / name).read_bytes().replace(old, new))
    result = run("study", "report", folder, "--json")
    assert (result.code, message in result.err) == (1, True), result.err


def test_a_study_with_no_answers_says_so(folder, tmp_path):
    (folder / "answers.sqlite").unlink()
    result = run("study", "report", folder, "-o", tmp_path / "report")
    assert "no answers" in result.out
    assert "no answers" in (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert not (folder / "answers.sqlite").exists()
