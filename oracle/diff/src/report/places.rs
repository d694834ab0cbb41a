//! Executors name the lines of what they ran. The author of a `.cu` file would take those for that file's, so in a
//! message they become places in the source.

use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use warpsmith_compilers::CudaSource;

use super::Listing;
use super::source::Code;
use crate::{Case, Report};

/// A line, or the name of the side that the lines after it are in.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\bat line (?<line>\d+)|\b(?:IR|PTX|output|machine code)\b").expect("the pattern is valid")
});

impl Report {
    /// This report on what was made of `source`, which is `case` where clang gave IR.
    pub(crate) fn of_cuda(mut self, source: &Arc<CudaSource>, case: Option<&Case>) -> Self {
        self.cuda = Some(source.clone());
        let [reference, subject] = self.listings(case, "");
        self.message = with_places(&self.message, &reference, &subject);
        self
    }
}

/// A line is one of `reference` until `message` names the subject.
pub(super) fn with_places(message: &str, reference: &Listing<'_>, subject: &Listing<'_>) -> String {
    if reference.cuda.is_none() {
        return message.into();
    }
    let name_of = |side: &Listing<'_>| match side.code {
        Code::Ir(_) => "IR",
        Code::Ptx(_) => "PTX",
        Code::Other => "output",
    };
    let mut side = reference;
    let respell = |found: &Captures<'_>| {
        let Some(line) = found.name("line").and_then(|line| line.as_str().parse().ok()) else {
            side = if &found[0] == name_of(reference) { reference } else { subject };
            return found[0].to_owned();
        };
        match side.source(line).first() {
            Some(source) => format!("at {}", source.place()),
            None => format!("at {} line {line}", name_of(side)),
        }
    };
    MENTION.replace_all(message, respell).into_owned()
}
