"""Parts that are written out measure by measure, as in MusicXML and ABC, and their score."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from contrafact.formats import limits
from contrafact.formats.ties import merge_ties
from contrafact.formats.unstated import announce_metre, metre_of_lengths
from contrafact.score import Marking, Metre, Part, Score
from contrafact.score.building import Measure, assemble
from contrafact.score.markings import CLOSING, ON_BARLINES, ON_NOTES, Kind

#: The columns of a written note.
MEASURE, TICKS, DURATION, MIDI, STEP, STAFF, VOICE, TIE = range(8)
#: A voice with less than this share of its notes on a staff is only visiting it.
_VISITING_SHARE = 0.25


class Place(NamedTuple):
    """Where a sign stands: ticks into the measure with some index, on a staff, in a voice."""

    measure: int
    ticks: int
    staff: int = 0
    voice: int = 0


class Sign(NamedTuple):
    """A marking whose times and numbering are not known until every part has been read."""

    place: Place
    marking: Marking
    until: Place | None = None


class Signs:
    """Collects the signs of one part, pairing the starts and stops of those that have a length."""

    def __init__(self) -> None:
        self.found: list[Sign] = []
        self.tempos: list[tuple[Place, float]] = []
        self.started: dict[tuple[Kind, str], tuple[Place, str]] = {}

    def add(self, place: Place, kind: Kind, text: str = "", number: int = 0) -> None:
        """Record a sign that has no length."""
        self.found.append(Sign(place, Marking(kind, 0, text=text, number=number)))

    def add_grace(self, place: Place, value: str, order: int, midi: int, step: int) -> None:
        """Record a grace note."""
        self.found.append(Sign(place, Marking("grace", 0, 0, 0, value, 0, order, midi, step)))

    def add_tempo(self, place: Place, tempo: float) -> None:
        """Record a tempo in crotchets a minute, if it is one."""
        if 1 <= tempo <= limits.MAX_TEMPO:
            self.tempos.append((place, tempo))

    def start(self, kind: Kind, label: str, place: Place, text: str = "") -> None:
        """Open a sign that has a length. Labels tell apart those that are open together."""
        self.started[kind, label] = place, text

    def stop(self, kind: Kind, label: str, place: Place) -> None:
        """Close a sign, if it is open."""
        start, text = self.started.pop((kind, label), (place, ""))
        if place[:2] > start[:2]:
            self.found.append(Sign(start, Marking(kind, 0, text=text), place))


class WrittenBar(NamedTuple):
    """A measure of one part. `rest` is the length of a whole-bar rest, which `length` omits."""

    length: int
    metre: Metre | None
    signature: int | None
    number: int | None = None
    rest: int = 0


@dataclass
class WrittenPart:
    """An instrument as a file gives it, at sounding pitch. `staves` are those to keep."""

    name: str = ""
    program: int | None = None
    transposing: bool = False
    staves: Sequence[int] = (0,)
    bars: list[WrittenBar] = field(default_factory=list)
    rows: list[Sequence[int]] = field(default_factory=list)
    signs: Signs = field(default_factory=Signs)


def lined_up(
    written: Sequence[WrittenPart], resolution: int, metre: Metre | None, filename: str
) -> Score:
    """The score of some parts, each with at least one bar. `metre` stands in for none."""
    metres = _metres(written, resolution, metre, filename)
    timelines = _timelines(written, metres, resolution)
    end = max(starts[-1] for starts in timelines)
    limits.check_limit(end // resolution, limits.MAX_CROTCHETS, "crotchets", filename)
    rows: list[tuple[int, ...]] = []
    parts: list[Part] = []
    markings: list[Marking] = []
    tempos: dict[int, float] = {}
    for part, starts in zip(written, timelines, strict=True):
        part_of = {staff: len(parts) + index for index, staff in enumerate(part.staves)}
        voice_of = _voice_numbers(part.rows)
        rows += [
            (starts[bar] + ticks, length, midi, step, part_of[staff], voice_of[staff, voice], tie)
            for bar, ticks, length, midi, step, staff, voice, tie in part.rows
            if staff in part_of
        ]
        placed, clefs = _markings(part.signs, starts, part_of, voice_of)
        markings += placed
        parts += [Part(part.name, clefs.get(s, ""), s > 0, part.program) for s in part.staves]
        tempos = {_time(place, starts): tempo for place, tempo in part.signs.tempos} | tempos
    notes = merge_ties(rows)
    end = int(notes.end.max(initial=end))
    markings = _distinct(markings + _tempo_changes(tempos), end)
    score = assemble(notes, _measures(written, timelines, metres), end, resolution, parts, markings)
    return replace(score, tempo=tempos.get(0))


def _measures(
    parts: Sequence[WrittenPart], timelines: Sequence[Sequence[int]], metres: Sequence[Metre]
) -> list[Measure]:
    """The barlines of the longest part, with the key signatures of one at concert pitch."""
    leader, starts = max(zip(parts, timelines, strict=True), key=lambda pair: len(pair[1]))
    keyed = min(parts, key=lambda part: (part.bars[0].signature is None, part.transposing)).bars
    return [
        Measure(starts[at], metres[at], keyed[min(at, len(keyed) - 1)].signature or 0, bar.number)
        for at, bar in enumerate(leader.bars)
    ]


def _metres(
    parts: Sequence[WrittenPart], resolution: int, given: Metre | None, filename: str
) -> list[Metre]:
    """Each measure's metre. Where none is stated it is `given`, or else the commonest length."""
    stated: list[Metre | None] = [None] * max(len(part.bars) for part in parts)
    for part in sorted(parts, key=lambda part: -len(part.bars)):
        for index, bar in enumerate(part.bars):
            stated[index] = stated[index] or bar.metre
    if given is None:
        unmetred = (bar.length for part in parts for bar in part.bars if not bar.metre)
        given = metre_of_lengths(filter(None, unmetred), resolution)
        if not any(stated):
            announce_metre(filename, given)
    return [metre or given for metre in stated]


def _timelines(
    parts: Sequence[WrittenPart], metres: Sequence[Metre], resolution: int
) -> list[list[int]]:
    """Where each part's measures start, and where its last one ends.

    Parts share their barlines, and a measure is as long as its fullest part. A part with fewer
    bars, in other time signatures, keeps its own barlines.
    """

    def starts(group: Sequence[WrittenPart]) -> list[int]:
        lengths = []
        for index in range(max(len(part.bars) for part in group)):
            bars = [part.bars[index] for part in group if index < len(part.bars)]
            metre = bars[0].metre or metres[index]
            lengths.append(
                max(bar.length for bar in bars)
                or max(bar.rest for bar in bars)
                or 4 * resolution * metre.top // metre.bottom
            )
        return [0, *accumulate(lengths)]

    def apart(part: WrittenPart) -> bool:
        return len(part.bars) < len(metres) and any(
            bar.metre and bar.metre.crotchets != metre.crotchets
            for bar, metre in zip(part.bars, metres, strict=False)
        )

    shared = starts([part for part in parts if not apart(part)])
    return [starts([part]) if apart(part) else shared[: len(part.bars) + 1] for part in parts]


def _time(place: Place, starts: Sequence[int]) -> int:
    return min(starts[min(place.measure, len(starts) - 1)] + place.ticks, starts[-1])


def _markings(
    signs: Signs,
    starts: Sequence[int],
    part_of: dict[int, int],
    voice_of: dict[tuple[int, int], int],
) -> tuple[list[Marking], dict[int, str]]:
    """A part's markings in the score's times and numbering, and each staff's first clef."""
    markings = []
    first_clefs: dict[int, str] = {}
    clefs: dict[int, str] = {}
    for place, (kind, _, _, _, text, _, *rest), until in sorted(
        signs.found, key=lambda s: s[0][:2]
    ):
        onset, staff = _time(place, starts), place.staff
        if kind == "clef":
            unchanged, clefs[staff] = clefs.get(staff) == text, text
            if not onset:
                first_clefs[staff] = text
            if not onset or unchanged:
                continue
        if staff in part_of:
            part = 0 if kind in ON_BARLINES else part_of[staff]
            voice = voice_of.get((staff, place.voice), 0) if kind in ON_NOTES else 0
            length = max(_time(until, starts) - onset, 0) if until else 0
            markings.append(Marking(kind, onset, part, voice, text, length, *rest))
    return markings, first_clefs


def _voice_numbers(rows: Sequence[Sequence[int]]) -> dict[tuple[int, int], int]:
    """Number each staff's voices from 0, in the file's order but with the upper main one first.

    A voice that only visits from another staff comes last.
    """
    sizes = Counter((row[STAFF], row[VOICE]) for row in rows)
    totals = Counter(row[VOICE] for row in rows)
    numbers = {}
    for staff in {staff for staff, _ in sizes}:
        voices = sorted(
            (voice for which, voice in sizes if which == staff),
            key=lambda voice: (sizes[staff, voice] < _VISITING_SHARE * totals[voice], voice),
        )
        if len(voices) > 1 and _mostly_below(rows, staff, *voices[:2]):
            voices[:2] = voices[1::-1]
        numbers.update({(staff, voice): number for number, voice in enumerate(voices)})
    return numbers


def _mostly_below(rows: Sequence[Sequence[int]], staff: int, voice: int, other: int) -> bool:
    """Whether `other` attacks above `voice` more often than below, by a quarter of its onsets."""
    own, others = (
        {(r[MEASURE], r[TICKS]): r[MIDI] for r in rows if r[STAFF] == staff and r[VOICE] == which}
        for which in (voice, other)
    )
    return bool(4 * np.sign([others.get(at, m) - m for at, m in own.items()]).sum() > len(own))


def _tempo_changes(tempos: dict[int, float]) -> list[Marking]:
    changes, current = [], 0
    for onset, tempo in sorted(tempos.items()):
        if onset and round(tempo) != current:
            changes.append(Marking("tempo", onset, number=round(tempo)))
        current = round(tempo)
    return changes


def _distinct(markings: list[Marking], end: int) -> list[Marking]:
    """Each marking once, without the final barline or any that has no bar to stand in."""
    repeats = {mark.onset for mark in markings if mark.kind in ("repeat-start", "repeat-end")}
    return [
        mark
        for mark in dict.fromkeys(markings)
        if (0 < mark.onset <= end if mark.kind in CLOSING else mark.onset < end)
        and not (mark.kind == "barline" and (mark.onset == end or mark.onset in repeats))
    ]
