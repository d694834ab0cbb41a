//! The target-independent intrinsics that compute a value from their arguments alone.

use warpsmith_ir::{BinaryOp, Flags, Type};

use super::glue::pairs_up;
use super::lowering::{Lowering, Shape};
use super::term::{Term, Terms};
use crate::builtin::Builtin;

impl<'l> Lowering<'l> {
    /// Whether selection takes `builtin` with a result of the scalar type `ty` as it is.
    pub(super) fn has_builtin(&self, builtin: Builtin, ty: Type) -> bool {
        use Builtin::*;
        match builtin {
            SMin | SMax | UMin | UMax | Abs => matches!(ty, Type::I16 | Type::I32 | Type::I64),
            Ctpop | Ctlz | Cttz | BitReverse => matches!(ty, Type::I32 | Type::I64) && self.target.has(20, 20),
            Fshl | Fshr => ty == Type::I32 && self.target.has(32, 31),
            _ => self.has_float_builtin(builtin, ty),
        }
    }

    pub(super) fn builtin(&'l self, builtin: Builtin, flags: Flags, ty: Type, arguments: &[Term<'l>]) -> Term<'l> {
        let result = self
            .hint(builtin, ty, arguments)
            .or_else(|| self.reduce(builtin, flags, arguments))
            .or_else(|| self.rearrange(builtin, ty, arguments))
            .or_else(|| self.lane_by_lane(builtin, flags, ty, arguments))
            .or_else(|| self.int_builtin(builtin, ty, arguments))
            .or_else(|| self.float_builtin(builtin, flags, ty, arguments));
        result
            .unwrap_or_else(|| self.refuse(ty, format!("PTX has nothing for `llvm.{}` on these types", builtin.name())))
    }

    /// The intrinsics that only tell an optimiser something, or ask it.
    fn hint(&'l self, builtin: Builtin, ty: Type, arguments: &[Term<'l>]) -> Option<Term<'l>> {
        use Builtin::*;
        Some(match (builtin, arguments) {
            (Expect | Annotation | PtrAnnotation | LaunderInvariantGroup | StripInvariantGroup, &[first, ..]) => first,
            (SsaCopy | ThreadLocalAddress, &[first]) => first,
            // Selection fuses nothing across a `freeze`.
            (ArithmeticFence, [_]) => self.apply(warpsmith_ir::Op::Freeze, Flags::empty(), ty, arguments),
            (InvariantStart | IsConstant, _) => self.zero(ty),
            (ObjectSize, &[_, is_minimum, ..]) => (!is_minimum).sext(ty),
            (GetRounding | FltRounds | AllowRuntimeCheck | AllowUbsanCheck | WidenableCondition, _) => self.int(ty, 1),
            (ReturnAddress | FrameAddress, _) => self.zero(ty),
            _ => return None,
        })
    }

    /// Any intrinsic on vectors that works on each lane apart.
    fn lane_by_lane(&'l self, builtin: Builtin, flags: Flags, ty: Type, arguments: &[Term<'l>]) -> Option<Term<'l>> {
        use Builtin::*;
        let first = *arguments.first()?;
        let Shape::Vector(element, _) = first.shape() else { return None };
        let has_pairs = matches!(builtin, Fma | FMulAdd | MinNum | MaxNum | Minimum | Maximum);
        if has_pairs && pairs_up(element) && self.has_float_builtin(builtin, element) {
            return Some(self.map_pairs(arguments, |pairs| self.emit_builtin(builtin, flags, pairs)));
        }
        if self.shape(ty) != Shape::Aggregate {
            return Some(
                self.map_lanes(ty, arguments, |lane, arguments| self.builtin(builtin, flags, lane, arguments)),
            );
        }
        // A struct of vectors is computed as a vector of structs.
        let vectors = self.member_types(ty);
        let scalars: Vec<Type> = vectors.iter().map(|&vector| self.cx().scalar_type(vector)).collect();
        let row = self.cx_mut().struct_type(&scalars, false);
        let rows = (0..first.len()).map(|index| {
            self.builtin(
                builtin,
                flags,
                row,
                &arguments.iter().map(|argument| argument.lane(index)).collect::<Terms<'l>>(),
            )
        });
        let rows: Terms<'l> = rows.collect();
        let columns = vectors
            .iter()
            .enumerate()
            .map(|(index, &vector)| self.join(vector, rows.iter().map(|row| row.part(index))));
        Some(self.join(ty, columns))
    }

    fn int_builtin(&'l self, builtin: Builtin, ty: Type, arguments: &[Term<'l>]) -> Option<Term<'l>> {
        use BinaryOp::{Add, Mul, SDiv, Shl, Sub};
        use Builtin::*;
        Some(match (builtin, arguments) {
            (SMin | SMax | UMin | UMax, &[left, right]) => left.extreme(builtin, right),
            (Abs, [value, ..]) => value.abs(),
            (Ctpop, [value]) => value.count_ones().zext(ty),
            (Ctlz, [value, ..]) => value.leading_zeros().zext(ty),
            (Cttz, [value, ..]) => value.trailing_zeros().zext(ty),
            (BitReverse | Bswap, [value]) => value.reversed(builtin == Bswap),
            (Fshl | Fshr, &[high, low, amount]) => high.funnel(builtin, low, amount),
            (Clmul, &[left, right]) => left.carryless_product(right),
            (SCmp | UCmp, &[left, right]) => left.three_way(builtin == SCmp, right, ty),
            (PtrMask, &[pointer, mask]) => self.pointer_mask(pointer, mask),
            (SAddOverflow | UAddOverflow, &[left, right]) => {
                self.join(ty, left.overflowing(Add, builtin == SAddOverflow, right))
            }
            (SSubOverflow | USubOverflow, &[left, right]) => {
                self.join(ty, left.overflowing(Sub, builtin == SSubOverflow, right))
            }
            (SMulOverflow | UMulOverflow, &[left, right]) => {
                self.join(ty, left.overflowing(Mul, builtin == SMulOverflow, right))
            }
            (SAddSat | UAddSat, &[left, right]) => left.saturating(Add, builtin == SAddSat, right),
            (SSubSat | USubSat, &[left, right]) => left.saturating(Sub, builtin == SSubSat, right),
            (SShlSat | UShlSat, &[left, right]) => left.saturating(Shl, builtin == SShlSat, right),
            (
                SMulFix | UMulFix | SDivFix | UDivFix | SMulFixSat | UMulFixSat | SDivFixSat | UDivFixSat,
                &[left, right, scale],
            ) => {
                let signed = matches!(builtin, SMulFix | SDivFix | SMulFixSat | SDivFixSat);
                let op = if matches!(builtin, SMulFix | UMulFix | SMulFixSat | UMulFixSat) { Mul } else { SDiv };
                let exact = left.fixed_point(op, signed, right, scale.as_index() as u32);
                if matches!(builtin, SMulFix | UMulFix | SDivFix | UDivFix) {
                    exact.zext(ty)
                } else {
                    exact.clamped_to(ty, signed)
                }
            }
            _ => return None,
        })
    }
}
