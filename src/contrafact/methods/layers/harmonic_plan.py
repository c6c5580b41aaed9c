"""Draw a new chord progression between the guide's keys and cadences, by a beam search over bars.

Each open bar takes the chords of some bar of the style. The progression should follow the style's
transitions, repeat where the guide's does, change chord as often, and otherwise differ from it.
"""

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.modes import fit_chords_to_mode
from contrafact.methods.layers.progressions import (
    BASS,
    PASSING_MINOR,
    PASSING_TONIC,
    QUALITY,
    ROOT,
    ProgressionModel,
    get_relative_chords,
)
from contrafact.methods.layers.records import UNSET
from contrafact.methods.layers.settings import SearchSettings
from contrafact.methods.layers.task import Task
from contrafact.score import Key
from contrafact.support.arrays import Floats, Ints

_BEAM_WIDTH = 48
#: The beam commits to its best progression this many bars behind the current one.
_HORIZON_BARS = 32
#: The guide's relations between bars this far apart are followed.
_LAGS = (1, 2, 3, 4, 8)
# The costs are in nats for a whole bar.
_MISMATCH_COST = 12.0
_TRANSITION_WEIGHT = 2.0
_SAME_CHORD_COST = 1.8
_HARMONIC_RHYTHM_COST = 1.5
_CHROMATIC_COST, _INVERSION_COST = 2.0, 1.0
_LAG_COST, _SEQUENCE_COST = 1.0, 3.0
_CHROMATICISM_GAIN = 6.0


def plan_harmony(
    task: Task,
    model: ProgressionModel,
    key: Key,
    settings: SearchSettings,
    rng: np.random.Generator,
) -> None:
    """Set the chords of the beats of `task` that have none. `key` is the home key."""
    beats = task.beats
    edges = np.searchsorted(task.find_beat_bars(), np.arange(len(task.bars) + 1))
    plans, costs = np.full((PASSING_MINOR + 1, _BEAM_WIDTH, len(beats)), UNSET), np.zeros(1)
    for bar in np.flatnonzero(np.diff(edges)).tolist():
        span = slice(edges[bar], edges[bar + 1])
        own, is_open = beats[span], beats["root"][span] == UNSET
        tonic, minor = int(own["tonic"][0]), int(own["minor"][0])
        options, option_costs = get_relative_chords(own, tonic)[:, None], np.zeros(1)
        if is_open.any():
            patterns, option_costs = model.get_patterns(
                own["onset"] - task.bars["downbeat"][bar], minor
            )
            if not len(option_costs):
                continue
            patterns = fit_chords_to_mode(patterns, key)
            option_costs = option_costs + _score_patterns(
                task, bar, span, patterns, settings.chromaticism
            )
            option_costs -= settings.plan_temperature * rng.gumbel(size=len(option_costs))
            options = np.where(is_open, patterns, options)
        totals, live = costs[:, None] + option_costs, plans[:, : len(costs)]
        if span.start and live[ROOT, 0, span.start - 1] != UNSET:
            before = live[:, :, span.start - 1].copy()
            before[ROOT] -= tonic
            totals += _TRANSITION_WEIGHT * model.get_transition_costs(
                before, options[..., 0], minor
            )
        options[[ROOT, PASSING_TONIC]] += tonic
        totals += _score_relations(task, bar, edges, live, options)
        best = np.argsort(totals.round(6), axis=None, kind="stable")[:_BEAM_WIDTH]
        parents, choices = np.divmod(best, totals.shape[1])
        recent = slice(edges[max(bar - _HORIZON_BARS, 0)], span.start)
        plans[:, : len(best), recent] = plans[:, parents, recent]
        plans[:, : len(best), span], costs = options[:, choices], totals.ravel()[best]
        if bar >= _HORIZON_BARS:
            oldest = plans[..., recent.start : edges[bar - _HORIZON_BARS + 1]]
            costs[(oldest[:, : len(best)] != oldest[:, :1]).any(axis=(0, 2))] = np.inf
            oldest[:] = oldest[:, :1].copy()
    is_planned = (beats["root"] == UNSET) & (plans[ROOT, 0] != UNSET)
    chords = plans[:, 0, is_planned]
    task.set_chords(is_planned, chords[ROOT], chords[QUALITY], chords[BASS])
    beats["passing_tonic"][is_planned] = chords[PASSING_TONIC]
    beats["passing_minor"][is_planned] = chords[PASSING_MINOR]


def _measure_chromaticism(chords: Ints) -> Floats:
    """Return the share of beats whose chord is in a passing key, or has a root outside the key."""
    shares: Floats = ((chords[PASSING_TONIC] != 0) | (chords[ROOT] > 5) | (chords[ROOT] < -4)).mean(
        -1
    )
    return shares


def _score_patterns(
    task: Task, bar: int, span: slice, patterns: Ints, chromaticism: float
) -> Floats:
    """Return the cost of each of the `patterns` for one bar, against its fixed chords and guide."""
    own, guide_beats = task.beats[span], task.guide.beats[span]
    fixed = get_relative_chords(own, own["tonic"][0])
    differs = ((patterns[ROOT] - fixed[ROOT]) % 12 != 0) + 0.3 * (
        patterns[QUALITY] != fixed[QUALITY]
    )
    costs: Floats = _MISMATCH_COST * (differs * (own["root"] != UNSET)).mean(axis=1)
    chromatic_shares = _measure_chromaticism(patterns)
    if task.is_guided[bar * task.part_count : (bar + 1) * task.part_count].any():
        guide = get_relative_chords(guide_beats, guide_beats["tonic"][0])
        sameness = (patterns[ROOT] == guide[ROOT]) * (1 + (patterns[BASS] == guide[BASS])) / 2
        changes = (np.diff(patterns[ROOT]) != 0) != (np.diff(guide[ROOT]) != 0)
        inversions = (patterns[BASS] != 0).mean(axis=1) - (guide[BASS] != 0).mean()
        costs += _SAME_CHORD_COST * sameness.mean(axis=1) + _HARMONIC_RHYTHM_COST * changes.sum(
            axis=1
        )
        costs += _CHROMATIC_COST * np.abs(chromatic_shares - _measure_chromaticism(guide))
        costs += _INVERSION_COST * np.abs(inversions)
    return costs - _CHROMATICISM_GAIN * chromaticism * chromatic_shares


def _score_relations(task: Task, bar: int, edges: Ints, plans: Ints, options: Ints) -> Floats:
    """Return the cost of each of the `options` after each of the `plans`, by its earlier bars."""
    cells = task.cells[bar * task.part_count : (bar + 1) * task.part_count]
    costs, guide_roots = np.zeros((plans.shape[1], options.shape[1])), task.guide.beats["root"]

    def is_guided(index: int) -> bool:
        return bool(task.is_guided[index * task.part_count : (index + 1) * task.part_count].any())

    for lag in sorted({*_LAGS, *cells["lag"][cells["reference"] >= 0].tolist()}):
        if not 0 < lag <= bar or edges[bar - lag + 1] - edges[bar - lag] != options.shape[2]:
            continue
        span = slice(edges[bar - lag], edges[bar - lag + 1])
        earlier = plans[:, :, None, span]
        shifts, expected = (
            options[ROOT] - earlier[ROOT],
            guide_roots[edges[bar] : edges[bar + 1]] - guide_roots[span],
        )
        if lag in _LAGS and is_guided(bar) and is_guided(bar - lag):
            costs += _LAG_COST * np.abs((shifts == 0).mean(axis=2) - (expected == 0).mean())
        for cell in cells[(cells["reference"] >= 0) & (cells["lag"] == lag)]:
            diatonic, literal = cell["similarity"][[r.DIATONIC, r.LITERAL]]
            if literal >= r.VARIED:
                differs = (shifts != 0) | (options[QUALITY] != earlier[QUALITY])
                differs |= (options[BASS] != earlier[BASS]) & (cell["is_ascending"] == 1)
                differs &= (expected == 0) | (literal == r.IDENTICAL)
                costs += _MISMATCH_COST * (literal / r.IDENTICAL) ** 4 * differs.mean(axis=2)
            elif diatonic >= r.VARIED and cell["step_shift"] != UNSET:
                # A shift of one fifth is a shift of four steps.
                differs = (
                    4 * shifts - (4 * expected if is_guided(bar) else cell["step_shift"])
                ) % 7 != 0
                costs += _SEQUENCE_COST * (diatonic / r.IDENTICAL) ** 4 * differs.mean(axis=2)
    return costs
