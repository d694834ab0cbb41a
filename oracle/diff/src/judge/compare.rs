//! Holds one outcome against what another allows, byte by byte.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use warpsmith_launch::{Allowed, BufferKey, BufferOutcome, ElementType, Outcome, Place, ThreadId};

use super::names_writers;

/// An element that the PTX got wrong.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mismatch {
    pub key: BufferKey,
    pub ty: ElementType,
    /// Of the element.
    pub index: usize,
    /// Of its first wrong byte, in the buffer.
    pub offset: usize,
    /// The interpreter's bits.
    pub expected: u64,
    /// What else the IR allows there, if anything.
    pub allowed: Option<Allowed>,
    pub got: u64,
    /// The last store to the wrong byte in each run.
    pub ir_store: Option<Place>,
    pub ptx_store: Option<Place>,
    /// The line of PTX that computed the value.
    pub ptx_origin: Option<u32>,
    /// How many bytes are wrong in all buffers.
    pub wrong_bytes: usize,
}

/// Bytes of the buffer at this position in both outcomes.
pub(super) type Bytes = (usize, Range<usize>);

/// The bytes of `got` that `allowed` does not allow.
pub(super) fn wrong_bytes(allowed: &Outcome, got: &Outcome) -> Vec<Bytes> {
    let astray: HashSet<ThreadId> = allowed.astray.iter().map(|place| place.thread).collect();
    let mut wrong: Vec<Bytes> = Vec::new();
    for (index, (ir, ptx)) in allowed.buffers.iter().zip(&got.buffers).enumerate() {
        if ir.bytes == ptx.bytes {
            continue;
        }
        let differing =
            ir.bytes.iter().zip(&ptx.bytes).enumerate().filter(|(_, (a, b))| a != b).map(|(offset, _)| offset);
        let is_excused = |offset: usize| ptx.writer(offset).is_some_and(|store| astray.contains(&store.by.thread));
        let lost = if names_writers(got) { lost_stores(ir, ptx) } else { HashSet::new() };
        let is_lost = |offset: usize| ir.writer(offset).is_some_and(|store| lost.contains(&store.by.line));
        for offset in differing.filter(|&offset| is_lost(offset) || !admits(ir, ptx, offset) && !is_excused(offset)) {
            match wrong.last_mut() {
                Some((buffer, bytes)) if *buffer == index && bytes.end == offset => bytes.end += 1,
                _ => wrong.push((index, offset..offset + 1)),
            }
        }
    }
    wrong
}

/// The lines of IR that stored several inexact numbers, to none of whose bytes the PTX stored. A wide bound may take in
/// what the buffer held before, and a compiler may skip a store that it knows to change nothing, but not every time.
fn lost_stores(ir: &BufferOutcome, ptx: &BufferOutcome) -> HashSet<u32> {
    const SEVERAL: usize = 4;
    let mut lines = HashMap::<u32, Option<usize>>::new();
    for store in ir.written.iter().filter(|store| !ir.leeway.is_empty() && store.by.line != 0) {
        let inexact = ir.leeway_in(store.bytes.clone()).iter().any(|leeway| leeway.allowed.is_inexact_number());
        let unmatched = lines.entry(store.by.line).or_insert(Some(0));
        *unmatched =
            unmatched.filter(|_| ptx.writer(store.bytes.start).is_none()).map(|count| count + usize::from(inexact));
    }
    lines.into_iter().filter(|&(_, unmatched)| unmatched >= Some(SEVERAL)).map(|(line, _)| line).collect()
}

fn admits(ir: &BufferOutcome, ptx: &BufferOutcome, offset: usize) -> bool {
    ir.leeway_in(offset..offset + 1).first().is_some_and(|leeway| {
        // A stretch that is longer than any number allows the same in each byte.
        let bytes = if leeway.bytes.len() > size_of::<u64>() { offset..offset + 1 } else { leeway.bytes.clone() };
        ptx.bytes.get(bytes.clone()).is_some_and(|got| leeway.allowed.admits(&ir.bytes[bytes], got))
    })
}

/// The wrong element that the IR stored first; or, if it stored none of them, that the PTX did.
pub(super) fn first_mismatch(allowed: &Outcome, got: &Outcome, wrong: &[Bytes]) -> Option<Mismatch> {
    let order = |outcome: &Outcome, buffer: usize, offset: usize| {
        outcome.buffers[buffer].writer(offset).map_or(u32::MAX, |store| store.order)
    };
    let each_byte = wrong.iter().flat_map(|(buffer, bytes)| bytes.clone().map(|offset| (*buffer, offset)));
    let (buffer, offset) =
        each_byte.min_by_key(|&(buffer, offset)| (order(allowed, buffer, offset), order(got, buffer, offset)))?;
    let (ir, ptx) = (&allowed.buffers[buffer], &got.buffers[buffer]);
    let index = offset / ir.ty.size();
    Some(Mismatch {
        key: ir.key.clone(),
        ty: ir.ty,
        index,
        offset,
        expected: ir.ty.read(&ir.bytes[index * ir.ty.size()..]),
        allowed: ir.leeway_in(offset..offset + 1).first().map(|leeway| leeway.allowed.clone()),
        got: ir.ty.read(&ptx.bytes[index * ir.ty.size()..]),
        ir_store: ir.writer(offset).map(|store| store.by),
        ptx_store: ptx.writer(offset).map(|store| store.by),
        ptx_origin: None,
        wrong_bytes: wrong.iter().map(|(_, bytes)| bytes.len()).sum(),
    })
}

/// Whether the same was printed, by threads that print in any order.
pub(super) fn same_print(allowed: &Outcome, got: &Outcome) -> bool {
    let sorted = |text: &[u8]| {
        let mut bytes = text.to_vec();
        bytes.sort_unstable();
        bytes
    };
    let is_open = allowed.printed_varies || got.printed_varies || allowed.order_dependent || !allowed.astray.is_empty();
    // One call need not print a whole line, so only the bytes are sure to be the same.
    is_open || allowed.printed == got.printed || sorted(&allowed.printed) == sorted(&got.printed)
}
