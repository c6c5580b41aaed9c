"""Keep new notes clear of the given ones."""

import numpy as np

from contrafact.methods.layers.task import Task
from contrafact.score import Notes, Score
from contrafact.support.arrays import Array, Bools


def limit_rules(task: Task, given_notes: Array) -> None:
    """Make the free cells of `task` wait for `given_notes` that are tied in, and stop for the next.

    Under a melody, a part that has chords plays on while a given note is held.
    """
    cells, rules = task.cells, task.rules
    for part in range(task.part_count):
        indices = np.flatnonzero(cells["part"] == part)
        downbeats, ends = cells["downbeat"][indices], cells["end"][indices]
        starts = downbeats + cells["begin"][indices]
        stops = np.where(task.is_free[indices], downbeats[-1] + ends[-1], starts)
        release = np.minimum.accumulate(stops[::-1])[::-1] - downbeats
        rules["release"][indices] = np.minimum(rules["release"][indices], release)
        own = given_notes[given_notes["part"] == part]
        if len(own) and (part == 0 or not rules["can_overlap"][indices].any()):
            count = np.searchsorted(own["onset"], starts, side="right")
            held_until = np.append(
                starts[0], np.maximum.accumulate(own["onset"] + own["duration"])
            )[count]
            following = np.append(own["onset"], downbeats[-1] + ends[-1])[count] - downbeats
            rules["start"][indices] = np.clip(held_until - downbeats, rules["start"][indices], ends)
            rules["stop"][indices] = np.minimum(following, ends)
            rules["release"][indices] = np.minimum(following, rules["release"][indices])


def avoid_given_keys(notes: Notes, given: Notes, instruments: Array) -> Notes:
    """Drop the `notes` on a key that a `given` note holds, and end them before it is struck.

    `instruments` numbers the instrument of each staff.
    """
    keys, given_keys = (instruments[own.part] * 128 + own.midi for own in (notes, given))
    end, is_kept = notes.end, np.ones(len(notes), dtype=bool)
    for key in np.intersect1d(keys, given_keys).tolist():
        new, old = np.flatnonzero(keys == key), given[given_keys == key]
        count = np.searchsorted(old.onset, notes.onset[new], side="right")
        is_kept[new] = (count == 0) | (
            np.maximum.accumulate(old.end)[count - 1] <= notes.onset[new]
        )
        end[new] = np.minimum(end[new], np.append(old.onset, end.max())[count])
    return notes[is_kept].replace(duration=(end - notes.onset)[is_kept])


def mark_given(given: Score, score: Score) -> Bools:
    """Mark the notes of `score` that are those of `given`, which has the same resolution."""
    own, others = (
        (s.notes.onset * 1024 + s.notes.part) * 1024 + s.notes.midi for s in (score, given)
    )
    return np.isin(own, others)
