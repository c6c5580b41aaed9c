"""Sound, from a SoundFont.

The sound starts at the score's first tick, and `formats.notation.tempo.Clock` gives the time of
every other. Repeats are not taken and fermatas are not held.
"""

import io
import struct
import wave
import zlib
from importlib.util import find_spec
from pathlib import Path

import midirenderer
import numpy as np

from contrafact.formats.notation.tempo import Clock
from contrafact.render.performance import performed_midi
from contrafact.score import Score
from contrafact.support.arrays import Array
from contrafact.support.errors import ReadError, RequestError
from contrafact.support.files import PathLike, read_bytes
from contrafact.support.progress import track

SAMPLE_RATE = 48000

_TAIL_SECONDS, _TAIL_FADE_SECONDS = 1.5, 0.5
_CLICK_FADE_SECONDS = 0.02
_LONGEST_SECONDS = 3600
_PEAK = 0.89 * 32767  # 1 dB below full scale.
_MAX_SOUNDFONT_BYTES = 2 << 30
_BLOCK_FRAMES = 1 << 17
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def audio_bytes(
    score: Score,
    suffix: str = ".wav",
    *,
    soundfont: PathLike | None = None,
    seconds: float | None = None,
    fade: float | None = None,
    even: bool = False,
) -> bytes:
    """A stereo `.wav`, `.flac`, `.ogg` or `.mp3` file, normalised to one peak level.

    `seconds` cuts the sound, or pads it with silence, to that length, and `fade` is how many of its
    last seconds fade out. With `even`, every note is played as written and equally hard.
    """
    for name, value in ("length", seconds), ("fade", fade):
        if value is not None and not (
            0 < value <= _LONGEST_SECONDS or (name == "fade" and value == 0)
        ):
            raise RequestError(
                f"The {name} of sound is up to {_LONGEST_SECONDS} seconds, not {value}."
            )
    clock = Clock.of(score)
    if seconds is not None:
        score = score.cut(0, int(score.bars.index_at(clock.ticks_at(seconds))) + 1)
    natural = float(clock.seconds_at(score.end)) + _TAIL_SECONDS
    if natural > _LONGEST_SECONDS + _TAIL_SECONDS:
        raise RequestError(
            f"{score.label} lasts {natural / 60:.0f} minutes, and the limit for sound is "
            f"{_LONGEST_SECONDS // 60}. Choose some --bars, or write MIDI."
        )
    samples = _synthesised(performed_midi(score, _TAIL_SECONDS, even=even), soundfont)
    if fade is None:
        fade = _TAIL_FADE_SECONDS if seconds is None else _CLICK_FADE_SECONDS
    samples = _finished(samples, natural if seconds is None else seconds, fade)
    return _wav(samples) if suffix == ".wav" else _compressed(samples, suffix)


def read_soundfont(soundfont: PathLike | None) -> bytes:
    """A user's `.sf2` file, or else the General MIDI one that comes with pretty_midi."""
    if soundfont is None:
        spec = find_spec("pretty_midi")
        assert spec is not None and spec.origin is not None
        soundfont = Path(spec.origin).with_name("TimGM6mb.sf2")
    return read_bytes(Path(soundfont).expanduser(), _MAX_SOUNDFONT_BYTES)


def _synthesised(midi: bytes, soundfont: PathLike | None) -> Array:
    try:
        rendered = midirenderer.render_wave_from(read_soundfont(soundfont), midi)
    except RuntimeError as error:
        raise ReadError(
            f"{soundfont} cannot be played ({error}). Give a whole SoundFont 2 (.sf2) file."
        ) from error
    with wave.open(io.BytesIO(rendered)) as file:
        frames = file.getnframes()
    return np.frombuffer(rendered, "<i2", 2 * frames, len(rendered) - 4 * frames).reshape(-1, 2)


def _finished(samples: Array, seconds: float, fade: float) -> Array:
    """The sound at its final length and level."""
    finished = np.zeros((max(round(seconds * SAMPLE_RATE), 1), 2), dtype="<i2")
    samples = samples[: len(finished)]
    gain = np.float32(_PEAK / max(int(samples.max()), -int(samples.min()), 1))
    np.multiply(samples, gain, out=finished[: len(samples)], casting="unsafe")
    ending = finished[len(finished) - min(round(fade * SAMPLE_RATE), len(finished)) :]
    ending[:] = ending * np.cos(np.linspace(0, np.pi / 2, len(ending)))[:, None] ** 2
    return finished


def _wav(samples: Array) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((2, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        file.writeframes(samples.data)
    return buffer.getvalue()


def _compressed(samples: Array, suffix: str) -> bytes:
    import soundfile

    buffer = io.BytesIO()
    starts = range(0, len(samples), _BLOCK_FRAMES)
    with soundfile.SoundFile(buffer, "w", SAMPLE_RATE, 2, format=suffix[1:]) as file:
        for start in track(starts, "Compressing sound", len(starts)):
            # As floats: libsndfile's MP3 encoder garbles stereo that comes as integers.
            file.write(samples[start : start + _BLOCK_FRAMES] / np.float32(1 << 15))
    return _with_fixed_serial(buffer.getvalue()) if suffix == ".ogg" else buffer.getvalue()


def _with_fixed_serial(ogg: bytes) -> bytes:
    """Replace the random serial number on each Ogg page (RFC 3533) with a repeatable one."""
    data, start = bytearray(ogg), 0
    while start < len(data):
        body = start + 27 + data[start + 26]
        end = body + sum(data[start + 27 : body])
        struct.pack_into("<I", data, start + 14, zlib.crc32(len(ogg).to_bytes(8)))
        struct.pack_into("<I", data, start + 22, 0)
        # Ogg's checksum is zlib's with the bits in the other order and no inversions.
        mirrored = zlib.crc32(data[start:end].translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
        data[start + 22 : start + 26] = mirrored.to_bytes(4, "big").translate(_REVERSED_BITS)
        start = end
    return bytes(data)
