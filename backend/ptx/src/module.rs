//! A module and what stands at its top level: variables, functions, aliases and debug sections.

use crate::types::keywords;
use crate::{Body, Space, Type};

/// A version of the PTX ISA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The 8 of 8.7.
    pub major: u8,
    /// The 7 of 8.7.
    pub minor: u8,
}

impl Version {
    /// Version `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }
}

/// One PTX file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Module {
    /// A comment to print before all else.
    pub banner: String,
    /// `.version`
    pub version: Version,
    /// The words of `.target`: `sm_80`, then options such as `debug` or `texmode_independent`.
    pub target: Vec<String>,
    /// `.address_size`. Where it is absent, addresses have 32 bits.
    pub address_size: Option<u32>,
    /// All the rest, in the order of the text.
    pub items: Vec<Item>,
}

impl Module {
    /// A module that holds only its header.
    pub fn new(version: Version, target: impl Into<String>, address_size: Option<u32>) -> Self {
        Self { banner: String::new(), version, target: vec![target.into()], address_size, items: Vec::new() }
    }

    /// The functions, declarations included.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.items.iter().filter_map(|item| match item {
            Item::Function(function) => Some(function),
            _ => None,
        })
    }

    /// The variables at module scope, declarations included.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.items.iter().filter_map(|item| match item {
            Item::Variable(variable) => Some(variable),
            _ => None,
        })
    }
}

/// Something at module scope.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Item {
    /// A variable.
    Variable(Variable),
    /// A function or a kernel, with or without its body.
    Function(Function),
    /// `.alias name, target;`
    Alias(Alias),
    /// `.file 1 "name"`
    File(SourceFile),
    /// `.section .debug_info { … }`
    Section(Section),
    /// `.pragma "…";`
    Directive(Directive),
    /// `// text`; each of its lines is printed as a comment.
    Comment(String),
    /// Module-level assembly, printed as it is.
    Raw(String),
}

keywords! {
    /// Who else may see a symbol. A symbol with no linkage is private to its module.
    Linkage {
        Extern = "extern",
        Visible = "visible",
        Weak = "weak",
        Common = "common",
    }
}

/// The declaration of one variable, register or parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// Its linkage.
    pub linkage: Option<Linkage>,
    /// Its state space.
    pub space: Space,
    /// The text within `.attribute(…)`, such as `.managed`.
    pub attribute: Option<String>,
    /// `.align`, in bytes.
    pub align: Option<u32>,
    /// The N of `.vN`; 1 for a scalar.
    pub lanes: u8,
    /// The type of an element.
    pub ty: Type,
    /// `.ptr`, on a kernel's parameter.
    pub pointer: Option<Pointer>,
    /// Its name; `_` in a prototype.
    pub name: String,
    /// The N of `name<N>`, which declares `name0` and the following.
    pub count: Option<u32>,
    /// The lengths of an array, outermost first; `None` is `[]`.
    pub dimensions: Vec<Option<u64>>,
    /// What follows `=`.
    pub initializer: Option<Initializer>,
    /// Its line in the parsed text, from 1; 0 if it was not parsed.
    pub line: u32,
}

impl Variable {
    /// `.space .ty name`
    pub fn new(space: Space, ty: Type, name: impl Into<String>) -> Self {
        Self {
            linkage: None,
            space,
            attribute: None,
            align: None,
            lanes: 1,
            ty,
            pointer: None,
            name: name.into(),
            count: None,
            dimensions: Vec::new(),
            initializer: None,
            line: 0,
        }
    }

    /// `.space .align align .b8 name[size]`, or `name[]` where there is no size.
    pub fn bytes(space: Space, align: u32, name: impl Into<String>, size: Option<u64>) -> Self {
        Self { align: Some(align), dimensions: vec![size], ..Self::new(space, Type::B8, name) }
    }
}

/// `.ptr .space .align N`: what a kernel's parameter points to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pointer {
    /// The state space; `None` for a generic address.
    pub space: Option<Space>,
    /// In place of a space, for OpenCL's images and samplers: `.texref`, `.samplerref` or `.surfref`.
    pub opaque: Option<Type>,
    /// The alignment in bytes.
    pub align: Option<u32>,
}

/// The first value of a variable.
#[derive(Clone, Debug, PartialEq)]
pub enum Initializer {
    /// One value.
    Value(Expr),
    /// `{a, b, …}`
    List(Vec<Initializer>),
    /// `{1, 2, …}`: a compact form of a list of numbers below 256.
    Bytes(Vec<u8>),
    /// `{ filter_mode = nearest, … }`, for a sampler, a texture or a surface.
    Fields(Vec<(String, Expr)>),
}

/// A constant in an initialiser or a section. The parser folds arithmetic on numbers.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// `-1`
    Int(i64),
    /// `0f3F800000`, by its bits
    F32(u32),
    /// `0d3FF0000000000000`, by its bits; also a decimal such as `1.0`
    F64(u64),
    /// `name+offset`, or `generic(name)+offset`
    Symbol {
        /// A variable, a function, a label or a section.
        name: String,
        /// Whether the address is converted to the generic space.
        generic: bool,
        /// In bytes.
        offset: i64,
    },
    /// `0xFF00(value)`: the byte of `value` at this position, from 0.
    Byte(u8, Box<Expr>),
    /// `a-b`, between two labels.
    Difference(String, String),
}

impl Expr {
    /// The address of `name` in its own state space.
    pub fn symbol(name: impl Into<String>) -> Self {
        Self::Symbol { name: name.into(), generic: false, offset: 0 }
    }
}

keywords! {
    /// Whether a function is a kernel.
    FunctionKind {
        Entry = "entry",
        Func = "func",
    }
}

/// A function or a kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    /// Its linkage.
    pub linkage: Option<Linkage>,
    /// Whether it is a kernel.
    pub kind: FunctionKind,
    /// The text within `.attribute(…)`.
    pub attribute: Option<String>,
    /// Its return parameters.
    pub returns: Vec<Variable>,
    /// Its name.
    pub name: String,
    /// Its parameters.
    pub params: Vec<Variable>,
    /// What stands between the parameters and the body: `.maxntid 256, 1, 1`, `.noreturn`.
    pub directives: Vec<Directive>,
    /// `None` in a declaration.
    pub body: Option<Body>,
    /// Its line in the parsed text, from 1; 0 if it was not parsed.
    pub line: u32,
}

impl Function {
    /// The declaration of a function with no parameters.
    pub fn new(kind: FunctionKind, name: impl Into<String>) -> Self {
        Self {
            linkage: None,
            kind,
            attribute: None,
            returns: Vec::new(),
            name: name.into(),
            params: Vec::new(),
            directives: Vec::new(),
            body: None,
            line: 0,
        }
    }
}

/// A directive that declares nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Directive {
    /// `.name 1, 2, 3`, with the name held without its dot, and any number of values.
    Numbers(String, Vec<u64>),
    /// `.pragma "a", "b";`
    Pragma(Vec<String>),
}

impl Directive {
    /// `.name values`, such as `Directive::new("maxntid", [256, 1, 1])` or `Directive::new("noreturn", [])`.
    pub fn new(name: &str, values: impl IntoIterator<Item = u64>) -> Self {
        Self::Numbers(name.to_owned(), values.into_iter().collect())
    }
}

/// A second name for a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    /// The new name, which has been declared as a function.
    pub name: String,
    /// The function that it stands for.
    pub target: String,
}

/// The file that a number in `.loc` stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// The number.
    pub index: u32,
    /// The path. The printer escapes it.
    pub path: String,
    /// The file's time stamp and size.
    pub stamp: Option<(u64, u64)>,
}

/// A section of debug data.
#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    /// Its name with the dot: `.debug_info`.
    pub name: String,
    /// What it holds.
    pub entries: Vec<SectionEntry>,
}

/// One entry of a [`Section`].
#[derive(Clone, Debug, PartialEq)]
pub enum SectionEntry {
    /// `name:`
    Label(String),
    /// `.b8 1, 2, 3`, of any length.
    Bytes(Vec<u8>),
    /// `.b32 value`
    Value(Type, Expr),
}
