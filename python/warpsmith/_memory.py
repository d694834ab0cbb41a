"""Lays arrays out as the memories of a launch, and reads them back."""

import ctypes
import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from . import _dlpack

# Of an allocation on a card, and of a memory in a launch.
ALIGNMENT = 256

_NARROW_FLOATS = {"bfloat16": "bf16", "float8_e4m3fn": "e4m3", "float8_e5m2": "e5m2"}


def is_array(value: object) -> bool:
    """Whether `as_array` takes it."""
    return hasattr(value, "__dlpack__")


def as_array(value: object) -> NDArray[Any]:
    """An array that shares the memory of `value`."""
    array = value if isinstance(value, np.ndarray) else _dlpack.view(value)
    if array.dtype.hasobject or not array.dtype.isnative:
        raise TypeError(f"a kernel cannot read elements of type {array.dtype}")
    return array


def element_type(dtype: np.dtype[Any]) -> tuple[str, int]:
    """What a launch file calls the elements of `dtype`, and their size. What it has no name for is bytes."""
    if dtype.name in _NARROW_FLOATS:
        return _NARROW_FLOATS[dtype.name], dtype.itemsize
    kind = {"i": "i", "u": "u", "f": "f", "c": "f", "m": "i", "M": "i"}.get(dtype.kind)
    size = dtype.itemsize // 2 if dtype.kind == "c" else dtype.itemsize
    return (f"{kind}{8 * size}", size) if kind and dtype.isbuiltin != 2 and size <= 8 else ("u8", 1)


def address(array: NDArray[Any]) -> int:
    """Of its first element."""
    return int(array.ctypes.data)


def allocation(array: NDArray[Any]) -> int:
    """The address of the array that `array` is a view of. On a card, that one would be aligned."""
    root, owner = array, array.base
    while owner is not None:
        root = owner if isinstance(owner, np.ndarray) else root
        owner = getattr(owner, "base", None)
    return int(byte_bounds(root)[0])


@dataclasses.dataclass(eq=False)
class Pointer:
    """An argument that points at the first element of `array`."""

    name: str
    array: NDArray[Any]

    def span(self) -> tuple[int, int]:
        """From its lowest byte to its highest, with as much before them as keeps its alignment."""
        low, high = byte_bounds(self.array) if self.array.size else (address(self.array),) * 2
        return low - (low - allocation(self.array)) % ALIGNMENT, high


class Memory:
    """The bytes of the arrays that overlap. It has the name of the first."""

    def __init__(self, pointers: list[Pointer]) -> None:
        self.pointers = pointers
        self.name = pointers[0].name
        self.start = min(pointer.span()[0] for pointer in pointers)
        size = max(pointer.span()[1] for pointer in pointers) - self.start
        self.bytes = np.frombuffer(memoryview((ctypes.c_uint8 * size).from_address(self.start)), np.uint8)
        types = {element_type(pointer.array.dtype) for pointer in pointers}
        self.type, self.element_size = types.pop()
        if types or any(offset % self.element_size for offset in [size, *map(self.offset, pointers)]):
            self.type, self.element_size = "u8", 1

    def offset(self, pointer: Pointer) -> int:
        """In bytes."""
        return address(pointer.array) - self.start

    def view(self, pointer: Pointer, contents: NDArray[np.uint8]) -> NDArray[Any]:
        """What the array of `pointer` would be, if this memory held `contents`."""
        array = pointer.array
        return np.ndarray(array.shape, array.dtype, contents, self.offset(pointer), array.strides)

    def touched(self, pointer: Pointer, marks: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For each element of `pointer`, whether one of its bytes is marked."""
        array = pointer.array
        shape = (*array.shape, array.itemsize)
        return np.asarray(np.ndarray(shape, bool, marks, self.offset(pointer), (*array.strides, 1)).any(axis=-1))

    def check_writable(self, contents: NDArray[np.uint8]) -> None:
        """Raises if `contents` differ where only read-only arrays lie."""
        changed = contents != self.bytes
        for pointer in self.pointers:
            if pointer.array.flags.writeable:
                low, high = pointer.span()
                changed[low - self.start : high - self.start] = False
        if changed.any():
            names = ", ".join(pointer.name for pointer in self.pointers if not pointer.array.flags.writeable)
            raise ValueError(f"the kernel wrote to a read-only array: {names}")

    def store(self, contents: NDArray[np.uint8]) -> None:
        """Changes the arrays themselves. Bytes that stay are not written, since they may be read-only."""
        changed = contents != self.bytes
        self.bytes[changed] = contents[changed]


def memories(pointers: Iterable[Pointer]) -> list[Memory]:
    """In the order of their first pointers."""
    order = {pointer: position for position, pointer in enumerate(pointers)}
    groups: list[list[Pointer]] = []
    end = 0
    for pointer in sorted(order, key=Pointer.span):
        low, high = pointer.span()
        if low >= end:
            groups.append([])
        groups[-1].append(pointer)
        end = max(end, high)
    found = [Memory(sorted(group, key=order.__getitem__)) for group in groups]
    return sorted(found, key=lambda memory: order[memory.pointers[0]])
