//! Which outside tools this machine has, for `warpsmith tools`.

use std::path::PathBuf;

use warpsmith_process::file_name;

use super::{LlvmTool, Toolkit, llvm, toolkit};
use crate::native;
use crate::ptxas::cuda_version;

/// One outside tool, found or not.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Installed {
    pub name: String,
    /// `None` if it is missing.
    pub path: Option<PathBuf>,
    pub version: Option<String>,
    /// What it is used for.
    pub purpose: &'static str,
    /// How to get it.
    pub advice: &'static str,
}

/// Looks for each tool, and asks those that it finds for their versions.
pub fn survey() -> Vec<Installed> {
    let mut tools = Vec::new();
    let llvm_programs = [
        ("llc", usize::MAX, "--compiler llc"),
        ("opt", usize::MAX, "--compiler opt"),
        ("clang", 1, ".cu files"),
        ("lli", 1, "--compiler host"),
    ];
    for (program, most, purpose) in llvm_programs {
        let missing = Installed { name: program.into(), path: None, version: None, purpose, advice: llvm::ADVICE };
        let found = LlvmTool::all(program);
        tools.extend(found.is_empty().then(|| missing.clone()));
        tools.extend(found.into_iter().take(most).map(|tool| Installed {
            name: file_name(&tool.path),
            version: tool.version().ok(),
            path: Some(tool.path),
            ..missing.clone()
        }));
    }
    let toolkit = Toolkit::find();
    let part = |find: &dyn Fn(&Toolkit) -> Option<PathBuf>| toolkit.as_ref().and_then(find);
    let [ptxas, nvdisasm, nvcc] = ["ptxas", "nvdisasm", "nvcc"].map(|name| part(&|toolkit| toolkit.program(name)));
    let [ptxas_version, nvdisasm_version, nvcc_version] =
        [&ptxas, &nvdisasm, &nvcc].map(|path| cuda_version(path.as_ref()?));
    let parts = [
        ("ptxas", ptxas, ptxas_version, "the verdict invalid-ptx"),
        ("nvdisasm", nvdisasm, nvdisasm_version, "--compiler ptxas, and .cubin files"),
        ("libNVVM", part(&Toolkit::libnvvm), None, "--compiler nvvm"),
        ("nvcc", nvcc, nvcc_version, "--compiler nvcc"),
        ("libdevice", part(&Toolkit::libdevice), None, "calls of __nv_* functions"),
    ];
    tools.extend(parts.map(|(name, path, version, purpose)| Installed {
        name: name.into(),
        path,
        version,
        purpose,
        advice: toolkit::ADVICE,
    }));
    tools.push(Installed {
        name: "CUDA driver".into(),
        path: native::card::has_driver().then(|| native::card::DRIVER.into()),
        version: None,
        purpose: "--gpu",
        advice: native::card::ADVICE,
    });
    tools
}
