//! The machine, driven by a toy executor.

mod memory;
mod printf;
mod races;
mod schedule;
mod script;
