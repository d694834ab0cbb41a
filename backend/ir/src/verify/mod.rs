//! Whether a module is valid IR, by LLVM's rules. It stops at the first fault.
//!
//! It checks types, flags, attributes, control flow, dominance, exception handling, convergence tokens, the constraints
//! of inline assembly, linkage, and the metadata that LLVM's verifier reads on instructions. Types are compared without
//! their pointees. It does not know the signatures of a target's own intrinsics,
//! nor the schema of debug information, which LLVM drops where it is broken.

mod attributes;
mod calls;
mod constants;
mod convergence;
mod flow;
mod globals;
mod instructions;
mod intrinsics;
mod metadata;
mod operations;
mod shapes;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::intrinsics::stem;
use crate::body::table_of;
use crate::{Body, Const, Context, Global, Inst, Module, Place, Signature, Symbol, Type};

/// A rule of the IR that a module breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", place.prefix())]
#[non_exhaustive]
pub struct VerifyError {
    /// Where the fault stands in the text that was parsed; line 0 if it was made later.
    pub place: Place,
    /// The rule, with the function and the instruction that break it.
    pub message: String,
    pub global: Option<Global>,
    pub inst: Option<Inst>,
}

/// Checks the whole module.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    let mut verifier = Verifier::new(module);
    for &global in &module.order {
        verifier.global(global).map_err(|fault| describe(module, global, None, *fault))?;
        if let Some(body) = &module.bodies[global] {
            verifier.body(global, body).map_err(|fault| describe(module, global, Some(body), *fault))?;
        }
    }
    let unplaced =
        |fault: Box<Fault>| VerifyError { place: Place::default(), message: fault.rule, global: None, inst: None };
    verifier.module_metadata().map_err(unplaced)
}

/// Checks `body` as the body of `function`, for a pass that has taken it out of the module.
pub fn verify_body(module: &Module, function: Global, body: &Body) -> Result<(), VerifyError> {
    Verifier::new(module).body(function, body).map_err(|fault| describe(module, function, Some(body), *fault))
}

struct Fault {
    rule: String,
    inst: Option<Inst>,
}

type Checked<T = ()> = Result<T, Box<Fault>>;

#[cold]
fn fault<T>(rule: impl Into<String>) -> Checked<T> {
    Err(Box::new(Fault { rule: rule.into(), inst: None }))
}

fn require(holds: bool, rule: &str) -> Checked {
    if holds { Ok(()) } else { fault(rule) }
}

/// Blames `inst` for a fault that names none.
fn at<T>(inst: Inst, result: Checked<T>) -> Checked<T> {
    result.map_err(|mut fault| {
        fault.inst.get_or_insert(inst);
        fault
    })
}

/// How many bytes of an instruction a message shows.
const MOST_QUOTED: usize = 240;

fn describe(module: &Module, global: Global, body: Option<&Body>, fault: Fault) -> VerifyError {
    let Fault { rule, inst } = fault;
    let name = module.name(global);
    let (place, message) = match inst.zip(body) {
        Some((inst, body)) => {
            let text = module.body_text(body).inst(inst);
            let quoted = text[..text.floor_char_boundary(MOST_QUOTED)].trim_start();
            (body[inst].place, format!("{rule}: `{quoted}` in `@{name}`"))
        }
        None => (module.globals[global].place, format!("{rule}: `@{name}`")),
    };
    VerifyError { place, message, global: Some(global), inst }
}

struct Verifier<'a> {
    module: &'a Module,
    cx: &'a Context,
    // What has passed already.
    constants: SecondaryMap<Const, bool>,
    signatures: SecondaryMap<Signature, bool>,
    sized: SecondaryMap<Type, bool>,
    aliases: FxHashSet<Global>,
    /// What the name of each intrinsic says; read at its first call.
    intrinsics: SecondaryMap<Global, Option<intrinsics::Name<'a>>>,
    /// The globals that stand in the module; filled when one with no name is first used.
    standing: FxHashSet<Global>,
    /// The defined comdats; filled when one is first used.
    comdats: FxHashSet<Symbol>,
    /// The names of each function's blocks after its entry; filled when one's address is first taken.
    addressable: FxHashMap<Global, FxHashSet<Symbol>>,
}

impl<'a> Verifier<'a> {
    fn new(module: &'a Module) -> Self {
        Verifier {
            module,
            cx: &module.cx,
            constants: table_of(module.cx.const_count(), false),
            signatures: SecondaryMap::new(),
            sized: SecondaryMap::new(),
            standing: FxHashSet::default(),
            comdats: FxHashSet::default(),
            aliases: FxHashSet::default(),
            intrinsics: SecondaryMap::new(),
            addressable: FxHashMap::default(),
        }
    }

    /// `what` must have the type `wanted`.
    #[inline]
    fn expect_type(&self, what: &str, found: Type, wanted: Type) -> Checked {
        if found == wanted { Ok(()) } else { self.expect_same_but_for_pointees(what, found, wanted) }
    }

    #[inline(never)]
    fn expect_same_but_for_pointees(&self, what: &str, found: Type, wanted: Type) -> Checked {
        if self.cx.same_type(found, wanted) {
            return Ok(());
        }
        fault(format!("{what} must be `{}`, not `{}`", self.cx.type_summary(wanted), self.cx.type_summary(found)))
    }

    #[inline]
    fn expect_sized(&mut self, ty: Type) -> Checked {
        if self.sized[ty] { Ok(()) } else { self.find_size(ty) }
    }

    #[inline(never)]
    fn find_size(&mut self, ty: Type) -> Checked {
        use crate::TypeKind::*;
        match self.cx.kind(ty) {
            Void | Label | Metadata | Token | Function(_) | Struct(crate::StructType { opaque: true, .. }) => {
                return fault(format!("`{}` has no size", self.cx.type_summary(ty)));
            }
            Vector { element, len, .. } => {
                let is_scalar = matches!(self.cx.kind(*element), Int(_) | Float(_) | Pointer { .. });
                require(is_scalar && *len > 0, "a vector must hold one or more integers, floats or pointers")?;
            }
            Int(bits) => require((1..=1 << 23).contains(bits), "an integer must have from 1 to 2^23 bits")?,
            kind => crate::limits::contained(kind).iter().try_for_each(|&member| self.expect_sized(member))?,
        }
        self.sized[ty] = true;
        Ok(())
    }
}
