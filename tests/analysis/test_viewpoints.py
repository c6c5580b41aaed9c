import numpy as np
import pytest

import contrafact as cf
from contrafact.analysis.viewpoints import describe, linked, phrases

from helpers import lines_of

#: Padilla and Conklin's Fig. 1. It prints the second pitch contour as +, though G falls to E.
FIGURE_1 = {
    "pitch": "60 67 64 65 64 66 67 69 62 67 66 67",
    "spelling": "C G E F E F# G A D G F# G",
    "pitch-contour": "+ - + - + + + - + - +",
    "duration-contour": "+ - + - - + = = + - +",
    "diatonic": "J5 m3 m2 m2 M2 m2 M2 J5 J4 m2 m2",
    "scalestep": "J45 Mm3 Mm2 Mm2 Mm2 Mm2 Mm2 J45 J45 Mm2 Mm2",
}


@pytest.fixture(scope="module")
def altus():
    notes = cf.read("palestrina/Agnus").notes
    return notes[notes.part == 1][:12]


@pytest.mark.parametrize("name", FIGURE_1)
def test_figure_1(altus, name):
    assert " ".join(describe(altus, [name])) == FIGURE_1[name]


def test_a_link_is_defined_where_all_its_viewpoints_are(altus):
    assert describe(altus, ["spelling", "scalestep", "duration-contour"])[:2] == [
        "G J45 +",
        "E Mm3 -",
    ]
    assert linked(altus, ["pitch", "spelling"]).shape == (12, 2)


def test_intervals_are_named_by_their_spelling():
    line = lines_of("C4 F#4 C5 C#5 C#4 C#4 Bb4 D4").notes
    assert describe(line, ["diatonic"]) == ["A4", "d5", "A1", "J8", "J1", "d7", "m6"]


def test_phrases_end_at_rests_and_follow_the_top_of_chords():
    notes = lines_of("C5 D5+B4 r E5", "r C3:3").notes
    assert [notes.midi[phrase].tolist() for phrase in phrases(notes)] == [[72, 74], [76], [48]]
    assert phrases(notes[np.zeros(len(notes), dtype=bool)]) == []


def test_an_unknown_viewpoint_is_refused(altus):
    with pytest.raises(cf.ContrafactError, match="scalestep"):
        linked(altus, ["colour"])
