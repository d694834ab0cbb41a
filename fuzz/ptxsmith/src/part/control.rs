//! Branches and loops. A value leaves them in a register that is set before them and overwritten within.

use std::fmt::Write;

use super::{Builder, Reg};
use crate::forms::{Ty, WORD, spell};

impl Builder<'_> {
    pub(super) fn label(&mut self) -> String {
        self.labels += 1;
        format!("L{}_{}", self.number, self.labels)
    }

    /// A label that is placed after the jumps to it.
    fn label_ahead(&mut self) -> String {
        let label = self.label();
        self.ahead.push(label.clone());
        label
    }

    fn place(&mut self, label: &str) {
        self.ahead.retain(|other| other != label);
        _ = writeln!(self.part.code, "{label}:");
    }

    fn jump_either_way(&mut self, predicate: Reg, label: &str) {
        let guard = self.guard(predicate);
        self.emit(format_args!("{guard} bra {label}"));
    }

    /// Some steps that start from `first`, and whose last value goes to `result`. The pool then forgets their values.
    fn region(&mut self, first: &[Reg], result: Reg, most_steps: u64, finish: impl FnOnce(&mut Self, Reg)) {
        let pool = self.pool.len();
        self.pool.extend(first);
        self.depth += 1;
        self.steps(1, most_steps);
        let last = self.resize(self.newest(), result.bits());
        finish(self, last);
        self.depth -= 1;
        self.pool.truncate(pool);
    }

    /// One arm or two. An arm starts from the value that was tested, of which ptxas then knows something.
    pub(super) fn branch(&mut self) {
        let (predicate, tested) = self.condition();
        let result = self.variable(WORD);
        let arm = |builder: &mut Self| {
            builder
                .region(&[tested], result, 3, |builder, last| builder.emit(format_args!("mov.b32 {result}, {last}")));
        };
        let mut end = self.label_ahead();
        self.jump_either_way(predicate, &end);
        arm(self);
        if self.dice.percent(40) {
            let other = std::mem::replace(&mut end, self.label_ahead());
            self.emit(format_args!("bra {end}"));
            self.place(&other);
            arm(self);
        }
        self.place(&end);
        self.pool.push(result);
    }

    /// A jump through a table, by two bits of a value. An arm may fall into the next.
    pub(super) fn switch(&mut self) {
        let tested = self.resize(self.newest(), 32);
        let result = self.variable(WORD);
        let index = self.define("and.b32", WORD, format_args!("{tested}, 3"));
        let table = self.label();
        let [first, second, end] = [(); 3].map(|()| self.label_ahead());
        let last = self.dice.pick(&[&first, &second, &end]);
        _ = writeln!(self.part.code, "{table}: .branchtargets {first}, {end}, {second}, {last};");
        self.emit(format_args!("brx.idx {index}, {table}"));
        for arm in [first, second] {
            self.place(&arm);
            self.region(&[result, tested], result, 2, |builder, last| {
                builder.emit(format_args!("mov.b32 {result}, {last}"));
            });
            if self.dice.percent(70) {
                self.emit(format_args!("bra {end}"));
            }
        }
        self.place(&end);
        self.pool.push(result);
    }

    /// How often a loop runs: a constant, which invites unrolling, or a few bits of a value, so that lanes leave apart.
    fn trips(&mut self) -> String {
        if self.dice.percent(60) {
            return self.dice.pick(&[1, 1, 2, 2, 3, 4, 5, 8, 9, 16, 17, 33]).to_string();
        }
        let value = self.register(WORD);
        let mask = self.dice.pick(&[1, 3, 7, 15]);
        self.define("and.b32", WORD, format_args!("{value}, {mask}")).to_string()
    }

    /// A loop that carries one value. It tests before its body or after, counts up or down, and may have a second way in
    /// and a second way out.
    pub(super) fn counted_loop(&mut self) {
        let outer = self.newest();
        let first = self.resize(outer, 32);
        let carried = if self.dice.percent(60) { self.define("mov.b32", WORD, first) } else { self.variable(WORD) };
        let trips = self.trips();
        let (start, step, test, limit) =
            if self.dice.percent(50) { ("0", "add", "lt", &*trips) } else { (&*trips, "sub", "gt", "0") };
        let counter = self.define("mov.b32", WORD, start);
        let goes_on = |builder: &mut Self| {
            builder.define(&format!("setp.{test}.s32"), Ty::Pred, format_args!("{counter}, {limit}"))
        };
        let head = self.label();
        let latch = self.label_ahead();
        let exit = self.label_ahead();
        if self.dice.percent(12) {
            let (predicate, _) = self.condition();
            self.jump_either_way(predicate, &latch);
        }
        let tests_first = self.dice.percent(50);
        self.place(&head);
        if self.dice.percent(10) {
            self.emit(format_args!(".pragma \"nounroll\""));
        }
        if tests_first {
            let more = goes_on(self);
            self.emit(format_args!("@!{more} bra {exit}"));
        }
        // A sum of terms that never change, a recurrence, and a function of the counter are each optimised in their own way.
        let seeds = self.dice.pick(&[[counter, carried], [counter, carried], [carried, outer], [carried, counter]]);
        self.region(&seeds, carried, 3, |builder, last| {
            match &*spell("{mov,mov,mov,add.s32,add.s32,xor.b32}", builder.dice) {
                "mov" => builder.emit(format_args!("mov.b32 {carried}, {last}")),
                opcode => builder.emit(format_args!("{opcode} {carried}, {carried}, {last}")),
            }
            if builder.dice.percent(20) {
                let (predicate, _) = builder.condition();
                builder.jump_either_way(predicate, &exit);
            }
        });
        self.place(&latch);
        self.emit(format_args!("{step}.s32 {counter}, {counter}, 1"));
        let guard = if tests_first { String::new() } else { format!("@{} ", goes_on(self)) };
        self.emit(format_args!("{guard}bra {head}"));
        self.place(&exit);
        self.pool.extend([counter, carried]);
    }
}
