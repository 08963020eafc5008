"""Looks at many bytes in one instruction, in compiled code. LLVM picks each processor's own."""

from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 64
_BYTE, _WORD = ir.IntType(8), ir.IntType(64)


def _load(context: Any, builder: Any, signature: Any, args: Any, as_type: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    address = builder.bitcast(builder.gep(array.data, [args[1]]), as_type.as_pointer())
    return builder.load(address, align=1)


def _places_of(typing_context: Any, data: Any, at: Any, byte: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(_BYTE, LANES)
        one = builder.insert_element(vector(None), args[2], _WORD(0))
        wanted = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), LANES)(None))
        found = builder.icmp_unsigned(
            "==", _load(context, builder, signature, args, vector), wanted
        )
        return builder.bitcast(found, _WORD)

    return types.int64(data, types.intp, types.uint8), generate


def _eight_bytes(typing_context: Any, data: Any, at: Any) -> Any:
    return types.int64(data, types.intp), partial(_load, as_type=_WORD)


def _lowest_bit(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


def _count_bits(typing_context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


count_bits = intrinsic(_count_bits)
places_of = intrinsic(_places_of)  # A bit for each of `LANES` bytes from `at`: is it this byte?
eight_bytes = intrinsic(_eight_bytes)  # From `at`, the first in the lowest bits.
lowest_bit = intrinsic(_lowest_bit)  # Its place, or 64 if no bit is set.
