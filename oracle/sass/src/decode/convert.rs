//! Conversions. The modifiers name the result's type and then the source's, and leave out `F32` and `S32`.

use super::operands::Kind;
use super::{Decoded, Decoder, Integer, ensure, on_lanes, on_words};
use crate::number::{Format, Mode, Number};
use crate::registers::Source;
use crate::syntax::integer;

const FORMATS: [(&str, Format); 7] = [
    ("E4M3", Format::E4m3),
    ("E5M2", Format::E5m2),
    ("F16", Format::F16),
    ("BF16", Format::Bf16),
    ("TF32", Format::Tf32),
    ("F32", Format::F32),
    ("F64", Format::F64),
];

/// Where `F2FP` finds its numbers, and what it puts above its results.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    /// `a` and `b`; `b` gives the low result.
    Two,
    One,
    /// Two in one register.
    Packed,
}

/// With whether the low half of one more source follows.
const PACKINGS: [(&str, (Packing, bool)); 6] = [
    ("PACK_AB", (Packing::Two, false)),
    ("PACK_AB_MERGE_C", (Packing::Two, true)),
    ("PACK_B", (Packing::One, false)),
    ("MERGE_C", (Packing::One, true)),
    ("UNPACK_B", (Packing::Packed, false)),
    ("UNPACK_B_MERGE_C", (Packing::Packed, true)),
];

fn alone(source: Source) -> [Source; 3] {
    [source, Source::ZERO, Source::ZERO]
}

/// `a` and `b` saturated to `ty`, below the low bits of `rest`.
fn packed(ty: Integer, a: i128, b: i128, rest: u64) -> u64 {
    [a, b].into_iter().fold(rest, |bits, value| bits << ty.bits | ty.saturate(value) as u64 & ty.mask())
}

impl Decoder<'_> {
    fn format(&mut self) -> Format {
        self.pick(&FORMATS).unwrap_or(Format::F32)
    }

    /// A float, and the bit of its register at which it starts.
    fn float_part(&mut self, format: Format) -> Decoded<(Source, u32)> {
        self.part(match format.bits() {
            64 => Kind::Double,
            32 => Kind::Single,
            _ => Kind::Halves,
        })
    }

    /// `F2F`. A NaN keeps its payload to and from `F64`, and `.FTZ` touches only `F32`.
    pub(super) fn float_to_float(&mut self) -> Decoded {
        let to = self.require(&FORMATS)?;
        let from = self.require(&FORMATS)?;
        let mode = self.mode();
        let result = self.target(to.bits())?;
        let (source, shift) = self.float_part(from)?;
        on_lanes(result, alone(source), move |[a, ..]| {
            let bits = a >> shift;
            if from.is_nan(bits) && [to, from].contains(&Format::F64) {
                return to.quiet_nan(from, bits);
            }
            let number = from.read(bits, mode.flushes && from == Format::F32);
            to.write(number, Mode { flushes: mode.flushes && to == Format::F32, ..mode })
        })
    }

    /// `F2FP`, whose result is `F16` unless it is named.
    pub(super) fn pack_floats(&mut self) -> Decoded {
        let to = self.pick(&FORMATS).unwrap_or(Format::F16);
        let from = self.format();
        let (packing, merges) = self.require(&PACKINGS)?;
        let mode = self.mode();
        let result = self.target(32)?;
        let ((a, a_shift), (b, b_shift)) = match packing {
            Packing::Two => (self.float_part(from)?, self.float_part(from)?),
            Packing::One => ((Source::ZERO, 0), self.float_part(from)?),
            Packing::Packed => {
                self.float_part(from).map(|(source, shift)| ((source, shift + from.bits()), (source, shift)))?
            }
        };
        let (c, c_shift) = if merges { self.part(Kind::Word)? } else { (Source::ZERO, 0) };
        ensure(to.bits() < 32 && from.bits() <= 32)?;
        let padding = if to == Format::Tf32 { 32 - to.bits() } else { 0 };
        on_lanes(result, [a, b, c], move |[a, b, c]| {
            let convert = |bits: u64| to.write(from.read(bits, false), mode);
            (c >> c_shift) << 16 | (convert(a >> a_shift) << to.bits() | convert(b >> b_shift)) << padding
        })
    }

    /// `FRND`
    pub(super) fn round_to_whole(&mut self) -> Decoded {
        let format = self.format();
        let mode = self.mode();
        let result = self.target(format.bits())?;
        let (source, shift) = self.float_part(format)?;
        on_lanes(result, alone(source), move |[a, ..]| match format {
            Format::F64 if format.is_nan(a) => format.quiet_nan(format, a),
            _ => format.write(format.read(a >> shift, mode.flushes).whole(mode.rounding), mode),
        })
    }

    /// `F2I` saturates. A NaN gives only the top bit, or with `.NTZ` zero.
    pub(super) fn float_to_integer(&mut self) -> Decoded {
        let to = self.pick(&Integer::NAMES).unwrap_or(Integer::S32);
        let from = self.format();
        let mode = self.mode();
        let for_nan = if self.has("NTZ") { 0 } else { to.value(1 << (to.bits - 1)) };
        let result = self.target(to.bits)?;
        let (source, shift) = self.float_part(from)?;
        on_lanes(result, alone(source), move |[a, ..]| {
            let value = from.read(a >> shift, mode.flushes).to_integer(mode.rounding);
            value.map_or(for_nan, |value| to.saturate(value)) as u64
        })
    }

    /// `F2IP d, a, b, c`
    pub(super) fn pack_float_bytes(&mut self) -> Decoded {
        let to = self.require(&Integer::NAMES)?;
        ensure(to.bits == 8 && self.has("F32") && self.has("NTZ"))?;
        let mode = self.mode();
        let floor = if mode.rectifies { 0 } else { i128::MIN };
        let result = self.target(32)?;
        let [a, b, _] = self.sources(2, Kind::Single)?;
        let (c, shift) = self.part(Kind::Word)?;
        on_lanes(result, [a, b, c], move |[a, b, c]| {
            let whole = |bits| Format::F32.read(bits, mode.flushes).to_integer(mode.rounding).unwrap_or(0).max(floor);
            packed(to, whole(a), whole(b), c >> shift)
        })
    }

    /// `I2F` and `I2FP`
    pub(super) fn integer_to_float(&mut self) -> Decoded {
        let to = self.format();
        let from = self.pick(&Integer::NAMES).unwrap_or(Integer::S32);
        let mode = self.mode();
        let result = self.target(to.bits())?;
        // An immediate gives the high word of 64 bits, as it does of a double.
        let raised = if from.bits == 64 && integer(self.peek()).is_some() { 32 } else { 0 };
        let (source, shift) = self.part(Kind::integer(from.bits))?;
        if to == Format::F32 && from.bits == 32 && mode == Mode::NEAREST {
            return on_words(result[0], alone(source), move |a, _, _| {
                (if from.is_signed { a as i32 as f32 } else { a as f32 }).to_bits()
            });
        }
        on_lanes(result, alone(source), move |[a, ..]| {
            to.write(Number::integer(from.value(a << raised >> shift)), mode)
        })
    }

    fn saturated_type(&mut self) -> Decoded<Integer> {
        let to = self.require(&Integer::NAMES)?;
        ensure(to.bits < 32 && self.has("S32") && self.has("SAT")).map(|()| to)
    }

    /// `I2I`
    pub(super) fn narrow_integer(&mut self) -> Decoded {
        let to = self.saturated_type()?;
        on_lanes(self.target(32)?, self.sources(1, Kind::Word)?, move |[a, ..]| {
            to.saturate(Integer::S32.value(a)) as u64
        })
    }

    /// `I2IP d, a, b, c`. The suffix of `c` says how many of its bits are kept, or picks its high half.
    pub(super) fn pack_integers(&mut self) -> Decoded {
        let to = self.saturated_type()?;
        let result = self.target(32)?;
        let [a, b, _] = self.sources(2, Kind::Word)?;
        let (c, suffix) = self.suffixed_source(Kind::Word)?;
        let shift = if suffix == "H1" && to.bits == 8 { 16 } else { 0 };
        ensure(suffix.is_empty() || shift > 0 || suffix.parse() == Ok(32 - 2 * to.bits))?;
        on_lanes(result, [a, b, c], move |[a, b, c]| {
            packed(to, Integer::S32.value(a), Integer::S32.value(b), c >> shift)
        })
    }
}
