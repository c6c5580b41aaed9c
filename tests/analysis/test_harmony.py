from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import contrafact as cf
from contrafact.analysis import chords as c
from contrafact.analysis import harmony as model
from contrafact.analysis.harmony import analyse_harmony
from contrafact.analysis.keys import home_key
from contrafact.analysis.phrases import CADENCES, find_phrases
from contrafact.score import Key, Marking
from contrafact.score.pitch import class_name, pitch_name, spell_near

from helpers import DATA, lines_of, needs_data, score_of

TONIC, SUBDOMINANT = "C3+G3+E4+C5", "F3+A3+F4+C5"
DOMINANT, SEVENTH = "G2+G3+D4+B4", "G2+F3+D4+B4"
OPENING = f"{TONIC}:2 {SEVENTH} {TONIC} {SUBDOMINANT}"
REEL = "D4:1/2 F#4 A4 F#4 D5 A4 F#4 A4 G4 B4 D5 B4 G5 D5 B4 D5 C#5 E5 A5 E5 G5 E5 C#5 E5 D5:4"


def numerals(score):
    harmony = analyse_harmony(score)
    return [harmony.numeral(beat) for beat in range(len(harmony))]


@pytest.mark.parametrize(
    ("key", "root", "quality", "bass", "name"),
    [
        ("B minor", 6, c.DOMINANT_7, None, "V7"),
        ("C major", 1, c.DOMINANT_7, 5, "V65"),
        ("C major", 1, c.DOMINANT_7, 0, "V7"),
        ("C major", 2, c.MAJOR, 6, "V6/V"),
        ("C major", 0, c.DOMINANT_7, -2, "V2/IV"),
        ("C major", -4, c.MAJOR, None, "bVI"),
        ("C major", 6, c.DIMINISHED_7, None, "viio7/V"),
        ("C major", 1, c.MAJOR_64, 1, "V(64)"),
        ("C minor", -4, c.MAJOR, None, "VI"),
        ("C minor", -2, c.DOMINANT_7, None, "V7/III"),
        ("C minor", -5, c.MAJOR, -1, "bII6"),
        ("C minor", 2, c.HALF_DIMINISHED_7, -1, "iiø65"),
        ("C minor", 5, c.DIMINISHED_7, 2, "viio65"),
        ("C minor", 6, c.GERMAN, -4, "Ger"),
        ("Db major", 7, c.MAJOR, None, "I"),
    ],
)
def test_numerals(key, root, quality, bass, name):
    assert c.numeral(Key.parse(key), root, quality, bass) == name


def test_a_foreign_chord_is_named_through_the_passing_key():
    assert c.numeral(Key(5), 3, c.MINOR, 0, passing=Key(1)) == "ii6/bVI"


def test_a_textbook_progression():
    score = lines_of(
        f"{TONIC} A2+A3+E4+C5 F3+A3+D4+D5 F#3+A3+D4+C5 G3+G4+E4+C5 {SEVENTH} {TONIC}:2"
    )
    assert numerals(score) == ["I", "vi", "ii6", "V65/V", "V(64)", "V7", "I", "I"]
    assert home_key(score) == Key(0, "major")


def test_running_notes_and_a_broken_bass_do_not_change_the_chord():
    score = lines_of(
        "C5:1/2 D5 E5 F5 G5 F5 E5 C5 D5 C5 B4 C5 D5 E5 F5 D5 E5:2 C5",
        "C3:1/2 G3 E3 G3 C3 G3 E3 G3 B2 G3 D3 G3 B2 G3 F3 G3 C3 G3 E3 G3 C3:2",
    )
    assert numerals(score) == ["I"] * 4 + ["V65"] * 4 + ["I"] * 4


def test_a_waltz_bass_rings_under_its_afterbeats():
    bars = ["A2 E3+A3+C4 E3+A3+C4", "E2 G#3+D4+E4 G#3+D4+E4", "A2 E3+A3+C4 E3+A3+C4"]
    score = lines_of("E5:3 B4 A4", " ".join(bars), metre="3/4")
    assert numerals(score) == ["i"] * 3 + ["V7"] * 3 + ["i"] * 3


def test_a_lone_tune_implies_chords_in_root_position():
    assert numerals(lines_of(REEL)) == ["I"] * 4 + ["IV"] * 4 + ["V7"] * 4 + ["I"] * 4


def test_a_modulation_is_found_and_a_tonicisation_is_not_one():
    home = f"{OPENING} D3+F#3+A4+C5 {DOMINANT} {SEVENTH} {TONIC} "
    away = "Eb3+G3+Bb4 Ab2+Eb4+C5 Bb2+Ab3+D4+F4 Eb3+G3+Eb4 " * 4
    harmony = analyse_harmony(lines_of(home + away + home))
    assert [str(harmony.key(beat)) for beat in (0, 9, 32, 60)] == [
        "C major", "C major", "Eb major", "C major",
    ]  # fmt: skip


@pytest.mark.parametrize("shift", [-6, -3, 4, 6])
def test_transposing_a_score_transposes_its_analysis(shift):
    score = cf.read("bach-chorales/bwv269")
    plain, moved = analyse_harmony(score), analyse_harmony(score.moved_by_fifths(shift - 1))
    assert (moved.root - plain.root == shift - 1).all()
    assert (moved.tonic - plain.tonic == shift - 1).all()


def test_misspelt_notes_keep_their_harmony():
    score = cf.read("bach-chorales/bwv66.6")
    flats = score.with_notes(score.notes.replace(step=spell_near(score.notes.midi, -1)))
    assert np.mean((analyse_harmony(flats).root - analyse_harmony(score).root) % 12 == 0) > 0.9


def test_windows_do_not_show_in_a_long_score(monkeypatch):
    score = cf.read("palestrina/Benedictus_19_a")
    whole = numerals(score)
    monkeypatch.setattr(model, "_WINDOW_BEATS", 30)
    assert numerals(score) == whole


def test_a_stated_key_stands_unless_the_whole_piece_denies_it():
    score = lines_of(REEL)
    assert home_key(replace(score, key=Key(2, "mixolydian"))) == Key(2, "mixolydian")
    assert home_key(replace(score, key=Key(1), partial=True)) == Key(1)
    assert home_key(replace(score, key=Key(1))) == Key(2)


@pytest.mark.parametrize(
    ("close", "cadence"),
    [
        (f"{SEVENTH}:4 {TONIC}", "perfect authentic"),
        ("G2+F3+B3+D5:4 C3+G3+C4+E5", "imperfect authentic"),
        (f"F3+A3+D4+D5:4 {DOMINANT}", "half"),
        (f"{SUBDOMINANT}:4 {TONIC}", "plagal"),
        (f"{SEVENTH}:4 A2+E3+C4+C5", "deceptive"),
    ],
)
def test_cadences(close, cadence):
    (phrase,) = find_phrases(lines_of(f"{OPENING} {close}", partial=True))
    assert (phrase.cadence, phrase.arrival) == (cadence, 12)


def test_a_phrygian_cadence():
    chords = "A2+A3+E4+C5:2 E3+G#3+E4+B4 A2+A3+E4+C5:4 F3+A3+F4+D5 E3+B3+G#4+E5"
    assert find_phrases(lines_of(chords, partial=True))[-1].cadence == "phrygian"


def test_a_period_is_two_phrases():
    score = lines_of(f"{OPENING} F3+A3+D4+D5:4 {DOMINANT} {OPENING} {SEVENTH}:4 {TONIC}")
    assert [phrase[:3] for phrase in find_phrases(score)] == [
        (0, 16, "half"),
        (16, 32, "perfect authentic"),
    ]


def test_the_lines_of_a_chorale_end_at_its_fermatas():
    score = cf.read("bach-chorales/bwv269")
    paused = sorted({score.bars.number_at(mark.onset) for mark in score.marked("fermata")})
    assert [score.bars.number_at(phrase.arrival) for phrase in find_phrases(score)] == paused


@given(
    st.lists(
        st.tuples(st.integers(-2, 60), st.integers(1, 12), st.integers(36, 90), st.integers(0, 1)),
        min_size=1,
        max_size=30,
    ),
    st.sampled_from(["2/4", "3/4", "6/8", "5/4", "4/2", "12/8"]),
)
def test_any_notes_get_a_chord_a_beat_and_phrases_end_to_end(notes, metre):
    rows = [(a / 2, b / 2, pitch_name(m, spell_near(m, 2)), part) for a, b, m, part in notes]
    score = score_of(rows, metre)
    score = replace(score, markings=(Marking("repeat-end", int(score.bars.end[0])),))
    assert np.array_equal(analyse_harmony(score).onset, score.beats())
    phrases = find_phrases(score)
    assert (phrases[0].start, phrases[-1].end) == (score.start, score.end)
    assert all(one.end == other.start for one, other in pairwise(phrases))
    assert all(p.start <= p.arrival < p.end and p.cadence in CADENCES for p in phrases)


@needs_data
def test_agreement_with_the_labels_of_the_steering_half():
    keys, roots = [], []
    for path in sorted((DATA / "harmony").glob("*.labels.csv"))[::2]:
        score = cf.read(str(path).replace("labels", "notes"), metre="3/4")
        harmony = analyse_harmony(score)
        rows = [line.split(",") for line in path.read_text().splitlines()[1:]]
        onsets = [Fraction(row[0]) * score.resolution for row in rows]
        for beat, after in enumerate(np.searchsorted(onsets, harmony.onset, side="right")):
            _, key, root, *_ = rows[max(after - 1, 0)]
            keys.append(str(harmony.key(beat)) == key)
            roots.append(class_name(harmony.root[beat]) == root)
    assert np.mean(keys) > 0.8
    assert np.mean(roots) > 0.87
