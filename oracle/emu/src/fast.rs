//! The common arithmetic forms, on all 32 lanes at once.
//!
//! Each is a loop with no branch in it, which the compiler vectorises for the CPU of the function that it is inlined
//! into. [`crate::alu`] says what is right; a test holds these to it.

use warpsmith_machine::{Lanes, Mask};

use crate::alu::{
    Alu, BitOp, Clamp, Combine, Compare, Convert, Float, FloatOp, Format, Int, IntOp, Part, Relations, Rounding, Ty,
};
use crate::code::{Arithmetic, Reg};
use crate::rows::Rows;

/// An integer type of at most 32 bits, as it is widened to a row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Narrow {
    unused: u8,
    signed: bool,
}

impl Narrow {
    fn of(int: Int) -> Self {
        Self { unused: 32 - int.bits, signed: int.signed }
    }

    /// A number that, compared as `i32`, sorts as `bits` does in this type.
    #[inline(always)]
    fn key(self, bits: u32) -> i32 {
        (bits << self.unused ^ u32::from(!self.signed) << 31) as i32
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Basic {
    Add,
    Sub,
    Mul,
    Fma,
    Div,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fast {
    Move,
    Select,
    And,
    Or,
    Xor,
    Not,
    Add,
    Sub,
    Mad,
    MadWide { signed: bool },
    MulHigh,
    Shl,
    Shr(Narrow),
    Funnel { left: bool },
    Extreme { ty: Narrow, max: bool },
    Extend(Narrow),
    Insert,
    Compare(Narrow, Relations),
    Add64,
    Sub64,
    Mad64,
    Shl64,
    Shr64 { signed: bool },
    Compare64 { signed: bool, relations: Relations },
    F32(Basic),
    CompareF32(Relations),
    F64(Basic),
    CompareF64(Relations),
}

impl Fast {
    /// The fast form of an operation that has no second result, if there is one.
    pub(crate) fn of(alu: Alu, result: Reg, sources: [Reg; 4]) -> Option<Self> {
        let fits = |int: Int| (int.bits > 32) == result.is_wide();
        match alu {
            Alu::Int(IntOp::Mad(Part::Wide), Int { bits: 32, signed }) => Some(Self::MadWide { signed }),
            Alu::Int(op, int) if fits(int) && !sources.contains(&Reg::CARRY) => Self::of_int(op, int, sources[2]),
            Alu::Bits(op, int) if fits(int) => Self::of_bits(op, int),
            Alu::Float(float) => Self::of_float(float),
            Alu::Compare(compare) => Self::of_compare(compare),
            Alu::Convert(convert) => Self::of_convert(convert, result),
            _ => None,
        }
    }

    fn of_int(op: IntOp, int: Int, addend: Reg) -> Option<Self> {
        Some(match (op, int.bits) {
            (IntOp::Add, 64) => Self::Add64,
            (IntOp::Sub, 64) => Self::Sub64,
            (IntOp::Mad(Part::Low), 64) => Self::Mad64,
            (_, 64) => return None,
            (IntOp::Add, _) => Self::Add,
            (IntOp::Sub, _) => Self::Sub,
            (IntOp::Mad(Part::Low), _) => Self::Mad,
            (IntOp::Mad(Part::High), 32) if !int.signed && addend == Reg::ZERO => Self::MulHigh,
            (IntOp::Min { relu: false }, _) => Self::Extreme { ty: Narrow::of(int), max: false },
            (IntOp::Max { relu: false }, _) => Self::Extreme { ty: Narrow::of(int), max: true },
            _ => return None,
        })
    }

    fn of_bits(op: BitOp, int: Int) -> Option<Self> {
        Some(match (op, int.bits) {
            (BitOp::Move, _) => Self::Move,
            (BitOp::Select, _) => Self::Select,
            (BitOp::And, _) => Self::And,
            (BitOp::Or, _) => Self::Or,
            (BitOp::Xor, _) => Self::Xor,
            (BitOp::Not, _) => Self::Not,
            (BitOp::Shl, 64) => Self::Shl64,
            (BitOp::Shr, 64) => Self::Shr64 { signed: int.signed },
            (BitOp::Shl, _) => Self::Shl,
            (BitOp::Shr, _) => Self::Shr(Narrow::of(int)),
            (BitOp::Funnel { left, clamp: false }, 32) => Self::Funnel { left },
            (BitOp::Insert, 32) => Self::Insert,
            _ => return None,
        })
    }

    fn of_float(float: Float) -> Option<Self> {
        let basic = match float.op {
            _ if float.pair || float.rounding != Rounding::Nearest || float.clamp != Clamp::default() => return None,
            FloatOp::Add => Basic::Add,
            FloatOp::Sub => Basic::Sub,
            FloatOp::Mul => Basic::Mul,
            FloatOp::Fma => Basic::Fma,
            FloatOp::Div => Basic::Div,
            _ => return None,
        };
        match float.format {
            Format::F32 => Some(Self::F32(basic)),
            Format::F64 => Some(Self::F64(basic)),
            _ => None,
        }
    }

    fn of_compare(Compare { relations, ty, flush, combine, result }: Compare) -> Option<Self> {
        Some(match ty {
            _ if flush || combine != Combine::Alone || result != Ty::PRED => return None,
            Ty::Int(Int { bits: 64, signed }) => Self::Compare64 { signed, relations },
            Ty::Int(int) => Self::Compare(Narrow::of(int), relations),
            Ty::Float(Format::F32) => Self::CompareF32(relations),
            Ty::Float(Format::F64) => Self::CompareF64(relations),
            _ => return None,
        })
    }

    fn of_convert(convert: Convert, result: Reg) -> Option<Self> {
        let (Ty::Int(to), Ty::Int(from), false) = (convert.to, convert.from, convert.clamp.unit) else { return None };
        let kept = if to.bits <= from.bits { to } else { from };
        let extends_twice = kept.signed && !to.signed && result.bits() > to.bits;
        (!extends_twice).then(|| if kept.bits == 64 { Self::Move } else { Self::Extend(Narrow::of(kept)) })
    }
}

impl Rows<'_> {
    #[inline(always)]
    fn map(&mut self, result: Reg, [a, b, c, _]: [Reg; 4], each: impl Fn(u32, u32, u32) -> u32) {
        let (a, b, c) = (self.row(a), self.row(b), self.row(c));
        self.put(result, Lanes::from_fn(|i| each(a[i], b[i], c[i])));
    }

    /// For operations in which no bit depends on another. The third source is a predicate.
    #[inline(always)]
    fn map_words(&mut self, result: Reg, [a, b, c, d]: [Reg; 4], each: impl Fn(u32, u32, u32) -> u32) {
        for word in 0..1 + u32::from(result.is_wide()) {
            self.map(result.word(word), [a.word(word), b.word(word), c, d], &each);
        }
    }

    #[inline(always)]
    fn map_f32(&mut self, result: Reg, sources: [Reg; 4], each: impl Fn(f32, f32, f32) -> f32) {
        self.map(result, sources, |a, b, c| {
            let value = each(f32::from_bits(a), f32::from_bits(b), f32::from_bits(c));
            if value.is_nan() { Format::F32.nan() as u32 } else { value.to_bits() }
        });
    }

    #[inline(always)]
    fn compare_rows<T: PartialOrd>(
        &mut self,
        result: Reg,
        sources: [Reg; 4],
        relations: Relations,
        key: impl Fn(u32) -> T,
    ) {
        self.map(result, sources, |a, b, _| relations.test(key(a), key(b)).into());
    }

    #[inline(always)]
    fn compare_wide<T: PartialOrd>(
        &mut self,
        result: Reg,
        [a, b]: [Reg; 2],
        relations: Relations,
        key: impl Fn(u64) -> T,
    ) {
        let (a, b) = (self.wide(a), self.wide(b));
        self.put(result, Lanes::from_fn(|i| relations.test(key(a[i]), key(b[i])).into()));
    }

    /// Does nothing, and says so, where the reference must do it.
    #[inline(always)]
    pub(crate) fn run_fast(&mut self, fast: Fast, &Arithmetic { result, sources, .. }: &Arithmetic) -> bool {
        let [a, b, c, d] = sources;
        match fast {
            Fast::Move => self.map_words(result, sources, |a, _, _| a),
            Fast::Select => self.map_words(result, sources, |a, b, c| if c & 1 == 1 { a } else { b }),
            Fast::And => self.map_words(result, sources, |a, b, _| a & b),
            Fast::Or => self.map_words(result, sources, |a, b, _| a | b),
            Fast::Xor => self.map_words(result, sources, |a, b, _| a ^ b),
            Fast::Not => self.map_words(result, sources, |a, _, _| !a),
            Fast::Add => self.map(result, sources, |a, b, _| a.wrapping_add(b)),
            Fast::Sub => self.map(result, sources, |a, b, _| a.wrapping_sub(b)),
            Fast::Mad => self.map(result, sources, |a, b, c| a.wrapping_mul(b).wrapping_add(c)),
            Fast::MulHigh => self.map(result, sources, |a, b, _| ((u64::from(a) * u64::from(b)) >> 32) as u32),
            Fast::Shl => self.map(result, sources, |a, b, _| a.unbounded_shl(b)),
            Fast::Shr(Narrow { unused, signed: true }) => {
                self.map(result, sources, |a, b, _| ((a << unused) as i32 >> unused >> b.min(31)) as u32);
            }
            Fast::Shr(Narrow { unused, .. }) => {
                self.map(result, sources, |a, b, _| (a & u32::MAX >> unused).unbounded_shr(b))
            }
            Fast::Funnel { left: true } => self.map(result, sources, |a, b, c| b << (c & 31) | a >> 1 >> (!c & 31)),
            Fast::Funnel { left: false } => self.map(result, sources, |a, b, c| a >> (c & 31) | b << 1 << (!c & 31)),
            Fast::Extreme { ty, max } => {
                self.map(result, sources, |a, b, _| if (ty.key(a) > ty.key(b)) == max { a } else { b })
            }
            Fast::Extend(ty) => self.extend(result, a, ty),
            Fast::Insert => {
                let (a, b, position, length) = (self.row(a), self.row(b), self.row(c), self.row(d));
                let field = |i: usize| (!u32::MAX.unbounded_shl(length[i] & 255)).unbounded_shl(position[i] & 255);
                self.put(result, Lanes::from_fn(|i| b[i] & !field(i) | a[i].wrapping_shl(position[i]) & field(i)));
            }
            Fast::Compare(ty, relations) => self.compare_rows(result, sources, relations, |bits| ty.key(bits)),
            Fast::CompareF32(relations) => self.compare_rows(result, sources, relations, f32::from_bits),
            Fast::F32(Basic::Add) => self.map_f32(result, sources, |a, b, _| a + b),
            Fast::F32(Basic::Sub) => self.map_f32(result, sources, |a, b, _| a - b),
            Fast::F32(Basic::Mul) => self.map_f32(result, sources, |a, b, _| a * b),
            Fast::F32(Basic::Div) => self.map_f32(result, sources, |a, b, _| a / b),
            Fast::F32(Basic::Fma) => self.map_f32(result, sources, f32::mul_add),
            Fast::F64(basic) => return self.float64(basic, result, sources),
            _ => self.run_wide(fast, result, sources),
        }
        true
    }

    #[inline(always)]
    fn extend(&mut self, result: Reg, source: Reg, Narrow { unused, signed }: Narrow) {
        let (source, kept) = (self.row(source), if signed { u32::MAX } else { u32::MAX >> unused });
        let low = Lanes::from_fn(|i| ((source[i] << unused) as i32 >> unused) as u32 & kept);
        self.put(result, low);
        if result.is_wide() {
            self.put(result.word(1), Lanes::from_fn(|i| if signed { (low[i] as i32 >> 31) as u32 } else { 0 }));
        }
    }

    #[inline(always)]
    fn run_wide(&mut self, fast: Fast, result: Reg, [a, b, c, _]: [Reg; 4]) {
        let values = match fast {
            Fast::Add64 | Fast::Sub64 => return self.add_wide(result, a, b, matches!(fast, Fast::Sub64)),
            Fast::MadWide { signed } => {
                let (a, b, c) = (self.row(a), self.row(b), self.wide(c));
                if signed {
                    Lanes::from_fn(|i| c[i].wrapping_add_signed(i64::from(a[i] as i32) * i64::from(b[i] as i32)))
                } else {
                    Lanes::from_fn(|i| c[i].wrapping_add(u64::from(a[i]) * u64::from(b[i])))
                }
            }
            Fast::Shl64 => {
                let (a, b) = (self.wide(a), self.row(b));
                Lanes::from_fn(|i| a[i].unbounded_shl(b[i]))
            }
            Fast::Shr64 { signed } => {
                let (a, b) = (self.wide(a), self.row(b));
                if signed {
                    Lanes::from_fn(|i| (a[i] as i64 >> b[i].min(63)) as u64)
                } else {
                    Lanes::from_fn(|i| a[i].unbounded_shr(b[i]))
                }
            }
            Fast::Compare64 { signed, relations } => {
                return self.compare_wide(result, [a, b], relations, |bits| (bits ^ u64::from(!signed) << 63) as i64);
            }
            Fast::CompareF64(relations) => return self.compare_wide(result, [a, b], relations, f64::from_bits),
            _ => {
                let (a, b, c) = (self.wide(a), self.wide(b), self.wide(c));
                Lanes::from_fn(|i| a[i].wrapping_mul(b[i]).wrapping_add(c[i]))
            }
        };
        self.put_values(result, values);
    }

    #[inline(always)]
    fn add_wide(&mut self, result: Reg, a: Reg, b: Reg, subtract: bool) {
        let ([a, a_high], [b, b_high]) = ([self.row(a), self.row(a.word(1))], [self.row(b), self.row(b.word(1))]);
        let (low, high) = if subtract {
            (
                Lanes::from_fn(|i| a[i].wrapping_sub(b[i])),
                Lanes::from_fn(|i| a_high[i].wrapping_sub(b_high[i]).wrapping_sub((a[i] < b[i]).into())),
            )
        } else {
            let low = Lanes::from_fn(|i| a[i].wrapping_add(b[i]));
            (low, Lanes::from_fn(|i| a_high[i].wrapping_add(b_high[i]).wrapping_add((low[i] < a[i]).into())))
        };
        self.put(result, low);
        self.put(result.word(1), high);
    }

    /// The payload of a NaN is left to the reference.
    #[inline(always)]
    fn float64(&mut self, basic: Basic, result: Reg, [a, b, c, _]: [Reg; 4]) -> bool {
        let (a, b, float) = (self.wide(a), self.wide(b), f64::from_bits);
        let values = match basic {
            Basic::Add => Lanes::from_fn(|i| float(a[i]) + float(b[i])),
            Basic::Sub => Lanes::from_fn(|i| float(a[i]) - float(b[i])),
            Basic::Mul => Lanes::from_fn(|i| float(a[i]) * float(b[i])),
            Basic::Div => Lanes::from_fn(|i| float(a[i]) / float(b[i])),
            Basic::Fma => {
                let c = self.wide(c);
                Lanes::from_fn(|i| float(a[i]).mul_add(float(b[i]), float(c[i])))
            }
        };
        let plain = (Mask::from_fn(|i| values[i].is_nan()) & self.mask).is_empty();
        if plain {
            self.put_values(result, Lanes::from_fn(|i| values[i].to_bits()));
        }
        plain
    }
}
