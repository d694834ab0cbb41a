//! A taint in an output, as the outcome of a run states it.

use warpsmith_launch::{Allowance, Allowed};

use super::{Cause, Interval, Taint, Val};

/// Adds what is allowed for `val`, which fills `size` bytes from `at`. The error is the race that it depends on.
pub(crate) fn allowances(val: &Val, at: usize, size: usize, all: &mut Vec<Allowance>) -> Result<(), u32> {
    let width = 8 * size as u32;
    let unknown = val.unknown(width);
    if let Cause::Race(race) = unknown.cause {
        return Err(race);
    }
    match &val.taint {
        _ if val.is_certain() => {}
        Taint::Float(interval, _) => {
            all.push(Allowance { bytes: at..at + interval.format.width() as usize / 8, allowed: floats(*interval) })
        }
        Taint::Parts(parts) if parts.iter().all(|part| (part.offset | part.width) % 8 == 0) => {
            let mut parts = parts.to_vec();
            parts.sort_by_key(|part| part.offset);
            for part in parts {
                allowances(&part.val, at + part.offset as usize / 8, part.width as usize / 8, all)?;
            }
        }
        Taint::Range { .. } if let Some(choices) = val.choices(width) => {
            all.push(Allowance { bytes: at..at + size, allowed: Allowed::OneOf(choices.to_vec()) });
        }
        _ => {
            let bytes = unknown.mask.to_le_bytes().into_iter().zip(unknown.undef.to_le_bytes());
            for (at, (mask, undef)) in (at..at + size).zip(bytes).filter(|&(_, (mask, _))| mask != 0) {
                let allowed = match (mask, undef) {
                    (_, 0xff) => Allowed::Anything,
                    (0xff, _) => Allowed::NotCompared(unknown.cause.openness()),
                    _ => Allowed::Bits(!mask),
                };
                match all.last_mut() {
                    Some(last) if last.bytes.end == at && last.allowed == allowed => last.bytes.end += 1,
                    _ => all.push(Allowance { bytes: at..at + 1, allowed }),
                }
            }
        }
    }
    Ok(())
}

fn floats(interval: Interval) -> Allowed {
    let ty = interval.format.element_type();
    if interval.is_empty() {
        return Allowed::AnyNan(ty);
    }
    let (low, high) = interval.ends();
    Allowed::Interval { ty, low, high, nan: interval.nan }
}
