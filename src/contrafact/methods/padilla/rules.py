"""What a template asks of each voice as one slice moves to the next (section V.A).

A rule is `SILENT`, `HELD` or `FREE`, or else the signed interval class of a new note inside a
pattern. With the template's own durations, that is the paper's viewpoint scalestep ⊗ duration
contour ⊗ pitch contour.
"""

from collections.abc import Iterable

import numpy as np

from contrafact.analysis.viewpoints import scalestep
from contrafact.methods.padilla.duos import REST, Duo
from contrafact.score import Notes
from contrafact.support.arrays import Bools, Ints

SILENT, HELD, FREE = -3, -2, -1


def motion(semitones: Ints, steps: Ints) -> Ints:
    """The rule that asks for intervals like these: the same scalestep, in the same direction."""
    rules: Ints = 3 * scalestep(steps) + np.sign(semitones) + 1
    return rules


def template_rules(notes: Notes, duo: Duo, occurrences: Iterable[Ints]) -> Ints:
    """The rules of the lower and upper voice on entering each slice.

    `occurrences` gives the note indices of each occurrence of a pattern.
    """
    leader = np.full(len(notes) + 1, REST - 1)
    for occurrence in occurrences:
        leader[occurrence[1:]] = occurrence[:-1]
    now, before = duo.notes, np.vstack([[REST, REST], duo.notes[:-1]])
    moved = motion(notes.midi[now] - notes.midi[before], notes.step[now] - notes.step[before])
    return np.select(
        [now == REST, now == before, leader[now] == before], [SILENT, HELD, moved], FREE
    )


def sounds_as(pitches: Ints, rules: Iterable[int]) -> Bools:
    """Mark the pairs whose voices rest just where the rules say so."""
    matches: Bools = ((pitches[:, :2] == REST) == [rule == SILENT for rule in rules]).all(axis=1)
    return matches


def obeys(pitches: Ints, source: Ints, target: Ints, voice: int, rule: int) -> Bools:
    """Mark the moves between pairs in which a voice that sounds in both keeps its rule."""
    if rule in (SILENT, FREE):
        return np.ones(len(target), dtype=bool)
    midi, step = pitches[:, voice], pitches[:, voice + 2]
    semitones = midi[target] - midi[source]
    kept: Bools = (
        semitones == 0 if rule == HELD else motion(semitones, step[target] - step[source]) == rule
    )
    return kept
