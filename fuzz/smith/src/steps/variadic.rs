//! Variadic calls. Sizes are mixed, so that most calls need padding between their arguments.

use warpsmith_ir::{Attributes, Op, Type, Value};

use crate::Feature;
use crate::build::{Smith, Val};
use crate::number::Ty;

/// From this release on clang compiles variadic functions, and `llvm.va_start` has its pointer's type in its name.
const CLANG_SINCE: u32 = 19;

impl Smith<'_> {
    pub(super) fn variadic_call(&mut self) {
        if !self.target.has(30, 60) || self.target.llvm < 16 {
            return self.call();
        }
        // libNVVM has a list of another kind, which only `va_arg` can read.
        let as_clang = self.target.is_for_llc && self.target.llvm >= CLANG_SINCE && self.draw.coin();
        let extras: Vec<Val> = (0..self.draw.between(2, 6))
            .map(|_| {
                let ty = self.extra_type(as_clang);
                self.operand_or_constant(ty)
            })
            .collect();
        let count = self.int(Type::I32, extras.len() as i128);
        self.open_function();
        self.import(count, Attributes::EMPTY);
        self.scope(self.reach, |smith| smith.read_extras(&extras, as_clang));
        self.emit(Op::Ret, Type::VOID, &[]);
        let mut call = self.close_function(Type::VOID, Attributes::EMPTY, true).call;
        call.operands.extend(extras.iter().map(|extra| extra.value));
        self.push(call);
    }

    /// What C passes after its promotions, and at times what only IR can.
    fn extra_type(&mut self, as_clang: bool) -> Ty {
        let only_ir = usize::from(!as_clang);
        let vector = self.weight(Feature::Vectors, only_ir);
        self.draw.weighted(&[
            (6, Ty::I32),
            (3, Ty::I64),
            (3, Ty::F64),
            (only_ir, Ty::F32),
            (vector, Ty::I32.vector(2)),
            (vector, Ty::F32.vector(4)),
        ])
    }

    fn read_extras(&mut self, extras: &[Val], as_clang: bool) {
        let suffix = if self.target.llvm >= CLANG_SINCE { ".p0" } else { "" };
        let mut lists = vec![self.slot(Type::PTR, 8)];
        self.intrinsic(&format!("va_start{suffix}"), Type::VOID, &lists);
        let copied_at = self.draw.below(4 * extras.len());
        for (index, extra) in extras.iter().enumerate() {
            if index == copied_at {
                lists.insert(0, self.slot(Type::PTR, 8));
                self.intrinsic(&format!("va_copy{suffix}"), Type::VOID, &lists);
            }
            let ty = self.ty(extra.ty);
            let value = if as_clang { self.next_by_hand(lists[0], ty) } else { self.emit(Op::VaArg, ty, &lists[..1]) };
            self.keep(extra.moved(value));
        }
        for list in lists {
            self.intrinsic(&format!("va_end{suffix}"), Type::VOID, &[list]);
        }
    }

    /// What clang writes for `va_arg`: the list is a pointer, which is rounded up, read through and moved on.
    fn next_by_hand(&mut self, list: Value, ty: Type) -> Value {
        let (size, address, list_align) = (self.size_of(ty), self.address_type(0), self.align_of(Type::PTR) as u64);
        let cursor = self.load(Type::PTR, list, list_align);
        let (beyond, mask) = (self.offset(cursor, size - 1), self.splat(address, (size as u128).wrapping_neg()));
        let aligned = self.intrinsic(&format!("ptrmask.p0.{address}"), Type::PTR, &[beyond, mask.value]);
        let next = self.offset(aligned, size);
        self.store(next, list, list_align);
        self.load(ty, aligned, size as u64)
    }
}
