//! The latest accesses to each byte, by the kind of promise that they were made under.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warpsmith_machine::Site;

const WORD: u64 = 4;
/// So many words take some 300 MB. Past that, only those that are known already are followed.
const MOST_WORDS: usize = 1 << 22;
/// How many different accesses to one word are kept.
const MOST_TOUCHES: usize = 8;

/// A range of generic addresses.
#[derive(Clone, Copy)]
pub(super) struct Bytes {
    /// Set for shared memory, where each block has its own.
    pub block: Option<u32>,
    pub start: u64,
    pub size: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Touch<K> {
    pub kind: K,
    pub writes: bool,
    pub thread: u32,
    pub site: Site,
}

type Word = (Option<u32>, u64);
/// Each with a bit for each byte of the word that it touched. The latest is last.
type Touches<K> = SmallVec<[(u8, Touch<K>); 1]>;

pub(super) struct History<K> {
    words: FxHashMap<Word, Touches<K>>,
}

impl<K> Default for History<K> {
    fn default() -> Self {
        Self { words: FxHashMap::default() }
    }
}

impl Bytes {
    /// Each word that has some of them, with a bit for each of those.
    fn words(self) -> impl Iterator<Item = (Word, u8)> {
        let end = self.start.saturating_add(self.size);
        (self.start / WORD..end.div_ceil(WORD)).map(move |word| {
            let within = |byte: &u64| (self.start..end).contains(&(word * WORD + byte));
            ((self.block, word), (0..WORD).filter(within).fold(0, |mask, byte| mask | 1 << byte))
        })
    }
}

impl<K: Copy + PartialEq> History<K> {
    /// Whether it may have had to leave an access out.
    pub(super) fn is_full(&self) -> bool {
        self.words.len() >= MOST_WORDS
    }

    /// Adds `touch`, unless an earlier access to one of `bytes` conflicts with it. That one is returned.
    pub(super) fn note(
        &mut self,
        bytes: Bytes,
        touch: Touch<K>,
        mut conflicts: impl FnMut(&Touch<K>) -> bool,
    ) -> Option<Touch<K>> {
        for (word, mask) in bytes.words() {
            if self.is_full() && !self.words.contains_key(&word) {
                continue;
            }
            let touches = self.words.entry(word).or_default();
            if let Some(&(_, other)) = touches.iter().rfind(|(theirs, other)| theirs & mask != 0 && conflicts(other)) {
                return Some(other);
            }
            touches.retain(|(theirs, other)| {
                *theirs & !mask != 0 || (other.kind, other.writes) != (touch.kind, touch.writes)
            });
            if touches.len() == MOST_TOUCHES {
                touches.remove(0);
            }
            touches.push((mask, touch));
        }
        None
    }

    pub(super) fn forget(&mut self, bytes: Bytes) {
        if !self.words.is_empty() {
            bytes.words().for_each(|(word, _)| _ = self.words.remove(&word));
        }
    }
}
