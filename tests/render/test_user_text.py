"""Control characters, markup and file names that are not UTF-8, in every kind of output."""

import io
import sys
from dataclasses import replace
from pathlib import Path

import mido
import pytest
from lxml import etree, html
from pypdf import PdfReader
from random_scores import random_score
from studio import Client, waltzes

import contrafact as cf
from contrafact.api.writing import encode
from contrafact.render.marks import Mark
from contrafact.score import Marking, Part
from contrafact.study.building import new_study
from contrafact.study.manifest import open_study
from contrafact.web.studio.app import studio_app

from browser import serving
from helpers import run

RAW_TEXT, SHOWN_TEXT = "a\x01b\udce9c\uffff<u>&$x^{$", "a b c <u>&$x^{$"
RAW_NAME, SHOWN_NAME = "caf\udce9s\x1bx", "caf s x"

needs_byte_names = pytest.mark.skipif(sys.platform != "linux", reason="file names must be Unicode")


@pytest.fixture(autouse=True)
def in_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build_score(text):
    """Return a score with `text` in every field that a user can set."""
    fields = ("title", "composer", "rights", "work", "name", "tempo_text")
    markings = tuple(
        Marking(kind, 0, text=text) for kind in ("words", "lyric", "chord", "rehearsal")
    )
    parts = (Part(name=text), Part(name=text))
    return replace(
        random_score(0, 4), parts=parts, markings=markings, **dict.fromkeys(fields, text)
    )


@pytest.mark.parametrize("suffix", [".musicxml", ".mxl", ".svg", ".png", ".pdf", ".html"])
def test_a_score_is_written_as_if_invalid_characters_were_spaces(suffix):
    raw, shown = (
        encode(build_score(text), suffix, marks=[Mark([0], "red", text)])
        for text in (RAW_TEXT, SHOWN_TEXT)
    )
    if suffix in (".musicxml", ".svg", ".html"):
        root = html.fromstring(raw) if suffix == ".html" else etree.fromstring(raw)
        assert SHOWN_TEXT in "".join(root.itertext())
        assert not root.xpath("//*[local-name()='u']")
    elif suffix == ".pdf":
        assert PdfReader(io.BytesIO(raw)).metadata.title == SHOWN_TEXT
    else:
        assert raw == shown


def test_midi_keeps_the_encodable_part_of_a_title():
    midi = mido.MidiFile(file=io.BytesIO(encode(build_score(RAW_TEXT), ".mid")), charset="utf-8")
    assert midi.tracks[0].name == RAW_TEXT.replace("\udce9", "?")


@pytest.mark.parametrize("suffix", [".svg", ".png", ".pdf"])
def test_a_plot_is_drawn_as_if_invalid_characters_were_spaces(suffix):
    raw, shown = (
        cf.analyse(build_score(text)).picture(suffix, ["range"]) for text in (RAW_TEXT, SHOWN_TEXT)
    )
    assert raw == shown
    if suffix == ".svg":
        assert etree.fromstring(raw).tag.endswith("svg")


@needs_byte_names
@pytest.mark.parametrize("command", ["analyse --picture range -o", "patterns --roll"])
def test_an_untitled_score_is_plotted_under_its_file_name(command):
    for index, name in enumerate((RAW_NAME, SHOWN_NAME)):
        cf.write(random_score(0, 4), f"{name}.csv")
        assert run(*command.split(), f"{index}.png", f"{name}.csv").code == 0
    assert Path("0.png").read_bytes() == Path("1.png").read_bytes()


@needs_byte_names
def test_a_study_names_its_style_and_pieces():
    for seed in range(3):
        cf.write(random_score(seed, 2), f"{RAW_NAME}/{RAW_NAME}{seed}.musicxml")
    cf.write(random_score(9, 2), "other.musicxml")
    cf.save_style(RAW_NAME, "a.style", methods="racchman")
    Path("a.toml").write_text(
        'design = "cat"\nstyle = "a.style"\nwarm_up = false\nexamples = []\n'
        'sound = {length = 3, tempo = 600}\nsources = [{name = "Real", count = 3}, '
        '{name = "Other", category = "human", scores = ["other.musicxml"]}]\n'
    )
    new_study(Path("a.toml"), Path("study"))
    study = open_study(Path("study"))
    assert study.genre == SHOWN_NAME
    expected = {"other", *(f"{SHOWN_NAME}{seed}" for seed in range(3))}
    assert {stimulus.piece for stimulus in study.stimuli} == expected


@needs_byte_names
def test_a_report_is_titled_by_its_file_name():
    ratings = "listener,stimulus,source,style\n1,a,x,3\n1,b,y,4\n2,a,x,2\n2,b,y,5\n"
    Path(f"{RAW_NAME}.csv").write_text(ratings)
    assert run("study", "report", f"{RAW_NAME}.csv", "-o", "report.html").code == 0
    assert SHOWN_NAME in html.parse("report.html").findtext(".//title")


@needs_byte_names
def test_the_studio_shows_its_directory():
    with serving(studio_app(Path(RAW_NAME), 1)) as url, Client(url) as client:
        assert client.get("studio").json()["folder"].endswith(SHOWN_NAME)
        uploaded = client.upload("score", "Waltz", waltzes(1))["result"]["id"]
        take = client.post("takes", json={"collection": uploaded, "piece": "waltz 1"}).json()
        assert SHOWN_NAME in client.take(take["number"])["command"]
