//! Splits the text into tokens, one at a time and with no allocation. What is no token becomes [`Kind::Invalid`].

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
    /// Without sigil, quotes or colon. Escapes are not yet decoded.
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
    /// A name or a label, and no keyword.
    Name,
    Keyword,
}

const CLASSES: [Class; 256] = {
    let mut table = [Class::Other; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match byte {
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
    CLASSES[byte as usize] != Class::Other
}

/// The lines of `text` as a [`Place`] counts them: each ends in LF, CRLF or a bare CR.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// How many of the eight `bytes`, from the lowest on, lie between the ASCII characters `first` and `last`.
#[inline(always)]
fn leading(bytes: u64, first: u8, last: u8) -> usize {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    // A byte outside sets its top bit in one of these. What it borrows or carries only spoils the bytes after it.
    let outside = bytes | bytes.wrapping_sub(each(first)) | bytes.wrapping_add(each(0x7f - last));
    (outside & each(0x80)).trailing_zeros() as usize / 8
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

    /// Moves on to the next token. Each kind is read by a function that is kept out of line, so that this one saves no
    /// registers and only jumps.
    pub(super) fn advance(&mut self) {
        // Most tokens follow one space or none.
        self.at += usize::from(self.touches(b' '));
        match self.byte(self.at) {
            ..=b' ' | b';' | b'/' => self.advance_past_blanks(),
            first => self.read(first),
        }
    }

    #[inline(never)]
    fn advance_past_blanks(&mut self) {
        let first = match self.text.as_bytes().get(self.at..) {
            // From one instruction to the next, as LLVM prints them.
            Some(&[b'\n', b' ', b' ', first @ (b'%' | b'a'..=b'z'), ..]) => {
                self.line += 1;
                self.line_start = self.at + 1;
                self.at += 3;
                first
            }
            _ => self.skip_blanks(),
        };
        self.read(first);
    }

    #[inline(always)]
    fn read(&mut self, first: u8) {
        let start = self.at;
        self.token.place = Place { line: self.line, column: (start - self.line_start + 1) as u32 };
        match first {
            b',' | b'=' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b'*' | b'|' | b':' | b'^' => {
                self.token.kind = Kind::Mark(first);
                self.at += 1;
            }
            b'%' => self.name(Kind::Local, Kind::LocalNumber),
            b'@' => self.name(Kind::Global, Kind::GlobalNumber),
            b'#' => self.name(Kind::Record, Kind::Group),
            b'!' => self.metadata(),
            b'"' => self.string_or_label(),
            b'0'..=b'9' => self.digits_or_word(first, start, Kind::Int),
            b'i' if self.byte(start + 1).is_ascii_digit() => self.digits_or_word(first, start + 1, Kind::IntType),
            b'a'..=b'z' => self.word(first),
            _ => self.rare_token(first),
        }
    }

    #[inline(never)]
    fn rare_token(&mut self, first: u8) {
        let start = self.at;
        match first {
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
            self.at = self.run_end(self.at, |byte| byte == b' ');
            match self.byte(self.at) {
                b'\t' => self.at += 1,
                0 if self.at < self.text.len() => self.at += 1,
                b'\r' if self.byte(self.at + 1) == b'\n' => self.at += 1,
                b'\n' | b'\r' => {
                    self.at += 1;
                    self.line += 1;
                    self.line_start = self.at;
                }
                b';' => self.at = self.run_end(self.at, |byte| !matches!(byte, b'\n' | b'\r')),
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

    /// The eight bytes from `at`, the first in the low bits, or zeros near the end of the text.
    #[inline(always)]
    fn eight(&self, at: usize) -> u64 {
        self.text.as_bytes().get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&bytes| u64::from_le_bytes(bytes))
    }

    /// Passes up to eight small letters with no branch, since no predictor knows where a word ends.
    fn letters_end(&self, at: usize) -> usize {
        at + leading(self.eight(at), b'a', b'z')
    }

    fn name_end(&self, at: usize) -> usize {
        self.run_end(at, is_name_byte)
    }

    fn digits_end(&self, at: usize) -> usize {
        self.run_end(at, |byte| byte.is_ascii_digit())
    }

    #[inline(always)]
    fn take(&mut self, kind: Kind, start: usize, end: usize) {
        (self.token.kind, self.token.is_raw) = (kind, false);
        self.token.text = &self.text[start..end];
        self.at = end;
    }

    /// Takes a token that ends with the run of digits at `digits`. It is `too_long` where they may not fit its number.
    #[inline(always)]
    fn take_digits(&mut self, start: usize, digits: usize, kind: Kind, too_long: Kind) {
        let bytes = self.eight(digits);
        if let count @ 1..=4 = leading(bytes, b'0', b'9') {
            // With zeros before them they are four digits, which are joined two by two.
            let four = (bytes as u32 & 0x0f0f_0f0f) << (32 - 8 * count);
            let pairs = (four * 10 + (four >> 8)) & 0x00ff_00ff;
            self.token.number = (pairs % (1 << 16) * 100 + (pairs >> 16)).into();
            return self.take(kind, start, digits + count);
        }
        let mut end = digits;
        let mut number = 0i64;
        while let Some(&digit @ b'0'..=b'9') = self.text.as_bytes().get(end) {
            number = number.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            end += 1;
        }
        self.token.number = number;
        self.take(if end - digits <= MOST_DIGITS { kind } else { too_long }, start, end);
    }

    #[inline(never)]
    fn name(&mut self, named: Kind, numbered: Kind) {
        let start = self.at + 1;
        match self.byte(start) {
            b'"' => self.quoted(named, start),
            b'0'..=b'9' => self.take_digits(start, start, numbered, Kind::Invalid),
            byte if is_name_byte(byte) => self.take(named, start, self.name_end(start)),
            _ => self.take(Kind::Invalid, self.at, start),
        }
    }

    #[inline(never)]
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

    #[inline(never)]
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

    #[inline(never)]
    fn string_or_label(&mut self) {
        self.quoted(Kind::String, self.at);
        if self.token.kind == Kind::String && self.touches(b':') {
            self.token.kind = Kind::Label;
            self.at += 1;
        }
    }

    /// Takes the commonest numbers and integer types, whose run of `digits` plainly ends the token, in one pass.
    #[inline(never)]
    fn digits_or_word(&mut self, first: u8, digits: usize, kind: Kind) {
        let start = self.at;
        self.take_digits(start, digits, kind, Kind::Invalid);
        if self.token.kind != kind || !matches!(self.byte(self.at), b' ' | b',' | b'\n' | b')') {
            self.at = start;
            self.word(first);
        }
    }

    /// A label takes every byte of a name. Any other token ends as soon as it can, so `[4x i32]` and `i32-1` are read.
    #[inline(never)]
    fn word(&mut self, first: u8) {
        let start = self.at;
        let keyword_end = self.run_end(self.letters_end(start + 1), |byte| CLASSES[byte as usize] == Class::Keyword);
        if !matches!(self.byte(keyword_end), b' ' | b',') && self.label(keyword_end) {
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
    #[inline(never)]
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

    #[inline(never)]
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
    #[inline(never)]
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
