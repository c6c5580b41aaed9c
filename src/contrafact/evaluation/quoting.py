"""What a score has in common with a style, set out by layer, piece and bar."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from contrafact.analysis.features_sounding import average
from contrafact.analysis.overlap import NOWHERE, Match
from contrafact.methods.guard import Guard, Search
from contrafact.methods.style import Style
from contrafact.methods.yardstick import PASSED, own_overlaps, own_staff_overlaps, shares_of
from contrafact.score import Notes, Score
from contrafact.support.arrays import Bools, Floats


@dataclass(frozen=True)
class Likeness:
    """Some printed bars of one layer, and the closest known passage.

    `shared` of its `notes` are in `piece` from `bar` on, where they sound `semitones` lower.
    `piece` is None if nothing was found. A `plain` stretch is a mere figure, or too few notes.
    """

    layer: str
    first_bar: int
    last_bar: int
    overlap: float
    shared: int
    notes: int
    piece: str | None
    bar: int | None
    semitones: int
    plain: bool


@dataclass(frozen=True)
class Layer:
    """The texture, the melody, a voice or a staff, beside the composer's overlap with other works.

    `mean` and `worst` leave out plain windows. A keyboard's staves have no `bound`, since one hand
    alone is mostly common property.
    """

    name: str
    mean: float
    worst: float
    bound: float | None
    own_mean: float | None
    own_95th: float | None
    windows: tuple[Likeness, ...]


@dataclass(frozen=True)
class Copied:
    """Neighbouring windows and quotations that pass a bound, taken as one passage.

    Its first note is in `bar` of `piece`, `semitones` lower. `notes` are indices into the score's.
    """

    layer: str
    first_bar: int
    last_bar: int
    piece: str
    bar: int
    semitones: int
    notes: tuple[int, ...]


@dataclass(frozen=True)
class CopyingReport:
    """`copied` is empty if the score is no closer to known music than the composer's own is.

    `same_work` names the pieces of the style that the score is, is cut from or shares a work with,
    and `identical` the searched pieces that have exactly its notes.
    """

    copied: tuple[Copied, ...]
    layers: tuple[Layer, ...]
    longest_quotation: Likeness | None
    quotation_bound: int
    same_work: tuple[str, ...]
    identical: tuple[str, ...]


def copying_report(
    score: Score, style: Style, template: Score | None, allowed: Bools | None, own_mask: Bools
) -> CopyingReport:
    """Search the allowed pieces of a style, and a template, for every window of a score.

    `own_mask` marks the pieces read from the file of `score`, which `same_work` omits.
    """
    searches = Guard(style, template, allowed).searches(score, thorough=True)
    first = searches[0]
    own_texture, own_lines = own_overlaps(style)
    layers = []
    if first.texture:
        found = [search.texture for search in searches]
        layers.append(_layer("texture", searches, found, first.bounds.texture, own_texture))
    for index, line in enumerate(first.lines):
        found = [search.lines[index].windows for search in searches]
        layers.append(_layer(first.line_name(line), searches, found, first.bounds.line, own_lines))
    staves = np.unique(score.notes.part).tolist()
    for part in staves if len(staves) > 1 and not first.voiced else ():
        found = [
            s.library.texture(score, None if s.is_template else allowed, part=part)
            for s in searches
        ]
        own = own_staff_overlaps(style, part)
        layers.append(_layer(f"part {part + 1}", searches, found, None, own))
    quotations = (
        _likeness(search.line_name(line), search, line.quotations[0])
        for search in searches
        for line in search.lines
        if line.quotations
    )
    searched = style.pieces if allowed is None else compress(style.pieces, allowed)
    identical = [piece for piece in searched if have_identical_notes(score, piece)]
    return CopyingReport(
        _add_identical_pieces(_copied(searches), score, identical),
        tuple(layers),
        max(quotations, key=lambda quotation: quotation.shared, default=None),
        first.bounds.quotation,
        tuple(piece.label for piece in compress(style.pieces, style.same_work(score) & ~own_mask)),
        tuple(piece.label for piece in identical),
    )


def have_identical_notes(score: Score, other: Score) -> bool:
    """Return whether two scores have the same onsets, durations and MIDI pitches."""

    def get_sorted_rows(notes: Notes, scale: int) -> list[tuple[int, int, int]]:
        return sorted(
            (onset * scale, length * scale, midi) for onset, length, midi, *_ in notes.rows()
        )

    return np.array_equal(score.notes.midi, other.notes.midi) and (
        get_sorted_rows(score.notes, other.resolution)
        == get_sorted_rows(other.notes, score.resolution)
    )


def _add_identical_pieces(
    passages: tuple[Copied, ...], score: Score, identical: Sequence[Score]
) -> tuple[Copied, ...]:
    """Add a whole-score passage for each piece in `identical` that `passages` does not name.

    The window search names only one source per window, and ignores a score that is too short.
    """
    sources = {passage.piece for passage in passages}
    first, last = map(score.bars.number_at, score.notes.onset[[0, -1]].tolist())
    notes = tuple(range(len(score.notes)))
    added = (
        Copied(
            "texture",
            first,
            last,
            piece.label,
            piece.bars.number_at(piece.notes.onset[0]),
            0,
            notes,
        )
        for piece in identical
        if piece.label not in sources
    )
    return (*added, *passages)


def _likeness(layer: str, search: Search, match: Match) -> Likeness:
    bars, found = search.score.bars, match.piece != NOWHERE
    return Likeness(
        layer,
        bars.number_at(match.start),
        bars.number_at(match.end - 1),
        match.share,
        match.found,
        len(match.notes),
        search.source_name(match) if found else None,
        search.library.bar_of(match) if found else None,
        match.semitones,
        match.plain,
    )


def _layer(
    name: str,
    searches: Sequence[Search],
    found: Sequence[Sequence[Match]],
    bound: float | None,
    own: Floats,
) -> Layer:
    closest = [
        max(zip(searches, rivals, strict=True), key=lambda rival: rival[1].found)
        for rivals in zip(*found, strict=True)
    ]
    shares = shares_of(match for _, match in closest)
    return Layer(
        name,
        average(shares),
        float(shares.max(initial=0)),
        bound,
        average(own) if len(own) else None,
        float(np.quantile(own, PASSED)) if len(own) else None,
        tuple(_likeness(name, search, match) for search, match in closest),
    )


def _passages(search: Search) -> Iterator[Copied]:
    """Join the breaches that touch, within each layer, source and transposition."""
    groups: dict[tuple[str, int, int], list[list[Match]]] = {}
    for line, match, _, _ in sorted(search.excesses(), key=lambda found: found[1].start):
        runs = groups.setdefault((search.line_name(line), match.piece, match.semitones), [])
        if not runs or match.start > max(earlier.end for earlier in runs[-1]):
            runs.append([])
        runs[-1].append(match)
    bars = search.score.bars
    for (layer, *_), runs in groups.items():
        for run in runs:
            shared = [search.library.found_notes(search.score, match) for match in run]
            notes = np.unique(np.concatenate(shared))
            begins, ends = search.score.notes.onset[notes[[0, -1]]].tolist()
            lead = next(m for m, some in zip(run, shared, strict=True) if some[0] == notes[0])
            yield Copied(
                layer,
                bars.number_at(begins),
                bars.number_at(ends),
                search.source_name(lead),
                search.library.bar_of(lead.from_tick(search.score, begins)),
                lead.semitones,
                tuple(notes.tolist()),
            )


def _copied(searches: Sequence[Search]) -> tuple[Copied, ...]:
    """The copied passages, without those whose notes a larger one accounts for."""
    passages = [passage for search in searches for passage in _passages(search)]
    kept, covered = [], set[int]()
    for passage in sorted(passages, key=lambda passage: -len(passage.notes)):
        if not covered.issuperset(passage.notes):
            kept.append(passage)
            covered.update(passage.notes)
    return tuple(sorted(kept, key=lambda passage: passage.notes[0]))
