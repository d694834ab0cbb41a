//! Steps with no jump: instructions of the table, guarded or not, choices and carry chains.

use super::{Builder, Reg};
use crate::forms::{FAMILIES, Form, Source, Ty, WORD, spell};

/// After so many forms that do not fit, a step is left out.
const TRIES: usize = 4;

impl Builder<'_> {
    fn line(&mut self) -> &'static str {
        let family = &FAMILIES[self.dice.pick(&self.families)];
        self.dice.weighted(family)
    }

    fn form_of(&mut self, line: &'static str) -> Option<Form> {
        Form::draw(line, self.dice).filter(|form| self.frame.has(&form.opcode))
    }

    fn form(&mut self) -> Option<Form> {
        let line = self.line();
        self.form_of(line)
    }

    /// The operands of `form`, of which one is mostly `chained`.
    fn sources(&mut self, form: &Form, chained: Reg) -> String {
        let takes_value = |&position: &usize| matches!(form.sources[position], Source::Value(_) | Source::Register(_));
        let positions: Vec<usize> = (0..form.sources.len()).filter(takes_value).collect();
        let is_chained = !positions.is_empty() && (form.sources.len() == 1 || self.dice.percent(88));
        let position = is_chained.then(|| self.dice.pick(&positions));
        // A value that meets itself, as in a square.
        let is_repeated = self.dice.percent(6);
        let given = |at| (position == Some(at) || is_repeated).then_some(chained);
        let operands = form.sources.iter().enumerate().map(|(at, &source)| self.operand(source, given(at)));
        operands.collect::<Vec<_>>().join(", ")
    }

    pub(super) fn compute(&mut self) {
        for _ in 0..TRIES {
            let Some(form) = self.form() else { continue };
            let code = self.part.code.len();
            let pool = self.pool.len();
            let sources = self.sources(&form, self.newest());
            let result = self.apply(&form, &sources);
            if !form.may_be_open() || self.observe(result).is_some() {
                return self.pool.push(result);
            }
            self.part.code.truncate(code);
            self.pool.truncate(pool);
        }
    }

    fn apply(&mut self, form: &Form, sources: &str) -> Reg {
        let result = self.fresh(form.result);
        self.emit(format_args!("{} {result}{}, {sources}", form.opcode, form.selector));
        result
    }

    /// Two forms of one line on the same sources, such as a signed and an unsigned one, which ptxas may take for equal.
    pub(super) fn twins(&mut self) {
        let line = self.line();
        let [Some(first), Some(second)] = [(); 2].map(|()| self.form_of(line)) else { return };
        if first.sources != second.sources || first.may_be_open() {
            return self.compute();
        }
        let sources = self.sources(&first, self.newest());
        let results = [first, second].map(|form| self.apply(&form, &sources));
        let [first, second] = results.map(|result| self.resize(result, 32));
        let opcode = spell("{add.s32,sub.s32,xor.b32,min.u32,max.s32}", self.dice);
        let both = self.define(&opcode, WORD, format_args!("{first}, {second}"));
        self.pool.extend([results[0], results[1], both]);
    }

    /// A new register that later instructions overwrite, with its first value.
    pub(super) fn variable(&mut self, ty: Ty) -> Reg {
        let bits = ty.bits();
        if ty == Ty::Pred {
            let first = self.register(ty);
            return self.define("mov.pred", ty, first);
        }
        // At every level, ptxas may take an integer here for the value of a float. That would hide all other faults.
        let first = self.value(ty);
        self.define(&format!("mov.b{bits}"), ty, first)
    }

    pub(super) fn guarded(&mut self) {
        let Some(form) = self.form() else { return };
        let chained = self.newest();
        let (predicate, _) = self.condition();
        let result = self.variable(form.result);
        let sources = self.sources(&form, chained);
        let guard = self.guard(predicate);
        self.emit(format_args!("{guard} {} {result}{}, {sources}", form.opcode, form.selector));
        self.pool.push(result);
    }

    pub(super) fn select(&mut self) {
        let (predicate, value) = self.condition();
        let bits = if value.ty == Ty::Pred || self.dice.percent(50) { 32 } else { value.bits() };
        let result = if self.dice.percent(35) {
            self.resize(predicate, bits)
        } else {
            let [first, second] = [(); 2].map(|()| self.value(Ty::Int(bits)));
            self.define(&format!("selp.b{bits}"), Ty::Int(bits), format_args!("{first}, {second}, {predicate}"))
        };
        self.pool.extend([predicate, result]);
    }

    /// Two or three instructions that pass a carry or a borrow on (PTX ISA 9.7.2), now and then under one guard.
    pub(super) fn carry_chain(&mut self) {
        let bits = self.dice.pick(&[32, 32, 32, 64]);
        let ty = Ty::Int(bits);
        let patterns = match self.dice.below(5) {
            0..2 => ["add.cc", "addc.cc", "addc"],
            2..4 => ["sub.cc", "subc.cc", "subc"],
            _ => ["mad.{lo,hi}.cc", "madc.{lo,hi}.cc", "{addc,madc.lo,madc.hi}"],
        };
        let chained = self.convert(self.newest(), ty);
        let predicate = self.dice.percent(20).then(|| self.condition().0);
        let guard = predicate.map_or_else(String::new, |predicate| self.guard(predicate) + " ");
        let links: &[usize] = if self.dice.percent(25) { &[0, 1, 2] } else { &[0, 2] };
        // Every operand is ready before the first link, so that nothing comes between two of them.
        let mut chain = Vec::new();
        for &link in links {
            let opcode = spell(patterns[link], self.dice);
            let mut sources: Vec<String> =
                (0..if opcode.starts_with("mad") { 3 } else { 2 }).map(|_| self.value(ty)).collect();
            if link == 0 {
                sources[self.dice.below(2) as usize] = chained.to_string();
            }
            let result = if predicate.is_some() { self.variable(ty) } else { self.fresh(ty) };
            chain.push((opcode, result, sources.join(", ")));
        }
        let sign = self.dice.pick(&['u', 'u', 's']);
        for (opcode, result, sources) in chain {
            self.emit(format_args!("{guard}{opcode}.{sign}{bits} {result}, {sources}"));
            self.pool.push(result);
        }
    }
}
