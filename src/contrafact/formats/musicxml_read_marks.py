"""The signs of a MusicXML part: what stands on notes, between notes and at barlines."""

import re
from fractions import Fraction

from lxml import etree

from contrafact.formats.measured import Place, Signs

type Element = etree._Element

#: Crotchets in each written note value.
NOTE_VALUES = {
    name: Fraction(32, 2**index)
    for index, name in enumerate(
        "maxima long breve whole half quarter eighth 16th 32nd 64th 128th 256th".split()  # noqa: SIM905
    )
}
_ARTICULATIONS = {
    **{name: (name,) for name in ("staccato", "staccatissimo", "accent", "strong-accent")},
    **{name: (name,) for name in ("tenuto", "breath-mark")},
    "detached-legato": ("tenuto", "staccato"),
    "spiccato": ("staccatissimo",),
}
_ORNAMENTS = {
    **{name: name for name in ("trill-mark", "mordent", "inverted-mordent")},
    **{name: name for name in ("turn", "inverted-turn")},
    "delayed-turn": "turn",
    "delayed-inverted-turn": "inverted-turn",
    "shake": "trill-mark",
}
_CHORD_KINDS = {
    "minor": "m", "augmented": "+", "diminished": "dim", "dominant": "7", "major-seventh": "maj7",
    "minor-seventh": "m7", "diminished-seventh": "dim7", "augmented-seventh": "+7",
    "half-diminished": "m7b5", "major-minor": "m(maj7)", "major-sixth": "6", "minor-sixth": "m6",
    "dominant-ninth": "9", "major-ninth": "maj9", "minor-ninth": "m9", "dominant-11th": "11",
    "major-11th": "maj11", "minor-11th": "m11", "dominant-13th": "13", "major-13th": "maj13",
    "minor-13th": "m13", "suspended-second": "sus2", "suspended-fourth": "sus4", "power": "5",
}  # fmt: skip
_SIGNS = {"-2": "bb", "-1": "b", "1": "#", "2": "##"}
_HYPHENS = {"begin": "{}-", "middle": "-{}-", "end": "-{}"}
_NUMBER = re.compile(r"\d{1,4}(?:\.\d{1,20})?")


def text_at(element: Element, path: str) -> str:
    """The text at a path below an element, on one line."""
    return " ".join((element.findtext(path) or "").split())


def first_number(text: str | None) -> float:
    """The first number in some text such as `c. 120`, or 0."""
    match = _NUMBER.search(text or "")
    return float(match[0]) if match else 0.0


def dotted(value: Fraction, dots: int) -> Fraction:
    """A note value with its dots."""
    return value * (2 - Fraction(1, 2 ** min(dots, 4)))


class SignReader(Signs):
    """Reads the signs of one part."""

    def __init__(self) -> None:
        super().__init__()
        self._stopped_early: dict[str, Place] = {}
        self._verses: dict[str, int] = {}

    def _read_slur(self, slur: Element, place: Place) -> None:
        """A stop on an upper staff is written before its start on a lower one."""
        label, action = slur.get("number", "1"), slur.get("type")
        if action == "start":
            self.start("slur", label, place)
            early = self._stopped_early.pop(label, place)
            if early.measure == place.measure and early.ticks > place.ticks:
                self.stop("slur", label, early)
        elif action == "stop" and ("slur", label) in self.started:
            self.stop("slur", label, place)
        elif action == "stop":
            self._stopped_early[label] = place

    def read_notations(self, notations: Element, place: Place, *, small: bool) -> None:
        """Read the signs on a note. Of a `small` note only the slurs are kept."""
        slurs = []
        for child in notations.iterchildren("slur") if small else notations:
            tag = child.tag
            if tag == "slur":
                slurs.append(child)
            elif tag == "fermata":
                self.add(place, "fermata")
            elif tag == "arpeggiate":
                self.add(place, "ornament", "arpeggiate")
            elif tag == "articulations":
                for name in (name for sign in child for name in _ARTICULATIONS.get(sign.tag, ())):
                    self.add(place, "articulation", name)
            elif tag == "ornaments":
                for sign in child.iterchildren(*_ORNAMENTS):
                    self.add(place, "ornament", _ORNAMENTS[sign.tag])
            elif tag == "dynamics":
                self._read_dynamics(child, place._replace(voice=0))
        for slur in sorted(slurs, key=lambda slur: slur.get("type") == "start"):
            self._read_slur(slur, place)

    def read_lyric(self, lyric: Element, place: Place) -> None:
        """Read a syllable. Verses are known by the last number in their label."""
        text = "‿".join(word.text or "" for word in lyric.iterchildren("text")).strip()
        if not text:
            return
        label = lyric.get("number") or lyric.get("name") or "1"
        if label not in self._verses:
            numbers = re.findall(r"\d{1,2}", label)
            self._verses[label] = max(int(numbers[-1]) - 1, 0) if numbers else len(self._verses)
        written = _HYPHENS.get(text_at(lyric, "syllabic"), "{}").format(text)
        self.add(place, "lyric", written, self._verses[label])

    def read_direction(self, direction: Element, place: Place) -> None:
        """Read words, dynamics, hairpins, pedalling, rehearsal marks and tempos."""
        words, tempo = [], 0.0
        for child in direction.iterfind("direction-type/*"):
            tag, action, label = child.tag, child.get("type", ""), child.get("number", "1")
            if tag == "words":
                words.append(child.text or "")
            elif tag == "dynamics":
                self._read_dynamics(child, place)
            elif tag == "rehearsal" and child.text:
                self.add(place, "rehearsal", child.text.strip())
            elif tag == "metronome":
                tempo = _metronome(child)
            elif tag == "wedge" and action in ("crescendo", "diminuendo"):
                self.start("wedge", label, place, action)
            elif tag == "wedge" and action == "stop":
                self.stop("wedge", label, place)
            elif tag == "pedal" and action != "continue":
                self.stop("pedal", label, place)
                if action not in ("stop", "discontinue"):
                    self.start("pedal", label, place)
        if text := " ".join(" ".join(words).split()):
            self.add(place, "words", text)
        sound = direction.find("sound")
        self.add_tempo(place, (sound is not None and first_number(sound.get("tempo"))) or tempo)

    def _read_dynamics(self, dynamics: Element, place: Place) -> None:
        for sign in dynamics.iterchildren("*"):
            if text := (sign.text or "").strip() if sign.tag == "other-dynamics" else sign.tag:
                self.add(place, "dynamic", text)

    def read_harmony(self, harmony: Element, place: Place) -> None:
        """Read a chord symbol."""
        kind = harmony.find("kind")
        root, bass = (
            text_at(harmony, f"{name}/{name}-step")
            + _SIGNS.get(text_at(harmony, f"{name}/{name}-alter"), "")
            for name in ("root", "bass")
        )
        if kind is not None and kind.text == "none":
            self.add(place, "chord", kind.get("text") or "N.C.")
        elif kind is not None and root:
            suffix = kind.get("text") or _CHORD_KINDS.get((kind.text or "").strip(), "")
            suffix += "".join(map(_degree, harmony.iterchildren("degree")))
            self.add(place, "chord", root + suffix + (bass and f"/{bass}"))

    def read_barline(self, barline: Element, measure: int, ticks: int) -> None:
        """Read repeats, endings and double bars."""
        side = barline.get("location", "right")
        place = Place(measure + (side == "right"), ticks if side == "middle" else 0)
        repeat, style = barline.find("repeat"), text_at(barline, "bar-style")
        if repeat is not None and repeat.get("direction") == "forward":
            self.add(place, "repeat-start")
        elif repeat is not None:
            self.add(place, "repeat-end", number=int(first_number(repeat.get("times"))))
        elif style in ("light-light", "light-heavy"):
            self.add(place, "barline", style)
        if barline.find("fermata") is not None:
            self.add(place, "fermata")
        for ending in barline.iterchildren("ending"):
            if ending.get("type") == "start":
                self.stop("ending", "", Place(measure, 0))
                times = ", ".join(re.findall(r"\d+", ending.get("number") or ending.text or ""))
                self.start("ending", "", Place(measure, 0), times)
            else:
                self.stop("ending", "", place)

    def finish(self) -> None:
        """Close an ending that was left open, after one measure."""
        if started := self.started.get(("ending", "")):
            self.stop("ending", "", Place(started[0].measure + 1, 0))


def _metronome(mark: Element) -> float:
    unit = NOTE_VALUES.get(text_at(mark, "beat-unit"), Fraction(0))
    beats = first_number(mark.findtext("per-minute"))
    return float(beats * dotted(unit, len(mark.findall("beat-unit-dot"))))


def _degree(degree: Element) -> str:
    if degree.get("print-object") == "no":
        return ""
    sign = _SIGNS.get(text_at(degree, "degree-alter"), "")
    word = {"add": "" if sign else "add", "subtract": "no"}.get(text_at(degree, "degree-type"), "")
    return f"{word}{sign}{text_at(degree, 'degree-value')}"
