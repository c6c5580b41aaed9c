"""The accidentals that a bar needs, and no others."""

from collections.abc import Sequence
from itertools import groupby

from contrafact.formats.notation.written import Head, Line
from contrafact.score.pitch import alteration, signature_alteration


def mark_accidentals(lines: Sequence[Line], signature: int) -> None:
    """Mark the heads whose pitch a player would otherwise misread.

    An accidental lasts to the barline, on its own line or space and for every voice of the staff.
    """
    in_key = [signature_alteration(step, signature) for step in range(7)]
    in_force: dict[int, int | None] = {}  # None where a player could not be sure.
    for heads in _moments(lines):
        now: dict[int, int | None] = {}
        for head in heads:
            alter = alteration(head.midi, head.step)
            now[head.step] = alter if now.get(head.step, alter) == alter else None
        for head in heads:
            expected = in_force.get(head.step, in_key[head.step % 7])
            differs = now[head.step] is None or now[head.step] != expected
            head.accidental = differs and not head.ties_before
        shown = {head.step for head in heads if head.accidental}
        for head in heads:
            if head.step in shown:
                in_force[head.step] = now[head.step]
            elif head.step not in in_force and now[head.step] != in_key[head.step % 7]:
                in_force[head.step] = None  # Tied over the barline.


def _moments(lines: Sequence[Line]) -> list[list[Head]]:
    """The heads that are read together, in order. Grace notes come before their chord."""
    timed: list[tuple[tuple[int, int], list[Head]]] = []
    for line in lines:
        graces = [(event.onset, event.graces) for event in line.events if event.graces]
        for onset, group in [*graces, (line.events[-1].end, line.closing_graces)]:
            timed += (((onset, at - len(group)), grace.heads) for at, grace in enumerate(group))
        timed += (((event.onset, 0), event.heads) for event in line.events if event.heads)
    timed.sort(key=lambda entry: entry[0])
    return [
        [head for _, heads in group for head in heads]
        for _, group in groupby(timed, key=lambda entry: entry[0])
    ]
