//! Structs and arrays as values: put together, chosen, stored, loaded and taken apart.

use warpsmith_ir::{Flags, Op, Type, Value};

use crate::build::Smith;
use crate::build::shape::Bundle;
use crate::number::Ty;

impl Smith<'_> {
    pub(super) fn aggregate(&mut self) {
        let shape = self.some_shape(100);
        let mut bundle = self.bundle(&shape);
        match self.draw.below(5) {
            0 if shape.leaves.len() <= 3 => {
                let (other, condition) = (self.bundle(&shape), self.condition(Ty::I1));
                let value = self.choose(condition.value, [bundle.value, other.value]);
                let parts =
                    bundle.parts.iter().zip(&other.parts).map(|(a, b)| self.selected(value, &condition, [a, b]));
                bundle = Bundle { value, parts: parts.collect(), shape };
            }
            1 => bundle.value = self.emit(Op::Freeze, shape.ty, &[bundle.value]),
            _ => return self.through_slot(bundle),
        }
        self.unbundle(&bundle);
    }

    /// Stores a value of any type in a stack slot, and loads it again.
    pub(super) fn spill(&mut self) {
        let ty = self.any_type();
        let shape = self.leaf_shape(ty);
        let bundle = self.bundle(&shape);
        self.through_slot(bundle);
    }

    fn through_slot(&mut self, mut bundle: Bundle) {
        let ty = bundle.shape.ty;
        let align = if self.draw.percent(20) { 1 } else { self.align_of(ty) };
        let slot = self.slot(ty, align as u64);
        let has_lifetime = self.draw.percent(30);
        if has_lifetime {
            self.lifetime("start", slot, ty);
        }
        let store = self.store(bundle.value, slot, align as u64);
        // Without this the store would only be forwarded to the load.
        let flags = if self.draw.percent(60) { Flags::VOLATILE } else { Flags::empty() };
        self.flag(store, flags);
        if self.draw.coin() {
            self.load_leaves(&bundle.shape, &bundle.parts, slot, align);
        } else {
            bundle.value = self.load(ty, slot, align as u64);
            self.flag(bundle.value, flags);
            self.unbundle(&bundle);
        }
        if has_lifetime {
            self.lifetime("end", slot, ty);
        }
    }

    fn lifetime(&mut self, edge: &str, slot: Value, ty: Type) {
        let size = self.int(Type::I64, self.size_of(ty) as i128);
        let arguments = if self.target.llvm >= 22 { &[slot][..] } else { &[size, slot] };
        self.intrinsic(&format!("lifetime.{edge}.p0"), Type::VOID, arguments);
    }
}
