"""The conventions of notation, each on a bar that needs it."""

from dataclasses import replace

import pytest
from lxml import etree

from contrafact.formats.musicxml_write import musicxml_bytes
from contrafact.score import Bars, Marking, Part

from helpers import lines_of, score_of

SHORT = {"breve": "0", "whole": "1", "half": "2", "quarter": "4", "eighth": "8", "16th": "16"}
HANDS = Part(), Part(joined=True)


def written(score):
    return etree.fromstring(musicxml_bytes(score))


def shorthand(score, voice=1):
    """A voice as values, with r for rests, s for hidden ones, ~ ties, [beams] and (n tuplets)."""
    words = []
    for note in written(score).xpath(f"//note[not(chord)][voice={voice}]"):
        word = "s" if note.get("print-object") else "r" * len(note.findall("rest"))
        word += SHORT.get(note.findtext("type"), "bar") + "." * len(note.findall("dot"))
        word += "~" * len(note.findall("tie[@type='start']"))
        beam = note.findtext("beam")
        word = "[" * (beam == "begin") + word + "]" * (beam == "end")
        if note.xpath(".//tuplet[@type='start']"):
            word = f"({note.findtext('.//actual-notes')}:{word}"
        words.append(word + ")" * len(note.xpath(".//tuplet[@type='stop']")))
    return " ".join(words)


@pytest.mark.parametrize(
    ("metre", "line", "expected"),
    [
        ("4/4", "C5:1 C5:2 C5:1", "4 2 4"),
        ("4/4", "C5:3/2 C5:1 C5:3/2", "4. 8~ 8 4."),
        ("4/4", "C5:1/2 C5:1 C5:1/2 C5:2", "8 4 8 2"),
        ("4/4", "C5:1 r:2 C5:1", "4 r4 r4 4"),
        ("4/4", "C5:1/2 r:7/2", "8 r8 r4 r2"),
        ("4/4", "r:4 C5:5", "rbar 1~ 4 r4 r2"),
        ("4/4", "C5:1/2 C5 C5 C5 C5 C5:1/4 C5 C5:1/2 C5", "[8 8 8 8] [8 16 16] [8 8]"),
        ("3/4", "C5:3/2 C5", "4. 8~ 4"),
        ("3/4", "C5:1/2 C5 C5 C5 C5 C5", "[8 8] [8 8] [8 8]"),
        ("3/4", "C5:1/2 r:1/4 C5 r:2", "[8 r16 16] r4 r4"),
        ("6/8", "C5:1 C5 C5", "4 8~ 8 4"),
        ("6/8", "C5:1/2 C5 C5 r:3/2", "[8 8 8] r4."),
        ("6/8", "r:1 C5:1/2 C5 r:1", "r4 8 8 r8 r8"),
        ("3/8", "C5:1/2 C5 C5", "[8 8 8]"),
        ("9/8", "C5:9/2", "2.~ 4."),
        ("5/4", "C5:5", "2.~ 2"),
        ("7/8", "C5:1/2 C5 C5 C5 C5 C5 C5", "[8 8] [8 8] [8 8 8]"),
        ("2/2", "C5:1/2 C5 C5 C5 C5:2", "[8 8 8 8] 2"),
        ("4/2", "C5:8 r:4 C5:6", "0 r1 1~ 2 r2 r1"),
        ("2/4", "C5:1/3 C5 C5 C5 C5 C5", "(3:[8 8 8]) (3:[8 8 8])"),
        ("2/4", "C5:2/3 C5 C5", "(3:4 4 4)"),
        ("2/4", "C5:4/3 C5:1/3 C5", "4~ (3:[8 8 8])"),
        ("2/4", "C5:1/3 C5:2/3 r:2/3 C5:1/3", "(3:8 4) (3:r4 8)"),
        ("3/4", "C5:1 C5:2/3 C5 C5", "4 (3:4 4 4)"),
        ("3/4", "C5:3/5 C5 C5 C5 C5", "(5:4 4 4 4 4)"),
        ("1/4", "C5:1/7 C5 C5 C5 C5 C5 C5", "(7:[16 16 16 16 16 16 16])"),
        ("1/4", "C5:1/2 C5:1/6 C5 C5", "[8 (3:16 16 16])"),
    ],
)
def test_values_ties_beams_and_tuplets_show_the_beat(metre, line, expected):
    assert shorthand(lines_of(line, metre=metre)) == expected


def test_a_pickup_is_beamed_as_the_end_of_a_bar():
    score = lines_of("C5:1/2 C5 C5 C5:3", metre="3/4", start="-3/2")
    assert shorthand(score) == "8 [8 8] 2."


def test_a_short_note_hooks_towards_the_dotted_one_it_completes():
    hooks = written(lines_of("C5:3/4 C5:1/4 C5 C5:3/4", metre="2/4")).xpath("//beam[@number=2]")
    assert [hook.text for hook in hooks] == ["backward hook", "forward hook"]


@pytest.mark.parametrize(
    ("signature", "line", "expected"),
    [
        (0, "F#4 F#4 F4 F#5 F#4", ["sharp", None, "natural", "sharp", "sharp"]),
        (2, "F#4 C#5 C5 G#4 C#5", [None, None, "natural", "sharp", None]),
        (-6, "Cb5 F4 Bbb4 Bb4", [None, None, "flat-flat", "flat"]),
        (0, "F#4:5 F#4:1", ["sharp", None, "sharp"]),
        (0, "F#4:5 F4:1", ["sharp", None, "natural"]),
        (0, "F4+F#4 F4", ["natural", "sharp", "natural"]),
    ],
)
def test_only_the_needed_accidentals_are_shown(signature, line, expected):
    notes = written(lines_of(line, signature=signature)).xpath("//note[pitch]")
    assert [note.findtext("accidental") for note in notes] == expected


def test_an_accidental_holds_for_other_voices_and_after_a_grace_note():
    grace = Marking("grace", 0, text="eighth", midi=66, step=31)
    score = score_of([(0, 4, "C5"), (1, 1, "F#4", 0, 1), (2, 1, "F4", 0, 1)], markings=(grace,))
    assert written(score).xpath("//accidental/text()") == ["sharp", "natural"]


def test_a_held_bass_under_chords_becomes_a_second_voice():
    score = score_of([(0, 3, "C4"), (1, 1, "G4"), (1, 1, "C5"), (2, 1, "G4")], "3/4")
    assert (shorthand(score, 1), shorthand(score, 2)) == ("r4 4 4", "2.")
    assert written(score).xpath("//note[not(chord)]/stem/text()") == ["up", "up", "down"]


def test_a_passing_second_voice_has_no_printed_rests():
    score = score_of([(0, 1, "E5"), (1, 1, "D5"), (2, 1, "C5"), (3, 1, "C5"), (2, 2, "E4")])
    assert shorthand(score, 2) == "s2 2"


def test_many_overlaps_fit_in_four_voices():
    names = ["C4", "E4", "G4", "B4", "D5", "F5"]
    root = written(score_of([(at / 2, 4 - at / 2, name) for at, name in enumerate(names)]))
    assert set(root.xpath("//voice/text()")) == {"1", "2", "3", "4"}


def test_stems_point_to_the_middle_of_the_staff():
    root = written(lines_of("A4 B4 E4+C5 G4:1/2 G5"))
    assert root.xpath("//note[not(chord)]/stem/text()") == ["up", "down", "up", "down", "down"]


def clefs(score):
    return [
        (int(clef.xpath("ancestor::measure/@number")[0]), "".join(clef.xpath("*/text()")))
        for clef in written(score).iter("clef")
    ]


def test_clefs_suit_the_voices():
    score = lines_of("D5 E5", "F4 G4", "A3 D4", "D3 G2")
    assert [clef for _, clef in clefs(score)] == ["G2", "G2", "G2-1", "F4"]


def test_a_hand_changes_clef_for_a_passage_and_not_for_a_note():
    passage = lines_of("C6:16", "G2:4 C5:1 E5 G5 E5 C5 E5 G5 E5 G2:4", parts=HANDS)
    assert clefs(passage) == [(1, "G2"), (1, "F4"), (2, "G2"), (4, "F4")]
    assert clefs(lines_of("C6:12", "C3:4 A4 C3", parts=HANDS)) == [(1, "G2"), (1, "F4")]


def test_a_stated_clef_is_kept_for_a_singer():
    assert clefs(lines_of("C6:4 C6", parts=(Part(clef="C3"),))) == [(1, "C3")]


def test_one_part_that_needs_both_hands_gets_two_staves():
    root = written(lines_of("C2+E5 G3+C4+G5 F2+A5 A3+C4+F5"))
    left = root.xpath("//note[staff=2]/pitch/octave/text()")
    assert (root.findtext(".//staves"), left) == ("2", ["2", "3", "4", "2", "3", "4"])
    assert written(lines_of("C3 C4 C5 C6")).find(".//staves") is None


def test_a_rest_goes_to_the_side_of_its_own_line():
    score = score_of([(0, 4, "G4", 0, 0), (1, 3, "E5", 0, 1)])
    assert written(score).xpath("//rest/*/text()") == ["D", "5"]


def test_only_one_beam_joins_two_quavers_of_demisemiquavers():
    root = written(lines_of("C5:1/8 C5 C5 C5 C5 C5 C5 C5", metre="1/4"))
    assert root.xpath("//beam[@number=2]/text()") == ["begin", "continue", "continue", "end"] * 2
    assert root.xpath("//beam[@number=1]/text()").count("end") == 1


def test_a_cadenza_is_written_without_ties():
    bar = Bars.from_rows([(0, 21, 1, 0, 4, 4, 0)])
    assert shorthand(replace(lines_of("C5:1/4 D5:2 E5:3"), bars=bar)) == "16 2 2."
