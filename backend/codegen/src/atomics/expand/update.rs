//! The new value that each atomic operation stores, in plain instructions.

use warpsmith_ir::{BinaryOp, Builder, IntPredicate, RmwOp, Value};

use super::{Expander, Operation};
use crate::atomics::Access;
use crate::builtin::Builtin;

impl Expander<'_, '_, '_> {
    /// What memory holds after the operation, if it held `old`.
    pub(super) fn updated(&mut self, operation: Operation, old: Value) -> Value {
        let value = operation.value;
        let op = match (operation.access, operation.expected) {
            (Access::Modify(op), _) => op,
            (_, Some(expected)) => {
                let equal = self.build().icmp(IntPredicate::Eq, old, expected);
                return self.build().select(equal, value, old);
            }
            _ => RmwOp::Xchg,
        };
        match op {
            RmwOp::Xchg => value,
            RmwOp::Add => self.build().binary(BinaryOp::Add, old, value),
            RmwOp::Sub => self.build().binary(BinaryOp::Sub, old, value),
            RmwOp::And => self.build().binary(BinaryOp::And, old, value),
            RmwOp::Or => self.build().binary(BinaryOp::Or, old, value),
            RmwOp::Xor => self.build().binary(BinaryOp::Xor, old, value),
            RmwOp::FAdd => self.build().binary(BinaryOp::FAdd, old, value),
            RmwOp::FSub => self.build().binary(BinaryOp::FSub, old, value),
            RmwOp::Max => self.builtin(Builtin::SMax, &[old, value]),
            RmwOp::Min => self.builtin(Builtin::SMin, &[old, value]),
            RmwOp::UMax => self.builtin(Builtin::UMax, &[old, value]),
            RmwOp::UMin => self.builtin(Builtin::UMin, &[old, value]),
            RmwOp::FMax => self.builtin(Builtin::MaxNum, &[old, value]),
            RmwOp::FMin => self.builtin(Builtin::MinNum, &[old, value]),
            RmwOp::FMaximum => self.builtin(Builtin::Maximum, &[old, value]),
            RmwOp::FMinimum => self.builtin(Builtin::Minimum, &[old, value]),
            RmwOp::Nand => {
                let both = self.build().binary(BinaryOp::And, old, value);
                self.build().binary_int(BinaryOp::Xor, both, -1)
            }
            RmwOp::UIncWrap | RmwOp::UDecWrap | RmwOp::USubCond | RmwOp::USubSat => {
                bounded(self.build(), op, old, value)
            }
        }
    }
}

/// The operations that step `old` unless that passes a bound.
fn bounded(mut b: Builder<'_>, op: RmwOp, old: Value, value: Value) -> Value {
    let zero = b.int(b.type_of(old), 0);
    let below = b.icmp(IntPredicate::Ult, old, value);
    match op {
        RmwOp::UIncWrap => {
            let next = b.binary_int(BinaryOp::Add, old, 1);
            b.select(below, next, zero)
        }
        RmwOp::UDecWrap => {
            // Zero wraps round to the largest number, so one comparison finds both ends.
            let next = b.binary_int(BinaryOp::Sub, old, 1);
            let within = b.icmp(IntPredicate::Ult, next, value);
            b.select(within, next, value)
        }
        _ => {
            let difference = b.binary(BinaryOp::Sub, old, value);
            b.select(below, if op == RmwOp::USubSat { zero } else { old }, difference)
        }
    }
}
