//! The later forms of the instructions for matrices.

use super::{BLACKWELL, FAMILY_100, FAMILY_107, FAMILY_120, HOPPER_ON};
use crate::isa::rule::Condition::Test;
use crate::isa::rule::{Rule, only, since};
use crate::{Operand, Target};

const ARCH_120: &[Target] = &[Target::arch(120), Target::arch(121)];
const SM_100A: &[Target] = &[Target::arch(100)];
const EACH_WITH_TENSOR_MEMORY: &[Target] =
    &[Target::arch(100), Target::arch(101), Target::arch(103), Target::arch(107), Target::arch(110)];
const INTEGER_PRODUCTS: &[Target] = &[Target::arch(100), Target::arch(101), Target::arch(110)];
const REDUCING_LOADS: &[Target] = &[Target::family(101), Target::family(103)];

/// `scale-input-d` is the constant that may follow `enable-input-d`, which follows the descriptor or a vector.
fn scales_input(operands: &[Operand]) -> bool {
    let is_scalar = |operand: &&Operand| matches!(operand, Operand::Ident(_) | Operand::Not(_) | Operand::Int(_));
    let after_lanes = matches!(operands, [.., Operand::Vector(_), _, Operand::Int(_)]);
    after_lanes
        || (matches!(operands.last(), Some(Operand::Int(_))) && operands.iter().skip(3).filter(is_scalar).count() > 2)
}

pub(super) const WMMA: &[Rule] = &[
    since("m8n32k16|m32n8k16", 70, 61),
    since("aligned", 70, 63),
    since("s32|s8|u8", 72, 63),
    since("m8n8k32|m8n8k128", 75, 63),
    since("bf16|tf32|f64|m16n16k8", 80, 70),
    since("and", 80, 71),
];

pub(super) const MMA: &[Rule] = &[
    since("m16n8k8|m8n8k16|m8n8k32", 75, 65),
    since("m8n8k128", 75, 70),
    since("bf16|tf32|f64|m16n8k16|m16n8k32|m16n8k64|m16n8k128|m16n8k256", 80, 70),
    since("and|sp", 80, 71),
    since("f64 !m8n8k4", 90, 78),
    since("e4m3|e5m2", 89, 84),
    since("sp::ordered_metadata", 80, 85),
    since("e4m3|e5m2 m16n8k16|f16", 89, 87),
    only("kind::*|e3m2|e2m3|e2m1", FAMILY_120, 87),
    only("sp::ordered_metadata kind::mxf4|kind::mxf4nvf4", ARCH_120, 87),
    since("scale_vec::4X ue8m0", 120, 91),
];

/// For `ldmatrix` and `stmatrix`.
pub(super) const MOVE: &[Rule] = &[only("m16n16|m8n16|m16n8", BLACKWELL, 86), only("s8.s4", HOPPER_ON, 94)];

pub(super) const WGMMA: &[Rule] = &[since("sp", 90, 82), since("u8.s8|s8.u8", 90, 84)];

pub(super) const TCGEN05: &[Rule] = &[
    since("kind::mxf4nvf4", 100, 87),
    since("block16|block32", 100, 88),
    only("ld red", REDUCING_LOADS, 88),
    only("mma !ws|block_scale", FAMILY_100, 86).when(Test(scales_input)),
    only("shift", EACH_WITH_TENSOR_MEMORY, 86),
    only("sp kind::mxf4|kind::mxf4nvf4", EACH_WITH_TENSOR_MEMORY, 86),
    only("kind::i8", INTEGER_PRODUCTS, 86),
    only("scale_vec::*", SM_100A, 86),
    since("exclusive", 100, 94),
    only("multicast::cluster::32b|sync_restrict::*|kind::ti16|collector::b::*|decompress::*", FAMILY_107, 94),
];
