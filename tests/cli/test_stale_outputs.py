"""A forced batch leaves no earlier file under the number of a seed that failed."""

from dataclasses import replace
from pathlib import Path

import pytest
from random_scores import random_score

import contrafact as cf
from contrafact.api.composing import ComposingJob
from contrafact.api.filling import FillingJob
from contrafact.support.errors import SearchError

from helpers import run

COMMANDS = [("compose", "style"), ("fill", "style", "style/0.musicxml", "--redo-bars", "2")]
OUTPUTS = ("-o", "out/new.csv", "-o", "out/new.mid", "--jobs", 1)


@pytest.fixture(autouse=True)
def stub_jobs(tmp_path, monkeypatch):
    """Replace composing and filling by a random score per seed. Seed 12 fails."""

    def compose(job, seed):
        if seed == 12:
            raise SearchError("Bars 1-4 have no solution.")
        return replace(cf.Composition(random_score(seed, 16)), seed=seed)

    monkeypatch.chdir(tmp_path)
    cf.write(random_score(0, 4), "style/0.musicxml")
    monkeypatch.setattr(ComposingJob, "__call__", compose)
    monkeypatch.setattr(FillingJob, "__call__", compose)


def read_outputs():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


@pytest.mark.parametrize("command", COMMANDS)
def test_force_removes_every_file_of_a_failed_seed(command):
    assert run(*command, *OUTPUTS, "--count", 4, "--seed", 1).code == 0
    before = read_outputs()
    assert run(*command, *OUTPUTS, "--count", 3, "--seed", 11).code == 1
    assert read_outputs() == before
    result = run(*command, *OUTPUTS, "--count", 3, "--seed", 11, "--force")
    changed = {name: data != before[name] for name, data in read_outputs().items()}
    assert changed == {
        f"new-00{number}.{suffix}": number != 4 for number in (1, 3, 4) for suffix in ("csv", "mid")
    }
    assert result.code == 1
    assert "Removed the stale file out/new-002.mid" in result.err
    assert "out/new-004.csv and any higher numbers are not from this batch" in result.err


@pytest.mark.parametrize("command", COMMANDS)
def test_a_single_piece_that_fails_keeps_the_existing_file(command):
    run(*command, *OUTPUTS, "--seed", 1)
    before = read_outputs()
    assert run(*command, *OUTPUTS, "--seed", 12, "--force").code == 1
    assert len(before) == 2 and read_outputs() == before
