"""Checks a Numba kernel, with no GPU."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np
from numba.cuda import compiler, dispatcher, types
from numba.cuda.core.compiler_lock import global_compiler_lock
from numba.cuda.cudadrv import nvvm
from numba.cuda.np.numpy_support import as_dtype
from numba.cuda.typing.typeof import Purpose, typeof

from ._commands import DEFAULTS
from ._compiled import Compiled, store, target_number
from ._launch import NULL, Argument, Dimensions, Launch
from ._memory import Pointer, as_array, is_array
from ._program import Settings
from ._results import Result

__all__ = ["check"]

# What Numba's `fastmath` tells libNVVM, as llc spells it.
_FAST_MATH = ("-denormal-fp-math-f32=preserve-sign", "-nvptx-prec-divf32=0", "-nvptx-prec-sqrtf32=0")


def check(
    kernel: Any,
    grid: Dimensions,
    block: Dimensions,
    /,
    *args: object,
    shared_bytes: int = 0,
    target: str = "sm_90",
    settings: Settings = DEFAULTS,
) -> Result:
    """Does what `kernel[grid, block, 0, shared_bytes](*args)` would do on a `target` card, and checks it.

    libNVVM's PTX is held to Numba's IR, and where ptxas is installed, its machine code to that PTX. If the IR runs to
    its end, its results are written into the arrays.
    """
    if not isinstance(kernel, dispatcher.CUDADispatcher):
        raise TypeError(f"expected a @numba.cuda.jit kernel, with its simulator off, and got {kernel!r}")
    number = target_number(target)
    values = [as_array(value) if is_array(value) else value for value in args]
    kinds = tuple(typeof(value, Purpose.argument) for value in values)
    library = _lower(kernel, kinds, number)
    ptx = nvvm.compile_ir(library.llvm_strs, arch=f"compute_{number}", **library._nvvm_options)

    # Numba defines some atomics only as it hands the text over.
    ir, *others = map(nvvm.llvm_replace, library.llvm_strs)
    libraries: dict[str, str | bytes] = {f"device-{position}.ll": text for position, text in enumerate(others)}
    if any("__nv_" in text for text in library.llvm_strs):
        libraries["libdevice.bc"] = nvvm.LibDevice().get()
    arguments: list[Argument] = []
    for name, kind, value in zip(kernel.py_func.__code__.co_varnames, kinds, values, strict=False):
        arguments += _arguments(name, kind, value)
    launch = Launch(
        args=arguments,
        grid=grid,
        block=block,
        shared_bytes=shared_bytes,
        cooperative=library.use_cooperative,
        flags=[f"-mcpu=sm_{number}", *(_FAST_MATH if kernel.targetoptions.get("fastmath") else ())],
    )
    compiled = Compiled(
        name=kernel.py_func.__name__,
        ir=ir,
        ptx=ptx.decode().rstrip("\0"),
        launch=launch,
        compiler="nvvm",
        libraries=libraries,
    )
    return store(compiled.check(settings))


def _lower(kernel: Any, kinds: tuple[Any, ...], number: int) -> Any:
    """Numba's library of the kernel's IR, with line numbers."""
    capability = divmod(number, 10)
    options = {name: kernel.targetoptions.get(name) for name in ("fastmath", "opt", "launch_bounds")}
    # Numba asks the card when it compiles a device function that the kernel calls.
    card = SimpleNamespace(compute_capability=capability)
    with global_compiler_lock, mock.patch.object(dispatcher, "get_current_device", return_value=card):
        library, _ = compiler._compile_pyfunc_with_fixup(
            kernel.py_func, kinds, device=False, abi="numba", cc=capability, debug=False, lineinfo=True, **options
        )
    return library


def _arguments(name: str, kind: Any, value: Any) -> Iterator[Argument]:
    """The parameters of the PTX that one of the kernel's becomes. `kind` is its Numba type."""
    if isinstance(kind, types.Array):
        # The first two are for Numba's own bookkeeping on the host.
        yield from (NULL, NULL, np.int64(value.size), np.int64(value.itemsize), Pointer(name, value))
        yield from map(np.int64, value.shape + value.strides)
    elif isinstance(kind, types.BaseTuple):
        for position, (member_kind, member) in enumerate(zip(kind, value, strict=True)):
            yield from _arguments(f"{name}_{position}", member_kind, member)
    elif isinstance(kind, types.Record):
        yield Pointer(name, np.frombuffer(value, value.dtype))
    elif isinstance(kind, types.EnumMember):
        yield from _arguments(name, kind.dtype, value.value)
    elif isinstance(kind, types.Complex):
        yield from map(as_dtype(kind.underlying_float).type, (value.real, value.imag))
    elif isinstance(kind, types.Number | types.Boolean | types.NPDatetime | types.NPTimedelta):
        yield np.array([value], as_dtype(kind))[0]
    else:
        raise TypeError(f"{name} has the type {kind}, which a launch cannot pass")
