//! Integers of more than 64 bits, as `i64` limbs.

use warpsmith_ir::{
    AttributeValue, BinaryOp, ConstKind, Flags, InlineAsm, InstData, IntPredicate, Op, SignatureData, TailCall, Type,
};
use warpsmith_ptx::Needs;

use super::lowering::{Lowering, Shape};
use super::term::{Term, Terms};
use crate::optimize::is_signed;

/// A product's code grows with the square of its width.
const WIDEST_PRODUCT: u32 = 1 << 14;

impl<'l> Term<'l> {
    /// The limbs of any integer, with the spare bits of the last one filled.
    pub(super) fn limbs(self, signed: bool) -> Terms<'l> {
        let Shape::Wide(bits) = self.shape() else { return [self.resize(Type::I64, signed)].into_iter().collect() };
        let mut limbs: Terms<'l> = self.parts().collect();
        if let (Some(last), used @ 1..) = (limbs.last_mut(), bits % 64) {
            *last = last.with_bits(used, false).resize(Type::I64, signed);
        }
        limbs
    }

    /// The quotient and remainder of unsigned numbers, a bit at a time from the highest that the quotient can have.
    pub(super) fn divide(self, divisor: Term<'l>) -> [Term<'l>; 2] {
        let steps = (divisor.leading_zeros() - self.leading_zeros()).smax(0);
        let start = [self.number(0), self, divisor << steps, steps];
        let [quotient, remainder, ..] = self.lowering.repeat(start, |[quotient, remainder, divisor, steps]| {
            let fits = remainder.uge(divisor);
            let next = [(quotient << 1) | fits, remainder - fits.select(divisor, 0), divisor >> 1, steps - 1];
            (next, steps.sgt(0))
        });
        [quotient, remainder]
    }

    /// The position of the one bit that is set, if this is such a constant.
    fn as_power_of_two(self) -> Option<u32> {
        let limbs: Option<Vec<u64>> = self.limbs(false).iter().map(|limb| limb.as_constant()).collect();
        let limbs = limbs.filter(|limbs| limbs.iter().map(|limb| limb.count_ones()).sum::<u32>() == 1)?;
        (0..).zip(limbs).find(|&(_, limb)| limb != 0).map(|(index, limb)| 64 * index + limb.trailing_zeros())
    }

    /// Whether this number of two limbs is its low limb, sign-extended.
    fn is_extended_limb(self) -> bool {
        let (low, high) = (self.part(0), self.part(1));
        if let (Some(low), Some(high)) = (low.as_constant(), high.as_constant()) {
            return low.cast_signed() >> 63 == high.cast_signed();
        }
        high.made_by(Op::Binary(BinaryOp::AShr)) == Some((low.value(), low.number(63).value()))
    }
}

impl<'l> Lowering<'l> {
    pub(super) fn wide_binary(&'l self, op: BinaryOp, left: Term<'l>, right: Term<'l>) -> Term<'l> {
        use BinaryOp::*;
        match op {
            Add | Sub => self.join(left.ty, self.carry_chain(op, left.parts().zip(right.parts()))),
            Mul => self.wide_product(left, right),
            Shl | LShr | AShr => self.wide_shift(op, left, right.zext(Type::I32)),
            UDiv | URem => match (right.as_power_of_two(), op) {
                (Some(position), UDiv) => left >> position,
                (Some(_), _) => left & (right - 1),
                (None, _) => left.divide(right)[usize::from(op == URem)],
            },
            SDiv => left.abs().binary(UDiv, right.abs()).negated_if((left ^ right).is_negative()),
            SRem => left.abs().binary(URem, right.abs()).negated_if(left.is_negative()),
            _ => self.join(left.ty, left.parts().zip(right.parts()).map(|(left, right)| left.binary(op, right))),
        }
    }

    /// The limbs of a sum or difference, by PTX's carry flag. Nothing may come between the instructions that share
    /// that, so they are one piece of inline assembly.
    fn with_carry_flag(&'l self, op: BinaryOp, pairs: &[(Term<'l>, Term<'l>)]) -> Terms<'l> {
        let count = pairs.len();
        let step = |index: usize| {
            let (carry_in, carry_out) = (if index > 0 { "c" } else { "" }, if index + 1 < count { ".cc" } else { "" });
            format!(
                "{}{carry_in}{carry_out}.u64 ${index}, ${}, ${};",
                op.name(),
                count + 2 * index,
                count + 2 * index + 1
            )
        };
        let text = (0..count).map(step).collect::<Vec<_>>().join("\n\t");
        let constraints = [vec!["=&l"; count], vec!["l"; 2 * count]].concat().join(",");
        let (ty, mut data) = {
            let cx = &mut *self.cx_mut();
            let ty = cx.struct_type(&vec![Type::I64; count], false);
            let mut signature = SignatureData::new(cx.function_type(ty, &vec![Type::I64; 2 * count], false));
            signature.function = cx.with_attribute(signature.function, "readnone", AttributeValue::None);
            let assembly =
                InlineAsm { text: cx.symbol(&text), constraints: cx.symbol(&constraints), ..InlineAsm::default() };
            let call = Op::Call { signature: cx.intern_signature(signature), tail: TailCall::None };
            (ty, InstData::new(call, ty, &[cx.intern_const(Type::PTR, ConstKind::InlineAsm(assembly)).into()]))
        };
        data.operands.extend(pairs.iter().flat_map(|(left, right)| [left.value(), right.value()]));
        self.unglued(ty, self.push(data).into()).parts().collect()
    }

    /// The limbs of a sum or difference.
    fn carry_chain(&'l self, op: BinaryOp, pairs: impl Iterator<Item = (Term<'l>, Term<'l>)>) -> Terms<'l> {
        let pairs: Vec<_> = pairs.collect();
        let is_zero = |limb: Term<'l>| limb.as_constant() == Some(0);
        let cannot_carry =
            |&&(left, right): &&(Term<'l>, Term<'l>)| is_zero(right) || (is_zero(left) && op == BinaryOp::Add);
        let (quiet, rest) = pairs.split_at(pairs.iter().take_while(cannot_carry).count());
        let folds = rest.iter().all(|(left, right)| left.as_constant().and(right.as_constant()).is_some());
        if rest.len() > 1 && !folds && self.target.offers(Needs::new(20, 43)) {
            return quiet
                .iter()
                .map(|&(left, right)| left.binary(op, right))
                .chain(self.with_carry_flag(op, rest))
                .collect();
        }
        let step = |left: Term<'l>, right: Term<'l>, is_last: bool| {
            let result = left.binary(op, right);
            let carry = match op {
                _ if is_last => self.truth(false),
                BinaryOp::Add => result.ult(right),
                _ => left.ult(right),
            };
            (result, carry)
        };
        let (count, mut carry) = (pairs.len(), self.truth(false));
        let limbs = pairs.into_iter().enumerate().map(|(index, (left, right))| {
            let (partial, first) = step(left, right, index + 1 == count);
            let (limb, second) = step(partial, carry.zext(Type::I64), index + 1 == count);
            carry = first | second;
            limb
        });
        limbs.collect()
    }

    fn high_product(&'l self, signed: bool, left: Term<'l>, right: Term<'l>) -> Term<'l> {
        match (left.as_constant(), right.as_constant()) {
            (Some(0), _) | (_, Some(0)) => left.number(0),
            _ => self.emit_call(
                crate::optimize::high_product(Type::I64, signed),
                Flags::empty(),
                Type::I64,
                &[left, right],
            ),
        }
    }

    fn wide_product(&'l self, left: Term<'l>, right: Term<'l>) -> Term<'l> {
        let count = left.len();
        if left.bits() > WIDEST_PRODUCT {
            return self
                .refuse(left.ty, format!("a product of more than {WIDEST_PRODUCT} bits is too large to expand"));
        }
        if count == 2 && left.is_extended_limb() && right.is_extended_limb() {
            let (left_low, right_low) = (left.part(0), right.part(0));
            return self.join(left.ty, [left_low * right_low, self.high_product(true, left_low, right_low)]);
        }
        let mut sum: Terms<'l> = left.parts().map(|limb| limb.number(0)).collect();
        for (row, factor) in right.parts().enumerate() {
            let lows: Terms<'l> = left.parts().take(count - row).map(|limb| limb * factor).collect();
            let highs = left.parts().take(count - row - 1).map(|limb| self.high_product(false, limb, factor));
            for (start, addend) in [(row, lows), (row + 1, highs.collect())] {
                let upper = self.carry_chain(BinaryOp::Add, addend.into_iter().zip(sum[start..].iter().copied()));
                sum[start..].copy_from_slice(&upper);
            }
        }
        self.join(left.ty, sum)
    }

    /// Whole limbs move first, by each bit of their count in turn. With a constant amount, the selects fold away.
    fn wide_shift(&'l self, op: BinaryOp, value: Term<'l>, amount: Term<'l>) -> Term<'l> {
        let is_left = op == BinaryOp::Shl;
        // A left shift is a right shift of the limbs in reverse.
        let mut limbs: Terms<'l> =
            if is_left { value.parts().rev().collect() } else { value.limbs(op == BinaryOp::AShr) };
        let count = limbs.len();
        let fill = if op == BinaryOp::AShr { limbs[count - 1].ashr(63) } else { limbs[0].number(0) };
        for distance in (0..count.next_power_of_two().ilog2()).map(|bit| 1 << bit) {
            let moves = (amount & (64 * distance as u32)).ne(0);
            for index in 0..count {
                limbs[index] = moves.select(limbs.get(index + distance).copied().unwrap_or(fill), limbs[index]);
            }
        }
        // A shift by 64 clamps, and so gives 0.
        let near = amount & 63;
        let (near, far) = (near.zext(Type::I64), (near.number(64) - near).zext(Type::I64));
        let shifted = (0..count).map(|index| match limbs.get(index + 1) {
            Some(&next) if is_left => (limbs[index] << near) | (next >> far),
            Some(&next) => (limbs[index] >> near) | (next << far),
            None => limbs[index].binary(op, near),
        });
        if is_left { self.join(value.ty, shifted.rev()) } else { self.join(value.ty, shifted) }
    }

    pub(super) fn wide_compare(&'l self, predicate: IntPredicate, left: Term<'l>, right: Term<'l>) -> Term<'l> {
        use IntPredicate::*;
        match predicate {
            Eq | Ne => {
                let difference = (left ^ right).limbs(false).into_iter().reduce(|any, limb| any | limb);
                difference.map_or(left, |difference| difference.icmp(predicate, difference.number(0)))
            }
            Ugt => right.ult(left),
            Sgt => right.slt(left),
            Ule => right.uge(left),
            Sle => right.sge(left),
            Ult | Slt | Uge | Sge => {
                let signed = is_signed(predicate);
                let (left, right) = (left.limbs(signed), right.limbs(signed));
                let is_less = matches!(predicate, Ult | Slt);
                let mut result = self.truth(!is_less);
                for (index, (&first, &second)) in left.iter().zip(&right).enumerate() {
                    let [strict, loose] = match (is_less, signed && index + 1 == left.len()) {
                        (true, true) => [Slt, Sle],
                        (true, false) => [Ult, Ule],
                        (false, true) => [Sgt, Sge],
                        (false, false) => [Ugt, Uge],
                    };
                    result = match result.as_constant() {
                        Some(tie) => first.icmp(if tie == 1 { loose } else { strict }, second),
                        None => first.icmp(strict, second) | (first.eq(second) & result),
                    };
                }
                result
            }
        }
    }
}
