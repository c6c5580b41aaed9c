"""Where each bar of a piece came from, and which bars a reworking changed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from contrafact.api.viewing import bar_numbers
from contrafact.methods.composition import Composition
from contrafact.score import Notes, Score
from contrafact.score.lines import melody

type _Content = dict[int, set[tuple[Fraction | int, ...]]]


class Origin(NamedTuple):
    """A layer of one printed bar came from `source_bar` of a piece of a style.

    `piece` is None where the new piece took up a bar of its own. If the notes were not `taken`
    from there, it is only the passage most like them.
    """

    bar: int
    layer: str
    style: str
    piece: str | None
    source_bar: int
    taken: bool


def changed_bars(before: Score, after: Score, layer: str = "") -> list[int]:
    """The printed bars in which other notes begin than before, in one layer or in any."""
    old, new = _content(before, layer), _content(after, layer)
    return sorted(bar for bar in old.keys() | new.keys() if old[bar] != new[bar])


def _content(score: Score, layer: str) -> _Content:
    notes = score.notes
    names = [part.name or f"part {number}" for number, part in enumerate(score.parts, 1)]
    if layer in names:
        return _by_bar(score, notes[notes.part == names.index(layer)])
    if layer == "melody":
        return _by_bar(score, melody(score))
    content = _by_bar(score, notes)
    if layer == "accompaniment":
        for bar, tune in _by_bar(score, melody(score)).items():
            content[bar] -= tune
    return content


def _by_bar(score: Score, notes: Notes) -> _Content:
    content: _Content = defaultdict(set)
    index = score.bars.index_at(notes.onset)
    ends = np.minimum(notes.end, score.bars.end[index])  # What is held over is the next bar's.
    columns = bar_numbers(score)[index], notes.onset, ends, notes.midi, notes.part
    for number, onset, end, midi, part in np.column_stack(columns).tolist():
        content[number].add((score.crotchets(onset), score.crotchets(end), midi, part))
    return content


def origins_of(piece: Composition, style: str) -> list[Origin]:
    """A composition's sources by printed bar. `style` is what its style is to be called."""
    score, numbers = piece.score, bar_numbers(piece.score)
    known = {source.name for source in piece.style.pieces} if piece.style else set()
    origins = list[Origin]()
    for source in sorted(piece.sources, key=lambda source: source.start):
        start, end = score.ticks(source.start), score.ticks(source.end)
        name = source.piece if source.piece in known else None
        inside = numbers[(score.bars.start < end) & (score.bars.end > start)].tolist()
        origins += [
            Origin(bar, source.layer, style, name, source.bar, source.taken) for bar in inside
        ]
    return list(dict.fromkeys(origins))


def carried_origins(
    before: Score, old: Sequence[Origin], after: Score, new: Sequence[Origin]
) -> list[Origin]:
    """The old origins of what still stands, and the new origins of what changed."""
    layers = {origin.layer for origin in (*old, *new)}
    changed = {layer: set(changed_bars(before, after, layer)) for layer in layers}

    def those(origins: Iterable[Origin], *, that_changed: bool) -> list[Origin]:
        return [o for o in origins if (o.bar in changed[o.layer]) == that_changed]

    return sorted(
        those(old, that_changed=False) + those(new, that_changed=True), key=lambda o: o.bar
    )
