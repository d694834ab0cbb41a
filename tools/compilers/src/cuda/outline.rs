//! Finds the statement or declaration of C++ that a place lies in, by its brackets and a few keywords.
//!
//! It reads the text as it was written, with no preprocessor, so a macro can mislead it. That costs a file its check at
//! worst, since the compiler reads whatever is made of it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// A comment, a directive, or a token.
static LEXEME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?sx-u)
        //(?:\\\r?\n|[^\n])* | /\*.*?\*/ | (?m:^)[\x20\t]*\#(?:\\\r?\n|/\*.*?\*/|[^\n])*
        | (?<token> R"\w*\(.*?\)\w*" | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | \d[\w.']* | \w+
            | <<< | :: | [-+*/%&|^=!<>]= | \S )"#;
    Regex::new(pattern).expect("the built-in patterns are valid")
});

const DEVICE_WORDS: [&str; 5] = ["__global__", "__device__", "__constant__", "__shared__", "__managed__"];

/// The tokens of one file. A range is one of tokens.
pub(super) struct Outline<'a> {
    text: &'a [u8],
    /// The bytes of each.
    tokens: Vec<Range<usize>>,
    /// For an opening bracket the one that closes it, and for any other token itself.
    closers: Vec<usize>,
}

/// What stands between two braces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    Namespace,
    Class,
    Function,
}

/// A statement or a declaration that can be taken out whole.
pub(super) struct Item {
    pub(super) tokens: Range<usize>,
    pub(super) scope: Scope,
    /// Whether it is marked as device code, or is part of a function that is.
    pub(super) is_on_device: bool,
}

/// The scopes that an item holds, each with the tokens between its braces.
type Bodies = Vec<(Scope, Range<usize>)>;

impl<'a> Outline<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        let tokens: Vec<_> = LEXEME.captures_iter(text).filter_map(|it| Some(it.name("token")?.range())).collect();
        let mut outline = Self { text, closers: (0..tokens.len()).collect(), tokens };
        let mut open = Vec::new();
        for at in 0..outline.tokens.len() {
            match outline.word(at) {
                "(" | "[" | "{" => open.push(at),
                ")" | "]" | "}" if let Some(opener) = open.pop() => outline.closers[opener] = at,
                _ => {}
            }
        }
        outline
    }

    /// Empty past the end, and for bytes that are not text.
    pub(super) fn word(&self, at: usize) -> &'a str {
        self.tokens.get(at).and_then(|bytes| str::from_utf8(&self.text[bytes.clone()]).ok()).unwrap_or_default()
    }

    pub(super) fn words(&self, tokens: Range<usize>) -> impl Iterator<Item = &'a str> + Clone {
        tokens.map(|at| self.word(at))
    }

    pub(super) fn bytes(&self, at: usize) -> Range<usize> {
        self.tokens[at].clone()
    }

    /// The token that holds the byte at `offset`, or ends just before it.
    pub(super) fn token_at(&self, offset: usize) -> Option<usize> {
        let at = self.tokens.partition_point(|bytes| bytes.start <= offset).checked_sub(1)?;
        (offset <= self.tokens[at].end).then_some(at)
    }

    /// The tokens of `range` that stand in no brackets of it. An opening bracket stands for all up to its closer.
    pub(super) fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> + Clone {
        let all = std::iter::successors(Some(range.start), |&at| Some(self.closers.get(at)? + 1));
        all.take_while(move |&at| at < range.end)
    }

    /// The smallest item that holds the token `target`. A member that is data stands for its whole class, whose layout
    /// it is part of.
    pub(super) fn item_at(&self, target: usize) -> Option<Item> {
        let mut scope = Scope::Namespace;
        let mut within = 0..self.tokens.len();
        let mut parent: Option<Item> = None;
        loop {
            let (tokens, bodies) = self.first_item(within.clone(), scope)?;
            if tokens.end <= target {
                within.start = tokens.end;
                continue;
            }
            let is_on_device = match scope {
                Scope::Function => parent.as_ref().is_some_and(|parent| parent.is_on_device),
                _ => self.words(tokens.clone()).any(|word| DEVICE_WORDS.contains(&word)),
            };
            let is_data = scope == Scope::Class && self.outermost(tokens.clone()).all(|at| self.word(at) != "(");
            let item = Item { tokens, scope, is_on_device };
            match bodies.into_iter().find(|(_, body)| body.contains(&target)) {
                Some(body) => (scope, within) = body,
                None => return if is_data { parent } else { Some(item) },
            }
            parent = Some(item);
        }
    }

    fn first_item(&self, within: Range<usize>, scope: Scope) -> Option<(Range<usize>, Bodies)> {
        let start = within.start;
        let mut bodies = Bodies::new();
        for at in self.outermost(within) {
            let last = self.closers[at];
            let goes_on = matches!(self.word(last + 1), "else" | "catch");
            let ends = match self.word(at) {
                ";" => !goes_on,
                ":" => at == start + 1 && matches!(self.word(start), "public" | "protected" | "private"),
                "{" if let Some(inner) = self.scope_after(start..at, scope) => {
                    bodies.push((inner, at + 1..last));
                    inner != Scope::Class && !goes_on && (at == start || self.word(at - 1) != "do")
                }
                _ => false,
            };
            if ends {
                return Some((start..last + 1, bodies));
            }
        }
        None
    }

    /// What the braces after `head` hold. `None` for an initialiser, an enumeration or a lambda.
    fn scope_after(&self, head: Range<usize>, scope: Scope) -> Option<Scope> {
        let before = if head.is_empty() { "" } else { self.word(head.end - 1) };
        let after = self.word(self.closers[head.end] + 1);
        let words: Vec<&str> = self.outermost(self.past_template_parameters(head)).map(|at| self.word(at)).collect();
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let is_expression = has(&["return"]) || (has(&["="]) && !has(&["operator"]));
        if scope == Scope::Function {
            let is_branch = matches!(words.first(), Some(&("if" | "for" | "while" | "switch")));
            let opens_block = matches!(before, "" | ")" | ":" | "else" | "do" | "try");
            (opens_block && (is_branch || !is_expression)).then_some(Scope::Function)
        } else if has(&["namespace"]) || before.starts_with('"') {
            Some(Scope::Namespace)
        } else if is_expression || matches!(after, "," | "{") {
            None
        } else if has(&["struct", "class", "union", "enum"]) && !matches!(before, ")" | "const" | "noexcept") {
            (!has(&["enum"])).then_some(Scope::Class)
        } else {
            has(&["("]).then_some(Scope::Function)
        }
    }

    fn past_template_parameters(&self, head: Range<usize>) -> Range<usize> {
        if self.word(head.start) != "template" {
            return head;
        }
        let mut depth = 0;
        let closer = self.outermost(head.start + 1..head.end).find(|&at| {
            depth += i32::from(self.word(at) == "<") - i32::from(self.word(at) == ">");
            depth <= 0
        });
        closer.map_or(head.start, |at| at + 1)..head.end
    }

    /// Each `name<arguments>` that `tokens` launch with `<<<`.
    pub(super) fn launched_instances(&self, tokens: Range<usize>) -> Vec<String> {
        let instance = |launch: usize| {
            let mut depth = 0;
            let opener = (tokens.start..launch).rev().find(|&at| {
                depth += i32::from(self.word(at) == ">") - i32::from(self.word(at) == "<");
                depth <= 0
            });
            let mut start = opener.filter(|&at| self.word(at) == "<")?.checked_sub(1)?;
            while start >= tokens.start + 2 && self.word(start - 1) == "::" {
                start -= 2;
            }
            // The brackets of a shift are two tokens, and `> >` would be no shift.
            Some(self.words(start..launch).collect::<Vec<_>>().join(" ").replace("> >", ">>").replace("< <", "<<"))
        };
        tokens.clone().filter(|&at| self.word(at) == "<<<").filter_map(instance).collect()
    }

    /// The names of the templates that are kernels.
    pub(super) fn kernel_templates(&self) -> Vec<String> {
        let is_in_head = |at: &usize| !matches!(self.word(*at), ";" | "{" | "}");
        let name = |marker: usize| {
            (0..marker).rev().take_while(is_in_head).find(|&at| self.word(at) == "template")?;
            let head = self.outermost(marker..self.tokens.len()).take_while(is_in_head);
            let name = self.word(head.filter(|&at| self.word(at) == "(").last()? - 1);
            name.starts_with(|first: char| first.is_alphabetic() || first == '_').then(|| name.to_owned())
        };
        (0..self.tokens.len()).filter(|&at| self.word(at) == "__global__").filter_map(name).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The item round `BAD`, with `D ` before it if that is device code.
    fn culprit(text: &str) -> String {
        let outline = Outline::new(text.as_bytes());
        let item = outline.item_at(outline.token_at(text.find("BAD").unwrap()).unwrap()).unwrap();
        let bytes = outline.bytes(item.tokens.start).start..outline.bytes(item.tokens.end - 1).end;
        format!("{}{}", if item.is_on_device { "D " } else { "" }, &text[bytes])
    }

    #[test]
    fn finds_the_smallest_item() {
        for (before, item, after) in [
            ("int a; // {\n#define X }\n", "static BAD b = {1, 2};", "int c;"),
            ("namespace n { extern \"C\" { int a; ", "void f(BAD x) { g(); }", "} }"),
            ("template <class T = int> void f() { a('}'); if (x) { b(); } else { ", "BAD(\"}\");", "} c(); }"),
            ("void f() { a(); ", "if (BAD) b(); else { c(); }", " d(); }"),
            ("void f() { a(); ", "do { b(); } while (BAD);", " d(); }"),
            ("void f() { for (;;) { ", "auto g = [&]() { BAD; };", " } }"),
            ("int a; ", "struct alignas(8) S { int a; BAD b; };", ""),
            ("struct S { int a; public: ", "void f(BAD b) {}", " __device__ void g() {} };"),
            ("struct S { __device__ void g() {} S() : a{1}, b(2) { ", "BAD();", " } };"),
            ("__global__ void k() {} struct S *f() { ", "BAD;", " }"),
        ] {
            assert_eq!(culprit(&format!("{before}{item}{after}")), item);
        }
    }

    #[test]
    fn knows_device_code() {
        assert_eq!(culprit("namespace { __global__ void k() { if (a) { BAD; } } }"), "D BAD;");
        assert_eq!(culprit("__constant__ BAD table[2];"), "D __constant__ BAD table[2];");
    }

    #[test]
    fn finds_templates_and_their_launches() {
        let outline = Outline::new(
            b"template <int N> __global__ void __launch_bounds__(N) k(int *p) {} __global__ void plain() {}
              void f() { plain<<<1, 1>>>(); n::k<V<2>><<<1, 1>>>(p); }",
        );
        assert_eq!(outline.kernel_templates(), ["k"]);
        assert_eq!(outline.launched_instances(0..outline.tokens.len()), ["n :: k < V < 2 >>"]);
    }
}
