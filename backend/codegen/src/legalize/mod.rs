//! Legalisation: every operation on every type becomes the legal IR that `select` describes.
//!
//! One sweep visits each instruction after its operands. One that is legal stays where it is. Any other is computed
//! from [`term::Term`]s, values of any type that are held in legal registers, and whose operators append legal code.
//! The rules call each other (a vector is split into lanes, a lane of `fp128` is added in `i128`, and that in limbs),
//! so each is written once, for all types.

mod bits;
mod cast;
mod checked;
mod control;
mod float;
mod glue;
mod integer;
mod intrinsic;
mod library;
mod lowering;
mod memory;
mod soft;
mod stream;
mod sweep;
mod term;
mod transfer;
mod vector;
mod wide;

pub(crate) use library::FUNCTIONS as LIBDEVICE_FUNCTIONS;
pub use library::call_libdevice;
pub(crate) use lowering::MODULE_BUDGET;
pub(crate) use memory::{WIDEST_ACCESS, access_attachments, invariant_load};
pub(crate) use transfer::Transfer;
use warpsmith_ir::{Flags, Op, TailCall};

use crate::error::Result;
use crate::pass::Function;

/// Marks a float instruction that stands in for part of another: it is not to flush, approximate or fuse.
pub(crate) const STRICT: Flags = Flags::from_bits_retain(1 << 24);

pub(crate) fn run(function: &mut Function) -> Result {
    let cfg = crate::optimize::remove_unreachable_blocks(function);
    let unit = &mut *function.unit;
    let cx = &mut unit.module.cx;
    let budget = unit.expansion_budget + lowering::INSTRUCTION_BUDGET * function.body.insts.len();
    let lowering = lowering::Lowering::new(
        cx,
        &mut function.body,
        &unit.layouts,
        unit.target,
        unit.options,
        function.math.flush,
        budget,
    );
    sweep::Sweep::new(&lowering, &unit.callees, &unit.module.globals, &unit.module.metadata)
        .run(cfg.reverse_postorder())?;
    unit.expansion_budget = lowering.budget.get();
    for (inst, name) in lowering.undeclared.take() {
        let data = &function.body[inst];
        let params: smallvec::SmallVec<[_; 4]> = data.operands.iter().map(|&value| function.type_of(value)).collect();
        let (signature, callee) = function.unit.declare(name, data.ty, &params);
        function.body[inst].op = Op::Call { signature, tail: TailCall::None };
        function.body[inst].operands.insert(0, callee.into());
    }
    Ok(())
}
