"""The plan that a template passes on: its entries, rests, cadences and repeats."""

from dataclasses import replace

import numpy as np

from contrafact.analysis.chords import QUALITIES
from contrafact.analysis.harmony import analyse_harmony
from contrafact.methods.brief import Brief
from contrafact.methods.voices import cadences as closes
from contrafact.methods.voices.cadences import FORMULA_CELLS, Cadence, chord_of
from contrafact.methods.voices.canvas import Canvas, Clock, in_scale, step_of
from contrafact.methods.voices.echoes import find_echoes
from contrafact.methods.voices.ensemble import CHOIR_CENTRE, close_holes, revoice, singable
from contrafact.methods.voices.entries import Point, find_points
from contrafact.methods.voices.framing import frame_for, key_on
from contrafact.methods.voices.kernels.records import (
    ATTACK,
    BEAT,
    FREE,
    HOLD,
    OPEN_PAUSE,
    REST,
)
from contrafact.methods.voices.model import Model
from contrafact.methods.voices.plan import Plan
from contrafact.methods.voices.reading import Reading, read_piece
from contrafact.score import Key
from contrafact.score.pitch import interval_of
from contrafact.support.arrays import Bools
from contrafact.support.errors import RequestError

#: How many semitones a transposed choir may lie from the usual height.
_LEEWAY = 2


def plan_from_template(brief: Brief, reading: Reading, model: Model) -> Plan:
    """The plan for a brief, given its template as read."""
    reading, key = in_key(reading, brief.key)
    count = brief.voices or max(reading.canvas.voices, 2)
    piece, own = revoice(reading.canvas, count, model.tables["compasses"])
    keeps_rhythm, hymn = "rhythm" in brief.keep, bool(piece.times["resumes"].any())
    if piece.voices == 2 and not keeps_rhythm:
        close_holes(piece, 2 * BEAT)
    ends = not brief.template.partial and (hymn or not brief.loop)
    pauses, clausulas = closes.find_pauses(piece, closes=ends), closes.find_clausulas(piece, own)
    recast = brief.key is not None and _change_mode(piece, key, brief)
    firm = piece.blank()
    if keeps_rhythm:
        firm.attack[:, own] = piece.attack[:, own]
    if "harmony" in brief.keep:
        keep_harmony(firm, reading.clock, reading.canvas, firm.pitch != REST)
    cadences = _plan_pauses(firm, piece, pauses, own, recast)
    if not brief.loop and (recast or not ends or pauses[-1].goal % 12 != key.pitch_class):
        cadences = _close_afresh(firm, cadences, key, model, keeps_rhythm=keeps_rhythm)
    firm.tie()
    canvas, points = firm.part(), [] if hymn or model.hymnal else find_points(piece)
    if not recast:
        _open_alike(canvas, piece, points)
    cadences += closes.plan_clausulas(canvas, piece, clausulas, points, recast)
    canvas.tie()
    named = piece.voices == reading.canvas.voices and brief.key is None
    return Plan(
        *frame_for(reading, canvas, key, named=named),
        canvas,
        firm,
        np.zeros(canvas.pitch.shape, dtype=bool),
        tuple(cadences),
        tuple(points),
        find_echoes(piece) if hymn or model.hymnal else (),
        keeps_rhythm,
        last_fermata=hymn or model.hymnal,
    )


def in_key(reading: Reading, key: Key | None) -> tuple[Reading, Key]:
    """The template with its final on the key's tonic, at a height for singers; and that key."""
    score, compass = reading.clock.score, reading.canvas.compass
    if key is None:
        return reading, key_on(reading.final, int(reading.canvas.times["home"][-1]), score.key)
    semitones, steps = interval_of(key.tonic - reading.final)
    height = round(float(compass[:, 1].mean()))
    offset = height + semitones - (CHOIR_CENTRE if len(compass) > 2 else height)
    octaves = -round(offset / 12)
    semitones, steps, offset = semitones + 12 * octaves, steps + 7 * octaves, offset + 12 * octaves
    moved = score.transposed(semitones, steps)
    result = read_piece(replace(moved, key=key if moved.partial else moved.key))
    excess = offset - int(np.clip(offset, -_LEEWAY, _LEEWAY))
    result.canvas.compass[:] = singable(compass, semitones - excess)
    return result, key


def _change_mode(piece: Canvas, key: Key, brief: Brief) -> bool:
    """Put the notes on the same steps of the key's scale; say whether it is another than theirs."""
    home = int(piece.times["home"][-1])
    changes = (key.signature - home) % 12 != 0
    if changes and "harmony" in brief.keep:
        raise RequestError(
            f"The harmony of {brief.template.label} cannot be kept in another mode. Leave out "
            "--keep harmony, or give --key the template's own mode."
        )
    if changes:
        steps = step_of(piece.pitch.astype(np.int64), home)
        scale = home + (key.signature - home + 6) % 12 - 6
        piece.pitch[piece.pitch > REST] = in_scale(steps, scale)[piece.pitch > REST]
        piece.times["home"] = home = key.signature
    piece.times["home"] += key.signature - home
    piece.times["written"], piece.times["mode"] = 0, 7 * (key.tonic - key.signature) % 12
    return changes


def keep_harmony(plan: Canvas, clock: Clock, piece: Canvas, where: Bools) -> None:
    """On the beats among some cells, allow only a piece's chord and the notes that sound there."""
    harmony, cells = (
        analyse_harmony(clock.score),
        np.flatnonzero(where.any(axis=1) & (plan.times["pulse"] < 2)),
    )
    for cell, beat in zip(cells, harmony.index_at(clock.edges[cells]), strict=True):
        members = harmony.root[beat] + np.array(QUALITIES[harmony.quality[beat]].fifths)
        plan.times["chord"][cell] = chord_of(np.append(7 * members % 12 + 12, piece.pitch[cell]))


def _open_alike(plan: Canvas, piece: Canvas, points: list[Point]) -> None:
    """Keep the bass of an opening chord, which sets the mode, unless a subject starts there."""
    cell = int(piece.pitch.any(axis=1).argmax())
    bass = int((piece.pitch[cell] > REST).argmax())
    taken = any(entry[:2] == (bass, cell) for point in points for entry in point.entries)
    if not taken and plan.pitch[cell, bass] == FREE:
        plan.pitch[cell, bass] = plan.nearest(bass, int(piece.pitch[cell, bass]))


def _plan_pauses(
    plan: Canvas, piece: Canvas, pauses: list[Cadence], own: Bools, recast: bool
) -> list[Cadence]:
    planned = []
    for pause in pauses:
        if recast:
            goal = int(piece.pitch[pause.cell, pause.voice])
            goal -= 4 * closes.is_leading(plan, pause.cell, goal)
            pause = pause._replace(goal=plan.nearest(pause.voice, goal))
            plan.pin(pause.voice, pause.cell, pause.cell + 1, pause.goal)
            closes.plan_pause(plan, pause.cell, pause.stop, OPEN_PAUSE, np.ones_like(own))
        else:
            closes.inherit(plan, piece, pause, own)
            triad = closes.triad_on(pause.goal, int(plan.times["home"][pause.cell]), major=False)
            # Added voices may complete a chord that has only some of its notes.
            if not own.all() and not plan.times["chord"][pause.cell] & ~triad:
                plan.times["chord"][pause.cell] = triad
        planned.append(pause)
    return planned


def _close_afresh(
    plan: Canvas, pauses: list[Cadence], key: Key, model: Model, *, keeps_rhythm: bool
) -> list[Cadence]:
    """End on the final, where the template breaks off or ends on another chord."""
    stop = int(np.flatnonzero(plan.pitch.any(axis=1))[-1]) + 1 if keeps_rhythm else len(plan)
    if keeps_rhythm:
        return [*(p for p in pauses if p.stop < stop), closes.plan_last_chord(plan, stop, key)]
    strong = np.flatnonzero(plan.times["pulse"][: max(stop - 2 * BEAT, 0) + 1] == 0)
    downbeats = strong[plan.times["downbeat"][strong] > 0]
    cell = int((downbeats if len(downbeats) and not model.hymnal else np.append(0, strong))[-1])
    if pauses and pauses[-1].stop > cell:
        cell, stop = pauses[-1].cell, pauses[-1].stop
        plan.pitch[stop:], plan.attack[stop:] = REST, HOLD
    first = max(cell - FORMULA_CELLS - BEAT, 0)
    first = max([first, *(pause.stop for pause in pauses if pause.stop <= cell - BEAT)])
    plan.pitch[first:stop], plan.attack[first:stop] = FREE, FREE
    plan.attack[plan.entering] = ATTACK
    for column in ("cadence", "chord", "floor"):
        plan.times[column][first:] = 0
    plan.times["resumes"][first + 1 : stop] = False
    suspended = (
        not model.hymnal and cell - first >= FORMULA_CELLS and plan.times["pulse"][cell] == 0
    )
    close = closes.plan_close(plan, cell, stop, key.pitch_class, suspended=suspended, final=True)
    return [*(pause for pause in pauses if pause.stop <= first), *close]
