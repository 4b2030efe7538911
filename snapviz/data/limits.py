"""The largest and smallest input that snapviz takes."""

from snapviz.errors import SnapvizError
from snapviz.words import counted

MEGABYTE = 2**20
# A file on disk, or what a compressed file unpacks to.
MAX_UNPACKED_BYTES = 1024 * MEGABYTE
MAX_COLUMNS = 10_000
MAX_ROWS = 20_000_000
MAX_CELLS = 200_000_000
# What counts may be expanded to: 160 MB for each copy of the table.
MAX_COUNTED_ROWS, MAX_COUNTED_CELLS = 2_000_000, 20_000_000
# A workbook's text, of which the reader makes two copies for every cell that repeats it.
MAX_SHEET_TEXT = 400 * MEGABYTE
MAX_SHEET_CELLS = 50_000_000
MAX_LEVELS = 50
MIN_ROWS = 10
# Fewer groups than this are too few to give a standard error, and serve better as a category.
MIN_GROUPS = 10


def check_bytes(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise SnapvizError(
            f"{what} is over the limit of {limit // MEGABYTE:,} MB. Keep fewer rows or columns and try again."
        )


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise SnapvizError(
            f"The table has too many columns: the limit is {MAX_COLUMNS:,}. Keep fewer columns; "
            "if each variable is a row, swap rows and columns."
        )
    if rows > MAX_ROWS:
        raise SnapvizError(
            f"The table has {rows:,} rows, and the limit is {MAX_ROWS:,}. Keep a sample of them."
        )
    if rows * columns > MAX_CELLS:
        raise SnapvizError(
            f"The table spans {rows:,} rows and {columns:,} columns, and the limit is {MAX_CELLS:,} cells. "
            "Keep fewer rows or columns."
        )


def check_rows(rows: int, subject: str) -> None:
    """Refuse too few rows. `subject` starts the sentence, as in "The table has"."""
    if rows < MIN_ROWS:
        raise SnapvizError(
            f"{subject} only {counted(rows, 'row')}, too few to test anything. "
            f"At least {MIN_ROWS} are needed, and a few hundred give answers worth having."
        )
