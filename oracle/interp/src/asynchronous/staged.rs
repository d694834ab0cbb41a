//! Bytes on their way through an asynchronous operation, with their tags.

use std::ops::Range;

use warpsmith_machine::Tag;

use crate::shadow::Shadow;
use crate::taint::Val;

#[derive(Clone, Debug, Default)]
pub(crate) struct Staged {
    pub bytes: Vec<u8>,
    pub tags: Vec<Tag>,
}

impl Staged {
    pub(crate) fn zeros(size: usize) -> Self {
        Self { bytes: vec![0; size], tags: vec![0; size] }
    }

    /// The `width` bits from bit `start` on, which lie within 8 bytes.
    pub(crate) fn field(&self, shadow: &Shadow, start: usize, width: u32) -> Val {
        let within = start / 8..(start + width as usize).div_ceil(8);
        let bits = self.bytes[within.clone()].iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let whole = 8 * within.len() as u32;
        let tags = &self.tags[within];
        let val = if tags.iter().all(|&tag| tag == 0) { Val::exact(bits) } else { shadow.value(bits, tags) };
        val.slice(whole, start as u32 % 8, width)
    }

    /// Appends a value of whole bytes.
    pub(crate) fn push(&mut self, shadow: &mut Shadow, val: &Val, width: u32) {
        self.bytes.extend(&val.bits.to_le_bytes()[..width as usize / 8]);
        self.tags.extend(shadow.tags(val, width));
    }

    pub(crate) fn extend_from(&mut self, other: &Self, within: Range<usize>) {
        self.bytes.extend(&other.bytes[within.clone()]);
        self.tags.extend(&other.tags[within]);
    }
}
