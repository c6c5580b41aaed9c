from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import contrafact as cf
from contrafact.formats.notelist import notelist_bytes
from contrafact.formats.reading import parse_scores
from contrafact.score import Metre
from contrafact.support.progress import collecting_notices

from helpers import lines_of, rows_of, score_of

CLEAN = "onset,duration,pitch,part\n-1,1,D5,1\n0,3/2,Bb2,2\n0,1/3,F#5,1\n"


def read(text, encoding="utf-8"):
    return parse_scores(text.encode(encoding), "a.csv", Metre(3, 4))[0]


def test_the_written_form():
    assert notelist_bytes(read(CLEAN)).decode() == CLEAN


@given(
    st.lists(
        st.tuples(
            st.fractions(-2, 20, max_denominator=7),
            st.fractions(Fraction(1, 8), 5, max_denominator=8),
            st.sampled_from(["C4", "F##4", "Bb2", "Cb5", "B#3", "C-1"]),
            st.integers(0, 3),
            st.integers(0, 2),
        ),
        min_size=1,
    )
)
def test_any_notes_come_back(rows):
    score = score_of(rows, "3/4")
    assert read(notelist_bytes(score).decode()).notes == score.notes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "My tune;;;\r\n;;;\r\nOnset;DURATION;Pitch;Part\r\n-1;1;d5;1\r\n"
        ";;;\r\n0;1,5;BB2;2\r\n0;0,333;f#5;1",
        'sep=,\n"pitch", "part", "onset", "duration", "remark"\nD5,1.0,−1,1,"a, b"\n'
        'B♭2,2.0,0,"1,5"\nF♯5,1.0,0.00,0.33333333333333331\n,,Total\n',
        "onset\tduration\tpitch\tpart\r-1\t1\tD5\t0\r0\t1 1/2\tBb2\t1\r0\t'1/3\tF#5\t0\r",
    ],
)
def test_as_spreadsheets_save_it(text, encoding):
    assert read(text, encoding) == read(CLEAN)


def test_midi_numbers_are_spelled_and_parts_may_have_names():
    rows = "".join(f"{at},1,{key},Flute\n" for at, key in enumerate([63, 65, 67, 68, 70, 62, 63]))
    score = read(f"onset,duration,pitch,part\n{rows}")
    assert rows_of(score) == rows_of(lines_of("Eb4 F4 G4 Ab4 Bb4 D4 Eb4"))
    assert (score.parts[0].name, score.bars.signature[0]) == ("Flute", -3)


def test_a_metre_is_inferred_with_a_notice_and_times_are_kept():
    score = lines_of("G4 " + "C5:2 E5:1 D5:2 B4:1 " * 4, start=-1)
    with collecting_notices() as notices:
        again = parse_scores(notelist_bytes(score), "a.csv")[0]
    assert (again.metre, rows_of(again)) == ((3, 4), rows_of(score))
    assert "3/4 is assumed" in notices[0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,03-Jan,C4,1", "fractions into dates"),
        ("#N/A,1,C4,1", "not a time"),
        ("1,1/0,C4,1", "not a time"),
        ("1,0,C4,1", "not above 0"),
        ("1,1,,1", "pitch is missing"),
        ("1,1,H4,1", "not a pitch"),
        ("1,1,200,1", "outside"),
        ("1,0,5,C4,1", "decimal commas"),
        ("1,1,C4,n/a", "not a part"),
    ],
)
def test_a_bad_row_is_named(row, message):
    with pytest.raises(cf.ContrafactError, match=f"a.csv, line 5: .*{message}"):
        read(CLEAN + row)


def test_a_table_saved_by_numpy_is_read(tmp_path):
    rows = [[0, 1 / 3, 60, 2], [1 / 3, 2 / 3, 72, 1]]
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",", header="onset,duration,pitch,part")
    third = Fraction(1, 3)
    expected = [(0, third, "C4", 1), (third, 2 * third, "C5", 0)]
    assert rows_of(cf.read(tmp_path / "a.csv", metre="4/4")) == expected
