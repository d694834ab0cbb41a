//! A case that a compiler has made runnable, to be judged under any number of launches.

use warpsmith_emu::Program;
use warpsmith_launch::Launch;

use crate::{
    Case, Compiler, Error, Evidence, Family, LlvmTool, Ptxas, Reference, Report, Settings, Translation, Verdict, native,
};

pub(crate) struct Built<'a> {
    pub(crate) case: &'a Case,
    pub(crate) compiler: &'a Compiler,
    pub(crate) settings: &'a Settings,
    form: Form<'a>,
}

enum Form<'a> {
    Ptx(Translation, Box<Program>),
    Host(&'a LlvmTool),
}

/// The program that `ptx` spells, or the report on PTX that cannot be run.
fn load(ptx: &str, settings: &Settings) -> Result<Result<Program, Report>, Error> {
    if settings.ptxas
        && let Some(ptxas) = Ptxas::find()
        && let Some(refusal) = ptxas.refusal(ptx, settings)?
    {
        return Ok(Err(refusal.into()));
    }
    Ok(Program::parse(ptx).map_err(|error| Report::inconclusive(format!("the emulator cannot read the PTX: {error}"))))
}

impl<'a> Built<'a> {
    /// Where there is nothing to run, gives the report that says why.
    pub(crate) fn new(
        case: &'a Case,
        compiler: &'a Compiler,
        settings: &'a Settings,
    ) -> Result<Result<Self, Box<Report>>, Error> {
        if let Some(jit) = compiler.host_jit() {
            return Ok(Ok(Self { case, compiler, settings, form: Form::Host(jit) }));
        }
        let translation = match compiler.translate(case, settings)? {
            Ok(translation) => translation,
            Err(failure) => return Ok(Err(Box::new(failure.into()))),
        };
        Ok(match load(&translation.ptx, settings)? {
            Ok(program) => Ok(Self { case, compiler, settings, form: Form::Ptx(translation, Box::new(program)) }),
            Err(report) => Err(Box::new(Report { ptx: Some(translation.ptx.into()), ..report })),
        })
    }

    /// Gives `report` the PTX that its lines refer to.
    pub(crate) fn annotate(&self, report: Report) -> Report {
        match &self.form {
            Form::Ptx(translation, _) => Report { ptx: Some(translation.ptx.as_str().into()), ..report },
            Form::Host(_) => report,
        }
    }

    pub(crate) fn judge(&self, reference: &Reference<'_>, launch: &Launch) -> Result<Report, Error> {
        let (translation, program) = match &self.form {
            Form::Ptx(translation, program) => (translation, program),
            Form::Host(jit) => return native::host::judge(jit, self.case.module(), reference, launch, self.settings),
        };
        let mut report = reference.judge_translation(translation, program);
        if report.verdict == Verdict::Miscompile && self.compiler.family() == Family::Nvcc {
            report = self.second_opinion(report, launch, program)?;
        }
        if self.settings.gpu
            && matches!(report.verdict, Verdict::Agree | Verdict::Inconclusive)
            && reference.objection().is_none()
        {
            return native::gpu::judge(&translation.ptx, self.case.module(), reference, launch, self.settings);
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
            verdict => Report::new(verdict, format!("in the unoptimised IR: {}", second.message), Evidence::None),
        })
    }
}
