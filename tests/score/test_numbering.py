"""Bar numbers that restart, in Python, on the command line and in the studio."""

import re
from dataclasses import replace

import numpy as np
import pytest
from random_scores import BAR, random_score

import contrafact as cf
from contrafact.api.bar_ranges import parse_bar_range
from contrafact.api.composing import composing_job
from contrafact.api.filling import filling_job
from contrafact.api.reworking import unlocked
from contrafact.api.viewing import select_bars
from contrafact.methods.sketching.choosing import chosen_bars
from contrafact.score import Marking

from helpers import rows_of, run

RESTARTED = [1, 2, 3, 4, 1, 2, 3, 4, 5, 6]


def build_score(numbers, endings=()):
    """Return a score with the bar `numbers`, and an ending over each (index, bar count)."""
    score = random_score(0, len(numbers))
    markings = tuple(
        Marking("ending", BAR * index, text=str(number), length=BAR * bar_count)
        for number, (index, bar_count) in enumerate(endings, 1)
    )
    return replace(score, bars=score.bars.replace(number=np.array(numbers)), markings=markings)


@pytest.mark.parametrize(
    ("numbers", "text", "expected"),
    [
        (RESTARTED, "3@1", (2, 3)),
        (RESTARTED, "3@2", (6, 7)),
        (RESTARTED, "1-4@1", (0, 4)),
        (RESTARTED, "2@2-6", (5, 10)),
        (RESTARTED, "4@1-2@2", (3, 6)),
        (RESTARTED, "5-6", (8, 10)),
        ([1, 2, 3, 4, 1, 2], "1-4", (0, 4)),
        ([1, 2, 3, 0, 1, 2], "1@2", (3, 5)),
        ([1, 2, 3, 4, 3, 4, 5], "1-5", (0, 7)),
        ([1, 2, 3, 4, 3, 4, 5], "2-3", (1, 3)),
        ([1, 2, 6, 4, 5, 6], "4-6", (3, 6)),
        ([0, 1, 2, 2, 3], "2", (2, 4)),
        ([1, 2, 0, 3, 4], "1-3", (0, 4)),
    ],
)
def test_a_range_resolves_to_bar_indices(numbers, text, expected):
    assert build_score(numbers).bar_range(*parse_bar_range(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3", "Bar 3 of piece0 is ambiguous. Its bar numbers restart, and run 1-4@1, 1-6@2."),
        ("3", "Choose 3@1 or 3@2,"),
        ("3-5", "Choose 3@1-5@2 or 3-5@2,"),
        ("3-5@1", "has no bars 3-5@1"),
        ("3@3", "has no bars 3-3@3"),
        ("3@0", "has no bars 3-3@0"),
        ("4-3@2", "run backwards. Write 3-4@2."),
        ("1@2-4@1", "run backwards. Write 4@1-1@2."),
        ("3@", "not a range of bars"),
    ],
)
def test_an_invalid_range_is_explained(text, message):
    with pytest.raises(cf.ContrafactError, match=re.escape(message)):
        build_score(RESTARTED).bar_range(*parse_bar_range(text))


@pytest.mark.parametrize("endings", [[(2, 2), (4, 2)], [(2, 2)]])
def test_endings_that_share_numbers_are_not_a_restart(endings):
    score = build_score([1, 2, 3, 4, 3, 4, 5, 1, 2], endings)
    assert score.numberings.tolist() == [1] * 7 + [2] * 2
    assert [score.bar_range(3, last) for last in (3, 4, 5)] == [(2, 3), (2, 6), (2, 7)]


def test_a_restart_directly_after_an_ending_is_found():
    score = build_score([1, 2, 3, 3, 1, 2], [(2, 1), (3, 1)])
    assert score.numberings.tolist() == [1, 1, 1, 1, 2, 2]


def test_every_chorale_accepts_ranges_from_its_first_bar(chorales):
    for piece in chorales.pieces:
        numbers = piece.bars.number
        assert piece.bar_range(1, int(numbers.max())) == (0, len(numbers))
        assert all(piece.bar_range(1, last)[0] == 0 for last in range(1, numbers.max()))


@pytest.fixture
def restarted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cf.write(random_score(1, 8), "style/a.musicxml")
    cf.write(score := build_score(RESTARTED), "class/trio.musicxml")
    return score


@pytest.mark.parametrize(
    "command",
    [
        "convert class/trio out.csv --bars",
        "analyse class/trio --bars",
        "analyse class --bars",
        "check class/trio --bars",
        "patterns class/trio --bars",
        "compose style --template class/trio --method racchman -o out.csv --bars",
        "fill style class/trio -o out.csv --redo-bars",
    ],
)
def test_every_command_names_the_ambiguity(restarted, command):
    result = run(*command.split(), "3-4")
    assert result.code == 1 and "Choose 3-4@1 or 3-4@2" in result.err


def test_a_numbering_selects_the_bars_to_convert_and_to_redo(restarted):
    assert run("convert", "class/trio", "out.musicxml", "--bars", "3-4@2").code == 0
    expected = rows_of(restarted.cut(6, 8))
    assert rows_of(cf.read("out.musicxml")) == expected
    assert rows_of(restarted.excerpt(3, 4, numbering=2)) == expected
    job = filling_job("style", restarted, redo_bars="1@1,3@2")
    assert np.flatnonzero(chosen_bars(restarted, job.wish.redo_bars)).tolist() == [0, 6]


@pytest.mark.parametrize(
    ("bars", "indices"), [(4, (0, 4)), ("8", (0, 8)), ("2@2", (4, 6)), ("2-3@2", (5, 7))]
)
def test_a_template_is_cut_by_a_count_or_a_numbering(restarted, bars, indices):
    job = composing_job("style", restarted, bars=bars, method="racchman")
    assert rows_of(job.brief.template) == rows_of(restarted.cut(*indices))


def test_a_numbering_needs_a_template(restarted):
    with pytest.raises(cf.ContrafactError, match="needs a --template"):
        composing_job("style", bars="1-2@2")


def test_the_studio_selects_bars_across_a_restart():
    score = build_score(RESTARTED)
    requests = [(3, 2, 2), (3, 4, 1), (5, None, None), (5, 1, 1)]
    selected = [str(select_bars(score, *request)) for request in requests]
    assert selected == ["3-4@2", "3@1-2@2", "5-6@2", "5-5@2"]
    with pytest.raises(cf.ContrafactError, match="ambiguous"):
        select_bars(score, 3, 2, None)


def test_the_studio_redoes_every_selected_bar_or_those_of_one_numbering():
    score = build_score(RESTARTED)
    assert unlocked(score, [3, 4, 5], [], [], [], None) == ("3-4@1,3-5@2", None)
    assert unlocked(score, [], [], [2], [], 2) == ("1@2,3-6@2", None)
    with pytest.raises(cf.ContrafactError, match="numbering 1 has no bar 5"):
        unlocked(score, [5], [], [], [], 1)
