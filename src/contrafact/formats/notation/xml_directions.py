"""MusicXML for what stands over, under and between the notes: directions, clefs and barlines."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from contrafact.formats.notation.clefs import Clef
from contrafact.formats.notation.xml_notes import Element, Numbers, add, xml_text
from contrafact.score import Marking, Metre, Score

_DYNAMICS = re.compile(r"p{1,6}|f{1,6}|m[pf]|sf|sfp|sfpp|fp|rf|rfz|sfz|sffz|fz|n|pf|sfzp")
_CHORD = re.compile(r"([A-G])(##?|bb?)?(.*?)(?:/([A-G])(##?|bb?)?)?")
_CHORD_KINDS = {
    "": "major", "m": "minor", "7": "dominant", "m7": "minor-seventh", "maj7": "major-seventh",
    "dim": "diminished", "dim7": "diminished-seventh", "m7b5": "half-diminished",
    "aug": "augmented", "+": "augmented", "6": "major-sixth", "m6": "minor-sixth",
    "9": "dominant-ninth", "sus2": "suspended-second", "sus4": "suspended-fourth", "5": "power",
}  # fmt: skip
_BELOW = frozenset({"dynamic", "wedge", "pedal"})
_KINDS = _BELOW | {"words", "chord", "rehearsal", "tempo"}
_BAR_STYLES = frozenset(
    {"dashed", "dotted", "heavy", "heavy-heavy", "heavy-light", "light-heavy", "light-light"}
)
_BEAT_UNITS = {1: "whole", 2: "half", 4: "quarter", 8: "eighth"}


class Direction(NamedTuple):
    """A marking to write at a tick, or its far end if it `stops`. `colour` is for a label."""

    tick: int
    mark: Marking
    below: bool = False
    stops: bool = False
    colour: str = ""


def directions_of(score: Score) -> Iterator[Direction]:
    """Every direction within the score, with both ends of hairpins and pedal marks."""
    sung = {mark.part for mark in score.marked("lyric")}
    for mark in score.markings:
        if mark.kind in _KINDS and score.start <= mark.onset <= score.end:
            below = mark.kind in _BELOW and mark.part not in sung
            yield Direction(mark.onset, mark, below)
            if mark.kind in ("wedge", "pedal"):
                yield Direction(min(mark.onset + mark.length, score.end), mark, below, stops=True)


def add_direction(
    measure: Element, item: Direction, offset: int, staff: int | None, metre: Metre, wedges: Numbers
) -> None:
    """Append a direction that lies `offset` ticks after the current place."""
    mark = item.mark
    chord = _CHORD.fullmatch(mark.text) if mark.kind == "chord" else None
    if chord is not None:
        element = _add_harmony(measure, chord)
    else:
        element = add(measure, "direction", placement="below" if item.below else "above")
        _add_content(add(element, "direction-type"), item, metre, wedges)
    if offset:
        add(element, "offset", offset, sound="yes")
    if staff is not None:
        add(element, "staff", staff)
    if mark.kind == "tempo":
        add(element, "sound", tempo=str(mark.number))


def _add_content(holder: Element, item: Direction, metre: Metre, wedges: Numbers) -> None:
    mark = item.mark
    if mark.kind == "dynamic":
        if _DYNAMICS.fullmatch(mark.text):
            add(add(holder, "dynamics"), mark.text)
        else:
            add(add(holder, "dynamics"), "other-dynamics", mark.text)
    elif mark.kind == "wedge":
        shape = "diminuendo" if mark.text == "diminuendo" else "crescendo"
        add(holder, "wedge", type="stop" if item.stops else shape, number=wedges.of(mark))
    elif mark.kind == "pedal":
        add(holder, "pedal", type="stop" if item.stops else "start", line="no")
    elif mark.kind == "tempo":
        _add_metronome(holder, mark.number, metre)
    elif mark.kind == "rehearsal":
        add(holder, "rehearsal", mark.text)
    elif item.colour:
        add(holder, "words", mark.text, color=item.colour, font_weight="bold")
    else:
        add(holder, "words", mark.text, font_style="italic")


def _add_harmony(measure: Element, chord: re.Match[str]) -> Element:
    def add_pitch(tag: str, letter: str, signs: str | None) -> None:
        holder = add(harmony, tag)
        add(holder, f"{tag}-step", letter)
        if signs:
            add(holder, f"{tag}-alter", signs.count("#") - signs.count("b"))

    harmony = add(measure, "harmony")
    add_pitch("root", chord[1], chord[2])
    add(harmony, "kind", _CHORD_KINDS.get(chord[3], "other"), text=xml_text(chord[3]))
    if chord[4]:
        add_pitch("bass", chord[4], chord[5])
    return harmony


def add_heading(measure: Element, score: Score) -> None:
    """Append the opening tempo: its words, its metronome mark, or both."""
    if not (score.tempo or score.tempo_text):
        return
    direction = add(measure, "direction", placement="above")
    if score.tempo_text:
        add(add(direction, "direction-type"), "words", score.tempo_text, font_weight="bold")
    if score.tempo:
        _add_metronome(add(direction, "direction-type"), score.tempo, score.bars.metre(0))
        add(direction, "sound", tempo=f"{score.tempo:g}")


def _add_metronome(holder: Element, tempo: float, metre: Metre) -> None:
    """Count in the metre's own beat."""
    bottom = metre.bottom // 2 if metre.compound else metre.bottom
    known = bottom in _BEAT_UNITS
    metronome = add(holder, "metronome")
    add(metronome, "beat-unit", _BEAT_UNITS[bottom] if known else "quarter")
    if known and metre.compound:
        add(metronome, "beat-unit-dot")
    add(metronome, "per-minute", round(tempo / (metre.beat_crotchets if known else Fraction(1))))


def add_clef(attributes: Element, text: str, staff: int | None) -> None:
    """Append a clef to an `attributes` element."""
    clef = Clef.parse(text)
    element = add(attributes, "clef", **({} if staff is None else {"number": str(staff)}))
    add(element, "sign", clef.sign)
    add(element, "line", clef.line)
    if clef.octaves:
        add(element, "clef-octave-change", clef.octaves)


class Barlines:
    """The repeats, endings and double bars of a score, by tick."""

    def __init__(self, score: Score) -> None:
        def by_onset(marks: Sequence[Marking]) -> dict[int, Marking]:
            return {mark.onset: mark for mark in marks}

        self.starts = by_onset(score.marked("repeat-start"))
        self.ends = by_onset(score.marked("repeat-end"))
        self.endings = by_onset(score.marked("ending"))
        self.ending_stops = {m.onset + m.length: m for m in self.endings.values()}
        self.styles = {m.onset: m.text for m in score.marked("barline") if m.text in _BAR_STYLES}
        self.styles.setdefault(score.end, "light-heavy")

    def add_left(self, measure: Element, tick: int) -> None:
        """Append the barline that opens a bar, if it is a special one."""
        if tick not in self.starts and tick not in self.endings:
            return
        barline = add(measure, "barline", location="left")
        if tick in self.starts:
            add(barline, "bar-style", "heavy-light")
        if ending := self.endings.get(tick):
            label = f"{ending.text}." if ending.text[-1:].isdigit() else ending.text
            add(barline, "ending", label, number=_passes(ending), type="start")
        if tick in self.starts:
            add(barline, "repeat", direction="forward")

    def add_right(self, measure: Element, tick: int) -> None:
        """Append the barline that closes a bar, if it is a special one."""
        repeat, ending = self.ends.get(tick), self.ending_stops.get(tick)
        style = "light-heavy" if repeat else self.styles.get(tick)
        if not (style or ending):
            return
        barline = add(measure, "barline", location="right")
        add(barline, "bar-style", style or "regular")
        if ending:
            add(barline, "ending", number=_passes(ending), type="stop" if repeat else "discontinue")
        if repeat:
            times = {"times": str(repeat.number)} if repeat.number else {}
            add(barline, "repeat", direction="backward", **times)


def _passes(ending: Marking) -> str:
    return ", ".join(re.findall(r"[1-9][0-9]*", ending.text))
