"""The rows of a table as spreadsheets save it: any usual separator, and titles above it."""

import csv
import io
from collections.abc import Callable, Iterator

from contrafact.formats.text import text_of
from contrafact.support.errors import ReadError

_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 100


def table_rows(
    data: bytes, filename: str, is_header: Callable[[list[str]], bool]
) -> tuple[list[str], Iterator[tuple[int, list[str]]]] | None:
    """The first row that `is_header` accepts, and the rows below it with their line numbers.

    Cells are stripped of spaces, and empty rows are left out. Without a header, gives None.
    """
    lines = io.StringIO(text_of(data), newline=None)
    for number in range(1, _MOST_TITLE_ROWS + 1):
        line = lines.readline()[: csv.field_size_limit()]
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            header = [cell.strip() for cell in cells]
            if is_header(header):
                return header, _rows(lines, delimiter, number, filename)
    return None


def _rows(
    lines: io.StringIO, delimiter: str, skipped: int, filename: str
) -> Iterator[tuple[int, list[str]]]:
    table = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in table:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield skipped + table.line_num, cells
    except csv.Error as error:
        raise ReadError(
            f"{filename}, line {skipped + table.line_num}: {error}. Look for an unclosed quote."
        ) from error
