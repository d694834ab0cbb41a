//! Kernel parameters of every type, as values and as `byval` copies.

use warpsmith_ir::{AttributeValue, Attributes, Type};
use warpsmith_launch::{Arg, ElementType, Value};

use crate::build::region::{Cell, Region};
use crate::build::shape::{Bundle, Shape};
use crate::build::{Smith, Val, element_type};
use crate::number::recut;

/// A kernel's parameters must fit in 4,096 bytes.
const MOST_PARAMETERS: usize = 20;
const MOST_BYTES: usize = 128;

impl Smith<'_> {
    /// A shape for a new parameter and the constants in it, unless there is no room for one.
    fn parameter(&mut self, aggregate_percent: usize) -> Option<(Shape, Vec<Val>)> {
        let shape = self.some_shape(aggregate_percent);
        if !self.in_kernel() || self.launch.args.len() >= MOST_PARAMETERS || self.size_of(shape.ty) > MOST_BYTES {
            return None;
        }
        let parts = shape.leaves.iter().map(|leaf| self.scattered(leaf.ty)).collect();
        Some((shape, parts))
    }

    /// Writes each leaf into `bytes`, with zeros above an odd width.
    fn lay_out(shape: &Shape, parts: &[Val], bytes: &mut [u8]) {
        for (leaf, part) in shape.leaves.iter().zip(parts) {
            let packed = recut(part.of_thread(0).unwrap_or(&[]), leaf.ty.bits(), 8);
            bytes[leaf.offset..].iter_mut().zip(packed).for_each(|(byte, bits)| *byte = bits as u8);
        }
    }

    pub(super) fn value_parameter(&mut self) {
        let Some((shape, parts)) = self.parameter(20) else { return self.arithmetic() };
        // How the elements of such a vector lie in a parameter is not agreed.
        if parts.iter().any(|part| part.ty.len.is_some() && !part.ty.is_whole_bytes()) {
            return self.arithmetic();
        }
        let mut bytes = vec![0; self.size_of(shape.ty)];
        Self::lay_out(&shape, &parts, &mut bytes);
        let is_leaf = shape.is_leaf();
        let element = if is_leaf { element_type(parts[0].ty) } else { ElementType::U8 };
        self.launch.args.push(Arg::Value(Value::from_bytes(element, &bytes)));
        let is_whole = is_leaf && parts[0].ty.bits().is_power_of_two() && parts[0].ty.is_whole_bytes();
        let attributes = if is_whole { self.extension(parts[0].ty) } else { Attributes::EMPTY };
        let value = self.add_param(shape.ty, attributes);
        self.unbundle(&Bundle { value, shape, parts });
    }

    pub(super) fn byval(&mut self, ty: Type, align: usize) -> Attributes {
        let cx = &mut self.module.cx;
        let attributes = cx.with_attribute(Attributes::EMPTY, "byval", AttributeValue::Type(ty));
        cx.with_attribute(attributes, "align", AttributeValue::Int(align as u64))
    }

    /// Says that a `byval` parameter is never written, so that its address needs no copy.
    pub(super) fn grid_constant(&mut self, attributes: Attributes) -> Attributes {
        let attributes = self.attribute(attributes, "readonly");
        let empty = AttributeValue::Text(self.module.cx.symbol(""));
        self.module.cx.with_attribute(attributes, "nvvm.grid_constant", empty)
    }

    pub(super) fn byval_parameter(&mut self) {
        let Some((shape, parts)) = self.parameter(90).filter(|_| !self.reach.repeats) else { return self.arithmetic() };
        // The copy takes in the padding, so that holds data too.
        let mut bytes: Vec<u8> = (0..self.size_of(shape.ty)).map(|_| self.draw.bits() as u8).collect();
        Self::lay_out(&shape, &parts, &mut bytes);
        self.launch.args.push(Arg::Value(Value::from_bytes(ElementType::U8, &bytes)));
        let align = self.align_of(shape.ty).max(self.draw.pick(&[1, 1, 4, 16]));
        let (mut attributes, writable) = (self.byval(shape.ty, align), self.draw.coin());
        if !writable && self.target.llvm >= 22 && self.target.has(70, 77) && self.draw.percent(30) {
            attributes = self.grid_constant(attributes);
        }
        let pointer = self.add_param(Type::PTR, attributes);
        if parts.iter().all(|part| part.ty.is_whole_bytes()) && self.draw.coin() {
            self.load_leaves(&shape, &parts, pointer, align);
        }
        let cells = bytes.repeat(self.threads).into_iter().map(Cell::Known).collect();
        let handle = self.add_region(Region { home: None, size: bytes.len(), align, writable, cells }, pointer);
        if writable {
            self.write_to(handle);
        }
        self.look_at(handle);
    }
}
