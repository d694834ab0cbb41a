//! `ldmatrix`, `stmatrix` and `movmatrix`. Each lane gives the address of one row, and a register takes eight rows' worth.

use warpsmith_launch::FaultKind;
use warpsmith_machine::{Access, LANES, Lanes, Mask, Stop, Tag};

use super::collective::WHOLE_WARP;
use super::{Progress, Step};
use crate::alu::low_bits;
use crate::code::{Address, Arrangement, Matrix, NarrowRow, Reg};
use crate::matrix::CHUNK;
use crate::taint::{Tags, Taint};

const ROWS_PER_REGISTER: usize = 8;

/// The rows as they are in memory.
struct Tile {
    bytes: [[u8; CHUNK]; LANES],
    /// Empty while all are 0.
    tags: Vec<[Tag; CHUNK]>,
}

impl Tile {
    const EMPTY: Self = Self { bytes: [[0; CHUNK]; LANES], tags: Vec::new() };

    fn tags(&mut self, row: usize) -> &mut [Tag; CHUNK] {
        self.tags.resize(LANES, [0; CHUNK]);
        &mut self.tags[row]
    }
}

impl Arrangement {
    /// The row, and the place in it, of one `byte` of the register with this `number` in `lane`. The ISA shows the
    /// shapes for bytes only in figures, and these are as CUTLASS has them.
    #[inline(always)]
    fn place(self, number: usize, lane: usize, byte: usize) -> (usize, usize) {
        let (first, quad, member) = (number * ROWS_PER_REGISTER, lane / 4, lane % 4);
        match self {
            Self::Rows => (first + quad, 4 * member + byte),
            Self::Halves => (first + 2 * member + byte / 2, 2 * quad + byte % 2),
            Self::SixteenByteRows => (number / 2 * 16 + 4 * member + byte, quad + number % 2 * 8),
            Self::EightByteRows => (first + 2 * member + byte % 2, quad + byte / 2 * 8),
        }
    }

    /// What the register with this `number` holds of `rows`.
    #[inline(always)]
    fn register<T: Copy + Default>(self, rows: &[[T; CHUNK]], number: usize) -> Lanes<[T; 4]> {
        let word = |lane| {
            std::array::from_fn(|byte| {
                let (row, place) = self.place(number, lane, byte);
                rows[row][place]
            })
        };
        Lanes::from_fn(word)
    }
}

impl Step<'_, '_> {
    /// Waits for all 32 lanes to stand at this instruction.
    pub(super) fn gather_warp(&mut self) -> Result<Progress, Stop> {
        let group = self.group();
        let everyone = Lanes::splat(u32::MAX);
        self.machine.check_aligned(self.warp, group, &everyone, self.site)?;
        let Some(present) = self.warp.meet(group, WHOLE_WARP, &everyone, &mut Lanes::splat(0)) else {
            return Ok(Progress::Waiting);
        };
        // Not even lanes that have exited may be missing (ISA 9.7.14.5).
        if !present.is_full() {
            return Err(self.fault(FaultKind::Undefined, "only part of a warp runs an instruction that is `.aligned`"));
        }
        if !group.mask.is_full() {
            return Err(Stop::not_modelled("a matrix whose lanes made the same call at different times", self.site));
        }
        Ok(Progress::Done)
    }

    pub(super) fn matrix(&mut self, matrix: &Matrix) -> Result<Progress, Stop> {
        if self.gather_warp()? == Progress::Waiting {
            return Ok(Progress::Waiting);
        }
        match *matrix {
            Matrix::Load { address, values, arrangement, narrow } => {
                let results = self.code.list(values);
                let size = if narrow == Some(NarrowRow::SignedNibbles) { CHUNK / 2 } else { CHUNK };
                let mut tile = self.load_tile(address, results.len() * ROWS_PER_REGISTER, size)?;
                if let Some(narrow) = narrow {
                    for (row, bytes) in tile.bytes.iter_mut().enumerate() {
                        let tags: &mut [Tag] = tile.tags.get_mut(row).map_or(&mut [], |tags| tags);
                        match narrow {
                            NarrowRow::Padded(bits) => self.widen(bytes, tags, bits, 0)?,
                            NarrowRow::SignedNibbles => self.widen_signed(bytes, tags)?,
                        }
                    }
                }
                self.put_tile(results, arrangement, &tile);
            }
            Matrix::Store { address, values, arrangement } => {
                self.store_tile(address, self.code.list(values), arrangement)?
            }
            Matrix::Transpose { result, source } => {
                self.put_tile(&[result], Arrangement::Halves, &self.tile(&[source], Arrangement::Rows))
            }
        }
        Ok(Progress::Done)
    }

    /// Gives a byte to each of the sixteen elements of `bits` bits at the start of a `chunk`, from bit `shift` on. `tags`
    /// may be empty.
    pub(super) fn widen(
        &self,
        chunk: &mut [u8; CHUNK],
        tags: &mut [Tag],
        bits: usize,
        shift: usize,
    ) -> Result<(), Stop> {
        let all = u128::from_le_bytes(*chunk);
        *chunk = std::array::from_fn(|index| (((all >> (index * bits)) as u64 & low_bits(bits as u32)) << shift) as u8);
        if tags.is_empty() {
            return Ok(());
        }
        if self.tracker.tags == Tags::Foreign && tags[..2 * bits].iter().any(|&tag| tag != 0) {
            return Err(Stop::not_modelled("elements of less than a byte that are not fixed", self.site));
        }
        // No element takes its bits from a later byte than its own.
        for index in (0..CHUNK).rev() {
            let taint = Taint::from_tags(&tags[index * bits / 8..((index + 1) * bits).div_ceil(8)]);
            let own = taint.map(|all| (all >> (index * bits % 8) & low_bits(bits as u32)) << shift);
            own.to_tags(&mut tags[index..=index]);
        }
        Ok(())
    }

    /// Puts each of sixteen nibbles at the top of a byte, from where a signed shift brings it down.
    fn widen_signed(&self, chunk: &mut [u8; CHUNK], tags: &mut [Tag]) -> Result<(), Stop> {
        let shift_down = |byte: u8| (byte.cast_signed() >> 4).cast_unsigned();
        self.widen(chunk, tags, 4, 4)?;
        *chunk = chunk.map(shift_down);
        for tag in tags.chunks_mut(1).filter(|_| self.tracker.tags == Tags::Taints) {
            Taint::from_tags(tag).map(|bits| shift_down(bits as u8).into()).to_tags(tag);
        }
        Ok(())
    }

    fn tile(&self, sources: &[Reg], arrangement: Arrangement) -> Tile {
        let mut tile = Tile::EMPTY;
        for (number, &source) in sources.iter().enumerate() {
            let tainted = self.tainted(&[source]);
            for (lane, byte) in (0..LANES).flat_map(|lane| (0..4).map(move |byte| (lane, byte))) {
                let (row, place) = arrangement.place(number, lane, byte);
                tile.bytes[row][place] = (self.rows.row(source)[lane] >> (8 * byte)) as u8;
                if tainted.has(lane) {
                    self.taints
                        .get(source, lane)
                        .map(|bits| bits >> (8 * byte))
                        .to_tags(&mut tile.tags(row)[place..=place]);
                }
            }
        }
        tile
    }

    fn put_tile(&mut self, results: &[Reg], arrangement: Arrangement, tile: &Tile) {
        for (number, &result) in results.iter().enumerate() {
            // The common ones get loops of their own.
            let bytes = match arrangement {
                Arrangement::Rows => Arrangement::Rows.register(&tile.bytes, number),
                Arrangement::Halves => Arrangement::Halves.register(&tile.bytes, number),
                _ => arrangement.register(&tile.bytes, number),
            };
            self.rows.put(result, Lanes::from_fn(|lane| u32::from_le_bytes(bytes[lane])));
            self.taints.clear(result, Mask::ALL);
            if !tile.tags.is_empty() {
                let tags = arrangement.register(&tile.tags, number);
                (0..LANES).for_each(|lane| self.taints.set_tags(result, lane, &tags[lane]));
            }
        }
    }

    /// Of rows of `size` bytes: a chunk, or half of one.
    fn load_tile(&mut self, address: Address, rows: usize, size: usize) -> Result<Tile, Stop> {
        const HALF: usize = CHUNK / 2;
        let addresses = self.rows.values(address.base);
        let first = Access { size: HALF as u32, ..address.access(size as u32, self.site) };
        let second = Access { align: HALF as u64, offset: first.offset.wrapping_add(HALF as i64), ..first };
        let mut tile = Tile::EMPTY;
        for (access, start) in [(first, 0), (second, HALF)].into_iter().take(size / HALF) {
            let mut halves = Lanes::splat(0u64);
            let loaded = self.machine.load(&access, Mask::below(rows), &addresses, &mut halves)?;
            for (bytes, half) in tile.bytes.iter_mut().zip(halves.iter()) {
                bytes[start..][..HALF].copy_from_slice(&half.to_le_bytes());
            }
            for lane in (loaded.tagged | loaded.racy).lanes() {
                let tags = &mut tile.tags(lane)[start..][..HALF];
                self.tracker.loaded(self.machine, &access, lane, addresses[lane], loaded, tags);
            }
        }
        Ok(tile)
    }

    fn store_tile(&mut self, address: Address, sources: &[Reg], arrangement: Arrangement) -> Result<(), Stop> {
        let access = address.access(CHUNK as u32, self.site);
        let addresses = self.rows.values(address.base);
        let stores_taint = !self.storing_taint(sources, 32)?.is_empty();
        let tile = self.tile(sources, arrangement);
        for lane in 0..sources.len() * ROWS_PER_REGISTER {
            let tags = tile.tags.get(lane).filter(|_| stores_taint).map_or(&[][..], |tags| tags);
            self.machine.write(&access, lane, addresses[lane], &tile.bytes[lane], tags)?;
        }
        Ok(())
    }
}
