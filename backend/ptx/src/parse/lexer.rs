//! Splits PTX into tokens (chapter 4 of the PTX ISA), one at a time. Comments and white space are dropped.

use super::ParseError;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// An identifier with all that is joined to it by dots: `%tid.x`, `ld.shared::cta.u32`.
    Word(&'a str),
    /// `.reg`, without the dot.
    Dotted(&'a str),
    Int {
        value: u64,
        unsigned: bool,
    },
    F32(u32),
    F64(u64),
    /// The text between the quotes, with its escapes.
    String(&'a str),
    Punct(&'a str),
    End,
}

/// A token and where it stands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placed<'a> {
    pub(super) token: Token<'a>,
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) line: u32,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    pub(super) text: &'a str,
    at: usize,
    line: u32,
    line_end: char,
}

/// ptxas ends a line only at LF. A text that has none was saved with bare carriage returns.
pub(super) fn line_end(text: &str) -> char {
    if text.contains('\n') { '\n' } else { '\r' }
}

fn continues_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            text,
            at: if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 },
            line: 1,
            line_end: line_end(text),
        }
    }

    pub(super) fn next(&mut self) -> Result<Placed<'a>, ParseError> {
        self.skip_blanks()?;
        let start = self.at;
        let line = self.line;
        let token = match self.byte(0) {
            0 if start == self.text.len() => Token::End,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => self.word(),
            b'%' if continues_word(self.byte(1)) => self.word(),
            b'0'..=b'9' => self.number()?,
            b'.' if self.byte(1).is_ascii_digit() => self.number()?,
            b'.' if continues_word(self.byte(1)) => self.dotted(),
            b'"' => self.string()?,
            _ => self.punct()?,
        };
        Ok(Placed { token, start, end: self.at, line })
    }

    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|&&byte| wanted(byte)).count();
    }

    fn skip_line(&mut self) {
        self.at += self.text[self.at..].find(self.line_end).unwrap_or(self.text.len() - self.at);
    }

    fn skip_blanks(&mut self) -> Result<(), ParseError> {
        loop {
            match self.byte(0) {
                byte if char::from(byte) == self.line_end => {
                    self.at += 1;
                    self.line = self.line.saturating_add(1);
                }
                b' ' | b'\t' | b'\r' | 0x0b | 0x0c => self.at += 1,
                b'/' if self.byte(1) == b'/' => self.skip_line(),
                b'/' if self.byte(1) == b'*' => self.skip_block_comment()?,
                // Debug data of PTX 1 and 2.
                b'@' if self.text[self.at..].starts_with("@@DWARF") => self.skip_line(),
                // libNVVM counts the zero that ends its text as part of it.
                0 if self.at + 1 == self.text.len() => self.at += 1,
                _ => return Ok(()),
            }
        }
    }

    fn skip_block_comment(&mut self) -> Result<(), ParseError> {
        let rest = &self.text[self.at + 2..];
        let length = rest.find("*/").ok_or_else(|| self.error(self.at, "this comment has no end"))?;
        self.line = self.line.saturating_add(rest[..length].matches(self.line_end).count() as u32);
        self.at += length + 4;
        Ok(())
    }

    fn word(&mut self) -> Token<'a> {
        let start = self.at;
        self.at += 1;
        loop {
            self.skip_while(continues_word);
            match self.byte(0) {
                b'.' if continues_word(self.byte(1)) => self.at += 1,
                b':' if self.byte(1) == b':' => self.at += 2,
                // The ratio in `spcompress.sp::2:4`.
                b':' if self.byte(1).is_ascii_digit() && self.text[start..self.at].contains("::") => self.at += 1,
                _ => return Token::Word(&self.text[start..self.at]),
            }
        }
    }

    fn dotted(&mut self) -> Token<'a> {
        self.at += 1;
        let start = self.at;
        self.skip_while(continues_word);
        while self.byte(0) == b':' && self.byte(1) == b':' {
            self.at += 2;
            self.skip_while(continues_word);
        }
        Token::Dotted(&self.text[start..self.at])
    }

    fn number(&mut self) -> Result<Token<'a>, ParseError> {
        let start = self.at;
        let prefixed = self.byte(0) == b'0' && b"xXfFdDbB".contains(&self.byte(1));
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || (byte == b'.' && !prefixed));
        if !prefixed && self.text[..self.at].ends_with(['e', 'E']) && matches!(self.byte(0), b'+' | b'-') {
            self.at += 1;
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        let text = &self.text[start..self.at];
        number_token(text).ok_or_else(|| self.error(start, format!("`{text}` is not a number that PTX can hold")))
    }

    fn string(&mut self) -> Result<Token<'a>, ParseError> {
        let start = self.at;
        self.at += 1;
        loop {
            match self.byte(0) {
                b'"' => break,
                b'\n' | 0 => return Err(self.error(start, "this string has no end")),
                b'\\' if matches!(self.byte(1), b'"' | b'\\') => self.at += 2,
                _ => self.at += 1,
            }
        }
        self.at += 1;
        Ok(Token::String(&self.text[start + 1..self.at - 1]))
    }

    fn punct(&mut self) -> Result<Token<'a>, ParseError> {
        let start = self.at;
        self.at += match [self.byte(0), self.byte(1)] {
            [b'<', b'<'] | [b'>', b'>'] | [b'&', b'&'] | [b'|', b'|'] | [b'<' | b'>' | b'=' | b'!', b'='] => 2,
            [byte, _] if b",;:[]{}()<>@!+-*/%&|^~?=".contains(&byte) => 1,
            [b'#', _] => return Err(self.error(start, "PTX with `#` lines must go through the C preprocessor first")),
            _ => {
                let found = self.text[start..].chars().next().unwrap_or_default();
                return Err(self.error(start, format!("unexpected character {found:?}")));
            }
        };
        Ok(Token::Punct(&self.text[start..self.at]))
    }

    fn error(&self, offset: usize, message: impl Into<String>) -> ParseError {
        ParseError::at(self.text, offset, message.into())
    }
}

fn number_token(text: &str) -> Option<Token<'_>> {
    let (digits, unsigned) = text.strip_suffix('U').map_or((text, false), |digits| (digits, true));
    let int = |digits, radix| {
        let value = u64::from_str_radix(digits, radix).ok()?;
        Some(Token::Int { value, unsigned: unsigned || value > i64::MAX as u64 })
    };
    match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => int(&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => int(&digits[2..], 2),
        [b'0', b'f' | b'F', bits @ ..] if bits.len() == 8 => u32::from_str_radix(&text[2..], 16).ok().map(Token::F32),
        [b'0', b'd' | b'D', bits @ ..] if bits.len() == 16 => u64::from_str_radix(&text[2..], 16).ok().map(Token::F64),
        bytes if !bytes.iter().all(u8::is_ascii_digit) => {
            text.parse().ok().map(|value: f64| Token::F64(value.to_bits()))
        }
        [b'0', _, ..] => int(digits, 8),
        _ => int(digits, 10),
    }
}

/// The text that a string token stands for.
pub(super) fn unescape(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let (byte, tail) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', tail @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), tail)
            }
            [b'\\', byte @ (b'\\' | b'"'), tail @ ..] | [byte, tail @ ..] => (*byte, tail),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = tail;
    }
}
