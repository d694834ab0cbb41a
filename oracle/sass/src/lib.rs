//! Runs the machine code that ptxas writes, for sm_80 to sm_121, on the CPU.
//!
//! [`Cubin`] reads the file. Its [`code`](Cubin::code) goes to `nvdisasm -b`, perhaps joined to that of other cubins,
//! and the [`Listing`] that comes back makes a [`Program`]. This crate starts no program itself.
//!
//! NVIDIA does not document these instructions. Their meaning here comes from public reports of tests on cards, and from
//! what ptxas writes for each PTX instruction. Every modifier and operand is decoded, and an instruction with one that
//! is not known ends the run as [`NotModelled`](warpsmith_launch::End::NotModelled), if a thread reaches it.
//!
//! ```no_run
//! use warpsmith_launch::{Launch, RunOptions};
//! use warpsmith_sass::{Cubin, Estimate, Listing, Program};
//!
//! let cubin = Cubin::parse(&std::fs::read("saxpy.cubin")?)?;
//! std::fs::write("code", cubin.code())?;
//! let nvdisasm = std::process::Command::new("nvdisasm").args(["-b", &cubin.architecture(), "code"]).output()?;
//! let program = Program::new(cubin, &Listing::parse(&String::from_utf8(nvdisasm.stdout)?), 0)?;
//! let launch = Launch::parse(&std::fs::read_to_string("saxpy.toml")?)?;
//! assert!(program.run(&launch, &RunOptions::default(), Estimate::Nearest)?.outcome.finished());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bank;
mod code;
mod cubin;
mod decode;
mod elementary;
mod listing;
mod number;
mod program;
mod registers;
mod run;
mod syntax;

pub use cubin::{Cubin, Error};
pub use listing::Listing;
pub use program::{Estimate, Program, Run, Signature};
