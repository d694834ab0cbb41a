//! The words that the lanes of a warp address in one object, checked and read for all lanes at once.

use std::ops::BitOr;

use super::Access;
use crate::{LANES, Lanes, Mask, Word};

/// Calls the copy of a function that is compiled for an access of 1, 2, 4 or 8 bytes.
macro_rules! by_size {
    ($size:expr, $function:ident::<$word:ty>($($argument:expr),*)) => {
        match $size {
            4 => $function::<$word, 4>($($argument),*),
            1 => $function::<$word, 1>($($argument),*),
            2 => $function::<$word, 2>($($argument),*),
            _ => $function::<$word, 8>($($argument),*),
        }
    };
}

pub(super) use by_size;

/// An address for each lane, in the form in which an executor keeps it.
pub trait Addresses {
    fn at(&self, lane: usize) -> u64;

    /// Whether each lane of `mask` has the address `start + lane × step`. It may say no where those addresses pass a
    /// multiple of 2³².
    fn are_in_step(&self, mask: Mask, start: u64, step: u32) -> bool;

    /// How far each is above `start`, or `u32::MAX` if that does not fit.
    fn above(&self, start: u64) -> Lanes<u32>;
}

impl Addresses for Lanes<u64> {
    #[inline(always)]
    fn at(&self, lane: usize) -> u64 {
        self[lane]
    }

    #[inline(always)]
    fn are_in_step(&self, mask: Mask, start: u64, step: u32) -> bool {
        are_zero(mask, |lane| self[lane].wrapping_sub(lane as u64 * u64::from(step)) ^ start)
    }

    #[inline(always)]
    fn above(&self, start: u64) -> Lanes<u32> {
        Lanes::from_fn(|lane| self[lane].wrapping_sub(start).min(u32::MAX.into()) as u32)
    }
}

/// The same in every lane.
impl Addresses for u64 {
    #[inline(always)]
    fn at(&self, _: usize) -> u64 {
        *self
    }

    #[inline(always)]
    fn are_in_step(&self, mask: Mask, start: u64, step: u32) -> bool {
        step == 0 && *self == start || Lanes::splat(*self).are_in_step(mask, start, step)
    }

    #[inline(always)]
    fn above(&self, start: u64) -> Lanes<u32> {
        Lanes::splat(*self).above(start)
    }
}

/// Addresses that lie in two registers of 32 bits.
pub struct Halves<'a> {
    pub low: &'a Lanes<u32>,
    pub high: &'a Lanes<u32>,
}

impl Addresses for Halves<'_> {
    #[inline(always)]
    fn at(&self, lane: usize) -> u64 {
        u64::from(self.high[lane]) << 32 | u64::from(self.low[lane])
    }

    #[inline(always)]
    fn are_in_step(&self, mask: Mask, start: u64, step: u32) -> bool {
        let (low, high) = (start as u32, (start >> 32) as u32);
        low.checked_add(LANES as u32 * step).is_some()
            && are_zero(mask, |lane| (self.low[lane].wrapping_sub(lane as u32 * step) ^ low) | (self.high[lane] ^ high))
    }

    #[inline(always)]
    fn above(&self, start: u64) -> Lanes<u32> {
        Lanes::from_fn(|lane| {
            let high = ((start >> 32) as u32).wrapping_add((self.low[lane] < start as u32).into());
            self.low[lane].wrapping_sub(start as u32) | u32::from(self.high[lane] != high).wrapping_neg()
        })
    }
}

/// Whether `bits` gives 0 for each lane of `mask`. For a whole warp that takes no mask of lanes, which is slow to make.
#[inline(always)]
fn are_zero<T: Copy + Default + PartialEq + BitOr<Output = T>>(mask: Mask, bits: impl Fn(usize) -> T) -> bool {
    let zero = T::default();
    if mask.is_full() {
        let mut any = zero;
        for lane in 0..LANES {
            any = any | bits(lane);
        }
        any == zero
    } else {
        Mask::from_fn(|lane| bits(lane) == zero).covers(mask)
    }
}

/// An access of a warp, as seen from one object.
pub(super) struct Reach<'a, A> {
    pub(super) access: &'a Access,
    pub(super) mask: Mask,
    pub(super) addresses: &'a A,
    /// A lane of `mask`, whose address is aligned.
    pub(super) lane: usize,
    /// What a lane has for its address if it goes to the start of the object.
    pub(super) start: u64,
}

impl<A: Addresses> Reach<'_, A> {
    /// Where the lanes go in an object of `size` bytes, if all are aligned and within bounds. The lanes outside the mask
    /// get the offset of one within it.
    #[inline(always)]
    pub(super) fn offsets(&self, size: usize) -> Option<Lanes<u32>> {
        let last = u32::try_from(size).ok()?.checked_sub(self.access.size)?;
        let first = self.addresses.at(self.lane).wrapping_sub(self.start) as u32;
        let low_bits = self.access.misalignment(u64::MAX) as u32;
        let mut offsets = Lanes::splat(first);
        offsets.blend(self.mask, &self.addresses.above(self.start));
        let strays = |lane: usize| offsets[lane].saturating_sub(last) | (offsets[lane] ^ first) & low_bits;
        are_zero(Mask::ALL, strays).then_some(offsets)
    }

    /// What the lanes find in the object's `bytes`, if all are aligned and within bounds.
    #[inline(always)]
    pub(super) fn read<T: Word>(&self, bytes: &[u8]) -> Option<Lanes<T>> {
        by_size!(self.access.size, read::<T>(self, bytes))
    }
}

/// Most loads are of one word for the whole warp, or of a row of words.
#[inline(always)]
fn read<T: Word, const SIZE: usize>(reach: &Reach<'_, impl Addresses>, bytes: &[u8]) -> Option<Lanes<T>> {
    let &Reach { access, mask, addresses, lane, start } = reach;
    let first = addresses.at(lane);
    let from = |address: u64| bytes.get(usize::try_from(address.wrapping_sub(start)).ok()?..);
    // One more lane tells which of the two to try.
    let other = if mask.has(lane ^ 1) { lane ^ 1 } else { (mask - Mask::only(lane)).first().unwrap_or(lane) };
    if addresses.at(other) == first {
        if addresses.are_in_step(mask, first, 0) {
            return Some(Lanes::splat(word_at::<T, SIZE>(from(first)?.get(..SIZE)?, 0)));
        }
    } else if access.align <= SIZE as u64 {
        let of_lane_0 = first.wrapping_sub((lane * SIZE) as u64);
        if addresses.are_in_step(mask, of_lane_0, SIZE as u32)
            && let Some(row) = from(of_lane_0).and_then(|rest| rest.get(..LANES * SIZE))
        {
            return Some(Lanes::from_fn(|lane| word_at::<T, SIZE>(row, lane * SIZE)));
        }
    }
    Some(gather::<T, SIZE>(bytes, &reach.offsets(bytes.len())?, mask))
}

/// Word by word, which no CPU's gather instruction beats by much, and some lose to.
#[inline(never)]
fn gather<T: Word, const SIZE: usize>(bytes: &[u8], offsets: &Lanes<u32>, mask: Mask) -> Lanes<T> {
    let mut words = Lanes::splat(T::default());
    let read = |lane: usize| words[lane] = word_at::<T, SIZE>(bytes, offsets[lane] as usize);
    if mask.is_full() {
        (0..LANES).for_each(read)
    } else {
        mask.lanes().for_each(read)
    }
    words
}

#[inline(always)]
pub(super) fn word_at<T: Word, const SIZE: usize>(bytes: &[u8], offset: usize) -> T {
    let mut wide = [0; 8];
    wide[..SIZE].copy_from_slice(&bytes[offset..offset + SIZE]);
    T::truncate(u64::from_le_bytes(wide))
}

/// Returns a bit for each byte that this changed.
#[inline(always)]
pub(super) fn replace<T: Word, const SIZE: usize>(bytes: &mut [u8], offset: usize, value: T) -> u8 {
    let old = &mut bytes[offset..offset + SIZE];
    let new = &value.into().to_le_bytes()[..SIZE];
    let changed = (0..SIZE).fold(0, |changed, byte| changed | u8::from(old[byte] != new[byte]) << byte);
    old.copy_from_slice(new);
    changed
}
