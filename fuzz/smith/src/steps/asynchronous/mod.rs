//! Mbarriers, asynchronous copies and clusters.
//!
//! Each step is one whole protocol on memory of its own. All that it starts has ended when it does, and it leaves the
//! same bytes under every schedule.

mod bulk;
mod cluster;
mod copy;
mod mbarrier;
mod tile;

use warpsmith_ir::{IntPredicate, Op, Type, Value};

use super::group::{Group, WARP};
use crate::build::{Smith, Val};
use crate::number::Ty;

/// The least processor, version of PTX and release of LLVM for bulk copies, and for the intrinsics that name a scope.
const HOPPER: [u32; 3] = [90, 80, 22];
/// The same for copies that name only their own block, and for relaxed operations on an mbarrier.
const HOPPER_LATE: [u32; 3] = [90, 86, 22];

impl Smith<'_> {
    /// Whether each block comes here whole and once, or not at all, and has room for more shared memory.
    fn blocks_may_cooperate(&self) -> bool {
        self.reach.certain && self.comes_whole(Group::Block) && self.has_shared_room()
    }

    /// A condition that holds in one thread of each block.
    fn leader(&mut self) -> Value {
        let block = self.block_threads();
        if block <= WARP
            && self.target.meets(HOPPER)
            && self.draw.percent(30)
            && let Some(members) = self.member_mask()
        {
            let pair = self.pair_type(Ty::I32, Ty::I1);
            let elected = self.convergent("elect.sync", pair, &[members]);
            let operands = self.path_operands(&[elected], &[1]);
            return self.emit(Op::ExtractValue, Type::I1, &operands);
        }
        let chosen = if self.draw.coin() { 0 } else { self.draw.below(block) };
        let own = self.block_index();
        let chosen = self.int(Type::I32, chosen as i128);
        self.compare(IntPredicate::Eq, own, chosen)
    }

    fn act(&mut self, name: &str, arguments: &[Value]) {
        self.convergent(name, Type::VOID, arguments);
    }

    /// A value for a cell of shared memory.
    fn cargo(&mut self) -> Val {
        let ty = self.draw.pick(&[Ty::I32, Ty::I32, Ty::I64, Ty::I16, Ty::I8, Ty::F32, Ty::I32.vector(4)]);
        self.operand(ty)
    }

    /// Offers `value`, which in each thread is what `sent` was in its `source`.
    fn keep_received(&mut self, value: Value, sent: &Val, source: &dyn Fn(usize) -> usize) {
        let known = self.tabulate(sent.ty, &mut |thread, lane| Some(sent.of_thread(source(thread))?[lane]));
        self.keep_widened(Val { value, known, ..sent.clone() });
    }
}
