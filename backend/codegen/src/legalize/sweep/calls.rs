//! Calls, and the other instructions whose operands and results keep their own types.

use warpsmith_ir::{Align, BinaryOp, CastOp, Flags, FloatPredicate, Inst, InstData, MetaData, Op, Symbol, Type, Value};

use super::Sweep;
use crate::builtin::Builtin;
use crate::legalize::library::FUNCTIONS as LIBRARY_FUNCTIONS;
use crate::legalize::lowering::{Home, Shape};
use crate::legalize::memory::Access;
use crate::legalize::soft::Rounding;
use crate::legalize::term::{Term, Terms};
use crate::legalize::transfer::{Source, Transfer};

impl<'l> Sweep<'l> {
    pub(super) fn cross_boundary(&self, inst: Inst, data: &InstData) -> Option<Term<'l>> {
        let is_callee = |position: usize| position == 0 && data.op.signature().is_some();
        let operands = data.operands.iter().enumerate().map(|(position, &operand)| match operand {
            Value::Param(_) => operand,
            Value::Const(_) if is_callee(position) => operand,
            _ => self.term(operand).glued(),
        });
        self.keep(inst, operands.collect())
    }

    /// An operand of a debug record, which must not make code.
    pub(super) fn described(&self, value: Value) -> Value {
        let ty = self.lowering.type_of(value);
        match value {
            Value::Inst(_) if self.lowering.shape(ty) != Shape::Register => self.lowering.cx_mut().poison(ty).into(),
            Value::Inst(inst) if let Some(Home::Register(register)) = self.homes[inst] => register,
            _ => value,
        }
    }

    pub(super) fn call_builtin(&self, inst: Inst, builtin: Builtin, flags: Flags, data: &InstData) -> Option<Term<'l>> {
        use Builtin::*;
        let lowering = self.lowering;
        match builtin {
            // The debug calls that DWARF has a use for are records by now.
            _ if builtin.does_nothing() || builtin.is_debug_record() => return None,
            Trap | DebugTrap | StackSave | StackRestore | ReadCycleCounter | ReadSteadyCounter | VaStart | VaEnd
            | VaCopy => {
                return self.cross_boundary(inst, data);
            }
            UbsanTrap => return Some(lowering.emit_call(Trap.name(), flags, Type::VOID, &[])),
            _ => {}
        }
        let transfer = Transfer::read(&lowering.cx(), builtin, data);
        if let Some(transfer) = transfer {
            self.transfer(transfer);
            return None;
        }
        let count = data.arguments(&lowering.cx()).len();
        let arguments: Terms<'l> = data.operands[1..=count].iter().map(|&argument| self.term(argument)).collect();
        if builtin == Constrained
            && let plain @ Some(_) = self.constrained(data, &arguments)
        {
            return plain;
        }
        if let (FpTruncRound, [value, mode]) = (builtin, &arguments[..]) {
            return Some(self.round_as_asked(*value, mode.value(), data.ty));
        }
        if let (MemsetPattern, &[pointer, pattern, count, _]) = (builtin, &arguments[..]) {
            Access { flags: Flags::VOLATILE, ..Access::new(pointer, Align::ONE) }.fill_with_pattern(pattern, count);
            return None;
        }
        let masked = || {
            let stated = {
                let cx = lowering.cx();
                cx.signature(data.op.signature()?).params.iter().find_map(|&set| cx.attribute_align(set, "align"))
            };
            lowering.masked(builtin, data.ty, &arguments, stated.unwrap_or(Align::ONE))
        };
        masked().or_else(|| Some(lowering.builtin(builtin, flags, data.ty, &arguments)))
    }

    fn transfer(&self, transfer: Transfer) {
        let access = |pointer, align| Access { flags: transfer.flags, ..Access::new(self.term(pointer), align) };
        let source = match transfer.builtin {
            Builtin::Memset => Source::Byte(self.term(transfer.source)),
            builtin => Source::Memory(access(transfer.source, transfer.source_align), builtin == Builtin::Memmove),
        };
        access(transfer.target, transfer.target_align).fill(source, self.term(transfer.length));
    }

    /// The text of a metadata argument.
    fn string(&self, argument: Value) -> Symbol {
        match argument {
            Value::Meta(node) if let MetaData::Text(text) = self.metadata[node] => text,
            _ => Symbol::EMPTY,
        }
    }

    /// `llvm.experimental.constrained.*` as the plain operation, since a GPU has one rounding mode and no exceptions.
    fn constrained(&self, data: &InstData, arguments: &[Term<'l>]) -> Option<Term<'l>> {
        let lowering = self.lowering;
        let (operands, notes) =
            arguments.split_at(arguments.iter().position(|argument| argument.ty == Type::METADATA)?);
        let cx = lowering.cx();
        let mut words = cx.text(self.globals[cx.as_global(data.operands[0])?].name).split('.');
        let name = words.find(|&word| word == "constrained").and_then(|_| words.next())?;
        let builtin = Builtin::from_name(name).filter(|_| !LIBRARY_FUNCTIONS.contains(&name));
        let op = match (name, operands.len()) {
            ("fcmp" | "fcmps", 2) => FloatPredicate::from_name(cx.text(self.string(notes[0].value()))).map(Op::FCmp),
            (_, 2) => BinaryOp::from_name(name).map(Op::Binary),
            (_, 1) if builtin.is_none() => CastOp::from_name(name).map(Op::Cast),
            _ => None,
        };
        drop(cx);
        let plain = op.map(|op| lowering.apply(op, data.flags, data.ty, operands));
        plain.or_else(|| Some(lowering.builtin(builtin?, data.flags, data.ty, operands)))
    }

    /// `fptrunc.round`
    fn round_as_asked(&self, value: Term<'l>, mode: Value, ty: Type) -> Term<'l> {
        let lowering = self.lowering;
        let rounding = match lowering.cx().text(self.string(mode)) {
            "round.towardzero" => Rounding::Zero,
            "round.upward" => Rounding::Up,
            "round.downward" => Rounding::Down,
            "round.tonearestaway" => Rounding::NearestAway,
            _ => Rounding::NearestEven,
        };
        let convert = |ty, value: &[Term<'l>]| lowering.flushed(Flags::empty(), value[0]).soft_convert(ty, rounding);
        match value.shape() {
            Shape::Vector(..) => lowering.map_lanes(ty, &[value], convert),
            _ => convert(ty, &[value]),
        }
    }
}
