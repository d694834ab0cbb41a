//! Decodes `wmma` (ISA 9.7.14.4).

use warpsmith_machine::FragmentRole;
use warpsmith_ptx::Operand;
use warpsmith_ptx::isa::Shape;

use super::fragment::Layout;
use super::matrix::ROW_MAJOR;
use super::opcode::Inst;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{Format, Ty};
use crate::matrix::{Element, Packing};
use crate::operands::Role;
use crate::tensor::{Fragment, FragmentMove, RegisterMma, Tensor};

const HALF: Element = Element::Float(Format::F16);
/// A fragment of halves for A or B has so many registers in every shape. Some elements are there twice.
const REGISTERS_OF_HALVES: usize = 8;

/// The lines of a matrix, and their length.
fn extent([rows, columns, depth]: [usize; 3], role: FragmentRole) -> [usize; 2] {
    match role {
        FragmentRole::Left { .. } => [rows, depth],
        FragmentRole::Right { .. } => [columns, depth],
        FragmentRole::Accumulator => [rows, columns],
    }
}

impl Decoder<'_> {
    pub(super) fn wmma(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        inst.require(&[("sync", ())])?;
        inst.has("aligned");
        let Shape { m, n, k: Some(k) } = inst.shape()? else { return Err(Refusal::Form) };
        let shape = [m, n, k].map(usize::from);
        if !matches!(shape, [16, 16, 16 | 8] | [8, 32, 16] | [32, 8, 16] | [8, 8, 4 | 32 | 128]) {
            return Err(Refusal::Form);
        }
        let action = match inst.choose(&[("load", Role::Result), ("store", Role::Data)]) {
            Some(role) => Tensor::Fragment(self.fragment_move(inst, shape, role)?),
            None => Tensor::InRegisters(self.opaque_product(inst, shape)?),
        };
        self.push_tensor(action)
    }

    fn opaque_fragment(
        &mut self,
        (operand, usage): (Operand, Role),
        shape: [usize; 3],
        role: FragmentRole,
        element: Element,
    ) -> Decoded<Fragment> {
        let registers = if element == HALF && role != FragmentRole::Accumulator { REGISTERS_OF_HALVES } else { 0 };
        self.fragment(operand, usage, Layout::Opaque { role, registers }, Packing::dense(element), extent(shape, role))
    }

    fn fragment_move(&mut self, inst: &mut Inst<'_>, shape: [usize; 3], usage: Role) -> Decoded<FragmentMove> {
        let is_row_major = inst.require(&ROW_MAJOR)?;
        let (role, is_along_lines) = inst.require(&[
            ("a", (FragmentRole::Left { is_along_lines: is_row_major }, is_row_major)),
            ("b", (FragmentRole::Right { is_along_lines: !is_row_major }, !is_row_major)),
            ("c", (FragmentRole::Accumulator, is_row_major)),
            ("d", (FragmentRole::Accumulator, is_row_major)),
        ])?;
        let element = inst.element()?;
        let [lines, length] = extent(shape, role);
        let &[first, second, ref stride @ ..] = inst.operands else { return Err(Refusal::Form) };
        if element.bits() < 8 && !is_along_lines {
            return Err(Refusal::Form);
        }
        let is_store = usage == Role::Data;
        let (place, values) = if is_store { (first, second) } else { (second, first) };
        let packed = Operand::Int(if is_along_lines { length } else { lines } as i64);
        Ok(FragmentMove {
            is_store,
            role,
            bits: element.bits(),
            lines,
            length,
            is_along_lines,
            start: self.address(place, inst.space())?,
            stride: self.source(stride.first().copied().unwrap_or(packed), Ty::U32)?,
            values: self.opaque_fragment((values, usage), shape, role, element)?.registers,
        })
    }

    fn opaque_product(&mut self, inst: &mut Inst<'_>, shape: [usize; 3]) -> Decoded<RegisterMma> {
        inst.require(&[("mma", ())])?;
        let left = FragmentRole::Left { is_along_lines: inst.require(&ROW_MAJOR)? };
        let right = FragmentRole::Right { is_along_lines: !inst.require(&ROW_MAJOR)? };
        // With halves for A and B, only the types of D and C are named.
        let [d, a, b, c] = match [inst.element()?, inst.element()?] {
            [d, a] if let Ok(b) = inst.element() => [d, a, b, inst.element()?],
            [d, c] => [d, HALF, HALF, c],
        };
        let summation = inst.summation(d)?;
        let [result, of_left, of_right, addend] = inst.exactly()?;
        let fragments = [
            self.opaque_fragment((result, Role::Result), shape, FragmentRole::Accumulator, d)?,
            self.opaque_fragment((of_left, Role::Data), shape, left, a)?,
            self.opaque_fragment((of_right, Role::Data), shape, right, b)?,
            self.opaque_fragment((addend, Role::Data), shape, FragmentRole::Accumulator, c)?,
        ];
        Ok(RegisterMma { shape, count: 1, summation, fragments, metadata: None, scales: None })
    }
}
