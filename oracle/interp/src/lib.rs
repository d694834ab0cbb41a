//! An interpreter for GPU kernels in LLVM IR that tracks poison and undefined behaviour.
