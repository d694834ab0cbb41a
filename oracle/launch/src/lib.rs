//! Launch files for GPU kernels, and the outcome of a run.
