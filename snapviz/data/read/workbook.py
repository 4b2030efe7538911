"""Excel and OpenDocument workbooks, whose declared sizes are checked before any cell is loaded."""

import io
import re
import struct
import warnings
import zipfile
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotLoaded,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from snapviz.data.limits import MAX_SHEET_CELLS, MAX_SHEET_TEXT, check_bytes, check_size
from snapviz.data.notices import Notice, Topic
from snapviz.data.options import ReadOptions
from snapviz.data.read.layout import HEAD_ROWS, header_names, locate_header, number_columns
from snapviz.data.read.parsed import Parsed, from_frame
from snapviz.data.read.spellings import cell_text
from snapviz.errors import SnapvizError, unknown_name
from snapviz.words import listed

XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
# The record in which a sheet of Excel 97 to 2003 gives its first and last row and column.
_XLS_DIMENSIONS = rb"(?s)\x00\x02\x0e\x00(.{12})\x00\x00"
_SHARED_TEXT = rb"""\bt=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d+)"""
_REPEATED = rb"""number-%b-repeated=["'](\d{1,18})"""


class Book:
    """A workbook, open at the chosen sheet or else at the largest visible one."""

    def __init__(self, raw: bytes, chosen: str | None) -> None:
        if raw.startswith(XLS_SIGNATURE):
            check_xls_spans(raw)
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = tuple(sheet.name for sheet in worksheets)
        visible = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
        if chosen is not None and chosen not in self.sheets:
            raise unknown_name(chosen, self.sheets, "sheet")
        choices = visible if chosen is None else [chosen]
        merges = not raw.startswith(b"PK") or b"[Content_Types].xml" in raw  # not in OpenDocument
        loaded = (book.get_sheet_by_name(name, load_merged_cells=merges) for name in choices)
        self.sheet = max(loaded, key=lambda found: found.height * found.width)
        self.passed_over = [name for name in choices if name != self.sheet.name]
        self.top = self.sheet.start[0] if self.sheet.start else 0

    def first_rows(self, count: int) -> list[list[str]]:
        """Return any empty rows at the top and `count` more, to be numbered as in a spreadsheet."""
        rows = self.sheet.to_python(nrows=count)
        return [[]] * self.top + [[cell_text(cell) for cell in row] for row in rows]


def read_workbook(raw: bytes, options: ReadOptions) -> Parsed:
    book = Book(raw, options.sheet)
    sheet, top = book.sheet, book.top
    check_size(sheet.height, sheet.width)
    head = book.first_rows(HEAD_ROWS + (options.header_row or 0))
    header_row, start, header = locate_header(head, options.header_row)
    if 0 < header_row <= top:
        raise SnapvizError(f"Row {header_row} of the sheet is empty. Its first cell is in row {top + 1}.")
    names = header_names(header, sheet.width)
    body = np.array(sheet.to_python()[start - top :], dtype=object).reshape(-1, sheet.width)
    body[body == ""] = np.nan
    _fill_merged(body, sheet, start)
    for position in _percentages(raw, sheet, start):
        body[:, position] = [
            float(f"{100 * cell:.12g}") if type(cell) in (int, float) else cell for cell in body[:, position]
        ]
    frame = pd.DataFrame(body, columns=names).infer_objects()
    parsed = from_frame(frame, options.decimal, from_cells=True).found_at(header_row)
    notices = parsed.notices
    if book.passed_over:
        others = listed(book.passed_over, quote=True)
        text = f"Read the largest sheet, '{sheet.name}'. The workbook also has {others}."
        notices = (Notice(Topic.LAYOUT, (), text), *notices)
    gap_words = number_columns(head[start:], sheet.width)[1]
    return replace(parsed, notices=notices, sheet=sheet.name, sheets=book.sheets, gap_words=gap_words)


def _fill_merged(body: np.ndarray, sheet: CalamineSheet, start: int) -> None:
    """A cell that is merged down over several rows describes them all."""
    first_column = sheet.start[1] if sheet.start else 0
    with suppress(MergedCellsNotLoaded, MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if 0 <= top - start < len(body) and 0 <= left - first_column < body.shape[1]:
                cells = body[top - start : bottom - start + 1, left - first_column]
                cells[1:] = cells[0]


def _percentages(raw: bytes, sheet: CalamineSheet, start: int) -> list[int]:
    """Return the columns of an .xlsx sheet that show 0.45 as 45%, which is what its CSV would hold."""
    if raw.startswith(XLS_SIGNATURE) or sheet.start is None:
        return []
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    if not re.search(rb'numFmtId="(9|10)"|formatCode="[^"]*%', styles):
        return []
    import openpyxl  # calamine gives no formats

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
        first = sheet.start[1]
        rows = book[sheet.name].iter_rows(start + 1, start + HEAD_ROWS, first + 1, first + sheet.width)
        votes: Counter[int] = Counter()
        for row in rows:
            for position, cell in enumerate(row):
                if type(cell.value) in (int, float):
                    votes[position] += 1 if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format) else -1
    return list(+votes)


def check_xls_spans(raw: bytes) -> None:
    """All sheets of an .xls file are loaded at once, so the limit applies to them together."""
    cells = 0
    for record in re.findall(_XLS_DIMENSIONS, raw):
        top, bottom, left, right = struct.unpack("<IIHH", record)
        if top < bottom <= 2**16 and left < right <= 2**8:
            cells += (bottom - top) * (right - left)
    if cells > MAX_SHEET_CELLS:
        raise _too_wide(f"The sheets span {cells:,} cells together")


def check_spans(archive: zipfile.ZipFile) -> None:
    """Refuse a sheet whose cells lie so far apart that the rectangle around them would fill the memory.

    So would one long text, stored once and shown in many cells.
    """
    stored = (archive.read(name) for name in archive.namelist() if name.lower() == "xl/sharedstrings.xml")
    lengths = list(map(len, re.split(rb"<(?:\w+:)?si\b", b"".join(stored))[1:]))
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            xml = archive.read(name)
            rows = max(map(int, re.findall(rb'row r="(\d{1,9})"', xml)), default=0)
            letters = set(re.findall(rb'c r="([A-Z]{2,3})\d', xml))
            columns = max((_column_number(column) for column in letters), default=26)
            if rows * columns > MAX_SHEET_CELLS:
                raise _too_wide(f"A sheet spans {rows:,} rows and {columns:,} columns")
            if max(lengths, default=0) * xml.count(b"v>") > MAX_SHEET_TEXT:
                uses = Counter(map(int, re.findall(_SHARED_TEXT, xml)))
                _check_text(sum(lengths[index] * count for index, count in uses.items()))
        elif name == "content.xml":
            _check_ods_spans(archive.read(name))


def _check_ods_spans(xml: bytes) -> None:
    """All sheets are loaded at once. Rows and cells may repeat; empty ones after the last cost nothing."""
    cells = text = 0
    for sheet in re.split(rb"<table:table[\s>]", xml)[1:]:
        row = rows = columns = 0
        for line in re.split(rb"<table:table-row\b", sheet)[1:]:
            repeats = re.search(_REPEATED % b"rows", line)
            row += (height := int(repeats[1]) if repeats else 1)
            for cell in (
                line.split(b"<table:table-cell") if b"<text:p" in line and b"-repeated" in line else ()
            ):
                across = re.search(_REPEATED % b"columns", cell)
                text += len(cell) * height * (int(across[1]) if across else 1) * (b"<text:p" in cell)
            before, value, _ = line.rpartition(b"office:value-type=")
            if value:
                last = line[: line.find(b">", len(before))]
                extra = sum(int(count) - 1 for count in re.findall(_REPEATED % b"columns", last))
                width = last.count(b"<table:table-cell") + last.count(b"<table:covered-table-cell") + extra
                rows, columns = row, max(columns, width)
        cells += rows * columns
    if cells > MAX_SHEET_CELLS:
        raise _too_wide(f"The sheets span {cells:,} cells together")
    _check_text(text)


def _check_text(size: int) -> None:
    check_bytes(size, MAX_SHEET_TEXT, "The text in its cells")


def _too_wide(span: str) -> SnapvizError:
    return SnapvizError(
        f"{span}, and the limit is {MAX_SHEET_CELLS:,} cells. "
        "Delete stray cells far from the table, or save it as CSV."
    )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
