//! Tells where the reference's intervals have grown too wide to say whether the subject is right.

use warpsmith_launch::{Allowance, Allowed, BufferOutcome, ElementType, Outcome};

/// In a run of more steps, a difference in the last digits of a float is not worth two more runs.
const SHORT_RUN: u64 = 1 << 16;

/// Whether `got` differs from `allowed` in a way that only a bound excuses.
pub(crate) fn is_loosely_held(allowed: &Outcome, got: &Outcome) -> bool {
    let pairs = || allowed.buffers.iter().zip(&got.buffers);
    if !allowed.control_tainted.is_empty() {
        return allowed.end != got.end || pairs().any(|(reference, subject)| reference.bytes != subject.bytes);
    }
    let is_short = allowed.steps <= SHORT_RUN;
    pairs().any(|(reference, subject)| {
        reference.allowances.iter().any(|allowance| is_loose(allowance, reference, subject, is_short))
    })
}

fn is_loose(allowance: &Allowance, reference: &BufferOutcome, subject: &BufferOutcome, is_short: bool) -> bool {
    let shown = &reference.bytes[allowance.bytes.clone()];
    let Some(got) = subject.bytes.get(allowance.bytes.clone()).filter(|&got| got != shown) else { return false };
    match allowance.allowed {
        Allowed::Interval { ty, .. } => is_short || !share_half_their_digits(ty, ty.read(shown), ty.read(got)),
        Allowed::OneOf(_) => true,
        ref other => other.is_lost_bound(),
    }
}

/// Floats of one sign are in the order of their bits, so the difference of those counts units in the last place.
fn share_half_their_digits(ty: ElementType, a: u64, b: u64) -> bool {
    let digits = match ty {
        ElementType::E5m2 => 3,
        ElementType::E4m3 => 4,
        ElementType::Bf16 => 8,
        ElementType::F16 => 11,
        ElementType::F32 => f32::MANTISSA_DIGITS,
        _ => f64::MANTISSA_DIGITS,
    };
    a.abs_diff(b) < 1 << (digits / 2)
}
