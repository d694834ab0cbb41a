//! A trial as a program reads it.

use serde_json::{Value, json};
use warpsmith_launch::{End, Place};

use super::{Trial, TrialResult};
use crate::report::MachineStep;
use crate::{Deviation, Evidence, FunctionReport, Mismatch, Verdict};

impl Trial {
    /// For a program: `{"results": [{"compiler", "verdict", "compared", …}]}`.
    pub fn to_json(&self) -> Value {
        json!({ "results": self.results.iter().map(TrialResult::to_json).collect::<Vec<_>>() })
    }
}

fn function(report: &FunctionReport) -> Value {
    json!({ "name": report.name, "verdict": report.verdict, "message": report.message, "launches": report.launches })
}

fn place(place: Option<Place>) -> Value {
    place.map_or(Value::Null, |it| json!({ "block": it.thread.block, "thread": it.thread.thread, "line": it.line }))
}

impl TrialResult {
    fn to_json(&self) -> Value {
        let report = &self.report;
        let mut object =
            json!({ "compiler": self.compiler.name(), "verdict": report.verdict, "compared": report.compared() });
        if report.verdict == Verdict::Agree {
            object["not_compared"] = report.not_compared().into_iter().collect();
        } else {
            (object["message"], object["signature"]) = (json!(report.message), json!(report.signature()));
        }
        if let Some(share) = report.covered.share() {
            object["covered"] = json!(share);
        }
        if let Some(gap) = report.covered.largest_gap() {
            let places = if report.is_on_machine_code() { "offsets" } else { "lines" };
            object["never_ran"] =
                json!({ "function": gap.function, places: gap.lines, "instructions": gap.instructions });
        }
        if report.verdict.is_compiler_fault() {
            (object["agree"], object["seed"]) = (json!(self.agreeing), json!(report.seed));
        }
        if let Some(history) = &self.history {
            object["regression"] = json!(history.is_regression());
        }
        if !report.notes.is_empty() {
            object["notes"] = json!(report.notes);
        }
        if let Some(known) = report.known {
            object["known"] = json!(known.name);
        }
        let [reference, subject] = report.sides().map(str::to_lowercase);
        let (reference, subject) = (reference.as_str(), subject.as_str());
        if let Some(pass) = &report.pass {
            object["pass"] = json!(pass.name);
        }
        if let Some(machine) = report.machine.as_ref().filter(|machine| !machine.history.is_empty()) {
            let step = |it: &MachineStep| json!({ "instruction": it.instruction, "result": it.result, "ptx_line": it.ptx_line });
            object["instructions"] = machine.history.iter().map(step).collect();
        }
        match &report.evidence {
            Evidence::Value(it) => {
                let side = |bits: u64, store| json!({ "bits": format!("{bits:#x}"), "store": place(store) });
                let (expected, got) = (side(it.expected, it.reference_store), side(it.got, it.subject_store));
                object["mismatch"] =
                    json!({ "buffer": it.key.short(), "element": it.index, reference: expected, subject: got });
                let buffer = |(it, known): (&Mismatch, Option<&Deviation>)| json!({ "buffer": it.key.short(), "element": it.index, "known": known.map(|known| &known.name) });
                object["wrong_buffers"] = report.wrong_buffers().into_iter().map(buffer).collect();
            }
            Evidence::Reference(End::Fault(it)) | Evidence::Subject(End::Fault(it)) => {
                object["fault"] = json!({ "kind": it.kind.name(), "at": place(Some(it.at)), "other": place(it.other) });
            }
            _ => {}
        }
        if !report.functions.is_empty() {
            object["functions"] = report.functions.iter().map(function).collect();
        }
        for (side, steps) in [(reference, &report.ir_trace), (subject, &report.ptx_trace)] {
            if !steps.is_empty() {
                object[format!("{side}_trace")] =
                    steps.iter().map(|step| json!({ "line": step.line, "result": step.result })).collect();
            }
        }
        object
    }
}
