//! Taking tokens, and saying what was expected in their place.

use std::fmt::Display;

use super::lexer::{Kind, Lexer, Token, is_name_byte, unescape};
use super::{Name, Parsed, Parser, error};
use crate::{Align, Place, Symbol};

/// The current token as it stands in the text.
fn spell(lexer: &Lexer, out: &mut String) {
    let token = &lexer.token;
    let (before, after) = match token.kind {
        Kind::Mark(mark) => return out.push(mark.into()),
        Kind::Int | Kind::IntType | Kind::LocalNumber | Kind::MetaNumber | Kind::Group => {
            return out.push_str(lexer.spelling());
        }
        Kind::Label | Kind::LabelNumber => ("", ":"),
        Kind::Local => ("%", ""),
        Kind::Global | Kind::GlobalNumber => ("@", ""),
        Kind::MetaName => ("!", ""),
        Kind::Record => ("#", ""),
        Kind::Comdat => ("$", ""),
        Kind::String => ("\"", "\""),
        _ => ("", ""),
    };
    let is_name = matches!(token.kind, Kind::Label | Kind::Local | Kind::Global | Kind::Comdat);
    let is_bare = token.text.starts_with(|first: char| !first.is_ascii_digit()) && token.text.bytes().all(is_name_byte);
    let quote = if is_name && !is_bare { "\"" } else { "" };
    out.extend([before, quote, token.text, quote, after]);
}

impl<'a> Parser<'a> {
    pub(super) fn kind(&self) -> Kind {
        self.lexer.token.kind
    }

    pub(super) fn place(&self) -> Place {
        self.lexer.token.place
    }

    pub(super) fn advance(&mut self) {
        self.lexer.advance();
    }

    /// The token after the current one.
    pub(super) fn peek(&self) -> Token<'a> {
        self.lexer.peek()
    }

    /// The current token if it is a keyword, or else nothing.
    pub(super) fn word(&self) -> &'a str {
        if self.kind() == Kind::Word { self.lexer.token.text } else { "" }
    }

    pub(super) fn at(&self, mark: u8) -> bool {
        self.kind() == Kind::Mark(mark)
    }

    pub(super) fn eat(&mut self, mark: u8) -> bool {
        self.advance_if(self.at(mark))
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.word() == word)
    }

    pub(super) fn advance_if(&mut self, condition: bool) -> bool {
        if condition {
            self.advance();
        }
        condition
    }

    /// Takes a keyword that `lookup` knows.
    pub(super) fn eat_keyword<T>(&mut self, lookup: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        lookup(self.word()).inspect(|_| self.advance())
    }

    pub(super) fn keyword<T>(&mut self, lookup: impl FnOnce(&str) -> Option<T>, what: &str) -> Parsed<T> {
        self.eat_keyword(lookup).map_or_else(|| self.expected(what), Ok)
    }

    #[inline]
    pub(super) fn expect(&mut self, mark: u8) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { self.expected_literally(&char::from(mark)) }
    }

    #[inline]
    pub(super) fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected_literally(&word) }
    }

    #[cold]
    #[inline(never)]
    fn expected_literally(&self, token: &dyn Display) -> Parsed<()> {
        self.expected(&format!("`{token}`"))
    }

    pub(super) fn expect_kind(&mut self, kind: Kind, what: &str) -> Parsed<Token<'a>> {
        let token = self.lexer.token;
        if self.advance_if(token.kind == kind) { Ok(token) } else { self.expected(what) }
    }

    #[cold]
    pub(super) fn expected<T>(&self, what: &str) -> Parsed<T> {
        let mut text = String::new();
        spell(&self.lexer, &mut text);
        let found = match self.kind() {
            Kind::End => "the end of the file".to_owned(),
            Kind::Invalid if text == "\"" => "a string that does not end".to_owned(),
            Kind::String => "a string".to_owned(),
            _ => format!("`{}`", text[..text.floor_char_boundary(60)].escape_debug()),
        };
        error(self.place(), format!("expected {what}, found {found}"))
    }

    /// Parses `item`s with commas between them, and then `close`.
    pub(super) fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(b',') {
                return self.expect(close);
            }
        }
    }

    /// As [`Parser::list`], keeping the items.
    pub(super) fn collect<T>(&mut self, close: u8, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        self.list(close, |this| item(this).map(|item| items.push(item)))?;
        Ok(items)
    }

    pub(super) fn parenthesized<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(b'(')?;
        let result = inner(self)?;
        self.expect(b')')?;
        Ok(result)
    }

    /// Takes a comma, unless attachments follow it.
    pub(super) fn more_operands(&mut self) -> bool {
        self.advance_if(self.at(b',') && !self.lexer.precedes_meta_name())
    }

    pub(super) fn skip_through(&mut self, mark: u8) -> Parsed<()> {
        while !self.at(mark) && self.kind() != Kind::End {
            self.advance();
        }
        self.expect(mark)
    }

    /// Takes the current token, and interns its text.
    pub(super) fn take_symbol(&mut self) -> Symbol {
        let Token { text, is_raw, .. } = self.lexer.token;
        self.advance();
        if is_raw { self.module.cx.symbol_from_bytes(&unescape(text)) } else { self.module.cx.symbol(text) }
    }

    pub(super) fn string(&mut self) -> Parsed<Symbol> {
        if self.kind() == Kind::String { Ok(self.take_symbol()) } else { self.expected("a string") }
    }

    /// Takes the current token, which is a name or a number with its sigil.
    pub(super) fn take_name(&mut self) -> Name {
        let Token { kind, number, .. } = self.lexer.token;
        if self.advance_if(matches!(kind, Kind::LocalNumber | Kind::GlobalNumber | Kind::LabelNumber)) {
            Name::Number(number)
        } else {
            Name::Text(self.take_symbol())
        }
    }

    pub(super) fn show_name(&self, sigil: char, name: Name) -> String {
        match name {
            Name::Text(symbol) => format!("`{sigil}{}`", self.module.cx.text(symbol)),
            Name::Number(number) => format!("`{sigil}{number}`"),
        }
    }

    /// A number that fits `T`.
    pub(super) fn unsigned<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        let Token { kind, text, number, .. } = self.lexer.token;
        let value = match kind {
            Kind::Int => u64::try_from(number).ok(),
            Kind::Number => text.parse().ok(),
            Kind::Word => text.strip_prefix("u0x").and_then(|digits| u64::from_str_radix(digits, 16).ok()),
            _ => None,
        };
        match value.and_then(|value| T::try_from(value).ok()) {
            Some(value) => {
                self.advance();
                Ok(value)
            }
            None => self.expected(&format!("an unsigned number of at most {} bits", 8 * size_of::<T>())),
        }
    }

    /// The number after `align`. Old releases wrote 0 for none.
    pub(super) fn alignment(&mut self) -> Parsed<Option<Align>> {
        let place = self.place();
        let bytes = if self.at(b'(') { self.parenthesized(Self::unsigned::<u64>)? } else { self.unsigned()? };
        match bytes {
            0 => Ok(None),
            bytes if bytes.is_power_of_two() && bytes <= 1 << 32 => Ok(Align::new(bytes)),
            _ => error(place, "an alignment must be a power of two, and at most 2^32"),
        }
    }

    /// Adds the current token to `scratch`, spaced as LLVM spaces it.
    pub(super) fn gather_token(&mut self) {
        let joins = matches!(self.kind(), Kind::Mark(b',' | b'(' | b')' | b'*' | b']' | b'>'));
        let after_comma = self.scratch.ends_with(", ");
        if !(joins || after_comma || self.scratch.is_empty() || self.scratch.ends_with(['(', '[', '<'])) {
            self.scratch.push(' ');
        }
        spell(&self.lexer, &mut self.scratch);
        if self.at(b',') {
            self.scratch.push(' ');
        }
        self.advance();
    }

    /// What stands between `(` and its `)`.
    pub(super) fn bracketed_tokens(&mut self) -> Parsed<Symbol> {
        self.expect(b'(')?;
        self.scratch.clear();
        let mut open = 0usize;
        loop {
            match self.kind() {
                Kind::End | Kind::Invalid => return self.expected("`)`"),
                Kind::Mark(b')') if open == 0 => break,
                Kind::Mark(b')') => open -= 1,
                Kind::Mark(b'(') => open += 1,
                _ => {}
            }
            self.gather_token();
        }
        self.advance();
        Ok(self.module.cx.symbol(&self.scratch))
    }

    /// `keyword(tokens)` as one symbol, after the keyword.
    pub(super) fn keyword_with_tokens(&mut self, keyword: &str) -> Parsed<Symbol> {
        let tokens = self.bracketed_tokens()?;
        let text = format!("{keyword}({})", self.module.cx.text(tokens));
        Ok(self.module.cx.symbol(&text))
    }
}
