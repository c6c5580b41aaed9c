import json

import numpy as np
import pytest
from random_scores import random_score
from sklearn.metrics import roc_auc_score

import contrafact as cf
from contrafact.api.templates import as_template
from contrafact.evaluation.imitation import answers, imitation
from contrafact.evaluation.judges import Docket, auc, ngram_judge
from contrafact.evaluation.measures import ends_on_final, shared_notes
from contrafact.evaluation.passages import (
    fold_of_works,
    held_out_templates,
    judged_windows,
    training_style,
)
from contrafact.score import Notes
from contrafact.support.errors import CancelledError, SearchError
from contrafact.support.progress import Listener, collecting_notices, listening

from helpers import lines_of, run


@pytest.fixture(autouse=True)
def one_process():
    with cf.workers(jobs=1):
        yield


@pytest.fixture(scope="module")
def small(mazurkas):
    return cf.learn([piece.opening(32) for piece in mazurkas.pieces[:16]])


def plagiarist(style, template, seed):
    return template


def shuffler(style, template, seed):
    bars = template.whole_bars()
    order = np.random.default_rng(seed).permutation(len(bars))
    moved = (
        template.notes.starting(bars.start[old], bars.end[old]).shifted(start - bars.start[old])
        for start, old in zip(bars.start, order, strict=True)
    )
    return template.with_notes(Notes.join(moved).clipped(template.start, template.end))


@pytest.fixture(scope="module")
def cheats(mazurkas):
    with cf.workers(jobs=1):
        return cf.evaluate(mazurkas, [plagiarist, shuffler], passages=50)


def test_returning_the_template_fails_on_copying(cheats):
    report = cheats["plagiarist"]
    assert report.summary_judge.auc == report.ngram_judge.auc == pytest.approx(0.5, abs=0.02)
    assert report.template_notes == report.template_melody == report.seeds_shared_notes == 1
    assert (report.copying.windows_past, report.copying.passes_guard) == (1, 0)
    assert report.composer_copying.windows_past <= 0.05


def test_shuffling_bars_fails_on_realism(cheats):
    report = cheats["shuffler"]
    for verdict in (report.summary_judge, report.ngram_judge):
        assert verdict.low <= verdict.auc <= verdict.high
        assert verdict.auc >= 0.95
        assert verdict.control == pytest.approx(0.5, abs=0.15)
    assert report.ngram_judge.giveaways == ()
    assert any("barlines" in giveaway.feature for giveaway in report.summary_judge.giveaways)
    document = json.loads(json.dumps(cheats.to_dict(), allow_nan=False))
    assert document["methods"][1]["summary_judge"]["giveaways"][0]["auc"] > 0.8


def test_real_music_from_the_other_fold_is_judged_real(mazurkas):
    rng, folds = np.random.default_rng(0), fold_of_works(mazurkas)
    templates = held_out_templates(mazurkas, 16, 120, None, rng)
    real, works = zip(*templates, strict=True)
    pools = [[one.score for one in templates if folds[one.work] != fold] for fold in (0, 1)]
    borrowed = [pools[folds[work]][rng.integers(len(pools[folds[work]]))] for work in works]
    assert ngram_judge(Docket(real, borrowed, works, works, folds=folds)).auc == pytest.approx(
        0.5, abs=0.1
    )
    assert ngram_judge(Docket(real, borrowed, works, works)).auc < 0.4


def test_auc_is_that_of_scikit_learn():
    rng = np.random.default_rng(0)
    scores, labels = rng.integers(5, size=60), rng.random(60) < 0.4
    assert auc(scores, labels) == pytest.approx(roc_auc_score(labels, scores))


def test_a_generator_never_sees_the_work_of_its_template():
    pieces = [random_score(seed, 16) for seed in range(4)]
    style = cf.learn([*pieces, *(piece.transposed(2, 1) for piece in pieces)])
    seen = []

    def spy(taught, template, seed):
        seen.append((len(taught), taught.same_work(template).any()))
        raise SearchError("No luck.")

    (report,) = cf.evaluate(style, spy).methods
    assert set(seen) == {(4, False)}
    assert (report.finished, report.failures, report.copying) == (0, ("No luck.",), None)


def test_the_mazurkas_give_enough_templates_and_the_same_folds(mazurkas):
    templates = held_out_templates(mazurkas, 16, 150, None, np.random.default_rng(0))
    assert len({(score.name, score.bars.number[0]) for score, _ in templates}) == 150
    assert {score.bar_count for score, _ in templates} == {16}
    again = cf.learn(mazurkas.pieces)
    assert training_style(again, 0).digest == training_style(mazurkas, 0).digest


def test_two_voice_templates_sound_throughout_and_end_their_pieces(palestrina):
    for score, _ in held_out_templates(palestrina, None, 20, 2, np.random.default_rng(0)):
        assert set(score.notes.part) == {0, 1}
        assert not score.partial
        assert all(len(score.notes.clipped(bar[0], bar[0] + bar[1])) for bar in score.bars.rows())
        windows = judged_windows(score)
        assert 1 <= len(windows) <= 3
        assert windows[0].bars.number[-1] == score.bars.number[-1]


def test_an_interrupted_run_resumes(small):
    class Interrupter(Listener):
        def progress(self, label, done, total):
            if label == "Looking for copying":
                raise CancelledError("Stopped.")

    def figures(result):
        return [row for row in result.rows() if "seconds" not in row[0]]

    options = {"bars": 4, "passages": 6}
    whole = cf.evaluate(small, "racchman", **options)
    assert whole.methods[0].finished
    with listening(Interrupter()), pytest.raises(CancelledError):
        cf.evaluate(small, "racchman", **options)
    with collecting_notices() as notices:
        assert figures(cf.evaluate(small, "racchman", **options)) == figures(whole)
    assert "Resuming: 7 of 7 were finished before." in notices


def test_shared_notes_and_finals():
    one, other = lines_of("C5:1 D5:1/2 E5 F5:2", "C3:4"), lines_of("C5:1 E5:1 F5:2", "G3:2 C4")
    assert shared_notes(one, other) == pytest.approx(2 / 5)
    assert shared_notes(one, other, melody_only=True) == pytest.approx(2 / 4)
    assert ends_on_final(one, other)
    assert not ends_on_final(one.transposed(2, 1), other)


def test_imitation_is_measured_at_the_templates_entries():
    template = lines_of("D4:2 A4 B4 C5 B4 A4:6", "r:4 A3:2 D4 E4 F4 E4 D4")
    new = lines_of("A4:2 G4 F4 A4 B4 C5:6", "r:4 D4:2 C4 B3 D4 E4 F4")
    free = lines_of("A4:2 G4 F4 A4 B4 C5:6", "r:4 D4:2 E4 F4 D4 E4 F4")
    assert imitation(template, template.transposed(2, 1)) == (1, 1, 1)
    assert imitation(template, new) == (1, 1, 0)
    stuttered = lines_of("D4:1 D4 A4:2 B4 C5 B4 A4:6", "r:4 A3:1 A3 D4:2 E4 F4 E4 D4")
    assert imitation(template, stuttered) == (1, 1, 1)
    assert imitation(template, free) == (1, 0, 0)
    assert answers((4, 1, 1, -1), (3, 2, 1, -1))
    assert not answers((1, 1, 1, -1), (2, 1, 1, -1))


@pytest.fixture(scope="module")
def folder(small, tmp_path_factory):
    path = tmp_path_factory.mktemp("style")
    for piece in small.pieces:
        cf.write(piece, path / f"{piece.name}.musicxml")
    return path


def test_the_command_prints_a_table_or_json(folder):
    line = ("evaluate", folder, "--method", "racchman", "--bars", 4, "--passages", 6, "--jobs", 1)
    table = run(*line)
    assert "Notes shared with the template" in table.out
    assert "Realism is judged only on" in table.err
    assert json.loads(run(*line, "--json").out)["methods"][0]["templates"] == 6


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--method", "nonesuch"), "no method 'nonesuch'"),
        (("--bars", 2), "--bars must be"),
        (("--bars", 99), "no passage of 99 bars"),
        (("--passages", 0), "--passages runs"),
        (("--voices", 4), "not in voices"),
        (("--seed", -1), "seed must be"),
    ],
)
def test_bad_requests_are_refused(folder, options, words):
    result = run("evaluate", folder, *options)
    assert result.code == 1
    assert words in result.err


def test_one_work_cannot_be_held_out():
    with pytest.raises(cf.ContrafactError, match="all one work"):
        cf.evaluate([random_score(0, 16)], plagiarist)


def test_a_real_passage_ends_where_the_piece_made_on_it_does(mazurkas):
    for score, _ in held_out_templates(mazurkas, 16, 150, None, np.random.default_rng(0)):
        assert as_template(score, None, mazurkas).end == score.end
