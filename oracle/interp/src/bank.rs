//! Registers of 32 lanes. A lane's doubt is stored only while it has one, so exact values cost one mask test.

use warpsmith_machine::{LANES, Lanes, Mask};

use crate::doubt::{Doubt, Val};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Register {
    pub bits: Lanes<u64>,
    pub doubtful: Mask,
}

#[derive(Debug, Default)]
pub(crate) struct Bank {
    pub registers: Vec<Register>,
    /// As long as the last register that ever had a doubt.
    doubts: Vec<Option<Box<[Doubt; LANES]>>>,
}

impl Bank {
    /// One register for each value, the same in every lane.
    pub(crate) fn uniform(values: Vec<Val>) -> Self {
        let registers =
            values.iter().map(|value| Register { bits: Lanes::splat(value.bits), doubtful: Mask::NONE }).collect();
        let mut bank = Self { registers, doubts: Vec::new() };
        for (index, value) in values.into_iter().enumerate().filter(|(_, value)| !value.doubt.is_none()) {
            (0..LANES).for_each(|lane| bank.set(index, lane, value.clone()));
        }
        bank
    }

    #[inline]
    pub(crate) fn get(&self, index: usize, lane: usize) -> Val {
        let register = &self.registers[index];
        let stored = self.doubts.get(index).filter(|_| register.doubtful.has(lane)).and_then(Option::as_ref);
        Val { bits: register.bits[lane], doubt: stored.map_or(Doubt::None, |doubts| doubts[lane].clone()) }
    }

    #[inline]
    pub(crate) fn set(&mut self, index: usize, lane: usize, val: Val) {
        let register = &mut self.registers[index];
        register.bits[lane] = val.bits;
        register.doubtful.set(lane, !val.doubt.is_none());
        if !val.doubt.is_none() {
            if self.doubts.len() <= index {
                self.doubts.resize_with(index + 1, || None);
            }
            self.doubts[index].get_or_insert_default()[lane] = val.doubt;
        }
    }
}
