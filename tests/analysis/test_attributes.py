from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contrafact.analysis.attributes import attributes
from contrafact.analysis.chords import QUALITIES
from contrafact.analysis.harman import harman
from contrafact.analysis.keyscape import column_key, keyscape
from contrafact.analysis.metric_weight import metric_weights, score_weights

from helpers import lines_of

AARDEN_MAJOR = [17.77, 0.15, 14.93, 0.16, 19.8, 11.36, 0.29, 22.06, 0.15, 8.15, 0.23, 4.95]


def test_metric_weights_of_the_worked_example():
    assert metric_weights(np.array([0, 1, 2, 3, 4, 6])).tolist() == [29, 16, 25, 20, 25, 13]


@given(st.sets(st.integers(-4, 20), max_size=20))
def test_metric_weights_against_brute_force(onsets):
    metres = {
        frozenset(range(first, last + 1, period))
        for first, last in combinations(sorted(onsets), 2)
        for period in range(1, (last - first) // 2 + 1)
        if (last - first) % period == 0 and onsets.issuperset(range(first, last + 1, period))
    }
    local = [metre for metre in metres if not any(metre < other for other in metres)]
    expected = [sum((len(m) - 1) ** 2 for m in local if onset in m) for onset in sorted(onsets)]
    assert metric_weights(np.array(sorted(onsets), dtype=np.int64)).tolist() == expected


def test_a_long_score_is_weighed_sixteen_bars_at_a_time():
    weights = score_weights(lines_of("C4:4 " * 36)).weight
    assert weights.tolist() == [15**2] * 16 + [19**2] * 20


def labels(line):
    found = harman(lines_of(line).notes)
    names = [QUALITIES[quality].name for quality in found.quality]
    return list(zip(found.start.tolist(), found.root.tolist(), names, found.score, strict=True))


def test_harman_joins_a_broken_chord_and_cuts_at_a_new_one():
    assert labels("C4 E4 G4 r G3+B3+D4+F4") == [(0, 0, "major", 3), (4, 7, "dominant seventh", 4)]


def test_harman_takes_off_foreign_notes_and_absent_members():
    assert labels("C4+E4+G4+C#5") == [(0, 0, "major", 2)]
    assert labels("C4+G4") == [(0, 0, "major", 1)]


@pytest.mark.parametrize(("goal", "root"), [("C4+Eb4+G4+C5", 11), ("A3+C4+E4+A4", 8)])
def test_harman_roots_a_diminished_seventh_by_its_resolution(goal, root):
    assert labels(f"B3+D4+F4+Ab4 {goal}")[0][1:3] == (root, "diminished seventh")


def test_keyscape_windows_and_correlations():
    scape = keyscape(lines_of("C4:3 G4:2 E4:1 F#4:2"))
    assert list(zip(scape.start, scape.length, strict=True)) == [
        (0, 4), (0, 5), (0, 6), (0, 7), (0, 8), (4, 4),
    ]  # fmt: skip
    sounding = np.bincount([7, 4, 6, 6], minlength=12)
    expected = np.corrcoef(sounding, np.roll(AARDEN_MAJOR, 2))[0, 1]
    assert scape.correlations[-1, 2] == pytest.approx(expected)
    assert str(column_key(int(scape.best[2]))) == "C major"


def test_the_keyscape_of_a_long_score_is_coarser_and_no_larger():
    short, long = (keyscape(lines_of("C4+E4+G4:4 " * bars)) for bars in (64, 640))
    assert (len(long.start), long.unit, long.entropy) == (len(short.start), 10, 0)


def test_collins_worked_numbers(mazurkas):
    found = attributes(mazurkas.piece("mazurka56-1").excerpt(1, 16))
    assert (found["small_intervals"], found["intervallic_leaps"]) == (40, 23)
    assert found["rhythmic_density"] == 3
    # The author's 0.7886 comes from his own encoding of the piece.
    assert found["rhythmic_variability"] == pytest.approx(0.7886, abs=0.01)


def test_attributes_that_need_a_reference():
    score, reference = lines_of("C4 C#4 D4"), lines_of("C4 C#4 D4 C3 A3")
    assert "pitch_centre" not in attributes(score)
    found = attributes(score, [reference])
    assert found["pitch_centre"] == pytest.approx(17 / 5)
    assert (found["signed_pitch_range"], found["unsigned_pitch_range"]) == (-12, 12)
    assert attributes(score, [score])["rel_metric_weight_entropy"] == 0


def test_our_own_definitions():
    found = attributes(lines_of("C4:1/2 E4:1 G4:1/2 F#4 G4 B3:1 C4:4", "C3:3 G2:1 C3:4"))
    assert (found["chromatic"], found["metric_syncopation"]) == (1, pytest.approx(1 / 7))
    assert found["cadential"] == 2
    even = attributes(lines_of("C4 E4 G4 E4 " * 2))
    assert even["mean_metric_weight_entropy"] == even["max_metric_weight_entropy"] == 2
    assert even["rhythmic_variability"] == 0
