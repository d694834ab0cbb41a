//! A trial as a person reads it.

use warpsmith_launch::source_name;
use warpsmith_process::{quote, quote_all};

use super::{Trial, TrialResult};
use crate::{Case, Family, FunctionReport, Report, Verdict};

impl Trial {
    /// For a person. `file` is what to call the IR, and `options` are the words that `reduce` would need besides the
    /// file, the compiler and the flags.
    pub fn render(&self, case: &Case, file: &str, options: &[String]) -> String {
        self.render_with(Some(case), file, options)
    }

    /// As [`render`](Self::render), for a trial [of PTX](Self::of_ptx).
    pub fn render_ptx(&self, file: &str, options: &[String]) -> String {
        self.render_with(None, file, options)
    }

    fn render_with(&self, case: Option<&Case>, file: &str, options: &[String]) -> String {
        let mut text = String::new();
        let mut previous = Vec::new();
        let width = self.results.iter().map(|result| result.report.verdict.name().len()).max().unwrap_or(0);
        for result @ TrialResult { compiler, report, .. } in &self.results {
            let is_fault = report.verdict.is_compiler_fault();
            let remark =
                if is_fault && !self.flags.is_empty() { format!(" {}", self.flags.join(" ")) } else { share(report) };
            text += &format!("{:width$}  {}{remark}\n", report.verdict, compiler.name());
            let mut lines = result.details(case, file);
            if is_fault && compiler.family() == Family::Ptxas && (case.is_some() || report.cuda.is_some()) {
                lines.push("next:  --save-ptx writes the PTX, which `reduce` takes".into());
            } else if is_fault && !matches!(compiler.family(), Family::Ptx | Family::Ir | Family::Nvcc | Family::Host) {
                let words = [&[file.to_owned()], options, &self.flags].concat();
                lines.push(format!("next:  reduce {} --compiler {}", quote_all(&words), quote(compiler.name())));
            }
            // What is wrong with the input is the same for each compiler.
            if is_fault || report.verdict == Verdict::Agree || lines != previous {
                text.extend(lines.iter().map(|line| format!("  {line}\n")));
            }
            previous = lines;
        }
        text
    }
}

impl TrialResult {
    fn details(&self, case: Option<&Case>, file: &str) -> Vec<String> {
        let (report, is_fault) = (&self.report, self.report.verdict.is_compiler_fault());
        let name = file.rsplit('/').next().unwrap_or(file);
        let mut lines = Vec::new();
        if is_fault && let Some(function) = report.launch.as_ref().and_then(|launch| launch.kernel.as_ref()) {
            let function = source_name(function);
            lines.push(format!("in `{function}`, under a derived launch (--save-launch writes it)"));
        }
        let has_several_functions = report.functions.len() > 1;
        if is_fault || !has_several_functions {
            lines.extend(case.map_or_else(|| report.explain_ptx(Some(name)), |case| report.explain(case, name)));
        }
        if has_several_functions {
            lines.extend(report.functions.iter().map(function_row));
        }
        lines.extend(never_ran(report));
        lines.extend(report.notes.iter().map(|note| format!("note:  {note}")));
        lines
            .extend(case.map_or_else(|| report.explain_ptx_trace(Some(name)), |case| report.explain_trace(case, name)));
        if !self.agreeing.is_empty() {
            lines.push(format!("agree: {}", self.agreeing.join(", ")));
        }
        lines.extend(self.history.iter().map(|history| format!("age:   {history}")));
        lines
    }
}

fn function_row(FunctionReport { source_name: name, verdict, message, launches, .. }: &FunctionReport) -> String {
    match verdict {
        Verdict::Agree => format!("{verdict:12}  {name}  ({launches} launches)"),
        _ => format!("{verdict:12}  {name}: {message}"),
    }
}

/// For an agreement that leaves much of the PTX out, the largest part.
fn never_ran(report: &Report) -> Option<String> {
    const ENOUGH: f64 = 0.9;
    let share = report.covered.share().filter(|&share| report.verdict == Verdict::Agree && share < ENOUGH)?;
    let percent = (share * 100.0).floor();
    let gap = report.covered.largest_gap()?;
    let [first, last] = gap.lines;
    let (subject, gap) = match report.is_on_machine_code() {
        true => ("machine", format!("from {first:#x} to {last:#x}, in `{}`", source_name(&gap.function))),
        false => ("PTX's", gap.to_string()),
    };
    Some(format!("{percent}% of the {subject} instructions ran; the largest part that did not is {gap}"))
}

/// For an agreement, how much was compared.
fn share(report: &Report) -> String {
    match report.not_compared().first() {
        _ if report.verdict != Verdict::Agree => String::new(),
        None => "  (all bits compared)".into(),
        Some((reason, _)) => {
            // Rounded down, so that 100% means all.
            let percent = (report.compared() * 1000.0).floor() / 10.0;
            format!("  ({percent:.1}% of bits compared; most of the rest: {reason})")
        }
    }
}
