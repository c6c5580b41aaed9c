"""Controls for free cells that the guide has no notes in.

A phrase of the style gives a melody its density and its pattern of repetition. An accompaniment
keeps one figure: the user's own, or the phrase's commonest. A continuation recalls the opening.
"""

from itertools import pairwise

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.phrases import PhraseSampler
from contrafact.methods.layers.records import UNSET
from contrafact.methods.layers.task import Task
from contrafact.methods.sketching.choosing import runs_of
from contrafact.score import Key
from contrafact.support.arrays import Array, Bools, Floats, Ints, run_starts

#: This many of the nearest given bars show a part's density, register and figure.
_MODEL_BARS = 8
_CLOSING_BARS, _IDEA_BARS, _MAX_REPRISE_BARS = 2, 2, 4
#: A new melody centres at least this many semitones above the given parts.
_MIN_CLEARANCE = 14
_PHRASE_FIELDS = ("phrase_bar", "bars_to_cadence", "cadence")


def guide_gaps(
    task: Task, is_gap: Bools, sampler: PhraseSampler, key: Key, paces: Floats | None = None
) -> None:
    """Set the controls of the cells in `is_gap` from phrases in `key`.

    `paces` gives each bar's density, as a quantile of the style's. By default it is that of the
    given melody.
    """
    cells = task.cells
    by_part = task.get_cells_by_part()
    is_whole = (cells["end"] - cells["begin"]) * cells["denominator"] >= np.minimum(
        4 * r.TICKS * cells["numerator"], r.MAX_POSITION * cells["denominator"]
    )
    is_model = is_whole & (np.diff(task.guide.bounds) > 0)
    is_empty_bar = ~task.mark_bars(~is_gap)
    task.unset_controls(is_gap)
    task.unset_harmony(task.mark_bars(is_gap)[cells["bar"]])
    beat_mask = is_empty_bar[task.find_beat_bars()]
    task.set_chords(beat_mask, UNSET, UNSET, UNSET)
    task.beats["is_change"][
        task.mark_bars(is_gap)[task.find_beat_bars()] & (task.beats["root"] == UNSET)
    ] = UNSET
    changes = [] if paces is None else np.flatnonzero(run_starts(paces)).tolist()
    for first, last in runs_of(task.mark_bars(is_gap)):
        for begin, stop in pairwise([first, *(bar for bar in changes if first < bar < last), last]):
            models = [_find_nearest(own, is_model, begin) for own in by_part.T]
            density = None
            if paces is not None:
                density = float(np.quantile(sampler.get_densities(), paces[begin]))
            elif len(models[0]):
                density = float(np.log1p(task.guide.cells["counts"][models[0], r.ONSETS]).mean())
            phrase = sampler.sample(stop - begin, key, density, closes=stop == len(by_part))
            for part, own_models in enumerate(models):
                indices = by_part[begin:stop, part]
                style_cells = sampler.index.table.cells[
                    [
                        sampler.index.get_role_cell(cell, part, task.part_count)
                        for cell in phrase.cells
                    ]
                ]
                is_target = is_gap[indices] & is_whole[indices]
                if part and (
                    task.part_count == 2 or cells["is_keyboard"][indices[0]] or len(own_models)
                ):
                    _keep_figure(
                        task,
                        indices[is_target],
                        task.guide.cells[own_models] if len(own_models) else style_cells,
                        is_whole,
                    )
                else:
                    _copy_controls(task, indices, is_target, style_cells)
                _set_register(
                    task, indices[is_gap[indices]], own_models, style_cells[is_gap[indices]]
                )
                is_empty = is_empty_bar[begin:stop]
                for name in _PHRASE_FIELDS:
                    cells[name][indices[is_empty]] = style_cells[name][is_empty]
                cells["arrival"][indices[is_empty]] = (
                    cells["downbeat"][indices]
                    + style_cells["bars_to_cadence"] * cells["end"][indices]
                )[is_empty]
    _follow_melody_repeats(task, is_gap, by_part)


def recall_opening(task: Task, is_gap: Bools, rng: np.random.Generator) -> None:
    """Make the empty bars at the end of `task` develop the given ones.

    Two bars of the opening on another degree alternate with two new ones. Then the opening returns
    as it was, and new bars close.
    """
    cells = task.cells
    by_part = task.get_cells_by_part()
    is_whole, is_empty = task.bars["begin"] == 0, is_gap[by_part].all(axis=1)
    own = np.flatnonzero(is_whole & ~is_empty & (task.bars["end"] == task.bars["end"][-1]))
    if not len(own):
        return
    new = np.flatnonzero(is_whole & is_empty & (task.bars["bar"] > own[-1]))
    room = max(len(new) - _CLOSING_BARS, min(len(new) - 1, 1), 0)
    longest = min(_MAX_REPRISE_BARS, max(len(own) - _CLOSING_BARS, _IDEA_BARS), len(own))
    reprise = min(int(rng.choice([min(_IDEA_BARS, longest), longest])), room)
    middle = room - reprise
    for target, source in zip(new[middle:room], own, strict=False):
        _derive_cells(task, by_part[target], by_part[source], is_literal=True)
    for start in range(0, middle, 2 * _IDEA_BARS):
        idea = own[_IDEA_BARS * rng.integers(max(len(own) // _IDEA_BARS, 1)) :][:_IDEA_BARS]
        steps = int(rng.choice((1, 2, -2, 3)))
        for target, source in zip(new[start:middle], idea, strict=False):
            _derive_cells(task, by_part[target], by_part[source], is_literal=False)
            top = by_part[target, 0]
            cells["similarity"][top, r.DIATONIC], cells["step_shift"][top] = r.IDENTICAL, steps
            cells["semitone_shift"][top], cells["register"][top] = round(steps * 12 / 7), UNSET


def _find_nearest(indices: Ints, is_model: Bools, bar: int) -> Ints:
    """Return those of a part's cells `indices` in `is_model` that are nearest to `bar`."""
    bars = np.flatnonzero(is_model[indices])
    nearest: Ints = indices[bars[np.argsort(np.abs(bars - bar), kind="stable")[:_MODEL_BARS]]]
    return nearest


def _derive_cells(task: Task, targets: Ints, sources: Ints, *, is_literal: bool) -> None:
    """Make the cells `targets` repeat the cells `sources`, literally or in their rhythm."""
    cells = task.cells
    cells["counts"][targets] = cells["compass"][targets] = UNSET
    cells["counts"][targets, : r.STEPS] = cells["counts"][sources, : r.STEPS]
    cells["reference"][targets] = sources
    cells["lag"][targets] = cells["bar"][targets] - cells["bar"][sources]
    cells["similarity"][targets] = (
        r.IDENTICAL if is_literal else (r.IDENTICAL, r.VARIED, UNSET, UNSET)
    )
    cells["semitone_shift"][targets] = cells["step_shift"][targets] = 0 if is_literal else UNSET


def _keep_figure(task: Task, indices: Ints, models: Array, is_whole: Bools) -> None:
    """Give the cells `indices` the commonest rhythmic counts of `models`, each after the last."""
    cells, rhythms = task.cells, models["counts"][:, : r.TIES]
    rhythms = rhythms[rhythms[:, r.ONSETS] > 0]
    if len(rhythms):
        distances = np.abs(rhythms[:, None] - rhythms).sum(axis=(1, 2))
        cells["counts"][indices, : r.TIES] = rhythms[distances.argmin()]
    previous = cells["previous"][indices]
    is_same = (previous >= 0) & is_whole[previous.clip(0)]
    is_same &= cells["counts"][previous.clip(0), r.ONSETS] == cells["counts"][indices, r.ONSETS]
    cells["reference"][indices[is_same]], cells["lag"][indices[is_same]] = previous[is_same], 1
    cells["similarity"][indices[is_same]] = (r.IDENTICAL, r.VARIED, UNSET, UNSET)


def _copy_controls(task: Task, indices: Ints, is_target: Bools, style_cells: Array) -> None:
    """Give the cells `indices[is_target]` the melodic controls of `style_cells`."""
    cells, targets = task.cells, indices[is_target]
    is_sounding = style_cells["counts"][:, r.ONSETS] > 0
    cells["counts"][indices[is_target & is_sounding], : r.CHROMATICS] = style_cells["counts"][
        is_target & is_sounding, : r.CHROMATICS
    ]
    cells["compass"][targets] = style_cells["compass"][is_target]
    source = np.arange(len(indices)) - style_cells["lag"]
    is_derived = (
        is_target
        & (style_cells["lag"] > 0)
        & (source >= 0)
        & (style_cells["reference"] % style_cells["part_count"] == style_cells["part"])
    )
    is_derived &= is_target[source.clip(0, len(indices) - 1)]
    derived = indices[is_derived]
    cells["reference"][derived], cells["lag"][derived] = (
        indices[source[is_derived]],
        style_cells["lag"][is_derived],
    )
    cells["similarity"][derived, : r.CHROMATIC] = style_cells["similarity"][
        is_derived, : r.CHROMATIC
    ]


def _set_register(task: Task, indices: Ints, models: Ints, style_cells: Array) -> None:
    """Centre the cells `indices` on the given cells `models`, or else on `style_cells`."""
    registers, guide = style_cells["register"], task.guide.cells
    if not len(indices) or not (registers > 0).any():
        return
    usual = int(np.median(registers[registers > 0]))
    centre = int(np.median(guide["register"][models])) if len(models) else usual
    part, has_notes = guide["part"][indices[0]], guide["register"] > 0
    if not len(models) and has_notes.any():
        others = int(np.median(guide["register"][has_notes]))
        if part == 0:
            centre = max(centre, others + _MIN_CLEARANCE)
        elif part == task.part_count - 1:
            centre = min(centre, others - _MIN_CLEARANCE)
    offsets = np.where(registers > 0, registers - usual, 0) // 2 if part == 0 else 0
    task.cells["register"][indices] = centre + offsets


def _follow_melody_repeats(task: Task, is_gap: Bools, by_part: Ints) -> None:
    """Where two bars in a row of a given melody are literal repeats, repeat their accompaniment."""
    melody = task.guide.cells[by_part[:, 0]]
    is_repeat = (
        (melody["similarity"][:, r.LITERAL] == r.IDENTICAL)
        & (melody["lag"] > 1)
        & ~task.is_free[by_part[:, 0]]
    )
    is_repeat[:-1] &= is_repeat[1:] & (np.diff(melody["lag"]) == 0)
    has_chord = np.bincount(task.find_beat_bars(), task.beats["root"] != UNSET, len(melody)) > 0
    for bar in np.flatnonzero((is_repeat & ~has_chord)[:-1]).tolist():
        targets, sources = by_part[bar], by_part[bar - melody["lag"][bar]]
        _derive_cells(task, targets[is_gap[targets]], sources[is_gap[targets]], is_literal=True)
