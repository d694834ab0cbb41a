//! The intrinsics of bulk and tensor copies, and those that make a tensor map. A hint about caches changes nothing.

use warpsmith_ir::{IntPredicate, RmwOp};
use warpsmith_launch::MapField;
use warpsmith_machine::{Completion, Ordering, Scope, Space};

use super::{Emitter, Invocation, Lowered, NVVM, Row, effect, look_up, malformed, need, nothing, require};
use crate::asynchronous::{Async, BulkCopy, CHUNK, Extent, Mode, Multicast, Overrides, Way};
use crate::code::{Item, Items, Kind, Memory, Op, Reg};
use crate::scalar::int::IntOp;

pub(super) const ROWS: &[Row] = &[
    ("llvm.nvvm.cp.async.bulk.", "global.to.shared shared.cta.to", bytes),
    ("llvm.nvvm.cp.async.bulk.", "tensor.g2s tensor.s2g tensor.reduce", tensor),
    ("llvm.nvvm.cp.async.bulk.", "prefetch tensor.prefetch", nothing),
    (NVVM, "cp.async.bulk.commit.group", |emit, _| emit.asynchronous(Async::CommitCopies)),
    (NVVM, "cp.async.bulk.wait.group", |emit, call| {
        let kept = need(emit.known(call.scalar(0)?))? as usize;
        let completion = if call.has("read") { Completion::Read } else { Completion::Whole };
        emit.asynchronous(Async::WaitForCopies { kept, completion })
    }),
    (NVVM, "tensormap.replace", replace),
    (NVVM, "st.bulk", clear),
];

/// Of a tile in shared memory.
const TILE_ALIGN: u64 = 128;

/// In the order in which an argument numbers them, where the name does not say.
const REDUCTIONS: [(&str, RmwOp); 8] = [
    ("add", RmwOp::Add),
    ("min", RmwOp::Min),
    ("max", RmwOp::Max),
    ("inc", RmwOp::UIncWrap),
    ("dec", RmwOp::UDecWrap),
    ("and", RmwOp::And),
    ("or", RmwOp::Or),
    ("xor", RmwOp::Xor),
];

/// For each pattern that an argument can number, whether it is one that a copy reports.
const REPORTS: [bool; 6] = [false, true, true, true, true, true];

/// The mask at `position` counts if the flag two places on is set.
fn multicast(
    emit: &Emitter<'_>,
    call: Invocation<'_>,
    position: usize,
    tells_pair: bool,
) -> Lowered<Option<Multicast>> {
    let blocks = need(call.scalar(position).ok().filter(|mask| matches!(mask.width, 16 | 32)))?;
    Ok(call.option(emit, position + 2, &[false, true])?.then_some(Multicast { blocks, tells_pair }))
}

fn bytes(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let place = |position| emit.plain_place(call.pointer(position)?, CHUNK as u64);
    let mut ordering = Ordering::WEAK;
    let mut ignored = None;
    let (shared, far, size, way) = match (call.word(), call.suffix, call.words().next()) {
        ("to", "global", _) => (1, 0, 2, Way::Out { byte_mask: None }),
        ("to", "global.bytemask", _) => (1, 0, 2, Way::Out { byte_mask: Some(call.sized(5, 16)?) }),
        (word, _, Some(space @ ("cta" | "cluster"))) => {
            let multicast =
                if (word, space) == ("shared", "cluster") { multicast(emit, call, 4, false)? } else { None };
            // Since LLVM 24, a copy to its own block has two counts and their flag round those of the cache hint.
            let mut next = if space == "cta" { 9 } else { 8 };
            if space == "cta" && call.option(emit, 8, &[false, true])? {
                ignored = Some([call.sized(4, 32)?, call.sized(5, 32)?]);
            }
            if call.has("relaxed") {
                let scopes = [Scope::Block, Scope::Cluster, Scope::Gpu, Scope::System];
                ordering = Ordering::relaxed(call.option(emit, next, &scopes)?);
                next += 1;
            }
            let reports = call.option(emit, next, &REPORTS)?;
            require(call.args.len() <= next + 1)?;
            (0, 2, 3, Way::In { mbarrier: emit.told_mbarrier(call.pointer(1)?)?, multicast, reports })
        }
        _ => return malformed(),
    };
    let extent = Extent::Bytes { start: place(far)?, size: call.sized(size, 32)?, ignored };
    let copy = BulkCopy { shared: place(shared)?, extent, way, ordering };
    emit.asynchronous(Async::Copy(copy))
}

/// The arguments of a call, one after the other.
struct Arguments<'a> {
    call: Invocation<'a>,
    next: usize,
}

impl Arguments<'_> {
    fn numbers(&mut self, count: usize, width: u32) -> Lowered<Items> {
        self.next += count;
        (self.next - count..self.next).map(|position| self.call.sized(position, width)).collect()
    }

    fn pointer(&mut self) -> Lowered<Item> {
        self.next += 1;
        self.call.pointer(self.next - 1)
    }

    fn overrides(&mut self, axes: usize) -> Lowered<Overrides<Item>> {
        let address = self.pointer()?;
        let sizes = self.numbers(if self.call.has("dim") { axes } else { 0 }, 16)?.to_vec();
        let mut strides = Vec::new();
        if self.call.has("stride") {
            strides.extend(self.numbers(axes - 1, 32)?);
            strides.extend(self.numbers(1, 16)?);
        }
        Ok(Overrides { address, sizes, strides })
    }
}

fn tensor(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let axes = 1 + need(["1d", "2d", "3d", "4d", "5d"].into_iter().position(|word| call.has(word)))?;
    let goes_in = call.word() == "g2s";
    let (mode, coordinates, offsets) = match () {
        () if call.has("gather4") || call.has("scatter4") => (Mode::FourRows, 5, 0),
        () if call.has("tile") => (Mode::Tile, axes, 0),
        () if !call.has("im2col") || axes < 3 => return malformed(),
        () if call.has("128") => (Mode::Im2col128, axes, 2),
        () if call.has("w") => (Mode::Im2colWide, axes, if goes_in { 2 } else { 0 }),
        () => (Mode::Im2col, axes, if goes_in { axes - 2 } else { 0 }),
    };
    let mut arguments = Arguments { call, next: if goes_in { 2 } else { 1 } };
    let map = emit.plain_place(arguments.pointer()?, 1)?;
    let overrides = call.has("override").then(|| arguments.overrides(axes)).transpose()?;
    let corner = arguments.numbers(coordinates, 32)?;
    let offsets = arguments.numbers(offsets, 16)?;
    let rest = arguments.next;
    let way = match call.word() {
        "s2g" => Way::Out { byte_mask: None },
        "reduce" if call.args.len() > rest + 2 => Way::Reduce(call.option(emit, rest + 1, &REDUCTIONS)?.1),
        "reduce" => Way::Reduce(look_up(&REDUCTIONS, need(call.words().next())?)?),
        _ => {
            let (multicast, last) = match call.has("cta") {
                true => (None, rest + 2),
                false => (multicast(emit, call, rest, call.option(emit, rest + 4, &[false, false, true])?)?, rest + 5),
            };
            let reports = call.option(emit, last, &REPORTS)?;
            require(call.args.len() <= last + 1)?;
            Way::In { mbarrier: emit.told_mbarrier(call.pointer(1)?)?, multicast, reports }
        }
    };
    let extent = Extent::Tensor { map, overrides, mode, corner, offsets };
    let shared = emit.plain_place(call.pointer(0)?, TILE_ALIGN)?;
    emit.asynchronous(Async::Copy(BulkCopy { shared, extent, way, ordering: Ordering::WEAK }))
}

fn replace(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let axis = match call.args.len() {
        3 => need(emit.known(call.scalar(1)?).and_then(|axis| u8::try_from(axis).ok()))?,
        _ => 0,
    };
    let fields = [
        ("global.address", MapField::Address),
        ("rank", MapField::Rank),
        ("global.stride", MapField::Stride(axis)),
        ("global.dim", MapField::Size(axis)),
        ("box.dim", MapField::BoxSize(axis)),
        ("element.stride", MapField::ElementStride(axis)),
        ("elemtype", MapField::ElementType),
        ("interleave.layout", MapField::Interleave),
        ("swizzle.mode", MapField::Swizzle),
        ("swizzle.atomicity", MapField::SwizzleAtomicity),
        ("fill.mode", MapField::Fill),
    ];
    let (_, field) = need(fields.into_iter().find(|(name, _)| call.suffix.starts_with(name)))?;
    let bytes = need(field.bytes())?;
    let width = 8 * bytes.len() as u32;
    let value = call.sized(call.args.len().saturating_sub(1), width)?;
    // The address of a tensor is a pointer, though it is given as a number.
    let value = Item { kind: Kind::Int, ..emit.as_pointer(value, Kind::Pointer(Space::Global), width) };
    let place = emit.plain_place(call.pointer(0)?, bytes.len() as u64)?;
    emit.store_item(value, place, bytes.start as u64);
    Ok(Items::new())
}

fn clear(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let pointer = call.pointer(0)?;
    let size = call.scalar(1)?;
    require(emit.known(call.scalar(2)?) == Some(0))?;
    let rest = emit.int_with(IntOp::And, size, 7);
    let is_whole = emit.compare(IntPredicate::Eq, rest, 0);
    emit.push(Op::Require { condition: is_whole.reg, what: "`st.bulk` of a size that is no multiple of 8" });
    let is_shared = emit.is_shared(pointer);
    emit.push(Op::Require { condition: is_shared.reg, what: "`st.bulk` outside shared memory" });
    let to = emit.plain_place(pointer, 1)?;
    effect(emit, Op::Memory(Memory::Fill { to, byte: Reg::ZERO, size }))
}
