//! Loops and branches inside an expansion. They are in line, since the oldest targets have no calls.

use smallvec::SmallVec;
use warpsmith_ir::{Block, BlockData, Flags, Inst, InstData, Op, Type, Value};

use super::lowering::Lowering;
use super::term::Term;

/// The phis that carry one term, one for each of its registers.
pub(super) type Phis = SmallVec<[Inst; 4]>;

impl<'l> Lowering<'l> {
    fn new_block(&self) -> Block {
        self.body_mut().blocks.push(BlockData::default())
    }

    /// Ends the current block with a branch to `targets`, and goes on in `next`.
    fn branch(&self, condition: Option<Value>, targets: &[Block], next: Block) -> Inst {
        let op = if condition.is_some() { Op::CondBr } else { Op::Br };
        let branch = self.push(InstData::new(op, Type::VOID, condition.as_slice()).with_blocks(targets));
        self.new_blocks.borrow_mut().push(next);
        self.block.set(next);
        branch
    }

    /// Appends phis with no edges for a value of `ty`.
    pub(super) fn open_phis(&self, ty: Type) -> Phis {
        self.register_types(ty).into_iter().map(|register| self.push(InstData::new(Op::Phi, register, &[]))).collect()
    }

    /// The value of `ty` that `phis` carry. This may append code, so it comes after all of a block's phis.
    pub(super) fn carried(&'l self, ty: Type, phis: &[Inst]) -> Term<'l> {
        self.assemble(ty, &mut phis.iter().map(|&phi| phi.into()))
    }

    pub(super) fn add_edge(&self, phis: &[Inst], from: Block, registers: &[Term<'l>]) {
        let mut body = self.body_mut();
        for (&phi, register) in phis.iter().zip(registers) {
            body[phi].blocks.push(from);
            body[phi].operands.push(register.value());
        }
    }

    /// Runs `step` once, and again for as long as it asks to. Gives the last state that it returned.
    pub(super) fn repeat<const N: usize>(
        &'l self,
        start: [Term<'l>; N],
        step: impl FnOnce([Term<'l>; N]) -> ([Term<'l>; N], Term<'l>),
    ) -> [Term<'l>; N] {
        self.repeat_with(Flags::empty(), start, step)
    }

    /// As [`Lowering::repeat`], with `flags` on the branch that closes the loop.
    pub(super) fn repeat_with<const N: usize>(
        &'l self,
        flags: Flags,
        start: [Term<'l>; N],
        step: impl FnOnce([Term<'l>; N]) -> ([Term<'l>; N], Term<'l>),
    ) -> [Term<'l>; N] {
        let entering = start.map(Term::registers);
        let (before, head, after) = (self.block.get(), self.new_block(), self.new_block());
        self.branch(None, &[head], head);
        let phis = start.map(|term| self.open_phis(term.ty));
        let (next, again) = step(std::array::from_fn(|index| self.carried(start[index].ty, &phis[index])));
        for index in 0..N {
            self.add_edge(&phis[index], before, &entering[index]);
            self.add_edge(&phis[index], self.block.get(), &next[index].registers());
        }
        let branch = self.branch(Some(again.value()), &[head, after], after);
        self.body_mut()[branch].flags = flags;
        next
    }

    /// What `then` gives where `condition` holds, and `otherwise` elsewhere, with `then` not run.
    pub(super) fn when(
        &'l self,
        condition: Term<'l>,
        otherwise: Term<'l>,
        then: impl FnOnce() -> Term<'l>,
    ) -> Term<'l> {
        if let Some(known) = condition.as_constant() {
            return if known == 1 { then() } else { otherwise };
        }
        let skipping = otherwise.registers();
        let (before, taken, after) = (self.block.get(), self.new_block(), self.new_block());
        self.branch(Some(condition.value()), &[taken, after], taken);
        let result = then().registers();
        let last = self.block.get();
        self.branch(None, &[after], after);
        let phis = self.open_phis(otherwise.ty);
        self.add_edge(&phis, before, &skipping);
        self.add_edge(&phis, last, &result);
        self.carried(otherwise.ty, &phis)
    }

    /// Runs `action` only where `condition` holds.
    pub(super) fn only_if(&'l self, condition: Term<'l>, action: impl FnOnce()) {
        let nothing = self.nothing();
        self.when(condition, nothing, || {
            action();
            nothing
        });
    }

    /// A term with no registers.
    pub(super) fn nothing(&'l self) -> Term<'l> {
        let ty = self.cx_mut().struct_type(&[], false);
        self.join(ty, [])
    }
}
