//! The program on trial.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use warpsmith_ir::{Global, Limits, Module, Place};

use crate::error::{Error, IoContext};
use crate::{LlvmTool, Settings, Toolkit, is_bitcode, library_text, read_bitcode};

/// A verified module, with the text that its lines refer to.
#[derive(Clone, Debug)]
pub struct Case {
    module: Module,
    text: OnceLock<String>,
    /// The functions that `text` defines, once `module` has more: a library's, or wrappers.
    own_definitions: Option<HashSet<Global>>,
    cuda_source: Option<PathBuf>,
    libraries: Vec<PathBuf>,
}

fn invalid(place: Place, message: String) -> Error {
    Error::InvalidIr { line: place.line, column: place.column, message }
}

impl Case {
    /// Parses and verifies `text`.
    pub fn parse(text: impl Into<String>) -> Result<Self, Error> {
        let text = text.into();
        let module = warpsmith_ir::parse(&text).map_err(|error| invalid(error.place, error.message))?;
        warpsmith_ir::verify(&module).map_err(|error| invalid(error.place, error.message))?;
        Ok(Self::new(text, module))
    }

    /// `module` is what `text` parses to, and has passed the verifier. An outside compiler gets `text` as it is.
    pub fn new(text: String, module: Module) -> Self {
        Self { text: text.into(), ..Self::from_module(module) }
    }

    /// For a verified module that was built and not parsed. It is printed only if its text is needed. Reports on it
    /// name no lines of IR.
    pub fn from_module(module: Module) -> Self {
        Self { module, text: OnceLock::new(), own_definitions: None, cuda_source: None, libraries: Vec::new() }
    }

    /// Reads IR text, bitcode, or CUDA source, which clang turns into IR for the target of `settings`.
    pub fn read(path: &Path, settings: &Settings) -> Result<Self, Error> {
        if path.extension().is_some_and(|extension| extension == "cu") {
            return Self::from_cuda(path, "-O2", settings);
        }
        Self::parse(read_ir(path, read_bitcode)?)
    }

    pub(crate) fn from_cuda(path: &Path, level: &str, settings: &Settings) -> Result<Self, Error> {
        let source = std::path::absolute(path).and_then(|source| fs::metadata(&source).map(|_| source));
        let source = source.doing(|| format!("read {}", path.display()))?;
        let toolkit = Toolkit::require("the CUDA toolkit", |toolkit| Some(toolkit.root().to_owned()))?;
        let (_, target) = settings.target(&Module::default())?;
        let text = settings
            .job(LlvmTool::newest("clang")?.path)
            .args(["-x", "cuda", "--cuda-device-only", "-std=c++17", "-S", "-emit-llvm", "-w", level, "-o", "-"])
            // Two front ends need not fuse the same operations, so neither fuses any.
            .arg("-ffp-contract=off")
            .arg(format!("--cuda-gpu-arch={}", target.cpu))
            .arg(format!("--cuda-path={}", toolkit.display()))
            .arg(&source)
            .output()?;
        Ok(Self { cuda_source: Some(source), ..Self::parse(String::from_utf8_lossy(&text))? })
    }

    /// Adds what the module uses of each library, `.ll` or `.bc`, and then of libdevice if a toolkit is found.
    pub fn link(&mut self, libraries: &[PathBuf]) -> Result<(), Error> {
        // The text must be fixed before the module grows, or it would hold the libraries too.
        self.text();
        let (own, defined) = (self.own_definitions(), count_defined(&self.module));
        link_libraries(&mut self.module, libraries)?;
        self.libraries.extend_from_slice(libraries);
        if count_defined(&self.module) != defined {
            self.own_definitions = Some(own);
        }
        Ok(())
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The text that lines of IR refer to.
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| self.module.to_string()).trim_start_matches('\u{feff}')
    }

    /// The text of the whole module, with all that was linked.
    pub(crate) fn whole_text(&self) -> String {
        if self.own_definitions.is_some() { self.module.to_string() } else { self.text().to_owned() }
    }

    /// The files that were given to [`link`](Self::link).
    pub(crate) fn libraries(&self) -> &[PathBuf] {
        &self.libraries
    }

    /// The `.cu` file that the IR was made from.
    pub fn cuda_source(&self) -> Option<&Path> {
        self.cuda_source.as_deref()
    }

    fn own_definitions(&self) -> HashSet<Global> {
        self.own_definitions
            .clone()
            .unwrap_or_else(|| self.module.definitions().map(|(function, _)| function).collect())
    }

    /// Whether `function` is defined by the user's text, and not by a library.
    pub(crate) fn defines(&self, function: Global) -> bool {
        self.own_definitions.as_ref().is_none_or(|own| own.contains(&function))
    }

    /// The same text, for a module that has more in it.
    pub(crate) fn extended_to(&self, module: Module) -> Self {
        Self {
            module,
            text: self.text().to_owned().into(),
            own_definitions: Some(self.own_definitions()),
            cuda_source: self.cuda_source.clone(),
            libraries: self.libraries.clone(),
        }
    }
}

fn count_defined(module: &Module) -> usize {
    module.order.iter().filter(|&&global| module.is_defined(global)).count()
}

/// Adds to `module` what it uses of each library, `.ll` or `.bc`, and then of libdevice if it still calls an `__nv_*`
/// function and a toolkit is found.
pub fn link_libraries(module: &mut Module, libraries: &[PathBuf]) -> Result<(), Error> {
    link_files(module, libraries)?;
    let wants_libdevice =
        module.order.iter().any(|&global| module.name(global).starts_with("__nv_") && !module.is_defined(global));
    let libdevice = if wants_libdevice { Toolkit::find().and_then(|toolkit| toolkit.libdevice()) } else { None };
    link_files(module, libdevice.as_slice())
}

fn link_files(module: &mut Module, paths: &[PathBuf]) -> Result<(), Error> {
    if paths.is_empty() {
        return Ok(());
    }
    let texts = paths.iter().map(|path| read_ir(path, library_text)).collect::<Result<Vec<_>, _>>()?;
    warpsmith_ir::link(module, &texts.iter().map(String::as_str).collect::<Vec<_>>(), Limits::default())
        .map_err(|error| Error::Link { library: paths[error.library].clone(), source: error })
}

fn read_ir(path: &Path, disassemble: fn(&[u8]) -> Result<String, Error>) -> Result<String, Error> {
    let bytes = fs::read(path).doing(|| format!("read {}", path.display()))?;
    if is_bitcode(&bytes) {
        return disassemble(&bytes);
    }
    String::from_utf8(bytes).map_err(|_| Error::Usage(format!("{} is neither text nor bitcode", path.display())))
}
