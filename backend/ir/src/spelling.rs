//! How a module was written, where releases of LLVM differ. The printer follows it.

use crate::Global;

/// The choices of syntax that do not change what a module means. The default is what LLVM 22 reads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spelling {
    /// Pointers have pointees (up to LLVM 16). The printer adds the pointees and casts that edits left out.
    pub typed_pointers: bool,
    /// `load`, `getelementptr` and `call` take their type from the pointer (up to 3.6).
    pub implicit_types: bool,
    /// An alias takes its type from the pointer (up to 3.7).
    pub implicit_alias_types: bool,
    /// An alias has its linkage after the keyword (up to 3.5).
    pub linkage_after_alias: bool,
    /// Metadata is a value with a type: `metadata !{…}` (up to 3.5).
    pub typed_metadata: bool,
    /// A variable has its address space before `unnamed_addr` (up to 3.4).
    pub space_before_unnamed_addr: bool,
    /// `comdat $name`, with no brackets (3.5).
    pub bare_comdats: bool,
    /// `singlethread` in place of `syncscope("singlethread")` (up to 4).
    pub bare_singlethread: bool,
    /// Numbered blocks and parameters do not show their numbers (up to 8).
    pub implicit_numbers: bool,
    /// `undef` stands for `poison` (up to 11).
    pub poison_as_undef: bool,
    /// A vector lists its elements even where all are equal (up to 17).
    pub spelt_out_splats: bool,
    /// Function attributes stand in `attributes #0 = { … }`.
    pub attribute_groups: bool,
    /// A float may be written as its own bits, `f0x3FB8AA3B` (from 23).
    pub float_bits: bool,
    /// Intrinsics that are called with no declaration (from 19). The parser declares them; the printer does not.
    pub undeclared: Vec<Global>,
}

/// Starts the name of a numbered block whose address is taken. No name in the text can hold it.
pub(crate) const NUMBERED_BLOCK: char = '\0';

/// The tag of the operand bundle that holds the values of a `!DIArgList` argument.
pub(crate) const ARGUMENT_LIST: &str = "!DIArgList";
