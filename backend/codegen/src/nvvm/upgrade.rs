//! Rewrites the intrinsics that IR can say by itself, so that every later pass sees through them: NVVM's retired ones,
//! and the calls that debug records have replaced.

use smallvec::SmallVec;
use warpsmith_ir::{
    Align, Atomicity, BinaryOp, Block, Builder, CastOp, FloatPredicate, Inst, InstData, Op, Ordering, Replacements,
    Symbol, Type, Value, address_space,
};

use crate::builtin::{Builtin, Callee};
use crate::error::Result;
use crate::intrinsics::Rewrite;
use crate::legalize::invariant_load;
use crate::pass::{Function, Unit};

/// The rotation that swaps the halves of 64 bits.
const HALF_TURN: i128 = 32;
/// Two to this power is infinite as a `double`, and its reciprocal zero.
const BEYOND_EXPONENTS: f64 = 1100.0;

pub(crate) fn upgrade(unit: &mut Unit<'_>) -> Result {
    let is_debug_call =
        |global| matches!(unit.callees.of_global(global), Callee::Builtin(Builtin::DbgDeclare | Builtin::DbgValue));
    if !unit.callees.rewrites().any(is_plain_ir) && !unit.module.order.iter().copied().any(is_debug_call) {
        return Ok(());
    }
    unit.for_each_function(|function| {
        let mut replacements = Replacements::default();
        for block in function.body.order.clone() {
            for inst in std::mem::take(&mut function.body[block].insts) {
                match function.unit.callees.rewrite(&function.unit.module.cx, &function.body[inst]) {
                    Some(rewrite) if is_plain_ir(rewrite) => {
                        replacements.insert(inst, Call { function, block, inst }.rewrite(rewrite));
                    }
                    _ => {
                        upgrade_debug_call(function, inst);
                        function.body[block].insts.push(inst);
                    }
                }
            }
        }
        replacements.apply(&mut function.body);
        Ok(())
    })
}

/// Turns a call of `llvm.dbg.declare` or `llvm.dbg.value` into the record that has replaced it.
fn upgrade_debug_call(function: &mut Function<'_, '_>, inst: Inst) {
    let (cx, data) = (&mut function.unit.module.cx, &mut function.body[inst]);
    let kind = match function.unit.callees.builtin(cx, data) {
        Some(Builtin::DbgDeclare) => "declare",
        Some(Builtin::DbgValue) => "value",
        _ => return,
    };
    if let (&[value, .., variable, expression], Some(location)) = (data.arguments(cx), data.debug_location) {
        data.op = Op::DebugRecord { kind: cx.symbol(kind), list: None };
        data.operands = SmallVec::from_slice(&[value, variable, expression, Value::Meta(location)]);
        (data.debug_location, data.attachments) = Default::default();
    }
}

fn is_plain_ir(rewrite: Rewrite) -> bool {
    !matches!(rewrite, Rewrite::Reflect | Rewrite::Warning | Rewrite::Error)
}

/// A call whose types fit its intrinsic, and the block at whose end its stand-in goes.
struct Call<'f, 'u, 'a> {
    function: &'f mut Function<'u, 'a>,
    block: Block,
    inst: Inst,
}

impl Call<'_, '_, '_> {
    fn build(&mut self) -> Builder<'_> {
        let mut builder = self.function.builder(self.block);
        builder.stand_in_for(self.inst);
        builder
    }

    fn call(&mut self, name: &'static str, result: Type, arguments: &[Value]) -> Value {
        let params: SmallVec<[Type; 3]> = arguments.iter().map(|&argument| self.function.type_of(argument)).collect();
        let (signature, callee) = self.function.unit.declare(name, result, &params);
        self.build().call(signature, callee, arguments)
    }

    fn rewrite(mut self, rewrite: Rewrite) -> Value {
        let data = &self.function.body[self.inst];
        let mut arguments = SmallVec::<[Value; 3]>::from_slice(data.arguments(&self.function.unit.module.cx));
        let (result, first) = (data.ty, arguments[0]);
        let ty = self.function.type_of(first);
        match rewrite {
            Rewrite::Builtin(builtin) => {
                // These say whether their edge case is poison, and here it never is.
                if matches!(builtin, Builtin::Abs | Builtin::Ctlz) {
                    arguments.push(self.build().int(Type::I1, 0));
                }
                let value = self.call(builtin.name(), ty, &arguments);
                self.build().cast(CastOp::Trunc, value, result)
            }
            Rewrite::Rotate(builtin) => {
                let amount = match arguments.get(1) {
                    Some(&amount) => self.build().cast(CastOp::ZExt, amount, ty),
                    None => self.build().int(ty, HALF_TURN),
                };
                self.call(builtin.name(), ty, &[first, first, amount])
            }
            Rewrite::Cast => self.cast(first, result),
            Rewrite::ReadOnlyLoad => self.read_only_load(result, first, arguments.get(1).copied()),
            Rewrite::Atomic(op) => {
                let atomic = Atomicity { ordering: Ordering::Monotonic, scope: Symbol::EMPTY };
                self.build().op(Op::AtomicRmw { op, align: None, atomic }, result, &arguments)
            }
            Rewrite::Pairwise(name) => (0..2).fold(first, |pair, index| {
                let mut scalars = arguments.clone();
                let vectors = &mut scalars[..arguments.len() - 1];
                vectors.iter_mut().for_each(|vector| *vector = self.build().extract(*vector, index));
                let element = self.call(name, Type::FLOAT, &scalars);
                self.build().insert(pair, element, index)
            }),
            Rewrite::DoubleExp2 => self.double_exp2(first),
            Rewrite::DoubleLog2 => self.double_log2(first),
            Rewrite::Reflect | Rewrite::Warning | Rewrite::Error => unreachable!("these are left to later passes"),
        }
    }

    fn cast(&mut self, value: Value, to: Type) -> Value {
        let mut b = self.build();
        let same_space = b.cx.pointer_space(b.type_of(value)) == b.cx.pointer_space(to);
        b.cast(if same_space { CastOp::BitCast } else { CastOp::AddrSpaceCast }, value, to)
    }

    fn read_only_load(&mut self, ty: Type, pointer: Value, align: Option<Value>) -> Value {
        let module = &mut self.function.unit.module;
        let attachments = invariant_load(module);
        let cx = &mut module.cx;
        let align = align.and_then(|align| Align::new(cx.as_uint(align)?.try_into().ok()?));
        let global = cx.pointer_type(address_space::GLOBAL);
        let pointer = self.cast(pointer, global);
        let load = InstData::new(Op::Load { align, atomic: None }, ty, &[pointer]);
        self.build().push(InstData { attachments, ..load }).into()
    }

    fn double(&mut self, number: f64) -> Value {
        self.build().cx.float(Type::DOUBLE, number.to_bits().into()).into()
    }

    /// The `float` instruction `name`, on a number that is well within its range.
    fn through_float(&mut self, name: &'static str, value: Value) -> Value {
        let narrow = self.build().cast(CastOp::FpTrunc, value, Type::FLOAT);
        let result = self.call(name, Type::FLOAT, &[narrow]);
        self.build().cast(CastOp::FpExt, result, Type::DOUBLE)
    }

    /// Splits off the whole part, so that the result has the range of a `double`.
    fn double_exp2(&mut self, mut x: Value) -> Value {
        for (predicate, limit) in [(FloatPredicate::Ogt, BEYOND_EXPONENTS), (FloatPredicate::Olt, -BEYOND_EXPONENTS)] {
            let limit = self.double(limit);
            let beyond = self.build().fcmp(predicate, x, limit);
            x = self.build().select(beyond, limit, x);
        }
        let whole = self.call("nvvm.d2i.rn", Type::I32, &[x]);
        let rounded = self.build().cast(CastOp::SiToFp, whole, Type::DOUBLE);
        let fraction = self.build().binary(BinaryOp::FSub, x, rounded);
        let power = self.through_float("nvvm.ex2.approx.f", fraction);
        self.call("ldexp", Type::DOUBLE, &[power, whole])
    }

    /// Splits off the exponent, so that the argument has the range of a `double`.
    fn double_log2(&mut self, x: Value) -> Value {
        let pair = self.build().cx.struct_type(&[Type::DOUBLE, Type::I32], false);
        let parts = self.call("frexp", pair, &[x]);
        let (fraction, exponent) = (self.build().extract(parts, 0), self.build().extract(parts, 1));
        let logarithm = self.through_float("nvvm.lg2.approx.f", fraction);
        let exponent = self.build().cast(CastOp::SiToFp, exponent, Type::DOUBLE);
        self.build().binary(BinaryOp::FAdd, logarithm, exponent)
    }
}
