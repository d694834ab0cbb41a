//! What a function promises for as long as it runs: "Parameter Attributes" in LangRef, and `memory(…)` in "Function
//! Attributes".

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;

use warpsmith_ir::{Attributes, Context};
use warpsmith_machine::Space;

use super::history::History;
use super::{Access, Breach};

/// What may be done to some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Effects {
    reads: bool,
    writes: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct ParameterPromises {
    /// For messages: "parameter 0 of `kernel`".
    pub name: String,
    pub noalias: bool,
    pub effects: Effects,
}

/// Those of a function, or of one call.
#[derive(Debug)]
pub(crate) struct CallPromises {
    /// For messages.
    pub name: String,
    /// By position.
    pub parameters: Vec<ParameterPromises>,
    /// On what the parameters point to, and on all other memory but the function's own stack slots.
    pub effects: [Effects; 2],
}

impl Effects {
    pub(crate) const ALL: Self = Self { reads: true, writes: true };
    const NONE: Self = Self { reads: false, writes: false };

    /// A read under `writeonly` is allowed where it cannot be observed, so that attribute promises nothing here.
    pub(crate) fn of_parameter(cx: &Context, attributes: Attributes) -> Self {
        match ["readnone", "readonly"].map(|key| cx.has_attribute(attributes, key)) {
            [true, _] => Self::NONE,
            [false, is_read_only] => Self { reads: true, writes: !is_read_only },
        }
    }

    /// From `memory(…)`, or from the attributes that said the same before LLVM 16.
    pub(crate) fn of_function(cx: &Context, attributes: Attributes) -> [Self; 2] {
        let Some(text) = cx.attribute_text(attributes, "memory") else {
            let has = |key| cx.has_attribute(attributes, key);
            let all = if has("inaccessiblememonly") { Self::NONE } else { Self::of_parameter(cx, attributes) };
            return [all, if has("argmemonly") || has("inaccessiblemem_or_argmemonly") { Self::NONE } else { all }];
        };
        let stated = |location: Option<&str>| {
            let mut entries = text.split(',').map(|entry| match entry.split_once(':') {
                Some((location, kind)) => (Some(location.trim()), kind.trim()),
                None => (None, entry.trim()),
            });
            let (_, kind) = entries.find(|entry| entry.0 == location)?;
            Some(Self { reads: kind != "none", writes: kind.contains("write") })
        };
        let others = stated(None).unwrap_or(Self::NONE);
        [stated(Some("argmem")).unwrap_or(others), others]
    }

    fn allow(self, access: &Access) -> bool {
        if access.writes { self.writes } else { self.reads }
    }
}

impl CallPromises {
    pub(crate) fn is_empty(&self) -> bool {
        self.effects == [Effects::ALL; 2] && self.parameters.iter().all(|it| !it.noalias && it.effects == Effects::ALL)
    }
}

/// The parameters that a pointer is based on.
#[derive(Clone, Default)]
pub(crate) enum Basis {
    /// None: it comes from a variable, a stack slot or the launch.
    #[default]
    Object,
    /// It was made from an integer, or loaded with no provenance. So it may be based on any that was exposed.
    Unknown,
    Parameter(Rc<Link>),
}

/// One parameter of one call, and what its argument was based on.
pub(crate) struct Link {
    call: Rc<Activation>,
    position: usize,
    outer: Basis,
}

impl fmt::Debug for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.links().map(|link| &link.call.promises.parameters[link.position].name)).finish()
    }
}

impl Basis {
    /// This basis, and those of the arguments that it has come from.
    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(
            Some(self),
            |basis| if let Self::Parameter(link) = basis { Some(&link.outer) } else { None },
        )
    }

    fn links(&self) -> impl Iterator<Item = &Link> {
        self.chain().filter_map(|basis| if let Self::Parameter(link) = basis { Some(&**link) } else { None })
    }

    /// As a parameter of `call`. Links to calls that have returned are dropped, so a chain is no longer than the stack.
    pub(super) fn through(&self, call: &Rc<Activation>, position: usize) -> Self {
        let has_ended = |basis: &&Self| matches!(basis, Self::Parameter(link) if link.call.has_ended.get());
        let outer = self.chain().find(|basis| !has_ended(basis)).cloned().unwrap_or_default();
        Self::Parameter(Rc::new(Link { call: call.clone(), position, outer }))
    }

    pub(crate) fn expose(&self) {
        self.links().for_each(|link| link.call.is_exposed.set(true));
    }
}

/// One call that is under way.
pub(super) struct Activation {
    promises: Rc<CallPromises>,
    is_kernel: bool,
    has_ended: Cell<bool>,
    /// Whether one of its parameters has gone where provenance is lost.
    is_exposed: Cell<bool>,
    /// The stack grows upward, so the slots from this address on are its own and those of its callees.
    first_slot: Cell<u64>,
    /// Each access, by the `noalias` parameter that it is based on, if any.
    history: RefCell<History<Option<u16>>>,
}

/// What an access that breaks no promise of a call by itself means for the caller.
#[derive(PartialEq, Eq)]
pub(super) enum Route {
    Declared,
    /// It is harmless only as long as nothing writes those bytes.
    UndeclaredLoad,
}

impl Activation {
    pub(super) fn new(promises: Rc<CallPromises>, is_kernel: bool) -> Self {
        Self {
            promises,
            is_kernel,
            has_ended: Cell::new(false),
            is_exposed: Cell::new(false),
            first_slot: Cell::new(if is_kernel { 0 } else { u64::MAX }),
            history: RefCell::default(),
        }
    }

    /// A kernel's lasts until all its threads have returned.
    pub(super) fn end(&self) {
        if !self.is_kernel {
            self.has_ended.set(true);
            self.history.take();
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.history.borrow().is_full()
    }

    pub(super) fn note_slot(&self, start: u64) {
        self.first_slot.update(|first| first.min(start));
    }

    pub(super) fn hold(&self, access: &Access) -> Result<Route, Breach> {
        let position = access.basis.links().find(|link| std::ptr::eq(&*link.call, self)).map(|link| link.position);
        let is_own_slot = access.space == Space::Local && access.generic >= self.first_slot.get();
        let may_be_any =
            position.is_none() && self.is_exposed.get() && access.basis.chain().any(|it| matches!(it, Basis::Unknown));
        if is_own_slot || may_be_any {
            return Ok(Route::Declared);
        }
        self.hold_noalias(access, position)?;
        let verb = if access.writes { "written" } else { "read" };
        if let Some(parameter) = position.map(|position| &self.promises.parameters[position])
            && !parameter.effects.allow(access)
        {
            let promise = if parameter.effects.reads { "readonly" } else { "readnone" };
            let message = format!("`{promise}` on {} is broken: memory is {verb} through it", parameter.name);
            return Err(Breach { message, other: None });
        }
        let (effects, which) = match position {
            Some(_) => (self.promises.effects[0], "that its arguments point to"),
            None => (self.promises.effects[1], "that none of its arguments points to"),
        };
        if effects.allow(access) {
            Ok(Route::Declared)
        } else if !access.writes && access.space != Space::Local {
            Ok(Route::UndeclaredLoad)
        } else {
            let message = format!("`memory(…)` on {} is broken: memory {which} is {verb}", self.promises.name);
            Err(Breach { message, other: None })
        }
    }

    /// Bytes that are written during the call are accessed only through one `noalias` parameter, or through none.
    fn hold_noalias(&self, access: &Access, position: Option<usize>) -> Result<(), Breach> {
        let parameters = &self.promises.parameters;
        if !parameters.iter().any(|parameter| parameter.noalias) {
            return Ok(());
        }
        let kind = position.filter(|&position| parameters[position].noalias).map(|position| position as u16);
        let mut history = self.history.borrow_mut();
        let other =
            history.note(access.bytes(), access.touch(kind), |it| it.kind != kind && (it.writes || access.writes));
        let Some((other, position)) = other.and_then(|other| Some((other, other.kind.or(kind)?))) else {
            return Ok(());
        };
        let name = &parameters[usize::from(position)].name;
        let message =
            format!("`noalias` on {name} is broken: bytes that are written are accessed through it and not through it");
        Err(Breach::with(message, &other))
    }
}
