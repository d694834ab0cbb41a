//! Metadata. Nodes keep their shape and their field names; what a field means is up to its reader.

use crate::{Attachments, Const, Context, Meta, Module, Symbol};

/// One piece of metadata.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MetaData {
    /// `!"text"`
    Text(Symbol),
    /// A constant, as in `i32 1` or `ptr @kernel`.
    Const(Const),
    /// `!{…}`, where `None` is `null`.
    Tuple { distinct: bool, items: Vec<Option<Meta>> },
    /// `!KIND(name: value, …)`. A field that has no name, as in `!DIExpression`, has the empty one.
    Record { distinct: bool, kind: Symbol, fields: Vec<(Symbol, MetaField)> },
}

/// The value of a record's field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MetaField {
    Node(Meta),
    Int(i64),
    /// A quoted string.
    Text(Symbol),
    /// Anything else, as written: `null`, `true`, `DW_TAG_member`, `DIFlagA | DIFlagB`, a number too large for `Int`.
    Tokens(Symbol),
}

/// `!name = !{…}`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedMetadata {
    pub name: Symbol,
    pub nodes: Vec<Meta>,
}

impl Attachments {
    /// No attachments.
    pub const EMPTY: Attachments = Attachments(0);
}

impl Default for Attachments {
    fn default() -> Self {
        Attachments::EMPTY
    }
}

impl Context {
    /// Interns a list of attachments: each one's kind, without the `!`, and its node.
    pub fn intern_attachments(&mut self, list: &[(Symbol, Meta)]) -> Attachments {
        self.attachments.intern_slice(list)
    }

    /// The members of `set`.
    pub fn attachments(&self, set: Attachments) -> &[(Symbol, Meta)] {
        self.attachments.get(set)
    }

    /// The first attachment of this kind.
    pub fn attachment(&self, set: Attachments, kind: &str) -> Option<Meta> {
        self.attachments(set).iter().find(|&&(key, _)| self.text(key) == kind).map(|&(_, node)| node)
    }
}

impl MetaData {
    /// The items of a tuple; empty for anything else.
    pub fn items(&self) -> &[Option<Meta>] {
        if let MetaData::Tuple { items, .. } = self { items } else { &[] }
    }

    /// The field `name` of a record.
    pub fn field(&self, cx: &Context, name: &str) -> Option<MetaField> {
        let MetaData::Record { fields, .. } = self else { return None };
        fields.iter().find(|&&(key, _)| cx.text(key) == name).map(|&(_, value)| value)
    }
}

impl Module {
    /// The integers of the attachment of this kind, such as those of `!align`.
    pub fn attached_numbers(&self, set: Attachments, kind: &str) -> impl Iterator<Item = u128> {
        let items = self.cx.attachment(set, kind).into_iter().flat_map(|node| self.metadata[node].items());
        items.filter_map(|&item| match self.metadata[item?] {
            MetaData::Const(number) => self.cx.as_uint(number),
            _ => None,
        })
    }

    /// Those of `!range`, each as [`Context::attribute_range`] gives one.
    pub fn attached_ranges(&self, set: Attachments) -> Vec<[u128; 2]> {
        self.attached_numbers(set, "range").collect::<Vec<_>>().as_chunks().0.to_vec()
    }

    /// Adds `nodes` to `!name`, which is made if need be.
    pub fn add_named_nodes(&mut self, name: &str, nodes: &[Meta]) {
        let name = self.cx.symbol(name);
        match self.named_metadata.iter_mut().find(|list| list.name == name) {
            Some(list) => list.nodes.extend(nodes),
            None if nodes.is_empty() => {}
            None => self.named_metadata.push(NamedMetadata { name, nodes: nodes.to_vec() }),
        }
    }

    /// The nodes of `!name`.
    pub fn named_nodes(&self, name: &str) -> impl Iterator<Item = Meta> {
        let lists = self.named_metadata.iter().filter(move |list| self.cx.text(list.name) == name);
        lists.flat_map(|list| list.nodes.iter().copied())
    }
}
