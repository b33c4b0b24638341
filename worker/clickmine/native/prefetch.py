"""Asking the processor for memory some time before it is read."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from clickmine.native.jit import Array

_TO_READ, _INTO_EVERY_CACHE, _DATA = map(ir.IntType(32), (0, 3, 1))


def prefetch(array: Array, at: int) -> None:
    """Only a hint, so the index may be past the end."""


extending.type_callable(prefetch)(lambda _: lambda array, at: types.none)


@extending.lower_builtin(prefetch, types.Array, types.Integer)  # type: ignore[untyped-decorator]
def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    arguments = [builder.bitcast(builder.gep(data, values[1:]), cgutils.voidptr_t), _TO_READ, _INTO_EVERY_CACHE, _DATA]
    kind = ir.FunctionType(ir.VoidType(), [one.type for one in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)
    return context.get_dummy_value()
