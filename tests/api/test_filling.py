"""Each job of `fill`, from Python and the command line."""

import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import contrafact as cf
from contrafact.analysis.faults import PARALLELS, find_faults
from contrafact.analysis.separation import is_single_line
from contrafact.score import Marking, Part
from contrafact.score.lines import melody

from helpers import lines_of, rows_of, run

TUNE = "D5:3/4 E5:1/4 F#5:1 A5 G5:3/2 F#5:1/2 E5:1 C#5:3/4 D5:1/4 E5:1 G5 F#5:2 D5:1"
CLOSE = "B4:3/4 C#5:1/4 D5:1 G5 F#5:3/2 E5:1/2 D5:1 E5:1/2 F#5 E5:1 C#5 D5:3"
HYMN = "G4 A4 B4 C5 B4 A4 G4 B4 C5 B4 A4 A4 G4:4"
SUBJECT = "D4:4 A4:3 A4:1 G4:2 F4 G4 A4:4"


def waltz(*lines, **fields):
    return lines_of(*lines, metre="3/4", signature=2, **fields)


def bars_of(score, first, last, part=None):
    return [row for row in rows_of(score.excerpt(first, last)) if part in (None, row[3])]


@pytest.fixture(scope="module")
def dance(mazurkas):
    return cf.fill(mazurkas, waltz(f"{TUNE} {CLOSE}"), seed=1).score


def test_a_tune_is_accompanied_down_to_its_tonic(mazurkas):
    tune = waltz(f"{TUNE} {CLOSE}")
    for piece in cf.fill_many(mazurkas, tune, count=3, seed=1):
        score = piece.score
        assert bars_of(score, 1, 8, 0) == rows_of(tune)
        assert all(bars_of(score, bar, bar, 1) for bar in range(1, 9))
        assert score.excerpt(8, 8).notes.midi.min() % 12 == 2
        assert score.parts[1].joined


def test_chord_symbols_fix_the_harmony(mazurkas):
    symbols = tuple(
        Marking("chord", 3 * bar, text=text) for bar, text in enumerate(["Bm", "G"] * 2)
    )
    piece = cf.fill(mazurkas, waltz("D5:3 D5 D5 D5", markings=symbols, partial=True), seed=1)
    assert [step.text for step in piece.plan if step.kind == "chord"] in (
        ["vi", "IV"] * 2,
        ["i", "VI"] * 2,
        ["iii", "I"] * 2,
    )
    assert piece.score.marked("chord")


def test_an_accompaniment_gets_a_tune_above_it(mazurkas):
    chords = waltz("D2 F#3+A3+D4 F#3+A3+D4 A2 G3+A3+C#4 G3+A3+C#4 " * 2 + "D2 F#3+A3+D4:2")
    score = cf.fill(mazurkas, chords, seed=1).score
    assert [row[:3] for row in bars_of(score, 1, 5, 1)] == [row[:3] for row in rows_of(chords)]
    assert np.median(melody(score).midi) > 62
    assert melody(score).part.max() == 0


def test_empty_bars_are_filled_and_nothing_else(mazurkas, dance):
    bar = dance.bars.index_at(dance.notes.onset)
    sketch = dance.with_notes(dance.notes[~np.isin(bar, (2, 3))])
    score = cf.fill(mazurkas, sketch, seed=1).score
    assert set(rows_of(sketch)) < set(rows_of(score))
    assert all(bars_of(score, bar, bar, part) for bar in (3, 4) for part in (0, 1))
    assert all(6 <= row[0] < 12 for row in set(rows_of(score)) - set(rows_of(sketch)))


def test_redone_bars_are_new_even_in_a_composed_piece(mazurkas):
    score = cf.compose(mazurkas, "chopin-mazurkas/mazurka07-1", bars="1-8", seed=1).score
    pieces = list(cf.fill_many(mazurkas, score, redo_bars="3-4", redo_parts=1, count=4, seed=1))
    versions = [bars_of(other, 3, 4, 0) for other in (score, *(piece.score for piece in pieces))]
    assert all(one != other for one, other in combinations(versions, 2))
    again = cf.fill(mazurkas, score, redo_bars=range(3, 5), redo_parts=[1], seed=pieces[2].seed)
    assert again.score == pieces[2].score
    assert all(6 <= source.start < 12 for source in again.sources)


@pytest.mark.parametrize("style", ["mazurkas", "chorales"])
def test_repeats_are_redone_alike(style, request):
    learned = request.getfixturevalue(style)
    tune = waltz(f"{TUNE} {CLOSE}").transposed(-7, -4)
    once = cf.fill(learned, tune, seed=1).score
    twice = replace(
        once,
        notes=once.notes.join([once.notes, once.notes.shifted(once.end, 5, 3)]),
        bars=once.bars.join([once.bars, once.bars.replace(start=once.bars.start + once.end)]),
    ).renumbered()
    alone = cf.fill(learned, twice, redo_bars=(11, 13), seed=1).score
    assert bars_of(alone, 1, 8) == bars_of(twice, 1, 8)
    score = cf.fill(learned, twice, redo_bars=(11, 13), redo_repeats=True, seed=1).score
    assert bars_of(score, 3, 5) != bars_of(twice, 3, 5)
    assert bars_of(score.transposed(5, 3), 1, 8) == bars_of(score, 9, 16)


def test_a_lone_line_goes_on_alone_recalls_its_opening_and_closes(mazurkas):
    score = cf.fill(mazurkas, waltz(TUNE), extend=4, seed=1).score
    assert (score.bar_count, len(score.parts)) == (8, 1)
    assert is_single_line(score.notes)
    assert [row[:2] for row in bars_of(score, 5, 6)] == [row[:2] for row in bars_of(score, 1, 2)]
    assert score.notes.midi[-1] % 12 == 2


def test_variations_differ_and_grow_busier(mazurkas):
    ground = lines_of("D3:3 C3 Bb2 A2", metre="3/4", signature=-1)
    scores = [cf.fill(mazurkas, ground, variations=3, seed=seed).score for seed in range(4)]
    score = scores[0]
    statements = [(first, first + 3) for first in (1, 5, 9)]
    assert all(bars_of(score, *bars, 1) == bars_of(score, 1, 4, 1) for bars in statements)
    tunes = [bars_of(score, *bars, 0) for bars in statements]
    assert tunes[0] != tunes[1] != tunes[2]
    notes = [sum(len(melody(one.excerpt(*bars))) for one in scores) for bars in statements]
    assert notes[0] < notes[1] < notes[2]


@pytest.mark.parametrize(
    ("octaves", "given", "part"), [(0, None, 0), (-2, None, 3), (-1, "tenor", 2), (0, 2, 1)]
)
def test_a_line_takes_its_place_among_four_voices(chorales, octaves, given, part):
    line = lines_of(HYMN, signature=1).transposed(12 * octaves, 7 * octaves)
    score = cf.fill(chorales, line, given=given, seed=1).score
    assert [staff.name for staff in score.parts] == ["Soprano", "Alto", "Tenor", "Bass"]
    assert [row[:3] for row in bars_of(score, 1, 4, part)] == [row[:3] for row in rows_of(line)]
    assert not find_faults(score, PARALLELS)


def test_faults_among_the_given_notes_stay(chorales):
    fifths = lines_of("G4 A4 B4 A4 G4:4", "C3 D3 E3 D3 C3:4")
    score = cf.fill(chorales, fifths, voices=4, seed=1).score
    assert set(score.notes.part) == {0, 1, 2, 3}
    assert [row[2] for row in bars_of(score, 1, 2, 3)] == ["C3", "D3", "E3", "D3", "C3"]


def test_a_cantus_keeps_its_rests(motets):
    cantus = lines_of("D4:4 F4 E4 r r G4 F4 E4 D4", metre="2/2")
    score = cf.fill(motets, cantus, voices=4, given="tenor", seed=1).score
    assert [row[:3] for row in bars_of(score, 1, 9, 2)] == [row[:3] for row in rows_of(cantus)]
    assert bars_of(score, 4, 5)


def test_voices_enter_in_turn_with_a_tonal_answer_and_the_words(motets):
    subject = lines_of(SUBJECT, metre="4/2", markings=(Marking("lyric", 0, text="Ky-"),))
    score = cf.fill(motets, subject, imitate=True, voices=4, given=2, seed=1).score
    voices = [[row for row in rows_of(score) if row[3] == part] for part in range(4)]
    assert [" ".join(row[2] for row in voice[:5]) for voice in voices] == [
        "A4 D5 D5 C5 B4",
        "D4 A4 A4 G4 F4",
        "A3 D4 D4 C4 B3",
        "D3 A3 A3 G3 F3",
    ]
    assert voices[1][0][0] < voices[0][0][0] < voices[2][0][0] < voices[3][0][0]
    assert sorted(mark.part for mark in score.marked("lyric")) == [0, 1, 2, 3]
    assert voices[3][-1][2][0] == "D"


def test_a_template_gives_the_entries(motets):
    template = lines_of(
        "G4:4 A4:2 B4 C5 B4 A4:4 G4:16",
        "r:16 G3:4 A3:2 B3 C4 B3 A3:4 G3:16",
        "r:36 C3:4 D3:2 E3 F3 E3 D3:4 C3:4",
        metre="4/2",
    )
    piece = cf.fill(motets, lines_of(SUBJECT, metre="4/2"), template=template, given=1, seed=1)
    (entries, *_) = piece.form.repeats
    assert [(span.part, span.start, span.steps % 7) for span in entries] == [
        (0, 0, 0),
        (1, 16, 0),
        (2, 36, 3),
    ]


@pytest.mark.parametrize(
    ("line", "metre", "options", "message"),
    [
        (HYMN, "4/4", {"redo_bars": "3-9"}, "no bars 3-9. Its bars run from 1 to 4"),
        (HYMN, "4/4", {"redo_bars": []}, "names no bars"),
        (HYMN, "4/4", {"redo_bars": 2.5}, "not a range of bars"),
        (HYMN, "4/4", {"redo_parts": "2"}, "no part '2'"),
        (HYMN, "4/4", {"redo_repeats": True}, "Add --redo-bars"),
        (HYMN, "4/4", {"extend": -1}, "--extend takes"),
        (HYMN, "4/4", {"variations": 2000}, "past the limit"),
        (HYMN, "4/4", {"variations": 2, "imitate": True}, "separate jobs"),
        (HYMN, "4/4", {"imitate": True, "extend": 1}, "Ask for --extend"),
        (HYMN, "4/4", {"given": "descant"}, "--given takes"),
        (HYMN, "4/4", {"given": "bass"}, "G4 to C5, which is too high for the Bass"),
        (HYMN, "4/4", {"voices": 9}, "from 2 to 8"),
        (HYMN, "4/4", {"method": "racchman"}, "cannot fill"),
        (HYMN, "4/4", {"form": "A8"}, "no --form"),
        (HYMN, "5/4", {}, "no other pieces in 5/4"),
        ("C7 D7 E7 C7", "4/4", {}, "too high for the Soprano"),
    ],
)
def test_an_impossible_request_says_why(chorales, line, metre, options, message):
    with pytest.raises(cf.ContrafactError, match=message):
        cf.fill(chorales, lines_of(line, metre=metre), **options)


def test_a_finished_score_has_nothing_to_fill(mazurkas, dance):
    with pytest.raises(cf.ContrafactError, match="no empty bars or parts"):
        cf.fill(mazurkas, dance)
    with pytest.raises(cf.ContrafactError, match="needs the method voices"):
        cf.fill(mazurkas, dance, voices=4)


def test_the_command_keeps_the_words_and_signs_of_a_musicxml_file(tmp_path):
    words = [Marking("lyric", beat, text=f"word{beat}") for beat in range(12)]
    signs = [Marking("dynamic", 0, text="p"), Marking("fermata", 12)]
    song = lines_of(HYMN, signature=1, title="Évening", markings=(*words, *signs))
    cf.write(replace(song, parts=(Part("Cantor"),)), tmp_path / "song.musicxml")
    options = "--redo-bars", 2, "--voices", 4, "--count", 2, "--seed", 1, "--jobs", 1, "--json"
    result = run(
        "fill", "bach-chorales", tmp_path / "song.musicxml", *options, "-o", tmp_path / "a.musicxml"
    )
    assert result.code == 0, result.err
    first, second = (cf.read(piece["files"][0]) for piece in json.loads(result.out)["pieces"])
    assert first.notes != second.notes
    assert (first.title, first.parts[0].name, len(first.parts)) == ("Évening", "Cantor", 4)
    assert [mark.text[4:] for mark in first.marked("lyric")] == [*"012389", "10", "11"]
    assert [mark.text for mark in first.marked("dynamic")] == ["p"]


@pytest.mark.parametrize(("last", "inner"), [(7, False), (3, True)])
def test_redone_bars_get_a_slur_unless_one_still_passes_over_them(mazurkas, dance, last, inner):
    tune = melody(dance)
    end = int(tune.onset[tune.onset < dance.bars.end[last - 1]][-1])
    slur = Marking("slur", 0, voice=int(tune.voice[0]), length=end)
    piece = cf.fill(mazurkas, replace(dance, markings=(slur,)), redo_bars="5-6", seed=1)
    assert (len(piece.score.marked("slur")) > 1) == inner
