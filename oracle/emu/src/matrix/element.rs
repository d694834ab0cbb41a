//! The elements of matrices, and how they fill words.

use std::sync::LazyLock;

use warpsmith_ptx::isa::DataType;

use crate::alu::{Format, Int, Ty, low_bits};

/// The unit of every layout, in bytes: a row of a core matrix, and what four lanes hold in one register.
pub(crate) const CHUNK: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Element {
    Int(Int),
    Float(Format),
}

impl Element {
    pub(crate) fn of(ty: DataType) -> Option<Self> {
        match (ty, Ty::of(ty)) {
            (DataType::B1, _) => Some(Self::Int(Int::unsigned(1))),
            (DataType::U4, _) => Some(Self::Int(Int::unsigned(4))),
            (DataType::S4, _) => Some(Self::Int(Int::signed(4))),
            (_, Some(Ty::Int(int @ Int { bits: 8 | 32, .. }))) => Some(Self::Int(int)),
            (_, Some(Ty::Float(format))) => Some(Self::Float(format)),
            _ => None,
        }
    }

    pub(crate) fn bits(self) -> usize {
        match self {
            Self::Int(int) => int.bits.into(),
            Self::Float(format) => format.bits() as usize,
        }
    }

    /// Every integer that a product reads or gives is exact in `f64`.
    pub(crate) fn read(self, bits: u64) -> f64 {
        match self {
            Self::Int(int) => int.value(bits) as f64,
            Self::Float(format) => format.read(bits, false),
        }
    }
}

/// Of the factors by which blocks of a line are scaled.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ScaleFormat {
    Ue8m0,
    Ue4m3,
}

impl ScaleFormat {
    pub(crate) fn read(self, byte: u8) -> f64 {
        match self {
            Self::Ue8m0 => Format::Ue8m0.read(byte.into(), false),
            Self::Ue4m3 => Format::E4m3.read((byte & 0x7f).into(), false),
        }
    }
}

/// How elements fill a chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packing {
    pub(crate) element: Element,
    /// From one to the next, in bits.
    pub(crate) pitch: usize,
    /// The unused bits below each.
    shift: usize,
    pub(crate) per_chunk: usize,
}

impl Packing {
    pub(crate) fn dense(element: Element) -> Self {
        Self::spaced(element, element.bits())
    }

    /// Each in the low bits of a container of `pitch` bits.
    pub(crate) fn spaced(element: Element, pitch: usize) -> Self {
        Self { element, pitch, shift: 0, per_chunk: 8 * CHUNK / pitch }
    }

    /// Floats of up to 8 bits, each in a byte, of which one of 4 bits takes the middle (ISA 9.7.14.5.14).
    pub(crate) fn in_bytes(element: Element) -> Self {
        Self { shift: if element.bits() == 4 { 2 } else { 0 }, ..Self::spaced(element, 8) }
    }

    /// Sixteen of `pitch` bits, and then padding (ISA 9.7.16.10.4.4).
    pub(crate) fn padded(element: Element, pitch: usize) -> Self {
        Self { element, pitch, shift: 0, per_chunk: CHUNK }
    }

    /// Of the bits of one.
    pub(crate) fn width(self) -> usize {
        self.pitch.min(self.element.bits())
    }

    /// How many words so many elements take.
    pub(crate) fn words(self, elements: usize) -> usize {
        elements * (CHUNK / 4) / self.per_chunk
    }

    /// The number of the first bit of the element in `slot`.
    pub(super) fn start(self, slot: usize) -> usize {
        slot / self.per_chunk * 8 * CHUNK + slot % self.per_chunk * self.pitch + self.shift
    }

    pub(super) fn bits(self, words: &[u32], slot: usize) -> u64 {
        let start = self.start(slot);
        let word = |index: usize| u64::from(words.get(start / 32 + index).copied().unwrap_or(0));
        (word(1) << 32 | word(0)) >> (start % 32) & low_bits(self.width() as u32)
    }

    /// The number in each slot. The common packings have loops that become vector code.
    #[inline(always)]
    pub(super) fn values(self, words: &[u32]) -> Vec<f64> {
        let single = |bits: u32| f64::from(f32::from_bits(bits));
        match (self.element, self.pitch) {
            (Element::Float(Format::F32), _) => unpack::<1>(words, single),
            (Element::Float(Format::Tf32), _) => unpack::<1>(words, |bits| single(bits >> 13 << 13)),
            (Element::Float(Format::F16), 16) => unpack::<2>(words, half),
            (Element::Float(Format::Bf16), 16) => unpack::<2>(words, |bits| single(bits << 16)),
            (Element::Float(Format::E5m2), 8) => unpack::<4>(words, |bits| half(bits << 8)),
            (Element::Float(Format::E4m3), 8) => {
                let table = &*E4M3;
                unpack::<4>(words, |bits| table[usize::from(bits as u8)])
            }
            (Element::Int(Int::S32), _) => unpack::<1>(words, |bits| bits.cast_signed().into()),
            (Element::Int(Int { signed: true, .. }), 8) => unpack::<4>(words, |bits| (bits as i8).into()),
            (Element::Int(Int { signed: false, .. }), 8) => unpack::<4>(words, |bits| (bits as u8).into()),
            _ => {
                let slots = words.len() * self.per_chunk / (CHUNK / 4);
                (0..slots).map(|slot| self.element.read(self.bits(words, slot))).collect()
            }
        }
    }
}

static E4M3: LazyLock<[f64; 256]> = LazyLock::new(|| std::array::from_fn(|bits| Format::E4m3.read(bits as u64, false)));

/// `read` finds an element in the low bits of its argument.
#[inline(always)]
fn unpack<const PER_WORD: usize>(words: &[u32], read: impl Fn(u32) -> f64) -> Vec<f64> {
    let mut values = vec![[0.0; PER_WORD]; words.len()];
    for (values, word) in values.iter_mut().zip(words) {
        for (index, value) in values.iter_mut().enumerate() {
            *value = read(word >> (index * 32 / PER_WORD));
        }
    }
    values.into_flattened()
}

/// An `f16`, with no branch.
#[inline(always)]
fn half(bits: u32) -> f64 {
    const LEAST_NORMAL: u32 = 0x0400;
    const INFINITY: u32 = 0x7c00;
    /// What makes its exponent that of an `f32`. Twice that makes all its ones all ones there.
    const BIAS: u32 = (127 - 15) << 23;
    let magnitude = bits & 0x7fff;
    let normal = (magnitude << 13) + if magnitude >= INFINITY { 2 * BIAS } else { BIAS };
    let subnormal = (magnitude.cast_signed() as f32 / (1 << 24) as f32).to_bits();
    f32::from_bits(if magnitude < LEAST_NORMAL { subnormal } else { normal } | (bits & 0x8000) << 16).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loops_read_what_the_formats_do() {
        let words: Vec<u32> = (0..1 << 16).map(|bits| bits << 16 | bits).collect();
        let floats = [Format::F32, Format::Tf32, Format::F16, Format::Bf16, Format::E5m2, Format::E4m3];
        let integers = [Int::S32, Int::signed(8), Int::unsigned(8)];
        for element in floats.map(Element::Float).into_iter().chain(integers.map(Element::Int)) {
            let packing = Packing::dense(element);
            for (slot, value) in packing.values(&words).into_iter().enumerate() {
                let right = element.read(packing.bits(&words, slot));
                assert!(value.to_bits() == right.to_bits() || value.is_nan() && right.is_nan(), "{element:?} {slot}");
            }
        }
    }
}
