"""The engine `voices`, with models learned from a few pieces."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit

import contrafact as cf
from contrafact.analysis.faults import (
    HARD,
    PARALLELS,
    fault_rates,
    find_faults,
    hard_rate,
)
from contrafact.analysis.harmony import analyse_harmony
from contrafact.evaluation.imitation import imitation
from contrafact.methods.brief import Brief, Sketch
from contrafact.methods.guard import Guard
from contrafact.methods.voices import VOICES
from contrafact.methods.voices.cadences import find_clausulas, plan_bass
from contrafact.methods.voices.calibration import calibrate
from contrafact.methods.voices.canvas import in_scale, step_of
from contrafact.methods.voices.cross_fitting import get_model, read_canvases
from contrafact.methods.voices.entries import find_points
from contrafact.methods.voices.filling import Draft
from contrafact.methods.voices.kernels.heads import Demands, is_refused
from contrafact.methods.voices.kernels.network import OUTPUTS, UNITS, Network, think
from contrafact.methods.voices.kernels.records import FREE
from contrafact.methods.voices.kernels.rules import RULES
from contrafact.methods.voices.learning import bits_of
from contrafact.methods.voices.model import Singer
from contrafact.methods.voices.phrasing import follow_register
from contrafact.methods.voices.reading import final_of, read_piece
from contrafact.methods.voices.templates import plan_from_template
from contrafact.score import Key, Marking, Part
from contrafact.score.lines import split_voices
from contrafact.support.errors import RequestError
from contrafact.support.parallel import workers

from helpers import lines_of, rows_of

QUICK = {"method": "voices", "guard": False, "parameters": {"particles": 60}}


@pytest.fixture(scope="module")
def hymns(chorales):
    return chorales.subset(np.arange(len(chorales)) % 14 == 0)


@pytest.fixture(scope="module")
def benedictus(palestrina):
    return palestrina.piece("Benedictus_19_a")


@pytest.fixture(scope="module")
def chorale(chorales):
    return chorales.piece("bwv66.6")


def compose(style, template, seed=1, **controls):
    return cf.compose(style, template, seed=seed, **(QUICK | controls))


def complete(style, score, free, seed=1, **fields):
    """Free the marked [bar, staff] places of a score, and fill them."""
    notes, lines = score.notes, tuple((part, None) for part in range(len(score.parts)))
    kept = score.with_notes(notes[~free[score.bars.index_at(notes.onset), notes.part]])
    brief = Brief(score, guard=False, parameters={"particles": 40})
    composer = VOICES.complete(style, Sketch(kept, lines, free, **fields), brief)
    return kept, composer(np.random.default_rng(seed)).score


def freeing(score, bars=slice(None), parts=slice(None)):
    free = np.zeros((len(score.bars), len(score.parts)), dtype=bool)
    free[bars, parts] = True
    return free


def rhythm(score):
    return [(onset, length, part) for onset, length, _, part in sorted(rows_of(score), key=by_part)]


def by_part(row):
    return row[3], row[0]


def chord_at(score, tick):
    midi = score.notes.clipped(tick, tick + 1).midi
    return set(((midi - midi.min()) % 12).tolist())


def test_a_motet_imitates_a_new_subject_and_keeps_the_rules(motets, benedictus):
    piece = compose(motets, benedictus)
    entries, imitating, borrowed = imitation(benedictus, piece.score)
    assert entries >= 4 and imitating >= 0.8 * entries and not borrowed
    assert not find_faults(piece.score, PARALLELS)
    assert hard_rate(fault_rates([piece.score])) < 0.5
    assert final_of(piece.score) == final_of(benedictus)
    assert rhythm(piece.score) != rhythm(benedictus)
    assert find_clausulas(read_piece(piece.score).canvas)
    assert {step.kind for step in piece.plan} == {"key", "entry", "cadence"}
    assert piece.form.repeats
    assert {source.piece for source in piece.sources} <= {one.name for one in motets.pieces}


def test_a_seed_decides_the_notes(motets, benedictus):
    first, again, other = (compose(motets, benedictus, seed, bars="1-10") for seed in (1, 1, 2))
    assert first.score.notes == again.score.notes != other.score.notes


def test_an_excerpt_closes_on_the_final(motets, benedictus):
    score = compose(motets, benedictus, bars="1-11").score
    assert (score.bar_count, final_of(score)) == (11, benedictus.key.tonic)
    assert not find_faults(score, ["bad close"])


def test_triple_time(motets, palestrina):
    template = palestrina.piece("Benedictus_19_b")
    score = compose(motets, template).score
    assert (score.metre, final_of(score)) == (template.metre, final_of(template))
    assert not find_faults(score, PARALLELS)


@pytest.mark.parametrize("voices", [2, 3, 5, 8])
def test_any_number_of_named_voices(hymns, chorale, voices):
    score = compose(hymns, chorale, voices=voices).score
    assert len(split_voices(score.notes)) == len({part.name for part in score.parts}) == voices
    assert all(part.clef for part in score.parts)
    assert final_of(score) == final_of(chorale)


def test_the_rhythm_can_be_kept(motets, benedictus):
    score = compose(motets, benedictus, keep="rhythm").score
    assert rhythm(score) == rhythm(benedictus)
    assert rows_of(score) != rows_of(benedictus)


def test_the_harmony_can_be_kept(hymns, chorale):
    def agreement(**controls):
        roots = analyse_harmony(compose(hymns, chorale, **controls).score).root
        return np.mean(roots == analyse_harmony(chorale).root)

    assert agreement(keep="harmony") > max(0.75, agreement())


@pytest.mark.parametrize("key", ["C minor", "Bb minor", "E major", "D dorian"])
def test_any_key_is_singable(hymns, chorale, key):
    score = compose(hymns, chorale, key=key).score
    assert score.key == Key.parse(key)
    assert (final_of(score), score.bars.signature[0]) == (score.key.tonic, score.key.signature)
    assert score.notes.midi.min() >= 38 and score.notes.midi.max() <= 81


def test_a_chorale_has_its_fermatas_and_a_tempo(hymns, chorale):
    score = compose(hymns, replace(chorale, tempo=None)).score
    tunes = [
        [one.crotchets(mark.onset) for mark in one.marked("fermata") if mark.part == 0]
        for one in (score, chorale)
    ]
    assert len(tunes[0]) == len(tunes[1]) and tunes[0][:-1] == tunes[1][:-1]
    assert score.tempo


def test_a_chorale_inherits_the_repeats_of_its_tune(hymns):
    tune = "C5 C5 B4 A4 G4 B4 C5:2 E5:1 D5 C5 F5 E5 D5 C5:2 C5:1 C5 B4 A4 G4 B4 C5:2"
    bass = "C3 A2 G2 F2 C3 G2 C3:2 C3:1 G2 A2 F2 C3 G2 C3:2 A2:1 E3 G3 F3 E3 G3 C3:2"
    marks = tuple(Marking("fermata", onset) for onset in (6, 14, 22))
    score = compose(hymns, lines_of(tune, bass, markings=marks), voices=4).score
    first, again = (split_voices(score.excerpt(bar, bar).notes)[0] for bar in (1, 5))
    assert first == again


@pytest.mark.parametrize("name", ["motets", "hymns"])
def test_a_form_repeats_its_sections(request, name):
    style = request.getfixturevalue(name)
    template = next(piece for piece in style.pieces if piece.metre.top == 4)
    score = compose(style, template, form="A6 A6 B6", voices=4).score
    first, again, other = (set(rows_of(score.excerpt(bar, bar + 5))) for bar in (1, 7, 13))
    assert score.bar_count == 18
    assert len(first & again) > 0.75 * len(first) > 2 * len(first & other)


def test_a_loop_leads_back_into_its_opening(hymns, chorale):
    score = compose(hymns, chorale.excerpt(2, 5), loop=True).score
    twice = score.notes.join([score.notes, score.notes.shifted(score.end - score.start)])
    assert score.partial
    assert not find_faults(score.with_notes(twice), PARALLELS)


def test_adventure_makes_the_notes_less_likely(hymns, chorale):
    def bits(adventure):
        scores = [compose(hymns, chorale, seed, adventure=adventure).score for seed in range(3)]
        return bits_of(read_canvases(scores, duet=False), get_model(hymns))[1]

    assert bits(0) < bits(1)


def test_the_guard_passes_what_it_returns(hymns, chorale):
    assert not Guard(hymns, chorale).breaches(compose(hymns, chorale, guard=True).score)


def test_a_passage_that_copies_is_redone_and_the_rest_stays(motets, benedictus):
    model = get_model(motets)
    plan = plan_from_template(Brief(benedictus), read_piece(benedictus), model)
    draft = Draft(plan, Singer(model, 40, 1.0, np.random.default_rng(0)))
    before, edges = draft.canvas.part(), plan.clock.edges
    draft.redo([(edges[160], edges[224])])
    changed = np.flatnonzero((draft.canvas.pitch != before.pitch).any(axis=1))
    assert len(changed) and not draft.canvas.open.any()
    assert changed.min() >= 160 - 9 * 4 and changed.max() < 224 + 9 * 4


def test_the_hidden_layer_is_the_plain_arithmetic():
    rng = np.random.default_rng(0)
    vectors, outputs = (rng.standard_normal(s, np.float32) for s in ((50, UNITS), (UNITS, OUTPUTS)))
    cues = rng.integers(50, size=37, dtype=np.int32)
    units, scores = np.empty(UNITS, np.float32), np.empty(OUTPUTS, np.float32)
    njit(lambda *arguments: think(*arguments))(Network(vectors, outputs), cues, units, scores)
    assert np.allclose(scores, vectors[cues].sum(axis=0).clip(0) @ outputs, atol=1e-3)


def test_calibration_does_not_depend_on_the_threads(hymns):
    tables, pieces = get_model(hymns).tables, read_canvases(hymns.pieces[:2], duet=False)
    with workers(1):
        alone = calibrate(tables, pieces)["bias"]
    assert np.array_equal(alone, calibrate(tables, pieces)["bias"])
    assert not np.array_equal(alone, tables["bias"])


@pytest.mark.parametrize(
    ("head", "refused"),
    [
        ("D4 F4 E4 D4 A4", True),
        ("G4 G4 B4 A4 G4", True),
        ("D4 G4 F4 E4 B4", True),
        ("D4 D4 E4 D4 D4", True),
        ("D4 E4 F#4 G4 A4", True),
        ("D4 F4 G4 A4 A4", False),
        ("A4 G4 F4 E4 D4", False),
    ],
)
def test_a_subject_is_not_the_old_one_moved_answered_or_stuttered(head, refused):
    old, new = (lines_of(line).notes for line in ("D4 F4 E4 D4 A4", head))
    steps, none = step_of(np.arange(128), 0), np.zeros(0, dtype=np.int64)
    plain = in_scale(steps, 0) == np.arange(128)
    demands = Demands(steps[old.midi], none, none, plain, np.zeros(5, dtype=np.int64))
    assert is_refused(new.midi.astype(np.int16), steps, demands) == refused


def test_a_bass_that_closes_by_step_does_so_on_every_goal(benedictus):
    for goal in (0, 2, 4, 5, 7, 9):
        for centre in range(48, 60):
            plan = read_piece(benedictus).canvas.blank()
            plan.compass[0] = centre - 7, centre, centre + 5
            plan_bass(plan, 64, 0, goal, 8, by_step=True)
            assert plan.pitch[63, 0] - plan.pitch[64, 0] in (1, 2)


def test_voices_that_enter_together_share_only_a_head():
    lines = lines_of(
        "F4 G4 A4 G4 C5 B4 A4 G4 F4",
        "D4 E4 F4 E4 A4 G4 F4 E4 D4",
        "r:8 D3:1 E3 F3 E3 A3 G3 F3 E3 D3",
    )
    (point,) = find_points(read_piece(lines).canvas)
    assert [entry.notes for entry in point.entries] == [9, 5, 9]


def test_free_voices_rise_and_fall_with_the_given_one():
    tune = "G5:4 G5 G5 G5 G5 G5 G5 G5 C5 C5 G4 G4 G4 G4 G4 G4 G4 G4"
    canvas = read_piece(lines_of(tune, *["C4:72"] * 3)).canvas
    canvas.pitch[:, :3] = FREE
    follow_register(canvas, canvas.pitch == FREE)
    assert canvas.grades["register"][[0, -1]].tolist() == [[4, 4, 4, 5], [2, 2, 2, 1]]


def test_an_excerpt_that_ends_inside_a_repeat_ends_on_its_triad(hymns):
    template = cf.read("bach-chorales/bwv112.5").excerpt(1, 8)
    for seed in range(12):
        notes = compose(hymns, template, seed=seed).score.notes
        last = notes[notes.end == notes.end.max()]
        assert np.ptp(last.onset) == 0 and set(last.midi % 12) <= {7, 11, 2}


def test_a_doubled_sharp_is_charged(motets):
    def doubled(*lines):
        broken = get_model(motets).broken(read_piece(lines_of(*lines)).canvas)
        return (broken >> RULES.index("doubled sharp") & 1).sum()

    assert doubled("C5 F5 C#5 D5", "A3 D4 C#4 D4") == 1
    assert doubled("C5 F5 C#5 D5", "A3 D4 E4 D4") == 0


def test_each_style_weighs_the_rules_by_its_own_practice(motets, hymns):
    seventh, octaves = RULES.index("unprepared seventh"), RULES.index("parallel octaves")
    strict, free = get_model(motets).costs, get_model(hymns).costs
    assert free[seventh] < free[octaves] == strict[octaves] == strict[seventh]


@pytest.mark.parametrize(
    "lines",
    [
        ("G4:4 A4", "C4:4 D4"),
        ("G4:2 D5", "C4:4"),
        ("E4:2 D4 G4:4", "C4:8"),
        ("C5:3 B4:1 G4:4", "C4:8"),
        ("C5:6 B4:2", "E4:4 D4"),
        ("C5:6 D5:2", "E4:4 D4"),
        ("C5:4 C5", "G4:4 G4", "C4:4 C4"),
        ("C5:4 C5 C5", "r:4 G4"),
        ("B4:2 C5:4 B4:2", "G3:8"),
        ("A4:4 F#4", "F3:4 D3"),
        ("F4:4 B4", "D4:4 G3"),
        ("D4:12", "B3:4 C4:2 C4:1 B3 G3:4"),
    ],
)
def test_the_search_and_the_fault_finder_agree(motets, lines):
    score = lines_of(*lines, metre="4/2", partial=True, key=Key(0))
    canvas = read_piece(score).canvas
    canvas.times["home"] = canvas.times["written"] = 0
    assert get_model(motets).faults(canvas).any() == bool(find_faults(score, HARD))


def test_a_tonal_answer_is_an_entry():
    score = lines_of("r:8 A4:4 D5:2 C5 B4 A4:6", "D4:4 A4:2 G4 F4 E4 D4:12", metre="4/2")
    (point,) = find_points(read_piece(score).canvas)
    assert [(entry.voice, entry.steps, entry.tonal) for entry in point.entries[1:]] == [
        (1, 4, True)
    ]


@settings(max_examples=12)
@given(seed=st.integers(0, 2**32), original=st.booleans(), develop=st.booleans())
def test_given_notes_never_change(motets, benedictus, seed, original, develop):
    score = benedictus.opening(9)
    free = np.random.default_rng(seed).random((len(score.bars), len(score.parts))) < 0.5
    fields = {"original": score if original else None, "develop": develop}
    kept, filled = complete(motets, score, free, seed, **fields)
    assert set(rows_of(kept)) <= set(rows_of(filled))
    for onset, _, _, part in set(rows_of(filled)) - set(rows_of(kept)):
        assert free[onset // 8, part]
    assert all((line.end[:-1] <= line.onset[1:]).all() for line in split_voices(filled.notes))


def test_a_harmonised_tune_has_a_cadence_at_every_fermata(hymns, chorale):
    _, score = complete(hymns, chorale, freeing(chorale, parts=slice(1, None)))
    assert not find_faults(score, PARALLELS)
    for mark in score.marked("fermata"):
        assert chord_at(score, mark.onset) <= {0, 3, 4, 7}
    bass = split_voices(score.notes)[-1]
    assert bass.fifths[-2:].tolist() == [chorale.key.tonic + 1, chorale.key.tonic]


def test_a_cantus_firmus_gets_a_clausula_and_its_own_faults_are_excused(motets):
    cantus = lines_of("r:8", "r:8", "D3:8 F3 B3 A3 G3 F3 E3 D3", metre="4/2")
    _, score = complete(motets, cantus, freeing(cantus, parts=slice(2)))
    assert [fault.kind for fault in find_faults(score, HARD)] == [
        "augmented or diminished interval"
    ]
    assert [row[2][:-1] for row in rows_of(score) if row[3] == 0][-2:] == ["C#", "D"]


def test_one_empty_last_bar_gets_the_final_chord(motets, benedictus):
    opening = benedictus.opening(7)
    _, score = complete(motets, opening, freeing(opening, bars=slice(6, None)))
    assert score.notes.end.max() == score.end
    assert final_of(replace(score, partial=False)) == benedictus.key.tonic


def test_given_triplets_stay_off_the_grid(hymns):
    tune = lines_of("E4:1/3 F4 G4 A4:1 G4:2 D4 C4", parts=(Part(),) * 4)
    kept, score = complete(hymns, tune, freeing(tune, parts=slice(1, None)))
    assert [row for row in rows_of(score) if row[3] == 0] == rows_of(kept)


def test_requests_that_cannot_be_met_say_why(hymns, chorale):
    low = lines_of("E2 F2 G2 E2", parts=(Part(),) * 4)
    with pytest.raises(RequestError, match="no room for 3 more voices"):
        complete(hymns, low, freeing(low, parts=slice(1, None)))
    with pytest.raises(RequestError, match="another mode"):
        compose(hymns, chorale, key="C major", keep="harmony")
    with pytest.raises(RequestError, match="particles runs from 1"):
        compose(hymns, chorale, parameters={"particles": 0})
    with pytest.raises(RequestError, match="no other pieces in 6/8"):
        compose(hymns, lines_of("E4:3", "C4:3", metre="6/8"))
