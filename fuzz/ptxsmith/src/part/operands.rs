//! Where a step's operands come from.

use super::{Builder, Reg};
use crate::dice::mask;
use crate::forms::{Float, Source, Ty, WORD, spell};
use crate::frame::ROW_WORDS;

impl Builder<'_> {
    /// Adds a word to the pool. ptxas knows nothing of some, the range of others, and that yet others are uniform.
    pub(super) fn input(&mut self) -> Reg {
        let first = if self.is_in_function { 7 } else { 0 };
        let (opcode, source) = match self.dice.between(first, 9) {
            0..5 => ("ld.global.u32", format!("[%in+{}]", 4 * self.dice.below(ROW_WORDS))),
            5..7 => ("ld.param.u32", spell("[knob{0,1}]", self.dice)),
            7..9 => (
                "mov.u32",
                spell("{%tid.x,%tid.x,%tid.x,%laneid,%ntid.x,%tid.y,%ctaid.x,%lanemask_lt,%lanemask_ge}", self.dice),
            ),
            _ => ("mov.b32", self.literal(32)),
        };
        let input = self.define(opcode, WORD, source);
        self.pool.push(input);
        input
    }

    /// A whole number, which is often one that the part already has.
    pub(super) fn literal(&mut self, bits: u32) -> String {
        let is_repeated = !self.constants.is_empty() && self.dice.percent(25);
        let number = if is_repeated { self.dice.pick(&self.constants) } else { self.dice.number(bits) };
        self.spell_number(number & mask(bits))
    }

    pub(super) fn spell_number(&mut self, number: u64) -> String {
        self.constants.push(number);
        if number < 256 { number.to_string() } else { format!("{number:#x}") }
    }

    /// `value` at another width. A predicate has one bit.
    pub(super) fn resize(&mut self, value: Reg, bits: u32) -> Reg {
        let ty = Ty::Int(bits);
        match value.bits() {
            from if from == bits => value,
            _ if bits == 1 => self.compare(value),
            1 => {
                let pair = spell("{1;0,0;1,-1;0,0;-1}", self.dice).replace(';', ", ");
                self.define(&format!("selp.b{bits}"), ty, format_args!("{pair}, {value}"))
            }
            from if from == 2 * bits && self.dice.percent(30) => {
                let halves = [self.fresh(ty), self.fresh(ty)];
                self.emit(format_args!("mov.b{from} {{{}, {}}}, {value}", halves[0], halves[1]));
                self.dice.pick(&halves)
            }
            from if bits == 2 * from && self.dice.percent(25) => {
                let other = self.register(Ty::Int(from));
                let [low, high] = self.dice.pick(&[[value, other], [other, value]]);
                self.define(&format!("mov.b{bits}"), ty, format_args!("{{{low}, {high}}}"))
            }
            from => {
                let sign = self.dice.pick(&['s', 'u']);
                self.define(&format!("cvt.{sign}{bits}.{sign}{from}"), ty, value)
            }
        }
    }

    /// `value` as a source of type `ty`. The bits of an integer are too often a NaN, so a float is mostly converted from it.
    pub(super) fn convert(&mut self, value: Reg, ty: Ty) -> Reg {
        match ty {
            Ty::Float(float) if value.ty != ty && self.dice.percent(80) => self.float_of(value, float),
            _ => self.resize(value, ty.bits()),
        }
    }

    fn float_of(&mut self, value: Reg, float: Float) -> Reg {
        let ty = Ty::Float(float);
        let word = self.resize(value, 32);
        if float == Float::F64 {
            return self.define("cvt.rn.f64.s32", ty, word);
        }
        let opcode = if float == Float::F32 { "cvt.rn.f32.s32" } else { "cvt.rn.f32.s8" };
        let single = self.define(opcode, Ty::Float(Float::F32), word);
        let other = format!("0f{:08X}", (self.dice.real() as f32).to_bits());
        match float {
            Float::F32 | Float::F64 => single,
            Float::F16 => self.define("cvt.rn.f16.f32", ty, single),
            Float::Bf16 => self.define("cvt.rn.bf16.f32", ty, single),
            Float::F16x2 => self.define("cvt.rn.f16x2.f32", ty, format_args!("{single}, {other}")),
            Float::Bf16x2 => self.define("cvt.rn.bf16x2.f32", ty, format_args!("{other}, {single}")),
            Float::F32x2 => {
                let high = self.define("mov.f32", single.ty, other);
                self.define("mov.b64", ty, format_args!("{{{single}, {high}}}"))
            }
        }
    }

    /// Some value of the pool, or a new one, as a `ty`.
    pub(super) fn register(&mut self, ty: Ty) -> Reg {
        let fitting: Vec<Reg> = self.pool.iter().copied().filter(|value| value.bits() == ty.bits()).collect();
        let value = match self.dice.below(20) {
            0 if matches!(ty, Ty::Int(_) | Ty::IntPair) => return self.constant(ty.bits()),
            0..2 => self.input(),
            2..19 if !fitting.is_empty() => self.dice.pick(&fitting),
            _ => self.dice.pick(&self.pool),
        };
        self.convert(value, ty)
    }

    /// A number in a register. ptxas folds that in another pass than it does a literal.
    fn constant(&mut self, bits: u32) -> Reg {
        let number = self.literal(bits);
        self.define(&format!("mov.b{bits}"), Ty::Int(bits), number)
    }

    /// A register or a literal.
    pub(super) fn value(&mut self, ty: Ty) -> String {
        match ty {
            Ty::Int(bits) if self.dice.percent(45) => self.literal(bits),
            Ty::IntPair if self.dice.percent(25) => self.constant(32).to_string(),
            Ty::Float(Float::F32) if self.dice.percent(40) => format!("0f{:08X}", (self.dice.real() as f32).to_bits()),
            Ty::Float(Float::F64) if self.dice.percent(40) => format!("0d{:016X}", self.dice.real().to_bits()),
            _ => self.register(ty).to_string(),
        }
    }

    /// A word of at most `limit`: a literal, the same in a register, or a value under a mask.
    fn bounded(&mut self, limit: u64) -> String {
        let number = self.dice.between(0, limit);
        match self.dice.below(10) {
            0..6 => number.to_string(),
            6..8 => self.define("mov.b32", WORD, number).to_string(),
            _ => {
                let value = self.register(WORD);
                let mask = (limit + 1).next_power_of_two() - 1;
                self.define("and.b32", WORD, format_args!("{value}, {mask}")).to_string()
            }
        }
    }

    /// An operand for `source`. `given` is the value to use, if the source takes any value.
    pub(super) fn operand(&mut self, source: Source, given: Option<Reg>) -> String {
        let register = |builder: &mut Self, ty| match given {
            Some(value) => builder.convert(value, ty),
            None => builder.register(ty),
        };
        match source {
            Source::Value(ty) if given.is_some() => register(self, ty).to_string(),
            Source::Value(ty) => self.value(ty),
            Source::Register(selector) => register(self, WORD).to_string() + &spell(selector, self.dice),
            Source::Count(_) if self.dice.percent(8) => self.register(WORD).to_string(),
            Source::Count(bits) | Source::Field(bits) => {
                let excess = if self.dice.percent(20) { bits } else { 0 };
                self.bounded((bits + excess - 1).into())
            }
            Source::Divisor(ty) if self.dice.percent(80) => self.literal(ty.bits()),
            Source::Divisor(ty) => self.register(ty).to_string(),
            Source::Table => format!("{:#04x}", self.dice.below(256)),
            // The top bit of each digit asks for the sign of a byte.
            Source::Selector if self.dice.percent(75) => {
                format!("{:#06x}", self.dice.bits() & self.dice.pick(&[0x7777, 0xffff]))
            }
            Source::Selector => self.bounded(0xffff),
        }
    }

    /// A new predicate on `value`. It mostly compares with what some thread has, so that threads differ and equality occurs.
    pub(super) fn compare(&mut self, value: Reg) -> Reg {
        let bits = value.bits();
        let seen = if self.dice.percent(60) { self.observe(value).unwrap_or_default() } else { Vec::new() };
        let other = if seen.is_empty() {
            self.value(Ty::Int(bits))
        } else {
            let number = self.dice.pick(&seen).wrapping_add_signed(self.dice.pick(&[0, 0, 0, 0, 1, -1]));
            self.spell_number(number & mask(bits))
        };
        let opcode = format!("{}{bits}", spell("setp.{eq,ne,eq,ne,lt,le,gt,ge}.{s,u}", self.dice));
        self.define(&opcode, Ty::Pred, format_args!("{value}, {other}"))
    }

    /// A predicate, mostly on the newest value, and the value that it tells of.
    pub(super) fn condition(&mut self) -> (Reg, Reg) {
        let value = if self.dice.percent(65) { self.newest() } else { self.dice.pick(&self.pool) };
        (self.resize(value, 1), value)
    }

    /// `@p` or `@!p`.
    pub(super) fn guard(&mut self, predicate: Reg) -> String {
        format!("@{}{predicate}", self.dice.pick(&["", "!"]))
    }
}
