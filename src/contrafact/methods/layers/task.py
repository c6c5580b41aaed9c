"""One job for the beam search: a whole piece, or the free cells of a sketch."""

from dataclasses import dataclass, field

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.passage import find_bars
from contrafact.methods.layers.records import UNSET, CellTable
from contrafact.support.arrays import Array, Bools, Ints

_MELODIC_CONTROLS = ("compass", "entry", "lag_similarity")
_HARMONIC_CONTROLS = ("harmony_reference", "harmony_similarity", "harmony_continuity")


@dataclass
class Task:
    """The cells to write, and what they should be like. Arrays are by cell unless stated.

    `given` holds the controls that the note model sees, and the notes of the cells that are not
    `is_free`. `guide` is the measured music whose form is followed, in the cells marked
    `is_guided`. `rules`, `scripts` and `penalties` hold the records of `constraints`.
    `pitch_masks` has the allowed pitch classes of each beat, and `profiles` the style's profile
    for each section and part. `biases` is added to the logits of each event.
    """

    given: CellTable
    guide: CellTable
    is_free: Bools
    is_guided: Bools
    rules: Array
    pitch_masks: Ints
    profiles: Array
    biases: Array
    scripts: dict[int, Array] = field(default_factory=dict)
    penalties: dict[int, Array] = field(default_factory=dict)

    @property
    def cells(self) -> Array:
        """The controls of each cell."""
        return self.given.cells

    @property
    def beats(self) -> Array:
        """The key and the chord of each beat."""
        return self.given.beats

    @property
    def part_count(self) -> int:
        """The number of cells in a bar."""
        return int(self.cells["part_count"][0])

    @property
    def bars(self) -> Array:
        """The first cell of each bar."""
        return self.cells[:: self.part_count]

    def get_cells_by_part(self) -> Ints:
        """Return the index of the cell of each (bar, part)."""
        return np.lexsort((self.cells["part"], self.cells["bar"])).reshape(-1, self.part_count)

    def find_beat_bars(self) -> Ints:
        """Return the index of the bar of each beat."""
        return find_bars(self.bars, self.beats["onset"])

    def mark_bars(self, cell_mask: Bools) -> Bools:
        """Mark the bars that have a cell in `cell_mask`."""
        bar_mask: Bools = cell_mask.reshape(-1, self.part_count).any(axis=1)
        return bar_mask

    def unset_harmony(self, mask: Bools) -> None:
        """Leave the harmonic counts and similarities of the cells in `mask` to the note model."""
        for table in (self.given, self.guide):
            table.cells["counts"][mask, r.CHROMATICS :] = UNSET
        for name in _HARMONIC_CONTROLS:
            self.cells[name][mask] = UNSET

    def unset_pitches(self, mask: Bools) -> None:
        """Leave all but the rhythm and the register of the cells in `mask` to the note model."""
        self.unset_harmony(mask)
        self.is_guided[mask] = False
        for table in (self.given, self.guide):
            table.cells["counts"][mask, r.STEPS :] = UNSET
        for name in (*_MELODIC_CONTROLS, "semitone_shift", "step_shift"):
            self.cells[name][mask] = UNSET
        similarity = self.cells["similarity"]
        similarity[mask, r.DIATONIC] = np.minimum(similarity[mask, r.DIATONIC], r.VARIED)
        similarity[mask, r.CHROMATIC] = similarity[mask, r.LITERAL] = UNSET

    def unset_controls(self, mask: Bools) -> None:
        """Leave all but the register of the cells in `mask` to the note model."""
        self.unset_pitches(mask)
        for table in (self.given, self.guide):
            table.cells["counts"][mask] = UNSET
        for name in ("reference", "lag", "similarity", "silence"):
            self.cells[name][mask] = UNSET

    def set_chords(
        self, beat_mask: Bools, root: Array | int, quality: Array | int, bass: Array | int = 0
    ) -> None:
        """Prescribe the chord of the beats in `beat_mask`. `bass` is in fifths above `root`."""
        beats = self.beats
        beats["root"][beat_mask], beats["quality"][beat_mask], beats["bass"][beat_mask] = (
            root,
            quality,
            bass,
        )
        beats["passing_tonic"][beat_mask] = UNSET
        is_affected = beat_mask | np.append(False, beat_mask[:-1])
        beats["is_change"][is_affected] = (np.diff(beats["root"], prepend=UNSET) != 0)[is_affected]

    def add_penalties(self, index: int, penalties: Array) -> None:
        """Append `penalties` to those of the cell `index`."""
        self.penalties[index] = np.append(self.penalties.get(index, penalties[:0]), penalties)
