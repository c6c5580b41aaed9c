"""Stored and exported files hold no absolute path and no name of an unrelated file."""

import io
import json
import zipfile

import pytest
from random_scores import random_score
from studies import small_recipe

import contrafact as cf
from contrafact.study.building import new_study
from contrafact.web.studio.actions import Studio
from contrafact.web.studio.requests import Compose

from helpers import run

PRIVATE_DIRECTORY, PRIVATE_FILE = "private-home", "private-marks.csv"


@pytest.fixture
def scores(tmp_path, monkeypatch):
    """Return an absolute directory of scores and a spreadsheet. Outputs go to the cwd."""
    directory = tmp_path / PRIVATE_DIRECTORY / "scores"
    for seed in range(4):
        cf.write(random_score(seed, 8), directory / f"piece{seed}.musicxml")
    (directory / PRIVATE_FILE).write_text("student,mark\nAnn,71\n")
    (tmp_path / PRIVATE_DIRECTORY / "out").mkdir()
    monkeypatch.chdir(tmp_path / PRIVATE_DIRECTORY / "out")
    return directory


def read_zip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def contains_private_text(data):
    if data.startswith(b"PK"):
        return any(map(contains_private_text, read_zip(data).values()))
    return any("private-".encode(codec) in data for codec in ("utf-8", "utf-16-be", "utf-32-le"))


def find_leaks(directory, minimum_file_count):
    files = [path for path in directory.rglob("*") if path.is_file()]
    assert len(files) >= minimum_file_count
    return [path.name for path in files if contains_private_text(path.read_bytes())]


def write_leaking_style(scores, path):
    """Save `scores` as 0.1.0 did, with the error for each unreadable file in `skipped`."""
    style = cf.save_style(scores, path, methods="racchman")
    entries = read_zip(path.read_bytes())
    entries["style.json"] = json.dumps(
        json.loads(entries["style.json"]) | {"skipped": style.skipped}
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    assert contains_private_text(path.read_bytes())
    return style


def test_commands_export_nothing_private(scores):
    output, piece = scores.parent / "out", scores / "piece0.musicxml"
    suffixes = ("musicxml", "mxl", "mid", "csv", "svg", "pdf", "html")
    outputs = [word for suffix in suffixes for word in ("-o", output / f"new.{suffix}")]
    options = ("--method", "racchman", "--template", piece, "--bars", 2, "--seed", 1)
    options += ("--set", "c_src=99")
    for command in [
        ("learn", scores, "--method", "racchman", "-o", output / "a.style"),
        ("compose", scores, *options, *outputs),
        ("check", piece, "--against", scores, "-o", output / "check.html"),
        ("patterns", scores, "--jobs", 1, "-o", output / "p.json", "-o", output / "p.txt"),
        ("analyse", piece, "--picture", "range", "-o", output / "a.svg", "-o", output / "a.pdf"),
    ]:
        result = run(*command)
        assert result.code == 0, result.err
    assert find_leaks(output, 19) == []


def test_a_leaking_style_opens_intact_and_is_saved_again_without_the_leak(scores):
    old, new = scores.parent / "old.style", scores.parent / "new.style"
    style = write_leaking_style(scores, old)
    opened = cf.save_style(old, new, methods="racchman")
    assert opened.skipped == style.skipped and PRIVATE_FILE in opened.skipped[0]
    assert not contains_private_text(new.read_bytes())
    for each in (opened, cf.learn(new)):
        assert (each.name, each.pieces) == (style.name, style.pieces)
        assert each.models.keys() == style.models.keys()


def test_the_studio_lists_skipped_uploads_without_storing_them(scores):
    studio = Studio(scores.parent / "out")
    files = [(str(path), path.read_bytes()) for path in scores.iterdir()]
    name = studio.shelf.add("style", "Class", files, None)
    assert PRIVATE_FILE in studio.shelf.get(name).skipped[0]
    studio.compose(Compose(style=name, method="racchman", length=2, seed=1))
    write_leaking_style(scores, old := scores.parent / "old.style")
    studio.shelf.add("style", "Old", [("old.style", old.read_bytes())], None)
    assert find_leaks(studio.folder, 6) == []


def test_a_study_records_outside_paths_by_their_last_component(tmp_path):
    directory = tmp_path / PRIVATE_DIRECTORY
    recipe = small_recipe(directory, "cat")
    text = recipe.read_text().replace('"tunes"', f'"{directory}/tunes"')
    text = text.replace("tune-4", f"{directory}/tunes/tune-4.musicxml")
    recipe.write_text(text.replace("tune-5", f"../{PRIVATE_DIRECTORY}/tunes/tune-5"))
    study = new_study(recipe, tmp_path / "study")
    assert study.recipe["style"] == "tunes"
    assert [source["scores"][0] for source in study.recipe["sources"][1:]] == [
        "tune-4.musicxml",
        "tune-5",
    ]
    assert find_leaks(tmp_path / "study", 10) == []
