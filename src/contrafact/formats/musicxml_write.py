"""Writing MusicXML 4.0, plain or compressed.

Each head of `score.notes[i]` has the id `note-i`, then `note-i-1` and so on through its ties, and
`score.bars[i]` has the id `bar-i`.
"""

import io
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from lxml import etree

from contrafact.formats.notation.clefs import on_enough_staves
from contrafact.formats.notation.instruments import instruments_of, program_of
from contrafact.formats.notation.layers import USUAL_LAYERS
from contrafact.formats.notation.layout import Bar, bars_of, write_staff
from contrafact.formats.notation.written import Line
from contrafact.formats.notation.xml_directions import (
    Barlines,
    Direction,
    add_clef,
    add_direction,
    add_heading,
    directions_of,
)
from contrafact.formats.notation.xml_notes import Element, NoteWriter, Numbers, add
from contrafact.score import Marking, Score
from contrafact.score.pitch import pitch_name
from contrafact.support.errors import WriteError
from contrafact.support.progress import track

_DOCTYPE = (
    '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN" '
    '"http://www.musicxml.org/dtds/partwise.dtd">'
)
_CONTAINER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<container><rootfiles><rootfile '
    'full-path="score.musicxml" media-type="application/vnd.recordare.musicxml+xml"/>'
    "</rootfiles></container>\n"
)
_OCTAVES = 10


class Label(NamedTuple):
    """Coloured words over one of `score.notes`."""

    note: int
    text: str
    colour: str


def musicxml_bytes(
    score: Score, colours: Mapping[int, str] = MappingProxyType({}), labels: Sequence[Label] = ()
) -> bytes:
    """A MusicXML file. `colours` are `#RRGGBB`, by index into `score.notes`."""
    _check_range(score)
    score = on_enough_staves(score)
    root = etree.Element("score-partwise", version="4.0")
    _add_credits(root, score)
    instruments = instruments_of(score)
    _add_part_list(root, score, instruments)
    directions = list(directions_of(score))
    for note, text, colour in labels:
        mark = Marking("words", int(score.notes.onset[note]), int(score.notes.part[note]), 0, text)
        directions.append(Direction(mark.onset, mark, colour=colour))
    directions.sort(key=lambda item: (item.tick, not (item.stops and item.mark.length)))
    for number, parts in enumerate(track(instruments, "Writing parts", len(instruments)), 1):
        _PartWriter(score, parts, directions, colours).write(add(root, "part", id=f"P{number}"))
    return etree.tostring(
        root, encoding="UTF-8", xml_declaration=True, doctype=_DOCTYPE, pretty_print=True
    )


def compressed(musicxml: bytes) -> bytes:
    """A MusicXML file as `.mxl`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("mimetype"), "application/vnd.recordare.musicxml")
        for name, data in ("META-INF/container.xml", _CONTAINER), ("score.musicxml", musicxml):
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _check_range(score: Score) -> None:
    notes = score.notes
    for onset, _, midi, step, *_ in notes[(notes.step < 0) | (notes.step >= 7 * _OCTAVES)].rows():
        raise WriteError(
            f"{score.label}, bar {score.bars.number_at(onset)}: {pitch_name(midi, step)} is "
            "outside the range of notation, C0 to B9. Transpose it, or write MIDI or a note list."
        )


def _add_credits(root: Element, score: Score) -> None:
    if score.work:
        add(add(root, "work"), "work-title", score.work)
    if score.title:
        add(root, "movement-title", score.title)
    identification = add(root, "identification")
    if score.composer:
        add(identification, "creator", score.composer, type="composer")
    if score.rights:
        add(identification, "rights", score.rights)
    encoding = add(identification, "encoding")
    add(encoding, "software", "contrafact")
    for element in ("accidental", "beam", "stem"):
        add(encoding, "supports", element=element, type="yes")


def _add_part_list(root: Element, score: Score, instruments: Sequence[range]) -> None:
    listing = add(root, "part-list")
    bracketed = len(instruments) > 1 and all(len(parts) == 1 for parts in instruments)
    if bracketed:
        group = add(listing, "part-group", type="start", number="1")
        add(group, "group-symbol", "bracket")
        add(group, "group-barline", "no")
    for number, parts in enumerate(instruments, 1):
        name = score.parts[parts[0]].name
        entry = add(listing, "score-part", id=f"P{number}")
        add(entry, "part-name", name, **({} if len(instruments) > 1 else {"print_object": "no"}))
        add(add(entry, "score-instrument", id=f"P{number}-I1"), "instrument-name", name)
        midi = add(entry, "midi-instrument", id=f"P{number}-I1")
        add(midi, "midi-program", program_of(score, parts[0]) + 1)
    if bracketed:
        add(listing, "part-group", type="stop", number="1")


class _PartWriter:
    """Writes the measures of one instrument, which has the staves `parts`."""

    def __init__(
        self, score: Score, parts: range, directions: list[Direction], colours: Mapping[int, str]
    ) -> None:
        self.score, self.is_top = score, parts[0] == 0
        self.staves = [write_staff(score, part) for part in parts]
        self.numbers = list(range(1, len(parts) + 1)) if len(parts) > 1 else [None]
        self.directions = [self._by_bar(directions, part) for part in parts]
        layers = (line.layer for staff in self.staves for bar in staff.bars for line in bar)
        self.voices_a_staff = max(USUAL_LAYERS, max(layers) + 1)
        self.notes, self.wedges, self.barlines = NoteWriter(colours), Numbers(), Barlines(score)

    def _by_bar(self, directions: list[Direction], part: int) -> dict[int, list[Direction]]:
        """A staff's directions. One that stops at a barline belongs to the bar before it."""
        starts = self.score.bars.start.tolist()
        found: dict[int, list[Direction]] = {}
        for item in directions:
            if item.mark.part == part:
                search = bisect_left if item.stops and item.mark.length else bisect_right
                found.setdefault(max(search(starts, item.tick) - 1, 0), []).append(item)
        return found

    def write(self, part: Element) -> None:
        bars, printed = bars_of(self.score), self.score.bars.number.tolist()
        for index, bar in enumerate(bars):
            measure = add(part, "measure", number=str(printed[index]))
            if bar.downbeat < bar.start:
                measure.set("implicit", "yes")
            if self.is_top:
                measure.set("id", f"bar-{index}")
            self.barlines.add_left(measure, bar.start)
            self._add_attributes(measure, bar, bars[index - 1] if index else None)
            if self.is_top and index == 0:
                add_heading(measure, self.score)
            for staff in range(len(self.staves)):
                self._add_staff(measure, bar, index, staff)
            self.barlines.add_right(measure, bar.end)
            self.notes.slurs.next_bar()
            self.wedges.next_bar()

    def _add_attributes(self, measure: Element, bar: Bar, before: Bar | None) -> None:
        attributes = add(measure, "attributes")
        if before is None:
            add(attributes, "divisions", self.score.resolution)
        if before is None or before.signature != bar.signature:
            key, stated = add(attributes, "key"), self.score.key
            add(key, "fifths", bar.signature)
            if before is None and stated is not None and stated.signature == bar.signature:
                add(key, "mode", stated.mode)
        if before is None or before.metre != bar.metre:
            time = add(attributes, "time")
            add(time, "beats", bar.metre.top)
            add(time, "beat-type", bar.metre.bottom)
        if before is None and len(self.staves) > 1:
            add(attributes, "staves", len(self.staves))
        for staff, number in zip(self.staves, self.numbers, strict=True):
            if bar.start in staff.clefs:
                add_clef(attributes, staff.clefs[bar.start], number)
        if not len(attributes):
            measure.remove(attributes)

    def _add_staff(self, measure: Element, bar: Bar, index: int, staff: int) -> None:
        lines, number = self.staves[staff].bars[index], self.numbers[staff]
        directions = _placed(lines, self.directions[staff].get(index, ()))
        clefs = {
            _place(lines, tick): clef
            for tick, clef in self.staves[staff].clefs.items()
            if bar.start < tick < bar.end
        }
        for order, line in enumerate(lines):
            if staff or order:
                add(add(measure, "backup"), "duration", bar.end - bar.start)
            voice = staff * self.voices_a_staff + line.layer + 1
            for event in (*line.events, None):
                onset = bar.end if event is None else event.onset
                if clef := clefs.get((order, onset)):
                    add_clef(add(measure, "attributes"), clef, number)
                for item in directions.get((order, onset), ()):
                    add_direction(measure, item, item.tick - onset, number, bar.metre, self.wedges)
                for chord in line.closing_graces if event is None else [event]:
                    self.notes.write(measure, chord, voice, number)


def _placed(
    lines: Sequence[Line], directions: Sequence[Direction]
) -> dict[tuple[int, int], list[Direction]]:
    """A bar's directions by the (line, onset) that they are written before.

    Hairpins and pedal marks keep to one line, so that no end comes before its beginning.
    """
    if not directions:
        return {}
    ticks = {item.tick for item in directions if item.mark.length}
    best = max(range(len(lines)), key=lambda n: sum(e.onset in ticks for e in lines[n].events))
    placed: dict[tuple[int, int], list[Direction]] = {}
    for item in directions:
        if item.mark.length:
            place = best, _place([lines[best]], item.tick)[1]
        else:
            place = _place(lines, item.tick)
        placed.setdefault(place, []).append(item)
    return placed


def _place(lines: Sequence[Line], tick: int) -> tuple[int, int]:
    """The (line, onset) of the last event to start by `tick`; the barline counts as one."""
    if tick >= lines[0].events[-1].end:
        return 0, tick
    onset, order = max(
        (event.onset, -order)
        for order, line in enumerate(lines)
        for event in line.events
        if event.onset <= tick
    )
    return -order, onset
