"""Reading MusicXML, partwise or timewise, plain or zipped."""

from math import lcm

from contrafact.formats import limits
from contrafact.formats.measured import MIDI, STAFF, WrittenPart, lined_up
from contrafact.formats.musicxml_read_file import score_element
from contrafact.formats.musicxml_read_header import with_headings
from contrafact.formats.musicxml_read_marks import Element, first_number, text_at
from contrafact.formats.musicxml_read_part import PartReader, decimal
from contrafact.score import Metre, Score
from contrafact.support.errors import ReadError
from contrafact.support.progress import notify

#: Ticks a crotchet in which every plain written value is whole.
_PLAIN_RESOLUTION = 256
#: Times within this resolution and the limit on length fit in 64 bits.
_FINEST_WORKING_RESOLUTION = 1 << 44


def parse_musicxml(data: bytes, filename: str, metre: Metre | None = None) -> Score:
    """Read a MusicXML file at sounding pitch. Cue notes and percussion are left out."""
    root = score_element(data, filename)
    resolution = _resolution(root, filename)
    readers = _read_parts(root, resolution, filename)
    kept = [r for r in readers if r.part.bars and (r.part.rows or not r.unpitched)]
    percussion = [r.part.name or f"part {at}" for at, r in enumerate(readers, 1) if r.unpitched]
    kept = kept or [reader for reader in readers if reader.part.bars]
    if not kept:
        raise ReadError(f"{filename} has no bars. Check that it is the right file.")
    if percussion:
        notify(f"{filename}: unpitched percussion is left out ({', '.join(percussion)}).")
    if any(reader.microtonal for reader in kept):
        notify(f"{filename}: microtones are rounded to semitones.")
    score = lined_up([reader.part for reader in kept], resolution, metre, filename)
    return with_headings(score, root, next(filter(None, (reader.mode for reader in kept)), ""))


def _resolution(root: Element, filename: str) -> int:
    """Ticks a crotchet that hold every duration, tuplet and beat in the file."""
    resolution = _PLAIN_RESOLUTION
    seen = set()
    for element in root.iter("divisions", "actual-notes", "beat-type"):
        if (element.tag, element.text) in seen:
            continue
        seen.add((element.tag, element.text))
        try:
            number = decimal(element.text, element.tag)
            if number <= 0 and element.tag == "divisions":
                raise ValueError("<divisions> must be above 0")
        except ValueError as error:
            raise ReadError(
                f"{filename}, line {element.sourceline}: {error}. Correct it."
            ) from error
        finer = _PLAIN_RESOLUTION if element.tag == "actual-notes" else 4
        resolution = lcm(resolution, finer * max(number.numerator, 1))
        if resolution > _FINEST_WORKING_RESOLUTION:
            limits.check_resolution(resolution, filename)
    return resolution


def _measures_by_part(root: Element) -> list[tuple[str, list[tuple[str, Element]]]]:
    """Each part's id, and its measures with their printed numbers."""
    if root.tag == "score-partwise":
        return [
            (part.get("id", ""), [(m.get("number", ""), m) for m in part.iterchildren("measure")])
            for part in root.iterchildren("part")
        ]
    parts: dict[str, list[tuple[str, Element]]] = {}
    for index, measure in enumerate(root.iterchildren("measure")):
        number = measure.get("number", "")
        for part in measure.iterchildren("part"):
            measures = parts.setdefault(part.get("id", ""), [])
            if len(parts) <= limits.MAX_PARTS and index <= limits.MAX_BARS:
                measures += [(number, root.makeelement("part"))] * (index - len(measures))
            measures.append((number, part))
    return list(parts.items())


def _read_parts(root: Element, resolution: int, filename: str) -> list[PartReader]:
    listed = {entry.get("id", ""): entry for entry in root.iterfind("part-list/score-part")}
    parts = _measures_by_part(root)
    limits.check_limit(len(parts), limits.MAX_PARTS, "parts", filename)
    limits.check_limit(sum(1 for _ in root.iter("pitch")), limits.MAX_NOTES, "notes", filename)
    readers = []
    for index, (label, measures) in enumerate(parts, 1):
        limits.check_limit(len(measures), limits.MAX_BARS, "bars", filename)
        reader = PartReader(resolution)
        reader.read(measures, filename if len(parts) == 1 else f"{filename}, part {index}")
        part, entry = reader.part, listed.get(label, root.makeelement("score-part"))
        program = int(first_number(entry.findtext("midi-instrument/midi-program"))) - 1
        part.name = text_at(entry, "part-name")
        part.program = program if 0 <= program <= limits.HIGHEST_MIDI else None
        part.staves = [
            staff
            for staff in range(reader.staves)
            if not (staff and staff in reader.tablature and _repeats_staff_above(part, staff))
        ]
        readers.append(reader)
    return readers


def _repeats_staff_above(part: WrittenPart, staff: int) -> bool:
    """Whether a staff has the same notes as the one above, octaves apart or not."""
    above, own = (
        sorted((*row[:MIDI], row[MIDI] % 12) for row in part.rows if row[STAFF] == which)
        for which in (staff - 1, staff)
    )
    return above == own
