//! Says in one line what goes wrong in a finding. Backticks enclose code, and all text that a compiler wrote.

use std::cmp::Reverse;

use warpsmith_diff::{Basis, Cause, Verdict};

use super::Finding;

/// A title names no more constructs than this.
const MOST_NAMED: usize = 3;

fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "'"))
}

/// What is to blame, as a sentence.
fn state(cause: &Cause) -> String {
    let [wrong, right] = [&cause.wrong, &cause.right].map(|opcode| opcode.as_deref().map(code));
    match (cause.basis, wrong, right) {
        (Basis::OnlyChange, Some(_), _) if cause.key.starts_with("declaration") => "a declaration is wrong".into(),
        (Basis::OnlyChange, Some(wrong), Some(right)) if wrong == right => format!("{wrong} gets wrong operands"),
        (Basis::OnlyChange, Some(wrong), Some(right)) => format!("{wrong} is emitted in place of {right}"),
        (Basis::OnlyChange, Some(wrong), None) => format!("a stray {wrong} is emitted"),
        (Basis::OnlyChange, None, right) => format!("{} is left out", right.unwrap_or_default()),
        (Basis::Rewritten, _, right) => format!("{} is rewritten wrongly", right.unwrap_or_default()),
        (Basis::FirstStrayValue, wrong, _) => format!("the value goes wrong at {}", wrong.unwrap_or_default()),
    }
}

/// What is to blame, and how sure that is.
pub(super) fn explain(cause: &Cause) -> String {
    let line = cause.line.map(|line| format!(", on line {line}")).unwrap_or_default();
    let why = match cause.basis {
        Basis::OnlyChange => "nothing else differs from a right output",
        Basis::Rewritten => "it is the last instruction that the pass changed",
        Basis::FirstStrayValue => "no right compiler computes that value",
    };
    format!("{}{line}; {why}", state(cause))
}

impl Finding {
    /// What goes wrong, in one line.
    pub fn title(&self) -> String {
        if let Some(known) = self.deviation() {
            return known.summary.clone();
        }
        let input = self.named_input().map(|input| format!(" for {input}")).unwrap_or_default();
        let message = code(&self.signature);
        let mut title = match (self.verdict, &self.cause) {
            (Verdict::Crash, _) if self.signature == "hang" => format!("the compiler hangs{input}"),
            (Verdict::Crash, _) => format!("crash{input}: {message}"),
            (Verdict::InvalidPtx, _) => format!("ptxas refuses the PTX{input}: {message}"),
            (_, Some(cause)) if cause.basis != Basis::FirstStrayValue => format!("{}{input}", state(cause)),
            (_, Some(cause)) => format!("wrong value{input}, first at {}", code(cause.wrong.as_deref().unwrap_or(""))),
            (_, None) => format!("{}{input}", self.symptom()),
        };
        if let Some(first) = title.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        title
    }

    /// How the run of a miscompile goes wrong.
    fn symptom(&self) -> String {
        let traits = format!(": {}", Vec::from_iter(self.traits.iter().map(String::as_str)).join(" "));
        let what = self.signature.strip_suffix(&traits).unwrap_or(&self.signature);
        match what.split_once(" fault: ") {
            Some((side, "race")) => format!("data race in the {side}"),
            Some((side, "undefined")) => format!("undefined result in the {side}"),
            Some((side, kind)) => format!("{kind} fault in the {side}"),
            None => what.to_owned(),
        }
    }

    /// The constructs of the case, each by its finest trait. Those that the campaign took for the rarest come first.
    fn named_input(&self) -> Option<String> {
        const EVERYWHERE: [&str; 4] = ["br", "phi", "load", "store"];
        fn construct(name: &str) -> &str {
            name.split([':', '+', '@', '<', '~']).next().unwrap_or(name)
        }
        let mut names: Vec<&str> = self.traits.iter().map(String::as_str).collect();
        names.sort_by_key(|name| (construct(name), Reverse(name.len())));
        names.dedup_by_key(|name| construct(name));
        if names.iter().any(|name| !EVERYWHERE.contains(&construct(name))) {
            names.retain(|name| !EVERYWHERE.contains(&construct(name)) || self.avoid.contains(*name));
        }
        names.sort_by_key(|name| self.avoid.iter().all(|rare| construct(rare) != construct(name)));
        let spelt = |name: &str| {
            code(
                &name.replace(":to.", " to ").replace(":from.", " from ").replace('@', " on ").replace([':', '+'], " "),
            )
        };
        let names: Vec<String> = names.into_iter().take(MOST_NAMED).map(spelt).collect();
        let (last, others) = names.split_last()?;
        Some(if others.is_empty() { last.clone() } else { format!("{} and {last}", others.join(", ")) })
    }
}
