//! A report as a person reads it: who did what, with the lines of IR and PTX behind it.

use warpsmith_launch::End;

use super::listing::{Listing, table};
use super::origin::ir_origin;
use super::source::Code;
use crate::{Case, Deviation, Evidence, Mismatch, Report};

impl Report {
    /// The reference and the subject. `case` is called `file`; a report on PTX needs none.
    pub(crate) fn listings<'a>(&'a self, case: Option<&'a Case>, file: &str) -> [Listing<'a>; 2] {
        let Some(case) = case.filter(|_| self.machine.is_none()) else {
            return [self.ptx_listing(None), self.machine_listing()];
        };
        let [input, output] = if self.output_is_ir { ["IR      ", "output  "] } else { ["IR   ", "PTX  "] };
        let ptx = Listing { side: output, ..self.ptx_listing(None) };
        let code = if self.output_is_ir { Code::Other } else { ptx.code };
        [Listing { side: input, ..Listing::of_case(case, file) }, Listing { code, ..ptx }]
    }

    /// The reason for the verdict, line by line, quoting `case`, which is called `file`, and [`ptx`](Self::ptx).
    pub fn explain(&self, case: &Case, file: &str) -> Vec<String> {
        if self.machine.is_some() {
            return self.explain_ptx(None);
        }
        let [ir, ptx] = self.listings(Some(case), file);
        let headline = |end: &End, what: &str| match end {
            End::Fault(fault) => format!("{what}{}", fault.message),
            _ => self.message.clone(),
        };
        let (first, mut rest) = match &self.evidence {
            Evidence::Value(mismatch) => wrong_value(mismatch, case, &ir, &ptx),
            Evidence::Reference(end) => (headline(end, ""), ir.ending(end)),
            Evidence::Subject(end) => (headline(end, &format!("the {} faults: ", self.sides()[1])), ptx.ending(end)),
            Evidence::Printed { expected, got } => {
                (self.message.clone(), vec![format!("  {}{expected:?}", ir.side), format!("  {}{got:?}", ptx.side)])
            }
            Evidence::None => {
                let refused = self.failure.as_ref().and_then(|failure| failure.ptx_line);
                (self.message.clone(), ptx.quoted(refused.map(|line| (line, String::new())).as_slice()))
            }
        };
        if !self.lost_ordering.is_empty() {
            let lines: Vec<_> = self.lost_ordering.iter().map(|it| (it.line, it.kind.name().into())).collect();
            rest.push("the IR has no such race, and orders those threads by".into());
            rest.extend(ir.quoted(&lines));
        }
        if self.needs_fusing {
            rest.push("it shows where ptxas fuses a mul and an add that name no rounding, as it may".into());
        }
        if let Some(known) = self.known {
            rest.push(format!("known: {}, {}", known.name, known.summary));
            rest.extend(known.link.iter().map(|link| format!("       {link}")));
        }
        rest.extend(self.other_buffers());
        rest.extend(self.pass.iter().map(|pass| format!("pass:  {pass}")));
        std::iter::once(first).filter(|first| !first.is_empty()).chain(rest).collect()
    }

    /// A line for each wrong buffer after the first.
    pub(super) fn other_buffers(&self) -> Vec<String> {
        let line = |(wrong, known): (&Mismatch, Option<&Deviation>)| match known {
            Some(known) => format!("also:  {wrong} (known: {})", known.name),
            None if self.known.is_some() => format!("also:  {wrong} (not known)"),
            None => format!("also:  {wrong}"),
        };
        self.wrong_buffers().into_iter().skip(1).map(line).collect()
    }

    /// The steps of the traced thread through the IR and then the PTX, each beside its line.
    pub(crate) fn explain_trace(&self, case: &Case, file: &str) -> Vec<String> {
        if self.machine.is_some() {
            return self.explain_ptx_trace(None);
        }
        let [ir, ptx] = self.listings(Some(case), file);
        [ir.trace(&self.ir_trace), ptx.trace(&self.ptx_trace)].concat()
    }
}

fn wrong_value(mismatch: &Mismatch, case: &Case, ir: &Listing<'_>, ptx: &Listing<'_>) -> (String, Vec<String>) {
    let headline = match mismatch.reference_store.or(mismatch.subject_store) {
        Some(store) => format!("{} wrote {}", store.thread, mismatch.element()),
        None => format!("{} starts with another value", mismatch.element()),
    };
    let others = mismatch.allowed.as_ref().map_or_else(String::new, |allowed| format!(", or {allowed}"));
    let source = match mismatch.reference_store {
        Some(store) => ir.source_table([store.line]),
        None => ptx.source_table(mismatch.subject_store.map(|store| store.line)),
    };
    let mut lines = source.clone();
    lines.extend(table(&[
        ir.store_row(mismatch.reference_store, mismatch.show(mismatch.expected) + &others),
        ptx.store_row(mismatch.subject_store, mismatch.show(mismatch.got)),
    ]));
    let origin = ir_origin(case.module(), mismatch);
    let origins = [origin.map(|line| ir.quote(line)), mismatch.subject_origin.map(|line| ptx.quote(line))];
    let origins: Vec<String> = origins.into_iter().flatten().filter(|source| !source.is_empty()).collect();
    if !origins.is_empty() {
        lines.push(format!("the value came from  {}", origins.join("   and   ")));
        lines.extend(Some(ir.source_table(origin)).filter(|computed| *computed != source).unwrap_or_default());
    }
    if let Some(unset) = &mismatch.unset {
        let luck = if unset.is_hidden_by_zeros { "; with zeros there, it happens to be right" } else { "" };
        lines.push(format!("in the {}, it depends on {}{luck}", ptx.side.trim_end(), unset.origin));
    }
    if let Some(store) =
        mismatch.subject_store.filter(|store| mismatch.reference_store.is_some_and(|ir| ir.thread != store.thread))
    {
        lines.push(format!("in the {}, {} wrote it", ptx.side.trim_end(), store.thread));
    }
    (headline, lines)
}
