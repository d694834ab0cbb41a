//! A report on ptxas as a person reads it: the lines of PTX, and the machine instructions behind a finding.

use warpsmith_launch::{End, Launch};

use super::listing::{Listing, Row, table};
use super::source::Code;
use crate::{Evidence, Mismatch, Report};

/// What a report on ptxas has of the machine code.
#[derive(Clone, Debug, Default)]
pub(crate) struct MachineRun {
    /// What the subject's lines refer to. Empty if the report names none.
    pub(crate) listing: String,
    /// Whether the subject is other PTX, and no machine code.
    pub(crate) is_ptx: bool,
    /// Under the names that the PTX has.
    pub(crate) launch: Option<Launch>,
    /// The instructions that went into a wrong value, or the one that faulted.
    pub(crate) history: Vec<MachineStep>,
}

#[derive(Clone, Debug)]
pub(crate) struct MachineStep {
    /// With its offset.
    pub(crate) instruction: String,
    pub(crate) result: String,
    pub(crate) ptx_line: Option<u32>,
}

impl Report {
    fn is_against_ptx(&self) -> bool {
        self.machine.as_ref().is_some_and(|machine| machine.is_ptx)
    }

    /// Whether the subject is machine code, whose instructions [`covered`](Self::covered) has by their offsets.
    pub(crate) fn is_on_machine_code(&self) -> bool {
        self.machine.as_ref().is_some_and(|machine| !machine.is_ptx)
    }

    /// Where ptxas is on trial, the launch that its input ran under, with the names that the PTX has.
    pub fn ptx_launch(&self) -> Option<&Launch> {
        self.machine.as_ref()?.launch.as_ref()
    }

    pub(super) fn ptx_listing(&self, file: Option<&str>) -> Listing<'_> {
        let prefix = file.filter(|_| self.cuda.is_none()).map_or_else(|| "line ".into(), |file| format!("{file}:"));
        let side = if self.is_against_ptx() { "PTX     " } else { "PTX   " };
        let text = self.ptx.as_deref().unwrap_or_default();
        Listing { side, prefix, text, code: Code::Ptx(text), cuda: self.cuda.as_deref() }
    }

    pub(super) fn machine_listing(&self) -> Listing<'_> {
        let text = self.machine.as_ref().map(|machine| machine.listing.as_str());
        let (side, prefix) = if self.is_against_ptx() { ("output  ", "line ") } else { ("SASS  ", "") };
        Listing { side, prefix: prefix.into(), text: text.unwrap_or_default(), code: Code::Other, cuda: None }
    }

    /// The reason for a verdict on ptxas, line by line. `file` is what to call the PTX, if it has a name.
    pub fn explain_ptx(&self, file: Option<&str>) -> Vec<String> {
        let ptx = self.ptx_listing(file);
        let (first, rest) = match &self.evidence {
            Evidence::Value(mismatch) => self.wrong_value(mismatch, &ptx),
            Evidence::Reference(end @ End::Fault(fault)) => (fault.message.clone(), ptx.ending(end)),
            Evidence::Reference(end) => (self.message.clone(), ptx.ending(end)),
            Evidence::Subject(end) if self.is_against_ptx() => {
                (self.message.clone(), self.machine_listing().ending(end))
            }
            Evidence::Subject(End::Fault(fault)) => {
                (format!("the machine code faults: {}", fault.message), self.history(&ptx))
            }
            Evidence::Subject(_) => (self.message.clone(), self.history(&ptx)),
            Evidence::Printed { expected, got } => (
                self.message.clone(),
                vec![format!("  {}{expected:?}", ptx.side), format!("  {}{got:?}", self.machine_listing().side)],
            ),
            Evidence::None => {
                let refused = self.failure.as_ref().and_then(|failure| failure.ptx_line);
                (self.message.clone(), ptx.quoted(refused.map(|line| (line, String::new())).as_slice()))
            }
        };
        std::iter::once(first).filter(|first| !first.is_empty()).chain(rest).chain(self.other_buffers()).collect()
    }

    /// The steps of the traced thread through the PTX and then the machine code.
    pub(crate) fn explain_ptx_trace(&self, file: Option<&str>) -> Vec<String> {
        [self.ptx_listing(file).trace(&self.ir_trace), self.machine_listing().trace(&self.ptx_trace)].concat()
    }

    fn wrong_value(&self, mismatch: &Mismatch, ptx: &Listing<'_>) -> (String, Vec<String>) {
        let headline = match mismatch.reference_store.or(mismatch.subject_store) {
            Some(store) => format!("{} wrote {}", store.thread, mismatch.element()),
            None => format!("{} starts with another value", mismatch.element()),
        };
        let also = mismatch.allowed.as_ref().map_or_else(String::new, |allowed| format!(", or {allowed}"));
        let [side, place, store, got] =
            self.machine_listing().store_row(mismatch.subject_store, mismatch.show(mismatch.got));
        let mut lines = ptx.source_table(mismatch.reference_store.map(|store| store.line));
        lines.extend(table(&[
            ptx.store_row(mismatch.reference_store, mismatch.show(mismatch.expected) + &also),
            [side, if self.is_against_ptx() { place } else { String::new() }, store, got],
        ]));
        let history = self.history(ptx);
        if history.len() > 1 {
            lines.push("the value came from".into());
            lines.extend(history);
        }
        (headline, lines)
    }

    fn history(&self, ptx: &Listing<'_>) -> Vec<String> {
        let row = |step: &MachineStep| -> Row {
            let place = step.ptx_line.map_or_else(String::new, |line| format!("{}{line}", ptx.prefix));
            [String::new(), place, step.instruction.clone(), step.result.clone()]
        };
        table(&self.machine.iter().flat_map(|machine| &machine.history).map(row).collect::<Vec<_>>())
    }
}
