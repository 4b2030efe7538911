"""Formats that store each column's name and type: Parquet, feather, Stata, SPSS, SAS and R."""

import io
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from snapviz.data.limits import MAX_UNPACKED_BYTES, MEGABYTE, check_bytes, check_size
from snapviz.data.read.spellings import MISSING, NO_ANSWER, NUMBER_LIKE, cell_text
from snapviz.errors import SnapvizError

# Text that would take more than this if written out in every row stays a category.
_MOST_TEXT = 64 * MEGABYTE
_BATCH_ROWS = 2**15


def _parquet(raw: bytes, encoding: str | None) -> pd.DataFrame:
    import pyarrow.parquet

    about = pyarrow.parquet.read_metadata(io.BytesIO(raw))
    check_size(about.num_rows, about.num_columns)
    groups = [about.row_group(group) for group in range(about.num_row_groups)]
    check_bytes(sum(group.total_byte_size for group in groups), MAX_UNPACKED_BYTES, "Unpacked, it")
    # As a dictionary, a text that repeats is held once. The one other way to shorten it cannot be read so.
    chunks = [group.column(i) for group in groups for i in range(about.num_columns)]
    texts = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
    deltas = {chunk.path_in_schema for chunk in chunks if "DELTA" in "".join(chunk.encodings)} & texts
    file = pyarrow.parquet.ParquetFile(io.BytesIO(raw), read_dictionary=sorted(texts - deltas))
    frame = (
        _within_limit(file.iter_batches(_BATCH_ROWS), file.schema_arrow)
        if deltas
        else file.read().to_pandas()
    )
    types = (file.schema_arrow.pandas_metadata or {}).get("columns", [])
    categories = {column["name"] for column in types if column["pandas_type"] == "categorical"}
    for name in frame.columns.drop_duplicates(keep=False):
        if name in categories:  # those of numbers come back as plain numbers
            frame[name] = frame[name].astype("category")
        elif name in texts and frame[name].dtype == "category" and not frame[name].cat.ordered:
            counts = frame[name].value_counts(sort=False)
            if len(counts) and counts.to_numpy() @ counts.index.astype(object).map(len) < _MOST_TEXT:
                frame[name] = frame[name].astype(frame[name].cat.categories.dtype)
    return frame


def _feather(raw: bytes, encoding: str | None) -> pd.DataFrame:
    import pyarrow.feather

    if not raw.startswith(b"ARROW1"):  # the first version, which is not compressed
        return pyarrow.feather.read_feather(io.BytesIO(raw))
    file = pyarrow.ipc.open_file(raw)
    return _within_limit(map(file.get_batch, range(file.num_record_batches)), file.schema)


def _within_limit(batches: Iterable[Any], schema: Any) -> pd.DataFrame:
    import pyarrow

    kept, size, rows = [], 0, 0
    for batch in batches:
        size, rows = size + batch.nbytes, rows + batch.num_rows
        check_bytes(size, MAX_UNPACKED_BYTES * 3 // 4, "Unpacked, it")
        check_size(rows, len(schema))
        kept.append(batch)
    return pyarrow.Table.from_batches(kept, schema).to_pandas()


def _labelled(reader: str, raw: bytes, encoding: str | None) -> pd.DataFrame:
    import pyreadstat

    read = partial(getattr(pyreadstat, reader), encoding=encoding)
    about = read(io.BytesIO(raw), metadataonly=True)[1]
    check_size(about.number_rows or 0, about.number_columns)
    frame, about = read(io.BytesIO(raw), dates_as_pandas_datetime=True)
    for name, labels in about.variable_value_labels.items():
        frame[name] = _with_labels(frame[name], labels)
    return frame


def _with_labels(column: pd.Series, labels: Mapping[Any, str]) -> pd.Series:
    """Labels on every value make levels. On a few, they mark the ends of a scale, or codes for a gap.

    >>> _with_labels(pd.Series([0, 5, 10, 99]), {0: "Worst", 10: "Best", 99: "Refused"}).tolist()
    [0.0, 5.0, 10.0, nan]
    """
    values = sorted(column.dropna().unique())
    words = {
        code: label for code in values if not NUMBER_LIKE.fullmatch(label := labels.get(code, "0").strip())
    }
    if len(words) < len(values):
        gaps = [code for code, word in words.items() if MISSING.fullmatch(word) or NO_ANSWER.fullmatch(word)]
        return column.mask(column.isin([code for code in gaps if words[code].lower() not in ("none", "nil")]))
    uses = Counter(words.values())
    levels = [word if uses[word] == 1 else f"{word} ({cell_text(code)})" for code, word in words.items()]
    return pd.Series(pd.Categorical(column, values).rename_categories(levels), column.index)


def _r(raw: bytes, encoding: str | None) -> pd.DataFrame:
    import rdata

    def since_1970(unit: str) -> Callable[[Any, Any], Any]:
        return lambda values, _: pd.to_datetime(pd.Series(values, dtype=float), unit=unit).array

    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": since_1970("D"), "POSIXct": since_1970("s")}
    with warnings.catch_warnings(action="ignore"):  # a tibble, say, is read as the data frame that it also is
        found = rdata.read_rds(
            io.BytesIO(raw), constructor_dict=classes, default_encoding=encoding or "utf-8"
        )
    frames = [
        each
        for each in (found.values() if isinstance(found, dict) else [found])
        if isinstance(each, pd.DataFrame)
    ]
    if len(frames) != 1:
        raise SnapvizError("An R file must hold one data frame. Save the table alone, with saveRDS.")
    return frames[0]


READERS: dict[str, Callable[[bytes, str | None], pd.DataFrame]] = {
    "parquet": _parquet,
    "feather": _feather,
    "stata": partial(_labelled, "read_dta"),
    "spss": partial(_labelled, "read_sav"),
    "sas": partial(_labelled, "read_sas7bdat"),
    "xport": partial(_labelled, "read_xport"),
    "r": _r,
}
