//! Shrinks LLVM IR and its launch while a failure lasts.
