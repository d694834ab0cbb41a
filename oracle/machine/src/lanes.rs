//! One value for each lane of a warp, sets of lanes, and the choice of vector instructions for loops over them.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, Deref, DerefMut, Not, Sub, SubAssign};

use multiversion::multiversion;
use multiversion::target::target_cfg_f;
use warpsmith_launch::Simd;

/// Threads in a warp.
pub const LANES: usize = 32;

/// Runs `body` compiled for the widest vectors that `simd` and this CPU allow. Only inlined code gains, so write
/// `vectorised(simd, #[inline(always)] || …)`, and mark what it calls in the same way.
#[inline(always)]
pub fn vectorised<R>(simd: Simd, body: impl FnOnce() -> R) -> R {
    match simd {
        Simd::Best => up_to_avx512(body),
        Simd::Avx2 => up_to_avx2(body),
        _ => baseline(body),
    }
}

// Each of these has `body` only in the copy for its own vectors, so that a large one is compiled three times and not six.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx512cd+avx2+fma+bmi1+bmi2+lzcnt+popcnt"))]
fn up_to_avx512<R, F: FnOnce() -> R>(body: F) -> R {
    if target_cfg_f!(target_feature = "avx512f") { body() } else { up_to_avx2(body) }
}

#[multiversion(targets("x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt"))]
fn up_to_avx2<R, F: FnOnce() -> R>(body: F) -> R {
    if target_cfg_f!(target_feature = "avx2") { body() } else { baseline(body) }
}

#[inline(never)]
fn baseline<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// The top bit of each byte. The compiler merges this with the vector comparisons that gave the bytes, and makes four
/// times the instructions of any portable way to write it.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[allow(unsafe_code)]
fn top_bits(bytes: [u8; 32]) -> u32 {
    use std::arch::x86_64::{__m128i, _mm_movemask_epi8};
    // SAFETY: any bytes make a vector, and every x86-64 has SSE2.
    unsafe {
        let [low, high] = std::mem::transmute::<[u8; 32], [__m128i; 2]>(bytes);
        (_mm_movemask_epi8(low) | _mm_movemask_epi8(high) << 16).cast_unsigned()
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn top_bits(bytes: [u8; 32]) -> u32 {
    bytes.iter().enumerate().fold(0, |bits, (index, byte)| bits | u32::from(byte >> 7) << index)
}

/// A set of lanes; lane 0 is the lowest bit. Iterating gives the lanes in rising order, and `a - b` is `a & !b`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mask(pub u32);

impl Mask {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);

    #[inline(always)]
    pub fn only(lane: usize) -> Self {
        Self(1 << lane)
    }

    /// The first `count` lanes.
    #[inline(always)]
    pub fn below(count: usize) -> Self {
        Self(((1u64 << count.min(LANES)) - 1) as u32)
    }

    #[inline(always)]
    pub fn from_fn(mut test: impl FnMut(usize) -> bool) -> Self {
        Self(top_bits(*Lanes::from_fn(
            #[inline(always)]
            |lane| u8::from(test(lane)).wrapping_neg(),
        )))
    }

    #[inline(always)]
    pub fn has(self, lane: usize) -> bool {
        self.0 & (1 << lane) != 0
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, member: bool) {
        self.0 = self.0 & !(1 << lane) | u32::from(member) << lane;
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn is_full(self) -> bool {
        self == Self::ALL
    }

    #[inline(always)]
    pub fn covers(self, other: Self) -> bool {
        (other - self).is_empty()
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    #[inline(always)]
    pub fn first(self) -> Option<usize> {
        (self.0 != 0).then_some(self.0.trailing_zeros() as usize % LANES)
    }

    #[inline(always)]
    pub fn lanes(self) -> impl Iterator<Item = usize> {
        let mut rest = self;
        std::iter::from_fn(move || {
            let lane = rest.first()?;
            rest.0 &= rest.0 - 1;
            Some(lane)
        })
    }
}

macro_rules! mask_operator {
    ($name:ident, $method:ident, |$a:ident, $b:ident| $result:expr $(, $assign:ident, $assign_method:ident)?) => {
        impl $name for Mask {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.0, other.0);
                Self($result)
            }
        }

        $(impl $assign for Mask {
            #[inline(always)]
            fn $assign_method(&mut self, other: Self) {
                *self = self.$method(other);
            }
        })?
    };
}

mask_operator!(BitAnd, bitand, |a, b| a & b, BitAndAssign, bitand_assign);
mask_operator!(BitOr, bitor, |a, b| a | b, BitOrAssign, bitor_assign);
mask_operator!(Sub, sub, |a, b| a & !b, SubAssign, sub_assign);
mask_operator!(BitXor, bitxor, |a, b| a ^ b);

impl Not for Mask {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// A register: one value for each lane, aligned for the widest vectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C, align(64))]
pub struct Lanes<T>(pub [T; LANES]);

impl<T: Copy + Default> Lanes<T> {
    #[inline(always)]
    pub fn splat(value: T) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> T) -> Self {
        // A plain loop: `array::from_fn` is not always inlined, and then misses the caller's vector instructions.
        let mut lanes = Self::splat(T::default());
        for (lane, slot) in lanes.iter_mut().enumerate() {
            *slot = value(lane);
        }
        lanes
    }

    /// Takes the lanes in `mask` from `new`, and keeps the others.
    #[inline(always)]
    pub fn blend(&mut self, mask: Mask, new: &Self) {
        if mask.is_full() {
            *self = *new;
        } else {
            *self = Self::from_fn(|lane| std::hint::select_unpredictable(mask.has(lane), new[lane], self[lane]));
        }
    }
}

impl<T> Deref for Lanes<T> {
    type Target = [T; LANES];

    #[inline(always)]
    fn deref(&self) -> &[T; LANES] {
        &self.0
    }
}

impl<T> DerefMut for Lanes<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T; LANES] {
        &mut self.0
    }
}

/// An unsigned integer that a lane can load or store.
pub trait Word: Copy + Default + Into<u64> {
    /// Drops the bits that do not fit.
    fn truncate(bits: u64) -> Self;
}

macro_rules! word {
    ($($ty:ty),*) => {$(
        impl Word for $ty {
            #[inline(always)]
            fn truncate(bits: u64) -> Self {
                bits as $ty
            }
        }
    )*};
}

word!(u8, u16, u32, u64);
