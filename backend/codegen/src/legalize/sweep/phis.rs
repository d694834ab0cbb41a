//! Phis. One of a type that is not legal becomes one for each register, and gets its edges when all blocks are done.

use rustc_hash::FxHashMap;
use warpsmith_ir::{Block, Inst, Type, Value};

use super::{Sweep, is_expression};
use crate::legalize::lowering::Shape;
use crate::legalize::term::Terms;

impl<'l> Sweep<'l> {
    pub(super) fn open_phis(&mut self, phis: &[Inst]) {
        let (lowering, first_split) = (self.lowering, self.split_phis.len());
        for &phi in phis {
            let is_legal = {
                let (cx, data) = (lowering.cx(), &lowering.body()[phi]);
                Shape::of(&cx, data.ty) == Shape::Register
                    && !data.operands.iter().any(|&operand| is_expression(&cx, operand))
            };
            if is_legal {
                lowering.body_mut()[lowering.block.get()].insts.push(phi);
                self.phis.push(phi);
                continue;
            }
            let data = lowering.body()[phi].clone();
            lowering.origin.set((data.place, data.debug_location));
            if self.fits(&data) {
                self.split_phis.push((phi, lowering.open_phis(data.ty)));
            }
        }
        for (phi, registers) in &self.split_phis[first_split..] {
            self.homes[*phi] = Some(lowering.carried(lowering.type_of((*phi).into()), registers).home);
        }
    }

    /// The piece of `block` that holds its terminator.
    fn end_of(&self, block: Block) -> Block {
        self.pieces.get(&block).map_or(block, |range| self.lowering.new_blocks.borrow()[range.end - 1])
    }

    pub(super) fn connect_phis(&mut self) {
        let lowering = self.lowering;
        if lowering.error.borrow().is_some() {
            return;
        }
        // Several edges from one block must bring the very same registers.
        let mut brought = FxHashMap::<(Block, Value), Terms<'l>>::default();
        for (phi, registers) in &self.split_phis {
            let data = lowering.body()[*phi].clone();
            lowering.origin.set((data.place, data.debug_location));
            for (from, value) in data.incoming() {
                let end = self.end_of(from);
                let incoming = brought.entry((from, value)).or_insert_with(|| {
                    let terminator = lowering.body_mut()[end].insts.pop();
                    lowering.block.set(end);
                    let incoming = self.term(value).registers();
                    if lowering.block.get() != end {
                        lowering.refuse(Type::VOID, "a constant expression in a phi is too complex".to_owned());
                    }
                    lowering.body_mut()[end].insts.extend(terminator);
                    incoming
                });
                lowering.add_edge(registers, end, incoming);
            }
        }
        let mut body = lowering.body_mut();
        for &phi in &self.phis {
            self.rename_operands(phi, &mut body[phi]);
            if !self.pieces.is_empty() {
                body[phi].blocks.iter_mut().for_each(|block| *block = self.end_of(*block));
            }
        }
    }
}
