//! Where threads wait for each other: at the barriers of a block and at the meetings of a warp. Both park lanes in
//! their [`Warp`](crate::Warp), which wakes them at the same instruction with a [`Release`].
//!
//! For an mbarrier, for their cluster and for their warpgroup, lanes [stall](Stall) and ask again in their next turn.

mod aligned;
mod barriers;
mod cluster;
mod mbarrier;
mod meetings;
mod skipped;
mod stall;

use std::rc::Rc;

pub(crate) use self::aligned::CallPaths;
pub(crate) use self::barriers::Barriers;
pub use self::barriers::{Barrier, Tally};
pub(crate) use self::cluster::ClusterBarrier;
pub(crate) use self::mbarrier::MbarrierState;
pub use self::mbarrier::{Mbarrier, MbarrierLayout};
pub(crate) use self::meetings::Meetings;
pub(crate) use self::skipped::Skips;
pub(crate) use self::stall::{Awaited, Idleness, Spin, Stall};
use crate::{Lanes, Mask};

/// What lanes get on running again the instruction at which they waited.
#[derive(Clone, Debug)]
pub(crate) enum Release {
    Barrier(Tally),
    /// The lanes that met, and what each brought.
    Meeting(Mask, Rc<Lanes<u64>>),
}
