"""Sound, measured: its pitch, timing, level and length."""

import io

import numpy as np
import pytest
import soundfile

import contrafact as cf
from contrafact.api.writing import encode
from contrafact.formats.notation.instruments import program_of
from contrafact.formats.notation.tempo import Clock
from contrafact.render.audio import SAMPLE_RATE, read_soundfont
from contrafact.score import Marking, Part

from helpers import lines_of


def sound(score, suffix=".wav", **options):
    samples, rate = soundfile.read(io.BytesIO(encode(score, suffix, **options)))
    assert rate == SAMPLE_RATE
    return samples


def during(samples, start, end):
    return samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE), 0]


def loudness(samples, start, end):
    return during(samples, start, end).std()


def hertz(samples, start, end):
    return np.abs(np.fft.rfft(during(samples, start, end))).argmax() / (end - start)


def test_notes_sound_at_their_pitch_when_the_clock_says():
    score = lines_of("r A4 r A5", tempo=120, markings=(Marking("tempo", 2, number=60),))
    samples = sound(score)
    assert Clock.of(score).seconds_at(score.notes.onset).tolist() == [0.5, 2.0]
    assert loudness(samples, 0, 0.49) == 0
    assert loudness(samples, 2.01, 2.1) > 10 * loudness(samples, 1.9, 1.99)
    assert hertz(samples, 0.5, 1) == pytest.approx(440, abs=4)
    assert hertz(samples, 2, 2.5) == pytest.approx(880, abs=8)


def test_soft_and_loud_pieces_are_normalised_alike():
    for level in ("ppp", "fff"):
        score = lines_of("C4+E4", metre="1/4", markings=(Marking("dynamic", 0, text=level),))
        assert np.abs(sound(score)).max() == pytest.approx(0.89, abs=0.01)


def test_a_fixed_length_cuts_or_pads_and_a_fade_dies_away():
    score = lines_of("C4:16", tempo=120, parts=(Part("Organ"),))
    plain, faded = sound(score, seconds=3), sound(score, seconds=3, fade=1)
    assert len(plain) == len(faded) == 3 * SAMPLE_RATE
    assert loudness(faded, 1, 2) == loudness(plain, 1, 2)
    assert loudness(faded, 2.8, 2.9) < 0.1 * loudness(plain, 2.8, 2.9)
    assert len(sound(lines_of("C4", metre="1/4"), seconds=5)) == 5 * SAMPLE_RATE


def test_markings_are_played_unless_the_sound_is_to_be_even():
    markings = (
        Marking("grace", 1, text="eighth/", midi=74, step=36),
        Marking("dynamic", 2, text="p"),
    )
    marked, bare = (lines_of("r C5 C5", metre="3/4", tempo=120, markings=m) for m in (markings, ()))
    assert loudness(sound(marked), 0.44, 0.49) > 0 == loudness(sound(bare), 0.44, 0.49)
    assert encode(marked, ".wav", even=True) == encode(bare, ".wav", even=True)


@pytest.mark.parametrize("suffix", [".flac", ".ogg", ".mp3"])
def test_compressed_sound_is_the_same_sound(suffix):
    score = lines_of("C4 E4+G4", metre="2/4", tempo=120)
    assert len(encode(score, suffix)) < len(encode(score, ".wav")) / 2
    assert np.corrcoef(sound(score).ravel(), sound(score, suffix).ravel())[0, 1] > 0.99


@pytest.mark.parametrize(
    ("part", "program"),
    [
        (Part(), 0),
        (Part("Bass"), 52),
        (Part("Bassoon"), 70),
        (Part("Alto Flute"), 73),
        (Part("Harpsichord"), 6),
        (Part("Bass", program=32), 32),
    ],
)
def test_the_instrument_fits_the_part(part, program):
    assert program_of(lines_of("C4", parts=(part,)), 0) == program


def test_a_soundfont_of_the_users_is_played_or_refused_by_name(tmp_path):
    score, path = lines_of("C4", metre="1/4"), tmp_path / "mine.sf2"
    path.write_bytes(read_soundfont(None))
    assert encode(score, ".wav", soundfont=path) == encode(score, ".wav")
    path.write_bytes(read_soundfont(None)[:5000])
    with pytest.raises(cf.ContrafactError, match=r"mine\.sf2"):
        encode(score, ".wav", soundfont=path)


@pytest.mark.parametrize(
    "options", [{"seconds": 0}, {"seconds": float("nan")}, {"fade": -1}, {"instrument": "kazoo"}]
)
def test_impossible_options_are_refused(options):
    with pytest.raises(cf.ContrafactError):
        encode(lines_of("C4"), ".wav", **options)


def test_hours_of_sound_are_refused():
    with pytest.raises(cf.ContrafactError, match="minutes"):
        encode(lines_of("C4:4000", tempo=30), ".wav")
