//! Has a loop with warp operations branch to the `ret` that follows it, and not fall into it.
//!
//! Only then does ptxas see that the threads which leave are gone, and not keep a slow copy of each warp operation for
//! the case that some are missing.

use cranelift_entity::SecondaryMap;
use warpsmith_ir::{Block, Body, InstData, Op, Type};

use super::effects::Effect;
use super::remove_unreachable_blocks;
use crate::builtin::Callee;
use crate::error::Result;
use crate::pass::Function;

pub(crate) fn branch_to_returns(function: &mut Function) -> Result {
    let (callees, body) = (&function.unit.callees, &function.body);
    let only_returns = |body: &Body, block: Block| matches!(body[body[block].insts[0]].op, Op::Ret);
    if !function.is_kernel || !callees.has_convergent() || !body.order.iter().any(|&block| only_returns(body, block)) {
        return Ok(());
    }
    let cfg = remove_unreachable_blocks(function);
    let (cx, callees, body) = (&function.unit.module.cx, &function.unit.callees, &mut function.body);
    let is_warp_operation = |data: &InstData| {
        let Some(Callee::Nvvm(global)) = callees.of(cx, data) else { return false };
        callees.nvvm(global).is_some_and(|intrinsic| intrinsic.convergent)
            && Effect::of(cx, callees, data) == Effect::Hidden
    };
    // For each block that has been passed, how many blocks with warp operations came before it.
    let (mut earlier, mut count) = (SecondaryMap::<Block, Option<u32>>::new(), 0);
    for &block in cfg.reverse_postorder() {
        earlier[block] = Some(count);
        count += u32::from(body[block].insts.iter().any(|&inst| is_warp_operation(&body[inst])));
        let Some(branch) = body.terminator(block).filter(|&branch| body[branch].op == Op::CondBr) else { continue };
        let targets = [0, 1].map(|side| body[branch].blocks[side]);
        let goes_back = |&side: &usize| {
            earlier[targets[side]].is_some_and(|before| before < count) && only_returns(body, targets[1 - side])
        };
        let Some(side) = (0..2).find(goes_back) else { continue };
        let latch = body.append_block();
        let InstData { place, debug_location, attachments, .. } = body[branch];
        let jump = InstData::new(Op::Br, Type::VOID, &[]).with_blocks(&[targets[side]]);
        body.append(latch, InstData { place, debug_location, attachments, ..jump });
        body[branch].blocks[side] = latch;
        body.moved_terminator(block, latch);
    }
    Ok(())
}
