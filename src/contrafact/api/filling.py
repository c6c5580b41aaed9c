"""Filling: keeping the user's notes, and composing the rest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from contrafact.api.bar_ranges import BarChoice, parse_bar_ranges
from contrafact.api.composing import Controls, make_brief, run_job, seeds_from
from contrafact.api.loading import ScoreLike, StyleLike, learn, read_template
from contrafact.methods.brief import Brief
from contrafact.methods.composition import Composition
from contrafact.methods.registry import Composer, default_method
from contrafact.methods.sketching.alternatives import distinct
from contrafact.methods.sketching.planning import prepare_fill
from contrafact.methods.sketching.request import Request
from contrafact.methods.style import Style
from contrafact.score import Score
from contrafact.score.packing import digest, pack
from contrafact.support.errors import RequestError

#: `"1,2.1"`, `2`, `"Alto"`, or a list of these.
type PartChoice = str | int | Iterable[str | int]

_NOT_FOR_FILL = ("form", "loop")


class FillOptions(Controls, total=False):
    """The keyword options of `fill`: what to do, and the controls that it shares with `compose`."""

    redo_bars: BarChoice | None
    redo_parts: PartChoice | None
    redo_repeats: bool
    extend: int | None
    given: str | int | None
    imitate: bool
    template: ScoreLike | None
    variations: int | None
    method: str | None


def fill(
    style: StyleLike, score: ScoreLike, *, seed: int | None = None, **options: Unpack[FillOptions]
) -> Composition:
    """Keep the notes of a score, and compose the rest in a style.

    With no options, this fills the bars and parts that the score leaves empty, and gives a lone
    line the style's other parts. `voices` says how many there are to be, and `given` which of them
    the line is, such as `bass`, if its range should not decide.

    `redo_bars` (`"5-8,12"`) and `redo_parts` (`"1,2.1"`) say what to compose again, with its
    repeats if `redo_repeats`. `extend` adds so many bars. `imitate` opens a piece with entries of
    the given subject, as in a `template` if there is one. `variations` states the given bass that
    many times under new music. `key` is the score's own, for a file that does not say.
    """
    return next(fill_many(style, score, count=1, seed=seed, **options))


def fill_many(
    style: StyleLike,
    score: ScoreLike,
    *,
    count: int,
    seed: int | None = None,
    **options: Unpack[FillOptions],
) -> Iterator[Composition]:
    """Yield `count` alternatives: those that `fill` gives for `seed`, `seed + 1` and so on.

    One that is much like an earlier one gives way to a later seed's. Each piece has its `seed`.
    """
    seeds = seeds_from(seed, count)
    job = filling_job(style, score, **options)
    job.keep_apart(seeds)
    return run_job(job, job.style, seeds)


def filling_job(style: StyleLike, score: ScoreLike, **options: Unpack[FillOptions]) -> FillingJob:
    """Check a request, and return what turns a seed into its piece."""
    if unknown := options.keys() - FillOptions.__annotations__.keys():
        known = ", ".join(name for name in FillOptions.__annotations__ if name not in _NOT_FOR_FILL)
        raise RequestError(f"There is no option {min(unknown)!r}. Choose from {known}.")
    if any(map(options.get, _NOT_FOR_FILL)):
        raise RequestError("The score gives the form, so `fill` takes no --form or --loop.")
    wish, metre = _wish(options, style), options.get("metre")
    given, learned = read_template(score, style, metre), learn(style, metre=metre)
    method = str(options.get("method") or default_method(learned)).strip().lower()
    controls: Any = {name: value for name, value in options.items() if name not in _JOB_OPTIONS}
    if method != "voices":
        controls.pop("voices", None)
    brief = make_brief(given, method, controls)
    if brief.key is not None:
        brief = replace(brief, template=replace(given, key=brief.key), key=None)
    return FillingJob(learned, method, brief, wish)


_JOB_OPTIONS = FillOptions.__annotations__.keys() - Controls.__annotations__.keys()


def _wish(options: FillOptions, style: StyleLike) -> Request:
    bars, parts, given, template = (
        options.get("redo_bars"),
        options.get("redo_parts"),
        options.get("given"),
        options.get("template"),
    )
    wish = Request(
        redo_bars=() if bars is None else tuple(parse_bar_ranges(bars)),
        redo_parts=() if parts is None else _part_names(parts),
        redo_repeats=bool(options.get("redo_repeats")),
        extend=options.get("extend") or 0,
        voices=options.get("voices"),
        given=None if given is None else str(given),
        imitate=bool(options.get("imitate")) or template is not None,
        template=None if template is None else read_template(template, style, options.get("metre")),
        variations=options.get("variations") or 0,
    )
    if bars is not None and not wish.redo_bars:
        raise RequestError(f"{bars!r} names no bars to redo. Write them like '5-8,12'.")
    return wish


def _part_names(choice: PartChoice) -> tuple[str, ...]:
    items = choice if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
    return tuple(",".join(map(str, items)).strip(", ").split(","))


@dataclass(frozen=True)
class FillingJob:
    """Turns a seed into a completion of the brief's template, which is the user's score.

    `ready` has the pieces that are settled already, by the seed that each is for.
    """

    style: Style
    method: str
    brief: Brief
    wish: Request
    ready: dict[int, Composition] = field(default_factory=dict)

    def keep_apart(self, seeds: range) -> None:
        """Make sure that the seeds of a batch give pieces which differ."""
        pieces = distinct(self, self.brief.template, seeds)
        self.ready.update((seed, replace(piece, style=None)) for seed, piece in pieces)

    def __call__(self, seed: int) -> Composition:
        if seed in self.ready:
            return replace(self.ready[seed], style=self.style)
        piece = self._composer(np.random.default_rng(seed))
        if self.brief.tempo is not None:
            piece = replace(piece, score=replace(piece.score, tempo=self.brief.tempo))
        return replace(piece, seed=seed, method=self.method, style=self.style)

    @property
    def request(self) -> tuple[object, ...]:
        """All that decides the pieces, as values that JSON can hold."""
        return self.style.digest, self.method, _plain(self.brief), _plain(self.wish)

    @cached_property
    def _composer(self) -> Composer:
        return prepare_fill(self.style, self.method, self.brief, self.wish)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


def _plain(options: Brief | Request) -> dict[str, object]:
    def plain(value: object) -> object:
        if isinstance(value, Score):
            return digest(pack(value))
        return sorted(value) if isinstance(value, frozenset) else value

    return {name: plain(value) for name, value in vars(options).items()}
