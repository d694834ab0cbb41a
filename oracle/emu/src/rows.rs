//! The registers of one frame, as the lanes that are running see them.

use warpsmith_machine::{Lanes, Mask};

use crate::alu::low_bits;
use crate::code::{Arithmetic, Code, Op, Reg};
use crate::taint::Junk;

pub(crate) type Row = Lanes<u32>;

/// Makes `rows` those of a new frame of `code`, all but its preloads. What is unset holds `junk`.
pub(crate) fn reset(rows: &mut Vec<Row>, code: &Code, junk: Junk) {
    rows.clear();
    rows.resize(code.rows as usize, Lanes::splat(junk.word(0)));
    for (word, _) in &code.unset {
        rows[word.row()] = Lanes::splat(junk.word(word.row() as u32));
    }
    for &(reg, value) in &code.constants {
        Rows { rows, mask: Mask::ALL }.splat(reg, value);
    }
}

/// Reads see every lane, and writes touch only those of `mask`.
pub(crate) struct Rows<'a> {
    pub(crate) rows: &'a mut [Row],
    pub(crate) mask: Mask,
}

impl Rows<'_> {
    #[inline(always)]
    pub(crate) fn row(&self, reg: Reg) -> &Row {
        &self.rows[reg.row()]
    }

    /// The first two rows of `reg`.
    #[inline(always)]
    pub(crate) fn wide(&self, reg: Reg) -> Lanes<u64> {
        let (low, high) = (self.row(reg), self.row(reg.word(1)));
        Lanes::from_fn(|lane| u64::from(high[lane]) << 32 | u64::from(low[lane]))
    }

    /// With zeros above the register's width.
    #[inline(always)]
    pub(crate) fn values(&self, reg: Reg) -> Lanes<u64> {
        if reg.is_wide() {
            return self.wide(reg);
        }
        let (row, kept) = (self.row(reg), low_bits(reg.bits().into()) as u32);
        Lanes::from_fn(|lane| (row[lane] & kept).into())
    }

    /// The lanes in which a predicate is true.
    #[inline(always)]
    pub(crate) fn truth(&self, predicate: Reg) -> Mask {
        let row = self.row(predicate);
        Mask::from_fn(|lane| row[lane] & 1 == 1)
    }

    /// The lanes of `mask` that the guard of `op` lets through.
    #[inline(always)]
    pub(crate) fn passing(&self, op: &Op, mask: Mask) -> Mask {
        match op.guard {
            None => mask,
            Some(guard) if guard.negated => mask - self.truth(guard.predicate),
            Some(guard) => mask & self.truth(guard.predicate),
        }
    }

    #[inline(always)]
    pub(crate) fn put(&mut self, reg: Reg, values: Row) {
        self.rows[reg.row()].blend(self.mask, &values);
    }

    /// Writes as much of each value as `reg` holds.
    #[inline(always)]
    pub(crate) fn put_values(&mut self, reg: Reg, values: Lanes<u64>) {
        self.put(reg, Lanes::from_fn(|lane| values[lane] as u32));
        if reg.is_wide() {
            self.put(reg.word(1), Lanes::from_fn(|lane| (values[lane] >> 32) as u32));
        }
    }

    pub(crate) fn splat(&mut self, reg: Reg, value: u64) {
        self.put(reg, Lanes::splat(value as u32));
        if reg.is_wide() {
            self.put(reg.word(1), Lanes::splat((value >> 32) as u32));
        }
    }

    /// The low 64 bits of one lane, with anything above the register's width.
    #[inline]
    pub(crate) fn get(&self, reg: Reg, lane: usize) -> u64 {
        let high = if reg.is_wide() { self.row(reg.word(1))[lane] } else { 0 };
        u64::from(high) << 32 | u64::from(self.row(reg)[lane])
    }

    #[inline]
    pub(crate) fn set(&mut self, reg: Reg, lane: usize, value: u64) {
        self.rows[reg.row()][lane] = value as u32;
        if reg.is_wide() {
            self.rows[reg.row() + 1][lane] = (value >> 32) as u32;
        }
    }

    /// Fills `bytes` from one lane of the rows from `first` on.
    pub(crate) fn get_bytes(&self, first: Reg, lane: usize, bytes: &mut [u8]) {
        for (chunk, row) in bytes.chunks_mut(4).zip(&self.rows[first.row()..]) {
            chunk.copy_from_slice(&row[lane].to_le_bytes()[..chunk.len()]);
        }
    }

    /// The reverse of [`Self::get_bytes`].
    pub(crate) fn set_bytes(&mut self, first: Reg, lane: usize, bytes: &[u8]) {
        for (chunk, row) in bytes.chunks(4).zip(&mut self.rows[first.row()..]) {
            row[lane] = chunk.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        }
    }

    #[inline(always)]
    pub(crate) fn arithmetic(&mut self, arithmetic: &Arithmetic) {
        if !self.run_fast(arithmetic) {
            self.run_reference(arithmetic);
        }
    }

    #[inline(never)]
    pub(crate) fn run_reference(
        &mut self,
        &Arithmetic { result, sources: [a, b, c, d], flag, ref alu, .. }: &Arithmetic,
    ) {
        let mut previous = None;
        for lane in self.mask.lanes() {
            let sources = [self.get(a, lane), self.get(b, lane), self.get(c, lane), self.get(d, lane)];
            // Neighbouring lanes often hold the same values.
            let (value, second) = match previous {
                Some((same, results)) if same == sources => results,
                _ => previous.insert((sources, alu.eval(sources))).1,
            };
            self.set(result, lane, value);
            if let Some(flag) = flag {
                self.set(flag, lane, second.into());
            }
        }
    }
}
