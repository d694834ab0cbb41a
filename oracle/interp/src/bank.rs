//! Registers of 32 lanes. A lane's taint is stored only while it has one, so exact values cost one mask test.

use warpsmith_machine::{LANES, Lanes, Mask};

use crate::taint::{Taint, Val};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Register {
    pub bits: Lanes<u64>,
    pub tainted: Mask,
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
        let registers =
            values.iter().map(|value| Register { bits: Lanes::splat(value.bits), tainted: Mask::NONE }).collect();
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
        register.bits[lane] = val.bits;
        register.tainted.set(lane, !val.taint.is_none());
        if !val.taint.is_none() {
            if self.taints.len() <= index {
                self.taints.resize_with(index + 1, || None);
            }
            self.taints[index].get_or_insert_default()[lane] = val.taint;
        }
    }
}
