"""Checks a Triton kernel, with no GPU."""

import contextlib
import copy
import dataclasses
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from triton import knobs
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import get_ptxas, sm_arch_from_capability
from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.autotuner import Autotuner, Heuristics
from triton.runtime.driver import driver
from triton.runtime.errors import OutOfResources
from triton.runtime.jit import JITFunction

from ._commands import DEFAULTS
from ._compiled import Compiled, store, target_number
from ._launch import NULL, Argument, Launch, TensorMap
from ._memory import Pointer, address, allocation, as_array, is_array
from ._program import CLEAN, FINDING, Settings
from ._results import Result

__all__ = ["Tensor", "check"]

Grid: TypeAlias = Sequence[int] | Callable[[dict[str, Any]], Sequence[int]]

_WARP = 32
# The most that one block may have, in KiB, from the table of compute capabilities in CUDA's programming guide.
_SHARED = {70: 96, 75: 64, 80: 163, 86: 99, 87: 163, 89: 99, 90: 227, 100: 227, 103: 227, 110: 227, 120: 99, 121: 99}
_TENSOR_MEMORY_COLUMNS = {100: 512, 103: 512, 110: 512}
# By the numbers of `tensormap.replace`, which Triton's metadata uses.
_MAP_TYPES = {0: "u8", 1: "u16", 2: "u32", 3: "i32", 4: "u64", 5: "i64", 6: "f16", 7: "f32", 9: "f64", 10: "bf16"}


def check(
    kernel: Any, grid: Grid, /, *args: object, target: str = "sm_90", settings: Settings = DEFAULTS, **kwargs: object
) -> Result:
    """Does what `kernel[grid](*args, **kwargs)` would do on a `target` card, and checks it.

    Triton's PTX is held to its IR, and the machine code of Triton's ptxas to that PTX. If the IR runs to its end, its
    results are written into the arrays. An autotuned kernel is checked under each configuration that fits the target,
    and the result is that of the first that has a finding, else of the first that is inconclusive, else of the first.
    """
    number = target_number(target)
    chosen: Result | None = None
    unfit: Exception | None = None
    for function, options, config in _variants(kernel, args, kwargs, None):
        try:
            compiled = _compile(function, grid, args, options, number)
        except (OutOfResources, CompileTimeAssertionFailure) as error:
            unfit = error
            continue
        compiled.heading = f"with {config}\n" if config else ""
        result = compiled.check(settings)
        if result.status == FINDING:
            return store(result)
        if chosen is None or (chosen.status == CLEAN and result.status != CLEAN):
            chosen = result
    if chosen is None:
        raise unfit or ValueError("the kernel has no configuration")
    return store(chosen)


@dataclasses.dataclass(frozen=True)
class _Dtype:
    """Triton knows a type by its name."""

    name: str
    itemsize: int

    @property
    def is_floating_point(self) -> bool:
        return "float" in self.name

    def __str__(self) -> str:
        return self.name


class Tensor:
    """An array, with the methods that Triton expects of a tensor. A `TensorDescriptor` needs one for a NumPy array."""

    def __init__(self, array: object) -> None:
        self.array = as_array(array)
        self.shape = self.array.shape
        self.dtype = _Dtype(self.array.dtype.name, self.array.itemsize)

    def stride(self) -> tuple[int, ...]:
        """In elements."""
        return tuple(stride // self.array.itemsize for stride in self.array.strides)

    def data_ptr(self) -> int:
        """A number that is aligned as the address on a card would be."""
        return address(self.array) - allocation(self.array)


def _variants(
    kernel: Any, args: Sequence[object], kwargs: dict[str, object], config: object
) -> Iterator[tuple[Any, dict[str, object], object]]:
    """Each way in which the wrappers of a kernel may call it: the function, its keywords, and the configuration."""
    named = dict(zip(getattr(kernel, "arg_names", ()), args, strict=False))
    if isinstance(kernel, Autotuner):
        tuner = copy.copy(kernel)
        tuner.nargs = named
        for each in tuner.prune_configs(kwargs) if len(tuner.configs) > 1 else tuner.configs:
            if both := kwargs.keys() & each.kwargs.keys():
                raise ValueError(f"the autotuner chooses {', '.join(sorted(both))}; to set it, check `kernel.fn`")
            if each.pre_hook is not None:
                each.pre_hook(named | kwargs | each.all_kwargs())
            yield from _variants(kernel.fn, args, kwargs | each.all_kwargs(), each)
    elif isinstance(kernel, Heuristics):
        for name, heuristic in kernel.values.items():
            kwargs = kwargs | {name: heuristic(named | kwargs)}
        yield from _variants(kernel.fn, args, kwargs, config)
    elif isinstance(kernel, JITFunction):
        yield kernel, kwargs, config
    else:
        raise TypeError(f"expected a @triton.jit kernel, with TRITON_INTERPRET unset, and got {kernel!r}")


@dataclasses.dataclass
class _Card:
    """As much of a driver as Triton asks for while it compiles."""

    number: int

    def get_current_target(self) -> Any:
        return GPUTarget("cuda", self.number, _WARP)

    def get_current_device(self) -> str:
        """Triton keeps a kernel's code by this key, so no real card gets ours."""
        return f"warpsmith sm_{self.number}"

    def get_current_stream(self, device: str) -> None:
        return None


@contextlib.contextmanager
def _on(card: _Card) -> Iterator[None]:
    # The property `active` would look for a real card.
    previous = driver._active
    driver.set_active(card)
    try:
        yield
    finally:
        driver.set_active(previous)


def _for_triton(value: object) -> object:
    if isinstance(value, tuple):
        members = [_for_triton(member) for member in value]
        # A named tuple keeps its type.
        return getattr(value, "_make", tuple)(members)
    if isinstance(value, np.generic):
        return value.item()
    return Tensor(value) if is_array(value) else value


def _compile(function: Any, grid: Grid, args: Sequence[object], kwargs: dict[str, object], number: int) -> Compiled:
    """Triton's own launcher specialises and compiles, and stops short of the launch."""
    with _on(_Card(number)):
        keywords = {name: _for_triton(value) for name, value in kwargs.items()}
        kernel = function.run(*map(_for_triton, args), grid=None, warmup=True, **keywords)
    metadata = kernel.metadata
    _check_resources(metadata, number)

    bound = function.signature.bind(*args, **{name: kwargs[name] for name in kwargs.keys() & function.arg_names})
    bound.apply_defaults()
    sizes = grid(dict(bound.arguments)) if callable(grid) else grid
    blocks = [sizes[0] * metadata.num_ctas, *sizes[1:]]
    maps = iter(getattr(metadata, "tensordesc_meta", None) or ())
    arguments: list[Argument] = []
    for name, kind in kernel.src.signature.items():
        arguments += _arguments(name, kind, bound.arguments[name], maps)
    for name, size in (("global", metadata.global_scratch_size), ("profile", metadata.profile_scratch_size)):
        scratch = np.zeros(int(np.prod(blocks)) * size, np.uint8)
        arguments.append(Pointer(f"triton_{name}_scratch", scratch) if size else NULL)

    launch = Launch(
        args=arguments,
        grid=blocks,
        block=_WARP * metadata.num_warps,
        cluster=metadata.num_ctas if metadata.num_ctas > 1 else None,
        shared_bytes=metadata.shared,
        cooperative=metadata.launch_cooperative_grid,
        flags=[f"-mcpu={sm_arch_from_capability(number)}", "-nvptx-short-ptr"],
    )
    fusion = ["--fuse"] if metadata.enable_fp_fusion else []
    back_end = shlex.join([sys.executable, "-m", "warpsmith.triton_llc", str(number), *fusion])
    return Compiled(
        name=function.__name__,
        ir=kernel.asm["llir"],
        ptx=kernel.asm["ptx"],
        launch=launch,
        compiler=back_end + " {in} {out}",
        ptxas=_ptxas(metadata, number),
    )


def _check_resources(metadata: Any, number: int) -> None:
    """As Triton does when it loads a kernel."""
    if number in _SHARED and metadata.shared > 1024 * _SHARED[number]:
        raise OutOfResources(metadata.shared, 1024 * _SHARED[number], "shared memory")
    if number in _TENSOR_MEMORY_COLUMNS and (metadata.tmem_size or 0) > _TENSOR_MEMORY_COLUMNS[number]:
        raise OutOfResources(metadata.tmem_size, _TENSOR_MEMORY_COLUMNS[number], "tensor memory")


def _ptxas(metadata: Any, number: int) -> str:
    """Triton's own, with those of its flags that change the code."""
    words = [get_ptxas(number).path, "--regAllocOptLevel=2"]
    words += [] if metadata.enable_fp_fusion else ["--fmad=false"]
    words += ["--opt-level=0"] if knobs.nvidia.disable_ptxas_opt else []
    return " ".join([*words, *(metadata.ptx_options or "").split()])


def _arguments(name: str, kind: Any, value: Any, maps: Iterator[dict[str, Any]]) -> Iterator[Argument]:
    """The parameters of the PTX that one of the kernel's becomes. `kind` is its entry in Triton's signature."""
    if isinstance(kind, tuple):
        for position, (member_kind, member) in enumerate(zip(kind, value, strict=True)):
            yield from _arguments(f"{name}_{position}", member_kind, member, maps)
    elif kind.startswith("tensordesc"):
        yield from _descriptor(name, value, next(maps, None))
    elif kind.startswith("*"):
        yield _pointer(name, value)
    elif kind != "constexpr":
        yield _scalar(kind, value)


def _pointer(name: str, value: object) -> Pointer:
    return Pointer(name, value.array if isinstance(value, Tensor) else as_array(value))


def _scalar(kind: str, value: Any) -> np.generic:
    if kind in ("i1", "u1"):
        return np.bool_(value)
    if kind == "bf16":
        # The launcher cuts a float short.
        return np.uint16(np.float32(value).view(np.uint32) >> 16)
    scalar: np.generic = np.array([value]).astype(f"{kind[0]}{int(kind.lstrip('fpiu')) // 8}")[0]
    return scalar


def _descriptor(name: str, descriptor: Any, layout: dict[str, Any] | None) -> Iterator[Argument]:
    """A tensor map, or with no `layout` its parts, and then the shape and the strides."""
    base = _pointer(name, descriptor.base)
    shape = [int(size) for size in descriptor.shape]
    strides = [int(stride) for stride in descriptor.strides]
    if layout is None:
        yield base
        yield from map(np.int64, shape + strides)
        yield from map(np.bool_, (descriptor.padding == "nan", descriptor.round_f32_to_tf32))
    elif layout["elem_type"] not in _MAP_TYPES or layout.get("is_im2col"):
        raise NotImplementedError(f"{name}: a launch cannot have a tensor map for im2col, or of padded fp4")
    else:
        yield TensorMap(
            base,
            {
                "type": "tf32" if descriptor.round_f32_to_tf32 else _MAP_TYPES[layout["elem_type"]],
                "shape": shape[::-1],
                "strides": [stride * layout["elem_size"] for stride in strides[-2::-1]],
                "box": layout["block_size"][::-1],
                "swizzle": (0, 32, 64, 128)[layout["swizzle"]],
                "fill": descriptor.padding,
            },
        )
    yield from map(np.int32, shape)
    yield from map(np.int64, strides)
