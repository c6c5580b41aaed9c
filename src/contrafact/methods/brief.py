"""What a method is asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from contrafact.score import Key, Metre, Score
from contrafact.support.arrays import Bools, Floats


@dataclass(frozen=True)
class Brief:
    """The template and the user's controls. A method is given only the controls it declares.

    `form` is a description such as `A8 A8' B8 A8`; with it, `template` only lends its metre, key
    and texture. `keep` holds `harmony` or `rhythm`. `adventure` runs from 0, the most typical
    choices, to 1. `guard` turns the copying guard on. `strict` forbids loosening a constraint.
    `parameters` are the method's own, by name. `closes` asks for a final cadence even if the
    template is an excerpt without one.
    """

    template: Score
    form: str | None = None
    key: Key | None = None
    tempo: float | None = None
    metre: Metre | None = None
    voices: int | None = None
    keep: frozenset[str] = frozenset()
    loop: bool = False
    adventure: float = 0.5
    guard: bool = True
    strict: bool = False
    parameters: Mapping[str, object] = field(default_factory=dict)
    closes: bool = False


@dataclass(frozen=True)
class Sketch:
    """A score to complete.

    `score` has all the bars and staves of the result, and only the notes that must stay. `lines`
    lists its (part, voice) pairs from the top, with voice None for a whole staff, and
    `free[bar, line]` is set where that line is to be composed, by index into `score.bars`. A given
    note may be held into a free bar; the new notes then wait for it.

    `original` is the score with the notes that are being redone, if there were any: a guide to
    rhythm, texture and repeats. `closes` asks for a final cadence at the end, and `develop` for
    free bars that take up the ideas of the given ones. `pace` says for each bar how busy the new
    notes should be, from 0 (the style's calmest) to 1 (its busiest); None is the usual.
    `entry_template` is the piece that the imitative entries follow, whose work is not learned from.
    """

    score: Score
    lines: tuple[tuple[int, int | None], ...]
    free: Bools
    original: Score | None = None
    closes: bool = True
    develop: bool = False
    pace: Floats | None = None
    entry_template: Score | None = None
