//! Metadata as text.

use super::Writer;
use super::types::write_metadata_name;
use crate::{Attachments, Meta, MetaData, MetaField, Symbol};

impl Writer<'_> {
    pub(super) fn metadata_name(&mut self, name: Symbol) -> &mut Self {
        write_metadata_name(&mut self.out, &self.cx.bytes(name));
        self
    }

    /// A use of metadata: a node by its number, anything else in line.
    pub(super) fn metadata(&mut self, meta: Meta) {
        let has_node =
            |fields: &[(Symbol, MetaField)]| fields.iter().any(|field| matches!(field.1, MetaField::Node(_)));
        match &self.module.metadata[meta] {
            MetaData::Record { distinct: false, kind, fields }
                if self.cx.text(*kind) == "DIExpression" && !has_node(fields) =>
            {
                self.metadata_body(meta);
            }
            MetaData::Tuple { .. } | MetaData::Record { .. } => {
                let number = self.nodes.insert_full(meta).0;
                self.put("!").number(number);
            }
            MetaData::Text(_) | MetaData::Const(_) => self.metadata_body(meta),
        }
    }

    fn metadata_body(&mut self, meta: Meta) {
        match &self.module.metadata[meta] {
            MetaData::Text(text) => _ = self.put("!").string(*text),
            MetaData::Const(constant) => self.typed_constant(*constant),
            MetaData::Tuple { distinct, items } => self.put_if(*distinct, "distinct ").put("!").tuple(items),
            MetaData::Record { distinct, kind, fields } => {
                self.put_if(*distinct, "distinct ").metadata_name(*kind).put("(");
                self.list(fields.iter().copied(), |this, (name, value)| this.field(*kind, name, value)).put(")");
            }
        }
    }

    fn tuple(&mut self, items: &[Option<Meta>]) {
        let write = |this: &mut Self, item: Option<Meta>| match item {
            None => _ = this.put("null"),
            Some(item) => {
                let is_constant = matches!(this.module.metadata[item], MetaData::Const(_));
                this.put_if(this.module.spelling.typed_metadata && !is_constant, "metadata ").metadata(item);
            }
        };
        self.put("{").list(items.iter().copied(), write).put("}");
    }

    fn field(&mut self, record: Symbol, name: Symbol, value: MetaField) {
        self.symbol(name).put_if(name != Symbol::EMPTY, ": ");
        match value {
            MetaField::Node(node) if self.cx.text(record) == "GenericDINode" => {
                self.tuple(self.module.metadata[node].items())
            }
            MetaField::Node(node) => self.metadata(node),
            MetaField::Int(number) => _ = self.number(number),
            MetaField::Text(text) => _ = self.string(text),
            MetaField::Tokens(tokens) => _ = self.symbol(tokens),
        }
    }

    /// Each attachment, after `before`.
    pub(super) fn attachments(&mut self, before: &str, set: Attachments) {
        for &(kind, node) in self.cx.attachments(set) {
            self.put(before).metadata_name(kind).put(" ").metadata(node);
        }
    }

    /// The named metadata, and then every node that has been used.
    pub(super) fn metadata_definitions(&mut self) {
        for named in &self.module.named_metadata {
            self.metadata_name(named.name).put(" = !{").list(named.nodes.iter().copied(), Self::metadata).put("}\n");
        }
        self.put_if(!self.out.is_empty() && !self.nodes.is_empty(), "\n");
        let mut number = 0;
        while let Some(&node) = self.nodes.get_index(number) {
            self.put("!").number(number).put(" = ");
            self.put_if(self.module.spelling.typed_metadata, "metadata ");
            self.metadata_body(node);
            self.put("\n");
            number += 1;
        }
    }
}
