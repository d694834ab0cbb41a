//! Tells the [recorder](crate::debug::Recorder) of each instruction, and of where variables have come to live.

use warpsmith_ir::{CastOp, ConstKind, Inst, Op, Value};
use warpsmith_ptx::{Needs, Space};

use super::Selector;
use super::values::Home;
use crate::debug::{Location, Recorded, Recorder};

const INLINED_AT: Needs = Needs::new(10, 72);

impl<'a> Selector<'a> {
    pub(super) fn begin_debug(&mut self) -> Option<Recorder<'a, 'a>> {
        // An old target with no version asked for is better served by an old version than by more detail.
        let shows_inlining = self.target.offers(INLINED_AT) || self.target.has(50, 72);
        Some(Recorder::begin(self.shared.sources?, self.global, shows_inlining, &mut self.out))
    }

    /// Comes before the code of `inst`.
    pub(super) fn describe(&mut self, recorder: &mut Recorder<'_, '_>, inst: Inst, has_code: bool) {
        let data = &self.body[inst];
        match (data.op, &data.operands[..]) {
            (Op::DebugRecord { kind, list }, &[value, Value::Meta(variable), Value::Meta(expression), .., last]) => {
                let place = match self.cx.text(kind) {
                    _ if list.is_some() => None,
                    "declare" => self.memory_location(value),
                    _ => self.value_location(value),
                };
                if let Value::Meta(location) = last {
                    recorder.variable(variable, expression, location, place);
                }
            }
            _ => data
                .debug_location
                .filter(|_| has_code)
                .into_iter()
                .for_each(|at| recorder.instruction(at, &mut self.out)),
        }
    }

    pub(super) fn end_debug(&mut self, recorder: Recorder<'_, '_>) -> Recorded {
        let recorded = recorder.end(&mut self.out);
        if recorded.shows_inlining() {
            self.version = self.version.max(INLINED_AT.version);
        }
        recorded
    }

    /// The stack slot or `byval` parameter that `pointer` points into.
    fn memory_location(&self, mut pointer: Value) -> Option<Location> {
        const MOST_STEPS: usize = 8;
        let mut offset = 0u64;
        for _ in 0..MOST_STEPS {
            let inst = match self.resolve(pointer) {
                Value::Inst(inst) => inst,
                Value::Param(index) => return self.parameter_location(index as usize, offset),
                _ => return None,
            };
            let data = &self.body[inst];
            match data.op {
                Op::Cast(CastOp::AddrSpaceCast) => {}
                Op::GetElementPtr { .. } => offset = offset.wrapping_add(self.cx.as_sint(data.operands[1])? as u64),
                _ => {
                    let offset = offset.wrapping_add(self.slot_offset(inst.into())?);
                    return Some(Location::Memory {
                        symbol: self.frame_declaration()?.name,
                        offset,
                        space: Space::Local,
                    });
                }
            }
            pointer = data.operands[0];
        }
        None
    }

    fn parameter_location(&self, index: usize, offset: u64) -> Option<Location> {
        let slot = &self.abi.params[index];
        let symbol = self.shared.names.param(self.global, &index.to_string()).concat();
        (slot.by_value && slot.size > 0).then_some(Location::Memory { symbol, offset, space: Space::Param })
    }

    fn value_location(&self, value: Value) -> Option<Location> {
        if matches!(value, Value::Meta(_))
            || crate::leaves::scalar_width(self.cx, self.layouts, self.type_of(value))? < 8
        {
            return None;
        }
        let first = match self.resolve(value) {
            Value::Inst(inst) if self.is_used(inst) => match self.insts[inst].home {
                Home::Regs(first) => first,
                _ => return None,
            },
            Value::Param(index) => Some(self.params[index as usize]).filter(|param| param.is_read)?.first_reg,
            other => match self.cx.const_kind(other)? {
                ConstKind::Int(bits) | ConstKind::Float(bits) => return Some(Location::Constant(*bits as u64)),
                _ => return None,
            },
        };
        Some(Location::Register(*self.regs.get(first as usize)?))
    }
}
