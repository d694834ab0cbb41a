//! Loads and stores of a whole warp. A plain load within one object that needs no record takes a vector path.

use super::{Access, Loaded, Ordering};
use crate::{LANES, Lanes, Machine, Mask, Space, Stop, Word, vectorised};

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
        if !vectorised(
            self.simd(),
            #[inline(always)]
            || self.load_at_once(access, mask, addresses, values),
        ) {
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
        for lane in self.lane_order(mask) {
            let bytes = values[lane].into().to_le_bytes();
            self.write_lane(access, lane, addresses[lane], &bytes[..access.size as usize], &[])?;
        }
        Ok(())
    }

    /// Whether it could do the load.
    #[inline(always)]
    fn load_at_once<T: Word>(
        &self,
        access: &Access,
        mask: Mask,
        addresses: &Lanes<u64>,
        values: &mut Lanes<T>,
    ) -> bool {
        let Some(first) = mask.first().map(|lane| addresses[lane]) else { return true };
        let Some((bytes, first_offset)) = self.plain_bytes(access, first.wrapping_add_signed(access.offset)) else {
            return false;
        };
        // Idle lanes read what the first one reads.
        let mut active = Lanes::splat(first);
        active.blend(mask, addresses);
        let differences = active.iter().fold(0, |bits, address| bits | (address ^ first));
        let misaligned = (differences | first.wrapping_add_signed(access.offset)) & (access.align.max(1) - 1) != 0;
        let offsets = Lanes::from_fn(|lane| active[lane].wrapping_sub(first).wrapping_add(first_offset as u64));
        let found = match access.size {
            _ if misaligned => None,
            1 => gather::<T, 1>(bytes, &offsets, differences == 0),
            2 => gather::<T, 2>(bytes, &offsets, differences == 0),
            4 => gather::<T, 4>(bytes, &offsets, differences == 0),
            8 => gather::<T, 8>(bytes, &offsets, differences == 0),
            _ => None,
        };
        let Some(found) = found else { return false };
        values.blend(mask, &found);
        true
    }

    /// The bytes of the object at `address` and the offset in them, if loading them takes no more than a bounds check.
    #[inline(always)]
    fn plain_bytes(&self, access: &Access, address: u64) -> Option<(&[u8], usize)> {
        if access.ordering != Ordering::Plain || self.touches.is_some() {
            return None;
        }
        let (space, generic) = self.memory.resolve(access.space, address)?;
        let (index, offset, _) = self.memory.find(space, generic)?;
        let object = &self.memory.objects(space)[index];
        let watched =
            self.races.is_some() && matches!(space, Space::Global | Space::Shared) && object.shadow.watches_loads();
        (object.cells.tags.is_empty() && !watched).then_some((&object.cells.bytes, offset))
    }
}

#[inline(always)]
fn word<T: Word, const SIZE: usize>(bytes: &[u8; SIZE]) -> T {
    let mut wide = [0; 8];
    wide[..SIZE].copy_from_slice(bytes);
    T::truncate(u64::from_le_bytes(wide))
}

/// `None` if an offset is out of bounds or no multiple of `SIZE`.
#[inline(always)]
fn gather<T: Word, const SIZE: usize>(bytes: &[u8], offsets: &Lanes<u64>, uniform: bool) -> Option<Lanes<T>> {
    let (words, _) = bytes.as_chunks::<SIZE>();
    // The rotation makes an unaligned offset into a huge index.
    let index = |lane: usize| offsets[lane].rotate_right(SIZE.trailing_zeros());
    let first = usize::try_from(index(0)).ok()?;
    if uniform {
        return Some(Lanes::splat(word(words.get(first)?)));
    }
    let indices = Lanes::from_fn(index);
    let last = words.len().checked_sub(1)?;
    let (mut highest, mut strays) = (0, 0);
    for (lane, &index) in indices.iter().enumerate() {
        highest = index.max(highest);
        strays |= index.wrapping_sub(lane as u64) ^ first as u64;
    }
    if highest > last as u64 {
        return None;
    }
    if strays == 0 {
        let row: &[[u8; SIZE]; LANES] = words[first..].first_chunk()?;
        return Some(Lanes::from_fn(|lane| word(&row[lane])));
    }
    // The `min` changes nothing, but spares each lane a branch for its bounds check.
    Some(Lanes::from_fn(|lane| word(&words[(indices[lane] as usize).min(last)])))
}
