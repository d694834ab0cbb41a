//! What the IR interpreter and the PTX emulator both stand on: lanes, checked memory, a scheduler, barriers and race
//! detection. Nothing here has an opinion on what an instruction means.
//!
//! An executor implements [`InstructionSet`] and calls [`execute`]. The scheduler hands it one [`Group`] at a time:
//! the lanes of a warp that stand at the same [`Position`]. The executor runs them until it has given each lane back to
//! the [`Warp`].
//!
//! ```
//! use warpsmith_launch::{Arg, Buffer, ElementType, Launch, RunOptions};
//! use warpsmith_machine::*;
//!
//! /// `out[thread] = thread`
//! struct Iota {
//!     out: u64,
//! }
//!
//! impl InstructionSet for Iota {
//!     type Registers = ();
//!
//!     fn load(&mut self, loader: &mut Loader<'_, '_>) -> Result<(), Stop> {
//!         loader.expect_arguments(1)?;
//!         self.out = ElementType::U64.read(&loader.argument(0, 8)?);
//!         Ok(())
//!     }
//!
//!     fn start(&mut self, _: &mut Machine<'_>, _: &Warp) -> Result<((), Position), Stop> {
//!         Ok(((), Position { frame: 0, pc: 0 }))
//!     }
//!
//!     fn run(&mut self, machine: &mut Machine<'_>, warp: &mut Warp, _: &mut (), group: Group) -> Result<(), Stop> {
//!         if machine.enter(warp, group, 2) {
//!             let ids = machine.ids().thread_index(0);
//!             let addresses = Lanes::from_fn(|lane| self.out + 4 * u64::from(ids[lane]));
//!             machine.store(&Access::new(Space::Global, 4, self.site(group.at)), group.mask, &addresses, &ids)?;
//!             warp.exit(group.mask);
//!         }
//!         Ok(())
//!     }
//!
//!     fn site(&self, at: Position) -> Site {
//!         Site { function: 0, index: at.pc }
//!     }
//!
//!     fn line(&self, _: Site) -> u32 {
//!         1
//!     }
//! }
//!
//! let mut launch = Launch::default();
//! launch.block = [3, 1, 1];
//! launch.args.push(Arg::Buffer(Buffer::zeros(ElementType::U32, 3)));
//! let profile = Profile::new(Addressing::Wide, Checks::ALL);
//! let outcome = execute(&mut Iota { out: 0 }, &launch, &RunOptions::default(), profile)?;
//! assert_eq!(outcome.buffers[0].elements().collect::<Vec<_>>(), [0, 1, 2]);
//! # Ok::<(), warpsmith_launch::LaunchError>(())
//! ```

mod address;
mod cluster;
mod device;
mod fragments;
mod inline;
mod lanes;
mod machine;
mod order;
mod pending;
mod printf;
mod product;
mod profile;
mod schedule;
mod stop;
mod views;
mod wait;

pub use address::{Addressing, Space};
pub use device::{
    Access, Addresses, Allocation, AtomicCell, Device, Halves, HandleKind, InputAccess, Inputs, LaunchImage, Loaded,
    Property, StackMark, Tag, TexelIndex, Texels, Touch, Variable,
};
pub use fragments::{FragmentLayout, FragmentOrder, FragmentRole, in_any_layout};
pub use inline::{
    Direction, Effects, FloatFormat, Flow, InlineOperand, InlinePtx, InlineRun, InlineSource, Monotonic, OpenBits,
    Snippet, Transfer,
};
pub use lanes::{LANES, Lanes, Mask, Word, vectorised};
pub use machine::Machine;
pub use order::{Fence, Ordering, Proxy, Race, RaceId, Rmw, Scope, Semantics, Unit};
pub use pending::{AsyncCopy, Completion, Operation};
pub use product::{Entry, Holder, Product};
pub use profile::{Checks, Profile};
pub use schedule::{Group, InstructionSet, Position, Warp, execute, on_cores};
pub use stop::Stop;
pub use views::{Copies, Driver, Loader, MemoryMap, Operations, Stacks, TensorMemory, ThreadIds};
pub use wait::{Barrier, Mbarrier, MbarrierLayout, Tally};
pub use warpsmith_launch::Site;
