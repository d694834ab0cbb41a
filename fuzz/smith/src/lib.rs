//! Turns bytes into valid, defined GPU kernels in LLVM IR.
