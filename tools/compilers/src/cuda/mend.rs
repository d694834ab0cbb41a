//! Edits a copy of the source until clang builds its device code. No edit moves a line.
//!
//! Device code must stay as it is. So a statement that is taken out leaves a call of a host function in its place, and
//! both compilers refuse that in device code, however a macro hides what kind of function it is.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::clang::Diagnostic;
use super::outline::{Item, Outline, Scope};

pub(super) const HOST_ONLY: &str = "__warpsmith_host_only";
/// nvcc never runs the constructor of such a variable, and clang refuses one that has any.
const SHARED_WITH_CONSTRUCTOR: &str = "initialization is not supported for __shared__ variables";

static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m-u)^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)[>"]"#).expect("the built-in patterns are valid")
});

pub(super) struct Mended {
    pub(super) text: Vec<u8>,
    /// The first line of the first diagnostic for which code was taken out.
    pub(super) first_omission: Option<String>,
}

/// Puts `text` in the place of `tokens`.
struct Edit {
    tokens: Range<usize>,
    /// The one that clang complained of, which no `#if` hides. The text goes there.
    target: usize,
    text: String,
}

/// Blanks each `#include` of one of the `missing` headers, and gives the names of those that it found.
pub(super) fn drop_includes(text: &mut [u8], missing: &BTreeSet<String>) -> Vec<String> {
    let named = INCLUDE.captures_iter(text).map(|it| (it.get_match().range(), String::from_utf8_lossy(&it[1]).into()));
    let (directives, names): (Vec<_>, Vec<String>) = named.filter(|(_, name)| missing.contains(name)).unzip();
    for directive in directives {
        text[directive].fill(b' ');
    }
    names
}

/// Code that makes both compilers build `kernel`, if that is a template with its arguments and no other C++.
pub(super) fn instance(kernel: &str) -> Option<String> {
    let is_name = kernel.chars().all(|it| it.is_ascii_alphanumeric() || "_:<>,*- ".contains(it));
    (is_name && kernel.ends_with('>')).then(|| format!("\n\nvoid __warpsmith_instance() {{ (void)&{kernel}; }}\n"))
}

/// `None` if nothing can be done about any of the `diagnostics`, which are those of this text.
pub(super) fn mend<'a>(text: &[u8], diagnostics: impl Iterator<Item = &'a Diagnostic>) -> Option<Mended> {
    let mut diagnostics = diagnostics.peekable();
    diagnostics.peek()?;
    let outline = Outline::new(text);
    let line_ends = text.iter().enumerate().filter(|&(_, &byte)| byte == b'\n');
    let line_starts: Vec<usize> = std::iter::once(0).chain(line_ends.map(|(at, _)| at + 1)).collect();
    let mut first_omission = None;
    let edit = |diagnostic: &Diagnostic| {
        let place = diagnostic.place.as_ref()?;
        let target = outline.token_at(line_starts.get(place.line.checked_sub(1)?)? + place.column.checked_sub(1)?)?;
        let item = outline.item_at(target)?;
        let headline = diagnostic.text.lines().next()?;
        let text = if headline.contains(SHARED_WITH_CONSTRUCTOR) {
            as_raw_storage(&outline, &item, target)?
        } else if item.is_on_device || outline.word(item.tokens.start) == HOST_ONLY {
            return None;
        } else {
            first_omission.get_or_insert_with(|| headline.to_owned());
            remains(&outline, &item)
        };
        Some(Edit { tokens: item.tokens, target, text })
    };
    let edits: Vec<Edit> = diagnostics.filter_map(edit).collect();
    (!edits.is_empty()).then(|| Mended { text: apply(text, &outline, edits), first_omission })
}

/// What stays of host code: it still names the instances of templates that it launched.
fn remains(outline: &Outline<'_>, item: &Item) -> String {
    let instances = outline.launched_instances(item.tokens.clone());
    let uses: String = instances.iter().map(|instance| format!(" (void)&{instance};")).collect();
    match item.scope {
        Scope::Function => format!("{{ {HOST_ONLY}();{uses} }}"),
        _ if uses.is_empty() => String::new(),
        _ => format!("inline __attribute__((used)) void __warpsmith_launches_{}() {{{uses} }}", item.tokens.start),
    }
}

/// For clang alone, the `__shared__` variable that the token `name` declares becomes a reference to bytes.
fn as_raw_storage(outline: &Outline<'_>, item: &Item, name: usize) -> Option<String> {
    let is_shared = outline.words(item.tokens.start..name).any(|word| word == "__shared__");
    let is_alone = outline.word(name - usize::from(is_shared)) != ","
        && outline.outermost(name + 1..item.tokens.end).all(|at| matches!(outline.word(at), "[" | ";"));
    if !(is_shared && is_alone && item.scope == Scope::Function) {
        return None;
    }
    let spell = |tokens: Range<usize>, without: &[&str]| {
        let words: Vec<&str> = outline.words(tokens).filter(|word| !without.contains(word)).collect();
        words.join(" ").replace("> >", ">>").replace("< <", "<<")
    };
    let element = spell(item.tokens.start..name, &["static", "__shared__"]);
    let lengths = spell(name + 1..item.tokens.end - 1, &[]);
    let name = outline.word(name);
    let ty = format!("__warpsmith_{name}_type");
    Some(format!(
        "__warpsmith_for_nvcc({}) __warpsmith_for_clang(typedef {element} {ty}{lengths}; \
         alignas({ty}) __shared__ char {name}_[sizeof({ty})]; {ty} &{name} = *({ty} *){name}_);",
        spell(item.tokens.start..item.tokens.end - 1, &[]),
    ))
}

/// Only tokens go, so comments and directives stay. An edit within another is dropped.
fn apply(text: &[u8], outline: &Outline<'_>, mut edits: Vec<Edit>) -> Vec<u8> {
    edits.sort_by_key(|edit| (edit.tokens.start, std::cmp::Reverse(edit.tokens.end)));
    let mut result = Vec::with_capacity(text.len());
    let mut copied = 0;
    for edit in edits {
        if outline.bytes(edit.tokens.start).start < copied {
            continue;
        }
        for at in edit.tokens {
            let bytes = outline.bytes(at);
            result.extend(&text[copied..bytes.start]);
            result.extend(text[bytes.clone()].iter().filter(|&&byte| byte == b'\n'));
            if at == edit.target {
                result.extend(edit.text.bytes());
            }
            copied = bytes.end;
        }
    }
    result.extend(&text[copied..]);
    result
}
