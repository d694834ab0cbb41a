"""What the program answered. Every verdict is the program's own."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._case import Case, Report, StrPath, Word
from ._memory import Pointer
from ._program import CLEAN


class CheckFailed(AssertionError):
    """A kernel was not shown to be right. The message is the report."""


class _Outcome:
    """It prints as the program does, and is true if nothing is wrong."""

    def __init__(self, case: Case, report: Report, commands: Sequence[Sequence[Word]] = ()) -> None:
        self._case = case
        self._report = report
        self._commands = commands

    @property
    def json(self) -> dict[str, Any]:
        """All that the program printed for `--json`."""
        return self._report.json

    @property
    def status(self) -> int:
        """The program's exit code: 0 if nothing is wrong, 1 for a finding, and 3 if it is inconclusive."""
        return self._report.status

    def require(self) -> None:
        """Raises `CheckFailed` with the report, unless nothing is wrong."""
        __tracebackhide__ = True
        if not self:
            raise CheckFailed(str(self))

    def save(self, folder: StrPath) -> Path:
        """Writes the program, the launch, the inputs and `report.txt` in a new or empty folder, and gives its path."""
        self._case.save(Path(folder), self._report._replace(text=f"{self}\n"), self._commands)
        return Path(folder)

    def __bool__(self) -> bool:
        return self.status == CLEAN

    def __str__(self) -> str:
        return self._report.text.rstrip("\n")

    def __repr__(self) -> str:
        return str(self)


class Run(_Outcome):
    """What one run of a kernel left."""

    buffers: dict[int, NDArray[Any]]
    """By position, what each array among the arguments holds afterwards. After a fault, that is how far it got."""
    undefined: dict[int, NDArray[np.bool_]]
    """For the same arrays, which elements are poison or undefined."""

    def __init__(self, case: Case, words: Sequence[Word], shown: Mapping[int, Pointer]) -> None:
        super().__init__(case, case.call(["run", *words], f"--save-buffers={case.scratch / 'after'}"))
        files = self.json.pop("files")
        self._contents = {
            it: np.load(files[it.name]["path"]).view(np.uint8) for it in case.memories if it.name in files
        }
        self.buffers = {}
        self.undefined = {}
        for memory, contents in self._contents.items():
            marks = np.zeros(contents.size, bool)
            for start, end in files[memory.name]["undefined"]:
                marks[start:end] = True
            for position, pointer in shown.items():
                if pointer in memory.pointers:
                    self.buffers[position] = memory.view(pointer, contents)
                    self.undefined[position] = memory.touched(pointer, marks)

    @property
    def end(self) -> str:
        """`finished`, `not-modelled`, `beyond-limit`, or the kind of fault."""
        return str(self.json["end"])

    @property
    def printed(self) -> str:
        """What the kernel printed."""
        return str(self.json["printed"])

    def store(self) -> None:
        """Writes the results into the arrays that were given."""
        for memory, contents in self._contents.items():
            memory.check_writable(contents)
        for memory, contents in self._contents.items():
            memory.store(contents)


class Result(_Outcome):
    """The verdict on a kernel under one compiler or several."""

    run: Run | None
    """For a Triton or Numba kernel, the run of the IR whose results went into the arrays."""

    def __init__(
        self, case: Case, report: Report, run: Run | None = None, commands: Sequence[Sequence[Word]] = ()
    ) -> None:
        super().__init__(case, report, commands)
        self.run = run

    @property
    def verdict(self) -> str:
        """`agree`, `miscompile`, `undefined-behaviour` and so on. Of several compilers, the gravest."""
        return str(self.json["verdict"])

    @property
    def compared(self) -> float:
        """The share of the bits written that were held to a value or a bound."""
        return float(self.json["compared"])

    @property
    def results(self) -> list[dict[str, Any]]:
        """The JSON of each compiler."""
        return list(self.json["results"])

    @property
    def status(self) -> int:
        """The exit code of `diff`, or where that is 0, of the run. A kernel that traps has no results."""
        return self._report.status or (CLEAN if self.run is None else self.run.status)

    def __str__(self) -> str:
        only_run_failed = self.status != self._report.status
        return super().__str__() + (f"\n{self.run}" if only_run_failed else "")
