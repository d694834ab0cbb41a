//! Finds the CUDA toolkit, or as much of one as is installed.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::Error;

pub(crate) const ADVICE: &str =
    "install the CUDA toolkit (no GPU or driver is needed), and set CUDA_PATH to its folder";
const USUAL_FOLDERS: [&str; 4] = ["/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda", "/usr/lib/nvidia-cuda-toolkit"];

/// The folder of a CUDA toolkit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Toolkit {
    root: PathBuf,
}

impl Toolkit {
    /// Looks in `CUDA_PATH`, `CUDA_HOME`, above a `ptxas` on `PATH`, in the usual folders, and where pip puts one. It runs no program.
    pub fn find() -> Option<Self> {
        let named = ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(env::var_os).filter(|root| !root.is_empty());
        let above_ptxas = std::iter::once_with(|| {
            let ptxas = which::which("ptxas").ok()?.canonicalize().ok()?;
            Some(ptxas.parent()?.parent()?.to_owned())
        });
        let roots = named.map(PathBuf::from).chain(above_ptxas.flatten()).chain(USUAL_FOLDERS.map(PathBuf::from));
        let roots = roots.chain(std::iter::once_with(wheels).flatten());
        let mut toolkits = roots.filter_map(|root| Some(Self { root: std::path::absolute(root).ok()? }));
        toolkits.find(|toolkit| toolkit.root.join("nvvm").is_dir() || toolkit.program("ptxas").is_some())
    }

    /// As [`find`](Self::find), and then one of its parts, with an error that says how to get `what`.
    pub fn require(what: &str, part: impl FnOnce(&Self) -> Option<PathBuf>) -> Result<PathBuf, Error> {
        Self::find().as_ref().and_then(part).ok_or_else(|| Error::MissingTool { tool: what.into(), advice: ADVICE })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A program of its `bin` folder.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        Some(self.root.join("bin").join(name)).filter(|path| path.is_file())
    }

    /// The bitcode of the maths library.
    pub fn libdevice(&self) -> Option<PathBuf> {
        let places = ["nvvm/libdevice/libdevice.10.bc", "libdevice/libdevice.10.bc"];
        places.into_iter().map(|place| self.root.join(place)).find(|path| path.is_file())
    }

    /// The shared library of NVIDIA's compiler. Some packages have it under a versioned name only.
    pub fn libnvvm(&self) -> Option<PathBuf> {
        let files = ["nvvm/lib64", "lib"].into_iter().flat_map(|folder| entries(&self.root.join(folder)));
        files.filter(|file| file.file_name().to_string_lossy().starts_with("libnvvm.so")).map(|file| file.path()).min()
    }
}

/// A folder that cannot be listed has none.
fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Where the wheels of CUDA 13 would be: beside this program, if pip installed it, in the active environment, and among
/// the user's own packages.
fn wheels() -> Vec<PathBuf> {
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let own = env::current_exe().ok().and_then(|program| Some(program.parent()?.parent()?.to_owned()));
    let prefixes = own.into_iter().chain(active).chain(env::home_dir().map(|home| home.join(".local")));
    let libraries = prefixes.flat_map(|prefix| entries(&prefix.join("lib")));
    let pythons = libraries.filter(|entry| entry.file_name().to_string_lossy().starts_with("python"));
    let packages = pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.path().join(name)));
    packages.map(|packages| packages.join("nvidia/cu13")).collect()
}
