import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import contrafact as cf
from contrafact.api.composing import ComposingJob
from contrafact.api.templates import as_template
from contrafact.score import Part
from contrafact.support.errors import SearchError

from helpers import needs_data, rows_of, run

pytestmark = needs_data

TEMPLATE = "chopin-mazurkas/mazurka06-1"
COMPOSE = ("compose", "chopin-mazurkas", "--template", TEMPLATE, "--bars", "1-4")
QUICK = (*COMPOSE, "--method", "racchman", "--jobs", 1)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(pattern):
    return [path.read_bytes() for path in sorted(Path().glob(pattern))]


def fail_at(monkeypatch, number, error):
    """Make the composing of a run's nth piece fail, and return the seeds that are asked for."""
    seeds, compose = [], ComposingJob.__call__

    def failing(job, seed):
        seeds.append(seed)
        if len(seeds) == number:
            raise error
        return compose(job, seed)

    monkeypatch.setattr(ComposingJob, "__call__", failing)
    return seeds


def test_the_command_and_python_give_the_same_piece(mazurkas):
    result = run(*COMPOSE, "--seed", 1, "-o", "new.musicxml", "-o", "new.csv", "--json")
    piece = cf.compose(mazurkas, cf.read(TEMPLATE).excerpt(1, 4), seed=1)
    assert rows_of(cf.read("new.musicxml")) == rows_of(piece.score)
    assert cf.read("new.musicxml").title == "Mazurka after Chopin, no. 1"
    [report] = json.loads(result.out)["pieces"]
    assert report["files"] == ["new.musicxml", "new.csv"]
    assert (report["method"], report["template"], report["bars"]) == ("layers", "mazurka06-1", 4)
    assert [(s["start"], s["piece"], s["bar"]) for s in report["sources"]] == [
        (str(source.start), source.piece, source.bar) for source in piece.sources
    ]
    assert "mazurka06-1" not in {source.piece for source in piece.sources}


def test_a_drawn_seed_is_printed_and_gives_the_piece_again():
    first = run("compose", "chopin-mazurkas", "--bars", 4, "--method", "racchman", "-o", "a.csv")
    seed = re.match(r"Seed: (\d+)\n", first.err)[1]
    again = run(
        "compose",
        "chopin-mazurkas",
        "--bars",
        "1-4",
        "--method",
        "racchman",
        "-o",
        "b.csv",
        "--seed",
        seed,
    )
    assert (contents("a.csv"), first.code) == (contents("b.csv"), again.code)


def test_explain_needs_no_file():
    result = run(*COMPOSE, "--seed", 1, "--explain")
    assert all(words in result.out for words in ("on mazurka06-1", "\nPlan\n", "\nSources\n"))
    assert not contents("*")


@pytest.mark.parametrize("method", ["layers", "racchman"])
def test_key_and_tempo(mazurkas, method):
    score = cf.compose(mazurkas, TEMPLATE, bars=4, seed=1, method=method, key="Gm", tempo=90).score
    assert (str(score.key), score.bars.signature[0], score.tempo) == ("G minor", -2, 90)


def test_the_seed_picks_a_template_in_the_mode_asked_for(mazurkas):
    pieces = cf.compose_many(mazurkas, count=4, bars=4, seed=0, method="racchman", key="D minor")
    templates = {piece.template.name for piece in pieces}
    assert len(templates) > 1
    assert all(cf.analyse(mazurkas.piece(name)).key.minor for name in templates)


def test_a_picked_template_that_fails_gives_way_to_another(mazurkas, monkeypatch):
    first = cf.compose(mazurkas, bars=4, seed=1).template.name
    prepare = ComposingJob._prepare

    def refusing(job, brief):
        if brief.template.name == first:
            raise SearchError(f"Stuck in {first}.")
        return prepare(job, brief)

    monkeypatch.setattr(ComposingJob, "_prepare", refusing)
    piece = cf.compose(mazurkas, bars=4, seed=1)
    assert piece.template.name != first
    assert piece.notices[0] == f"Another template was picked. Stuck in {first}."
    with pytest.raises(SearchError):
        cf.compose(mazurkas, mazurkas.piece(first), bars=4, seed=1)


def test_a_template_with_both_hands_on_one_staff(mazurkas):
    two = cf.read(TEMPLATE).excerpt(1, 8)
    one = replace(two, notes=two.notes.replace(part=0, voice=0), parts=(Part(),), markings=())
    piece = cf.compose(mazurkas, one, seed=1)
    assert [part.joined for part in piece.score.parts] == [False, True]
    assert len(set(rows_of(piece.template)) & set(rows_of(two))) > 0.8 * len(two.notes)


def test_a_hymn_on_one_staff_is_shared_among_its_singers(chorales):
    four = cf.read("bach-chorales/bwv66.6").excerpt(1, 4)
    one = replace(four, notes=four.notes.replace(part=0), parts=(Part(),), markings=())
    shared = as_template(one, None, chorales)
    assert len(set(rows_of(shared)) & set(rows_of(four))) > 0.9 * len(four.notes)
    tune = one.with_notes(four.notes[four.notes.part == 0])
    assert as_template(tune, None, chorales) == tune


def test_only_takes_names_or_a_file_of_them(mazurkas):
    names = [piece.name for piece in mazurkas.pieces[5:25]]
    lines = ["# My choice", *(f"kern/{name}.krn " for name in names), ""]
    Path("names.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    listed, filed = (
        run(*QUICK, "--seed", 1, "--json", "--only", only).out
        for only in (",".join(names), "names.txt")
    )
    assert listed == filed
    assert {source["piece"] for source in json.loads(filed)["pieces"][0]["sources"]} <= set(names)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--method raccoon", "Choose from layers"),
        ("--bars 1-999", "bars run from 1 to"),
        ("--bars 0-0", "only a pickup"),
        ("--bars one", "like 1-16"),
        ("--seed -1", "seed must be"),
        ("--count 0", "--count runs from"),
        ("--count 2 --explain", "one piece"),
        ("--jobs 0", "--jobs must be"),
        ("--key H", "not a key"),
        ("--key D#", "Use Eb major"),
        ("--key C --method racchman", "template in a major key"),
        ("--tempo 0", "--tempo runs from"),
        ("--adventure nan", "--adventure runs from"),
        ("--keep tune", "harmony or rhythm"),
        ("--voices 4", "layers has no --voices"),
        ("--loop --method racchman", "use --method layers"),
        ("--set c_term", "NAME=VALUE"),
        ("--set nothing=1 --method racchman", "no parameter 'nothing'"),
        ("--only mazurca06-1", "nearest: .*mazurka06-1"),
        ("--template missing.krn", "missing.krn"),
        ("--template bach-chorales/bwv66.6", "4/4 or a related metre"),
        ("-o new.doc", "End the name in"),
        ("-o new.mid", "named twice"),
    ],
)
def test_a_bad_request_gets_one_line_and_writes_nothing(options, words):
    result = run(*COMPOSE, "--seed", 1, "-o", "new.mid", *options.split())
    assert (result.code, result.out, contents("*")) == (1, "", [])
    assert re.fullmatch(rf"Error: .*{words}.*\n", result.err)


@pytest.mark.parametrize(
    "option",
    [{"tempo": "fast"}, {"key": 3}, {"form": 8}, {"metre": (3, 4)}, {"seed": 1.5}, {"colour": 1}],
)
def test_a_value_of_the_wrong_kind_is_a_contrafact_error(mazurkas, option):
    with pytest.raises(cf.ContrafactError, match=next(iter(option))):
        cf.compose(mazurkas, TEMPLATE, **option)


@pytest.mark.parametrize(("name", "count"), [("new.mid", 1), ("new-003.mid", 3)])
def test_a_file_is_replaced_only_with_force(name, count):
    Path(name).write_bytes(b"mine")
    line = (*QUICK, "--seed", 1, "--count", count, "-o", "new.mid")
    assert f"{name} exists" in run(*line).err
    assert contents("*") == [b"mine"]
    assert run(*line, "--force").code == 0
    assert [data[:4] for data in contents("*")] == [b"MThd"] * count


def test_the_notes_do_not_depend_on_the_process_or_the_workers(mazurkas):
    cf.save_style([piece.opening(16) for piece in mazurkas.pieces[:4]], "few.style")
    line = ("compose", "few.style", "--bars", "4", "--count", "3", "--seed", "7")
    run(*line, "--jobs", 1, "-o", "here.csv")
    subprocess.run(
        [sys.executable, "-m", "contrafact", *line, "--jobs", "2", "-o", "there.csv"],
        env=os.environ | {"PYTHONHASHSEED": "123"},
        check=True,
    )
    run(*line[:4], "--seed", 9, "-o", "third.csv")
    assert contents("here-*") == contents("there-*")
    assert len(set(contents("here-*"))) == 3
    assert contents("here-003.csv") == contents("third.csv")


def test_an_interrupted_batch_resumes_with_the_seed_it_drew(monkeypatch):
    line = (*QUICK, "--count", 5, "-o", "new.csv")
    monkeypatch.setattr("secrets.randbelow", lambda _, draws=[900, 100]: draws.pop())
    seeds = fail_at(monkeypatch, 3, KeyboardInterrupt)
    stopped = run(*line)
    assert (stopped.code, len(contents("*"))) == (130, 2)
    assert "same command again" in stopped.err
    assert "Resuming: 2 of 5" in run(*line).err
    assert seeds == [100, 101, 102, 102, 103, 104]
    run(*QUICK, "--count", 5, "--seed", 100, "-o", "whole.csv")
    assert contents("new-*") == contents("whole-*")


def test_a_seed_that_fails_does_not_stop_the_batch(monkeypatch):
    fail_at(monkeypatch, 2, SearchError("Bars 1-4 are stuck."))
    result = run(*QUICK, "--count", 3, "--seed", 1, "-o", "new.csv", "--json")
    assert sorted(os.listdir()) == ["new-001.csv", "new-003.csv"]
    assert json.loads(result.out)["failures"] == [{"seed": 2, "error": "Bars 1-4 are stuck."}]
    assert result.code == 1
    assert "1 of the 3 seeds gave no piece" in result.err


def test_a_template_may_be_a_bare_name_of_the_style():
    assert run(*QUICK, "--seed", 1, "-o", "full.csv").code == 0
    assert run(*QUICK, "--template", "mazurka06-1", "--seed", 1, "-o", "bare.csv").code == 0
    assert contents("bare.csv") == contents("full.csv")


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("compose chopin-mazurkas --template mazurka6-1 -o x.mid", "nearest: mazurka06-1"),
        ("compose chopin-mazurkas --template lost.mid -o x.mid", "Check the path"),
        (f"compose {TEMPLATE} -o x.mid", "Give chopin-mazurkas"),
        ("convert chopin-mazurkas x.mid", "chopin-mazurkas/NAME"),
        (f"analyse {TEMPLATE} --bars 16-1", "Write 1-16"),
        (f"convert {TEMPLATE}", "Name a file"),
    ],
)
def test_a_likely_mistake_is_answered_with_its_remedy(line, remedy):
    result = run(*line.split())
    assert result.code == 1
    assert remedy in result.err
