"""The method: learning a style once, planning a piece, and filling the plan for each seed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from contrafact.methods.brief import Brief, Sketch
from contrafact.methods.composition import Composition
from contrafact.methods.guard import Breach, Guard, guarded
from contrafact.methods.parameters import configured
from contrafact.methods.registry import Composer
from contrafact.methods.style import Style
from contrafact.methods.voices.canvas import Canvas
from contrafact.methods.voices.cross_fitting import get_model
from contrafact.methods.voices.filling import Draft
from contrafact.methods.voices.forms import looped, plan_from_form
from contrafact.methods.voices.model import Model, Singer
from contrafact.methods.voices.plan import Plan
from contrafact.methods.voices.reading import read_piece
from contrafact.methods.voices.sketches import plan_from_sketch
from contrafact.methods.voices.templates import plan_from_template
from contrafact.methods.voices.writing import Account, given_notes, nearest_passages
from contrafact.methods.yardstick import bounds_for
from contrafact.score import Score
from contrafact.score.lines import in_voices, is_keyboard
from contrafact.support.arrays import Bools
from contrafact.support.errors import RequestError, SearchError

#: A small style has tight bounds, and an unmet guard is an error.
_GUARD_ATTEMPT_COUNT = 24
_MOST_PARTICLES, _MOST_VOICES = 5000, 8
#: Keyboard chords are read as voices if those sound for this share of the time.
_LEAST_FULLNESS = 0.85
#: The sharpness of the note model at an `adventure` of 0, 0.5 and 1.
_SHARPNESS = (1.6, 1.0, 0.7)


@dataclass(frozen=True)
class Parameters:
    """`particles` is how many versions the search keeps at once."""

    particles: int = 120


def learn(style: Style) -> None:
    """Fit the models for scores from outside the style, and the guard's yardstick."""
    get_model(style, harmonising=True)
    bounds_for(style, style.pieces[0].bar_count)


def prepare(style: Style, brief: Brief) -> Composer:
    """Plan a piece on the brief's template."""
    reading = read_piece(brief.template)
    count = brief.voices or max(reading.canvas.voices, 2)
    _check_template(brief.template, reading.canvas)
    source_mask = style.others(brief.template)
    metre = brief.metre or brief.template.metre if brief.form else brief.template.metre
    style.in_metre(metre, source_mask)
    model = get_model(style, count, [brief.template])
    if brief.form is None:
        plan = plan_from_template(brief, reading, model)
    else:
        plan = plan_from_form(brief, brief.form, reading, model)
    plan = looped(plan) if brief.loop else plan
    return _composer(style, brief, plan, model, Guard(style, brief.template), source_mask)


def _check_template(template: Score, canvas: Canvas) -> None:
    ragged = is_keyboard(template) and (canvas.pitch > 0).mean() < _LEAST_FULLNESS
    if not 1 <= canvas.voices <= _MOST_VOICES or (ragged and not in_voices(template)):
        raise RequestError(
            f"The template {template.label} is not in up to {_MOST_VOICES} independent voices. "
            "Choose a template that is, or use --method layers."
        )


def complete(style: Style, sketch: Sketch, brief: Brief) -> Composer:
    """Plan the free bars of a sketch, which is cut from the brief's template."""
    held_out = [brief.template, *filter(None, [sketch.entry_template])]
    source_mask = np.logical_and.reduce([style.others(score) for score in held_out])
    style.in_metre(sketch.score.metre, source_mask)
    sets_tune = sketch.original is None and not sketch.free[:, 0].any()
    model = get_model(style, len(sketch.lines), held_out, harmonising=sets_tune)
    # Given parts of one of the style's own pieces leave the others little choice but to be like it.
    others = None if sketch.original is None else style.others(brief.template)
    plan = plan_from_sketch(sketch, brief, model)
    return _composer(style, brief, plan, model, Guard(style, allowed=others), source_mask)


def _composer(
    style: Style, brief: Brief, plan: Plan, model: Model, guard: Guard, source_mask: Bools
) -> Composer:
    particles = configured(Parameters(), brief.parameters).particles
    if not 1 <= particles <= _MOST_PARTICLES:
        raise RequestError(f"particles runs from 1 to {_MOST_PARTICLES}, not {particles}.")
    sharpness = float(np.interp(brief.adventure, (0, 0.5, 1), _SHARPNESS))

    given = partial(given_notes, plan)

    def compose(rng: np.random.Generator) -> Composition:
        draft = Draft(plan, Singer(model, particles, sharpness, rng))

        def written(_: np.random.Generator) -> Composition:
            return Account(plan, draft.canvas, model).composition(draft.subjects)

        def redo(old: Composition, breaches: Sequence[Breach], _: object) -> Composition:
            ticks, own = plan.clock.score.resolution, old.score.resolution
            draft.redo([(one.start * ticks // own, one.end * ticks // own) for one in breaches])
            return written(rng)

        checked = guarded(written, guard, redo=redo, given=given, attempts=_GUARD_ATTEMPT_COUNT)
        piece = checked(rng) if brief.guard else written(rng)
        if brief.strict and piece.notices:
            raise SearchError(piece.notices[0])
        sources = nearest_passages(style, source_mask, piece.score, given(piece.score))
        return replace(piece, sources=sources)

    return compose
