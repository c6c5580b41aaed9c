"""A passage as bags of n-grams: the evidence of the judge that nothing is tuned against.

Each family is a sequence of events, counted in runs of one to three. No method may import this.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from contrafact.analysis.features import best_chords
from contrafact.analysis.features_lines import sounding_at, voice_pairs
from contrafact.analysis.features_sounding import Sounding, combined, unit_rows
from contrafact.score import Notes
from contrafact.support.arrays import Array, Ints, hash_runs
from contrafact.support.progress import track

type _Family = tuple[str, Ints]
_LONGEST_RUN = 3
_WIDEST_SEMITONES = 13
_MOST_BARS_BACK = 9
#: An n-gram is kept if this many passages have it, and this share of them.
_LEAST_PASSAGES, _LEAST_SHARE = 4, 0.025
_LEAST_SPREAD = 0.02


def _size_class(move: Array) -> Ints:
    classes: Ints = np.sign(move) * np.digitize(np.abs(move), (1, 3, 5, 8))
    return classes


def _bars_since_heard(passage: Sounding, events: Ints, onsets: Ints, length: int) -> Ints:
    """For each run of events, how many bars ago it last began; -1 the first time."""
    runs = hash_runs(events, length)
    order = np.argsort(runs, kind="stable")
    bar = passage.bars.index_at(onsets)[order]
    since = np.full(len(runs), -1)
    again = np.diff(runs[order]) == 0
    since[order[1:][again]] = np.minimum(np.diff(bar)[again], _MOST_BARS_BACK)
    return since


def _line_families(passage: Sounding, name: str, line: Notes) -> Iterator[_Family]:
    move = np.diff(line.midi).clip(-_WIDEST_SEMITONES, _WIDEST_SEMITONES)
    gap = passage.on_grid(np.diff(line.onset))
    strength, degree = passage.strength(line.onset), passage.degrees(line)
    place = passage.on_grid(passage.bars.position(line.onset))
    at = passage.slice_at(line.onset)
    yield f"{name} intervals", move
    yield f"{name} moves in the bar", combined(_size_class(move), strength[1:])
    yield f"{name} moves and lengths", combined(_size_class(move), gap)
    yield f"{name} rhythm", combined(place[1:], gap, line.end[:-1] < line.onset[1:])
    yield f"{name} degrees", degree
    yield f"{name} pitch classes", line.midi % 12
    yield f"{name} pitches", line.midi
    yield f"{name} places in the scale", combined((line.midi - passage.scale) % 12, strength < 2)
    over = (line.midi - passage.lowest[at]) % 12
    yield f"{name} over the bass", combined(over[:-1], _size_class(move))
    figures = {"pitch": line.midi, "interval": move, "shape": combined(np.sign(move), gap)}
    for aspect, events in figures.items():
        for length in (2, 4):
            since = _bars_since_heard(passage, events, line.onset, length)
            yield f"{name} {aspect} recurrence {length}", since


def _families(passage: Sounding) -> Iterator[_Family]:
    yield from _line_families(passage, "melody", passage.melody)
    yield from _line_families(passage, "bass", passage.bass)
    slices = passage.slices
    strength = passage.strength(slices.cuts[:-1])
    yield "sonorities", passage.chords
    yield "sonorities in the bar", combined(passage.chords, strength)
    yield "progressions", combined(passage.chords[1:], np.diff(passage.lowest) % 12)
    yield "sonorities in the scale", combined(passage.chords, (passage.lowest - passage.scale) % 12)
    yield "thickness", combined(slices.sizes, strength)
    yield "spacing", (passage.highest - passage.lowest) // 4
    outer = (passage.highest - passage.lowest)[1:] % 12
    motion = np.sign(np.diff(passage.highest)), np.sign(np.diff(passage.lowest))
    yield "outer motion", combined(outer, *motion)
    content = combined(passage.chords, passage.lowest)
    yield "recurrence", _bars_since_heard(passage, content, slices.cuts[:-1], 2)
    for span, starts in (("beat", passage.beats), ("bar", passage.bars.start)):
        weights = passage.weights(starts)
        chord, fit = best_chords(weights)
        key = passage.local_keys[passage.bars.index_at(starts)]
        yield f"chords by {span}", combined(chord // 12, (chord - key) % 12, key // 12)
        yield f"roots by {span}", combined(np.diff(chord) % 12, passage.strength(starts)[1:])
        rows = unit_rows(weights)
        kept = (4 * (rows[1:] * rows[:-1]).sum(axis=1)).astype(np.int64)
        yield f"change by {span}", combined(kept, passage.strength(starts)[1:])
        yield f"clarity by {span}", combined((10 * fit).astype(np.int64), (weights > 0).sum(axis=1))
    for voice in passage.voices:
        yield from _line_families(passage, "voice", voice)
    for upper, lower in voice_pairs(passage):
        times = np.union1d(upper.onset, lower.onset)
        high, low = sounding_at(upper, times), sounding_at(lower, times)
        apart = np.where((high >= 0) & (low >= 0), (upper.midi[high] - lower.midi[low]) % 12, -1)
        struck = (upper.onset[high] == times) + 2 * (lower.onset[low] == times)
        yield "pairs", combined(apart, struck)


def ngram_table(passages: Sequence[Sounding]) -> Array:
    """A row a passage, and a column for each n-gram that is not rare.

    Entries are the square roots of shares within a family, centred and scaled by column.
    """
    found: dict[tuple[str, int], list[tuple[int, Ints]]] = {}
    for row, passage in enumerate(track(passages, "Counting n-grams", len(passages))):
        for name, events in _families(passage):
            for length in range(1, _LONGEST_RUN + 1):
                found.setdefault((name, length), []).append((row, hash_runs(events, length)))
    table = np.hstack([_shares(bags, len(passages)) for bags in found.values()])
    table -= table.mean(axis=0)
    table /= table.std(axis=0) + _LEAST_SPREAD
    return table


def _shares(bags: list[tuple[int, Ints]], count: int) -> Array:
    rows = np.repeat([row for row, _ in bags], [len(runs) for _, runs in bags])
    kind = np.unique(np.concatenate([runs for _, runs in bags]), return_inverse=True)[1]
    cells, times = np.unique(kind * count + rows, return_counts=True)
    kind, row = np.divmod(cells, count)
    common = np.bincount(kind) >= max(_LEAST_PASSAGES, _LEAST_SHARE * count)
    kept = common[kind]
    shares = np.zeros((count, common.sum()), dtype=np.float32)
    shares[row[kept], common.cumsum()[kind[kept]] - 1] = (times / np.bincount(rows)[row])[kept]
    return np.sqrt(shares)
