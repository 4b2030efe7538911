"""A whole run in one file: a zip archive of JSON and NumPy arrays. docs/saved-runs.md describes it."""

import json
import os
import zipfile
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from snapviz.data.limits import MEGABYTE
from snapviz.errors import SnapvizError
from snapviz.export.saved import format1, format2
from snapviz.export.saved.codec import decode, encode
from snapviz.export.saved.records import Saved, from_contents, to_contents

FORMAT, VERSION, SUFFIX = "snapviz-run", 2, ".snapviz"
MANIFEST = f"{FORMAT}.json"
MOST_BYTES = 3072 * MEGABYTE  # unpacked: room for the largest table and its p-values
MOST_MANIFEST_BYTES = 64 * MEGABYTE
HEAD_BYTES = 64  # enough of a file's start to know it by


def read_file(path: str | os.PathLike[str]) -> Saved:
    try:
        with Path(path).expanduser().open("rb") as file:
            return read(file, str(path))
    except OSError as error:
        raise SnapvizError(
            f"Cannot read '{path}': {error.strerror}. Check its name and its folder."
        ) from None


def is_saved_run(name: str, head: bytes) -> bool:
    """Say whether a file with this name and these first bytes is meant as a saved run."""
    return name.lower().endswith(SUFFIX) or (
        head.startswith(b"PK") and MANIFEST.encode() in head[:HEAD_BYTES]
    )


def write(run: Saved, file: BinaryIO) -> None:
    arrays: dict[int, tuple[str, np.ndarray]] = {}

    def store(array: np.ndarray) -> str:
        return arrays.setdefault(id(array), (f"arrays/{len(arrays)}.npy", array))[0]

    contents = encode(format2.RUN, to_contents(run), store)
    manifest = json.dumps({"format": FORMAT, "version": VERSION, "run": contents}).encode()
    _check_sizes(len(manifest), sum(array.nbytes for _, array in arrays.values()), "The run")
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(MANIFEST, "w") as member:
            member.write(manifest)
        for name, array in arrays.values():
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(file: BinaryIO, name: str) -> Saved:
    try:
        with zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            _check_sizes(archive.getinfo(MANIFEST).file_size, unpacked, f"Unpacked, '{name}'")
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] != FORMAT or manifest["version"] < 1:
                raise ValueError("another format")
            if manifest["version"] > VERSION:
                raise _Refusal(
                    f"'{name}' was saved by a newer snapviz, in format {manifest['version']}, and this one "
                    f"reads format {VERSION}. Update snapviz to open it."
                )
            older, fetch = manifest["version"] == 1, cache(partial(_read_array, archive))
            contents = decode(format1.RUN if older else format2.RUN, manifest["run"], fetch)
            return from_contents(format2.from_format1(contents) if older else contents)
    except _Refusal:
        raise
    except (
        Exception
    ) as error:  # zipfile, zlib, json and NumPy each have errors of their own for a broken file
        raise SnapvizError(
            f"'{name}' is damaged, or is not a saved snapviz run. Save the run again, or use another copy."
        ) from error


class _Refusal(SnapvizError):
    """A file that cannot be opened although nothing is known to be wrong with it."""


def _check_sizes(manifest: int, whole: int, what: str) -> None:
    for size, limit, part in (
        (whole, MOST_BYTES, ""),
        (manifest, MOST_MANIFEST_BYTES, ", apart from its arrays,"),
    ):
        if size > limit:
            raise _Refusal(
                f"{what}{part} is over the limit of {limit // MEGABYTE:,} MB for a saved run. "
                "Run on fewer rows or columns."
            )


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        # Reading to the end is also what verifies the member's checksum.
        if member.read(1) or array.dtype.kind not in "biuf":
            raise ValueError(f"{name} is not one array of numbers")
    return array
