//! What one run knows of its taints: where each came from, and whether one has steered a thread.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use warpsmith_launch::{Allowance, Allowed, Fault, FaultKind, Place};
use warpsmith_machine::{Access, Loaded, Machine, Mask, Product, RaceId, Site, Stop, Tag};

use super::{Junk, Latitude, Open, Taint};

/// Why a value is undefined.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    /// Local, shared or heap memory that no thread has written.
    Memory,
    /// A part of an argument or a result that was never stored.
    Parameter,
    Register(Arc<str>),
    Carry,
    AbsentLane,
    Race(RaceId),
    /// Only in a run with some [`Latitude`].
    Open(Open),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory => f.write_str("memory that nothing has set"),
            Self::Parameter => f.write_str("a part of a parameter that nothing has set"),
            Self::Register(name) => write!(f, "the unset register `{name}`"),
            Self::Carry => f.write_str("a carry flag that nothing has set"),
            Self::AbsentLane => f.write_str("the value of a lane that takes no part"),
            Self::Race(_) => f.write_str("a data race"),
            Self::Open(open) => f.write_str(open.describe()),
        }
    }
}

/// An [`Origin`] by its number in the run, in 24 bits. A graver cause is greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Cause(u32);

impl Cause {
    pub(super) const NONE: Self = Self(0);
    /// [`Origin::Memory`] comes first in each run, after the reasons why a value is open.
    const MEMORY: Self = Self(Open::ALL.len() as u32);
    /// Set once the bits are more than a copy of what was unset, as the padding of a struct is.
    const COMPUTED: u32 = 1 << 22;
    const RACE: u32 = 1 << 23;
    const NUMBER: u32 = Self::COMPUTED - 1;

    pub(super) const fn from_number(number: u32) -> Self {
        Self(number)
    }

    pub(super) fn number(self) -> u32 {
        self.0
    }

    /// A product and an address mostly do not count, so they must stay below every other cause.
    pub(crate) fn computed(self) -> Self {
        if self <= Open::Address.cause() { self } else { Self(self.0 | Self::COMPUTED) }
    }

    pub(crate) fn is_computed(self) -> bool {
        self.0 & Self::COMPUTED != 0
    }
}

/// Whose the tags in memory are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tags {
    Taints,
    /// The interpreter's, which follows what inline assembly loads and stores by itself.
    Foreign,
}

/// What a value decides, if it does more than go into a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    Branch,
    Guard,
    Address,
    Operand,
    /// Of inline assembly, whose stores cannot keep a taint.
    Store,
}

/// A use of an undefined value that is no race.
#[derive(Clone, Debug)]
pub(crate) struct Steering {
    pub(crate) origin: Origin,
    pub(crate) usage: Use,
    pub(crate) place: Place,
}

impl fmt::Display for Use {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Branch => "a branch",
            Self::Guard => "a guard",
            Self::Address => "an address",
            Self::Operand => "what an instruction does",
            Self::Store => "a stored value",
        })
    }
}

impl Steering {
    pub(crate) fn fault(&self) -> Fault {
        Fault::new(FaultKind::Undefined, self.place, format!("{} depends on {}", self.usage, self.origin))
    }
}

impl fmt::Display for Steering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, through {} at line {}", self.origin, self.usage, self.place.line)
    }
}

pub(crate) struct Tracker {
    pub(crate) tags: Tags,
    pub(crate) junk: Junk,
    /// Set in a run that also follows what PTX leaves open.
    pub(crate) latitude: Option<Latitude>,
    /// The first defined number that a copy of something unset was compared with.
    pub(crate) compared_with: Option<u32>,
    /// The first of the run.
    pub(crate) steering: Option<Steering>,
    /// The lanes that have been steered, in whichever warp.
    pub(crate) steered: Mask,
    /// Whether products are described even if none of their elements has a tag.
    pub(crate) describes_products: bool,
    /// Where the tags are foreign: the products of the running snippet, each with the lane that issued it.
    pub(crate) products: Vec<(usize, Product)>,
    origins: IndexSet<Origin, FxBuildHasher>,
    /// The taints that lanes have brought to a meeting. A clean one has the number 0.
    exchanged: IndexSet<Taint, FxBuildHasher>,
}

impl Tracker {
    /// The tag of a byte that nothing has set.
    pub(crate) const UNSET_BYTE: Tag = Cause::MEMORY.0 << 8 | 0xff;

    pub(crate) fn new(tags: Tags, junk: Junk) -> Self {
        Self {
            tags,
            junk,
            latitude: None,
            compared_with: None,
            steering: None,
            steered: Mask::NONE,
            describes_products: false,
            products: Vec::new(),
            origins: Open::ALL.map(Origin::Open).into_iter().chain([Origin::Memory]).collect(),
            exchanged: IndexSet::from_iter([Taint::CLEAN]),
        }
    }

    pub(crate) fn cause(&mut self, origin: &Origin) -> Cause {
        let number = self.origins.get_index_of(origin).unwrap_or_else(|| self.origins.insert_full(origin.clone()).0);
        // The machine names far fewer races, and a module that had so many registers would not run.
        let number = (number as u32).min(Cause::NUMBER);
        match origin {
            Origin::Race(_) => Cause(number | Cause::RACE),
            Origin::AbsentLane => Cause(number).computed(),
            _ => Cause(number),
        }
    }

    pub(crate) fn origin(&self, cause: Cause) -> &Origin {
        &self.origins[(cause.0 & Cause::NUMBER) as usize]
    }

    /// A number of 32 bits for `taint`, which can travel above a value.
    pub(crate) fn pack(&mut self, taint: Taint) -> u32 {
        self.exchanged.insert_full(taint).0 as u32
    }

    pub(crate) fn unpack(&self, number: u32) -> Taint {
        self.exchanged[number as usize]
    }

    /// Notes that `taint`, unless it is clean, steers `lane`. A race that does so is a fault at once.
    pub(crate) fn steer(
        &mut self,
        machine: &Machine<'_>,
        lane: usize,
        site: Site,
        taint: Taint,
        usage: Use,
    ) -> Result<Option<Steering>, Stop> {
        let origin = match self.origin(taint.cause) {
            _ if taint.is_clean() => return Ok(None),
            Origin::Open(Open::Product) => return Ok(None),
            Origin::Open(Open::Address) if matches!(usage, Use::Address | Use::Operand) => return Ok(None),
            &Origin::Race(race) => return Err(race.into()),
            origin => origin.clone(),
        };
        let steering = Steering { origin, usage, place: machine.place(lane, site) };
        self.steered |= Mask::only(lane);
        self.steering.get_or_insert_with(|| steering.clone());
        Ok(Some(steering))
    }

    /// Fills `tags` with the taint of the bytes that `lane` has just `loaded` from `address`.
    #[inline(never)]
    pub(crate) fn loaded(
        &mut self,
        machine: &mut Machine<'_>,
        access: &Access,
        lane: usize,
        address: u64,
        loaded: Loaded,
        tags: &mut [Tag],
    ) {
        tags.fill(0);
        if loaded.tagged.has(lane) && self.tags == Tags::Taints {
            machine.map().tags(access, lane, address, tags);
        }
        if loaded.racy.has(lane) {
            self.mark_race(machine, lane, tags);
        }
    }

    /// Taints the `tags` of those bytes of the last load of `lane` that race.
    pub(crate) fn mark_race(&mut self, machine: &mut Machine<'_>, lane: usize, tags: &mut [Tag]) {
        if self.tags == Tags::Foreign {
            return;
        }
        let race = machine.race(lane);
        let taint = Taint::new(0xff, self.cause(&Origin::Race(race.id)));
        for (tag, byte) in tags.chunks_mut(1).zip(0..) {
            if race.bytes >> byte & 1 == 1 {
                taint.to_tags(tag);
            }
        }
    }

    /// The tainted bytes of a buffer of the outcome. The error is a race that has reached it.
    pub(crate) fn allowances(&self, tags: &[Tag]) -> Result<Vec<Allowance>, Stop> {
        let mut allowances = Vec::new();
        let mut start = 0;
        for run in tags.chunk_by(Tag::eq) {
            let taint = Taint::from_tags(&run[..1]);
            match self.origin(taint.cause) {
                _ if taint.is_clean() => {}
                &Origin::Race(race) => return Err(race.into()),
                origin => {
                    let allowed = Allowed::Tainted {
                        bits: taint.bits as u8,
                        origin: origin.to_string().into(),
                        may_be_padding: !taint.cause.is_computed(),
                    };
                    allowances.push(Allowance { bytes: start..start + run.len(), allowed });
                }
            }
            start += run.len();
        }
        Ok(allowances)
    }
}
