"""Fitting the note model to a style, by maximum likelihood.

Each piece is learned as a completion of a plan. The plan always has its rests, and by chance its
cadences, the heads of some phrases, its rhythm, some whole voices or some stretches. So one model
serves for composing freely and for writing round given notes.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from contrafact.analysis.faults import kept_rules, usual_rates
from contrafact.methods.style import Tables
from contrafact.methods.voices.cadences import find_clausulas, find_pauses, inherit
from contrafact.methods.voices.canons import learn_affinity
from contrafact.methods.voices.canvas import Canvas, scale_shift
from contrafact.methods.voices.kernels.network import OUTPUTS, UNITS, Network
from contrafact.methods.voices.kernels.records import (
    ATTACK,
    BEAT,
    FAR,
    HOLD,
    LINE,
    OPEN_PAUSE,
    PAUSE,
    POSITIONS,
    REST,
    USUAL_GRADES,
)
from contrafact.methods.voices.kernels.replay import Pupil, replay
from contrafact.methods.voices.kernels.rules import RULES
from contrafact.methods.voices.kernels.scoring import Ear, new_desk
from contrafact.methods.voices.kernels.weights import BROAD_SLOTS, CUES, SLOTS
from contrafact.methods.voices.model import Model, packed
from contrafact.methods.voices.reading import final_of
from contrafact.score import Score
from contrafact.support.arrays import Array, Bools, Floats
from contrafact.support.progress import track

#: Pieces are studied in random order until about this many notes have gone by.
_NOTES_STUDIED = 700_000
_MOST_PASSES = 6
#: AdaGrad's rates for one pass. More passes take smaller steps, or they would learn by rote.
_RATE, _SOLO_RATE, _NETWORK_RATE = 0.09, 0.1, 0.06
#: AdaGrad's first squares for a weight, a vector and an output, and the spread of the last two.
_FIRST_SQUARES, _FIRST_SPREAD = (0.05, 0.001, 1.0), 0.05
#: The share of plans that say nothing of register.
_UNGUIDED = 0.15
_HEADS_STUDIED = 400
_HEAD_CELLS = 20 * BEAT

#: A way of holding or leaving a note is the style's if it is taken this often.
_LEAST_HABIT = 0.004
#: Costs below the middle one are those of licences, and are calibrated.
_KEPT_COST, LEAST_FIXED_COST, _LICENCE_COST = 14.0, 5.0, 0.5
_OTHER_COSTS = {"bad close": 12.0, "outside the chord": 12.0, "odd rhythm": LEAST_FIXED_COST}
_SAMPLE = 200


def plan_of(piece: Canvas, *, cadences: bool = True) -> Canvas:
    """What a template passes on: its rests, its pauses and, if asked, its other cadences."""
    plan = piece.blank()
    for cadence in (*(find_clausulas(piece) if cadences else ()), *find_pauses(piece, closes=True)):
        inherit(plan, piece, cadence)
    return plan


def give_heads(plan: Canvas, piece: Canvas, share: float, rng: np.random.Generator) -> None:
    """Give the first few notes of a share of the phrases."""
    count = np.cumsum(piece.attack == ATTACK, axis=0)
    entering = piece.entering
    chosen = entering * (rng.random(entering.shape) < share) * rng.integers(5, 11, entering.shape)
    entry = np.maximum.accumulate(np.arange(len(piece))[:, None] * entering, axis=0)
    limit = np.take_along_axis(count + chosen - 1, entry, axis=0)
    plan.take(piece, count - (piece.attack == ATTACK) < limit)


def plan_round(piece: Canvas, given: Bools) -> Canvas:
    """What a sketch passes on: the `given` voices, and pauses with no planned chord."""
    plan = piece.blank()
    plan.times["cadence"][plan_of(piece, cadences=False).times["cadence"] == PAUSE] = OPEN_PAUSE
    for pause in find_pauses(piece, closes=True):
        plan.attack[pause.cell : pause.stop] = piece.attack[pause.cell : pause.stop]
    plan.take(piece, np.broadcast_to(given, plan.pitch.shape))
    return plan


def exercise(piece: Canvas, rng: np.random.Generator) -> Canvas:
    """A plan of a piece, of one of the kinds that the engine is asked to fill."""
    kind = rng.choice(["template", "rhythm", "voice", "stretches"], p=[0.55, 0.1, 0.25, 0.1])
    if kind == "voice":
        given = rng.random(piece.voices) < 0.1
        given[rng.choice([-1, -1, -1, 0, int(rng.integers(piece.voices))])] = True
        plan = plan_round(piece, given)
    else:
        plan = plan_of(piece)
    if kind == "stretches":
        stretch = np.cumsum(np.diff(piece.times["downbeat"], prepend=0) > 0)
        given = rng.random((stretch[-1] + 1, 1)) < 0.3
        plan.take(piece, np.broadcast_to(given[stretch], plan.pitch.shape))
    elif kind != "voice" and not plan.times["resumes"].any():
        give_heads(plan, piece, 0.4, rng)
    if kind == "voice" or rng.random() < _UNGUIDED:
        plan.unguide()
    if kind == "rhythm":
        plan.attack[:] = piece.attack
    plan.tie()
    return plan


def study(pupil: Pupil, plan: Canvas, piece: Canvas, model: Model) -> Floats:
    """Replay a piece as the filling of a plan. Returns the bits of its rhythm and its pitches."""
    bits, lines = np.zeros(2), np.zeros(piece.voices, dtype=LINE)
    habits, spelling = model.tables["habits"], model.spelling(piece)
    replay(plan.plans(), plan.times, piece.struck, habits, spelling, pupil, lines, bits)
    return bits


def bits_of(pieces: Iterable[Canvas], model: Model) -> Floats:
    """The information in the rhythm and in the pitches of some pieces, given only their rests."""
    pupil = Pupil(False, 0.0, 0.0, model.ear, model.ear, new_desk())
    bits = np.zeros(2)
    for piece in pieces:
        plan = piece.blank()
        plan.unguide()
        bits += study(pupil, plan, piece, model)
    return bits


def _fit(
    lessons: Iterable[tuple[Canvas, Canvas]], model: Model, rate: float, network_rate: float
) -> Ear:
    rng, shapes = np.random.default_rng(0), ((CUES, UNITS), (UNITS, OUTPUTS))
    network = Network(*(_FIRST_SPREAD * rng.standard_normal(one, np.float32) for one in shapes))
    weights, vectors, outputs = (
        np.full(shape, square, dtype=np.float32)
        for shape, square in zip((SLOTS, (CUES, 1), shapes[1]), _FIRST_SQUARES, strict=True)
    )
    ear, squares = Ear(np.zeros_like(weights), network), Ear(weights, Network(vectors, outputs))
    pupil = Pupil(False, rate, network_rate, ear, squares, new_desk())
    for plan, piece in lessons:
        study(pupil, plan, piece, model)
    never_met = vectors[:, 0] == np.float32(_FIRST_SQUARES[1])
    network.vectors[never_met] = 0
    return ear


def _heads(pieces: Iterable[Canvas], rng: np.random.Generator) -> Iterator[tuple[Canvas, Canvas]]:
    """Each voice alone, with only the head of each phrase."""
    for piece in pieces:
        cells = np.arange(len(piece))[:, None]
        late = cells - np.maximum.accumulate(cells * piece.entering, axis=0) >= _HEAD_CELLS
        for voice in range(piece.voices):
            line = piece.part(voices=np.array([voice]))
            line.pitch[late[:, voice]], line.attack[late[:, voice]] = REST, HOLD
            plan = line.blank()
            if rng.random() < _UNGUIDED:
                plan.unguide()
            yield plan, line


def _habits(pieces: Sequence[Canvas]) -> Array:
    """Whether the style holds, and whether it leaves, a note of each age at each position."""
    counts = np.zeros(POSITIONS * (FAR + 1) * 2)
    for piece in pieces:
        age = np.minimum(np.arange(1, len(piece))[:, None] - piece.onsets()[:-1], FAR)
        state = piece.times["position"][1:, None].astype(np.int64) * (FAR + 1) + age
        joined = (piece.pitch[:-1] > REST) & (piece.pitch[1:] > REST)
        counts += np.bincount((2 * state + piece.attack[1:])[joined], minlength=len(counts))
    table = counts.reshape(POSITIONS, FAR + 1, 2)
    habits: Array = (table > 1) & (table >= _LEAST_HABIT * table.sum(axis=2, keepdims=True))
    unseen, on_beat = ~habits.any(axis=2), (np.arange(POSITIONS) % BEAT == 0)[:, None]
    habits[..., HOLD] |= unseen & ~on_beat
    habits[..., ATTACK] |= unseen & on_beat
    return habits


def _spellings(scores: Sequence[Score]) -> Array:
    """For each mode, the commonest spelling of each pitch class, with at most one accidental."""
    places = np.arange(-5, 11)
    counts = np.zeros((12, len(places)))
    for score in scores:
        notes, bars = score.notes, score.bars
        home = bars.signature[bars.index_at(notes.onset)] + scale_shift(score)
        counts[7 * (final_of(score) - home[0]) % 12] += (
            (notes.fifths - home)[:, None] == places
        ).sum(axis=0)
    counts += 0.01 * counts.sum(axis=0) + 0.001 * ((places >= -3) & (places <= 8))
    fits = 7 * places % 12 == np.arange(12)[:, None]
    spellings: Array = places[(counts[:, None] * fits).argmax(axis=2)]
    return spellings


def _customs(scores: Sequence[Score], pieces: Sequence[Canvas]) -> Tables:
    """What is counted and not fitted."""
    sample = scores[:: -(-len(scores) // _SAMPLE)]
    kept = kept_rules(usual_rates(sample))
    costs = dict.fromkeys(kept, _KEPT_COST) | _OTHER_COSTS
    sizes = [piece.voices for piece in pieces]
    usual = [piece for piece in pieces if piece.voices == np.bincount(sizes).argmax()]
    phrases = [stop - start for piece in usual for start, stop in piece.phrases(piece.voices // 2)]
    grades = np.concatenate([piece.grades for piece in usual])
    times = np.concatenate([piece.times for piece in usual])
    return {
        "habits": _habits(pieces),
        "affinity": learn_affinity(pieces),
        "spellings": _spellings(sample),
        "costs": np.array([costs.get(rule, _LICENCE_COST) for rule in RULES]),
        "hymnal": np.array(np.mean([piece.times["resumes"].any() for piece in pieces]) > 0.5),
        "compasses": np.median([piece.compass for piece in usual], axis=0).astype(np.int64),
        **{name: np.median(grades[name], axis=0) for name in USUAL_GRADES},
        **{name: np.array(int(np.median(times[name]))) for name in ("unity", "patter")},
        "phrase_cells": np.array(int(np.median(phrases))),
        "unit_bias": np.zeros((UNITS, OUTPUTS), dtype=np.float32),
        "bias": np.zeros(BROAD_SLOTS, dtype=np.float32),
    }


def learn_notes(
    scores: Sequence[Score], pieces: Sequence[Canvas], budget_share: float = 1.0
) -> Tables:
    """Fit a model, not yet calibrated, to `scores` and their canvases.

    `budget_share` scales the maximum number of notes replayed.
    """
    rng, model = np.random.default_rng(0), Model(_customs(scores, pieces))
    passes = min(
        budget_share * _NOTES_STUDIED / sum(len(score.notes) for score in scores), _MOST_PASSES
    )
    order = np.concatenate([rng.permutation(len(pieces)) for _ in range(int(passes) + 1)])
    chosen = [pieces[index] for index in order[: max(int(passes * len(pieces)), 1)]]
    rate, network_rate = _RATE / max(passes, 1) ** 0.5, _NETWORK_RATE / max(passes, 1)
    lessons = track(chosen, "Learning the voice leading", len(chosen))
    ear = _fit(((exercise(piece, rng), piece) for piece in lessons), model, rate, network_rate)
    heads = track(chosen[:_HEADS_STUDIED], "Learning subjects", min(len(chosen), _HEADS_STUDIED))
    solo = _fit(_heads(heads, rng), model, _SOLO_RATE, network_rate)
    return {**model.tables, **packed("notes", ear), **packed("solo", solo)}
