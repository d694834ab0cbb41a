//! LLVM IR without LLVM: types, modules, parser, verifier, printer and linker.
