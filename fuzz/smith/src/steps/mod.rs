//! The steps of which a kernel is made, one module to a family. A step takes its operands from earlier values or makes
//! inputs to order, and offers its results to later steps.

mod aggregate;
mod asynchronous;
mod atomic;
mod barrier;
mod bits;
mod branch;
mod call;
mod convergence;
mod convert;
mod copy;
mod fast_math;
mod float;
mod float_parts;
mod group;
mod idiom;
mod initialiser;
mod integer;
mod looping;
mod matrix;
mod memory;
mod message;
mod nvvm;
mod parameter;
mod poison;
mod quad;
mod read_only;
mod register;
mod stack;
mod stencil;
mod variadic;
mod vector;
mod warp;
mod wide;

use warpsmith_ir::{BinaryOp, CastOp, RmwOp};

use self::group::Group;
use crate::build::Smith;
use crate::number::Ty;
use crate::{Feature, Traits};

type Step = fn(&mut Smith<'_>);

/// Branches, loops and calls nest no deeper.
const MOST_DEPTH: usize = 3;

/// Each step, with the feature that it belongs to and its weight.
const STEPS: &[(Feature, usize, Step)] = &[
    (Feature::Integers, 14, |smith| smith.arithmetic()),
    (Feature::Integers, 5, |smith| smith.int_compare()),
    (Feature::Integers, 3, |smith| smith.choice()),
    (Feature::Integers, 1, |smith| smith.wide_product()),
    (Feature::Booleans, 3, |smith| smith.int_compare()),
    (Feature::Booleans, 3, |smith| smith.conversion()),
    (Feature::OddIntegers, 3, |smith| smith.arithmetic()),
    (Feature::WideIntegers, 4, |smith| smith.arithmetic()),
    (Feature::WideIntegers, 2, |smith| smith.very_wide()),
    (Feature::Half, 3, |smith| smith.conversion()),
    (Feature::Half, 8, |smith| smith.on_narrow_float(Ty::F16)),
    (Feature::BFloat, 3, |smith| smith.conversion()),
    (Feature::BFloat, 7, |smith| smith.on_narrow_float(Ty::BF16)),
    (Feature::Bits, 14, |smith| smith.int_intrinsic()),
    (Feature::Bits, 4, |smith| smith.overflow()),
    (Feature::Idioms, 18, |smith| smith.int_idiom()),
    (Feature::Floats, 8, |smith| smith.on_float(Smith::float_arithmetic)),
    (Feature::Floats, 10, |smith| smith.on_float(Smith::float_intrinsic)),
    (Feature::Floats, 5, |smith| smith.on_float(Smith::float_compare)),
    (Feature::Floats, 2, |smith| smith.on_float(Smith::float_sign)),
    (Feature::Floats, 2, |smith| smith.float_parts()),
    (Feature::Floats, 3, |smith| smith.float_idiom()),
    (Feature::FastMath, 8, |smith| smith.fast_math()),
    (Feature::Conversions, 18, |smith| smith.conversion()),
    (Feature::Conversions, 2, |smith| smith.conversion_intrinsic()),
    (Feature::Conversions, 2, |smith| smith.read_only_load()),
    (Feature::Vectors, 3, |smith| smith.extract()),
    (Feature::Vectors, 3, |smith| smith.insert()),
    (Feature::Vectors, 4, |smith| smith.shuffle()),
    (Feature::Vectors, 2, |smith| smith.reduce()),
    (Feature::Poison, 8, |smith| smith.harmless_poison()),
    (Feature::Aggregates, 5, |smith| smith.aggregate()),
    (Feature::Memory, 5, |smith| smith.read()),
    (Feature::Memory, 7, |smith| smith.write()),
    (Feature::Memory, 2, |smith| smith.either_pointer()),
    (Feature::Memory, 2, |smith| smith.neighbours()),
    (Feature::Memory, 2, |smith| smith.spill()),
    (Feature::Memory, 2, |smith| smith.read_only_load()),
    (Feature::Memory, 1, |smith| smith.space_test()),
    (Feature::Copies, 7, |smith| smith.copy()),
    (Feature::Copies, 2, |smith| smith.masked()),
    (Feature::Initialisers, 6, |smith| smith.initialised_data()),
    (Feature::Initialisers, 3, |smith| smith.initialised_addresses()),
    (Feature::Parameters, 8, |smith| smith.value_parameter()),
    (Feature::Parameters, 3, |smith| smith.byval_parameter()),
    (Feature::Calls, 8, |smith| smith.nested(Smith::call)),
    (Feature::Calls, 1, |smith| smith.nested(Smith::recursion)),
    (Feature::Variadics, 5, |smith| smith.nested(Smith::variadic_call)),
    (Feature::Branches, 7, |smith| smith.nested(Smith::branch)),
    (Feature::Branches, 3, |smith| smith.nested(Smith::switch)),
    (Feature::Branches, 1, |smith| smith.early_return()),
    (Feature::Loops, 5, |smith| smith.nested(Smith::counted_loop)),
    (Feature::Loops, 2, |smith| smith.nested(Smith::irreducible_loop)),
    (Feature::Atomics, 16, |smith| smith.read_modify_write()),
    (Feature::Atomics, 3, |smith| smith.compare_exchange()),
    (Feature::Atomics, 2, |smith| smith.atomic_access()),
    (Feature::Atomics, 2, |smith| smith.contention()),
    (Feature::Barriers, 7, |smith| smith.exchange(Group::Block)),
    (Feature::Barriers, 2, |smith| smith.barrier_vote()),
    (Feature::Warps, 9, |smith| smith.warp_shuffle()),
    (Feature::Warps, 10, |smith| smith.warp_vote()),
    (Feature::Warps, 2, |smith| smith.exchange(Group::Warp)),
    (Feature::Warps, 2, |smith| smith.lane_register()),
    (Feature::Nvvm, 12, |smith| smith.nvvm_intrinsic()),
    (Feature::Nvvm, 2, |smith| smith.approximation()),
    (Feature::Nvvm, 2, |smith| smith.inline_ptx()),
    (Feature::Grids, 3, |smith| smith.axis_registers()),
    (Feature::Grids, 2, |smith| smith.lane_register()),
    // Attributes change how floats are compiled more than anything else.
    (Feature::Attributes, 5, |smith| smith.on_float(Smith::float_operation)),
    (Feature::Fp128, 3, |smith| smith.quad_arithmetic()),
    (Feature::Messages, 5, |smith| smith.flagged_message()),
    (Feature::Messages, 3, |smith| smith.last_arrival()),
    (Feature::Messages, 1, |smith| smith.last_block()),
    (Feature::Messages, 2, |smith| smith.locked_sum()),
    (Feature::Convergence, 9, |smith| smith.meeting_between_branches()),
    (Feature::DynamicStack, 5, |smith| smith.repeated_alloca()),
    (Feature::Matrices, 4, |smith| smith.matrix_product()),
    (Feature::Matrices, 2, |smith| smith.matrix_transfer()),
    (Feature::Matrices, 2, |smith| smith.opaque_product()),
    (Feature::Mbarriers, 6, |smith| smith.phased_exchange()),
    (Feature::Mbarriers, 1, |smith| smith.pending_arrivals()),
    (Feature::AsyncCopies, 3, |smith| smith.small_copies()),
    (Feature::AsyncCopies, 2, |smith| smith.bulk_load()),
    (Feature::AsyncCopies, 1, |smith| smith.bulk_store()),
    (Feature::AsyncCopies, 2, |smith| smith.tile_load()),
    (Feature::AsyncCopies, 1, |smith| smith.tile_store()),
    (Feature::Clusters, 2, |smith| smith.cluster_register()),
    (Feature::Clusters, 2, |smith| smith.remote_load()),
    (Feature::Clusters, 2, |smith| smith.remote_store()),
    (Feature::Clusters, 1, |smith| smith.remote_sum()),
    (Feature::Clusters, 1, |smith| smith.remote_copy()),
    (Feature::Clusters, 1, |smith| smith.multicast()),
    (Feature::Stencils, 4, |smith| smith.stencil()),
];

impl Smith<'_> {
    pub(crate) fn take_step(&mut self) {
        let steps: Vec<(usize, Step)> =
            STEPS.iter().map(|&(feature, weight, step)| (self.weight(feature, weight), step)).collect();
        self.draw.weighted(&steps)(self);
    }

    fn on_float(&mut self, step: fn(&mut Self, Ty)) {
        let ty = self.float_type();
        step(self, ty);
    }

    fn on_narrow_float(&mut self, element: Ty) {
        let ty = self.single_or_pair(element);
        self.float_operation(ty);
    }

    fn nested(&mut self, step: fn(&mut Self)) {
        if self.depth < MOST_DEPTH { step(self) } else { self.arithmetic() }
    }
}

/// The operations that are written out in a step, and so are in no table.
const OTHER_OPERATIONS: &str = "fneg icmp fcmp select freeze phi extractelement insertelement shufflevector \
    extractvalue insertvalue alloca load store getelementptr fence cmpxchg atomicrmw call asm va_arg ret br switch \
    unreachable #dbg";

const OTHER_INTRINSICS: &str = "scmp ucmp sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow \
    smul.with.overflow umul.with.overflow fabs copysign fmuladd ldexp frexp is.fpclass lround llround lrint llrint \
    fptosi.sat fptoui.sat memcpy memmove memset masked.load masked.store lifetime.start lifetime.end assume expect \
    va_start va_copy va_end nvvm.barrier0 nvvm.barrier0.popc nvvm.barrier0.and nvvm.barrier0.or nvvm.shfl.sync.up \
    nvvm.shfl.sync.down nvvm.shfl.sync.bfly nvvm.shfl.sync.idx nvvm.vote.all.sync nvvm.vote.any.sync \
    nvvm.vote.uni.sync nvvm.vote.ballot.sync nvvm.match.any.sync nvvm.match.all.sync nvvm.barrier.sync \
    nvvm.bar.warp.sync nvvm.ldg.global.i nvvm.ldg.global.f ptrmask nvvm.membar.cta nvvm.membar.gl nvvm.membar.sys \
    stacksave stackrestore";

/// One or two from each family of matrices, mbarriers, asynchronous copies and clusters.
const COOPERATIVE_INTRINSICS: &str = "mma.m16n8k16.row.col ldmatrix.sync.aligned.m8n8.x4.b16 \
    stmatrix.sync.aligned.m8n8.x4.b16 wmma.m16n16k16.load.a.row mbarrier.init.shared mbarrier.test.wait.shared \
    mbarrier.pending.count mbarrier.try.wait.parity.scope.cta.space.cta mbarrier.arrive.scope.cluster.space.cluster \
    cp.async.wait.group cp.async.bulk.global.to.shared.cluster cp.async.bulk.shared.cta.to.global \
    cp.async.bulk.shared.cta.to.cluster cp.async.bulk.tensor.g2s.tile.2d cp.async.bulk.tensor.s2g.tile.2d elect.sync \
    barrier.cluster.wait mapa getctarank";

const TYPES: &str = "i1 i8 i16 i32 i64 odd wide half bfloat float double fp128 ptr vector struct array";

/// The traits of all the operations and types that the generator can make. Those that no case of a campaign holds were
/// not tested by it.
pub fn repertoire() -> Traits {
    let casts = CastOp::ALL.iter().filter(|&&op| op != CastOp::PtrToAddr).map(|op| op.name());
    let operations = BinaryOp::ALL.iter().map(|op| op.name()).chain(casts).chain(OTHER_OPERATIONS.split(' '));
    let intrinsics = bits::INTRINSICS.iter().map(|it| it.name).chain(float::INTRINSICS.iter().map(|it| it.name));
    let mut all: Traits = operations.map(str::to_owned).collect();
    all.extend(intrinsics.chain(OTHER_INTRINSICS.split(' ')).map(|name| format!("llvm.{name}")));
    all.extend(vector::REDUCTIONS.iter().map(|name| format!("llvm.vector.reduce.{name}")));
    all.extend(warp::REDUCTIONS.map(|name| format!("llvm.nvvm.redux.sync.{name}")));
    all.extend(COOPERATIVE_INTRINSICS.split(' ').map(|name| format!("llvm.nvvm.{name}")));
    all.extend(nvvm::names().map(|name| format!("llvm.{name}")));
    all.extend(memory::SPACES.map(|(name, _)| format!("llvm.nvvm.isspacep.{name}")));
    all.extend(register::LANE_REGISTERS.map(|(name, _)| format!("llvm.nvvm.read.ptx.sreg.{name}")));
    all.extend(RmwOp::ALL.iter().map(|op| format!("atomicrmw.{}", op.name())));
    all.extend(TYPES.split(' ').map(|name| format!("type:{name}")));
    all
}
