//! IR as the subject. It must refine the reference: it may leave less open, and never more.

use std::convert::Infallible;

use warpsmith_interp::Options;
use warpsmith_ir::{DataLayout, Linkage, Module};
use warpsmith_judge::Executor;
use warpsmith_launch::{Allowed, Launch, Outcome, RunOptions};

use crate::binding::Binding;
use crate::derive::Wrapped;
use crate::executors::{interpret, misfit};
use crate::{Case, Error, Failure, Family, Reference, Report, Verdict};

/// The module in `text`, which a compiler of `family` made of `input`, or the report that says why it cannot be run.
pub(crate) fn read(text: &str, input: &Case, family: Family) -> Result<Result<Module, Report>, Error> {
    let unread = |error: &dyn std::fmt::Display| Report::inconclusive(format!("its output cannot be read: {error}"));
    let module = match warpsmith_ir::parse(text) {
        Ok(module) => module,
        Err(error) => return Ok(Err(unread(&error))),
    };
    match warpsmith_ir::verify(&module) {
        Ok(()) => {}
        Err(error) if family == Family::Command => {
            let message = format!("it wrote IR that is not valid: {}", error.message);
            return Ok(Err(Failure::new(warpsmith_compilers::FailureKind::Crash, message).into()));
        }
        // opt has verified it, by the rules of its own release.
        Err(error) => return Ok(Err(unread(&error))),
    }
    if family != Family::Ir {
        return Ok(Ok(module));
    }
    // What was transformed earlier lacks what has since been added to the input.
    let mut output = Case::new(text.into(), module);
    output.link(input.input().libraries)?;
    let module = output.module();
    // A private function may have been fitted to its callers.
    let keeps_its_meaning = |name: &str| {
        let linkage = module.find_global(name).map(|function| module.globals[function].linkage);
        !matches!(linkage, Some(Linkage::Private | Linkage::Internal))
    };
    Ok(Ok(Wrapped::new(&output, keeps_its_meaning).case.module().clone()))
}

/// Transformed IR in the interpreter.
struct Transformed<'a> {
    module: &'a Module,
    binding: &'a Binding<'a>,
    options: &'a Options,
}

impl Executor for Transformed<'_> {
    type Error = Infallible;

    fn name(&self) -> &str {
        "output"
    }

    fn states_its_orderings(&self) -> bool {
        true
    }

    fn run(&self, _: &Launch, run: &RunOptions) -> Result<Outcome, Infallible> {
        let mut options = self.options.clone();
        options.run = *run;
        // One legal result is wanted of the subject, and not all of them.
        options.bounds = false;
        let mut outcome = interpret(self.module, &self.binding.launch, &options).unwrap_or_else(misfit);
        let allowances = outcome.buffers.iter_mut().flat_map(|buffer| &mut buffer.allowances);
        for allowance in allowances.filter(|allowance| allowance.allowed == Allowed::Anything) {
            allowance.allowed =
                Allowed::Tainted { bits: u8::MAX, origin: "poison or undef".into(), may_be_padding: false };
        }
        Ok(self.binding.align(outcome))
    }
}

/// Holds `output` to `reference`, both under the data layout that the transformation had.
pub(crate) fn judge(reference: &Reference<'_>, output: &Module) -> Report {
    let under = |layout: DataLayout| match reference.under_layout(layout) {
        Some(other) => hold(&other, output),
        None => hold(reference, output),
    };
    let stated = output.data_layout.map(|layout| output.cx.text(layout)).filter(|text| !text.is_empty());
    if let Some(layout) = stated.and_then(|text| text.parse().ok()) {
        return under(layout);
    }
    // With no layout stated, LLVM's own tools take its default, which is no target's.
    let report = hold(reference, output);
    match "".parse() {
        Ok(default) if report.verdict == Verdict::Miscompile => {
            Some(under(default)).filter(|second| second.verdict != Verdict::Miscompile).unwrap_or(report)
        }
        _ => report,
    }
}

fn hold(reference: &Reference<'_>, output: &Module) -> Report {
    let binding = reference.bind(output);
    let Ok(report) = reference.hold(&Transformed { module: output, binding: &binding, options: reference.options() });
    let report = match binding.lost_variable().filter(|_| report.verdict == Verdict::Agree) {
        Some(key) => Report::inconclusive(format!("the IR writes {key}, and the output has no such variable")),
        None => report,
    };
    Report { output_is_ir: true, ..report }
}
