//! Registers of 32 lanes. A lane's doubt is stored only while it has one, so exact values cost one mask test.

use warpsmith_machine::{LANES, Lanes, Mask};

use crate::doubt::{Doubt, Val};

#[derive(Debug, Default)]
pub(crate) struct Bank {
    pub rows: Vec<Lanes<u64>>,
    pub doubtful: Vec<Mask>,
    /// As long as the last register that ever had a doubt.
    doubts: Vec<Option<Box<[Doubt; LANES]>>>,
}

impl Bank {
    /// The bytes of one register.
    pub(crate) const ROW_BYTES: u64 = size_of::<Lanes<u64>>() as u64;

    /// One register for each value, the same in every lane.
    pub(crate) fn uniform(values: Vec<Val>) -> Self {
        let rows = values.iter().map(|value| Lanes::splat(value.bits)).collect();
        let mut bank = Self { rows, doubtful: vec![Mask::NONE; values.len()], doubts: Vec::new() };
        for (index, value) in values.into_iter().enumerate().filter(|(_, value)| !value.doubt.is_none()) {
            (0..LANES).for_each(|lane| bank.set(index, lane, value.clone()));
        }
        bank
    }

    pub(crate) fn grow(&mut self, registers: usize) {
        self.rows.resize(registers, Lanes::splat(0));
        self.doubtful.resize(registers, Mask::NONE);
    }

    #[inline]
    pub(crate) fn get(&self, index: usize, lane: usize) -> Val {
        let stored = self.doubts.get(index).filter(|_| self.doubtful[index].has(lane)).and_then(Option::as_ref);
        Val { bits: self.rows[index][lane], doubt: stored.map_or(Doubt::None, |doubts| doubts[lane].clone()) }
    }

    #[inline]
    pub(crate) fn set(&mut self, index: usize, lane: usize, val: Val) {
        self.rows[index][lane] = val.bits;
        self.doubtful[index].set(lane, !val.doubt.is_none());
        if !val.doubt.is_none() {
            if self.doubts.len() <= index {
                self.doubts.resize_with(index + 1, || None);
            }
            self.doubts[index].get_or_insert_default()[lane] = val.doubt;
        }
    }
}
