//! Bulk and tensor copies. Each goes through a buffer, which holds the bytes as the tensor does or as shared memory does.

use warpsmith_launch::FaultKind;
use warpsmith_machine::{Access, Completion, Mask, Operation, Ordering, Scope, Space, Stop, Tag, Unit};

use super::Step;
use super::asynchronous::MBARRIER_SIZE;
use super::tile::{Elements, Placement, Run, Selection, Tile, Unusable};
use crate::alu::{Alu, Format, Rounding, Ty};
use crate::asynchronous::{BulkCopy, Extent, Overrides, Reduction, TileMode, Way};
use crate::code::{Address, Reg};
use crate::matrix::CHUNK;
use crate::taint::{Tags, Taint};
use crate::tensor::Blocks;

/// Of a tile in shared memory.
const TILE_ALIGN: u64 = 128;

/// One lane's copy, with its operands read.
struct Transfer {
    lane: usize,
    shared: Access,
    /// In shared memory, with its offset added.
    address: u64,
    other: Access,
    runs: Vec<Run>,
    placement: Placement,
    /// What a tensor map says of them.
    elements: Option<Elements>,
    /// How many bytes an mbarrier is told of.
    size: usize,
    /// As long as the copy is in shared memory.
    bytes: Vec<u8>,
    tags: Vec<Tag>,
}

/// How a reduction makes an element of so many bytes from the old one and its operand.
#[derive(Clone, Copy)]
pub(super) struct Update {
    pub(super) alu: Alu,
    pub(super) size: usize,
}

impl Transfer {
    /// Swizzles the buffer, or undoes that. Where rows leave gaps, each chunk goes to its place by itself instead.
    fn exchange_chunks(&mut self) {
        if self.placement.has_gaps() {
            return;
        }
        let (bytes, tags) = (self.bytes.as_chunks_mut::<CHUNK>().0, self.tags.as_chunks_mut::<CHUNK>().0);
        for here in 0..bytes.len() {
            let there = self.placement.address(self.address, here * CHUNK).wrapping_sub(self.address) as usize;
            if here < there / CHUNK {
                bytes.swap(here, there / CHUNK);
                tags.swap(here, there / CHUNK);
            }
        }
    }

    fn flip_halves(&mut self) {
        for (index, (bytes, tags)) in self.bytes.chunks_mut(CHUNK).zip(self.tags.chunks_mut(CHUNK)).enumerate() {
            if self.placement.address(self.address, index * CHUNK) & 128 != 0 {
                bytes.rotate_left(CHUNK / 2);
                tags.rotate_left(CHUNK / 2);
            }
        }
    }

    /// How the exchanged buffer is accessed in shared memory, and its parts there if it lies at `start`.
    fn in_shared(&self, start: u64) -> (Access, Vec<Run>) {
        if !self.placement.has_gaps() {
            return (self.shared, vec![Run { within: 0..self.bytes.len(), address: start }]);
        }
        let chunk = |offset| Run { within: offset..offset + CHUNK, address: self.placement.address(start, offset) };
        (Access { align: 1, ..self.shared }, (0..self.bytes.len()).step_by(CHUNK).map(chunk).collect())
    }

    /// Moves each `packed` bytes to the start of a chunk.
    fn pad(&mut self, packed: usize) {
        fn spread<T: Copy + Default>(buffer: &mut [T], packed: usize) {
            for chunk in (0..buffer.len() / CHUNK).rev() {
                buffer.copy_within(chunk * packed..(chunk + 1) * packed, chunk * CHUNK);
                buffer[chunk * CHUNK..][packed..CHUNK].fill(T::default());
            }
        }
        spread(&mut self.bytes, packed);
        spread(&mut self.tags, packed);
    }

    /// Packs the low six bits of each byte.
    fn pack_sixes(&mut self) {
        for index in 0..self.bytes.len() / 4 {
            let packed = self.bytes[4 * index..][..4].iter().rfold(0, |all, byte| all << 6 | u32::from(byte & 0x3f));
            self.bytes[3 * index..][..3].copy_from_slice(&packed.to_le_bytes()[..3]);
        }
    }

    /// What a load does to the elements. The error names what is not modelled.
    fn convert_in(&mut self) -> Result<(), &'static str> {
        match self.elements {
            Some(Elements::Padded(bits)) => self.pad(2 * bits),
            Some(Elements::Singles { format, flushes }) if format == Format::Tf32 || flushes => {
                for (word, tags) in self.bytes.as_chunks_mut().0.iter_mut().zip(self.tags.chunks(4)) {
                    let single = f32::from_le_bytes(*word);
                    if flushes && single.is_subnormal() {
                        return Err("a subnormal number in a tensor of type `.ftz`");
                    }
                    if format == Format::Tf32 && tags != [0; 4] {
                        return Err("a number that is not fixed in a tensor of type `.tf32`");
                    }
                    if single.is_finite() {
                        *word = (format.round(single.into(), Rounding::Nearest) as u32).to_le_bytes();
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Step<'_, '_> {
    pub(super) fn bulk_copy(&mut self, copy: &BulkCopy, lane: usize) -> Result<(), Stop> {
        let mut transfer = self.transfer(copy, lane)?;
        let update =
            copy.reduction.map(|(reduction, ty)| self.bulk_update(reduction, ty, transfer.elements)).transpose()?;
        match copy.way {
            Way::ToShared { mbarrier, receivers, blocks, reports } => {
                let targets = self.targets(&transfer, mbarrier, receivers, blocks);
                let signal = Access::new(mbarrier.space, MBARRIER_SIZE, self.site);
                for &[_, address] in targets.iter().filter(|_| reports) {
                    self.machine.operations().check_takes_reports(&signal, (lane, address))?;
                }
                if let Extent::Bytes { ignored: Some(ends), .. } = copy.other {
                    self.ignore_ends(&mut transfer, ends)?;
                }
                self.copy_in(&mut transfer, &targets, mbarrier.space, update)
            }
            Way::ToGlobal { byte_mask } => {
                if let Some(mask) = byte_mask {
                    transfer.runs = masked(&transfer.runs, self.rows.row(mask)[lane]);
                }
                self.copy_out(&mut transfer, update)
            }
        }
    }

    pub(super) fn address_of(&self, address: Address, lane: usize) -> u64 {
        self.rows.get(address.base, lane).wrapping_add_signed(address.offset)
    }

    pub(super) fn undefined(&self, lane: usize, message: impl Into<String>) -> Stop {
        self.machine.fault(FaultKind::Undefined, Mask::only(lane), self.site, message)
    }

    /// A plain copy names its type, and a tensor's is in its map.
    fn bulk_update(&self, reduction: Reduction, ty: Option<Ty>, elements: Option<Elements>) -> Result<Update, Stop> {
        let typed = match elements {
            None => ty.map(|ty| (ty, ty == Ty::Float(Format::F32))),
            Some(Elements::Whole(ty)) => Some((ty, false)),
            Some(Elements::Singles { format: format @ Format::F32, flushes }) => Some((Ty::Float(format), flushes)),
            Some(_) => None,
        };
        let update = typed
            .and_then(|(ty, flushes)| Some(Update { alu: reduction.on(ty, flushes)?, size: ty.bits() as usize / 8 }));
        update.ok_or_else(|| Stop::not_modelled("a bulk reduction of this kind on such elements", self.site))
    }

    fn transfer(&mut self, copy: &BulkCopy, lane: usize) -> Result<Transfer, Stop> {
        let site = self.site;
        let aligned =
            |space: Space, align: u64| Access { align, ordering: copy.ordering, ..Access::new(space, 1, site) };
        let address = self.address_of(copy.shared, lane);
        let ([size, room], other, tile) = match copy.other {
            Extent::Bytes { start, size, .. } => {
                ([self.rows.row(size)[lane].into(); 2], aligned(start.space, CHUNK as u64), None)
            }
            Extent::Tile { map, ref overrides, ref coordinates, ref mode } => {
                let tile = self.read_map(map, overrides.as_ref(), coordinates, mode, lane)?;
                (tile.sizes(), aligned(Space::Global, 1), Some(tile))
            }
        };
        if !room.is_multiple_of(CHUNK as u64) {
            return Err(self.undefined(lane, format!("a bulk copy of {size} bytes, which is no multiple of {CHUNK}")));
        }
        let shared = aligned(copy.shared.space, if tile.is_some() { TILE_ALIGN } else { CHUNK as u64 });
        self.machine.map().check_range(&shared, lane, address, room)?;
        let [size, room] = [size, room].map(|bytes| bytes as usize);
        let runs = match (&tile, &copy.other) {
            (Some(tile), _) => tile.runs(),
            (None, &(Extent::Bytes { start, .. } | Extent::Tile { map: start, .. })) => {
                vec![Run { within: 0..size, address: self.address_of(start, lane) }]
            }
        };
        let bytes = tile.as_ref().map_or([0; 2], Tile::fill).repeat(room / 2);
        let (placement, elements) = tile.map_or((Placement::PLAIN, None), |tile| (tile.placement, Some(tile.elements)));
        Ok(Transfer { lane, shared, address, other, runs, placement, elements, size, bytes, tags: vec![0; room] })
    }

    /// `.ignore_oob`: some bytes at each end are not read, and become undefined.
    fn ignore_ends(&self, transfer: &mut Transfer, ends: [Reg; 2]) -> Result<(), Stop> {
        let lane = transfer.lane;
        let [left, right] = ends.map(|end| self.rows.row(end)[lane] as usize);
        for Run { within, address } in &mut transfer.runs {
            if left.max(right) >= CHUNK || !address.is_multiple_of(CHUNK as u64) {
                return Err(self.undefined(lane, "`.ignore_oob` needs an aligned source, and counts below 16"));
            }
            within.end -= right.min(within.end);
            within.start = left.min(within.end);
            *address += left as u64;
        }
        transfer.other.align = 1;
        let (byte, tag) = self.machine.map().unset_byte();
        transfer.bytes.fill(byte);
        transfer.tags.fill(tag);
        Ok(())
    }

    fn read_map(
        &mut self,
        at: Address,
        overrides: Option<&Overrides>,
        coordinates: &[Reg],
        mode: &TileMode,
        lane: usize,
    ) -> Result<Tile, Stop> {
        let mut map = self
            .machine
            .operations()
            .fetch_tensor_map(&at.access(1, self.site), (lane, self.rows.get(at.base, lane)))?;
        let mut start: Vec<i64> =
            coordinates.iter().map(|&reg| self.rows.row(reg)[lane].cast_signed().into()).collect();
        if let Some(overrides) = overrides {
            self.override_map(&mut map, overrides, &start, lane)?;
        }
        let half_word = |reg: Reg| self.rows.row(reg)[lane] as u16;
        let selection = match mode {
            TileMode::Box => Selection::Tile { corner: start },
            TileMode::FourRows => Selection::Rows { column: start.remove(0), rows: start },
            TileMode::Im2col(offsets) => {
                Selection::Pixels { start, offsets: offsets.iter().map(|&reg| half_word(reg).into()).collect() }
            }
            &TileMode::Wide(mode, [halo, offset]) => {
                Selection::Line { start, mode, halo: half_word(halo).into(), offset: half_word(offset).into() }
            }
        };
        Tile::new(map, selection).map_err(|unusable| match unusable {
            Unusable::Invalid(what) => self.undefined(lane, format!("the tensor map has {what}")),
            Unusable::NotModelled(what) => Stop::not_modelled(format!("a tensor map with {what}"), self.site),
        })
    }

    /// Each place that gets the bytes, with the mbarrier that is told of them.
    fn targets(&self, transfer: &Transfer, mbarrier: Address, receivers: Option<Reg>, blocks: Blocks) -> Vec<[u64; 2]> {
        let mbarrier = self.address_of(mbarrier, transfer.lane);
        let Some(receivers) = receivers else { return vec![[transfer.address, mbarrier]] };
        let map = self.machine.map();
        let target = |rank: usize| {
            let rank = rank as u32;
            // In each pair it is the block that stands where the one that was named stands in its own.
            let told = if blocks == Blocks::Pair { rank & !1 | map.rank_at(mbarrier) & 1 } else { rank };
            [map.in_block_of_rank(transfer.address, rank), map.in_block_of_rank(mbarrier, told)]
        };
        self.receivers(receivers, transfer.lane).lanes().map(target).collect()
    }

    fn copy_in(
        &mut self,
        transfer: &mut Transfer,
        targets: &[[u64; 2]],
        space: Space,
        update: Option<Update>,
    ) -> Result<(), Stop> {
        let lane = transfer.lane;
        let mut operations = self.machine.operations();
        let operation = operations.issue(Unit::Copier, Mask::only(lane));
        for Run { within, address } in &transfer.runs {
            let (bytes, tags) = (&mut transfer.bytes[within.clone()], &mut transfer.tags[within.clone()]);
            operations.fetch(Some(operation), &transfer.other, (lane, *address), bytes, tags)?;
        }
        transfer.convert_in().map_err(|what| Stop::not_modelled(what, self.site))?;
        if transfer.placement.flips {
            transfer.flip_halves();
        }
        transfer.exchange_chunks();
        let signal = Access::new(space, MBARRIER_SIZE, self.site);
        for &[target, mbarrier] in targets {
            let (access, parts) = transfer.in_shared(target);
            for Run { within, address } in parts {
                let data = (&transfer.bytes[within.clone()], &transfer.tags[within]);
                self.land((operation, lane), &access, address, data, update)?;
            }
            self.machine.operations().complete_bytes(operation, &signal, (lane, mbarrier), transfer.size as u32)?;
        }
        Ok(())
    }

    fn copy_out(&mut self, transfer: &mut Transfer, update: Option<Update>) -> Result<(), Stop> {
        if transfer.placement.flips {
            return Err(Stop::not_modelled("a store to a tensor whose swizzle flips 8 bytes", self.site));
        }
        let lane = transfer.lane;
        let mut operations = self.machine.operations();
        let reader = operations.issue(Unit::Copier, Mask::only(lane));
        let (access, parts) = transfer.in_shared(transfer.address);
        for Run { within, address } in parts {
            let (bytes, tags) = (&mut transfer.bytes[within.clone()], &mut transfer.tags[within]);
            operations.fetch(Some(reader), &access, (lane, address), bytes, tags)?;
        }
        operations.enqueue(lane, reader, Completion::Read);
        let writer = operations.issue(Unit::Copier, Mask::only(lane));
        transfer.exchange_chunks();
        match transfer.elements {
            Some(Elements::Padded(4)) => return Err(self.undefined(lane, "a tensor of type `.b4x16_p64` is stored to")),
            Some(Elements::Padded(_)) if transfer.tags.iter().any(|&tag| tag != 0) => {
                return Err(Stop::not_modelled("elements of less than a byte that are not fixed", self.site));
            }
            Some(Elements::Padded(_)) => transfer.pack_sixes(),
            _ => {}
        }
        for Run { within, address } in &transfer.runs {
            let data = (&transfer.bytes[within.clone()], &transfer.tags[within.clone()]);
            let access = if within.len() < CHUNK { Access { align: 1, ..transfer.other } } else { transfer.other };
            self.land((writer, lane), &access, *address, data, update)?;
        }
        self.machine.operations().enqueue(lane, writer, Completion::Whole);
        Ok(())
    }

    /// Stores `bytes` for `operation`, or with an `update` makes each element a relaxed atomic of its own.
    pub(super) fn land(
        &mut self,
        (operation, lane): (Operation, usize),
        access: &Access,
        address: u64,
        (bytes, tags): (&[u8], &[Tag]),
        update: Option<Update>,
    ) -> Result<(), Stop> {
        let mut operations = self.machine.operations();
        let Some(Update { alu, size }) = update else {
            return operations.deliver(operation, access, (lane, address), bytes, tags);
        };
        let has_taints = self.tracker.tags == Tags::Taints;
        let mut access = Access { size: size as u32, ordering: Ordering::relaxed(Scope::Gpu), ..*access };
        for (index, (bytes, tags)) in bytes.chunks(size).zip(tags.chunks(size)).enumerate() {
            let operand = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            operations.reduce(
                operation,
                &access,
                (lane, address.wrapping_add((index * size) as u64)),
                &mut |cell| {
                    cell.value = alu.eval([cell.value as u64, operand, 0, 0]).0.into();
                    if has_taints {
                        Taint::from_tags(cell.tags).or(Taint::from_tags(tags)).everywhere().to_tags(cell.tags);
                    }
                },
            )?;
            access.align = size as u64;
        }
        Ok(())
    }
}

/// The parts of `runs` that `mask` lets through, with a bit for each byte of a chunk.
fn masked(runs: &[Run], mask: u32) -> Vec<Run> {
    let bytes = runs
        .iter()
        .flat_map(|run| run.within.clone().zip(0..).map(|(at, index)| (at, run.address.wrapping_add(index))));
    let kept = bytes.filter(|(at, _)| mask >> (at % CHUNK) & 1 == 1);
    kept.map(|(at, address)| Run { within: at..at + 1, address }).collect()
}
