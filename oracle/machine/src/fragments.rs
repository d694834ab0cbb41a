//! Which lane holds which element of a `wmma` fragment. PTX leaves that open (ISA 9.7.14.4.1), so it is the machine's
//! choice, as the schedule is, and no verdict may rest on it.
//!
//! A kernel may treat all elements of a fragment alike, and then gives the same results in any layout. So a reference
//! that has used a fragment runs again in a layout in which every element lies elsewhere.

use rustc_hash::FxHashSet;
use warpsmith_launch::{Allowance, Allowed, BufferOutcome, End, LaunchError, Openness, Outcome, Site};

use crate::Machine;

/// How a run lays out all its fragments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FragmentLayout {
    /// The lanes share the elements in their order.
    Plain,
    Scrambled,
}

/// The matrix that a fragment is a part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FragmentRole {
    /// A, with whether its rows lie together in memory.
    Left { is_along_lines: bool },
    /// B, with whether its columns do.
    Right { is_along_lines: bool },
    /// C or D.
    Accumulator,
}

/// The layout of one kind of fragment.
#[derive(Clone, Copy, Debug)]
pub struct FragmentOrder {
    pub factor: usize,
    pub offset: usize,
    pub count: usize,
}

impl FragmentOrder {
    /// Which element is in a slot. Slots go lane by lane. Elements go by the columns of B, and by the rows of the others.
    pub fn position(self, slot: usize) -> usize {
        (slot * self.factor + self.offset) % self.count
    }
}

impl Machine<'_> {
    /// For a matrix of `count` elements, a power of two, of `size` bytes each. Narrower elements go in whole bytes.
    pub fn fragment_order(&self, role: FragmentRole, size: usize, count: usize) -> FragmentOrder {
        self.uses_fragments.set(true);
        if self.profile.fragments == FragmentLayout::Plain {
            return FragmentOrder { factor: 1, offset: 0, count };
        }
        let role = match role {
            FragmentRole::Accumulator => 0,
            FragmentRole::Left { is_along_lines } => 1 + usize::from(is_along_lines),
            FragmentRole::Right { is_along_lines } => 3 + usize::from(is_along_lines),
        };
        // An odd factor makes it a permutation, and an odd offset leaves no element in its slot.
        let kind = 5 * size.ilog2() as usize + role;
        FragmentOrder { factor: 37 + 2 * kind, offset: 11 + 6 * kind, count }
    }
}

/// The outcome of `run` in the plain layout, in which nothing is compared that another layout changes.
pub fn in_any_layout(
    mut run: impl FnMut(FragmentLayout) -> Result<Outcome, LaunchError>,
) -> Result<Outcome, LaunchError> {
    let mut outcome = run(FragmentLayout::Plain)?;
    if !outcome.uses_fragments || !outcome.finished() {
        return Ok(outcome);
    }
    let other = run(FragmentLayout::Scrambled)?;
    if !other.finished() || other.printed != outcome.printed {
        let line = if let End::Fault(fault) = other.end { fault.at.line } else { 0 };
        outcome.end = End::NotModelled { what: format!("a run that {}", Openness::FragmentLayout.describe()), line };
        return Ok(outcome);
    }
    let changed: Vec<_> = outcome.buffers.iter().zip(&other.buffers).map(|(one, other)| changed(one, other)).collect();
    // A store that one element gives away is right in the others only by luck.
    let mut stores = FxHashSet::default();
    for (buffer, changed) in outcome.buffers.iter().zip(&changed) {
        let spoilt = buffer.written.iter().filter(|store| changed[store.bytes.clone()].contains(&true));
        stores.extend(spoilt.map(|store| store.by.site));
    }
    outcome.buffers.iter_mut().zip(changed).for_each(|(buffer, changed)| leave_out(buffer, changed, &stores));
    Ok(outcome)
}

/// For each byte, whether it differs, or is open only in the `other` run.
fn changed(one: &BufferOutcome, other: &BufferOutcome) -> Vec<bool> {
    let mut changed: Vec<bool> = one.bytes.iter().zip(&other.bytes).map(|(one, other)| one != other).collect();
    for Allowance { bytes, .. } in other.allowances.iter().filter(|it| one.allowances_in(it.bytes.clone()).is_empty()) {
        changed[bytes.clone()].fill(true);
    }
    changed
}

fn leave_out(buffer: &mut BufferOutcome, mut is_left_out: Vec<bool>, stores: &FxHashSet<Site>) {
    for store in buffer.written.iter().filter(|store| stores.contains(&store.by.site)) {
        is_left_out[store.bytes].fill(true);
    }
    buffer.allowances.retain(|Allowance { bytes, .. }| {
        let is_covered = is_left_out[bytes.clone()].contains(&true);
        is_left_out[bytes.clone()].fill(is_covered);
        !is_covered
    });
    let mut end = 0;
    for run in is_left_out.chunk_by(|one, next| one == next) {
        let bytes = end..end + run.len();
        end = bytes.end;
        buffer
            .allowances
            .extend(run[0].then_some(Allowance { bytes, allowed: Allowed::NotCompared(Openness::FragmentLayout) }));
    }
    buffer.allowances.sort_by_key(|allowance| allowance.bytes.start);
}
