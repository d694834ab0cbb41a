//! Looks for a promise about memory that the IR makes and a run breaks: `noalias`, `readonly`, `memory(…)`,
//! `dereferenceable`, `align`, `!invariant.load`, alias scopes and TBAA tags.
//!
//! A compiler may rely on each, but real code breaks them harmlessly all the time, and following them is slow. So an
//! ordinary run ignores them. An audit is a run of its own, whose code has a [`Check`] beside each access and call, and
//! which ends at the first promise that is broken.

mod calls;
mod history;
mod metadata;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use warpsmith_ir::{Meta, Module};
use warpsmith_machine::{Site, Space};

use self::calls::{Activation, Route};
pub(crate) use self::calls::{Basis, CallPromises, Effects, ParameterPromises};
use self::history::{Bytes, History, Touch};
pub(crate) use self::metadata::AccessPromises;
use self::metadata::TypeRules;
use crate::code::{Item, Place, Reg};

/// How many calls out from an access are held to their promises, besides the kernel. Recursion repeats the same ones.
const MOST_CALLERS: usize = 8;

/// An operation that only an audit has.
#[derive(Clone, Debug)]
pub(crate) enum Check {
    /// Stands before the access. Its size is in `length` where there is one.
    Access {
        place: Place,
        length: Option<Reg>,
        writes: bool,
        promises: AccessPromises,
    },
    Aligned {
        pointer: Item,
        offset: Reg,
        align: u64,
    },
    Dereferenceable {
        pointer: Item,
        size: u64,
        or_null: bool,
    },
    /// A function starts, so its alias scopes do.
    Invoke,
    /// The promises of a function or a call start to hold. Each pointer is copied to a register that is based on it.
    Enter {
        promises: Rc<CallPromises>,
        pointers: Vec<(usize, Reg, Reg)>,
        is_definition: bool,
    },
    Leave,
    /// The pointer goes where its provenance may be lost.
    Expose(Reg),
    /// The pointer may have lost its provenance.
    Recover(Reg),
    /// A stack slot is made, or starts a new lifetime.
    NewSlot {
        place: Place,
        is_allocated: bool,
    },
    /// `llvm.experimental.noalias.scope.decl`, with its list of scopes.
    DeclareScopes(Meta),
    /// A barrier or a fence, past which no compiler moves an access.
    Synchronise,
}

/// One thread's access.
pub(crate) struct Access {
    pub space: Space,
    pub generic: u64,
    pub size: u64,
    pub writes: bool,
    pub basis: Basis,
    pub promises: AccessPromises,
    /// Its number in the grid, and that of its block.
    pub thread: u32,
    pub block: u32,
    pub site: Site,
}

/// A promise that an access breaks.
pub(crate) struct Breach {
    pub message: String,
    /// The thread and the site of an earlier access that has a part in it.
    pub other: Option<(u32, Site)>,
}

/// How an access bears on bytes that must not change.
#[derive(Clone, Copy, PartialEq)]
enum Reliance {
    Stores,
    InvariantLoad,
    /// A load in a function that says that it reads no such memory.
    UndeclaredLoad,
}

/// What all threads share.
#[derive(Default)]
pub(crate) struct Audit {
    /// A kernel's promises hold for the whole grid: `ld.global.nc` relies on that.
    kernel: Option<Rc<Activation>>,
    constants: History<Reliance>,
    /// Whether a load has relied on its bytes being constant. Until then, it does no harm to forget a store.
    has_constant_loads: bool,
    types: TypeRules,
    /// An access that could break a promise was not remembered, so finding none broken proves nothing.
    pub has_lost_track: bool,
}

/// What one thread has for itself.
#[derive(Default)]
pub(crate) struct ThreadAudit {
    calls: Vec<Rc<Activation>>,
    /// The accesses with metadata since the last barrier or fence, each with the time at which it was made.
    tagged: History<(AccessPromises, Time)>,
    now: Time,
    /// When each function was last entered, and each alias scope last declared.
    invoked: FxHashMap<u32, Time>,
    declared: FxHashMap<Meta, Time>,
}

/// Grows as a thread enters functions and declares scopes.
type Time = u64;

impl Access {
    fn bytes(&self) -> Bytes {
        let block = (self.space == Space::Shared).then_some(self.block);
        Bytes { block, start: self.generic, size: self.size }
    }

    fn touch<K>(&self, kind: K) -> Touch<K> {
        Touch { kind, writes: self.writes, thread: self.thread, site: self.site }
    }
}

impl Breach {
    fn with<K>(message: String, other: &Touch<K>) -> Self {
        Self { message, other: Some((other.thread, other.site)) }
    }
}

impl Audit {
    /// Starts a call in `thread`, and gives the basis that each of its pointer parameters gets.
    pub(crate) fn enter(
        &mut self,
        thread: &mut ThreadAudit,
        promises: &Rc<CallPromises>,
        is_kernel: bool,
    ) -> impl Fn(usize, &Basis) -> Basis + use<> {
        let start = || Rc::new(Activation::new(promises.clone(), is_kernel));
        let activation = if is_kernel { self.kernel.get_or_insert_with(start).clone() } else { start() };
        thread.calls.push(activation.clone());
        move |position, outer| outer.through(&activation, position)
    }

    pub(crate) fn access(&mut self, module: &Module, thread: &mut ThreadAudit, access: &Access) -> Result<(), Breach> {
        let mut is_undeclared = false;
        let (kernel, callers) = thread.calls.split_at(thread.calls.len().min(1));
        for call in callers.iter().rev().take(MOST_CALLERS).chain(kernel) {
            is_undeclared |= call.hold(access)? == Route::UndeclaredLoad;
            self.has_lost_track |= call.is_full();
        }
        self.hold_constants(access, is_undeclared)?;
        self.has_lost_track |= self.has_constant_loads && self.constants.is_full() || thread.tagged.is_full();
        thread.hold_metadata(module, &mut self.types, access)
    }

    /// LangRef, `load`: an invariant location has one value throughout. A function that reads what it does not
    /// declare is held to the same, since tables of constants are often not marked as such.
    fn hold_constants(&mut self, access: &Access, is_undeclared: bool) -> Result<(), Breach> {
        let kind = match () {
            () if access.space == Space::Local => return Ok(()),
            () if access.writes => Reliance::Stores,
            () if access.promises.is_invariant => Reliance::InvariantLoad,
            () if is_undeclared => Reliance::UndeclaredLoad,
            () => return Ok(()),
        };
        self.has_constant_loads |= !access.writes;
        let Some(other) =
            self.constants.note(access.bytes(), access.touch(kind), |other| other.writes != access.writes)
        else {
            return Ok(());
        };
        let message = if kind == Reliance::InvariantLoad || other.kind == Reliance::InvariantLoad {
            "`!invariant.load` is broken: the kernel writes the bytes that it loads"
        } else {
            "`memory(…)` is broken: a function reads memory that it says it does not, and the kernel writes that"
        };
        Err(Breach::with(message.into(), &other))
    }
}

impl ThreadAudit {
    pub(crate) fn leave(&mut self) {
        if let Some(call) = self.calls.pop() {
            call.end();
        }
    }

    pub(crate) fn invoke(&mut self, function: u32) {
        self.now += 1;
        self.invoked.insert(function, self.now);
    }

    pub(crate) fn declare_scopes(&mut self, module: &Module, list: Meta) {
        self.now += 1;
        self.declared.extend(metadata::members(module, list).map(|scope| (scope, self.now)));
    }

    /// The slot at the generic address `start` holds nothing yet, of any type.
    pub(crate) fn new_slot(&mut self, start: u64, size: u64, is_allocated: bool) {
        self.tagged.forget(Bytes { block: None, start, size });
        if is_allocated {
            self.calls.iter().for_each(|call| call.note_slot(start));
        }
    }

    pub(crate) fn synchronise(&mut self) {
        self.tagged = History::default();
    }

    fn hold_metadata(&mut self, module: &Module, types: &mut TypeRules, access: &Access) -> Result<(), Breach> {
        let own = access.promises;
        if !own.bears_on_aliasing() {
            return Ok(());
        }
        let invoked = self.invoked.get(&access.site.function).copied().unwrap_or(0);
        let declared = &self.declared;
        let mut broken = "";
        let conflicts = |other: &Touch<(AccessPromises, Time)>| {
            let (theirs, time) = other.kind;
            // A scope speaks of one call of its function, and of the time since it was last declared.
            let is_current = |scope| time >= invoked.max(declared.get(&scope).copied().unwrap_or(0));
            let is_same_function = other.site.function == access.site.function;
            broken = if !access.writes && !other.writes {
                ""
            } else if types.are_apart(module, own, theirs) {
                "`!tbaa` is broken: the same bytes are accessed as two types that cannot alias"
            } else if is_same_function && metadata::scopes_are_apart(module, own, theirs, is_current) {
                "`!noalias` is broken: the same bytes are accessed within its alias scope"
            } else {
                ""
            };
            !broken.is_empty()
        };
        let other = self.tagged.note(access.bytes(), access.touch((own, self.now)), conflicts);
        other.map_or(Ok(()), |other| Err(Breach::with(broken.into(), &other)))
    }
}
