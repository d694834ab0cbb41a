//! Constants that a linker can work out: a number, or the address of a global plus a number.

use warpsmith_ir::{
    BinaryOp, CastOp, Const, ConstKind, Context, Global, GlobalKind, IntPredicate, Layouts, Module, Op, Type, TypeKind,
    address_space,
};

use crate::optimize::compare;

/// Ends a cycle of aliases, and keeps the stack and the time small.
const MOST_STEPS: u32 = 1024;

/// `base + number`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Term {
    /// A variable or a function, never an alias.
    pub base: Option<Global>,
    /// Whether the address is the generic one, and not the one in the space where `base` lives.
    pub generic: bool,
    /// Sign-extended from the width of its type.
    pub number: i128,
}

impl Term {
    fn number(number: i128) -> Self {
        Term { base: None, generic: false, number }
    }

    fn as_number(self) -> Option<i128> {
        self.base.is_none().then_some(self.number)
    }
}

/// The address space where `global` lives. A variable of the generic space is put in global memory.
pub(crate) fn home_space(module: &Module, global: Global) -> u32 {
    let data = &module.globals[global];
    match module.cx.pointer_space(data.pointer_type) {
        _ if data.signature().is_some() => address_space::GENERIC,
        Some(address_space::GENERIC) | None => address_space::GLOBAL,
        Some(space) => space,
    }
}

/// The value of a scalar `constant` of at most 128 bits, if a linker could give it.
pub(crate) fn evaluate(module: &Module, layouts: &Layouts, constant: Const) -> Option<Term> {
    evaluate_lane(module, layouts, constant, 0)
}

/// As [`evaluate`], with every vector standing for its element `lane`.
pub(crate) fn evaluate_lane(module: &Module, layouts: &Layouts, constant: Const, lane: usize) -> Option<Term> {
    Evaluator { module, cx: &module.cx, layouts, lane, steps: 0 }.term(constant)
}

struct Evaluator<'a> {
    module: &'a Module,
    cx: &'a Context,
    layouts: &'a Layouts,
    lane: usize,
    steps: u32,
}

fn sign_extend(number: i128, bits: u64) -> i128 {
    if (1..128).contains(&bits) { number << (128 - bits) >> (128 - bits) } else { number }
}

fn zero_extend(number: i128, bits: u64) -> u128 {
    if bits < 128 { number.cast_unsigned() & ((1 << bits) - 1) } else { number.cast_unsigned() }
}

impl Evaluator<'_> {
    fn width(&self, constant: Const) -> u64 {
        self.layouts.bits(self.cx, self.cx.scalar_type(self.cx.constant(constant).ty))
    }

    fn space(&self, constant: Const) -> Option<u32> {
        self.cx.pointer_space(self.cx.scalar_type(self.cx.constant(constant).ty))
    }

    fn term(&mut self, constant: Const) -> Option<Term> {
        let (data, bits) = (self.cx.constant(constant), self.width(constant));
        self.steps += 1;
        if self.steps > MOST_STEPS || bits > 128 {
            return None;
        }
        let term = match &data.kind {
            ConstKind::Int(number) | ConstKind::Float(number) => Term::number(number.cast_signed()),
            ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => Term::number(0),
            ConstKind::Global(global) => match self.module.globals[*global].kind {
                GlobalKind::Alias { target, .. } => self.term(target)?,
                GlobalKind::IFunc { .. } => return None,
                _ => {
                    let generic = self.cx.pointer_space(data.ty) != Some(home_space(self.module, *global));
                    Term { base: Some(*global), generic, number: 0 }
                }
            },
            ConstKind::Wrapped { operands, .. } if operands.len() == 1 => self.term(operands[0])?,
            ConstKind::Splat(element) => self.term(*element)?,
            ConstKind::Aggregate(lanes) => self.term(*lanes.get(self.lane)?)?,
            ConstKind::Expr { op, operands, .. } => match (*op, &**operands) {
                (Op::Cast(CastOp::AddrSpaceCast), &[from]) => self.change_space(from, self.space(constant)?)?,
                (Op::Cast(op), &[from]) => self.cast(op, from, bits)?,
                (Op::Binary(op), &[left, right]) => self.binary(op, left, right)?,
                (Op::GetElementPtr { source }, [base, indices @ ..]) => self.element(source, *base, indices)?,
                (Op::ICmp(predicate), &[left, right]) => Term::number(self.compare(predicate, left, right)?.into()),
                (Op::Select, &[condition, if_true, if_false]) => {
                    let chosen = if self.term(condition)?.as_number()? != 0 { if_true } else { if_false };
                    self.term(chosen)?
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(Term { number: sign_extend(term.number, bits), ..term })
    }

    fn change_space(&mut self, from: Const, space: u32) -> Option<Term> {
        let term = self.term(from)?;
        let Some(base) = term.base else { return Some(term) };
        let home = home_space(self.module, base);
        (space == home || space == address_space::GENERIC).then_some(Term { generic: space != home, ..term })
    }

    fn cast(&mut self, op: CastOp, from: Const, bits: u64) -> Option<Term> {
        use CastOp::*;
        let (term, from_bits) = (self.term(from)?, self.width(from));
        let is_pointer = self.space(from).is_some();
        match (op, term.base) {
            (BitCast, _) if bits != from_bits => None,
            // An address that was cut short cannot be made wide again.
            (_, Some(_))
                if bits > from_bits && !is_pointer && from_bits < self.layouts.rules().pointer_bits(0).into() =>
            {
                None
            }
            (Trunc | ZExt | PtrToInt | PtrToAddr | IntToPtr | BitCast, Some(_)) | (SExt, None) => Some(term),
            (Trunc | ZExt | PtrToInt | PtrToAddr | IntToPtr | BitCast, None) => {
                Some(Term::number(zero_extend(term.number, from_bits).cast_signed()))
            }
            _ => None,
        }
    }

    fn binary(&mut self, op: BinaryOp, left: Const, right: Const) -> Option<Term> {
        use BinaryOp::*;
        let (bits, left, right) = (self.width(left), self.term(left)?, self.term(right)?);
        let (a, b) = (left.number, right.number);
        let (unsigned_a, unsigned_b) = (zero_extend(a, bits), zero_extend(b, bits));
        let number = match (op, left.base, right.base) {
            (Add, _, None) => return Some(Term { number: a.wrapping_add(b), ..left }),
            (Add, None, _) => return Some(Term { number: a.wrapping_add(b), ..right }),
            (Sub, _, None) => return Some(Term { number: a.wrapping_sub(b), ..left }),
            (Sub, ..) if (left.base, left.generic) == (right.base, right.generic) => a.wrapping_sub(b),
            (_, Some(_), _) | (_, _, Some(_)) => return None,
            (Mul, ..) => a.wrapping_mul(b),
            (And, ..) => a & b,
            (Or, ..) => a | b,
            (Xor, ..) => a ^ b,
            (Shl, ..) => a.wrapping_shl(b as u32),
            (AShr, ..) => a.wrapping_shr(b as u32),
            (LShr, ..) => unsigned_a.wrapping_shr(b as u32).cast_signed(),
            (SDiv, ..) => a.checked_div(b)?,
            (SRem, ..) => a.checked_rem(b)?,
            (UDiv, ..) => unsigned_a.checked_div(unsigned_b)?.cast_signed(),
            (URem, ..) => unsigned_a.checked_rem(unsigned_b)?.cast_signed(),
            _ => return None,
        };
        Some(Term::number(number))
    }

    fn compare(&mut self, predicate: IntPredicate, left: Const, right: Const) -> Option<bool> {
        Some(compare(predicate, self.term(left)?.as_number()?, self.term(right)?.as_number()?))
    }

    fn element(&mut self, source: Type, base: Const, indices: &[Const]) -> Option<Term> {
        let mut term = self.term(base)?;
        let mut ty = source;
        for (position, &index) in indices.iter().enumerate() {
            let index = self.term(index)?.as_number()?;
            let whole = ty;
            if position > 0 {
                ty = self.cx.member_type(whole, index as u64)?;
            }
            term.number = term.number.wrapping_add(match self.cx.kind(whole) {
                TypeKind::Struct(_) if position > 0 => self.layouts.member_offset(self.cx, whole, index as u64).into(),
                _ => index.wrapping_mul(self.layouts.size(self.cx, ty).into()),
            });
        }
        Some(term)
    }
}
