//! The program on trial.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use warpsmith_compilers::{CudaSource, Input, link_libraries, read_ir};
use warpsmith_ir::{Global, Module, Place};
use warpsmith_launch::{Launch, symbols_named};

use crate::{Error, Report, Settings};

/// A verified module, with the text that its lines refer to.
#[derive(Clone, Debug)]
pub struct Case {
    module: Module,
    text: OnceLock<String>,
    /// The functions that `text` defines, once `module` has more: a library's, or wrappers.
    own_definitions: Option<HashSet<Global>>,
    cuda_source: Option<Arc<CudaSource>>,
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
        if !CudaSource::is_named_by(path) {
            return Self::parse(read_ir(path)?);
        }
        Self::of_cuda(&mut CudaSource::open(path, &settings.cuda)?, settings)
    }

    /// As [`read`](Self::read), for a caller that has a use for `source` where clang fails.
    pub fn of_cuda(source: &mut CudaSource, settings: &Settings) -> Result<Self, Error> {
        let case = Self::parse(source.build(&settings.invocation()?)?)?;
        Ok(Self { cuda_source: Some(source.clone().into()), ..case })
    }

    /// For CUDA source, the IR as clang's front end writes it.
    pub(crate) fn unoptimised(&self, settings: &Settings) -> Result<Option<Self>, Error> {
        let Some(source) = &self.cuda_source else { return Ok(None) };
        Ok(Some(Self {
            cuda_source: Some(source.clone()),
            ..Self::parse(source.unoptimised(&settings.invocation()?)?)?
        }))
    }

    /// `launch` with symbols where it has names from the source. A name that fits nothing is refused when it is run.
    pub fn with_symbols<'a>(&self, launch: &'a Launch) -> Result<Cow<'a, Launch>, Error> {
        let module = &self.module;
        let names = |globals: Vec<Global>| globals.into_iter().map(|global| module.name(global)).collect::<Vec<_>>();
        let is_unknown = |name: &str| module.find_global(name).is_none();
        let mut resolved = Cow::Borrowed(launch);
        if let Some(wanted) = launch.kernel.as_deref().filter(|name| is_unknown(name)) {
            let choices = [module.kernels(), module.definitions().map(|(function, _)| function).collect()].map(names);
            if let Some(symbols) = choices.iter().find(|symbols| !symbols_named(wanted, symbols).is_empty()) {
                resolved.to_mut().kernel = Some(symbols[launch.pick_kernel(symbols)?].into());
            }
        }
        for (position, wanted) in launch.globals.iter().enumerate().filter(|(_, it)| is_unknown(&it.name)) {
            let variables = module.order.iter().copied().filter(|&it| module.globals[it].as_variable().is_some());
            let symbols = names(variables.collect());
            if let [only] = symbols_named(&wanted.name, &symbols)[..] {
                resolved.to_mut().globals[position].name = symbols[only].into();
            }
        }
        Ok(resolved)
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

    /// What a compiler gets.
    pub(crate) fn input(&self) -> Input<'_> {
        let text_is_whole = self.own_definitions.is_none() && self.text.get().is_some();
        let text = text_is_whole.then(|| self.text());
        Input { module: &self.module, text, libraries: &self.libraries, cuda: self.cuda_source() }
    }

    /// The `.cu` file that the IR was made from.
    pub fn cuda_source(&self) -> Option<&CudaSource> {
        self.cuda_source.as_deref()
    }

    /// The files that the `.cu` file included.
    pub fn headers(&self) -> &[PathBuf] {
        self.cuda_source().map_or(&[], CudaSource::headers)
    }

    /// `report` on this case, whose message then names no line that could be taken for one of a `.cu` file.
    pub(crate) fn locate(&self, report: Report) -> Report {
        match &self.cuda_source {
            Some(source) => report.of_cuda(source, Some(self)),
            None => report,
        }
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
