"""How the simulator's functions are declared for numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba.extending import overload, register_jitable

from harness.workload import draws

Function = TypeVar("Function", bound=Callable[..., Any])


def _jitable(**options: Any) -> Callable[[Function], Function]:
    register = register_jitable(error_model="numpy", **options)
    return cast(Callable[[Function], Function], register)


compiled = _jitable()  # Callable from compiled code. It must not allocate or raise.
inlined = _jitable(forceinline=True)  # The same, for what nearly every task goes through.

for _draw in (draws.key_for, draws.chance, draws.duration_s):
    inlined(_draw)


@overload(draws.float_bits, jit_options={"forceinline": True})
def _float_bits_of_one(numbers):  # type: ignore[no-untyped-def]
    return lambda numbers: np.float64(numbers).view(np.int64)
