from dataclasses import replace

import numpy as np
import pytest
from random_scores import random_score

from contrafact.analysis.features import summary_features
from contrafact.analysis.features_lines import voice_rates
from contrafact.analysis.features_sounding import Sounding
from contrafact.evaluation.ngrams import ngram_table
from contrafact.score import Notes

from helpers import lines_of


def test_features_of_a_small_passage():
    score = lines_of("C5:1 D5 E5 G5 C5 D5 E5 G5", "C3+G3:4 C3+G3")
    features = summary_features(Sounding(score))
    assert features["melody: tones"] == pytest.approx(4 / 7)
    assert features["melody: mean interval across barlines"] == 7
    assert features["form: notes repeated exactly"] == 1
    assert features["texture: notes at once"] == 3
    assert features["texture: silence"] == 0


def test_only_sounding_notes_count():
    score = random_score(1, 8)
    notes = score.notes
    doubled = Notes.join([notes, notes[::3].replace(voice=1)]).replace(step=0, part=0)
    rewritten = replace(score, notes=doubled).at_resolution(12)
    assert summary_features(Sounding(rewritten)) == pytest.approx(summary_features(Sounding(score)))


@pytest.mark.parametrize("in_voices", [False, True])
def test_bare_passages_have_the_same_finite_features(in_voices):
    full = random_score(1, 8)
    bare = [
        lines_of("C4:1"),
        lines_of("C4:1", start=-1),
        lines_of("r:8 C4+E4:1", "C3:16"),
        full.with_notes(full.notes[:0]),
    ]
    passages = [Sounding(score, in_voices) for score in (full, *bare)]
    rows = [summary_features(passage) for passage in passages]
    assert all(list(row) == list(rows[0]) for row in rows)
    assert np.isfinite([list(row.values()) for row in rows]).all()
    assert np.isfinite(ngram_table(passages)).all()


def test_a_suspension_is_told_from_a_held_consonance():
    def rates(bass):
        return voice_rates(Sounding(lines_of("C5:4 B4:2 C5", bass), in_voices=True))

    assert rates("E4:2 D4:4 C4:2")["suspensions"] == pytest.approx(1 / 6)
    assert rates("E4:2 F4:2 G4:2 C4:2")["suspensions"] == 0
    assert rates("E4:2 F4:2 G4:2 C4:2")["leaps"] == pytest.approx(1 / 5)


def test_complete_chords_need_all_three_notes():
    score = lines_of("G4:1 G4", "E4:1 C4", "C3:1 C3")
    assert voice_rates(Sounding(score, in_voices=True))["complete chords"] == 0.5
