"""Whole pieces composed by `layers`: form, endings, modes, ensembles and provenance."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import contrafact as cf
from contrafact.evaluation.measures import shared_notes
from contrafact.methods.guard import Guard
from contrafact.methods.layers import repair
from contrafact.score import Key, Part
from contrafact.score.lines import melody

from helpers import lines_of, rows_of, run


@pytest.fixture(scope="module")
def style(mazurkas):
    return mazurkas.subset(np.arange(len(mazurkas)) % 5 == 0)


@pytest.fixture(scope="module")
def template(mazurkas):
    return mazurkas.piece("mazurka07-1").excerpt(1, 16)


@pytest.fixture(scope="module")
def jigs():
    tunes = cf.learn("fiddle-tunes")
    return cf.learn([tune for tune in tunes.pieces if str(tune.metre) == "6/8"][:12])


def get_bar(score, number, part=None):
    return [row[:3] for row in rows_of(score.excerpt(number, number)) if part in (None, row[3])]


def get_points(score):
    return {(onset, name) for onset, _, name, _ in rows_of(score)}


def get_onsets(score, number, part):
    return sorted({row[0] for row in get_bar(score, number, part)})


def assert_closes(score, key):
    notes = score.notes
    last_bar = notes[score.bars.index_at(notes.onset) == score.bars.index_at(notes.onset[-1])]
    last_chord = notes[notes.end > notes.onset[-1]]
    assert set(last_bar.part) == set(range(len(score.parts)))
    assert melody(score).midi[-1] % 12 == key.pitch_class
    assert len(score.parts) == 1 or last_bar.midi.min() % 12 == key.pitch_class
    assert set((last_chord.midi - key.pitch_class) % 12) <= {0, 4 - key.minor, 7}


def test_it_is_the_default_and_a_seed_decides_the_piece(style, template):
    first, again, other = (cf.compose(style, template, seed=seed) for seed in (1, 1, 2))
    assert first.method == "layers"
    assert first.score == again.score
    assert len(get_points(first.score) & get_points(other.score)) < 0.6 * len(first.score.notes)


def test_repeats_are_inherited_but_not_the_notes(style, template):
    piece = cf.compose(style, template, seed=3)
    score = piece.score
    for number in (2, 3):
        assert get_bar(template, number) == get_bar(template, number + 12)
        assert get_bar(score, number) == get_bar(score, number + 12)
    assert get_bar(score, 2) != get_bar(score, 3)
    assert shared_notes(score, template, melody_only=True) < 0.3
    assert shared_notes(score, template) < 0.6  # Most of it is a vamp on tonic and dominant.
    assert any(span.start - spans[0].start == 36 for spans in piece.form.repeats for span in spans)


def test_a_figure_is_kept_and_a_sequence_is_developed(style):
    sequence = "E5:1/2 F5 G5:1 C5 F5:1/2 G5 A5:1 D5 G5:1/2 A5 B5:1 E5 A5:1/2 B5 C6:1 F5"
    figure = "C3 G3+C4 G3+C4 D3 A3+D4 A3+D4 E3 B3+E4 B3+E4 F3 C4+F4 C4+F4"
    template = lines_of(sequence, figure, metre="3/4", partial=True)
    for seed in range(3):
        score = cf.compose(style, template, seed=seed, guard=False).score
        for part in (0, 1):
            assert len({tuple(get_onsets(score, number, part)) for number in range(1, 5)}) == 1
        assert get_bar(score, 1, 0) != get_bar(score, 2, 0)


def test_a_part_sounds_where_the_template_holds_a_long_note(style):
    template = lines_of("E5:1 D5 C5 G5:15", "C3:1 E3 G3 " * 6, metre="3/4", partial=True)
    score = cf.compose(style, template, seed=1, guard=False).score
    assert all(get_bar(score, number, 0) for number in range(1, 7))


def test_sources_name_the_model_and_the_nearest_bar_outside_the_template(style):
    template = style.pieces[3].opening(12)
    piece = cf.compose(style, template, seed=1)
    score = piece.score
    for part, layer in enumerate(("melody", "accompaniment")):
        starts = [score.ticks(source.start) for source in piece.sources if source.layer == layer]
        onsets = score.notes.onset[score.notes.part == part]
        assert set(score.bars.index_at(np.array(starts))) == set(score.bars.index_at(onsets))
    assert any(source.derivation.startswith("note model") for source in piece.sources)
    for source in piece.sources:
        assert source.taken == source.derivation.startswith(f"{source.piece} bar {source.bar},")
    assert not any(template.name in source.piece + source.derivation for source in piece.sources)


def test_the_piece_is_the_same_whether_or_not_the_style_holds_the_template(style):
    template = style.pieces[3].opening(8)
    others = style.subset(np.arange(len(style)) != 3)
    inside, outside = (cf.compose(own, template, seed=1, guard=False) for own in (style, others))
    assert inside.score.notes == outside.score.notes


def test_the_style_changes_the_notes(style, mazurkas, template):
    other = mazurkas.subset(np.arange(len(mazurkas)) % 5 == 1)
    first, second = (cf.compose(own, template.opening(8), seed=1) for own in (style, other))
    assert first.score.notes != second.score.notes


def test_a_whole_piece_closes_at_home_within_the_hands_and_the_guard(style, mazurkas):
    template = mazurkas.piece("mazurka30-2")  # It ends away from its opening key.
    piece = cf.compose(style, template, seed=1)
    score = piece.score
    assert score.bar_count == template.bar_count
    assert_closes(score, score.key)
    assert [step.text for step in piece.plan if step.kind == "cadence"][-1] == "perfect authentic"
    assert not piece.notices
    assert not Guard(style, template).breaches(score)
    for part in (0, 1):
        notes = score.notes[score.notes.part == part]
        assert max(np.ptp(notes.midi[notes.onset == onset]) for onset in notes.onset) <= 16
    assert score.marked("slur")
    assert score.tempo


@pytest.mark.parametrize("name", ["mazurka06-4", "mazurka07-5", "mazurka17-4"])
def test_an_open_or_late_ending_becomes_a_close(style, mazurkas, name):
    whole = mazurkas.piece(name)
    template = whole.cut(len(whole.bars) - 6, len(whole.bars))
    assert_closes(cf.compose(style, template, key=whole.key, seed=1).score, whole.key)


@pytest.mark.parametrize("seed", range(8))
def test_a_piece_with_no_named_template_closes(style, seed):
    score = cf.compose(style, bars=6, seed=seed).score
    assert_closes(score, score.key)


def test_a_form_in_letters(style):
    piece = cf.compose(style, form="A8 A8' B4 A8", key="E minor", tempo=100, seed=1)
    score = piece.score
    assert (score.bar_count, score.key, score.tempo) == (28, Key.parse("E minor"), 100)
    tune = [get_bar(score, number, part=0) for number in range(1, 29)]
    assert tune[1:5] == tune[9:13] == tune[21:25]
    assert tune[6:8] != tune[14:16]
    assert tune[17] not in tune[:8]
    assert_closes(score, score.key)


def test_keeping_the_rhythm_keeps_tuplets_too(style, template):
    def get_attacks(score):
        return {(onset, part) for onset, _, _, part in rows_of(score)}

    tuplets = lines_of("C5:1/5 D5 E5 F5 G5 A5:2 G5:3", "C3:3 E3", metre="3/4", partial=True)
    for own in (template, tuplets):
        kept, new = (cf.compose(style, own, keep=keep, seed=1).score for keep in ("rhythm", ()))
        assert get_attacks(kept) == get_attacks(own) != get_attacks(new)


def test_keeping_the_harmony(style, template):
    def get_chords(keep, seed):
        plan = cf.compose(style, template, keep=keep, seed=seed).plan
        return [step for step in plan if step.kind == "chord"]

    assert get_chords("harmony", 1) == get_chords("harmony", 2) != get_chords((), 1)


def test_a_key_of_the_other_mode(style, template):
    score = cf.compose(style, template, key="G minor", seed=1).score
    assert score.bars.signature[0] == -2
    assert (score.notes.fifths == -2).sum() > 3 * (score.notes.fifths == 5).sum()  # B flat and B.


@pytest.mark.parametrize(
    ("key", "modal_degree", "approach"),
    [
        ("E phrygian", 1, "bII"),
        ("D dorian", 9, "VII"),
        ("F lydian", 6, "V/V"),
        ("A mixolydian", 10, "bVII"),
    ],
)
def test_a_church_mode_has_its_scale_and_its_cadence(style, jigs, key, modal_degree, approach):
    mode = Key.parse(key)
    for own in (style, jigs):
        piece = cf.compose(own, bars=8, key=key, seed=1)
        notes = piece.score.notes
        assert set(notes.fifths) <= set(range(mode.signature - 1, mode.signature + 6))
        assert ((notes.midi - mode.pitch_class) % 12 == modal_degree).mean() > 0.03
        assert set(piece.score.bars.signature) == {mode.signature}
        assert [step.text for step in piece.plan if step.kind == "chord"][-2] == approach
        assert_closes(piece.score, mode)


def test_a_loop_ends_on_the_chord_that_leads_to_its_start(style, mazurkas):
    piece = cf.compose(style, mazurkas.piece("mazurka33-2").excerpt(1, 8), loop=True, seed=1)
    score = piece.score
    assert [step.text for step in piece.plan if step.kind == "chord"][-1] in ("V", "V7")
    last_bar = score.excerpt(8, 8).notes
    assert set(last_bar.fifths[last_bar.part == 1]) <= {3, 7, 4, 1}  # The notes of A7.
    assert score.marked("repeat-end")[-1].onset == score.end


def test_adventure_brings_chromatic_notes(style, mazurkas):
    template = mazurkas.piece("mazurka67-1").excerpt(5, 12)

    def measure_chromatic_share(adventure):
        pieces = cf.compose_many(style, template, count=4, seed=1, adventure=adventure)
        fifths = np.concatenate([piece.score.notes.fifths for piece in pieces])
        return np.mean((fifths < 0) | (fifths > 6))  # Outside G major.

    assert measure_chromatic_share(1) > 2 * measure_chromatic_share(0) + 0.01


def test_a_tune_as_the_template_gets_an_accompaniment(style):
    tune = lines_of("G4 C5:3/2 D5:1/2 E5:1 F5 D5 B4 C5 E5 G4 C5:2", metre="3/4", start=-1)
    score = cf.compose(style, tune, seed=1).score
    assert len(score.parts) == 2
    assert score.crotchets(score.start) == Fraction(-1)
    assert all(get_bar(score, number, part=1) for number in range(1, 5))


@pytest.mark.parametrize("part_count", [3, 4, 8])
def test_each_part_of_an_ensemble_keeps_its_range_and_has_a_final_note(style, part_count):
    lines = ["E5:1/2 G5 C6:1 G3 A5:1/2 F5 D5:1 B4 G5:2 F5:1 E5:3", "C3 E4 G3 F3 D4 B3 G3:3 r:3"]
    template = lines_of(*lines[:1], *[lines[1]] * (part_count - 2), "C2:3 F2 G2 C2", metre="3/4")
    parts = tuple(Part(f"Player {number}") for number in range(part_count))
    piece = cf.compose(style, replace(template, parts=parts), key="C major", seed=1, guard=False)
    assert piece.score.parts == parts
    assert {source.layer for source in piece.sources} == {part.name for part in parts}
    for part in range(part_count):
        new, old = (score.notes[score.notes.part == part] for score in (piece.score, template))
        assert old.midi.min() - 5 <= new.midi.min() <= new.midi.max() <= old.midi.max() + 5
        assert (new.end[:-1] <= new.onset[1:]).all()
    assert_closes(piece.score, Key.parse("C major"))


def test_twelve_tunes_are_a_style(jigs):
    for seed in range(3):
        piece = cf.compose(jigs, seed=seed)
        notes = piece.score.notes
        assert (notes.end[:-1] <= notes.onset[1:]).mean() > 0.95
        assert len(piece.score.parts) == 1
        assert_closes(piece.score, piece.score.key)
        assert not piece.notices


def test_a_copy_is_rewritten_in_place(style, template, monkeypatch):
    """A style that holds the seed's own first draft makes the guard refuse that draft."""
    draft = cf.compose(style, template, seed=1, guard=False).score
    guard = Guard(cf.learn([*style.pieces, replace(draft.excerpt(5, 8), name="draft")]))
    monkeypatch.setattr("contrafact.methods.layers.composing.Guard", lambda *_: guard)
    score = cf.compose(style, template, seed=1).score
    assert guard.breaches(draft) and not guard.breaches(score)
    assert 0.4 < len(get_points(score) & get_points(draft)) / len(draft.notes) < 1
    monkeypatch.setattr(repair, "_MAX_ATTEMPTS", 1)
    with pytest.raises(cf.ContrafactError, match=r"guard was not met.*--no-guard"):
        cf.compose(style, template, seed=1)


def test_explain_prints_the_plan_the_form_and_the_sources(jigs, tmp_path):
    cf.save_style(jigs, tmp_path / "jigs.style")
    result = run("compose", tmp_path / "jigs.style", "--form", "A4 A4", "--seed", 1, "--explain")
    assert result.code == 0
    expected = (
        "Plan",
        "Form",
        "perfect authentic",
        "note model",
        "a repeat of bar 1",
        "Written by",
    )
    assert [text for text in expected if text not in result.out] == []
