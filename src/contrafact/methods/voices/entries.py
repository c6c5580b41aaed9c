"""Points of imitation: which phrases of a piece open with the same subject.

Subjects are anchored at the starts of phrases and compared by their first few diatonic intervals.
A tonal answer, which alters an early interval or a fourth or fifth by a step, counts as the same.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from contrafact.methods.voices.canvas import Canvas, step_of
from contrafact.methods.voices.kernels.fitting import LEAST_NOTES
from contrafact.methods.voices.kernels.records import ATTACK, BEAT
from contrafact.support.arrays import Array, Ints

_MOST_NOTES, _USUAL_NOTES = 16, 7
#: A subject that has not been heard for this long is finished with.
_MEMORY_CELLS = 40 * BEAT
_MOST_ENTRIES = 14
#: The answers to a subject that comes this early are tonal, if it needs that.
_OPENING_CELLS = 4 * BEAT
#: Steps to the unison, fourth and fifth, within the octave.
PERFECT = (0, 3, 4)
#: A tonal answer turns a leap from final to fifth into one from fifth to final, or the reverse.
#: This is the step by which it moves all notes but the first, by the opening leap in steps, and
#: by the interval of the answer that needs it.
BEND_OF_LEAP = {4: -1, -3: -1, 3: 1, -4: 1}
BEND_OF_LEVEL = {4: -1, 3: 1}


class Entry(NamedTuple):
    """A voice takes up the subject at `cell`, `steps` higher than it was first sung.

    Its first note is longer by `delay` cells, as when it enters on the other kind of beat. It
    follows the subject for up to so many `notes`. An `inner` entry comes within a phrase.
    """

    voice: int
    cell: int
    steps: int = 0
    delay: int = 0
    tonal: bool = False
    notes: int = _USUAL_NOTES
    inner: bool = False


class Point(NamedTuple):
    """The entries of one subject: first those that start phrases, in order of time.

    The subject starts on `pitch`, and its last note `cells` later. `old` has the staff steps of
    the subject that it replaces, with no repeated note, and `marks` when its second and fifth notes
    came. A `subject` that is given has the pitch of each attack.
    """

    entries: tuple[Entry, ...]
    pitch: int
    cells: int
    old: tuple[int, ...] = ()
    marks: tuple[int, ...] = (0, 0)
    subject: Array | None = None


class Head(NamedTuple):
    """The first notes of a phrase."""

    voice: int
    cells: Ints
    steps: Ints


def _phrases(piece: Canvas) -> Iterator[Head]:
    """Every phrase that is long enough to hold a subject, whole."""
    for voice in range(piece.voices):
        attacks = np.flatnonzero(piece.attack[:, voice] == ATTACK)
        steps = step_of(piece.pitch[attacks, voice].astype(np.int64), int(piece.times["home"][0]))
        for first, last in np.searchsorted(attacks, piece.phrases(voice)).tolist():
            if last - first >= LEAST_NOTES:
                yield Head(voice, attacks[first:last], steps[first:last])


def heads_of(piece: Canvas) -> list[Head]:
    """The head of every such phrase, in order of time."""
    heads = (
        Head(v, cells[:_MOST_NOTES], steps[:_MOST_NOTES]) for v, cells, steps in _phrases(piece)
    )
    return sorted(heads, key=lambda head: int(head.cells[0]))


def shared_notes(subject: Ints, answer: Ints) -> int:
    """For how many notes an answer follows a subject, allowing it to be tonal; given as steps."""
    count = min(len(subject), len(answer))
    bends = np.diff(answer[:count] - subject[:count]).tolist()
    if bends[:2] in ([1, 0], [-1, 0], [0, 1], [0, -1], [1, -1], [-1, 1]):
        bends[:2] = 0, 0
    head = np.abs(bends[: LEAST_NOTES - 1])
    leaps = np.abs(np.diff([subject[:LEAST_NOTES], answer[:LEAST_NOTES]]))[:, head > 0]
    if head.max() <= 1 and head.sum() <= 2 and ((leaps == 3) | (leaps == 4)).any():
        bends[: len(head)] = [0] * len(head)
    return next((index + 1 for index, bend in enumerate(bends) if bend), count)


def find_points(piece: Canvas) -> list[Point]:
    """The points of imitation of a finished piece, in order of their first entries.

    Voices that first come in one by one all take the opening subject, unless they share another.
    """
    groups: list[list[Head]] = []
    for head in heads_of(piece):
        for group in reversed(groups):
            alike = (shared_notes(other.steps, head.steps) >= LEAST_NOTES for other in group)
            if _may_join(group, head) and any(alike):
                group.append(head)
                break
        else:
            groups.append([head])
    firsts = piece.entering.argmax(axis=0)
    for group in groups[1:]:
        (head, *others), opening = group, groups[0]
        apart = all(abs(head.cells[0] - other.cells[0]) >= 2 * BEAT for other in opening)
        first = head.cells[0] == firsts[head.voice] and (firsts == head.cells[0]).sum() == 1
        if not others and first and apart and _may_join(opening, head):
            opening.append(group.pop())
            opening.sort(key=lambda head: int(head.cells[0]))
    inner = _inner_heads(piece)
    for group in filter(None, groups):
        for head in inner.pop(_outline(group[0]), ()):
            if 0 < head.cells[0] - group[0].cells[0] < _MEMORY_CELLS and _is_apart(
                groups, group, head
            ):
                group.append(head)
    return [_point(piece, group) for group in groups if _is_imitation(group)]


def _is_imitation(group: list[Head]) -> bool:
    """Whether some heads come at different times, and do not only move together."""
    return len({int(head.cells[0]) for head in group}) > 1


def _outline(head: Head) -> bytes:
    """A name for the first intervals of a head, and its rhythm after the first note."""
    moves = np.diff(head.steps[:LEAST_NOTES]), np.diff(head.cells[1:LEAST_NOTES])
    return np.concatenate(moves).tobytes()


def _inner_heads(piece: Canvas) -> dict[bytes, list[Head]]:
    """The notes from each later place in each phrase, by their `_outline`."""
    heads: dict[bytes, list[Head]] = {}
    for voice, cells, steps in _phrases(piece):
        moves, lengths = np.diff(steps), np.diff(cells)
        for at in range(1, len(cells) - LEAST_NOTES + 1):
            name = moves[at : at + LEAST_NOTES - 1].tobytes()
            name += lengths[at + 1 : at + LEAST_NOTES - 1].tobytes()
            notes = slice(at, at + _MOST_NOTES)
            heads.setdefault(name, []).append(Head(voice, cells[notes], steps[notes]))
    return heads


def _is_apart(groups: list[list[Head]], own: list[Head], head: Head) -> bool:
    """Whether a head's first notes are clear of every other entry in its voice."""
    start, stop = head.cells[0] - BEAT, head.cells[LEAST_NOTES - 1] + BEAT
    return not any(
        other.voice == head.voice and other.cells[0] < stop and start < other.cells[LEAST_NOTES - 1]
        for group in groups
        if group is own or _is_imitation(group)
        for other in group
    )


def _may_join(group: list[Head], head: Head) -> bool:
    lags = [int(head.cells[0] - other.cells[0]) for other in group]
    return len(group) < _MOST_ENTRIES and lags[-1] < _MEMORY_CELLS


def _point(piece: Canvas, group: list[Head]) -> Point:
    leader, entries = group[0], list[Entry]()
    position = piece.times["position"]
    for head in group:
        shared = shared_notes(leader.steps, head.steps)
        steps = int(head.steps[0] - leader.steps[0])
        if shared < LEAST_NOTES:
            near = (steps, steps + 1, steps - 1)
            steps = next(level for level in near if level % 7 in PERFECT)
        alike = position[head.cells[:2]] == position[leader.cells[:2]]
        delay = np.diff(head.cells[:2] - leader.cells[:2]).item() * bool(alike[1] and not alike[0])
        tonal = head.steps[1] - leader.steps[1] != steps or leader.cells[0] < _OPENING_CELLS
        inner = bool(head.cells[0] and piece.pitch[head.cells[0] - 1, head.voice])
        # Voices that enter together would move in parallel for as long as they imitate.
        together = any(entry.cell == head.cells[0] for entry in entries)
        if (head.cells[0] + delay - leader.cells[0]) % BEAT == 0:
            entries.append(
                Entry(
                    head.voice,
                    int(head.cells[0]),
                    steps,
                    delay,
                    bool(tonal),
                    LEAST_NOTES if together else max(shared, LEAST_NOTES),
                    inner,
                )
            )
    notes = max((entry.notes for entry in entries[1:]), default=LEAST_NOTES)
    entries[0] = entries[0]._replace(notes=notes)
    return Point(
        tuple(entries),
        int(piece.pitch[leader.cells[0], leader.voice]),
        int(leader.cells[notes - 1] - leader.cells[0]),
        tuple(leader.steps[np.diff(leader.steps, prepend=-1) != 0].tolist()),
        tuple((leader.cells[[1, LEAST_NOTES - 1]] - leader.cells[0]).tolist()),
    )
