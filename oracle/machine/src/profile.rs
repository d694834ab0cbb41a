//! What an executor asks of the machine.

use crate::{Addressing, FragmentLayout, Tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    pub addressing: Addressing,
    pub checks: Checks,
    /// The shape of cluster that the kernel requires, if it does.
    pub cluster: Option<[u32; 3]>,
    pub fragments: FragmentLayout,
    /// The tag of memory that nothing has set.
    pub fresh_tag: Tag,
    /// What each byte of such memory holds.
    pub fresh_byte: u8,
}

/// What the machine looks for, beyond accesses that are out of bounds or misaligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checks {
    /// Data races. A load that races is marked in [`Loaded::racy`](crate::Loaded::racy).
    pub races: bool,
    /// Threads that must reach one aligned instruction together, and wait at two.
    pub divergent_barriers: bool,
    /// A thread that went round a barrier at which the others waited.
    pub skipped_barriers: bool,
    /// An aligned load that starts inside an object and runs past its end, as one that a compiler has widened does.
    pub overhanging_loads: bool,
}

impl Profile {
    /// Unset memory has no tag. It is not zero, which would hide a lost store.
    pub const fn new(addressing: Addressing, checks: Checks) -> Self {
        Self { addressing, checks, cluster: None, fragments: FragmentLayout::Plain, fresh_tag: 0, fresh_byte: 0xcd }
    }
}

impl Checks {
    pub const ALL: Self =
        Self { races: true, divergent_barriers: true, skipped_barriers: true, overhanging_loads: true };
    pub const NONE: Self =
        Self { races: false, divergent_barriers: false, skipped_barriers: false, overhanging_loads: false };
}
