//! From a race to the fault that names both of its accesses.

use warpsmith_launch::{Fault, FaultKind};

use super::Order;
use super::history::History;
use super::record::{Agent, Record, first_offset};
use crate::{Machine, Proxy, Scope, Semantics, Unit};

/// Past this many races whose values are unused, a new one is reported as the last of them.
const MAX_NAMED: usize = 1 << 16;

/// Names a race of this run. It is small, so that a taint can hold it. Turn it into a [`Stop`](crate::Stop) once the
/// value reaches an output, an address or a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RaceId(pub u32);

/// What a racy load leaves in doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Race {
    pub id: RaceId,
    /// A bit for each byte of the access that races. The last also stands for all later bytes.
    pub bytes: u32,
}

/// Two accesses that race, each by one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Conflict {
    /// The load, unless both store.
    pub(crate) first: Record,
    pub(crate) second: Record,
    pub(crate) both_store: bool,
    pub(crate) generic: u64,
}

impl History {
    /// The first byte whose value is up to a race between stores, in an object at `base`.
    pub(crate) fn contested(&self, base: u64) -> Option<Conflict> {
        let (page, bytes, &second) = self.rivals.iter().next()?;
        let (bytes, store) = self.stores.get(page, bytes).next()?;
        let generic = base + first_offset(page, bytes) as u64;
        Some(Conflict { first: store.narrowed(page, bytes), second, both_store: true, generic })
    }
}

impl Order {
    /// Notes that the load of `lane` races in these of its bytes. `is_first` for the first such call of a load.
    pub(crate) fn note_racy(&mut self, lane: usize, bytes: std::ops::Range<usize>, conflict: Conflict, is_first: bool) {
        let last = u32::BITS as usize - 1;
        let bits = (bytes.start.min(last)..=(bytes.end - 1).min(last)).map(|byte| 1 << byte).sum::<u32>();
        match &mut self.latest[lane] {
            Some((_, known)) if !is_first => *known |= bits,
            latest => *latest = Some((conflict, bits)),
        }
    }
}

fn name(unit: Unit) -> &'static str {
    match unit {
        Unit::Copier => "an asynchronous copy",
        Unit::Warpgroup => "a `wgmma`",
        Unit::TensorCore | Unit::LeftFactor => "a `tcgen05.mma`",
        Unit::TensorCopy => "a `tcgen05.cp` or `tcgen05.shift`",
        Unit::TensorLoad => "a `tcgen05.ld`",
        Unit::TensorStore => "a `tcgen05.st`",
    }
}

/// "a relaxed store of block scope".
fn describe(record: &Record, noun: &str) -> String {
    let semantics = match (record.agent, record.ordering.semantics) {
        (Agent::Pending, _) => return "an asynchronous copy that was not waited for".into(),
        (Agent::Operation(unit), _) => return format!("the {noun} of {} that was not waited for", name(unit)),
        (Agent::Unfenced(unit), _) => {
            return format!("the load of {} with no `fence.proxy.async` before it", name(unit));
        }
        (Agent::Thread(Proxy::ReadOnly), _) => return "a non-coherent load".into(),
        (_, Semantics::Weak) => return format!("a {noun}"),
        (_, Semantics::Relaxed) => "a relaxed",
        (_, Semantics::Acquire) => "an acquire",
        (_, Semantics::Release) => "a release",
        (_, Semantics::AcqRel) => "an acquire-release",
        (_, Semantics::SeqCst) => "a sequentially consistent",
    };
    let scope = match record.ordering.scope {
        Scope::Thread => " of thread scope",
        Scope::Block => " of block scope",
        Scope::Cluster => " of cluster scope",
        Scope::Gpu | Scope::System => "",
    };
    format!("{semantics} {noun}{scope}")
}

impl Machine<'_> {
    /// The race behind the last load for which `lane` was [`racy`](crate::Loaded::racy). Ask before the turn ends.
    pub fn race(&mut self, lane: usize) -> Race {
        let order = &mut self.order;
        let Some((conflict, bytes)) = order.latest[lane] else { return Race { id: RaceId(0), bytes: 0 } };
        if order.named.len() < MAX_NAMED && order.named.last() != Some(&conflict) {
            order.named.push(conflict);
        }
        Race { id: RaceId(order.named.len() as u32 - 1), bytes }
    }

    pub(crate) fn named_race(&self, race: RaceId) -> Option<Fault> {
        self.order.named.get(race.0 as usize).map(|conflict| self.race_fault(conflict))
    }

    pub(crate) fn race_fault(&self, conflict: &Conflict) -> Fault {
        let first = describe(&conflict.first, if conflict.both_store { "store" } else { "load" });
        let second = describe(&conflict.second, "store");
        let parties =
            if first == second && conflict.first.ordering.is_weak() && matches!(conflict.first.agent, Agent::Thread(_))
            {
                "two stores of different values".into()
            } else {
                format!("{first} and {second}")
            };
        let address = self.map().describe_address(0, conflict.generic);
        let message = match conflict.second.agent {
            Agent::Mbarrier => format!("an ordinary load reads the mbarrier at {address}"),
            _ => format!("data race between {parties} at {address}"),
        };
        let [first, second] = [conflict.first, conflict.second].map(|it| self.place_of(it.thread(), it.site));
        Fault::new(FaultKind::Race, first, message).with_other(second)
    }
}
