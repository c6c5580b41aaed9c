"""`write` and `convert`: every format, and what happens to files that are already there."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import contrafact as cf
from contrafact.api.writing import WRITABLE_SUFFIXES, encode
from contrafact.score import Notes

from helpers import lines_of, rows_of, run

SCORE = lines_of("G4 C5:1/3 D5 E5 F#5:2", "r C3+G3:3", metre="3/4", start=-1, tempo=160)


@pytest.fixture
def source(tmp_path):
    cf.write(SCORE, tmp_path / "in.musicxml")
    return tmp_path / "in.musicxml"


def test_every_format_is_the_same_from_another_process(source):
    outputs = [source.with_name(f"out{suffix}") for suffix in WRITABLE_SUFFIXES]
    line = [sys.executable, "-m", "contrafact", "convert", source, *outputs]
    subprocess.run(line, check=True, env=os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"})
    score = cf.read(source)
    assert [path.name for path in outputs if path.read_bytes() != encode(score, path.suffix)] == []


@pytest.mark.parametrize("name", ["out.XML", "new folder/é.mxl", "out.csv"])
def test_converted_files_read_back(source, name):
    assert run("convert", source, source.parent / name).code == 0
    assert rows_of(cf.read(source.parent / name, metre="3/4")) == rows_of(SCORE)


@pytest.mark.parametrize(
    ("suffix", "opening"),
    [(".xml", b"<?xml"), (".mid", b"MThd"), (".svg", b"<svg"), (".html", b"<!DOCTYPE")],
)
def test_a_score_of_rests_can_be_written(suffix, opening):
    assert encode(SCORE.with_notes(Notes.from_rows([])), suffix).startswith(opening)


def test_a_file_is_replaced_only_with_force(source):
    target = source.with_suffix(".mid")
    target.write_text("mine")
    refused = run("convert", source, target)
    assert (refused.code, target.read_text()) == (1, "mine")
    assert "--force" in refused.err
    assert run("convert", source, "-o", target, "--force").code == 0
    assert target.read_bytes().startswith(b"MThd")


def test_an_interrupted_write_leaves_the_old_file_whole(source, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = source.read_bytes()
    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        cf.write(lines_of("C4"), source, force=True)
    assert source.read_bytes() == before
    assert list(source.parent.iterdir()) == [source]


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["b.docx"], ".musicxml"),
        (["a.mid"], "twice"),
        (["b.pdf", "--paper", "a9"], "letter"),
        (["b.png", "--width", "0"], "240"),
        (["b.wav", "--soundfont", "none.sf2"], "none.sf2"),
    ],
)
def test_nothing_is_written_if_one_output_cannot_be(source, monkeypatch, arguments, remedy):
    monkeypatch.chdir(source.parent)
    result = run("convert", source, "a.mid", *arguments)
    assert result.code != 0
    assert remedy in result.err
    assert list(source.parent.iterdir()) == [source]


def test_mistakes_in_python_are_named(tmp_path):
    with pytest.raises(cf.ContrafactError, match="score or a composition"):
        cf.write("piece.krn", tmp_path / "out.mid")
    with pytest.raises(cf.ContrafactError, match="'widht'"):
        cf.write(SCORE, tmp_path / "out.png", widht=300)
