"""The process that compiles: it reads lists of variants, and writes code or an error for each variant.

Numba optimises each helper and makes machine code of it, and then again within every function above it.
Nothing runs in this process, so helpers are left as they are until a kernel links them. That halves the time.
"""

import gc
import os
import pickle
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from typing import Any

import numba
from numba.core import codegen, serialize

from snapviz.jit.cache import Variant
from snapviz.jit.pointers import pointing


class _Library(codegen.JITCodeLibrary):
    _deferred = False

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        if not any(function.name.startswith("_ZN7cpython") for function in self._final_module.functions):
            self._finalized = self._deferred = True  # Python cannot call it, so it is a helper
            return
        needed: dict[Any, None] = {}

        def visit(caller: Any) -> None:
            for library in caller._linking_libraries:
                if library not in needed:
                    if library._deferred:
                        visit(library)
                    needed[library] = None

        visit(self)
        self._linking_libraries = list(reversed(needed))  # callers first: the linker drops what nothing calls
        super().finalize()


def compile_variant(variant: Variant) -> bytes:
    named = getattr(import_module(variant.module), variant.name)
    options: Any = {"error_model": "numpy", "no_cfunc_wrapper": True, "nogil": True}
    function = pointing(named, variant.signature) if variant.signature else named.plain
    dispatcher = numba.njit(function, **options)
    dispatcher.compile(variant.types)
    return serialize.dumps(dispatcher.overloads[variant.types]._reduce())


def _reply(variant: Variant) -> bytes | str:
    try:
        if (code := variant.read()) is None:
            variant.write(code := compile_variant(variant))
        return code
    except Exception:
        return traceback.format_exc()


def main(niceness: int) -> None:
    if hasattr(os, "nice"):
        os.nice(niceness)
    gc.disable()  # compiling makes millions of objects, and frees few
    patched: Any = codegen.JITCPUCodegen
    patched._library_class, patched.set_env = _Library, lambda *_: None
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        for reply in map(_reply, pickle.load(sys.stdin.buffer)):
            with suppress(OSError):  # whoever ordered it may be gone
                pickle.dump(reply, replies)
                replies.flush()
    os._exit(0)  # without freeing them one by one


if __name__ == "__main__":
    main(int(sys.argv[1]))
