"""From a path of states to notes: durations, pitches, spelling and ties (section 3.4)."""

from collections.abc import Sequence
from dataclasses import dataclass

from contrafact.methods.racchman.segments import Pitch
from contrafact.methods.racchman.transitions import Segment
from contrafact.score import Notes


@dataclass(slots=True)
class Node:
    """A segment placed at a time and moved rigidly to an origin. A rest passes the origin on."""

    segment: Segment
    time: int
    origin: Pitch


def beside(node: Node, segment: Segment, bar: int, backward: bool) -> Node:
    """Place a segment after a node, or before it, by the bass step that it has in its source.

    The earlier one lasts until the beat of the later, and for as many bars as it did.
    """
    if backward:
        earlier, later, (semitones, steps) = segment, node.segment, segment.fall
    else:
        earlier, later, (semitones, steps) = node.segment, segment, segment.rise
    gap = (later.position - earlier.position - 1) % bar + 1
    if earlier.length > bar and earlier.semitones:
        gap += (earlier.length - 1) // bar * bar
    midi, step = node.origin
    time = node.time - gap if backward else node.time + gap
    return Node(segment, time, (midi + semitones, step + steps))


def ties(earlier: Node, later: Node, in_voices: bool) -> dict[int, int]:
    """For each tone of `later` that is held over, which tone of `earlier` it continues.

    A pitch in both is held if its source note had longer to sound than `earlier` lasts. Music
    `in_voices` never passes a held note from one voice to another.
    """
    gap = later.time - earlier.time
    held: dict[int, int] = {}
    if earlier.segment.longest <= gap:
        return held
    shift, semitones = earlier.origin[0] - later.origin[0], later.segment.semitones
    for before, pitch in enumerate(earlier.segment.semitones):
        pitch += shift
        if pitch in semitones and earlier.segment.remaining[before] > gap:
            for after in range(semitones.index(pitch), len(semitones)):
                if (
                    semitones[after] == pitch
                    and after not in held
                    and (
                        not in_voices or later.segment.lines[after] == earlier.segment.lines[before]
                    )
                ):
                    held[after] = before
                    break
    return held


def realise(path: Sequence[Node], in_voices: bool = False, end: int | None = None) -> Notes:
    """The notes of a path in order of time.

    The last state lasts until `end`, or else for as long as its shortest source note.
    """
    if end is None:
        end = path[-1].time + min(path[-1].segment.remaining, default=0)
    rows: list[list[int]] = []
    sounding: list[list[int]] = []
    for index, node in enumerate(path):
        held = ties(path[index - 1], node, in_voices) if index else {}
        stop = path[index + 1].time if index + 1 < len(path) else end
        (midi, step), earlier, sounding = node.origin, sounding, []
        semitones, steps = node.segment.semitones, node.segment.steps
        for place, (part, voice) in enumerate(node.segment.lines):
            if place in held:
                row = earlier[held[place]]
            else:
                row = [node.time, 0, midi + semitones[place], step + steps[place], part, voice]
                rows.append(row)
            row[1] = stop - row[0]
            sounding.append(row)
    return Notes.from_rows(rows)
