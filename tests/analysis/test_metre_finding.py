import numpy as np

from contrafact.analysis.metre_finding import likely_metre
from contrafact.analysis.pickup_finding import likely_pickup
from contrafact.score import Metre
from contrafact.score.lines import melody

from helpers import lines_of


def test_six_quavers_make_a_jig_or_a_minuet_by_their_long_notes():
    jig = lines_of("D4:1/2 F#4 A4 C#4 E4 G4 F#4:1 D4:1/2 E4:3/2 " * 4)
    minuet = lines_of("D4:2 F#4:1/2 A4 G4:1 B4 E4 " * 4)
    assert likely_metre(jig.notes, jig.resolution) == (6, 8)
    assert likely_metre(minuet.notes, minuet.resolution) == (3, 4)


def test_mazurkas_are_in_three(mazurkas):
    found = [likely_metre(score.notes, score.resolution) for score in mazurkas.pieces[1::2]]
    assert found.count(Metre(3, 4)) >= 0.85 * len(found)


def test_pickups_of_chorales(chorales):
    right = [
        likely_pickup(score.notes.shifted(-score.start), score.resolution, score.metre).crotchets
        == score.crotchets(-score.start)
        for score in chorales.pieces[1::4]
    ]
    assert np.mean(right) > 0.8


def test_pickups_of_chorale_tunes_alone(chorales):
    right = []
    for score in chorales.pieces[1::4]:
        tune = melody(score).shifted(-score.start)
        found = likely_pickup(tune, score.resolution, score.metre).crotchets
        right.append(found == score.crotchets(-score.start))
    assert np.mean(right) > 0.8
