//! Splits the text into tokens, one at a time and with no allocation. What is no token becomes [`Kind::Invalid`].

mod printed;

use crate::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    End,
    Invalid,
    Word,
    /// `name:` or `"name":`
    Label,
    /// `12:`
    LabelNumber,
    /// `i32`
    IntType,
    Local,
    LocalNumber,
    Global,
    GlobalNumber,
    /// `$name`
    Comdat,
    /// `!name`
    MetaName,
    /// `!12`
    MetaNumber,
    /// `#12`
    Group,
    /// `#dbg_value`
    Record,
    String,
    /// A decimal integer of up to 18 digits, with its value in [`Token::number`].
    Int,
    /// Any other number.
    Number,
    Ellipsis,
    Mark(u8),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    /// Without sigil, quotes or colon. Escapes are not yet decoded. A mark, or what has a `number`, may have none.
    pub(super) text: &'a str,
    pub(super) number: i64,
    /// Whether the text may hold escapes, or bytes that are not ASCII.
    pub(super) is_raw: bool,
    pub(super) place: Place,
}

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    line: u32,
    line_start: usize,
    pub(super) token: Token<'a>,
}

/// The longest kind of token that a byte may stand in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Other,
    /// A token by itself.
    Mark,
    /// A name or a label, and no keyword.
    Name,
    Keyword,
}

const CLASSES: [Class; 256] = {
    let mut table = [Class::Other; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            b',' | b'=' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'*' | b'|' | b':' | b'^' => {
                Class::Mark
            }
            b'-' | b'$' | b'.' => Class::Name,
            _ if byte.is_ascii_alphanumeric() || byte == b'_' => Class::Keyword,
            _ => Class::Other,
        };
        byte += 1;
    }
    table
};

/// Whether `byte` may stand in a name that has no quotes.
pub(crate) fn is_name_byte(byte: u8) -> bool {
    matches!(CLASSES[byte as usize], Class::Name | Class::Keyword)
}

fn is_mark(byte: u8) -> bool {
    CLASSES[byte as usize] == Class::Mark
}

/// The lines of `text` as a [`Place`] counts them: each ends in LF, CRLF or a bare CR.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// How many decimal digits always fit in [`Token::number`].
const MOST_DIGITS: usize = 18;

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let token = Token { kind: Kind::End, text: "", number: 0, is_raw: false, place: Place::default() };
        let mut lexer = Lexer { text, at: 0, line: 1, line_start: 0, token };
        lexer.advance();
        lexer
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn token_start(&self) -> usize {
        self.line_start + self.token.place.column as usize - 1
    }

    /// All of the current token, which is on one line.
    pub(super) fn spelling(&self) -> &'a str {
        self.text.get(self.token_start()..self.at).unwrap_or_default()
    }

    /// Whether `byte` comes straight after the current token.
    pub(super) fn touches(&self, byte: u8) -> bool {
        self.text.as_bytes().get(self.at) == Some(&byte)
    }

    /// The token after the current one.
    pub(super) fn peek(mut self) -> Token<'a> {
        self.advance();
        self.token
    }

    /// Whether the token after the current one is a `!name`. As LLVM prints it, its first bytes tell.
    pub(super) fn precedes_meta_name(&self) -> bool {
        match self.text.as_bytes().get(self.at..) {
            Some([b' ', b'a'..=b'z' | b'[', ..]) => false,
            Some([b' ', b'!', b'a'..=b'z', ..]) => true,
            _ => self.peek().kind == Kind::MetaName,
        }
    }

    /// Moves on to the next token.
    pub(super) fn advance(&mut self) {
        if self.take_as_printed().is_none() {
            self.take_any();
        }
    }

    fn mark_place(&mut self) {
        self.token.place = Place { line: self.line, column: (self.at - self.line_start + 1) as u32 };
    }

    #[inline(never)]
    fn take_any(&mut self) {
        let first = self.skip_blanks();
        let start = self.at;
        self.mark_place();
        match first {
            _ if is_mark(first) => self.take(Kind::Mark(first), start, start + 1),
            b'%' => self.name(Kind::Local, Kind::LocalNumber),
            b'@' => self.name(Kind::Global, Kind::GlobalNumber),
            b'#' => self.name(Kind::Record, Kind::Group),
            b'!' => self.metadata(),
            b'"' => self.string_or_label(),
            b'$' if self.byte(self.name_end(start)) != b':' => self.name(Kind::Comdat, Kind::Invalid),
            b'+' => self.number(start),
            _ if is_name_byte(first) => self.word(first),
            _ if start == self.text.len() => self.token.kind = Kind::End,
            _ => self.take(Kind::Invalid, start, self.text.ceil_char_boundary(start + 1)),
        }
    }

    /// Moves from a `{` past the next `}` that starts a line, unless another function starts before that.
    pub(super) fn skip_printed_body(&mut self) -> bool {
        let rest = &self.text.as_bytes()[self.at..];
        let starts_line = |&at: &usize| matches!(rest[..at].last(), Some(b'\n' | b'\r'));
        let holds_function =
            |end: usize| memchr::memmem::find_iter(&rest[..end], b"define ").any(|at| starts_line(&at));
        let Some(end) = memchr::memchr_iter(b'}', rest).find(starts_line).filter(|&end| !holds_function(end)) else {
            return false;
        };
        self.jump(self.at + end + 1);
        self.advance();
        true
    }

    fn skip_blanks(&mut self) -> u8 {
        loop {
            match self.byte(self.at) {
                b' ' | b'\t' => self.at = self.skim(self.at + 1, b' '..=b' '),
                0 if self.at < self.text.len() => self.at += 1,
                b'\r' if self.byte(self.at + 1) == b'\n' => self.at += 1,
                b'\n' | b'\r' => {
                    self.at += 1;
                    self.line += 1;
                    self.line_start = self.at;
                }
                b';' => self.at = self.run_end(self.skim(self.at, b' '..=b'~'), |byte| !matches!(byte, b'\n' | b'\r')),
                b'/' if self.byte(self.at + 1) == b'*' => match self.text[self.at + 2..].find("*/") {
                    Some(length) => self.jump(self.at + length + 4),
                    None => return b'/',
                },
                byte => return byte,
            }
        }
    }

    /// Moves to `end`, counting the lines on the way.
    fn jump(&mut self, end: usize) {
        let passed = &self.text.as_bytes()[self.at..end];
        for at in memchr::memchr2_iter(b'\n', b'\r', passed).map(|offset| self.at + offset) {
            if self.byte(at) == b'\n' || self.byte(at + 1) != b'\n' {
                self.line += 1;
                self.line_start = at + 1;
            }
        }
        self.at = end;
    }

    fn run_end(&self, mut at: usize, belongs: impl Fn(u8) -> bool) -> usize {
        let bytes = self.text.as_bytes();
        while at < bytes.len() && belongs(bytes[at]) {
            at += 1;
        }
        at
    }

    fn name_end(&self, at: usize) -> usize {
        self.run_end(at, is_name_byte)
    }

    fn digits_end(&self, at: usize) -> usize {
        self.run_end(at, |byte| byte.is_ascii_digit())
    }

    fn take(&mut self, kind: Kind, start: usize, end: usize) {
        (self.token.kind, self.token.is_raw) = (kind, false);
        self.token.text = &self.text[start..end];
        self.at = end;
    }

    /// Takes a token that ends with the run of digits at `digits`. It is `too_long` where they may not fit its number.
    fn take_digits(&mut self, start: usize, digits: usize, kind: Kind, too_long: Kind) {
        let mut end = digits;
        let mut number = 0i64;
        while let Some(&digit @ b'0'..=b'9') = self.text.as_bytes().get(end) {
            number = number.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            end += 1;
        }
        self.token.number = number;
        self.take(if end - digits <= MOST_DIGITS { kind } else { too_long }, start, end);
    }

    fn name(&mut self, named: Kind, numbered: Kind) {
        let start = self.at + 1;
        match self.byte(start) {
            b'"' => self.quoted(named, start),
            b'0'..=b'9' => self.take_digits(start, start, numbered, Kind::Invalid),
            byte if is_name_byte(byte) => self.take(named, start, self.name_end(start)),
            _ => self.take(Kind::Invalid, self.at, start),
        }
    }

    fn metadata(&mut self) {
        let start = self.at + 1;
        // To LLVM, the `!` and the number are two tokens.
        let number = self.run_end(start, |byte| matches!(byte, b' ' | b'\t'));
        if self.byte(number).is_ascii_digit() {
            self.at = number - 1;
            return self.name(Kind::Invalid, Kind::MetaNumber);
        }
        let plain_end = self.name_end(start);
        let mut end = plain_end;
        while self.byte(end) == b'\\' {
            end = self.name_end(end + 1);
        }
        self.take(if end == start { Kind::Mark(b'!') } else { Kind::MetaName }, start, end);
        self.token.is_raw = end != plain_end;
    }

    fn quoted(&mut self, kind: Kind, quote: usize) {
        let plain_end = self.run_end(quote + 1, |byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\'));
        let end = self.run_end(plain_end, |byte| byte != b'"');
        if end == self.text.len() {
            return self.take(Kind::Invalid, quote, quote + 1);
        }
        (self.token.kind, self.token.text) = (kind, &self.text[quote + 1..end]);
        self.token.is_raw = end != plain_end;
        // The first call of `memchr` asks what the processor has, which takes long in a virtual machine.
        let has_lines = self.token.is_raw && self.token.text.contains(['\n', '\r']);
        if has_lines { self.jump(end + 1) } else { self.at = end + 1 }
    }

    fn string_or_label(&mut self) {
        self.quoted(Kind::String, self.at);
        if self.token.kind == Kind::String && self.touches(b':') {
            self.token.kind = Kind::Label;
            self.at += 1;
        }
    }

    /// A label takes every byte of a name. Any other token ends as soon as it can, so `[4x i32]` and `i32-1` are read.
    fn word(&mut self, first: u8) {
        let start = self.at;
        let keyword_end = self.run_end(start + 1, |byte| CLASSES[byte as usize] == Class::Keyword);
        if self.label(keyword_end) {
            return;
        }
        match first {
            b'i' if self.byte(start + 1).is_ascii_digit() => {
                self.take_digits(start, start + 1, Kind::IntType, Kind::Word)
            }
            b'0'..=b'9' | b'-' => self.number(start),
            b'.' if self.text[start..].starts_with("...") => self.take(Kind::Ellipsis, start, start + 3),
            _ => self.take(Kind::Word, start, keyword_end),
        }
    }

    /// Takes a label, if the name that has been read up to `read` goes on to a colon.
    fn label(&mut self, read: usize) -> bool {
        let start = self.at;
        let end = self.name_end(read);
        if self.byte(end) != b':' {
            return false;
        }
        if self.digits_end(start) == end {
            self.take_digits(start, start, Kind::LabelNumber, Kind::Label);
        } else {
            self.take(Kind::Label, start, end);
        }
        self.at += 1;
        true
    }

    fn number(&mut self, start: usize) {
        let first = self.byte(start);
        let digits = start + usize::from(matches!(first, b'-' | b'+'));
        self.take_digits(start, digits, if first == b'+' { Kind::Number } else { Kind::Int }, Kind::Number);
        let end = self.at;
        let is_hexadecimal = self.byte(end) == b'x' && &self.text[digits..end] == "0";
        if digits == end || is_hexadecimal || self.byte(end) == b'.' {
            self.float(start, end);
        } else if first == b'-' {
            self.token.number = self.token.number.wrapping_neg();
        }
    }

    /// A float whose sign and first digits end at `end`: `1.5e+3`, `0xH3C00`, `0x1.8p+1` or `-inf`.
    fn float(&mut self, start: usize, mut end: usize) {
        if self.byte(end) == b'.' {
            end = self.digits_end(end + 1);
            let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
            if matches!(self.byte(end), b'e' | b'E') && self.byte(exponent).is_ascii_digit() {
                end = self.digits_end(exponent);
            }
        } else {
            end = self.name_end(end);
            if self.byte(end) == b'+' {
                end = self.name_end(end + 1);
            }
        }
        self.take(Kind::Number, start, end);
    }
}

/// The bytes of a string or name. A backslash starts `\\` or two hex digits, or else stands for itself.
pub(super) fn unescape(text: &str) -> Vec<u8> {
    let hex = |digit: u8| char::from(digit).to_digit(16).map(|value| value as u8);
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let Some(&first) = rest.first() {
        let (byte, length) = match *rest {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => hex(high).zip(hex(low)).map_or((first, 1), |(high, low)| (high << 4 | low, 3)),
            [b'\r', b'\n', ..] => (b'\n', 2),
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}
