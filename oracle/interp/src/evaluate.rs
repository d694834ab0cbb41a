//! Runs one pure operation for one lane, with all its doubts. The vector loops leave to this each lane that is not
//! plainly exact, and constant expressions and atomic updates use nothing else.

use num_bigint::BigUint;
use warpsmith_ir::Flags;
use warpsmith_machine::{Machine, Space};

use crate::code::{Addressed, Item, Kind, Offset, Pure, Reg};
use crate::doubt::{self, Cause, Doubt, Part, Unknown, Val, concatenate};
use crate::scalar::int::{IntFn, IntOp};
use crate::scalar::wide::{self, WideFn};
use crate::scalar::{ones, signed};

/// How far outside an object a pointer is still taken to be derived from it.
const REACHES: [i64; 7] = [0, -64, 64, -512, 512, -1024, 1024];
/// More functions than a module has, for telling their addresses from numbers.
const MOST_FUNCTIONS: u32 = 1 << 16;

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
            (dst, doubt::int::apply(function, &operands))
        }
        Pure::Float { function, dst, args, .. } => {
            (dst, doubt::float::apply(function, &args.map(|reg| words.get(reg)), bounds))
        }
        Pure::Opaque { function, width, dst, args } => {
            (dst.reg, doubt::int::opaque(function, &args.map(|reg| words.get(reg)), width, dst.width))
        }
        Pure::Wide { function, dst, ref args } => return wide(function, dst, args, words),
        Pure::Select { dst, condition, args } => {
            (dst.reg, select(dst, &words.get(condition), args.map(|reg| words.get(reg))))
        }
        Pure::Copy { dst, src } => (dst, words.get(src)),
        Pure::Freeze { dst, src } => (dst, with_doubt(words.get(src.reg), |val| val.frozen(src.width))),
        Pure::Soften { dst, src } => {
            let soften =
                |val: &Val| if val.doubt.is_poison() { val.unknown(src.width).into() } else { val.doubt.clone() };
            (dst, with_doubt(words.get(src.reg), soften))
        }
        Pure::Splice { dst, ref pieces } => {
            let parts = pieces.iter().map(|piece| {
                let val = words.get(piece.source.reg).slice(piece.source.width, piece.from, piece.width);
                Part { offset: piece.to, width: piece.width, val }
            });
            (dst, concatenate(parts))
        }
        Pure::SharePoison(item) => {
            if item.words().any(|word| words.get(word.reg).doubt.is_poison()) {
                item.words().for_each(|word| words.set(word.reg, with_doubt(words.get(word.reg), |_| Doubt::Poison)));
            }
            return Ok(());
        }
        Pure::ToPointer { dst, src } => (dst, as_pointer(words.get(src.reg), src.width)),
        Pure::Unspecified(dst) => (dst.reg, Val { bits: 0, doubt: Doubt::open(dst.width, Cause::Unspecified) }),
    };
    words.set(dst, val);
    Ok(())
}

fn with_doubt(val: Val, doubt: impl FnOnce(&Val) -> Doubt) -> Val {
    Val { bits: val.bits, doubt: doubt(&val) }
}

/// A pointer moves with its object, so where that lies is no doubt about the pointer.
pub(crate) fn as_pointer(val: Val, width: u32) -> Val {
    if val.unknown(width).cause == Cause::Address { Val::exact(val.bits) } else { val }
}

fn select(dst: Item, condition: &Val, [a, b]: [Val; 2]) -> Val {
    let (chosen, other) = if condition.bits == 1 { (a, b) } else { (b, a) };
    match condition.doubt {
        Doubt::None => chosen,
        Doubt::Poison => Val { doubt: Doubt::Poison, ..chosen },
        _ => with_doubt(chosen, |it| it.or_else(&other, dst.width, dst.kind.format(), condition.unknown(1).cause)),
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

/// A value of any width, with the doubts of its words merged.
#[derive(Default)]
struct Number {
    bits: BigUint,
    unknown: Unknown,
    poison: bool,
}

fn number(item: Item, words: &impl Words) -> Number {
    let (mut number, mut bytes) = (Number::default(), Vec::new());
    for word in item.words() {
        let val = words.get(word.reg);
        bytes.extend(val.bits.to_le_bytes());
        number.unknown = number.unknown.merge(val.unknown(word.width));
        number.poison |= val.doubt.is_poison();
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
    let (poison, result) = (poison || result.is_none() && unknown.mask == 0, result.unwrap_or_default());
    let (mut digits, gave_nan) = (result.iter_u64_digits(), function.gave_nan(&result));
    for word in dst.words() {
        let bits = digits.next().unwrap_or(0);
        let doubt = match dst.kind.format() {
            _ if poison => Doubt::Poison,
            // Which bits undef reaches is not worked out, and to call too many of them undef would blame a sound
            // branch.
            _ if unknown.mask != 0 => Doubt::open(word.width, unknown.cause),
            Some(format) if gave_nan => doubt::Span::of(format, bits).into(),
            None if gave_nan => Doubt::open(word.width, Cause::NanPayload),
            _ => Doubt::None,
        };
        words.set(word.reg, Val { bits, doubt });
    }
    Ok(())
}

pub(crate) fn addressed(op: Addressed, words: &mut impl Words, machine: &Machine<'_>, lane: usize) {
    let (dst, val) = match op {
        Addressed::Offset(step) => (step.dst, offset(step, words.get(step.base), words.get(step.index), machine, lane)),
        Addressed::ToInteger { dst, src } => {
            let mut val = words.get(src.reg);
            if let Some(base) = movable_base(machine, space_of(src), lane, val.bits).filter(|_| val.doubt.is_none()) {
                val.doubt = Doubt::Address { base };
            }
            (dst, val)
        }
        Addressed::ConvertSpace { dst, src } => (dst.reg, convert_space(words.get(src.reg), src, dst, machine)),
    };
    words.set(dst, val);
}

pub(crate) fn space_of(pointer: Item) -> Space {
    if let Kind::Pointer(space) = pointer.kind { space } else { Space::Generic }
}

/// The start of the object that `address` belongs to, if a compiler may put that somewhere else. Only the buffers of
/// the launch are fixed.
pub(crate) fn movable_base(machine: &Machine<'_>, space: Space, lane: usize, address: u64) -> Option<u64> {
    if address == 0 || machine.is_in_launch_buffer(address) {
        return None;
    }
    let object = REACHES.iter().find_map(|&reach| machine.object_at(space, lane, address.wrapping_add_signed(reach)));
    let addressing = machine.addressing();
    match object {
        Some(object) => (!machine.is_in_launch_buffer(object.start)).then_some(object.start),
        None if space != Space::Generic => None,
        // Nothing is known of the alignment of a function or of a slot that is gone.
        None if addressing.function_at(address).is_some_and(|index| index < MOST_FUNCTIONS) => Some(address | 1),
        None => (addressing.space_of(address) != Space::Global).then_some(address | 1),
    }
}

fn convert_space(val: Val, src: Item, dst: Item, machine: &Machine<'_>) -> Val {
    let (addressing, from, to) = (machine.addressing(), space_of(src), space_of(dst));
    let generic = val.bits.wrapping_add(addressing.window(from)) & addressing.mask();
    let bits = generic.wrapping_sub(addressing.window(to)) & ones(dst.width);
    let belongs = to == Space::Generic || addressing.space_of(generic) == to;
    let doubt = match val.doubt {
        Doubt::Poison => Doubt::Poison,
        // A launch can only pass a buffer for a pointer to constant memory, and that has no place in the constant
        // window.
        _ if from == Space::Const && machine.is_in_launch_buffer(val.bits) => {
            Doubt::open(dst.width, Cause::Unspecified)
        }
        // What becomes of null is up to the target.
        Doubt::None if val.bits == 0 && bits != 0 => Doubt::open(dst.width, Cause::Address),
        Doubt::None if !belongs => Doubt::Poison,
        _ => val.unknown(src.width).spread(dst.width).into(),
    };
    Val { bits, doubt }
}

fn offset(step: Offset, base: Val, index: Val, machine: &Machine<'_>, lane: usize) -> Val {
    let Offset { width, flags, .. } = step;
    let number = signed(index.bits, step.index_width);
    let bits = base.bits.wrapping_add(number.cast_unsigned().wrapping_mul(step.scale)) & ones(width);
    let unknown = base.unknown(width).merge(as_pointer(index.clone(), step.index_width).unknown(step.index_width));
    let distance = i128::from(number) * i128::from(step.scale);
    let in_range = |address: i128| (0..=i128::from(ones(width))).contains(&address);
    let signed_wrap =
        || i128::from(signed(distance as u64, width)) != distance || !in_range(i128::from(base.bits) + distance);
    let unsigned_wrap = || {
        let product = IntFn { flags: Flags::NUW, ..IntFn::new(IntOp::Mul, width) };
        let factors = [number.cast_unsigned() & ones(width), step.scale & ones(width), 0];
        product.poisons(factors, product.apply(factors)) || bits < base.bits
    };
    let steps_inbounds = flags.contains(Flags::INBOUNDS) && distance != 0;
    let broken = || {
        flags.intersects(Flags::INBOUNDS | Flags::NUSW) && signed_wrap()
            || flags.contains(Flags::NUW) && unsigned_wrap()
            || steps_inbounds && base.bits == 0 && step.space == Space::Generic
    };
    // `for (p = a + thread; p < end; p += threads)` leaves its array, and every compiler lets it. A buffer of the
    // launch may well be part of a larger allocation. Past any other object the pointer is poison, but is only not
    // compared.
    let leaves_object = || {
        let stays =
            machine.object_at(step.space, lane, base.bits).is_some_and(|it| (it.start..=it.end).contains(&bits));
        !stays && movable_base(machine, step.space, lane, base.bits).is_some()
    };
    let doubt = match unknown.mask {
        _ if base.doubt.is_poison() || index.doubt.is_poison() => Doubt::Poison,
        0 if broken() => Doubt::Poison,
        0 if steps_inbounds && leaves_object() => Doubt::open(width, Cause::OutOfBounds),
        _ => unknown.spread(width).into(),
    };
    Val { bits, doubt }
}
