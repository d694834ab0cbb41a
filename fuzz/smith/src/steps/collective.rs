//! What the threads of a block or a warp do together. Each step first checks that the threads it names will all come.

use warpsmith_ir::{Flags, Linkage, Op, Type, Value, address_space};

use crate::build::{Smith, Val};
use crate::number::Ty;
use crate::number::int::mask;

const WARP: usize = 32;

pub(super) const WARP_REDUCTIONS: [&str; 8] = ["add", "min", "max", "umin", "umax", "and", "or", "xor"];

/// A thread's place in its block or warp, and its value.
type Member = (usize, u128);

#[derive(Clone, Copy)]
struct Shuffle {
    mode: &'static str,
    /// The lanes form groups of this many.
    width: usize,
}

impl Shuffle {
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

impl Smith<'_> {
    /// The first thread and the size of the block, or of the warp, of `thread`.
    fn group(&self, thread: usize, is_warp: bool) -> (usize, usize) {
        let (block, within) = (self.block_threads(), thread % self.block_threads());
        if is_warp {
            (thread - within % WARP, WARP.min(block - within / WARP * WARP))
        } else {
            (thread - within, block)
        }
    }

    /// The active threads of that group, with its first as bit 0.
    fn members(&self, thread: usize, is_warp: bool) -> u128 {
        let (first, size) = self.group(thread, is_warp);
        u128::from(self.reach.threads) >> first & mask(size as u32)
    }

    /// Whether each block, or each warp, comes here whole or not at all.
    fn comes_whole(&self, is_warp: bool) -> bool {
        let is_whole = |thread| self.members(thread, is_warp) == mask(self.group(thread, is_warp).1 as u32);
        self.reach.together && self.active().all(is_whole)
    }

    fn convergent(&mut self, name: &str, result: Type, arguments: &[Value]) -> Value {
        self.frame.convergent = true;
        self.intrinsic(&format!("nvvm.{name}"), result, arguments)
    }

    /// The scalar result in each thread, from its lane and the lane and value of each member of its group.
    fn over_group(&self, operand: &Val, is_warp: bool, result: Val, compute: &dyn Fn(usize, &[Member]) -> u128) -> Val {
        let known = self.tabulate(result.ty, &mut |thread, _| {
            let (known, (first, size)) = (operand.known.as_ref()?, self.group(thread, is_warp));
            let lanes = (0..size).filter(|lane| self.reach.has(first + lane));
            Some(compute(thread - first, &lanes.map(|lane| (lane, known[first + lane])).collect::<Vec<_>>()))
        });
        Val { known, ..result }
    }

    /// An array with an element for each thread of the block. One of a kernel's may be its dynamic shared memory.
    fn shared_array(&mut self, element: Type) -> Value {
        let (block, align) = (self.block_threads(), self.align_of(element));
        let is_dynamic = self.launch.shared_bytes == 0 && align <= 16 && self.draw.percent(20);
        let array = self.module.cx.array_type(element, if is_dynamic { 0 } else { block as u64 });
        let contents = self.module.cx.undef(array);
        let shared = self.variable(address_space::SHARED, contents, align as u64);
        if is_dynamic {
            self.launch.shared_bytes = (block * self.size_of(element)) as u32;
            self.shared_bytes += self.launch.shared_bytes as usize;
            self.variable_mut(shared).initializer = None;
            self.module.globals[shared].linkage = Linkage::External;
        }
        self.module.address_of(shared).into()
    }

    /// Each thread puts a value in shared memory and takes that of another.
    pub(super) fn exchange(&mut self) {
        if !self.comes_whole(false) || !self.has_shared_room() {
            return self.arithmetic();
        }
        let (ty, block) = (self.any_type(), self.block_threads());
        let interned = self.ty(ty);
        let (mut start, align) = (self.shared_array(interned), self.align_of(interned) as u64);
        if self.draw.percent(40) {
            start = self.cast_pointer(start, 0);
        }
        let (val, own) = (self.operand(ty), self.hand_down(&mut |kernel| kernel.thread_in_block));
        let other = self.input_with(Ty::I32, &mut |draw, _| draw.below(block) as u128);
        let step = Op::GetElementPtr { source: interned };
        let [own, theirs] =
            [own, other.value].map(|at| self.emit_with(step, Flags::INBOUNDS, self.type_of(start), &[start, at]));
        self.store(val.value, own, align);
        self.convergent("barrier0", Type::VOID, &[]);
        let value = self.load(interned, theirs, align);
        let overwrites = self.draw.percent(25);
        if self.reach.repeats || overwrites {
            self.convergent("barrier0", Type::VOID, &[]);
        }
        if overwrites {
            let zero = self.splat(ty, 0);
            let store = self.store(zero.value, own, align);
            self.flag(store, Flags::VOLATILE);
        }
        let known = self.tabulate(ty, &mut |thread, lane| {
            Some(val.of_thread(thread / block * block + other.of_thread(thread)?[0] as usize)?[lane])
        });
        self.keep_widened(Val { value, known, ..val });
    }

    /// A condition that often is the same in all threads, or in all but one.
    fn ballot_condition(&mut self, ty: Ty) -> Val {
        let (usual, odd_one) = (self.draw.coin(), self.draw.below(2 * self.threads));
        if self.draw.percent(40) {
            return self.fresh(ty);
        }
        self.input_with(ty, &mut |_, thread| (usual != (thread == odd_one)).into())
    }

    pub(super) fn barrier_vote(&mut self) {
        if !self.comes_whole(false) {
            return self.arithmetic();
        }
        let (name, operand) = (self.draw.pick(&["popc", "and", "or"]), self.ballot_condition(Ty::I32));
        let value = self.convergent(&format!("barrier0.{name}"), Type::I32, &[operand.value]);
        let result = self.over_group(&operand, false, Val::unknown(value, Ty::I32), &|_, all| {
            let count = all.iter().filter(|member| member.1 != 0).count();
            match name {
                "popc" => count as u128,
                "and" => (count == all.len()).into(),
                _ => (count > 0).into(),
            }
        });
        self.keep(result);
    }

    /// The mask of the active lanes, if they may wait for each other here. Before sm_70 only a whole warp may.
    fn member_mask(&mut self) -> Option<Value> {
        let may_wait = if self.target.sm >= 70 { self.reach.together } else { self.comes_whole(true) };
        if !may_wait || !self.target.has(30, 60) {
            return None;
        }
        let masks: Vec<u128> = (0..self.threads).map(|thread| self.members(thread, true)).collect();
        let first = masks[self.active().next()?];
        let is_uniform = self.active().all(|thread| masks[thread] == first);
        Some(if is_uniform { self.splat(Ty::I32, first) } else { self.input(Ty::I32, masks.into()) }.value)
    }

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
            source_of(thread, by)
                .is_none_or(|source| source / block == thread / block && source < 64 && reach.has(source))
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
        let clamp = self
            .int(Type::I32, ((WARP - shuffle.width) << 8 | if shuffle.mode == "up" { 0 } else { WARP - 1 }) as i128);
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
        let result = match self.draw.below(8) {
            0 if self.target.has(70, 60) => self.warp_match(members),
            1 | 2 if self.target.has(80, 70) => self.warp_reduce(members),
            _ => {
                let (name, operand) = (self.draw.pick(&["all", "any", "uni", "ballot"]), self.ballot_condition(Ty::I1));
                let (ty, interned) = if name == "ballot" { (Ty::I32, Type::I32) } else { (Ty::I1, Type::I1) };
                let value = self.convergent(&format!("vote.{name}.sync"), interned, &[members, operand.value]);
                self.over_group(&operand, true, Val::unknown(value, ty), &|_, all| match name {
                    "all" => all.iter().all(|member| member.1 == 1).into(),
                    "any" => all.iter().any(|member| member.1 == 1).into(),
                    "uni" => all.iter().all(|member| member.1 == all[0].1).into(),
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
        self.over_group(&operand, true, Val::unknown(value, Ty::I32), &|own, all| {
            let own = all.iter().find(|member| member.0 == own).map(|member| member.1);
            all.iter().filter(|member| Some(member.1) == own).map(|member| 1 << member.0).sum()
        })
    }

    fn warp_reduce(&mut self, members: Value) -> Val {
        let (name, operand) = (self.draw.pick(&WARP_REDUCTIONS), self.operand(Ty::I32));
        let value = self.convergent(&format!("redux.sync.{name}"), Type::I32, &[operand.value, members]);
        self.over_group(&operand, true, Val::unknown(value, Ty::I32), &|_, all| {
            let name = if matches!(name, "min" | "max") { &format!("s{name}") } else { name };
            super::vector::reduced(name, 32, all.iter().map(|member| member.1)).unwrap_or(0)
        })
    }
}
