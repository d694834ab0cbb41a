//! Finds atomic accesses that can lag in the subject and must not in the reference, from a log of each.
//!
//! The reference forbids a lag in one of two ways. The store may happen before the access, as in message passing. Or the
//! lag may close a cycle of sequentially consistent operations, as in store buffering; [`cycles`] finds those.

mod cycles;

use std::collections::{BTreeSet, HashMap, HashSet};

use warpsmith_launch::{AtomicAccess, Lag, Place, Reach, Site};

/// How many steps the searches for a cycle take for one instruction, and how many of its accesses become suspects.
const STEPS_PER_SITE: usize = 1 << 12;
const SUSPECTS_PER_SITE: usize = 2;

/// One or two accesses of the subject that can lag, where the reference allows no such run.
#[derive(Clone, Debug)]
pub(crate) struct Suspect {
    pub(crate) lags: [Option<Lag>; 2],
    /// The first of them, and the oldest store that it misses.
    pub(crate) access: Place,
    pub(crate) store: Place,
}

/// The neighbours of an access in its log.
#[derive(Clone, Copy, Debug, Default)]
struct Links {
    next_of_thread: Option<usize>,
    next_of_cell: Option<usize>,
    /// The nearest accesses that change its location.
    last_store: Option<usize>,
    next_store: Option<usize>,
}

struct Log<'a> {
    accesses: &'a [AtomicAccess],
    links: Vec<Links>,
}

/// Tells an access from the others of its run, and is the same in both runs however often a thread has polled: the
/// thread, the word, whether it changes that, the thread of the last store, and how many such came before.
type Key = ((u32, u64, bool, u32), usize);

/// The subject's access for one of the reference, and by how many of the stores that both have it can lag.
#[derive(Clone, Copy, Debug)]
struct Twin {
    index: usize,
    slack: u8,
}

impl<'a> Log<'a> {
    fn new(accesses: &'a [AtomicAccess]) -> Self {
        let mut links = vec![Links::default(); accesses.len()];
        let mut last_stores = HashMap::new();
        for (index, access) in accesses.iter().enumerate() {
            links[index].last_store = last_stores.get(&access.cell).copied();
            last_stores.extend(access.changes.then_some((access.cell, index)));
        }
        let mut of_threads = HashMap::new();
        let mut of_cells = HashMap::new();
        for (index, access) in accesses.iter().enumerate().rev() {
            let next = of_cells.insert(access.cell, index);
            links[index].next_of_thread = of_threads.insert(access.thread, index);
            links[index].next_of_cell = next;
            links[index].next_store =
                next.and_then(|it| if accesses[it].changes { next } else { links[it].next_store });
        }
        Self { accesses, links }
    }

    /// The stores that an access comes after, the latest first.
    fn stores_before(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.links[index].last_store, |&store| self.links[store].last_store)
    }

    /// Each thread's first access after each store. No other can lag.
    fn keys(&self) -> impl Iterator<Item = (Key, usize)> {
        let mut seen = HashSet::new();
        let mut counts = HashMap::new();
        self.accesses.iter().enumerate().filter_map(move |(index, access)| {
            let store = self.links[index].last_store.filter(|&store| seen.insert((access.thread, store)))?;
            let kind = (access.thread, access.address / 4, access.changes, self.accesses[store].thread);
            Some(((kind, *counts.entry(kind).and_modify(|count| *count += 1).or_insert(0)), index))
        })
    }

    /// By index in this log, the twins in `subject` that can lag.
    fn twins(&self, subject: &Log<'_>) -> Vec<Option<Twin>> {
        let theirs: HashMap<Key, usize> = subject.keys().collect();
        let mut twins = vec![None; self.accesses.len()];
        for (key, own) in self.keys() {
            let Some(&index) = theirs.get(&key) else { continue };
            let stores = self.stores_before(own).zip(subject.stores_before(index));
            let common = stores
                .take(subject.accesses[index].slack.into())
                .take_while(|&(one, other)| self.accesses[one].thread == subject.accesses[other].thread);
            twins[own] = Some(Twin { index, slack: common.count() as u8 }).filter(|twin| twin.slack > 0);
        }
        twins
    }
}

/// Whether both made the same accesses, and each of the subject is as fenced as its twin. Most right code is so.
fn keeps_total_order(reference: &[AtomicAccess], subject: &[AtomicAccess]) -> bool {
    let keeps = |(own, theirs): (&AtomicAccess, &AtomicAccess)| {
        (own.thread, own.address) == (theirs.thread, theirs.address)
            && theirs.fence >= own.fence
            && theirs.fence.max(theirs.sequential) >= own.sequential
    };
    reference.len() == subject.len() && reference.iter().zip(subject).all(keeps)
}

/// A few suspects for each instruction of the subject.
pub(crate) fn suspects(reference: &[AtomicAccess], subject: &[AtomicAccess]) -> Vec<Suspect> {
    // The scopes at which the subject may have lost a total order, the widest first.
    let scopes: BTreeSet<Reach> = reference.iter().flat_map(|it| [it.sequential, it.fence]).flatten().collect();
    let scopes: Vec<Reach> =
        if keeps_total_order(reference, subject) { Vec::new() } else { scopes.into_iter().rev().collect() };
    let (reference, subject) = (Log::new(reference), Log::new(subject));
    let twins = reference.twins(&subject);
    let lag_of = |(index, stores): (usize, u8)| {
        let AtomicAccess { thread, ordinal, .. } = subject.accesses[twins[index]?.index];
        Some(Lag { thread, ordinal, stores })
    };
    let mut steps_left = HashMap::<Site, usize>::new();
    let mut found: Vec<Suspect> = Vec::new();
    for (index, twin) in twins.iter().enumerate().filter_map(|(index, twin)| Some((index, (*twin)?))) {
        let access = subject.accesses[twin.index].place;
        if found.iter().filter(|suspect| suspect.access.site == access.site).count() >= SUSPECTS_PER_SITE {
            continue;
        }
        let lags = match reference.accesses[index].bound {
            Some(bound) if bound < twin.slack => Some((bound + 1, None)),
            _ => cycles::closed_by(
                &reference,
                &twins,
                index,
                &scopes,
                steps_left.entry(access.site).or_insert(STEPS_PER_SITE),
            ),
        };
        if let Some((stores, second)) = lags
            && let Some(store) = subject.stores_before(twin.index).nth(usize::from(stores) - 1)
        {
            let lags = [lag_of((index, stores)), second.and_then(lag_of)];
            found.push(Suspect { lags, access, store: subject.accesses[store].place });
        }
    }
    found
}
