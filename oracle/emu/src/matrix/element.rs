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

    /// Gives `values` the number in each slot. With so many `lines` of equal length, it gets the first of each, then the
    /// second, and so on. The common packings have loops that become vector code.
    #[inline(always)]
    pub(super) fn values(self, words: &[u32], lines: usize, values: &mut Vec<f64>) {
        let single = |bits: u32| f64::from(f32::from_bits(bits));
        let slots = words.len() * self.per_chunk / (CHUNK / 4);
        values.resize(slots, 0.0);
        let to = Unpacking { words, lines, values };
        match (self.element, self.pitch) {
            _ if lines > 1 && !lines.is_multiple_of(LINES_AT_ONCE) => self.values_by_slot(to),
            (Element::Float(Format::F32), _) => to.unpack::<1>(single),
            (Element::Float(Format::Tf32), _) => to.unpack::<1>(|bits| single(bits >> 13 << 13)),
            (Element::Float(Format::F16), 16) => to.unpack::<2>(half),
            (Element::Float(Format::Bf16), 16) => to.unpack::<2>(|bits| single(bits << 16)),
            (Element::Float(Format::E5m2), 8) => to.unpack::<4>(|bits| half(bits << 8)),
            (Element::Float(Format::E4m3), 8) => {
                let table = &*E4M3;
                to.unpack::<4>(|bits| table[usize::from(bits as u8)])
            }
            (Element::Int(Int::S32), _) => to.unpack::<1>(|bits| bits.cast_signed().into()),
            (Element::Int(Int { signed: true, .. }), 8) => to.unpack::<4>(|bits| (bits as i8).into()),
            (Element::Int(Int { signed: false, .. }), 8) => to.unpack::<4>(|bits| (bits as u8).into()),
            _ => self.values_by_slot(to),
        }
    }

    #[inline(never)]
    fn values_by_slot(self, Unpacking { words, lines, values }: Unpacking<'_>) {
        let length = values.len() / lines;
        for (index, value) in values.iter_mut().enumerate() {
            *value = self.element.read(self.bits(words, index % lines * length + index / lines));
        }
    }
}

static E4M3: LazyLock<[f64; 256]> = LazyLock::new(|| std::array::from_fn(|bits| Format::E4m3.read(bits as u64, false)));

const LINES_AT_ONCE: usize = 8;

/// The arguments of [`Packing::values`].
struct Unpacking<'a> {
    words: &'a [u32],
    lines: usize,
    values: &'a mut [f64],
}

impl Unpacking<'_> {
    /// `read` finds an element in the low bits of its argument.
    #[inline(always)]
    fn unpack<const PER_WORD: usize>(self, read: impl Fn(u32) -> f64) {
        let Self { words, lines, values } = self;
        if lines == 1 {
            for (values, word) in values.as_chunks_mut::<PER_WORD>().0.iter_mut().zip(words) {
                for (index, value) in values.iter_mut().enumerate() {
                    *value = read(word >> (index * 32 / PER_WORD));
                }
            }
            return;
        }
        let per_line = words.len() / lines;
        for (group, words) in words.chunks_exact(LINES_AT_ONCE * per_line).enumerate() {
            for along in 0..per_line {
                let mut across = [0; LINES_AT_ONCE];
                across.iter_mut().enumerate().for_each(|(line, word)| *word = words[line * per_line + along]);
                for index in 0..PER_WORD {
                    let first = (along * PER_WORD + index) * lines + group * LINES_AT_ONCE;
                    for (value, word) in values[first..][..LINES_AT_ONCE].iter_mut().zip(&across) {
                        *value = read(word >> (index * 32 / PER_WORD));
                    }
                }
            }
        }
    }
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
            for (lines, words) in [(1, &words[..]), (16, &words[0x3b00..0x3c00]), (4, &words[0x3b00..0x3c00])] {
                let mut values = Vec::new();
                packing.values(words, lines, &mut values);
                for (index, value) in values.iter().enumerate() {
                    let slot = index % lines * (values.len() / lines) + index / lines;
                    let right = element.read(packing.bits(words, slot));
                    assert!(
                        value.to_bits() == right.to_bits() || value.is_nan() && right.is_nan(),
                        "{element:?} {slot}"
                    );
                }
            }
        }
    }
}
