"""`check` of a directory, or one of its files, against that directory."""

import json
import shutil
from pathlib import Path

import pytest
from random_scores import planted, random_score

import contrafact as cf

from helpers import lines_of, run

FLAGS = [(), ("--other-works",)]
EXPECTED_SOURCES = {
    "ann": ["bob"],
    "bob": ["ann"],
    "cat": ["dan"],
    "dan": ["cat"],
    "eve": [],
    "fay": [],
}


@pytest.fixture(autouse=True)
def submissions(tmp_path, monkeypatch):
    """Write a class in which bob is byte-identical to ann, and dan has 12 of cat's 16 bars."""
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["ann", "cat", "eve", "fay"]):
        cf.write(random_score(seed, 16), f"class/{name}.musicxml")
    shutil.copy("class/ann.musicxml", "class/bob.musicxml")
    cf.write(planted(random_score(9, 16), random_score(1, 16), 0, 0, 12), "class/dan.musicxml")


def check_pieces(source, against, *options):
    result = run("check", source, "--against", against, "--json", "--jobs", 1, *options)
    assert result.code == 0, result.err
    return {piece["score"]: piece for piece in json.loads(result.out)["pieces"]}


def get_sources(report):
    sources = sorted({passage["piece"] for passage in report["copying"]["copied"]})
    assert report["copied"] == bool(sources)
    return sources


@pytest.mark.parametrize("flags", FLAGS)
@pytest.mark.parametrize("against", ["class", "./class/../class/", "link", "class.style"])
def test_a_class_against_itself_excludes_only_the_checked_file(against, flags):
    Path("link").symlink_to("class")
    cf.save_style("class", "class.style", methods="racchman")
    reports = check_pieces("class", against, *flags)
    assert {name: get_sources(report) for name, report in reports.items()} == EXPECTED_SOURCES
    identical = [report["copying"]["identical"] for report in reports.values()]
    assert identical == [["bob"], ["ann"], [], [], [], []]


def test_the_table_marks_the_identical_pair_on_workers():
    rows = run("check", "class", "--against", "class", "--jobs", 2).out.splitlines()[2:]
    assert [row.split()[5:] for row in rows] == [
        ["bob", "(identical)"],
        ["ann", "(identical)"],
        ["dan"],
        ["cat"],
        [],
        [],
    ]


def test_every_duplicate_is_reported_however_short():
    for name in "abc":
        cf.write(lines_of("C4 D4 E4 C4"), f"short/{name}.musicxml")
    cf.write(lines_of("C4 D4 E4:1/2 C4"), "short/d.musicxml")
    sources = [get_sources(report) for report in check_pieces("short", "short").values()]
    assert sources == [["b", "c"], ["a", "c"], ["a", "b"], []]


@pytest.mark.parametrize("name", EXPECTED_SOURCES)
def test_one_file_gets_the_report_that_it_has_in_the_class(name):
    expected = check_pieces("class", "class")[name]
    for source in (f"class/{name}.musicxml", f"class/{name}"):
        assert json.loads(run("check", source, "--against", "class", "--json").out) == expected
        result = cf.check(Path(source).absolute(), against=cf.learn("class"))
        assert json.loads(json.dumps(result.to_dict())) == expected


def test_other_works_on_one_file_excludes_its_work_but_not_a_duplicate():
    duplicate = cf.check("class/ann.musicxml", "class", other_works=True)
    assert duplicate.copied and duplicate.copying.identical == ("bob",)
    edition = cf.check("class/dan.musicxml", "class", other_works=True)
    assert not edition.copied and edition.copying.same_work == ("cat",)


def test_an_equal_file_in_another_directory_is_a_copy():
    shutil.copytree("class", "archive")
    assert get_sources(check_pieces("class", "archive")["eve"]) == ["eve"]


def test_a_subdirectory_against_its_parent_excludes_files_by_path():
    cf.write(random_score(7, 16), "class/late/eve.musicxml")
    shutil.copy("class/fay.musicxml", "class/late/fay.musicxml")
    reports = check_pieces("class/late", "class")
    assert [get_sources(report) for report in reports.values()] == [[], ["fay"]]


def test_a_directory_of_one_file_is_an_error():
    cf.write(random_score(0, 4), "solo/ann.musicxml")
    result = run("check", "solo", "--against", "solo")
    assert result.code == 1 and "no file other than that of ann" in result.err
