"""From the bytes of a file to a parsed table. The format is told by the content, not by the name."""

import gzip
import io
import re
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import pandas as pd

from snapviz.data.limits import MAX_UNPACKED_BYTES, MEGABYTE, check_bytes, check_size
from snapviz.data.options import AUTOMATIC, ReadOptions
from snapviz.data.read.parsed import Parsed, from_frame
from snapviz.data.read.workbook import XLS_SIGNATURE, check_spans, read_workbook
from snapviz.errors import SnapvizError

_MARKUP = re.compile(rb'(?i)(\xef\xbb\xbf)?\s*(<(!doctype|html|table|\?xml)[\s>]|(\[\s*)?\{\s*"[^"]*"\s*:)')


def read_file(path: str | Path, options: ReadOptions = AUTOMATIC) -> Parsed:
    path = Path(path).expanduser()
    try:
        check_bytes(path.stat().st_size, MAX_UNPACKED_BYTES, f"'{path}'")
        with path.open("rb") as file:
            # A pipe has no size to check beforehand.
            raw = file.read() if path.is_file() else file.read(MAX_UNPACKED_BYTES + 1)
    except FileNotFoundError:
        raise SnapvizError(f"There is no file '{path}'. Check its name and its folder.") from None
    except OSError as error:
        raise SnapvizError(
            f"Cannot read '{path}': {error.strerror}. Give a file that you can open."
        ) from None
    return read_bytes(raw, path.name, options, path.resolve() if path.is_file() else None)


def read_bytes(
    raw: bytes, file_name: str, options: ReadOptions = AUTOMATIC, path: Path | None = None
) -> Parsed:
    """Parse a file's content. Of the options, only the sheet, header row and decimal mark count here."""
    check_bytes(len(raw), MAX_UNPACKED_BYTES, f"'{file_name}'")
    try:
        return _parse(raw, file_name, options, path)
    except SnapvizError as error:
        raise SnapvizError(f"Cannot read '{file_name}'. {error}") from None


def _parse(raw: bytes, file_name: str, options: ReadOptions, path: Path | None) -> Parsed:
    with damage_reported():
        stored, raw = raw, unpacked(raw)
        kind = file_format(raw, file_name)
        if kind == "workbook":
            return read_workbook(raw, options)
        if options.sheet is not None:
            raise SnapvizError("It is not a workbook, so it has no sheets. Leave the sheet unset.")
        if kind != "text":
            return from_frame(_parquet(raw) if kind == "parquet" else _stata(raw), options.decimal)
    if _MARKUP.match(raw):
        raise SnapvizError("It holds HTML, XML or JSON, not rows of cells. Save it as CSV or as .xlsx.")
    from snapviz.data.read.delimited import read_delimited  # its libraries take 0.1 s to load

    return read_delimited(raw, options, path if raw is stored else None)


def file_format(raw: bytes, file_name: str) -> Literal["workbook", "parquet", "stata", "text"]:
    if raw.startswith((b"PK\x03\x04", XLS_SIGNATURE)):
        return "workbook"
    if raw.startswith(b"PAR1"):
        return "parquet"
    # Files from before Stata 13 have no signature.
    if raw.startswith(b"<stata_dta>") or file_name.lower().removesuffix(".gz").endswith(".dta"):
        return "stata"
    return "text"


@contextmanager
def damage_reported() -> Iterator[None]:
    try:
        yield
    except SnapvizError:
        raise
    except Exception as error:  # Each library has errors of its own for a broken file.
        raise SnapvizError(
            f"It is damaged, cut short or locked with a password ({error}). Save it again, or as CSV."
        ) from error


def unpacked(raw: bytes) -> bytes:
    """Return what a gzip file, or a zip archive of one file, holds. Anything else is returned as it is."""
    if raw.startswith(b"\x1f\x8b"):
        # Measured first, a piece at a time, so that refusing it takes no memory.
        with gzip.open(io.BytesIO(raw)) as file:
            while file.read(MEGABYTE):
                check_bytes(file.tell(), MAX_UNPACKED_BYTES, "Unpacked, it")
        raw = gzip.decompress(raw)
    if not raw.startswith(b"PK\x03\x04"):
        return raw
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        check_bytes(
            sum(member.file_size for member in archive.infolist()), MAX_UNPACKED_BYTES, "Unpacked, it"
        )
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} fails its check")
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX") and name[-1] != "/"]
        if {"[Content_Types].xml", "mimetype"} & set(names):
            check_spans(archive)
            return raw
        content = archive.read(names[0]) if len(names) == 1 else b"PK"
        if content.startswith(b"PK"):
            raise SnapvizError(
                "A zip archive must hold one table and no workbook. Unpack it and pick the file."
            )
        return content


def _parquet(raw: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(io.BytesIO(raw))
    about = file.metadata
    check_size(about.num_rows, about.num_columns)
    size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    check_bytes(size, MAX_UNPACKED_BYTES, "Unpacked, it")
    frame = file.read().to_pandas()
    # Parquet keeps categories of text, but hands back categories of numbers as plain numbers.
    for column in (file.schema_arrow.pandas_metadata or {}).get("columns", []):
        if column["pandas_type"] == "categorical" and column["name"] in frame.columns:
            frame[column["name"]] = frame[column["name"]].astype("category")
    return frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame


def _stata(raw: bytes) -> pd.DataFrame:
    check_size(*stata_shape(raw))
    return pd.read_stata(io.BytesIO(raw))


def stata_shape(raw: bytes) -> tuple[int, int]:
    """Return the rows and columns that a .dta file's header gives."""
    tagged = re.match(rb"<stata_dta><header><release>(\d+)</release><byteorder>(.)SF</byteorder><K>", raw)
    if tagged:
        release, order = int(tagged[1]), ">" if tagged[2] == b"M" else "<"
        layout = f"{order}{'I' if release in (119, 121) else 'H'}7x{'I' if release == 117 else 'Q'}"
        columns, rows = struct.unpack_from(layout, raw, tagged.end())
    elif 102 < raw[0] <= 115:
        columns, rows = struct.unpack_from(">HI" if raw[1] == 1 else "<HI", raw, 4)
    else:
        return 0, 0  # too old to be large, or no Stata file, as the reader will say
    return rows, columns
