//! What every compiler is, and how one is named.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use warpsmith_ir::{DataLayout, Module};
use warpsmith_process::{Deadline, quote_all};
use warpsmith_targets::{Flags, Options, Target};

use crate::command::Command;
use crate::llc::{Llc, names_llc};
use crate::llvm_program::LlvmProgram;
use crate::nvidia::{Nvcc, Nvvm};
use crate::opt::{Opt, names_opt};
use crate::own::Own;
use crate::{CudaSource, Error, Failure, Header, LlvmTool, Pipeline, Stage, needs};

/// A compiler: it turns an [`Input`] into PTX, or into other IR.
pub trait Translator: fmt::Debug + Send + Sync {
    /// What [`find`] takes to give this compiler again.
    fn name(&self) -> &str;

    fn family(&self) -> Family;

    /// The release of LLVM, for one of LLVM's programs.
    fn release(&self) -> Option<u32> {
        None
    }

    /// Such as `22.1.8`, for a report. It may run the compiler.
    fn version(&self) -> Option<String> {
        None
    }

    /// The flags that came with its name. They follow those of an [`Invocation`].
    fn own_flags(&self) -> &[String] {
        &[]
    }

    /// A compiler that fails gives a [`Failure`]; the error is for one that could not be tried.
    fn translate(&self, input: &Input<'_>, invocation: &Invocation) -> Result<Compiled, Error>;

    /// What `module` needs and the target lacks, so that this compiler may fail on it, or give PTX that is not valid.
    fn lack(&self, module: &Module, flags: &Flags) -> Result<Option<Failure>, Error> {
        Ok(needs::lack(module, flags.options()))
    }

    /// Why this compiler promises nothing for `input`, though it may compile it. That takes a run of its own, so it is
    /// asked only before the compiler is blamed.
    fn disclaimer(&self, _input: &Input<'_>, _invocation: &Invocation) -> Result<Option<Failure>, Error> {
        Ok(None)
    }

    /// Changes what this compiler takes otherwise than the flags say.
    fn assume(&self, _assumptions: &mut Assumptions, _module: &Module, _options: &Options) {}

    /// The flags that the compiler gets for `module`: `flags`, with its own and the defaults.
    fn flags(&self, _module: &Module, flags: &Flags) -> Result<Vec<String>, Error> {
        Ok(flags.words().to_vec())
    }

    /// The passes that it runs, where it can be told to run others.
    fn pipeline(&self, _module: &Module, _invocation: &Invocation) -> Result<Option<Pipeline>, Error> {
        Ok(None)
    }

    /// The places between its passes on IR, where it can be told to stop and to start there.
    fn stages(&self, _module: &Module, _invocation: &Invocation) -> Result<Vec<Stage>, Error> {
        Ok(Vec::new())
    }

    /// A shell command that does to `module`, saved as `file`, what [`translate`](Self::translate) does.
    fn command_line(&self, _module: &Module, flags: &Flags, file: &str) -> Result<String, Error> {
        Ok(command_line(&["warpsmith", "diff"], flags.words(), &[file, "--compiler", self.name()]))
    }
}

/// The kind of a compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// This project's back end.
    Own,
    Llc,
    /// LLVM's middle end, which gives IR.
    Opt,
    /// libNVVM.
    Nvvm,
    /// Compiles the CUDA source, not the IR.
    Nvcc,
    /// A command of the user's.
    Command,
    /// PTX that was compiled earlier.
    Ptx,
    /// IR that was transformed earlier.
    Ir,
    /// NVIDIA's assembler, which takes PTX and gives machine code.
    Ptxas,
    /// LLVM's JIT for this CPU, which checks the interpreter. It gives no PTX.
    Host,
}

/// The program that a compiler gets.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// Verified, with all that was linked.
    pub module: &'a Module,
    /// The user's own spelling of `module`, if there is one.
    pub text: Option<&'a str>,
    /// What was linked, for the calls that a compiler adds.
    pub libraries: &'a [PathBuf],
    /// What `module` was made from.
    pub cuda: Option<&'a CudaSource>,
}

impl<'a> Input<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, text: None, libraries: &[], cuda: None }
    }

    pub(crate) fn text(&self) -> Cow<'a, str> {
        self.text.map_or_else(|| self.module.to_string().into(), Cow::Borrowed)
    }
}

/// How a compiler is run.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub flags: Flags,
    pub deadline: Deadline,
}

impl Invocation {
    pub(crate) fn target(&self, module: &Module) -> Result<Target, Error> {
        target_of(&self.flags, module)
    }
}

pub(crate) fn target_of(flags: &Flags, module: &Module) -> Result<Target, Error> {
    Ok(Target::resolve(flags.options(), module)?)
}

/// PTX or IR, or why there is none.
pub type Compiled = Result<Translation, Failure>;

/// What a compiler made of its input.
#[derive(Clone, Debug)]
pub struct Translation {
    /// PTX or IR.
    pub output: String,
    /// The IR that the compiler got, if that was the input in another dialect.
    pub rewritten: Option<String>,
    /// Under `-opt-bisect-limit`, the passes that ran of those that may be left out.
    pub passes: Vec<String>,
}

impl Translation {
    /// Of the input as it was given.
    pub fn direct(output: String) -> Self {
        Self { output, rewritten: None, passes: Vec::new() }
    }

    /// Whether the output starts as IR does, and as PTX never does.
    pub fn is_ir(&self) -> bool {
        const STARTS: [&str; 9] = [";", "source_filename", "target ", "module ", "define", "declare", "@", "%", "$"];
        let text = self.output.trim_start_matches('\u{feff}').trim_start();
        STARTS.iter().any(|start| text.starts_with(start))
    }
}

/// What a compiler takes the IR to mean, where the IR leaves that to the compiler and its flags.
#[derive(Clone, Debug)]
pub struct Assumptions {
    pub target: Target,
    pub layout: DataLayout,
    /// Any multiplication may be fused with any addition.
    pub may_fuse_all: bool,
    /// `float` division and square root may be approximate.
    pub may_approximate: bool,
    /// `float` operations may flush subnormal numbers in every function.
    pub may_flush: bool,
    /// Its answers to `__nvvm_reflect`, where they are not those of the module's flags; the strongest last.
    pub reflect: Vec<(String, i32)>,
    /// It reads the attribute `denormal-fp-math`.
    pub obeys_denormal_mode: bool,
}

impl Assumptions {
    /// Those of a compiler that has llc 22's layout, and does as the flags say.
    pub fn new(module: &Module, flags: &Flags) -> Result<Self, Error> {
        let target = target_of(flags, module)?;
        let options = flags.options();
        Ok(Self {
            layout: target.data_layout.clone(),
            target,
            may_fuse_all: options.may_fuse_all(),
            may_approximate: options.may_approximate_division() || options.precise_sqrt == Some(false),
            may_flush: options.flush_to_zero,
            reflect: options.reflect.clone(),
            obeys_denormal_mode: true,
        })
    }

    /// An answer to `__nvvm_reflect`, which one that is given as a flag overrides.
    pub(crate) fn answer(&mut self, question: &str, yes: bool) {
        self.reflect.insert(0, (question.into(), yes.into()));
    }

    /// For a compiler that has the front end's own layout.
    pub(crate) fn take_layout_of(&mut self, module: &Module) {
        let text = module.data_layout.map(|layout| module.cx.text(layout)).filter(|text| !text.is_empty());
        if let Some(layout) = text.and_then(|text| text.parse().ok()) {
            self.layout = layout;
        }
    }
}

/// `program`, `flags` and `rest` as one shell command.
pub(crate) fn command_line(program: &[&str], flags: &[String], rest: &[&str]) -> String {
    let flags = flags.iter().map(String::as_str);
    quote_all(&program.iter().copied().chain(flags).chain(rest.iter().copied()).map(String::from).collect::<Vec<_>>())
}

/// This project's back end.
pub fn own() -> Arc<dyn Translator> {
    Arc::new(Own)
}

/// `own`, `nvvm`, `nvcc`; `llc` or `opt` for the newest one, `llc-22`, `opt-22`, or a path to one, with flags of its
/// own if wanted; or a shell command that holds `{in}`
/// and `{out}`, and perhaps `{flags}`.
pub fn find(name: &str) -> Result<Arc<dyn Translator>, Error> {
    Ok(match name {
        "own" => own(),
        "nvvm" => Arc::new(Nvvm::find()?),
        "nvcc" => Arc::new(Nvcc::find()?),
        _ if crate::names_command(name) && name.contains("{out}") => Arc::new(Command(name.into())),
        _ if names_opt(name) => Arc::new(Opt::find(name)?),
        _ if names_llc(name) => Arc::new(Llc(LlvmProgram::find("llc", name)?)),
        _ => {
            let names = "own, llc, llc-N, opt, opt-N, a path to llc or opt, nvvm, nvcc, ptxas, host, or a command that holds {in} and {out}";
            return Err(Error::Usage(format!("`{name}` is no compiler: give {names}")));
        }
    })
}

/// The compilers of IR on this machine: `own`, each llc from the newest, and `nvvm`.
pub fn installed() -> Vec<Arc<dyn Translator>> {
    let llcs =
        LlvmTool::all("llc").into_iter().map(|tool| Arc::new(Llc(LlvmProgram::on_path(tool))) as Arc<dyn Translator>);
    std::iter::once(own()).chain(llcs).chain(find("nvvm").ok()).collect()
}

/// A compiler that has already run: it gives `ptx` whatever it is asked to compile.
pub fn given_ptx(name: &str, ptx: String) -> Arc<dyn Translator> {
    Arc::new(GivenPtx { name: name.into(), ptx })
}

/// A middle end that has already run: it gives `ir` whatever it is asked to transform.
pub fn given_ir(name: &str, ir: String) -> Arc<dyn Translator> {
    Arc::new(GivenIr { name: name.into(), ir })
}

#[derive(Debug)]
struct GivenIr {
    name: String,
    ir: String,
}

impl Translator for GivenIr {
    fn name(&self) -> &str {
        &self.name
    }

    fn family(&self) -> Family {
        Family::Ir
    }

    fn translate(&self, _: &Input<'_>, _: &Invocation) -> Result<Compiled, Error> {
        Ok(Ok(Translation::direct(self.ir.clone())))
    }

    fn assume(&self, assumptions: &mut Assumptions, module: &Module, _: &Options) {
        assumptions.take_layout_of(module);
    }

    fn command_line(&self, _: &Module, flags: &Flags, file: &str) -> Result<String, Error> {
        Ok(command_line(&["warpsmith", "diff"], flags.words(), &[file, "--against", &self.name]))
    }
}

#[derive(Debug)]
struct GivenPtx {
    name: String,
    ptx: String,
}

impl Translator for GivenPtx {
    fn name(&self) -> &str {
        &self.name
    }

    fn family(&self) -> Family {
        Family::Ptx
    }

    fn translate(&self, _: &Input<'_>, _: &Invocation) -> Result<Compiled, Error> {
        Ok(Ok(Translation::direct(self.ptx.clone())))
    }

    /// The PTX names its own target.
    fn lack(&self, _: &Module, _: &Flags) -> Result<Option<Failure>, Error> {
        Ok(None)
    }

    fn assume(&self, assumptions: &mut Assumptions, module: &Module, _: &Options) {
        assumptions.take_layout_of(module);
        if let Some(cpu) = Header::of(&self.ptx).target.and_then(|name| name.parse().ok()) {
            assumptions.target.cpu = cpu;
        }
        // Its flags are not known, and the front ends that dump PTX fuse by default.
        assumptions.may_fuse_all = true;
    }

    fn command_line(&self, _: &Module, flags: &Flags, file: &str) -> Result<String, Error> {
        Ok(command_line(&["warpsmith", "diff"], flags.words(), &[file, "--ptx", &self.name]))
    }
}
