//! One matrix of a product. It has *lines*, which are the columns of B and the rows of the others. The *position* of an
//! element counts along them, and its *slot* counts the elements as they are stored.

use warpsmith_machine::{Entry, Holder, LANES, Tag};

use super::{Grouping, Packing};
use crate::code::Reg;

/// Where the words of a matrix lie.
pub(crate) enum Source<'a> {
    /// A place is the number of a row of the frame times 32, plus a lane.
    Registers { registers: &'a [Reg], places: &'a [u32], grouping: Grouping },
    /// In pieces of `size` bytes. The tags go by byte, and are left out if all are 0.
    Memory { addresses: Vec<u64>, size: usize, tags: Vec<Tag> },
}

/// From slots to positions.
pub(crate) enum Order {
    AlongLines,
    /// The elements at one depth lie together, `width` of them, of which the first line has the one after `skipped`.
    AcrossLines {
        width: usize,
        skipped: usize,
    },
    /// The position of each slot.
    Listed(Vec<usize>),
}

pub(crate) struct Operand<'a> {
    pub(crate) packing: Packing,
    pub(crate) words: Vec<u32>,
    pub(crate) source: Source<'a>,
    pub(crate) order: Order,
    pub(crate) lines: usize,
    /// How many elements are stored of each line.
    pub(crate) length: usize,
    /// The positions are cut into so many equal blocks, and each is scaled by its own.
    pub(crate) scales: Vec<f64>,
    /// Lines that take no part, whatever is stored for them.
    pub(crate) absent: Vec<usize>,
}

/// What an operand gives for an element: its number alone, or also where it came from.
trait Cell: Copy {
    const ABSENT: Self;

    fn scale(&mut self, factor: f64);
}

impl Cell for f64 {
    const ABSENT: Self = 0.0;

    #[inline(always)]
    fn scale(&mut self, factor: f64) {
        *self *= factor;
    }
}

impl Cell for Entry {
    const ABSENT: Self = Self::ABSENT;

    fn scale(&mut self, factor: f64) {
        self.value *= factor;
        self.scale *= factor;
    }
}

/// Takes `count` columns from `first` on of a matrix whose rows have `width` cells, and makes them rows.
#[inline(always)]
fn transposed<T: Cell>(cells: &[T], width: usize, first: usize, count: usize) -> Vec<T> {
    let height = cells.len() / width;
    let mut turned = vec![T::ABSENT; count * height];
    for (column, turned) in (first..).zip(turned.chunks_exact_mut(height)) {
        for (turned, row) in turned.iter_mut().zip(cells.chunks_exact(width)) {
            *turned = row[column];
        }
    }
    turned
}

impl<'a> Operand<'a> {
    pub(crate) fn new(packing: Packing, words: Vec<u32>, source: Source<'a>, [lines, length]: [usize; 2]) -> Self {
        Self { packing, words, source, order: Order::AlongLines, lines, length, scales: Vec::new(), absent: Vec::new() }
    }

    pub(crate) fn scale(&mut self, factor: f64) {
        if self.scales.is_empty() {
            self.scales.push(1.0);
        }
        self.scales.iter_mut().for_each(|scale| *scale *= factor);
    }

    /// From an order by slot to one by position.
    #[inline(always)]
    fn arrange<T: Cell>(&self, stored: Vec<T>) -> Vec<T> {
        let mut cells = match self.order {
            Order::AlongLines => stored,
            Order::AcrossLines { width, skipped } => transposed(&stored, width, skipped, self.lines),
            Order::Listed(ref positions) => {
                let mut cells = vec![T::ABSENT; stored.len()];
                positions.iter().zip(stored).for_each(|(&position, cell)| cells[position] = cell);
                cells
            }
        };
        if let Some(block) = cells.len().checked_div(self.scales.len()) {
            for (block, &factor) in cells.chunks_mut(block).zip(&self.scales) {
                block.iter_mut().for_each(|cell| cell.scale(factor));
            }
        }
        self.absent.iter().for_each(|line| cells[line * self.length..][..self.length].fill(T::ABSENT));
        cells
    }

    /// Gives `values` its numbers, by position.
    #[inline(always)]
    pub(super) fn values(&self, values: &mut Vec<f64>) {
        self.packing.values(&self.words, 1, values);
        *values = self.arrange(std::mem::take(values));
    }

    /// Gives `values` the first element of each line, then the second, and so on.
    #[inline(always)]
    pub(super) fn values_across_lines(&self, values: &mut Vec<f64>) {
        let stored_lines = match self.order {
            _ if !self.scales.is_empty() || !self.absent.is_empty() => None,
            Order::AlongLines => Some(self.lines),
            Order::AcrossLines { width, .. } if width == self.lines => Some(1),
            _ => None,
        };
        self.packing.values(&self.words, stored_lines.unwrap_or(1), values);
        if stored_lines.is_none() {
            *values = transposed(&self.arrange(std::mem::take(values)), self.length, 0, self.length);
        }
    }

    /// By position.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        let entry = |slot: usize| {
            let bits = self.packing.bits(&self.words, slot);
            Entry { holder: self.holder(slot), bits, value: self.packing.element.read(bits), scale: 1.0 }
        };
        self.arrange((0..self.words.len() * self.packing.per_chunk / 4).map(entry).collect())
    }

    fn holder(&self, slot: usize) -> Holder {
        let start = self.packing.start(slot);
        match &self.source {
            Source::Registers { places, .. } => {
                let place = places[start / 32] as usize;
                Holder::Register { register: place / LANES, lane: place % LANES, shift: (start % 32) as u32 }
            }
            Source::Memory { addresses, size, tags } => {
                let first = start / 8;
                let own = tags.get(first..(start + self.packing.width()).div_ceil(8)).unwrap_or_default();
                let tags = std::array::from_fn(|byte| own.get(byte).copied().unwrap_or(0));
                Holder::Memory { address: addresses[first / size] + (first % size) as u64, tags }
            }
        }
    }

    /// For D, which has an element of 16 bits or more in each slot: the position of the one in `slot`.
    #[inline(always)]
    pub(crate) fn position(&self, slot: usize) -> usize {
        if let Order::Listed(positions) = &self.order { positions[slot] } else { slot }
    }

    /// Makes the words of D from the `bits` of the number at each position.
    #[inline(always)]
    pub(super) fn fill(&mut self, numbers: &[f64], bits: impl Fn(f64) -> u64) {
        let Packing { pitch, .. } = self.packing;
        let mut words = vec![0; self.packing.words(numbers.len())];
        if pitch == 32 && matches!(self.order, Order::AlongLines) {
            for (word, &number) in words.iter_mut().zip(numbers) {
                *word = bits(number) as u32;
            }
        } else {
            for slot in 0..numbers.len() {
                let bits = bits(numbers[self.position(slot)]) << (slot * pitch % 32);
                let own = words[slot * pitch / 32..].iter_mut().take(pitch.div_ceil(32));
                own.zip([bits, bits >> 32]).for_each(|(word, bits)| *word |= bits as u32);
            }
        }
        self.words = words;
    }
}
