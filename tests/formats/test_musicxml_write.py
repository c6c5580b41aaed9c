"""MusicXML that is valid, adds up, and reads back."""

import io
import zipfile
from dataclasses import replace
from fractions import Fraction
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import contrafact as cf
from contrafact.formats.musicxml_write import compressed, musicxml_bytes
from contrafact.formats.notation.rhythm import VALUE_NAMES
from contrafact.formats.reading import parse_scores
from contrafact.score import Key, Marking, Part
from contrafact.score.model import common_resolution

from helpers import DATA, lines_of, needs_data, rows_of, score_of

CROTCHETS = {name: Fraction(2) ** power for power, name in VALUE_NAMES.items()}
PIANO = Part("Piano", "G2"), Part("Piano", "F4", joined=True)


@cache
def schema():
    return etree.XMLSchema(file=str(DATA / "formats" / "xsd" / "musicxml.xsd"))


def read_back(score):
    back = parse_scores(musicxml_bytes(score), "piece.musicxml")[0]
    return back.at_resolution(common_resolution(score, back))


def check_written(score):
    """Valid; values match durations; beams and tuplets close; the notes come back."""
    root = etree.fromstring(musicxml_bytes(score))
    schema().assertValid(root)
    divisions = int(root.findtext(".//divisions"))
    for note in root.xpath("//note[type and duration]"):
        value = CROTCHETS[note.findtext("type")] * (2 - Fraction(1, 2 ** len(note.findall("dot"))))
        actual, normal = (int(note.findtext(f".//{n}-notes", "1")) for n in ("actual", "normal"))
        assert value * normal / actual == Fraction(int(note.findtext("duration")), divisions)
    for measure in root.iter("measure"):
        beams = "".join(b.text[0] for b in measure.xpath("note[not(grace)]/beam[@number=1]"))
        assert beams.replace("c", "") == "be" * beams.count("b")
        tuplets = measure.xpath(".//tuplet/@type")
        assert tuplets == ["start", "stop"] * (len(tuplets) // 2)
    back = read_back(score)
    assert rows_of(back) == rows_of(score)
    return back


@st.composite
def tangles(draw):
    """Notes that overlap freely, on mixed grids, in any metre."""
    grids = draw(st.lists(st.sampled_from([1, 2, 3, 4, 5, 6, 7, 8, 12]), min_size=1, max_size=2))
    pitch = st.sampled_from(["C4", "C#4", "Db4", "E4", "F##4", "G4", "Bb4", "D5"])
    rows = []
    for _ in range(draw(st.integers(1, 14))):
        grid = draw(st.sampled_from(grids))
        onset, length = draw(st.integers(0, 9 * grid)), draw(st.integers(1, 5 * grid))
        voice = draw(st.integers(0, 1))
        rows.append((Fraction(onset, grid), Fraction(length, grid), draw(pitch), 0, voice))
    metres = ["4/4", "3/4", "2/2", "6/8", "3/8", "9/8", "5/4", "7/8", "4/2", "6/4", "12/16", "1/4"]
    return score_of(rows, draw(st.sampled_from(metres)), draw(st.integers(-3, 3)))


@needs_data
@settings(max_examples=150)
@given(tangles())
def test_any_notes_are_written_validly_and_read_back(score):
    check_written(score)


@needs_data
@pytest.mark.parametrize(
    "name",
    [
        "chopin-mazurkas/mazurka06-1",
        "chopin-mazurkas/mazurka17-3",
        "chopin-mazurkas/mazurka17-4",
        "mozart-sonatas/sonata12-2",
        "scarlatti-sonatas/L001K514",
        "palestrina/Benedictus_19_a",
        "bach-chorales/bwv66.6",
    ],
)
def test_real_pieces_come_back_with_their_bars_and_markings(name):
    score = cf.read(name)
    back = check_written(score)
    score = score.at_resolution(back.resolution)
    assert back.bars == score.bars
    assert {m._replace(voice=0) for m in score.markings} <= {
        m._replace(voice=0) for m in back.markings
    }


@needs_data
def test_every_kind_of_marking_comes_back():
    markings = (
        Marking("repeat-start", 0),
        Marking("slur", 0, length=2),
        Marking("dynamic", 0, text="mf"),
        Marking("lyric", 0, text="Ky-"),
        Marking("lyric", 0, text="O", number=1),
        Marking("chord", 0, text="F#m7/C#"),
        Marking("pedal", 0, part=1, length=4),
        Marking("lyric", 1, text="-ri-"),
        Marking("articulation", 1, text="staccato"),
        Marking("wedge", 1, text="crescendo", length=4),
        Marking("lyric", 2, text="-e"),
        Marking("ornament", 2, text="trill-mark"),
        Marking("grace", 3, text="eighth/", midi=66, step=31),
        Marking("words", 3, part=1, text="dolce & <piano>"),
        Marking("barline", 4, text="light-light"),
        Marking("rehearsal", 4, text="A"),
        Marking("ornament", 4, text="arpeggiate"),
        Marking("tempo", 4, number=72),
        Marking("dynamic", 5, text="sfffz"),
        Marking("clef", 5, part=1, text="G2"),
        Marking("fermata", 6),
        Marking("ending", 8, text="1", length=4),
        Marking("fermata", 10, part=1),
        Marking("repeat-end", 12, number=3),
        Marking("ending", 12, text="2", length=4),
    )
    score = lines_of(
        "C5 D5 E5 F5 E5+G5:4 D5 C5", "C3:4 G3 r C3", parts=PIANO, markings=markings, tempo=90.0
    )
    assert sorted(check_written(score).markings) == sorted(markings)


def test_headings_stay_text_and_come_back():
    words = {"title": "A <b> & ♭", "composer": "Dvořák", "rights": '© "me"', "work": "]]> 1"}
    score = lines_of("A4 B4 C5 A4", key=Key(3, "minor"), tempo=66.5, tempo_text="Lento", **words)
    back = read_back(score)
    for name in (*words, "key", "tempo", "tempo_text"):
        assert getattr(back, name) == getattr(score, name)
    assert read_back(replace(score, title="a\x00b\udc80c")).title == "a b c"


def test_voices_keep_their_numbers_even_where_they_cross():
    score = score_of([(0, 2, "E4", 0, 0), (0, 1, "C4", 0, 1), (1, 3, "G4", 0, 1), (2, 2, "E4")])
    assert read_back(score).notes == score.notes


def test_a_pickup_is_a_short_bar_and_the_end_a_final_barline():
    root = etree.fromstring(musicxml_bytes(lines_of("G4 C5:3", metre="3/4", start=-1)))
    first, last = root.iter("measure")
    assert (first.get("number"), first.get("implicit"), len(first.findall("note"))) == (
        "0",
        "yes",
        1,
    )
    assert last.findtext("barline/bar-style") == "light-heavy"


def test_a_piano_is_one_part_and_a_choir_is_bracketed():
    piano = etree.fromstring(musicxml_bytes(lines_of("C5", "C3", parts=PIANO)))
    assert (len(piano.findall("part")), piano.findtext(".//staves")) == (1, "2")
    choir = etree.fromstring(musicxml_bytes(lines_of("C5", "C3", parts=(Part("S"), Part("B")))))
    assert choir.xpath("//part-name/text()") == ["S", "B"]
    assert choir.findtext(".//group-symbol") == "bracket"


def test_music21_reads_the_same_notes(tmp_path):
    from music21 import converter

    score = lines_of("C5:1/3 D5 Eb5:4/3 F#5:3 G5:1", "C3+G3:3/2 r:1/2 Bb2:4", parts=PIANO)
    cf.write(score, tmp_path / "piece.mxl")
    parsed = converter.parse(tmp_path / "piece.mxl", forceSource=True).stripTies()
    rows = [
        (note.offset, note.quarterLength, pitch.nameWithOctave.replace("-", "b"), index)
        for index, part in enumerate(parsed.parts)
        for note in part.flatten().notes
        for pitch in note.pitches
    ]
    assert sorted(rows) == rows_of(score)


def test_a_compressed_file_opens_with_its_uncompressed_media_type():
    data = compressed(musicxml_bytes(lines_of("C4")))
    first = zipfile.ZipFile(io.BytesIO(data)).infolist()[0]
    assert (first.filename, first.compress_type) == ("mimetype", zipfile.ZIP_STORED)
    assert rows_of(parse_scores(data, "piece.mxl")[0]) == [(0, 1, "C4", 0)]


def test_a_pitch_below_notation_is_refused_with_its_bar():
    with pytest.raises(cf.ContrafactError, match="bar 2: B-1"):
        musicxml_bytes(lines_of("C4:4 B-1"))
