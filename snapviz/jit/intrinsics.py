"""What numba lacks: counting a word's bits, and handing a NamedTuple to compiled functions by pointer.

Numba passes a tuple by value, seven words for each array in it. With dozens of arrays and a deep tree of
calls, that takes most of the running time, and compiling takes minutes rather than seconds.
"""

from hashlib import sha256
from typing import Any, TypeVar

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    models,
    overload,
    register_model,
)

T = TypeVar("T")
# Options for a function that only compiled code calls.
HELPER: Any = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def by_reference(fields: T) -> T:
    """Return a stand-in whose attributes read the same. It must not outlive the kernel that made it."""
    return fields


class Reference(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.instance_class = dtype, dtype.instance_class
        # Numba compares types by name, and writes it into every symbol, so it is kept short.
        super().__init__(self.instance_class.__name__ + sha256(str(dtype).encode()).hexdigest()[:16])


@register_model(Reference)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: Reference) -> None:
        super().__init__(manager, reference, manager.lookup(reference.dtype).get_value_type().as_pointer())


@intrinsic
def _address(typing_context: Any, fields: Any) -> Any:
    return Reference(fields)(fields), lambda _, builder, __, args: cgutils.alloca_once_value(builder, args[0])


@overload(by_reference, inline="always")  # inlined, so that the tuple lies in the kernel's own frame
def _compiled_by_reference(fields: Any) -> Any:
    def address(fields: Any) -> Any:
        return _address(fields)  # type: ignore[call-arg]

    return address


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:  # type: ignore[override]
        field = reference.dtype[reference.dtype.fields.index(name)]
        return Reference(field) if isinstance(field, types.BaseNamedTuple) else field


@lower_getattr_generic(Reference)
def _read(context: Any, builder: Any, reference: Reference, pointer: Any, name: str) -> Any:
    place = reference.dtype.fields.index(name)
    field, address = reference.dtype[place], cgutils.gep_inbounds(builder, pointer, 0, place)
    if isinstance(field, types.BaseNamedTuple):
        return address
    return impl_ret_borrowed(context, builder, field, builder.load(address))


def popcount(word: np.uint64) -> int:
    return int(word).bit_count()


@intrinsic
def _popcount_instruction(typing_context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@overload(popcount)
def _compiled_popcount(word: Any) -> Any:
    def count(word: Any) -> int:
        return _popcount_instruction(word)  # type: ignore[call-arg]

    return count
