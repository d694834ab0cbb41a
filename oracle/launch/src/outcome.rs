//! What a run left behind.

use std::ops::Range;

use crate::{
    Allowance, Allowed, AtomicAccess, BufferKey, ElementType, End, Fault, FaultKind, Place, Synchroniser, ThreadId,
    Writers, Written,
};

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    pub end: End,
    /// The buffer arguments, the memories and the globals of the launch, in that order, as they were at the end.
    pub buffers: Vec<BufferOutcome>,
    /// What the kernel printed.
    pub printed: Vec<u8>,
    /// The calls that printed it, in order. Empty from a card.
    pub prints: Vec<Print>,
    /// Whether the buffer for printed text became full, so that later calls are missing.
    pub prints_are_cut: bool,
    /// Instructions executed, each counted once for a warp.
    pub steps: u64,
    /// Whether threads met at an atomic or volatile location with no barrier between them, so that another schedule
    /// may give another result.
    pub order_dependent: bool,
    /// Whether blocks exited with no wait for a bulk copy that uses their shared memory.
    pub leaves_copies_running: bool,
    /// A fingerprint of all atomic and volatile accesses, with their threads and in their order, if there were any. The
    /// schedule explains no difference between two runs that have the same.
    pub interleaving: Option<u64>,
    /// The first of those accesses, if [`RunOptions::atomics`](crate::RunOptions::atomics) asked for them.
    pub atomics: Vec<AtomicAccess>,
    /// Whether a thread ran a fence that is CUDA's `__threadfence`. See [`FenceRules`](crate::FenceRules).
    pub uses_membar: bool,
    /// Whether lanes of one store brought to one address a float whose rounding is open. A compiler may round it
    /// differently in each: after a sum across a warp, each lane has fused another product.
    pub inexact_rivals: bool,
    /// Whether the program has used a `wmma` fragment, whose layout is not fixed.
    pub uses_fragments: bool,
    /// Sorted. With them a report says what another program that races has lost.
    pub synchronisers: Vec<Synchroniser>,
    /// Where a thread's path or the address of its store first hung on a value that the IR leaves open. What such a
    /// thread does in the PTX proves nothing. Only the interpreter finds this out.
    pub control_tainted: Vec<Place>,
    /// The steps of the thread that [`RunOptions::trace`](crate::RunOptions::trace) named.
    pub trace: Vec<TraceStep>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BufferOutcome {
    pub key: BufferKey,
    pub ty: ElementType,
    /// One legal result.
    pub bytes: Vec<u8>,
    /// Where other bytes are legal too; sorted and disjoint. All else is exact.
    pub allowances: Vec<Allowance>,
    /// The last store to each byte that the kernel wrote.
    pub written: Writers,
    /// In a run of only some [blocks](crate::RunOptions::blocks), a range that holds all that they loaded.
    pub loaded: Range<usize>,
}

/// One thread's call of `vprintf`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Print {
    pub thread: ThreadId,
    /// In [`Outcome::printed`].
    pub text: Range<usize>,
    /// The part of this call's text that may vary: from the first address or open value that it shows to the last.
    pub open: Option<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceStep {
    pub line: u32,
    /// What the instruction gave, such as `%sum = 42`; may be empty.
    pub result: String,
}

impl Outcome {
    /// An outcome with no buffers.
    pub fn new(end: End) -> Self {
        Self {
            end,
            buffers: Vec::new(),
            printed: Vec::new(),
            prints: Vec::new(),
            prints_are_cut: false,
            steps: 0,
            order_dependent: false,
            leaves_copies_running: false,
            interleaving: None,
            atomics: Vec::new(),
            uses_membar: false,
            inexact_rivals: false,
            uses_fragments: false,
            synchronisers: Vec::new(),
            control_tainted: Vec::new(),
            trace: Vec::new(),
        }
    }

    pub fn finished(&self) -> bool {
        self.end == End::Finished
    }

    pub fn buffer(&self, key: &BufferKey) -> Option<&BufferOutcome> {
        self.buffers.iter().find(|buffer| buffer.key == *key)
    }

    /// The fault of the first tainted byte that is more than padding.
    pub fn taint_beyond_padding(&self) -> Option<Fault> {
        self.first_taint(|_, _, _, may_be_padding| !may_be_padding)
    }

    /// The fault of the first tainted bit that each of `references` defines.
    pub fn taint_beyond(&self, references: &[&Self]) -> Option<Fault> {
        self.first_taint(|key, offset, bits, _| {
            let buffers = references.iter().map(|reference| reference.buffer(key));
            let open_in = |buffer: &BufferOutcome| {
                buffer.allowances_in(offset..offset + 1).first().map_or(0, |allowance| allowance.allowed.open_bits())
            };
            bits & !buffers.fold(0, |open, buffer| open | buffer.map_or(u8::MAX, open_in)) != 0
        })
    }

    /// `counts` gets the buffer, the offset and the tainted bits of a byte, and whether they may be padding.
    fn first_taint(&self, counts: impl Fn(&BufferKey, usize, u8, bool) -> bool) -> Option<Fault> {
        let mut all =
            self.buffers.iter().flat_map(|buffer| buffer.allowances.iter().map(move |allowance| (buffer, allowance)));
        all.find_map(|(buffer, allowance)| {
            let Allowed::Tainted { bits, origin, may_be_padding } = &allowance.allowed else { return None };
            let offset = allowance.bytes.clone().find(|&offset| counts(&buffer.key, offset, *bits, *may_be_padding))?;
            let message = format!("{}[{}] depends on {origin}", buffer.key, offset / buffer.ty.size());
            let writer = buffer.writer(offset).map(|store| store.by);
            Some(Fault::new(FaultKind::Undefined, writer.unwrap_or_default(), message))
        })
    }
}

impl BufferOutcome {
    /// Exact bytes that no thread wrote.
    pub fn new(key: BufferKey, ty: ElementType, bytes: Vec<u8>) -> Self {
        Self { key, ty, bytes, allowances: Vec::new(), written: Writers::default(), loaded: 0..0 }
    }

    /// The bits of each element.
    pub fn elements(&self) -> impl Iterator<Item = u64> {
        self.bytes.chunks(self.ty.size()).map(|element| self.ty.read(element))
    }

    /// The entries of [`allowances`](Self::allowances) that touch `bytes`.
    pub fn allowances_in(&self, bytes: Range<usize>) -> &[Allowance] {
        let rest = &self.allowances[self.allowances.partition_point(|allowance| allowance.bytes.end <= bytes.start)..];
        &rest[..rest.partition_point(|allowance| allowance.bytes.start < bytes.end)]
    }

    /// Whether any of `bytes` is poison or undef.
    pub fn is_undefined(&self, bytes: Range<usize>) -> bool {
        self.allowances_in(bytes).iter().any(|allowance| allowance.allowed.is_undefined())
    }

    /// The last store to the byte at `offset`.
    pub fn writer(&self, offset: usize) -> Option<Written> {
        self.written.at(offset)
    }

    /// The bytes that are poison or undef, in order.
    pub fn undefined(&self) -> impl Iterator<Item = &Range<usize>> {
        self.allowances.iter().filter(|allowance| allowance.allowed.is_undefined()).map(|allowance| &allowance.bytes)
    }

    /// The bytes in hex, with `??` for poison and undef.
    pub fn hex(&self) -> String {
        let mut text = hex::encode(&self.bytes);
        for bytes in self.undefined() {
            text.replace_range(2 * bytes.start..2 * bytes.end, &"??".repeat(bytes.len()));
        }
        text
    }
}
