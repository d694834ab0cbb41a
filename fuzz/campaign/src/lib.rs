//! Fuzzing campaigns and regression corpora for NVPTX compilers.
