"""Choosing a study's real pieces, and composing the others with no picking."""

from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from random import Random
from statistics import median_low
from typing import NamedTuple

import numpy as np

from contrafact.api.composing import Controls, composing_job, make_brief
from contrafact.methods.composition import Composition
from contrafact.methods.style import Style
from contrafact.score import Metre, Score
from contrafact.study.manifest import Role
from contrafact.study.recipe import MOST_STIMULI, Recipe, Source
from contrafact.study.stimuli import crotchets_of, opening, read_near
from contrafact.support.errors import RequestError, SearchError
from contrafact.support.parallel import parallel_map
from contrafact.support.progress import notify

_USUAL_BARS = 15
_USUAL_EXAMPLES = 2
_SEEDS_PER_TEMPLATE = 5
_TEMPLATES_TRIED = 6
_MOST_IN_A_ROUND = 8


class Entry(NamedTuple):
    """A stimulus to be. It has a `score`, or `templates` to compose one on, first choice first.

    `length` is in crotchets, and a `whole` piece is heard to its end.
    """

    role: Role
    source: Source
    length: Fraction
    score: Score | None = None
    templates: tuple[Score, ...] = ()
    trial: str = ""
    whole: bool = False
    seed: int = 0


class Cast(NamedTuple):
    """Each stimulus with its piece, and the style that the composed ones were learned from."""

    pieces: list[tuple[Entry, Score | Composition]]
    model: Style


def cast(recipe: Recipe, style: Style, folder: Path, rng: Random) -> Cast:
    """Settle every piece of a study. `folder` is where the recipe's paths start."""
    for source in recipe.sources:
        if source.method:
            make_brief(style.pieces[0], source.method.lower(), _controls(source))
    caster = _Caster(recipe, style, folder, rng)
    entries = caster.entries()
    if len(entries) > MOST_STIMULI:
        raise RequestError(f"That makes {len(entries)} stimuli, and {MOST_STIMULI} is the limit.")
    wanted = [entry for entry in entries if entry.score is None]
    model = style.subset(~caster.heard) if wanted else style
    composed = parallel_map(partial(_first_success, model), wanted, "Composing stimuli")
    pieces = iter(list(composed))
    return Cast([(entry, entry.score or next(pieces)) for entry in entries], model)


def _controls(source: Source) -> Controls:
    controls: Controls = {"parameters": source.parameters, "voices": source.voices}
    if source.adventure is not None:
        controls["adventure"] = source.adventure
    return controls


def _first_success(model: Style, entry: Entry) -> Composition:
    """The first piece that the method completes, with a notice of any attempts that failed."""
    source, failures, reason = entry.source, 0, ""
    for template in entry.templates:
        bars = opening(template, entry.length, spare_bars=1)
        job = composing_job(model, bars, method=source.method, **_controls(source))
        for _ in range(_SEEDS_PER_TEMPLATE):
            try:
                piece = job(entry.seed + failures)
            except (SearchError, RequestError) as error:
                failures, reason = failures + 1, f"On {template.label}: {error}"
                if isinstance(error, RequestError):
                    break
            else:
                tries = (f"Attempts that failed first: {failures}.",) if failures else ()
                if entry.trial and len(piece.score.parts) != len(template.parts):
                    notify(
                        f"The source {source.name!r} gives {len(piece.score.parts)} parts where "
                        f"{template.label} has {len(template.parts)}, which listeners may go by."
                    )
                return replace(piece, style=None, notices=piece.notices + tries)
    remedy = " Name another piece as warm_up, or set it to false." * (entry.role == "practice")
    raise SearchError(f"The source {source.name!r} gave no piece. {reason}{remedy}")


@dataclass
class _Caster:
    """`heard` marks the style's pieces from any work that listeners hear."""

    recipe: Recipe
    style: Style
    folder: Path
    rng: Random

    def __post_init__(self) -> None:
        recipe, style = self.recipe, self.style
        real = [name for source in recipe.sources for name in source.scores]
        others = [*(recipe.examples or ()), *[recipe.warm_up] * isinstance(recipe.warm_up, str)]
        self.named = {str(name): self._read(str(name)) for name in [*real, *others]}
        self.heard = np.zeros(len(style), dtype=bool)
        for score in self.named.values():
            self._hear(score)
        if again := [name for name, times in Counter([*real, *others]).items() if times > 1]:
            raise RequestError(f"{again[0]} is named twice. Listeners should meet each piece once.")
        own = [self.named[n] for s in recipe.sources if s.category == "style" for n in s.scores]
        self.layout = Counter(map(_layout, own or style.pieces)).most_common(1)[0][0]
        typical = median_low(crotchets_of(p) for p in own or style.pieces)
        usual = min(_USUAL_BARS * self.layout[0].crotchets, typical, *map(crotchets_of, own))
        given = recipe.sound.length
        self.length = Fraction(given).limit_denominator(48) if given else usual

    def _read(self, name: str) -> Score:
        """A score, or a piece of the style by its bare name."""
        if not (self.folder / name).exists() and any(p.name == name for p in self.style.pieces):
            return self.style.piece(name)
        return read_near(self.folder, name, self.recipe.metre)

    def _candidates(self) -> list[Score]:
        """The unheard pieces that are long enough, at random, those like the real ones first."""
        free = [self.style.pieces[index] for index in np.flatnonzero(~self.heard)]
        pieces = [piece for piece in free if crotchets_of(piece) >= self.length]
        if not pieces:
            raise RequestError(
                f"The style {self.style.name} has too few pieces of {float(self.length):g} "
                "crotchets for this study. Ask for fewer real pieces, or a shorter sound.length."
            )
        self.rng.shuffle(pieces)
        return sorted(pieces, key=lambda piece: _layout(piece) != self.layout)

    def _hear(self, score: Score) -> None:
        """A piece may be too short for its work to be recognised, so its notes are compared too."""
        same = [piece.notes == score.notes for piece in self.style.pieces]
        self.heard = self.heard | self.style.same_work(score) | np.array(same)

    def _draw(self) -> Score:
        piece = self._candidates()[0]
        self._hear(piece)
        return piece

    def _real(self, names: list[str] | None, count: int) -> list[Score]:
        return (
            [self._draw() for _ in range(count)]
            if names is None
            else [self.named[n] for n in names]
        )

    def entries(self) -> list[Entry]:
        """Real pieces are settled first, so that no template is one that listeners hear."""
        recipe = self.recipe
        real = {
            source.name: self._real(source.scores or None, recipe.count_of(source))
            for source in recipe.sources
            if not source.method
        }
        own = next(source for source in recipe.sources if source.category == "style")
        examples = self._real(recipe.examples, _USUAL_EXAMPLES)
        named = [recipe.warm_up] if isinstance(recipe.warm_up, str) else None
        practice = self._real(named, 1) if recipe.warm_up else []
        entries = [Entry("example", own, min(self.length, crotchets_of(s)), s) for s in examples]
        if recipe.design == "cat":
            entries += self._excerpts(real, own, practice)
        else:
            entries += self._rounds(real, own, practice)
        for entry in entries:
            for score in filter(None, (entry.score, *entry.templates)):
                if crotchets_of(score) < entry.length or not len(
                    opening(score, entry.length).notes
                ):
                    raise RequestError(
                        f"{score.label} does not fill {float(entry.length):g} crotchets: it has "
                        f"{float(crotchets_of(score)):g}. Lower sound.length, or use another."
                    )
        return [entry._replace(seed=self.rng.randrange(10**9)) for entry in entries]

    def _excerpts(
        self, real: dict[str, list[Score]], own: Source, practice: list[Score]
    ) -> list[Entry]:
        entries = []
        for source in self.recipe.sources:
            entry = Entry("main", source, self.length)
            entries += [entry._replace(score=score) for score in real.get(source.name, ())]
            entries += [entry._replace(templates=(self._read(name),)) for name in source.templates]
            if source.method and not source.templates:
                entries += [entry] * self.recipe.count_of(source)
        methods = [source for source in self.recipe.sources if source.method]
        for score in practice:
            entries.append(Entry("practice", own, self.length, score))
            entries += [Entry("practice", source, self.length) for source in methods[:1]]
        waiting = [at for at, entry in enumerate(entries) if not (entry.score or entry.templates)]
        pool = self._candidates() if waiting else []
        spares = pool[len(waiting) :] or pool
        for turn, at in enumerate(waiting):
            fallbacks = self.rng.sample(spares, min(len(spares), _TEMPLATES_TRIED - 1))
            entries[at] = entries[at]._replace(templates=(pool[turn % len(pool)], *fallbacks))
        return entries

    def _rounds(
        self, real: dict[str, list[Score]], own: Source, practice: list[Score]
    ) -> list[Entry]:
        originals, rivals = real[own.name], [s for s in self.recipe.sources if s is not own]
        if 1 + sum(map(self.recipe.count_of, rivals)) > _MOST_IN_A_ROUND:
            raise RequestError(
                f"A round holds {_MOST_IN_A_ROUND} pieces at most. Lower the counts."
            )
        for source in rivals:
            if source.scores and len(source.scores) != len(originals):
                raise RequestError(f"Give the source {source.name!r} one score for each original.")
        if not any(source.method for source in rivals):
            practice = []
        entries = []
        for index, original in enumerate(originals + practice):
            main = index < len(originals)
            length, whole = self.length, False
            if main and self.recipe.sound.length is None:
                # If one piece of a round has to be cut short, all are, and all fade.
                lengths = {crotchets_of(scores[index]) for scores in real.values()}
                length, whole = min(lengths), len(lengths) == 1
            trial = f"round-{index + 1:02}" if main else "warm-up"
            entry = Entry("main" if main else "practice", own, length, trial=trial, whole=whole)
            entries.append(entry._replace(score=original))
            for source in rivals:
                if source.method:
                    imitation = entry._replace(source=source, templates=(original,))
                    entries += [imitation] * self.recipe.count_of(source)
                elif main:
                    entries.append(entry._replace(source=source, score=real[source.name][index]))
        return entries


def _layout(score: Score) -> tuple[Metre, int]:
    return score.metre, len(score.parts)
