//! Interned strings, kept end to end in one buffer.
//!
//! LLVM's strings are bytes. A byte that is not part of valid UTF-8 is kept as a character of the last private-use
//! plane, so that every symbol reads as `&str` and still prints as it was written.

use std::borrow::Cow;
use std::hash::BuildHasher;

use cranelift_entity::PrimaryMap;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::interner::widen;
use crate::{Context, Symbol};

const RAW_BYTE_BASE: u32 = 0x10_ff00;

#[derive(Clone, Debug, Default)]
pub(crate) struct Symbols {
    text: String,
    spans: PrimaryMap<Symbol, (usize, usize)>,
    /// Entries keep half of their hash, since a large module misses the cache here more than anywhere else.
    index: HashTable<(u32, Symbol)>,
}

/// Names that differ only in their last byte, as `%v120` to `%v129` do, lie side by side in the table, so that a large
/// module misses the cache once for all ten. The low bits of a hash are its position, and the highest seven its tag.
fn hash_of(text: &str) -> u32 {
    const POSITION_AND_TAG: u32 = 1 | 1 << 25;
    let (&last, stem) = text.as_bytes().split_last().unwrap_or((&0, &[]));
    (FxBuildHasher.hash_one(stem) as u32).wrapping_add(u32::from(last).wrapping_mul(POSITION_AND_TAG))
}

impl Symbols {
    fn get(&self, symbol: Symbol) -> &str {
        let (start, end) = self.spans[symbol];
        &self.text[start..end]
    }

    /// Whether `symbol` says `text`. Most are told apart by their lengths, with no look at the buffer.
    #[inline]
    pub(crate) fn is(&self, symbol: Symbol, text: &str) -> bool {
        let (start, end) = self.spans[symbol];
        end - start == text.len() && self.text.as_bytes()[start..end] == *text.as_bytes()
    }

    fn find(&self, hash: u32, text: &str) -> Option<Symbol> {
        self.index.find(widen(hash), |&(other, symbol)| other == hash && self.is(symbol, text)).map(|entry| entry.1)
    }
}

fn raw_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(RAW_BYTE_BASE)?).ok()
}

fn as_raw(byte: u8) -> char {
    char::from_u32(RAW_BYTE_BASE + u32::from(byte)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

impl Context {
    /// Interns `text`.
    pub fn symbol(&mut self, text: &str) -> Symbol {
        let symbols = &mut self.symbols;
        let hash = hash_of(text);
        symbols.find(hash, text).unwrap_or_else(|| {
            let start = symbols.text.len();
            symbols.text.push_str(text);
            let symbol = symbols.spans.push((start, symbols.text.len()));
            symbols.index.insert_unique(widen(hash), (hash, symbol), |entry| widen(entry.0));
            symbol
        })
    }

    /// Interns a string that need not be UTF-8.
    pub(crate) fn symbol_from_bytes(&mut self, bytes: &[u8]) -> Symbol {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            for character in chunk.valid().chars() {
                match raw_byte(character) {
                    Some(_) => text.extend(character.encode_utf8(&mut [0; 4]).bytes().map(as_raw)),
                    None => text.push(character),
                }
            }
            text.extend(chunk.invalid().iter().copied().map(as_raw));
        }
        self.symbol(&text)
    }

    /// The symbol for `text`, if it was ever interned.
    pub fn find_symbol(&self, text: &str) -> Option<Symbol> {
        self.symbols.find(hash_of(text), text)
    }

    /// What `symbol` says.
    pub fn text(&self, symbol: Symbol) -> &str {
        self.symbols.get(symbol)
    }

    /// The exact bytes of `symbol`.
    pub fn bytes(&self, symbol: Symbol) -> Cow<'_, [u8]> {
        let text = self.text(symbol);
        if text.is_ascii() {
            return Cow::Borrowed(text.as_bytes());
        }
        let mut bytes = Vec::with_capacity(text.len());
        for character in text.chars() {
            match raw_byte(character) {
                Some(byte) => bytes.push(byte),
                None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        Cow::Owned(bytes)
    }
}
