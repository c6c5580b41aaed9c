"""Endings: a final cadence in the home key, or a last bar that leads back to the first."""

import numpy as np

from contrafact.analysis import chords
from contrafact.methods.layers import records as r
from contrafact.methods.layers.constraints import SCRIPT_NOTE, convert_to_script
from contrafact.methods.layers.context import rotate_mask
from contrafact.methods.layers.encoding import CHORD_MASKS
from contrafact.methods.layers.modes import get_cadence_chord, get_tonic_quality
from contrafact.methods.layers.passage import CADENCE_NAMES
from contrafact.methods.layers.records import UNSET, Passage
from contrafact.methods.layers.task import Task
from contrafact.score import Key
from contrafact.support.arrays import Array, run_starts

_MAX_FINAL_CHORD_SIZE = 3
#: A guide that ends in another key returns home this many bars before the end.
_RETURN_BARS = 4


def ends_on_tonic(passage: Passage, key: Key) -> bool:
    """Return whether `passage` ends with the tonic of `key` in the melody and in the bass."""
    notes = passage.notes
    melody = notes[notes["part"] == notes["part"].min()]
    starts = passage.bars["downbeat"] + passage.bars["begin"]
    last_bar = notes[notes["onset"] + notes["duration"] > starts[starts <= notes["onset"][-1]][-1]]
    is_line = run_starts(notes["onset"]).all() and len(melody) == len(notes)
    pitches = (
        melody["midi"][-1:] if is_line else np.array([melody["midi"][-1], last_bar["midi"].min()])
    )
    return bool((pitches % 12 == key.pitch_class).all())


def close_piece(task: Task, key: Key, last_bar: int, *, keeps_rhythm: bool) -> None:
    """End the free cells of `task` on the tonic of `key`, in `last_bar`.

    With `keeps_rhythm`, the guide's last bar lends its rhythm. Otherwise each part holds one final
    note or chord, which the bar before approaches from the cadence chord of `key`.
    """
    cells, bar = task.cells, task.cells["bar"]
    _prepare_cadence(task, key, last_bar, "perfect authentic")
    cells["bars_to_end"] = np.maximum(last_bar - bar, 0)
    beat_bars, quality = task.find_beat_bars(), get_tonic_quality(key)
    is_free_bar = task.mark_bars(task.is_free)[beat_bars]
    is_after = is_free_bar & (beat_bars >= last_bar)
    if keeps_rhythm:
        is_after &= task.beats["onset"] >= task.bars["arrival"][last_bar]
    else:
        task.unset_pitches(task.is_free & (bar == last_bar - 1))
        task.unset_controls(task.is_free & (bar >= last_bar))
        before = task.bars[max(last_bar - 1, 0)]
        cells["arrival"][cells["bars_to_cadence"] == last_bar - bar] = (
            before["downbeat"] + before["end"]
        )
        is_approach = is_free_bar & (beat_bars == last_bar - 1)
        if task.is_free[bar == last_bar - 1].all():
            task.set_chords(is_approach, UNSET, UNSET, UNSET)
            is_approach &= (
                2 * (task.beats["onset"] - before["downbeat"] + before["beat_length"])
                > before["end"]
            )
            task.set_chords(is_approach, *get_cadence_chord(key))
    task.set_chords(is_after, key.tonic, quality)
    triad = rotate_mask(int(CHORD_MASKS[quality]), key.pitch_class)
    for index in np.flatnonzero(task.is_free & (bar >= last_bar)).tolist():
        _script_final_cell(
            task, index, key, triad, is_silent=bar[index] > last_bar, keeps_rhythm=keeps_rhythm
        )


def lead_back(task: Task, key: Key) -> None:
    """End `task` on the cadence chord of `key`, or on its tonic if it opens on the dominant."""
    last_bar, beats, beat_bars = len(task.bars) - 1, task.guide.beats, task.find_beat_bars()
    _prepare_cadence(task, key, last_bar, "half")
    task.cells["bars_to_end"] = UNSET
    task.unset_pitches(task.cells["bar"] == last_bar)
    first = min(int(np.searchsorted(beats["onset"], 0)), len(beats) - 1)
    is_opening = beat_bars == beat_bars[first]
    tonic, dominant = (key.tonic, get_tonic_quality(key)), get_cadence_chord(key)
    opens_on_dominant = (
        beats["root"][first] == key.tonic + 1 and beats["quality"][first] in chords.DOMINANTS
    )
    opening, ending = (dominant, tonic) if opens_on_dominant else (tonic, dominant)
    task.set_chords(is_opening & (beats["root"] == beats["root"][first]), *opening)
    task.set_chords(beat_bars == last_bar, *ending)


def _prepare_cadence(task: Task, key: Key, last_bar: int, cadence: str) -> None:
    """Make the last phrase end in `last_bar` with `cadence`, and bring it into `key`."""
    cells, beats, beat_bars = task.cells, task.beats, task.find_beat_bars()
    is_last_phrase = cells["bar"] + cells["bars_to_cadence"] >= last_bar
    cells["bars_to_cadence"][is_last_phrase] = np.maximum(last_bar - cells["bar"], 0)[
        is_last_phrase
    ]
    cells["cadence"][is_last_phrase] = CADENCE_NAMES.index(cadence)
    last = beats[task.bars["first_beat"][last_bar]]
    if (last["tonic"] - key.tonic) % 12 or last["minor"] != key.minor:
        is_returning = task.is_free & (cells["bar"] > last_bar - _RETURN_BARS)
        is_repeat = (cells["similarity"][:, r.LITERAL] == r.IDENTICAL) & (
            cells["lag"] >= _RETURN_BARS
        )
        task.unset_pitches(is_returning & ~(is_repeat & (cells["bar"] < last_bar - 1)))
        beat_mask = task.mark_bars(is_returning)[beat_bars]
        beats["tonic"][beat_mask], beats["minor"][beat_mask] = key.tonic, key.minor
        task.set_chords(beat_mask, UNSET, UNSET, UNSET)
        beats["is_change"][beat_mask] = UNSET


def _script_final_cell(
    task: Task, index: int, key: Key, triad: int, *, is_silent: bool, keeps_rhythm: bool
) -> None:
    cell, rule = task.cells[index], task.rules[index]
    notes = task.guide.get_notes(index)
    script = convert_to_script(
        notes if keeps_rhythm else notes[:0], cell["downbeat"], has_pitches=False
    )
    if (
        not len(script)
        and not is_silent
        and index not in task.scripts
        and rule["start"] < rule["stop"]
    ):
        script = _create_final_chord(task, index)
    if len(script):
        is_lead, tonic = run_starts(script["position"]), 1 << key.pitch_class
        arrival = min(cell["arrival"] - cell["downbeat"], script["position"][-1])
        is_outer = cell["part"] in (0, task.part_count - 1)
        is_tonic = is_lead & is_outer & (script["position"] == script["position"][-1])
        script["mask"][
            (script["position"] == script["position"][-1])
            | (script["position"] >= arrival) & (cell["part"] > 0)
        ] = triad
        if cell["is_ascending"]:
            is_tonic |= is_lead & (
                (script["position"] == script["position"][0])
                | (notes["midi"] <= notes["midi"][0] if keeps_rhythm and len(notes) else True)
            )
        script["mask"][is_tonic] = tonic
        for name in ("reference", "harmony_reference"):
            cell[name] = UNSET
        if cell["previous"] >= 0 and script["position"][0] == cell["begin"]:
            task.rules["release"][cell["previous"]] = min(
                task.cells["end"][cell["previous"]], task.rules["release"][cell["previous"]]
            )
    task.scripts[index] = script
    task.penalties.pop(index, None)


def _create_final_chord(task: Task, index: int) -> Array:
    """Return a script of one chord that fills the cell `index`, of its part's usual size."""
    cell, rule = task.cells[index], task.rules[index]
    counts = task.cells["counts"][task.cells["part"] == cell["part"]]
    counts = counts[counts[:, r.ONSETS] > 0]
    thickness = counts[:, r.NOTES].sum() / max(counts[:, r.ONSETS].sum(), 1)
    size = min(
        int(thickness + 0.8 + cell["is_keyboard"] * cell["is_ascending"]), _MAX_FINAL_CHORD_SIZE
    )
    rule["reach"] = min(rule["reach"], 12)
    script = np.full(max(size, 1) if rule["reach"] >= 12 else 1, UNSET, SCRIPT_NOTE)
    script["position"], script["duration"] = rule["start"], rule["stop"] - rule["start"]
    cell["counts"][r.ONSETS], cell["counts"][r.NOTES] = 1, len(script)
    return script
