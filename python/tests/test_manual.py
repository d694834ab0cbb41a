"""Runs the `python` blocks of the manual, those of each section as one script.

A `text` block shows what its section prints, whatever the spacing; `…` stands for any text.
"""

import re
import runpy
from pathlib import Path

import pytest
from conftest import ROOT, need

SECTIONS = re.split(r"(?m)^#+ ", (ROOT / "docs/python.md").read_text(encoding="utf-8"))


def blocks(section, language):
    return "".join(re.findall(rf"(?s)```{language}\n(.*?)```", section))


@pytest.mark.parametrize("section", [it for it in SECTIONS if blocks(it, "python")], ids=lambda it: it.split("\n")[0])
def test_section(section, capsys):
    script = blocks(section, "python")
    need(*(["triton"] if "triton" in script else []), *(["numba_cuda", "libNVVM"] if "numba" in script else []))
    Path("example.py").write_text(script, encoding="utf-8")
    runpy.run_path("example.py")
    printed = "".join(capsys.readouterr().out.split())
    for line in blocks(section, "text").splitlines():
        assert re.search(".*".join(map(re.escape, "".join(line.split()).split("…"))), printed), line
