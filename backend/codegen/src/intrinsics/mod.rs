//! NVVM's intrinsics: what each takes, what it does to memory, how PTX spells it, and which targets have it.
//!
//! All of that is in one [table]. A declaration is looked up once, and gives an [`Intrinsic`].

mod pattern;
mod signature;
mod table;
pub(crate) mod template;
mod text;

use std::borrow::Cow;
use std::collections::BTreeSet;

use warpsmith_ir::{Context, FunctionType, InstData};
use warpsmith_ptx::Needs;

use pattern::Captures;
pub(crate) use signature::Signature;
pub(crate) use table::Rewrite;
use table::{FAMILIES, Name, Row, Spelling};

/// What a call does besides giving its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effects {
    /// Nothing, and the result depends only on the arguments and the thread.
    Pure,
    /// It reads memory.
    Reads,
    /// It has an effect or a changing result, but neither uses nor orders the program's memory.
    Hidden,
    /// It may read, write or order any memory.
    Any,
}

/// What becomes of a call.
#[derive(Clone, Debug)]
pub(crate) enum Lowering {
    /// Instructions, by this template.
    Template(String),
    /// Plain IR, before any other pass.
    Rewrite(Rewrite),
}

/// One intrinsic.
#[derive(Clone, Debug)]
pub(crate) struct Intrinsic {
    pub effects: Effects,
    /// Whether it matters which threads reach the call together.
    pub convergent: bool,
    pub signature: Signature,
    pub needs: Needs,
    pub lowering: Lowering,
}

impl Intrinsic {
    /// The IR that stands for it, unless it is an instruction.
    pub(crate) fn rewrite(&self) -> Option<Rewrite> {
        if let Lowering::Rewrite(rewrite) = self.lowering { Some(rewrite) } else { None }
    }

    /// Whether `call` has the types of this intrinsic.
    pub(crate) fn fits(&self, cx: &Context, call: &InstData) -> bool {
        let ty = call.op.signature().and_then(|signature| cx.as_function(cx.signature(signature).ty));
        ty.is_some_and(|ty| self.signature.accepts(cx, ty))
    }
}

/// The name that the table has for an intrinsic, which the oldest had outside `llvm.nvvm.`.
pub(crate) fn short_name(name: &str) -> Option<Cow<'_, str>> {
    match name.strip_prefix("llvm.")?.split_once('.')? {
        ("nvvm", rest) | ("ptx", rest @ "bar.sync") => Some(rest.into()),
        ("ptx", rest) => Some(format!("read.ptx.sreg.{}", rest.strip_prefix("read.")?).into()),
        ("cuda", "syncthreads") => Some("barrier0".into()),
        _ => None,
    }
}

impl Row {
    fn decode(&self, name: &str) -> Option<Intrinsic> {
        let mut captures = Captures::new();
        if !pattern::matches(self.pattern, name, &mut captures) {
            return None;
        }
        let fill = |text: &str| pattern::substitute(text, &captures);
        let (signature, lowering, needs) = match self.spelling {
            Spelling::Written(signature, template) => (fill(signature), Lowering::Template(fill(template)), self.needs),
            Spelling::Rewritten(signature, rewrite) => (fill(signature), Lowering::Rewrite(rewrite), self.needs),
            Spelling::Decoded(decode) => {
                let decoded = decode(&Name(name));
                (decoded.signature, Lowering::Template(fill(&decoded.template)), self.needs.and(decoded.needs))
            }
        };
        let signature = Signature::parse(&signature);
        Some(Intrinsic { effects: self.effects, convergent: self.convergent, signature, needs, lowering })
    }
}

/// The intrinsic that is declared with this name and type. If only the type is wrong, it is the first of that name.
pub(crate) fn find(cx: &Context, name: &str, ty: &FunctionType) -> Option<Intrinsic> {
    let name = short_name(name)?;
    let mut first = None;
    for (_, rows) in FAMILIES {
        let candidates = rows.iter().filter(|row| pattern::may_match(row.pattern, &name));
        for intrinsic in candidates.filter_map(|row| row.decode(&name)) {
            if intrinsic.signature.accepts(cx, ty) {
                return Some(intrinsic);
            }
            first.get_or_insert(intrinsic);
        }
    }
    first
}

/// An NVVM intrinsic that the back end compiles.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NvvmIntrinsic {
    /// Its name. That of an overloaded one may be followed by its types.
    pub name: String,
    /// The title of its family, such as `textures`.
    pub family: &'static str,
    /// The type of its result, as IR spells it. A type that is free is given as `i32`, and a free pointer as `ptr`.
    pub result: String,
    /// The type of each parameter, and whether it takes only a constant.
    pub params: Vec<(String, bool)>,
    /// The targets and versions that have it.
    pub needs: Needs,
}

/// Every NVVM intrinsic that the back end compiles, family by family. A name comes once for each of its signatures.
pub fn nvvm_intrinsics() -> impl Iterator<Item = NvvmIntrinsic> {
    let rows = FAMILIES.iter().flat_map(|&(family, rows)| rows.iter().map(move |row| (family, row)));
    rows.flat_map(|(family, row)| {
        let decoded = pattern::names(row.pattern).into_iter().filter_map(|name| Some((row.decode(&name)?, name)));
        decoded.flat_map(move |(Intrinsic { signature, needs, .. }, name)| {
            let counts = BTreeSet::from([signature.original_count, signature.params.len()]);
            counts.into_iter().map(move |count| NvvmIntrinsic {
                name: format!("llvm.nvvm.{name}"),
                family,
                result: signature.result_type(),
                params: signature.params[..count].iter().map(|slot| (slot.to_string(), slot.constant)).collect(),
                needs,
            })
        })
    })
}
