//! Values that go through a thread's own memory, and come back at another width or changed by an atomic operation.

use std::fmt;

use super::{Builder, Reg};
use crate::forms::{Ty, WORD, spell};
use crate::frame::{ARRAY_BYTES, ROW_WORDS, TABLE_BYTES};

const ADDRESS: Ty = Ty::Int(64);

impl Builder<'_> {
    pub(super) fn memory(&mut self) {
        match self.dice.below(9) {
            0 => self.load(".const", "table", TABLE_BYTES),
            1 => {
                let space = spell(".global{,.nc,.cg}", self.dice);
                self.load(&space, "%in", 4 * ROW_WORDS);
            }
            2 => {
                let table = self.define("mov.u64", ADDRESS, "table");
                self.load_at_value(".const", table, TABLE_BYTES);
            }
            3..5 => self.array(),
            _ => self.round_trip(),
        }
    }

    /// The address of the eight bytes of shared memory that belong to `lane`.
    pub(super) fn cell(&mut self, lane: impl fmt::Display) -> Reg {
        let tile = self.define("mov.u32", WORD, "tile");
        self.define("mad.lo.u32", WORD, format_args!("{lane}, 8, {tile}"))
    }

    /// Loads some of the `size` bytes at `base`. A narrow load extends to a word.
    fn load(&mut self, space: &str, base: &str, size: u64) {
        let bytes = self.dice.pick(&[1, 2, 2, 4, 8]).min(size);
        let offset = bytes * self.dice.below(size / bytes);
        let sign = self.dice.pick(&['s', 'u']);
        let ty = if bytes == 8 { Ty::Int(64) } else { WORD };
        if 2 * bytes <= size && self.dice.percent(20) {
            let [low, high] = [self.fresh(ty), self.fresh(ty)];
            let offset = offset - offset % (2 * bytes);
            self.emit(format_args!("ld{space}.v2.{sign}{} {{{low}, {high}}}, [{base}+{offset}]", 8 * bytes));
            return self.pool.extend(self.dice.pick(&[[low, high], [high, low]]));
        }
        let result = self.define(&format!("ld{space}.{sign}{}", 8 * bytes), ty, format_args!("[{base}+{offset}]"));
        self.pool.push(result);
    }

    /// The address of the word, among the `size` bytes at `base`, that some value picks.
    fn word_at_value(&mut self, base: Reg, size: u64) -> Reg {
        let value = self.register(WORD);
        let index = self.define("and.b32", WORD, format_args!("{value}, {}", size / 4 - 1));
        self.define("mad.wide.u32", ADDRESS, format_args!("{index}, 4, {base}"))
    }

    fn load_at_value(&mut self, space: &str, base: Reg, size: u64) {
        let word = self.word_at_value(base, size);
        self.load(space, &word.to_string(), 4);
    }

    /// Fills a few words of the stack. ptxas keeps them in registers unless a value picks among them.
    fn array(&mut self) {
        let newest = self.resize(self.newest(), 32);
        let is_dynamic = self.depth == 0 && self.dice.percent(20);
        let local = match is_dynamic {
            true => self.define("alloca.u64", ADDRESS, format_args!("{ARRAY_BYTES}, 16")),
            false => self.define("mov.u64", ADDRESS, "stack"),
        };
        let is_generic = self.dice.percent(25);
        let (space, base) =
            if is_generic { ("", self.define("cvta.local.u64", ADDRESS, local)) } else { (".local", local) };
        let mut words = [(); 4].map(|()| self.register(WORD));
        words[self.dice.below(4) as usize] = newest;
        let [a, b, c, d] = words;
        if self.dice.percent(40) {
            self.emit(format_args!("st{space}.v4.b32 [{base}], {{{a}, {b}, {c}, {d}}}"));
        } else {
            for (offset, word) in (0..).step_by(4).zip(words) {
                self.emit(format_args!("st{space}.b32 [{base}+{offset}], {word}"));
            }
        }
        if self.dice.percent(40) {
            let word = self.word_at_value(base, ARRAY_BYTES);
            let value = self.register(WORD);
            let bits = self.dice.pick(&[8, 16, 32]);
            self.emit(format_args!("st{space}.b{bits} [{word}], {value}"));
        }
        match self.dice.percent(40) {
            true => self.load_at_value(space, base, ARRAY_BYTES),
            false => self.load(space, &base.to_string(), ARRAY_BYTES),
        }
    }

    fn round_trip(&mut self) {
        let value = self.as_number(self.newest());
        let space = self.dice.pick(&[".local", ".shared", ".global"]);
        let base = match space {
            ".local" => "stack".to_owned(),
            ".global" => "%out".to_owned(),
            _ => self.cell("%lane").to_string(),
        };
        let bits = value.bits();
        self.emit(format_args!("st{space}.b{bits} [{base}], {value}"));
        if bits >= 32 && space != ".local" && self.dice.percent(40) {
            self.atomic(space, &base, bits);
        } else if self.dice.percent(50) {
            let narrow = self.dice.pick(&[8, 16]);
            let offset = u64::from(narrow / 8) * self.dice.below((bits / narrow).into());
            let piece = self.register(Ty::Int(bits));
            let guard = if self.dice.percent(30) { self.condition_as_guard() } else { String::new() };
            self.emit(format_args!("{guard}st{space}.b{narrow} [{base}+{offset}], {piece}"));
        }
        self.load(space, &base, (bits / 8).into());
    }

    fn condition_as_guard(&mut self) -> String {
        let (predicate, _) = self.condition();
        self.guard(predicate) + " "
    }

    fn atomic(&mut self, space: &str, base: &str, bits: u32) {
        let ty = Ty::Int(bits);
        let counting = if bits == 32 { ",inc.u,dec.u" } else { "" };
        let operation = spell(&format!("{{add.u,min.s,max.u,and.b,or.b,xor.b,exch.b,cas.b{counting}}}"), self.dice);
        let mut operands = self.value(ty);
        if operation == "cas.b" {
            operands = format!("{}, {operands}", self.register(ty));
        }
        if matches!(&*operation, "exch.b" | "cas.b") || self.dice.percent(60) {
            let old = self.define(&format!("atom{space}.{operation}{bits}"), ty, format_args!("[{base}], {operands}"));
            self.pool.push(old);
        } else {
            self.emit(format_args!("red{space}.{operation}{bits} [{base}], {operands}"));
        }
    }
}
