//! The operations of mbarriers, bulk copies and clusters, as they are decoded. The machine keeps their state.

mod overrides;
mod staged;
mod swizzle;
mod tile;

use warpsmith_ir::RmwOp;
use warpsmith_machine::{Completion, Mbarrier, Ordering, Semantics};

pub(crate) use self::overrides::Overrides;
pub(crate) use self::staged::Staged;
pub(crate) use self::swizzle::{Arrangement, CHUNK, Swizzle};
pub(crate) use self::tile::{Fill, Mode, Span, Tile, Unusable};
use crate::code::{Item, Items, Place};

#[derive(Clone, Debug)]
pub(crate) enum Async {
    Mbarrier {
        action: Mbarrier,
        at: Place,
        operand: Item,
        result: Option<Item>,
    },
    /// The same, to the mbarrier at that place in each of some `blocks`.
    Mbarriers {
        action: Mbarrier,
        at: Place,
        operand: Item,
        blocks: Item,
    },
    Copy(BulkCopy),
    /// `st.async` to shared memory.
    Store {
        target: Place,
        value: Item,
        mbarrier: Place,
    },
    CommitCopies,
    WaitForCopies {
        kept: usize,
        completion: Completion,
    },
    ReleaseMaps,
    AcquireMap(Place),
    ArriveAtCluster(Semantics),
    WaitForCluster,
    /// `mapa` with a rank, and `getctarank` without.
    Locate {
        dst: Item,
        pointer: Item,
        rank: Option<Item>,
    },
    CancelCluster {
        response: Place,
        mbarrier: Place,
        tells_all: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct BulkCopy {
    /// The target of a copy that goes in, and the source of the others.
    pub shared: Place,
    pub extent: Extent,
    pub way: Way,
    /// Of the accesses at both ends.
    pub ordering: Ordering,
}

/// The other end of a copy.
#[derive(Clone, Debug)]
pub(crate) enum Extent {
    /// `ignored` counts the bytes at each end that may lie outside their object.
    Bytes {
        start: Place,
        size: Item,
        ignored: Option<[Item; 2]>,
    },
    Tensor {
        map: Place,
        overrides: Option<Overrides<Item>>,
        mode: Mode,
        corner: Items,
        offsets: Items,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Way {
    In {
        mbarrier: Place,
        multicast: Option<Multicast>,
        /// Whether it tells the mbarrier of a pattern in its bytes.
        reports: bool,
    },
    /// The mask says which bytes of each chunk are stored.
    Out {
        byte_mask: Option<Item>,
    },
    Reduce(RmwOp),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Multicast {
    /// A bit for each rank.
    pub blocks: Item,
    /// Whether each target tells the block of its pair that is even or odd as the mbarrier's is, and not itself.
    pub tells_pair: bool,
}
