import io
import struct
from dataclasses import replace
from fractions import Fraction

import mido
import numpy as np
import pytest

import contrafact as cf
from contrafact.formats.midi_read_file import read_midi_file
from contrafact.formats.midi_write import midi_bytes
from contrafact.formats.reading import parse_scores
from contrafact.score import Metre
from contrafact.support.progress import collecting_notices

from helpers import DATA, lines_of, needs_data, rows_of

WALTZ = lines_of(
    "G4 " + "E5:2 C5:1 D5:2 G4:1 F5:2 D5:1 C5:2 G4:1 " * 3 + "C5:2",
    "r " + "C2 E3+G3 E3+G3 G2 D3+B3 D3+B3 G2 F3+B3 F3+B3 C2 E3+G3 E3+G3 " * 3 + "C2:2",
    metre="3/4",
    start=-1,
)
RHYTHMS = lines_of("C5:1/3 D5 E5 F5:1/8 G5 A5 G5 F5:1/2 E5:3/4 D5:1/4 r:1/2 C5 " * 6)


def midi(*tracks, metres=((0, 4, 4),), metas=()):
    """A type 1 file from tracks of (start, end, key[, channel]) in crotchets."""
    signatures = [
        (at, mido.MetaMessage("time_signature", numerator=top, denominator=bottom))
        for at, top, bottom in metres
    ]
    timed = [[*signatures, *metas]] + [
        [
            (
                note[side],
                mido.Message("note_on", note=note[2], channel=(*note, 0)[3], velocity=force),
            )
            for side, force in ((1, 0), (0, 80))
            for note in notes
        ]
        for notes in tracks
    ]
    file, buffer = mido.MidiFile(ticks_per_beat=480), io.BytesIO()
    for events in timed:
        track, now = file.add_track(), 0
        for time, message in sorted(events, key=lambda event: event[0]):
            tick = max(round(time * 480), 0)
            track.append(message.copy(time=tick - now))
            now = tick
    file.save(file=buffer)
    return buffer.getvalue()


def played(score, gate=1.0, looseness=0.0, delay=0.0, part=None):
    notes = score.notes if part is None else score.notes[score.notes.part == part]
    onset = (notes.onset - score.start) / score.resolution + delay
    onset += np.random.default_rng(1).normal(0, looseness, len(notes))
    end = onset + gate * notes.duration / score.resolution
    return list(zip(onset.tolist(), end.tolist(), notes.midi.tolist(), strict=True))


def read(data, metre=None):
    with collecting_notices() as notices:
        return parse_scores(data, "a.mid", metre)[0], " ".join(notices)


@pytest.mark.parametrize(
    "playing",
    [{}, {"gate": 0.95}, {"gate": 0.75}, {"gate": 1.04}, {"gate": 0.85, "looseness": 0.012},
     {"delay": 0.06, "looseness": 0.005}, {"delay": 8}],
    ids=str,
)  # fmt: skip
def test_playing_is_snapped_and_keeps_its_triplets_short_notes_and_rests(playing):
    score, _ = read(midi(played(RHYTHMS, **playing)))
    assert rows_of(score) == rows_of(RHYTHMS)


def test_an_exact_file_keeps_rare_tuplets():
    score = lines_of("C5:1/5 D5 E5 F5 G5 A5:1/7 G5 F5 E5 D5 C5 B4 C5:1/16 D5:15/16 C5:1")
    assert rows_of(read(midi(played(score)))[0]) == rows_of(score)


@pytest.mark.parametrize("tempo", [90, 96, 100, 113])
def test_steady_playing_at_another_tempo_is_refused(tempo):
    notes = [(120 / tempo * on, 120 / tempo * off, key) for on, off, key in played(WALTZ)]
    with pytest.raises(cf.ContrafactError, match="do not follow its beats"):
        read(midi(notes))


@pytest.mark.parametrize(
    "clock",
    [lambda t: 1.004 * t, lambda t: 0.985 * t, lambda t: t + 0.13 * np.sin(t / 5)],
    ids=["dragging", "rushing", "swaying"],
)
def test_a_drift_from_the_click_is_followed_and_mentioned(clock):
    chorale = cf.read("bach-chorales/bwv66.6")
    steady = played(chorale, 0.9, 0.015, delay=3)
    score, notices = read(midi([(clock(on), clock(off), key) for on, off, key in steady]))
    expected, no_notices = read(midi(steady))
    assert rows_of(score) == rows_of(expected)
    assert ("drifts from its click" in notices, no_notices) == (True, "")


def test_a_quavers_pickup_is_no_drift():
    march = lines_of("G4:1/2 " + "C5:1 E5:3/4 D5:1/4 C5:1 G4 " * 24, start=-0.5)
    score, notices = read(midi(played(march, looseness=0.02)))
    assert (rows_of(score), "drifts" in notices) == (rows_of(march), False)


def test_quick_notes_that_are_loosely_played_are_mentioned_and_exact_ones_are_not():
    runs = lines_of(("C5:1 G4 E4 " + "C4:1/8 D4 E4 F4 G4 A4 B4 D5 ") * 8)
    assert "too loosely played" in read(midi(played(runs, looseness=0.028, delay=4)))[1]
    assert read(midi(played(runs, delay=4)))[1] == ""


@pytest.mark.parametrize(("bars", "start", "notice"), [(8, -1, "seems to"), (3, 0, "may start")])
def test_a_tunes_pickup_is_found_or_in_a_few_bars_suggested(bars, start, notice):
    phrase = "G4:3/2 A4:1/2 G4:1 F#4:2 D4:1 E4:3/2 F#4:1/2 A4:1 G4:2 D4:1 "
    tune = lines_of("D4 " + phrase * 2, metre="3/4", start=-1).opening(bars)
    score, notices = read(midi(played(tune), metres=[(0, 3, 4)]))
    assert (score.crotchets(score.notes.onset[0]), notice in notices) == (start, True)


def test_free_playing_is_refused():
    times = np.cumsum(np.random.default_rng(0).uniform(0.3, 0.7, 60)).tolist()
    with pytest.raises(cf.ContrafactError, match=r"a\.mid seems to be played freely"):
        read(midi([(time, time + 0.3, 60) for time in times]))


@pytest.mark.parametrize(
    ("delay", "metres"), [(0, [(0, 3, 4)]), (2, [(0, 3, 4)]), (0, [(0, 1, 4), (1, 3, 4)])]
)
def test_a_pickup_is_found_unmarked_after_silence_or_as_a_short_bar(delay, metres):
    score, _ = read(midi(played(WALTZ, delay=delay), metres=metres))
    assert rows_of(score) == rows_of(WALTZ)
    assert (score.bars.metre(0), score.bars.number[0], score.parts[1].joined) == ((3, 4), 0, True)


@pytest.mark.parametrize(("metres", "notice"), [([], "3/4 is assumed"), ([(0, 4, 4)], "says 4/4")])
def test_a_missing_or_default_metre_is_found(metres, notice):
    score, notices = read(midi(played(WALTZ), metres=metres))
    assert (score.metre, notice in notices) == ((3, 4), True)
    assert read(midi(played(WALTZ), metres=metres), Metre(4, 4))[0].metre == (4, 4)


def test_halves_of_a_bar_are_rejoined_and_real_changes_kept():
    metres = [(0, 3, 4), (6, 2, 4), (8, 1, 4), (9, 3, 4), (12, 4, 4)]
    bars = read(midi([(at, at + 1, 60) for at in range(20)], metres=metres))[0].bars
    assert bars.top.tolist() == [3, 3, 3, 3, 4, 4]
    assert bars.start.tolist() == [0, 3, 6, 9, 12, 16]


def test_the_melody_is_put_on_top_and_drums_are_dropped():
    tracks = played(WALTZ, delay=2, part=1), [(0, 1, 38, 9)], played(WALTZ, delay=2, part=0)
    score, notices = read(midi(*tracks, metres=[(0, 3, 4)]))
    assert (rows_of(score), "drums are left out" in notices) == (rows_of(WALTZ), True)


def test_a_default_key_signature_is_overruled_by_the_notes():
    tune = lines_of("E4 F#4 G#4 A4 B4 C#5 D#5 E5 B4 G#4 D#4 E4")
    score, _ = read(midi(played(tune), metas=[(0, mido.MetaMessage("key_signature", key="C"))]))
    assert (rows_of(score), score.bars.signature[0], score.key) == (rows_of(tune), 4, None)


def test_our_own_files_come_back():
    score = replace(WALTZ, title="Valse é", tempo=132.0)
    again, notices = read(midi_bytes(score))
    assert (rows_of(again), again.title, again.tempo, notices) == (
        rows_of(score),
        "Valse é",
        132,
        "",
    )


def test_our_own_times_are_not_snapped():
    score = lines_of("C5:1/48 " + "D5:1 E5:47/48 r:1/48 " * 12)
    assert rows_of(read(midi_bytes(score))[0]) == rows_of(score)


def test_a_chorale_on_one_track_gets_its_voices():
    chorale = cf.read("bach-chorales/bwv66.6")
    score, _ = read(midi(played(chorale, 0.9, 0.015, delay=3)))
    right = set(rows_of(score)) & set(rows_of(chorale))
    assert len(score.parts) == 4
    assert len(right) > 0.93 * len(chorale.notes)


def test_smpte_time_foreign_chunks_and_a_missing_release():
    events = b"\0\x90\x3c\x40\x83\x74\x3c\0\0\x3e\x40\x87\x68\xff\x2f\0"
    header = b"MThd" + struct.pack(">IHHbB", 6, 0, 1, -25, 40) + b"XFIH\0\0\0\1?"
    score, _ = read(header + b"MTrk" + struct.pack(">I", len(events)) + events, Metre(4, 4))
    assert rows_of(score) == [(0, 1, "C4", 0), (1, 2, "D4", 0)]


@needs_data
def test_ordinary_files_give_the_notes_that_mido_finds():
    paths = sorted((DATA / "formats" / "midi").glob("*.mid"))
    assert len(paths) == 20
    for path in paths:
        data = path.read_bytes()
        if "percussion" in path.name or "silence" in path.name:
            with pytest.raises(cf.ContrafactError, match=r"only drums|no notes"):
                read(data)
        elif "sysex" in path.name:  # mido loses the running status here.
            assert read(data)[0].notes.midi.tolist() == [60, 62, 64, 65, 67, 69, 71, 72]
        else:
            file = mido.MidiFile(path)
            strikes = [
                (int(tick), message.note)
                for track in file.tracks
                for tick, message in zip(np.cumsum([m.time for m in track]), track, strict=True)
                if message.type == "note_on" and message.velocity
            ]
            tracks = read_midi_file(data, path.name).tracks
            assert [(n[0], n[2]) for track in tracks for n in track.notes] == strikes
            score = read(data)[0]
            assert sorted(score.notes.midi.tolist()) == sorted(key for _, key in strikes)
            if file.type != 2:
                span = Fraction(max(strikes)[0] - min(strikes)[0], file.ticks_per_beat)
                assert score.crotchets(np.ptp(score.notes.onset)) == span
