"""How the simulator's state is declared.

All state is in NumPy records: a `RunState` and an array of `Job`. Compiled code gets a record as a
pointer and counts no references to it, which costs far less than any of numba's own containers.
The classes that describe the records exist only to give them their fields and types.
"""

from functools import cache
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

Flag = Annotated[int, "u1"]
Short = Annotated[int, "i2"]
Index = Annotated[int, "i4"]
Key = Annotated[Any, "u8"]
Single = Annotated[float, "f4"]
# numba lets an index count from the end, at a cost, unless it can see that it is not negative.
Place = Annotated[int, "u4"]
PLACES = 2**32 - 1  # `index & PLACES` shows it that.


@cache
def record_type(source: type) -> np.dtype[Any]:
    """`Annotated[list[Item], n]` is a row of n items within the record."""
    hints = get_type_hints(source, include_extras=True)
    return np.dtype([(name, *_field(hint)) for name, hint in hints.items()], align=True)


def _field(hint: Any) -> tuple[Any, ...]:
    if get_origin(hint) is not Annotated:
        return ({int: "i8", float: "f8"}.get(hint) or record_type(hint),)
    base, detail = get_args(hint)
    if isinstance(detail, str):
        return (detail,)
    return _field(get_args(base)[0])[0], (detail,)
