//! An NVPTX back end: LLVM IR to PTX, with no LLVM inside.
