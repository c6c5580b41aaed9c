"""Cadences for a sketch, which must agree with its given notes."""

import numpy as np

from contrafact.methods.voices import cadences as closes
from contrafact.methods.voices.cadences import FORMULA_CELLS, Cadence
from contrafact.methods.voices.canvas import Canvas
from contrafact.methods.voices.kernels.records import ATTACK, BEAT, FREE, OPEN_PAUSE, REST
from contrafact.methods.voices.model import Model
from contrafact.methods.voices.phrasing import plan_hymn
from contrafact.support.arrays import Array, Bools

_LONG_NOTE = 3 * BEAT


def plan_cadences(
    plan: Canvas, old: Canvas, redone: Bools, empty: Bools, final: int, model: Model, *, ends: bool
) -> list[Cadence]:
    """Keep the cadences of what is redone, and find new ones for the fermatas and the end.

    `old` has the given notes and those being `redone`; in `empty` cells there are neither.
    """
    cadences, free = [], plan.pitch == FREE
    for clausula in closes.find_clausulas(old) if redone.any() and not model.hymnal else ():
        inside = (free & redone)[clausula.cell - FORMULA_CELLS : clausula.cell + 1].all(axis=0)
        if inside[clausula.voice]:
            closes.inherit(plan, old, clausula, inside)
            cadences.append(clausula)
    ends_empty = ends and bool(empty[-1])
    if model.hymnal:
        _pause_at_long_notes(old, plan)
        cadences += plan_hymn(plan, empty, final, closes=ends_empty)
    elif ends_empty:
        cadences += _close_alone(plan, empty, final)
    for pause in closes.find_pauses(old, closes=ends and not ends_empty):
        singers = free[pause.cell : pause.stop].all(axis=0)
        if not singers.any():
            continue
        if not old.pitch[pause.stop :].any() and ends:
            cadences += _close_round(plan, pause, final, singers, model)
        else:
            closes.plan_pause(plan, pause.cell, pause.stop, OPEN_PAUSE, singers)
            cadences.append(Cadence(OPEN_PAUSE, pause.cell, _bass(plan, pause.cell), 0))
    return cadences


def _close_alone(plan: Canvas, empty: Bools, final: int) -> list[Cadence]:
    """Close on the last downbeat, where nothing is given."""
    downbeats = np.flatnonzero((plan.times["pulse"] == 0) & (plan.times["downbeat"] > 0) & empty)
    cell = int(downbeats[-1] if len(downbeats) else np.flatnonzero(~empty).max(initial=-1) + 1)
    if empty[max(cell - FORMULA_CELLS, 0) : cell].all():
        return closes.plan_close(plan, cell, len(plan), final, suspended=True, final=True)
    return [_open_close(plan, cell, len(plan), final, plan.pitch[cell] == FREE)]


def _bass(plan: Canvas, cell: int) -> int:
    return int((plan.pitch[cell] != REST).argmax())


def _pause_at_long_notes(old: Canvas, plan: Canvas) -> None:
    """A tune with no fermatas breathes at its long notes and before its rests."""
    tune = old.pitch[:, -1]
    if not old.times["resumes"].any():
        lengths = np.arange(len(old)) - old.onsets()[:, -1] + 1
        stops = (tune[:-1] > REST) & (old.attack[1:, -1] == ATTACK) & (lengths[:-1] >= _LONG_NOTE)
        usual = np.median(lengths[:-1][old.attack[1:, -1] == ATTACK]) if stops.any() else 0
        stops &= lengths[:-1] > usual
        stops |= (tune[:-1] > REST) & (tune[1:] == REST) & (lengths[:-1] >= BEAT)
        stops &= (plan.pitch[:-1] == FREE).any(axis=1) & (plan.pitch[:-1, -1] > REST)
        old.times["resumes"][1:] = stops


def _open_close(plan: Canvas, cell: int, stop: int, final: int, singers: Bools) -> Cadence:
    """Put the final in the bass of the last chord, if it is free and the given notes agree."""
    bass, chord = _bass(plan, cell), closes.chord_of(plan.pitch[stop - 1])
    tonic = closes.chord_of(final + 12 + np.array([0, 3, 4, 7]))
    if singers[bass] and not chord & ~tonic:
        centre = int(plan.compass[bass, 1])
        above = plan.pitch[stop - 1][plan.pitch[stop - 1] > REST].min(initial=127)
        goal = plan.nearest(bass, centre + (final - centre + 8) % 12 - 8)
        goal -= 12 * bool(goal > above)
        plan.pin(bass, cell, cell + 1, goal)
        plan.ground(cell, bass)
        _lead_from_the_dominant(plan, cell, bass, goal)
    elif cell >= BEAT and plan.pitch[cell, bass] % 12 == final and plan.pitch[cell, bass] > REST:
        _raise_the_leading_note(plan, cell, bass)
    closes.plan_pause(plan, cell, stop, OPEN_PAUSE, singers)
    return Cadence(OPEN_PAUSE, cell, bass, final)


def _raise_the_leading_note(plan: Canvas, cell: int, bass: int) -> None:
    """Give a free voice the leading note over a given bass that ends from the fifth."""
    before, goal = plan.pitch[cell - 1], int(plan.pitch[cell, bass])
    free = np.flatnonzero((plan.pitch[cell - BEAT // 2 : cell] == FREE).all(axis=0)).tolist()
    dominant = before[bass] > REST and (before[bass] - goal) % 12 == 7
    others = closes.chord_of(before) & closes.chord_of(goal + np.array([10, 11, 12]))
    if free and dominant and not others and not closes.is_phrygian(plan, cell, goal):
        voice = min(free, key=lambda v: abs(plan.central(v, goal - 1) - plan.compass[v, 1]))
        plan.pin(voice, cell - BEAT // 2, cell, plan.central(voice, goal - 1), strike=False)


def open_on_the_final(plan: Canvas, final: int) -> None:
    """Start a free bass on the final, if all the voices start with it and the given ones agree."""
    cell = int(plan.pitch.any(axis=1).argmax())
    chord, tonic = plan.pitch[cell], closes.triad_on(final, int(plan.times["home"][0]), major=False)
    if chord[0] == FREE and chord.all() and not closes.chord_of(chord) & ~tonic:
        goal = plan.nearest(0, plan.central(0, final + 1) - 1)
        plan.pitch[cell, 0] = goal - 12 * bool(goal > chord[chord > REST].min(initial=127))
        plan.ground(cell, 0)


def _lead_from_the_dominant(plan: Canvas, cell: int, bass: int, goal: int) -> None:
    """Put the fifth in the bass before the final, if the given notes there belong to its chord."""
    if cell < BEAT or plan.voices == 2 or closes.is_phrygian(plan, cell, goal):
        return
    beat, dominant = plan.pitch[cell - BEAT : cell], closes.chord_of(goal + np.array([7, 11, 14]))
    chords = [closes.chord_of(chord) for chord in beat]
    # The final itself may be there too, as a suspension or an anticipation.
    fits = not any(chord & ~dominant & ~(1 << goal % 12) for chord in chords)
    if fits and any(not chord & ~dominant for chord in chords) and (beat[:, bass] == FREE).all():
        above, low = beat[beat > REST].min(initial=127), plan.compass[bass, 0]
        pitch = goal - 5 if goal - 5 >= low or goal + 7 > above - 5 else goal + 7
        plan.pin(bass, cell - BEAT // 2, cell, pitch, strike=False)


def _close_round(
    plan: Canvas, pause: Cadence, final: int, singers: Bools, model: Model
) -> list[Cadence]:
    """Close with the given notes: by a clausula, if they are a tenor's or a bass's."""
    cell, cadences = pause.cell, []
    arrives = closes.chord_of(plan.pitch[cell]) == 1 << final and plan.times["pulse"][cell] == 0
    for beat in (BEAT, 2 * BEAT) if arrives and not model.hymnal else ():
        start = max(cell - 2 * beat - BEAT, 0)
        able = singers & (plan.attack[start + 1 : cell + 1] == FREE).all(axis=0)
        if start and able.any() and _can_suspend(plan.pitch[start:cell], final):
            singer = int(np.flatnonzero(able)[-1])
            cadences.append(closes.plan_suspension(plan, cell, singer, final, beat))
            break
    return [*cadences, _open_close(plan, cell, pause.stop, final, singers)]


def _can_suspend(pitch: Array, final: int) -> bool:
    """Whether given notes agree with the final for a beat, and then hold its second or fifth."""
    given = pitch > REST
    over = (pitch - final) % 12
    prepares = np.isin(over[:BEAT], (0, 3, 4, 5, 8, 9)) | ~given[:BEAT]
    holds = np.isin(over[BEAT:], (1, 2, 7)) & (pitch[BEAT:] == pitch[BEAT]) | ~given[BEAT:]
    return bool(prepares.all() and holds.all())
