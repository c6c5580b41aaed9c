"""What a method returns."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from contrafact.methods.style import Style
from contrafact.patterns.form import Form
from contrafact.score import Score


class Source(NamedTuple):
    """Where a stretch of the new piece, in crotchets, came from: a piece and its printed bar.

    `layer` is `melody`, `accompaniment`, a voice's name, or empty for the whole texture. If the
    notes were not `taken` from that bar, it is only the one nearest to them, and `derivation` may
    say how they were written.
    """

    start: Fraction
    end: Fraction
    piece: str
    bar: int
    layer: str = ""
    taken: bool = True
    derivation: str = ""


class PlanStep(NamedTuple):
    """One decision made before the notes, at a time in crotchets.

    `kind` is `key`, `chord`, `cadence` or `entry`, and `text` says which.
    """

    onset: Fraction
    kind: str
    text: str


@dataclass(frozen=True)
class Composition:
    """A new piece and how it came about. `notices` say what had to be loosened, and where."""

    score: Score
    sources: tuple[Source, ...] = ()
    form: Form = field(default_factory=Form)
    plan: tuple[PlanStep, ...] = ()
    notices: tuple[str, ...] = ()
    seed: int = 0
    method: str = ""
    style: Style | None = None
    template: Score | None = None

    def __repr__(self) -> str:
        return f"<Composition by {self.method}, seed {self.seed}: {self.score!r}>"

    def _repr_html_(self) -> str:
        return self.score._repr_html_()
