"""MusicXML for chords and rests, with the signs that belong to them."""

import re
from collections.abc import Mapping
from itertools import count

from lxml import etree

from contrafact.formats.notation.rhythm import VALUE_NAMES
from contrafact.formats.notation.written import Event, Head
from contrafact.score import Marking
from contrafact.score.pitch import LETTERS, alteration

Element = etree._Element

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_ACCIDENTALS = {
    -3: "triple-flat", -2: "flat-flat", -1: "flat", 0: "natural",
    1: "sharp", 2: "double-sharp", 3: "triple-sharp",
}  # fmt: skip
_GROUP_OF_SIGN = {
    **dict.fromkeys(
        ("staccato", "staccatissimo", "accent", "strong-accent", "tenuto", "breath-mark"),
        "articulations",
    ),
    **dict.fromkeys(
        ("trill-mark", "mordent", "inverted-mordent", "turn", "inverted-turn"), "ornaments"
    ),
}
_SYLLABIC = {(0, 0): "single", (0, 1): "begin", (1, 1): "middle", (1, 0): "end"}
_MOST_NUMBERS = 16


def xml_text(text: object) -> str:
    """The text without the control characters that XML cannot hold."""
    return _NOT_XML.sub(" ", str(text))


def add(parent: Element, tag: str, text: object = None, /, **attributes: str) -> Element:
    """Append an element. Underscores in the names of attributes stand for hyphens."""
    element = etree.SubElement(parent, tag)
    for name, value in attributes.items():
        element.set(name.replace("_", "-"), value)
    if text is not None:
        element.text = xml_text(text) if isinstance(text, str) else str(text)
    return element


class Numbers:
    """The numbers that tell apart slurs, or hairpins, that overlap in one part."""

    def __init__(self) -> None:
        self._open: dict[int, int] = {}
        self._closed: list[tuple[Marking, int]] = []

    def of(self, mark: Marking) -> str:
        """The number for one end of a marking, whichever end is written first.

        Readers pair ends either in the order of the file or in that of time, so both must work.
        """
        if id(mark) in self._open:
            self._closed.append((mark, self._open.pop(id(mark))))
            return str(self._closed[-1][1])
        busy = set(self._open.values()) | {
            number
            for other, number in self._closed
            if other.onset <= mark.onset + mark.length and mark.onset <= other.onset + other.length
        }
        self._open[id(mark)] = min(next(n for n in count(1) if n not in busy), _MOST_NUMBERS)
        return str(self._open[id(mark)])

    def next_bar(self) -> None:
        """Forget the markings that have ended."""
        self._closed.clear()


class NoteWriter:
    """Writes the notes of one part. `colours` are by index into `score.notes`."""

    def __init__(self, colours: Mapping[int, str]) -> None:
        self.colours = colours
        self.slurs = Numbers()

    def write(self, measure: Element, event: Event, voice: int, staff: int | None) -> None:
        """Append a chord or a rest, after its grace notes."""
        for grace in event.graces:
            self.write(measure, grace, voice, staff)
        for index, head in enumerate(event.heads or [None]):
            note = add(measure, "note")
            _add_sound(note, event, head, in_chord=index > 0)
            add(note, "voice", voice)
            _add_look(note, event, head)
            if staff is not None:
                add(note, "staff", staff)
            if index == 0:
                for level, beam in enumerate(event.beams, 1):
                    add(note, "beam", beam, number=str(level))
            self._add_notations(note, event, head, first=index == 0)
            if head is not None and head.note is not None:
                suffix = f"-{head.ties_before}" if head.ties_before else ""
                note.set("id", f"note-{head.note}{suffix}")
                if head.note in self.colours:
                    note.set("color", self.colours[head.note])

    def _add_notations(self, note: Element, event: Event, head: Head | None, first: bool) -> None:
        ties = _ties(head)
        if not (ties or event.signs or event.slur_ends or event.tuplet):
            return
        notations = add(note, "notations")
        for tie in ties:
            add(notations, "tied", type=tie)
        if any(mark.kind == "ornament" and mark.text == "arpeggiate" for mark in event.signs):
            add(notations, "arpeggiate")
        if first:
            for mark in event.slur_ends:
                add(notations, "slur", type="stop", number=self.slurs.of(mark))
            if event.opens_tuplet:
                bracket = "yes" if event.bracketed and event.numbered else "no"
                shown = "actual" if event.numbered else "none"
                add(notations, "tuplet", type="start", bracket=bracket, show_number=shown)
            if event.closes_tuplet:
                add(notations, "tuplet", type="stop")
            for mark in event.signs:
                self._add_sign(note, notations, mark)
        if not len(notations):
            note.remove(notations)

    def _add_sign(self, note: Element, notations: Element, mark: Marking) -> None:
        if mark.kind == "slur":
            add(notations, "slur", type="start", number=self.slurs.of(mark))
        elif mark.kind == "fermata":
            add(notations, "fermata")
        elif mark.kind == "lyric":
            lyric = add(note, "lyric", number=str(mark.number + 1))
            joins = int(mark.text.startswith("-")), int(mark.text[1:].endswith("-"))
            add(lyric, "syllabic", _SYLLABIC[joins])
            add(lyric, "text", mark.text[joins[0] : len(mark.text) - joins[1]])
        elif group := _GROUP_OF_SIGN.get(mark.text):
            holder = notations.find(group)
            add(add(notations, group) if holder is None else holder, mark.text)


def _ties(head: Head | None) -> list[str]:
    return [] if head is None else ["stop"] * bool(head.ties_before) + ["start"] * head.tied_on


def _add_sound(note: Element, event: Event, head: Head | None, *, in_chord: bool) -> None:
    if not event.length:
        add(note, "grace", **({"slash": "yes"} if event.slashed else {}))
    if in_chord:
        add(note, "chord")
    if head is None:
        rest = add(note, "rest", **({} if event.value else {"measure": "yes"}))
        if event.rest_step is not None:
            add(rest, "display-step", LETTERS[event.rest_step % 7])
            add(rest, "display-octave", event.rest_step // 7)
        if event.hidden:
            note.set("print-object", "no")
    else:
        pitch = add(note, "pitch")
        add(pitch, "step", LETTERS[head.step % 7])
        if alter := alteration(head.midi, head.step):
            add(pitch, "alter", alter)
        add(pitch, "octave", head.step // 7)
    if event.length:
        add(note, "duration", event.length)
    for tie in _ties(head):
        add(note, "tie", type=tie)


def _add_look(note: Element, event: Event, head: Head | None) -> None:
    if event.value is None:
        return
    add(note, "type", VALUE_NAMES[event.value.power])
    for _ in range(event.value.dots):
        add(note, "dot")
    if head is not None and head.accidental:
        add(note, "accidental", _ACCIDENTALS.get(alteration(head.midi, head.step), "other"))
    if event.tuplet is not None:
        ratio = add(note, "time-modification")
        add(ratio, "actual-notes", event.tuplet.actual)
        add(ratio, "normal-notes", event.tuplet.normal)
        if event.tuplet.unit != event.value:
            add(ratio, "normal-type", VALUE_NAMES[event.tuplet.unit.power])
    if head is not None and event.value.power < 2:
        add(note, "stem", event.stem)
