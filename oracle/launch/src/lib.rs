//! Launch files for GPU kernels, and the outcome of a run.
//!
//! A [`Launch`] says how to run one kernel. An executor takes it with [`RunOptions`] and gives an [`Outcome`]: how the
//! run ended, the bytes of each buffer, and which other bytes the program would also have allowed. This crate knows
//! neither IR nor PTX.
//!
//! ```
//! use warpsmith_launch::{Arg, Buffer, ElementType, Launch};
//!
//! let launch = Launch::parse("block = 4\n[[arg]]\ntype = \"f32\"\nbuffer = [1.0, 2.5]\n")?;
//! assert_eq!(launch.block, [4, 1, 1]);
//! assert_eq!(launch.args, [Arg::Buffer(Buffer::from_bits(ElementType::F32, [0x3f80_0000, 0x4020_0000]))]);
//! assert_eq!(Launch::parse(&launch.to_string())?, launch);
//! # Ok::<(), warpsmith_launch::ParseError>(())
//! ```

mod allowed;
mod atomics;
mod covered;
mod element;
mod end;
mod expect;
mod float_log;
mod fp8;
mod image;
mod launch;
mod names;
mod npy;
mod options;
mod outcome;
mod read;
mod synchroniser;
mod tensor_map;
mod write;
mod writers;

pub use allowed::{Allowance, Allowed, Openness};
pub use atomics::{AtomicAccess, Atomics, Lag, Reach};
pub use covered::{Covered, Gap};
pub use element::{Element, ElementType};
pub use end::{BadAccess, End, Fault, FaultKind, Place, Site, ThreadId};
pub use expect::{Expect, Unmet};
pub use float_log::{Approximation, FloatLog, FloatOperation, Logged};
pub use image::{AddressMode, Filter, Geometry, Image, ImageKind, Sampler};
pub use launch::{Arg, Buffer, BufferKey, Contents, Global, Launch, Memory, Omitted, Packed, Value, volume};
pub use names::{source_name, source_names, source_signature, symbols_named};
pub use npy::npy_file;
pub use options::{Convergence, FenceRules, LaunchError, Limits, RivalLanes, RunOptions, Simd};
pub use outcome::{BufferOutcome, Outcome, Print, TraceStep};
pub use read::{ParseError, VERSION};
pub use synchroniser::{Synchroniser, SynchroniserKind};
pub use tensor_map::{MapField, TensorMap};
pub use write::Saved;
pub use writers::{PageStore, Threads, Writers, Written};
