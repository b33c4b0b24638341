"""Machine instructions that Numba has no name for. Each has a plain twin, for when the JIT is off."""

from typing import Any

import numba
import numpy as np

from clickmine.jit import Array


def popcount(bits: int) -> int:
    return (int(bits) % (1 << 64)).bit_count()


def trailing_zeros(bits: int) -> int:
    return (int(bits) & -int(bits)).bit_length() - 1 if bits else 64


def load_word(data: Array, at: int) -> int:
    """Eight bytes from any place in an array of bytes."""
    return int.from_bytes(data[at : at + 8].tobytes(), "little", signed=True)


def store_word(data: Array, at: int, word: int) -> None:
    data[at : at + 8] = np.frombuffer(word.to_bytes(8, "little", signed=True), np.uint8)


def _word_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    start = builder.gep(context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]])
    return builder.bitcast(start, context.get_value_type(numba.int64).as_pointer())


@numba.extending.lower_builtin(popcount, numba.int64)  # type: ignore[untyped-decorator]
def _lower_popcount(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


@numba.extending.lower_builtin(trailing_zeros, numba.int64)  # type: ignore[untyped-decorator]
def _lower_trailing_zeros(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))


@numba.extending.lower_builtin(load_word, numba.types.Array, numba.int64)  # type: ignore[untyped-decorator]
def _lower_load_word(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_word_pointer(context, builder, signature, arguments), align=1)


@numba.extending.lower_builtin(store_word, numba.types.Array, numba.int64, numba.int64)  # type: ignore[untyped-decorator]
def _lower_store_word(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _word_pointer(context, builder, signature, arguments), align=1)
    return context.get_dummy_value()


numba.extending.type_callable(popcount)(lambda _: lambda bits: numba.int64)
numba.extending.type_callable(trailing_zeros)(lambda _: lambda bits: numba.int64)
numba.extending.type_callable(load_word)(lambda _: lambda data, at: numba.int64)
numba.extending.type_callable(store_word)(lambda _: lambda data, at, word: numba.none)
