//! The operations on textures and surfaces (ISA 9.7.10 and 9.7.11), as they are run.

pub(crate) mod sample;

use warpsmith_launch::{Geometry, ImageKind};
use warpsmith_machine::{HandleKind, Property};

use crate::code::Reg;
use crate::operands::Role;

#[derive(Clone, Debug)]
pub(crate) enum Texture {
    /// `tex` and `tld4`.
    Fetch(Fetch),
    /// The first part of `suld.b`, `sust.b` and `sured`. An ordinary access to global memory follows.
    Locate {
        place: SurfacePlace,
        /// Of the access, in bytes.
        size: u32,
        /// What one step along x is, in bytes.
        step: u32,
        address: Reg,
        /// Whether there is anything to access.
        is_inside: Reg,
        /// Whether the surface holds signed integers.
        is_signed: Reg,
    },
    /// `sust.p`
    StoreFormatted { place: SurfacePlace, values: Vec<Reg> },
    /// `txq` and `suq`.
    Query { kind: ImageKind, property: Property, handle: Reg, level: Reg, result: Reg },
    /// `istypep`
    IsKind { kind: HandleKind, handle: Reg, result: Reg },
}

#[derive(Clone, Debug)]
pub(crate) struct Fetch {
    pub(crate) geometry: Geometry,
    pub(crate) handle: Reg,
    pub(crate) sampler: Option<Reg>,
    pub(crate) layer: Reg,
    pub(crate) sample: Reg,
    pub(crate) coordinates: [Reg; 3],
    /// Whether those, and a level, are integers.
    pub(crate) is_integral: bool,
    pub(crate) offsets: [Reg; 3],
    pub(crate) mode: FetchMode,
    pub(crate) results: Vec<Reg>,
    /// 32, or 16 for floats that are rounded to `f16`. A result may hold two of those.
    pub(crate) channel_bits: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum FetchMode {
    Level(Reg),
    /// The derivatives along the two axes of the screen.
    Gradient([[Reg; 3]; 2]),
    /// `tld4`, of this channel.
    Gather(usize),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SurfacePlace {
    pub(crate) geometry: Geometry,
    pub(crate) handle: Reg,
    pub(crate) layer: Reg,
    pub(crate) coordinates: [Reg; 3],
    pub(crate) outside: Outside,
}

/// What an access outside a surface does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outside {
    Trap,
    Clamp,
    Zero,
}

impl SurfacePlace {
    fn operands(&self, each: &mut impl FnMut(Role, &[Reg])) {
        each(Role::Control, &[self.handle, self.layer]);
        each(Role::Control, &self.coordinates);
    }
}

impl Texture {
    pub(crate) fn operands(&self, each: &mut impl FnMut(Role, &[Reg])) {
        match self {
            Self::Fetch(fetch) => {
                each(Role::Control, &[fetch.handle]);
                each(Role::Control, fetch.sampler.as_slice());
                // No coordinate makes a fetch fail, so a compiler may hoist one above the code that sets them.
                each(Role::Data, &[fetch.layer, fetch.sample]);
                each(Role::Data, &fetch.coordinates);
                each(Role::Data, &fetch.offsets);
                match &fetch.mode {
                    FetchMode::Level(level) => each(Role::Data, &[*level]),
                    FetchMode::Gradient(gradients) => each(Role::Data, gradients.as_flattened()),
                    FetchMode::Gather(_) => {}
                }
                each(Role::Result, &fetch.results);
            }
            Self::Locate { place, address, is_inside, is_signed, .. } => {
                place.operands(each);
                each(Role::Result, &[*address, *is_inside, *is_signed]);
            }
            Self::StoreFormatted { place, values } => {
                place.operands(each);
                each(Role::Data, values);
            }
            Self::Query { handle, level, result, .. } => {
                each(Role::Control, &[*handle, *level]);
                each(Role::Result, &[*result]);
            }
            Self::IsKind { handle, result, .. } => {
                each(Role::Control, &[*handle]);
                each(Role::Result, &[*result]);
            }
        }
    }
}
