"""Patterns, and the form that they give a piece."""

from dataclasses import dataclass
from fractions import Fraction

from contrafact.score import Notes


@dataclass(frozen=True)
class Occurrence:
    """One appearance of a pattern, in the ticks of the score where it was found.

    `semitones` and `steps` are its transposition from the pattern's first occurrence, of which
    it is a note-for-note copy if `exact`.
    """

    notes: Notes
    semitones: int = 0
    steps: int = 0
    exact: bool = True

    @property
    def start(self) -> int:
        """Its first onset."""
        return int(self.notes.onset[0])

    @property
    def end(self) -> int:
        """When its last note stops."""
        return int(self.notes.end.max())


@dataclass(frozen=True)
class Pattern:
    """Something that recurs, with its occurrences in order of time. A higher rating is better."""

    occurrences: tuple[Occurrence, ...]
    rating: float = 0.0


@dataclass(frozen=True)
class Span:
    """Where a repeat lies, in crotchets, and how it is transposed from the first of its kind."""

    start: Fraction
    end: Fraction
    semitones: int = 0
    steps: int = 0
    exact: bool = True
    part: int | None = None  # None for the whole texture.


@dataclass(frozen=True)
class Form:
    """What repeats, where and how transposed, without the notes.

    Each entry of `repeats` lists the places that share one idea. Times are in crotchets, so the
    same form describes a template and the pieces that inherit from it.
    """

    repeats: tuple[tuple[Span, ...], ...] = ()
