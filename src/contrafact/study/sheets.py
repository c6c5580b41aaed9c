"""Tables for spreadsheets, and from them."""

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import Path

import pandas as pd

from contrafact.formats.table import table_rows
from contrafact.support.errors import ReadError
from contrafact.support.files import read_bytes

_MAX_FILE_BYTES = 128 << 20
_MISSING = frozenset({"", "-", ".", "na", "n/a", "#n/a", "nan", "null", "none"})
_SUMMARY = re.compile(r"(grand )?(totals?|means?|averages?|sum)\b.*|#.*|[-=_ ]+", re.IGNORECASE)
_YES, _NO = frozenset({"1", "yes", "y", "true"}), frozenset({"0", "no", "n", "false"})
#: Text that a spreadsheet would run, and text that only looks as if it were escaped.
_FORMULA = re.compile(r"['\t\r\n]|\s*[-=+@＝＋－＠]")
#: A comment that a spreadsheet would turn into a number, a date or a truth value.
_NOT_PROSE = re.compile(r"[\W\d_]*[a-z]{0,9}[\W_]*\d[\W\d_]*|\s*(true|false)\s*", re.IGNORECASE)


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A table as CSV in which text stays text: where need be, it starts with an apostrophe."""

    def escaped(cell: object, prose: bool) -> object:
        if not isinstance(cell, str):
            return cell
        risky = _FORMULA.match(cell) or (prose and _NOT_PROSE.fullmatch(cell[:40]))
        return "'" * bool(risky) + cell.replace("\0", "")

    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = [escaped(cell, name.endswith("comment")) for cell in table[name].tolist()]
    for name in table.select_dtypes("float"):
        if (table[name].dropna() % 1 == 0).all() and not (table[name].abs() > 2**53).any():
            safe[name] = table[name].astype("Int64")
    # The byte-order mark is how Excel knows UTF-8.
    text: str = safe.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    return text.encode("utf-8-sig", errors="replace")


def column_name(heading: str) -> str:
    """A heading in lower case, with underscores between its words and no unit in brackets."""
    plain = unicodedata.normalize("NFKC", heading).casefold()
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"[(\[][^)\]]{0,40}[)\]]", "", plain)))


class Sheet:
    """A CSV file's columns by name, and errors that give the line.

    Its header is the first row with all the names of one of `layouts`, after `aliases`. Rows
    of totals and remarks, which lack one of those cells, are passed over.
    """

    def __init__(
        self, path: Path, layouts: Collection[set[str]], aliases: Mapping[str, str], remedy: str
    ) -> None:
        def names(header: list[str]) -> list[str]:
            plain = list(map(column_name, header))
            return [
                name if aliases.get(name) in plain else aliases.get(name, name) for name in plain
            ]

        def layout(header: list[str]) -> set[str]:
            return next((needed for needed in layouts if needed <= set(names(header))), set())

        self.path = path
        found = table_rows(read_bytes(path, _MAX_FILE_BYTES), str(path), lambda h: bool(layout(h)))
        if found is None:
            raise ReadError(f"{path} has no row of the expected headings. {remedy}")
        header, rows = found
        self.names = names(header)
        keys = [self.names.index(name) for name in layout(header)]
        self.used: set[str] = set()
        self.lines: list[int] = []
        self._rows: list[list[str]] = []
        for line, cells in rows:
            if any(cells[len(header) :]):
                raise ReadError(
                    f"{path}, line {line}: there are more cells than headings. "
                    "Put quotes round text and numbers that contain the separator."
                )
            cells += [""] * (len(header) - len(cells))
            remark = _SUMMARY.fullmatch(cells[0]) and not all(cells[at].strip("-=_") for at in keys)
            if not remark and cells != header:
                self.lines.append(line)
                self._rows.append(cells)

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def fault(self, row: int, text: str) -> ReadError:
        """The error for something wrong in a row."""
        return ReadError(f"{self.path}, line {self.lines[row]}: {text}.")

    def text(self, name: str) -> list[str]:
        """A column as it was typed; empty cells if the file lacks it."""
        if self.names.count(name) > 1:
            raise ReadError(f"{self.path}: two columns stand for {name}. Rename or remove one.")
        if name not in self.names:
            return [""] * len(self._rows)
        self.used.add(name)
        at = self.names.index(name)
        return [cells[at].removeprefix("'") for cells in self._rows]

    def parsed[T](self, name: str, parse: Callable[[str], T]) -> list[T]:
        """A column through `parse`, which raises ValueError with what is wrong with a cell."""
        values, parse = [], cache(parse)
        for row, cell in enumerate(self.text(name)):
            try:
                values.append(parse(cell))
            except ValueError as error:
                shown = f"{name} {cell[:40]!r}" if cell else name
                raise self.fault(row, f"{shown} {error}") from error
        return values

    def labels(self, name: str, default: str | None = None) -> list[str]:
        """A column of names, alike whatever their case and spacing. No default: none is empty."""
        spellings: dict[str, str] = {}

        def label(cell: str) -> str:
            written = "".join(filter(str.isprintable, " ".join(cell.split())))
            written = re.sub(r"^(\d+)[.,]0+$", r"\1", written)
            if not written and default is None:
                raise ValueError("is missing. Fill it in, or remove the row")
            key = unicodedata.normalize("NFKC", written).casefold()
            return spellings.setdefault(key, written or default or "")

        return self.parsed(name, label)

    def numbers(
        self, name: str, low: float = -math.inf, high: float = math.inf, remedy: str = "Correct it"
    ) -> list[float]:
        """A column of numbers within bounds, with NaN for the missing ones."""

        def number(cell: str) -> float:
            if is_missing(cell):
                return math.nan
            written = unicodedata.normalize("NFKC", cell).replace("−", "-").replace(",", ".")
            try:
                value = float(written.removesuffix("%"))
            except ValueError:
                value = math.nan
            if not math.isfinite(value):
                raise ValueError("is not a number. Correct it, or leave it empty")
            if not low <= value <= high:
                raise ValueError(f"is outside {low:g} to {high:g}. {remedy}")
            return value

        return self.parsed(name, number)

    def switches(self, name: str) -> list[float]:
        """A column of yes and no as 1 and 0, with NaN for the missing ones."""

        def switch(cell: str) -> float:
            word = re.sub(r"[.,]0*$", "", unicodedata.normalize("NFKC", cell).casefold())
            if word not in _YES | _NO and not is_missing(cell):
                raise ValueError("is neither yes nor no. Write 1 or 0")
            return math.nan if is_missing(cell) else float(word in _YES)

        return self.parsed(name, switch)


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or one of the usual marks for no answer."""
    return cell.casefold() in _MISSING
