"""CSV, TSV and other delimited text."""

import codecs
import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import charset_normalizer
import clevercsv
import numpy as np
import pandas as pd

from snapviz.data.limits import check_size
from snapviz.data.notices import Notice, Topic
from snapviz.data.options import ReadOptions
from snapviz.data.read.layout import HEAD_ROWS, Row, header_names, locate_header, number_columns
from snapviz.data.read.parsed import Parsed, from_frame, marks_in
from snapviz.data.read.spellings import AMBIGUOUS
from snapviz.errors import SnapvizError

# The commonest spellings among numbers, for speed; the rest are found later. Among words they may be levels.
_MISSING = ["", " ", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "#N/A", "#DIV/0!", ".", "?"]
_FOOTNOTE = re.compile(rb"notes?:|sources?:|[#*] |\s*$", re.IGNORECASE)
_SET_ENCODING = "set the encoding: cp1251 is Cyrillic, cp1250 Central European and cp1252 Western."
_HEAD_BYTES = 2_000_000


def read_delimited(raw: bytes, options: ReadOptions, path: Path | None = None) -> Parsed:
    """`path`, if given, holds `raw`. pandas parses a path on all cores, but bytes only on one."""
    lines = _count_lines(raw)
    check_size(lines, 1)
    content, encoding = _as_utf8(raw, options.encoding)
    content = _without_footnotes(content)
    text, separator, quote = _sniffed(content, options.separator)
    _refuse_covariances(text)
    rows, starts = _head(text, separator, quote, HEAD_ROWS + (options.header_row or 0))
    header_row, start, header = locate_header(rows, options.header_row)
    body = [row for row in rows[start:] if any(row)]
    width = max(map(len, [header or (), *body]))
    check_size(lines, width - (not any(row[width - 1 :] != [""] for row in body)))
    names = header_names(header and _aligned(header, rows, body), width)
    numeric, gap_words = number_columns(body, width)

    marks = {options.decimal} if options.decimal else marks_in([cell for row in body for cell in row[:200]])
    # Where commas part the cells, and no number says otherwise, they are not the decimal mark.
    decimal = next(iter(marks)) if len(marks) == 1 else "." if not marks and separator == "," else None
    gaps = {position: _MISSING if position in numeric else _MISSING[:2] for position in range(width)}
    file = io.BytesIO(content)
    file.seek(starts[start])
    from_disk = path is not None and content is raw and starts[start] == raw.find(b"\n") + 1
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        try:
            frame = pd.read_csv(
                path if from_disk else file,
                skiprows=start if from_disk else 0,
                compression=None,
                sep=r"\s+" if separator == " " else separator,
                quotechar=quote,
                header=None,
                names=range(width),
                skipinitialspace=f"{separator} " in text,  # it slows the parser by a quarter
                decimal=decimal or ".",
                dtype=None if decimal else dict.fromkeys(_unsure_columns(body), "str"),
                keep_default_na=False,
                na_values=_MISSING if len(numeric) == width else gaps,
            )
        except pd.errors.ParserError as error:
            line = re.search(r"Expected \d+ fields in line (\d+)", str(error))
            if line:
                raise _too_many_cells(start + int(line[1])) from None
            raise SnapvizError(
                "A quotation mark in the file is never closed. Close it or remove it."
            ) from None
    parsed = from_frame(frame.set_axis(names, axis=1), decimal, from_cells=True).found_at(header_row)
    notices = parsed.notices
    if not encoding.startswith("utf"):
        notices = (
            Notice(
                Topic.ENCODING, (), f"The file was read as {encoding}. If names look wrong, {_SET_ENCODING}"
            ),
            *notices,
        )
    return replace(parsed, notices=notices, encoding=encoding, separator=separator, gap_words=gap_words)


def first_rows(raw: bytes, count: int, options: ReadOptions) -> list[list[str]]:
    return _head(*_sniffed(_as_utf8(raw, options.encoding)[0], options.separator), count)[0]


def _refuse_covariances(text: str) -> None:
    """Tetrad's file has the sample size, the names, and then a triangle of numbers."""
    lines = [
        re.split(r"[\s,;]+", line.strip(" \t,;")) for line in text[:100_000].splitlines() if line.strip()
    ]
    triangle = (
        [len(line) for line in lines[2:5]] == [1, 2, 3] and len(lines[0]) == 1 and lines[0][0].isdigit()
    )
    if triangle or lines[:1] == [["/covariance"]]:
        raise SnapvizError(
            "It is a Tetrad covariance matrix. snapviz needs the rows that it was computed from."
        )


def _count_lines(content: bytes) -> int:
    """Several times quicker than `bytes.count`, which on a large file takes a tenth as long as parsing."""
    pieces = np.array_split(np.frombuffer(content, np.uint8), len(content) // 2**18 + 1)
    return sum(int(np.count_nonzero(piece == ord("\n"))) for piece in pieces)


def _sniffed(content: bytes, separator: str | None) -> tuple[str, str, str]:
    """Return the start of the text, its separator and its quotation mark."""
    text = content[:_HEAD_BYTES].decode(errors="ignore")
    dialect = clevercsv.Sniffer().sniff(text[:10_000], delimiters=list(separator or ",;\t| "))
    return text, separator or (dialect and dialect.delimiter) or ",", (dialect and dialect.quotechar) or '"'


def _as_utf8(raw: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return the text, and the encoding that it was in."""
    if encoding is None:
        fitting = charset_normalizer.from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"])
        # Text is hardly ever valid UTF-8 by chance, however odd its symbols.
        found = min(fitting, key=lambda match: match.encoding != "utf_8", default=None)
        if found is None:
            raise SnapvizError(
                "It is not UTF-8, UTF-16 or Western European text, nor another known format. "
                f"Save it as 'CSV UTF-8', or {_SET_ENCODING}"
            )
        encoding = codecs.lookup(found.encoding).name
        content = raw if encoding == "utf-8" else str(found).encode()
    else:
        try:
            content, encoding = raw.decode(encoding).encode(), codecs.lookup(encoding).name
        except UnicodeError:
            raise SnapvizError(f"It is not text in the encoding {encoding}. Choose another.") from None
    # Fixed-width exports pad their cells with NULs.
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\0", b""), encoding


def _without_footnotes(content: bytes) -> bytes:
    """Cut off comments at the end, whose commas would otherwise count as separators."""
    lines = content[-5000:].splitlines(keepends=True)[1:]
    notes = b"".join(takewhile(_FOOTNOTE.match, reversed(lines)))
    return content[: -len(notes)] if notes.strip() else content


def _head(text: str, separator: str, quote: str, count: int) -> tuple[list[list[str]], list[int]]:
    """Return the first rows, and the byte at which each starts; a last entry gives where they end."""
    position = 0

    def lines() -> Iterator[str]:
        nonlocal position
        for line in io.StringIO(text, newline=""):
            position += len(line.encode())
            # NumPy starts its header with "# ".
            yield line.strip().removeprefix("# ") if separator == " " else line

    rows, starts = [], [0]
    try:
        for row in csv.reader(lines(), delimiter=separator, quotechar=quote, skipinitialspace=True):
            check_size(1, len(row) - 1)
            rows.append(row)
            starts.append(position)
            if len(rows) == count:
                break
    except csv.Error:
        raise SnapvizError(
            f"Row {len(rows) + 1} has a cell that is far too long. Look for an unclosed quotation mark."
        ) from None
    return rows, starts


def _aligned(header: Row, rows: list[list[str]], body: list[list[str]]) -> Row:
    """Return the header, with a blank in front if it leaves out the row names as R's write.table does."""
    overflowing = [row for row in body if any(row[len(header) :])]
    lengths = Counter(map(len, overflowing))
    if set(lengths) == {len(header) + 1} and len(overflowing) > len(body) / 2:
        row_names = {row[0] for row in body}
        if len(row_names) == len(body):
            return ["", *header]
    if overflowing:
        raise _too_many_cells(rows.index(overflowing[0]) + 1)
    return header


def _too_many_cells(row: int) -> SnapvizError:
    return SnapvizError(
        f"Row {row:,} has more cells than the header has names. If a value holds the separator, put it in "
        "quotation marks; if the wrong row was taken for the header, set the header row."
    )


def _unsure_columns(body: list[list[str]]) -> set[int]:
    """Return the columns with a number such as 1.234, which must stay text until the mark is known."""
    pattern = re.compile(AMBIGUOUS)
    return {position for row in body for position, cell in enumerate(row) if pattern.fullmatch(cell.strip())}
