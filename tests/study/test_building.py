"""`study new`: what is chosen, how it is rendered, and what is refused."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from studies import small_recipe

import contrafact as cf
from contrafact.api.composing import ComposingJob
from contrafact.score import Marking, Part
from contrafact.study import stimuli
from contrafact.study.building import new_study
from contrafact.study.manifest import audio_path
from contrafact.support.errors import SearchError

from helpers import lines_of, rows_of, run

COMPOSED = """
design = "{design}"
style = "chopin-mazurkas"
seed = 5
examples = ["mazurka24-1"]
sound = {{length = 12, tempo = 600}}
sources = [
    {{name = "Real", category = "style", scores = ["chopin-mazurkas/mazurka67-1","mazurka07-4"]}},
    {{name = "Markov", method = "racchman", count = 2}},
]
"""


def composed(folder, design):
    (folder / "study.toml").write_text(COMPOSED.format(design=design))
    with cf.workers(jobs=1):
        return new_study(folder / "study.toml", folder / "study", force=True)


def test_real_pieces_stay_out_of_the_model_and_the_seed_gives_each_composed_one(mazurkas, tmp_path):
    study = composed(tmp_path, "cat")
    real = {each.piece for each in study.stimuli if not each.method}
    made = [each for each in study.stimuli if each.method]
    assert (len(real), len(made), len({each.piece for each in made})) == (4, 3, 3)
    assert not real & {*study.learned_from, *(each.piece for each in made)}
    assert len(study.learned_from) >= len(mazurkas) - 6
    assert {each.seconds for each in study.stimuli} == {1.2}
    assert (
        len({audio_path(tmp_path / "study", each.id).stat().st_size for each in study.stimuli}) == 1
    )
    assert all("keyscape_entropy" in each.attributes for each in study.in_role("main"))
    template = stimuli.opening(mazurkas.piece(made[0].piece), 12, spare_bars=1)
    piece = cf.compose(
        mazurkas.only(study.learned_from), template, method="racchman", seed=made[0].seed
    )
    expected = stimuli.excerpt(piece.score, 12, stimuli.Playing(600, 0, None))
    written = cf.read(tmp_path / "study" / "scores" / f"{made[0].id}.musicxml")
    assert rows_of(written) == rows_of(expected)
    assert composed(tmp_path, "cat").stimuli == study.stimuli


def test_imitations_take_their_original_as_template_and_the_first_success_is_kept(
    mazurkas, tmp_path, monkeypatch
):
    compose, successes = ComposingJob.__call__, []

    def fail_every_other(job, seed):
        if seed % 2:
            raise SearchError("Stuck.")
        piece = compose(job, seed)
        successes.append(seed)
        return piece

    monkeypatch.setattr(ComposingJob, "__call__", fail_every_other)
    study = composed(tmp_path, "original")
    assert [each.seed for each in study.stimuli if each.method] == successes
    assert any("failed first" in " ".join(each.notices) for each in study.stimuli)
    rounds = study.trials("main") + study.trials("practice")
    assert [[each.category for each in trial] for trial in rounds] == [
        ["style", *["computer"] * 2]
    ] * 3
    assert all(len({each.piece for each in trial}) == 1 for trial in rounds)


def test_markings_tempo_and_instruments_do_not_reach_the_sound_which_fades(tmp_path):
    plain = lines_of("C4:1/2 " + "E4 G4 C5 " * 7)
    markings = Marking("dynamic", 0, text="pp"), Marking("tempo", plain.resolution, number=30)
    dressed = replace(
        plain, markings=markings, tempo=50, parts=(Part("Flute", program=73),), title="X"
    )
    playing = stimuli.Playing(240, 0, None)
    first, second = (
        stimuli.recording(stimuli.excerpt(score, 8, playing), 2, 0.5, playing)
        for score in (plain, dressed)
    )
    assert first == second
    (tmp_path / "a.mp3").write_bytes(first)
    samples, rate = soundfile.read(tmp_path / "a.mp3")
    assert len(samples) / rate == pytest.approx(2, abs=0.05)
    assert samples.std() == pytest.approx(0.07, rel=0.1)
    assert np.abs(samples[-rate // 20 :]).max() < 0.05 * np.abs(samples).max()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed = 1", "sead = 1", "sead: there is no such setting"),
        ("seed = 1", "seed = one", "not valid TOML"),
        ('design = "cat"', 'design = "abx"', "'cat' or 'original'"),
        ('category = "human", ', "", "sources 2: add the category"),
        ("length = 4", "length = 40", "does not fill 40 crotchets"),
        ("tempo = 600", "tempo = nan", "sound tempo"),
        ('"tune-4"', '"tune-2"', "named twice"),
        ('"tune-4"', '"lost.mid"', "lost.mid"),
        ('"Amateurs"', '"masters"', "a name of its own"),
        ('category = "human", scores = ["tune-4"]', 'method = "magic"', "no method 'magic'"),
        ('category = "human", scores = ["tune-4"]', "count = 50", "too few pieces"),
        ('group_by = "training"', 'group_by = "age"', "must name a question"),
    ],
)
def test_a_faulty_recipe_is_explained_and_leaves_nothing(tmp_path, old, new, message):
    path = small_recipe(tmp_path, "cat")
    path.write_text(path.read_text().replace(old, new))
    result = run("study", "new", path)
    assert (result.code, message in result.err) == (1, True), result.err
    assert not (tmp_path / "cat").exists()


def test_a_recipe_from_windows_is_read_and_its_folder_is_replaced_only_by_force(tmp_path):
    path = small_recipe(tmp_path, "original")
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "original").mkdir()
    (tmp_path / "original" / "notes.txt").write_text("mine")
    assert "--force" in run("study", "new", path).err
    study = json.loads(run("study", "new", path, "--force", "--json").out)
    assert [each["trial"] for each in study["stimuli"][1:]] == ["round-01"] * 3 + ["round-02"] * 3
    assert (tmp_path / "original" / "notes.txt").read_text() == "mine"


def test_a_replaced_study_leaves_none_of_its_stimuli_behind(tmp_path):
    new_study(small_recipe(tmp_path, "original"), tmp_path / "study")
    study = new_study(small_recipe(tmp_path / "b", "cat"), tmp_path / "study", force=True)
    ids = {stimulus.id for stimulus in study.stimuli}
    assert {path.stem for path in tmp_path.glob("study/scores/*")} == ids
    assert {path.stem for path in tmp_path.glob("study/audio/*")} == {*ids, *study.sound_checks}
