//! The address map. A global address is its own generic address. Each other space has small addresses of its own, and
//! a window in the generic space. No address is valid both as a generic one and in a windowed space, so a lost
//! conversion shows.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Generic,
    Global,
    Shared,
    Local,
    Const,
    /// The kernel's parameters.
    Param,
}

/// The width of generic and global addresses. Those of the other spaces always fit in 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// 32 bits.
    Narrow,
    /// 64 bits.
    Wide,
}

pub(crate) const WINDOW_SIZE: u64 = 1 << 26;
const WINDOWED: [Space; 4] = [Space::Shared, Space::Local, Space::Const, Space::Param];
/// Cut to the width of an address, this is where the first window starts.
const WINDOWS_START: u64 = 0x7fff_e000_0000;
/// What `cudaMalloc` promises.
const BUFFER_ALIGN: u64 = 256;
const CODE_START: u64 = 0x0800_0000;
const CODE_STRIDE: u64 = 16;

impl Addressing {
    /// Of a generic address.
    #[inline(always)]
    pub fn bytes(self) -> usize {
        match self {
            Self::Narrow => 4,
            Self::Wide => 8,
        }
    }

    /// The bits of a generic address.
    #[inline(always)]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.bytes())
    }

    /// The generic address of address 0 in `space`. Converting is adding or subtracting this, within [`Self::mask`].
    #[inline(always)]
    pub fn window(self, space: Space) -> u64 {
        let first = WINDOWS_START & self.mask();
        match space {
            Space::Generic | Space::Global => 0,
            Space::Shared => first,
            Space::Local => first + WINDOW_SIZE,
            Space::Const => first + 2 * WINDOW_SIZE,
            Space::Param => first + 3 * WINDOW_SIZE,
        }
    }

    /// The space whose window holds `generic`, or else `Global`.
    #[inline(always)]
    pub fn space_of(self, generic: u64) -> Space {
        let window = generic.wrapping_sub(self.window(Space::Shared)) / WINDOW_SIZE;
        if window < WINDOWED.len() as u64 { WINDOWED[window as usize] } else { Space::Global }
    }

    /// The address of a module's function number `index`. No load or store can reach it.
    pub fn function_address(self, index: u32) -> u64 {
        CODE_START + CODE_STRIDE * u64::from(index)
    }

    /// The inverse of [`Self::function_address`]. The caller checks that it has so many functions.
    pub fn function_at(self, address: u64) -> Option<u32> {
        let offset = address.checked_sub(CODE_START).filter(|offset| offset % CODE_STRIDE == 0)?;
        u32::try_from(offset / CODE_STRIDE).ok()
    }

    /// The addresses of global memory.
    pub(crate) fn global_range(self) -> std::ops::Range<u64> {
        let start = match self {
            Self::Narrow => 0x1000_0000,
            Self::Wide => 0x1000_0000_0000,
        };
        start..self.window(Space::Shared)
    }

    /// Where a launch's buffer starts, if memory is taken up to `end`: far from it, and aligned to 256 bytes and no
    /// more. A wide one starts just below a multiple of 2^32, so that a lost carry shows.
    pub(crate) fn buffer_after(self, end: u64) -> u64 {
        let gap: u64 = match self {
            Self::Narrow => 1 << 22,
            Self::Wide => 1 << 32,
        };
        (end + gap).next_multiple_of(gap) - BUFFER_ALIGN
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["generic", "global", "shared", "local", "constant", "parameter"][*self as usize])
    }
}
