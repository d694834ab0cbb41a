//! Loads and stores of a whole warp. A plain access within one object, of which the race detector need not hear, is
//! checked for all lanes at once.

use super::{Access, Loaded, Ordering, Writer};
use crate::{LANES, Lanes, Machine, Mask, Space, Stop, Word, vectorised};

/// Where the lanes of one access go, all of them within bounds and aligned to their size.
struct Span {
    space: Space,
    object: usize,
    /// In units of the access's size. Idle lanes have the first active one's.
    indices: Lanes<u64>,
    highest: usize,
    is_uniform: bool,
}

impl Machine<'_> {
    /// Each lane of `mask` loads 1 to 8 bytes, zero-extended into its lane of `values`. The other lanes are kept.
    #[inline(never)]
    pub fn load<T: Word>(
        &mut self,
        access: &Access,
        mask: Mask,
        addresses: &Lanes<u64>,
        values: &mut Lanes<T>,
    ) -> Result<Loaded, Stop> {
        let mut loaded = Loaded::default();
        if vectorised(
            self.simd(),
            #[inline(always)]
            || self.load_at_once(access, mask, addresses, values),
        )
        .is_none()
        {
            for lane in mask.lanes() {
                let mut bytes = [0; 8];
                loaded |= self.read(access, lane, addresses[lane], &mut bytes[..access.size as usize])?;
                values[lane] = T::truncate(u64::from_le_bytes(bytes));
            }
        }
        Ok(loaded)
    }

    /// Each lane of `mask` stores the low 1 to 8 bytes of its value, with tag 0. Where lanes share a byte, the seed
    /// picks the one that wins.
    #[inline(never)]
    pub fn store<T: Word>(
        &mut self,
        access: &Access,
        mask: Mask,
        addresses: &Lanes<u64>,
        values: &Lanes<T>,
    ) -> Result<(), Stop> {
        self.memory.stores = self.memory.stores.saturating_add(1);
        if vectorised(
            self.simd(),
            #[inline(always)]
            || self.store_at_once(access, mask, addresses, values),
        )
        .is_none()
        {
            for lane in self.lane_order(mask) {
                let bytes = values[lane].into().to_le_bytes();
                self.write_lane(access, lane, addresses[lane], &bytes[..access.size as usize], &[])?;
            }
        }
        Ok(())
    }

    /// `None`, with nothing done, if the load must go lane by lane.
    #[inline(always)]
    fn load_at_once<T: Word>(
        &mut self,
        access: &Access,
        mask: Mask,
        addresses: &Lanes<u64>,
        values: &mut Lanes<T>,
    ) -> Option<()> {
        let span = self.span(access, mask, addresses, false)?;
        let object = &mut self.memory.objects_mut(span.space)[span.object];
        let found = match access.size {
            1 => gather::<T, 1>(&object.cells.bytes, &span),
            2 => gather::<T, 2>(&object.cells.bytes, &span),
            4 => gather::<T, 4>(&object.cells.bytes, &span),
            _ => gather::<T, 8>(&object.cells.bytes, &span),
        };
        values.blend(mask, &found?);
        if self.options.blocks.is_some() {
            let (lowest, size) =
                (span.indices.iter().fold(u64::MAX, |lowest, &index| lowest.min(index)), access.size as usize);
            object.note_loaded(lowest as usize * size..(span.highest + 1) * size);
        }
        Some(())
    }

    /// `None`, with nothing done, if the store must go lane by lane.
    #[inline(always)]
    fn store_at_once<T: Word>(
        &mut self,
        access: &Access,
        mask: Mask,
        addresses: &Lanes<u64>,
        values: &Lanes<T>,
    ) -> Option<()> {
        let span = self.span(access, mask, addresses, true)?;
        let (lanes, first_thread, order) = (self.lane_order(mask), self.thread_number(0), self.memory.stores);
        let (object, size) = (&mut self.memory.objects_mut(span.space)[span.object], access.size as usize);
        let mut changes = false;
        for lane in lanes {
            let (index, bits) = (span.indices[lane] as usize, values[lane].into());
            changes |= match size {
                1 => replace::<1>(&mut object.cells.bytes, index, bits),
                2 => replace::<2>(&mut object.cells.bytes, index, bits),
                4 => replace::<4>(&mut object.cells.bytes, index, bits),
                _ => replace::<8>(&mut object.cells.bytes, index, bits),
            };
            if object.key.is_some() {
                let by = Writer { thread: first_thread + lane as u32, line: access.line, order };
                object.writers.update(index * size..(index + 1) * size, |_, writer| *writer = by);
            }
        }
        self.memory.version += u64::from(changes);
        Some(())
    }

    #[inline(always)]
    fn span(&self, access: &Access, mask: Mask, addresses: &Lanes<u64>, stores: bool) -> Option<Span> {
        let first = addresses[mask.first()?];
        let address = first.wrapping_add_signed(access.offset);
        let (space, generic) = self.memory.resolve(access.space, address)?;
        let (object, offset, room) = self.memory.find(space, generic)?;
        if !self.needs_no_record(access, space, object, stores) {
            return None;
        }
        let mut active = Lanes::splat(first);
        active.blend(mask, addresses);
        let differences = active.iter().fold(0, |bits, address| bits | (address ^ first));
        let (shift, is_uniform) = (access.size.trailing_zeros(), differences == 0);
        let misaligned =
            (differences | address) & (access.align.max(1) - 1) | (differences | offset as u64) & ((1 << shift) - 1);
        let start = first.wrapping_sub(offset as u64);
        let indices = Lanes::from_fn(|lane| active[lane].wrapping_sub(start) >> shift);
        let highest =
            if is_uniform { indices[0] } else { indices.iter().fold(0, |highest, &index| highest.max(index)) };
        let fits = misaligned == 0 && highest < (offset + room) as u64 >> shift;
        fits.then_some(Span { space, object, indices, highest: highest as usize, is_uniform })
    }

    #[inline(always)]
    fn needs_no_record(&self, access: &Access, space: Space, index: usize, stores: bool) -> bool {
        let object = &self.memory.objects(space)[index];
        let is_plain = access.ordering == Ordering::Plain && access.size.is_power_of_two() && self.touches.is_none();
        let can_race = self.races.is_some() && matches!(space, Space::Global | Space::Shared);
        let is_unlisted = || self.options.blocks.is_some() && space == Space::Global && index >= self.memory.buffers;
        let is_watched = if stores {
            can_race || object.read_only || is_unlisted()
        } else {
            can_race && object.shadow.watches_loads()
        };
        is_plain && object.cells.tags.is_empty() && !is_watched
    }
}

/// Returns whether that changed the word.
#[inline(always)]
fn replace<const SIZE: usize>(bytes: &mut [u8], index: usize, bits: u64) -> bool {
    let new = std::array::from_fn(|byte| bits.to_le_bytes()[byte]);
    std::mem::replace(&mut bytes.as_chunks_mut::<SIZE>().0[index], new) != new
}

#[inline(always)]
fn word<T: Word, const SIZE: usize>(bytes: &[u8; SIZE]) -> T {
    let mut wide = [0; 8];
    wide[..SIZE].copy_from_slice(bytes);
    T::truncate(u64::from_le_bytes(wide))
}

#[inline(always)]
fn gather<T: Word, const SIZE: usize>(bytes: &[u8], span: &Span) -> Option<Lanes<T>> {
    let words = bytes.as_chunks::<SIZE>().0.get(..=span.highest)?;
    let first = span.indices[0];
    if span.is_uniform {
        return Some(Lanes::splat(word(words.last()?)));
    }
    if span.indices.iter().zip(0..).fold(0, |strays, (index, lane)| strays | index.wrapping_sub(lane) ^ first) == 0 {
        let row: &[[u8; SIZE]; LANES] = words.last_chunk()?;
        return Some(Lanes::from_fn(|lane| word(&row[lane])));
    }
    // The `min` changes nothing, but spares each lane a branch for its bounds check.
    Some(Lanes::from_fn(|lane| word(&words[(span.indices[lane] as usize).min(span.highest)])))
}
