"""Repeats: finding those of a hymn, and composing a passage once to be sung twice."""

from typing import NamedTuple

import numpy as np

from contrafact.methods.voices.canvas import Canvas
from contrafact.methods.voices.kernels.records import ATTACK, BEAT, FREE, HOLD, REST
from contrafact.methods.voices.model import Singer
from contrafact.support.arrays import Bools

#: A repeat of the tune is this long, and at most this many strong beats after its source.
_LEAST_ECHO, _FURTHEST_REPEAT = 5 * BEAT, 200


class Echo(NamedTuple):
    """Some voices sing again at `target` what they sang for `cells` from `source`."""

    source: int
    target: int
    cells: int
    voices: slice = slice(None)


def find_echoes(piece: Canvas) -> tuple[Echo, ...]:
    """Where a hymn's tune repeats itself, and where all its voices do."""
    notes = np.where(piece.attack == ATTACK, piece.pitch, -piece.pitch)
    strong = np.flatnonzero(piece.times["pulse"] == 0)
    lags = np.unique(strong[1:_FURTHEST_REPEAT] - strong[:1]).tolist()
    echoes = []
    for voices in (slice(None), slice(-1, None)):
        runs = []
        for lag in lags:
            same = (notes[lag:, voices] == notes[:-lag, voices]).all(axis=1)
            same &= piece.times["pulse"][lag:] == piece.times["pulse"][:-lag]
            edges = np.flatnonzero(np.diff(same, prepend=False, append=False)).reshape(-1, 2)
            for start, stop in edges[edges[:, 1] - edges[:, 0] >= _LEAST_ECHO].tolist():
                start += -(start + lag - int(strong[0])) % BEAT
                runs.append(Echo(start, start + lag, min(stop - start, lag), voices))
        taken = np.zeros(len(piece), dtype=bool)
        for echo in sorted(runs, key=lambda run: (-run.cells, run.source)):
            target = slice(echo.target, echo.target + echo.cells)
            if echo.cells >= _LEAST_ECHO and not taken[target].any():
                taken[target] = True
                echoes.append(echo)
    return tuple(sorted(echoes, key=lambda echo: echo.source + echo.cells))


def sing_echo(canvas: Canvas, echo: Echo, singer: Singer) -> None:
    """Settle a passage and copy it, in two halves so that its end can lead to its beginning."""
    for cells in (echo.cells // 2, echo.cells):
        singer.settle(canvas, echo.source + cells)
        source = slice(echo.source, echo.source + cells), echo.voices
        target = slice(echo.target, echo.target + cells), echo.voices
        same = (canvas.pitch[source] != REST) & (canvas.pitch[target] == FREE)
        chord = canvas.times["chord"][target[0], None]
        same &= (chord == 0) | (chord >> canvas.pitch[source] % 12 & 1 > 0)
        same |= canvas.pitch[source] == canvas.pitch[target]
        # A chord that is planned to be held, as at the end of an excerpt, is not broken up.
        moves = (canvas.attack[source] == ATTACK) & (canvas.attack[target] == HOLD)
        moves &= canvas.pitch[target] == FREE
        same = _whole_notes(same & ~moves, canvas, source)
        canvas.pitch[target][same] = canvas.pitch[source][same]
        canvas.attack[target][same] = canvas.attack[source][same]
        canvas.attack[echo.target, echo.voices][same[0]] = ATTACK
    canvas.tie()


def _whole_notes(marks: Bools, canvas: Canvas, cells: tuple[slice, slice]) -> Bools:
    """Keep the marks of only those notes that are marked in all their cells."""
    note = canvas.onsets()[cells] * canvas.voices + np.arange(marks.shape[1])
    return ~np.isin(note, note[~marks]) & (canvas.pitch[cells] > REST)
