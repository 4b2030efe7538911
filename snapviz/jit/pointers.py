"""A function and its first argument behind one pointer, so that a kernel need not know the argument's type.

The pointer leads to the function's address, and the argument follows that.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba import types
from numba.core import cgutils
from numba.core.sigutils import normalize_signature
from numba.extending import NativeValue, intrinsic, lower_builtin, models, register_model, unbox

from snapviz.jit.intrinsics import HELPER, Reference

ROOM = 8192  # bytes, for the address and the argument


class Pointer(types.Callable):
    """The numba type of any object with an `address`. `signature` leaves out the first argument."""

    def __init__(self, signature: str) -> None:
        arguments, result = normalize_signature(signature)
        self.signature = result(*arguments)
        super().__init__(signature)

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return self.signature.replace(recvr=self)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [self.signature], False

    def get_impl_key(self, sig: Any) -> Any:
        return Pointer


register_model(Pointer)(models.OpaqueModel)


@unbox(Pointer)
def _unbox(pointer: Pointer, value: Any, unboxer: Any) -> NativeValue:
    python = unboxer.pyapi
    address = python.object_getattr_string(value, "address")
    native = python.long_as_voidptr(address)
    python.decref(address)
    return NativeValue(native)


@lower_builtin(Pointer, Pointer, types.VarArg(types.Any))
def _call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    result, kinds = signature.return_type, (types.voidptr, *signature.args[1:])
    words = builder.bitcast(args[0], cgutils.voidptr_t.as_pointer())
    first = builder.bitcast(cgutils.gep(builder, words, 1), cgutils.voidptr_t)
    code = builder.bitcast(
        builder.load(words), context.call_conv.get_function_type(result, kinds).as_pointer()
    )
    status, value = context.call_conv.call_function(builder, code, result, kinds, (first, *args[1:]))
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return value


def pointing(function: Callable[..., Any], signature: str) -> Callable[..., None]:
    """Return the source of a kernel that fills `room`. `function` gets its first argument by reference."""

    @intrinsic
    def fill(typing_context: Any, first: Any, room: Any) -> Any:
        rest, callee = Pointer(signature).signature, numba.njit(function, **HELPER)
        compiled: Any = callee.get_compile_result(rest.return_type(Reference(first), *rest.args))

        def lower(context: Any, builder: Any, _: Any, args: Any) -> None:
            context.add_linking_libs([compiled.library])
            code = context.declare_function(builder.module, compiled.fndesc)
            both = cgutils.make_anonymous_struct(builder, [code, _borrowed(context, builder, first, args[0])])
            assert context.get_abi_sizeof(both.type) <= ROOM
            start = context.make_array(room)(context, builder, args[1]).data
            builder.store(both, builder.bitcast(start, both.type.as_pointer()))

        return types.none(first, room), lower

    def point(first: Any, room: Any) -> None:
        fill(first, room)  # type: ignore[call-arg]

    return point


def _borrowed(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Its arrays count no references, since their counters end with the call. Python keeps them alive."""
    if isinstance(kind, types.BaseTuple):
        fields = zip(cast(Any, kind), cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, kind, [_borrowed(context, builder, *it) for it in fields])
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = cgutils.get_null_value(array.meminfo.type)
        return array._getvalue()
    return value
