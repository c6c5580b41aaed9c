"""The steps of Racchman, against examples worked with its author's program."""

from dataclasses import replace
from fractions import Fraction
from random import Random

import numpy as np
import pytest

from contrafact.analysis.profiles import likelihood_profile, range_profile
from contrafact.methods.racchman import constraints
from contrafact.methods.racchman.constraints import Monitor, Target
from contrafact.methods.racchman.finishing import readable
from contrafact.methods.racchman.joining import joins
from contrafact.methods.racchman.metres import fit_metres
from contrafact.methods.racchman.parameters import PRESETS, Parameters
from contrafact.methods.racchman.phrases import phrase_boundaries
from contrafact.methods.racchman.plan import Copy, Fill, Place, make_plan, places_of
from contrafact.methods.racchman.realisation import Node, beside, realise
from contrafact.methods.racchman.segments import reference_tonic
from contrafact.methods.racchman.transitions import Layout, Transitions
from contrafact.methods.racchman.walk import Opening, Walk
from contrafact.methods.style import Style
from contrafact.patterns.inheritance import inherited_patterns, subset_scores
from contrafact.score import Key, Marking, Notes, Part
from contrafact.score.slices import slice_notes

from helpers import lines_of, rows_of, score_of

SIX = score_of(
    [(0, 2, "C4"), (0, 1, "E4"), (1, 1, "G4"), (3, 1, "C4"), (3, 1, "E4"), (4, 1, "D4")], "3/4"
)
UNCONSTRAINED = PRESETS["figure-7"]


def model_of(*pieces, tonic=None):
    named = tuple(replace(piece, name=str(index)) for index, piece in enumerate(pieces))
    layout = Layout(pieces[0].ticks(pieces[0].metre.crotchets), 1)
    return Transitions(Style("test", named), np.ones(len(pieces), dtype=bool), layout, tonic)


def retraced(model, indices, time, origin, backward=False):
    path = [Node(model.segments[indices[0]], time, origin)]
    for index in indices[1:]:
        path.append(beside(path[-1], model.segments[index], model.bar, backward))
    return path[::-1] if backward else path


def notes_of(*rows):
    onset, midi, duration = np.array(rows).T
    return Notes.of(onset, duration, midi, 28)


def triples(notes):
    return [(onset, midi, duration) for onset, duration, midi, *_ in notes.rows()]


def test_states_are_beats_and_spacings_with_bass_steps():
    segments = [model_of(SIX).segments[index] for index in range(5)]
    assert [(s.position + 1, s.semitones, s.rise) for s in segments] == [
        (1, (0, 4), (0, 0)), (2, (0, 7), (0, 0)), (3, (), (0, 0)),
        (1, (0, 4), (0, 0)), (2, (0,), (2, 1)),
    ]  # fmt: skip
    assert segments[0].state == segments[3].state
    assert len({segment.state for segment in segments}) == 4


def test_transition_lists_run_both_ways_and_stop_at_the_ends_of_pieces():
    model = model_of(SIX, SIX)
    state = model.segments[0].state
    assert model.neighbours(state, backward=False) == ((1, 4, 6, 9), 4)
    assert model.neighbours(state, backward=True) == ((2, 7), 2)
    assert model.neighbours(model.segments[4].state, backward=False) == ((), 0)


def test_a_held_upper_note_is_not_the_bass_and_unisons_count():
    model = model_of(lines_of("G4:2", "G4:1 C4"))
    assert [model.segments[index].semitones for index in (0, 1)] == [(0, 0), (0, 7)]


def test_key_states_are_alike_in_every_key_and_in_the_relative_minor():
    tune = lines_of("C4+C4+E4 C4+E4+G4", key=Key(0))
    model = model_of(tune, lines_of("D4+F#4 B3+D4+F#4", key=Key(5, "minor")), tonic=(60, 28))
    assert reference_tonic(tune) == (60, 28)
    assert model.neighbours(model.segments[0].state, backward=False)[0] == (1, 3)


@pytest.mark.parametrize(
    ("indices", "time", "origin", "backward"),
    [([0, 1, 2, 3, 4], 0, (62, 29), False), ([4, 3, 2, 1, 0], 4, (64, 30), True)],
)
def test_realisation_moves_chords_rigidly(indices, time, origin, backward):
    notes = realise(retraced(model_of(SIX), indices, time, origin, backward))
    assert notes == SIX.notes.shifted(0, 2, 1)


def test_a_repeated_note_is_not_swallowed_by_a_tie():
    piece = score_of(
        [(0, "3/2", "C3"), (0, 1, "E4"), (1, "1/2", "G4"), ("3/2", "1/2", "C3")], "3/4"
    )
    assert realise(retraced(model_of(piece), [0, 1, 2], 0, (48, 21))) == piece.notes


def test_the_three_joins():
    forward = notes_of((0, 60, 1), (1, 62, 2), (2, 67, 1), (3, 70, 1))
    backward = notes_of((1, 50, 1), (2, 62, 1), (2, 65, 1), (3, 64, 1))
    other = notes_of((0, 65, 3), (2, 64, 2))
    joined = joins([other, forward], [other, backward], 2)
    assert joined.size == 12
    assert [triples(joined.notes(index)) for index in (9, 10, 11)] == [
        [(0, 60, 1), (1, 62, 2), (2, 65, 1), (2, 67, 1), (3, 64, 1)],
        [(0, 60, 1), (1, 62, 2), (2, 67, 1), (3, 64, 1)],
        [(0, 60, 1), (2, 62, 1), (2, 65, 1), (3, 64, 1)],
    ]


@pytest.mark.parametrize(("c_min", "fault"), [(7, constraints.RANGE), (8, None)])
def test_the_range_limits_are_strict(c_min, fault):
    target = Target(notes_of((0, 64, 1), (0, 68, 1)), 12)
    monitor = Monitor(target, Parameters(c_min=c_min, likelihood=False), False, False)
    chord = model_of(lines_of("A3+E4+A4")).segments[0]
    assert monitor.fault([], Node(chord, 0, (57, 26))) == fault


@pytest.mark.parametrize(("pieces", "passes"), [("AAAB", True), ("AAABAAA", True), ("AAAA", False)])
def test_the_longest_run_from_one_source_is_one_short_of_c_src(pieces, passes):
    segment = model_of(SIX).segments[0]
    path = [Node(replace(segment, piece=ord(name)), 0, (60, 28)) for name in pieces]
    monitor = Monitor(Target(SIX.notes, 12), replace(UNCONSTRAINED, sources=True), False, False)
    assert (monitor.fault(path[:-1], path[-1]) is None) == passes


def test_only_double_flats_to_double_sharps_can_be_spelled():
    monitor, note = (
        Monitor(Target(SIX.notes, 12), UNCONSTRAINED, False, False),
        model_of(SIX).segments[4],
    )
    spelled = [y for y in range(55, 66) if monitor.fault([], Node(note, 0, (y, 28))) is None]
    assert spelled == [58, 59, 60, 61, 62]


@pytest.mark.parametrize("backward", [False, True])
def test_the_constraints_hold_at_every_step_of_a_half(mazurkas, backward):
    limits = PRESETS["figure-9"]
    opening = mazurkas.piece("mazurka56-1").opening(9)
    template, models, *_ = fit_metres(mazurkas, opening, by_key=False, strict=True)
    model, window, notes = models[template.metre], template.ticks(12), template.notes
    wanted = likelihood_profile(notes, slice_notes(notes), window, backward=backward)
    ranges = range_profile(notes, slice_notes(notes))
    target, time = Target(notes, window), template.ticks(24 * backward)
    start = Opening(model.starts(0).tolist(), time, target.bass_at(time))
    monitor = Monitor(target, limits, backward, False)
    paths = Walk(model, monitor, start, template.ticks(12), Random(1)).draw(4)
    assert len(paths) == 4
    for path in paths:
        pieces = [node.segment.piece for node in path]
        assert all(len(set(pieces[at : at + 4])) > 1 for at in range(len(path) - 3))
        for at, node in enumerate(path):
            if at:
                assert len(
                    set(model.occurrences(path[at - 1].segment.state) + 1)
                    & set(model.occurrences(node.segment.state))
                )
            if not node.segment.semitones:
                continue
            so_far = realise(path[at:] if backward else path[: at + 1])
            chord = slice_notes(so_far, np.array([node.time, node.time + 1]))
            likelihood = likelihood_profile(so_far, chord, window, backward=backward).likelihood
            assert abs(likelihood[0] - wanted.at(node.time)) < limits.c_prob
            held = ranges.onset.searchsorted(node.time, side="right") - 1
            gaps = [
                abs(a[0] - b[held])
                for a, b in zip(range_profile(so_far, chord), ranges, strict=True)
            ]
            assert np.less(gaps[1:], [limits.c_min, limits.c_max, limits.c_bar]).all()


def test_phrases_end_at_fermatas_repeats_and_long_slurs_or_every_fourth_bar():
    tune = lines_of("C4 " * 36, metre="3/4")
    assert [times.tolist() for times in phrase_boundaries(tune)] == [[12, 24], [11, 23]]
    marks = [
        Marking("slur", 0, length=2), Marking("slur", 3, length=4), Marking("fermata", 9),
        Marking("slur", 10, length=2), Marking("repeat-end", 18), Marking("fermata", 35),
    ]  # fmt: skip
    assert phrase_boundaries(replace(tune, markings=tuple(marks)))[1].tolist() == [7, 9, 17]


def test_the_plan_of_figure_12(mazurkas):
    piece = mazurkas.piece("mazurka56-1")
    template, beat = (
        piece.with_notes(piece.notes.starting(0, piece.ticks(45) + 1)),
        piece.resolution,
    )
    patterns = inherited_patterns(template)
    places = [
        [Place(start // beat, end // beat, *move) for start, end, *move in pattern]
        for pattern in places_of(template, patterns)
    ]
    assert make_plan(0, 45, places, subset_scores(patterns)) == [
        Fill(12, 15),
        Copy(12, 15, -12, 4, 2), Copy(12, 15, -6, 2, 1), Copy(12, 15, 12, 0, 0),
        Fill(15, 24),
        Copy(15, 24, 12, 0, 0),
        Fill(3, 6), Fill(9, 12), Fill(36, 45),
    ]  # fmt: skip


def test_what_a_later_occurrence_holds_is_copied_back_before_filling():
    inner = [Place(10, 12, 0, 0), Place(20, 22, 0, 0)]
    outer = [Place(0, 4, 0, 0), Place(8, 12, 7, 4)]
    assert make_plan(0, 22, [outer, inner], [(0, 0), (1, 0)])[2:5] == [
        Copy(10, 12, -8, -7, -4), Fill(0, 2), Copy(0, 2, 8, 7, 4),
    ]  # fmt: skip


def test_remote_stretches_are_respelled_and_strays_change_hands():
    piano = Part(), Part(joined=True)
    drifted = lines_of("B##4+B##2:4 E5+E5", "F##3+C##4:4 C3+G5", parts=piano)
    assert [row[2:] for row in rows_of(readable(drifted, respell=True))] == [
        ("C#3", 1), ("C#5", 0), ("D4", 1), ("G3", 1), ("C3", 1), ("E5", 0), ("G5", 0),
    ]  # fmt: skip
    assert (Fraction(0), 4, "F##3", 1) in rows_of(readable(drifted, respell=False))
