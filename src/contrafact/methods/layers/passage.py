"""A score and its analysis as record arrays on the note model's time grid."""

import numpy as np

from contrafact.analysis.harmony import analyse_harmony
from contrafact.analysis.phrases import CADENCES, Phrase, find_phrases
from contrafact.methods.layers.records import BAR, BEAT, MAX_POSITION, NOTE, TICKS, Passage
from contrafact.score import Bars, Notes, Score
from contrafact.support.arrays import Array, Ints, expand_ranges, last_reached

CADENCE_NAMES = tuple(CADENCES)


def convert_to_grid(ticks: Array, resolution: int) -> Ints:
    """Round `ticks` of a score at `resolution` to the nearest of `TICKS` per crotchet."""
    rounded: Ints = (2 * TICKS * np.asarray(ticks) + resolution) // (2 * resolution)
    return rounded


def convert_notes(notes: Notes, resolution: int) -> Array:
    """Return `notes` as `NOTE` records, in the same order."""
    records = np.zeros(len(notes), NOTE)
    records["onset"] = convert_to_grid(notes.onset, resolution)
    records["duration"] = np.maximum(convert_to_grid(notes.end, resolution) - records["onset"], 1)
    records["midi"], records["step"] = notes.midi.clip(0, 127), notes.step
    records["part"] = notes.part
    return records


def restore_notes(notes: Array, resolution: int) -> Notes:
    """Return `NOTE` records as notes at `resolution`, which is a multiple of `TICKS`."""
    onset, duration = (
        notes[name].astype(np.int64) * (resolution // TICKS) for name in ("onset", "duration")
    )
    return Notes.of(onset, duration, notes["midi"], notes["step"], notes["part"])


def analyse_passage(score: Score, bars: Bars | None = None) -> Passage:
    """Convert `score` to the grid, with the keys, chords and phrases of its analysis.

    `bars` defaults to the whole bars of `score`.
    """
    harmony = analyse_harmony(score)
    beats = np.zeros(len(harmony), BEAT)
    for name in ("tonic", "minor", "passing_tonic", "passing_minor", "root", "quality", "bass"):
        beats[name] = getattr(harmony, name)
    beats["bass"] -= beats["root"]
    beats["onset"] = convert_to_grid(harmony.onset, score.resolution)
    beats["is_change"] = np.diff(harmony.root, prepend=harmony.root[0] + 1) != 0
    is_joined = np.array([part.joined for part in score.parts] + [False])
    records = _convert_bars(score.whole_bars() if bars is None else bars, score.resolution)
    _set_phrases(records, score, find_phrases(score, harmony))
    notes = convert_notes(score.notes, score.resolution)
    return Passage(notes, records, beats, is_joined[:-1] | is_joined[1:])


def _convert_bars(whole: Bars, resolution: int) -> Array:
    """Return the bars `whole` as `BAR` records, splitting those longer than `MAX_POSITION`."""
    start, end, begin = convert_to_grid(
        np.array([whole.start, whole.end, whole.offset]), resolution
    )
    stop = begin + end - start
    index, section = expand_ranges(begin // MAX_POSITION, -(-stop // MAX_POSITION))
    skipped = section * MAX_POSITION
    bars = np.zeros(len(index), BAR)
    bars["downbeat"] = (start - begin)[index] + skipped
    bars["begin"] = np.maximum(begin[index] - skipped, 0)
    bars["end"] = np.minimum(stop[index] - skipped, MAX_POSITION)
    bars["numerator"], bars["denominator"] = whole.top[index], whole.bottom[index]
    bars["number"] = whole.number[index]
    nonempty: Array = bars[bars["end"] > bars["begin"]]
    return nonempty


def find_bars(bars: Array, ticks: Array) -> Ints:
    """Return the index into `bars` of the bar that holds each of the grid `ticks`."""
    return last_reached(bars["downbeat"] + bars["begin"], ticks)


def _set_phrases(bars: Array, score: Score, phrases: tuple[Phrase, ...]) -> None:
    """Set the phrase fields of `bars` from the `phrases` of `score`."""
    arrival = convert_to_grid(np.array([phrase.arrival for phrase in phrases]), score.resolution)
    last_bar, index = find_bars(bars, arrival), np.arange(len(bars))
    phrase_index = np.searchsorted(last_bar, index).clip(max=len(phrases) - 1)
    first_bar = np.append(int(bars["begin"][0] > 0), last_bar + 1)[phrase_index]
    bars["phrase_bar"] = np.maximum(index - first_bar + 1, 0)
    bars["bars_to_cadence"] = np.maximum(last_bar[phrase_index] - index, 0)
    bars["cadence"] = np.array([CADENCE_NAMES.index(p.cadence) for p in phrases])[phrase_index]
    bars["arrival"] = arrival[phrase_index]
    last_sounding = find_bars(bars, convert_to_grid(score.notes.onset[-1:], score.resolution))
    bars["bars_to_end"] = -1 if score.partial else np.maximum(last_sounding - index, 0)
