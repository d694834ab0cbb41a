//! Compares the texts of two programs, statement by statement and in any order.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use warpsmith_ptx::isa::Opcode;

use super::{Basis, Cause};

/// What stands for the opcode of a line that is no instruction.
const DECLARATION: &str = "declaration";

/// The statements of PTX or IR that bear on what it does.
pub(super) struct Listing<'a>(Vec<Statement<'a>>);

pub(super) struct Statement<'a> {
    pub(super) line: u32,
    /// With its modifiers. For a call of an intrinsic, that is its name.
    pub(super) opcode: &'a str,
    /// The opcode with no modifier or type.
    name: &'a str,
    pub(super) operands: &'a str,
    /// With single spaces.
    text: String,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the built-in patterns are valid")
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

impl<'a> Statement<'a> {
    fn new(line: u32, code: &'a str, (opcode, name): (&'a str, &'a str), operands: &'a str) -> Self {
        Self { line, opcode, name, operands, text: code.split_whitespace().collect::<Vec<_>>().join(" ") }
    }

    fn of_ptx(line: u32, text: &'a str) -> Option<Self> {
        const IDLE: [&str; 7] = [".reg", ".loc", ".file", ".version", ".target", ".pragma", ""];
        let code = text.split("//").next()?.trim().trim_end_matches(';');
        let unguarded = if code.starts_with('@') { first_word(code).1 } else { code };
        let (opcode, operands) = first_word(unguarded);
        let is_instruction = opcode.starts_with(|first: char| first.is_ascii_lowercase());
        let names = if is_instruction { (opcode, Opcode::new(opcode).name()) } else { (DECLARATION, DECLARATION) };
        (!IDLE.contains(&opcode)).then(|| Self::new(line, code, names, operands))
    }

    fn of_ir(line: u32, text: &'a str) -> Option<Self> {
        static INTRINSIC: LazyLock<Regex> = LazyLock::new(|| pattern(r"@((llvm\.[\w.]+?)(\.(v\d+)?(bf|[ifp])\d+)*)\("));
        let code = text.split(';').next()?.trim();
        if text.starts_with('@') {
            return Some(Self::new(line, code, (DECLARATION, DECLARATION), ""));
        }
        let operation = code.split_once(" = ").filter(|_| code.starts_with('%')).map_or(code, |(_, rest)| rest);
        let (word, operands) = first_word(operation);
        let names = match INTRINSIC.captures(operation) {
            Some(found) => (found.get(1)?.as_str(), found.get(2)?.as_str()),
            None => (word, word),
        };
        (text.starts_with(char::is_whitespace) && !code.is_empty()).then(|| Self::new(line, code, names, operands))
    }

    /// Its text with no number of a register, value or label. One more instruction changes all those after it.
    fn shape(&self) -> String {
        static NUMBERED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(%[a-z]*|\$L__BB[\d_]*|#)\d+"));
        NUMBERED.replace_all(&self.text, "$1").into_owned()
    }

    /// In what it differs from `other`, which stands in its place.
    fn change_from(&self, other: &Self) -> &'static str {
        let types = |it: &Self| Opcode::new(it.opcode).types().collect::<Vec<_>>();
        match () {
            () if self.name != other.name => "operation",
            () if self.opcode == other.opcode => "operands",
            () if types(self) != types(other) => "type",
            () => "modifier",
        }
    }
}

impl<'a> Listing<'a> {
    pub(super) fn of_ptx(text: &'a str) -> Self {
        Self(warpsmith_ir::lines(text).zip(1..).filter_map(|(text, line)| Statement::of_ptx(line, text)).collect())
    }

    pub(super) fn of_ir(text: &'a str) -> Self {
        Self(warpsmith_ir::lines(text).zip(1..).filter_map(|(text, line)| Statement::of_ir(line, text)).collect())
    }

    pub(super) fn at(&self, line: u32) -> Option<&Statement<'a>> {
        self.0.binary_search_by_key(&line, |statement| statement.line).ok().map(|position| &self.0[position])
    }

    /// Its statements that have no partner in `other` with the same `key`.
    fn less(&self, other: &Self, key: fn(&Statement<'_>) -> String) -> Vec<&Statement<'a>> {
        let mut partners = HashMap::<String, usize>::new();
        other.0.iter().for_each(|statement| *partners.entry(key(statement)).or_default() += 1);
        let is_alone = |statement: &&Statement<'a>| {
            partners.get_mut(&key(statement)).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        };
        self.0.iter().filter(is_alone).collect()
    }

    /// What this wrong program has in place of what `right` has, if that is one kind of instruction.
    pub(super) fn only_change_from(&self, right: &Self) -> Option<Cause> {
        let keys: [fn(&Statement<'_>) -> String; 2] = [|statement| statement.text.clone(), |it| it.shape()];
        keys.into_iter().find_map(|key| {
            let added = self.less(right, key);
            let lost = right.less(self, key);
            let is_one_kind = |list: &[&Statement<'_>]| list.iter().all(|it| it.name == list[0].name);
            let key = match (added.first(), lost.first()) {
                _ if !is_one_kind(&added) || !is_one_kind(&lost) => return None,
                (Some(wrong), Some(right)) => format!("{}: {}", right.name, wrong.change_from(right)),
                (Some(wrong), None) => format!("{}: added", wrong.name),
                (None, Some(right)) => format!("{}: lost", right.name),
                (None, None) => return None,
            };
            let opcode = |list: &[&Statement<'_>]| list.first().map(|statement| statement.opcode.to_owned());
            let line = added.first().map(|statement| statement.line);
            Some(Cause { basis: Basis::OnlyChange, key, wrong: opcode(&added), right: opcode(&lost), line })
        })
    }

    /// The instruction of this IR that a pass rewrote to give `after`. A fold starts at the last instruction of its
    /// pattern, and the others go with that.
    pub(super) fn rewritten_in(&self, after: &Self) -> Option<Cause> {
        let keys: [fn(&Statement<'_>) -> String; 2] = [|statement| statement.opcode.into(), |it| it.shape()];
        let last = keys.into_iter().find_map(|key| self.less(after, key).pop())?;
        let right = Some(last.opcode.into());
        Some(Cause { basis: Basis::Rewritten, key: last.name.into(), wrong: None, right, line: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RIGHT: &str = ".global .b8 g[2] = {1, 2};
        ld.param.b32 %r1, [p];
        shr.s32 %r2, %r1, 3; // a comment
        setp.ltu.f32 %p1, %r1, %r2;
        bar.sync 0;
        @%p1 st.v2.b32 [g], {%r1, %r2};";

    fn key(edits: &[(&str, &str)]) -> Option<String> {
        let wrong = edits.iter().fold(RIGHT.to_owned(), |text, (from, to)| text.replace(from, to));
        Listing::of_ptx(&wrong).only_change_from(&Listing::of_ptx(RIGHT)).map(|cause| cause.key)
    }

    #[test]
    fn one_kind_of_change_is_a_cause_and_two_are_none() {
        assert_eq!(key(&[("shr.s32", "shr.u32")]).unwrap(), "shr: type");
        assert_eq!(key(&[("shr.s32", "shr.u32"), ("%r2", "%r7")]).unwrap(), "shr: type");
        assert_eq!(key(&[("ltu", "lt")]).unwrap(), "setp: modifier");
        assert_eq!(key(&[("bar.sync 0;", "")]).unwrap(), "bar: lost");
        assert_eq!(key(&[("{%r1, %r2}", "{%r2, %r1}")]).unwrap(), "st: operands");
        assert_eq!(key(&[("{1, 2}", "{1, 0}")]).unwrap(), "declaration: operands");
        assert_eq!(key(&[("shr.s32", "shr.u32"), ("ltu", "lt")]), None);
        assert_eq!(key(&[("a comment", "another")]), None);
    }

    #[test]
    fn a_fold_is_named_by_its_last_instruction() {
        let before = "  %w = fpext half %x to float\n  %r = call float @llvm.sqrt.f32(float %w)\n  ret float %r";
        let cause = Listing::of_ir(before).rewritten_in(&Listing::of_ir("  ret float 0.0")).unwrap();
        assert_eq!((cause.key.as_str(), cause.right.as_deref()), ("llvm.sqrt", Some("llvm.sqrt.f32")));
    }
}
