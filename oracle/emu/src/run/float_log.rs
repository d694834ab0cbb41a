//! Notes the sums and the approximate instructions of a run, for a reference that is to make the same choices.

use warpsmith_launch::{Approximation, ElementType, FloatLog, FloatOperation};
use warpsmith_machine::Mask;

use crate::alu::{Alu, Float, FloatOp, Format, Function, Rounding};
use crate::code::{Action, Op};
use crate::rows::Rows;

/// Notes what `lanes` are about to compute in `op`.
pub(super) fn note(log: &mut FloatLog, op: &Op, rows: &Rows<'_>, lanes: Mask) {
    let Action::Arithmetic(arithmetic) = &op.action else { return };
    let Alu::Float(float) = arithmetic.alu else { return };
    let ty = match float.format {
        Format::F16 => ElementType::F16,
        Format::Bf16 => ElementType::Bf16,
        Format::F32 => ElementType::F32,
        Format::F64 => ElementType::F64,
        _ => return,
    };
    for lane in lanes.lanes() {
        let sources = arithmetic.sources.map(|source| rows.get(source, lane));
        let (result, _) = arithmetic.alu.eval(sources);
        for half in 0..=u32::from(float.pair) {
            let element = |bits: u64| bits >> (half * float.format.bits()) & ty.mask();
            let Some(operation) = operation(float, sources.map(element)) else { return };
            log.record(ty, operation, element(result));
            // An exact product leaves no choice, so the reference knows it only as a term of a plain sum.
            if let FloatOperation::FusedSum([a, b, c]) = operation
                && let Some(product) = exact_product(float, a, b)
            {
                log.record(ty, FloatOperation::Sum([product, c]), element(result));
            }
        }
    }
}

fn exact_product(fused: Float, a: u64, b: u64) -> Option<u64> {
    let sign = fused.format.sign();
    let plain = Float { pair: false, ..fused };
    let (product, _) = Alu::Float(Float { op: FloatOp::Mul, ..plain }).eval([a, b, 0, 0]);
    let (error, _) = Alu::Float(plain).eval([a, b, product ^ sign, 0]);
    (error & !sign == 0).then_some(product)
}

fn operation(float: Float, [a, b, c, _]: [u64; 4]) -> Option<FloatOperation> {
    let approximation = match float.op {
        _ if float.rounding != Rounding::Nearest => return None,
        FloatOp::Add => return Some(FloatOperation::Sum([a, b])),
        FloatOp::Sub => return Some(FloatOperation::Sum([a, b ^ float.format.sign()])),
        FloatOp::Fma => return Some(FloatOperation::FusedSum([a, b, c])),
        _ if !float.approximate => return None,
        FloatOp::Div | FloatOp::FastDiv => return Some(FloatOperation::Approximate(Approximation::Quotient, [a, b])),
        FloatOp::Rcp | FloatOp::Coarse { root: false } => Approximation::Reciprocal,
        FloatOp::Function(Function::Rsqrt) | FloatOp::Coarse { root: true } => Approximation::ReciprocalRoot,
        FloatOp::Sqrt => Approximation::SquareRoot,
        FloatOp::Function(Function::Sin) => Approximation::Sine,
        FloatOp::Function(Function::Cos) => Approximation::Cosine,
        FloatOp::Function(Function::Lg2) => Approximation::Log2,
        FloatOp::Function(Function::Ex2) => Approximation::Exp2,
        FloatOp::Function(Function::Tanh) => Approximation::Tanh,
        _ => return None,
    };
    Some(FloatOperation::Approximate(approximation, [a, 0]))
}
