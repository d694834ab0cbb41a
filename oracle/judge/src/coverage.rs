//! How much of a result was really compared.

use std::ops::Range;

use warpsmith_launch::{Allowed, BufferOutcome, Outcome};

/// How many bits a kernel wrote, and how many of them are held to nothing, for each reason.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub written: u64,
    pub unheld: Vec<(String, u64)>,
}

impl Coverage {
    /// What `outcome` shows is one allowed run. So where `got` has the same bytes they are compared and right, however
    /// wide the bounds of floats have grown.
    pub(crate) fn of(outcome: &Outcome, got: &Outcome) -> Self {
        let mut coverage = Self::default();
        for (buffer, subject) in outcome.buffers.iter().zip(&got.buffers) {
            for stored in buffer.written.stretches() {
                coverage.written += 8 * stored.len() as u64;
                for allowance in
                    buffer.allowances_in(stored.clone()).iter().filter(|allowance| allowance.allowed.bits_held() < 8)
                {
                    let bytes = allowance.bytes.start.max(stored.start)..allowance.bytes.end.min(stored.end);
                    let is_of_floats = allowance.allowed.is_lost_bound() || allowance.allowed.is_inexact_number();
                    let bytes = if is_of_floats { differing(buffer, subject, bytes) } else { bytes.len() };
                    // A store of an `i1` or an `i20` does not write the bits that pad it to whole bytes.
                    if matches!(allowance.allowed, Allowed::Bits(mask) if mask != 0 && mask & mask.wrapping_add(1) == 0)
                    {
                        coverage.written -= bytes as u64 * u64::from(8 - allowance.allowed.bits_held());
                        continue;
                    }
                    let reason = match allowance.allowed {
                        Allowed::NotCompared(reason) => reason.describe(),
                        Allowed::Interval { .. } => "a float with no bound",
                        Allowed::Bits(_) => "bytes of which only some bits are fixed",
                        _ => "poison or undef",
                    };
                    coverage.release(reason, bytes as u64 * u64::from(8 - allowance.allowed.bits_held()));
                }
            }
        }
        coverage
    }

    pub(crate) fn release(&mut self, reason: &str, bits: u64) {
        match self.unheld.iter_mut().find(|(known, _)| known == reason) {
            Some((_, count)) => *count += bits,
            None if bits > 0 => self.unheld.push((reason.into(), bits)),
            None => {}
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.written += other.written;
        other.unheld.iter().for_each(|(reason, bits)| self.release(reason, *bits));
    }

    /// The share of the bits that were held to a value or a bound; 0 if there are none.
    pub fn share(&self) -> f64 {
        self.held() as f64 / self.written.max(1) as f64
    }

    pub fn held(&self) -> u64 {
        self.written.saturating_sub(self.unheld.iter().map(|(_, bits)| bits).sum())
    }
}

/// How many of `bytes` lie in elements that differ.
fn differing(reference: &BufferOutcome, subject: &BufferOutcome, bytes: Range<usize>) -> usize {
    let size = reference.ty.size();
    let differs = |&offset: &usize| {
        let start = offset - offset % size;
        reference.bytes.get(start..start + size) != subject.bytes.get(start..start + size)
    };
    bytes.filter(differs).count()
}
