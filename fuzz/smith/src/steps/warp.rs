//! Shuffles, votes, matches and reductions among the lanes of a warp.

use warpsmith_ir::{Type, Value};

use super::group::{Group, Member, WARP};
use crate::build::{Smith, Val};
use crate::number::Ty;

pub(super) const REDUCTIONS: [&str; 8] = ["add", "min", "max", "umin", "umax", "and", "or", "xor"];

#[derive(Clone, Copy)]
struct Shuffle {
    mode: &'static str,
    /// The lanes form groups of this many.
    width: usize,
}

impl Shuffle {
    /// The last operand of `shfl`: the mask of a group's number, over the bound on the lane.
    fn limits(self) -> usize {
        let bound = if self.mode == "up" { 0 } else { WARP - 1 };
        (WARP - self.width) << 8 | bound
    }

    /// The lane that `lane` reads, if it is in range.
    fn source(self, lane: usize, by: usize) -> Option<usize> {
        let (first, last) = (lane & !(self.width - 1), lane | (self.width - 1));
        match self.mode {
            "up" => lane.checked_sub(by).filter(|&source| source >= first),
            "down" => Some(lane + by).filter(|&source| source <= last),
            "bfly" => Some(lane ^ by).filter(|&source| source <= last),
            _ => Some(first | by & (self.width - 1)),
        }
    }
}

fn all_alike(members: &[Member]) -> bool {
    members.iter().all(|member| member.1 == members[0].1)
}

impl Smith<'_> {
    pub(super) fn warp_shuffle(&mut self) {
        let Some(members) = self.member_mask() else { return self.arithmetic() };
        let shuffle = Shuffle {
            mode: self.draw.pick(&["up", "down", "bfly", "idx"]),
            width: self.draw.pick(&[32, 32, 16, 8, 2]),
        };
        let ty = self.draw.pick(&[Ty::I32, Ty::I32, Ty::F32]);
        let (operand, reach, block) = (self.operand(ty), self.reach, self.block_threads());
        let lane_of = |thread: usize| thread % block % WARP;
        let source_of = |thread: usize, by: u128| {
            shuffle.source(lane_of(thread), by as usize).map(|lane| thread - lane_of(thread) + lane)
        };
        let is_member = |thread: usize, by: u128| {
            source_of(thread, by).is_none_or(|source| {
                source / block == thread / block && source < u64::BITS as usize && reach.has(source)
            })
        };
        let constant = self.draw.pick(&[1, 1, 2, 3, 4, 7, 16, 31]);
        let by = if self.draw.percent(60) && self.active().all(|thread| is_member(thread, constant)) {
            self.splat(Ty::I32, constant)
        } else {
            self.input_with(Ty::I32, &mut |draw, thread| {
                let itself = if shuffle.mode == "idx" { lane_of(thread) as u128 } else { 0 };
                (0..4).map(|_| draw.below(WARP) as u128).find(|&by| is_member(thread, by)).unwrap_or(itself)
            })
        };
        let clamp = self.int(Type::I32, shuffle.limits() as i128);
        let (arguments, name) = ([members, operand.value, by.value, clamp], format!("shfl.sync.{}.{ty}", shuffle.mode));
        let source = |thread: usize| Some(source_of(thread, by.of_thread(thread)?[0]));
        let known = self.tabulate(ty, &mut |thread, _| Some(operand.of_thread(source(thread)?.unwrap_or(thread))?[0]));
        if self.draw.percent(80) {
            let result = self.ty(ty);
            let value = self.convergent(&name, result, &arguments);
            return self.keep(Val { value, known, ..operand });
        }
        let in_range = self.tabulate(Ty::I1, &mut |thread, _| Some(source(thread)?.is_some().into()));
        let pair = self.pair_type(ty, Ty::I1);
        let pair = self.convergent(&format!("{name}p"), pair, &arguments);
        self.keep_pair(pair, [Val { known, ..operand }, Val::exact(pair, Ty::I1, in_range)]);
    }

    pub(super) fn warp_vote(&mut self) {
        let Some(members) = self.member_mask() else { return self.arithmetic() };
        let result = match self.draw.below(10) {
            0 if self.target.has(70, 60) => self.warp_match(members),
            1 if self.target.has(70, 60) => return self.warp_match_all(members),
            2..=4 if self.target.has(80, 70) => self.warp_reduce(members),
            _ => {
                let (name, operand) = (self.draw.pick(&["all", "any", "uni", "ballot"]), self.ballot_condition(Ty::I1));
                let (ty, interned) = if name == "ballot" { (Ty::I32, Type::I32) } else { (Ty::I1, Type::I1) };
                let value = self.convergent(&format!("vote.{name}.sync"), interned, &[members, operand.value]);
                self.over_group(&operand, Group::Warp, Val::unknown(value, ty), &|_, all| match name {
                    "all" => all.iter().all(|member| member.1 == 1).into(),
                    "any" => all.iter().any(|member| member.1 == 1).into(),
                    "uni" => all_alike(all).into(),
                    _ => all.iter().map(|(lane, bit)| bit << lane).sum(),
                })
            }
        };
        self.keep(result);
    }

    fn warp_match(&mut self, members: Value) -> Val {
        let (ty, common) = (self.draw.pick(&[Ty::I32, Ty::I64]), self.draw.bits());
        let operand = self.input_with(ty, &mut |draw, _| common ^ draw.pick(&[0, 1, 1 << 31, 1 << 40]));
        let value = self.convergent(&format!("match.any.sync.{ty}"), Type::I32, &[members, operand.value]);
        self.over_group(&operand, Group::Warp, Val::unknown(value, Ty::I32), &|own, all| {
            let own = all.iter().find(|member| member.0 == own).map(|member| member.1);
            all.iter().filter(|member| Some(member.1) == own).map(|member| 1 << member.0).sum()
        })
    }

    /// Whether all members have the same value, where at most one thread has another.
    fn warp_match_all(&mut self, members: Value) {
        let (ty, common) = (self.draw.pick(&[Ty::I32, Ty::I64]), self.draw.bits());
        let (odd_one, bit) = (self.draw.below(2 * self.threads), self.draw.between(0, ty.bits() - 1));
        let operand = self.input_with(ty, &mut |_, thread| common ^ u128::from(thread == odd_one) << bit);
        let pair = self.pair_type(Ty::I32, Ty::I1);
        let pair = self.convergent(&format!("match.all.sync.{ty}p"), pair, &[members, operand.value]);
        let matched = self.over_group(&operand, Group::Warp, Val::unknown(pair, Ty::I32), &|_, all| {
            if all_alike(all) { all.iter().map(|member| 1 << member.0).sum() } else { 0 }
        });
        let holds = self.over_group(&operand, Group::Warp, Val::unknown(pair, Ty::I1), &|_, all| all_alike(all).into());
        self.keep_pair(pair, [matched, holds]);
    }

    fn warp_reduce(&mut self, members: Value) -> Val {
        let (name, operand) = (self.draw.pick(&REDUCTIONS), self.operand(Ty::I32));
        let value = self.convergent(&format!("redux.sync.{name}"), Type::I32, &[operand.value, members]);
        self.over_group(&operand, Group::Warp, Val::unknown(value, Ty::I32), &|_, all| {
            let name = if matches!(name, "min" | "max") { &format!("s{name}") } else { name };
            super::vector::reduced(name, 32, all.iter().map(|member| member.1)).unwrap_or(0)
        })
    }
}
