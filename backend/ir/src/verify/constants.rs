//! The rules of constants.

use smallvec::SmallVec;

use super::{Checked, Verifier, fault, require};
use crate::{Const, ConstKind, Global, Symbol, Type, TypeKind, Value};

impl Verifier<'_> {
    pub(super) fn constant(&mut self, constant: Const) -> Checked {
        if !self.constants[constant] {
            self.new_constant(constant)?;
            self.constants[constant] = true;
        }
        Ok(())
    }

    fn block_address(&mut self, function: Global, block: Symbol) -> Checked {
        let names = self.addressable.entry(function).or_insert_with(|| {
            let bodies = self.module.bodies[function].iter();
            bodies.flat_map(|body| body.order.iter().skip(1).map(|&block| body[block].name)).collect()
        });
        require(block != Symbol::EMPTY && names.contains(&block), "a block address must name a block after the entry")
    }

    fn new_constant(&mut self, constant: Const) -> Checked {
        let (cx, data) = (self.cx, self.cx.constant(constant));
        let ty = data.ty;
        data.kind.operands().iter().try_for_each(|&operand| self.constant(operand))?;
        let bits = cx.int_bits(ty).map_or(0, u64::from);
        let fits = match &data.kind {
            ConstKind::Int(value) => (1..=128).contains(&bits) && u64::from(128 - value.leading_zeros()) <= bits,
            ConstKind::WideInt(value) => bits > 128 && value.bits() <= bits,
            ConstKind::Float(value) => cx.float_kind(ty).is_some_and(|kind| 128 - value.leading_zeros() <= kind.bits()),
            ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => {
                !matches!(cx.kind(ty), TypeKind::Void | TypeKind::Label | TypeKind::Metadata | TypeKind::Function(_))
            }
            ConstKind::Aggregate(members) => {
                let fits = |(index, &member): (u64, &Const)| {
                    cx.member_type(ty, index).is_some_and(|wanted| cx.same_type(cx.constant(member).ty, wanted))
                };
                let has_members = cx.is_aggregate(ty) || cx.as_vector(ty).is_some();
                has_members && members.len() as u64 == cx.member_count(ty) && (0..).zip(members).all(fits)
            }
            ConstKind::Bytes(bytes) => *cx.kind(ty) == TypeKind::Array { element: Type::I8, len: bytes.len() as u64 },
            ConstKind::Splat(element) => {
                cx.as_vector(ty).is_some_and(|(wanted, _)| cx.same_type(cx.constant(*element).ty, wanted))
            }
            ConstKind::Global(global) => {
                self.expect_addressable(*global)?;
                cx.same_type(ty, self.module.globals[*global].pointer_type)
            }
            ConstKind::Expr { op, flags, operands } => {
                let values: SmallVec<[Value; 4]> = operands.iter().map(|&operand| operand.into()).collect();
                let types: SmallVec<[Type; 4]> = operands.iter().map(|&operand| cx.constant(operand).ty).collect();
                return self.flags(*op, ty, *flags).and(self.operation(*op, ty, &values, &types));
            }
            ConstKind::BlockAddress { function, block } => return self.block_address(*function, *block),
            ConstKind::Wrapped { .. } => true,
            ConstKind::InlineAsm(_) => return fault("inline assembly can only be called"),
        };
        if fits { Ok(()) } else { fault(format!("a constant does not fit its type `{}`", cx.type_summary(ty))) }
    }
}
