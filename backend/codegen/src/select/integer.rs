//! Integer arithmetic, comparisons and `select`.

use warpsmith_ir::{BinaryOp, CastOp, Inst, InstData, IntPredicate, Op, Type, Value};
use warpsmith_ptx::{Ident, Needs, Operand, Reg, RegClass};

use super::values::Source;
use super::{Selector, type_name};
use crate::builtin::Builtin;
use crate::error::Result;
use crate::leaves::scalar_width;

impl Selector<'_> {
    /// The width of `ty`, if PTX computes on such integers.
    pub(super) fn arithmetic_width(&self, ty: Type, data: &InstData) -> Result<u32> {
        match ty {
            Type::I16 | Type::I32 | Type::I64 => Ok(self.bits(ty)),
            _ if self.cx.pointer_space(ty).is_some() => Ok(self.bits(ty)),
            _ => Err(self.not_legal(data)),
        }
    }

    /// `opcode to, inputs…`
    pub(super) fn apply(&mut self, opcode: &[&str], to: Reg, inputs: &[Value]) {
        let mut operands = [Operand::from(to); 4];
        for (operand, &input) in operands[1..].iter_mut().zip(inputs) {
            *operand = self.operand(input);
        }
        self.emit(opcode, &operands[..=inputs.len()]);
    }

    pub(super) fn integer_binary(&mut self, inst: Inst, data: &InstData, op: BinaryOp) -> Result {
        use BinaryOp::*;
        let (to, left, right) = (self.result(inst), data.operands[0], data.operands[1]);
        if matches!(op, And | Or | Xor) {
            let ty = type_name('b', scalar_width(self.cx, self.layouts, data.ty).ok_or_else(|| self.not_legal(data))?);
            match op {
                Xor if self.cx.as_sint(right) == Some(-1) => self.apply(&["not", ty], to, &[left]),
                And if to.class == RegClass::B16 => match [left, right].map(|value| self.operand(value)) {
                    [Operand::Ident(Ident::Reg(from)), Operand::Int(mask)]
                    | [Operand::Int(mask), Operand::Ident(Ident::Reg(from))] => self.mask_into(to, from, mask),
                    [left, right] => _ = self.emit(&["and", ty], &[to.into(), left, right]),
                },
                _ => self.apply(&[op.name(), ty], to, &[left, right]),
            }
            return Ok(());
        }
        let bits = self.arithmetic_width(data.ty, data)?;
        let (signed, unsigned) = (type_name('s', bits), type_name('u', bits));
        match op {
            Mul | Shl if self.multiply_wide(to, data) => {}
            Add if self.multiply_add(inst, signed) => {}
            Add | Sub if self.add_to_quotient(to, data) => {}
            Sub if self.cx.as_uint(left) == Some(0) => self.negate(to, right, bits),
            Add | Sub => self.apply(&[op.name(), signed], to, &[left, right]),
            Mul => self.apply(&["mul.lo", signed], to, &[left, right]),
            SDiv => self.apply(&["div", signed], to, &[left, right]),
            UDiv => self.apply(&["div", unsigned], to, &[left, right]),
            SRem => self.apply(&["rem", signed], to, &[left, right]),
            URem => self.apply(&["rem", unsigned], to, &[left, right]),
            Shl => self.shift(&["shl", type_name('b', bits)], to, left, right),
            LShr => self.shift(&["shr", unsigned], to, left, right),
            AShr => self.shift(&["shr", signed], to, left, right),
            _ => return Err(self.not_legal(data)),
        }
        Ok(())
    }

    /// From sm_120 on, ptxas 12.9 and 13.5 take two quotients or remainders to be equal if the same constant of more than
    /// 32 bits is added to each. So `x + c` becomes `(c - 1) - !x`. Says whether `data` is such a sum.
    fn add_to_quotient(&mut self, to: Reg, data: &InstData) -> bool {
        use BinaryOp::*;
        let is_quotient = |data: &InstData| matches!(data.op, Op::Binary(SDiv | UDiv | SRem | URem));
        let is_at_risk = self.target.cpu.sm >= 120 && self.body.definition(data.operands[0]).is_some_and(is_quotient);
        let number = is_at_risk.then(|| self.cx.as_sint(data.operands[1])).flatten();
        let Some(number) = number.filter(|&number| i32::try_from(number).is_err()) else { return false };
        let addend = if data.op == Op::Binary(Sub) { -number } else { number };
        let value = self.operand(data.operands[0]);
        let flipped = self.compute(to.class, &["not.b64"], &[value]);
        self.emit(&["sub.s64"], &[to.into(), Operand::Int((addend - 1) as i64), flipped.into()]);
        true
    }

    /// ptxas 12.9 does `neg.s16` in 32 bits, and forgets that the least number wraps.
    fn negate(&mut self, to: Reg, value: Value, bits: u32) {
        let value = self.operand(value);
        if bits == 16 {
            self.emit(&["mul.lo.s16"], &[to.into(), value, Operand::Int(-1)]);
        } else {
            self.emit(&["neg", type_name('s', bits)], &[to.into(), value]);
        }
    }

    /// The amount of any shift has 32 bits.
    fn shift(&mut self, opcode: &[&str], to: Reg, value: Value, amount: Value) {
        let amount = match self.source(self.widened(amount, CastOp::ZExt).unwrap_or(amount)) {
            Source::Bits(number) => Operand::Int(number.min(64).cast_signed()),
            source => {
                let reg = self.in_register(source, to.class);
                self.resized(reg, RegClass::B32).into()
            }
        };
        let value = self.operand(value);
        self.emit(opcode, &[to.into(), value, amount]);
    }

    /// The `i32` that `extension` makes `value` of.
    fn widened(&self, value: Value, extension: CastOp) -> Option<Value> {
        let data = self.body.definition(value).filter(|data| data.op == Op::Cast(extension))?;
        Some(data.operands[0]).filter(|&narrow| self.type_of(narrow) == Type::I32)
    }

    /// The letter and the factors of `mul.wide`, where the second factor is a value or a number.
    pub(super) fn wide_factors(&self, data: &InstData) -> Option<(char, Value, std::result::Result<Value, i64>)> {
        let (mut left, mut right) = (data.operands[0], data.operands[1]);
        let number = match data.op {
            _ if data.ty != Type::I64 || !self.options.optimizes() => return None,
            Op::Binary(BinaryOp::Shl) => Some(1 << self.cx.as_uint(right).filter(|&amount| amount < 32)?),
            _ => {
                if left.as_const().is_some() {
                    (left, right) = (right, left);
                }
                self.cx.as_sint(right)
            }
        };
        let signed = (CastOp::SExt, 's', i128::from(i32::MIN)..=i32::MAX.into());
        [signed, (CastOp::ZExt, 'u', 0..=u32::MAX.into())].into_iter().find_map(|(extension, letter, range)| {
            let second = match number {
                Some(number) => Err(Some(number).filter(|number| range.contains(number))? as i64),
                None => Ok(self.widened(right, extension)?),
            };
            Some((letter, self.widened(left, extension)?, second))
        })
    }

    fn multiply_wide(&mut self, to: Reg, data: &InstData) -> bool {
        let Some((letter, first, second)) = self.wide_factors(data) else { return false };
        let (first, second) = (self.operand(first), second.map_or_else(Operand::Int, |second| self.operand(second)));
        self.emit(&["mul.wide", type_name(letter, 32)], &[to.into(), first, second]);
        true
    }

    /// `mad` for the sum of the two operands of `inst`, if one is a product that nothing else needs.
    fn multiply_add(&mut self, inst: Inst, ty: &str) -> bool {
        let (left, right) = (self.body[inst].operands[0], self.body[inst].operands[1]);
        for (product, addend) in [(left, right), (right, left)] {
            let product = self.foldable(product, inst).filter(|data| data.op == Op::Binary(BinaryOp::Mul));
            if let Some(product) = product.filter(|product| self.wide_factors(product).is_none()) {
                self.apply(&["mad.lo", ty], self.result(inst), &[product.operands[0], product.operands[1], addend]);
                return true;
            }
        }
        false
    }

    pub(super) fn element_pointer(&mut self, inst: Inst, data: &InstData, source: Type) -> Result {
        let bits = self.arithmetic_width(data.ty, data)?;
        if source != Type::I8 || data.operands.len() != 2 || self.bits(self.type_of(data.operands[1])) != bits {
            return Err(self.not_legal(data));
        }
        if !self.scale_by_shift(inst, data) && !self.multiply_add(inst, type_name('s', bits)) {
            self.apply(&["add", type_name('s', bits)], self.result(inst), &data.operands);
        }
        Ok(())
    }

    pub(super) fn integer_compare(&mut self, inst: Inst, data: &InstData, predicate: IntPredicate) -> Result {
        let bits = self.arithmetic_width(self.type_of(data.operands[0]), data)?;
        let (letter, condition) = match predicate.name().split_at(1) {
            ("s", condition) => ('s', condition),
            ("u", condition) => ('u', condition),
            _ => ('s', predicate.name()),
        };
        self.apply(&["setp", condition, type_name(letter, bits)], self.result(inst), &data.operands);
        Ok(())
    }

    /// A predicate, and whether `condition` is its opposite.
    pub(super) fn condition(&mut self, condition: Value) -> (Reg, bool) {
        let (value, is_opposite) = self.without_not(condition);
        (self.register(value), is_opposite)
    }

    /// What `condition` is the opposite of, or else itself, and which of the two.
    pub(super) fn without_not(&self, condition: Value) -> (Value, bool) {
        match self.body.definition(condition) {
            Some(data) if data.op == Op::Binary(BinaryOp::Xor) && self.cx.as_uint(data.operands[1]) == Some(1) => {
                (data.operands[0], true)
            }
            _ => (condition, false),
        }
    }

    pub(super) fn choose(&mut self, inst: Inst, data: &InstData) -> Result {
        let bits = scalar_width(self.cx, self.layouts, data.ty).filter(|_| self.type_of(data.operands[0]) == Type::I1);
        let bits = bits.ok_or_else(|| self.not_legal(data))?;
        if let Some((opcode, letter)) = self.extremum(data) {
            self.apply(&[opcode, type_name(letter, bits)], self.result(inst), &data.operands[1..]);
            return Ok(());
        }
        let to = self.result(inst);
        let (condition, negated) = self.clamp_condition(data).unwrap_or_else(|| self.condition(data.operands[0]));
        let mut choices = [self.source(data.operands[1]), self.source(data.operands[2])];
        choices.rotate_left(negated.into());
        if bits == 1 {
            self.choose_predicate(to, condition, choices);
            return Ok(());
        }
        let (ty, [if_true, if_false]) = match (data.ty, choices) {
            (Type::FLOAT, _) => ("f32", choices.map(|source| self.typed(source, data.ty))),
            (Type::DOUBLE, _) => ("f64", choices.map(|source| self.typed(source, data.ty))),
            _ => (type_name('b', bits.max(16)), choices.map(|source| self.untyped(source, bits))),
        };
        self.emit(&["selp", ty], &[to.into(), if_true, if_false, condition.into()]);
        Ok(())
    }

    /// `min` or `max`, and the letter of its type, for a `select` between the two integers that it compares.
    fn extremum(&self, data: &InstData) -> Option<(&'static str, char)> {
        use IntPredicate::*;
        let is_wanted = self.options.optimizes() && matches!(data.ty, Type::I16 | Type::I32 | Type::I64);
        let compare = self.body.definition(data.operands[0]).filter(|_| is_wanted)?;
        let (is_less, letter) = match compare.op {
            Op::ICmp(Slt | Sle) => (true, 's'),
            Op::ICmp(Sgt | Sge) => (false, 's'),
            Op::ICmp(Ult | Ule) => (true, 'u'),
            Op::ICmp(Ugt | Uge) => (false, 'u'),
            _ => return None,
        };
        let (compared, chosen) = (&compare.operands[..], [data.operands[1], data.operands[2]]);
        let takes_first = compared == chosen;
        (takes_first || compared == [chosen[1], chosen[0]])
            .then_some((if is_less == takes_first { "min" } else { "max" }, letter))
    }

    /// `selp` does not take predicates.
    fn choose_predicate(&mut self, to: Reg, condition: Reg, choices: [Source; 2]) {
        let pred = RegClass::Pred;
        let operands = |s: &mut Self, other, negated| {
            let condition = if negated { s.compute(pred, &["not.pred"], &[condition.into()]) } else { condition };
            [to.into(), condition.into(), s.in_register(other, pred).into()]
        };
        let (opcode, operands): (_, [Operand; 3]) = match choices {
            [other, Source::Bits(0)] => ("and.pred", operands(self, other, false)),
            [Source::Bits(0), other] => ("and.pred", operands(self, other, true)),
            [Source::Bits(_), other] => ("or.pred", operands(self, other, false)),
            [other, Source::Bits(_)] => ("or.pred", operands(self, other, true)),
            [if_true, if_false] => {
                let [first, second] = [(if_true, false), (if_false, true)].map(|(other, negated)| {
                    let inputs = operands(self, other, negated);
                    self.compute(pred, &["and.pred"], &inputs[1..]).into()
                });
                ("or.pred", [to.into(), first, second])
            }
        };
        self.emit(&[opcode], &operands);
    }

    pub(super) fn integer_builtin(&mut self, inst: Inst, data: &InstData, builtin: Builtin) -> Result {
        use Builtin::*;
        let (to, arguments) = (self.result(inst), data.arguments(self.cx));
        let bits = self.arithmetic_width(data.ty, data)?;
        match (builtin, bits) {
            (SMin, _) => self.apply(&["min", type_name('s', bits)], to, arguments),
            (SMax, _) => self.apply(&["max", type_name('s', bits)], to, arguments),
            (UMin, _) => self.apply(&["min", type_name('u', bits)], to, arguments),
            (UMax, _) => self.apply(&["max", type_name('u', bits)], to, arguments),
            (Abs, _) if arguments.get(1).is_some_and(|&is_poison| self.cx.as_uint(is_poison) == Some(1)) => {
                self.apply(&["abs", type_name('s', bits)], to, &arguments[..1]);
            }
            // ptxas 12.9 and 13.5 take the result of `abs` never to be negative, and here that of the least number is.
            (Abs, _) => {
                let (negated, value) = (self.fresh(to.class), self.operand(arguments[0]));
                if bits == 32 {
                    // 12.9 would drop a `neg` where it joins this `max` with another.
                    let flipped = self.compute(to.class, &["not.b32"], &[value]);
                    self.emit(&["add.s32"], &[negated.into(), flipped.into(), Operand::Int(1)]);
                } else {
                    self.negate(negated, arguments[0], bits);
                }
                self.emit(&["max", type_name('s', bits)], &[to.into(), value, negated.into()]);
            }
            (Ctpop | Ctlz | Cttz | BitReverse, 32 | 64) => {
                self.require(Needs::new(20, 20), format_args!("`llvm.{}`", builtin.name()))?;
                self.count_bits(to, builtin, type_name('b', bits), arguments[0]);
            }
            (Fshl | Fshr, 32) => {
                self.require(Needs::new(32, 31), "a funnel shift")?;
                let opcode = if builtin == Fshl { "shf.l.wrap.b32" } else { "shf.r.wrap.b32" };
                self.apply(&[opcode], to, &[arguments[1], arguments[0], arguments[2]]);
            }
            _ => return Err(self.not_legal(data)),
        }
        Ok(())
    }

    fn count_bits(&mut self, to: Reg, builtin: Builtin, ty: &str, value: Value) {
        let mut input = self.operand(value);
        let opcode = match builtin {
            Builtin::BitReverse => {
                self.emit(&["brev", ty], &[to.into(), input]);
                return;
            }
            Builtin::Ctpop => "popc",
            _ => "clz",
        };
        if builtin == Builtin::Cttz {
            input = self.compute(to.class, &["brev", ty], &[input]).into();
        }
        if to.class == RegClass::B32 {
            self.emit(&[opcode, ty], &[to.into(), input]);
        } else {
            let count = self.compute(RegClass::B32, &[opcode, ty], &[input]);
            self.resize_into(to, count);
        }
    }
}
