//! The compilers that can be put on trial: how each is named, found and run, and what it may assume.

mod command;
mod failure;
mod llc;
mod nvidia;
mod own;
mod ptxas;
mod signature;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use warpsmith_codegen::{DivPrecision, FpContract, Options};
use warpsmith_ir::{DataLayout, Module};

pub(crate) use self::command::quote;
pub use self::command::quote_all;
pub use self::failure::Failure;
pub use self::ptxas::Ptxas;
pub(crate) use self::ptxas::cuda_version;
pub use self::signature::signature_of;
use crate::tools::{LLVM_ADVICE, file_name};
use crate::{Case, Error, LlvmTool, Settings, Toolkit, native};

/// PTX, or why there is none.
type Compiled = Result<Translation, Failure>;

/// What a compiler made of a case.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Translation {
    pub ptx: String,
    /// The IR that the compiler got, if that was the case in another dialect.
    pub(crate) rewritten: Option<String>,
}

impl Translation {
    /// Of the case as it was given.
    fn direct(ptx: String) -> Self {
        Self { ptx, rewritten: None }
    }
}

/// A compiler that was found. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Compiler {
    name: Arc<str>,
    kind: Arc<Kind>,
}

#[derive(Debug)]
enum Kind {
    Own,
    Llc(LlvmTool),
    Nvvm(PathBuf),
    Nvcc(PathBuf),
    Command(String),
    Ptx(String),
    Host(LlvmTool),
}

/// The kind of a [`Compiler`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// This project's back end.
    Own,
    Llc,
    /// libNVVM.
    Nvvm,
    /// Compiles the CUDA source, not the IR.
    Nvcc,
    /// A command of the user's.
    Command,
    /// PTX that was compiled earlier.
    Ptx,
    /// LLVM's JIT for this CPU, which checks the interpreter. It gives no PTX.
    Host,
}

impl Compiler {
    fn new(name: &str, kind: Kind) -> Self {
        Self { name: name.into(), kind: Arc::new(kind) }
    }

    pub fn own() -> Self {
        Self::new("own", Kind::Own)
    }

    /// One that gives `ptx` whatever it is asked to compile.
    pub fn from_ptx(name: &str, ptx: String) -> Self {
        Self::new(name, Kind::Ptx(ptx))
    }

    /// `own`, `nvvm`, `nvcc`, `host`; `llc` for the newest one, `llc-22`, or a path to one; or a shell command that
    /// holds `{in}` and `{out}`, and perhaps `{flags}`.
    pub fn find(name: &str) -> Result<Self, Error> {
        let kind = match name {
            "own" => Kind::Own,
            "nvvm" => Kind::Nvvm(Toolkit::require("libNVVM", Toolkit::libnvvm)?),
            "nvcc" => Kind::Nvcc(Toolkit::require("nvcc", |toolkit| toolkit.program("nvcc"))?),
            "host" => Kind::Host(LlvmTool::newest("lli")?),
            "llc" => return LlvmTool::newest("llc").map(Self::llc),
            _ if name.contains("{in}") && name.contains("{out}") => Kind::Command(name.into()),
            _ if name.starts_with("llc") || (name.contains('/') && !name.contains('{')) => Kind::Llc(find_llc(name)?),
            _ => {
                let names = "own, llc, llc-N, a path to llc, nvvm, nvcc, host, or a command that holds {in} and {out}";
                return Err(Error::Usage(format!("`{name}` is no compiler: give {names}")));
            }
        };
        Ok(Self::new(name, kind))
    }

    fn llc(tool: LlvmTool) -> Self {
        let name = file_name(&tool.path);
        let name = if name == "llc" { format!("llc-{}", tool.release) } else { name };
        Self::new(&name, Kind::Llc(tool))
    }

    /// The compilers of IR on this machine: `own`, each llc from the newest, and `nvvm`.
    pub fn installed() -> Vec<Self> {
        let llcs = LlvmTool::all("llc").into_iter().map(Self::llc);
        std::iter::once(Self::own()).chain(llcs).chain(Self::find("nvvm").ok()).collect()
    }

    /// What [`find`](Self::find) takes to give this compiler again.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn family(&self) -> Family {
        match *self.kind {
            Kind::Own => Family::Own,
            Kind::Llc(_) => Family::Llc,
            Kind::Nvvm(_) => Family::Nvvm,
            Kind::Nvcc(_) => Family::Nvcc,
            Kind::Command(_) => Family::Command,
            Kind::Ptx(_) => Family::Ptx,
            Kind::Host(_) => Family::Host,
        }
    }

    /// The release of LLVM, for llc and the host.
    pub fn release(&self) -> Option<u32> {
        match &*self.kind {
            Kind::Llc(tool) | Kind::Host(tool) => Some(tool.release),
            _ => None,
        }
    }

    /// Such as `22.1.8`, for a report. It may run the compiler.
    pub fn version(&self) -> Option<String> {
        match &*self.kind {
            Kind::Own => Some(env!("CARGO_PKG_VERSION").into()),
            Kind::Llc(tool) | Kind::Host(tool) => tool.version().ok(),
            Kind::Nvvm(_) | Kind::Nvcc(_) => Ptxas::find()?.version(),
            Kind::Command(_) | Kind::Ptx(_) => None,
        }
    }

    /// Compiles `case`. A compiler that fails gives a [`Failure`]; the error is for a check that could not be made.
    pub fn compile(&self, case: &Case, settings: &Settings) -> Result<Result<String, Failure>, Error> {
        Ok(self.translate(case, settings)?.map(|translation| translation.ptx))
    }

    /// As [`compile`](Self::compile), with what [`Reference::judge_translation`](crate::Reference::judge_translation)
    /// needs besides the PTX.
    pub fn translate(&self, case: &Case, settings: &Settings) -> Result<Result<Translation, Failure>, Error> {
        match &*self.kind {
            Kind::Own => own::compile(case, settings),
            Kind::Llc(tool) => llc::compile(tool, case, settings),
            Kind::Nvvm(library) => nvidia::compile_nvvm(library, case, settings),
            Kind::Nvcc(program) => nvidia::compile_nvcc(program, case, settings),
            Kind::Command(command) => command::compile(command, case, settings),
            Kind::Ptx(ptx) => Ok(Ok(Translation::direct(ptx.clone()))),
            Kind::Host(_) => Err(Error::Usage("`host` runs the IR on this CPU, and gives no PTX".into())),
        }
    }

    /// A shell command that compiles `case`, saved as `file`, as [`compile`](Self::compile) does.
    pub fn command_line(&self, case: &Case, settings: &Settings, file: &str) -> Result<String, Error> {
        let (file, flags) = (command::quote(file), command::quote_all(&settings.distinct_flags()));
        let words = match &*self.kind {
            Kind::Own => ["warpsmith compile", &flags, &file, "-o -"].join(" "),
            Kind::Llc(_) => {
                let flags = command::quote_all(&llc::flags(case.module(), settings)?);
                [&command::quote(&self.name), &flags, &file, "-o -"].join(" ")
            }
            Kind::Command(command) => command::fill(command, &file, "out.ptx", &flags),
            Kind::Ptx(_) => ["warpsmith diff", &flags, &file, "--ptx", &command::quote(&self.name)].join(" "),
            Kind::Nvvm(_) | Kind::Nvcc(_) | Kind::Host(_) => {
                ["warpsmith diff", &flags, &file, "--compiler", &self.name].join(" ")
            }
        };
        Ok(if flags.is_empty() { words.replacen("  ", " ", 1) } else { words })
    }

    /// How to interpret `module` so as to allow all that this compiler may do with these flags.
    pub fn interpreter_options(
        &self,
        module: &Module,
        settings: &Settings,
    ) -> Result<warpsmith_interp::Options, Error> {
        let (flags, target) = settings.target(module)?;
        let own_layout = module.data_layout.map(|layout| module.cx.text(layout)).filter(|layout| !layout.is_empty());
        let layout = match &*self.kind {
            Kind::Own | Kind::Command(_) => None,
            Kind::Llc(tool) => llc::layout(tool.release, target.is_64_bit, flags.short_pointers),
            Kind::Nvvm(_) => Some(nvidia::layout(target.is_64_bit)),
            Kind::Nvcc(_) | Kind::Ptx(_) => own_layout.map(str::to_owned),
            Kind::Host(_) => Some(native::host::LAYOUT.to_owned()),
        };
        let mut options = warpsmith_interp::Options::default();
        options.run = settings.run;
        options.layout = layout.and_then(|layout| layout.parse::<DataLayout>().ok()).unwrap_or(target.data_layout);
        options.sm = target.cpu.sm.into();
        // The flags behind given PTX are not known, and the front ends that dump it fuse by default.
        options.contract_all = fuses_all(&flags) || self.family() == Family::Ptx;
        options.approximate_division = approximates_division(&flags) || flags.precise_sqrt == Some(false);
        options.flush_to_zero = flags.flush_to_zero;
        Ok(options)
    }

    pub(crate) fn host_jit(&self) -> Option<&LlvmTool> {
        if let Kind::Host(tool) = &*self.kind { Some(tool) } else { None }
    }
}

fn fuses_all(flags: &Options) -> bool {
    flags.fuse_all == Some(true) || flags.unsafe_math || flags.fp_contract == FpContract::Fast
}

fn approximates_division(flags: &Options) -> bool {
    flags.unsafe_math || matches!(flags.div_precision, Some(DivPrecision::Approximate | DivPrecision::Full))
}

fn find_llc(name: &str) -> Result<LlvmTool, Error> {
    if let Ok(path) = which::which(Path::new(name)) {
        return LlvmTool::at(path);
    }
    let release = name.strip_prefix("llc-").and_then(|number| number.parse().ok());
    let unnumbered = LlvmTool::all("llc").into_iter().find(|tool| Some(tool.release) == release);
    unnumbered.ok_or_else(|| Error::MissingTool { tool: name.into(), advice: LLVM_ADVICE })
}
