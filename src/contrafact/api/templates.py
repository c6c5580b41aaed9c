"""Choosing a template, and making it fit to compose on."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from contrafact.analysis.hands import find_hands
from contrafact.analysis.keys import home_key
from contrafact.analysis.separation import find_singers, is_single_line, staff_voices
from contrafact.api.bar_ranges import BarRange, is_single_number, parse_bar_range
from contrafact.methods.brief import Brief
from contrafact.methods.frames import without_stray_upbeat
from contrafact.methods.style import Style
from contrafact.score import Notes, Part, Score
from contrafact.score.lines import in_voices
from contrafact.score.numbering import BarSelection
from contrafact.support.errors import RequestError
from contrafact.support.progress import notify

#: A metre with fewer pieces than this has too little left once the template is left out.
_LEAST_IN_METRE = 3
#: Chords that go no lower than this G are a tune's double stops, and not an accompaniment.
_LOWEST_RIGHT_HAND = 55


def template_bars(bars: BarRange | None) -> BarSelection | None:
    """The printed bars that `5-12` names. A lone number asks for that many from the start."""
    if bars is None:
        return None
    selection = parse_bar_range(bars)
    return selection._replace(first=1) if is_single_number(bars) else selection


def renumber_for_count(score: Score, bars: BarRange | None) -> Score:
    """Remove restarts from the bar numbers of `score` if `bars` is a count from its start."""
    is_count = is_single_number(bars) and parse_bar_range(bars).numbering is None
    return score.renumbered() if is_count and score.numbering_count > 1 else score


def as_template(score: Score, span: BarSelection | None, style: Style) -> Score:
    """The score cut to a span of bars, and laid out as the style's pieces are."""
    template = without_stray_upbeat(score if span is None else score.excerpt(*span))
    if not template.bar_count:
        raise RequestError(f"The template {score.label} has only a pickup there. Add whole bars.")
    template.require_notes("take a form from")
    staved = 2 * sum(len(piece.parts) > 1 for piece in style.pieces) > len(style)
    if staved and len(template.parts) == 1 and not is_single_line(template.notes):
        return _on_staves(template, sung=style.in_voices)
    return template


def _on_staves(score: Score, *, sung: bool) -> Score:
    """Share out a lone staff that holds several singers, or both hands."""
    notes = score.notes
    if sung and in_voices(score):
        return score
    if sung and (singer := find_singers(notes)) is not None:
        parts = (Part(),) * (int(singer.max()) + 1)
        return replace(score, notes=notes.replace(part=singer, voice=0), parts=parts)
    if notes.midi.min() >= _LOWEST_RIGHT_HAND or len(np.unique(hand := find_hands(notes))) < 2:
        return score
    upper = score.parts[0]._replace(clef="")
    staves = (notes[hand == side].replace(part=side) for side in (0, 1))
    shared = Notes.join(staff.replace(voice=staff_voices(staff)) for staff in staves)
    return replace(score, notes=shared, parts=(upper, upper._replace(joined=True)))


def candidates(style: Style, brief: Brief, span: BarSelection | None) -> list[Score]:
    """The pieces that suit a request best, of those that are long enough."""
    needed = span[1] if span else 1
    pieces = [piece for piece in style.pieces if piece.bar_count >= needed]
    if not pieces:
        raise RequestError(f"No piece of {style.name} has {needed} bars. Try --form A{needed}.")
    kin = {
        metre: sum(count for other, count in style.metres.items() if metre.related(other))
        for metre in style.metres
    }
    wishes: list[Callable[[Score], bool]] = [
        lambda piece: brief.metre in (None, piece.metre),
        lambda piece: style.metres[piece.metre] >= _LEAST_IN_METRE,
        lambda piece: kin[piece.metre] > 1,
        lambda piece: brief.voices in (None, len(piece.parts)),
        lambda piece: brief.key is None or home_key(piece).minor == brief.key.minor,
    ]
    for wish in wishes:
        pieces = list(filter(wish, pieces)) or pieces
    if brief.metre not in (None, pieces[0].metre) and brief.form is None:
        notify(f"{style.name} has no template in {brief.metre}, so the piece is in another metre.")
    return pieces
