import numpy as np
import pytest

from contrafact.analysis.profiles import likelihood_profile, range_profile
from contrafact.score import Notes
from contrafact.score.slices import slice_notes

SIX = Notes.of(
    np.array([0, 0, 1, 3, 3, 4]),
    np.array([2, 1, 1, 1, 1, 1]),
    np.array([60, 64, 67, 60, 64, 62]),
    0,
)


@pytest.mark.parametrize(
    ("window", "backward", "expected"),
    [
        (12, False, [1 / 2, 1 / 3, 2 / 5, 1 / 6]),
        (2, False, [1 / 2, 1 / 3, 1 / 3, 1 / 3]),
        (2, True, [1 / 3, 0.282843, 1 / 3, 1]),
    ],
)
def test_likelihood_of_six_notes(window, backward, expected):
    profile = likelihood_profile(SIX, slice_notes(SIX), window, backward=backward)
    assert profile.onset.tolist() == [0, 1, 3, 4]
    assert profile.likelihood == pytest.approx(expected, abs=1e-6)


def test_the_profile_is_linear_between_its_points_and_level_outside():
    profile = likelihood_profile(SIX, slice_notes(SIX), 12)
    assert profile.at(np.array([-5, 2, 9])) == pytest.approx([1 / 2, 11 / 30, 1 / 6])


@pytest.mark.parametrize(
    ("backward", "expected"),
    [
        (False, [0.5, 0.333333, 0.25, 0.166667, 0.139991, 0.15874, 0.165193, 0.153846, 0.143629]),
        (True, [0.077816, 0.078826, 0.078947, 0.134397, 0.090863, 0.053137]),
    ],
)
def test_likelihood_of_opus_56_number_1(mazurkas, backward, expected):
    piece = mazurkas.piece("mazurka56-1")
    rows = sorted(piece.notes.starting(0, piece.ticks(24) + 1).rows())
    # The author's encoding has one note, the longer, where both hands strike the same key.
    notes = Notes.from_rows({(row[0], row[2]): row for row in rows}.values())
    profile = likelihood_profile(notes, slice_notes(notes), piece.ticks(12), backward=backward)
    assert profile.likelihood[: len(expected)] == pytest.approx(expected, abs=1e-6)


def test_range_skips_rests():
    onset, lowest, highest, mean = (
        column.tolist() for column in range_profile(SIX, slice_notes(SIX))
    )
    assert (onset, lowest, highest) == ([0, 1, 3, 4], [60, 60, 60, 62], [64, 67, 64, 62])
    assert mean == [62, 63.5, 62, 62]
