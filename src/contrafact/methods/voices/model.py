"""What the engine knows of a style, and the search and audit that use it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from contrafact.methods.style import Tables
from contrafact.methods.voices.canvas import Canvas
from contrafact.methods.voices.kernels.canon import Canon, no_canon
from contrafact.methods.voices.kernels.fitting import audit
from contrafact.methods.voices.kernels.network import UNITS, Network
from contrafact.methods.voices.kernels.records import BEAT, FREE, LINE, REST, WIDEST
from contrafact.methods.voices.kernels.scoring import Bias, Ear, new_desk
from contrafact.methods.voices.kernels.search import Swarm, Taste, search, trace
from contrafact.methods.voices.kernels.weights import CUES, SLOTS
from contrafact.support.arrays import Array, Floats, Ints
from contrafact.support.progress import track

#: A planned pitch weighs on the notes before it by its probability to this power.
_HEED = 0.6
#: The search prefers likely notes more than the model does, which keeps out its worst guesses.
#: Calibration then restores the variety. Subjects lean the other way, since few fit their entries.
_SHARPNESS, _HYMN_SHARPNESS, _SUBJECT_SHARPNESS = 1.16, 1.22, 0.9
#: A search replays this much of the past, and runs on this far beyond what it settles.
_PAST, _BEYOND = 48 * BEAT, 3 * BEAT
_LONGEST_SEARCH = 256 * BEAT
#: Breaking a rule that costs this much is a fault, and not a licence.
_FAULT_COST = 8.0


def packed(name: str, ear: Ear) -> Tables:
    """A note model in little room."""
    tables = {f"{name}_outputs": ear.network.outputs}
    for part, values in (("weights", ear.weights), ("vectors", ear.network.vectors)):
        tables[f"{name}_{part}_used"] = np.packbits(values != 0)
        tables[f"{name}_{part}"] = values[values != 0].astype(np.float16)
    return tables


def unpacked(name: str, tables: Tables) -> Ear:
    """Undo `packed`."""
    weights, vectors = np.zeros(SLOTS, dtype=np.float32), np.zeros((CUES, UNITS), dtype=np.float32)
    for part, values in (("weights", weights), ("vectors", vectors.ravel())):
        used = np.unpackbits(tables[f"{name}_{part}_used"], count=len(values)).view(bool)
        values[used] = tables[f"{name}_{part}"]
    return Ear(weights, Network(vectors, tables[f"{name}_outputs"]))


@dataclass(frozen=True)
class Model:
    """The tables that `learning` and `calibration` fit.

    `ear` is the note model and `solo` the one for the head of a phrase sung alone. `bias`
    corrects the broad features, and `costs` are those of `rules.RULES`.
    """

    tables: Tables

    @cached_property
    def ear(self) -> Ear:
        """The note model."""
        return unpacked("notes", self.tables)

    @cached_property
    def solo(self) -> Ear:
        """The model of subjects."""
        return unpacked("solo", self.tables)

    @property
    def costs(self) -> Floats:
        """What breaking each rule costs, in natural logarithms."""
        return self.tables["costs"]

    @property
    def hymnal(self) -> bool:
        """Whether the style's phrases end together, under fermatas."""
        return bool(self.tables["hymnal"])

    def spelling(self, canvas: Canvas) -> Array:
        """The spelling, in fifths from the major tonic, of each pitch class above it."""
        spelling: Array = self.tables["spellings"][canvas.times["mode"][0]]
        return spelling

    def broken(self, canvas: Canvas) -> Ints:
        """The mask of rules that the settled notes break in each cell."""
        broken = np.zeros(len(canvas), dtype=np.int64)
        lines = np.zeros(canvas.voices, dtype=LINE)
        audit(settled_plans(canvas), canvas.times, self.spelling(canvas), lines, broken)
        return broken

    def faults(self, canvas: Canvas) -> Ints:
        """The same, without the style's licences."""
        strict = sum(1 << rule for rule in np.flatnonzero(self.costs >= _FAULT_COST).tolist())
        return self.broken(canvas) & int(strict)


def settled_plans(canvas: Canvas) -> Array:
    """A canvas's plans, with free notes as the rests that stand for the unknown."""
    plans = canvas.plans()
    plans["attack"][canvas.pitch == FREE] = FREE
    plans["pitch"][canvas.pitch == FREE] = REST
    return plans


class Singer(NamedTuple):
    """A model, and how to search with it. `sharpness` is 1 for choices as varied as the style's."""

    model: Model
    particles: int
    sharpness: float
    rng: np.random.Generator

    def draw(
        self, canvas: Canvas, plans: Array, cells: slice, particles: int, canon: Canon | None = None
    ) -> Array:
        """A filling of some cells, drawn by weight: the pitch of each attack, in a list of one.

        `plans` are the canvas's. With a `canon` it is a subject, and all the survivors are listed.
        """
        model, plans, alone = self.model, plans[cells], canvas.voices == 1
        usual = _HYMN_SHARPNESS if model.hymnal else _SHARPNESS
        taste = Taste(
            model.solo if alone else model.ear,
            Bias(model.tables["bias"], model.tables["unit_bias"] * np.float32(not alone)),
            model.tables["habits"],
            model.spelling(canvas),
            model.costs,
            self.sharpness * (_SUBJECT_SHARPNESS if alone else usual),
            _HEED,
        )
        swarm = Swarm(
            np.zeros((2, particles, canvas.voices), dtype=LINE),
            np.zeros((2, particles), dtype=np.int32),
            np.zeros(particles),
            np.empty((plans.size * particles, 2), dtype=np.int32),
            np.empty(particles * WIDEST),
            np.empty(particles * WIDEST, dtype=np.int64),
            np.empty(particles, dtype=np.int64),
            np.empty(WIDEST, dtype=np.float32),
            new_desk(),
        )
        uniforms = self.rng.random((*plans.shape, 3))
        side, alive = search(
            plans, canvas.times[cells], taste, canon or no_canon(), swarm, uniforms
        )
        race = self.rng.exponential(size=alive) / swarm.shares[:alive]
        chosen = swarm.latest[side, np.argsort(race, kind="stable")[: alive if canon else 1]]
        struck = np.zeros((len(chosen), plans.size), dtype=np.int16)
        trace(swarm.notes, chosen, struck)
        return struck.reshape(len(chosen), *plans.shape)

    def settle(self, canvas: Canvas, stop: int | None = None, effort: int = 1) -> None:
        """Choose all that is open before the cell `stop`, with `effort` times the particles."""
        cells = np.flatnonzero(canvas.open[:stop].any(axis=1))
        stretches = [
            (int(run[at]), int(run[at : at + _LONGEST_SEARCH][-1]) + 1)
            for run in np.split(cells, np.flatnonzero(np.diff(cells) > _BEYOND) + 1)
            for at in range(0, len(run), _LONGEST_SEARCH)
        ]
        plans, long = canvas.plans(), len(cells) > 4 * _LONGEST_SEARCH
        for start, end in track(stretches, "Writing", len(stretches)) if long else stretches:
            window = slice(max(start - _PAST, 0), end + _BEYOND)
            plans["pitch"][window] = canvas.pitch[window]
            plans["attack"][window] = canvas.attack[window]
            (struck,) = self.draw(canvas, plans, window, self.particles * effort)
            canvas.write(window.start, struck[: end - window.start])
