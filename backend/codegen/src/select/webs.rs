//! Which of the values that meet in phis can share a register: those that are never live at the same time.
//!
//! Time runs along the text of the function. Liveness comes from the reads that selection really made, so it holds
//! whatever was folded. The work is bounded by the size of the function; past that, values keep their own registers.

use std::collections::BTreeMap;

use cranelift_entity::{PrimaryMap, entity_impl};
use warpsmith_ptx::Reg;

/// A phi or one of its operands, and after merging, all that share its register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Web(u32);
entity_impl!(Web, "web");

/// A time, and the rank of the block where it lies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    pub time: u32,
    pub rank: u32,
}

/// When a block starts, and when the values that its successors need leave it. The next starts one later.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

struct WebData {
    reg: Reg,
    merged_into: Option<Web>,
    written: Moment,
    /// The read that was noted last, by its position among all.
    last_read: Option<u32>,
    /// Its register stands in the text of inline assembly, and cannot be renamed.
    is_pinned: bool,
    /// The last time of each stretch where it is live, by the first.
    live: BTreeMap<u32, u32>,
}

struct Read {
    web: Web,
    at: Moment,
    /// The one of the same web that was noted before it.
    previous: Option<u32>,
}

#[derive(Default)]
pub(super) struct Webs {
    webs: PrimaryMap<Web, WebData>,
    reads: Vec<Read>,
    budget: usize,
}

impl WebData {
    fn is_live_within(&self, first: u32, last: u32) -> bool {
        self.live.range(..=last).next_back().is_some_and(|(_, &end)| end >= first)
    }
}

impl Webs {
    pub(super) fn add(&mut self, reg: Reg) -> Web {
        let written = Moment::default();
        self.webs.push(WebData {
            reg,
            merged_into: None,
            written,
            last_read: None,
            is_pinned: false,
            live: BTreeMap::new(),
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.webs.is_empty()
    }

    pub(super) fn note_write(&mut self, web: Web, at: Moment) {
        self.webs[web].written = at;
    }

    pub(super) fn note_read(&mut self, web: Web, at: Moment) {
        let previous = self.webs[web].last_read.replace(self.reads.len() as u32);
        self.reads.push(Read { web, at, previous });
    }

    /// Pins `written`, and all that was read at `at`, which is the moment of the last read.
    pub(super) fn pin(&mut self, written: Option<Web>, at: Moment) {
        let read = self.reads.iter().rev().take_while(|read| read.at == at).map(|read| read.web);
        read.chain(written).for_each(|web| self.webs[web].is_pinned = true);
    }

    /// Follows each value back from its reads to its write. About `budget` steps are left for this and for merging.
    pub(super) fn find_liveness<I: Iterator<Item = u32>>(
        &mut self,
        spans: &[Span],
        predecessors: impl Fn(u32) -> I,
        budget: usize,
    ) {
        self.budget = budget;
        // By rank, the web that was last live in the block, and until when.
        let mut until: Vec<(Option<Web>, u32)> = vec![(None, 0); spans.len()];
        let (mut pending, mut blocks) = (Vec::new(), Vec::new());
        let read = |position: Option<u32>| Some(&self.reads[position? as usize]);
        for (web, data) in self.webs.iter_mut().filter(|(_, data)| data.last_read.is_some()) {
            pending
                .extend(std::iter::successors(read(data.last_read), |later| read(later.previous)).map(|read| read.at));
            pending.push(data.written);
            while let Some(Moment { time, rank }) = pending.pop().filter(|_| self.budget > 0) {
                self.budget -= 1;
                let (owner, last) = &mut until[rank as usize];
                if owner.replace(web) == Some(web) {
                    *last = time.max(*last);
                    continue;
                }
                *last = time;
                blocks.push(rank);
                if rank != data.written.rank {
                    pending.extend(predecessors(rank).map(|rank| Moment { time: spans[rank as usize].end, rank }));
                }
            }
            if self.budget == 0 {
                data.live.insert(0, u32::MAX);
                pending.clear();
                blocks.clear();
            }
            blocks.sort_unstable();
            let start =
                |rank: u32| if rank == data.written.rank { data.written.time } else { spans[rank as usize].start };
            for run in blocks.chunk_by(|&a, &b| until[a as usize].1 + 1 == start(b)) {
                data.live.insert(start(run[0]), until[run[run.len() - 1] as usize].1);
            }
            blocks.clear();
        }
    }

    fn root(&self, mut web: Web) -> Web {
        while let Some(next) = self.webs[web].merged_into {
            web = next;
        }
        web
    }

    /// Gives the two one register, if they can share it.
    pub(super) fn merge(&mut self, first: Web, second: Web) {
        let mut pair = [self.root(first), self.root(second)];
        pair.sort_by_key(|&web| self.webs[web].live.len());
        let [small, large] = pair.map(|web| &self.webs[web]);
        if pair[0] == pair[1] || small.is_pinned && large.is_pinned || self.budget < small.live.len() {
            return;
        }
        self.budget -= small.live.len();
        if small.live.iter().any(|(&first, &last)| large.is_live_within(first, last)) {
            return;
        }
        let keeps_small_name = small.is_pinned || !large.is_pinned && small.reg.index < large.reg.index;
        let (reg, is_pinned) =
            (if keeps_small_name { small.reg } else { large.reg }, small.is_pinned || large.is_pinned);
        self.webs[pair[0]].merged_into = Some(pair[1]);
        let live = std::mem::take(&mut self.webs[pair[0]].live);
        let large = &mut self.webs[pair[1]];
        large.live.extend(live);
        (large.reg, large.is_pinned) = (reg, is_pinned);
    }

    /// The register that `web` ends up in.
    pub(super) fn reg(&self, web: Web) -> Reg {
        self.webs[self.root(web)].reg
    }

    /// Whether that register holds a value at `time`.
    pub(super) fn is_live_at(&self, web: Web, time: u32) -> bool {
        self.webs[self.root(web)].is_live_within(time, time)
    }
}
