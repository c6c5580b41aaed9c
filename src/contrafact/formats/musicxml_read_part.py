"""One MusicXML part, with times in ticks from the start of each measure."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import lcm

from contrafact.formats import limits
from contrafact.formats.measured import STAFF, Place, WrittenBar, WrittenPart
from contrafact.formats.musicxml_read_marks import (
    NOTE_VALUES,
    Element,
    SignReader,
    dotted,
    first_number,
    text_at,
)
from contrafact.formats.ties import TIE_START, TIE_STOP
from contrafact.score import Metre
from contrafact.score.pitch import LETTERS, natural_midi, writable_signature
from contrafact.support.errors import ReadError

_TIES = {"start": TIE_START, "stop": TIE_STOP, "continue": TIE_START | TIE_STOP}
_CLEF_LINES = {"G": 2, "F": 4, "C": 3}
_CLEF_OCTAVES = {-2: "-15", -1: "-8", 1: "+8", 2: "+15"}
_LONGEST_NUMBER = 30
#: `12a` is bar 12, and `X1` has no number.
_BAR_NUMBER = re.compile(r"\s*(\d{1,6})\D*")
#: How far a tuplet's `duration` may be from its written value and still be that value, rounded.
_ROUNDING_SHARE = Fraction(1, 25)


@lru_cache(maxsize=1024)
def decimal(text: str | None, what: str) -> Fraction:
    """The number in an element."""
    written = (text or "").strip()
    digits = written.removeprefix("-").removeprefix("+").replace(".", "", 1)
    if not digits.isdecimal() or len(digits) > _LONGEST_NUMBER:
        raise ValueError(f"<{what}> holds {written[:_LONGEST_NUMBER]!r}, not a number")
    return Fraction(written)


@lru_cache(maxsize=1024)
def _spelled(letter: str | None, alter: str | None, octave: str | None) -> tuple[int, int, bool]:
    """MIDI number, step, and whether a microtone was rounded towards the natural."""
    name = (letter or "").strip().upper()
    if len(name) != 1 or name not in LETTERS:
        raise ValueError(f"<step> holds {name[:10]!r}, not a letter from A to G")
    step = 7 * int(decimal(octave, "octave")) + LETTERS.index(name)
    sharps = decimal(alter or "0", "alter")
    rounded = int(sharps * Fraction(149, 100)) if abs(sharps) < 1 else int(sharps)
    midi = natural_midi(step) + rounded
    if not 0 <= midi <= limits.HIGHEST_MIDI or abs(sharps) > 3:
        raise ValueError("a pitch is outside the range from C-1 to G9")
    return midi, step, rounded != sharps


class PartReader:
    """Reads the measures of a part in order. Staves count from 0."""

    def __init__(self, resolution: int) -> None:
        self.signs = SignReader()
        self.part = WrittenPart(signs=self.signs)
        #: The mode of the first key signature.
        self.mode = ""
        self.staves = 1
        self._voices: dict[str, int] = {}
        self.tablature: set[int] = set()
        self.unpitched = self.microtonal = False
        self._resolution = resolution
        self._unit = Fraction(resolution)
        self._durations: dict[str | None, int] = {}
        self._metre: Metre | None = None
        self._signature: int | None = None
        self._transpositions: dict[int | None, tuple[int, int]] = {}
        self._drum_staves: set[int] = set()
        self._pitched_staves: set[int] = set()
        self._measure = self._now = self._onset = self._reach = self._bar_rest = 0
        self._staff = self._voice = self._grace = self._slack = 0
        self._stops = [0]
        self._unnamed: dict[tuple[int, int], int] = {}

    def read(self, measures: Sequence[tuple[str, Element]], place: str) -> None:
        """Read (printed number, measure) pairs. `place` names the file and the part."""
        part = self.part
        numbered = len({number for number, _ in measures}) > 1 or len(measures) <= 2
        for label, measure in measures:
            match = _BAR_NUMBER.fullmatch(label) if numbered else None
            bar = self._read_measure(measure, f"{place}, bar {label[:20]}")
            part.bars.append(bar._replace(number=int(match[1])) if match else bar)
        self.signs.finish()
        if drums := self._drum_staves - self._pitched_staves:
            self.unpitched = True
            part.rows = [row for row in part.rows if row[STAFF] not in drums]

    def _read_measure(self, measure: Element, place: str) -> WrittenBar:
        self._measure, count = len(self.part.bars), len(self.part.rows)
        self._now = self._onset = self._reach = self._bar_rest = self._slack = self._grace = 0
        self._stops, self._unnamed = [0], {}
        opening = None
        for child in measure:
            if opening is None and child.tag == "note":
                opening = self._metre, self._sounding_signature()
            try:
                self._read_child(child)
            except ValueError as error:
                raise ReadError(
                    f"{place} (line {child.sourceline}): {error}. "
                    "Correct it, or export the file again."
                ) from error
        metre, signature = opening or (self._metre, self._sounding_signature())
        silent = count == len(self.part.rows)
        if silent and metre and self._reach > metre.crotchets * self._resolution:
            return WrittenBar(0, metre, signature, rest=self._reach)
        return WrittenBar(self._reach, metre, signature, rest=self._bar_rest)

    def _read_child(self, child: Element) -> None:
        tag = child.tag
        if tag == "note":
            self._read_note(child)
        elif tag == "backup":
            self._move(-self._ticks(child.findtext("duration")))
        elif tag == "forward":
            self._move(self._ticks(child.findtext("duration")))
            self._reach = max(self._reach, self._now)
        elif tag == "direction":
            self.signs.read_direction(child, self._place_of(child))
        elif tag == "attributes":
            self._read_attributes(child)
        elif tag == "barline":
            self.signs.read_barline(child, self._measure, self._now)
        elif tag == "harmony":
            self.signs.read_harmony(child, self._place_of(child))
        elif tag == "sound":
            self.signs.add_tempo(self._place_of(child), first_number(child.get("tempo")))

    def _ticks(self, text: str | None) -> int:
        if text not in self._durations:
            ticks = round(decimal(text, "duration") * self._unit)
            if not 0 <= ticks <= limits.MAX_CROTCHETS * self._resolution:
                raise ValueError(
                    f"the duration {text} is negative, "
                    f"or over the limit of {limits.MAX_CROTCHETS:,} crotchets"
                )
            self._durations[text] = ticks
        return self._durations[text]

    def _move(self, ticks: int) -> None:
        """Go back or on. After rounded tuplets, land where a note starts or stops if near it."""
        self._now = max(self._now + ticks, 0)
        if self._slack:
            nearest = min(self._stops[-200:] + self._stops[:1], key=lambda t: abs(t - self._now))
            if abs(nearest - self._now) <= self._slack:
                self._now = nearest

    def _place_of(self, element: Element) -> Place:
        offset = round(decimal(element.findtext("offset") or "0", "offset") * self._unit)
        staff = self._staff_numbered(element.findtext("staff"))
        return Place(self._measure, max(self._now + offset, 0), staff)

    def _staff_numbered(self, text: str | None) -> int:
        if text is None or text == "1":
            return 0
        number = max(int(decimal(text, "staff")), 1)
        if number > limits.MAX_PARTS:
            raise ValueError(f"staff {number} is over the limit of {limits.MAX_PARTS}")
        self.staves = max(self.staves, number)
        return number - 1

    def _read_note(self, note: Element) -> None:
        child = {element.tag: element for element in note}
        chord, grace = "chord" in child, "grace" in child
        if "staff" in child or not chord:
            self._staff = self._staff_numbered(child["staff"].text if "staff" in child else None)
        duration = 0 if grace else self._duration(note, child)
        if not chord:
            self._onset = self._now
            self._now += duration
            self._stops.append(self._now)
            self._grace = self._grace + 1 if grace else 0
            self._voice = self._voice_of(child.get("voice"))
            if "rest" in child and child["rest"].get("measure") == "yes" and not self._onset:
                self._bar_rest = duration
            elif self._now > self._reach:
                self._reach = self._now
        if "cue" in child:
            return
        if "unpitched" in child:
            self.unpitched = True
            return
        place = Place(self._measure, self._onset, self._staff, self._voice)
        tie = 0
        if "tie" in child or "notations" in child:
            for element in note.iter("tie", "tied"):
                tie |= _TIES.get(element.get("type", ""), 0)
            for element in note.iterchildren("notations"):
                self.signs.read_notations(element, place, small=grace)
        if "lyric" in child and not grace:
            for element in note.iterchildren("lyric"):
                self.signs.read_lyric(element, place)
        if "pitch" not in child:
            return
        midi, step = self._sounding_pitch(child["pitch"])
        if grace:
            value = text_at(note, "type")
            value = value if value in NOTE_VALUES else "eighth"
            text = value + "/" * (child["grace"].get("slash") == "yes")
            self.signs.add_grace(place, text, max(self._grace - 1, 0), midi, step)
        elif duration:
            row = self._measure, self._onset, duration, midi, step, self._staff, self._voice, tie
            self.part.rows.append(row)

    def _duration(self, note: Element, child: dict[str, Element]) -> int:
        """The `duration`, or the written value where that is missing or is a rounded tuplet."""
        if "duration" not in child:
            written = self._written(note)
            if written is None:
                raise ValueError("a note has no duration")
            return written
        ticks = self._ticks(child["duration"].text)
        if "time-modification" in child and (written := self._written(note)):
            error = abs(written - ticks)
            if error and (error < self._unit or error <= written * _ROUNDING_SHARE):
                self._slack += error
                return written
        return ticks

    def _written(self, note: Element) -> int | None:
        return _written_ticks(
            note.findtext("type", "").strip(),
            len(note.findall("dot")),
            note.findtext("time-modification/actual-notes", "1"),
            note.findtext("time-modification/normal-notes", "1"),
            self._resolution,
        )

    def _voice_of(self, element: Element | None) -> int:
        """A note with no voice goes in the first one that is free."""
        if element is not None and element.text:
            label = element.text.strip()
        else:
            number = 1
            while self._unnamed.get((self._staff, number), 0) > self._onset:
                number += 1
            self._unnamed[self._staff, number] = self._now
            label = str(number)
        if label not in self._voices:
            if len(self._voices) == limits.MAX_VOICES:
                raise ValueError(f"the part is over the limit of {limits.MAX_VOICES} voices")
            # Unique, and in the order of the labels that are numbers.
            self._voices[label] = int(first_number(label)) * limits.MAX_VOICES + len(self._voices)
        return self._voices[label]

    def _sounding_pitch(self, pitch: Element) -> tuple[int, int]:
        field = {element.tag: element.text for element in pitch}
        midi, step, rounded = _spelled(field.get("step"), field.get("alter"), field.get("octave"))
        self.microtonal |= rounded
        if not self._transpositions:
            return midi, step
        semitones, steps = self._transposition(self._staff)
        return midi + semitones, step + steps

    def _transposition(self, staff: int) -> tuple[int, int]:
        return self._transpositions.get(staff) or self._transpositions.get(None, (0, 0))

    def _sounding_signature(self) -> int | None:
        if self._signature is None:
            return None
        semitones, steps = self._transposition(0)
        return writable_signature(self._signature + 7 * semitones - 12 * steps)

    def _read_attributes(self, attributes: Element) -> None:
        for child in attributes:
            if child.tag == "divisions":
                self._unit = self._resolution / decimal(child.text, "divisions")
                self._durations = {}
            elif child.tag == "staves":
                self._staff_numbered(child.text)
            elif child.tag == "key" and child.get("number", "1") == "1":
                self._signature = int(decimal(child.findtext("fifths", "0"), "fifths"))
                if not self._measure:
                    self.mode = text_at(child, "mode").lower()
            elif child.tag == "time" and child.get("number", "1") == "1":
                self._metre = _metre(child)
            elif child.tag == "transpose":
                self._read_transpose(child)
            elif child.tag == "clef":
                self._read_clef(child)

    def _read_transpose(self, transpose: Element) -> None:
        semitones, steps, octaves = (
            round(decimal(transpose.findtext(name) or "0", name))
            for name in ("chromatic", "diatonic", "octave-change")
        )
        if abs(7 * semitones - 12 * steps) > 12 or transpose.find("diatonic") is None:
            steps = round(7 * semitones / 12)
        if abs(semitones) + 12 * abs(octaves) > limits.HIGHEST_MIDI:
            raise ValueError("the transposition is wider than the range of pitches")
        number = transpose.get("number")
        if number is None:
            self._transpositions.clear()
        staff = None if number is None else self._staff_numbered(number)
        self._transpositions[staff] = semitones + 12 * octaves, steps + 7 * octaves
        self.part.transposing |= bool(semitones % 12)

    def _read_clef(self, clef: Element) -> None:
        staff, sign = self._staff_numbered(clef.get("number")), text_at(clef, "sign")
        (self._drum_staves if sign == "percussion" else self._pitched_staves).add(staff)
        if sign == "TAB":
            self.tablature.add(staff)
        elif sign in _CLEF_LINES and clef.get("additional") != "yes":
            line = int(first_number(clef.findtext("line")))
            octaves = int(decimal(clef.findtext("clef-octave-change") or "0", "clef-octave-change"))
            name = f"{sign}{line if 1 <= line <= 5 else _CLEF_LINES[sign]}"
            place = Place(self._measure, self._now, staff)
            self.signs.add(place, "clef", name + _CLEF_OCTAVES.get(octaves, ""))


@lru_cache(maxsize=1024)
def _written_ticks(value: str, dots: int, actual: str, normal: str, resolution: int) -> int | None:
    played, usual = decimal(actual, "actual-notes"), decimal(normal, "normal-notes")
    if value not in NOTE_VALUES or played <= 0 or not 0 < usual <= limits.MAX_METRE_NUMBER:
        return None
    ticks = dotted(NOTE_VALUES[value], dots) * resolution * usual / played
    return int(ticks) if ticks.denominator == 1 else None


def _metre(time: Element) -> Metre | None:
    """A time signature. Sums such as 3+2/8 and 3/8+2/4 are added up."""
    tops = [
        sum(int(decimal(term, "beats")) for term in (beats.text or "").split("+"))
        for beats in time.iterchildren("beats")
    ]
    bottoms = [int(decimal(unit.text, "beat-type")) for unit in time.iterchildren("beat-type")]
    if not tops or len(tops) != len(bottoms) or min(*tops, *bottoms) < 1:
        return None
    bottom = lcm(*bottoms)
    top = sum(count * bottom // unit for count, unit in zip(tops, bottoms, strict=True))
    if max(top, bottom) > limits.MAX_METRE_NUMBER:
        raise ValueError(f"a time signature is over the limit of {limits.MAX_METRE_NUMBER}")
    return Metre(top, bottom)
