"""From a request to a sketch, and from that to what composes it."""

from dataclasses import replace
from functools import partial

import numpy as np

from contrafact.methods.brief import Brief, Sketch
from contrafact.methods.composition import Composition
from contrafact.methods.registry import Composer, find_method
from contrafact.methods.sketching.choosing import Line, chosen_bars, chosen_lines, lines_of
from contrafact.methods.sketching.clearing import cleared
from contrafact.methods.sketching.gaps import after_theme, blank, gaps_in, rests_left
from contrafact.methods.sketching.lengthening import extended, over_ground, rejoined
from contrafact.methods.sketching.repeats import Echo, Repeating, find_echoes
from contrafact.methods.sketching.request import Request
from contrafact.methods.sketching.staves import Seating, hand_of, place_named, with_other_hand
from contrafact.methods.sketching.windows import in_windows
from contrafact.methods.style import Style
from contrafact.score import Score
from contrafact.score.model import common_resolution
from contrafact.support.arrays import Bools
from contrafact.support.errors import RequestError
lazy from contrafact.methods.layers.style_index import get_style_index
lazy from contrafact.methods.sketching.choir import Choir

#: A result with just the old notes is drawn again, up to this many in all.
_DRAWS = 6
_UNCHANGED = (
    "Nothing has changed: those parts hold notes that stay, or the notes around "
    "them leave no other choice. Redo more bars or more parts."
)


def prepare_fill(style: Style, method: str, brief: Brief, request: Request) -> Composer:
    """What draws completions of the brief's template, which is the user's score."""
    score, choir, engine = brief.template, None, find_method(method).complete
    if engine is None:
        raise RequestError(f"The method {method} cannot fill. Use --method layers or voices.")
    if not len(score.notes):
        raise RequestError(f"{score.label} has no notes to keep. Use `compose` for a new piece.")
    if brief.keep and not request.redoes:
        raise RequestError("--keep takes from the notes that are redone. Add --redo-bars.")

    # These are checked before the method learns anything, which may take a while.
    chosen_bars(score, request.redo_bars)
    style.in_metre(score.metre)

    def complete(sketch: Sketch) -> Composer:
        return engine(style, sketch, brief)

    if method == "voices":
        from contrafact.methods.sketching.choir import Choir, in_single_lines
        from contrafact.methods.sketching.imitation import Imitating

        score = in_single_lines(score)
        if request.imitate:
            return Imitating(complete, style, score, request)
        choir = Choir.of(style, request.voices or _voice_count(score, request), [score])
    elif request.imitate or request.voices not in (None, 2):
        flag = "--imitate" if request.imitate else f"--voices {request.voices}"
        raise RequestError(
            f"{flag} needs the method voices, and a style in independent voices such as "
            "palestrina or bach-chorales."
        )
    plan = _Plan(style, score, request, choir, words="rhythm" in brief.keep)
    if plan.echoes:
        composer = Repeating(complete, plan.sketch, plan.echoes, in_voices=choir is not None)
        return partial(plan.finished, composer)
    return partial(plan.finished, in_windows(complete, plan.sketch))


def _voice_count(score: Score, request: Request) -> int | None:
    """How many voices a score has, unless it is to get the style's usual number."""
    count = len(lines_of(score, range(len(score.parts))))
    return None if count == 1 or request.given else count


def _same_notes(one: Score, other: Score) -> bool:
    resolution = common_resolution(one, other)
    return one.at_resolution(resolution).notes == other.at_resolution(resolution).notes


class _Plan:
    """The sketch that a request makes of a score. Without a `choir` it is for `layers`."""

    def __init__(
        self, style: Style, score: Score, request: Request, choir: Choir | None, *, words: bool
    ) -> None:
        self.style, self.request, self.choir = style, request, choir
        self.ending = score.crotchets(score.end)
        self.echoes: list[Echo] = []
        self.notices: tuple[str, ...] = ()
        named, pace = chosen_lines(score, request.redo_parts), None
        bars = chosen_bars(score, request.redo_bars) if request.redo_bars else None
        if request.variations:
            score, pace = over_ground(score, request.variations)
        seating = self._seating(score)
        grows = len(seating.parts) > len(score.parts)
        if grows:
            score = seating.applied(score)
            named = [(seating.places[part], voice) for part, voice in named]
        divided = (part for part, voice in named if voice is not None)
        lines = lines_of(score, range(len(score.parts)) if choir else divided)
        redo = self._redone(score, lines, bars, named)
        free = redo | self._gaps(score, lines, grows=grows)
        if request.extend:
            score = extended(score, request.extend)
            more = (0, len(score.bars) - len(free)), (0, 0)
            redo, free = np.pad(redo, more), np.pad(free, more, constant_values=True)
        if not free.any():
            raise RequestError(
                f"{score.label} has no empty bars or parts to fill. Say what to change with "
                "--redo-bars or --redo-parts, or what to add with --given, --voices or --extend."
            )
        kept = cleared(score, lines, redo, words=words)
        self.sketch = Sketch(
            kept, lines, free, original=score if len(kept.notes) < len(score.notes) else None,
            closes=not score.partial, develop=bool(request.extend), pace=pace,
        )  # fmt: skip

    def finished(self, composer: Composer, rng: np.random.Generator) -> Composition:
        """A completion that changes something, with a last bar that was added to whole again."""
        before = self.sketch.original or self.sketch.score
        for _ in range(_DRAWS):
            piece = composer(rng)
            if changes := not _same_notes(piece.score, before):
                break
        notices = (*self.notices, *piece.notices, *[_UNCHANGED] * (not changes))
        score = rejoined(piece.score, piece.score.ticks(self.ending))
        return replace(piece, score=score, notices=notices)

    def _seating(self, score: Score) -> Seating:
        """A lone line gets the style's other parts, unless it is only to be redone or go on."""
        request, as_it_is = self.request, Seating(score.parts, range(len(score.parts)))
        alone = len(lines_of(score, [0] if self.choir else [])) == 1
        has_other_job = request.redoes or request.extend
        if not (request.voices or request.given) and (has_other_job or not alone):
            return as_it_is
        given = request.given or ("bass" if request.variations and alone else None)
        if self.choir:
            return self.choir.seat(score, given)
        accompanied = get_style_index(self.style).is_accompanied
        if not accompanied and (request.voices or given):
            raise RequestError(f"The style {self.style.name} is single lines, so it adds no parts.")
        hand = place_named(given, 2) if given else hand_of(score.notes)
        if alone and accompanied and hand is not None:
            return with_other_hand(score, hand)
        return as_it_is

    def _redone(
        self, score: Score, lines: tuple[Line, ...], bars: Bools | None, named: list[Line]
    ) -> Bools:
        if bars is None:
            bars = np.full(len(score.bars), bool(named))
        if self.request.redo_repeats:
            self.echoes = find_echoes(score, bars)
            bars[[echo.target for echo in self.echoes]] = True
            if not self.echoes:
                self.notices = (f"The bars to redo are not repeated in {score.label}.",)
        parts = [not named or line in named or (line[0], None) in named for line in lines]
        return np.outer(bars, parts)

    def _gaps(self, score: Score, lines: tuple[Line, ...], *, grows: bool) -> Bools:
        """What is free because it is empty."""
        request, polyphonic = self.request, self.choir is not None and not self.choir.hymnal
        if request.variations:
            return after_theme(score, lines)
        if grows or request.extend:
            return blank(score, lines, keep_rests=grows and polyphonic)
        if request.redoes:
            return np.zeros((len(score.bars), len(lines)), dtype=bool)
        gaps = gaps_in(score, lines, polyphonic=polyphonic)
        self.notices = () if polyphonic else rests_left(score, lines, gaps)
        return gaps
