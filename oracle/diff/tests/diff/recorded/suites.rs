//! What is run on a card.

use std::fs;
use std::path::{Path, PathBuf};

use warpsmith_compilers::Recipe;
use warpsmith_diff::{Case, Compiler, Program, Ptxas, Settings};
use warpsmith_launch::{Launch, RunOptions};
use warpsmith_testkit::{Failed, files_under, ptxas_13, tool};

use crate::forms::{Form, forms};

/// The card's.
const SM: u16 = 90;
const FOLDERS: [&str; 5] = [
    "tests/probes/matrices/*.ptx",
    "tests/probes/memory/*.ptx",
    "tests/probes/intrinsics/*.ll",
    "../../corpus/kernels/*.cu",
    "../../corpus/ptxas/*.ptx",
];
const FORMS_IN_A_MODULE: usize = 40;

pub(super) struct Suite {
    pub(super) name: String,
    source: Source,
    /// Whether it is also run at the levels between, and under a second release of ptxas.
    tries_each_assembler: bool,
}

enum Source {
    Forms,
    /// The files there that have this extension.
    Folder(PathBuf, String),
}

pub(super) struct Module {
    pub(super) ptx: String,
    /// If the own back end has made the PTX of it.
    pub(super) ir: Option<Case>,
    pub(super) probes: Vec<Probe>,
}

pub(super) struct Probe {
    pub(super) name: String,
    /// Names its kernel.
    pub(super) launch: Launch,
}

pub(super) fn suites() -> Vec<Suite> {
    let folder = |pattern: &str| {
        let (path, extension) = pattern.split_once("/*.").expect("a folder and an extension");
        Suite {
            name: warpsmith_process::file_name(path.as_ref()),
            source: Source::Folder(path.into(), extension.into()),
            tries_each_assembler: path.ends_with("ptxas"),
        }
    };
    if let Ok(paths) = std::env::var("PROBES") {
        return paths.split(':').map(folder).collect();
    }
    let forms = Suite { name: "forms".into(), source: Source::Forms, tries_each_assembler: false };
    [forms].into_iter().chain(FOLDERS.map(folder)).collect()
}

/// The flags of `launch`, with the card's target.
pub(super) fn settings_for(launch: &Launch) -> Settings {
    let mut settings = Settings::with_flags([format!("-mcpu=sm_{SM}a"), "-mattr=+ptx88".into()]).for_launch(launch);
    (settings.gpu, settings.min_compared) = (true, 0.0);
    settings
}

impl Suite {
    pub(super) fn is_recorded(&self) -> bool {
        super::recording::path(&self.name, "xz").exists()
    }

    /// Whether it was written for a card, so that no other test runs it.
    pub(super) fn is_of_probes(&self) -> bool {
        matches!(&self.source, Source::Folder(folder, _) if folder.starts_with("tests/probes"))
    }

    /// Whether its PTX changes with the back end, so that only the interpreter can be held to it.
    pub(super) fn is_of_ir(&self) -> bool {
        matches!(&self.source, Source::Folder(_, extension) if extension != "ptx")
    }

    /// Whether what reads its files is installed.
    pub(super) fn can_be_read(&self) -> bool {
        let is_of_cuda = matches!(&self.source, Source::Folder(_, extension) if extension == "cu");
        !is_of_cuda || tool("clang-22").and(tool("nvcc")).is_some()
    }

    pub(super) fn modules(&self) -> Result<Vec<Module>, Failed> {
        match &self.source {
            Source::Forms => {
                let forms: Vec<Form> = forms().filter(|form| form.exists_on(SM)).collect();
                Ok(forms.chunks(FORMS_IN_A_MODULE).map(Module::of_forms).collect())
            }
            Source::Folder(folder, extension) => {
                files_under(folder, extension).iter().map(|path| Module::read(folder, path)).collect()
            }
        }
    }

    /// Each release of ptxas with each of its levels, under the name that a recording gives the pair.
    pub(super) fn assemblers(&self) -> Result<Vec<(String, Ptxas, Recipe)>, Failed> {
        let (second, levels): (_, &[u8]) =
            if self.tries_each_assembler { (ptxas_13(), &[0, 1, 2, 3]) } else { (None, &[0, 3]) };
        let mut assemblers = Vec::new();
        for path in tool("ptxas").into_iter().chain(second) {
            let ptxas = Ptxas::named(&path.to_string_lossy())?;
            let version = ptxas.version().ok_or("ptxas gives no version")?;
            for &level in levels {
                let recipe = Recipe { target: format!("sm_{SM}a"), level, has_lines: false };
                assemblers.push((format!("ptxas {version} -O{level}"), ptxas.clone(), recipe));
            }
        }
        Ok(assemblers)
    }
}

impl Module {
    fn of_forms(forms: &[Form]) -> Self {
        let ptx = format!(".version 8.8 .target sm_{SM} .address_size 64\n");
        let mut module = Self { ptx, ir: None, probes: Vec::new() };
        for (index, form) in forms.iter().enumerate() {
            let kernel = format!("form{index}");
            module.ptx += &form.kernel(&kernel);
            module.probes.push(Probe { name: form.to_string(), launch: form.launch(&kernel) });
        }
        module
    }

    /// Each kernel is a probe, unless the launch file names one. Whatever the file's target, it gets the card's.
    fn read(folder: &Path, path: &Path) -> Result<Self, Failed> {
        let file = path.with_extension("toml");
        let launch = Launch::parse_file(&fs::read_to_string(&file)?, &file, &RunOptions::default())?;
        let settings = settings_for(&launch);
        let (ptx, ir) = if path.extension().is_some_and(|it| it == "ptx") {
            let header = regex::Regex::new(r"(?m)^\.version \S+\s+\.target sm_\w+")?;
            (header.replace(&fs::read_to_string(path)?, format!(".version 8.8\n.target sm_{SM}a")).into(), None)
        } else {
            let mut case = Case::read(path, &settings)?;
            case.link(&[])?;
            (Compiler::own().compile(&case, &settings)?.map_err(|failure| failure.message)?, Some(case))
        };
        let program = Program::parse(&ptx)?;
        let stem = path.strip_prefix(folder)?.with_extension("");
        let probe = |kernel: &str| {
            let mut launch = launch.clone();
            launch.kernel = Some(kernel.into());
            Probe { name: format!("{} {kernel}", stem.display()), launch }
        };
        let mut kernels: Vec<&str> = program.kernels().collect();
        if launch.kernel.is_some() {
            kernels = vec![kernels[launch.pick_kernel(&kernels)?]];
        }
        Ok(Self { probes: kernels.into_iter().map(probe).collect(), ptx, ir })
    }
}
