//! Textures, surfaces and samplers.

use warpsmith_ptx::{Expr, Initializer, Type as PtxType};

// The fields of a sampler's bits.
const ADDRESSING: u128 = 0b00_0111;
const NORMALIZED: u128 = 0b00_1000;
const FILTER: u128 = 0b11_0000;
const LINEAR: u128 = 0b01_0000;

/// The opaque things that a variable or a kernel's parameter can stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Handle {
    Texture,
    Surface,
    Sampler,
}

impl Handle {
    pub(crate) fn ptx_type(self) -> PtxType {
        match self {
            Handle::Texture => PtxType::TexRef,
            Handle::Surface => PtxType::SurfRef,
            Handle::Sampler => PtxType::SamplerRef,
        }
    }

    /// The settings of a sampler, from the bits that OpenCL C gives it.
    pub(crate) fn initializer(self, bits: u128) -> Option<Initializer> {
        let addressing =
            ["wrap", "clamp_to_border", "clamp_to_edge", "wrap", "mirror"].get((bits & ADDRESSING) as usize)?;
        let filter = if bits & FILTER == LINEAR { "linear" } else { "nearest" };
        let mut fields: Vec<_> = (0..3).map(|axis| (format!("addr_mode_{axis}"), Expr::symbol(*addressing))).collect();
        fields.push(("filter_mode".to_owned(), Expr::symbol(filter)));
        fields.extend((bits & NORMALIZED == 0).then(|| ("force_unnormalized_coords".to_owned(), Expr::Int(1))));
        (self == Handle::Sampler).then_some(Initializer::Fields(fields))
    }
}
