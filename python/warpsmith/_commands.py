"""`run` and `diff`, for a kernel that is in a file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ._case import Case, StrPath, Word
from ._launch import NULL, Argument, Dimensions, Launch, Struct
from ._memory import Pointer, as_array, is_array
from ._program import Settings
from ._results import Result, Run

Paths: TypeAlias = StrPath | Sequence[StrPath]

DEFAULTS = Settings()


def run(
    file: StrPath,
    *,
    args: Sequence[object] = (),
    grid: Dimensions | None = None,
    block: Dimensions | None = None,
    cluster: Dimensions | None = None,
    shared_bytes: int = 0,
    cooperative: bool = False,
    kernel: str | None = None,
    link: Paths = (),
    options: Sequence[str] = (),
    settings: Settings = DEFAULTS,
) -> Run:
    """Runs a `.ll`, `.bc`, `.cu`, `.ptx` or `.cubin` file on copies of the arrays in `args`.

    An array is passed as a pointer, a NumPy scalar by value, `None` as a null pointer, and a tuple as a struct. An
    `int` is 32 bits wide, and so is a `float`. `options` are further words for the command, such as `-mcpu=sm_90`.
    """
    launch = Launch(
        args=_arguments(args),
        grid=grid,
        block=block,
        cluster=cluster,
        shared_bytes=shared_bytes,
        cooperative=cooperative,
        kernel=kernel,
    )
    shown = {position: it for position, it in enumerate(launch.args) if isinstance(it, Pointer)}
    words = [Path(file), *_files("--link", link), *options, *settings.words("run")]
    return Run(Case(Path(file).stem, launch), words, shown)


def diff(
    file: StrPath,
    *,
    compiler: Paths = (),
    ptx: Paths = (),
    against: Paths = (),
    args: Sequence[object] = (),
    grid: Dimensions | None = None,
    block: Dimensions | None = None,
    cluster: Dimensions | None = None,
    shared_bytes: int = 0,
    cooperative: bool = False,
    kernel: str | None = None,
    link: Paths = (),
    options: Sequence[str] = (),
    settings: Settings = DEFAULTS,
) -> Result:
    """Holds each compiler's output, or the given `ptx`, to what `file` allows on these arguments.

    The launch is given as for `run`, and the arrays stay as they are. With no `args`, launches are derived.
    """
    launch = Launch(
        args=_arguments(args),
        grid=grid,
        block=block,
        cluster=cluster,
        shared_bytes=shared_bytes,
        cooperative=cooperative,
        kernel=kernel,
    )
    compilers = [f"--compiler={os.fspath(name)}" for name in _each(compiler)]
    files = [*_files("--ptx", ptx), *_files("--against", against), *_files("--link", link)]
    case = Case(Path(file).stem, launch)
    return Result(case, case.call(["diff", Path(file), *compilers, *files, *options, *settings.words("diff")]))


def _each(paths: Paths) -> Sequence[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else paths


def _files(option: str, paths: Paths) -> Iterator[Word]:
    for path in _each(paths):
        yield from (option, Path(path))


def _arguments(values: Sequence[object]) -> list[Argument]:
    return [_argument(f"arg{position}", value) for position, value in enumerate(values)]


def _argument(name: str, value: object) -> Argument:
    if isinstance(value, tuple):
        return Struct([_member(f"{name}_{position}", member) for position, member in enumerate(value)])
    return _member(name, value)


def _member(name: str, value: object) -> np.generic | Pointer:
    if isinstance(value, np.generic):
        return value
    if is_array(value):
        return Pointer(name, as_array(value))
    if value is None:
        return NULL
    for plain, scalar in ((bool, np.bool_), (int, np.int32), (float, np.float32)):
        if isinstance(value, plain):
            return scalar(value)
    raise TypeError(f"{name} is a {type(value).__name__}, and not an array or a number")
