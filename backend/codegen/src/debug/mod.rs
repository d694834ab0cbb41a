//! Debug information: `.file` and `.loc`, source lines as comments, and DWARF.
//!
//! [`Sources`] is read from the module once. Each function then notes its own lines, scopes and variables through a
//! [`Recorder`], apart from all others, and [`Sources::finish`] makes the sections from what they noted. Metadata that
//! is malformed is passed over, and never stops a compilation.

mod die;
mod dwarf;
mod lines;

use std::path::Path;

use rustc_hash::FxHashMap;
use warpsmith_ir::debug::Node;
use warpsmith_ir::{Global, Meta, Module};
use warpsmith_ptx::{Item, Reg, Section, SectionEntry, SourceFile, Space};

use crate::Options;
pub(crate) use lines::{Recorded, Recorder};

/// How much a module asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    /// `.file` and `.loc`.
    Directives,
    /// Also the names and extents of functions.
    Functions,
    /// Also scopes, variables and types.
    Full,
}

/// Where a variable of the source lives.
#[derive(Clone, Debug)]
pub(crate) enum Location {
    Memory { symbol: String, offset: u64, space: Space },
    Register(Reg),
    Constant(u64),
}

/// The source files of a module that has debug information.
pub(crate) struct Sources<'m> {
    module: &'m Module,
    level: Level,
    /// File `n` is at `n - 1`.
    paths: Vec<String>,
    numbers: FxHashMap<Meta, u32>,
    /// The lines of each file, where they are to be quoted.
    texts: Vec<Vec<String>>,
}

impl<'m> Sources<'m> {
    /// `None` where there is nothing to write.
    pub(crate) fn new(module: &'m Module, options: &Options) -> Option<Self> {
        let levels =
            module.named_nodes("llvm.dbg.cu").filter_map(|unit| match Node::new(module, unit).word("emissionKind") {
                Some("FullDebug" | "1") => Some(Level::Full),
                Some("LineTablesOnly" | "2") => Some(Level::Functions),
                Some("NoDebug" | "0") => None,
                _ => Some(Level::Directives),
            });
        let asked = (options.emit_line_numbers || options.emit_source).then_some(Level::Directives);
        let level = levels.max().or(asked)?;
        let mut sources =
            Sources { module, level, paths: Vec::new(), numbers: FxHashMap::default(), texts: Vec::new() };
        let mut by_path = FxHashMap::default();
        for meta in module.metadata.keys() {
            let Some(path) = Node::new(module, meta).path() else { continue };
            let number = by_path.entry(path).or_insert_with_key(|path: &String| {
                sources.paths.push(path.clone());
                sources.paths.len() as u32
            });
            sources.numbers.insert(meta, *number);
        }
        if options.emit_source {
            sources.texts = sources.paths.iter().map(|path| read_lines(Path::new(path))).collect();
        }
        Some(sources)
    }

    /// Whether a debugger is to find variables, so that `.target` says `debug`.
    pub(crate) fn is_full(&self) -> bool {
        self.level == Level::Full
    }

    /// Whether there are DWARF sections.
    pub(crate) fn has_dwarf(&self) -> bool {
        self.level > Level::Directives
    }

    /// The number of the file that `node` stands in.
    fn file_of(&self, node: Node<'_>) -> Option<u32> {
        node.file_candidates().find_map(|file| self.numbers.get(&file.meta).copied())
    }

    /// The items that end the module. `locate` finds the variables that were emitted.
    pub(crate) fn finish(
        &self,
        functions: &[Recorded],
        address_bytes: u8,
        locate: impl Fn(Global) -> Option<Location>,
    ) -> Vec<Item> {
        let files =
            self.paths.iter().zip(1..).map(|(path, index)| SourceFile { index, path: path.clone(), stamp: None });
        let mut items: Vec<Item> = files.map(Item::File).collect();
        let mut inlined: Vec<Meta> = functions.iter().flat_map(|function| &function.inlined).copied().collect();
        inlined.sort_unstable();
        inlined.dedup();
        if !inlined.is_empty() {
            let entries = inlined.into_iter().flat_map(|meta| {
                let function = Node::new(self.module, meta);
                let name = function.bytes("linkageName").or_else(|| function.bytes("name")).unwrap_or_default();
                [SectionEntry::Label(name_label(meta)), SectionEntry::Bytes(die::terminated(&name))]
            });
            items.push(Item::Section(Section { name: ".debug_str".to_owned(), entries: entries.collect() }));
        }
        if self.has_dwarf() {
            items.extend(dwarf::sections(self, functions, address_bytes, locate).map(Item::Section));
        }
        items
    }
}

/// The label of a function's name in `.debug_str`.
fn name_label(function: Meta) -> String {
    format!("$L__info_string{}", function.as_u32())
}

/// A file that cannot be read has no lines to quote. Nor has a device or a pipe, which might never end.
fn read_lines(path: &Path) -> Vec<String> {
    let bytes = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines().map(str::to_owned).collect()
}
