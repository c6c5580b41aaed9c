import numpy as np

from contrafact.analysis.hands import find_hands
from contrafact.analysis.separation import find_singers, staff_voices

from helpers import lines_of, score_of


def test_hands_are_found_in_mazurkas(mazurkas):
    passages = [score.opening(16).notes for score in mazurkas.pieces[1::4]]
    assert np.concatenate([find_hands(notes) == notes.part for notes in passages]).mean() > 0.9


def test_singers_are_found_in_chorales(chorales):
    passages = [score.notes for score in chorales.pieces[1::40]]
    assert np.concatenate([find_singers(notes) == notes.part for notes in passages]).mean() > 0.95


def test_a_waltz_and_a_tune_with_a_double_stop_are_not_singers():
    assert find_singers(lines_of("E5:3 D5 C5", "C2 E3+G3+C4 E3+G3+C4 " * 3).notes) is None
    assert find_singers(lines_of("G4 A4 B4 C5 D5 B4 G4+B4").notes) is None


def test_a_held_note_goes_under_the_line_that_moves_above_it():
    notes = score_of([(0, 3, "C4"), (1, 1, "E4"), (1, 1, "G4"), (2, 1, "A4"), (3, 1, "C4")]).notes
    assert staff_voices(notes).tolist() == [1, 0, 0, 0, 0]
