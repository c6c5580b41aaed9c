"""The plan for completing a sketch: its given notes, and what the free voices do round them."""

from dataclasses import replace

import numpy as np

from contrafact.analysis.keys import home_key
from contrafact.analysis.texture import Texture
from contrafact.methods.brief import Brief, Sketch
from contrafact.methods.voices.canvas import Canvas, Clock, scale_shift
from contrafact.methods.voices.closing import open_on_the_final, plan_cadences
from contrafact.methods.voices.echoes import Echo
from contrafact.methods.voices.ensemble import LOWEST_SUNG, choose_voices, singable
from contrafact.methods.voices.entries import Point, heads_of
from contrafact.methods.voices.kernels.records import (
    ATTACK,
    BEAT,
    FREE,
    HOLD,
    MOST_VOICES,
    REST,
)
from contrafact.methods.voices.model import Model
from contrafact.methods.voices.phrasing import (
    breathe,
    follow_register,
    plan_point,
    quicken,
    usual_grades,
)
from contrafact.methods.voices.plan import Plan
from contrafact.methods.voices.reading import final_of, mark_fermatas
from contrafact.methods.voices.templates import keep_harmony
from contrafact.score import Notes, Score
from contrafact.score.pitch import pitch_name, spell_near
from contrafact.support.arrays import Array, Bools, Ints, expand_ranges
from contrafact.support.errors import RequestError

#: Voices with no notes move this share of the way with the given ones' distance from the usual.
_FOLLOWING = 0.5
#: Each voice below a given one needs this many semitones of room.
_ROOM = 3
_RESTATED = 4 * BEAT


def plan_from_sketch(sketch: Sketch, brief: Brief, model: Model) -> Plan:
    """The plan for the free bars of a sketch."""
    clock = Clock.of(sketch.score)
    guide = _guide(sketch, clock)
    final, shift = _tonality(guide, sketch)
    old = _lay_out(clock, guide.notes, sketch, clock.times(shift, 7 * final))
    mark_fermatas(Texture(guide), clock, old)
    canvas = _lay_out(clock, clock.score.notes, sketch, old.times.copy())
    canvas = replace(
        canvas, grades=old.grades, times=old.times, compass=_compasses(old, model, sketch)
    )
    given = _covered(clock, sketch)
    free = sketch.free[clock.bar][:, ::-1] & ~given
    redone = free & _had_notes(clock, (old.pitch > REST) & ~given)
    fresh = free & ~redone
    usual_grades(canvas, model, fresh)
    follow_register(canvas, fresh)
    if sketch.pace is not None:
        quicken(canvas, fresh, sketch.pace[clock.bar])
    sounds = np.where(fresh, _sings(canvas, fresh, given, model), redone & (old.pitch > REST))
    canvas.pitch[sounds], canvas.attack[sounds] = FREE, FREE
    if "rhythm" in brief.keep:
        canvas.attack[sounds & redone] = old.attack[sounds & redone]
    if "harmony" in brief.keep:
        keep_harmony(canvas, clock._replace(score=guide), old, redone)
    empty, points = np.asarray(fresh.all(axis=1)), tuple[Point, ...]()
    if not model.hymnal:
        points = _develop(canvas, empty) if sketch.develop else ()
        breathe(canvas, fresh & ~(empty[:, None] & bool(points)), int(model.tables["phrase_cells"]))
    sounds = canvas.pitch == FREE
    canvas.attack[np.diff(sounds, axis=0, prepend=False) & sounds] = ATTACK
    cadences = plan_cadences(canvas, old, redone, empty, 7 * final % 12, model, ends=sketch.closes)
    if fresh[0].any():
        open_on_the_final(canvas, 7 * final % 12)
    canvas.tie()
    echoes = _restate(canvas, empty) if sketch.develop and model.hymnal else ()
    staves = tuple((part, voice or 0) for part, voice in reversed(sketch.lines))
    fermata = bool(model.hymnal and sketch.closes and free[-1].any())
    return Plan(
        clock, staves, canvas, canvas, given, tuple(cadences), points, echoes, last_fermata=fermata
    )


def _had_notes(clock: Clock, sung: Bools) -> Bools:
    """Mark where an original says when a line rests: in the bars and lines where it has notes."""
    bars = np.bincount(clock.bar, sung.any(axis=1)) > 0
    had: Bools = bars[clock.bar, None] & sung.any(axis=0)
    return had


def _guide(sketch: Sketch, clock: Clock) -> Score:
    """The given notes, with the original's wherever they are being redone."""
    score, original = clock.score, sketch.original
    if original is None:
        return score
    ticks = np.lcm(original.resolution, score.resolution)
    original, stretch = original.at_resolution(int(ticks)), ticks // score.resolution
    notes = original.notes.clipped(score.start * stretch, score.end * stretch)
    notes = notes.replace(onset=notes.onset // stretch, duration=notes.duration // stretch)
    voice = _voices(notes, sketch)
    free = sketch.free[:, ::-1][score.bars.index_at(notes.onset), voice] & (voice >= 0)
    fermatas = (m._replace(onset=m.onset // stretch) for m in original.marked("fermata"))
    return replace(
        score,
        notes=Notes.join([score.notes, notes[free & (notes.duration > 0)]]),
        markings=(*score.markings, *fermatas),
    )


def _voices(notes: Notes, sketch: Sketch) -> Ints:
    """Each note's voice, from the lowest line of the sketch; -1 if it is in none."""
    voices = np.full(len(notes), -1)
    for index, (part, voice) in enumerate(reversed(sketch.lines)):
        voices[(notes.part == part) & ((notes.voice == voice) | (voice is None))] = index
    return voices


def _lay_out(clock: Clock, notes: Notes, sketch: Sketch, times: Array) -> Canvas:
    if len(sketch.lines) > MOST_VOICES:
        raise RequestError(
            f"{sketch.score.label} has {len(sketch.lines)} voices, and the method voices takes at "
            f"most {MOST_VOICES}. Leave some out."
        )
    voice = _voices(notes, sketch)
    return Canvas.of(clock, notes[voice >= 0], voice[voice >= 0], len(sketch.lines), times)


def _covered(clock: Clock, sketch: Sketch) -> Bools:
    """Mark every cell that a given note reaches into."""
    notes, edges = clock.score.notes, clock.edges
    voice = _voices(notes, sketch)
    starts = np.searchsorted(edges, notes.onset, side="right") - 1
    note, cell = expand_ranges(starts, np.searchsorted(edges, notes.end) * (voice >= 0))
    covered = np.zeros((len(clock.bar), len(sketch.lines)), dtype=bool)
    covered[cell, voice[note]] = True
    return covered


def _tonality(guide: Score, sketch: Sketch) -> tuple[int, int]:
    """The final, and the scale's distance from the key signature."""
    notes, signature = guide.notes, int(guide.bars.signature[-1])
    if not len(notes):
        return (guide.key.tonic if guide.key else signature), 0
    shift, last = scale_shift(guide), notes[notes.end == notes.end.max()]
    reaches = notes.onset.max() >= guide.bars.start[-1] or notes.end.max() == guide.end
    ends = sketch.closes and reaches
    if ends and (0 in _voices(last, sketch) or (guide.key is None and len(last) == 1)):
        final = final_of(replace(guide, partial=False))
        if 0 in _voices(last, sketch) or final - signature - shift in range(-1, 5):
            return final, shift
    key = home_key(guide)
    return key.tonic, key.signature - signature if key.mode in ("major", "minor") else shift


def _compasses(known: Canvas, model: Model, sketch: Sketch) -> Ints:
    """Each voice's own range where it has enough notes to show one, and else the style's."""
    usual = model.tables["compasses"]
    usual = usual[choose_voices(len(usual), known.voices)] + np.array([-1, 0, 1])
    heard = known.compass[:, 1] > 0
    if not heard.any():
        return singable(usual, 0)
    lowest = int(heard.argmax())
    if sketch.free[:, ::-1][:, :lowest].any():
        bottom = int(known.pitch[:, lowest][known.pitch[:, lowest] > REST].min())
        if bottom < LOWEST_SUNG + _ROOM * lowest - _ROOM:
            raise RequestError(
                f"{sketch.score.label} goes down to {pitch_name(bottom, spell_near(bottom, 2))}, "
                f"which leaves no room for {lowest} more voices below it. Move it up an octave, "
                "or make it a lower voice."
            )
    offset = float((known.compass - usual)[heard, 1].mean())
    compass = singable(usual, round(_FOLLOWING * offset + np.clip(offset + 4, None, 0) / 2))
    own = known.compass.copy()
    own[:, 0] = np.minimum(own[:, 0], np.maximum(own[:, 1] - 8, LOWEST_SUNG))
    compass[heard] = own[heard]
    return compass


def _sings(canvas: Canvas, fresh: Bools, given: Bools, model: Model) -> Bools:
    """Where voices with nothing to go by sound: throughout, but for the rests of a hymn's tune.

    A voice also waits out the bar in which its given entry comes.
    """
    sings = np.ones(fresh.shape, dtype=bool)
    heard, leads = np.array([(canvas.pitch > REST).any(axis=1), ~fresh.all(axis=1)])
    if model.hymnal:
        sings[~heard & leads] = False
    elif heard.any():
        sings[: heard.argmax()] &= ~leads[: heard.argmax(), None]
        last = len(heard) - int(heard[::-1].argmax())
        sings[last:] &= (len(heard) - last > 4 * BEAT) | ~leads[last:, None]
        for voice in np.flatnonzero(given.any(axis=0)).tolist():
            entry = int(given[:, voice].argmax())
            if fresh[:entry, voice].sum() < 4 * BEAT:
                sings[:entry, voice] = False
    return sings


def _develop(canvas: Canvas, empty: Bools) -> tuple[Point, ...]:
    """The opening subject, and entries for it through the bars where nothing is given."""
    known = replace(canvas, pitch=canvas.pitch.clip(REST), attack=canvas.attack.clip(HOLD))
    heads, cells = heads_of(known), np.flatnonzero(empty)
    if not heads or not len(cells):
        return ()
    head = min(heads, key=lambda head: (head.cells[0], -head.voice))
    subject = known.struck[head.cells[0] : head.cells[:6][-1] + 1, head.voice]
    run = np.split(cells, np.flatnonzero(np.diff(cells) > 1) + 1)[-1]
    start, stop = int(run[0]), int(run[-1]) + 1
    position = int(canvas.times["position"][head.cells[0]])
    point = plan_point(
        canvas, range(start + 2 * BEAT, stop), int(subject[0]), len(subject), position
    )
    return (point._replace(subject=subject),) if point.entries else ()


def _restate(canvas: Canvas, empty: Bools) -> tuple[Echo, ...]:
    """Have a hymn's last line begin as its tune did, if there is a line before it to differ."""
    starts = np.flatnonzero(canvas.times["resumes"] & empty)
    if not len(starts) or empty[0]:
        return ()
    target = int(starts[-1])
    alike = np.flatnonzero(canvas.times["position"] == canvas.times["position"][target])
    cells = min(_RESTATED, len(canvas) - target - _RESTATED)
    return (Echo(int(alike[0]), target, cells, slice(-1, None)),) if cells > 0 else ()
