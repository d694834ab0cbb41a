//! Clusters of blocks (ISA 2.2.2): which blocks belong together, and how one addresses the shared memory of another.
//!
//! Where blocks have peers, the shared window is cut into slots: one for the running block's own memory, and one for
//! each rank. On a GPU, bit 24 of an address is the lowest bit of the rank, and CUTLASS and Triton clear it to reach
//! the even block of a pair. So that bit means the same here. A variable has one address in all blocks, with the bit set,
//! and the slot that clearing it leads to stands for the even block of the running block's pair.

use rustc_hash::FxHashMap;
use warpsmith_launch::Launch;

use crate::address::WINDOW_SIZE;
use crate::device::Columns;
use crate::pending::CopyEnds;
use crate::wait::{ClusterBarrier, Idleness, MbarrierState};
use crate::{Machine, MemoryMap, Profile, Site, Stop, ThreadIds};

pub(crate) const SLOT_SIZE: u64 = 1 << 21;
/// The bits of an address that choose a slot.
const SLOT_BITS: u64 = WINDOW_SIZE - SLOT_SIZE;
/// No GPU has larger clusters.
pub(crate) const MOST_BLOCKS: u32 = 16;
/// The address of the slot for the even block of the running block's pair.
const EVEN_SLOT: u64 = 0;
/// Of the slot for any rank that no cluster has.
const EMPTY_SLOT: u64 = SLOT_SIZE;
/// Of the running block's own slot. It is also the bit that tells the blocks of a pair apart.
pub(crate) const OWN_SLOT: u64 = 1 << 24;
/// Of the slot for rank 0. Those of the other ranks come after it.
pub(crate) const RANK_SLOTS: u64 = 1 << 25;

/// How a launch is cut into clusters.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clusters {
    shape: [u32; 3],
    /// In blocks.
    pub(crate) size: u32,
}

/// What the machine keeps for a cluster.
#[derive(Debug, Default)]
pub(crate) struct ClusterState {
    pub(crate) number: u32,
    /// Of the running block.
    pub(crate) rank: u32,
    /// By [home](Machine::home).
    pub(crate) mbarriers: FxHashMap<(u32, u64), MbarrierState>,
    pub(crate) barrier: ClusterBarrier,
    /// The tensor memory that each rank has allocated. Empty until one does.
    pub(crate) columns: Vec<Columns>,
    pub(crate) idleness: Idleness,
    pub(crate) copy_ends: CopyEnds,
}

pub(crate) fn coordinates(number: u32, [x, y, _]: [u32; 3]) -> [u32; 3] {
    [number % x, number / x % y, number / x / y]
}

impl Clusters {
    pub(crate) fn new(launch: &Launch, profile: Profile) -> Self {
        let shape = launch.cluster.or(profile.cluster).unwrap_or([1; 3]).map(|size| size.max(1));
        Self { shape, size: shape.into_iter().fold(1, u32::saturating_mul) }
    }

    #[inline(always)]
    pub(crate) fn have_peers(self) -> bool {
        self.size > 1
    }

    /// The shared address from which a block's own memory starts.
    pub(crate) fn own_start(self) -> u64 {
        if self.have_peers() { OWN_SLOT } else { 0 }
    }

    /// The address by which a block knows the bytes that its peers find at this shared or generic `address`.
    #[inline(always)]
    pub(crate) fn at_home(self, address: u64) -> u64 {
        if self.have_peers() { address & !SLOT_BITS | OWN_SLOT } else { address }
    }

    /// The number in `grid` of a cluster's block.
    pub(crate) fn block(self, grid: [u32; 3], cluster: u32, rank: u32) -> u32 {
        if !self.have_peers() {
            return cluster;
        }
        let outer = coordinates(cluster, [0, 1, 2].map(|axis| grid[axis] / self.shape[axis]));
        let inner = coordinates(rank, self.shape);
        (0..3).rfold(0, |number, axis| number * grid[axis] + outer[axis] * self.shape[axis] + inner[axis])
    }

    /// Whether the blocks with these numbers in `grid` are of one cluster.
    pub(crate) fn joins(self, grid: [u32; 3], one: u32, other: u32) -> bool {
        let [one, other] = [one, other].map(|block| coordinates(block, grid));
        (0..3).all(|axis| one[axis] / self.shape[axis] == other[axis] / self.shape[axis])
    }
}

/// The shared address of the slot in which a block finds its peer of `rank`.
pub(crate) fn slot_of(rank: u32) -> u64 {
    if rank >= MOST_BLOCKS {
        return EMPTY_SLOT;
    }
    RANK_SLOTS + u64::from(rank % 2) * OWN_SLOT + u64::from(rank / 2) * SLOT_SIZE
}

/// The rank in whose slot a shared or generic `address` lies, if it is such a slot.
pub(crate) fn peer_at(address: u64) -> Option<u32> {
    let slot = (address & SLOT_BITS).checked_sub(RANK_SLOTS)?;
    Some((slot % OWN_SLOT / SLOT_SIZE * 2 + slot / OWN_SLOT) as u32)
}

impl Machine<'_> {
    /// Refuses a launch that cannot be cut into its clusters.
    pub(crate) fn check_clusters(&self) -> Result<(), Stop> {
        let Clusters { shape, size } = self.clusters;
        if let Some(required) = self.profile.cluster.filter(|&required| required != shape) {
            return Err(Stop::mismatch(format!(
                "the kernel requires `cluster = {required:?}`, and the launch has {shape:?}"
            )));
        }
        let grid = self.launch.grid;
        let what = if size > MOST_BLOCKS {
            format!("a cluster of more than {MOST_BLOCKS} blocks")
        } else if (0..3).any(|axis| !grid[axis].is_multiple_of(shape[axis])) {
            format!("a grid of {grid:?}, which is no whole number of clusters of {shape:?}")
        } else if size > 1 && self.options.blocks.is_some() {
            "a part of a grid of clusters".into()
        } else if size > 1 && self.memory.shared_end() > OWN_SLOT + SLOT_SIZE {
            "a cluster with so much shared memory".into()
        } else {
            return Ok(());
        };
        Err(if self.launch.cluster.is_some() {
            Stop::mismatch(format!("the launch has {what}"))
        } else {
            Stop::not_modelled(what, Site::NONE)
        })
    }

    /// The rank of the block that has the shared memory at `generic`, and the address by which that block knows it.
    pub(crate) fn home(&self, generic: u64) -> (u32, u64) {
        let rank = match generic & SLOT_BITS {
            _ if !self.clusters.have_peers() => self.cluster.rank,
            OWN_SLOT => self.cluster.rank,
            EVEN_SLOT => self.cluster.rank & !1,
            _ => peer_at(generic).unwrap_or(MOST_BLOCKS),
        };
        (rank, self.clusters.at_home(generic))
    }

    /// Of the addresses that lead to the shared memory at `generic`, the one that its object has.
    #[inline]
    pub(crate) fn without_alias(&self, generic: u64) -> u64 {
        if self.clusters.have_peers() { self.map().in_block_of_rank(generic, self.home(generic).0) } else { generic }
    }
}

impl ThreadIds<'_, '_> {
    /// In blocks.
    pub fn cluster_shape(&self) -> [u32; 3] {
        self.clusters.shape
    }

    /// The running block's number in its cluster.
    pub fn cluster_rank(&self) -> u32 {
        self.cluster.rank
    }

    /// Whether the launch or the kernel has said what the clusters are.
    pub fn has_explicit_clusters(&self) -> bool {
        self.launch.cluster.or(self.profile.cluster).is_some()
    }
}

impl MemoryMap<'_, '_> {
    /// The bytes at the start of the shared window, past which `mapa` finds the other blocks.
    pub fn own_shared_size(&self) -> u64 {
        if self.clusters.have_peers() { RANK_SLOTS } else { WINDOW_SIZE }
    }

    /// `mapa`, of a shared or a generic `address`. For a rank that the cluster lacks, it leads to no memory.
    pub fn in_block_of_rank(&self, address: u64, rank: u32) -> u64 {
        if rank == self.cluster.rank { self.clusters.at_home(address) } else { address & !SLOT_BITS | slot_of(rank) }
    }

    /// `getctarank`, of a shared or a generic `address`.
    pub fn rank_at(&self, address: u64) -> u32 {
        self.home(address).0
    }
}
