//! What earlier attempts at the same run have found out. The schedule repeats exactly, so it still applies.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Event;
use super::plane::Bytes;
use super::record::Record;
use crate::Site;

/// Once so many objects have turned out to need something, all get it.
const MOST_SINGLED_OUT: usize = 4;
const MOST_OVERTAKEN: usize = 1 << 18;

/// The loads of one warp at one site, time and page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct LoadKey {
    pub(super) warp: u32,
    pub(super) site: Site,
    pub(super) time: Event,
    pub(super) page_address: u64,
}

/// A load by `thread` that a later store races with.
#[derive(Clone, Copy, Debug)]
pub(super) struct Overtaken {
    pub(super) thread: u32,
    pub(super) bytes: Bytes,
    pub(super) store: Record,
}

/// Some objects, by their addresses. Each that is added costs another attempt.
#[derive(Debug, Default)]
pub(super) struct Objects(FxHashSet<u64>);

impl Objects {
    pub(super) fn add(&mut self, base: u64) {
        self.0.insert(base);
    }

    #[inline]
    pub(super) fn has(&self, base: u64) -> bool {
        !self.0.is_empty() && (self.0.len() >= MOST_SINGLED_OUT || self.0.contains(&base))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Replay {
    /// Those that looked like inputs and were not.
    pub(super) false_inputs: Objects,
    /// Those whose [`Spill`](super::spill::Spill) must keep every load, and every store.
    pub(super) needs_all_loads: Objects,
    pub(super) needs_all_stores: Objects,
    /// The weak loads that a compare-and-swap has followed.
    pub(super) guesses: FxHashSet<Site>,
    overtaken: FxHashMap<LoadKey, Vec<Overtaken>>,
    overtaken_count: usize,
    /// Whether a warp that keeps making weak loads lets others run, as one that polls does.
    pub(crate) weak_loads_poll: bool,
}

impl Replay {
    pub(crate) fn with_weak_polls() -> Self {
        Self { weak_loads_poll: true, ..Self::default() }
    }

    /// How many loads are known to race with a later store.
    pub(crate) fn overtaken_loads(&self) -> usize {
        self.overtaken_count
    }

    /// Whether there may be more of them than are known.
    pub(crate) fn has_lost_races(&self) -> bool {
        self.overtaken_count >= MOST_OVERTAKEN
    }

    pub(super) fn overtaken(&self, key: &LoadKey) -> &[Overtaken] {
        self.overtaken.get(key).map_or(&[], Vec::as_slice)
    }

    pub(super) fn note_overtaken(&mut self, key: LoadKey, load: Overtaken) {
        if self.has_lost_races() {
            return;
        }
        let known = self.overtaken.entry(key).or_default();
        if !known.iter().any(|known| known.thread == load.thread && known.bytes & load.bytes == load.bytes) {
            known.push(load);
            self.overtaken_count += 1;
        }
    }

    #[inline]
    pub(super) fn is_guess(&self, site: Site) -> bool {
        !self.guesses.is_empty() && self.guesses.contains(&site)
    }
}
