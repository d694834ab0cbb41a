"""Finds the `warpsmith` program, and calls it."""

import dataclasses
import functools
import importlib.metadata
import json
import os
import subprocess
from collections.abc import Sequence
from typing import Any, NamedTuple

CLEAN, FINDING, INCONCLUSIVE = 0, 1, 3


class Error(Exception):
    """The program refused its input or lacks a tool, so it checked nothing."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """Options of the program, under their own names. `None` leaves its default."""

    seed: int | None = None
    max_steps: int | None = None
    max_memory: int | None = None
    max_threads: int | None = None
    timeout: int | None = None
    schedules: int | None = None
    min_compared: float | None = None

    def words(self, command: str) -> list[str]:
        """As `command` takes them."""
        given = dataclasses.asdict(self)
        if command != "diff":
            del given["schedules"], given["min_compared"]
        return [f"--{name.replace('_', '-')}={value}" for name, value in given.items() if value is not None]


class Answer(NamedTuple):
    """What one call gave."""

    status: int
    json: dict[str, Any]


def path() -> str:
    """The program that `WARPSMITH` names, or else the one that was installed with this package."""
    return os.environ.get("WARPSMITH") or _installed()


@functools.cache
def _installed() -> str:
    for distribution in importlib.metadata.distributions(name="warpsmith"):
        for file in distribution.files or ():
            if file.name == "warpsmith":
                return os.path.normpath(file.locate())
    raise Error("the warpsmith program is missing; install the package with pip, or set WARPSMITH to its path")


def call(words: Sequence[str]) -> Answer:
    """Runs the program with `--json` after `words`."""
    command = [path(), *words, "--json"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe) as process:
        try:
            output, messages = process.communicate()
        except BaseException:
            # Unlike a kill, this lets it end the compilers that it started.
            process.terminate()
            raise
    if process.returncode not in (CLEAN, FINDING, INCONCLUSIVE):
        raise Error(messages.decode(errors="replace").strip() or f"warpsmith ended with status {process.returncode}")
    return Answer(process.returncode, json.loads(output))
