"""Laying out the entries of a subject before it has notes, and learning how voices meet."""

from collections.abc import Sequence

import numpy as np

from contrafact.methods.voices.canvas import Canvas, in_scale, step_of
from contrafact.methods.voices.entries import BEND_OF_LEAP, BEND_OF_LEVEL, Entry, Point
from contrafact.methods.voices.kernels.canon import KINDS_OF_MEETING, TONE, Canon, count_meetings
from contrafact.methods.voices.kernels.fitting import LEAST_NOTES
from contrafact.methods.voices.kernels.heads import Demands
from contrafact.methods.voices.kernels.records import ATTACK, BEAT, REST
from contrafact.support.arrays import Array, Floats, Ints

#: Voices this far apart meet by chance. Both duple and triple time keep their pulse.
_CHANCE_LAGS = (12 * BEAT, 18 * BEAT)
#: Every kind of meeting counts as seen so many more times, both really and by chance.
_PRIOR = 1.0
#: Meetings in a row are not independent. At full weight, every seed would find the same subject.
_TRUST = 0.7
_BENDS = np.zeros(256, dtype=np.int64)
_BENDS[list(BEND_OF_LEAP)] = list(BEND_OF_LEAP.values())


def _steps(canvas: Canvas) -> Ints:
    """The step of each pitch, counted from a major tonic of the scale."""
    home = int(canvas.times["home"][0])
    steps = step_of(np.arange(128), home)
    degrees: Ints = steps - steps[60 + 7 * home % 12] + 7 * 10
    return degrees


def _planned(canvas: Canvas) -> Array:
    tones = np.zeros(canvas.pitch.shape, dtype=TONE)
    known = canvas.pitch > REST
    tones["step"][known], tones["source"] = _steps(canvas)[canvas.pitch[known]], -1
    changes = np.diff(canvas.pitch, axis=0, prepend=REST) != 0
    tones["attack"] = known & ((canvas.attack == ATTACK) | changes)
    return tones


def learn_affinity(pieces: Sequence[Canvas]) -> Floats:
    """The affinity of each kind of meeting."""
    real, chance = np.zeros((2, KINDS_OF_MEETING))
    for piece in pieces:
        tones, pulses = _planned(piece), piece.times["pulse"].copy()
        for lag in (0, *_CHANCE_LAGS):
            count_meetings(tones, pulses, lag, chance if lag else real)
    chance *= real.sum() / max(chance.sum(), 1)
    return _TRUST * np.log((real + _PRIOR) / (chance + _PRIOR))


def _sources(canvas: Canvas, entry: Entry, leader: Entry, cells: int, keeps_rhythm: bool) -> Ints:
    """For each cell of an entry, the cell of the subject that it sings."""
    if not keeps_rhythm:
        return np.append(0, np.arange(1 - entry.delay, cells).clip(0))
    onsets = np.flatnonzero(canvas.attack[leader.cell :, leader.voice][:cells] == ATTACK)
    note = np.cumsum(canvas.attack[entry.cell :, entry.voice] == ATTACK) - 1
    sources: Ints = onsets[note[note < len(onsets)]]
    return sources


def canon_of(
    canvas: Canvas, point: Point, stops: Sequence[int], cells: int, affinity: Floats, keeps: bool
) -> Canon:
    """The canon of a point whose subject has so many `cells`, and whose entries end by `stops`.

    With `keeps`, each entry has the canvas's rhythm and not the subject's.
    """
    tones, leader = _planned(canvas), point.entries[0]
    for entry, stop in zip(point.entries, stops, strict=True):
        followed = min(point.cells * (entry.notes - 1) // (leader.notes - 1) + BEAT // 2, cells)
        sources = _sources(canvas, entry, leader, followed, keeps)[: stop - entry.cell]
        sung = tones[entry.cell : entry.cell + len(sources), entry.voice]
        sources = sources[: len(sung)]
        sung["source"], sung["attack"] = sources, np.diff(sources, prepend=-1) != 0
        sung["step"], sung["bend"] = (
            entry.steps,
            entry.tonal * BEND_OF_LEVEL.get(entry.steps % 7, 0),
        )
    lower, upper = np.triu_indices(canvas.voices)
    source, sounds = tones["source"], (tones["source"] >= 0) | (tones["step"] > 0)
    latest = np.maximum(source, np.vstack([source[:1], source[:-1]]))
    decided = np.maximum(latest[:, upper], latest[:, lower])
    cell, pair = np.nonzero(sounds[:, upper] & sounds[:, lower] & (decided >= 0))
    order = np.argsort(decided[cell, pair], kind="stable")
    steps = _steps(canvas)
    return Canon(
        tones,
        canvas.times["pulse"].copy(),
        steps[canvas.compass[:, ::2]].copy(),
        np.stack([cell, upper[pair], lower[pair]], axis=1)[order],
        np.searchsorted(decided[cell, pair][order], np.arange(cells + 1)),
        steps,
        _BENDS,
        affinity,
        _demands(canvas, point, () if keeps else stops, cells),
        np.zeros(cells, dtype=TONE),
        np.zeros(cells, dtype=np.int16),
    )


def _demands(canvas: Canvas, point: Point, stops: Sequence[int], cells: int) -> Demands:
    marks, home = np.zeros(point.entries[0].notes, dtype=np.int64), int(canvas.times["home"][0])
    marks[[1, LEAST_NOTES - 1]], marks[-1] = point.marks, point.cells
    rooms = [
        min(stop - entry.cell - entry.delay, cells)
        for entry, stop in zip(point.entries, stops, strict=False)
        if not entry.inner
    ]
    return Demands(
        np.array(point.old, dtype=np.int64),
        marks,
        np.array(rooms, dtype=np.int64),
        in_scale(step_of(np.arange(128), home), home) == np.arange(128),
        np.zeros(LEAST_NOTES, dtype=np.int64),
    )
