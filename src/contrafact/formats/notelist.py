"""Note lists: a table with a row for each sounding note, and times in crotchets."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache
from math import lcm
from typing import NamedTuple

import numpy as np

from contrafact.analysis.metre_finding import likely_metre
from contrafact.analysis.spelling import likely_signature, respell
from contrafact.formats import limits
from contrafact.formats.table import table_rows
from contrafact.formats.unstated import announce_metre
from contrafact.score import Metre, Notes, Part, Score
from contrafact.score.building import metre_resolution, regular_bars
from contrafact.score.pitch import parse_pitch, pitch_name, spell_near
from contrafact.support.errors import ReadError, RequestError

_REQUIRED = ("onset", "duration", "pitch")
_COLUMNS = (*_REQUIRED, "part", "voice")
_FRACTION = re.compile(r"([-+]?)(?:(\d{1,9}) +)?(\d{1,12}) ?/ ?(0*[1-9]\d{0,11})")
_DECIMAL = re.compile(r"[-+]?(?=\.?\d)\d{0,12}(?:\.(\d{0,30}))?(e[-+]?\d{1,2})?")
#: What a rounded decimal may stand for, likeliest first.
_DENOMINATORS = (1, 2, 3, 4, 6, 8, 12, 5, 16, 7, 24, 9, 10, 32, 48, 64, *range(11, 129))
_TRUSTED_DECIMALS = 5


class _Row(NamedTuple):
    onset: Fraction
    duration: Fraction
    midi: int
    step: int | None
    part: str
    voice: str
    line: int


def notelist_bytes(score: Score) -> bytes:
    """The score as a note list. It has a `voice` column only if a staff has several."""
    voiced = bool(score.notes.voice.any())
    time = cache(lambda ticks: str(score.crotchets(ticks)))
    name = cache(pitch_name)
    lines = [",".join(_COLUMNS if voiced else _COLUMNS[:-1])]
    for onset, duration, midi, step, part, voice in score.notes.rows():
        line = f"{time(onset)},{time(duration)},{name(midi, step)},{part + 1}"
        lines.append(f"{line},{voice + 1}" if voiced else line)
    return "\n".join([*lines, ""]).encode()


def parse_notelist(data: bytes, filename: str, metre: Metre | None = None) -> Score:
    """Read a note list. Its times are kept, and barred in `metre` or else in a likely one."""
    limits.check_limit(data.count(b"\n"), limits.MAX_LINES, "lines", filename)
    rows = list(_rows(data, filename))
    if not rows:
        raise ReadError(f"{filename} has no notes below its header. Add a row for each note.")
    resolution = 1
    for denominator in {time.denominator for row in rows for time in row[:2]}:
        resolution = lcm(resolution, denominator)
        limits.check_resolution(resolution, filename)
    names, part = _numbering(rows, "part", limits.MAX_PARTS, filename)
    _, voice = _numbering(rows, "voice", limits.MAX_VOICES, filename)
    notes = Notes.from_rows(
        (
            row.onset.numerator * resolution // row.onset.denominator,
            row.duration.numerator * resolution // row.duration.denominator,
            row.midi,
            spell_near(row.midi, 2) if row.step is None else row.step,
            part[row.part],
            voice[row.voice],
        )
        for row in rows
    )
    spelled = any(row.step is not None for row in rows)
    score = _barred(notes, resolution, metre, likely_signature(notes, spelled=spelled), filename)
    score = replace(score, parts=_parts(notes, names))
    return score if spelled else respell(score)


def _barred(
    notes: Notes, resolution: int, metre: Metre | None, signature: int, filename: str
) -> Score:
    if metre is None:
        metre = likely_metre(notes, resolution)
        announce_metre(filename, metre)
    finer = metre_resolution(resolution, metre) // resolution
    notes = notes.replace(onset=notes.onset * finer, duration=notes.duration * finer)
    resolution *= finer
    start, end = int(notes.onset[0]), int(notes.end.max())
    count = (max(end, 0) - min(start, 0)) // (metre.crotchets * resolution)
    limits.check_limit(count, limits.MAX_BARS, "bars", filename)
    bars = regular_bars(metre, resolution, start, end, signature)
    return Score(notes, bars, resolution)


def _parts(notes: Notes, names: list[str]) -> tuple[Part, ...]:
    """Two unnamed staves with chords on them are a keyboard's."""
    attacks = np.unique(notes.onset * 2 + notes.part)
    keyboard = names == ["", ""] and len(attacks) < len(notes)
    return tuple(Part(name, joined=keyboard and index > 0) for index, name in enumerate(names))


def _numbering(
    rows: list[_Row], column: str, limit: int, filename: str
) -> tuple[list[str], dict[str, int]]:
    """The names of the parts or voices, and the index that each cell of their column stands for.

    The cells are all numbers or all names. An empty voice is the first.
    """
    lines = {getattr(row, column): row.line for row in reversed(rows)}
    cells = sorted(lines, key=lambda cell: lines[cell])
    blank = "1" if column == "voice" or cells == [""] else ""
    numbers = {cell: number for cell in cells if (number := _whole(cell or blank)) is not None}
    for cell in cells:
        if cell not in numbers and (numbers.keys() - {""} or not cell):
            raise ReadError(
                f"{filename}, line {lines[cell]}: {cell[:40]!r} is not a {column}. "
                f"Give every row a {column} number, or every row a name."
            )
    if len(numbers) < len(cells):
        limits.check_limit(len(cells), limit, f"{column}s", filename)
        names = {cell.casefold(): cell for cell in reversed(cells)}
        order = list(dict.fromkeys(cell.casefold() for cell in cells))
        return [names[key] for key in order], {c: order.index(c.casefold()) for c in cells}
    first = min(1, *numbers.values())
    count = max(numbers.values()) - first + 1
    limits.check_limit(count, limit, f"{column}s", filename)
    return [""] * count, {cell: number - first for cell, number in numbers.items()}


def _rows(data: bytes, filename: str) -> Iterator[_Row]:
    table = table_rows(data, filename, lambda cells: set(_REQUIRED) <= set(map(_heading, cells)))
    if table is None:
        raise ReadError(
            f"{filename} is not a note list: no line names the columns. "
            "Put onset,duration,pitch above the notes."
        )
    header = list(map(_heading, table[0]))
    for name in _COLUMNS:
        if header.count(name) > 1:
            raise ReadError(f"{filename} has two columns called {name}. Rename one.")
    where = [header.index(name) if name in header else None for name in _COLUMNS]
    time, pitch = cache(_time), cache(_pitch)
    for count, (line, cells) in enumerate(table[1], 1):
        limits.check_limit(count, limits.MAX_NOTES, "notes", filename)
        onset, duration, name, part, voice = (
            cells[at] if at is not None and at < len(cells) else "" for at in where
        )
        remark = not (duration or name or onset.lstrip("-.")[:1].isdigit())
        if remark or _heading(onset) == "onset" or cells[0].startswith("# "):
            continue
        try:
            if any(cells[len(header) :]):
                raise ValueError("there are more cells than headings. Quote decimal commas")
            start, length = _cell(time, onset, "onset"), _cell(time, duration, "duration")
            if length.numerator <= 0:
                raise ValueError(f"the duration {duration} is not above 0. Remove grace notes")
            yield _Row(start, length, *_cell(pitch, name, "pitch"), part, voice, line)
        except ValueError as error:
            raise ReadError(f"{filename}, line {line}: {error}.") from error


def _heading(cell: str) -> str:
    return cell.lower().strip("'# ")


def _cell[T](parse: Callable[[str], T], cell: str, column: str) -> T:
    if not cell:
        raise ValueError(f"the {column} is missing. Fill it in, or remove the row")
    return parse(cell.removeprefix("'").replace("−", "-"))


def _time(cell: str) -> Fraction:
    written = cell.replace(",", ".").lower()
    if match := _FRACTION.fullmatch(written):
        value = int(match[2] or 0) + Fraction(int(match[3]), int(match[4]))
        value = -value if match[1] == "-" else value
    elif match := _DECIMAL.fullmatch(written):
        value = _unrounded(
            Fraction(written), _TRUSTED_DECIMALS if match[2] else len(match[1] or "")
        )
    else:
        raise ValueError(
            f"{cell[:40]!r} is not a time. Write crotchets like 2, 1.5 or 1/3; "
            "if a spreadsheet turned fractions into dates, format the column as text"
        )
    if abs(value) > limits.MAX_CROTCHETS:
        raise ValueError(f"{cell} is over the limit of {limits.MAX_CROTCHETS:,} crotchets")
    return value


def _unrounded(value: Fraction, decimals: int) -> Fraction:
    """The fraction that a decimal was rounded from: 0.33 is 1/3, but 0.35 is itself."""
    if 20 % value.denominator == 0 or 256 % value.denominator == 0:
        return value
    near, error = float(value), 10.0 ** -min(decimals, _TRUSTED_DECIMALS)
    for denominator in _DENOMINATORS:
        numerator = round(near * denominator)
        if abs(numerator / denominator - near) < 0.99 * error:
            return Fraction(numerator, denominator)
    return value


def _whole(cell: str) -> int | None:
    """The count in a cell such as `60`, `60,0` or NumPy's `6.0e+01`, if it holds one."""
    written = cell.replace(",", ".").lower()
    value = Fraction(written) if _DECIMAL.fullmatch(written) else None
    return int(value) if value is not None and value >= 0 and value.denominator == 1 else None


def _pitch(cell: str) -> tuple[int, int | None]:
    number = _whole(cell)
    try:
        midi, step = parse_pitch(cell[:40]) if number is None else (number, None)
    except RequestError as error:
        raise ValueError(f"{str(error).removesuffix('.')}, or as a MIDI number") from error
    if not 0 <= midi <= limits.HIGHEST_MIDI:
        raise ValueError(f"the pitch {cell} is outside C-1 to G9 (0 to 127). Correct it")
    return midi, step
