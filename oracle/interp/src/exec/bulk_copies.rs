//! Bulk and tensor copies, with their reductions (PTX ISA 9.7.9.25.4 and 9.7.9.27).

use warpsmith_ir::{Flags, RmwOp};
use warpsmith_launch::TensorMap;
use warpsmith_machine::{Access, AtomicCell, Completion, Mask, Operation, Ordering, Scope, Space, Stop, Unit};

use super::asynchronous::ranks;
use super::turn::Turn;
use crate::asynchronous::{BulkCopy, CHUNK, Extent, Fill, Multicast, Overrides, Span, Staged, Tile, Unusable, Way};
use crate::code::{Item, Place};
use crate::matrix::Element;
use crate::scalar::float::{FloatFn, FloatOp, Flush, NanRule};
use crate::scalar::format::{Format, TENSOR_FLOAT_IGNORES};
use crate::scalar::int::{IntFn, IntOp};
use crate::scalar::nvvm::Opaque;
use crate::scalar::signed;
use crate::shadow::{CONTROL, UNDEF};
use crate::taint::{self, Interval, Part, Val, concatenate};

/// What a reduction does to one element.
#[derive(Clone, Copy)]
enum Update {
    Int(IntFn),
    Count(Opaque),
    Float(FloatFn),
}

impl Update {
    /// `None` where the ISA does not list that operation for such elements.
    fn new(op: RmwOp, element: Element) -> Option<Self> {
        let is_signed = matches!(element, Element::Signed(_));
        if let Some(format) = element.format() {
            let flush = if format == Format::Single { Flush::Allowed } else { Flush::Never };
            return Some(Self::Float(match op {
                // The copies may come in any order, which regroups the sum.
                RmwOp::Add => FloatFn { flags: Flags::REASSOC, flush, ..FloatFn::new(FloatOp::Add, format) },
                RmwOp::Min | RmwOp::Max if format.width() == 16 => {
                    FloatFn::new(FloatOp::Extreme { max: op == RmwOp::Max, nan: NanRule::Lax }, format)
                }
                _ => return None,
            }));
        }
        let op = match op {
            _ if element.width() < 32 => return None,
            RmwOp::UIncWrap | RmwOp::UDecWrap if element != Element::Unsigned(32) => return None,
            RmwOp::UIncWrap => return Some(Self::Count(|[old, limit, _]| if old >= limit { 0 } else { old + 1 })),
            RmwOp::UDecWrap => return Some(Self::Count(|[old, limit, _]| old.wrapping_sub(1).min(limit))),
            RmwOp::Min if is_signed => IntOp::SMin,
            RmwOp::Max if is_signed => IntOp::SMax,
            RmwOp::Min => IntOp::UMin,
            RmwOp::Max => IntOp::UMax,
            RmwOp::And => IntOp::And,
            RmwOp::Or => IntOp::Or,
            RmwOp::Xor => IntOp::Xor,
            _ => IntOp::Add,
        };
        Some(Self::Int(IntFn::new(op, element.width())))
    }

    fn apply(self, old: Val, operand: Val, bounds: bool) -> Val {
        let operands = [old, operand, Val::default()];
        match self {
            Self::Int(function) => taint::int::apply(function, &operands),
            Self::Count(function) => taint::int::opaque(function, &operands, 32, 32),
            Self::Float(function) => taint::float::apply(function, &operands, bounds),
        }
    }
}

impl Turn<'_, '_, '_> {
    pub(super) fn bulk_copy(&mut self, copy: &BulkCopy) -> Result<(), Stop> {
        self.rely_on_operands(copy)?;
        let far = match copy.extent {
            Extent::Bytes { start, ignored: None, .. } => start.access,
            Extent::Bytes { start, .. } => Access { align: 1, ..start.access },
            Extent::Tensor { .. } => Access::new(Space::Global, 1, self.site()),
        };
        let far = Access { ordering: copy.ordering, ..far };
        self.run.state.order_shows |= !copy.ordering.is_weak();
        for lane in self.mask.lanes() {
            let tile = self.tile(&copy.extent, lane)?;
            let start = self.row(copy.shared.address)[lane];
            self.machine.map().check_range(&copy.shared.access, lane, start, tile.size as u64)?;
            match copy.way {
                Way::In { mbarrier, multicast, reports } => {
                    let targets = self.targets([copy.shared, mbarrier], multicast, lane);
                    for &[_, signal] in targets.iter().filter(|_| reports) {
                        self.machine.operations().check_takes_reports(&mbarrier.access, (lane, signal))?;
                    }
                    self.copy_in(copy.shared, &far, &tile, mbarrier, &targets, lane)?
                }
                Way::Out { byte_mask } => {
                    let (writer, staged) = self.start_out(copy.shared, &tile, lane)?;
                    self.store_spans(writer, &far, &tile, &staged, byte_mask, lane)?;
                }
                Way::Reduce(op) => {
                    let (writer, staged) = self.start_out(copy.shared, &tile, lane)?;
                    self.reduce_spans(writer, op, &tile, &staged, lane)?;
                }
            }
        }
        Ok(())
    }

    fn rely_on_operands(&mut self, copy: &BulkCopy) -> Result<(), Stop> {
        let mut places = vec![copy.shared];
        let mut numbers: Vec<Item> = Vec::new();
        match copy.extent {
            Extent::Bytes { start, size, ignored } => {
                places.push(start);
                numbers.push(size);
                numbers.extend(ignored.into_iter().flatten());
            }
            Extent::Tensor { map, ref overrides, ref corner, ref offsets, .. } => {
                places.push(map);
                numbers.extend(overrides.iter().flat_map(Overrides::operands));
                numbers.extend(corner.iter().chain(offsets));
            }
        }
        match copy.way {
            Way::In { mbarrier, multicast, .. } => {
                places.push(mbarrier);
                numbers.extend(multicast.map(|multicast| multicast.blocks));
            }
            Way::Out { byte_mask } => numbers.extend(byte_mask),
            Way::Reduce(_) => {}
        }
        places.into_iter().try_for_each(|place| self.addresses(place).map(drop))?;
        numbers.into_iter().try_for_each(|item| self.steering(item).map(drop))
    }

    fn tile(&mut self, extent: &Extent, lane: usize) -> Result<Tile, Stop> {
        match *extent {
            Extent::Bytes { start, size, ignored } => {
                let size = self.row(size.reg)[lane] as usize;
                if !size.is_multiple_of(CHUNK) {
                    return Err(
                        self.undefined(lane, format!("a bulk copy of {size} bytes, which is no multiple of {CHUNK}"))
                    );
                }
                let address = self.row(start.address)[lane];
                let ends = ignored.map_or([0; 2], |ends| ends.map(|end| self.row(end.reg)[lane] as usize));
                if ends.iter().any(|&end| end >= CHUNK) {
                    return Err(self.undefined(lane, "a bulk copy ignores more than 15 bytes at one end"));
                } else if ignored.is_some() && !address.is_multiple_of(CHUNK as u64) {
                    return Err(self.undefined(lane, "the source of a bulk copy is not aligned to 16 bytes"));
                }
                Ok(Tile::of_bytes(address, size, ends))
            }
            Extent::Tensor { map, ref overrides, mode, ref corner, ref offsets } => {
                let corner: Vec<i64> = corner.iter().map(|item| signed(self.row(item.reg)[lane], item.width)).collect();
                let offsets: Vec<i64> = offsets.iter().map(|item| self.row(item.reg)[lane].cast_signed()).collect();
                let address = self.row(map.address)[lane];
                let mut map = self.machine.operations().fetch_tensor_map(&map.access, (lane, address))?;
                if let Some(overrides) = overrides {
                    self.override_map(&mut map, overrides, &corner, lane)?;
                }
                Tile::of_tensor(&map, mode, &corner, &offsets).map_err(|unusable| match unusable {
                    Unusable::Invalid(what) => self.undefined(lane, format!("the tensor map has {what}")),
                    Unusable::NotModelled(what) => {
                        Stop::not_modelled(format!("a tensor copy with {what}"), self.site())
                    }
                })
            }
        }
    }

    fn override_map(
        &self,
        map: &mut TensorMap,
        overrides: &Overrides<Item>,
        corner: &[i64],
        lane: usize,
    ) -> Result<(), Stop> {
        let values = overrides.map(|item| self.row(item.reg)[lane]);
        let access = Access { align: CHUNK as u64, ..Access::new(Space::Global, 1, self.site()) };
        self.machine.map().check_range(&access, lane, values.address, 1)?;
        if self.machine.map().check_range(&access, lane, values.address, Overrides::<u64>::ROOM).is_err() {
            return Err(self.undefined(lane, "the address that overrides a tensor's has less than 128 KiB behind it"));
        }
        values.apply(map, corner).map_err(|what| self.undefined(lane, what))
    }

    fn filled(&mut self, tile: &Tile) -> Staged {
        let mut staged = Staged::zeros(tile.size);
        match tile.fill {
            Fill::Zeros => {}
            Fill::Unset => staged.tags.fill(UNDEF),
            Fill::Padded(used) => staged.tags.chunks_mut(CHUNK).for_each(|chunk| chunk[used..].fill(UNDEF)),
            Fill::Nan(format) => {
                let mut one = Staged::default();
                let nan = Val { bits: format.nan(), taint: Interval::of(format, format.nan()).into() };
                one.push(&mut self.run.state.shadow, &nan, format.width());
                let count = tile.size / one.bytes.len();
                staged = Staged { bytes: one.bytes.repeat(count), tags: one.tags.repeat(count) };
            }
        }
        staged
    }

    /// A copy may round elements of `tf32` to that format, and flush those of a type with `ftz`. The ISA does not say how.
    fn loosened(&mut self, staged: Staged, tile: &Tile) -> Staged {
        let ignored = if tile.element == Some(Element::TensorFloat) { TENSOR_FLOAT_IGNORES } else { 0 };
        if ignored == 0 && !tile.flushes {
            return staged;
        }
        let mut loosened = Staged::default();
        for start in (0..8 * staged.bytes.len()).step_by(32) {
            let mut val = staged.field(&self.run.state.shadow, start, 32);
            val.taint = match val.interval(Format::Single) {
                Ok(interval) if interval.is_empty() => interval.into(),
                Ok(interval) => {
                    let ends = [interval.low, interval.high].map(|rank| Format::Single.at_rank(rank));
                    let rounded = ends.into_iter().flat_map(|bits| [bits & !ignored, (bits + ignored) & !ignored]);
                    let interval = rounded.fold(interval, Interval::with);
                    if tile.flushes { interval.or_flushed() } else { interval }.into()
                }
                Err(unknown) => unknown.spread(32).into(),
            };
            loosened.push(&mut self.run.state.shadow, &val, 32);
        }
        loosened
    }

    /// `b6p2x16`: the low six bits of each byte, packed at the start of their chunk.
    fn packed_sixes(&mut self, staged: &Staged) -> Staged {
        let shadow = &mut self.run.state.shadow;
        let mut packed = Staged::default();
        for first in (0..staged.bytes.len()).step_by(4) {
            let part = |index: u32| Part {
                offset: 6 * index,
                width: 6,
                val: staged.field(shadow, 8 * (first + index as usize), 6),
            };
            let four = concatenate((0..4).map(part));
            packed.push(shadow, &four, 24);
            if (first + 4).is_multiple_of(CHUNK) {
                packed.push(shadow, &Val::default(), 32);
            }
        }
        packed
    }

    fn fetch_spans(
        &mut self,
        (operation, lane): (Operation, usize),
        access: &Access,
        spans: &[Span],
        staged: &mut Staged,
    ) -> Result<(), Stop> {
        spans.iter().try_for_each(|Span { within, address }| {
            let (bytes, tags) = (&mut staged.bytes[within.clone()], &mut staged.tags[within.clone()]);
            self.machine.operations().fetch(Some(operation), access, (lane, *address), bytes, tags)
        })
    }

    /// Each place that gets the bytes, with the mbarrier that is told of them.
    fn targets(&self, places: [Place; 2], multicast: Option<Multicast>, lane: usize) -> Vec<[u64; 2]> {
        let [start, signal] = places.map(|place| self.row(place.address)[lane]);
        let Some(Multicast { blocks, tells_pair }) = multicast else { return vec![[start, signal]] };
        let map = self.machine.map();
        let told = |rank: u32| if tells_pair { rank & !1 | map.rank_at(signal) & 1 } else { rank };
        let places = |rank| [map.in_block_of_rank(start, rank), map.in_block_of_rank(signal, told(rank))];
        ranks(self.row(blocks.reg)[lane]).map(places).collect()
    }

    fn copy_in(
        &mut self,
        shared: Place,
        far: &Access,
        tile: &Tile,
        mbarrier: Place,
        targets: &[[u64; 2]],
        lane: usize,
    ) -> Result<(), Stop> {
        let operation = self.machine.operations().issue(Unit::Copier, Mask::only(lane));
        let mut staged = self.filled(tile);
        self.fetch_spans((operation, lane), far, &tile.spans, &mut staged)?;
        let start = self.row(shared.address)[lane];
        let mut staged = tile.arrangement.rearrange(self.loosened(staged, tile), start);
        if self.control.tainted.has(lane) {
            staged.tags.fill(CONTROL);
        }
        // Padding is not counted.
        let counted = if let Fill::Padded(used) = tile.fill { tile.size / CHUNK * used } else { tile.size };
        let near = Access { align: 1, ordering: far.ordering, ..shared.access };
        for &[target, signal] in targets {
            for Span { within, address } in tile.arrangement.spans(target, tile.size) {
                let (bytes, tags) = (&staged.bytes[within.clone()], &staged.tags[within]);
                self.machine.operations().deliver(operation, &near, (lane, address), bytes, tags)?;
            }
            self.machine.operations().complete_bytes(operation, &mbarrier.access, (lane, signal), counted as u32)?;
        }
        Ok(())
    }

    /// Reads the source. Returns the operation that writes the target, and the bytes in the order of that.
    fn start_out(&mut self, shared: Place, tile: &Tile, lane: usize) -> Result<(Operation, Staged), Stop> {
        if tile.arrangement.flips {
            return Err(Stop::not_modelled("a store to a tensor whose swizzle flips 8 bytes", self.site()));
        }
        let start = self.row(shared.address)[lane];
        let spans = tile.arrangement.spans(start, tile.size);
        let reader = self.machine.operations().issue(Unit::Copier, Mask::only(lane));
        let mut staged = Staged::zeros(tile.size);
        self.fetch_spans((reader, lane), &Access { align: 1, ..shared.access }, &spans, &mut staged)?;
        let staged = tile.arrangement.rearrange(staged, start);
        let mut staged = match tile.fill {
            Fill::Padded(12) => self.packed_sixes(&staged),
            Fill::Padded(_) => return Err(self.undefined(lane, "a tensor of type `b4x16_p64` cannot be stored to")),
            _ => self.loosened(staged, tile),
        };
        if self.control.tainted.has(lane) {
            staged.tags.fill(CONTROL);
        }
        let mut operations = self.machine.operations();
        operations.enqueue(lane, reader, Completion::Read);
        let writer = operations.issue(Unit::Copier, Mask::only(lane));
        operations.enqueue(lane, writer, Completion::Whole);
        Ok((writer, staged))
    }

    fn store_spans(
        &mut self,
        writer: Operation,
        far: &Access,
        tile: &Tile,
        staged: &Staged,
        byte_mask: Option<Item>,
        lane: usize,
    ) -> Result<(), Stop> {
        let kept = byte_mask.map(|mask| self.row(mask.reg)[lane]);
        let is_kept = |offset: usize| kept.is_none_or(|mask| mask >> (offset % CHUNK) & 1 == 1);
        for Span { within, address } in &tile.spans {
            self.machine.map().check_range(far, lane, *address, within.len().min(1) as u64)?;
            let size = if kept.is_some() { 1 } else { within.len().max(1) };
            for start in within.clone().step_by(size).filter(|&start| is_kept(start)) {
                let at = (lane, address.wrapping_add((start - within.start) as u64));
                let (bytes, tags) = (&staged.bytes[start..start + size], &staged.tags[start..start + size]);
                self.machine.operations().deliver(writer, &Access { align: 1, ..*far }, at, bytes, tags)?;
            }
        }
        Ok(())
    }

    /// Each element is a relaxed atomic of its own.
    fn reduce_spans(
        &mut self,
        writer: Operation,
        op: RmwOp,
        tile: &Tile,
        staged: &Staged,
        lane: usize,
    ) -> Result<(), Stop> {
        let Some((element, update)) = tile.element.and_then(|element| Some((element, Update::new(op, element)?)))
        else {
            return Err(self.undefined(lane, "the elements of the tensor map cannot be reduced in this way"));
        };
        let width = element.width();
        let access =
            Access { ordering: Ordering::relaxed(Scope::Gpu), ..Access::new(Space::Global, width / 8, self.site()) };
        let bounds = self.run.scope.options.bounds;
        self.run.state.order_shows = true;
        let shadow = &mut self.run.state.shadow;
        for Span { within, address } in &tile.spans {
            for start in within.clone().step_by(width as usize / 8) {
                let at = (lane, address.wrapping_add((start - within.start) as u64));
                self.machine.operations().reduce(writer, &access, at, &mut |cell: &mut AtomicCell<'_>| {
                    let old = shadow.value(cell.value as u64, cell.tags);
                    let new = update.apply(old, staged.field(shadow, 8 * start, width), bounds);
                    cell.value = new.bits.into();
                    cell.tags.copy_from_slice(&shadow.tags(&new, width));
                })?;
            }
        }
        Ok(())
    }
}
