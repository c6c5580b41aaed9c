"""The copying guard: no new piece comes closer to a known one than the composer's own do.

It bounds the overlap of each window of the texture, the same for the melody or each voice, and
the longest quotation, against every piece of the style and against the template.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from contrafact.analysis.overlap import Library, LineMatches, Match, most_notes
from contrafact.methods.composition import Composition
from contrafact.methods.places import name_bars
from contrafact.methods.registry import Composer
from contrafact.methods.style import Style
from contrafact.methods.yardstick import Bounds, bounds_for, library_of, textures_and_lines
from contrafact.score import Score
from contrafact.score.lines import in_voices
from contrafact.support.arrays import Bools
from contrafact.support.errors import SearchError

_ATTEMPTS = 8
#: A style with fewer notes than this, some twenty short pieces, is said to be too small.
_SMALL_STYLE_NOTES = 15_000


class Breach(NamedTuple):
    """A stretch, in the score's ticks, that is too close to a known piece.

    `part` and `voice` name the line at fault; `part` is None for the whole texture. `notes` are
    the indices of the notes that the source has too, and changing `excess` of them ends the breach
    (in a quotation, one near the middle does). `source` is the index of a piece of the style, or
    None for the template.
    """

    start: int
    end: int
    part: int | None
    text: str
    voice: int = 0
    notes: tuple[int, ...] = ()
    excess: int = 1
    source: int | None = None


#: Composes again the stretches at fault, and keeps the rest.
type Redo = Callable[[Composition, Sequence[Breach], np.random.Generator], Composition]


class Guard:
    """Finds where a score copies a style, or a template from inside or outside it.

    `allowed` marks the pieces to guard, if not all.
    """

    def __init__(
        self, style: Style, template: Score | None = None, allowed: Bools | None = None
    ) -> None:
        self.style, self._allowed = style, allowed
        self._template = Library([template], style.in_voices) if template else None

    def breaches(self, score: Score, given: Bools | None = None) -> tuple[Breach, ...]:
        """Every window and quotation past its bound, in order of time; none if the score passes.

        Notes marked in `given` are the user's own, and copy nothing.
        """
        searches = self.searches(score, given)
        found = (breach for search in searches for breach in search.breaches())
        return tuple(sorted(found, key=lambda breach: breach.start))

    def searches(
        self, score: Score, given: Bools | None = None, *, thorough: bool = False
    ) -> list[Search]:
        """The search of the style, and then of the template if there is one.

        Unless `thorough`, windows of the texture within their bound are left with no source.
        """
        counted = np.ones(len(score.notes), dtype=bool) if given is None else ~given
        composed = len(np.unique(score.whole_bars().index_at(score.notes.onset[counted])))
        bounds = bounds_for(self.style, min(composed, score.bar_count))
        voiced = self.style.in_voices or in_voices(score)

        def search(library: Library, allowed: Bools | None) -> Search:
            above = 0.0 if thorough else bounds.texture
            texture, lines = textures_and_lines(library, score, allowed, counted, above, voiced)
            is_template = library is self._template
            return Search(score, counted, voiced, library, is_template, bounds, texture, lines)

        found = search(library_of(self.style), self._allowed)
        return [found, search(self._template, None)] if self._template else [found]


class Search(NamedTuple):
    """What one library holds of a score. With `voiced`, its lines are voices and not a melody."""

    score: Score
    counted: Bools
    voiced: bool
    library: Library
    is_template: bool
    bounds: Bounds
    texture: list[Match]
    lines: list[LineMatches]

    def source_name(self, match: Match) -> str:
        """What to call the piece that a match lies in."""
        return "the template" if self.is_template else self.library.pieces[match.piece].label

    def line_name(self, line: LineMatches | None) -> str:
        """`texture`, `melody` or a part's number."""
        if line is None or not self.voiced:
            return "texture" if line is None else "melody"
        return f"part {part_number(self.score, line.part, line.voice)}"

    def excesses(self) -> Iterator[tuple[LineMatches | None, Match, int, bool]]:
        """Each match past its bound: its line, by how many notes, and whether it is a quotation."""
        layers: list[tuple[LineMatches | None, list[Match], float]]
        layers = [(None, self.texture, self.bounds.texture)]
        layers += [(line, line.windows, self.bounds.line) for line in self.lines]
        for layer, windows, bound in layers:
            for window in windows:
                excess = window.found - most_notes(bound, window)
                if excess > 0 and not window.plain:
                    yield layer, window, excess, False
        for line in self.lines:
            for run in line.quotations:
                if run.found > self.bounds.quotation:
                    yield line, run, run.found - self.bounds.quotation, True

    def breaches(self) -> Iterator[Breach]:
        """The same, in words and with the notes at fault."""
        for line, match, excess, quotes in self.excesses():
            shared = self.library.found_notes(self.score, match)
            subject = ("" if line and self.voiced else "the ") + self.line_name(line)
            deed = (
                f"quotes {match.found} notes of"
                if quotes
                else f"shares {match.found} of its {len(match.notes)} notes with"
            )
            text = (
                f"In {name_bars(self.score, [(match.start, match.end - 1)])}, {subject} {deed} "
                f"{self.source_name(match)} from bar {self.library.bar_of(match)}; "
                f"the bound is {match.found - excess}."
            )
            part, voice = (line.part, line.voice) if line else (None, 0)
            notes = tuple(shared[self.counted[shared]].tolist())
            piece = None if self.is_template else match.piece
            yield Breach(match.start, match.end, part, text, voice, notes, excess, piece)


def part_number(score: Score, part: int, voice: int) -> str:
    """`2` for the second staff or, where it has several voices, `2.1` for the first of them."""
    shared = score.notes.voice[score.notes.part == part].any()
    return f"{part + 1}.{voice + 1}" if shared else str(part + 1)


def guarded(
    composer: Composer,
    guard: Guard,
    *,
    redo: Redo | None = None,
    given: Callable[[Score], Bools] | None = None,
    attempts: int = _ATTEMPTS,
) -> Composer:
    """Wrap `composer` so that it returns only pieces that pass `guard`.

    A piece that fails goes to `redo`, or is drawn afresh, up to `attempts` pieces in all. If none
    passes, a `SearchError` describes the attempt with the least excess.
    `given` marks the notes of a piece that the user supplied.
    """

    def compose(rng: np.random.Generator) -> Composition:
        piece, failures = composer(rng), []
        for attempt in range(1, attempts + 1):
            breaches = guard.breaches(piece.score, given(piece.score) if given else None)
            if not breaches:
                return piece
            failures.append(breaches)
            if attempt < attempts:
                piece = redo(piece, breaches, rng) if redo else composer(rng)
        breaches = min(failures, key=lambda failure: sum(breach.excess for breach in failure))
        raise SearchError(_describe_failure(guard.style, breaches, attempts))

    return compose


def _describe_failure(style: Style, breaches: Sequence[Breach], attempt_count: int) -> str:
    worst = max(breaches, key=lambda breach: breach.excess).text
    more = f" {len(breaches) - 1} more exceeded a bound." if len(breaches) > 1 else ""
    if sum(len(piece.notes) for piece in style.pieces) < _SMALL_STYLE_NOTES:
        cause = f" The style {style.name} may be too small to avoid quoting."
        remedy = "Try another seed, add pieces to the style or compose fewer bars"
    else:
        cause, remedy = "", "Try another seed or fewer bars"
    return (
        f"The copying guard was not met in {attempt_count} attempts. {worst}{more}{cause} "
        f"{remedy}, or accept the overlap with --no-guard."
    )
