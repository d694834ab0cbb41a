"""Checks a kernel that a front end has compiled to both IR and PTX."""

import dataclasses
import re
from collections.abc import Mapping

from ._case import Case, Word
from ._launch import Launch
from ._program import Settings
from ._results import Result, Run


def target_number(target: str) -> int:
    """90 for `sm_90` or `sm_90a`."""
    if not (match := re.fullmatch(r"sm_(\d{2,3})a?", target)):
        raise ValueError(f"a target is spelt like 'sm_90', and this is {target!r}")
    return int(match[1])


@dataclasses.dataclass(kw_only=True)
class Compiled:
    """A kernel, with its launch."""

    name: str
    ir: str
    ptx: str
    launch: Launch
    compiler: str
    """Makes such PTX from other IR, for `reduce`."""
    ptxas: str | None = None
    """With its flags. `None` is the toolkit's, if there is one."""
    libraries: Mapping[str, str | bytes] = dataclasses.field(default_factory=dict)
    """By the names of their files."""
    heading: str = ""
    """Stands above the report."""

    def check(self, settings: Settings) -> Result:
        """Holds the PTX to the IR and the machine code to the PTX, and runs the IR. The arrays stay as they are."""
        stem = re.sub(r"\W", "_", self.name)
        case = Case(stem, self.launch)
        ir = case.add(f"{stem}.ll", self.ir)
        ptx = case.add(f"{stem}.ptx", self.ptx)
        links: list[Word] = []
        for name, library in self.libraries.items():
            links += ["--link", case.add(name, library)]
        then_ptxas = f"--then-ptxas={self.ptxas}" if self.ptxas else "--then-ptxas"
        report = case.call(["diff", ir, "--ptx", ptx, *links, then_ptxas, *settings.words("diff")])
        run = Run(case, [ir, *links, *settings.words("run")], {})
        commands: list[list[Word]] = [
            ["reduce", ir, *links, "--compiler", self.compiler, *settings.words("reduce")],
            ["reduce", ptx, "--compiler", self.ptxas or "ptxas", *settings.words("reduce")],
        ]
        return Result(case, report._replace(text=self.heading + report.text), run, commands)


def store(result: Result) -> Result:
    """Writes the results into the arrays, if the kernel ran to its end."""
    if result.run is not None and result.run.end == "finished":
        result.run.store()
    return result
