"""The top of a file, cell by cell, for choosing a sheet and a header row even when reading it failed."""

from dataclasses import dataclass

from snapviz.data.options import AUTOMATIC, ReadOptions
from snapviz.data.read import damage_reported, file_format, unpacked
from snapviz.data.read.delimited import first_rows
from snapviz.data.read.workbook import Book

ROWS = 100


@dataclass(frozen=True)
class Glimpse:
    """`rows[0]` is row 1, as `ReadOptions.header_row` counts."""

    rows: list[list[str]]
    sheet: str | None = None
    sheets: tuple[str, ...] = ()


def glimpse(
    raw: bytes, file_name: str, sheet: str | None = None, options: ReadOptions = AUTOMATIC
) -> Glimpse | None:
    """Return None for a format whose column names are not in a row. `options` give encoding and separator."""
    with damage_reported():
        raw = unpacked(raw)
        kind = file_format(raw, file_name)
        if kind == "workbook":
            book = Book(raw, sheet)
            return Glimpse(book.first_rows(ROWS), book.sheet.name, book.sheets)
    return Glimpse(first_rows(raw, ROWS, options)) if kind == "text" else None
