//! A short cut for the commonest tokens, spaced as LLVM prints them. It reads eight bytes at a time, since no predictor
//! knows where a word ends. What it does not take is left to the general rules, which would give the same tokens.

use std::ops::RangeInclusive;

use super::{Kind, Lexer, is_mark};

/// The most blanks that are passed, and the bytes of a token that are looked at after them.
const BLANKS: usize = 3;
const TOKEN: usize = 17;

/// How far [`Lexer::through_callee`] looks, which keeps a long line of calls linear.
const LONGEST_HEAD: usize = 256;

/// The first eight of `bytes`, the first in the low bits.
#[inline(always)]
fn eight(bytes: &[u8]) -> Option<u64> {
    bytes.first_chunk().copied().map(u64::from_le_bytes)
}

/// How many of the eight `bytes`, from the lowest on, lie in a `range` of ASCII characters.
#[inline(always)]
fn leading(bytes: u64, range: RangeInclusive<u8>) -> usize {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    // A byte outside sets its top bit in one of these. What it borrows or carries only spoils the bytes after it.
    let outside = bytes | bytes.wrapping_sub(each(*range.start())) | bytes.wrapping_add(each(0x7f - range.end()));
    (outside & each(0x80)).trailing_zeros() as usize / 8
}

/// Where `wanted` first is in `bytes`, if only printable ASCII comes before it. The last few bytes are not looked at.
fn position_in_line(bytes: &[u8], wanted: u8) -> Option<usize> {
    let mut at = 0;
    loop {
        let next = eight(bytes.get(at..)?)?;
        let others = leading(next ^ u64::from_le_bytes([wanted; 8]), 1..=0x7f);
        let count = others.min(leading(next, b' '..=b'~'));
        at += count;
        if count < 8 {
            return (bytes[at] == wanted).then_some(at);
        }
    }
}

/// The length and the value of a number of up to four digits at the start of `bytes`.
#[inline(always)]
fn short_number(bytes: &[u8]) -> Option<(usize, i64)> {
    let bytes = eight(bytes)?;
    let count @ 1..=4 = leading(bytes, b'0'..=b'9') else { return None };
    // With zeros before them they are four digits, which are joined two by two.
    let four = (bytes as u32 & 0x0f0f_0f0f) << (32 - 8 * count);
    let pairs = (four * 10 + (four >> 8)) & 0x00ff_00ff;
    Some((count, (pairs % (1 << 16) * 100 + (pairs >> 16)).into()))
}

/// Whether no word or number goes on with `byte`, nor becomes a label by it.
#[inline(always)]
fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b',' | b'\n' | b'(' | b')')
}

impl<'a> Lexer<'a> {
    /// Takes the next token, or at most some blanks before it.
    #[inline(always)]
    pub(super) fn take_as_printed(&mut self) -> Option<()> {
        let window = self.text.as_bytes().get(self.at..)?.first_chunk::<{ BLANKS + TOKEN }>()?;
        let blanks = if window.starts_with(b"\n  ") {
            self.line += 1;
            self.line_start = self.at + 1;
            BLANKS
        } else {
            usize::from(window[0] == b' ')
        };
        self.at += blanks;
        self.mark_place();
        let token = window[blanks..].first_chunk::<TOKEN>()?;
        match token {
            &[mark, ..] if is_mark(mark) => self.pass(Kind::Mark(mark), 1),
            [b'%', ..] => self.take_number(Kind::LocalNumber, token, 1),
            [b'i', b'0'..=b'9', ..] => self.take_number(Kind::IntType, token, 1),
            [b'a'..=b'z', ..] => self.take_letters(token),
            [b'!', ..] => self.take_number(Kind::MetaNumber, token, 1),
            [b'#', ..] => self.take_number(Kind::Group, token, 1),
            _ => self.take_number(Kind::Int, token, 0),
        }
    }

    #[inline(always)]
    fn take_letters(&mut self, token: &[u8; TOKEN]) -> Option<()> {
        let mut length = leading(eight(token)?, b'a'..=b'z');
        if length == 8 {
            length += leading(eight(&token[8..])?, b'a'..=b'z');
        }
        if !ends_word(token[length]) {
            return None;
        }
        self.token.text = self.text.get(self.at..)?.get(..length)?;
        self.token.is_raw = false;
        self.pass(Kind::Word, length)
    }

    /// Takes a number, and the `before` bytes that stand before it.
    #[inline(always)]
    fn take_number(&mut self, kind: Kind, token: &[u8; TOKEN], before: usize) -> Option<()> {
        let digits;
        (digits, self.token.number) = short_number(&token[before..])?;
        if !matches!(kind, Kind::Int | Kind::IntType) || ends_word(token[before + digits]) {
            return self.pass(kind, before + digits);
        }
        None
    }

    #[inline(always)]
    fn pass(&mut self, kind: Kind, length: usize) -> Option<()> {
        self.token.kind = kind;
        self.at += length;
        Some(())
    }

    /// The text from the current token up to the `(` after the next `@`, and where in it that `@` is.
    pub(in crate::parse) fn through_callee(&self) -> Option<(&'a str, usize)> {
        let rest = self.text.get(self.token_start()..).filter(|_| self.token.place.line == self.line)?;
        let near = &rest.as_bytes()[..rest.len().min(LONGEST_HEAD)];
        let sigil = position_in_line(near, b'@')?;
        Some((rest.get(..sigil + position_in_line(&near[sigil..], b'(')?)?, sigil))
    }

    /// Moves past `text`, which starts with the current token and is on one line.
    pub(in crate::parse) fn skip(&mut self, text: &str) {
        self.at = self.token_start() + text.len();
        self.advance();
    }

    /// The end of the run of bytes in `range` from `at`. In the last eight bytes of the text, it may stop early.
    #[inline(always)]
    pub(super) fn skim(&self, mut at: usize, range: RangeInclusive<u8>) -> usize {
        while let Some(bytes) = self.text.as_bytes().get(at..).and_then(eight) {
            let count = leading(bytes, range.clone());
            at += count;
            if count < 8 {
                break;
            }
        }
        at
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::seq::IndexedRandom;

    use super::*;

    /// All that the parser may ask of the current token.
    fn facts<'a>(lexer: &Lexer<'a>) -> impl PartialEq + std::fmt::Debug + use<'a> {
        let token = lexer.token;
        let has_number =
            matches!(token.kind, Kind::Int | Kind::IntType | Kind::LocalNumber | Kind::MetaNumber | Kind::Group);
        let has_text = !has_number && !matches!(token.kind, Kind::Mark(_) | Kind::End);
        (
            token.kind,
            token.place,
            lexer.at,
            has_number.then_some(token.number),
            has_text.then_some((token.text, token.is_raw)),
        )
    }

    #[test]
    fn the_short_cut_gives_the_tokens_of_the_general_rules() {
        const PIECES: [&str; 32] = [
            " ",
            " ",
            " ",
            "\n  ",
            "\n",
            "\r\n",
            "\t",
            ",",
            "(",
            ")",
            ":",
            "%",
            "!",
            "#",
            "@",
            "-",
            ".",
            "_",
            "\"",
            ";",
            "é",
            "i",
            "x",
            "0",
            "7",
            "32",
            "1234",
            "add",
            "inbounds",
            "getelementptr",
            "Z",
            "$",
        ];
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        let mut short_cuts = 0;
        for _ in 0..2000 {
            let text: String = (0..40).filter_map(|_| PIECES.choose(&mut random).copied()).collect();
            let mut lexer = Lexer::new(&text);
            while lexer.token.kind != Kind::End {
                short_cuts += usize::from({ lexer }.take_as_printed().is_some());
                let mut general = lexer;
                general.take_any();
                lexer.advance();
                assert_eq!(facts(&lexer), facts(&general), "{text:?}");
            }
        }
        assert!(short_cuts > 2000, "the short cut was taken only {short_cuts} times");
    }
}
