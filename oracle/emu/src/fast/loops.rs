//! The loop of each fast form. None has a branch in it, so the compiler vectorises it for the CPU of the function that
//! it is inlined into.

use warpsmith_machine::{Lanes, Mask};

use super::{Basic, Fast, Narrow};
use crate::alu::{Format, Relations};
use crate::code::{Arithmetic, Reg};
use crate::rows::{Row, Rows};

impl Rows<'_> {
    #[inline(always)]
    fn map(&mut self, result: Reg, &[a, b, c, _]: &[Reg; 4], each: impl Fn(u32, u32, u32) -> u32) {
        let (a, b, c) = (self.row(a), self.row(b), self.row(c));
        self.put(result, Lanes::from_fn(|i| each(a[i], b[i], c[i])));
    }

    /// For operations in which no bit depends on another. The third source is a predicate.
    #[inline(always)]
    fn map_words(&mut self, result: Reg, &[a, b, c, d]: &[Reg; 4], each: impl Fn(u32, u32, u32) -> u32) {
        self.map(result, &[a, b, c, d], &each);
        if result.is_wide() {
            self.map(result.word(1), &[a.word(1), b.word(1), c, d], &each);
        }
    }

    #[inline(always)]
    fn map_f32(&mut self, result: Reg, sources: &[Reg; 4], each: impl Fn(f32, f32, f32) -> f32) {
        self.map(result, sources, |a, b, c| {
            let value = each(f32::from_bits(a), f32::from_bits(b), f32::from_bits(c));
            if value.is_nan() { Format::F32.nan() as u32 } else { value.to_bits() }
        });
    }

    #[inline(always)]
    fn compare_rows<T: PartialOrd>(
        &mut self,
        result: Reg,
        sources: &[Reg; 4],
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
    pub(crate) fn run_fast(&mut self, &Arithmetic { ref fast, result, ref sources, .. }: &Arithmetic) -> bool {
        let Some(fast) = fast else { return false };
        match *fast {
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
            Fast::Extend(ty) => self.extend(result, sources[0], ty),
            Fast::Insert => {
                let [a, b, c, d] = *sources;
                let (a, b, position, length) = (self.row(a), self.row(b), self.row(c), self.row(d));
                let field = |i: usize| (!u32::MAX.unbounded_shl(length[i] & 255)).unbounded_shl(position[i] & 255);
                self.put(result, Lanes::from_fn(|i| b[i] & !field(i) | a[i].wrapping_shl(position[i]) & field(i)));
            }
            Fast::Equal { negated } => self.map(result, sources, |a, b, _| ((a == b) != negated).into()),
            Fast::Compare(ty, relations) => self.compare_rows(result, sources, relations, |bits| ty.key(bits)),
            Fast::CompareF32(relations) => self.compare_rows(result, sources, relations, f32::from_bits),
            Fast::F32(Basic::Add) => self.map_f32(result, sources, |a, b, _| a + b),
            Fast::F32(Basic::Sub) => self.map_f32(result, sources, |a, b, _| a - b),
            Fast::F32(Basic::Mul) => self.map_f32(result, sources, |a, b, _| a * b),
            Fast::F32(Basic::Div) => self.map_f32(result, sources, |a, b, _| a / b),
            Fast::F32(Basic::Fma) => self.map_f32(result, sources, f32::mul_add),
            Fast::F64(basic) => return self.float64(basic, result, sources),
            Fast::Add64 => self.add_wide(result, sources),
            Fast::Sub64 => self.subtract_wide(result, sources),
            Fast::MadWide { signed } => self.mad_wide(result, sources, signed),
            Fast::Index { signed, by } => self.index(result, sources, signed, by.into()),
            _ => self.run_wide(*fast, result, sources),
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
    fn run_wide(&mut self, fast: Fast, result: Reg, &[a, b, c, _]: &[Reg; 4]) {
        let values = match fast {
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
            // Only `Mad64` is left.
            _ => {
                let (a, b, c) = (self.wide(a), self.wide(b), self.wide(c));
                Lanes::from_fn(|i| a[i].wrapping_mul(b[i]).wrapping_add(c[i]))
            }
        };
        self.put_values(result, values);
    }

    #[inline(always)]
    fn add_wide(&mut self, result: Reg, &[a, b, ..]: &[Reg; 4]) {
        let ([a, a_high], [b, b_high]) = (self.halves(a), self.halves(b));
        let low = Lanes::from_fn(|i| a[i].wrapping_add(b[i]));
        let high = Lanes::from_fn(|i| a_high[i].wrapping_add(b_high[i]).wrapping_add((low[i] < a[i]).into()));
        self.put_halves(result, [low, high]);
    }

    #[inline(always)]
    fn subtract_wide(&mut self, result: Reg, &[a, b, ..]: &[Reg; 4]) {
        let ([a, a_high], [b, b_high]) = (self.halves(a), self.halves(b));
        let low = Lanes::from_fn(|i| a[i].wrapping_sub(b[i]));
        let high = Lanes::from_fn(|i| a_high[i].wrapping_sub(b_high[i]).wrapping_sub((a[i] < b[i]).into()));
        self.put_halves(result, [low, high]);
    }

    /// Read as unsigned, a negative factor is 2³² too large, which puts the other factor into the high half.
    #[inline(always)]
    fn mad_wide(&mut self, result: Reg, &[a, b, c, _]: &[Reg; 4], signed: bool) {
        let (a, b, [c, c_high]) = (self.row(a), self.row(b), self.halves(c));
        let negative = |bits: u32| (bits.cast_signed() >> 31).cast_unsigned() & u32::from(signed).wrapping_neg();
        let low = Lanes::from_fn(|i| a[i].wrapping_mul(b[i]).wrapping_add(c[i]));
        let unsigned = Lanes::from_fn(|i| ((u64::from(a[i]) * u64::from(b[i])) >> 32) as u32);
        let high = Lanes::from_fn(|i| {
            let product = unsigned[i].wrapping_sub(negative(a[i]) & b[i]).wrapping_sub(negative(b[i]) & a[i]);
            product.wrapping_add(c_high[i]).wrapping_add((low[i] < c[i]).into())
        });
        self.put_halves(result, [low, high]);
    }

    #[inline(always)]
    fn index(&mut self, result: Reg, &[a, _, c, _]: &[Reg; 4], signed: bool, by: u32) {
        let (a, [c, c_high]) = (self.row(a), self.halves(c));
        let kept = if signed { u32::MAX } else { (1 << by) - 1 };
        let low = Lanes::from_fn(|i| (a[i] << by).wrapping_add(c[i]));
        let high = Lanes::from_fn(|i| {
            let product = (a[i].cast_signed() >> (32 - by)).cast_unsigned() & kept;
            product.wrapping_add(c_high[i]).wrapping_add((low[i] < c[i]).into())
        });
        self.put_halves(result, [low, high]);
    }

    #[inline(always)]
    fn halves(&self, reg: Reg) -> [&Row; 2] {
        let rows = &self.rows[reg.row()..reg.row() + 2];
        [&rows[0], &rows[1]]
    }

    #[inline(always)]
    fn put_halves(&mut self, reg: Reg, [low, high]: [Row; 2]) {
        let rows = &mut self.rows[reg.row()..reg.row() + 2];
        rows[0].blend(self.mask, &low);
        rows[1].blend(self.mask, &high);
    }

    /// The payload of a NaN is left to the reference.
    #[inline(always)]
    fn float64(&mut self, basic: Basic, result: Reg, &[a, b, c, _]: &[Reg; 4]) -> bool {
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
