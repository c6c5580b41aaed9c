"""MIDI files, as an independent reader and our own see them."""

import io
from dataclasses import replace
from fractions import Fraction

import mido
import numpy as np
import pytest

import contrafact as cf
from contrafact.formats.midi_write import midi_bytes
from contrafact.formats.notation.tempo import Clock
from contrafact.formats.reading import parse_scores
from contrafact.score import Bars, Key, Marking, Part

from helpers import lines_of, needs_data, score_of


def events(score, *kinds):
    """(crotchets, track, message) for the messages of some kinds."""
    file = mido.MidiFile(file=io.BytesIO(midi_bytes(score)), charset="utf-8")
    return [
        (Fraction(int(tick), file.ticks_per_beat), number, message)
        for number, track in enumerate(file.tracks)
        for tick, message in zip(np.cumsum([m.time for m in track]), track, strict=True)
        if message.type in kinds
    ]


def metres(score):
    return [(at, f"{m.numerator}/{m.denominator}") for at, _, m in events(score, "time_signature")]


def test_a_pickup_ends_on_a_barline_and_each_staff_has_a_track():
    score = lines_of("G4 C5:1/7 D5:6/7", "r C3:3", metre="3/4", start=-1)
    struck = [(at, track, message.note) for at, track, message in events(score, "note_on")]
    assert struck == [(2, 1, 67), (3, 1, 72), (Fraction(22, 7), 1, 74), (3, 2, 48)]
    assert metres(score) == [(0, "3/4")]


def test_split_bars_are_joined_and_odd_bars_get_their_own_metre():
    bars = Bars.from_rows(
        [
            (0, 2, 1, 0, 3, 4, 0),
            (2, 1, 1, 2, 3, 4, 0),
            (3, 2, 2, 0, 3, 4, 0),
            (5, 3, 3, 0, 3, 4, -2),
            (8, 1, 4, 0, 4, 4, -2),
        ]
    )
    score = replace(lines_of("C4:9"), bars=bars, key=Key(3, "minor"))
    assert metres(score) == [(0, "3/4"), (3, "2/4"), (5, "3/4"), (8, "4/4")]
    assert [(at, m.key) for at, _, m in events(score, "key_signature")] == [(0, "Am"), (5, "Bb")]


def test_no_channel_strikes_a_key_that_it_is_sounding():
    rows = [(0, 4, "C4", 0, 0), (1, 1, "C4", 0, 1), (2, 2, "C4", 0, 1), (0, 4, "C4", 1)]
    sounding = set()
    timed = events(score_of(rows), "note_on", "note_off")
    for _, _, message in sorted(timed, key=lambda event: event[0]):
        assert ((message.channel, message.note) in sounding) == (message.type == "note_off")
        sounding ^= {(message.channel, message.note)}
    assert len(timed) == 8


def test_many_staves_avoid_the_drum_channel_and_keep_their_instruments():
    parts = (*[Part("Violin")] * 19, Part("Bassoon"))
    changes = events(lines_of(*["C4"] * 20, parts=parts), "program_change")
    programs = {message.channel: message.program for _, _, message in changes}
    assert 9 not in programs
    assert [programs[message.channel] for _, _, message in changes] == [40] * 19 + [70]


def test_names_tempos_and_dynamics_are_written():
    markings = Marking("dynamic", 1, part=1, text="ff"), Marking("tempo", 2, number=60)
    hands = Part("Klavír ♭"), Part(joined=True)
    score = lines_of("C5 D5 E5", "C3:3", parts=hands, markings=markings, tempo=120, title="Étude")
    assert [m.name for _, _, m in events(score, "track_name")] == ["Étude", "Klavír ♭"]
    assert [(at, m.tempo) for at, _, m in events(score, "set_tempo")] == [(0, 500000), (2, 1000000)]
    assert [m.velocity for _, _, m in events(score, "note_on")] == [80, 106, 106, 80]
    clock = Clock.of(score)
    assert clock.seconds_at([0, 1, 3]).tolist() == [0, 0.5, 2]
    assert clock.ticks_at([0.25, 2]).tolist() == [0.5, 3]


@needs_data
@pytest.mark.parametrize("name", ["chopin-mazurkas/mazurka06-1", "bach-chorales/bwv66.6"])
def test_our_reader_gets_the_notes_and_bars_back(name):
    def timeline(score):
        notes = [(*map(score.crotchets, row[:2]), row[2], row[4]) for row in score.notes.rows()]
        return sorted(notes), list(map(score.crotchets, score.whole_bars().start))

    score = cf.read(name)
    assert timeline(parse_scores(midi_bytes(score), "piece.mid")[0]) == timeline(score)


def test_a_pitch_above_midi_is_refused():
    with pytest.raises(cf.ContrafactError, match="bar 1: B9"):
        midi_bytes(lines_of("B9"))


def test_a_long_pickup_has_its_own_metre_and_reads_back():
    score = lines_of("G4:1/2 A4:2 C5:3 D5", metre="3/4", start="-5/2")
    assert metres(score) == [(0, "5/8"), (Fraction(5, 2), "3/4")]
    assert parse_scores(midi_bytes(score), "piece.mid")[0].bars == score.bars
