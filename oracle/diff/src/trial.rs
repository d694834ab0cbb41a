//! One case under several compilers, as `warpsmith diff` shows it.

use std::fmt::Write;
use std::thread;

use serde_json::{Value, json};
use warpsmith_launch::{End, Launch, Place};

use crate::check::cores;
use crate::compiler::{quote, quote_all};
use crate::settings::flag_name;
use crate::{Case, Compiler, Error, Evidence, Family, Report, Settings, Verdict, check};

/// The reports on several compilers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// In the order of the compilers.
    pub results: Vec<TrialResult>,
    flags: Vec<String>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrialResult {
    pub compiler: Compiler,
    pub report: Report,
    /// For a compiler at fault: the compilers and levels that get the case right, such as `llc-22 -O0`.
    pub agreeing: Vec<String>,
}

impl Trial {
    /// [`check`]s each compiler, several at a time. One that is at fault is also tried at the other end of `-O`, and the
    /// own back end is tried beside it.
    pub fn run(
        case: &Case,
        launch: Option<&Launch>,
        compilers: &[Compiler],
        settings: &Settings,
    ) -> Result<Self, Error> {
        let settings = &launch.map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
        let mut reports = Vec::new();
        for batch in compilers.chunks(cores()) {
            let [first, others @ ..] = batch else { continue };
            reports.extend(thread::scope(|scope| {
                let others: Vec<_> = others
                    .iter()
                    .map(|compiler| scope.spawn(move || check(case, launch, compiler, settings)))
                    .collect();
                let first = check(case, launch, first, settings);
                let others = others
                    .into_iter()
                    .map(|handle| handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
                std::iter::once(first).chain(others).collect::<Result<Vec<_>, _>>()
            })?);
        }
        let agreeing: Vec<String> = compilers
            .iter()
            .zip(&reports)
            .filter(|(_, it)| it.verdict == Verdict::Agree)
            .map(|(it, _)| it.name().into())
            .collect();
        let own_is_missing = compilers.iter().all(|compiler| compiler.family() != Family::Own);
        let result = |(compiler, report): (&Compiler, Report)| {
            let mut result = TrialResult { compiler: compiler.clone(), agreeing: Vec::new(), report };
            if result.report.verdict.is_compiler_fault() {
                let launch = result.report.launch.as_ref().or(launch);
                let own = (own_is_missing && agrees(case, launch, &Compiler::own(), settings)).then(|| "own".into());
                result.agreeing =
                    agreeing.iter().cloned().chain(own).chain(other_level(case, launch, compiler, settings)).collect();
            }
            result
        };
        Ok(Self { results: compilers.iter().zip(reports).map(result).collect(), flags: settings.distinct_flags() })
    }

    /// For a person. `file` is what to call the IR, and `options` are the words that `reduce` would need besides the
    /// file, the compiler and the flags.
    pub fn render(&self, case: &Case, file: &str, options: &[String]) -> String {
        let mut text = String::new();
        let mut previous = Vec::new();
        let width = self.results.iter().map(|result| result.report.verdict.name().len()).max().unwrap_or(0);
        for result @ TrialResult { compiler, report, .. } in &self.results {
            let is_fault = report.verdict.is_compiler_fault();
            let remark =
                if is_fault && !self.flags.is_empty() { format!(" {}", self.flags.join(" ")) } else { share(report) };
            let _ = writeln!(text, "{:width$}  {}{remark}", report.verdict, compiler.name());
            let lines = self.details(result, case, file, options);
            // What is wrong with the input is the same for each compiler.
            if is_fault || lines != previous {
                text.extend(lines.iter().map(|line| format!("  {line}\n")));
            }
            previous = lines;
        }
        text
    }

    fn details(
        &self,
        TrialResult { compiler, report, agreeing }: &TrialResult,
        case: &Case,
        file: &str,
        options: &[String],
    ) -> Vec<String> {
        let name = if case.cuda_source().is_some() { "clang's IR" } else { file.rsplit('/').next().unwrap_or(file) };
        let function = report
            .launch
            .as_ref()
            .and_then(|launch| launch.kernel.as_ref())
            .filter(|_| report.verdict.is_compiler_fault());
        let mut lines: Vec<String> = function
            .map(|name| format!("in `{name}`, under a derived launch (--save-launch writes it)"))
            .into_iter()
            .collect();
        if report.functions.len() < 2 || report.verdict.is_compiler_fault() {
            lines.extend(report.explain(case, name));
        }
        if report.functions.len() > 1 {
            let row = |it: &crate::FunctionReport| match it.verdict {
                Verdict::Agree => format!("{:12}  {}  ({} launches)", it.verdict, it.name, it.launches),
                _ => format!("{:12}  {}: {}", it.verdict, it.name, it.message),
            };
            lines.extend(report.functions.iter().map(row));
        }
        lines.extend(report.explain_trace(case, name));
        lines.extend((!agreeing.is_empty()).then(|| format!("agree: {}", agreeing.join(", "))));
        if report.verdict.is_compiler_fault() && !matches!(compiler.family(), Family::Ptx | Family::Nvcc | Family::Host)
        {
            let words = [&[file.to_owned()], options, &self.flags].concat();
            lines.push(format!("next:  reduce {} --compiler {}", quote_all(&words), quote(compiler.name())));
        }
        lines
    }

    /// For a program: `{"results": [{"compiler", "verdict", "compared", …}]}`.
    pub fn to_json(&self) -> Value {
        json!({ "results": self.results.iter().map(TrialResult::to_json).collect::<Vec<_>>() })
    }
}

fn agrees(case: &Case, launch: Option<&Launch>, compiler: &Compiler, settings: &Settings) -> bool {
    check(case, launch, compiler, settings).is_ok_and(|report| report.verdict == Verdict::Agree)
}

fn other_level(case: &Case, launch: Option<&Launch>, compiler: &Compiler, settings: &Settings) -> Option<String> {
    let given = settings.flags.iter().rfind(|flag| flag_name(flag) == "O");
    let level = if given.is_some_and(|flag| flag.ends_with('0')) { "-O2" } else { "-O0" };
    let mut settings = settings.clone();
    settings.flags.push(level.into());
    let has_levels = matches!(compiler.family(), Family::Own | Family::Llc | Family::Nvvm);
    (has_levels && agrees(case, launch, compiler, &settings)).then(|| format!("{} {level}", compiler.name()))
}

fn share(report: &Report) -> String {
    match report.not_compared().first() {
        _ if report.verdict != Verdict::Agree => String::new(),
        None => "  (all bits compared)".into(),
        // Rounded down, so that 100% means all.
        Some((reason, _)) => format!(
            "  ({:.1}% of bits compared; most of the rest: {reason})",
            (report.compared() * 1000.0).floor() / 10.0
        ),
    }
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
        if report.verdict.is_compiler_fault() {
            (object["agree"], object["seed"]) = (json!(self.agreeing), json!(report.seed));
        }
        if let Some(known) = report.known {
            object["known"] = json!(known.name);
        }
        match &report.evidence {
            Evidence::Value(it) => {
                let side = |bits: u64, store| json!({ "bits": format!("{bits:#x}"), "store": place(store) });
                let (ir, ptx) = (side(it.expected, it.ir_store), side(it.got, it.ptx_store));
                object["mismatch"] = json!({ "buffer": it.key.short(), "element": it.index, "ir": ir, "ptx": ptx });
            }
            Evidence::Ir(End::Fault(it)) | Evidence::Ptx(End::Fault(it)) => {
                object["fault"] = json!({ "kind": it.kind.name(), "at": place(Some(it.at)), "other": place(it.other) });
            }
            _ => {}
        }
        if !report.functions.is_empty() {
            let row = |it: &crate::FunctionReport| json!({ "name": it.name, "verdict": it.verdict, "message": it.message, "launches": it.launches });
            object["functions"] = report.functions.iter().map(row).collect();
        }
        for (key, steps) in [("ir_trace", &report.ir_trace), ("ptx_trace", &report.ptx_trace)]
            .into_iter()
            .filter(|(_, steps)| !steps.is_empty())
        {
            object[key] = steps.iter().map(|step| json!({ "line": step.line, "result": step.result })).collect();
        }
        object
    }
}
