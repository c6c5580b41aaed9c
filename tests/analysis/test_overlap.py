from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_scores import planted, random_score

from contrafact.analysis.overlap import NOWHERE, Library
from contrafact.score import Bars, Notes, Score
from contrafact.score.lines import melody

from helpers import lines_of


def points(notes, score):
    return {(score.crotchets(t), p) for t, p in zip(notes.onset, notes.midi.tolist(), strict=True)}


def brute_force(window, corpus, seed_notes=0):
    """The most points under one shift by whole crotchets; with `seed_notes`, by any shift that
    carries that many in a row on to that many in a row."""
    best = 0
    for piece in corpus:
        shifts = Counter((u - t, q - p) for t, p in window for u, q in piece)
        if seed_notes:
            own, theirs = sorted(window), sorted(piece)
            allowed = {
                moves.pop()
                for i in range(len(own) - seed_notes + 1)
                for j in range(len(theirs) - seed_notes + 1)
                for pairs in [zip(own[i : i + seed_notes], theirs[j : j + seed_notes], strict=True)]
                if len(moves := {(u - t, q - p) for (t, p), (u, q) in pairs}) == 1
            }
        else:
            allowed = {shift for shift in shifts if shift[0].denominator == 1}
        best = max([best, *(shifts[shift] for shift in allowed)])
    return best


@pytest.mark.parametrize("seed", range(4))
def test_texture_overlap_is_that_of_brute_force(seed):
    corpus = [random_score(10 * seed + piece, 6) for piece in range(3)]
    score = random_score(100 + seed, 6)
    allowed = np.array([True, seed % 2 == 0, True])
    library = Library(corpus, False)
    sets = [points(piece.notes, piece) for piece, kept in zip(corpus, allowed, strict=True) if kept]
    windows = library.texture(score, allowed)
    assert len(windows) == 3
    for window in windows:
        assert window.found == brute_force(points(score.notes[window.notes], score), sets)
        assert allowed[window.piece]
        assert len(library.found_notes(score, window)) == window.found


@pytest.mark.parametrize("seed", range(4))
def test_line_overlap_is_that_of_brute_force_among_seeded_shifts(seed):
    corpus = [random_score(10 * seed + piece, 12) for piece in range(3)]
    score = random_score(100 + seed, 4)
    library = Library(corpus, False)
    ((window,),) = [line.windows for line in library.lines(score)]
    tunes = [points(melody(piece), piece) for piece in corpus]
    assert window.found == brute_force(points(melody(score), score), tunes, 3) > 0
    assert len(library.found_notes(score, window)) == window.found


@given(st.integers(0, 39), st.integers(0, 36), st.integers(0, 8), st.integers(-14, 14))
def test_a_planted_passage_is_found_by_piece_bar_and_interval(piece, source, target, semitones):
    score = planted(random_score(999, 12), CORPUS[piece], source, target, 4, semitones)
    for window in (LIBRARY.texture(score)[target], LIBRARY.lines(score)[0].windows[target]):
        if window.end - window.start == 4 * score.bars.length[0]:
            assert (window.share, window.piece, window.semitones) == (1, piece, semitones)
            assert LIBRARY.bar_of(window) == source + 1


CORPUS = [random_score(seed, 40) for seed in range(40)]
LIBRARY = Library(CORPUS, False)


def test_a_threshold_changes_nothing_above_it():
    score = planted(random_score(999, 12), CORPUS[3], 5, 4, 4)
    full, quick = LIBRARY.texture(score), LIBRARY.texture(score, above=0.6)
    assert {window.share > 0.6 for window in full} == {True, False}
    for exact, window in zip(full, quick, strict=True):
        assert window.found == (exact.found if exact.share > 0.6 else 0)


def test_notes_that_are_not_counted_match_nothing():
    score = CORPUS[0].opening(4)
    counted = score.notes.part == 1
    (window,) = LIBRARY.texture(score, counted=counted)
    assert window.found == counted.sum()
    assert LIBRARY.lines(score, counted=counted) == []


def test_a_quotation_has_its_exact_length():
    source = lines_of("C4:1 E4:1/2 D4 G4:1 F4:3/2 A4:1/2 B4:1 C5:2 G4:1 E4 C4:4")
    score = lines_of("A5:2 F#4:1/2 E4 A4:1 G4:3/2 B4:1/2 C#5:1 D5:2 C4:1")
    (run,) = Library([source], False).lines(score)[0].quotations
    assert (run.found, run.semitones, score.crotchets(run.start)) == (7, 2, 2)


def test_scales_and_accompaniment_figures_are_plain():
    scale = lines_of("C4:1/2 D4 E4 F4 G4 A4 B4 C5 D5 E5 F5 G5 A5 B5 C6 D6")
    assert Library([scale], False).lines(scale)[0].quotations == []
    alberti = lines_of(2 * "C3:1/2 G3 E3 G3 " + 4 * "B2 G3 D3 G3 " + 2 * "C3 G3 E3 G3 ")
    (window,) = Library([alberti], False).texture(alberti)
    assert window.share == 1
    assert window.plain


def test_a_quotation_in_a_related_metre_is_found():
    source = CORPUS[7]
    halved = Score(source.notes, source.bars.replace(bottom=8), 2 * source.resolution, source.parts)
    for window in (LIBRARY.texture(halved)[8], LIBRARY.lines(halved)[0].windows[8]):
        assert (window.share, window.piece, window.stretch) == (1, 7, Fraction(2))
        assert LIBRARY.bar_of(window) == 9


def test_music_after_a_bar_of_odd_length_is_still_found():
    source = CORPUS[1]
    late = source.notes.shifted(1)
    bars = Bars.join(
        [source.bars[:1].replace(length=1), source.bars.replace(start=source.bars.start + 1)]
    )
    library = Library([Score(late, bars, source.resolution, source.parts)], False)
    assert {window.share for window in library.texture(source.excerpt(9, 16))} == {1}


def test_thick_empty_and_excluded_scores_are_safe():
    frame = CORPUS[0].opening(4)
    onset, midi = np.divmod(np.arange(24 * 40), 40)
    thick = frame.with_notes(Notes.of(onset, 1, midi + 40, 30))
    assert [window.share for window in Library([thick], False).texture(thick)] == [1]
    empty = frame.with_notes(frame.notes[:0])
    assert LIBRARY.texture(empty) == LIBRARY.lines(empty) == []
    assert Library([empty], False).texture(frame)[0].piece == NOWHERE
    assert LIBRARY.texture(frame, np.zeros(len(CORPUS), dtype=bool))[0].piece == NOWHERE
