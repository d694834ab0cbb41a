//! The pure operations that have no [vector form](super::vector), and the lanes that such a form leaves to [`evaluate`].

use warpsmith_ir::Flags;
use warpsmith_machine::{Lanes, Mask, Stop};

use super::extents::Extent;
use super::turn::{Lane, Turn};
use super::vector::Stride;
use crate::code::{Addressed, Item, Offset, Pure, Reg};
use crate::scalar::float::{FloatFn, FloatOp};
use crate::scalar::int::IntFn;
use crate::taint::follow;
use crate::{evaluate, pointers};

/// So many lanes on the slow path count as one more step, so that the limit on steps still bounds the time.
const LANES_PER_STEP: u64 = 4;

impl Turn<'_, '_, '_> {
    /// `again` are the lanes that a vector form has left, if one has run.
    #[inline(never)]
    pub(super) fn pure(&mut self, op: &Pure, again: Option<Mask>) -> Result<(), Stop> {
        let again = again.unwrap_or_else(|| match *op {
            Pure::Int { function, dst, args } => self.rare_integer(function, dst, args),
            Pure::Float { function, loose: false, dst, args } => self.rare_float(function, dst, args),
            Pure::SharePoison(item) => item.words().fold(Mask::NONE, |all, word| all | self.tainted(word.reg)),
            _ => self.mask,
        });
        if again.is_empty() { Ok(()) } else { self.each_lane(op, again) }
    }

    fn each_lane(&mut self, op: &Pure, lanes: Mask) -> Result<(), Stop> {
        let bounds = self.run.scope.options.bounds;
        let words = if let Pure::Wide { args, .. } = op { u64::from(args[0].width.div_ceil(64)) } else { 1 };
        self.machine.spend(u64::from(lanes.count()) * words * words / LANES_PER_STEP);
        for lane in lanes.lanes() {
            let words = &mut Lane { frame: self.frame, constants: &self.function.constants, lane };
            evaluate::pure(op, words, bounds).map_err(|trouble| self.trouble(trouble, lane))?;
        }
        if let (Some(log), &Pure::Float { function, loose: true, dst, args }) =
            (&self.run.scope.options.subject_floats, op)
        {
            for lane in lanes.lanes() {
                let operands = args.map(|reg| self.get(reg, lane));
                self.set(dst, lane, follow(log, function, &operands, self.get(dst, lane)));
            }
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn copy(&mut self, dst: Reg, src: Reg) {
        if !self.vectors().copy(dst, src).is_empty() {
            self.copy_taints(dst, src);
        }
    }

    #[inline(never)]
    fn copy_taints(&mut self, dst: Reg, src: Reg) {
        self.tainted(src).lanes().for_each(|lane| self.set(dst, lane, self.get(src, lane)));
    }

    fn rare_integer(&mut self, function: IntFn, dst: Reg, args: [Reg; 3]) -> Mask {
        self.running_lanes(dst, args, |operands| {
            let result = function.apply(operands);
            let undefined = function.op.divides() && function.bad_division(operands[0], operands[1]).is_some();
            (result, undefined || function.poisons(operands, result))
        })
    }

    /// `scalar` gives a result and whether it needs a second look. Returns the lanes to work out again.
    fn running_lanes(&mut self, dst: Reg, args: [Reg; 3], scalar: impl Fn([u64; 3]) -> (u64, bool)) -> Mask {
        let mut results = Lanes::splat(0);
        let mut again = self.tainted(args[0]) | self.tainted(args[1]) | self.tainted(args[2]);
        let [a, b, c] = args.map(|arg| self.row(arg));
        for lane in (self.mask - again).lanes() {
            let (result, is_odd) = scalar([a[lane], b[lane], c[lane]]);
            results[lane] = result;
            again.set(lane, is_odd);
        }
        self.write(dst, &results);
        again
    }

    fn rare_float(&mut self, function: FloatFn, dst: Reg, args: [Reg; 3]) -> Mask {
        if matches!(function.op, FloatOp::Exponent(_)) || function.flags.intersects(Flags::NNAN | Flags::NINF) {
            return self.mask;
        }
        self.running_lanes(dst, args, |operands| {
            let result = function.apply(operands);
            let gave_nan = function.op.int_result().is_none() && function.result_format().is_nan(result);
            (result, gave_nan || function.overflows(operands[0]))
        })
    }

    /// `again` is as for [`pure`](Self::pure).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn addressed(&mut self, op: &Addressed, again: Option<Mask>) {
        let again = match (again, op) {
            (Some(again), _) => again,
            (None, Addressed::Offset(step)) => {
                let extent = self.find_extent(step);
                self.vectors().offset(&Stride::new(step), extent)
            }
            (None, &Addressed::Equality { dst, src, pointers }) => self.equality(dst, src, pointers),
            (None, _) => self.mask,
        };
        if !again.is_empty() {
            self.each_addressed(op, again);
        }
    }

    #[inline(never)]
    fn each_addressed(&mut self, op: &Addressed, lanes: Mask) {
        for lane in lanes.lanes() {
            let words = &mut Lane { frame: self.frame, constants: &self.function.constants, lane };
            pointers::addressed(*op, words, self.machine, lane);
        }
    }

    /// Only different places on the stack need a second look.
    #[inline(never)]
    fn equality(&mut self, dst: Reg, src: Reg, pointers: [Item; 2]) -> Mask {
        self.copy(dst, src);
        let space = pointers::space_of(pointers[0]);
        let [a, b] = pointers.map(|pointer| self.row(pointer.reg));
        Mask::from_fn(|lane| a[lane] != b[lane] && self.is_on_stack(space, a[lane])) & self.mask
    }

    /// Of the object that the first running lane points into.
    #[inline(never)]
    fn find_extent(&mut self, step: &Offset) -> Extent {
        let lane = self.mask.first().unwrap_or(0);
        let address = self.row(step.base)[lane];
        let Some(object) = self.machine.map().object_at(step.space, lane, address) else { return Extent::NOWHERE };
        let extent = Extent { start: object.start, size: object.end - object.start };
        if !self.is_on_stack(step.space, address) {
            self.extents.add(step.space, extent);
        } else if !step.flags.is_empty() {
            // Lanes nearly always have their slots in the same places. That will do for provenance, but not for poison.
            return Extent::NOWHERE;
        }
        extent
    }
}
