"""Making what the search writes as common, feature by feature, as it is in the style.

A model that predicts well still drifts when it follows its own notes, and the rules push it
further. So passages of the style are composed again, and the bias of each broad feature and
hidden unit moves along the real count less the generated one. The cost of each licence moves in the
same way.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from contrafact.analysis.faults import HARD
from contrafact.methods.style import Tables
from contrafact.methods.voices.cadences import find_clausulas, plan_clausulas
from contrafact.methods.voices.canvas import Canvas
from contrafact.methods.voices.echoes import find_echoes, sing_echo
from contrafact.methods.voices.entries import find_points
from contrafact.methods.voices.exposition import state_subjects
from contrafact.methods.voices.kernels.records import ATTACK, BEAT
from contrafact.methods.voices.kernels.replay import Pupil
from contrafact.methods.voices.kernels.rules import RULES
from contrafact.methods.voices.kernels.scoring import Ear, new_desk
from contrafact.methods.voices.learning import LEAST_FIXED_COST, plan_of, plan_round, study
from contrafact.methods.voices.model import Model, Singer
from contrafact.methods.voices.phrasing import follow_register, usual_grades
from contrafact.support.arrays import Array, Floats, Ints
from contrafact.support.parallel import thread_count
from contrafact.support.progress import track

#: The most rounds, and the particles of their searches.
_MOTET_SCHEDULE, _HYMN_SCHEDULE = (320, 16), (400, 24)
_SETTING_ROUNDS, _ROUNDS_A_PIECE, _PASSAGES_A_ROUND = 70, 3, 2
_PASSAGE_CELLS = 80 * BEAT
_FIRST_SQUARE = 4.0
#: The result is the mean of all rounds' tables, each weighted by about this power of its number.
_RECENCY = 2
#: AdaGrad's rates for the broad features, the hidden units and the licences.
_RATE, _UNIT_RATE, _COST_RATE = 0.06, 0.02, 0.3
#: Hard faults that the style allows are aimed at this share of its own rate.
_AIMS = np.where(np.isin(RULES, list(HARD)), 0.9, 1)


def _tally(broken: Ints) -> Floats:
    counts: Floats = (broken[broken > 0, None] >> np.arange(len(RULES)) & 1).sum(axis=0) * 1.0
    return counts


def _plan_of_setting(piece: Canvas, model: Model) -> Canvas:
    """The plan for harmonising a piece's tune, with nothing known of its other voices."""
    tune = np.arange(piece.voices) == piece.voices - 1
    plan, free = plan_round(piece, tune), np.broadcast_to(~tune, piece.pitch.shape)
    usual_grades(plan, model, free)
    follow_register(plan, free)
    plan.tie()
    return plan


def _passage(piece: Canvas, plan: Canvas, rng: np.random.Generator) -> tuple[Canvas, Canvas]:
    """A stretch of a piece, and of its plan with the first beat given."""
    drawn = rng.integers(-_PASSAGE_CELLS // 2, len(piece))
    start = int(np.clip(drawn, 0, max(len(piece) - _PASSAGE_CELLS, 0))) // BEAT * BEAT
    cells = slice(start, start + _PASSAGE_CELLS)
    piece, plan = piece.part(cells), plan.part(cells)
    if start:
        piece.attack[piece.entering] = ATTACK
        plan.take(piece, (slice(BEAT), slice(None)))
    return piece, plan


def _compose(real: Canvas, plan: Canvas, singer: Singer) -> Canvas:
    """Add a passage's clausulas to its plan, and fill a copy of that as from a template."""
    points = [] if singer.model.hymnal else find_points(real)
    plan_clausulas(plan, real, find_clausulas(real), points)
    made = plan.part()
    state_subjects(made, points, singer)
    for echo in find_echoes(real) if singer.model.hymnal else ():
        sing_echo(made, echo, singer)
    singer.settle(made)
    return made


def _surplus(real: Canvas, made: Canvas, plan: Canvas, model: Model) -> Tables:
    """The slope for each table that is fitted, from two fillings of a plan."""
    bias, unit_bias = (np.zeros_like(model.tables[name]) for name in ("bias", "unit_bias"))
    sums = Ear(bias, model.ear.network._replace(outputs=unit_bias))
    for piece, sign in ((real, -1.0), (made, 1.0)):
        study(Pupil(True, sign, 0.0, model.ear, sums, new_desk()), plan, piece, model)
    lack = _AIMS * _tally(model.broken(real)) - _tally(model.broken(made))
    return {"bias": bias, "unit_bias": unit_bias, "costs": lack}


class _Descent:
    """AdaGrad on a table, and the `mean` of its values so far."""

    def __init__(self, table: Array, rate: float | Array) -> None:
        self.table, self.mean, self._rate = table.copy(), table.copy(), rate
        self._squares, self._steps = np.full_like(table, _FIRST_SQUARE), 0

    def step(self, slopes: Array) -> None:
        """Move the table against some slopes."""
        self._squares += slopes**2
        self.table -= self._rate * slopes / np.sqrt(self._squares)
        self._steps += 1
        self.mean += (self.table - self.mean) * ((_RECENCY + 1) / (_RECENCY + self._steps))


def calibrate(
    tables: Tables, pieces: Sequence[Canvas], budget_share: float = 1.0, *, setting: bool = False
) -> Tables:
    """A model's bias and the costs of its licences, fitted on from where they stand.

    They are for composing on a template or, with `setting`, for harmonising a given tune.
    `budget_share` scales the maximum number of rounds.
    """
    licences, rng = tables["costs"] < LEAST_FIXED_COST, np.random.default_rng(0)
    descents = {
        "bias": _Descent(tables["bias"], _RATE),
        "unit_bias": _Descent(tables["unit_bias"], _UNIT_RATE),
        "costs": _Descent(tables["costs"], _COST_RATE * licences),
    }
    model = Model({**tables, **{name: descent.table for name, descent in descents.items()}})
    most, particles = _HYMN_SCHEDULE if model.hymnal else _MOTET_SCHEDULE
    max_rounds = round(budget_share * (_SETTING_ROUNDS if setting else most))
    rounds = min(max_rounds, _ROUNDS_A_PIECE * len(pieces))

    def attempt(rng: np.random.Generator) -> Tables:
        piece, singer = pieces[int(rng.integers(len(pieces)))], Singer(model, particles, 1.0, rng)
        plan = _plan_of_setting(piece, model) if setting else plan_of(piece, cadences=False)
        real, plan = _passage(piece, plan, rng)
        if setting:
            singer.settle(made := plan.part())
        else:
            made = _compose(real, plan, singer)
        return _surplus(real, made, plan, model)

    with ThreadPoolExecutor(thread_count(_PASSAGES_A_ROUND)) as threads:
        for _ in track(range(rounds), "Calibrating", rounds):
            counts = list(threads.map(attempt, rng.spawn(_PASSAGES_A_ROUND)))
            for name, descent in descents.items():
                descent.step(np.sum([one[name] for one in counts], axis=0))
            model.costs[licences] = model.costs[licences].clip(0, LEAST_FIXED_COST)
    return {name: descent.mean for name, descent in descents.items()}
