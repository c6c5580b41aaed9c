import json
import math
from fractions import Fraction

import numpy as np
import pytest
from random_scores import BAR, planted, random_score

import contrafact as cf
from contrafact.evaluation.information import information_content
from contrafact.methods.composition import Composition
from contrafact.score import Notes

from helpers import lines_of, run

FRESH = random_score(999, 16)
FIFTHS = lines_of("G4:2 A4 G4:4", "C4:2 D4 E4:4", metre="4/2")


@pytest.fixture(scope="module")
def style():
    return cf.learn([random_score(seed, 24) for seed in range(10)])


@pytest.fixture(scope="module")
def hymns(chorales):
    return chorales.subset(np.arange(len(chorales)) % 12 == 0)


def test_new_music_has_a_closest_passage_for_every_window(style):
    result = cf.check(FRESH, style)
    assert not result.copied
    assert [layer.name for layer in result.copying.layers] == [
        "texture",
        "melody",
        "part 1",
        "part 2",
    ]
    texture = result.copying.layers[0]
    assert [window.first_bar for window in texture.windows] == list(range(1, 14))
    assert all(window.piece and window.bar for window in texture.windows)
    assert texture.mean == pytest.approx(texture.own_mean, abs=0.05)


@pytest.mark.parametrize(("part", "layer"), [(None, "texture"), (0, "melody")])
def test_a_quotation_is_reported_by_piece_and_bar(style, part, layer):
    result = cf.check(planted(FRESH, style.pieces[6], 10, 4, 4, 3, part), style)
    passage = max(result.copying.copied, key=lambda passage: len(passage.notes))
    assert (passage.layer, passage.piece, passage.semitones) == (layer, "piece6", 3)
    assert passage.bar - passage.first_bar == 6
    assert passage.first_bar <= 5 and passage.last_bar >= 8
    longest = result.copying.longest_quotation
    assert (longest.piece, longest.bar) == ("piece6", 11)
    assert longest.shared >= 16


def test_a_piece_of_the_style_is_a_copy_unless_its_work_is_left_out(style):
    disguised = style.pieces[3].transposed(-2, -1)
    (passage,) = cf.check(disguised, style).copying.copied
    assert (passage.piece, passage.bar, len(passage.notes)) == ("piece3", 1, len(disguised.notes))
    apart = cf.check(disguised, style, other_works=True)
    assert not apart.copied
    assert apart.copying.same_work == ("piece3",)
    assert apart.information.bits > cf.check(disguised, style).information.bits


def test_a_composition_is_checked_against_its_style_and_template(style):
    result = cf.check(Composition(FRESH, style=style, template=FRESH))
    assert [passage.piece for passage in result.copying.copied] == ["the template"]


def test_one_borrowed_voice_is_found(hymns):
    host, source = hymns.pieces[1:3]
    host, source = host.at_resolution(48), source.at_resolution(48)
    borrowed = source.notes[source.notes.part == 3].shifted(0, 12, 7).replace(part=1)
    notes = Notes.join([host.notes[host.notes.part != 1], borrowed])
    score = host.with_notes(notes.clipped(host.start, host.end))
    others = hymns.subset(hymns.works != hymns.works[1])
    found = {(p.layer, p.piece, p.semitones) for p in cf.check(score, others).copying.copied}
    assert ("part 2", source.name, 12) in found


def test_faults_are_placed_by_bar_beat_and_parts():
    result = cf.check(FIFTHS)
    (fault,) = result.faults
    assert (fault.kind, fault.bar, fault.beat, fault.parts) == ("parallel fifths", 1, 2, ("1", "2"))
    assert fault.onset == Fraction(2)
    assert result.copying is result.information is None


def test_what_is_a_fault_follows_the_style(hymns):
    chorale = cf.read("bach-chorales/bwv66.6")
    assert "unprepared seventh" in {fault.kind for fault in cf.check(chorale).faults}
    result = cf.check(chorale, hymns)
    (rate,) = (rate for rate in result.counterpoint.rates if rate.kind == "unprepared seventh")
    assert rate.style_rate > 1 and not rate.is_fault
    assert "unprepared seventh" not in {fault.kind for fault in result.faults}


def test_a_licence_taken_everywhere_is_a_fault(hymns):
    clashes = lines_of(4 * "D5:1 G5 B4 F5 ", 4 * "C4:1 F4 A3 E4 ")
    assert "unprepared dissonance" in {fault.kind for fault in cf.check(clashes, hymns).faults}


def test_information_is_finite_ignores_key_and_finds_the_odd_bar(hymns):
    chorale = cf.read("bach-chorales/bwv66.6")
    notes = chorale.notes
    odd = (chorale.bars.number[chorale.bars.index_at(notes.onset)] == 4) * (notes.part % 2)
    plain, moved, spoilt, alien = (
        information_content(score, hymns)
        for score in (
            chorale,
            chorale.transposed(3, 2),
            chorale.with_notes(notes.replace(midi=notes.midi + odd)),
            lines_of("r:9 C0:1/7 G9:40 r:8 C#4+D4:1/64"),
        )
    )
    assert moved.bits == plain.bits
    assert chorale.whole_bars().number[spoilt.bars.argmax()] == 4
    assert spoilt.bars.max() > 2 * plain.bits
    assert plain.bits < alien.bits < math.inf


def test_a_slice_costs_what_witten_and_bell_give():
    """Both slices of the style are alike but for their contexts, so each level is known."""
    two_notes = lines_of("C4:2 C4")
    expected = 0.0
    # How often the first slice's context occurs, at each level, for each of the four things.
    levels = [(49, (2, 1, 1)), (2049, (2, 2, 1)), (49, (2, 2, 2)), (193, (2, 1, 1))]
    for alphabet, counts in levels:
        chance = 1 / alphabet
        for count in counts:
            chance = (count + chance) / (count + 1)
        expected -= math.log2(chance)
    assert information_content(two_notes, cf.learn([two_notes])).bits == pytest.approx(expected)


def test_the_command_reports_and_marks(style, tmp_path):
    saved, score, marked = tmp_path / "a.style", tmp_path / "new.musicxml", tmp_path / "m.musicxml"
    cf.save_style(style, saved)
    quoting = planted(FRESH, style.pieces[6], 10, 4, 4)
    cf.write(quoting, score)
    assert "copied passages" in run("check", score, "--against", saved, "-o", marked).out
    text = marked.read_text()
    assert "piece6, bar" in text
    assert text.count('color="#0072B2"') >= len(quoting.notes.starting(4 * BAR, 8 * BAR))
    document = json.loads(run("check", score, "--against", saved, "--json").out)
    assert document["copied"] is True
    assert len(document["information"]["bars"]) == 16
    assert "exists" in run("check", score, "-o", marked).err
    assert "End the name in" in run("check", score, "-o", tmp_path / "m.mid").err
    assert "--against" in run("check", score, "--other-works").err


def test_the_command_needs_no_style_for_faults(tmp_path):
    cf.write(FIFTHS, tmp_path / "exercise.musicxml")
    assert "parallel fifths  " in run("check", tmp_path / "exercise.musicxml").out
    document = json.loads(run("check", tmp_path / "exercise.musicxml", "--json").out)
    assert document["counterpoint"]["faults"][0]["beat"] == "2"
