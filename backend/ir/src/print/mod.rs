//! [`Module`] to text, in the module's own [`crate::Spelling`].
//!
//! Types, comdats, attribute groups and metadata are printed where something uses them, and numbered in the order of
//! first use, so the text depends on what stands in the module and on nothing else.

mod constants;
mod globals;
mod instructions;
mod metadata;
mod names;
mod types;

use std::fmt;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::names::{LocalName, LocalNames};
use self::types::TypeWriter;
use crate::{Attributes, Block, Body, Const, Context, Global, Inst, Meta, Module, Symbol, Type, TypeKind, Value};

impl fmt::Display for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if !self.spelling.typed_pointers {
            return formatter.write_str(&Writer::new(self).module_text());
        }
        let mut typed = self.clone();
        typed.add_pointees();
        formatter.write_str(&Writer::new(&typed).module_text())
    }
}

impl Module {
    /// `constant` as it is written, without its type.
    pub fn const_text(&self, constant: Const) -> String {
        Writer::new(self).text(|writer| writer.constant(constant))
    }

    /// Prints parts of `body`, which is or will be a body of this module. Making it takes one pass over the body.
    pub fn body_text<'a>(&'a self, body: &'a Body) -> BodyText<'a> {
        BodyText { module: self, scope: Scope { body, names: LocalNames::new(&self.cx, body) } }
    }
}

/// Prints the values, blocks and instructions of one function, with the names that they have in the module's text.
pub struct BodyText<'a> {
    module: &'a Module,
    scope: Scope<'a>,
}

impl BodyText<'_> {
    /// `%name`, `%7` or a constant, without its type.
    pub fn value(&self, value: Value) -> String {
        Writer::new(self.module).text(|writer| writer.value(&self.scope, value))
    }

    /// `%name` or `%7`.
    pub fn block(&self, block: Block) -> String {
        Writer::new(self.module).text(|writer| writer.local(self.scope.names.blocks[block]))
    }

    /// The instruction, without indent, attachments or function attributes.
    pub fn inst(&self, inst: Inst) -> String {
        Writer { is_excerpt: true, ..Writer::new(self.module) }.text(|writer| writer.instruction(&self.scope, inst))
    }
}

struct Scope<'a> {
    body: &'a Body,
    names: LocalNames,
}

struct Writer<'a> {
    module: &'a Module,
    cx: &'a Context,
    out: String,
    is_excerpt: bool,
    /// The function that is being written.
    function: Option<Global>,
    types: TypeWriter,
    groups: IndexSet<Attributes, FxBuildHasher>,
    nodes: IndexSet<Meta, FxBuildHasher>,
    comdats: FxHashSet<Symbol>,
    global_numbers: FxHashMap<Global, usize>,
    block_names: FxHashMap<Global, FxHashMap<Symbol, LocalName>>,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module) -> Self {
        Writer {
            module,
            cx: &module.cx,
            out: String::new(),
            is_excerpt: false,
            function: None,
            types: TypeWriter::default(),
            groups: IndexSet::default(),
            nodes: IndexSet::default(),
            comdats: FxHashSet::default(),
            global_numbers: FxHashMap::default(),
            block_names: FxHashMap::default(),
        }
    }

    /// What `write` writes.
    fn text(&mut self, write: impl FnOnce(&mut Self)) -> String {
        write(self);
        std::mem::take(&mut self.out)
    }

    fn module_text(mut self) -> String {
        let globals = self.text(Self::globals);
        let groups = self.text(Self::attribute_groups);
        let metadata = self.text(Self::metadata_definitions);
        let (header, types) = (self.text(Self::header), self.text(Self::type_definitions));
        let sections = [header, types, self.text(Self::comdat_definitions), globals, groups, metadata];
        sections.iter().filter(|section| !section.is_empty()).map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    fn header(&mut self) {
        let module = self.module;
        let settings = [
            ("source_filename = ", module.source_filename),
            ("target datalayout = ", module.data_layout),
            ("target triple = ", module.triple),
        ];
        for (key, text) in settings.into_iter().chain(module.assembly.iter().map(|&line| ("module asm ", Some(line)))) {
            if let Some(text) = text {
                self.put(key).string(text).put("\n");
            }
        }
    }

    fn type_definitions(&mut self) {
        let mut index = 0;
        while let Some((&ty, _)) = self.types.named.get_index(index) {
            if let TypeKind::Struct(data) = self.cx.kind(ty) {
                self.ty(ty).put(" = type ");
                self.types.write_struct(self.cx, &mut self.out, data);
                self.put("\n");
            }
            index += 1;
        }
    }

    fn comdat_definitions(&mut self) {
        for &(name, kind) in &self.module.comdats {
            if self.comdats.remove(&name) {
                self.name("$", name).put(" = comdat ").symbol(kind).put("\n");
            }
        }
    }

    fn put(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    fn put_if(&mut self, condition: bool, text: &str) -> &mut Self {
        if condition { self.put(text) } else { self }
    }

    fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        types::write_number(&mut self.out, number);
        self
    }

    /// Keywords that were kept as written.
    fn symbol(&mut self, symbol: Symbol) -> &mut Self {
        self.put(self.cx.text(symbol))
    }

    fn string(&mut self, text: Symbol) -> &mut Self {
        types::write_string(&mut self.out, &self.cx.bytes(text));
        self
    }

    fn name(&mut self, sigil: &str, name: Symbol) -> &mut Self {
        self.put(sigil);
        types::write_name(&mut self.out, &self.cx.bytes(name));
        self
    }

    fn local(&mut self, name: LocalName) {
        self.put("%");
        name.write(self.cx, &mut self.out);
    }

    fn ty(&mut self, ty: Type) -> &mut Self {
        self.types.write(self.cx, &mut self.out, ty);
        self
    }

    fn address_space(&mut self, pointer: Type) -> &mut Self {
        types::write_address_space(&mut self.out, self.cx.pointer_space(pointer).unwrap_or(0));
        self
    }

    /// Writes `items` with commas between them.
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            self.put_if(index > 0, ", ");
            write(self, item);
        }
        self
    }
}
