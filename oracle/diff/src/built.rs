//! A case that is ready to be judged under any number of launches, by each executor that the settings ask for.

use warpsmith_compilers::{Card, Code, Host};
use warpsmith_emu::Program;
use warpsmith_ir::{DataLayout, Layouts, Module, Op};
use warpsmith_launch::{End, FaultKind, Launch};

use crate::compiler::Route;
use crate::executors::{NotRun, OnHost};
use crate::{Assembly, Build, Case, Compiler, Error, Evidence, Family, Reference, Report, Settings, Verdict};

/// How PTX whose flags are not known may have had `__nvvm_reflect` answered: by libNVVM's defaults, and by its options
/// that flush.
const OTHER_ANSWERS: [&[&str]; 3] = [
    &["__CUDA_PREC_DIV=1", "__CUDA_PREC_SQRT=1"],
    &["__CUDA_PREC_DIV=1", "__CUDA_PREC_SQRT=1", "__CUDA_FTZ=1"],
    &["__CUDA_PREC_DIV=0", "__CUDA_PREC_SQRT=0", "__CUDA_FTZ=1"],
];

/// The same for IR: an opt that was told no target knows no architecture.
const ANSWERS_OF_OPT: [&[&str]; 2] = [&["__CUDA_PREC_SQRT=0"], &["__CUDA_PREC_SQRT=0", "__CUDA_ARCH=0"]];

pub(crate) struct Built<'a> {
    pub(crate) case: &'a Case,
    pub(crate) compiler: &'a Compiler,
    pub(crate) settings: &'a Settings,
    form: Form<'a>,
}

enum Form<'a> {
    Ptx(Box<Build>),
    Machine(Box<Assembly>),
    Host(&'a Host),
}

impl<'a> Built<'a> {
    /// Where there is nothing to run, gives the report that says why.
    pub(crate) fn new(
        case: &'a Case,
        compiler: &'a Compiler,
        settings: &'a Settings,
    ) -> Result<Result<Self, Box<Report>>, Error> {
        if let Route::Host(host) = &compiler.0 {
            return Ok(Ok(Self { case, compiler, settings, form: Form::Host(host) }));
        }
        if compiler.family() == Family::Ptxas {
            let assembly = Assembly::of_case(case, compiler, settings)?;
            return Ok(assembly.map(|it| Self { case, compiler, settings, form: Form::Machine(Box::new(it)) }));
        }
        let build = Build::new(case, compiler, settings)?;
        Ok(build.map(|build| Self { case, compiler, settings, form: Form::Ptx(Box::new(build)) }))
    }

    /// As [`Case::locate`], for a report that is yet to be annotated.
    pub(crate) fn locate(&self, mut report: Report) -> Report {
        if let (Form::Ptx(build), Some(_)) = (&self.form, self.case.cuda_source()) {
            report.ptx = build.program().map(|_| build.ptx().into());
        }
        self.case.locate(report)
    }

    /// Gives `report` the PTX that its lines refer to.
    pub(crate) fn annotate(&self, report: Report) -> Report {
        match &self.form {
            Form::Ptx(build) => build.annotate(report),
            Form::Machine(_) | Form::Host(_) => report,
        }
    }

    pub(crate) fn judge(&self, reference: &Reference<'_>, launch: &Launch) -> Result<Report, Error> {
        let build = match &self.form {
            Form::Ptx(build) => build,
            Form::Machine(assembly) => return assembly.judge_for(reference, self.settings),
            Form::Host(host) => return self.on_host(host, reference),
        };
        let mut report = build.judge(reference);
        if report.verdict == Verdict::Miscompile
            && self.compiler.family() == Family::Nvcc
            && let Some(program) = build.program()
        {
            report = self.second_opinion(report, launch, program)?;
        }
        if report.verdict == Verdict::Miscompile {
            report = self.under_other_answers(launch, build)?.unwrap_or(report);
        }
        if self.settings.gpu
            && matches!(report.verdict, Verdict::Agree | Verdict::Inconclusive)
            && reference.objection().is_none()
            && let Some(program) = build.program()
        {
            let on_card = self.on_card(build, program, reference)?;
            // Where both agree, the emulator's report knows more.
            if (on_card.verdict, report.verdict) != (Verdict::Agree, Verdict::Agree) {
                report = on_card;
            }
        }
        Ok(report)
    }

    fn on_host(&self, host: &Host, reference: &Reference<'_>) -> Result<Report, Error> {
        if let Some(report) = reference.objection() {
            return Ok(report);
        }
        if reference.outcome().order_dependent || !reference.outcome().finished() {
            let why = "the host runs only kernels that finish, and whose threads do not communicate";
            return Ok(Report::new(Verdict::Rejected, why, Evidence::None));
        }
        match reference.hold(&OnHost { host, module: self.case.module(), invocation: &self.settings.invocation()? }) {
            Ok(report) if report.verdict == Verdict::Agree => Ok(report),
            Ok(report) => Ok(report.elsewhere("on this CPU")),
            Err(NotRun::Refused(failure)) => Ok(failure.into()),
            Err(NotRun::Error(error)) => Err(error),
        }
    }

    /// Holds the card to the IR, after the emulator found nothing wrong with the PTX.
    fn on_card(&self, build: &Build, program: &Program, reference: &Reference<'_>) -> Result<Report, Error> {
        let card = Card::find()?;
        let binding = &reference.bind(program);
        let deadline = &self.settings.deadline();
        let mut reports = Vec::new();
        let mut verdicts = Vec::new();
        for &level in Card::levels(build.ptx()) {
            let results = card.run(Code::ptx(build.ptx(), level), &binding.launch, deadline)?;
            let mut report = reference.judge_results(&binding.align(results));
            let buffer = if let Evidence::Value(mismatch) = &report.evidence { Some(&mismatch.key) } else { None };
            if report.verdict == Verdict::Miscompile && reference.depends_on_addresses(buffer) {
                report =
                    Report::inconclusive("the result depends on the addresses of the buffers, which the card chooses");
            }
            let report = report.unless_set_up_may_differ(&binding.launch);
            verdicts.push(format!("{} at ptxas -O{level}", report.verdict));
            reports.push(report);
        }
        let gravity = |report: &Report| (report.verdict == Verdict::Miscompile, report.verdict != Verdict::Agree);
        let worst = reports.into_iter().max_by_key(gravity).unwrap_or_else(|| Report::inconclusive("it was not run"));
        Ok(match worst.verdict {
            Verdict::Agree => worst,
            _ => worst.elsewhere(&format!("on the card ({})", verdicts.join(", "))),
        })
    }

    /// A command, or whatever made given PTX, answers `__nvvm_reflect` as it likes. Gives the report under likely
    /// answers that explain a difference.
    fn under_other_answers(&self, launch: &Launch, build: &Build) -> Result<Option<Report>, Error> {
        let module = self.case.module();
        let asks = ["__nvvm_reflect", "__nvvm_reflect_ocl", "llvm.nvvm.reflect"].map(|name| module.find_global(name));
        let likely = match self.compiler.family() {
            _ if asks.iter().all(Option::is_none) => &[],
            Family::Ptx => &OTHER_ANSWERS[..],
            // It is told whether to flush.
            Family::Command => &OTHER_ANSWERS[..1],
            Family::Ir => &ANSWERS_OF_OPT[..],
            _ => &[],
        };
        for answers in likely {
            let mut settings = self.settings.clone();
            settings.flags.splice(0..0, answers.iter().map(|answer| format!("-nvvm-reflect-add={answer}")));
            let mut report = build.judge(&Reference::new(module, launch, self.compiler, &settings)?);
            if matches!(report.verdict, Verdict::Agree | Verdict::Inconclusive) {
                report.notes.push(format!("this takes `__nvvm_reflect` to have given {}", answers.join(", ")));
                return Ok(Some(report));
            }
        }
        Ok(None)
    }

    /// clang's optimiser settles what CUDA leaves open, such as padding and undefined behaviour, and nvcc may settle it
    /// otherwise. So a difference counts only if it also shows against the IR as the front end wrote it.
    fn second_opinion(&self, report: Report, launch: &Launch, program: &Program) -> Result<Report, Error> {
        let Some(plain) = self.case.unoptimised(self.settings)? else { return Ok(report) };
        let second = Reference::new(plain.module(), launch, self.compiler, self.settings)?.judge(program);
        Ok(match second.verdict {
            Verdict::Miscompile if is_misaligned(&report) && has_underaligned_access(plain.module()) => {
                let why = "the source accesses a value at less than its type's alignment, which CUDA does not allow";
                Report::inconclusive(format!("{}; {why}", report.message))
            }
            Verdict::Miscompile => report,
            Verdict::Agree => second,
            verdict => {
                let second = plain.locate(second);
                Report::new(verdict, format!("in the unoptimised IR: {}", second.message), Evidence::None)
            }
        })
    }
}

fn is_misaligned(report: &Report) -> bool {
    matches!(&report.evidence, Evidence::Subject(End::Fault(fault)) if fault.kind == FaultKind::Misaligned)
}

/// For a cast such as `(int *)bytes`, clang states the alignment of the array, where nvcc trusts the type.
fn has_underaligned_access(module: &Module) -> bool {
    let cx = &module.cx;
    let layouts = Layouts::new(DataLayout::nvptx(true, false));
    module.definitions().any(|(_, body)| {
        body.all_insts().any(|inst| {
            let (align, ty) = match body[inst].op {
                Op::Load { align, .. } => (align, body[inst].ty),
                Op::Store { align, .. } => (align, body.type_of(cx, body[inst].operands[0])),
                _ => return false,
            };
            align.is_some_and(|align| align < layouts.align(cx, ty))
        })
    })
}
