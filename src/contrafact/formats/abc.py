"""Reading ABC (standard 2.1), with one tune or many in a file.

An accidental lasts to the end of its bar in its own octave, as in print, unless the file says
otherwise with `%%propagate-accidentals`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import PurePath

import numpy as np

from contrafact.formats import abc_fields, limits
from contrafact.formats.abc_voice import RESOLUTION, Voice
from contrafact.formats.measured import lined_up
from contrafact.formats.text import lines_of
from contrafact.score import Metre, Score
from contrafact.score.building import regular_bars
from contrafact.score.markings import ON_NOTES
from contrafact.support.errors import ReadError
from contrafact.support.progress import notify, track

type Lines = list[tuple[int, str]]

_FIELD = re.compile(r"([A-Za-z+]):(?![|:])(.*)")
_COMMENT = re.compile(r"(?<!\\)%.*")
_HEADER_FIELDS = ("L:", "M:", "C:", "U:", "I:")
_TOKEN = re.compile(
    r"""(?P<note>(?:\^\^?|__?|=)?[A-Ga-g][,']*+[\d/]*+)
    |(?P<blank>[\s`y\\$#*;?@]++)
    |(?P<field>\[[A-Za-z]:(?![|:])[^\]]{0,500}+\])
    |(?P<bar>(?::{0,4}(?:\[\||\|)[|\]]{0,4}(?::{1,4}(?![|:]))?|::|:\])(?P<times>\d[\d,-]{0,20})?)
    |(?P<ending>\[\d[\d,-]{0,20})
    |(?P<chord>(?:\[(?P<members>[^\[\]|]{0,200}+)\]
        |\+(?P<old>(?=[^+]{0,60}[A-G])[A-Ga-g^_=,'\d/]{2,60})\+)(?P<length>[\d/]*+))
    |(?P<rest>[zxZX][\d/]*+)
    |(?P<broken>>{1,3}|<{1,3})
    |(?P<tuplet>\([1-9]\d?(?::\d{0,2}){0,2})
    |(?P<slur>\.?\([,']?|\))
    |(?P<tie>\.?-)
    |(?P<graces>\{[^{}|]{0,200}+\})
    |(?P<annotation>"(?:\\.|[^"]){0,500}+")
    |(?P<decoration>![^!|\s\[:]{1,30}!|\+[^+|\s\[:]{1,30}\+)
    |(?P<symbol>[.~H-Wh-w!])
    |(?P<overlay>&)
    |(?P<stray>.)""",
    re.VERBOSE,
)
_LAYOUT = re.compile(r"[^\s(){}\[\]|*]+")
#: A tune with no barlines that is longer than this many bars is given some.
_LONGEST_UNBARRED = 2


def parse_abc(data: bytes, filename: str, metre: Metre | None = None) -> list[Score]:
    """Read every tune. Several are named by their `X:` numbers; bad ones are skipped by notice."""
    limits.check_limit(len(data), limits.MAX_ABC_BYTES, "bytes of ABC", filename)
    header, tunes = _split(lines_of(data))
    limits.check_limit(len(tunes), limits.MAX_TUNES, "tunes", filename)
    stem = PurePath(filename).stem
    if len(tunes) == 1:
        return [replace(_Tune(filename, metre).read(header + tunes[0]), name=stem)]
    numbers = [tune[0][1][2:].strip() for tune in tunes]
    if len(set(numbers)) < len(numbers) or not all(map(str.isdecimal, numbers)):
        numbers = [str(place) for place in range(1, len(tunes) + 1)]
    scores, failures, notes = [], [], 0
    for number, tune in track(zip(numbers, tunes, strict=True), "Reading tunes", len(tunes)):
        try:
            score = _Tune(f"{filename}, tune {number}", metre).read(header + tune)
        except ReadError as error:
            failures.append(error)
            continue
        scores.append(replace(score, name=f"{stem}-{number}"))
        notes += len(score.notes) + len(score.bars)
        limits.check_limit(notes, limits.MAX_TUNEBOOK_NOTES, "notes and bars", filename)
    if not scores:
        raise failures[0]
    for failure in failures:
        notify(f"Skipped: {failure}")
    return scores


def _split(lines: Sequence[str]) -> tuple[Lines, list[Lines]]:
    """The file's own header fields, and the numbered lines of each tune, without comments."""
    groups: list[Lines] = [[]]
    after_gap = False
    for number, raw in enumerate(lines, 1):
        line = raw.strip()
        if line.startswith("X:"):
            groups.append([])
            after_gap = False
        after_gap |= not line
        line = _COMMENT.sub("", "I:" + line[2:] if line.startswith("%%") else line).strip()
        # A blank line should end a tune, but music that follows one is not thrown away.
        if line and (not after_gap or "|" in line or _FIELD.match(line)):
            groups[-1].append((number, line))
    if len(groups) == 1:
        return [], groups
    header = [line for line in groups[0] if line[1].startswith(_HEADER_FIELDS)]
    return header[: limits.MAX_PARTS], groups[1:]


class _Tune:
    def __init__(self, place: str, metre: Metre | None) -> None:
        self.place, self.given_metre = place, metre
        self.texts: dict[str, str] = {}
        self.symbols: dict[str, str] = {}
        self.voices: dict[str, Voice] = {}
        #: Stands for every voice until the header ends at `K:`.
        self.voice = self.defaults = Voice(None, Fraction(0), abc_fields.Signature())
        self.declared: list[str] = []
        self.key_field = self.layout = ""
        self.strays: list[tuple[int, str]] = []

    def read(self, lines: Lines) -> Score:
        size = sum(len(line) for _, line in lines)
        limits.check_limit(size, limits.MAX_TUNE_CHARACTERS, "characters in a tune", self.place)
        for number, line in lines:
            try:
                if match := _FIELD.match(line):
                    self._field(match[1], match[2].strip())
                elif self.voices:
                    self.strays += [(number, stray) for stray in self._music(line)][:1]
            except ValueError as error:
                raise ReadError(f"{self.place}, line {number}: {error}.") from error
        if not self.voices:
            raise ReadError(f"{self.place} has no K: line. An ABC tune needs one above its notes.")
        return self._score()

    def _music(self, line: str) -> Iterator[str]:
        """Read a line of music, and yield the characters that have no meaning."""
        for match in _TOKEN.finditer(line):
            kind, text, voice = match.lastgroup, match[0], self.voice
            if kind == "note":
                voice.notes(text)
            elif kind == "blank":
                continue
            elif kind == "bar":
                voice.barline(text.removesuffix(match["times"] or ""))
                if match["times"]:
                    voice.ending(match["times"])
            elif kind == "chord":
                members = re.sub(r'![^!]*!|"[^"]*"', "", match["members"] or match["old"] or "")
                voice.notes(members, match["length"])
            elif kind == "field":
                self._field(text[1], text[3:-1].strip())
            elif kind == "stray":
                yield text
            else:
                self._sign(kind, text)

    def _sign(self, kind: str | None, text: str) -> None:
        voice = self.voice
        match kind:
            case "rest":
                voice.rest(text[0], text[1:])
            case "broken":
                voice.broken_rhythm(text)
            case "tuplet":
                voice.tuplet(text[1:])
            case "slur":
                voice.slur(text.strip(".,'"))
            case "tie":
                voice.tie()
            case "graces":
                voice.graces(text[1:-1])
            case "annotation":
                voice.annotation(text[1:-1])
            case "decoration":
                voice.decoration(text[1:-1])
            case "symbol" if text in self.symbols or text != "p":
                voice.decoration(self.symbols.get(text, text))
            case "ending":
                voice.ending(text[1:])
            case "overlay":
                voice.overlay()

    def _field(self, letter: str, text: str) -> None:
        voice = self.voice
        match letter:
            case "K" if not self.voices:
                self._begin_music(text)
            case "K":
                voice.signature = abc_fields.parse_signature(text, voice.signature)
                _set_staff(voice, text)
            case "M":
                voice.metre = abc_fields.parse_metre(text)
            case "L":
                voice.unit = abc_fields.parse_unit(text)
            case "V" if self.voices:
                self._switch_voice(text)
            case "V":
                self.declared.append(text)
            case "Q" if self.voices:
                self._tempo(text)
            case "w":
                voice.lyrics(text)
            case "U":
                symbol, _, meaning = text.partition("=")
                self.symbols[symbol.strip()] = meaning.strip(" !+")
            case "I":
                self._instruction(*text.partition(" ")[::2])
            case "T" | "C" | "Q":
                self.texts.setdefault(letter, text)

    def _instruction(self, name: str, value: str) -> None:
        if name == "propagate-accidentals":
            self.voice.reach = value.strip()
        elif name in ("score", "staves"):
            self.layout = value
        elif name == "abc-copyright":
            self.texts[name] = value
        elif name == "MIDI" and (match := re.fullmatch(r"program (?:\d+ )?(\d{1,3})", value)):
            self.voice.part.program = min(int(match[1]), limits.HIGHEST_MIDI)

    def _begin_music(self, key_field: str) -> None:
        defaults, self.key_field = self.defaults, key_field
        defaults.signature = abc_fields.parse_signature(key_field, defaults.signature)
        short = defaults.metre is not None and defaults.metre.crotchets < 3
        defaults.unit = defaults.unit or Fraction(1, 4 if short else 2)
        for text in self.declared or ["1"]:
            self._switch_voice(text)
        self.voice = next(iter(self.voices.values()))
        self._tempo(self.texts.get("Q", ""))

    def _switch_voice(self, text: str) -> None:
        label, _, rest = text.replace("\t", " ").partition(" ")
        if label not in self.voices:
            if len(self.voices) == limits.MAX_PARTS:
                raise ValueError(f"the tune is over the limit of {limits.MAX_PARTS} voices")
            defaults = self.defaults
            voice = self.voices[label] = Voice(defaults.metre, defaults.unit, defaults.signature)
            voice.reach, voice.part.program = defaults.reach, defaults.part.program
            _set_staff(voice, self.key_field)
        self.voice = self.voices[label]
        _set_staff(self.voice, rest)

    def _tempo(self, text: str) -> None:
        tempo, words = abc_fields.parse_tempo(text, self.voice.unit)
        self.voice.signs.add_tempo(self.voice.place, tempo)
        if words and any(self.voice.place):
            self.voice.signs.add(self.voice.place, "words", words)
        elif words:
            self.texts["tempo"] = words

    def _score(self) -> Score:
        for voice in self.voices.values():
            voice.finish()
        order = [label for label in _LAYOUT.findall(self.layout) if label in self.voices]
        sounding = [v for v in dict.fromkeys([*order, *self.voices]) if self.voices[v].part.rows]
        labels = [v for v in sounding if self.voices[v].part.bars and not self.voices[v].drums]
        if not sounding:
            labels = [label for label, voice in self.voices.items() if voice.part.bars]
        if not labels:
            raise ReadError(f"{self.place} has no pitched notes after its K: line. Add some.")
        if len(labels) < len(sounding):
            notify(f"{self.place}: unpitched percussion is left out.")
        if self.strays:
            number, stray = self.strays[0]
            notify(f"{self.place}, line {number}: a stray {stray!r} is ignored.")
        parts = [self.voices[label].part for label in labels]
        score = lined_up(parts, RESOLUTION, self.given_metre, self.place)
        return replace(
            _barred(_laid_out(score, labels, self.layout), self.place),
            key=None if self.voices[labels[0]].semitones % 12 else self.defaults.signature.key,
            tempo_text=self.texts.get("tempo", ""),
            title=abc_fields.plain_text(self.texts.get("T", "")),
            composer=abc_fields.plain_text(self.texts.get("C", "")),
            rights=abc_fields.plain_text(self.texts.get("abc-copyright", "")),
        )


def _set_staff(voice: Voice, text: str) -> None:
    """Apply the clef, name and transposition in a `K:` or `V:` field."""
    if clef := abc_fields.parse_clef(text):
        voice.drums, voice.clef_octaves = clef[0] == "percussion", clef[1]
        voice.signs.add(voice.place, "clef", clef[0])
    for name, value in abc_fields.parse_settings(text).items():
        number = int(value) if re.fullmatch(r"[-+]?\d{1,2}", value) else 0
        if name in ("name", "nm"):
            voice.part.name = abc_fields.plain_text(value)
        elif name == "octave":
            voice.octaves = number
        elif name in ("transpose", "t"):
            voice.semitones, voice.part.transposing = number, bool(number % 12)


def _followers(groups: list[str], labels: list[str]) -> set[int]:
    """The indices of the voices that are in some group, but not at its top."""
    members = ({labels.index(v) for v in _LAYOUT.findall(group) if v in labels} for group in groups)
    return {index for group in members for index in sorted(group)[1:]}


def _laid_out(score: Score, labels: list[str], layout: str) -> Score:
    """Follow `%%score`: voices in round brackets share a staff, and braces join staves."""
    if not layout:
        return score
    shares = _followers(re.findall(r"\(([^()]*)\)", layout), labels)
    joined = _followers(re.findall(r"\{([^{}]*)\}", layout), labels)
    notes, count = score.notes, len(labels)
    staff = np.cumsum([index not in shares for index in range(count)]) - 1
    below = np.zeros(count, dtype=np.int64)
    for index in sorted(shares):
        below[index] = below[index - 1] + notes.voice[notes.part == index - 1].max() + 1
    markings = (
        mark._replace(
            part=int(staff[mark.part]),
            voice=mark.voice + int(below[mark.part]) * (mark.kind in ON_NOTES),
        )
        for mark in score.markings
    )
    return replace(
        score,
        notes=notes.replace(part=staff[notes.part], voice=notes.voice + below[notes.part]),
        parts=tuple(
            part._replace(joined=index in joined)
            for index, part in enumerate(score.parts)
            if index not in shares
        ),
        markings=tuple(dict.fromkeys(markings)),
    )


def _barred(score: Score, place: str) -> Score:
    """Give regular bars to a tune that has no barlines."""
    count = score.end // score.ticks(score.metre.crotchets)
    if len(score.bars) > 1 or count < _LONGEST_UNBARRED:
        return score
    limits.check_limit(count, limits.MAX_BARS, "bars", place)
    bars = regular_bars(score.metre, score.resolution, 0, score.end, int(score.bars.signature[0]))
    return replace(score, bars=bars)
