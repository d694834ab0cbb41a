//! The decoded intrinsics of textures and surfaces, and the variables that stand for them.

pub(crate) mod filter;
pub(crate) mod texel;

use rustc_hash::FxHashMap;
use warpsmith_ir::{Global, MetaData, Module};
use warpsmith_launch::{AddressMode, Filter, Geometry, ImageKind, Sampler};
use warpsmith_machine::{HandleKind, Property};

use crate::code::Reg;

#[derive(Clone, Debug)]
pub(crate) enum Texture {
    /// `tex` and `tld4`.
    Fetch(Fetch),
    /// The start of `suld` and `sust.b`, which go on with ordinary accesses of `size` bytes in all.
    Locate { place: SurfacePlace, size: u32, address: Reg, is_inside: Reg },
    /// `sust.p`
    StoreFormatted { place: SurfacePlace, values: Vec<Reg> },
    /// `txq` and `suq`.
    Query { kind: ImageKind, property: Property, handle: Reg, dst: Reg },
    /// `istypep`
    IsKind { kind: HandleKind, handle: Reg, dst: Reg },
}

/// An image, and a place in it.
#[derive(Clone, Debug)]
pub(crate) struct ImagePlace {
    pub geometry: Geometry,
    pub handle: Reg,
    pub layer: Reg,
    pub coordinates: Vec<Reg>,
}

#[derive(Clone, Debug)]
pub(crate) struct Fetch {
    pub place: ImagePlace,
    pub sampler: Option<Reg>,
    pub has_float_coordinates: bool,
    pub detail: Detail,
    pub results: [Reg; 4],
}

/// Which level a fetch reads, and what it takes there.
#[derive(Clone, Debug)]
pub(crate) enum Detail {
    Level(Reg),
    /// The derivatives of the coordinates along x, and then those along y.
    Gradients(Vec<Reg>),
    /// This channel of the four texels around the place.
    Gather(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct SurfacePlace {
    pub place: ImagePlace,
    pub boundary: Boundary,
}

/// What an access beyond a surface does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Boundary {
    Trap,
    Clamp,
    Zero,
}

/// The variables that `!nvvm.annotations` calls textures, surfaces or samplers. They have handles, and no bytes.
pub fn opaque_variables(module: &Module) -> FxHashMap<Global, HandleKind> {
    let opaque = |(global, key, value): (Global, &str, _)| {
        let kind = match key {
            "texture" => HandleKind::Image(ImageKind::Texture),
            "surface" => HandleKind::Image(ImageKind::Surface),
            "sampler" => HandleKind::Sampler,
            _ => return None,
        };
        let is_set = matches!(module.metadata[value], MetaData::Const(flag) if module.cx.as_uint(flag) == Some(1));
        (is_set && module.globals[global].as_variable().is_some()).then_some((global, kind))
    };
    module.annotations().filter_map(opaque).collect()
}

/// The sampler that a variable's initialiser stands for, in the bits of OpenCL C that llc reads.
pub(crate) fn initial_sampler(module: &Module, variable: Global) -> Option<Sampler> {
    const MODES: [AddressMode; 5] = {
        use AddressMode::{Border, Clamp, Mirror, Wrap};
        // The first is "none", with which no coordinate may lie outside.
        [Wrap, Border, Clamp, Wrap, Mirror]
    };
    let bits = module.cx.as_uint(module.globals[variable].as_variable()?.initializer?)?;
    Some(Sampler {
        address: [*MODES.get(bits as usize % 8)?; 3],
        force_unnormalized: bits >> 3 & 1 == 0,
        filter: if bits >> 4 & 3 == 1 { Filter::Linear } else { Filter::Nearest },
        level_filter: Filter::Nearest,
    })
}
