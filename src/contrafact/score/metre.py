"""Time signatures."""

import re
from fractions import Fraction
from typing import NamedTuple

from contrafact.support.errors import RequestError


class Metre(NamedTuple):
    """A time signature as printed: 6/8 is `Metre(6, 8)`."""

    top: int
    bottom: int

    @classmethod
    def parse(cls, text: str) -> Metre:
        """Read `3/4`, `C` or `C|`."""
        written = {"C": "4/4", "C|": "2/2"}.get(text.strip().upper(), text)
        match = re.fullmatch(r"\s*([1-9]\d?)\s*/\s*(1|2|4|8|16|32|64)\s*", written)
        if match is None:
            raise RequestError(f"{text!r} is not a metre. Write it like 3/4 or 6/8.")
        return cls(int(match[1]), int(match[2]))

    @property
    def crotchets(self) -> Fraction:
        """The length of a full bar."""
        return Fraction(4 * self.top, self.bottom)

    @property
    def compound(self) -> bool:
        """Whether a beat divides in three, as in 6/8, 9/8 and 6/4."""
        return self.top % 3 == 0 and self.top > 3

    @property
    def beats(self) -> int:
        """Beats in a bar: three in 3/8, two in 6/8."""
        return self.top // 3 if self.compound else self.top

    @property
    def beat_crotchets(self) -> Fraction:
        """The length of a beat."""
        return self.crotchets / self.beats

    def related(self, other: Metre) -> bool:
        """Whether a bar of one, stretched, divides as a bar of the other: 2/2 and 4/4 do."""
        ratio = Fraction(max(self.beats, other.beats), min(self.beats, other.beats))
        return self.compound == other.compound and ratio in (1, 2, 4)

    def __str__(self) -> str:
        return f"{self.top}/{self.bottom}"
