//! How taint passes through arithmetic, and where it steers a thread.

use warpsmith_launch::Fault;
use warpsmith_machine::{Lanes, Mask, Stop};

use super::Step;
use crate::alu::{Alu, BitOp, Float, IntOp};
use crate::code::{Action, Arithmetic, Code, Op, Reg};
use crate::fast::{Basic, Fast};
use crate::operands::Role;
use crate::taint::{Open, Taint, Taints, Use, may_open, open_through, spread_through};

impl Taints {
    /// Whether `op` reads or sets a register that is tainted in one of `lanes`.
    #[inline(never)]
    pub(crate) fn concern(&self, code: &Code, op: &Op, lanes: Mask) -> bool {
        let mut tainted = op.guard.map_or(Mask::NONE, |guard| self.lanes(guard.predicate));
        match &op.action {
            // One unset register is enough to bring every instruction of its function here.
            Action::Arithmetic(Arithmetic { result, sources, flag: None, .. }) => {
                tainted = sources.iter().fold(tainted | self.lanes(*result), |all, &source| all | self.lanes(source));
            }
            action => code.operands(action, |_, reg| tainted |= self.lanes(reg)),
        }
        !(tainted & lanes).is_empty()
    }
}

impl Step<'_, '_> {
    /// Looks at what decides whether, where and how `op` is done. `lanes` stand at it, whatever its guard says. Gives
    /// the fault of a tainted address, which explains why the access fails, if it does.
    pub(crate) fn check_steering(&mut self, op: &Op, lanes: Mask) -> Result<Option<Fault>, Stop> {
        if self.taints.is_empty() {
            return Ok(None);
        }
        if let Some(guard) = op.guard {
            let is_branch = matches!(op.action, Action::Branch { .. });
            self.steer_by(guard.predicate, lanes, if is_branch { Use::Branch } else { Use::Guard })?;
        }
        let mut steering = Vec::new();
        self.code.operands(&op.action, |role, reg| match role {
            Role::Address => steering.push((reg, Use::Address)),
            Role::Control => steering.push((reg, Use::Operand)),
            Role::Data | Role::Result => {}
        });
        let mut bad_address = None;
        for (reg, usage) in steering {
            let fault = self.steer_by(reg, self.rows.mask, usage)?;
            bad_address = bad_address.or(fault.filter(|_| usage == Use::Address));
        }
        Ok(bad_address)
    }

    /// Notes that `reg` steers `lanes`, and gives the fault of the first in which it is tainted.
    pub(crate) fn steer_by(&mut self, reg: Reg, lanes: Mask, usage: Use) -> Result<Option<Fault>, Stop> {
        let mut first = None;
        for lane in (self.taints.lanes(reg) & lanes).lanes() {
            let steering = self.tracker.steer(self.machine, lane, self.site, self.taints.get(reg, lane), usage)?;
            first = first.or(steering);
        }
        Ok(first.map(|steering| steering.fault()))
    }

    /// The running lanes in which any of `registers` is tainted.
    pub(super) fn tainted(&self, registers: &[Reg]) -> Mask {
        registers.iter().fold(Mask::NONE, |all, &reg| all | self.taints.lanes(reg)) & self.rows.mask
    }

    /// For an operation whose results depend on no data.
    pub(super) fn clear_results(&mut self, action: &Action) {
        if !self.taints.is_empty() {
            self.code.operands(action, |role, reg| {
                if role == Role::Result {
                    self.taints.clear(reg, self.rows.mask);
                }
            });
        }
    }

    /// In a run with some latitude, taints the results of an operation that PTX leaves open and that is no arithmetic.
    pub(super) fn open_results(&mut self, action: &Action) {
        let Some(latitude) = self.tracker.latitude else { return };
        let open = match action {
            Action::ActiveMask(_) => Open::Unspecified,
            Action::Alloca { .. } if latitude.addresses => Open::Address,
            Action::Atomic(_) if latitude.order => Open::Order,
            Action::Load(access) if latitude.order && !access.ordering.is_weak() => Open::Order,
            _ => return,
        };
        self.code.operands(action, |role, reg| {
            for lane in self.rows.mask.lanes().filter(|_| role == Role::Result) {
                reg.halves().for_each(|half| self.taints.set(half, lane, self.taints.get(half, lane).or(open.taint())));
            }
        });
    }

    pub(super) fn arithmetic(&mut self, arithmetic: &Arithmetic) {
        if !self.taints.is_empty() || self.tracker.latitude.is_some() {
            self.spread_taint(arithmetic);
        }
        self.rows.arithmetic(arithmetic);
    }

    /// The running lanes in which `arithmetic` may give an open result for exact sources. A sum or a product that names
    /// its rounding does so only if it gives a NaN, and it gives none for finite numbers.
    fn opening_lanes(&self, &Arithmetic { fast, sources: [a, b, c, _], alu, .. }: &Arithmetic) -> Mask {
        let (basic, word, exponent) = match fast {
            Some(Fast::F32(basic)) => (basic, 0, f32::INFINITY.to_bits()),
            Some(Fast::F64(basic)) => (basic, 1, (f64::INFINITY.to_bits() >> 32) as u32),
            _ => return self.rows.mask,
        };
        let is_fixed = matches!(
            (basic, alu),
            (Basic::Add | Basic::Sub, Alu::Float(Float { approximate: false, .. }))
                | (Basic::Mul | Basic::Fma, Alu::Float(Float { approximate: false, fusible: false, .. }))
        );
        let unbounded = |source: Reg| {
            let row = self.rows.row(source.word(word));
            Mask::from_fn(|lane| row[lane] & exponent == exponent)
        };
        if is_fixed { (unbounded(a) | unbounded(b) | unbounded(c)) & self.rows.mask } else { self.rows.mask }
    }

    /// Call this before the values are computed, since a result may be one of the sources.
    fn spread_taint(&mut self, arithmetic: &Arithmetic) {
        let &Arithmetic { result, sources, flag, alu, .. } = arithmetic;
        let cancels = sources[0] == sources[1] && matches!(alu, Alu::Bits(BitOp::Xor, _) | Alu::Int(IntOp::Sub, _));
        let is_open = self.tracker.latitude.is_some();
        let tainted = match () {
            () if is_open && may_open(alu) => self.opening_lanes(arithmetic) | self.tainted(&sources),
            () if cancels => Mask::NONE,
            () => self.tainted(&sources),
        };
        if tainted.is_empty() {
            return std::iter::once(result).chain(flag).for_each(|reg| self.taints.clear(reg, self.rows.mask));
        }
        let mut spread = Lanes::splat([Taint::CLEAN; 2]);
        for lane in tainted.lanes() {
            let taints = sources.map(|source| self.taints.get(source, lane));
            let values = sources.map(|source| self.rows.get(source, lane));
            spread[lane] =
                if is_open { open_through(alu, values, taints) } else { spread_through(alu, values, taints) };
            if let Alu::Compare(_) = alu {
                let is_copy = |index: usize| !taints[index].is_clean() && !taints[index].cause.is_computed();
                let defined = (0..2).find(|&index| taints[index].is_clean() && is_copy(1 - index));
                self.tracker.compared_with = self.tracker.compared_with.or(defined.map(|index| values[index] as u32));
            }
        }
        for (which, reg) in std::iter::once(result).chain(flag).enumerate() {
            self.taints.clear(reg, self.rows.mask - tainted);
            tainted.lanes().for_each(|lane| self.taints.set(reg, lane, spread[lane][which]));
        }
    }
}
