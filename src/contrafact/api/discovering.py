"""Finding the repeated patterns of a score, and writing them out."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, overload

from contrafact.api.bar_ranges import BarRange
from contrafact.api.loading import ScoreLike, StyleLike, learn, read_bars
from contrafact.api.outputs import MARKED_SUFFIXES, PICTURE_SUFFIXES, checked_paths, known_suffix
from contrafact.patterns import listing
from contrafact.patterns.discovery import DEFAULT_ALGORITHM, checked_options, form_of, run_algorithm
from contrafact.patterns.form import Form, Pattern
from contrafact.patterns.sequential import feature_counts
from contrafact.render.marks import PALETTE, Mark, short_over_long
from contrafact.score import Metre, Score
from contrafact.support.errors import RequestError
from contrafact.support.files import (
    PathLike,
    write_atomically,
)

PATTERN_SUFFIXES = (".txt", ".json", *MARKED_SUFFIXES)
_MOST_DRAWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class FoundPatterns(Sequence[Pattern]):
    """The patterns of a score, best first: a sequence that can also report itself.

    `total` is how many there were before any slicing. With the sequential algorithm, `cover` has
    the best patterns that share no note, and pictures show those.
    """

    score: Score
    algorithm: str
    patterns: Sequence[Pattern]
    total: int
    cover: Sequence[Pattern] | None = None

    def __len__(self) -> int:
        return len(self.patterns)

    def __iter__(self) -> Iterator[Pattern]:
        return iter(self.patterns)

    @overload
    def __getitem__(self, at: int) -> Pattern: ...
    @overload
    def __getitem__(self, at: slice) -> FoundPatterns: ...
    def __getitem__(self, at: int | slice) -> Pattern | FoundPatterns:
        if isinstance(at, slice):
            return replace(self, patterns=self.patterns[at], cover=self.cover and self.cover[at])
        return self.patterns[at]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self)} patterns in {self.score.label}, by {self.algorithm}>"

    @property
    def form(self) -> Form:
        """Where the patterns lie, without their notes."""
        return form_of(self.score, self.patterns)

    @property
    def drawn(self) -> Sequence[Pattern]:
        """The patterns that pictures show."""
        return (self.patterns if self.cover is None else self.cover)[:_MOST_DRAWN]

    def marks(self) -> list[Mark]:
        """A colour and a label such as `2.1` for each occurrence."""
        marks = [
            Mark(
                listing.note_indices(self.score, occurrence.notes),
                PALETTE[(rank - 1) % len(PALETTE)],
                f"{rank}.{number}",
            )
            for rank, pattern in enumerate(self.drawn, 1)
            for number, occurrence in enumerate(pattern.occurrences, 1)
        ]
        return short_over_long(marks)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        document = {
            "score": self.score.label,
            "algorithm": self.algorithm,
            "total": self.total,
            "patterns": listing.records(self.score, self.patterns),
        }
        if self.cover is not None:
            document["cover"] = listing.records(self.score, self.cover)
        return document

    def encode(self, suffix: str, *, roll: bool = False) -> bytes:
        """The bytes of the file that `write` would make."""
        suffix = known_suffix(suffix, PICTURE_SUFFIXES if roll else PATTERN_SUFFIXES)
        if roll:
            from contrafact.render.plots import piano_roll

            return piano_roll(self.score, self.drawn, suffix)
        if suffix == ".txt":
            return listing.mirex_text(self.score, self.patterns).encode()
        if suffix == ".json":
            return json.dumps(self.to_dict(), indent=2).encode()
        from contrafact.api.writing import encode

        return encode(self.score, suffix, marks=self.marks())

    def write(self, path: PathLike, *, roll: bool = False, force: bool = False) -> None:
        """Write MIREX text (`.txt`), JSON or a coloured score; with `roll`, a piano roll."""
        known = PICTURE_SUFFIXES if roll else PATTERN_SUFFIXES
        (target,) = checked_paths([path], known, force=force)
        write_atomically(target, self.encode(target.suffix, roll=roll), force=force)

    def _repr_html_(self) -> str:
        return self.encode(".svg", roll=True).decode()


@dataclass(frozen=True)
class Search:
    """An algorithm with checked options, ready for any number of scores."""

    algorithm: str
    options: Mapping[str, object]
    top: int | None = None

    @classmethod
    def of(cls, algorithm: str, top: int | None = None, **options: Any) -> Search:
        """Check a request, and count its background style if it has one."""
        algorithm = str(algorithm).strip().lower()
        checked = checked_options(algorithm, options)
        if top is not None and (not isinstance(top, int) or top < 1):
            raise RequestError(f"--top must be 1 or more, not {top!r}.")
        if "background" in checked:
            checked["background"] = sum(map(feature_counts, learn(options["background"]).pieces))
        return cls(algorithm, checked, top)

    def __call__(self, score: Score) -> FoundPatterns:
        patterns, cover = run_algorithm(score, self.algorithm, self.options)
        return FoundPatterns(score, self.algorithm, patterns, len(patterns), cover)[: self.top]


def find_patterns(
    score: ScoreLike,
    algorithm: str = DEFAULT_ALGORITHM,
    *,
    bars: BarRange | None = None,
    metre: Metre | str | None = None,
    top: int | None = None,
    pitch: str | None = None,
    compactness: Fraction | float | str | None = None,
    size: int | None = None,
    gap: int | None = None,
    background: StyleLike | None = None,
) -> FoundPatterns:
    """Find what repeats in a score, best first.

    `algorithm` is themes, sia, siatec, siact, cosiatec, inherited or sequential. The geometric
    ones compare `pitch` as diatonic, chromatic or spelled, and SIACT's trawler takes `compactness`
    and `size`. The sequential one may skip `gap` notes, and ranks against a `background` style.
    """
    search = Search.of(
        algorithm,
        top,
        pitch=pitch,
        compactness=compactness,
        size=size,
        gap=gap,
        background=background,
    )
    return search(read_bars(score, bars, metre))
