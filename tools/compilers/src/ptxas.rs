//! ptxas, as the judge of whether PTX is valid, and as a compiler on trial.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use regex::Regex;
use warpsmith_process::{Deadline, Exit, Finished, Job, Scratch};
use warpsmith_targets::Flags;

use crate::failure::{check_disk, pattern};
use crate::installed::TOOLKIT_ADVICE;
use crate::llvm_program::LlvmProgram;
use crate::{Error, Failure, FailureKind, Header, Toolkit};

/// What ptxas says of PTX that is too old or too new for it, and may well be valid.
const BEYOND_RELEASE: [&str; 3] =
    ["Unsupported .version", "Unsupported .target", "is not defined for option 'gpu-name'"];
/// What it says of 32-bit PTX, but also of a 32-bit generic or global address in 64-bit PTX, which is a fault.
const NARROW_ADDRESS: [&str; 2] = ["32-Bit compilation is no longer supported", "32-Bit ABI"];
/// The oldest targets that successive releases of ptxas keep.
const OLDEST_TARGETS: [u32; 2] = [50, 75];

/// The oldest target whose machine code can be run.
const OLDEST_MODELLED: u32 = 80;
/// ptxas's own default.
const USUAL_LEVEL: u8 = 3;

/// How ptxas is to make machine code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// Such as `sm_90a`.
    pub target: String,
    pub level: u8,
    /// Whether the cubin says which line of PTX each instruction comes from.
    pub has_lines: bool,
}

impl Recipe {
    /// At `-mcpu` and `-O`. With no `-mcpu` it is the target of `ptx`, or the oldest that can be run.
    pub fn new(ptx: &str, flags: &Flags) -> Self {
        let header = Header::of(ptx);
        let own = header.target.filter(|_| header.target_number() >= Some(OLDEST_MODELLED));
        let own = own.map_or_else(|| format!("sm_{OLDEST_MODELLED}"), |target| target.replace("compute_", "sm_"));
        Self {
            target: flags.options().cpu.map_or(own, |cpu| cpu.to_string()),
            level: if flags.has("O") { flags.options().opt_level as u8 } else { USUAL_LEVEL },
            has_lines: false,
        }
    }

    /// As ptxas takes it.
    pub fn arguments(&self) -> Vec<String> {
        let lines = self.has_lines.then(|| "-lineinfo".into());
        [format!("-arch={}", self.target), format!("-O{}", self.level)].into_iter().chain(lines).collect()
    }
}

/// The toolkit's assembler.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ptxas {
    path: PathBuf,
    /// CUDA 11's, the last that reads 32-bit PTX.
    narrow: Option<PathBuf>,
    /// Those that came with its name, for making machine code.
    flags: Vec<String>,
}

/// What ptxas says of PTX.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Validity {
    Valid,
    Invalid(Failure),
    /// It did not say, for this reason.
    Unjudged(&'static str),
}

/// How far ptxas goes with PTX in which it has found no fault yet.
#[derive(Clone, Copy, Debug)]
pub enum Depth {
    /// It only parses and checks, in less than a third of the time. It then misses what only its code generator trips
    /// on, such as an address of the wrong width for its state space.
    Check,
    Code,
}

/// The width of an address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Width {
    Narrow,
    Wide,
}

impl Depth {
    fn arguments(self, arch: &str) -> Vec<String> {
        match self {
            Depth::Check => vec![format!("-arch={}", arch.replace("sm_", "compute_"))],
            // Optimising takes a third of its time and finds nothing.
            Depth::Code => vec![format!("-arch={arch}"), "-O0".to_owned()],
        }
    }
}

/// The `12.9.86` in what a program of the toolkit says of itself.
pub(crate) fn cuda_version(program: &Path) -> Option<String> {
    let output = Job::new(program).arg("--version").output().ok()?;
    Some(String::from_utf8_lossy(&output).split_once(", V")?.1.split_whitespace().next()?.to_owned())
}

impl Ptxas {
    /// The toolkit's ptxas. 32-bit PTX goes to a `ptxas-11` on `PATH`, if there is one.
    pub fn find() -> Option<Self> {
        Some(Self {
            path: Toolkit::find()?.program("ptxas")?,
            narrow: which::which("ptxas-11").ok(),
            flags: Vec::new(),
        })
    }

    /// `ptxas` for the toolkit's, or else a name on `PATH` or a path. Flags of its own may follow.
    pub fn named(name: &str) -> Result<Self, Error> {
        let (name, flags) = LlvmProgram::split(name);
        let flags = flags.split_whitespace().map(str::to_owned).collect();
        let path = match name {
            "ptxas" => Toolkit::require(name, |toolkit| toolkit.program(name))?,
            _ => which::which(name).map_err(|_| Error::MissingTool { tool: name.into(), advice: TOOLKIT_ADVICE })?,
        };
        Ok(Self { path: std::path::absolute(&path).unwrap_or(path), narrow: None, flags })
    }

    /// The others on this machine: the toolkit's, each `ptxas` and `ptxas-N` on `PATH`, and those of the toolkits in
    /// `/usr/local`.
    pub fn other_releases(&self) -> Vec<Self> {
        let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let is_release = |path: &PathBuf| {
            let name = warpsmith_process::file_name(path);
            name == "ptxas" || name.strip_prefix("ptxas-").is_some_and(|rest| rest.starts_with(char::is_numeric))
        };
        let search_path = env::var_os("PATH").unwrap_or_default();
        let on_path = env::split_paths(&search_path).flat_map(entries).filter(is_release);
        let toolkits = entries("/usr/local".into()).map(|root| root.join("bin/ptxas"));
        let all = Self::find().map(|found| found.path).into_iter().chain(on_path).chain(toolkits);
        let own = self.path.canonicalize().ok();
        let mut paths: Vec<PathBuf> = all.filter_map(|path| path.canonicalize().ok()).collect();
        paths.retain(|path| path.is_file() && Some(path) != own.as_ref());
        paths.sort();
        paths.dedup();
        paths.into_iter().map(|path| Self { path, narrow: None, flags: Vec::new() }).collect()
    }

    /// Its path, and its own flags.
    pub fn command(&self) -> Vec<OsString> {
        [self.path.clone().into()].into_iter().chain(self.flags.iter().map(OsString::from)).collect()
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Makes a cubin, as a user would. PTX that it refuses in an orderly way is [`FailureKind::Rejected`].
    pub fn compile(&self, ptx: &str, recipe: &Recipe, deadline: &Deadline) -> Result<Result<Vec<u8>, Failure>, Error> {
        let scratch = Scratch::new()?;
        scratch.write("in.ptx", &*without_debug(ptx.trim_start_matches('\u{feff}')))?;
        let job = deadline.job(&self.path).folder(scratch.folder()).args(recipe.arguments()).args(&self.flags);
        let run = job.args(["in.ptx", "-o", "out.cubin"]).large_heap().run()?;
        check_disk(&run)?;
        scratch.require_room()?;
        if run.succeeded() {
            let unwritten = |_| Failure::new(FailureKind::Crash, "it succeeded, and wrote no cubin");
            return Ok(fs::read(scratch.folder().join("out.cubin")).map_err(unwritten));
        }
        let refusal = complaint(&run);
        let is_orderly = matches!(run.exit, Exit::Code(_))
            && !refusal.log.to_lowercase().contains("internal")
            && (refusal.log.contains("error  ") || refusal.log.contains("fatal  "));
        Ok(Err(if is_orderly { Failure { kind: FailureKind::Rejected, ..refusal } } else { Failure::of(&run) }))
    }

    pub fn version(&self) -> Option<String> {
        cuda_version(&self.path)
    }

    /// `ptx` may hold any number of kernels, or only a header.
    pub fn assemble(&self, ptx: &str, depth: Depth, deadline: &Deadline) -> Result<Validity, Error> {
        let at = |width| self.assemble_at(ptx, width, depth, deadline);
        match Header::of(ptx).address_size {
            Some("32") => at(Width::Narrow),
            Some(_) => at(Width::Wide),
            // The width is then that of ptxas's own option, so either will do.
            None => match at(Width::Wide)? {
                Validity::Valid => Ok(Validity::Valid),
                _ => at(Width::Narrow),
            },
        }
    }

    fn assemble_at(&self, ptx: &str, width: Width, depth: Depth, deadline: &Deadline) -> Result<Validity, Error> {
        let scratch = Scratch::new()?;
        scratch.write("in.ptx", ptx.trim_start_matches('\u{feff}'))?;
        let is_narrow = width == Width::Narrow;
        let narrow = self.narrow.as_ref().filter(|_| is_narrow);
        let is_beyond_release = |run: &Finished| {
            let says = |signs: &[&str]| signs.iter().any(|sign| run.stderr.contains(sign));
            says(&BEYOND_RELEASE) || (is_narrow && says(&NARROW_ADDRESS))
        };
        for arch in architectures(Header::of(ptx)) {
            let job = deadline.job(narrow.unwrap_or(&self.path)).folder(scratch.folder()).args(narrow.map(|_| "-m32"));
            let job = job.args(["-c", "in.ptx", "-o", "out.o"]).large_heap();
            let mut run = job.clone().args(depth.arguments(&arch)).run()?;
            // A refusal must hold when ptxas is run in the usual way.
            if matches!(run.exit, Exit::Code(1..) | Exit::Signal(_)) && !is_beyond_release(&run) {
                run = job.arg(format!("-arch={arch}")).run()?;
            }
            check_disk(&run)?;
            if run.succeeded() {
                return Ok(Validity::Valid);
            } else if matches!(run.exit, Exit::TimedOut(_)) {
                return Ok(Validity::Unjudged("it ran out of time; --timeout gives it more"));
            } else if run.stderr.contains("Unresolved extern function") && ptx.contains("texmode_independent") {
                return Ok(Validity::Unjudged("PTX for OpenCL leaves it to the driver to link what it declares"));
            } else if !is_beyond_release(&run) {
                scratch.require_room()?;
                return Ok(Validity::Invalid(complaint(&run)));
            }
        }
        Ok(Validity::Unjudged("the installed release does not read its version, target or address size"))
    }
}

/// ptxas does not optimise for a target with the option `debug`. The lines stay as they are.
fn without_debug(ptx: &str) -> Cow<'_, str> {
    static OPTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\.target[ \t][\w \t,]*?),[ \t]*debug\b"));
    if Header::of(ptx).is_debug { OPTION.replace_all(ptx, "$1") } else { ptx.into() }
}

/// What to assemble PTX as, in turn: its target, and then each later target that a release may have as its
/// oldest.
fn architectures(header: Header<'_>) -> Vec<String> {
    let number = header.target_number().unwrap_or(0);
    let own = header.target.filter(|_| number >= OLDEST_TARGETS[0]).map(|target| target.replace("compute_", "sm_"));
    let later = OLDEST_TARGETS.into_iter().filter(|&oldest| oldest > number).map(|oldest| format!("sm_{oldest}"));
    own.into_iter().chain(later).collect()
}

fn complaint(run: &Finished) -> Failure {
    let log = Failure::of(run).log;
    let Some(line) = log.lines().find(|line| line.contains("error  ") || line.contains("fatal  ")) else {
        return Failure { log, ..Failure::new(FailureKind::InvalidPtx, format!("ptxas: {}", run.exit)) };
    };
    let ptx_line = line.split_once(", line ").and_then(|(_, rest)| rest.split(';').next()?.parse().ok());
    let failure = Failure::new(FailureKind::InvalidPtx, line.split_once(" : ").map_or(line, |(_, message)| message));
    Failure { ptx_line, log, ..failure }
}
