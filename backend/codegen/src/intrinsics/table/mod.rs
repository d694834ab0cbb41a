//! Every NVVM intrinsic, by family. Names are written without `llvm.nvvm.`.
//!
//! A row is a [pattern](super::pattern) of names, a [signature](super::signature), a [template](super::template) and
//! what the instruction needs. Where the operands depend on the name, a function decodes them. The table is constant
//! data, and the first row that fits a declaration's name and type is taken.

mod arithmetic;
mod bulk;
mod conversion;
mod matrix;
mod memory;
mod rewritten;
mod sparse;
mod tensor;
mod tensor_memory;
mod texture;
mod threads;

use warpsmith_ptx::{Needs, Target};

use super::Effects;
pub(crate) use rewritten::Rewrite;

/// Each family's title and rows. Those of ordinary kernels come first, to be found soonest.
pub(super) const FAMILIES: &[(&str, &[Row])] = &[
    ("special registers", threads::REGISTERS),
    ("barriers", threads::BARRIERS),
    ("warp operations", threads::WARP),
    ("float arithmetic", arithmetic::FLOAT),
    ("integer arithmetic", arithmetic::INTEGER),
    ("conversions", conversion::ROWS),
    ("said in plain IR", rewritten::ROWS),
    ("fences", memory::FENCES),
    ("scoped atomics", memory::ATOMICS),
    ("pointers and caches", memory::CACHES),
    ("execution control", threads::CONTROL),
    ("clusters", threads::CLUSTERS),
    ("mbarrier", memory::MBARRIER),
    ("asynchronous copies", bulk::COPIES),
    ("tensor copies (TMA)", tensor::ROWS),
    ("matrix loads and stores", matrix::MOVES),
    ("sparse vectors", sparse::ROWS),
    ("mma", matrix::MMA),
    ("wmma", matrix::WMMA),
    ("wgmma", matrix::WGMMA),
    ("tcgen05", tensor_memory::ROWS),
    ("textures", texture::TEXTURES),
    ("surfaces", texture::SURFACES),
];

/// Some intrinsics that are spelt alike.
pub(super) struct Row {
    pub pattern: &'static str,
    pub spelling: Spelling,
    pub needs: Needs,
    pub effects: Effects,
    pub convergent: bool,
}

/// How a row gives its signature and its template. Either may hold the pattern's `$N`.
pub(super) enum Spelling {
    Written(&'static str, &'static str),
    Rewritten(&'static str, Rewrite),
    Decoded(fn(&Name<'_>) -> Decoded),
}

/// A name that has matched a row's pattern.
pub(super) struct Name<'a>(pub &'a str);

impl<'a> Name<'a> {
    fn words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.0.split('.')
    }

    fn has(&self, word: &str) -> bool {
        self.words().any(|other| other == word)
    }

    /// `text` where the name has `word`, else nothing.
    fn when(&self, word: &str, text: &'static str) -> &'static str {
        if self.has(word) { text } else { "" }
    }

    /// The 2 of `2d`.
    fn dimensions(&self) -> Option<usize> {
        self.words().find_map(|word| word.strip_suffix('d')?.parse().ok())
    }
}

/// What a decoder makes of a name.
pub(super) struct Decoded {
    pub signature: String,
    pub template: String,
    /// Beyond what the row needs.
    pub needs: Needs,
}

/// Builds a signature's parameters in order, and names them for the template.
#[derive(Default)]
struct Params {
    types: String,
    count: usize,
}

impl Params {
    /// Adds one parameter, and returns its position.
    fn position(&mut self, ty: &str) -> usize {
        self.types.extend([" ", ty]);
        self.count += 1;
        self.count - 1
    }

    /// Those that follow came with LLVM 24.
    fn later(&mut self) -> &mut Self {
        self.types.push_str(" /");
        self
    }

    /// Adds one parameter, and returns its name: `a3`.
    fn one(&mut self, ty: &str) -> String {
        format!("a{}", self.position(ty))
    }

    /// Adds `count` parameters, and returns their names: `a3,a4`.
    fn many(&mut self, ty: &str, count: usize) -> String {
        (0..count).map(|_| self.one(ty)).collect::<Vec<_>>().join(",")
    }

    fn finish(self, results: &str, template: String, needs: Needs) -> Decoded {
        Decoded { signature: format!("{results} <{}", self.types), template, needs }
    }
}

type Text = &'static str;

const fn row(effects: Effects, pattern: Text, signature: Text, template: Text, needs: Needs) -> Row {
    Row { pattern, spelling: Spelling::Written(signature, template), needs, effects, convergent: false }
}

const fn pure(pattern: Text, signature: Text, template: Text, needs: Needs) -> Row {
    row(Effects::Pure, pattern, signature, template, needs)
}

const fn hidden(pattern: Text, signature: Text, template: Text, needs: Needs) -> Row {
    row(Effects::Hidden, pattern, signature, template, needs)
}

const fn acts(pattern: Text, signature: Text, template: Text, needs: Needs) -> Row {
    row(Effects::Any, pattern, signature, template, needs)
}

/// Threads do it together, and it touches no memory.
const fn warp(pattern: Text, signature: Text, template: Text, needs: Needs) -> Row {
    hidden(pattern, signature, template, needs).convergent()
}

/// Threads do it together, and it uses or orders memory.
const fn syncs(pattern: Text, signature: Text, template: Text, needs: Needs) -> Row {
    acts(pattern, signature, template, needs).convergent()
}

const fn decoded(effects: Effects, pattern: Text, decode: fn(&Name<'_>) -> Decoded, needs: Needs) -> Row {
    Row { pattern, spelling: Spelling::Decoded(decode), needs, effects, convergent: false }
}

impl Row {
    const fn convergent(self) -> Self {
        Row { convergent: true, ..self }
    }
}

const fn sm(sm: u16, version: u8) -> Needs {
    Needs::new(sm, version)
}

const ANY: Needs = Needs::NOTHING;

/// Every `a` and `f` target from sm_100 on.
const BLACKWELL: &[Target] = &[Target::family(100), Target::family(101), Target::family(120)];
/// Those, and sm_90a.
const HOPPER_ON: &[Target] = &[Target::arch(90), Target::family(100), Target::family(101), Target::family(120)];
/// The targets that have tensor memory.
const TENSOR_MEMORY: &[Target] = &[Target::family(100), Target::family(101)];
/// What came with sm_107.
const RUBIN: Needs = Needs::only(&[Target::family(107)], 94);
