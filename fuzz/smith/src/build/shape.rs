//! Structs and arrays, as trees with a number or a vector at each leaf.

use warpsmith_ir::{Op, Type, Value};

use super::region::Cell;
use super::spot::align_at;
use super::{Smith, Val};
use crate::Feature;
use crate::number::{Ty, to_bytes};

#[derive(Clone)]
pub(crate) struct Shape {
    pub(crate) ty: Type,
    pub(crate) leaves: Vec<Leaf>,
}

impl Shape {
    /// Whether it is a number or a vector, and no aggregate.
    pub(crate) fn is_leaf(&self) -> bool {
        self.leaves[0].path.is_empty()
    }
}

#[derive(Clone)]
pub(crate) struct Leaf {
    pub(crate) ty: Ty,
    /// The indices that lead to it; none where the shape is only this leaf.
    pub(crate) path: Vec<u32>,
    pub(crate) offset: usize,
}

/// A value of some shape, and what went into each leaf.
pub(crate) struct Bundle {
    pub(crate) value: Value,
    pub(crate) shape: Shape,
    pub(crate) parts: Vec<Val>,
}

const MOST_LEAVES: usize = 7;

impl Smith<'_> {
    /// A leaf alone, or with this chance a struct or array.
    pub(crate) fn some_shape(&mut self, aggregate_percent: usize) -> Shape {
        let depth = if self.draw.percent(aggregate_percent) { self.draw.pick(&[1, 1, 2]) } else { 0 };
        loop {
            let shape = self.shape_of_depth(depth);
            if (1..=MOST_LEAVES).contains(&shape.leaves.len()) {
                return shape;
            }
        }
    }

    pub(crate) fn leaf_shape(&mut self, ty: Ty) -> Shape {
        Shape { ty: self.ty(ty), leaves: vec![Leaf { ty, path: Vec::new(), offset: 0 }] }
    }

    pub(crate) fn array_shape(&mut self, element: Ty) -> Shape {
        let (element, count) = (self.leaf_shape(element), self.draw.between(5, 20) as usize);
        let ty = self.module.cx.array_type(element.ty, count as u64);
        self.join(ty, &vec![element; count])
    }

    fn shape_of_depth(&mut self, depth: usize) -> Shape {
        if depth == 0 {
            let is_quad = self.has(Feature::WideIntegers) && self.draw.percent(7);
            let ty = if is_quad { Ty::F128 } else { self.fresh_type() };
            return self.leaf_shape(ty);
        }
        let count = self.draw.weighted(&[(8, 2), (7, 3), (3, 4), (2, 1), (1, 0)]);
        let member = |smith: &mut Self| {
            let depth = smith.draw.below(depth);
            smith.shape_of_depth(depth)
        };
        if self.draw.percent(30) {
            let element = member(self);
            let ty = self.module.cx.array_type(element.ty, count as u64);
            return self.join(ty, &vec![element; count]);
        }
        let members: Vec<Shape> = (0..count).map(|_| member(self)).collect();
        let fields: Vec<Type> = members.iter().map(|member| member.ty).collect();
        let ty = self.module.cx.struct_type(&fields, self.draw.percent(18));
        self.join(ty, &members)
    }

    fn join(&self, ty: Type, members: &[Shape]) -> Shape {
        let leaves = members.iter().zip(0..).flat_map(|(member, index)| {
            let start = self.layouts.member_offset(&self.module.cx, ty, index.into()) as usize;
            member.leaves.iter().map(move |leaf| Leaf {
                ty: leaf.ty,
                path: [&[index], &leaf.path[..]].concat(),
                offset: start + leaf.offset,
            })
        });
        Shape { ty, leaves: leaves.collect() }
    }

    pub(crate) fn size_of(&self, ty: Type) -> usize {
        self.layouts.size(&self.module.cx, ty) as usize
    }

    pub(crate) fn align_of(&self, ty: Type) -> usize {
        self.layouts.align(&self.module.cx, ty).bytes() as usize
    }

    /// The bytes of a shape whose leaves are the same in each thread.
    pub(crate) fn image(&self, shape: &Shape, parts: &[Val]) -> Vec<Cell> {
        let mut cells = vec![Cell::Unusable; self.size_of(shape.ty)];
        for (leaf, part) in shape.leaves.iter().zip(parts).filter(|(leaf, _)| leaf.ty.is_whole_bytes()) {
            let bytes = to_bytes(leaf.ty, part.of_thread(0).unwrap_or(&[]));
            cells[leaf.offset..].iter_mut().zip(bytes).for_each(|(cell, byte)| *cell = Cell::Known(byte));
        }
        cells
    }

    pub(crate) fn path_operands(&mut self, first: &[Value], path: &[u32]) -> Vec<Value> {
        first.iter().copied().chain(path.iter().map(|&index| self.int(Type::I32, index.into()))).collect()
    }

    /// A value of this shape, put together from operands.
    pub(crate) fn bundle(&mut self, shape: &Shape) -> Bundle {
        let cx = &mut self.module.cx;
        let mut value = self.draw.pick(&[cx.poison(shape.ty), cx.undef(shape.ty), cx.zero(shape.ty)]).into();
        let mut parts = Vec::new();
        for leaf in &shape.leaves {
            let part =
                if self.draw.percent(15) { self.constant_where(leaf.ty, &|_| true) } else { self.operand(leaf.ty) };
            let operands = self.path_operands(&[value, part.value], &leaf.path);
            value = if leaf.path.is_empty() { part.value } else { self.emit(Op::InsertValue, shape.ty, &operands) };
            parts.push(part);
        }
        Bundle { value, shape: shape.clone(), parts }
    }

    /// Offers each leaf to later steps.
    pub(crate) fn unbundle(&mut self, bundle: &Bundle) {
        for (leaf, part) in bundle.shape.leaves.iter().zip(&bundle.parts) {
            let (operands, ty) = (self.path_operands(&[bundle.value], &leaf.path), self.ty(leaf.ty));
            let value = if leaf.path.is_empty() { bundle.value } else { self.emit(Op::ExtractValue, ty, &operands) };
            self.keep_widened(part.moved(value));
        }
    }

    pub(crate) fn pair_type(&mut self, first: Ty, second: Ty) -> Type {
        let fields = [self.ty(first), self.ty(second)];
        self.module.cx.struct_type(&fields, false)
    }

    /// Offers one or both members of a pair to later steps.
    pub(crate) fn keep_pair(&mut self, pair: Value, parts: [Val; 2]) {
        let dropped = self.draw.below(8) as u32;
        for (part, index) in parts.iter().zip(0..).filter(|&(_, index)| index != dropped) {
            let (operands, ty) = (self.path_operands(&[pair], &[index]), self.ty(part.ty));
            let value = self.emit(Op::ExtractValue, ty, &operands);
            self.keep(part.moved(value));
        }
    }

    /// The address of a leaf in memory.
    pub(crate) fn leaf_address(&mut self, shape: &Shape, leaf: &Leaf, pointer: Value) -> Value {
        if leaf.path.is_empty() || self.draw.coin() {
            return self.offset(pointer, leaf.offset);
        }
        let zero = self.int(Type::I32, 0);
        let operands = self.path_operands(&[pointer, zero], &leaf.path);
        self.emit(Op::GetElementPtr { source: shape.ty }, self.type_of(pointer), &operands)
    }

    /// Loads each leaf by itself, and offers it to later steps.
    pub(crate) fn load_leaves(&mut self, shape: &Shape, parts: &[Val], pointer: Value, align: usize) {
        for (leaf, part) in shape.leaves.iter().zip(parts) {
            let (address, ty) = (self.leaf_address(shape, leaf, pointer), self.ty(leaf.ty));
            let value = self.load(ty, address, align_at(align, leaf.offset));
            self.keep_widened(part.moved(value));
        }
    }
}
