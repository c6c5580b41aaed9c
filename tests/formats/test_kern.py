import csv
from fractions import Fraction

import pytest

import contrafact as cf
from contrafact.corpus.built_in import built_in_files
from contrafact.formats.reading import parse_scores
from contrafact.formats.ties import TIE_START, TIE_STOP, merge_ties

from helpers import DATA, lines_of, needs_data, rows_of


def read(*lines):
    return parse_scores("\n".join(line.replace("  ", "\t") for line in lines).encode(), "a.krn")[0]


def test_the_mazurkas_match_independent_counts(mazurkas):
    rows = list(csv.DictReader((DATA / "expected" / "mazurka-counts.csv").read_text().splitlines()))
    assert len(rows) == len(mazurkas.pieces) == 52
    for name, notes, length, pickup, _ in (row.values() for row in rows):
        score = mazurkas.piece(name.removesuffix(".krn"))
        assert len(score.notes) == int(notes or len(score.notes)), name
        assert score.crotchets(score.end - score.start) == Fraction(length), name
        assert score.crotchets(-score.start) == Fraction(pickup), name


@needs_data
@pytest.mark.parametrize(("style", "count"), [("mozart-sonatas", 69), ("scarlatti-sonatas", 65)])
def test_every_sonata_is_read(style, count):
    assert len(cf.learn(style).pieces) == count


def test_every_palestrina_file_is_read(palestrina):
    assert len(palestrina.pieces) == 1318


def test_palestrina_agrees_with_music21():
    import music21

    for path in built_in_files("palestrina")[::700]:
        parts = music21.converter.parse(path, forceSource=True, storePickle=False).stripTies().parts
        assert rows_of(cf.read(path)) == sorted(
            (note.offset, note.quarterLength, note.nameWithOctave.replace("-", "b"), index)
            for index, part in enumerate(parts)
            for note in part.flatten().notes
        )


def test_tuplets_graces_ties_and_a_pickup():
    score = read(
        "**kern", "*M2/4", "4G", "=1", "8qd", "12c", "12d#", "12e-", "[4f", "=2", "2f]", "*-"
    )
    assert rows_of(score) == rows_of(lines_of("G3 C4:1/3 D#4 Eb4 F4:3", start=-1))
    assert [(mark.onset, mark.midi) for mark in score.marked("grace")] == [(0, 62)]


@pytest.mark.parametrize(
    "joins",
    [["*v  *v  *v  *v"], ["*  *v  *v  *", "*v  *v  *"]],
    ids=["each staff", "across staves"],
)
def test_split_spines_join_again(joins):
    score = read(
        "**kern  **kern", "*M1/4  *M1/4", "*^  *^", "4E  4C  4g  4e", *joins, "4D  4f", "*-  *-"
    )
    assert rows_of(score)[-2:] == [(1, 1, "D3", 1), (1, 1, "F4", 0)]


@pytest.mark.parametrize("line", ["4c  4d", "c", "4x"])
def test_a_bad_line_is_named(line):
    with pytest.raises(cf.ContrafactError, match=r"a\.krn, line 3"):
        read("**kern", "4c", line, "*-")


def test_a_tie_prefers_its_own_voice_and_ignores_spelling():
    notes = merge_ties(
        [
            (0, 2, 61, 28, 0, 0, TIE_START),
            (1, 1, 61, 28, 0, 1, TIE_START),
            (2, 5, 61, 29, 0, 1, TIE_STOP),
            (2, 1, 61, 28, 0, 0, TIE_STOP),
            (9, 1, 60, 28, 0, 0, TIE_STOP | TIE_START),
        ]
    )
    assert notes.duration.tolist() == [3, 6, 1]
