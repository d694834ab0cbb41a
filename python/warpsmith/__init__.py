"""Runs and checks GPU kernels on arrays, with no GPU.

Each call writes a launch file, runs the `warpsmith` program, and reads its JSON. `warpsmith.triton` and
`warpsmith.numba` compile a kernel first.
"""

from ._commands import diff, run
from ._program import Error, Settings
from ._results import CheckFailed, Result, Run

__all__ = ["CheckFailed", "Error", "Result", "Run", "Settings", "diff", "run"]
