"""Where compiled code is kept.

Numba itself only notices changes to a kernel's own file, and would go on running old helpers.
"""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import numba
from platformdirs import user_cache_path

ROOT = Path(__file__).parents[2]  # the folder that holds the package


@cache
def cache_folder(module: str) -> Path:
    """Name the folder after the source of `module` and of all that it imports from snapviz."""
    sources = sorted((name, path.read_bytes()) for name, path in dependencies(module).items())
    digest = hashlib.sha256(repr((ROOT, numba.__version__, sources)).encode())
    return user_cache_path("snapviz") / digest.hexdigest()[:16]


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

    return tuple(names(ast.parse(path.read_bytes())))
