//! CUDA source as its author keeps it, and the IR that clang makes of it.
//!
//! Only the device code counts. Where clang fails, [`mend`] takes the host code that it refuses out of a copy of the
//! source, and clang tries again. nvcc then gets the same copy.

mod clang;
mod ir;
mod mend;
mod options;
mod outline;
mod stage;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use warpsmith_ir::Module;
use warpsmith_launch::source_name;
use warpsmith_process::IoContext;

use self::clang::{Diagnostic, Level};
pub use self::options::{CudaOptions, Define, Standard};
use self::outline::Outline;
pub(crate) use self::stage::{SOURCE, Stage};
use crate::{Error, Invocation};

/// Taking out a declaration breaks the code that uses it, so each round may call for another.
const MOST_ROUNDS: usize = 16;
const SHOWN_DIAGNOSTICS: usize = 3;

/// A `.cu` file, with the options that it is compiled under.
#[derive(Clone, Debug)]
pub struct CudaSource {
    /// As the user gave it.
    path: PathBuf,
    /// Its own folder, and then those of `-I`.
    folders: Vec<Folder>,
    options: CudaOptions,
    /// What the compilers get.
    texts: BTreeMap<File, Vec<u8>>,
    /// What it includes, other than system headers. Canonical.
    headers: Vec<PathBuf>,
    /// The names in `#include` that lead to no file.
    missing: BTreeSet<String>,
    /// What clang said of the first host code that was taken out.
    first_omission: Option<String>,
    /// The templates of kernels that have no instance.
    uninstantiated: BTreeSet<String>,
}

#[derive(Clone, Debug)]
struct Folder {
    given: PathBuf,
    canonical: PathBuf,
}

/// One of the user's files.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum File {
    Source,
    /// By its canonical path.
    Header(PathBuf),
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let text = fs::read(path).doing(|| format!("read {}", path.display()))?;
    Ok(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).to_vec())
}

impl CudaSource {
    /// Whether a file of this name holds CUDA source.
    pub fn is_named_by(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cu"))
    }

    pub fn open(path: &Path, options: &CudaOptions) -> Result<Self, Error> {
        let mut text = read(path)?;
        text.extend(options.kernel.as_deref().and_then(mend::instance).unwrap_or_default().bytes());
        let folder =
            |given: PathBuf| Some(Folder { canonical: Path::new(".").join(&given).canonicalize().ok()?, given });
        let own = folder(path.with_file_name(""));
        let own = own.ok_or_else(|| Error::Usage(format!("{} is in no folder", path.display())))?;
        Ok(Self {
            path: path.into(),
            // As for any compiler, a folder that is not there holds no headers.
            folders: std::iter::once(own).chain(options.includes.iter().cloned().filter_map(folder)).collect(),
            options: options.clone(),
            texts: [(File::Source, text)].into(),
            headers: Vec::new(),
            missing: BTreeSet::new(),
            first_omission: None,
            uninstantiated: BTreeSet::new(),
        })
    }

    /// The files that it includes, other than system headers. They are known after [`build`](Self::build).
    pub fn headers(&self) -> &[PathBuf] {
        &self.headers
    }

    /// What [`build`](Self::build) left out.
    pub fn notes(&self) -> Vec<String> {
        let host_code = match (&self.first_omission, self.missing.is_empty()) {
            (_, false) => {
                let names: Vec<&str> = self.missing.iter().map(String::as_str).collect();
                Some(format!("found no {} (see -I); host code that needs one was left out", names.join(" or ")))
            }
            (Some(first), true) => Some(format!("host code that clang cannot build was left out: {first}")),
            (None, true) => None,
        };
        let template = |name| format!("the template `{name}` has no instance to check; --kernel '{name}<…>' makes one");
        host_code.into_iter().chain(self.uninstantiated.iter().map(template)).collect()
    }

    /// The IR as clang's optimiser leaves it. Whether that succeeds or not, the source is then fit for nvcc.
    pub fn build(&mut self, invocation: &Invocation) -> Result<String, Error> {
        let first = match self.attempt(invocation)? {
            Ok(module) => return Ok(self.finish(&module)),
            Err(diagnostics) => diagnostics,
        };
        let untouched = self.clone();
        self.copy_headers(invocation)?;
        let mut diagnostics = first.clone();
        // clang stops at a header that is missing, so it has not yet seen the code.
        let mut has_changed = !self.missing.is_empty() || self.mend(&diagnostics);
        for _ in 0..MOST_ROUNDS {
            if !has_changed {
                break;
            }
            diagnostics = match self.attempt(invocation)? {
                Ok(module) if !module.kernels().is_empty() => return Ok(self.finish(&module)),
                Ok(module) => {
                    self.finish(&module);
                    return Err(self.refusal(&first));
                }
                Err(diagnostics) => diagnostics,
            };
            has_changed = self.mend(&diagnostics);
        }
        if self.missing.is_empty() {
            *self = untouched;
            diagnostics.retain(|diagnostic| !diagnostic.text.contains(mend::HOST_ONLY));
        }
        Err(self.refusal(if diagnostics.is_empty() { &first } else { &diagnostics }))
    }

    /// The IR as clang's front end writes it, for a source that was [built](Self::build).
    pub fn unoptimised(&self, invocation: &Invocation) -> Result<String, Error> {
        match clang::compile(self, Level::Unoptimised, invocation)?.module {
            Ok(module) => Ok(module.to_string()),
            Err(diagnostics) => Err(self.refusal(&diagnostics)),
        }
    }

    fn attempt(&mut self, invocation: &Invocation) -> Result<Result<Module, Vec<Diagnostic>>, Error> {
        let output = clang::compile(self, Level::Optimised, invocation)?;
        self.headers = output.headers;
        Ok(output.module)
    }

    fn finish(&mut self, module: &Module) -> String {
        if self.options.kernel.is_none() {
            let kernels = module.kernels().into_iter().map(|kernel| source_name(module.name(kernel)));
            let instances: BTreeSet<String> =
                kernels.filter_map(|name| Some(name.split('<').next()?.rsplit("::").next()?.into())).collect();
            let templates = self.texts.values().flat_map(|text| Outline::new(text).kernel_templates());
            self.uninstantiated = templates.filter(|name| !instances.contains(name)).collect();
        }
        module.to_string()
    }

    fn refusal(&self, diagnostics: &[Diagnostic]) -> Error {
        let shown = diagnostics.iter().take(SHOWN_DIAGNOSTICS).map(|diagnostic| diagnostic.text.clone());
        let notes = self.notes().into_iter().map(|note| format!("note: {note}"));
        Error::Tool { tool: "clang".into(), message: shown.chain(notes).collect::<Vec<_>>().join("\n") }
    }

    /// From here on the compilers get copies of the user's headers, with no `#include` of one that is missing.
    fn copy_headers(&mut self, invocation: &Invocation) -> Result<(), Error> {
        let dependencies = clang::dependencies(self, invocation)?;
        self.headers = dependencies.headers;
        for header in &self.headers {
            self.texts.insert(File::Header(header.clone()), read(header)?);
        }
        for text in self.texts.values_mut() {
            self.missing.extend(mend::drop_includes(text, &dependencies.missing));
        }
        Ok(())
    }

    /// Whether it changed anything.
    fn mend(&mut self, diagnostics: &[Diagnostic]) -> bool {
        let mut has_changed = false;
        for (file, text) in &mut self.texts {
            let own = diagnostics.iter().filter(|it| it.place.as_ref().is_some_and(|place| place.file == *file));
            let Some(mended) = mend::mend(text, own) else { continue };
            *text = mended.text;
            self.first_omission = self.first_omission.take().or(mended.first_omission);
            has_changed = true;
        }
        has_changed
    }

    /// Whether the file itself asks for an atomic that is sequentially consistent. CUDA's own are all relaxed.
    fn asks_for_seq_cst(&self) -> bool {
        let text = String::from_utf8_lossy(&self.texts[&File::Source]);
        ["__ATOMIC_SEQ_CST", "__sync_", "<atomic>"].iter().any(|word| text.contains(word))
    }
}
