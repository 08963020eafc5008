"""Compiles a function with numba into object code that needs nothing of numba to run."""

from collections.abc import Callable, Sequence
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.extending import register_jitable

from harness.engines.machine_code import ENTRY, Kind, this_machine

# Each array comes as its address and its shape, since the entry is a C function.
_ENTRY_SOURCE = """
def entry(results, {parameters}):
    try:
        returned = function({arguments})
    except Exception:
        return 1
    {storing}
    return 0
"""
# These report an exception or free an array. The entry catches the first, and owns no array.
_NEVER_USED = ("numba_", "NRT_MemInfo_call_dtor", "NRT_Free", "Py")


def compile_function(function: Callable[..., Any], kinds: Sequence[Kind], results: int) -> bytes:
    entry = _entry(function, kinds, results)
    module = llvm.parse_assembly(entry.inspect_llvm())
    module.get_function(entry.native_name).name = ENTRY
    stubs = [
        stub.format(each.name)
        for symbols, stub in (
            (module.functions, "define void @{}() {{ unreachable }}"),
            (module.global_variables, "@{} = global i8 0"),
        )
        for each in symbols
        if each.is_declaration and each.name.startswith(_NEVER_USED)
    ]
    module.link_in(llvm.parse_assembly("\n".join(stubs)))
    if any(each.is_declaration and each.name.startswith("NRT_") for each in module.functions):
        raise TypeError(f"{function.__name__} allocates memory, which needs numba at run time")
    for each in module.functions:
        if not (each.is_declaration or each.name == ENTRY):
            each.linkage = "internal"
    code: bytes = this_machine().emit_object(module)
    return code


def _entry(function: Callable[..., Any], kinds: Sequence[Kind], results: int) -> Any:
    parameters: dict[str, Any] = {}
    arguments = []
    for place, (item, dimensions) in enumerate(kinds):
        name, its_type = f"argument{place}", numba.from_dtype(item)
        shape = [f"{name}_size{axis}" for axis in range(dimensions)]
        parameters[name] = numba.types.CPointer(its_type) if shape else its_type
        parameters |= dict.fromkeys(shape, numba.intp)
        arguments.append(f"carray({name}, ({', '.join(shape)},))" if shape else name)
    source = _ENTRY_SOURCE.format(
        parameters=", ".join(parameters),
        arguments=", ".join(arguments),
        storing="; ".join(f"results[{place}] = returned[{place}]" for place in range(results)),
    )
    jitable = register_jitable(error_model="numpy", forceinline=True)(function)
    scope = {"function": jitable, "carray": numba.carray}
    exec(source, scope)
    signature = numba.int32(numba.types.CPointer(numba.float64), *parameters.values())
    return numba.cfunc(signature, error_model="numpy")(scope["entry"])
