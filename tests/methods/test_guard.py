import numpy as np
import pytest
from random_scores import BAR, planted, random_score

import contrafact as cf
from contrafact.evaluation.passages import held_out_templates
from contrafact.methods.composition import Composition
from contrafact.methods.guard import Guard, guarded
from contrafact.methods.yardstick import CEILING, Bounds, bounds_for, own_overlaps, own_pass_rate
from contrafact.support.errors import SearchError

from helpers import run

FRESH = random_score(999, 16)


@pytest.fixture(scope="module")
def style():
    return cf.learn([random_score(seed, 24) for seed in range(10)])


def test_new_music_passes(style):
    assert Guard(style, random_score(500, 16)).breaches(FRESH) == ()


def test_a_transposed_passage_is_localised(style):
    score = planted(FRESH, style.pieces[4], 10, 8, 4, semitones=5)
    breaches = Guard(style).breaches(score)
    assert {(breach.source, breach.part) for breach in breaches} == {(4, None), (4, 0)}
    worst = max(breaches, key=lambda breach: breach.excess)
    assert (worst.start, worst.end) == (8 * BAR, 12 * BAR)
    assert worst.text.startswith("In bars 9-12, the texture shares")
    assert "piece4 from bar 11" in worst.text
    assert set(score.notes.onset[list(worst.notes)] // BAR) == {8, 9, 10, 11}


def test_a_melody_over_a_new_accompaniment_is_caught(style):
    score = planted(FRESH, style.pieces[2], 3, 5, 2, semitones=-2, part=0)
    breaches = Guard(style).breaches(score)
    assert {(breach.source, breach.part) for breach in breaches} == {(2, 0)}
    assert any("the melody quotes" in breach.text for breach in breaches)


def test_a_melody_with_every_fifth_note_changed_is_caught(style):
    notes = planted(FRESH, style.pieces[2], 3, 5, 5, part=0).notes
    changed = (notes.part == 0) & (np.cumsum(notes.part == 0) % 5 == 0)
    breaches = Guard(style).breaches(FRESH.with_notes(notes.replace(midi=notes.midi + changed)))
    assert (2, 0) in {(breach.source, breach.part) for breach in breaches}
    assert not any("quotes" in breach.text for breach in breaches)


def test_a_template_from_outside_the_style_is_guarded(style):
    breaches = Guard(style, FRESH).breaches(FRESH.transposed(2, 1))
    assert {breach.source for breach in breaches} == {None}
    assert all("the template" in breach.text for breach in breaches)


def test_given_notes_are_exempt(style):
    score = planted(FRESH, style.pieces[4], 0, 0, 8)
    given = score.notes.onset < 8 * BAR
    assert Guard(style).breaches(score, given) == ()
    assert Guard(style).breaches(score, score.notes.onset >= 0) == ()
    assert Guard(style).breaches(score, ~given)


def test_a_copying_composer_is_drawn_again_or_redone(style):
    copy = Composition(style.pieces[0])
    draws = iter([copy, copy, Composition(FRESH)])
    rng = np.random.default_rng(0)
    assert guarded(lambda _: next(draws), Guard(style))(rng) == Composition(FRESH)

    def redo(piece, breaches, _):
        assert (piece, breaches[0].source) == (copy, 0)
        return Composition(FRESH)

    assert guarded(lambda _: copy, Guard(style), redo=redo)(rng) == Composition(FRESH)


def test_an_unmet_guard_raises_an_error_for_the_attempt_with_the_least_overlap(style):
    least = planted(FRESH, style.pieces[1], 0, 0, 3)
    draws = iter([style.pieces[0], least, style.pieces[2]])
    composer = guarded(lambda _: Composition(next(draws)), Guard(style), attempts=3)
    with pytest.raises(SearchError, match=r"3 attempts.*piece1 from bar 1.*too small.*--no-guard"):
        composer(np.random.default_rng(0))


@pytest.mark.parametrize(
    "arguments",
    [
        "compose bach-chorales --bars 4",
        "compose bach-chorales --bars 4 --count 2 --jobs 1",
        "fill bach-chorales bach-chorales/bwv66.6 --redo-bars 2-6",
    ],
)
def test_an_unmet_guard_writes_no_file_without_no_guard(arguments, monkeypatch, tmp_path):
    monkeypatch.setattr("contrafact.methods.guard.bounds_for", lambda *_: Bounds(0.0, 0.0, 1))
    monkeypatch.setattr("contrafact.methods.voices.engine._GUARD_ATTEMPT_COUNT", 2)
    command = [*arguments.split(), "--seed", "1", "-o", tmp_path / "a.mid"]
    result = run(*command)
    assert result.code != 0 and "--no-guard" in result.err
    assert list(tmp_path.iterdir()) == []
    assert run(*command, "--no-guard").code == 0
    assert list(tmp_path.glob("a*.mid"))


def test_a_style_of_one_work_still_has_bounds():
    alone = cf.learn([FRESH])
    assert bounds_for(alone, 16).texture == CEILING
    assert own_pass_rate(alone) is None
    assert Guard(alone).breaches(FRESH)


def test_the_mazurkas_overlap_as_measured_by_brute_force(mazurkas):
    texture, _ = own_overlaps(mazurkas)
    assert texture.mean() == pytest.approx(0.48, abs=0.02)
    assert np.quantile(texture, 0.95) == pytest.approx(0.64, abs=0.04)
    short, usual, long = (np.array(bounds_for(mazurkas, bars)) for bars in (8, 16, 200))
    assert (short <= usual).all() and (usual <= long).all() and long[0] <= CEILING


def test_the_composer_passes_at_the_stated_rate(mazurkas):
    passages = held_out_templates(mazurkas, 16, 80, None, np.random.default_rng(5))
    passed = [
        not Guard(mazurkas, allowed=mazurkas.works != work).breaches(score)
        for score, work in passages
    ]
    assert own_pass_rate(mazurkas) >= 0.85
    assert np.mean(passed) == pytest.approx(own_pass_rate(mazurkas), abs=0.08)
