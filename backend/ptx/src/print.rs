//! The printer. It only prints, and appends to one buffer of bytes with no other allocation.

use std::fmt;
use std::io::Write;

use crate::{
    Body, Directive, Expr, Function, FunctionKind, Ident, Initializer, Instruction, Item, Loc, Module, Operand,
    Operands, Reg, RegClass, Section, SectionEntry, SourceFile, Space, Statement, Text, Type, Variable, Version,
};

/// Keeps the lines of a section short.
const BYTES_PER_LINE: usize = 40;

/// The two digits of each number below 100, with the tens in the low byte.
const DIGIT_PAIRS: [u16; 100] = {
    let (mut pairs, mut number) = ([0; 100], 0);
    while number < 100 {
        pairs[number as usize] = u16::from_le_bytes([number / 10, number % 10]);
        number += 1;
    }
    pairs
};

impl Module {
    /// The module as text.
    pub fn print(&self) -> String {
        printed(self.items.iter().map(Item::likely_bytes).sum(), |printer| printer.module(self))
    }
}

impl Item {
    /// Appends the item to `out`, as [`Module::print`] would.
    pub fn print_to(&self, out: &mut String) {
        out.push_str(&printed(self.likely_bytes(), |printer| printer.item(self)));
    }

    fn likely_bytes(&self) -> usize {
        let Item::Function(Function { body: Some(body), .. }) = self else { return 64 };
        512 + 32 * body.statements.len()
    }
}

impl Body {
    /// Appends one of this body's operands to `out`, say to fill in inline assembly.
    pub fn print_operand(&self, operand: Operand, out: &mut String) {
        out.push_str(&printed(16, |printer| _ = printer.operand(self, operand)));
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.print())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.class.prefix(), self.index)
    }
}

/// Bytes, unlike a string, can be added a word at a time and cut back.
struct Printer(Vec<u8>);

fn printed(room: usize, print: impl FnOnce(&mut Printer)) -> String {
    let mut printer = Printer(Vec::with_capacity(room));
    print(&mut printer);
    String::from_utf8(printer.0).expect("only strings and ASCII are printed")
}

impl Printer {
    #[inline(always)]
    fn put(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    fn format(&mut self, text: fmt::Arguments<'_>) -> &mut Self {
        self.0.write_fmt(text).expect("writing to memory succeeds");
        self
    }

    fn number(&mut self, value: impl Into<u64>) -> &mut Self {
        self.numbered("", value.into())
    }

    /// `prefix`, of at most four bytes, and `value`. Most of PTX is registers, too short to be worth a call of `memcpy`.
    #[inline(always)]
    fn numbered(&mut self, prefix: &str, value: u64) -> &mut Self {
        if value >= 10_000 {
            return self.put(prefix).long_number(value);
        }
        let [high, low] = [value / 100, value % 100].map(|pair| u32::from(DIGIT_PAIRS[pair as usize]));
        let digits = high | low << 16;
        let zeros = (digits | 1 << 24).trailing_zeros() / 8;
        let end = self.0.len() + prefix.len() + 4 - zeros as usize;
        let text = u64::from((digits | u32::from_le_bytes(*b"0000")) >> (8 * zeros));
        let word = prefix.bytes().rfold(text, |word, byte| word << 8 | u64::from(byte));
        self.0.extend_from_slice(&word.to_le_bytes());
        self.0.truncate(end);
        self
    }

    #[inline(never)]
    fn long_number(&mut self, value: u64) -> &mut Self {
        self.put(itoa::Buffer::new().format(value))
    }

    /// The bits of a float, after its `prefix`.
    fn bits(&mut self, prefix: &str, bits: u64, digits: u32) -> &mut Self {
        let digit = |place: u32| b"0123456789ABCDEF"[(bits >> (4 * place)) as usize % 16];
        self.put(prefix).0.extend((0..digits).rev().map(digit));
        self
    }

    fn signed(&mut self, value: i64) -> &mut Self {
        if value < 0 { self.put("-") } else { self }.number(value.unsigned_abs())
    }

    /// PTX has no `base-8`: a negative offset is `base+-8`.
    fn offset(&mut self, offset: i64) -> &mut Self {
        if offset == 0 { self } else { self.put("+").signed(offset) }
    }

    #[inline(always)]
    fn join<T>(
        &mut self,
        items: &[T],
        separator: &str,
        mut each: impl for<'p> FnMut(&'p mut Self, &T) -> &'p mut Self,
    ) -> &mut Self {
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                self.put(separator);
            }
            each(self, item);
        }
        self
    }

    /// ptxas refuses any byte outside ASCII, even in a comment or a string.
    fn string(&mut self, text: &str) -> &mut Self {
        self.put("\"");
        for byte in text.bytes() {
            match byte {
                b'\\' => _ = self.put("\\\\"),
                b' '..=b'~' if byte != b'"' => self.0.push(byte),
                _ => _ = self.format(format_args!("\\{byte:03o}")),
            }
        }
        self.put("\"")
    }

    fn comment(&mut self, indent: &str, text: &str) -> &mut Self {
        for line in text.lines() {
            self.put(indent).put(if line.is_empty() { "//" } else { "// " });
            self.0.extend(line.chars().map(|c| if matches!(c, '\t' | ' '..='~') { c as u8 } else { b'?' }));
            self.put("\n");
        }
        self
    }

    fn module(&mut self, module: &Module) {
        if !module.banner.is_empty() {
            self.comment("", &module.banner).put("\n");
        }
        self.format(format_args!(".version {}\n.target ", module.version));
        self.join(&module.target, ", ", |p, word| p.put(word)).put("\n");
        if let Some(bits) = module.address_size {
            self.put(".address_size ").number(bits).put("\n");
        }
        self.put("\n");
        for item in &module.items {
            self.item(item);
        }
    }

    fn item(&mut self, item: &Item) {
        match item {
            Item::Variable(variable) => self.variable(variable).put(";\n"),
            Item::Function(function) => self.function(function),
            Item::Alias(alias) => self.put(".alias ").put(&alias.name).put(", ").put(&alias.target).put(";\n"),
            Item::File(file) => self.file(file),
            Item::Section(section) => self.section(section),
            Item::Directive(directive) => self.directive(directive).put("\n"),
            Item::Comment(text) => self.comment("", text),
            Item::Raw(text) => self.put(text).put("\n"),
        };
    }

    fn variable(&mut self, variable: &Variable) -> &mut Self {
        if let Some(linkage) = variable.linkage {
            self.put(".").put(linkage.name()).put(" ");
        }
        self.put(".").put(variable.space.name()).attribute(&variable.attribute).align(variable.align);
        if variable.lanes != 1 {
            self.put(" .v").number(variable.lanes);
        }
        self.put(" .").put(variable.ty.name());
        if let Some(pointer) = variable.pointer {
            self.put(" .ptr");
            if let Some(pointee) = pointer.space.map(Space::name).or(pointer.opaque.map(Type::name)) {
                self.put(" .").put(pointee);
            }
            self.align(pointer.align);
        }
        self.put(" ").put(&variable.name);
        if let Some(count) = variable.count {
            self.put("<").number(count).put(">");
        }
        for length in &variable.dimensions {
            match length {
                Some(length) => self.put("[").number(*length).put("]"),
                None => self.put("[]"),
            };
        }
        match &variable.initializer {
            Some(initializer) => self.put(" = ").initializer(initializer),
            None => self,
        }
    }

    fn attribute(&mut self, attribute: &Option<String>) -> &mut Self {
        match attribute {
            Some(text) => self.put(" .attribute(").put(text).put(")"),
            None => self,
        }
    }

    fn align(&mut self, align: Option<u32>) -> &mut Self {
        match align {
            Some(bytes) => self.put(" .align ").number(bytes),
            None => self,
        }
    }

    fn initializer(&mut self, initializer: &Initializer) -> &mut Self {
        match initializer {
            Initializer::Value(value) => self.expr(value),
            Initializer::List(items) => self.put("{").join(items, ", ", Self::initializer).put("}"),
            Initializer::Bytes(bytes) => self.put("{").join(bytes, ", ", |p, byte| p.number(*byte)).put("}"),
            Initializer::Fields(fields) => {
                self.put("{ ").join(fields, ", ", |p, (name, value)| p.put(name).put(" = ").expr(value)).put(" }")
            }
        }
    }

    fn expr(&mut self, expr: &Expr) -> &mut Self {
        match expr {
            Expr::Int(value) => self.signed(*value),
            Expr::F32(bits) => self.bits("0f", (*bits).into(), 8),
            Expr::F64(bits) => self.bits("0d", *bits, 16),
            Expr::Symbol { name, generic: true, offset } => self.put("generic(").put(name).put(")").offset(*offset),
            Expr::Symbol { name, generic: false, offset } => self.put(name).offset(*offset),
            Expr::Byte(position, value) => {
                self.put("0xFF");
                for _ in 0..*position {
                    self.put("00");
                }
                self.put("(").expr(value).put(")")
            }
            Expr::Difference(left, right) => self.put(left).put("-").put(right),
        }
    }

    fn directive(&mut self, directive: &Directive) -> &mut Self {
        match directive {
            Directive::Numbers(name, values) if values.is_empty() => self.put(".").put(name),
            Directive::Numbers(name, values) => {
                self.put(".").put(name).put(" ").join(values, ", ", |p, n| p.number(*n))
            }
            Directive::Pragma(texts) => self.put(".pragma ").join(texts, ", ", |p, text| p.string(text)).put(";"),
        }
    }

    fn file(&mut self, file: &SourceFile) -> &mut Self {
        self.put(".file ").number(file.index).put(" ").string(&file.path);
        if let Some((time, size)) = file.stamp {
            self.put(", ").number(time).put(", ").number(size);
        }
        self.put("\n")
    }

    fn section(&mut self, section: &Section) -> &mut Self {
        self.put(".section ").put(&section.name).put("\n{\n");
        for entry in &section.entries {
            match entry {
                SectionEntry::Label(name) => _ = self.put(name).put(":\n"),
                SectionEntry::Value(ty, value) => _ = self.put(".").put(ty.name()).put(" ").expr(value).put("\n"),
                SectionEntry::Bytes(bytes) => {
                    for line in bytes.chunks(BYTES_PER_LINE) {
                        self.put(".b8 ").join(line, ",", |p, byte| p.number(*byte)).put("\n");
                    }
                }
            }
        }
        self.put("}\n")
    }

    fn returns(&mut self, function: &Function) -> &mut Self {
        if function.returns.is_empty() {
            return self;
        }
        self.put("(").join(&function.returns, ", ", Self::variable).put(") ")
    }

    fn function(&mut self, function: &Function) -> &mut Self {
        if let Some(linkage) = function.linkage {
            self.put(".").put(linkage.name()).put(" ");
        }
        self.put(if function.kind == FunctionKind::Entry { ".entry" } else { ".func" });
        self.attribute(&function.attribute).put(" ").returns(function).put(&function.name).put("(");
        if !function.params.is_empty() {
            self.put("\n\t").join(&function.params, ",\n\t", Self::variable).put("\n");
        }
        self.put(")");
        for directive in &function.directives {
            self.put("\n").directive(directive);
        }
        let Some(body) = &function.body else { return self.put(";\n\n") };
        self.put("\n{\n");
        for statement in &body.statements {
            self.statement(body, statement);
        }
        self.put("}\n\n")
    }

    fn statement(&mut self, body: &Body, statement: &Statement) {
        match statement {
            Statement::Instruction(instruction) => self.put("\t").instruction(body, instruction).put(";\n"),
            Statement::Label(name) => self.put(body.str(*name)).put(":\n"),
            Statement::Open => self.put("\t{\n"),
            Statement::Close => self.put("\t}\n"),
            Statement::Registers(class, count) => {
                self.put("\t.reg .").put(class.ty().name()).put(" ");
                self.put(class.prefix()).put("<").number(*count).put(">;\n")
            }
            Statement::Variable(variable) => self.put("\t").variable(variable).put(";\n"),
            Statement::Prototype(function) => self.prototype(function),
            Statement::BranchTargets(label, targets) => self.targets(body, *label, ": .branchtargets ", *targets),
            Statement::CallTargets(label, targets) => self.targets(body, *label, ": .calltargets ", *targets),
            Statement::Loc(loc) => self.put("\t.loc\t").loc(*loc).put("\n"),
            Statement::InlinedLoc { loc, function_name, inlined_at } => {
                self.put("\t.loc\t").loc(*loc).put(", function_name ").put(body.str(*function_name));
                self.put(", inlined_at ").loc(*inlined_at).put("\n")
            }
            Statement::Directive(directive) => self.put("\t").directive(directive).put("\n"),
            Statement::Comment(text) => self.comment("\t", body.str(*text)),
            Statement::Raw(text) => self.put("\t").put(body.str(*text)).put("\n"),
        };
    }

    fn prototype(&mut self, function: &Function) -> &mut Self {
        self.put("\t").put(&function.name).put(" : .callprototype ").returns(function);
        self.put("_ (").join(&function.params, ", ", Self::variable).put(")");
        for directive in &function.directives {
            self.put(" ").directive(directive);
        }
        self.put(";\n")
    }

    fn targets(&mut self, body: &Body, label: Text, directive: &str, targets: Operands) -> &mut Self {
        self.put("\t").put(body.str(label)).put(directive).operands(body, targets, ", ").put(";\n")
    }

    fn loc(&mut self, loc: Loc) -> &mut Self {
        self.number(loc.file).put(" ").number(loc.line).put(" ").number(loc.column)
    }

    fn instruction(&mut self, body: &Body, instruction: &Instruction) -> &mut Self {
        if let Some(guard) = instruction.guard {
            self.put(if guard.negated { "@!" } else { "@" }).ident(body, guard.predicate).put(" ");
        }
        self.put(body.str(instruction.opcode));
        if instruction.operands.len == 0 {
            return self;
        }
        self.put(" \t").operands(body, instruction.operands, ", ")
    }

    #[inline(always)]
    fn operands(&mut self, body: &Body, list: Operands, separator: &str) -> &mut Self {
        self.join(body.operands(list), separator, |p, &operand| match operand {
            Operand::Ident(ident) => p.ident(body, ident),
            _ => p.operand(body, operand),
        })
    }

    fn ident(&mut self, body: &Body, ident: Ident) -> &mut Self {
        match ident {
            // Each arm copies a constant, in line.
            Ident::Reg(Reg { class: RegClass::B32, index }) => self.numbered(RegClass::B32.prefix(), index.into()),
            Ident::Reg(Reg { class: RegClass::B64, index }) => self.numbered(RegClass::B64.prefix(), index.into()),
            Ident::Reg(reg) => self.put(reg.class.prefix()).number(reg.index),
            Ident::Name(name) => self.put(body.str(name)),
        }
    }

    fn operand(&mut self, body: &Body, operand: Operand) -> &mut Self {
        match operand {
            Operand::Ident(ident) => self.ident(body, ident),
            Operand::Not(ident) => self.put("!").ident(body, ident),
            Operand::Negated(ident) => self.put("-").ident(body, ident),
            Operand::Offset(base, offset) => self.ident(body, base).offset(offset),
            Operand::Element(base, index) => self.ident(body, base).put("[").signed(index).put("]"),
            Operand::Int(value) => self.signed(value),
            Operand::F32(bits) => self.expr(&Expr::F32(bits)),
            Operand::F64(bits) => self.expr(&Expr::F64(bits)),
            Operand::Address(Some(base), offset) => self.put("[").ident(body, base).offset(offset).put("]"),
            Operand::Address(None, address) => self.put("[").signed(address).put("]"),
            Operand::Vector(list) => self.put("{").operands(body, list, ", ").put("}"),
            Operand::Parens(list) => self.put("(").operands(body, list, ", ").put(")"),
            Operand::Brackets(list) => self.put("[").operands(body, list, ", ").put("]"),
            Operand::Pair(list) => self.operands(body, list, "|"),
            Operand::Sink => self.put("_"),
        }
    }
}
