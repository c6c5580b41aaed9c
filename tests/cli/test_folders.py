"""`check` and `analyse` on every piece of a folder."""

import json

import pytest
from random_scores import planted, random_score

import contrafact as cf

from helpers import lines_of, run


@pytest.fixture
def exercises(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cf.write(lines_of("G4:2 A4 G4:4", "C4:2 D4 E4:4", metre="4/2"), "class/fifths.musicxml")
    cf.write(lines_of("E4:2 F4 G4:4 E4:8", "C4:2 D4 E4:4 C4:8", metre="4/2"), "class/clean.mxl")
    (tmp_path / "class" / "broken.xml").write_text("<score")


def test_each_exercise_gets_a_row_and_a_marked_copy(exercises, tmp_path):
    result = run("check", "class", "-o", "marked/a.musicxml")
    rows = [line.split()[:3] for line in result.out.splitlines()[2:]]
    assert (result.code, rows) == (0, [["clean", "2", "0"], ["fifths", "1", "1"]])
    assert "broken.xml" in result.err
    assert "parallel fifths" in (tmp_path / "marked" / "a-fifths.musicxml").read_text()
    assert "parallel fifths" not in (tmp_path / "marked" / "a-clean.musicxml").read_text()
    assert "exists" in run("check", "class", "-o", "marked/a.musicxml").err


@pytest.mark.parametrize("command", ["check", "analyse"])
def test_a_folder_gives_the_documents_of_its_pieces(exercises, command):
    alone = [run(command, f"class/{name}", "--json").out for name in ("clean", "fifths")]
    together = json.loads(run(command, "class", "--json").out)
    assert together["pieces"] == list(map(json.loads, alone))


def test_a_piece_that_lacks_the_bars_is_passed_over(exercises, tmp_path):
    result = run("analyse", "class", "--bars", "2-2", "--annotate", "n.musicxml")
    assert [line.split()[0] for line in result.out.splitlines()[2:]] == ["clean"]
    assert "fifths has no bars 2-2" in result.err
    assert [path.name for path in tmp_path.glob("n-*")] == ["n-clean.musicxml"]
    assert run("analyse", "class", "--bars", "9-9").code == 1


def test_the_copy_in_a_folder_is_named_with_its_source_on_workers_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    style = cf.save_style([random_score(seed, 24) for seed in range(6)], "a.style")
    cf.write(random_score(998, 16), "class/own.musicxml")
    cf.write(planted(random_score(999, 16), style.pieces[4], 10, 4, 4), "class/copy.musicxml")
    result = run("check", "class", "--against", "a.style", "--jobs", 2)
    copy, own = (line.split() for line in result.out.splitlines()[2:])
    assert (copy[0], copy[-1], own[0], own[-1]) == ("copy", "piece4", "own", "0")


@pytest.mark.parametrize("command", ["check", "analyse", "patterns"])
def test_json_lists_every_input_that_has_no_report(exercises, tmp_path, command):
    (tmp_path / "class" / "late.mscz").write_bytes(b"PK")
    document = json.loads(run(command, "class", "--bars", "2-2", "--json").out)
    assert [piece["score"] for piece in document["pieces"]] == ["clean"]
    unreadable = {entry["file"]: entry["error"] for entry in document["unreadable"]}
    assert list(unreadable) == ["class/broken.xml", "class/late.mscz"]
    assert all(file in error for file, error in unreadable.items())
    assert [entry["score"] for entry in document["skipped"]] == ["fifths"]
    assert "has no bars 2-2" in document["skipped"][0]["error"]


def test_force_removes_the_stale_output_of_a_skipped_piece_unless_the_bars_are_invalid(
    exercises, tmp_path
):
    def list_outputs(*options):
        run("check", "class", "-o", "marked/a.musicxml", *options)
        return sorted(path.stem for path in (tmp_path / "marked").iterdir())

    assert list_outputs() == ["a-clean", "a-fifths"]
    assert list_outputs("--bars", "9-9", "--force") == ["a-clean", "a-fifths"]
    assert list_outputs("--bars", "2-2", "--force") == ["a-clean"]


@pytest.mark.parametrize("command", ["analyse", "patterns"])
def test_workers_give_the_same_reports(exercises, command):
    serial, parallel = (run(command, "class", "--json", "--jobs", jobs) for jobs in (1, 2))
    assert len(json.loads(serial.out)["pieces"]) == 2 and parallel.out == serial.out
