//! The operations of mbarriers, bulk copies, tensor maps and clusters, as they are run.

use std::ops::Range;

use warpsmith_machine::{Completion, Mbarrier, Ordering, Semantics};

use crate::alu::{Alu, BitOp, Float, FloatOp, IntOp, Ty};
use crate::code::{Address, Reg};
use crate::operands::Role;
use crate::tensor::Blocks;

#[derive(Clone, Debug)]
pub(crate) enum Async {
    Mbarrier {
        action: Mbarrier,
        address: Address,
        ordering: Ordering,
        operand: Reg,
        /// With a bit for each rank in which it is done.
        receivers: Option<Reg>,
        result: Option<Reg>,
    },
    Bulk(BulkCopy),
    CommitBulk,
    WaitForBulk {
        kept: usize,
        completion: Completion,
    },
    /// `st.async`, or with an `update` `red.async`, of elements of `size` bytes.
    Store {
        to: Address,
        values: Vec<Reg>,
        size: usize,
        update: Option<Alu>,
        mbarrier: Address,
    },
    /// `st.bulk`
    Clear {
        start: Address,
        size: Reg,
    },
    /// `clusterlaunchcontrol.try_cancel`
    Cancel {
        response: Address,
        mbarrier: Address,
        tells_all_blocks: bool,
    },
    ReleaseMaps,
    AcquireMap(Address),
    /// `tensormap.replace`
    ReplaceField {
        map: Address,
        bytes: Range<usize>,
        value: Reg,
    },
    /// `tensormap.cp_fenceproxy`
    PublishMap {
        to: Address,
        from: Address,
    },
    ArriveAtCluster(Semantics),
    WaitForCluster,
    /// `mapa`, or with no rank `getctarank`.
    Locate {
        result: Reg,
        address: Reg,
        rank: Option<Reg>,
    },
}

/// Between `shared` and the `other` end.
#[derive(Clone, Debug)]
pub(crate) struct BulkCopy {
    pub(crate) shared: Address,
    pub(crate) other: Extent,
    pub(crate) way: Way,
    /// With the type of the elements, unless a tensor map has that.
    pub(crate) reduction: Option<(Reduction, Option<Ty>)>,
    /// Of the accesses at both ends.
    pub(crate) ordering: Ordering,
}

#[derive(Clone, Debug)]
pub(crate) enum Extent {
    /// With `.ignore_oob`, the bytes at its start and at its end that are `ignored`.
    Bytes {
        start: Address,
        size: Reg,
        ignored: Option<[Reg; 2]>,
    },
    Tile {
        map: Address,
        overrides: Option<Overrides>,
        coordinates: Vec<Reg>,
        mode: TileMode,
    },
}

/// What counts in place of some fields of a tensor map.
#[derive(Clone, Debug)]
pub(crate) struct Overrides {
    pub(crate) address: Reg,
    /// Empty if the map's sizes and strides count.
    pub(crate) sizes: Vec<Reg>,
    pub(crate) lower_strides: Vec<Reg>,
    /// Four bits for each stride.
    pub(crate) upper_strides: Reg,
}

#[derive(Clone, Debug)]
pub(crate) enum TileMode {
    Box,
    /// `gather4` or `scatter4`
    FourRows,
    /// With its offsets.
    Im2col(Vec<Reg>),
    /// `im2col::w`, with `wHalo` and `wOffset`.
    Wide(WideMode, [Reg; 2]),
}

/// How many pixels `im2col::w` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WideMode {
    /// As many as the map says, and then the halo.
    Column,
    /// `im2col::w::128`: four times 32, each with a halo.
    Quarters,
    /// `im2col_no_offs::w`: as many as the map says, out of shared memory.
    Stored,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Way {
    ToShared {
        mbarrier: Address,
        /// With a bit for each rank that gets the bytes.
        receivers: Option<Reg>,
        /// Whether the mbarrier of each may be in the other block of its pair.
        blocks: Blocks,
        /// Whether it has `.mbarrier::report::validity`.
        reports: bool,
    },
    ToGlobal {
        byte_mask: Option<Reg>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Reduction {
    Add,
    Extreme { max: bool },
    Count(IntOp),
    Logical(BitOp),
}

impl Reduction {
    /// ISA 9.7.9.25.4.2.
    pub(crate) fn on(self, ty: Ty, flushes: bool) -> Option<Alu> {
        let float = |op, format| {
            let mut float = Float::plain(op, format);
            float.clamp.flush = flushes;
            Alu::Float(float)
        };
        Some(match (self, ty) {
            (Self::Add, Ty::Float(format)) => float(FloatOp::Add, format),
            (Self::Extreme { max }, Ty::Float(format)) if format.bits() == 16 => float(FloatOp::extreme(max), format),
            (_, Ty::Int(int)) if !matches!(int.bits, 32 | 64) => return None,
            (Self::Add, Ty::Int(int)) => Alu::Int(IntOp::Add, int),
            (Self::Extreme { max: true }, Ty::Int(int)) => Alu::Int(IntOp::Max { relu: false }, int),
            (Self::Extreme { max: false }, Ty::Int(int)) => Alu::Int(IntOp::Min { relu: false }, int),
            (Self::Count(op), Ty::Int(int)) => Alu::Int(op, int),
            (Self::Logical(op), Ty::Int(int)) => Alu::Bits(op, int),
            _ => return None,
        })
    }
}

impl Async {
    pub(crate) fn operands(&self, each: &mut dyn FnMut(Role, &[Reg])) {
        match self {
            Self::Mbarrier { address, operand, receivers, result, .. } => {
                each(Role::Address, &[address.base]);
                each(Role::Control, &[*operand]);
                each(Role::Control, receivers.as_slice());
                each(Role::Result, result.as_slice());
            }
            Self::Bulk(copy) => copy.operands(each),
            Self::Store { to, values, mbarrier, .. } => {
                each(Role::Address, &[to.base, mbarrier.base]);
                each(Role::Data, values);
            }
            Self::Cancel { response, mbarrier, .. } => each(Role::Address, &[response.base, mbarrier.base]),
            Self::AcquireMap(map) => each(Role::Address, &[map.base]),
            Self::ReleaseMaps => {}
            Self::ReplaceField { map, value, .. } | Self::Clear { start: map, size: value } => {
                each(Role::Address, &[map.base]);
                each(Role::Control, &[*value]);
            }
            Self::PublishMap { to, from } => each(Role::Address, &[to.base, from.base]),
            Self::Locate { result, address, rank } => {
                each(Role::Address, &[*address]);
                each(Role::Control, rank.as_slice());
                each(Role::Result, &[*result]);
            }
            Self::CommitBulk | Self::WaitForBulk { .. } | Self::ArriveAtCluster(_) | Self::WaitForCluster => {}
        }
    }
}

impl BulkCopy {
    fn operands(&self, each: &mut dyn FnMut(Role, &[Reg])) {
        let (other, extent) = match &self.other {
            Extent::Bytes { start, size, .. } => (start, std::slice::from_ref(size)),
            Extent::Tile { map, coordinates, .. } => (map, &coordinates[..]),
        };
        each(Role::Address, &[self.shared.base, other.base]);
        each(Role::Control, extent);
        if let Extent::Tile { overrides: Some(overrides), .. } = &self.other {
            each(Role::Address, &[overrides.address]);
            each(Role::Control, &overrides.sizes);
            each(Role::Control, &overrides.lower_strides);
            each(Role::Control, &[overrides.upper_strides]);
        }
        match &self.other {
            Extent::Bytes { ignored: Some(ends), .. } => each(Role::Control, ends),
            Extent::Tile { mode: TileMode::Im2col(offsets), .. } => each(Role::Control, offsets),
            Extent::Tile { mode: TileMode::Wide(_, offsets), .. } => each(Role::Control, offsets),
            _ => {}
        }
        match self.way {
            Way::ToShared { mbarrier, receivers, .. } => {
                each(Role::Address, &[mbarrier.base]);
                each(Role::Control, receivers.as_slice());
            }
            Way::ToGlobal { byte_mask } => each(Role::Control, byte_mask.as_slice()),
        }
    }
}
