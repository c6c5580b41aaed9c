from dataclasses import replace

import numpy as np
import pytest
from random_scores import planted, random_score

import contrafact as cf


def through(suffix, score, folder):
    cf.write(replace(score, name=""), folder / f"other{suffix}")
    return cf.read(folder / f"other{suffix}")


DISGUISES = {
    "renamed": lambda score, _: replace(score, name="mine", title="Mine", work=""),
    "transposed": lambda score, _: score.transposed(3, 2),
    "opening": lambda score, _: score.excerpt(1, 8),
    "middle": lambda score, _: score.excerpt(9, 16).transposed(-2, -1),
    "tune alone": lambda score, _: score.with_notes(score.notes[score.notes.part == 0]),
    "MIDI": lambda score, folder: through(".mid", score.excerpt(1, 16), folder),
    "note list": lambda score, folder: through(".csv", score.excerpt(1, 16), folder),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_template_is_recognised_by_its_notes(mazurkas, tmp_path, disguise):
    for index in range(0, len(mazurkas), 9):
        (folder := tmp_path / str(index)).mkdir()
        found = mazurkas.same_work(DISGUISES[disguise](mazurkas.pieces[index], folder))
        assert found.tolist() == (mazurkas.works == mazurkas.works[index]).tolist()


def test_an_excerpt_too_short_for_a_fingerprint_is_recognised_by_name_and_pitches(chorales):
    for index in range(0, len(chorales), 40):
        for bar in (1, 3):
            assert chorales.same_work(chorales.pieces[index].excerpt(bar, bar))[index]


def test_a_stranger_is_not_recognised_even_under_a_members_name(mazurkas):
    stranger = replace(cf.read("bach-chorales/bwv66.6"), name=mazurkas.pieces[0].name)
    assert not mazurkas.same_work(stranger).any()


def test_copies_and_movements_are_one_work_and_a_short_quotation_is_not():
    pieces = [random_score(seed, 24) for seed in range(8)]
    pieces[1] = pieces[0].excerpt(5, 20).transposed(2, 1)
    pieces[3], pieces[4] = (replace(pieces[at], work="Suite") for at in (3, 4))
    pieces[6] = planted(pieces[6], pieces[5], 0, 4, bars=2)
    assert cf.learn(pieces).works.tolist() == [0, 0, 1, 2, 2, 3, 4, 5]


def test_the_name_of_a_whole_collection_joins_nothing():
    pieces = [replace(random_score(seed, 16), work="Collected waltzes") for seed in range(4)]
    assert len(set(cf.learn(pieces).works)) == 4


def test_settings_of_one_hymn_tune_are_one_work(chorales):
    work = dict(zip((piece.name for piece in chorales.pieces), chorales.works, strict=True))
    assert work["bwv244.17"] == work["bwv244.54"] == work["bwv244.62"] != work["bwv66.6"]
    assert np.bincount(chorales.works).max() < 20


def test_a_style_of_only_the_templates_work_is_refused():
    piece = random_score(0, 16)
    with pytest.raises(cf.ContrafactError, match="template's own work"):
        cf.learn([piece, piece.transposed(2, 1)]).others(piece)
