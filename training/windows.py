"""Training batches: random transposed windows of the corpus, with random controls left unset."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.utils.data import IterableDataset, get_worker_info

from contrafact.methods.layers import records as r
from contrafact.methods.layers.cells import build_cell_table
from contrafact.methods.layers.context import CURSOR, count_note, observe_context, start_cell
from contrafact.methods.layers.encoding import FEATURES, encode_step, get_spelling
from contrafact.methods.layers.profiles import (
    PROFILE_SIZE,
    count_profile_events,
    normalise_profiles,
)
from contrafact.methods.layers.records import UNSET, CellTable, Passage
from contrafact.support.arrays import Array
from contrafact.support.jit import compile_kernel

SEQUENCE_LENGTH = 512
#: The columns of a step's labels. The first four are targets, and -1 where they do not apply.
PITCH, SPELLING, DURATION, POSITION, WINDOW, PROFILE = range(6)
_MAX_PROFILES = 24
_MAX_SHIFT = 5
#: Groups of controls, each with the probability that a window has it.
_CONTROL_GROUPS = (
    (("onsets",), 0.85),
    (("notes",), 0.8),
    (("offbeats", "subdivisions", "ties", "rests", "silence"), 0.6),
    (("steps", "leaps", "repeats", "turns", "pitches", "entry", "compass"), 0.6),
    (("chromatics", "clashes", "dissonances", "pitch_classes", "doublings"), 0.65),
    (("register",), 0.65),
    (("lag_similarity",), 0.7),
    (("harmony_reference", "harmony_continuity"), 0.7),
)


def sample_window(passage: Passage, step_count: int, rng: np.random.Generator) -> CellTable:
    """Return the cell table of a transposed window of about `step_count` steps of `passage`."""
    notes, bars, beats, is_keyboard = passage
    part_count = len(is_keyboard)
    length = min(int(1.15 * step_count / (len(notes) / len(bars) + 0.3 * part_count)) + 2, 40)
    first = int(np.clip(rng.integers(-length // 3, max(len(bars) - length // 2, 1)), 0, None))
    if rng.random() < 0.7:
        first = max(first - max(int(bars["phrase_bar"][first]) - 1, 0), 0)
        first *= first > 1
    earliest = max(first - int(rng.integers(4, 17)), 0) if rng.random() < 0.35 else first
    bars = bars[earliest : first + length].copy()
    span = bars["downbeat"][0] + bars["begin"][0], bars["downbeat"][-1] + bars["end"][-1]
    notes = notes[slice(*np.searchsorted(notes["onset"], span))].copy()
    beats = beats[
        slice(*(np.searchsorted(beats["onset"], span, side="right") - (1, 0)).clip(0))
    ].copy()
    if (part_count == 2 and rng.random() < 0.04) or (part_count > 2 and rng.random() < 0.08):
        part_count = 1  # The top part alone stands in for unaccompanied melodies.
        notes, is_keyboard = notes[notes["part"] == 0], np.zeros(1, bool)
    semitones = int(rng.integers(-_MAX_SHIFT, _MAX_SHIFT + 1))
    fifths = (7 * semitones + 5) % 12 - 5
    notes["midi"] = np.clip(notes["midi"] + semitones, 0, 127)
    notes["step"] += (7 * semitones - fifths) // 12
    for name in ("tonic", "passing_tonic", "root"):
        beats[name] += fifths
    order = np.arange(part_count)
    order = (order, order[::-1], rng.permutation(order))[rng.choice(3, p=(0.25, 0.65, 0.1))]
    if rng.random() < 0.05:
        order = rng.permuted(np.tile(order, (len(bars), 1)), axis=1)
    return build_cell_table(Passage(notes, bars, beats, is_keyboard), order, first - earliest)


def drop_controls(table: CellTable, rng: np.random.Generator) -> None:
    """Unset random controls of `table`, in the combinations that composing and filling need."""
    cells, beats = table.cells, table.beats
    mode, is_dropped = rng.random(), np.zeros(len(cells), bool)
    is_derived = cells["similarity"][:, r.DIATONIC] >= rng.integers(4, 8)
    if mode < 0.1:
        is_dropped[:] = True
    elif mode < 0.2:
        is_dropped = (rng.random(len(cells)) < rng.random())[cells["bar_start"]]
    elif mode < 0.3:
        is_dropped = is_derived
    elif mode < 0.35:
        is_dropped = cells["part"] == rng.integers(cells["part_count"][0])
    for names, probability in _CONTROL_GROUPS:
        has_group = rng.random() < probability
        for name in names:
            values = (
                cells["counts"][:, r.COUNT_NAMES.index(name)]
                if name in r.COUNT_NAMES
                else cells[name]
            )
            is_kept = has_group and (len(names) == 1 or rng.random() < 0.85)
            values[is_dropped if is_kept else slice(None)] = UNSET
    cells["next_pitch"][rng.random(len(cells)) > (0.5 if rng.random() < 0.2 else 0)] = UNSET
    is_external = cells["bar"][cells["reference"].clip(0)] < 0
    cells["lag"][is_external & (rng.random() < 0.7)] = UNSET
    is_free = (rng.random(len(cells)) < 0.7 * is_external) | (rng.random() < 0.15)
    is_free |= (rng.random() < 0.25) & (cells["similarity"][:, r.LITERAL] < rng.integers(3, 8))
    cells["semitone_shift"][is_free] = cells["step_shift"][is_free] = UNSET
    cells["similarity"][is_free, r.LITERAL] = UNSET
    if rng.random() < 0.15:
        cells["similarity"][:, r.CHROMATIC] = UNSET
    cells["reference"][(rng.random() < 0.07) | ~is_derived & (rng.random() < 0.25)] = UNSET
    if rng.random() < 0.15:
        cells["cadence"] = UNSET
    if rng.random() < 0.15:
        cells["bars_to_end"] = UNSET

    bar = np.searchsorted(cells["first_beat"], np.arange(len(beats)), side="right") - 1
    to_arrival = (cells["arrival"][bar] - beats["onset"]) // cells["beat_length"][bar]
    is_cadence = (cells["cadence"][bar] > 0) & (to_arrival <= rng.integers(4))
    patterns = (True, False, is_cadence, (rng.random(len(cells)) < rng.random())[bar])
    has_chord = np.broadcast_to(patterns[rng.choice(4, p=(0.8, 0.05, 0.1, 0.05))], len(beats))
    beats["root"][~has_chord] = UNSET
    has_kind = has_chord | (rng.random() < 0.3)
    beats["quality"][~has_kind] = UNSET
    beats["bass"][~has_kind | (rng.random() < 0.1)] = UNSET
    beats["is_change"][~has_kind & (rng.random() < 0.4)] = UNSET
    beats["passing_tonic"][~has_chord & (rng.random() < 0.5) | (rng.random() < 0.15)] = UNSET


def sample_profiles(table: CellTable, rng: np.random.Generator) -> Array:
    """Return a profile per part: of the window, of the bars before it, of both, or of nothing."""
    cells, counts = table.cells, count_profile_events(*table, np.zeros(1, CURSOR))
    sources = (cells["bar"] >= 0, cells["bar"] < 0, True, False)
    counts *= np.broadcast_to(sources[rng.choice(4, p=(0.1, 0.15, 0.65, 0.1))], len(cells))[:, None]
    totals = np.zeros((cells["part_count"][0], PROFILE_SIZE), np.float32)
    np.add.at(totals, cells["part"], counts)
    return normalise_profiles(totals)


@compile_kernel
def encode_window(
    cells: Array,
    beats: Array,
    notes: Array,
    bounds: Array,
    cursors: Array,
    rows: Array,
    labels: Array,
) -> int:
    """Write the steps of the bars from 0 on to `rows` and `labels`, and return their number."""
    cursor, step = cursors[0], 0
    for index in range(len(cells)):
        cell, stop = cells[index], bounds[index + 1]
        start_cell(cells, index, cursor)
        cursor.note_count = bounds[index]
        while cell.bar >= 0 and cursor.position < cell.end and step < len(rows):
            observe_context(cells, beats, notes, bounds, cursor)
            encode_step(cells, beats, notes, bounds, cursor, rows[step])
            label, now = labels[step], cell.downbeat + cursor.position
            label[PITCH], label[PROFILE] = r.REST, cell.part
            if cursor.note_count < stop and notes[cursor.note_count].onset == now:
                note = notes[cursor.note_count]
                label[PITCH], label[DURATION] = note.midi, min(note.duration, r.MAX_DURATION)
                label[SPELLING] = get_spelling(note.midi, note.step, beats[cursor.beat].tonic)
                count_note(cells, beats, notes, bounds, cursor)
            is_last = cursor.note_count == stop
            cursor.position = (
                cell.end if is_last else notes[cursor.note_count].onset - cell.downbeat
            )
            label[POSITION] = cursor.position
            step += 1
    return step


class WindowDataset(IterableDataset):
    """An endless stream of (features, labels, profiles). A sequence packs one or more windows."""

    def __init__(self, passages: list[Passage], weights: Array, batch_size: int, seed: int) -> None:
        self.passages, self.batch_size, self.seed = passages, batch_size, seed
        sizes = np.array([len(passage.notes) for passage in passages])
        self.thresholds = np.cumsum(weights * sizes**0.85)

    def __iter__(self) -> Iterator[tuple[torch.Tensor, ...]]:
        worker = get_worker_info()
        rng = np.random.default_rng([self.seed, worker.id if worker else 0])
        while True:
            shape = (self.batch_size, SEQUENCE_LENGTH)
            features = np.full((*shape, FEATURES.itemsize // 4), -1, np.int32)
            labels = np.full((*shape, PROFILE + 1), -1, np.int16)
            profiles = np.zeros((self.batch_size, _MAX_PROFILES, PROFILE_SIZE), np.float32)
            for arrays in zip(features.view(FEATURES)[..., 0], labels, profiles, strict=True):
                self._fill_sequence(*arrays, rng)
            yield tuple(map(torch.from_numpy, (features.astype(np.int16), labels, profiles)))

    def _fill_sequence(
        self, rows: Array, labels: Array, profiles: Array, rng: np.random.Generator
    ) -> None:
        step = profile_count = 0
        while step < SEQUENCE_LENGTH - 48 and profile_count + 8 <= _MAX_PROFILES:
            index = np.searchsorted(self.thresholds, rng.random() * self.thresholds[-1])
            limit = min(SEQUENCE_LENGTH - step, int(rng.integers(200, 900)))
            table = sample_window(self.passages[index], limit, rng)
            own = sample_profiles(table, rng)
            drop_controls(table, rng)
            stop = step + encode_window(*table, np.zeros(1, CURSOR), rows[step:], labels[step:])
            labels[step:stop, WINDOW] = step
            labels[step:stop, PROFILE] += profile_count
            profiles[profile_count : profile_count + len(own)] = own
            step, profile_count = stop, profile_count + len(own)
