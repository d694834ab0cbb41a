//! Reads debug metadata: today's records by the names of their fields, and of the tuples before LLVM 3.7 just the places.

use std::borrow::Cow;

use crate::{Meta, MetaData, MetaField, Module};

/// How far a chain of scopes or of inlined calls is followed. Malformed metadata may make a circle of one.
pub const MOST_NESTING: usize = 256;

/// The tag of a file among the tuples, without the version in its high half.
const OLD_FILE_TAG: u128 = 0x29;

/// One piece of metadata.
#[derive(Clone, Copy)]
pub struct Node<'m> {
    module: &'m Module,
    pub meta: Meta,
}

/// A place in the source.
#[derive(Clone, Copy)]
pub struct Position<'m> {
    pub line: u32,
    pub column: u32,
    pub scope: Node<'m>,
    pub inlined_at: Option<Node<'m>>,
}

impl<'m> Node<'m> {
    pub fn new(module: &'m Module, meta: Meta) -> Self {
        Node { module, meta }
    }

    fn data(self) -> &'m MetaData {
        &self.module.metadata[self.meta]
    }

    fn field(self, name: &str) -> Option<MetaField> {
        self.data().field(&self.module.cx, name)
    }

    /// `DIFile` and the like; empty for what is not a record.
    pub fn kind(self) -> &'m str {
        if let MetaData::Record { kind, .. } = *self.data() { self.module.cx.text(kind) } else { "" }
    }

    pub fn node(self, name: &str) -> Option<Self> {
        if let MetaField::Node(meta) = self.field(name)? { Some(Node { meta, ..self }) } else { None }
    }

    /// The members of the list in the field `name`.
    pub fn list(self, name: &str) -> impl Iterator<Item = Option<Self>> + use<'m> {
        let items = self.node(name).map_or(&[][..], |list| list.data().items());
        items.iter().map(move |item| item.map(|meta| Node { meta, ..self }))
    }

    pub fn bytes(self, name: &str) -> Option<Cow<'m, [u8]>> {
        if let MetaField::Text(text) = self.field(name)? { Some(self.module.cx.bytes(text)) } else { None }
    }

    /// A field that is a keyword, or several joined by `|`.
    pub fn word(self, name: &str) -> Option<&'m str> {
        match self.field(name)? {
            MetaField::Tokens(tokens) => Some(self.module.cx.text(tokens)),
            MetaField::Int(small @ 0..=3) => Some(["0", "1", "2", "3"][small as usize]),
            _ => None,
        }
    }

    pub fn says(self, name: &str, word: &str) -> bool {
        self.word(name).is_some_and(|words| words.split('|').any(|each| each.trim() == word))
    }

    /// A number, in two's complement, however it is written.
    pub fn number(self, name: &str) -> Option<u64> {
        match self.field(name)? {
            MetaField::Int(number) => Some(number.cast_unsigned()),
            MetaField::Tokens(digits) => self.module.cx.text(digits).parse().ok(),
            MetaField::Node(meta) => Node { meta, ..self }.constant()?.try_into().ok(),
            MetaField::Text(_) => None,
        }
    }

    fn constant(self) -> Option<u128> {
        if let MetaData::Const(constant) = *self.data() { self.module.cx.as_uint(constant) } else { None }
    }

    fn item(self, index: usize) -> Option<Self> {
        Some(Node { meta: (*self.data().items().get(index)?)?, ..self })
    }

    fn text(self) -> Option<&'m str> {
        if let MetaData::Text(text) = *self.data() { Some(self.module.cx.text(text)) } else { None }
    }

    /// Whether a `DIExpression` computes nothing. Front ends add three operations that only name an address space.
    pub fn is_plain_expression(self) -> bool {
        let MetaData::Record { fields, .. } = self.data() else { return false };
        let names_space = |last| matches!(last, MetaField::Tokens(word) if self.module.cx.text(word) == "DW_OP_xderef");
        fields.is_empty() || matches!(fields[..], [_, _, _, (_, last)] if names_space(last))
    }

    /// The whole path, if this is a file.
    pub fn path(self) -> Option<String> {
        let (name, folder) = match (self.data().items().len(), self.item(0).and_then(Node::constant)) {
            _ if self.kind() == "DIFile" => {
                let text = |field| String::from_utf8_lossy(&self.bytes(field).unwrap_or_default()).into_owned();
                (text("filename"), text("directory"))
            }
            (2, None) if self.is_old_style() => (self.item(0)?.text()?.to_owned(), self.item(1)?.text()?.to_owned()),
            (4, Some(tag)) if tag & 0xffff == OLD_FILE_TAG => {
                (self.item(1)?.text()?.to_owned(), self.item(2)?.text()?.to_owned())
            }
            _ => return None,
        };
        let is_absolute = name.starts_with(['/', '\\']) || name.get(1..2) == Some(":");
        Some(if is_absolute || folder.is_empty() { name } else { format!("{}/{name}", folder.trim_end_matches('/')) })
    }

    fn is_old_style(self) -> bool {
        self.module.named_nodes("llvm.dbg.cu").next().is_none_or(|meta| Node { meta, ..self }.kind().is_empty())
    }

    /// The path of the file that this stands in.
    pub fn file(self) -> Option<String> {
        self.file_candidates().find_map(Self::path)
    }

    /// The nodes among which the first file is the one that this stands in.
    pub fn file_candidates(self) -> impl Iterator<Item = Self> {
        let items = self.data().items().iter().flatten().map(move |&meta| Node { meta, ..self });
        let enclosing = self.scopes().flat_map(|scope| [Some(scope), scope.node("file")]).flatten();
        enclosing.chain(items)
    }

    /// This scope and those around it.
    pub fn scopes(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |scope| scope.node("scope")).take(MOST_NESTING)
    }

    /// What a `!dbg` attachment says.
    pub fn position(self) -> Option<Position<'m>> {
        if self.kind().is_empty() {
            let number = |index| self.item(index)?.constant()?.try_into().ok();
            return Some(Position {
                line: number(0)?,
                column: number(1)?,
                scope: self.item(2)?,
                inlined_at: self.item(3),
            });
        }
        let number = |name| self.number(name).and_then(|number| number.try_into().ok()).unwrap_or(0);
        let (scope, inlined_at) = (self.node("scope")?, self.node("inlinedAt"));
        Some(Position { line: number("line"), column: number("column"), scope, inlined_at })
    }
}
