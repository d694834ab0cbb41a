//! Compile, assemble, parse and judge: the one way from a case to the verdict on what a compiler makes of it.

use std::fmt;

use warpsmith_compilers::{Depth, Header, Ptxas, Translation, Validity};
use warpsmith_emu::Program;
use warpsmith_ir::Module;

use crate::{Case, Compiler, Error, Family, Reference, Report, Settings, refinement};

/// PTX or IR that a compiler made of a case, and that can be run. It may be judged under any number of launches.
pub struct Build {
    translation: Translation,
    subject: Subject,
    /// Why ptxas, which was asked, did not judge it.
    unjudged: Option<&'static str>,
}

enum Subject {
    Ptx(Box<Program>),
    Ir(Box<Module>),
}

impl fmt::Debug for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Build").field("ptx", &self.ptx()).finish_non_exhaustive()
    }
}

impl Build {
    /// Compiles `case`, and has ptxas judge the PTX. Where there is nothing to run, gives the report that says why.
    pub fn new(case: &Case, compiler: &Compiler, settings: &Settings) -> Result<Result<Self, Box<Report>>, Error> {
        let mut build = match Self::unassembled(case, compiler, settings)? {
            Ok(build) if build.program().is_some() => build,
            nothing_to_assemble => return Ok(nothing_to_assemble),
        };
        match validity(build.ptx(), settings)? {
            Validity::Valid => {}
            Validity::Unjudged(reason) => build.unjudged = settings.ptxas.then_some(reason),
            Validity::Invalid(failure) => return Ok(Err(with_ptx(failure.into(), build.ptx()).into())),
        }
        Ok(Ok(build))
    }

    /// As [`new`](Self::new), but ptxas, which takes longer than all the rest, sees only PTX that the emulator cannot
    /// read. The caller asks for the [`refusal`](Self::refusal) where that is worth the time.
    pub fn unassembled(
        case: &Case,
        compiler: &Compiler,
        settings: &Settings,
    ) -> Result<Result<Self, Box<Report>>, Error> {
        let translation = match compiler.translate(case, settings)? {
            Ok(translation) => translation,
            Err(failure) => return Ok(Err(Box::new(failure.into()))),
        };
        let gives_ir = match compiler.family() {
            Family::Opt | Family::Ir => true,
            family => family == Family::Command && translation.is_ir(),
        };
        if gives_ir {
            return Ok(match refinement::read(&translation.output, case, compiler.family())? {
                Ok(module) => Ok(Self { translation, subject: Subject::Ir(module.into()), unjudged: None }),
                Err(report) => Err(with_ptx(Report { output_is_ir: true, ..report }, &translation.output).into()),
            });
        }
        let unread = match Program::parse(&translation.output) {
            Ok(program) => return Ok(Ok(Self { translation, subject: Subject::Ptx(program.into()), unjudged: None })),
            Err(error) => Report::inconclusive(format!("the emulator cannot read the PTX: {error}")),
        };
        let report = refusal(&translation.output, settings)?.unwrap_or(unread);
        Ok(Err(with_ptx(report, &translation.output).into()))
    }

    /// The report on PTX that is not valid. `None` if it is, if ptxas cannot tell, and for IR.
    pub fn refusal(&self, settings: &Settings) -> Result<Option<Report>, Error> {
        self.program().map_or(Ok(None), |_| refusal(self.ptx(), settings))
    }

    pub(crate) fn ptx(&self) -> &str {
        &self.translation.output
    }

    /// The PTX, unless the compiler gave IR.
    pub fn program(&self) -> Option<&Program> {
        match &self.subject {
            Subject::Ptx(program) => Some(program.as_ref()),
            Subject::Ir(_) => None,
        }
    }

    pub(crate) fn passes(&self) -> &[String] {
        &self.translation.passes
    }

    /// Runs the kernel of `reference`'s launch, and compares.
    pub fn judge(&self, reference: &Reference<'_>) -> Report {
        reference.judge_translation(&self.translation, &|reference| match &self.subject {
            Subject::Ptx(program) => reference.judge(program),
            Subject::Ir(module) => refinement::judge(reference, module),
        })
    }

    /// Gives `report` the PTX that its lines refer to, and says if that may not be valid.
    pub(crate) fn annotate(&self, mut report: Report) -> Report {
        report.notes.extend(self.unjudged.map(|reason| format!("ptxas did not judge the PTX: {reason}")));
        report.output_is_ir = self.program().is_none();
        with_ptx(report, self.ptx())
    }
}

fn with_ptx(report: Report, ptx: &str) -> Report {
    Report { ptx: Some(ptx.into()), ..report }
}

fn refusal(ptx: &str, settings: &Settings) -> Result<Option<Report>, Error> {
    let Validity::Invalid(failure) = validity(ptx, settings)? else { return Ok(None) };
    Ok(Some(with_ptx(failure.into(), ptx)))
}

fn validity(ptx: &str, settings: &Settings) -> Result<Validity, Error> {
    let validity = match settings.ptxas.then(Ptxas::find).flatten() {
        Some(ptxas) => ptxas.assemble(ptx, Depth::Code, &settings.deadline())?,
        None => Validity::Unjudged("it was not found; see `warpsmith tools`"),
    };
    Ok(match validity {
        Validity::Unjudged(_) => Header::of(ptx).impossibility().map_or(validity, Validity::Invalid),
        judged => judged,
    })
}
