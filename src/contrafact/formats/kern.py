"""Reading Humdrum `**kern`.

Spines run from the bottom staff to the top one, and the sub-spines of a split are the voices of
a staff. A line takes place when the first of the notes sounding before it stops.
"""

import html
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from math import lcm

from contrafact.formats import limits
from contrafact.formats.kern_staves import INSTRUMENTS, Staff, parts_of
from contrafact.formats.kern_tokens import Event, parse_clef, parse_event, parse_key
from contrafact.formats.text import lines_of
from contrafact.formats.ties import merge_ties
from contrafact.formats.unstated import announce_metre, metre_of_lengths
from contrafact.score import Key, Marking, Metre, Score
from contrafact.score.building import Measure, assemble
from contrafact.score.markings import Kind
from contrafact.support.errors import ReadError

#: Ticks a crotchet while reading; a file with rarer tuplets is read again with more.
_RESOLUTION = 2**7 * 9 * 5 * 7
_FINEST_RESOLUTION = 2**40
_MOST_SPINES = 512
_MOST_OPEN_SLURS = 16
_DYNAMIC = re.compile(r"(?<![a-z])(p{1,4}|f{1,4}|m[pf]|s?f[pz]|sf|rfz?)(?![a-z])")


@dataclass(slots=True)
class _Spine:
    kind: str
    part: int
    voice: int = 0
    end: int = 0
    verse: int = 0


class _NeedsFinerTicksError(Exception):
    def __init__(self, resolution: int) -> None:
        self.resolution = resolution


def parse_kern(data: bytes, filename: str, metre: Metre | None = None) -> Score:
    """Read a kern file. `metre` is used if the file has none."""
    lines = lines_of(data)
    limits.check_limit(len(lines), limits.MAX_LINES, "lines", filename)
    resolution = _RESOLUTION
    while resolution < _FINEST_RESOLUTION:
        try:
            return _Reader(filename, metre, resolution).read(lines)
        except _NeedsFinerTicksError as finer:
            resolution = finer.resolution
    raise ReadError(f"{filename} mixes too many kinds of tuplet to be timed exactly.")


class _Reader:
    def __init__(self, filename: str, metre: Metre | None, resolution: int) -> None:
        self.filename, self.metre, self.resolution = filename, metre, resolution
        self.now = 0
        self.spines: list[_Spine] = []
        self.staves: list[Staff] = []
        self.rows: list[tuple[int, ...]] = []
        self.markings: list[Marking] = []
        self.records: dict[str, str] = {}
        self.barlines: dict[int, int | None] = {0: None}
        self.metres: dict[int, Metre] = {}
        self.signatures: dict[int, int] = {}
        self.sections: dict[int, str] = {}
        self.opened: dict[tuple[Kind, int], tuple[int, str]] = {}
        self.graces: dict[tuple[int, int, int], int] = {}
        self.key: Key | None = None
        self.tempo: float | None = None
        self.timed: dict[str, tuple[int, list[tuple[int, ...]], Event | None]] = {}

    def read(self, lines: list[str]) -> Score:
        for number, raw in enumerate(lines, 1):
            line = raw.strip()
            try:
                if line.startswith("!!!"):
                    name, _, value = line[3:].partition(":")
                    self.records.setdefault(name.split("@")[0], html.unescape(value.strip()))
                elif line and line[0] != "!":
                    self._line(re.split("\t+", line) if "\t\t" in line else line.split("\t"), lines)
            except ValueError as error:
                raise ReadError(f"{self.filename}, line {number}: {error}.") from error
            if len(self.rows) + len(self.markings) > 2 * limits.MAX_NOTES:
                limits.check_limit(len(self.rows), limits.MAX_NOTES, "notes", self.filename)
                limits.check_limit(len(self.markings), limits.MAX_NOTES, "signs", self.filename)
        if self.spines:
            raise ReadError(
                f"{self.filename} stops at line {len(lines)} without the closing *-. "
                "It may have been cut short."
            )
        if not self.rows and not self.now:
            raise ReadError(f"{self.filename} has no notes in a **kern spine.")
        return self._score()

    def _line(self, tokens: list[str], lines: list[str]) -> None:
        if not self.spines:
            self._open(tokens, lines)
        elif len(tokens) != len(self.spines):
            raise ValueError(
                f"it has {len(tokens)} fields where {len(self.spines)} spines are open"
            )
        elif tokens[0][0] == "*":
            self._interpret(tokens)
        elif tokens[0][0] == "=":
            self._barline(tokens[0])
        else:
            self._data(tokens)

    def _open(self, tokens: list[str], lines: list[str]) -> None:
        """Give each spine its staff: its own `*staff` number, or its place from the right."""
        if self.staves:
            raise ValueError("a second piece begins. Save each in its own file")
        if "**kern" not in tokens or len(tokens) > _MOST_SPINES:
            raise ValueError("expected **kern spines, separated by tabs")
        header = (line.split() for line in lines if line.startswith("*") and "*staff" in line)
        labels = next((row for row in header if len(row) == len(tokens)), [""] * len(tokens))
        kern = [index for index, token in enumerate(tokens) if token == "**kern"]
        stated = [re.fullmatch(r"\*staff([0-9]{1,3})", labels[index]) for index in kern]
        places = [int(m[1]) for m in stated if m] if all(stated) else [-index for index in kern]
        order = sorted(set(places))
        self.staves = [Staff() for _ in order]
        part, verse = order.index(places[0]), 0
        for index, token in enumerate(tokens):
            if index in kern:
                part, verse = order.index(places[kern.index(index)]), 0
            self.spines.append(_Spine(token[2:], part, verse=verse))
            verse += token in ("**text", "**silbe")
        self._number_voices()

    def _number_voices(self) -> None:
        counts = [0] * len(self.staves)
        for spine in self.spines:
            if spine.kind == "kern":
                spine.voice = counts[spine.part]
                counts[spine.part] += 1

    def _data(self, tokens: list[str]) -> None:
        now, timed, rows = self.now, self.timed, self.rows
        advances = graced = False
        for token, spine in zip(tokens, self.spines, strict=True):
            if token == ".":
                continue
            if spine.kind != "kern":
                self._text(token, spine)
                continue
            ticks, notes, extras = timed.get(token) or self._time(token)
            if ticks:
                advances = True
                spine.end = now + ticks
                for duration, midi, step, tie in notes:
                    rows.append((now, duration, midi, step, spine.part, spine.voice, tie))
            else:
                graced = True
            if extras:
                self._mark(extras, spine)
        if advances and not (graced and self._waits_for_graces()):
            self.now = min(spine.end for spine in self.spines if spine.end > now)

    def _waits_for_graces(self) -> bool:
        """Whether a voice that has just had a grace note has yet to play its main note."""
        return any(
            spine.end <= self.now and (self.now, spine.part, spine.voice) in self.graces
            for spine in self.spines
            if spine.kind == "kern"
        )

    def _time(self, token: str) -> tuple[int, list[tuple[int, ...]], Event | None]:
        event = parse_event(token)
        lengths = [event.crotchets, *(note[0] for note in event.notes)]
        needed = lcm(self.resolution, *(length.denominator for length in lengths))
        if needed != self.resolution:
            raise _NeedsFinerTicksError(needed)
        notes = [(int(length * needed), *rest) for length, *rest in event.notes]
        extras = event if event.grace or event.signs or event.slurs else None
        self.timed[token] = int(event.crotchets * needed), notes, extras
        return self.timed[token]

    def _mark(self, event: Event, spine: _Spine) -> None:
        place = self.now, spine.part, spine.voice
        if event.grace:
            order = self.graces[place] = self.graces.get(place, -1) + 1
            self.markings += [
                Marking("grace", *place, event.grace, 0, order, midi, step)
                for _, midi, step, _ in event.notes
            ]
        else:
            self.markings += [Marking(kind, *place, text) for kind, text in event.signs]
        slurs = self.staves[spine.part].slurs
        for sign in sorted(event.slurs, key=lambda sign: sign[-1] in "({"):
            opened = slurs.setdefault(sign.replace(")", "(").replace("}", "{"), [])
            if sign[-1] in "({":
                opened[:] = *opened[-_MOST_OPEN_SLURS:], (self.now, spine.voice)
            elif opened:
                own = [slur for slur in opened if slur[1] == spine.voice]
                onset, voice = (own or opened)[-1]
                opened.remove((onset, voice))
                if onset < self.now:
                    length = self.now - onset
                    self.markings.append(Marking("slur", onset, spine.part, voice, length=length))

    def _text(self, token: str, spine: _Spine) -> None:
        if spine.kind in ("text", "silbe") and token != "|":
            syllable = html.unescape(token)
            self.markings.append(
                Marking("lyric", self.now, spine.part, 0, syllable, 0, spine.verse)
            )
        elif spine.kind == "dynam":
            if "[" in token or "]" in token:
                self._close("wedge", spine.part)
            if dynamic := _DYNAMIC.search(token):
                self.markings.append(Marking("dynamic", self.now, spine.part, text=dynamic[1]))
            if "<" in token or ">" in token:
                text = "crescendo" if "<" in token else "diminuendo"
                self.opened["wedge", spine.part] = self.now, text

    def _close(self, kind: Kind, part: int) -> None:
        onset, text = self.opened.pop((kind, part), (self.now, ""))
        if onset < self.now:
            self.markings.append(Marking(kind, onset, part, 0, text, self.now - onset))

    def _barline(self, token: str) -> None:
        number = re.search(r"[0-9]{1,6}", token)
        self.barlines[self.now] = int(number[0]) if number else self.barlines.get(self.now)
        signs = []
        if re.search(r":[|!]", token):
            signs.append(Marking("repeat-end", self.now))
        if re.search(r"[|!]:", token):
            signs.append(Marking("repeat-start", self.now))
        if not signs and self.now and ("||" in token or "==" in token or "|!" in token):
            style = "light-light" if "||" in token else "light-heavy"
            signs.append(Marking("barline", self.now, text=style))
        self.markings += signs

    def _interpret(self, tokens: list[str]) -> None:
        spines: list[_Spine] = []
        exchanging: int | None = None
        joins = self._joins(tokens) if "*v" in tokens else ()
        for index, (token, spine) in enumerate(zip(tokens, self.spines, strict=True)):
            if index in joins:
                spines[-1].end = max(spines[-1].end, spine.end)
            elif token != "*-":
                spines.append(spine)
            if token == "*^":
                spines.append(replace(spine))
            elif token == "*+":
                spines.append(_Spine("", spine.part))
            elif token == "*x" and exchanging is None:
                exchanging = len(spines) - 1
            elif token == "*x" and exchanging is not None:
                spines[exchanging], spines[-1] = spines[-1], spines[exchanging]
                exchanging = None
            elif token.startswith("**"):
                spine.kind = token[2:]
            elif spine.kind == "kern" and len(token) > 2:
                self._setting(token, spine.part)
        if len(spines) > _MOST_SPINES:
            raise ValueError(f"more than {_MOST_SPINES} spines are open")
        self.spines = spines
        self._number_voices()

    def _joins(self, tokens: list[str]) -> set[int]:
        """The spines that merge into their left neighbour. Staves that each join up stay apart."""
        joins: set[int] = set()
        for joining, group in groupby(range(len(tokens)), lambda index: tokens[index] == "*v"):
            run = list(group) if joining else []
            staves = [list(own) for _, own in groupby(run, lambda index: self.spines[index].part)]
            for members in staves if all(len(own) > 1 for own in staves) else [run]:
                joins.update(members[1:])
        return joins

    def _setting(self, token: str, part: int) -> None:
        staff = self.staves[part]
        if token.startswith("*clef"):
            if (clef := parse_clef(token)) and self.now:
                self.markings.append(Marking("clef", self.now, part, text=clef))
            staff.clef = staff.clef if self.now else clef
        elif match := re.fullmatch(r"\*M([1-9][0-9]?)/(0|1|2|4|8|16|32|64)", token):
            top, bottom = int(match[1]), int(match[2])
            self.metres[self.now] = Metre(top, bottom) if bottom else Metre(2 * top, 1)
        elif match := re.fullmatch(r"\*MM([1-9][0-9]{0,2}(\.[0-9]+)?)", token):
            if self.now:
                self.markings.append(Marking("tempo", self.now, number=round(float(match[1]))))
            else:
                self.tempo = float(match[1])
        elif token.startswith("*k["):
            self.signatures[self.now] = max(-7, min(token.count("#") - token.count("-"), 7))
        elif token.startswith('*I"'):
            staff.name = token[3:].strip('"')
        elif token.startswith("*I"):
            staff.instrument = INSTRUMENTS.get(token[2:], staff.instrument)
        elif token.startswith("*part"):
            staff.group = token
        elif token.startswith("*>") and "[" not in token:
            self.sections[self.now] = token[2:]
        elif token in ("*ped", "*Xped"):
            self._close("pedal", part)
            if token == "*ped":
                self.opened["pedal", part] = self.now, ""
        elif not self.now:
            self.key = parse_key(token) or self.key

    def _score(self) -> Score:
        end = max([self.now, *(row[0] + row[1] for row in self.rows)])
        limits.check_limit(end // self.resolution, limits.MAX_CROTCHETS, "crotchets", self.filename)
        limits.check_limit(len(self.barlines), limits.MAX_BARS + 1, "bars", self.filename)
        notes = merge_ties(self.rows)
        markings = [
            mark
            for mark in dict.fromkeys([*self.markings, *self._endings(end)])
            if mark.onset < end or mark.kind in ("repeat-end", "grace")
        ]
        parts = parts_of(self.staves, chordal=bool(notes.voice.any()) or " " in "".join(self.timed))
        score = assemble(notes, list(self._measures(end)), end, self.resolution, parts, markings)
        title, work = self.records.get("OTL", ""), self.records.get("OPR", "")
        heading = re.sub(r"\s*\(?\[.*", "", self.records.get("OMD", ""))
        if work and not self.tempo:  # Here the heading names a movement, not a tempo.
            title, heading = ", ".join(filter(None, (work, heading, title))), ""
        return replace(
            score,
            key=self.key,
            tempo=self.tempo,
            tempo_text=heading,
            title=title,
            composer=self.records.get("COM", ""),
            rights=self.records.get("YEC", ""),
            work=work or (title if "OMV" in self.records else ""),
        )

    def _measures(self, end: int) -> Iterator[Measure]:
        metre = next(iter(self.metres.values()), self.metre)
        if metre is None:
            lengths = [after - before for before, after in pairwise([*self.barlines, end])]
            metre = metre_of_lengths(lengths[1:-1] or lengths[1:], self.resolution)
            announce_metre(self.filename, metre)
        barlines = self.barlines
        if not any(0 < time < end for time in barlines):
            starts = range(0, end, int(metre.crotchets * self.resolution))
            limits.check_limit(len(starts), limits.MAX_BARS, "bars", self.filename)
            barlines = dict.fromkeys(starts)
        metres, signatures = (
            sorted(self.metres.items())[::-1],
            sorted(self.signatures.items())[::-1],
        )
        signature = 0
        for time, number in barlines.items():
            while metres and metres[-1][0] <= time:
                metre = metres.pop()[1]
            while signatures and signatures[-1][0] <= time:
                signature = signatures.pop()[1]
            yield Measure(time, metre, signature, number)

    def _endings(self, end: int) -> Iterator[Marking]:
        """Sections labelled A1 and A2 after a section A are its first and second endings."""
        times, body = [*self.sections, end], ""
        barlines = [*self.barlines, end]
        repeats = {mark.onset for mark in self.markings if mark.kind == "repeat-end"}
        for index, (onset, label) in enumerate(self.sections.items()):
            if label[:-1] == body and label[-1:].isdigit():
                bar_end = barlines[min(bisect_right(barlines, onset), len(barlines) - 1)]
                repeated = times[index + 1] in repeats
                length = (times[index + 1] if repeated else bar_end) - onset
                yield Marking("ending", onset, text=label[-1], length=length)
            else:
                body = label
