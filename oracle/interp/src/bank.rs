//! Registers of 32 lanes. A lane's taint is stored only while it has one, so exact values cost one mask test.

use warpsmith_machine::{LANES, Lanes, Mask};

use crate::taint::{Taint, Val};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Register {
    bits: Lanes<u64>,
    /// The bits of every lane, where those are known to be the same, as those of a loop's counter mostly are.
    uniform: Option<u64>,
    pub tainted: Mask,
}

impl Register {
    #[inline(always)]
    pub(crate) fn splat(bits: u64) -> Self {
        Self { bits: Lanes::splat(bits), uniform: Some(bits), tainted: Mask::NONE }
    }

    #[inline(always)]
    pub(crate) fn bits(&self) -> &Lanes<u64> {
        &self.bits
    }

    #[inline(always)]
    pub(crate) fn bits_mut(&mut self) -> &mut Lanes<u64> {
        self.uniform = None;
        &mut self.bits
    }

    #[inline(always)]
    pub(crate) fn uniform(&self) -> Option<u64> {
        self.uniform
    }

    /// Gives every lane these exact bits.
    #[inline(always)]
    pub(crate) fn fill(&mut self, bits: u64) {
        self.bits = Lanes::splat(bits);
        self.uniform = Some(bits);
        self.tainted = Mask::NONE;
    }
}

#[derive(Debug, Default)]
pub(crate) struct Bank {
    pub registers: Vec<Register>,
    /// As long as the last register that ever had a taint.
    taints: Vec<Option<Box<[Taint; LANES]>>>,
}

impl Bank {
    /// One register for each value, the same in every lane.
    pub(crate) fn uniform(values: Vec<Val>) -> Self {
        let registers = values.iter().map(|value| Register::splat(value.bits)).collect();
        let mut bank = Self { registers, taints: Vec::new() };
        for (index, value) in values.into_iter().enumerate().filter(|(_, value)| !value.taint.is_none()) {
            (0..LANES).for_each(|lane| bank.set(index, lane, value.clone()));
        }
        bank
    }

    #[inline]
    pub(crate) fn get(&self, index: usize, lane: usize) -> Val {
        Val { bits: self.registers[index].bits[lane], taint: self.taint(index, lane).clone() }
    }

    #[inline]
    pub(crate) fn taint(&self, index: usize, lane: usize) -> &Taint {
        let stored = self.taints.get(index).filter(|_| self.registers[index].tainted.has(lane));
        stored.and_then(Option::as_ref).map_or(&Taint::None, |taints| &taints[lane])
    }

    #[inline]
    pub(crate) fn set(&mut self, index: usize, lane: usize, val: Val) {
        let register = &mut self.registers[index];
        register.bits_mut()[lane] = val.bits;
        register.tainted.set(lane, !val.taint.is_none());
        if !val.taint.is_none() {
            if self.taints.len() <= index {
                self.taints.resize_with(index + 1, || None);
            }
            self.taints[index].get_or_insert_default()[lane] = val.taint;
        }
    }
}
