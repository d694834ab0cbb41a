//! Patterns that stand for families of names.
//!
//! `add.(rn|rz)(|.ftz).(f=f32|d=f64)` is eight names. Each group matches one of its alternatives, and `$1` to `$9` in a
//! template stand for how PTX spells the ones that matched: what follows `=`, or else the alternative itself. A last
//! `*` matches the mangled types of an overloaded intrinsic.

use smallvec::SmallVec;

use super::text::{split, split_once};

/// How PTX spells the alternative that each group matched.
pub(super) type Captures = SmallVec<[&'static str; 9]>;

/// The text before the first group, that group's alternatives, and the rest.
fn first_group(pattern: &'static str) -> Option<(&'static str, &'static str, &'static str)> {
    let (literal, rest) = split_once(pattern, b'(')?;
    let (group, rest) = split_once(rest, b')')?;
    Some((literal, group, rest))
}

/// Each alternative's text in a name, and its spelling in PTX.
fn alternatives(group: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    split(group, |byte| byte == b'|')
        .map(|alternative| split_once(alternative, b'=').unwrap_or((alternative, alternative)))
}

/// Whether `name` starts as `pattern` does, which few rows of the table do.
pub(super) fn may_match(pattern: &str, name: &str) -> bool {
    pattern.starts_with('(') || pattern.as_bytes().first() == name.as_bytes().first()
}

/// Matches the whole of `name`. On failure `captures` is as it was.
pub(super) fn matches(pattern: &'static str, name: &str, captures: &mut Captures) -> bool {
    let same = pattern.bytes().zip(name.bytes()).take_while(|&(a, b)| a == b && a != b'(' && a != b'*').count();
    let (pattern, name) = (&pattern[same..], &name[same..]);
    match pattern.as_bytes().first() {
        None => name.is_empty(),
        Some(b'*') => is_overload_suffix(name),
        Some(b'(') => first_group(pattern).is_some_and(|(_, group, rest)| {
            alternatives(group).any(|(text, spelling)| {
                let Some(name) = name.strip_prefix(text) else { return false };
                captures.push(spelling);
                let matched = matches(rest, name, captures);
                if !matched {
                    captures.pop();
                }
                matched
            })
        }),
        Some(_) => false,
    }
}

/// Whether `suffix` is a run of mangled types, such as `.v2f16.p3i8`. What follows a typed pointer may be any name.
fn is_overload_suffix(suffix: &str) -> bool {
    let Some(types) = suffix.strip_prefix('.') else { return suffix.is_empty() };
    let starts = |ty: &str, letters: &str| {
        ty.strip_prefix(letters).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let mut before_pointer = types.split('.').take_while(|ty| !starts(ty, "p"));
    before_pointer.all(|ty| ["i", "f", "v", "bf"].iter().any(|letters| starts(ty, letters)))
}

/// Every name that `pattern` stands for, without the types of an overloaded one.
pub(super) fn names(pattern: &'static str) -> Vec<String> {
    let Some((literal, group, rest)) = first_group(pattern) else {
        return vec![pattern.trim_end_matches('*').to_owned()];
    };
    let endings = names(rest);
    alternatives(group).flat_map(|(text, _)| endings.iter().map(move |end| format!("{literal}{text}{end}"))).collect()
}

/// `template` with each `$N` replaced.
pub(super) fn substitute(template: &str, captures: &Captures) -> String {
    let mut pieces = split(template, |byte| byte == b'$');
    let mut text = String::with_capacity(template.len() + 16);
    text.extend(pieces.next());
    for piece in pieces {
        text.push_str(captures[usize::from(piece.as_bytes()[0] - b'1')]);
        text.push_str(&piece[1..]);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spell(pattern: &'static str, name: &str, template: &str) -> Option<String> {
        let mut captures = Captures::new();
        matches(pattern, name, &mut captures).then(|| substitute(template, &captures))
    }

    #[test]
    fn an_alternative_that_is_a_prefix_of_another_is_taken_back() {
        assert_eq!(spell("neg.(f=f32|f16|f16x2)", "neg.f16x2", "neg.$1").as_deref(), Some("neg.f16x2"));
        assert_eq!(spell("neg.(f=f32|f16|f16x2)", "neg.f", "neg.$1").as_deref(), Some("neg.f32"));
        assert_eq!(spell("neg.(f=f32|f16|f16x2)", "neg.f1", "neg.$1"), None);
    }

    #[test]
    fn only_types_follow_an_overloaded_name() {
        for name in ["load", "load.p3", "load.v2f16.p0i8", "load.p0struct.thing"] {
            assert!(spell("load*", name, "").is_some(), "{name}");
        }
        for name in ["loads", "load.trans", "load.parity", "load.é"] {
            assert!(spell("load*", name, "").is_none(), "{name}");
        }
    }

    #[test]
    fn names_are_all_the_combinations() {
        assert_eq!(names("a.(b|c=x)(|.d)*"), ["a.b", "a.b.d", "a.c", "a.c.d"]);
    }
}
