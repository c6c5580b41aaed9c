import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from random_scores import random_score

import contrafact as cf
from contrafact.cli import terminal

from helpers import ROOT, run

PROGRAM = [sys.executable, "-m", "contrafact"]


def test_every_exported_name_exists():
    assert all(getattr(cf, name).__doc__ for name in cf.__all__)


def test_the_version_is_that_of_the_top_changelog_section():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    expected = next(line[3:] for line in changelog.splitlines() if line.startswith("## "))
    assert run("--version").out == f"contrafact {expected}\n"


def test_help_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "rich", "music21", "fastapi", "joblib"}
    assert "compose" in done.stdout


def test_a_reader_that_has_gone_away_is_no_cause_for_a_traceback():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*PROGRAM, "styles"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize("stream", [">&-", "2>&-"])
def test_a_closed_stream_is_no_obstacle(stream):
    line = ["sh", "-c", f'exec "$@" {stream}', "sh", *PROGRAM, "styles", "missing"]
    done = subprocess.run(line, capture_output=True)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"Traceback" not in done.stderr


def test_names_are_printed_safely_on_a_plain_terminal(tmp_path):
    cf.write(random_score(0, 2), tmp_path / "Dvořák.musicxml")
    (tmp_path / "odd\x1b[2J.krn").touch()
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*PROGRAM, "styles", tmp_path], capture_output=True, env=environment)
    assert rb"Dvo\u0159\xe1k" in done.stdout
    assert b"odd [2J.krn" in done.stderr


def test_a_log_gets_a_line_of_progress_now_and_then(monkeypatch, capsys):
    seconds = iter([0, 0.1, 1, 2, 7, 8])
    monkeypatch.setattr(terminal, "time", SimpleNamespace(monotonic=lambda: next(seconds)))
    with terminal.Terminal() as listener:
        for done in range(6):
            listener.progress("Reading", done, 5)
    assert capsys.readouterr() == ("", "Reading: 2 of 5\nReading: 4 of 5\n")
