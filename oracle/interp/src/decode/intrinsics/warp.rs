//! Special registers, barriers, and what the lanes of a warp do together.

use smallvec::smallvec;
use warpsmith_ir::{Flags, IntPredicate};

use super::general::unspecified;
use super::{Emitter, Invocation, Lowered, NVVM, Row, look_up, malformed, need, one, require};
use crate::code::{BlockBarrier, Collective, Exchange, Item, Items, Kind, Op, Reg, Special};
use crate::scalar::float::{FloatFn, FloatOp, NanRule};
use crate::scalar::format::Format;
use crate::scalar::int::{IntFn, IntOp};

pub(super) const ROWS: &[Row] = &[
    ("llvm.", "nvvm.read.ptx.sreg ptx.read", special_register),
    ("llvm.", "cuda.syncthreads ptx.bar.sync nvvm.barrier0 nvvm.barrier.n nvvm.barrier nvvm.bar.sync", barrier),
    (NVVM, "barrier.sync barrier.cta.sync barrier.cta.arrive barrier.cta.red", barrier),
    ("llvm.", "readcyclecounter readsteadycounter", clock),
    (NVVM, "bar.warp.sync", sync),
    (NVVM, "activemask", |emit, _| one(emit.special(Special::ActiveMask))),
    (NVVM, "elect.sync", elect),
    (NVVM, "shfl", shuffle),
    (NVVM, "vote", vote),
    (NVVM, "match.any.sync match.all.sync", matching),
    (NVVM, "redux.sync", reduce),
];

impl Emitter<'_> {
    pub(super) fn special(&mut self, which: Special) -> Item {
        let dst = self.fresh(Kind::Int, if which == Special::Clock { 64 } else { 32 });
        self.push(Op::Special { dst: dst.reg, which });
        dst
    }

    /// Waits for the whole warp, at this very instruction.
    pub(super) fn converge(&mut self) {
        let all = self.literal(32, u64::MAX);
        self.collective(Exchange::Converge, Some(all), all);
    }

    /// The result, and the members that were there.
    pub(super) fn collective(&mut self, exchange: Exchange, members: Option<Item>, value: Item) -> [Item; 2] {
        let [dst, present] = [(); 2].map(|()| self.fresh(Kind::Int, 32));
        let members = members.map(|members| members.reg);
        self.push(Op::Collective(Box::new(Collective {
            exchange,
            members,
            value,
            dst: dst.reg,
            present: present.reg,
        })));
        if !matches!(exchange, Exchange::Converge) {
            self.push(Op::Enter { steps: 1 });
        }
        [dst, present]
    }
}

fn special_register(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let launch = emit.machine.launch();
    let (name, rest) = call.suffix.rsplit_once('.').unwrap_or((call.suffix, ""));
    let cluster = emit.machine.ids().cluster_shape();
    let of_block = |emit: &mut Emitter<'_>, op: IntOp, axis: usize| {
        let block = emit.special(Special::Block(axis));
        one(emit.int_with(op, block, cluster[axis].into()))
    };
    let number = match (name, ["x", "y", "z"].iter().position(|axis| *axis == rest)) {
        ("tid", Some(axis)) => return one(emit.special(Special::Thread(axis))),
        ("ctaid", Some(axis)) => return one(emit.special(Special::Block(axis))),
        ("clusterid", Some(axis)) => return of_block(emit, IntOp::UDiv, axis),
        ("cluster.ctaid", Some(axis)) => return of_block(emit, IntOp::URem, axis),
        ("cluster", _) if rest == "ctarank" => return one(emit.special(Special::ClusterRank)),
        ("laneid", _) => return one(emit.special(Special::Lane)),
        ("warpid", _) => return one(emit.special(Special::Warp)),
        ("clock" | "clock64" | "globaltimer", _) => return clock(emit, call),
        ("lanemask", _) => return lane_mask(emit, rest),
        ("ntid", Some(axis)) => launch.block[axis],
        ("nctaid", Some(axis)) => launch.grid[axis],
        ("nclusterid", Some(axis)) => launch.grid[axis] / cluster[axis],
        ("cluster.nctaid", Some(axis)) => cluster[axis],
        ("cluster", _) if rest == "nctarank" => cluster.iter().product(),
        ("envreg1", _) if launch.cooperative => emit.machine.map().environment_register(1),
        ("envreg2", _) if launch.cooperative => emit.machine.map().environment_register(2),
        ("warpsize", _) => 32,
        ("dynamic_smem_size", _) => launch.shared_bytes,
        _ => return unspecified(emit, call),
    };
    one(emit.literal(32, number.into()))
}

fn clock(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let time = emit.special(Special::Clock);
    one(emit.resize(time, need(call.leaves.first())?.width, false))
}

fn lane_mask(emit: &mut Emitter<'_>, relation: &str) -> Lowered<Items> {
    let table = [("eq", (1, 0)), ("ge", (!0, 0)), ("gt", (!1, 0)), ("lt", (!0, !0)), ("le", (!1, !0))];
    let (pattern, flipped) = look_up(&table, relation)?;
    let lane = emit.special(Special::Lane);
    let pattern = emit.literal(32, pattern);
    let shifted = emit.int(IntOp::Shl, &[pattern, lane]);
    one(emit.int_with(IntOp::Xor, shifted, flipped))
}

fn barrier(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    require(call.word() != "barrier" || call.suffix.is_empty())?;
    let mut args = call.scalars()?;
    let predicate = if call.leaves.is_empty() { None } else { Some(need(args.pop())?) };
    let voted = predicate.map(|predicate| emit.compare(IntPredicate::Ne, predicate, 0));
    let [votes, threads] = [(); 2].map(|()| emit.fresh(Kind::Int, 32));
    let unaligned = call.name.ends_with("barrier.sync") || call.name.contains(".cta.") && !call.has("aligned");
    emit.push(Op::Barrier(BlockBarrier {
        id: args.first().map_or(Reg::ZERO, |id| id.reg),
        threads: args.get(1).map(|threads| threads.reg),
        waits: call.word() != "arrive",
        aligned: !unaligned,
        vote: voted.map(|voted| [voted.reg, votes.reg, threads.reg]),
    }));
    emit.push(Op::Enter { steps: 1 });
    let Some(leaf) = call.leaves.first() else { return Ok(Items::new()) };
    let result = match (call.has("and"), call.has("or")) {
        (true, _) => emit.int(IntOp::Compare(IntPredicate::Eq), &[votes, threads]),
        (_, true) => emit.compare(IntPredicate::Ne, votes, 0),
        _ => votes,
    };
    one(emit.resize(result, leaf.width, false))
}

fn sync(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let nothing = emit.literal(32, 0);
    emit.collective(Exchange::Sync, Some(call.sized(0, 32)?), nothing);
    Ok(Items::new())
}

/// Any fixed choice is right, and this is the lowest lane.
fn elect(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let yes = emit.literal(1, 1);
    let [_, present] = emit.collective(Exchange::Ballot, Some(call.sized(0, 32)?), yes);
    let leader = emit.int(IntOp::TrailingZeros, &[present]);
    let lane = emit.special(Special::Lane);
    Ok(smallvec![leader, emit.int(IntOp::Compare(IntPredicate::Eq), &[leader, lane])])
}

/// The members, the mode, and the other arguments. libNVVM's own forms pass the mode after the members, and LLVM's have
/// it in the name.
fn operands(
    emit: &mut Emitter<'_>,
    call: Invocation<'_>,
    modes: [&str; 4],
) -> Lowered<(Option<Item>, Item, Vec<Item>)> {
    let mut args = call.scalars()?.into_iter();
    let members = if call.has("sync") { Some(need(args.next())?) } else { None };
    let mode = match modes.iter().position(|mode| call.has(mode)) {
        Some(mode) => emit.literal(32, mode as u64),
        None => need(args.next())?,
    };
    Ok((members, mode, args.collect()))
}

fn shuffle(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let (members, mode, args) = operands(emit, call, ["idx", "up", "down", "bfly"])?;
    let &[value @ Item { width: 32, .. }, lane, limits] = &args[..] else { return malformed() };
    let in_range = emit.fresh(Kind::Int, 1);
    let exchange = Exchange::Shuffle { mode: mode.reg, lane: lane.reg, limits: limits.reg, in_range: in_range.reg };
    let [result, _] = emit.collective(exchange, members, value);
    Ok([result, in_range].into_iter().take(call.leaves.len()).collect())
}

fn vote(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let (members, mode, args) = operands(emit, call, ["all", "any", "uni", "ballot"])?;
    let &[predicate @ Item { width: 1, .. }] = &args[..] else { return malformed() };
    let [ballot, present] = emit.collective(Exchange::Ballot, members, predicate);
    let all = emit.int(IntOp::Compare(IntPredicate::Eq), &[ballot, present]);
    let none = emit.compare(IntPredicate::Eq, ballot, 0);
    let answers = [all, emit.int_with(IntOp::Xor, none, 1), emit.int(IntOp::Or, &[all, none])];
    let mut answer = emit.unspecified(1);
    for (number, candidate) in (0..).zip(answers) {
        let chosen = emit.compare(IntPredicate::Eq, mode, number);
        answer = emit.select(chosen, candidate, answer);
    }
    if call.leaves.len() == 1 {
        return one(if call.has("ballot") { ballot } else { answer });
    }
    let counted = emit.compare(IntPredicate::Eq, mode, 3);
    let other = emit.unspecified(32);
    Ok(smallvec![emit.select(counted, ballot, other), answer])
}

fn matching(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let [same, present] = emit.collective(Exchange::Match, Some(call.sized(0, 32)?), call.scalar(1)?);
    if call.name.contains("any") {
        return one(same);
    }
    let all = emit.int(IntOp::Compare(IntPredicate::Eq), &[same, present]);
    let zero = emit.literal(32, 0);
    Ok(smallvec![emit.select(all, present, zero), all])
}

fn reduce(emit: &mut Emitter<'_>, call: Invocation<'_>) -> Lowered<Items> {
    let integers = [
        ("add", IntOp::Add),
        ("and", IntOp::And),
        ("or", IntOp::Or),
        ("xor", IntOp::Xor),
        ("min", IntOp::SMin),
        ("max", IntOp::SMax),
        ("umin", IntOp::UMin),
        ("umax", IntOp::UMax),
    ];
    let mut value = call.sized(0, 32)?;
    let exchange = if call.has("fmin") || call.has("fmax") {
        value = emit.float(if call.has("abs") { FloatOp::Abs } else { FloatOp::Identity }, Flags::empty(), &[value])?;
        let nan = if call.has("NaN") { NanRule::Propagate } else { NanRule::Ignore };
        Exchange::ReduceFloat(FloatFn::new(FloatOp::Extreme { max: call.has("fmax"), nan }, Format::Single))
    } else {
        Exchange::Reduce(IntFn::new(look_up(&integers, call.suffix)?, 32))
    };
    one(emit.collective(exchange, Some(call.sized(1, 32)?), value)[0])
}
