//! Runs one pure operation for one lane, with all its taints. The vector loops leave to this each lane that is not
//! plainly exact, and constant expressions and atomic updates use nothing else.

use num_bigint::BigUint;

use crate::code::{Item, Pure, Reg};
use crate::pointers::as_pointer;
use crate::scalar::int::IntFn;
use crate::scalar::wide::{self, WideFn};
use crate::taint::{self, Cause, Part, Taint, Unknown, Val, concatenate};

/// The registers of one lane.
pub(crate) trait Words {
    fn get(&self, reg: Reg) -> Val;
    fn set(&mut self, reg: Reg, val: Val);
}

/// Why an operation has no result.
pub(crate) enum Trouble {
    Undefined(&'static str),
    Race(u32),
}

pub(crate) fn pure(op: &Pure, words: &mut impl Words, bounds: bool) -> Result<(), Trouble> {
    let (dst, val) = match *op {
        Pure::Int { function, dst, args } => {
            let operands = args.map(|reg| words.get(reg));
            if function.op.divides() {
                check_division(function, &operands[0], &operands[1])?;
            }
            (dst, taint::int::apply(function, &operands))
        }
        Pure::Float { function, dst, args, .. } => {
            (dst, taint::float::apply(function, &[words.get(args[0]), words.get(args[1]), words.get(args[2])], bounds))
        }
        Pure::Opaque { function, width, dst, args } => {
            (dst.reg, taint::int::opaque(function, &args.map(|reg| words.get(reg)), width, dst.width))
        }
        Pure::Wide { function, dst, ref args } => return wide(function, dst, args, words),
        Pure::Select { dst, condition, args } => {
            (dst.reg, select(dst, &words.get(condition), args.map(|reg| words.get(reg))))
        }
        Pure::Copy { dst, src } => (dst, words.get(src)),
        Pure::Freeze { dst, src } => (dst, with_taint(words.get(src.reg), |val| val.frozen(src.width))),
        Pure::Soften { dst, src } => {
            let soften =
                |val: &Val| if val.taint.is_poison() { val.unknown(src.width).into() } else { val.taint.clone() };
            (dst, with_taint(words.get(src.reg), soften))
        }
        Pure::Splice { dst, ref pieces } => {
            let parts = pieces.iter().map(|piece| {
                let val = words.get(piece.source.reg).slice(piece.source.width, piece.from, piece.width);
                Part { offset: piece.to, width: piece.width, val }
            });
            (dst, concatenate(parts))
        }
        Pure::SharePoison(item) => {
            if item.words().any(|word| words.get(word.reg).taint.is_poison()) {
                item.words().for_each(|word| words.set(word.reg, with_taint(words.get(word.reg), |_| Taint::Poison)));
            }
            return Ok(());
        }
        Pure::ToPointer { dst, src } => (dst, as_pointer(words.get(src.reg), src.width)),
        Pure::Unspecified(dst) => (dst.reg, Val { bits: 0, taint: Taint::open(dst.width, Cause::Unspecified) }),
    };
    words.set(dst, val);
    Ok(())
}

fn with_taint(val: Val, taint: impl FnOnce(&Val) -> Taint) -> Val {
    Val { bits: val.bits, taint: taint(&val) }
}

fn select(dst: Item, condition: &Val, [a, b]: [Val; 2]) -> Val {
    let (chosen, other) = if condition.bits == 1 { (a, b) } else { (b, a) };
    match condition.taint {
        Taint::None => chosen,
        Taint::Poison => Val { taint: Taint::Poison, ..chosen },
        _ => with_taint(chosen, |it| it.or_else(&other, dst.width, dst.kind.format(), condition.unknown(1).cause)),
    }
}

/// A divisor that is merely not known is no fault: the quotient is then not known either.
fn check_divisor(unknown: Unknown, may_be_zero: bool) -> Result<(), Trouble> {
    match unknown.cause {
        _ if unknown.undef == 0 || !may_be_zero => Ok(()),
        Cause::Race(race) => Err(Trouble::Race(race)),
        _ => Err(Trouble::Undefined("division by poison or undef")),
    }
}

fn check_division(function: IntFn, dividend: &Val, divisor: &Val) -> Result<(), Trouble> {
    let unknown = divisor.unknown(function.width);
    check_divisor(unknown, divisor.bits & !unknown.undef == 0)?;
    let problem = function.bad_division(dividend.bits, divisor.bits);
    let sure = divisor.is_certain() && (divisor.bits == 0 || dividend.is_certain());
    problem.filter(|_| sure).map_or(Ok(()), |problem| Err(Trouble::Undefined(problem)))
}

/// A value of any width, with the taints of its words merged.
#[derive(Default)]
struct Number {
    bits: BigUint,
    unknown: Unknown,
    poison: bool,
}

fn number(item: Item, words: &impl Words) -> Number {
    let mut number = Number::default();
    let mut bytes = Vec::new();
    for word in item.words() {
        let val = words.get(word.reg);
        bytes.extend(val.bits.to_le_bytes());
        number.unknown = number.unknown.merge(val.unknown(word.width));
        number.poison |= val.taint.is_poison();
    }
    Number { bits: BigUint::from_bytes_le(&bytes), ..number }
}

fn wide(function: WideFn, dst: Item, args: &[Item], words: &mut impl Words) -> Result<(), Trouble> {
    let numbers: [Number; 3] =
        std::array::from_fn(|index| args.get(index).map(|&arg| number(arg, words)).unwrap_or_default());
    let unknown = numbers.iter().fold(Unknown::default(), |all, number| all.merge(number.unknown));
    if let (WideFn::Int(function), [dividend, divisor, _]) = (function, &numbers)
        && function.op.divides()
    {
        check_divisor(divisor.unknown, divisor.poison || divisor.unknown.undef == u64::MAX)?;
        let sure = divisor.unknown.mask == 0 && (divisor.bits == BigUint::ZERO || unknown.mask == 0);
        if let Some(problem) = wide::bad_division(function, &dividend.bits, &divisor.bits).filter(|_| sure) {
            return Err(Trouble::Undefined(problem));
        }
    }
    let poison = numbers.iter().any(|number| number.poison);
    let result = function.apply(&numbers.map(|number| number.bits));
    let poison = poison || result.is_none() && unknown.mask == 0;
    let result = result.unwrap_or_default();
    let mut digits = result.iter_u64_digits();
    let gave_nan = function.gave_nan(&result);
    for word in dst.words() {
        let bits = digits.next().unwrap_or(0);
        let taint = match dst.kind.format() {
            _ if poison => Taint::Poison,
            // Which bits undef reaches is not worked out, and to call too many of them undef would blame a sound
            // branch.
            _ if unknown.mask != 0 => Taint::open(word.width, unknown.cause),
            Some(format) if gave_nan => taint::Interval::of(format, bits).into(),
            None if gave_nan => Taint::open(word.width, Cause::NanPayload),
            _ => Taint::None,
        };
        words.set(word.reg, Val { bits, taint });
    }
    Ok(())
}
