//! Holds one outcome against what another allows, byte by byte.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use warpsmith_launch::{Allowed, BufferKey, BufferOutcome, ElementType, Outcome, Place, ThreadId};

use crate::Insight;

/// An element that the subject got wrong.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mismatch {
    pub key: BufferKey,
    pub ty: ElementType,
    /// Of the element.
    pub index: usize,
    /// Of its first wrong byte, in the buffer.
    pub offset: usize,
    /// The reference's bits.
    pub expected: u64,
    /// What else the reference allows there, if anything.
    pub allowed: Option<Allowed>,
    pub got: u64,
    /// The last store to the wrong byte in each run.
    pub reference_store: Option<Place>,
    pub subject_store: Option<Place>,
    /// The line of the subject that computed the value.
    pub subject_origin: Option<u32>,
    /// `None` if the subject gives these wrong bits in every run.
    pub unset: Option<Unset>,
    /// How many bytes are wrong in all buffers.
    pub wrong_bytes: usize,
    /// The first wrong element of each other buffer.
    pub others: Vec<Mismatch>,
}

/// Bits of a wrong element that the reference defines, and the subject does not.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Unset {
    pub bits: u64,
    /// What they depend on.
    pub origin: Arc<str>,
    /// Whether they were only copied, as padding is. A run of the subject alone then shows no fault.
    pub is_copy: bool,
    /// Whether they are right where all that is unset holds zeros, as it often does on a card.
    pub is_hidden_by_zeros: bool,
}

impl Unset {
    fn of(reference: &BufferOutcome, subject: &BufferOutcome, element: Range<usize>) -> Option<Self> {
        let allowed_at = |buffer: &BufferOutcome, offset| {
            buffer.allowances_in(offset..offset + 1).first().map(|allowance| allowance.allowed.clone())
        };
        let mut found: Option<Self> = None;
        for (position, offset) in element.enumerate() {
            let Some(Allowed::Tainted { bits, origin, may_be_padding }) = allowed_at(subject, offset) else { continue };
            let defined = bits & !allowed_at(reference, offset).map_or(0, |allowed| allowed.open_bits());
            if defined != 0 {
                let unset = found.get_or_insert(Self { bits: 0, origin, is_copy: true, is_hidden_by_zeros: false });
                unset.bits |= u64::from(defined) << (8 * position);
                unset.is_copy &= may_be_padding;
            }
        }
        found
    }
}

impl Mismatch {
    /// `bits` in hex, and as a number if the element is a float.
    pub fn show(&self, bits: u64) -> String {
        let hex = format!("0x{bits:0digits$x}", digits = 2 * self.ty.size());
        match self.ty.to_float(bits) {
            Some(number) if number.is_nan() => format!("{hex} (NaN)"),
            Some(_) => format!("{hex} ({})", self.ty.spell(bits)),
            None => hex,
        }
    }

    /// Such as `argument 1[0]`.
    pub fn element(&self) -> String {
        format!("{}[{}]", self.key, self.index)
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is {}, not {}", self.element(), self.show(self.got), self.show(self.expected))?;
        self.unset.iter().try_for_each(|unset| write!(f, ", and depends on {}", unset.origin))
    }
}

/// Bytes of the buffer at this position in both outcomes.
pub(crate) type Bytes = (usize, Range<usize>);

/// The bytes of `got` that `allowed` does not allow.
pub(crate) fn wrong_bytes(allowed: &Outcome, got: &Outcome, insight: Insight) -> Vec<Bytes> {
    let control_tainted: HashSet<ThreadId> = allowed.control_tainted.iter().map(|place| place.thread).collect();
    let mut wrong: Vec<Bytes> = Vec::new();
    for (index, (reference, subject)) in allowed.buffers.iter().zip(&got.buffers).enumerate() {
        if reference.bytes == subject.bytes {
            continue;
        }
        let differing = reference
            .bytes
            .iter()
            .zip(&subject.bytes)
            .enumerate()
            .filter(|(_, (a, b))| a != b)
            .map(|(offset, _)| offset);
        let is_excused =
            |offset: usize| subject.writer(offset).is_some_and(|store| control_tainted.contains(&store.by.thread));
        let lost = if insight == Insight::Stores { lost_stores(reference, subject) } else { HashSet::new() };
        let is_lost = |offset: usize| reference.writer(offset).is_some_and(|store| lost.contains(&store.by.line));
        for offset in
            differing.filter(|&offset| is_lost(offset) || !admits(reference, subject, offset) && !is_excused(offset))
        {
            match wrong.last_mut() {
                Some((buffer, bytes)) if *buffer == index && bytes.end == offset => bytes.end += 1,
                _ => wrong.push((index, offset..offset + 1)),
            }
        }
    }
    wrong
}

/// The lines of the reference that stored several inexact numbers, to none of whose bytes the subject stored. A wide bound may take in
/// what the buffer held before, and a compiler may skip a store that it knows to change nothing, but not every time.
fn lost_stores(reference: &BufferOutcome, subject: &BufferOutcome) -> HashSet<u32> {
    const SEVERAL: usize = 4;
    let mut lines = HashMap::<u32, Option<usize>>::new();
    for store in reference.written.iter().filter(|store| !reference.allowances.is_empty() && store.by.line != 0) {
        let inexact =
            reference.allowances_in(store.bytes.clone()).iter().any(|allowance| allowance.allowed.is_inexact_number());
        let unmatched = lines.entry(store.by.line).or_insert(Some(0));
        *unmatched =
            unmatched.filter(|_| subject.writer(store.bytes.start).is_none()).map(|count| count + usize::from(inexact));
    }
    lines.into_iter().filter(|&(_, unmatched)| unmatched >= Some(SEVERAL)).map(|(line, _)| line).collect()
}

fn admits(reference: &BufferOutcome, subject: &BufferOutcome, offset: usize) -> bool {
    reference.allowances_in(offset..offset + 1).first().is_some_and(|allowance| {
        // A stretch that is longer than any number allows the same in each byte.
        let bytes = if allowance.bytes.len() > size_of::<u64>() { offset..offset + 1 } else { allowance.bytes.clone() };
        subject.bytes.get(bytes.clone()).is_some_and(|got| allowance.allowed.admits(&reference.bytes[bytes], got))
    })
}

/// The wrong element that the reference stored first; or, if it stored none of them, that the subject did.
pub(crate) fn first_mismatch(allowed: &Outcome, got: &Outcome, wrong: &[Bytes]) -> Option<Mismatch> {
    let first = first_among(allowed, got, wrong)?;
    let buffers = wrong.chunk_by(|a, b| a.0 == b.0).filter(|bytes| allowed.buffers[bytes[0].0].key != first.key);
    let others = buffers.filter_map(|bytes| first_among(allowed, got, bytes)).collect();
    Some(Mismatch { others, ..first })
}

fn first_among(allowed: &Outcome, got: &Outcome, wrong: &[Bytes]) -> Option<Mismatch> {
    let order = |outcome: &Outcome, buffer: usize, offset: usize| {
        outcome.buffers[buffer].writer(offset).map_or(u32::MAX, |store| store.order)
    };
    let each_byte = wrong.iter().flat_map(|(buffer, bytes)| bytes.clone().map(|offset| (*buffer, offset)));
    let (buffer, offset) =
        each_byte.min_by_key(|&(buffer, offset)| (order(allowed, buffer, offset), order(got, buffer, offset)))?;
    let (reference, subject) = (&allowed.buffers[buffer], &got.buffers[buffer]);
    let index = offset / reference.ty.size();
    Some(Mismatch {
        key: reference.key.clone(),
        ty: reference.ty,
        index,
        offset,
        expected: reference.ty.read(&reference.bytes[index * reference.ty.size()..]),
        allowed: reference.allowances_in(offset..offset + 1).first().map(|allowance| allowance.allowed.clone()),
        got: reference.ty.read(&subject.bytes[index * reference.ty.size()..]),
        reference_store: reference.writer(offset).map(|store| store.by),
        subject_store: subject.writer(offset).map(|store| store.by),
        subject_origin: None,
        unset: Unset::of(reference, subject, index * reference.ty.size()..(index + 1) * reference.ty.size()),
        wrong_bytes: wrong.iter().map(|(_, bytes)| bytes.len()).sum(),
        others: Vec::new(),
    })
}
