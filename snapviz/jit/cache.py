"""Where compiled code is kept. snapviz runs as well without it, and only compiles again.

Numba's own cache notices only changes to a kernel's own file, and would go on running old helpers.
"""

import ast
import hashlib
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numba
import numpy as np
from numba.core.registry import cpu_target
from platformdirs import user_cache_path

ROOT = Path(__file__).parents[2]  # the folder that holds the package


class Variant(NamedTuple):
    """A kernel, for one set of argument types."""

    module: str
    name: str
    types: tuple[Any, ...]
    signature: str = ""  # if it is no kernel, but a function that is `Bound` for one

    def read(self) -> bytes | None:
        with suppress(OSError, zlib.error):  # whose checksum tells a damaged file
            return zlib.decompress(self._path().read_bytes())
        return None

    def write(self, code: bytes) -> None:
        """A full disk leaves no part of a file, and a reader never sees one."""
        path = self._path()
        draft = path.with_name(uuid4().hex)
        with suppress(OSError):
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(zlib.compress(code, 1))
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _path(self) -> Path:
        key = hashlib.sha256(f"{self} {_digest(self.module)}".encode()).hexdigest()
        return user_cache_path("snapviz") / f"{self.name}-{key[:20]}"


@cache
def _digest(module: str) -> str:
    """Of the source of `module` and of all that it imports from snapviz, and of what compiles and runs it."""
    files = dependencies(module) | dependencies("snapviz.jit.compiler")
    sources = sorted((name, _source(path)) for name, path in files.items())
    machine = (
        sys.version,
        numba.__version__,
        np.__version__,
        cpu_target.target_context.codegen().magic_tuple(),
    )
    return hashlib.sha256(repr((machine, sources)).encode()).hexdigest()


def dependencies(module: str, root: Path = ROOT) -> dict[str, Path]:
    """Return the file of `module`, and of each module under `root` that it needs, directly or not."""
    found: dict[str, Path] = {}
    package, waiting = module.partition(".")[0], [module]
    while waiting:
        name = waiting.pop()
        if name not in found and name.partition(".")[0] == package and (path := _file(name, root)):
            found[name] = path
            waiting += _imports(name, path)
    return found


def _file(module: str, root: Path) -> Path | None:
    stem = root.joinpath(*module.split("."))
    return next(filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py"))), None)


@cache
def _source(path: Path) -> bytes:
    """Read once, as it is imported once. Or an edit would file old code under the key of the new."""
    return path.read_bytes()


@cache
def _imports(module: str, path: Path) -> tuple[str, ...]:
    """Return every dotted name that the file imports, in any spelling. Some of them are not modules."""
    package = module if path.stem == "__init__" else module.rpartition(".")[0]

    def names(node: ast.AST) -> Iterator[str]:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):  # which cannot hold an import, and are most of the tree
                yield from names(child)

    return tuple(names(ast.parse(_source(path))))
