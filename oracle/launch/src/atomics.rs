//! The atomic and volatile accesses of a run, and how far each could have lagged behind the latest store.
//!
//! An access *lags* by `n` stores if it takes effect before the last `n` stores that changed its bytes. A load then gives
//! an older value, and a store is overwritten at once. A GPU does so wherever nothing orders the accesses.

use crate::Place;

/// What a run does about atomic and volatile accesses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Atomics {
    /// Each comes after the latest store.
    #[default]
    Latest,
    /// So too, and the outcome lists them.
    Logged,
    /// They are listed, and these lag if the memory model lets them. Sequentially consistent fences synchronise in the
    /// order in which they run, so that the whole run is one that the model allows.
    Lagging([Option<Lag>; 2]),
}

/// An access that is to lag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lag {
    pub thread: u32,
    /// See [`AtomicAccess::ordinal`].
    pub ordinal: u32,
    pub stores: u8,
}

/// The threads that a scope holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Block,
    Cluster,
    Device,
}

/// One thread's atomic or volatile access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AtomicAccess {
    pub place: Place,
    /// The numbers in the grid of its thread and of its cluster.
    pub thread: u32,
    pub cluster: u32,
    /// How many such accesses the thread has made before.
    pub ordinal: u32,
    /// Numbers the locations of this run, from 0.
    pub cell: usize,
    /// Names the location alike in every executor, though not uniquely.
    pub address: u64,
    /// Whether it changed the value there.
    pub changes: bool,
    /// Its scope, if it is sequentially consistent.
    pub sequential: Option<Reach>,
    /// The widest sequentially consistent fence since the thread's last such access.
    pub fence: Option<Reach>,
    /// It may lag by so many stores.
    pub slack: u8,
    /// To lag by more stores than this would break happens-before.
    pub bound: Option<u8>,
    /// Whether it did lag.
    pub has_lagged: bool,
}

impl AtomicAccess {
    pub fn reaches(&self, other: &Self, reach: Reach) -> bool {
        match reach {
            Reach::Block => self.place.thread.block == other.place.thread.block,
            Reach::Cluster => self.cluster == other.cluster,
            Reach::Device => true,
        }
    }
}
