"""Each rule, with a passage that breaks it and one that keeps it."""

import pytest

from contrafact.analysis.faults import (
    HARD,
    PARALLELS,
    fault_rates,
    find_faults,
    kept_rules,
    usual_rates,
)
from contrafact.score import Key, Marking

from helpers import lines_of


def kinds(*lines, rules=HARD, metre="4/2", **fields):
    return [fault.kind for fault in find_faults(lines_of(*lines, metre=metre, **fields), rules)]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (("G4:4 A4", "C4:4 D4"), ["parallel fifths"]),
        (("C5:4 D5", "C3:4 D3"), ["parallel octaves"]),
        (("G4:4 G4", "C4:4 C4"), []),
        (("G4:4 r A4", "C4:4 r D4"), []),
        (("G4:2 D5", "C4:4"), ["unprepared dissonance"]),
        (("E4:2 F4 G4:4", "C4:8"), []),
        (("E4:2 D4 G4:4", "C4:8"), ["unresolved dissonance"]),
        (("C5:3 B4:1 G4:4", "C4:8"), []),
        (("C5:6 B4:2", "E4:4 D4"), []),
        (("C5:6 D5:2", "E4:4 D4"), ["unresolved dissonance"]),
        (("C5:3 B4:1", "A3:2 D4"), ["weak suspension"]),
        (("C5:4 B4:2 A4", "A3:4 C4"), ["accented passing note"]),
        (("D5:2 F5", "B4:4", "G3:4"), ["unprepared seventh"]),
        (("C5:4", "G4:4"), ["unprepared dissonance"]),
        (("C5:4", "G4:4", "C4:4"), []),
        (("B4:2 C5:4 B4:2", "G3:8"), []),
        (("A4:4 F#4", "F3:4 D3"), ["cross relation"]),
        (("F4:4 F#4",), ["chromatic step"]),
        (("F4:4 B4",), ["augmented or diminished interval"]),
        (("C4:4 A4",), ["forbidden leap"]),
        (("E4:4 C5 C4",), []),
        (("Eb4:4",), ["foreign accidental"]),
    ],
)
def test_hard_faults(lines, expected):
    assert kinds(*lines) == expected


def test_accidentals_are_reckoned_from_the_signature():
    assert kinds("Eb4:4", signature=-1) == []


def test_any_beat_of_triple_time_can_hold_a_suspension():
    assert kinds("C5:4 B4:2", "E4:2 D4:4", metre="3/2") == []


def test_a_fermata_ends_the_melodic_line():
    assert kinds("C4:4 B4", markings=(Marking("fermata", 0),)) == []


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (("C4:4 G4 A4",), "unrecovered leap"),
        (("G4:4 F#4 E4",), "unresolved sharp"),
        (("C4:4", "E4:4"), "crossing"),
        (("C4:4 D4 C4 r A5",), "out of range"),
        (("G4:4 G4", "E4:4 C4"), "bad close"),
    ],
)
def test_soft_faults(lines, expected):
    assert kinds(*lines, rules=[expected]) == [expected]
    assert kinds("C5:4 B4 C5", "C4:4 G3 C4", rules=[expected]) == []


def test_the_final_comes_from_the_key_and_is_not_asked_of_an_excerpt():
    lines, rules = ("B4:4 C5", "G3:4 C4"), ["wrong final"]
    assert kinds(*lines, rules=rules, key=Key(0)) == []
    assert kinds(*lines, rules=rules, key=Key(2, "dorian")) == rules
    assert kinds(*lines, rules=rules, key=Key(2, "dorian"), partial=True) == []


def test_a_fault_names_its_time_and_notes_even_within_chords():
    score = lines_of("E4:4 C4+G4 D4+A4")
    (fault,) = find_faults(score, PARALLELS)
    assert score.crotchets(fault.onset) == 8
    assert sorted(score.notes.midi[list(fault.notes)]) == [60, 62, 67, 69]
    assert fault_rates([score])["parallel fifths"] == pytest.approx(100 / 3)


def test_one_odd_file_does_not_loosen_a_rule():
    style = [lines_of("G4 F4 E4", "C4 D4 E4")] * 9 + [lines_of("C5 D5 E5", "C4 D4 E4")]
    assert "parallel octaves" not in kept_rules(fault_rates(style))
    assert "parallel octaves" in kept_rules(usual_rates(style))


def test_a_style_keeps_the_rules_that_it_seldom_breaks(palestrina, chorales):
    assert kept_rules(fault_rates(palestrina.pieces[::20])) == tuple(HARD)
    bach = kept_rules(fault_rates(chorales.pieces))
    assert set(PARALLELS) <= set(bach)
    assert "unprepared seventh" not in bach
