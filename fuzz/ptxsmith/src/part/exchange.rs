//! Steps in which lanes see each other's values. Every lane must reach them.

use super::{Builder, Reg};
use crate::forms::{Ty, WORD, spell};

impl Builder<'_> {
    pub(super) fn exchange(&mut self) {
        let value = self.newest();
        let lane = self.dice.below(32);
        let (pattern, bits, ty, [before, after]) = match self.dice.below(10) {
            0 => ("vote.sync.ballot.b32", 1, WORD, ["", ", -1"]),
            1 => ("vote.sync.{any,all,uni}.pred", 1, Ty::Pred, ["", ", -1"]),
            2 => ("redux.sync.{add.s32,min.s32,max.u32,and.b32,or.b32,xor.b32}", 32, WORD, ["", ", -1"]),
            3 => ("match.{any,all}.sync.b32", 32, WORD, ["", ", -1"]),
            4 => ("{bar,barrier}.red.popc.u32", 1, WORD, ["0, ", ""]),
            5 => ("{bar,barrier}.red.{and,or}.pred", 1, Ty::Pred, ["0, ", ""]),
            6 => return self.through_shared_memory(value, lane),
            _ => return self.shuffle(value, lane),
        };
        let source = self.resize(value, bits);
        let opcode = spell(pattern, self.dice);
        let result = self.define(&opcode, ty, format_args!("{before}{source}{after}"));
        self.pool.push(result);
    }

    fn shuffle(&mut self, value: Reg, lane: u64) {
        let source = self.resize(value, 32);
        let (mode, last) = self.dice.pick(&[("up", 0), ("down", 31), ("bfly", 31), ("idx", 31)]);
        // The bits of a lane's number that its segment has in common.
        let bounds = self.dice.pick(&[0, 0, 0x1000, 0x1800]) | last;
        let result =
            self.define(&format!("shfl.sync.{mode}.b32"), WORD, format_args!("{source}, {lane}, {bounds}, -1"));
        self.pool.push(result);
    }

    /// The second barrier keeps later stores from this load.
    fn through_shared_memory(&mut self, value: Reg, distance: u64) {
        let value = self.as_number(value);
        let bits = value.bits();
        let barrier = spell("{bar.sync 0,barrier.sync 1,bar.warp.sync -1}", self.dice);
        let own = self.cell("%lane");
        let peer = self.define("xor.b32", WORD, format_args!("%lane, {distance}"));
        let other = self.cell(peer);
        self.emit(format_args!("st.shared.b{bits} [{own}], {value}"));
        self.emit(format_args!("{barrier}"));
        let result = self.define(&format!("ld.shared.b{bits}"), value.ty, format_args!("[{other}]"));
        self.emit(format_args!("{barrier}"));
        self.pool.push(result);
    }
}
