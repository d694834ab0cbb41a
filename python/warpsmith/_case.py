"""The files of one check, in a folder that lasts as long as its result."""

import os
import shlex
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from . import _program
from ._launch import Launch

StrPath: TypeAlias = str | os.PathLike[str]
# A path is a file that the program reads, and so belongs to the case.
Word: TypeAlias = str | Path


class Report(NamedTuple):
    """One command on a case, and what came of it."""

    words: Sequence[Word]
    status: int
    json: dict[str, Any]
    text: str


class Case:
    """A launch, with a copy of its arrays as they were before any run."""

    def __init__(self, stem: str, launch: Launch) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="warpsmith-"))
        weakref.finalize(self, shutil.rmtree, self.scratch, ignore_errors=True)
        self.folder = self.scratch / "case"
        self.folder.mkdir()
        self.launch = self.folder / f"{stem}.toml"
        self.memories = launch.write(self.launch)

    def add(self, name: str, contents: str | bytes) -> Path:
        """Gives the path of the new file."""
        path = self.folder / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def call(self, words: Sequence[Word], *unsaved: str) -> Report:
        """Runs a command on this launch. `unsaved` are options that somebody who repeats it does not need."""
        words = [*words, "--launch", self.launch]
        report = self.scratch / "report.txt"
        try:
            answer = _program.call([*map(_spell, words), *unsaved, f"--save-report={report}"])
        except _program.Error as error:
            raise _program.Error(self._without_folder(str(error))) from None
        return Report(words, answer.status, answer.json, self._without_folder(report.read_text(encoding="utf-8")))

    def save(self, folder: Path, report: Report, commands: Sequence[Sequence[Word]] = ()) -> None:
        """Copies all that `report` read to a new or empty folder. `commands` are what else to try there."""
        if folder.is_dir() and any(folder.iterdir()):
            raise FileExistsError(f"{folder} is not empty")
        names = {file: file.name for file in self.folder.iterdir()}
        for word in report.words:
            if isinstance(word, Path) and word not in names:
                names[word] = f"{len(names)}-{word.name}" if word.name in names.values() else word.name

        def line(words: Sequence[Word]) -> str:
            return "$ " + shlex.join(_spell(Path(names[it]) if isinstance(it, Path) else it) for it in words) + "\n"

        folder.mkdir(parents=True, exist_ok=True)
        for file, name in names.items():
            shutil.copyfile(file, folder / name)
        text = line(["warpsmith", *report.words]) + report.text + "".join(f"\n{line(it)}" for it in commands)
        (folder / "report.txt").write_text(text, encoding="utf-8")

    def _without_folder(self, text: str) -> str:
        """So that the text is right for a saved case."""
        return text.replace(f"{self.folder}/", "")


def _spell(word: Word) -> str:
    return f"./{word}" if isinstance(word, Path) and str(word).startswith("-") else str(word)
