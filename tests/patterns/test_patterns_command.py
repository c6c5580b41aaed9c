"""`contrafact patterns` and its files."""

import json

import mir_eval
import pytest

import contrafact as cf
from contrafact.api.discovering import Search
from contrafact.patterns import limits, listing
from contrafact.render.marks import PALETTE
from contrafact.support.errors import RequestError

from helpers import lines_of, run

TUNE = "C5:1/3 D5 E5 G5:1 E5:3/2 A4:1/2 F5:2 D5:1 B4 "
ALGORITHMS = list(limits.MOST_NOTES)


@pytest.fixture
def tune(tmp_path):
    cf.write(lines_of(TUNE + "G4:4 " + TUNE), tmp_path / "tune.csv")
    return tmp_path / "tune.csv"


@pytest.fixture
def folder(tmp_path):
    for times, name in enumerate("abc", 2):
        cf.write(lines_of((TUNE + "r:4 ") * times), tmp_path / "in" / f"{name}.csv")
    return tmp_path / "in"


def test_the_table_names_the_bars(tune):
    result = run("patterns", tune, "--metre", "4/4")
    assert result.out.splitlines()[0] == "tune: 1 pattern by themes"
    assert result.out.splitlines()[-1].endswith("1-2, 4-5")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_json_and_mirex_text_hold_the_same_patterns(tune, algorithm):
    text = tune.with_suffix(".txt")
    document = json.loads(run("patterns", tune, "--algorithm", algorithm, "--json", "-o", text).out)
    loaded = mir_eval.io.load_patterns(str(text))
    assert document["total"] == len(loaded) > 0
    assert [[len(o["notes"]) for o in p["occurrences"]] for p in document["patterns"]] == [
        list(map(len, pattern)) for pattern in loaded
    ]
    assert ("cover" in document) == (algorithm == "sequential")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_score_without_notes_has_no_patterns(algorithm):
    score = lines_of("C4")
    assert not cf.find_patterns(score.with_notes(score.notes[:0]), algorithm)


def test_times_are_fractions_in_json_and_five_places_in_text(tune):
    found = cf.find_patterns(tune, metre="4/4")
    note = found.to_dict()["patterns"][0]["occurrences"][1]["notes"][1]
    assert note == {"onset": "37/3", "duration": "1/3", "pitch": "D5", "part": 1}
    assert found.encode(".txt").startswith(b"pattern1\noccurrence1\n0.00000, 72.00000\n0.33333, 74")


def test_the_coloured_score_and_the_piano_roll(tune):
    score, roll = tune.with_suffix(".musicxml"), tune.with_suffix(".svg")
    assert run("patterns", tune, "--metre", "4/4", "-o", score, "--roll", roll).code == 0
    assert PALETTE[0] in score.read_text()
    assert ">1.2<" in score.read_text()
    assert PALETTE[0].lower() in roll.read_text()


def test_sequential_shows_its_cover_and_heeds_the_background(tune, folder):
    assert "The cover" in run("patterns", tune, "--algorithm", "sequential", "--gap", 1).out
    alone = cf.find_patterns(tune, "sequential")
    assert cf.find_patterns(tune, "sequential", background=folder)[0].rating != alone[0].rating


def test_a_listing_that_stops_short_says_so(tune, monkeypatch):
    monkeypatch.setattr(listing, "_MOST_NOTES_IN_RECORDS", 1)
    result = run("patterns", tune, "--algorithm", "sia", "--json")
    assert len(json.loads(result.out)["patterns"]) == 1
    assert "has the best 1 of" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--algorithm best", "Choose from themes, sia"),
        ("--gap 1", "Use --algorithm sequential"),
        ("--algorithm sequential --gap -1", "--gap runs from 0"),
        ("--algorithm siact --compactness 1/0", "--compactness is above 0"),
        ("--algorithm siact --size 0", "--size runs from 2"),
        ("--algorithm sia --pitch loud", "one of diatonic"),
        ("--top 0", "1 or more"),
        ("--bars 40-50", "has no bars 40-50"),
        ("-o out.mid", "End the name in"),
        ("--roll out.txt", "End the name in"),
        ("-o out.svg --roll out.svg", "named twice"),
    ],
)
def test_bad_requests_name_the_remedy(tune, arguments, message):
    result = run("patterns", tune, *arguments.split())
    assert (result.code, result.out) == (1, "")
    assert message in result.err


def test_a_file_in_the_way_is_kept(tune):
    tune.with_suffix(".txt").write_text("mine")
    assert run("patterns", tune, "-o", tune.with_suffix(".txt")).code == 1
    assert tune.with_suffix(".txt").read_text() == "mine"


def test_too_many_notes_are_refused_or_in_a_folder_passed_over(folder, monkeypatch):
    monkeypatch.setitem(limits.MOST_NOTES, "sia", 27)
    assert "the limit for sia is 27" in run("patterns", folder / "c.csv", "--algorithm", "sia").err
    result = run("patterns", folder, "--algorithm", "sia", "--json")
    assert [piece["score"] for piece in json.loads(result.out)["pieces"]] == ["a", "b"]
    assert "Skipped: c has" in result.err


def test_sequential_refuses_an_endless_ostinato():
    with pytest.raises(cf.ContrafactError, match="drone: There are too many sequential"):
        cf.find_patterns(lines_of("C4:1/4 " * 5000, name="drone"), "sequential")
    assert cf.find_patterns(lines_of("C4:1/4 G4 E4 G4 " * 25), "sequential")


@pytest.mark.parametrize("writes", [False, True])
def test_a_folder_is_searched_once_and_a_refused_piece_is_passed_over(
    folder, tmp_path, monkeypatch, writes
):
    searched, search = [], Search.__call__

    def refusing_b(self, score):
        searched.append(score.name)
        if score.name == "b":
            raise RequestError("b: too repetitive.")
        return search(self, score)

    monkeypatch.setattr(Search, "__call__", refusing_b)
    result = run("patterns", folder, "--jobs", 1, "--json", *["-o", tmp_path / "p.txt"] * writes)
    assert searched == ["a", "b", "c"]
    assert [piece["score"] for piece in json.loads(result.out)["pieces"]] == ["a", "c"]
    assert "Skipped: b: too repetitive." in result.err
    assert sorted(path.stem for path in tmp_path.glob("p-*")) == ["p-a", "p-c"] * writes


def test_workers_give_the_same_report(folder):
    one, two = (run("patterns", folder, "--json", "--jobs", jobs).out for jobs in (1, 2))
    assert len(json.loads(one)["pieces"]) == 3
    assert one == two


@pytest.mark.parametrize("writes", [False, True])
def test_an_interrupted_folder_resumes(folder, tmp_path, monkeypatch, writes):
    monkeypatch.setenv("CONTRAFACT_CACHE", str(tmp_path / "cache"))
    searched, search = [], Search.__call__

    def interrupted_once(self, score):
        searched.append(score.name)
        if searched == ["a", "b", "c"]:
            raise KeyboardInterrupt
        return search(self, score)

    monkeypatch.setattr(Search, "__call__", interrupted_once)
    line = ["patterns", folder, "--jobs", 1, *["-o", tmp_path / "p.txt"] * writes]
    assert run(*line).code != 0
    assert len(list(tmp_path.glob("p-*.txt"))) == 2 * writes
    assert "Resuming: 2 of 3" in run(*line).err
    assert searched == ["a", "b", "c", "c"]
    assert len(list(tmp_path.glob("p-*.txt"))) == 3 * writes
