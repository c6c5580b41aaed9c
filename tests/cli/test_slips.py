"""Names as people type them, and what they are told when one is wrong."""

import json

import pytest
from pypdf import PdfReader
from random_scores import random_score

import contrafact as cf

from helpers import run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slips")
    cf.save_style([random_score(seed, 12) for seed in range(6)], folder / "a.style")
    cf.write(random_score(99, 8), folder / "sketch.musicxml")
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("analyse sketch", "Did you mean sketch.musicxml?"),
        ("analyse sketch.mxl", "Did you mean sketch.musicxml?"),
        ("fill a.style sketch --json", "Did you mean sketch.musicxml?"),
        ("fill a.style piece9 --json", "The nearest: piece"),
        ("fill sketch.musicxml palestrina --json", "palestrina is a style"),
        ("analyse sketch.musicxml -o n.musicxml", "use --annotate n.musicxml"),
    ],
)
def test_a_slip_is_told_its_remedy(line, remedy):
    result = run(*line.split())
    assert (result.code, result.out) == (1, "")
    assert remedy in result.err


def test_a_piece_of_the_style_goes_by_its_bare_name():
    redo = "--redo-bars", "3", "--seed", 1, "--json"
    bare, full = (run("fill", "a.style", name, *redo) for name in ("piece2", "a.style/piece2"))
    assert (bare.code, bare.out) == (0, full.out)
    checked = run("check", "a.style/piece2", "--against", "a.style", "--other-works",
                  "--template", "piece2", "--json")  # fmt: skip
    assert json.loads(checked.out)["copying"]["copied"][0]["piece"] == "the template"


@pytest.mark.parametrize(("metre", "told"), [("5/4", True), (str(random_score(0, 2).metre), False)])
def test_a_metre_that_no_template_has_is_not_ignored_in_silence(metre, told):
    result = run("compose", "a.style", "--metre", metre, "--bars", 4, "--seed", 1, "--json")
    assert (result.code, f"no template in {metre}" in result.err) == (0, told)


def test_a_new_piece_takes_its_paper_and_instrument():
    options = "--bars", 4, "--seed", 1, "--paper", "letter", "--instrument", "organ"
    assert run("compose", "a.style", *options, "-o", "p.pdf", "-o", "p.musicxml").code == 0
    assert PdfReader("p.pdf").pages[0].mediabox.width == pytest.approx(612, abs=1)
    assert cf.read("p.musicxml").parts[0].program == 19


def test_numerals_that_a_format_cannot_hold_are_mentioned():
    result = run("analyse", "sketch.musicxml", "--annotate", "n.mid", "--annotate", "n.mxl")
    assert (result.code, result.err) == (
        0,
        "n.mid cannot hold numerals, so it gets only the notes.\n",
    )


@pytest.mark.parametrize("bars", [(2, 5), range(2, 6)])
def test_bars_are_named_in_python_as_they_are_for_fill(bars):
    expected = cf.read("sketch.musicxml").excerpt(2, 5).notes
    assert cf.analyse("sketch.musicxml", bars=bars).score.notes == expected
    assert cf.compose("a.style", "sketch.musicxml", bars=bars, seed=1).template.notes == expected


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda: cf.fill("a.style", "sketch.musicxml", redo_bar="3"), "redo_bars"),
        (lambda: cf.evaluate("a.style", bars="1-8"), "must be a number"),
        (lambda: cf.evaluate("a.style", lambda *_: None, bars=4, passages=1), "return a score"),
    ],
)
def test_a_slip_in_python_is_told_its_remedy(call, remedy):
    with cf.workers(jobs=1), pytest.raises(cf.ContrafactError, match=remedy):
        call()
