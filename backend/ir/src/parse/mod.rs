//! Text to [`Module`], in one pass, for every spelling from LLVM 3.2 on. Nothing is upgraded.
//!
//! The parser checks what it needs to build the module: syntax, names, and that each use gives a value the type of
//! its definition. The rest is up to [`crate::verify`].

mod attributes;
mod calls;
mod constants;
mod finish;
mod function;
mod globals;
mod instructions;
mod lexer;
mod library;
mod memory;
mod metadata;
mod numbers;
mod tokens;
mod types;

use rustc_hash::FxHashMap;

pub(crate) use self::lexer::is_name_byte;
pub use self::lexer::lines;
use self::lexer::{Kind, Lexer};
pub(crate) use self::library::parse_library;
use crate::{Attribute, Global, Limits, Meta, MetaData, MetaField, Module, Place, Spelling, Symbol, Type};

/// Text that is not LLVM IR, or is past a [`Limits`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{}: {message}", place.line, place.column)]
#[non_exhaustive]
pub struct ParseError {
    /// Where the fault is. The column counts bytes.
    pub place: Place,
    pub message: String,
}

/// Reads a module, within the default [`Limits`]. It has yet to pass [`crate::verify`].
pub fn parse(text: &str) -> Result<Module, ParseError> {
    parse_with_limits(text, Limits::default())
}

/// As [`parse`], within `limits`.
pub fn parse_with_limits(text: &str, limits: Limits) -> Result<Module, ParseError> {
    run(text, limits, |parser| parser.top_level().and_then(|()| parser.finish()))
}

fn run(text: &str, limits: Limits, read: impl Fn(&mut Parser) -> Parsed<()>) -> Result<Module, ParseError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut mode = Mode::default();
    loop {
        let mut parser = Parser::new(text, limits, mode);
        match read(&mut parser).map_err(|stop| *stop) {
            Ok(()) => return Ok(parser.module),
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Restart(next)) => mode = next,
        }
    }
}

/// What the parser must know from the first line on, but only learns on the way. It then starts again.
#[derive(Clone, Copy, Debug, Default)]
struct Mode {
    pointers: Pointers,
    /// A `blockaddress` names a block by its number.
    keep_block_numbers: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Pointers {
    /// No pointer type so far.
    #[default]
    Unknown,
    Typed,
    /// `T*` is `ptr`, as it is to LLVM 17 and later.
    Opaque,
}

enum Stop {
    Error(ParseError),
    Restart(Mode),
}

type Parsed<T> = Result<T, Box<Stop>>;

#[cold]
fn error<T>(place: Place, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Stop::Error(ParseError { place, message: message.into() })))
}

/// What follows `%` or `@`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Name {
    Text(Symbol),
    Number(i64),
}

impl Name {
    fn symbol(self) -> Symbol {
        if let Name::Text(symbol) = self { symbol } else { Symbol::EMPTY }
    }
}

/// Something that may be used before its definition.
#[derive(Clone, Copy)]
struct Entry<T> {
    item: T,
    defined: bool,
    /// The definition, or else the first use.
    place: Place,
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    module: Module,
    limits: Limits,
    mode: Mode,
    depth: u32,
    types: FxHashMap<Name, Entry<Type>>,
    globals: FxHashMap<Name, Entry<Global>>,
    next_global_number: i64,
    nodes: FxHashMap<i64, Entry<Meta>>,
    /// Metadata strings and constants, each made once.
    leaves: FxHashMap<MetaData, Meta>,
    groups: FxHashMap<i64, Vec<Attribute>>,
    /// By the text of their heads.
    earlier_calls: FxHashMap<&'a str, calls::EarlierCall>,
    locals: function::Locals,
    defers_bodies: bool,
    deferred: FxHashMap<Global, library::Deferred<'a>>,
    saw_poison: bool,
    saw_explicit_type: bool,
    saw_explicit_number: bool,
    // Lists under construction. A nested list is stacked on the one that holds it.
    type_stack: Vec<Type>,
    attribute_stack: Vec<Attribute>,
    field_stack: Vec<(Symbol, MetaField)>,
    scratch: String,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, limits: Limits, mode: Mode) -> Self {
        let typed_pointers = mode.pointers == Pointers::Typed;
        let spelling = Spelling { typed_pointers, spelt_out_splats: true, ..Spelling::default() };
        Parser {
            lexer: Lexer::new(text),
            module: Module { spelling, ..Module::default() },
            limits,
            mode,
            depth: 0,
            types: FxHashMap::default(),
            globals: FxHashMap::default(),
            next_global_number: 0,
            nodes: FxHashMap::default(),
            leaves: FxHashMap::default(),
            groups: FxHashMap::default(),
            earlier_calls: FxHashMap::default(),
            locals: function::Locals::default(),
            defers_bodies: false,
            deferred: FxHashMap::default(),
            saw_poison: false,
            saw_explicit_type: false,
            saw_explicit_number: false,
            type_stack: Vec::new(),
            attribute_stack: Vec::new(),
            field_stack: Vec::new(),
            scratch: String::new(),
        }
    }

    fn top_level(&mut self) -> Parsed<()> {
        loop {
            match self.kind() {
                Kind::End => return Ok(()),
                Kind::Local | Kind::LocalNumber => self.type_definition()?,
                Kind::Global | Kind::GlobalNumber => self.variable_or_alias()?,
                Kind::Comdat => self.comdat_definition()?,
                Kind::MetaNumber => self.node_definition()?,
                Kind::MetaName => self.named_metadata()?,
                Kind::Mark(b'^') => self.skip_summary()?,
                _ => self.directive()?,
            }
        }
    }

    fn directive(&mut self) -> Parsed<()> {
        match self.word() {
            "define" | "declare" => self.function()?,
            "attributes" => self.attribute_group()?,
            "uselistorder" | "uselistorder_bb" => self.skip_through(b'}')?,
            "deplibs" => self.skip_through(b']')?,
            "source_filename" => self.module.source_filename = Some(self.setting()?),
            "target" => {
                self.advance();
                match self.word() {
                    "triple" => self.module.triple = Some(self.setting()?),
                    "datalayout" => self.module.data_layout = Some(self.setting()?),
                    _ => return self.expected("`triple` or `datalayout`"),
                }
            }
            "module" => {
                self.advance();
                self.expect_word("asm")?;
                let line = self.string()?;
                self.module.assembly.push(line);
            }
            _ => return self.expected("a function, variable, type or metadata"),
        }
        Ok(())
    }

    /// `key = "text"`
    fn setting(&mut self) -> Parsed<Symbol> {
        self.advance();
        self.expect(b'=')?;
        self.string()
    }

    /// `^0 = kind: (…)`, which only ThinLTO reads.
    fn skip_summary(&mut self) -> Parsed<()> {
        self.skip_through(b'=')?;
        self.expect_kind(Kind::Label, "the kind of a summary entry")?;
        if self.at(b'(') { self.bracketed_tokens().map(drop) } else { self.expect_kind(self.kind(), "").map(drop) }
    }

    fn restart<T>(&self, mode: Mode) -> Parsed<T> {
        Err(Box::new(Stop::Restart(mode)))
    }

    /// Runs `parse` one level of nesting further in.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= self.limits.nesting {
            return error(self.place(), format!("this nests deeper than the limit of {} levels", self.limits.nesting));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }
}
