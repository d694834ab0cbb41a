//! NVIDIA's compilers: libNVVM on the IR, and nvcc on the CUDA source. Neither fuses operations unless the flags ask.

use std::path::PathBuf;
use std::sync::OnceLock;

use warpsmith_ir::Module;
use warpsmith_process::Finished;
use warpsmith_targets::{Flags, Options, nvvm_layout};

use crate::cuda::{SOURCE, Stage};
use crate::failure::{outcome, outcome_in_file};
use crate::{
    Assumptions, Compiled, Dialect, Error, Failure, FailureKind, Family, Input, Invocation, Ptxas, Toolkit,
    Translation, Translator, native, needs,
};

/// The releases of LLVM whose spelling libNVVM reads. It picks one by the target.
const OLD_PARSER: u32 = 7;
const NEW_PARSER: u32 = 20;
const FIRST_SM_OF_NEW_PARSER: u16 = 100;

const NVCC_OUTPUT: &str = "warpsmith-output.ptx";

/// NVIDIA's four options for floats.
struct Floats {
    fuse: bool,
    flush: bool,
    exact_division: bool,
    exact_root: bool,
}

impl Floats {
    fn new(options: &Options) -> Self {
        Self {
            fuse: options.may_fuse_all(),
            flush: options.flush_to_zero,
            exact_division: !options.may_approximate_division(),
            exact_root: options.precise_sqrt != Some(false),
        }
    }

    /// libNVVM and nvcc differ in the name of the first, and in how they spell a truth.
    fn arguments(&self, fuse: &str, spell: fn(bool) -> &'static str) -> [String; 4] {
        [(fuse, self.fuse), ("ftz", self.flush), ("prec-div", self.exact_division), ("prec-sqrt", self.exact_root)]
            .map(|(name, is_on)| format!("-{name}={}", spell(is_on)))
    }

    /// These alone decide what `__nvvm_reflect` gives: neither the module's flags nor llc's count.
    fn answer_reflect(&self, assumptions: &mut Assumptions) {
        assumptions.reflect.clear();
        assumptions.answer("__CUDA_FTZ", self.flush);
        assumptions.answer("__CUDA_PREC_DIV", self.exact_division);
        assumptions.answer("__CUDA_PREC_SQRT", self.exact_root);
    }
}

/// Both compilers pick the PTX version themselves.
fn lack(module: &Module, flags: &Flags) -> Option<Failure> {
    let mut options = flags.options().clone();
    options.ptx_version = None;
    needs::lack(module, &options)
}

/// libNVVM.
#[derive(Debug)]
pub(crate) struct Nvvm {
    library: PathBuf,
    version: OnceLock<Option<String>>,
}

impl Nvvm {
    pub(crate) fn find() -> Result<Self, Error> {
        Toolkit::require("libNVVM", Toolkit::libnvvm).map(|library| Self { library, version: OnceLock::new() })
    }

    /// Gives the helper's `job` the module in libNVVM's dialect, which is also returned.
    fn run(
        &self,
        job: &str,
        module: &Module,
        invocation: &Invocation,
    ) -> Result<Result<(Finished, String), Failure>, Error> {
        let options = invocation.flags.options();
        let target = invocation.target(module)?;
        let mut module = module.clone();
        let triple = if target.is_64_bit { "nvptx64-nvidia-cuda" } else { "nvptx-nvidia-cuda" };
        module.triple = Some(module.cx.symbol(triple));
        let parser = if target.cpu.sm < FIRST_SM_OF_NEW_PARSER { OLD_PARSER } else { NEW_PARSER };
        let rewritten = match Dialect::nvvm(parser).rewrite(&module) {
            Ok(module) => module.to_string(),
            Err(error) => return Ok(Err(Failure::new(FailureKind::Rejected, error.to_string()))),
        };
        let run = native::helper_job(job, &invocation.deadline)?
            .arg(&self.library)
            .arg(format!("-arch={}", target.cpu).replace("sm_", "compute_"))
            .arg(if options.optimizes() { "-opt=3" } else { "-opt=0" })
            .args(Floats::new(options).arguments("fma", |on| if on { "1" } else { "0" }))
            .input(rewritten.as_str())
            .run()?;
        native::check_helper("libNVVM", &run)?;
        Ok(Ok((run, rewritten)))
    }
}

impl Translator for Nvvm {
    fn name(&self) -> &str {
        "nvvm"
    }

    fn family(&self) -> Family {
        Family::Nvvm
    }

    /// The library names its release only in a comment of its PTX: `Cuda compilation tools, release 12.9, V12.9.86`.
    fn version(&self) -> Option<String> {
        let ask = || {
            let ptx = self.translate(&Input::new(&Module::default()), &Invocation::default()).ok()?.ok()?.output;
            ptx.split_once(", V")?.1.split_whitespace().next().map(str::to_owned)
        };
        self.version.get_or_init(ask).clone()
    }

    fn translate(&self, input: &Input<'_>, invocation: &Invocation) -> Result<Compiled, Error> {
        let (run, rewritten) = match self.run(native::NVVM_COMPILE, input.module, invocation)? {
            Ok(done) => done,
            Err(failure) => return Ok(Err(failure)),
        };
        Ok(outcome(&run, &run.stdout)?
            .map(|ptx| Translation { rewritten: Some(rewritten), ..Translation::direct(ptx) }))
    }

    fn lack(&self, module: &Module, flags: &Flags) -> Result<Option<Failure>, Error> {
        Ok(lack(module, flags))
    }

    /// NVVM IR is a part of LLVM's, and the compiler does not check that its input keeps to it. `nvvmVerifyProgram` does.
    fn disclaimer(&self, input: &Input<'_>, invocation: &Invocation) -> Result<Option<Failure>, Error> {
        let Ok((run, _)) = self.run(native::NVVM_VERIFY, input.module, invocation)? else { return Ok(None) };
        let log = String::from_utf8_lossy(&run.stdout);
        // A complaint names the function, may quote the instruction as its context, and then says what is wrong.
        let mut lines = log.lines().map(str::trim).filter(|line| !line.is_empty());
        let complaint = lines.clone().skip_while(|line| !line.starts_with("context:")).nth(1).or(lines.next());
        let refusal = |complaint| format!("nvvmVerifyProgram refuses the input: {complaint}");
        Ok(complaint.map(|complaint| Failure::new(FailureKind::Rejected, refusal(complaint))))
    }

    fn assume(&self, assumptions: &mut Assumptions, _: &Module, options: &Options) {
        Floats::new(options).answer_reflect(assumptions);
        assumptions.layout = nvvm_layout(&assumptions.target);
        assumptions.obeys_denormal_mode = false;
    }
}

/// nvcc, by its path.
#[derive(Debug)]
pub(crate) struct Nvcc(PathBuf);

impl Nvcc {
    pub(crate) fn find() -> Result<Self, Error> {
        Toolkit::require("nvcc", |toolkit| toolkit.program("nvcc")).map(Self)
    }
}

impl Translator for Nvcc {
    fn name(&self) -> &str {
        "nvcc"
    }

    fn family(&self) -> Family {
        Family::Nvcc
    }

    fn version(&self) -> Option<String> {
        Ptxas::find()?.version()
    }

    fn translate(&self, input: &Input<'_>, invocation: &Invocation) -> Result<Compiled, Error> {
        let source =
            input.cuda.ok_or_else(|| Error::Usage("nvcc compiles CUDA source, so it needs a .cu file".into()))?;
        let target = invocation.target(input.module)?;
        let stage = Stage::new(source, include_str!("cuda/nvcc.h"))?;
        // nvcc works out the whole path of its input, and puts that between double quotes for a shell.
        if stage.folder.to_string_lossy().contains(['$', '`', '"', '\\']) {
            return Err(Error::Usage("nvcc hands its folder to a shell, so TMPDIR may not hold $, `, \" or \\".into()));
        }
        let output = stage.folder.join(NVCC_OUTPUT);
        let mut run = invocation
            .deadline
            .job(&self.0)
            .folder(&stage.folder)
            .args(["-ptx", "-w", "-lineinfo", &format!("-arch={}", target.cpu)])
            // clang allows both with no flag.
            .args(["--extended-lambda", "--expt-relaxed-constexpr"])
            .args(stage.common_arguments())
            .args(Stage::preprocessor_arguments().flat_map(|argument| ["-Xcompiler".into(), argument]))
            .args(Floats::new(invocation.flags.options()).arguments("fmad", |on| if on { "true" } else { "false" }))
            .args([SOURCE, "-o", NVCC_OUTPUT])
            // Its own temporary files then go with ours, even if it is cut off.
            .env("TMPDIR", ".")
            .watch(&output)
            .run()?;
        run.stderr = stage.with_real_names(&run.stderr);
        let compiled = outcome_in_file(&run, &stage.scratch, &output)?;
        Ok(compiled.map(|translation| Translation::direct(stage.without_folder(&translation.output))))
    }

    fn lack(&self, module: &Module, flags: &Flags) -> Result<Option<Failure>, Error> {
        Ok(lack(module, flags))
    }

    fn assume(&self, assumptions: &mut Assumptions, module: &Module, options: &Options) {
        Floats::new(options).answer_reflect(assumptions);
        assumptions.take_layout_of(module);
        assumptions.obeys_denormal_mode = false;
    }
}
