"""The score round a new piece: its staves, key, fermatas and tempo."""

from dataclasses import replace

import numpy as np

from contrafact.methods.frames import frame_of
from contrafact.methods.voices.canvas import Canvas, Clock
from contrafact.methods.voices.ensemble import name_parts
from contrafact.methods.voices.kernels.records import BEAT
from contrafact.methods.voices.reading import Reading
from contrafact.score import Bars, Key, Notes
from contrafact.score.pitch import MODES

#: Beats a minute, where the template has no tempo.
_HYMN_TEMPO, _MOTET_TEMPO, _TRIPLE_MOTET_TEMPO = 72, 92, 132
_CHURCH_MODES = {fifths: mode for mode, fifths in MODES.items()}


def key_on(final: int, home: int, stated: Key | None) -> Key:
    """The key of a piece that ends on `final` in the scale of `home`: as stated, if that fits."""
    if stated is not None and stated.tonic == final:
        return stated
    if final - home in (0, 3) and (stated is None or stated.mode in ("major", "minor")):
        return Key(final, "minor" if final != home else "major")
    return Key(final, _CHURCH_MODES.get(final - home, "major"))


def _signed(bars: Bars, key: Key, canvas: Canvas) -> Bars:
    """The bars with the key's own signature, unless the music is reckoned from another."""
    scale = canvas.times[-1]
    if scale["written"] or scale["home"] != key.signature:
        return bars
    return bars.replace(signature=bars.signature + key.signature - bars.signature[-1])


def frame_for(
    reading: Reading, canvas: Canvas, key: Key, *, named: bool
) -> tuple[Clock, tuple[tuple[int, int], ...]]:
    """The clock of an empty score with a staff for each voice, and each voice's staff.

    If `named`, the voices are the template's, and keep its order and names.
    """
    template = reading.clock.score
    order = np.argsort(reading.lines) if named else np.arange(canvas.voices)[::-1]
    names = []
    if named and len(set(reading.staves.tolist())) == canvas.voices:
        names = [template.parts[staff].name for staff in reading.staves[order]]
    frame = frame_of(template, Notes.join([]))

    usual = _TRIPLE_MOTET_TEMPO if template.metre.top % 3 == 0 else _MOTET_TEMPO
    beats = _HYMN_TEMPO if canvas.times["resumes"].any() else usual
    frame = replace(
        frame,
        bars=_signed(frame.bars, key, canvas),
        parts=name_parts(canvas.compass[order, 1].tolist(), names),
        key=key,
        tempo=frame.tempo or float(beats * BEAT / template.metre.bottom),
        partial=False,
    )
    staves = tuple((int(staff), 0) for staff in np.argsort(order))
    return reading.clock._replace(score=frame), staves
