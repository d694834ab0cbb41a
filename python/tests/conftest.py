"""The tests take the programs that `WARPSMITH` names, or else those of `cargo build`."""

import functools
import importlib.util
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILT = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug/warpsmith"
PROGRAM = Path(os.environ.get("WARPSMITH", BUILT)).absolute()


@functools.cache
def has(what):
    if what != "libNVVM":
        return importlib.util.find_spec(what) is not None
    listing = subprocess.run([PROGRAM, "tools", "--json"], capture_output=True, check=True).stdout
    return any(tool["name"] == what and tool["path"] for tool in json.loads(listing)["tools"])


def need(*tools):
    """Skips a test that lacks a module or libNVVM, or in CI fails it."""
    for tool in tools:
        if not has(tool) and os.environ.get("CI"):
            pytest.fail(f"{tool} is missing; see ci/install-tools")
        if not has(tool):
            pytest.skip(f"{tool} is missing", allow_module_level=True)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.setenv("WARPSMITH", str(PROGRAM))
    monkeypatch.setenv("PATH", str(PROGRAM.parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
    # Triton warns where this is unset.
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")
