//! What a texture unit computes, after the CUDA programming guide's appendix "Texture Fetching" and its table for cubes.
//!
//! A fetch is a list of taps: texels, each with a weight. Weights are rounded to the nearest 256th.

use smallvec::{SmallVec, smallvec};
use warpsmith_launch::{AddressMode, ElementType, Filter, Image, Sampler};
use warpsmith_machine::{TexelIndex, Texels};

use crate::alu::{Format, Rounding};

const WEIGHT_STEPS: f64 = 256.0;
/// Further out, no `f32` has a fraction, and a coordinate is taken to be this.
const FARTHEST: f64 = (1u64 << 40) as f64;

/// A texel, or `None` for the border, and its weight.
pub(crate) type Taps = SmallVec<[(Option<TexelIndex>, f64); 16]>;

#[derive(Clone, Copy)]
pub(crate) enum Coordinates {
    /// They name a texel, and are neither scaled nor filtered.
    Integers([i32; 3]),
    Floats([f32; 3]),
}

/// Where one lane looks.
pub(crate) struct Lookup {
    image: Image,
    sampler: Sampler,
    is_normalized: bool,
    coordinates: Coordinates,
    offsets: [i32; 3],
    /// With the layer, the face and the sample.
    base: TexelIndex,
    /// What a derivative is multiplied by, to be one of `coordinates`.
    gradient_scale: f64,
}

/// The face that `direction` points at, the normalised coordinates on it, and the length of the major axis.
fn project([x, y, z]: [f32; 3]) -> (u32, [f32; 3], f32) {
    let (axis, major, s, t) = if z.abs() >= x.abs() && z.abs() >= y.abs() {
        (2, z, x * z.signum(), -y)
    } else if y.abs() >= x.abs() {
        (1, y, x, z * y.signum())
    } else {
        (0, x, -z * x.signum(), -y)
    };
    let on_face = |minor: f32| (minor / major.abs() + 1.0) / 2.0;
    (2 * axis + u32::from(major < 0.0), [on_face(s), on_face(t), 0.0], major.abs())
}

/// The one or two whole numbers around `position`, with their weights.
fn neighbours(position: f64) -> SmallVec<[(i64, f64); 2]> {
    let rounded = (position * WEIGHT_STEPS).round() / WEIGHT_STEPS;
    let (below, weight) = (rounded.floor() as i64, rounded - rounded.floor());
    if weight == 0.0 { smallvec![(below, 1.0)] } else { smallvec![(below, 1.0 - weight), (below + 1, weight)] }
}

impl Lookup {
    pub(crate) fn new(
        image: Image,
        sampler: Sampler,
        coordinates: Coordinates,
        offsets: [i32; 3],
        [layer, sample]: [u32; 2],
    ) -> Self {
        let base = TexelIndex {
            layer: layer.min(image.layers - 1),
            sample: sample.min(image.samples - 1),
            ..Default::default()
        };
        let is_normalized = image.normalized_coords && !sampler.force_unnormalized;
        let mut lookup = Self { image, sampler, is_normalized, coordinates, offsets, base, gradient_scale: 1.0 };
        match coordinates {
            Coordinates::Floats(direction) if image.geometry.is_cube => {
                let (face, on_face, major) = project(direction);
                lookup.base.face = face;
                lookup.coordinates = Coordinates::Floats(on_face);
                lookup.is_normalized = true;
                lookup.sampler.address = [AddressMode::Clamp; 3];
                lookup.gradient_scale = 0.5 / f64::from(major);
            }
            Coordinates::Floats(_) => {}
            Coordinates::Integers(_) => lookup.is_normalized = false,
        }
        lookup
    }

    /// Whether it may blend texels.
    pub(crate) fn filters(&self) -> bool {
        matches!(self.coordinates, Coordinates::Floats(_))
            && (self.sampler.filter == Filter::Linear
                || self.image.levels > 1 && self.sampler.level_filter == Filter::Linear)
    }

    /// The level at which the longer of the two `gradients` is one texel long.
    pub(crate) fn level_of(&self, gradients: [[f32; 3]; 2]) -> f64 {
        let length = |gradient: [f32; 3]| {
            let scale = |size: u32| if self.is_normalized { f64::from(size) * self.gradient_scale } else { 1.0 };
            let sizes = if self.image.geometry.is_cube { [self.image.size[0]; 3] } else { self.image.size };
            gradient.iter().zip(sizes).map(|(&part, size)| (f64::from(part) * scale(size)).powi(2)).sum::<f64>().sqrt()
        };
        libm::log2(length(gradients[0]).max(length(gradients[1])))
    }

    /// In texels of an axis of this `size`.
    fn position(&self, axis: usize, size: u32) -> f64 {
        let position = match self.coordinates {
            Coordinates::Integers(numbers) => numbers[axis].into(),
            Coordinates::Floats(numbers) if numbers[axis].is_nan() => 0.0,
            Coordinates::Floats(numbers) if self.is_normalized => f64::from(numbers[axis] * size as f32),
            Coordinates::Floats(numbers) => numbers[axis].into(),
        };
        position.clamp(-FARTHEST, FARTHEST) + f64::from(self.offsets[axis])
    }

    /// Only normalised coordinates wrap or mirror.
    fn address(&self, axis: usize, size: u32, index: i64) -> Option<u32> {
        let size = i64::from(size);
        let inside = match self.sampler.address[axis] {
            AddressMode::Border => (0..size).contains(&index).then_some(index)?,
            AddressMode::Wrap if self.is_normalized => index.rem_euclid(size),
            AddressMode::Mirror if self.is_normalized => index.rem_euclid(2 * size).min((!index).rem_euclid(2 * size)),
            _ => index.clamp(0, size - 1),
        };
        Some(inside as u32)
    }

    /// `texel` with its place on one more axis.
    fn moved(&self, texel: Option<TexelIndex>, axis: usize, index: i64) -> Option<TexelIndex> {
        let mut texel = texel?;
        texel.place[axis] = self.address(axis, self.image.size_at(texel.level)[axis], index)?;
        Some(texel)
    }

    fn taps_at(&self, level: u32, weight: f64) -> Taps {
        let blends = self.sampler.filter == Filter::Linear && matches!(self.coordinates, Coordinates::Floats(_));
        let mut taps: Taps = smallvec![(Some(TexelIndex { level, ..self.base }), weight)];
        for axis in 0..self.image.geometry.axes {
            let position = self.position(axis, self.image.size_at(level)[axis]);
            let along = if blends { neighbours(position - 0.5) } else { smallvec![(position.floor() as i64, 1.0)] };
            let spread = |&(texel, outer): &(Option<TexelIndex>, f64)| {
                along.iter().map(move |&(index, inner)| (self.moved(texel, axis, index), outer * inner))
            };
            taps = taps.iter().flat_map(spread).collect();
        }
        taps
    }

    pub(crate) fn taps(&self, level: f64) -> Taps {
        let level = level.max(0.0).min((self.image.levels - 1).into());
        match self.sampler.level_filter {
            Filter::Nearest => self.taps_at(level.round() as u32, 1.0),
            Filter::Linear => {
                neighbours(level).into_iter().flat_map(|(at, weight)| self.taps_at(at as u32, weight)).collect()
            }
        }
    }

    /// The four texels that a linear filter would blend, counter-clockwise from the lower left.
    pub(crate) fn footprint(&self) -> [Option<TexelIndex>; 4] {
        let [left, top] = [0, 1].map(|axis| neighbours(self.position(axis, self.image.size[axis]) - 0.5)[0].0);
        [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(x, y)| self.moved(self.moved(Some(self.base), 0, left + x), 1, top + y))
    }
}

/// Whether a fetch gives floats.
pub(crate) fn gives_floats(texels: &Texels) -> bool {
    texels.ty.is_float() || texels.image.normalized_values
}

/// The greatest value of an integer type, which stands for 1 where it is normalised.
fn greatest(ty: ElementType) -> f64 {
    (ty.mask() >> u32::from(ty.is_signed())) as f64
}

/// The 32 bits that a fetch gives for each of a texel's `channels`. A missing one is 0, or 1 for alpha.
pub(crate) fn widen(texels: &Texels, channels: [u64; 4]) -> [u32; 4] {
    let ty = texels.ty;
    let unused = if ty.is_signed() { 64 - 8 * ty.size() } else { 0 };
    let mut words = channels.map(|bits| match (ty, (bits << unused).cast_signed() >> unused) {
        (ElementType::F16, _) => Format::F32.round(Format::F16.read(bits, false), Rounding::Nearest) as u32,
        (_, number) if texels.image.normalized_values => ((number as f64 / greatest(ty)).max(-1.0) as f32).to_bits(),
        (_, number) => number as u32,
    });
    if texels.image.channels < 4 {
        words[3] = if gives_floats(texels) { 1f32.to_bits() } else { 1 };
    }
    words
}

/// The element that `sust.p` makes of `word`. What does not fit saturates, as in OpenCL.
pub(crate) fn narrow(texels: &Texels, word: u32) -> u64 {
    let ty = texels.ty;
    let (float, most) = (f64::from(f32::from_bits(word)), greatest(ty));
    let number = match ty {
        ElementType::F32 => return word.into(),
        ElementType::F16 => return Format::F16.round(float, Rounding::Nearest),
        _ if texels.image.normalized_values => (float.clamp(-1.0, 1.0) * most).round_ties_even(),
        _ if ty.is_signed() => word.cast_signed().into(),
        _ => word.into(),
    };
    let least = if ty.is_signed() { -most - 1.0 } else { 0.0 };
    (number.clamp(least, most) as i64).cast_unsigned() & ty.mask()
}
