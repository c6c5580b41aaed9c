"""What is on the page: note heads, chords and rests, lines of them, and staves."""

from dataclasses import dataclass, field

from contrafact.formats.notation.rhythm import Tuplet, Value
from contrafact.score import Marking


@dataclass(slots=True)
class Head:
    """A note head. `note` indexes `score.notes`, and is None for a grace note.

    `ties_before` counts the heads of the same note that come before this one.
    """

    midi: int
    step: int
    note: int | None = None
    ties_before: int = 0
    tied_on: bool = False
    accidental: bool = False


@dataclass(slots=True)
class Event:
    """A chord, from its lowest head up, or a rest. A whole-bar rest has no `value`.

    `signs` are the markings that belong to it, and `slur_ends` the slurs that stop on it.
    `rest_step` moves a rest out of the way of other lines.
    """

    onset: int
    length: int
    value: Value | None
    heads: list[Head]
    tuplet: Tuplet | None = None
    opens_tuplet: bool = False
    closes_tuplet: bool = False
    bracketed: bool = True
    numbered: bool = True
    hidden: bool = False
    slashed: bool = False
    rest_step: int | None = None
    stem: str = ""
    beams: list[str] = field(default_factory=list)
    graces: list[Event] = field(default_factory=list)
    signs: list[Marking] = field(default_factory=list)
    slur_ends: list[Marking] = field(default_factory=list)

    @property
    def end(self) -> int:
        """The tick at which it stops."""
        return self.onset + self.length

    @property
    def flags(self) -> int:
        """How many flags or beams its value has."""
        return max(-self.value.power, 0) if self.value else 0


@dataclass(slots=True)
class Line:
    """One written voice through one bar. `closing_graces` follow its last event."""

    layer: int
    events: list[Event]
    closing_graces: list[Event] = field(default_factory=list)


@dataclass(slots=True)
class Staff:
    """The lines of each bar, and the clefs by the tick at which each takes over."""

    bars: list[list[Line]]
    clefs: dict[int, str]
