"""Writes a launch file, with each array in a `.npy` file beside it."""

import dataclasses
import json
import operator
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import SupportsIndex, TypeAlias

import numpy as np

from ._memory import Memory, Pointer, element_type, memories

Dimensions: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_Toml: TypeAlias = "bool | int | str | Sequence[_Toml] | dict[str, _Toml]"

NULL = np.uint64(0)
_POINTER_SIZE = 8


@dataclasses.dataclass
class TensorMap:
    """A tensor map by value. `keys` are those of a launch file, less `memory` and `offset`."""

    base: Pointer
    keys: dict[str, _Toml]


@dataclasses.dataclass
class Struct:
    """Passed by value, and laid out as C would."""

    members: Sequence[np.generic | Pointer]


Argument: TypeAlias = np.generic | Pointer | TensorMap | Struct


@dataclasses.dataclass(kw_only=True)
class Launch:
    """The keys of a launch file. `None` leaves one out."""

    args: Sequence[Argument]
    kernel: str | None = None
    grid: Dimensions | None = None
    block: Dimensions | None = None
    cluster: Dimensions | None = None
    shared_bytes: int = 0
    cooperative: bool = False
    flags: Sequence[str] = ()

    def write(self, path: Path) -> list[Memory]:
        """Gives the memories that it lists."""
        found = memories(_pointers(self.args))
        homes = {pointer: memory for memory in found for pointer in memory.pointers}
        top: dict[str, _Toml | None] = {
            "kernel": self.kernel,
            "grid": _dimensions(self.grid),
            "block": _dimensions(self.block),
            "cluster": _dimensions(self.cluster),
            "shared_bytes": operator.index(self.shared_bytes),
            "cooperative": self.cooperative,
            "flags": list(self.flags),
        }
        tables = [_table({key: value for key, value in top.items() if value})]
        tables += ["[[memory]]\n" + _table(_memory(memory, path.parent)) for memory in found]
        tables += ["[[arg]]\n" + _table(_argument(argument, homes)) for argument in self.args]
        path.write_text("\n".join(tables), encoding="utf-8")
        return found


def _pointers(arguments: Iterable[Argument]) -> Iterator[Pointer]:
    for argument in arguments:
        if isinstance(argument, Pointer):
            yield argument
        elif isinstance(argument, TensorMap):
            yield argument.base
        elif isinstance(argument, Struct):
            yield from _pointers(argument.members)


def _dimensions(sizes: Dimensions | None) -> list[int] | None:
    if sizes is None:
        return None
    return [operator.index(size) for size in (sizes if isinstance(sizes, Sequence) else [sizes])]


def _memory(memory: Memory, folder: Path) -> dict[str, _Toml]:
    keys: dict[str, _Toml] = {"name": memory.name, "type": memory.type}
    if not memory.bytes.any():
        return keys | {"zeros": memory.bytes.size // memory.element_size}
    # NumPy's files know no narrow floats, and `type` says what the bits are.
    kind = memory.type[0] if memory.type[0] in "if" else "u"
    np.save(folder / f"{memory.name}.npy", memory.bytes.view(f"{kind}{memory.element_size}"))
    return keys | {"file": f"{memory.name}.npy"}


def _argument(argument: Argument, homes: dict[Pointer, Memory]) -> dict[str, _Toml]:
    if isinstance(argument, Pointer):
        return {"type": "u64", "value": _address(argument, homes)}
    if isinstance(argument, TensorMap):
        home = homes[argument.base]
        return {"tensor_map": {"memory": home.name, "offset": home.offset(argument.base), **argument.keys}}
    if isinstance(argument, Struct):
        return _struct(argument, homes)
    name, size = element_type(argument.dtype)
    if isinstance(argument, np.integer) and argument.dtype.kind == "i":
        return {"type": name, "value": int(argument)}
    return {"type": name, "value": _bits(argument.tobytes(), size)}


def _struct(struct: Struct, homes: dict[Pointer, Memory]) -> dict[str, _Toml]:
    """As words of its alignment, so that a pointer is one word."""
    types = [NULL.dtype if isinstance(member, Pointer) else member.dtype for member in struct.members]
    layout = np.dtype([("", dtype) for dtype in types], align=True)
    record = np.zeros((), layout)
    record[()] = tuple(NULL if isinstance(member, Pointer) else member for member in struct.members)
    words = _bits(record.tobytes(), layout.alignment)
    for member, (_, offset, *_) in zip(struct.members, (layout.fields or {}).values(), strict=True):
        if isinstance(member, Pointer):
            words[offset // _POINTER_SIZE] = _address(member, homes)
    return {"type": f"u{8 * layout.alignment}", "value": words}


def _address(pointer: Pointer, homes: dict[Pointer, Memory]) -> str:
    home = homes[pointer]
    return f"&{home.name}+{home.offset(pointer)}".removesuffix("+0")


def _bits(data: bytes, size: int) -> list[str]:
    return [hex(word) for word in np.frombuffer(data, f"u{size}").tolist()]


def _table(keys: dict[str, _Toml]) -> str:
    return "".join(f"{key} = {_spell(value)}\n" for key, value in keys.items())


def _spell(value: _Toml) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_spell(item)}" for key, item in value.items()) + " }"
    # TOML reads JSON's strings, integers, booleans and lists.
    return json.dumps(value, ensure_ascii=False)
