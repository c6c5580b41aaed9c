"""The parts of `fill` that need no style: choosing, clearing, gaps, repeats and alternatives."""

import numpy as np
import pytest

from contrafact.analysis import chords
from contrafact.methods.brief import Sketch
from contrafact.methods.composition import Composition
from contrafact.methods.layers.symbols import parse_symbol
from contrafact.methods.sketching.alternatives import distinct
from contrafact.methods.sketching.choosing import chosen_lines
from contrafact.methods.sketching.clearing import cleared
from contrafact.methods.sketching.gaps import gaps_in
from contrafact.methods.sketching.lengthening import over_ground
from contrafact.methods.sketching.repeats import find_echoes
from contrafact.methods.sketching.scales import moved_in_scale
from contrafact.methods.sketching.staves import hand_of
from contrafact.methods.sketching.windows import in_windows
from contrafact.score import Marking, Notes, Part
from contrafact.support.errors import RequestError

from helpers import lines_of, rows_of, score_of

STAVES = ((0, None), (1, None))


def names(score):
    return " ".join(name for _, _, name, _ in rows_of(score))


def test_parts_are_chosen_by_number_range_name_or_voice():
    rows = [(0, 1, "E5", 0, 0), (0, 1, "C5", 0, 1), (0, 1, "G4", 1), (0, 1, "C3", 2)]
    score = score_of(rows, parts=(Part("Flutes"), Part("Viola"), Part()))
    assert chosen_lines(score, ["1.2", " viola", "3.1"]) == [(0, 1), (1, None), (2, None)]
    assert chosen_lines(score, ["2-3"]) == [(1, None), (2, None)]
    for wrong in ("0", "4", "1.3", "3-2", "oboe", ""):
        with pytest.raises(RequestError, match="has no"):
            chosen_lines(score, [wrong])


def test_clearing_keeps_tied_notes_and_takes_markings_with_their_notes():
    staying = [
        Marking("lyric", 0, text="kept"),
        Marking("dynamic", 3, text="f"),
        Marking("articulation", 3, 1, text="accent"),
        Marking("pedal", 3, 1, length=2),
        Marking("lyric", 5, text="tied"),
    ]
    going = [Marking("lyric", 4, text="gone"), Marking("ornament", 4, text="trill-mark")]
    slurs = [Marking("slur", 0, length=4), Marking("slur", 4, length=1)]
    score = lines_of(
        "C5 D5 E5:2 F5:1 G5:2 A5", "C3:3 D3 E3", metre="3/4", markings=(*staying, *going, *slurs)
    )
    result = cleared(score, STAVES, np.array([[0, 0], [1, 0], [0, 0]], dtype=bool))
    assert [row for row in rows_of(score) if row not in rows_of(result)] == [(4, 1, "F5", 0)]
    assert set(result.markings) == {*staying, Marking("slur", 0, length=2)}


@pytest.mark.parametrize(
    ("lower", "polyphonic", "expected"),
    [
        ("C3:4 r C3 r r r C3 C3", False, [3, 4, 5]),
        ("C3:4 r C3 r r r C3 C3", True, [3]),
        ("r:4 r C3 r C3 C3 r r", True, [3, 6, 7]),
    ],
)
def test_gaps_are_told_from_rests(lower, polyphonic, expected):
    score = lines_of("C5:4 C5 C5 r C5 C5 C5 C5", lower)
    upper, below = gaps_in(score, STAVES, polyphonic=polyphonic).T
    assert np.flatnonzero(upper).tolist() == [3]
    assert np.flatnonzero(below).tolist() == expected


@pytest.mark.parametrize(
    ("line", "hand"),
    [("E4 G4 C5", 0), ("C3 G3 E3", 1), ("C3 G3+C4+E4 G3+C4+E4", 1), ("C3+E5 G3+D5 G3+C5", None)],
)
def test_a_staff_is_a_tune_an_accompaniment_or_both(line, hand):
    assert hand_of(lines_of(line).notes) == hand


def test_repeats_are_found_before_and_after_but_not_in_a_lone_bar():
    idea, higher = "C5 D5 E5 G5 F5 D5", "D5 E5 F#5 A5 G5 E5"
    score = lines_of(f"{idea} A4:3 D5:1 C5 B4 {idea} B4:2 B4:1 {higher} C5 D5 E5 C4:3", metre="3/4")
    echoes = find_echoes(score, np.isin(np.arange(len(score.bars)), (4, 5)))
    assert [echo[:4] for echo in echoes] == [(4, 0, 0, 0), (5, 1, 0, 0), (4, 7, 2, 1), (5, 8, 2, 1)]


def test_a_method_sees_only_the_bars_near_the_free_ones():
    score = lines_of("C4:4 " * 100)
    free = np.isin(np.arange(100), (2, 60))[:, np.newaxis]
    seen = []

    def complete(sketch):
        part = sketch.score
        seen.append((part.bars.number[0], part.bars.number[-1], sketch.closes))
        new = Notes.of(part.bars.start[sketch.free[:, 0]], 1, 72, 35)
        return lambda _: Composition(part.with_notes(Notes.join([part.notes, new])))

    piece = in_windows(complete, Sketch(score, STAVES[:1], free))(np.random.default_rng(0))
    assert seen == [(1, 11, False), (53, 69, False)]
    assert rows_of(piece.score) == sorted([*rows_of(score), (8, 1, "C5", 0), (240, 1, "C5", 0)])


@pytest.mark.parametrize(
    ("ground", "start", "expected", "bars"),
    [
        ("D3:3 A2", 0, "D3 A2 D3 A2 D3", 5),
        ("D3:3 A2 D3", 0, "D3 A2 D3 D3 A2 D3", 6),
        ("A2:1 D3:3 G2:2", -1, "A2 D3 G2 A2 D3 G2 A2 D3", 5),
        ("A2:1 D3:3 G2:3", -1, "A2 D3 G2 D3 G2 D3", 5),
    ],
)
def test_a_ground_repeats_and_comes_home(ground, start, expected, bars):
    score, pace = over_ground(lines_of(ground, metre="3/4", start=start), 2)
    assert (names(score), score.bar_count) == (expected, bars)
    assert (score.bars.start[1:] == score.bars.end[:-1]).all()
    assert (score.bars.position(score.notes.onset[score.notes.duration == 3]) == 0).all()
    assert pace[0] < pace[-1]


def test_notes_move_within_the_scale_and_keep_their_sharps_where_they_can():
    score = lines_of("A4 G#4 A4 B4")
    assert names(score.with_notes(moved_in_scale(score.notes, 3, 0))) == "D5 C#5 D5 E5"
    assert names(score.with_notes(moved_in_scale(score.notes, 2, 0))) == "C5 B4 C5 D5"


def test_a_repeated_alternative_gives_way_to_a_later_seed():
    tunes = {0: "C5 D5", 1: "C5 D5", 2: "E5 F5", 4: "G5 A5"}

    def draw(seed):
        return Composition(lines_of(tunes.get(seed, "E5 F5")), seed=seed)

    before = lines_of("C4")
    assert [piece.seed for _, piece in distinct(draw, before, range(3))] == [0, 4, 2]
    (_, first), (_, second) = distinct(draw, before, range(5, 7))
    assert not first.notices
    assert "much like an earlier" in second.notices[0]


@pytest.mark.parametrize(
    ("text", "chord"),
    [
        ("C", (0, chords.MAJOR, 0)),
        ("Bbmaj7", (-2, chords.MAJOR_7, -2)),
        ("F#m7b5/A", (6, chords.HALF_DIMINISHED_7, 3)),
        ("Am", (3, chords.MINOR, 3)),
        ("G7(b9)", (1, chords.DOMINANT_7, 1)),
        ("N.C.", None),
    ],
)
def test_chord_symbols(text, chord):
    assert parse_symbol(text) == chord
