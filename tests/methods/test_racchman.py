"""Racchman and Racchmaninof from end to end."""

import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import contrafact as cf
from contrafact.methods.racchman.parameters import PRESETS
from contrafact.score import Bars
from contrafact.score.slices import slice_notes
from contrafact.support.errors import RequestError, SearchError

from helpers import lines_of, needs_data, rows_of, run

METHODS = ("racchman", "racchmaninof")


@pytest.fixture(scope="module")
def template(mazurkas):
    return mazurkas.piece("mazurka56-1").excerpt(1, 16)


def states(score):
    slices, bar = slice_notes(score.notes), score.ticks(score.metre.crotchets)
    for time, (first, stop) in zip(slices.cuts, pairwise(slices.first), strict=False):
        midi = score.notes.midi[slices.members[first:stop]]
        yield time, (score.bars.position(time) / bar, tuple(np.diff(np.unique(midi))))


def points(score, span):
    notes = score.notes.starting(score.ticks(span.start), score.ticks(span.end))
    return {(score.crotchets(t) - span.start, y - span.semitones) for t, _, y, *_ in notes.rows()}


@pytest.mark.parametrize("method", METHODS)
def test_nearly_every_mazurka_gives_a_passage_that_is_not_drawn_from_it(mazurkas, method):
    finished = 0
    for piece in mazurkas.pieces:
        opening = replace(piece.opening(16), name="renamed")
        try:
            new = cf.compose(mazurkas, opening, method=method, seed=1)
        except SearchError:
            continue
        finished += 1
        score, opening = new.score, new.template
        assert piece.name not in {source.piece for source in new.sources}
        assert new.sources[-1].end == opening.crotchets(opening.notes.end.max())
        assert score.crotchets(score.end) == opening.crotchets(opening.end)
        assert score.start <= score.notes.onset[0] < score.notes.end.max() <= score.end
        for first, *others in new.form.repeats:
            assert all(points(score, span) == points(score, first) for span in others)
    assert finished >= 50


def test_the_patterns_of_figure_11_recur(mazurkas, template):
    new = cf.compose(
        mazurkas, template, method="racchmaninof", seed=3, parameters={"preset": "figure-12"}
    )
    found = [[(s.start, s.end, s.semitones) for s in spans] for spans in new.form.repeats]
    assert found[:3] == [
        [(12, 24, 0), (24, 36, 0)],
        [(6, 9, 0), (12, 15, -2), (24, 27, -2)],
        [(0, 3, 0), (6, 9, -2), (12, 15, -4), (24, 27, -4)],
    ]
    for first, *others in new.form.repeats:
        assert points(new.score, first)
        assert all(points(new.score, span) == points(new.score, first) for span in others)


def test_each_segment_has_the_state_that_its_source_bar_has(mazurkas, template):
    new = cf.compose(mazurkas, template, method="racchman", seed=2, parameters={"c_back": 0})
    ours = {new.score.crotchets(time): state for time, state in states(new.score)}
    checked = [source for source in new.sources if source.start in ours][:25]
    for source in checked:
        piece = mazurkas.piece(source.piece)
        there = {s for time, s in states(piece) if piece.bars.number_at(time) == source.bar}
        assert ours[source.start] in there
    assert len(checked) == 25


def test_a_joined_passage_has_only_the_style_s_states(mazurkas, template):
    known = {state for piece in mazurkas.pieces for _, state in states(piece)}
    for seed in range(10):
        score = cf.compose(mazurkas, template, method="racchman", seed=seed).score
        assert {state for time, state in states(score) if time <= score.ticks(47)} <= known


def test_a_passage_opens_on_the_template_s_bass(mazurkas, template):
    score = cf.compose(mazurkas, template, method="racchman", seed=1).score
    assert score.notes.midi[0] == template.notes.midi[0]
    assert (score.key, score.tempo, score.metre) == (template.key, template.tempo, template.metre)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_composes_the_same_notes_for_a_seed(mazurkas, template, preset):
    first, again, other = (
        cf.compose(
            mazurkas,
            template.opening(8),
            method="racchman",
            seed=seed,
            parameters={"preset": preset},
        ).score
        for seed in (1, 1, 2)
    )
    assert first.notes == again.notes != other.notes


def test_key_states_stay_nearer_to_the_key(chorales):
    def in_key(states):
        pieces = cf.compose_many(
            chorales,
            "bach-chorales/bwv66.6",
            count=4,
            method="racchman",
            seed=1,
            parameters={"states": states},
        )
        return np.mean([np.mean(np.abs(new.score.notes.fifths - 5) <= 3) for new in pieces])

    assert in_key("key") > max(0.85, in_key("spacing"))


@pytest.mark.parametrize("method", METHODS)
def test_chorales_come_out_in_four_single_lines(chorales, method):
    for piece in chorales.pieces[::90]:
        notes = cf.compose(
            chorales, piece, method=method, seed=1, parameters={"c_back": 0}
        ).score.notes
        for part in range(4):
            line = notes[notes.part == part]
            assert len(line) > 8
            assert (line.end[:-1] <= line.onset[1:]).all()
        assert len(cf.compose(chorales, piece, method=method, seed=1).score.notes) > 32


@pytest.mark.parametrize("method", METHODS)
def test_a_whole_piece_with_split_bars_is_filled(mazurkas, method):
    piece = mazurkas.piece("mazurka17-3")
    new = cf.compose(mazurkas, piece, method=method, seed=1)
    assert len(new.score.bars) == len(piece.bars)
    assert all(a.end >= b.start for a, b in pairwise(new.sources))
    assert len(np.unique(new.score.bars.index_at(new.score.notes.onset))) > 0.95 * len(piece.bars)


def test_a_related_metre_stretches_the_style(mazurkas, template):
    bars = template.bars.replace(bottom=8)
    halved = replace(template, bars=bars, resolution=2 * template.resolution)
    score = cf.compose(mazurkas, halved, method="racchman", seed=1).score
    assert (str(score.metre), score.bar_count, score.crotchets(score.end)) == ("3/8", 16, 24)


def test_a_change_to_a_metre_that_the_style_lacks_is_reported(mazurkas):
    piece = lines_of("E5 D5 C5 " * 4 + "E5 D5 " + "E5 D5 C5", "C3+G3 " * 17, metre="3/4")
    tops = np.array([3, 3, 3, 3, 2, 3])
    changing = replace(
        piece,
        bars=Bars(piece.bars.replace(start=np.cumsum(tops) - tops, length=tops, top=tops).columns),
    )
    new = cf.compose(mazurkas, changing, method="racchman", seed=1)
    assert "nothing in 2/4" in new.notices[0]
    assert new.score.bars.top.tolist() == tops.tolist()
    with pytest.raises(RequestError, match="2/4"):
        cf.compose(mazurkas, changing, method="racchman", seed=1, strict=True)


@pytest.mark.parametrize("method", METHODS)
def test_a_template_of_one_note_gives_one_chord(mazurkas, method):
    score = cf.compose(mazurkas, lines_of("r C4:2", metre="3/4"), method=method, seed=1).score
    assert {row[:2] for row in rows_of(score)} == {(1, 2)}


@pytest.mark.parametrize(
    ("parameters", "constraint"),
    [({"c_max": 0}, "range constraint"), ({"c_prob": 0.001}, "likelihood constraint")],
)
def test_a_failure_names_the_bars_and_the_constraint(mazurkas, template, parameters, constraint):
    with pytest.raises(SearchError, match=f"bars 1-16 of mazurka56-1: in bar .*{constraint}"):
        cf.compose(mazurkas, template, method="racchman", seed=1, parameters=parameters)


def test_one_source_is_not_enough_for_the_source_constraint(mazurkas, template):
    style = mazurkas.only(["mazurka07-1"])
    with pytest.raises(SearchError, match="source constraint"):
        cf.compose(
            style,
            template,
            method="racchman",
            seed=1,
            parameters={"range": "off", "likelihood": "off"},
        )
    new = cf.compose(style, template, method="racchman", seed=1, parameters={"preset": "figure-7"})
    assert {source.piece for source in new.sources} == {"mazurka07-1"}


@pytest.mark.parametrize(
    "parameters", [{"preset": "C"}, {"c_term": 0}, {"c_prob": 2}, {"states": "x"}, {"c_mn": 1}]
)
def test_bad_parameters_are_refused(mazurkas, template, parameters):
    with pytest.raises(RequestError, match=next(iter(parameters))):
        cf.compose(mazurkas, template, method="racchman", parameters=parameters)


@needs_data
def test_the_command_gives_the_same_bytes_in_a_new_process_with_no_heavy_import(tmp_path):
    line = "compose chopin-mazurkas --template chopin-mazurkas/mazurka56-1 --bars 1-16 --seed 1"
    arguments = [
        *line.split(),
        "--method",
        "racchmaninof",
        "--preset",
        "b*",
        "--set",
        "c_for=2",
        "-o",
    ]
    assert run(*arguments, tmp_path / "a.mid").code == 0
    fresh = [sys.executable, "-X", "importtime", "-m", "contrafact", *arguments, tmp_path / "b.mid"]
    imports = subprocess.run(fresh, check=True, capture_output=True, text=True).stderr.split()
    assert (tmp_path / "a.mid").read_bytes() == (tmp_path / "b.mid").read_bytes()
    assert "numpy" in imports
    assert not {"numba", "scipy", "music21"} & set(imports)
