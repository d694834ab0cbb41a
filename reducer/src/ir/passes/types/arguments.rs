//! The launch's arguments under a change of types.

use warpsmith_diff::element_type;
use warpsmith_ir::{Context, Global, Inst, Op, Type, Value};
use warpsmith_launch::{self as launch, Arg, Buffer, Contents, Element, ElementType};

use super::Change;
use super::constants::convert;
use crate::ir::candidate::Draft;
use crate::ir::ports::buffer_type;

impl Change {
    /// Gives the kernel the same numbers in the new type, where it takes them by value or loads them straight from a
    /// buffer.
    pub(super) fn arguments(self, draft: &mut Draft, kernel: Global) {
        let (Some(launch), Some(body), cx) = (&mut draft.launch, &draft.module.bodies[kernel], &mut draft.module.cx)
        else {
            return;
        };
        for (index, arg) in (0..).zip(&mut launch.args) {
            let accessed = |inst: Inst| match (body[inst].op, &body[inst].operands[..]) {
                (Op::Load { .. }, &[pointer]) if pointer == Value::Param(index) => Some(body[inst].ty),
                (Op::Store { .. }, &[value, pointer]) if pointer == Value::Param(index) => {
                    Some(body.type_of(cx, value))
                }
                _ => None,
            };
            let Some(old) =
                body.all_insts().find_map(accessed).or(body.params.get(index as usize).map(|param| param.ty))
            else {
                continue;
            };
            let new = self.ty(cx, old);
            if new == old {
                continue;
            }
            let bytes = self.convert_bytes(cx, bytes_of(arg), old, new);
            let element = buffer_type(cx, new);
            *arg = match arg {
                Arg::Value(_) => Arg::Value(launch::Value::from_bytes(element, &bytes)),
                Arg::Buffer(_) => Arg::Buffer(Buffer::from_bytes(element, &bytes)),
                Arg::Shared(_) => continue,
            };
        }
    }

    fn convert_bytes(self, cx: &Context, bytes: Vec<u8>, old: Type, new: Type) -> Vec<u8> {
        let [from, to] = [old, new].map(|ty| element_type(cx, cx.scalar_type(ty)));
        let size = |ty: Type, element: Option<ElementType>| {
            element.map_or_else(
                || cx.int_bits(cx.scalar_type(ty)).unwrap_or(128).next_power_of_two() as usize / 8,
                ElementType::size,
            )
        };
        let old_size = size(old, from);
        let new_size = size(new, to);
        let first = if let Change::Length { first, .. } = self { first as usize } else { 0 };
        let lanes = (cx.member_count(new).max(1) as usize).next_power_of_two();
        let lane = |index: usize| {
            let mut lane = bytes.chunks(old_size).nth(first + index).unwrap_or_default().to_vec();
            if let Some((from, to)) = from.zip(to) {
                lane = convert(from.read(&lane), from, to).to_le_bytes().to_vec();
            }
            lane.resize(new_size, 0);
            lane
        };
        (0..lanes).flat_map(lane).collect()
    }
}

/// The start of what an argument holds.
fn bytes_of(arg: &Arg) -> Vec<u8> {
    let (ty, elements) = match arg {
        Arg::Value(value) => (value.ty, &value.elements[..]),
        Arg::Buffer(Buffer { ty, contents: Contents::Elements(elements), .. }) => (*ty, &elements[..]),
        Arg::Buffer(Buffer { contents: Contents::Packed(packed), .. }) => return packed.bytes().to_vec(),
        Arg::Buffer(_) | Arg::Shared(_) => return Vec::new(),
    };
    let bits = |element: &Element| if let Element::Bits(bits) = element { *bits } else { 0 };
    elements.iter().flat_map(|element| bits(element).to_le_bytes().into_iter().take(ty.size())).collect()
}
