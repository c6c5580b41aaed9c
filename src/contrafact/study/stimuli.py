"""Making scores into stimuli that differ in their notes and in nothing else."""

import io
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from math import isfinite
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contrafact.api.loading import read
from contrafact.api.writing import encode
from contrafact.corpus.built_in import BUILT_IN
from contrafact.score import Metre, Notes, Score
from contrafact.score.building import regular_bars
from contrafact.score.pitch import natural_midi

#: How long a piece that is heard whole is left to die away.
RING_SECONDS = 1.0

_LEVEL = 0.07  # Root mean square, of full scale: about -23 dB.
_PEAK = 0.95
_MP3_COMPRESSION = 0.65  # 128 kbit/s at 44.1 kHz.
_CHECK_SECONDS = 2.5
_CHECK_TEMPO = 150
_MIDDLE_C_STEP = 28


class Playing(NamedTuple):
    """How stimuli are played. `program` is a General MIDI program, from 0."""

    tempo: float
    program: int
    soundfont: Path | None

    def seconds(self, crotchets: float | Fraction) -> float:
        """How long some crotchets last."""
        return float(crotchets) * 60 / self.tempo


def near(folder: Path, name: str) -> str:
    """A style or score named in a file: a built-in one, or a path from that file's folder."""
    if name.partition("/")[0] in BUILT_IN:
        return name
    return str(folder.absolute() / Path(name).expanduser())


def read_near(folder: Path, name: str, metre: str | None = None) -> Score:
    """Read a score that a file in `folder` names."""
    score = read(near(folder, name), metre=metre)
    score.require_notes("play")
    return score


def crotchets_of(score: Score) -> Fraction:
    """The length of a score, with its pickup."""
    return score.crotchets(score.end - score.start)


def opening(score: Score, crotchets: Fraction, spare_bars: int = 0) -> Score:
    """The bars that hold the first crotchets of a score, and some more if it has them."""
    bars = int(np.searchsorted(score.bars.start, score.start + score.ticks(crotchets)))
    return score.cut(0, min(max(bars, 1) + spare_bars, len(score.bars)))


def excerpt(score: Score, crotchets: Fraction, playing: Playing) -> Score:
    """What is heard of a score: its first crotchets, on one instrument, with no markings."""
    cut = opening(score, crotchets)
    return replace(
        cut,
        notes=cut.notes.clipped(cut.start, cut.start + cut.ticks(crotchets)),
        parts=tuple(part._replace(program=playing.program) for part in cut.parts),
        markings=(),
        tempo=playing.tempo,
        tempo_text="",
    )


def measure(scores: Sequence[Score]) -> list[dict[str, float]]:
    """The attributes of each score. The relative ones are relative to them all."""
    from contrafact.analysis.attributes import attributes

    measured = (attributes(score, scores) for score in scores)
    return [{name: value for name, value in each.items() if isfinite(value)} for each in measured]


def recording(score: Score, seconds: float, fade: float, playing: Playing) -> bytes:
    """An MP3 of an `excerpt`: mono, at a fixed loudness, with no tags.

    Its bit rate is constant, so its size tells its length and nothing about its notes.
    """
    import soundfile

    wave = encode(score, ".wav", soundfont=playing.soundfont, even=True, seconds=seconds, fade=fade)
    channels, rate = soundfile.read(io.BytesIO(wave), dtype="float32", always_2d=True)
    samples = channels.mean(axis=1)
    if peak := np.abs(samples).max():
        samples *= min(_LEVEL / np.sqrt(np.mean(samples**2)), _PEAK / peak)
    file = io.BytesIO()
    options = {"bitrate_mode": "CONSTANT", "compression_level": _MP3_COMPRESSION}
    soundfile.write(file, samples, rate, format="MP3", **options)
    return file.getvalue()


def sound_check(count: int, playing: Playing) -> bytes:
    """A recording of some separate piano notes, to be counted."""
    ticks, rising = 4, np.arange(count)
    steps = _MIDDLE_C_STEP + 2 * rising
    notes = Notes.of(ticks * rising, ticks // 2, natural_midi(steps), steps)
    score = Score(notes, regular_bars(Metre(4, 4), ticks, 0, ticks * count, 0), ticks)
    playing = playing._replace(tempo=_CHECK_TEMPO, program=0)
    return recording(excerpt(score, crotchets_of(score), playing), _CHECK_SECONDS, 0.2, playing)
