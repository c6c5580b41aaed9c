import pickle
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contrafact import ContrafactError
from contrafact.score import Key, Marking, Metre, Notes, Part, Score
from contrafact.score.building import Measure, assemble, regular_bars, tidied
from contrafact.score.lines import in_voices, melody, skyline
from contrafact.score.packing import pack, unpack
from contrafact.score.pitch import pitch_name, spell_near
from contrafact.score.slices import slice_notes
from contrafact.support.arrays import expand_ranges

from helpers import lines_of, rows_of

ROWS = st.lists(
    st.tuples(st.integers(-2, 35), st.integers(1, 9), st.integers(55, 70), st.integers(0, 1)),
    min_size=1,
    max_size=25,
)


def notes_of(rows):
    return Notes.from_rows((a, b, midi, spell_near(midi, 0), part, 0) for a, b, midi, part in rows)


def in_waltz_time(rows):
    """Eight bars and a pickup, at two ticks a crotchet."""
    return Score(notes_of(rows), regular_bars(Metre(3, 4), 2, -2, 48), 2, (Part(), Part()))


def measured(lengths, signs=()):
    """Measures of so many crotchets in 3/4, with repeat signs after the given ones."""
    starts = [0, *accumulate(lengths)]
    measures = [Measure(start, Metre(3, 4)) for start in starts[:-1]]
    marks = [Marking("repeat-end", starts[index + 1]) for index in signs]
    return assemble(
        Notes.of(np.arange(starts[-1]), 1, 60, 28), measures, starts[-1], 1, [Part()], marks
    )


@given(ROWS, st.randoms())
def test_notes_have_one_order_however_they_came(rows, random):
    notes, shuffled = notes_of(rows), notes_of(random.sample(rows, len(rows)))
    assert notes == shuffled
    assert hash(notes) == hash(shuffled)
    order = list(zip(notes.onset, notes.midi, strict=True))
    assert order == sorted(order)
    assert Notes.join([notes[notes.part == 1], notes[notes.part == 0]]) == notes


def test_tables_cannot_be_changed_even_after_a_journey():
    notes = notes_of([(0, 1, 60, 0)])
    for table in (notes, notes[:1], notes.shifted(1), pickle.loads(pickle.dumps(notes))):
        with pytest.raises(ValueError, match="read-only"):
            table.midi[0] = 61


@given(st.lists(st.tuples(st.integers(-5, 9), st.integers(-5, 9)), min_size=1))
def test_ranges_are_expanded(ranges):
    expanded = zip(*expand_ranges(*np.array(ranges).T), strict=True)
    assert list(expanded) == [(at, n) for at, span in enumerate(ranges) for n in range(*span)]


@given(ROWS, st.none() | st.sets(st.integers(-5, 50)))
def test_slices_hold_what_sounds_in_them(rows, cuts):
    notes = notes_of(rows)
    slices = slice_notes(notes, None if cuts is None else np.array(sorted(cuts), dtype=np.int64))
    times = sorted({*notes.onset, *notes.end} if cuts is None else cuts)
    by_pitch = sorted(range(len(notes)), key=lambda index: notes.midi[index])
    assert [slices.members[a:b].tolist() for a, b in pairwise(slices.first)] == [
        [index for index in by_pitch if notes.onset[index] < end and notes.end[index] > start]
        for start, end in pairwise(times)
    ]


@given(ROWS, st.integers(1, 8), st.integers(0, 7))
def test_an_excerpt_holds_what_sounds_in_its_bars_from_time_zero(rows, first, more):
    last = min(first + more, 8)
    excerpt = in_waltz_time(rows).excerpt(first, last)
    origin, end = 6 * (first - 1), 6 * last
    start = -2 if first == 1 else origin
    assert excerpt.notes == notes_of(
        (max(onset, start) - origin, min(onset + length, end) - max(onset, start), *rest)
        for onset, length, *rest in rows
        if onset < end and onset + length > start
    )
    assert (excerpt.start, excerpt.end) == (start - origin, end - origin)
    assert (excerpt.bar_count, excerpt.partial) == (last - first + 1, last < 8)


@pytest.mark.parametrize("span", [(0, 9), (9, 9), (5, 4), (-1, 3)])
def test_bars_that_are_not_there_are_refused(span):
    with pytest.raises(ContrafactError, match="from 1 to 8"):
        in_waltz_time([(0, 1, 60, 0)]).excerpt(*span)


def test_an_excerpt_takes_the_clef_and_tempo_in_force_and_drops_an_unfinished_slur():
    marks = (
        Marking("clef", 2, text="F4"),
        Marking("tempo", 4, number=80),
        Marking("repeat-end", 4),
        Marking("slur", 4, length=2),
        Marking("wedge", 6, text="crescendo", length=5),
        Marking("slur", 7, length=2),
    )
    excerpt = lines_of("C4 " * 12, markings=marks, tempo=120).excerpt(2, 2)
    assert (excerpt.parts[0].clef, excerpt.tempo) == ("F4", 80)
    assert [(m.kind, m.onset, m.length) for m in excerpt.markings] == [
        ("slur", 0, 2),
        ("wedge", 2, 2),
    ]


@pytest.mark.parametrize(
    ("lengths", "signs", "numbers", "offsets"),
    [
        ([3, 3], [], [1, 2], [0, 0]),
        ([1, 3, 2], [], [0, 1, 2], [2, 0, 0]),
        ([1, 3, 2, 1, 3], [2], [0, 1, 2, 2, 3], [2, 0, 0, 2, 0]),
        ([3, 3, 1, 3], [1], [1, 2, 2, 3], [0, 0, 2, 0]),
        ([3, 2, 3], [1], [1, 2, 3], [0, 0, 0]),
        ([2], [], [1], [0]),
    ],
)
def test_pickups_split_bars_and_short_bars(lengths, signs, numbers, offsets):
    score = measured(lengths, signs)
    assert (score.bars.number.tolist(), score.bars.offset.tolist()) == (numbers, offsets)
    assert score.bars.start[offsets.index(0)] == 0
    assert score.bars.position(score.bars.start).tolist() == offsets
    assert score.beats().tolist() == score.notes.onset.tolist()


def test_the_halves_of_a_split_bar_are_one_bar():
    score = measured([1, 3, 2, 1, 3], [2])
    assert score.whole_bars().length.tolist() == [1, 3, 3, 3]
    assert score.excerpt(2, 2).bars.length.tolist() == [2, 1]
    assert (score.bar_count, score.opening(2).end) == (3, 6)


def test_beat_positions_in_op_17_no_3_come_from_the_barlines(mazurkas):
    score = mazurkas.piece("mazurka17-3")
    bars, full = score.bars, score.ticks(3)
    downbeats = bars.start[bars.offset == 0]
    assert not bars.position(downbeats).any()
    assert (downbeats % full != 0).sum() > 30
    assert (bars.offset + bars.length <= full).all()


def test_compound_beats():
    score = lines_of("C4:1/2 D4:3", metre="6/8", start=Fraction(-1, 2))
    assert [score.crotchets(beat) for beat in score.beats()] == [-0.5, 0, 1.5]


@given(ROWS, st.integers(1, 10**6))
def test_a_finer_resolution_changes_nothing(rows, factor):
    score = in_waltz_time(rows)
    finer = score.at_resolution(2 * factor)
    assert rows_of(finer) == rows_of(score)
    assert tidied(finer) == tidied(score)


def test_transposition_respells_a_key_that_cannot_be_written():
    grace = Marking("grace", 0, midi=73, step=35, text="eighth")
    score = lines_of("B4 D#5", signature=5, key=Key.parse("B"), markings=(grace,))
    assert score.transposed(2, 1).transposed(-2, -1) == score
    moved = score.transposed(4, 2)
    assert (str(moved.key), moved.bars.signature[0]) == ("Eb major", -3)
    assert [row[2] for row in rows_of(moved)] == ["Eb5", "G5"]
    assert pitch_name(moved.markings[0].midi, moved.markings[0].step) == "F5"


@given(ROWS, st.text())
def test_packing_keeps_everything(rows, text):
    marks = (Marking("lyric", 0, text=text),)
    score = replace(
        in_waltz_time(rows), title=text, markings=marks, key=Key(2, "dorian"), tempo=72.5
    )
    assert unpack(pack(score)) == score


def test_damaged_packing_is_an_error():
    score = lines_of("C4 D4", "E3")
    whole = pack(score)
    impossible = pack(replace(score, resolution=0)), pack(replace(score, parts=(Part(),)))
    for damaged in (b"", b"[]\n", whole[:-8], whole[5:], whole + bytes(8), *impossible):
        with pytest.raises(ContrafactError, match="damaged"):
            unpack(damaged)


def test_the_melody_is_not_broken_by_what_moves_under_a_held_note():
    notes = notes_of([(0, 4, 72, 0), (0, 1, 60, 0), (1, 1, 64, 0), (2, 1, 74, 0), (4, 1, 62, 0)])
    assert notes.midi[skyline(notes)].tolist() == [72, 74, 62]
    assert melody(lines_of("r", "C4+E4 D4", "C6 C6")).midi.tolist() == [64, 62]


def test_two_singers_are_voices_and_two_hands_are_not():
    duet = lines_of("E4 F4 G4 E4", "C4 D4 B3 C4")
    assert in_voices(duet)
    assert not in_voices(replace(duet, parts=(Part(), Part(joined=True))))
    assert not in_voices(lines_of("E4 F4 G4 E4", "C3+G3 D3+A3"))
