//! The objects in which the offsets of one turn were last found to stay.

use warpsmith_machine::Space;

/// The addresses of an object, in one space.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub start: u64,
    pub size: u64,
}

impl Extent {
    /// No pointer is in it.
    pub(super) const NOWHERE: Self = Self { start: u64::MAX, size: 0 };
}

/// The latest first. None is on a stack, where each lane has its own.
pub(super) struct Extents([(Space, Extent); 4]);

impl Extents {
    pub(super) const NONE: Self = Self([(Space::Local, Extent::NOWHERE); 4]);

    #[inline(always)]
    pub(super) fn find(&self, space: Space, address: u64) -> Option<Extent> {
        let holds =
            |&&(own, Extent { start, size }): &&(Space, Extent)| address.wrapping_sub(start) < size && own == space;
        self.0.iter().find(holds).map(|&(_, extent)| extent)
    }

    pub(super) fn add(&mut self, space: Space, extent: Extent) {
        self.0.rotate_right(1);
        self.0[0] = (space, extent);
    }
}
