//! Turns debug metadata into DWARF entries: one compilation unit, with all that the code and its variables refer to.

use rustc_hash::FxHashMap;
use warpsmith_ir::debug::Node;
use warpsmith_ir::{Global, Meta};
use warpsmith_ptx::{Section, Space};

use super::die::{Datum, Die, Tree, unsigned_leb128};
use super::{Location, Recorded, Sources};

/// `DW_TAG_*`
mod tag {
    pub(super) const PARAMETER: u16 = 0x05;
    pub(super) const LEXICAL_BLOCK: u16 = 0x0b;
    pub(super) const COMPILE_UNIT: u16 = 0x11;
    pub(super) const VARIANT: u16 = 0x19;
    pub(super) const INLINED_SUBROUTINE: u16 = 0x1d;
    pub(super) const SUBPROGRAM: u16 = 0x2e;
    pub(super) const VARIABLE: u16 = 0x34;
    pub(super) const UNSPECIFIED_TYPE: u16 = 0x3b;
}

/// `DW_AT_*`
mod at {
    pub(super) const LOCATION: u16 = 0x02;
    pub(super) const NAME: u16 = 0x03;
    pub(super) const BYTE_SIZE: u16 = 0x0b;
    pub(super) const BIT_OFFSET: u16 = 0x0c;
    pub(super) const BIT_SIZE: u16 = 0x0d;
    pub(super) const STMT_LIST: u16 = 0x10;
    pub(super) const LOW_PC: u16 = 0x11;
    pub(super) const HIGH_PC: u16 = 0x12;
    pub(super) const LANGUAGE: u16 = 0x13;
    pub(super) const DISCR: u16 = 0x15;
    pub(super) const DISCR_VALUE: u16 = 0x16;
    pub(super) const COMP_DIR: u16 = 0x1b;
    pub(super) const CONST_VALUE: u16 = 0x1c;
    pub(super) const INLINE: u16 = 0x20;
    pub(super) const LOWER_BOUND: u16 = 0x22;
    pub(super) const PRODUCER: u16 = 0x25;
    pub(super) const UPPER_BOUND: u16 = 0x2f;
    pub(super) const ABSTRACT_ORIGIN: u16 = 0x31;
    pub(super) const ADDRESS_CLASS: u16 = 0x33;
    pub(super) const COUNT: u16 = 0x37;
    pub(super) const MEMBER_LOCATION: u16 = 0x38;
    pub(super) const DECL_FILE: u16 = 0x3a;
    pub(super) const DECL_LINE: u16 = 0x3b;
    pub(super) const DECLARATION: u16 = 0x3c;
    pub(super) const ENCODING: u16 = 0x3e;
    pub(super) const EXTERNAL: u16 = 0x3f;
    pub(super) const FRAME_BASE: u16 = 0x40;
    pub(super) const TYPE: u16 = 0x49;
    pub(super) const CALL_FILE: u16 = 0x58;
    pub(super) const CALL_LINE: u16 = 0x59;
    pub(super) const LINKAGE_NAME: u16 = 0x2007;
}

const DW_OP_PLUS_UCONST: u8 = 0x23;
const DW_OP_REGX: u8 = 0x90;
const DW_OP_CALL_FRAME_CFA: u8 = 0x9c;

/// By the `tag` of a record, or else by its kind.
#[rustfmt::skip]
const TAGS: &[(&str, u16)] = &[
    ("array_type", 0x01), ("class_type", 0x02), ("enumeration_type", 0x04), ("member", 0x0d), ("pointer_type", 0x0f),
    ("reference_type", 0x10), ("structure_type", 0x13), ("typedef", 0x16), ("union_type", 0x17), ("inheritance", 0x1c),
    ("ptr_to_member_type", 0x1f), ("base_type", 0x24), ("const_type", 0x26), ("variant_part", 0x33), ("variable", 0x34),
    ("volatile_type", 0x35), ("restrict_type", 0x37), ("rvalue_reference_type", 0x42), ("atomic_type", 0x47),
    ("DISubroutineType", 0x15), ("DISubrange", 0x21), ("DIBasicType", 0x24), ("DIEnumerator", 0x28),
    ("DISubprogram", 0x2e), ("DINamespace", 0x39),
];

#[rustfmt::skip]
const ENCODINGS: &[(&str, u16)] = &[
    ("address", 1), ("boolean", 2), ("complex_float", 3), ("float", 4), ("signed", 5), ("signed_char", 6),
    ("unsigned", 7), ("unsigned_char", 8), ("UTF", 0x10),
];

#[rustfmt::skip]
const LANGUAGES: &[(&str, u16)] = &[
    ("C89", 0x01), ("C", 0x02), ("C_plus_plus", 0x04), ("Fortran77", 0x07), ("Fortran90", 0x08), ("C99", 0x0c),
    ("Fortran95", 0x0e), ("D", 0x13), ("Python", 0x14), ("OpenCL", 0x15), ("C_plus_plus_03", 0x19),
    ("C_plus_plus_11", 0x1a), ("Rust", 0x1c), ("C11", 0x1d), ("Swift", 0x1e), ("Julia", 0x1f), ("C_plus_plus_14", 0x21),
    ("Fortran03", 0x22), ("Fortran08", 0x23), ("Zig", 0x27),
];

fn code(table: &[(&str, u16)], prefix: &str, word: &str) -> Option<u16> {
    let word = word.strip_prefix(prefix).unwrap_or(word);
    table.iter().find(|(name, _)| *name == word).map(|&(_, code)| code)
}

fn tag_of(node: Node<'_>) -> Option<u16> {
    code(TAGS, "DW_TAG_", node.word("tag").unwrap_or(node.kind()))
}

fn text(node: Node<'_>, field: &str) -> Option<Datum> {
    node.bytes(field).filter(|text| !text.is_empty()).map(|text| Datum::Text(text.into_owned()))
}

/// The type of a variable or member, what a derived type is made from, or the result of a function.
fn type_of(node: Node<'_>) -> Option<Node<'_>> {
    match node.kind() {
        "DISubprogram" => node.node("type")?.list("types").next()?,
        "DISubroutineType" => node.list("types").next()?,
        _ => node.node("baseType").or_else(|| node.node("type")),
    }
}

pub(super) fn sections(
    sources: &Sources<'_>,
    functions: &[Recorded],
    address_bytes: u8,
    locate: impl Fn(Global) -> Option<Location>,
) -> [Section; 2] {
    let (known, inlined) = Default::default();
    let mut unit = Unit { sources, tree: Tree::new(tag::COMPILE_UNIT), known, inlined, pending: Vec::new() };
    let module = sources.module;
    if let Some(first) = module.named_nodes("llvm.dbg.cu").next() {
        unit.header(Node::new(module, first));
    }
    functions.iter().for_each(|function| unit.function(function));
    for &global in module.order.iter().filter(|_| sources.is_full()) {
        for &(kind, meta) in module.cx.attachments(module.globals[global].attachments) {
            let pair = Node::new(module, meta);
            if let Some(variable) = pair.node("var").filter(|_| module.cx.text(kind) == "dbg") {
                let is_plain = pair.node("expr").is_none_or(Node::is_plain_expression);
                let die = unit.tree.add(tag::VARIABLE);
                unit.variable(die, variable, locate(global).filter(|_| is_plain).as_ref());
                unit.place(die, variable);
            }
        }
    }
    // Types refer to each other without limit, so they wait in a list.
    while let Some((die, node)) = unit.pending.pop() {
        unit.describe(die, node);
        unit.members(die, node);
    }
    unit.tree.encode(address_bytes)
}

struct Unit<'s, 'm> {
    sources: &'s Sources<'m>,
    tree: Tree,
    known: FxHashMap<Meta, Die>,
    /// The abstract entry of each function that was inlined.
    inlined: FxHashMap<Meta, Die>,
    /// Entries that stand in the tree and are still empty.
    pending: Vec<(Die, Node<'m>)>,
}

impl<'m> Unit<'_, 'm> {
    fn header(&mut self, unit: Node<'m>) {
        let language = unit.word("language").and_then(|word| code(LANGUAGES, "DW_LANG_", word));
        let file = unit.node("file");
        self.tree.set(Tree::ROOT, at::PRODUCER, text(unit, "producer"));
        self.tree.set(Tree::ROOT, at::LANGUAGE, Datum::Unsigned(language.unwrap_or(0x04).into()));
        self.tree.set(Tree::ROOT, at::NAME, file.and_then(|file| text(file, "filename")));
        self.tree.set(Tree::ROOT, at::STMT_LIST, Datum::Lines);
        self.tree.set(Tree::ROOT, at::COMP_DIR, file.and_then(|file| text(file, "directory")));
    }

    /// Attaches `die` within the namespaces, types and functions around `node`.
    fn place(&mut self, die: Die, node: Node<'m>) {
        let mut inner = die;
        for scope in node.scopes().skip(1).filter(|_| self.sources.is_full()) {
            if let Some(&parent) = self.known.get(&scope.meta) {
                return self.tree.attach(inner, parent);
            }
            if let Some(tag) = tag_of(scope) {
                let parent = self.start(scope, tag);
                self.tree.attach(inner, parent);
                inner = parent;
            }
        }
        self.tree.attach(inner, Tree::ROOT);
    }

    fn start(&mut self, node: Node<'m>, tag: u16) -> Die {
        let die = self.tree.add(tag);
        self.known.insert(node.meta, die);
        self.pending.push((die, node));
        die
    }

    /// The one entry of a type.
    fn entry(&mut self, node: Node<'m>) -> Die {
        self.known.get(&node.meta).copied().unwrap_or_else(|| {
            let die = self.start(node, tag_of(node).unwrap_or(tag::UNSPECIFIED_TYPE));
            self.place(die, node);
            die
        })
    }

    /// Gives `die` the attributes that the fields of `node` stand for.
    fn describe(&mut self, die: Die, node: Node<'m>) {
        let number = |field| node.number(field).map(Datum::Unsigned);
        let signed = |field| node.number(field).map(|number| Datum::Signed(number.cast_signed()));
        let ty = type_of(node).filter(|_| self.sources.is_full()).map(|ty| Datum::Entry(self.entry(ty)));
        let file = node.node("file").and_then(|file| self.sources.file_of(file));
        let encoding = node.word("encoding").and_then(|word| code(ENCODINGS, "DW_ATE_", word));
        let is_local = node.says("isLocal", "true") || node.says("spFlags", "DISPFlagLocalToUnit");
        let is_external = matches!(node.kind(), "DISubprogram" | "DIGlobalVariable") && !is_local;
        let is_declared = node.says("flags", "DIFlagFwdDecl") || node.says("flags", "DIFlagStaticMember");
        let attributes = [
            (at::LINKAGE_NAME, text(node, "linkageName")),
            (at::NAME, text(node, "name")),
            (at::DECL_FILE, file.map(|file| Datum::Unsigned(file.into()))),
            (at::DECL_LINE, number("line")),
            (at::TYPE, ty),
            (at::ENCODING, encoding.map(|encoding| Datum::Unsigned(encoding.into()))),
            (at::ADDRESS_CLASS, node.number("dwarfAddressSpace").filter(|&class| class != 0).map(Datum::Unsigned)),
            (at::CONST_VALUE, if node.says("isUnsigned", "true") { number("value") } else { signed("value") }),
            (at::COUNT, node.number("count").filter(|&count| count != u64::MAX).map(Datum::Unsigned)),
            (at::LOWER_BOUND, signed("lowerBound")),
            (at::UPPER_BOUND, signed("upperBound")),
            (at::EXTERNAL, is_external.then_some(Datum::Flag)),
            (at::DECLARATION, is_declared.then_some(Datum::Flag)),
        ];
        attributes.into_iter().for_each(|(attribute, datum)| self.tree.set(die, attribute, datum));
        match node.word("tag") {
            Some("DW_TAG_member" | "DW_TAG_inheritance") if !is_declared => self.member_position(die, node),
            _ => self.tree.set(die, at::BYTE_SIZE, node.number("size").map(|bits| Datum::Unsigned(bits.div_ceil(8)))),
        }
    }

    fn member_position(&mut self, die: Die, member: Node<'m>) {
        let (offset, bits) = (member.number("offset").unwrap_or(0), member.number("size").unwrap_or(0));
        if member.says("flags", "DIFlagBitField") {
            // Version 2 counts from the highest bit of the bytes that hold the field.
            let end = bits.saturating_add(offset % 8);
            self.tree.set(die, at::BYTE_SIZE, Datum::Unsigned(end.div_ceil(8)));
            self.tree.set(die, at::BIT_SIZE, Datum::Unsigned(bits));
            self.tree.set(die, at::BIT_OFFSET, Datum::Unsigned(end.wrapping_neg() % 8));
        }
        self.tree.set(die, at::MEMBER_LOCATION, Datum::Expression(None, operation(DW_OP_PLUS_UCONST, offset / 8)));
    }

    /// The fields, bounds, enumerators, variants or parameters of a type.
    fn members(&mut self, die: Die, node: Node<'m>) {
        for ty in node.list("types").skip(1).flatten() {
            let (parameter, ty) = (self.tree.child(die, tag::PARAMETER), self.entry(ty));
            self.tree.set(parameter, at::TYPE, Datum::Entry(ty));
        }
        if let Some((member, tag)) = node.node("discriminator").and_then(|member| Some((member, tag_of(member)?))) {
            let child = self.tree.child(die, tag);
            self.describe(child, member);
            self.tree.set(die, at::DISCR, Datum::Entry(child));
        }
        for (member, tag) in node.list("elements").flatten().filter_map(|member| Some((member, tag_of(member)?))) {
            if member.kind() == "DICompositeType" && !self.known.contains_key(&member.meta) {
                let child = self.start(member, tag);
                self.tree.attach(child, die);
            } else if !matches!(member.kind(), "DICompositeType" | "DISubprogram") {
                let mut parent = die;
                if node.word("tag") == Some("DW_TAG_variant_part") {
                    parent = self.tree.child(die, tag::VARIANT);
                    self.tree.set(parent, at::DISCR_VALUE, member.number("extraData").map(Datum::Unsigned));
                }
                let child = self.tree.child(parent, tag);
                self.describe(child, member);
            }
        }
    }

    fn function(&mut self, function: &Recorded) {
        let mut dies: Vec<Die> = Vec::with_capacity(function.scopes.len());
        for scope in &function.scopes {
            let node = Node::new(self.sources.module, scope.meta);
            let die = match scope.parent.map(|parent| dies[parent]) {
                None => self.definition(node),
                Some(parent) if node.kind() == "DISubprogram" => self.inlined_call(parent, node, scope.inlined_at),
                Some(parent) => self.tree.child(parent, tag::LEXICAL_BLOCK),
            };
            if let Some((start, end)) = scope.extent {
                self.tree.set(die, at::LOW_PC, Datum::Address(function.label(start)));
                self.tree.set(die, at::HIGH_PC, Datum::Address(function.label(end)));
            }
            let variables = scope.variables.iter().map(|(meta, place)| (Node::new(self.sources.module, *meta), place));
            let mut variables: Vec<_> = variables.collect();
            variables.sort_by_key(|(variable, _)| variable.number("arg").unwrap_or(u64::MAX));
            for (variable, place) in variables {
                let child = self.tree.child(die, variable.number("arg").map_or(tag::VARIABLE, |_| tag::PARAMETER));
                self.variable(child, variable, place.as_ref());
            }
            dies.push(die);
        }
    }

    fn definition(&mut self, node: Node<'m>) -> Die {
        let die = self.tree.add(tag::SUBPROGRAM);
        self.known.insert(node.meta, die);
        self.place(die, node);
        self.describe(die, node);
        self.tree.set(die, at::FRAME_BASE, Datum::Expression(None, vec![DW_OP_CALL_FRAME_CFA]));
        die
    }

    fn inlined_call(&mut self, parent: Die, callee: Node<'m>, call: Option<Meta>) -> Die {
        let origin = self.inlined.get(&callee.meta).copied().unwrap_or_else(|| {
            let origin = self.tree.add(tag::SUBPROGRAM);
            self.inlined.insert(callee.meta, origin);
            self.place(origin, callee);
            self.describe(origin, callee);
            self.tree.set(origin, at::INLINE, Datum::Unsigned(1));
            origin
        });
        let die = self.tree.child(parent, tag::INLINED_SUBROUTINE);
        self.tree.set(die, at::ABSTRACT_ORIGIN, Datum::Entry(origin));
        if let Some(call) = call.and_then(|call| Node::new(self.sources.module, call).position()) {
            self.tree.set(
                die,
                at::CALL_FILE,
                self.sources.file_of(call.scope).map(|file| Datum::Unsigned(file.into())),
            );
            self.tree.set(die, at::CALL_LINE, Datum::Unsigned(call.line.into()));
        }
        die
    }

    fn variable(&mut self, die: Die, variable: Node<'m>, place: Option<&Location>) {
        self.describe(die, variable);
        let (space, expression) = match place {
            None => return,
            Some(&Location::Constant(value)) => return self.tree.set(die, at::CONST_VALUE, Datum::Unsigned(value)),
            Some(Location::Memory { symbol, offset, space }) => {
                let rest = if *offset == 0 { Vec::new() } else { operation(DW_OP_PLUS_UCONST, *offset) };
                (*space, Datum::Expression(Some(symbol.clone()), rest))
            }
            Some(Location::Register(register)) => {
                // A register's number is its name, read as a big-endian integer.
                let name = format!("{}{}", register.class.prefix(), register.index);
                let Some(number) = name.bytes().try_fold(0u64, |n, byte| Some(n.checked_mul(256)? | u64::from(byte)))
                else {
                    return;
                };
                (Space::Reg, Datum::Expression(None, operation(DW_OP_REGX, number)))
            }
        };
        self.tree.set(die, at::ADDRESS_CLASS, Datum::Unsigned(address_class(space)));
        self.tree.set(die, at::LOCATION, expression);
    }
}

fn operation(code: u8, operand: u64) -> Vec<u8> {
    let mut bytes = vec![code];
    unsigned_leb128(operand, &mut bytes);
    bytes
}

/// The numbers that CUDA's debugger has for the state spaces.
fn address_class(space: Space) -> u64 {
    match space {
        Space::Reg => 2,
        Space::Const => 4,
        Space::Global => 5,
        Space::Local => 6,
        Space::Param => 7,
        Space::Shared => 8,
        Space::Tex => 10,
    }
}
