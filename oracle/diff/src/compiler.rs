//! What `--compiler` names.

use std::sync::Arc;

use warpsmith_compilers::{Assumptions, Failure, Family, Host, LlvmTool, Pipeline, Stage, Translation, Translator};
use warpsmith_ir::Module;
use warpsmith_process::quote_all;

use crate::assembly::Assembler;
use crate::settings::Language;
use crate::{Case, Error, Report, Settings, Verdict};

/// A compiler that was found. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Compiler(pub(crate) Route);

/// How the IR comes to be run a second time.
#[derive(Clone, Debug)]
pub(crate) enum Route {
    Translated(Arc<dyn Translator>),
    /// By ptxas, from the PTX that the translator gives. Only ptxas is on trial.
    Assembled(Arc<Assembler>, Arc<dyn Translator>),
    /// As it is, on this CPU.
    Host(Host),
}

impl From<Arc<dyn Translator>> for Compiler {
    fn from(translator: Arc<dyn Translator>) -> Self {
        Self(Route::Translated(translator))
    }
}

impl Compiler {
    pub fn own() -> Self {
        warpsmith_compilers::own().into()
    }

    /// One that gives `ptx` whatever it is asked to compile.
    pub fn from_ptx(name: &str, ptx: String) -> Self {
        warpsmith_compilers::given_ptx(name, ptx).into()
    }

    /// One that gives `ir` whatever it is asked to transform.
    pub fn from_ir(name: &str, ir: String) -> Self {
        warpsmith_compilers::given_ir(name, ir).into()
    }

    /// `host`; `ptxas`, `ptxas-13` or a path to one; or what [`warpsmith_compilers::find`] takes.
    pub fn find(name: &str) -> Result<Self, Error> {
        match name {
            "host" => Ok(Self(Route::Host(Host::find()?))),
            _ if Assembler::is_named_by(name) => {
                Ok(Self(Route::Assembled(Assembler::find(name)?.into(), warpsmith_compilers::own())))
            }
            _ => Ok(warpsmith_compilers::find(name)?.into()),
        }
    }

    /// This ptxas, with the PTX of `source` for its input in place of the own back end's. `None` for other compilers.
    pub fn assembling(&self, source: &Self) -> Option<Self> {
        let (Route::Assembled(assembler, _), Route::Translated(source)) = (&self.0, &source.0) else { return None };
        Some(Self(Route::Assembled(assembler.clone(), source.clone())))
    }

    /// The compiler that gets the IR: this one, unless it is ptxas.
    pub(crate) fn front(&self) -> Self {
        match &self.0 {
            Route::Assembled(_, source) => source.clone().into(),
            _ => self.clone(),
        }
    }

    pub(crate) fn assembler(&self) -> Result<&Arc<Assembler>, Error> {
        match &self.0 {
            Route::Assembled(assembler, _) => Ok(assembler),
            _ => Err(Error::Usage(format!("`{}` does not take PTX; ptxas does", self.name()))),
        }
    }

    /// The compilers of IR on this machine: `own`, each llc from the newest, and `nvvm`.
    pub fn installed() -> Vec<Self> {
        warpsmith_compilers::installed().into_iter().map(Self::from).collect()
    }

    /// Each installed release of LLVM's `program`, from the newest, with the flags of this compiler's name.
    pub(crate) fn releases_of(&self, program: &str) -> Vec<Self> {
        let name = |tool: LlvmTool| [&[format!("{program}-{}", tool.release)], self.own_flags()].concat().join(" ");
        LlvmTool::all(program).into_iter().filter_map(|tool| Self::find(&name(tool)).ok()).collect()
    }

    /// For an llc or an opt, the installed ones besides. If it is a build of the user's, one may be of its own release.
    pub fn other_releases(&self) -> Vec<Self> {
        let mut releases = match self.family() {
            Family::Llc => self.releases_of("llc"),
            Family::Opt => self.releases_of("opt"),
            _ => Vec::new(),
        };
        releases.retain(|other| other.name() != self.name());
        releases
    }

    /// The flags that came with its name.
    pub fn own_flags(&self) -> &[String] {
        if let Route::Translated(translator) = &self.0 { translator.own_flags() } else { &[] }
    }

    /// For an opt, the passes that it runs on `case`.
    pub fn pipeline(&self, case: &Case, settings: &Settings) -> Result<Option<Pipeline>, Error> {
        let Route::Translated(translator) = &self.0 else { return Ok(None) };
        translator.pipeline(case.module(), &settings.invocation()?)
    }

    /// For an llc, the places between the passes that it runs on the IR of `case`.
    pub fn stages(&self, case: &Case, settings: &Settings) -> Result<Vec<Stage>, Error> {
        let Route::Translated(translator) = &self.0 else { return Ok(Vec::new()) };
        translator.stages(case.module(), &settings.invocation()?)
    }

    /// This opt, with `pipeline` in place of its own.
    pub fn with_pipeline(&self, pipeline: &Pipeline) -> Result<Self, Error> {
        let is_kept = |word: &&str| !word.trim_start_matches('-').starts_with("passes=");
        let words: Vec<&str> = self.name().split(' ').filter(is_kept).collect();
        Self::find(&format!("{} -passes={pipeline}", words.join(" ")))
    }

    /// The flags that it gets for `case`: those of `settings`, with its own and the defaults.
    pub fn flags(&self, case: &Case, settings: &Settings) -> Result<Vec<String>, Error> {
        let flags = settings.parsed_flags()?;
        let Route::Translated(translator) = &self.0 else { return Ok(flags.words().to_vec()) };
        translator.flags(case.module(), &flags)
    }

    /// What [`find`](Self::find) takes to give this compiler again.
    pub fn name(&self) -> &str {
        match &self.0 {
            Route::Translated(translator) => translator.name(),
            Route::Assembled(assembler, _) => &assembler.name,
            Route::Host(_) => "host",
        }
    }

    pub fn family(&self) -> Family {
        match &self.0 {
            Route::Translated(translator) => translator.family(),
            Route::Assembled(..) => Family::Ptxas,
            Route::Host(_) => Family::Host,
        }
    }

    /// The release of LLVM, for llc, opt and the host.
    pub fn release(&self) -> Option<u32> {
        match &self.0 {
            Route::Translated(translator) => translator.release(),
            Route::Assembled(..) => None,
            Route::Host(host) => Some(host.jit.release),
        }
    }

    /// The release of CUDA, for libNVVM and nvcc: the 12 of 12.9.86.
    pub fn cuda_release(&self) -> Option<u32> {
        let version = matches!(self.family(), Family::Nvvm | Family::Nvcc).then(|| self.version())??;
        version.split('.').next()?.parse().ok()
    }

    /// Such as `22.1.8`, for a report. It may run the compiler.
    pub fn version(&self) -> Option<String> {
        match &self.0 {
            Route::Translated(translator) => translator.version(),
            Route::Assembled(assembler, _) => assembler.ptxas.version(),
            Route::Host(host) => host.jit.version().ok(),
        }
    }

    /// Compiles `case`. A compiler that fails gives a [`Failure`]; the error is for a check that could not be made.
    pub fn compile(&self, case: &Case, settings: &Settings) -> Result<Result<String, Failure>, Error> {
        Ok(self.translate(case, settings)?.map(|translation| translation.output))
    }

    pub(crate) fn translate(&self, case: &Case, settings: &Settings) -> Result<Result<Translation, Failure>, Error> {
        match &self.0 {
            Route::Translated(translator) | Route::Assembled(_, translator) => {
                translator.translate(&case.input(), &settings.invocation()?)
            }
            Route::Host(_) => Err(Error::Usage("`host` runs the IR on this CPU, and gives no PTX".into())),
        }
    }

    /// `report` on `case`, or `rejected` if it blames this compiler for an input that is outside what it or the target
    /// takes.
    pub fn unless_rejected(&self, report: Report, case: &Case, settings: &Settings) -> Result<Report, Error> {
        let Route::Translated(translator) = &self.0 else { return Ok(report) };
        let lack = match report.verdict {
            Verdict::Crash | Verdict::InvalidPtx => translator.lack(case.module(), &settings.parsed_flags()?)?,
            Verdict::Miscompile => None,
            _ => return Ok(report),
        };
        let reason = match lack {
            None => translator.disclaimer(&case.input(), &settings.invocation()?)?,
            lack => lack,
        };
        let Some(reason) = reason else { return Ok(report) };
        let note = format!("it gives {}: {}", report.verdict, report.message);
        Ok(Report { notes: vec![note], ptx: report.ptx, ..reason.into() })
    }

    /// A shell command that compiles `case`, saved as `file`, as [`compile`](Self::compile) does.
    pub fn command_line(&self, case: &Case, settings: &Settings, file: &str) -> Result<String, Error> {
        let flags = settings.parsed_flags()?;
        match &self.0 {
            Route::Translated(translator) => translator.command_line(case.module(), &flags, file),
            Route::Assembled(..) | Route::Host(_) => {
                let words = ["warpsmith", "diff", file, "--compiler", self.name()].map(String::from);
                Ok(quote_all(&[&words, flags.words()].concat()))
            }
        }
    }

    /// How to interpret `module` so as to allow all that this compiler may do with these flags.
    pub fn interpreter_options(
        &self,
        module: &Module,
        settings: &Settings,
    ) -> Result<warpsmith_interp::Options, Error> {
        let mut flags = settings.parsed_flags()?;
        if !self.own_flags().is_empty() {
            flags = flags.followed_by(self.own_flags())?;
        }
        let mut assumed = Assumptions::new(module, &flags)?;
        match &self.0 {
            Route::Translated(translator) | Route::Assembled(_, translator) => {
                translator.assume(&mut assumed, module, flags.options())
            }
            Route::Host(_) => {
                assumed.layout = Host::layout();
                assumed.obeys_denormal_mode = false;
            }
        }
        let mut options = warpsmith_interp::Options::default();
        options.run = settings.run;
        options.layout = assumed.layout;
        options.sm = assumed.target.cpu.sm.into();
        options.reflect = assumed.reflect;
        options.atomic_sums_flush = settings.language == Language::Cuda;
        options.contract_all = assumed.may_fuse_all;
        options.approximate_division = assumed.may_approximate;
        options.flush_to_zero = assumed.may_flush;
        options.obeys_denormal_mode = assumed.obeys_denormal_mode;
        options.on_hardware = settings.gpu;
        Ok(options)
    }
}
