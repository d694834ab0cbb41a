"""The LLVM inside Triton as a command, so that `reduce` can shrink what it gets wrong."""

import argparse
from pathlib import Path

from triton._C.libtriton import llvm
from triton.backends.compiler import GPUTarget
from triton.compiler.compiler import make_backend


def main() -> None:
    """Turns IR into PTX, as Triton's last stage before ptxas does."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=int, help="such as 90")
    parser.add_argument("--fuse", action="store_true", help="as enable_fp_fusion does")
    parser.add_argument("ir", type=Path)
    parser.add_argument("ptx", type=Path)
    given = parser.parse_args()
    llvm.init_targets()
    backend = make_backend(GPUTarget("cuda", given.target, 32))
    options = backend.parse_options({"enable_fp_fusion": given.fuse})
    ptx = backend.make_ptx(given.ir.read_text(encoding="utf-8"), {}, options, given.target)
    given.ptx.write_text(ptx, encoding="utf-8")


if __name__ == "__main__":
    main()
