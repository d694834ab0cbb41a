//! A PTX emulator: runs a kernel on the CPU, and gives one result that a GPU could give.
//!
//! It follows the PTX ISA, and knows nothing of LLVM IR. An instruction that it has no model of ends the run as
//! [`NotModelled`](warpsmith_launch::End::NotModelled), and only if a thread reaches it.
//!
//! ```
//! use warpsmith_emu::Program;
//! use warpsmith_launch::{Launch, RunOptions};
//!
//! let program = Program::parse(
//!     ".version 7.0 .target sm_80 .address_size 64
//!      .entry triple(.param .u64 data) {
//!          .reg .b32 %r<2>; .reg .b64 %rd<1>;
//!          ld.param.u64 %rd0, [data];
//!          ld.global.u32 %r0, [%rd0];
//!          mul.lo.u32 %r1, %r0, 3;
//!          st.global.u32 [%rd0], %r1;
//!      }",
//! )?;
//! let launch = Launch::parse("[[arg]]\ntype = \"u32\"\nbuffer = [14]")?;
//! let outcome = program.run(&launch, &RunOptions::default())?;
//! assert!(outcome.finished());
//! assert!(outcome.buffers[0].elements().eq([42]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alu;
mod asynchronous;
mod code;
mod decode;
mod fast;
mod inline;
mod matrix;
mod operands;
mod program;
mod rows;
mod run;
mod step;
mod taint;
mod tensor;
mod texture;
mod variable;

pub use decode::INSTRUCTIONS;
pub use inline::InlineAssembly;
pub use program::{Contraction, Program};
pub use taint::Latitude;
pub use warpsmith_ptx::ParseError;
