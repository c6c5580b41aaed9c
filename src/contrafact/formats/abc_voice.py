"""One voice of an ABC tune: its notes, bars and signs. Faults are `ValueError`s."""

import re
from fractions import Fraction
from functools import lru_cache

from contrafact.formats import abc_fields, limits
from contrafact.formats.measured import DURATION, MIDI, STEP, TIE, Place, WrittenBar, WrittenPart
from contrafact.formats.ties import TIE_START, TIE_STOP
from contrafact.score import Metre
from contrafact.score.markings import Kind
from contrafact.score.pitch import LETTERS, natural_midi

RESOLUTION = 2**10 * 27 * 25 * 7 * 11 * 13

_NOTE = re.compile(r"(\^\^?|__?|=)?([A-Ga-g])([,']*)([\d/]*)(-?)")
_LENGTH = re.compile(r"(\d{0,4})(/{0,6})(\d{0,4})")
_TUPLET_TIMES = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}
_SIGNS: dict[str, tuple[Kind, str]] = {
    **dict.fromkeys((".", "staccato"), ("articulation", "staccato")),
    **dict.fromkeys(("L", ">", "accent", "emphasis"), ("articulation", "accent")),
    **dict.fromkeys(("^", "marcato"), ("articulation", "strong-accent")),
    **dict.fromkeys(("H", "fermata", "invertedfermata"), ("fermata", "")),
    **dict.fromkeys(("T", "trill", "trill("), ("ornament", "trill-mark")),
    **dict.fromkeys(("M", "mordent", "lowermordent"), ("ornament", "mordent")),
    **dict.fromkeys(("P", "pralltriller", "uppermordent"), ("ornament", "inverted-mordent")),
    **dict.fromkeys(("~", "roll", "turn"), ("ornament", "turn")),
    **{name: ("dynamic", name) for name in ("ppp", "pp", "p", "mp", "mf", "f", "ff", "fff", "sfz")},
    **{name: ("words", name) for name in ("D.C.", "D.S.", "fine")},
    "tenuto": ("articulation", "tenuto"),
    "wedge": ("articulation", "staccatissimo"),
    "breath": ("articulation", "breath-mark"),
    "invertedturn": ("ornament", "inverted-turn"),
    "arpeggio": ("ornament", "arpeggiate"),
}
_WEDGES = {"<": "crescendo", ">": "diminuendo", "crescendo": "", "diminuendo": ""}
_SYLLABLE = re.compile(r"((?:\\-|[^\s\-_*|])+)( ?-)?|[-_*|]")


@lru_cache(maxsize=1024)
def _ratio(length: str) -> tuple[int, int]:
    """What `3`, `/`, `//` or `3/2` multiplies the unit by."""
    match = _LENGTH.fullmatch(length)
    if match is None or (match[3] and not int(match[3])):
        raise ValueError(f"{length[:20]} is not a note length. Write it like 2, /2 or 3/2")
    return int(match[1] or 1), (int(match[3] or 2) << len(match[2]) - 1 if match[2] else 1)


def _scaled(ticks: int, top: int, bottom: int) -> int:
    scaled, remainder = divmod(ticks * top, bottom)
    if remainder or scaled > limits.MAX_CROTCHETS * RESOLUTION:
        raise ValueError("a note is too long, or too finely divided. Simplify its length")
    return scaled


class Voice:
    """Takes the tokens of a voice in order. `&` starts a further layer on the same staff."""

    def __init__(
        self, metre: Metre | None, unit: Fraction, signature: abc_fields.Signature
    ) -> None:
        self.part = WrittenPart()
        self.signs = self.part.signs
        self.metre, self.signature, self.unit = metre, signature, unit
        self.octaves = self.clef_octaves = self.semitones = 0
        self.drums = False
        #: How far an accidental reaches within its bar: `not`, its `octave`, or its `pitch`.
        self.reach = "octave"
        self._now = self._longest = self._layer = self._slurs = self._verse = 0
        self._opening: WrittenBar | None = None
        self._accidentals: dict[int, int] = {}
        self._last: list[list[int]] = []
        self._last_place, self._last_ticks = Place(0, 0), 0
        self._tied: dict[int, list[list[int]]] = {}
        self._broken = 1, 1
        self._tuplets: list[list[int]] = []
        self._unsung: list[Place] = []
        self._sung: list[Place] = []

    @property
    def place(self) -> Place:
        """Where the next note will stand."""
        return Place(len(self.part.bars), self._now, 0, self._layer)

    def notes(self, written: str, length: str = "") -> None:
        """A note, or the notes of a chord with the length after it. The first sets the time."""
        found = _NOTE.findall(written)
        if not found:
            return
        unit = self._take_unit(length)
        place, rows = self.place, []
        tied = self._tied.pop(self._layer, ())
        for sign, letter, octave, own, tie in found:
            midi, step = self._pitch(sign, letter, octave)
            flags = TIE_START if tie else 0
            for row in tied:
                if row[MIDI] == midi or (row[STEP] == step and not sign):
                    midi, step, flags = row[MIDI], row[STEP], flags | TIE_STOP
            ticks = _scaled(unit, *_ratio(own))
            rows.append([place.measure, self._now, ticks, midi, step, 0, self._layer, flags])
        self.part.rows += [row for row in rows if row[DURATION]]
        self._tied[self._layer] = [row for row in rows if row[TIE] & TIE_START]
        self._unsung.append(place)
        self._advance(rows, rows[0][DURATION])

    def rest(self, letter: str, length: str) -> None:
        """A rest; `Z` and `X` count whole bars."""
        self._tied.pop(self._layer, None)
        if letter in "zx":
            self._advance([], self._take_unit(length))
            return
        for index in range(_ratio(length)[0]):
            if index:
                self.end_bar()
            self._advance([], int((self.metre or Metre(4, 4)).crotchets * RESOLUTION))

    def _advance(self, rows: list[list[int]], ticks: int) -> None:
        if self._opening is None:
            shift = (7 * self.semitones + 5) % 12 - 5
            sharps = self.signature.sharps + shift
            self._opening = WrittenBar(0, self.metre, sharps - 12 * int(sharps / 8))
        self._last, self._last_place, self._last_ticks = rows, self.place, ticks
        self._now += ticks

    def _take_unit(self, length: str) -> int:
        """The ticks of the next note's unit, after tuplets and broken rhythm."""
        top, bottom = _ratio(length)
        top *= self.unit.numerator * self._broken[0]
        bottom *= self.unit.denominator * self._broken[1]
        self._broken = 1, 1
        if self._tuplets:
            for tuplet in self._tuplets:
                top, bottom, tuplet[2] = top * tuplet[1], bottom * tuplet[0], tuplet[2] - 1
            self._tuplets = [tuplet for tuplet in self._tuplets if tuplet[2] > 0]
        return _scaled(RESOLUTION, top, bottom)

    def _pitch(self, sign: str, letter: str, octave: str) -> tuple[int, int]:
        height = 4 + letter.islower() + self.octaves + self.clef_octaves
        if octave:
            height += octave.count("'") - octave.count(",")
        degree = LETTERS.index(letter.upper())
        step = 7 * height + degree
        affected = degree if self.reach == "pitch" else step
        if sign:
            alteration = abc_fields.ACCIDENTALS[sign]
            if self.reach != "not":
                self._accidentals[affected] = alteration
        else:
            alteration = self._accidentals.get(affected, self.signature.alterations[degree])
        midi = natural_midi(step) + alteration + self.semitones
        if not 0 <= midi <= limits.HIGHEST_MIDI:
            raise ValueError("a note is outside the range from C-1 to G9. Correct its octave")
        return midi, step + (7 * self.semitones + 5) // 12

    def graces(self, written: str) -> None:
        """The notes between braces."""
        found = _NOTE.findall(written)
        value = ("eighth" if len(found) == 1 else "16th") + "/" * written.startswith("/")
        for order, (sign, letter, octave, _, _) in enumerate(found):
            self.signs.add_grace(self.place, value, order, *self._pitch(sign, letter, octave))

    def tie(self) -> None:
        """Tie the last note or chord onwards."""
        for row in self._last:
            row[TIE] |= TIE_START
        self._tied[self._layer] = self._last

    def broken_rhythm(self, arrows: str) -> None:
        """`>` dots the last note and halves the next; `<` does the reverse."""
        if not self._now or not self._last_ticks:
            return
        bottom = 2 ** len(arrows)
        before, after = (2 * bottom - 1, 1)[:: 1 if arrows[0] == ">" else -1]
        for row in self._last:
            row[DURATION] = _scaled(row[DURATION], before, bottom)
        self._now += _scaled(self._last_ticks, before, bottom) - self._last_ticks
        self._broken, self._last_ticks = (after, bottom), 0

    def tuplet(self, written: str) -> None:
        """`p:q:r` puts p notes in the time of q, for the next r."""
        played, usual, count = [*(int(term or 0) for term in written.split(":")), 0, 0][:3]
        beat = 3 if self.metre and self.metre.compound else 2
        usual = usual or _TUPLET_TIMES.get(played, beat)
        self._tuplets = [*self._tuplets[-2:], [played, usual, count or played]]

    def slur(self, bracket: str) -> None:
        """Open a slur on the next note, or close one on the last."""
        if bracket == "(":
            self._slurs += 1
            self.signs.start("slur", str(self._slurs), self.place)
        elif self._slurs:
            self.signs.stop("slur", str(self._slurs), self._last_place)
            self._slurs -= 1

    def decoration(self, name: str) -> None:
        """A sign on the next note. Those that scores do not keep, such as bowings, are ignored."""
        if name in _SIGNS:
            self.signs.add(self.place, *_SIGNS[name])
        elif name[:-1] in _WEDGES and name[-1] == "(":
            self.signs.start("wedge", "", self.place, _WEDGES[name[:-1]] or name[:-1])
        elif name[:-1] in _WEDGES and name[-1] == ")":
            self.signs.stop("wedge", "", self.place)

    def annotation(self, text: str) -> None:
        """A chord symbol or some words. Fingerings are ignored."""
        words = abc_fields.plain_text(text.lstrip("^_<>@"))
        if _SIGNS.get(words) == ("dynamic", words):
            self.decoration(words)
        elif re.fullmatch(r"\(?[A-G](?:[^a-z]|b|maj|min|m|dim|aug|sus|add|o)*+", text):
            self.signs.add(self.place, "chord", words)
        elif any(map(str.isalpha, words)):
            self.signs.add(self.place, "words", words)

    def overlay(self) -> None:
        """Go back to the barline, in another layer."""
        self._longest, self._now = max(self._longest, self._now), 0
        self._layer += 1

    def end_bar(self) -> None:
        """Close the measure, unless it is empty."""
        length = max(self._longest, self._now)
        if length and self._opening:
            if len(self.part.bars) == limits.MAX_BARS:
                raise ValueError(f"the tune is over the limit of {limits.MAX_BARS:,} bars")
            self.part.bars.append(self._opening._replace(length=length))
        self._now = self._longest = self._layer = 0
        self._opening, self._accidentals, self._tuplets = None, {}, []

    def barline(self, written: str) -> None:
        """A barline, with any repeat signs."""
        self.end_bar()
        if written == "|":
            return
        place, plain = self.place, written.strip(":")
        if written != "[|]" and place != self.signs.started.get(("ending", ""), (None,))[0]:
            self.signs.stop("ending", "", place)
        if written.startswith(":"):
            self.signs.add(place, "repeat-end")
        if written.endswith(":"):
            self.signs.add(place, "repeat-start")
        if plain in ("||", "|]"):
            self.signs.add(place, "barline", "light-light" if plain == "||" else "light-heavy")

    def ending(self, times: str) -> None:
        """The start of a volta bracket."""
        self.signs.stop("ending", "", self.place)
        self.signs.start("ending", "", self.place, ", ".join(re.findall(r"\d+", times)))

    def finish(self) -> None:
        """Close what is open at the end of the tune."""
        self.barline("|]")

    def lyrics(self, line: str) -> None:
        """Set a `w:` line to the notes since the last, or as a further verse if there are none."""
        self._verse = 0 if self._unsung else self._verse + 1
        self._sung, self._unsung = self._unsung or self._sung, []
        places, at, continues = self._sung, 0, False
        for match in _SYLLABLE.finditer(line):
            if match[0] == "|":
                while 0 < at < len(places) and places[at].measure == places[at - 1].measure:
                    at += 1
                continue
            if match[1] and at < len(places):
                text = abc_fields.plain_text(match[1].replace("\\-", "-").replace("~", " "))
                text = "-" * continues + text + "-" * bool(match[2])
                self.signs.add(places[at], "lyric", text, self._verse)
                continues = bool(match[2])
            at += 1
