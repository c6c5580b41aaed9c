import subprocess
import sys
import unicodedata

import pytest
from random_scores import random_score

import contrafact as cf
from contrafact.corpus import folders
from contrafact.support.progress import collecting_notices

from helpers import rows_of, run

FILES = ["B.MID", unicodedata.normalize("NFD", "Étude.musicxml"), "a.csv", "sub/a.mxl"]
TUNES = "X:1\nM:3/4\nL:1/4\nK:C\nCDE|G3|\n\nX:2\nM:3/4\nL:1/4\nK:G\nGAB|d3|\n"


@pytest.fixture
def folder(tmp_path, cache):
    folder = tmp_path / "my scores"
    for seed, name in enumerate(FILES):
        cf.write(random_score(seed, 4), folder / name)
    (folder / "book.abc").write_text(TUNES)
    for stray in ("notes.txt", ".hidden.krn", "._B.MID", "~$a.csv", "__MACOSX/a.csv", "B.mscz"):
        (folder / stray).parent.mkdir(exist_ok=True)
        (folder / stray).write_text("not music")
    (folder / "sub" / "loop").symlink_to(folder)
    return folder


def parsed_files(monkeypatch):
    """The names of the files that are parsed from now on."""
    names, parse = [], folders.parse_scores
    monkeypatch.setattr(
        folders,
        "parse_scores",
        lambda data, name, metre: names.append(name) or parse(data, name, metre),
    )
    return names


def test_a_folder_as_people_keep_them(folder):
    style = cf.learn(folder, metre="3/4")
    assert [piece.name for piece in style.pieces] == ["B", "a", "book-1", "book-2", "a-2", "Étude"]
    assert (style.name, style.skipped) == ("my scores", ())
    assert rows_of(style.piece(FILES[1])) == rows_of(random_score(1, 4))
    for piece in style.pieces:
        assert cf.read(folder / piece.name, metre="3/4").notes == piece.notes


def test_unreadable_files_are_named_and_counted_and_the_rest_are_learned(folder):
    (folder / "sub" / "torn.musicxml").write_text("<score-partwise><part")
    (folder / "gone.krn").symlink_to(folder / "nowhere")
    (folder / "song.sib").touch()
    result = run("learn", folder, "-o", folder / "mine.style", "--method", "racchman")
    assert result.code == 0
    for words in ("sub/torn.musicxml", "gone.krn", "2 files of my scores", "6 pieces", "song.sib"):
        assert words in result.err
    assert "B.mscz" not in result.err
    assert len(cf.learn(folder).skipped) == 2


def test_what_is_not_a_style_or_a_score_is_explained(folder, monkeypatch):
    (folder / "empty").mkdir()
    parsed = parsed_files(monkeypatch)
    for call, source, words in [
        (cf.learn, folder / "empty", "no score that can be read"),
        (cf.learn, "palestrna", "built-in styles are palestrina"),
        (cf.learn, folder / "notes.txt", "not a saved style"),
        (cf.learn, [], "at least one score"),
        (cf.learn, "", "not the name of a style"),
        (cf.read, folder, "is a folder"),
        (cf.read, folder / "missing.krn", "Cannot read .*missing.krn"),
        (cf.read, folder / "Etude", "nearest: Étude"),
        (cf.read, "bach-chorales/bwv66.7", "nearest: .*bwv66.6"),
    ]:
        with pytest.raises(cf.ContrafactError, match=words):
            call(source)
    assert parsed == []


def test_a_folder_named_like_a_built_in_style_is_reached_with_a_dot(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    folder.rename("palestrina")
    assert len(cf.learn("./palestrina")) == 6
    assert cf.read("./palestrina/B").name == "B"


def test_only_changed_files_are_parsed_again_and_notices_are_repeated(folder, monkeypatch):
    with collecting_notices() as first:
        before = cf.learn(folder)
    parsed = parsed_files(monkeypatch)
    with collecting_notices() as second:
        assert cf.learn(folder).pieces == before.pieces
    assert first == second != parsed == []
    (folder / "book.abc").write_text(TUNES.replace("CDE", "CDF"))
    assert cf.learn(folder).digest != before.digest
    assert parsed == ["book.abc"]


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:-300] + b"\x7f" + data[-299:]],
)
def test_a_damaged_cache_changes_nothing(folder, cache, damage):
    before = cf.learn(folder)
    works = before.works.tolist()
    for entry in filter(lambda path: path.is_file(), cache.rglob("*")):
        entry.write_bytes(damage(entry.read_bytes()))
    after = cf.learn(folder)
    assert (after.pieces, after.works.tolist()) == (before.pieces, works)


def test_a_cache_that_cannot_be_written_only_costs_time(folder, cache):
    cache.write_text("a file in the way")
    assert len(cf.learn(folder).works) == 6


def test_two_processes_share_an_empty_cache(folder, cache):
    line = [sys.executable, "-m", "contrafact", "styles", folder, "--json"]
    both = [subprocess.Popen(line, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    printed = [process.communicate()[0] for process in both]
    assert printed == [run("styles", folder, "--json").out] * 2
    assert "book-2" in printed[0]
    assert not list(cache.rglob("*.part"))
