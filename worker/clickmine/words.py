"""Working a machine word at a time. A plain function says what each instruction does; kernels use the instruction."""

from typing import Any

import numba
import numpy as np
from numba.core import cgutils

from clickmine.jit import Array, device

SPARE = bytes(8)  # follows text that is read or written a word at a time
_IR = cgutils.ir
_WORD = _IR.IntType(64)
_MIX = 0x2545F4914F6CDD1D


def popcount(bits: int) -> int:
    return (int(bits) % (1 << 64)).bit_count()


def trailing_zeros(bits: int) -> int:
    return (int(bits) & -int(bits)).bit_length() - 1 if bits else 64


def reversed_bytes(word: int) -> int:
    return int.from_bytes(int(word).to_bytes(8, "little", signed=True), "big", signed=True)


def product(one: int, other: int) -> int:
    """Wraps around at 64 bits."""
    return (int(one) * int(other) + (1 << 63)) % (1 << 64) - (1 << 63)


def load_word(data: Array, at: int) -> int:
    """Eight bytes from any place in an array of bytes."""
    return int.from_bytes(data[at : at + 8].tobytes(), "little", signed=True)


def store_word(data: Array, at: int, word: int) -> None:
    data[at : at + 8] = np.frombuffer(word.to_bytes(8, "little", signed=True), np.uint8)


def masked_sum(numbers: Array, at: int, bits: int) -> int:
    """Of those among 64 numbers whose bits are set."""
    return sum(int(numbers[at + bit]) for bit in range(64) if int(bits) >> bit & 1)


def prefetch(array: Array, at: int) -> None:
    """Start to load an entry into the cache. The index may be out of range."""


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, entries: int, kind: Any) -> Any:
    """To some entries of the first argument, from the second on."""
    array, at = context.make_array(signature.args[0])(context, builder, arguments[0]), arguments[1]
    for index in (at, builder.add(at, at.type(entries - 1))) if context.enable_boundscheck else ():
        cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), kind.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = _IR.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@numba.extending.lower_builtin(popcount, numba.int64)  # type: ignore[untyped-decorator]
def _lower_popcount(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


@numba.extending.lower_builtin(trailing_zeros, numba.int64)  # type: ignore[untyped-decorator]
def _lower_trailing_zeros(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))


@numba.extending.lower_builtin(reversed_bytes, numba.int64)  # type: ignore[untyped-decorator]
def _lower_reversed_bytes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bswap(arguments[0])


@numba.extending.lower_builtin(product, numba.int64, numba.int64)  # type: ignore[untyped-decorator]
def _lower_product(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.mul(*arguments)


@numba.extending.lower_builtin(load_word, numba.types.Array, numba.int64)  # type: ignore[untyped-decorator]
def _lower_load_word(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_pointer(context, builder, signature, arguments, 8, _WORD), align=1)


@numba.extending.lower_builtin(store_word, numba.types.Array, numba.int64, numba.int64)  # type: ignore[untyped-decorator]
def _lower_store_word(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _pointer(context, builder, signature, arguments, 8, _WORD), align=1)
    return context.get_dummy_value()


@numba.extending.lower_builtin(prefetch, numba.types.Array, numba.types.Integer)  # type: ignore[untyped-decorator]
def _lower_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    address = builder.bitcast(builder.gep(array.data, [arguments[1]]), cgutils.voidptr_t)
    to_read_data_soon = list(map(cgutils.int32_t, (0, 3, 1)))
    _call(builder, "llvm.prefetch.p0", _IR.VoidType(), address, *to_read_data_soon)
    return context.get_dummy_value()


@numba.extending.lower_builtin(masked_sum, numba.types.Array, numba.int64, numba.int64)  # type: ignore[untyped-decorator]
def _lower_masked_sum(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = _IR.VectorType(_WORD, 64)
    numbers = builder.load(_pointer(context, builder, signature, arguments, 64, vector), align=8)
    chosen = builder.select(builder.bitcast(arguments[2], _IR.VectorType(_IR.IntType(1), 64)), numbers, vector(None))
    return _call(builder, "llvm.vector.reduce.add.v64i64", _WORD, chosen)


numba.extending.type_callable(masked_sum)(lambda _: lambda numbers, at, bits: numba.int64)
numba.extending.type_callable(prefetch)(lambda _: lambda array, at: numba.none)
numba.extending.type_callable(popcount)(lambda _: lambda bits: numba.int64)
numba.extending.type_callable(trailing_zeros)(lambda _: lambda bits: numba.int64)
numba.extending.type_callable(reversed_bytes)(lambda _: lambda word: numba.int64)
numba.extending.type_callable(product)(lambda _: lambda one, other: numba.int64)
numba.extending.type_callable(load_word)(lambda _: lambda data, at: numba.int64)
numba.extending.type_callable(store_word)(lambda _: lambda data, at, word: numba.none)


@device
def leading_bytes(data: Array, at: int, count: int) -> int:
    """Up to eight."""
    return int(load_word(data, at) & ~(np.int64(-1) << (4 * min(count, 8)) << (4 * min(count, 8))))


@device
def digest_of(data: Array, at: int, length: int, seed: int) -> int:
    """31 bits."""
    for offset in range(0, length, 8):
        seed = product(seed ^ leading_bytes(data, at + offset, length - offset), _MIX)
        seed ^= seed >> 32
    return product(seed, _MIX) >> 32 & 0x7FFFFFFF


@device
def same_bytes(one: Array, one_at: int, other: Array, other_at: int, length: int) -> bool:
    differing = 0
    for offset in range(0, length, 8):
        left = length - offset
        differing |= leading_bytes(one, one_at + offset, left) ^ leading_bytes(other, other_at + offset, left)
    return differing == 0


@device
def copy_bytes(out: Array, at: int, source: Array, start: int, end: int) -> int:
    """Returns where the copy ends."""
    for offset in range(0, end - start, 8):
        store_word(out, at + offset, load_word(source, start + offset))
    return at + end - start
