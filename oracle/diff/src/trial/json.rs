//! A trial as a program reads it.

use serde_json::{Value, json};
use warpsmith_launch::End;

use super::{Trial, TrialResult};
use crate::report::{MachineStep, ir_origin};
use crate::{Case, Deviation, Evidence, FunctionReport, Listing, Mismatch, Verdict};

impl Trial {
    /// For a program: `{"results": [{"compiler", "verdict", "compared", …}]}`. A trial of PTX has no `case`.
    pub fn to_json(&self, case: Option<&Case>) -> Value {
        json!({ "results": self.results.iter().map(|result| result.to_json(case)).collect::<Vec<_>>() })
    }
}

fn function(report: &FunctionReport) -> Value {
    let FunctionReport { name, source_name, verdict, message, launches } = report;
    json!({ "name": name, "source_name": source_name, "verdict": verdict, "message": message, "launches": launches })
}

impl TrialResult {
    fn to_json(&self, case: Option<&Case>) -> Value {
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
        let [input, output] = report.listings(case, "");
        match &report.evidence {
            Evidence::Value(it) => {
                let side = |listing: &Listing<'_>, bits: u64, store, origin: Option<u32>| {
                    let origin = origin.map(|line| json!({ "line": line, "source": listing.source(line) }));
                    json!({ "bits": format!("{bits:#x}"), "store": listing.place_to_json(store), "origin": origin })
                };
                let origin = case.filter(|_| report.machine.is_none()).and_then(|case| ir_origin(case.module(), it));
                let expected = side(&input, it.expected, it.reference_store, origin);
                let got = side(&output, it.got, it.subject_store, it.subject_origin);
                object["mismatch"] =
                    json!({ "buffer": it.key.short(), "element": it.index, reference: expected, subject: got });
                let buffer = |(it, known): (&Mismatch, Option<&Deviation>)| json!({ "buffer": it.key.short(), "element": it.index, "known": known.map(|known| &known.name) });
                object["wrong_buffers"] = report.wrong_buffers().into_iter().map(buffer).collect();
            }
            Evidence::Reference(End::Fault(it)) => object["fault"] = input.fault_to_json(it),
            Evidence::Subject(End::Fault(it)) => object["fault"] = output.fault_to_json(it),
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
