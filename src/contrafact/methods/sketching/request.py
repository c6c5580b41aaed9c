"""What a user asks `fill` to do."""

from dataclasses import dataclass
from numbers import Integral

from contrafact.methods.outline import MAX_BARS
from contrafact.score import Score
from contrafact.score.numbering import BarSelection
from contrafact.support.errors import RequestError


@dataclass(frozen=True)
class Request:
    """The options of `fill` that shape the sketch. `redo_bars` are ranges of printed numbers."""

    redo_bars: tuple[BarSelection, ...] = ()
    redo_parts: tuple[str, ...] = ()
    redo_repeats: bool = False
    extend: int = 0
    voices: int | None = None
    given: str | None = None
    imitate: bool = False
    template: Score | None = None
    variations: int = 0

    def __post_init__(self) -> None:
        for flag, count in (("--extend", self.extend), ("--variations", self.variations)):
            if not isinstance(count, Integral) or not 0 <= count <= MAX_BARS:
                raise RequestError(f"{flag} takes a whole number up to {MAX_BARS}, not {count!r}.")
        if self.redo_repeats and not self.redoes:
            raise RequestError("--redo-repeats needs the passage to redo. Add --redo-bars.")
        if self.imitate + bool(self.variations) + self.redoes > 1:
            raise RequestError(
                "--imitate, --variations and redoing are separate jobs. Do one, and then fill "
                "its result."
            )
        if self.variations and self.extend:
            raise RequestError("--variations gives the length, so leave out --extend.")

    @property
    def redoes(self) -> bool:
        """Whether some notes are to be replaced."""
        return bool(self.redo_bars or self.redo_parts)
