"""Choose what a new piece inherits from its guide, and build the task for it.

It inherits the keys, the chords of cadences and the controls of each cell. It
inherits neither the other chords nor any pitch, and is charged for notes that the guide has too.
"""

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.biases import compute_biases
from contrafact.methods.layers.cells import build_cell_table, lay_out_cells
from contrafact.methods.layers.constraints import (
    ANY_PITCH_CLASS,
    PENALTY,
    convert_to_script,
    create_penalties,
)
from contrafact.methods.layers.records import UNSET, Passage
from contrafact.methods.layers.settings import SearchSettings
from contrafact.methods.layers.style_controls import (
    choose_profiles,
    derive_rules,
    restrict_textures,
)
from contrafact.methods.layers.style_index import StyleIndex
from contrafact.methods.layers.task import Task
from contrafact.support.arrays import Array, Bools, run_starts

#: The penalties, in nats, for a note that the guide has too: in the melody, and elsewhere.
_MELODY_PENALTY, _NOTE_PENALTY = 0.8, 0.4
#: They are charged for each time that the cell will be heard, up to this many.
_MAX_STATEMENTS = 5
#: The penalty for each of the first semitones by which one hand reaches into the other's register.
_CROSSING_PENALTY = 1.0


def create_task(
    index: StyleIndex,
    allowed: Bools,
    passage: Passage,
    settings: SearchSettings,
    keep: frozenset[str] = frozenset(),
    given_notes: Array | None = None,
    is_free: Bools | None = None,
    is_minor: bool | None = None,
) -> Task:
    """Return the task of following `passage`, in the style of the `allowed` pieces of `index`.

    `is_free[bar, part]` marks the cells to write, by default all, and the others hold their
    `given_notes`. `keep` may hold `harmony` and `rhythm`. `is_minor` overrides the mode that the
    style's profiles are chosen for.
    """
    part_count = len(passage.is_keyboard)
    is_free = np.ones((len(passage.bars), part_count), bool) if is_free is None else is_free
    # Given cells are written first, then literal repeats, then the rest; each from the bass up.
    rank = np.arange(part_count)[::-1] + part_count * is_free
    cells = build_cell_table(passage, np.argsort(rank, axis=1)).cells
    is_varied = np.zeros(is_free.shape, bool)
    is_varied[cells["bar"], cells["part"]] = cells["similarity"][:, r.LITERAL] < r.IDENTICAL
    order = np.argsort(rank + part_count * (is_free & is_varied), axis=1)
    guide = build_cell_table(passage, order)
    fixed = passage._replace(notes=passage.notes[:0] if given_notes is None else given_notes)
    given = lay_out_cells(fixed, order)._replace(cells=guide.cells.copy())
    modes = guide.beats["minor"][guide.cells["first_beat"]]
    modes = modes if is_minor is None else np.full_like(modes, is_minor)
    task = Task(
        given,
        guide,
        is_free[guide.cells["bar"], guide.cells["part"]],
        np.ones(len(guide.cells), bool),
        derive_rules(index, allowed, guide),
        np.full(len(guide.beats), ANY_PITCH_CLASS),
        choose_profiles(index, allowed, guide, modes),
        compute_biases(index.count_events(allowed), settings.chromaticism),
    )
    restrict_textures(task.rules, guide)
    _select_cell_controls(task)
    if "harmony" not in keep:
        _select_chords(task)
    statement_counts = _count_statements(task.cells).clip(max=_MAX_STATEMENTS)
    for cell_index in np.flatnonzero(task.is_free).tolist():
        notes, cell = guide.get_notes(cell_index), guide.cells[cell_index]
        is_melody = run_starts(notes["onset"]) & (cell["part"] == 0)
        nats = np.where(is_melody, _MELODY_PENALTY, _NOTE_PENALTY)
        nats *= statement_counts[cell_index]
        task.add_penalties(cell_index, create_penalties(notes, cell["downbeat"], nats))
        if "rhythm" in keep:
            task.scripts[cell_index] = convert_to_script(notes, cell["downbeat"], has_pitches=False)
    _separate_hands(task)
    return task


def _count_statements(cells: Array) -> Array:
    """Return how often each cell is heard, counting the later ones that are nearly its repeats."""
    counts = np.ones(len(cells))
    for index in np.flatnonzero(cells["similarity"][:, r.LITERAL] > r.VARIED)[::-1].tolist():
        counts[cells["reference"][index]] += counts[index]
    return counts


def _separate_hands(task: Task) -> None:
    """Penalise the pitches with which a keyboard's staff would cross its neighbour."""
    guide, by_part = task.guide, task.get_cells_by_part()
    for upper, lower in zip(
        by_part[:, :-1].ravel().tolist(), by_part[:, 1:].ravel().tolist(), strict=True
    ):
        above, below = guide.get_notes(upper)["midi"], guide.get_notes(lower)["midi"]
        if len(above) and len(below) and guide.cells["is_keyboard"][[upper, lower]].all():
            split = (above.min() + below.max()) // 2
            floor, ceiling = min(above.min(), split + 1), max(below.max(), split - 1)
            for index, pitches in (
                (upper, floor - np.arange(1, 13)),
                (lower, ceiling + np.arange(1, 13)),
            ):
                penalties = np.full(len(pitches), UNSET, PENALTY)
                penalties["midi"], penalties["cost"] = (
                    pitches.clip(0, 127),
                    100 * _CROSSING_PENALTY * np.arange(1, 13).clip(max=3),
                )
                task.add_penalties(index, penalties)


def _select_cell_controls(task: Task) -> None:
    """Unset the controls that would give away the guide's pitches, or that no longer hold."""
    cells, similarity = task.cells, task.cells["similarity"]
    cells["next_pitch"][task.is_free[cells["next"].clip(0)]] = UNSET
    is_loose = (cells["semitone_shift"] % 12 != 0) & (similarity[:, r.DIATONIC] < r.IDENTICAL - 1)
    cells["semitone_shift"][is_loose] = cells["step_shift"][is_loose] = UNSET
    similarity[is_loose, r.LITERAL] = UNSET
    # A redone cell must not return as a copy of a given one, and a given one is no longer a copy.
    is_mixed = (cells["reference"] >= 0) & (
        task.is_free != task.is_free[cells["reference"].clip(0)]
    )
    task.unset_pitches(is_mixed & (similarity[:, r.DIATONIC] > r.VARIED))


def _select_chords(task: Task) -> None:
    """Unset the chords of the free bars that have no given notes, except at cadences."""
    beats, bar = task.beats, task.find_beat_bars()
    bars = task.bars[bar]
    is_cadence = (bars["cadence"] > 0) & (bars["arrival"] - beats["onset"] <= bars["beat_length"])
    is_open_bar = task.mark_bars(task.is_free) & ~task.mark_bars(np.diff(task.given.bounds) > 0)
    for name in ("root", "quality", "bass"):
        beats[name][is_open_bar[bar] & ~is_cadence] = UNSET
