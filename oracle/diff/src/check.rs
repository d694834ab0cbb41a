//! The whole check of one case under one compiler.

use std::sync::Arc;

use warpsmith_emu::Program;
use warpsmith_launch::{Launch, Outcome, RunOptions};
use warpsmith_machine::on_cores;

use crate::derive::{self, Wrapped};
use crate::judge::interpret;
use crate::{Case, Compiler, Deviation, Error, Family, LlvmTool, Ptxas, Reference, Report, Settings, Verdict, native};

/// Compiles `case`, has ptxas judge the PTX, runs both, and compares.
///
/// The launch may name a device function, which then gets a kernel wrapped round it. With no launch, or one that has only flags, every function is
/// tried under launches derived from its signature.
pub fn check(case: &Case, launch: Option<&Launch>, compiler: &Compiler, settings: &Settings) -> Result<Report, Error> {
    if settings.gpu {
        native::gpu::require_driver()?;
    }
    let settings = &launch.map_or_else(|| settings.clone(), |launch| settings.for_launch(launch));
    let compiles_ir = !matches!(compiler.family(), Family::Nvcc | Family::Ptx) && case.cuda_source().is_none();
    let mut report = match launch.filter(|launch| !launch.has_only_flags()) {
        Some(launch) => match compiles_ir.then(|| case.wrapped_for(launch)).flatten() {
            Some((case, launch)) => check_launch(&case, &launch, compiler, settings)?,
            None => check_launch(case, launch, compiler, settings)?,
        },
        None => {
            let wrapped = Wrapped::new(case, |_| compiles_ir);
            match Built::new(&wrapped.case, compiler, settings)? {
                Ok(built) => built.annotate(derive::check_functions(&wrapped, &built)?),
                Err(report) => *report,
            }
        }
    };
    report.known = Deviation::recognise(compiler, case, &report);
    Ok(report)
}

/// Interprets `launch` as the own back end would compile it, on several cores where that is safe. The outcome shows one legal result, and does not say which
/// other floats are allowed, which is slow to work out.
pub fn run_ir(case: &Case, launch: &Launch, settings: &Settings) -> Result<Outcome, Error> {
    let mut options = Compiler::own().interpreter_options(case.module(), &settings.for_launch(launch))?;
    options.bounds = false;
    let wrapped = case.wrapped_for(launch);
    let (case, launch) = wrapped.as_ref().map_or((case, launch), |(case, launch)| (case, launch));
    let run = |run: &RunOptions| {
        let mut options = options.clone();
        options.run = *run;
        interpret(case.module(), launch, &options)
    };
    Ok(on_cores(cores(), launch, &settings.run, &run)?)
}

/// Emulates `launch`, on several cores where that cannot change the outcome.
pub fn run_ptx(program: &Program, launch: &Launch, settings: &Settings) -> Result<Outcome, Error> {
    Ok(on_cores(cores(), launch, &settings.run, &|options| program.run(launch, options))?)
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, std::num::NonZero::get)
}

fn check_launch(case: &Case, launch: &Launch, compiler: &Compiler, settings: &Settings) -> Result<Report, Error> {
    let reference = Reference::new(case.module(), launch, compiler, settings);
    match Built::new(case, compiler, settings)? {
        Ok(built) => Ok(built.annotate(built.judge(&reference?, launch)?)),
        // A crash is one whatever the launch does; a refusal says less than the input's own fault.
        Err(report) if report.verdict.is_compiler_fault() => Ok(*report),
        Err(report) => {
            Ok(reference?.objection().filter(|it| it.verdict == Verdict::UndefinedBehaviour).unwrap_or(*report))
        }
    }
}

/// A case that a compiler has made runnable.
pub(crate) struct Built<'a> {
    pub(crate) case: &'a Case,
    pub(crate) compiler: &'a Compiler,
    pub(crate) settings: &'a Settings,
    form: Form<'a>,
    /// What the compiler got, if that was the case in another dialect.
    rewritten: Option<String>,
}

enum Form<'a> {
    Ptx(Arc<str>, Box<Program>),
    Host(&'a LlvmTool),
}

impl<'a> Built<'a> {
    fn new(case: &'a Case, compiler: &'a Compiler, settings: &'a Settings) -> Result<Result<Self, Box<Report>>, Error> {
        if let Some(jit) = compiler.host_jit() {
            return Ok(Ok(Self { case, compiler, settings, form: Form::Host(jit), rewritten: None }));
        }
        let mut rewritten = None;
        let ptx: Arc<str> = match compiler.compile_rewriting(case, settings, &mut rewritten)? {
            Ok(ptx) => ptx.into(),
            Err(failure) => return Ok(Err(Box::new(failure.into()))),
        };
        let ptxas = settings.ptxas.then(Ptxas::find).flatten();
        let refusal = ptxas.map(|ptxas| ptxas.refusal(&ptx, settings)).transpose()?.flatten();
        let report = match refusal.map_or_else(|| Ok(Program::parse(&ptx)), Err) {
            Ok(Ok(program)) => {
                return Ok(Ok(Self { case, compiler, settings, form: Form::Ptx(ptx, Box::new(program)), rewritten }));
            }
            Ok(Err(error)) => Report::inconclusive(format!("the emulator cannot read the PTX: {error}")),
            Err(failure) => failure.into(),
        };
        Ok(Err(Box::new(Report { ptx: Some(ptx), ..report })))
    }

    fn annotate(&self, report: Report) -> Report {
        match &self.form {
            Form::Ptx(ptx, _) => Report { ptx: Some(ptx.clone()), ..report },
            Form::Host(_) => report,
        }
    }

    pub(crate) fn judge(&self, reference: &Reference<'_>, launch: &Launch) -> Result<Report, Error> {
        let (ptx, program) = match &self.form {
            Form::Ptx(ptx, program) => (ptx, program),
            Form::Host(jit) => return native::host::judge(jit, self.case.module(), reference, launch, self.settings),
        };
        let mut report = reference.judge(program);
        if report.verdict == Verdict::Miscompile && self.compiler.family() == Family::Nvcc {
            report = self.second_opinion(report, launch, program)?;
        }
        if let Some(text) = self.rewritten.as_ref().filter(|_| report.verdict == Verdict::Miscompile) {
            report = reference.doubt_of_rewriting(text, program).unwrap_or(report);
        }
        if self.settings.gpu
            && matches!(report.verdict, Verdict::Agree | Verdict::Inconclusive)
            && reference.objection().is_none()
        {
            return native::gpu::judge(ptx, self.case.module(), reference, launch, self.settings);
        }
        Ok(report)
    }

    /// clang's optimiser settles what CUDA leaves open, such as padding and undefined behaviour, and nvcc may settle it
    /// otherwise. So a difference counts only if it also shows against the IR as the front end wrote it.
    fn second_opinion(&self, report: Report, launch: &Launch, program: &Program) -> Result<Report, Error> {
        let Some(source) = self.case.cuda_source() else { return Ok(report) };
        let plain = Case::from_cuda(source, "-O0", self.settings)?;
        let second = Reference::new(plain.module(), launch, self.compiler, self.settings)?.judge(program);
        Ok(match second.verdict {
            Verdict::Miscompile => report,
            Verdict::Agree => second,
            verdict => {
                Report::new(verdict, format!("in the unoptimised IR: {}", second.message), crate::Evidence::None)
            }
        })
    }
}
