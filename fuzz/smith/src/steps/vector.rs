//! Elements of vectors: taking, putting, shuffling and reducing them.

use warpsmith_ir::{BinaryOp, ConstKind, Op, Type};

use super::bits::INTRINSICS;
use crate::build::{Smith, Val};
use crate::number::{Ty, int};

pub(super) const REDUCTIONS: [&str; 13] =
    ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax", "fadd", "fmul", "fminimum", "fmaximum"];

/// What the integer reduction `name` gives; `None` for a float one.
pub(super) fn reduced(name: &str, bits: u32, mut elements: impl Iterator<Item = u128>) -> Option<u128> {
    let first = elements.next().filter(|_| !name.starts_with('f'))?;
    elements.try_fold(first, |a, b| match BinaryOp::from_name(name) {
        Some(op) => int::binary(op, bits, a, b),
        None => (INTRINSICS.iter().find(|intrinsic| intrinsic.name == name)?.compute)(bits, [a, b, 0]),
    })
}

impl Smith<'_> {
    fn vector_type(&mut self) -> Ty {
        let ty = self.any_type();
        if ty.len.is_some() { ty } else { self.vector_of(ty) }
    }

    fn lane_index(&mut self, vector: Ty) -> Val {
        let ty = Ty::int(self.draw.pick(&[32, 32, 32, 64, 8]));
        if self.draw.percent(65) {
            return self.constant_with(ty, &|draw| draw.below(vector.lanes()) as u128);
        }
        self.input_with(ty, &mut |draw, _| draw.below(vector.lanes()) as u128)
    }

    fn element_at(&mut self, vector: &Val, index: &Val) -> Val {
        let (element, ty) = (vector.ty.element(), self.ty(vector.ty.element()));
        let value = self.emit(Op::ExtractElement, ty, &[vector.value, index.value]);
        let known = self
            .tabulate(element, &mut |thread, _| Some(vector.of_thread(thread)?[index.of_thread(thread)?[0] as usize]));
        Self::gathered(value, element, known, &[vector])
    }

    fn with_element_at(&mut self, vector: &Val, element: &Val, index: &Val) -> Val {
        let ty = self.ty(vector.ty);
        let value = self.emit(Op::InsertElement, ty, &[vector.value, element.value, index.value]);
        let known = self.tabulate(vector.ty, &mut |thread, lane| {
            let is_new = index.of_thread(thread)?[0] == lane as u128;
            Some(if is_new { element.of_thread(thread)?[0] } else { vector.of_thread(thread)?[lane] })
        });
        Self::gathered(value, vector.ty, known, &[vector, element])
    }

    pub(super) fn extract(&mut self) {
        let ty = self.vector_type();
        let vector = self.operand(ty);
        let takes_all = ty.lanes() <= 4 && self.draw.percent(35);
        for lane in 0..if takes_all { ty.lanes() } else { 1 } {
            let index = if takes_all { self.splat(Ty::I32, lane as u128) } else { self.lane_index(ty) };
            let element = self.element_at(&vector, &index);
            self.keep_widened(element);
        }
    }

    pub(super) fn insert(&mut self) {
        let ty = self.vector_type();
        let result = if ty.lanes() <= 4 && self.draw.percent(45) {
            let blank = self.blank(ty);
            self.fill(blank, 0..ty.lanes())
        } else {
            let (vector, element) = (self.operand_or_constant(ty), self.operand_or_constant(ty.element()));
            let index = self.lane_index(ty);
            self.with_element_at(&vector, &element, &index)
        };
        self.keep(result);
    }

    /// Poison, which passes for zeros until each element is replaced.
    fn blank(&mut self, ty: Ty) -> Val {
        let (zeros, interned) = (self.splat(ty, 0), self.ty(ty));
        zeros.moved(self.module.cx.poison(interned).into())
    }

    fn fill(&mut self, vector: Val, lanes: impl Iterator<Item = usize>) -> Val {
        lanes.fold(vector, |vector, lane| {
            let (element, index) = (self.operand_or_constant(vector.ty.element()), self.splat(Ty::I32, lane as u128));
            self.with_element_at(&vector, &element, &index)
        })
    }

    pub(super) fn shuffle(&mut self) {
        let from = self.vector_type();
        let to = if self.draw.percent(65) { from } else { self.vector_of(from.element()) };
        let (left, has_two) = (self.operand(from), self.draw.percent(65));
        let right = if has_two { self.operand_or_constant(from) } else { self.blank(from) };
        let (sources, start) = (from.lanes() << usize::from(has_two), self.draw.below(2 * from.lanes()));
        let stride = self.draw.pick(&[Some(0), Some(1), Some(2), Some(sources - 1), None, None, None]);
        let mut picks: Vec<Option<usize>> = (0..to.lanes())
            .map(|lane| {
                Some(stride.map_or_else(|| self.draw.below(sources), |stride| (start + lane * stride) % sources))
            })
            .collect();
        if self.draw.percent(25) {
            picks[self.draw.below(to.lanes())] = None;
        }
        let (mask_type, ty, cx) = (self.ty(to.of(Ty::I32)), self.ty(to), &mut self.module.cx);
        let mask = picks
            .iter()
            .map(|pick| if let Some(pick) = *pick { cx.int(Type::I32, pick as i128) } else { cx.undef(Type::I32) })
            .collect();
        let mask = cx.intern_const(mask_type, ConstKind::Aggregate(mask)).into();
        let value = self.emit(Op::ShuffleVector, ty, &[left.value, right.value, mask]);
        let known = self.tabulate(to, &mut |thread, lane| {
            let pick = picks[lane].unwrap_or(0);
            Some([&left, &right][pick / from.lanes()].of_thread(thread)?[pick % from.lanes()])
        });
        let shuffled = Self::gathered(value, to, known, &[&left, &right]);
        let result = self.fill(shuffled, (0..to.lanes()).filter(|&lane| picks[lane].is_none()));
        self.keep(result);
    }

    pub(super) fn reduce(&mut self) {
        let ty = self.vector_type();
        let (element, newest) = (ty.element(), self.target.llvm >= 17);
        let fits = |name: &&str| name.starts_with('f') == ty.is_float() && (newest || !name.ends_with("imum"));
        let name = self.draw.pick_where(&REDUCTIONS, fits).unwrap_or(REDUCTIONS[0]);
        let vector = self.operand(ty);
        let start = matches!(name, "fadd" | "fmul").then(|| self.operand_or_constant(element).value);
        let (arguments, result): (Vec<_>, _) = (start.into_iter().chain([vector.value]).collect(), self.ty(element));
        let value = self.intrinsic(&format!("vector.reduce.{name}.{ty}"), result, &arguments);
        let known = self
            .tabulate(element, &mut |thread, _| reduced(name, ty.bits(), vector.of_thread(thread)?.iter().copied()));
        let result = self.computed(value, element, known, &[&vector]);
        self.keep(result);
    }
}
