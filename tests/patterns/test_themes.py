"""The default algorithm, and the bar-by-bar form."""

import mir_eval
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import contrafact as cf
from contrafact.patterns.bars import bar_repeats
from contrafact.patterns.discovery import discover
from contrafact.patterns.listing import note_indices

from helpers import DATA, lines_of, needs_data, score_of

A = "C5:1 E5 G5:3/2 F5:1/2 E5:1 A5 G5:2 F5:1/2 D5 B4:1 G4 A4:1/2 B4 C5:4 "
A_VARIED = A.replace("A5 G5:2", "A5 G5:1 E5")
B = "A4:2 F5:1/3 C5 A4 D5:1 B4:3 E4:1 G#4:1/4 B4 E5 D5 C5:3/2 F4:3/2 D4:1 Bb4:3 "
SUBJECT = "C4:2 G4:1 A4:1/2 F4 E4:3/2 B4:1/2 C5:1 D4"


def starts(score, pattern):
    return [score.crotchets(found.start) for found in pattern.occurrences]


def test_a_theme_is_found_with_its_varied_return():
    score = lines_of(A + B + A_VARIED + A)
    best = discover(score)[0]
    assert starts(score, best) == [0, 32, 48]
    assert [found.exact for found in best.occurrences] == [True, False, True]


def test_a_subject_is_followed_through_the_voices_and_a_tonal_answer():
    score = lines_of(
        "r:8 G4:2 C5:1 E5:1/2 C5 B4:3/2 F5:1/2 G5:1 A4 F5:3 E5:5",
        f"{SUBJECT} E4:3 F4:1 D4:4 A4:1/2 G4:7/2 B3:4",
        "r:16 " + SUBJECT.replace("4", "3").replace("C5", "C4"),
    )
    found = discover(score)[0].occurrences
    assert [set(each.notes.part.tolist()) for each in found] == [{1}, {0}, {2}]
    assert [(each.steps, len(each.notes), each.exact) for each in found] == [
        (0, 8, True),
        (4, 8, False),
        (-7, 8, True),
    ]


def test_barlines_and_key_make_no_difference():
    plain = lines_of(A + B + A_VARIED + A)
    other = lines_of(A + B + A_VARIED + A, metre="3/4").transposed(3, 2)
    assert [starts(plain, p) for p in discover(plain)] == [
        starts(other, p) for p in discover(other)
    ]


def test_music_that_does_not_repeat_has_no_themes():
    assert not discover(lines_of(A + B))


@given(
    st.lists(st.tuples(st.integers(-1, 12), st.sampled_from("CDEG"), st.integers(0, 1)), min_size=1)
)
def test_any_texture_gives_ranked_occurrences_of_its_own_notes(cells):
    rows = [
        (time + 14 * turn, 1, f"{name}4", part) for time, name, part in cells for turn in (0, 1)
    ]
    score = score_of(sorted(set(rows)))
    patterns = discover(score)
    assert [p.rating for p in patterns] == sorted((p.rating for p in patterns), reverse=True)
    for pattern in patterns:
        assert len(pattern.occurrences) > 1
        assert pattern.occurrences[0].exact
        assert starts(score, pattern) == sorted(starts(score, pattern))
        for found in pattern.occurrences:
            assert score.notes[note_indices(score, found.notes)] == found.notes


@needs_data
def test_agreement_with_the_analysts(tmp_path):
    scores = []
    for name in ("bachBWV889Fg", "chopinOp24No4", "mozartK282Mvt2"):
        cf.find_patterns(DATA / "jkupdd" / f"{name}.notes.csv").write(tmp_path / f"{name}.txt")
        found = mir_eval.io.load_patterns(str(tmp_path / f"{name}.txt"))
        truth = mir_eval.io.load_patterns(str(DATA / "jkupdd" / f"{name}.patterns.txt"))
        measures = (mir_eval.pattern.three_layer_FPR, mir_eval.pattern.establishment_FPR)
        scores.append([measure(truth, found)[0] for measure in measures])
    assert (np.mean(scores, axis=0) >= [0.55, 0.66]).all()


def test_bars_are_traced_to_what_they_repeat():
    score = lines_of("C4 E4 G4 F4 C4 E4 G4 F4 D4 F#4 A4 G4 E4 G4 B4 A4 C4 E4 G4 A4 r:4 B3:4")
    bars = bar_repeats(score).bars
    assert [bar and bar[:4] for bar in bars] == [
        None,
        (0, "exact", 0, 0),
        (0, "transposed", 2, 1),
        (0, "transposed", 4, 2),
        (0, "varied", 0, 0),
        None,
        None,
    ]
    assert [bar.likeness for bar in bars[2:5]] == [1, 0.75, 0.75]


def test_sections_are_lettered():
    sections = bar_repeats(lines_of(A + A_VARIED + B + A)).sections
    assert " ".join(map(str, sections)) == "A4 A4' B4 A4"
