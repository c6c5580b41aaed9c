import csv
import io
import random
import re
import runpy
import zipfile
from fractions import Fraction
from pathlib import Path

import pytest

import contrafact as cf
from contrafact.formats import limits
from contrafact.formats.reading import READABLE_SUFFIXES, parse_scores
from contrafact.score.pitch import parse_pitch

from helpers import lines_of, rows_of, run

HERE = Path(__file__).parent
CASES = sorted(path for path in (HERE / "cases").iterdir() if path.suffix != ".csv")
TEXT_CASES = [path for path in CASES if path.suffix != ".mid"]
FUZZING = runpy.run_path(str(HERE / "fuzzing.py"))


def read(data, name):
    return parse_scores(data, name)[0]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_files_that_other_readers_misread(path):
    def comparable(rows):
        pitch = (lambda name: parse_pitch(name)[0]) if path.suffix == ".mid" else str
        return sorted((Fraction(row[0]), Fraction(row[1]), pitch(row[2])) for row in rows)

    expected = list(csv.reader(path.with_suffix(".expected.csv").read_text().splitlines()))[1:]
    assert comparable(rows_of(cf.read(path))) == comparable(expected)


@pytest.mark.parametrize("path", TEXT_CASES, ids=lambda path: path.stem)
@pytest.mark.parametrize(
    ("newline", "encoding"), [("\r\n", "utf-8-sig"), ("\r", "utf-8"), ("\n", "utf-16")]
)
def test_line_ends_and_byte_order_marks_change_nothing(path, newline, encoding):
    text = path.read_text().replace("\n", newline)
    if encoding == "utf-16":
        text = text.replace("UTF-8", "UTF-16")
    assert read(text.encode(encoding), path.stem + path.suffix.upper()) == cf.read(path)


@pytest.mark.parametrize("suffix", READABLE_SUFFIXES)
@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf", bytes(range(256)) * 9, b"Dear Sir,\nNo.\n"])
def test_what_is_no_score_is_refused_by_name(suffix, data):
    with pytest.raises(cf.ContrafactError, match=rf"letter\{suffix}"):
        read(data, f"letter{suffix}")


@pytest.mark.parametrize("path", [p for p in CASES if p.suffix != ".abc"], ids=lambda p: p.stem)
def test_a_file_cut_short_is_refused(path):
    data = path.read_bytes()
    with pytest.raises(cf.ContrafactError, match=r"line \d|track \d"):
        read(data[: 2 * len(data) // 3], path.name)


@pytest.mark.parametrize(
    ("source", "suffix", "remedy"),
    [("kern_resplit.krn", ".xml", ".krn"), ("midi_32nds.mid", ".csv", ".mid"),
     ("xml_transposing.musicxml", ".krn", ".musicxml"),
     ("abc_accidental_carry.abc", ".mid", ".abc")],
)  # fmt: skip
def test_a_mislabelled_file_is_told_its_suffix(source, suffix, remedy):
    with pytest.raises(cf.ContrafactError, match=f"Rename it piece{remedy}"):
        read((HERE / "cases" / source).read_bytes(), f"piece{suffix}")


def test_an_unknown_suffix_lists_the_known_ones():
    with pytest.raises(cf.ContrafactError, match=r"\.musicxml"):
        read(b"x", "piece.sib")


def test_no_entity_is_resolved(tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("hidden words")
    text = (HERE / "cases" / "xml_transposing.musicxml").read_text().replace("Test", "&e;")
    nested = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    for entities in (
        f'<!ENTITY e SYSTEM "{secret.as_uri()}">',
        f'<!ENTITY % p SYSTEM "{secret.as_uri()}">%p;',
        f'<!ENTITY e0 "ha">{nested}<!ENTITY e "&e9;">',
    ):
        data = text.replace("?>", f"?><!DOCTYPE score-partwise [{entities}]>").encode()
        with pytest.raises(cf.ContrafactError) as error:
            read(data, "a.xml")
        assert "hidden words" not in str(error.value)


def test_a_zipped_score_is_found_with_or_without_a_container():
    data = (HERE / "cases" / "xml_transposing.musicxml").read_bytes()
    container = '<container><rootfiles><rootfile full-path="b/é.xml"/></rootfiles></container>'
    listed = {"a.xml": "<a/>", "META-INF/container.xml": container, "b/é.xml": data}
    for members in (listed, {"__MACOSX/._a.xml": "junk", "a.XML": data}):
        assert read(zipped(members), "a.mxl") == read(data, "a.xml")


def test_a_zip_bomb_is_not_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    bomb = zipped({"a.xml": b" " * 100_000})
    with pytest.raises(cf.ContrafactError, match="limit of 1,000 bytes unpacked"):
        read(bomb, "a.mxl")
    lying = bomb.replace((100_000).to_bytes(4, "little"), (10).to_bytes(4, "little"))
    with pytest.raises(cf.ContrafactError, match="damaged zip"):
        read(lying, "a.mxl")
    with pytest.raises(cf.ContrafactError, match="deflate"):
        read(zipped({"a.xml": b" "}, zipfile.ZIP_BZIP2), "a.mxl")


@pytest.mark.parametrize("suffix", [".musicxml", ".mid", ".csv"])
@pytest.mark.parametrize(
    "limit", ["FILE_BYTES", "NOTES", "BARS", "CROTCHETS", "PARTS", "RESOLUTION", "SOUNDING"]
)
def test_each_limit_is_enforced(suffix, limit, monkeypatch, tmp_path):
    path = tmp_path / f"a{suffix}"
    cf.write(lines_of("C5:1/2 D5 E5:3 F5:4 G5", "C3:4 F3 C3"), path)
    assert len(cf.read(path).notes) == 8
    monkeypatch.setattr(limits, f"MAX_{limit}", 1)
    with pytest.raises(cf.ContrafactError, match="limit of 1 "):
        read(path.read_bytes(), path.name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.abc", "K:C\nC Z9999 Z9999 Z9999"),
        ("a.abc", "K:C\nC,,,,,,,"),
        ("a.krn", "**kern\n1%99999c\n*-"),
        ("a.krn", "**kern\n4cccccccccc\n*-"),
        ("a.csv", "onset,duration,pitch\n999999999,1,C4"),
        ("a.csv", "onset,duration,pitch\n1/999983,1/999979,C4"),
    ],
)
def test_a_small_file_cannot_ask_for_a_huge_score(name, text):
    with pytest.raises(cf.ContrafactError, match=r"limit|C-1 to G9"):
        read(text.encode(), name)


@pytest.mark.parametrize("suffix", [".musicxml", ".mxl", ".mid", ".csv", ".abc", ".krn"])
def test_damaged_files_raise_only_our_error(suffix, tmp_path):
    tune = HERE / "samples" / "air.abc"
    paths = [path for path in [*CASES, tune] if path.suffix == suffix]
    if suffix not in (".abc", ".krn"):
        paths.append(tmp_path / f"air{suffix}")
        cf.write(cf.read(tune), paths[-1])
    for seed in range(300):
        data = FUZZING["damaged"](paths[seed % len(paths)].read_bytes(), random.Random(seed))
        FUZZING["read_or_refuse"](data, f"{seed}{suffix}")


RESTS = {
    "rests.abc": "X:1\nM:3/4\nL:1/4\nK:G\nz3 | z3 |\n",
    "rests.krn": "**kern\n*M3/4\n=1\n2.r\n=2\n2.r\n*-\n",
}


@pytest.mark.parametrize("name", RESTS)
def test_a_score_of_rests_is_read_and_converted(tmp_path, name):
    (tmp_path / name).write_text(RESTS[name])
    assert run("convert", tmp_path / name, tmp_path / "again.musicxml").code == 0
    score = cf.read(tmp_path / "again.musicxml")
    assert (len(score.notes), score.bar_count, str(score.metre)) == (0, 2, "3/4")


@pytest.mark.parametrize(
    "line",
    [
        "analyse rests.abc",
        "check rests.abc",
        "check tune.abc --against tune.abc --template rests.abc",
        "learn rests.abc -o rests.style",
        "compose tune.abc --template rests.abc -o new.mid",
        "fill tune.abc rests.abc --extend 2 -o new.mid",
    ],
)
def test_a_score_of_rests_is_refused_where_notes_are_needed(tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rests.abc").write_text(RESTS["rests.abc"])
    (tmp_path / "tune.abc").write_text("X:1\nM:3/4\nL:1/4\nK:G\nGAB | G3 |\n")
    result = run(*line.split())
    assert result.code == 1
    assert re.search(r"rests\S* has no (pitched )?notes", result.err)
