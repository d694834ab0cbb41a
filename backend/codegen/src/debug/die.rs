//! A tree of DWARF entries, and its encoding as version 2, which is what ptxas and cuda-gdb read.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use warpsmith_ir::debug::MOST_NESTING;
use warpsmith_ptx::{Expr, Section, SectionEntry, Type};

/// A debugging information entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Die(u32);
entity_impl!(Die);

/// The value of an attribute.
pub(super) enum Datum {
    Unsigned(u64),
    Signed(i64),
    Flag,
    Text(Vec<u8>),
    Entry(Die),
    /// The address of a label.
    Address(String),
    /// The offset of the line table, which ptxas writes.
    Lines,
    /// A location: `DW_OP_addr` of the symbol if there is one, and then these operations.
    Expression(Option<String>, Vec<u8>),
}

impl Datum {
    fn form(&self) -> u8 {
        match self {
            Datum::Address(_) => 0x01,
            Datum::Lines => 0x06,
            Datum::Text(_) => 0x08,
            Datum::Expression(..) => 0x0a,
            Datum::Flag => 0x0c,
            Datum::Signed(_) => 0x0d,
            // ptxas reads this section too, and knows the fixed forms best.
            Datum::Unsigned(0..=0xff) => 0x0b,
            Datum::Unsigned(0x100..=0xffff) => 0x05,
            Datum::Unsigned(_) => 0x0f,
            Datum::Entry(_) => 0x13,
        }
    }
}

#[derive(Default)]
struct Entry {
    tag: u16,
    attributes: Vec<(u16, Datum)>,
    parent: Option<Die>,
    children: Vec<Die>,
}

/// The entries of one compilation unit.
pub(super) struct Tree(PrimaryMap<Die, Entry>);

pub(super) fn unsigned_leb128(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn signed_leb128(mut number: i64, out: &mut Vec<u8>) {
    while !(-0x40..0x40).contains(&number) {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8 & 0x7f);
}

/// `text` as a string of C.
pub(super) fn terminated(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|&byte| byte != 0).chain([0]).collect()
}

/// The bytes of `.debug_info`, with gaps for what only ptxas or a second look can fill in.
#[derive(Default)]
struct Output {
    bytes: Vec<u8>,
    symbols: Vec<(usize, Type, String)>,
    references: Vec<(usize, Die)>,
}

impl Output {
    fn symbol(&mut self, ty: Type, name: &str) {
        self.symbols.push((self.bytes.len(), ty, name.to_owned()));
        self.bytes.resize(self.bytes.len() + ty.size() as usize, 0);
    }

    fn datum(&mut self, datum: &Datum, address: Type) {
        match datum {
            &Datum::Unsigned(number @ 0..=0xff) => self.bytes.push(number as u8),
            &Datum::Unsigned(number @ 0x100..=0xffff) => self.bytes.extend((number as u16).to_le_bytes()),
            &Datum::Unsigned(number) => unsigned_leb128(number, &mut self.bytes),
            &Datum::Signed(number) => signed_leb128(number, &mut self.bytes),
            Datum::Flag => self.bytes.push(1),
            Datum::Text(text) => self.bytes.extend(terminated(text)),
            &Datum::Entry(die) => {
                self.references.push((self.bytes.len(), die));
                self.bytes.extend([0; 4]);
            }
            Datum::Address(label) => self.symbol(address, label),
            Datum::Lines => self.symbol(Type::B32, ".debug_line"),
            Datum::Expression(symbol, operations) => {
                const DW_OP_ADDR: u8 = 0x03;
                self.bytes.push(operations.len() as u8 + symbol.as_ref().map_or(0, |_| 1 + address.size() as u8));
                if let Some(symbol) = symbol {
                    self.bytes.push(DW_OP_ADDR);
                    self.symbol(address, symbol);
                }
                self.bytes.extend(operations);
            }
        }
    }

    fn patch(&mut self, at: usize, value: usize) {
        self.bytes[at..at + 4].copy_from_slice(&(value as u32).to_le_bytes());
    }

    fn into_entries(self) -> Vec<SectionEntry> {
        let mut entries = Vec::new();
        let mut done = 0;
        for (at, ty, name) in self.symbols {
            entries.extend((at > done).then(|| SectionEntry::Bytes(self.bytes[done..at].to_vec())));
            entries.push(SectionEntry::Value(ty, Expr::symbol(name)));
            done = at + ty.size() as usize;
        }
        entries.extend((self.bytes.len() > done).then(|| SectionEntry::Bytes(self.bytes[done..].to_vec())));
        entries
    }
}

impl Tree {
    pub(super) const ROOT: Die = Die(0);

    pub(super) fn new(root_tag: u16) -> Self {
        Tree([Entry { tag: root_tag, ..Entry::default() }].into_iter().collect())
    }

    /// A new entry, which must be [attached](Tree::attach) before the tree is encoded.
    pub(super) fn add(&mut self, tag: u16) -> Die {
        self.0.push(Entry { tag, ..Entry::default() })
    }

    /// Puts `die` last in `parent`, or in the root if that would make a circle.
    pub(super) fn attach(&mut self, die: Die, parent: Die) {
        let mut above = std::iter::successors(Some(parent), |&each| self.0[each].parent).enumerate();
        let is_circle = above.any(|(depth, each)| each == die || depth > 2 * MOST_NESTING);
        let parent = if is_circle { Tree::ROOT } else { parent };
        self.0[die].parent = Some(parent);
        self.0[parent].children.push(die);
    }

    /// A new entry, last in `parent`.
    pub(super) fn child(&mut self, parent: Die, tag: u16) -> Die {
        let die = self.0.push(Entry { tag, parent: Some(parent), ..Entry::default() });
        self.0[parent].children.push(die);
        die
    }

    pub(super) fn set(&mut self, die: Die, attribute: u16, datum: impl Into<Option<Datum>>) {
        self.0[die].attributes.extend(datum.into().map(|datum| (attribute, datum)));
    }

    /// `.debug_abbrev` and `.debug_info`.
    pub(super) fn encode(&self, address_bytes: u8) -> [Section; 2] {
        let address = if address_bytes == 8 { Type::B64 } else { Type::B32 };
        let mut out = Output { bytes: vec![0, 0, 0, 0, 2, 0], ..Output::default() };
        out.symbol(Type::B32, ".debug_abbrev");
        out.bytes.push(address_bytes);
        let (mut abbreviations, mut codes) = (Vec::new(), FxHashMap::default());
        let mut offsets = SecondaryMap::<Die, usize>::new();
        // `None` ends a list of children.
        let mut pending = vec![Some(Tree::ROOT)];
        while let Some(next) = pending.pop() {
            let Some(die) = next else {
                out.bytes.push(0);
                continue;
            };
            let (entry, unused_code) = (&self.0[die], codes.len() as u64 + 1);
            let code = *codes.entry(entry.abbreviation()).or_insert_with_key(|abbreviation| {
                unsigned_leb128(unused_code, &mut abbreviations);
                abbreviations.extend(abbreviation);
                unused_code
            });
            offsets[die] = out.bytes.len();
            unsigned_leb128(code, &mut out.bytes);
            entry.attributes.iter().for_each(|(_, datum)| out.datum(datum, address));
            if !entry.children.is_empty() {
                pending.push(None);
                pending.extend(entry.children.iter().rev().copied().map(Some));
            }
        }
        abbreviations.push(0);
        out.patch(0, out.bytes.len() - 4);
        for (at, die) in std::mem::take(&mut out.references) {
            out.patch(at, offsets[die]);
        }
        [
            Section { name: ".debug_abbrev".to_owned(), entries: vec![SectionEntry::Bytes(abbreviations)] },
            Section { name: ".debug_info".to_owned(), entries: out.into_entries() },
        ]
    }
}

impl Entry {
    fn abbreviation(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        unsigned_leb128(self.tag.into(), &mut bytes);
        bytes.push(u8::from(!self.children.is_empty()));
        for (attribute, datum) in &self.attributes {
            unsigned_leb128((*attribute).into(), &mut bytes);
            bytes.push(datum.form());
        }
        bytes.extend([0, 0]);
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_encoded_as_in_the_standard() {
        let mut bytes = Vec::new();
        [2, 127, 128, 12857].into_iter().for_each(|number| unsigned_leb128(number, &mut bytes));
        assert_eq!(bytes, [2, 0x7f, 0x80, 1, 0xb9, 0x64]);
        bytes.clear();
        [2, -2, 127, -127, -128].into_iter().for_each(|number| signed_leb128(number, &mut bytes));
        assert_eq!(bytes, [2, 0x7e, 0xff, 0, 0x81, 0x7f, 0x80, 0x7f]);
    }
}
