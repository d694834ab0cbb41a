//! NVIDIA's disassembler. It takes half a second to start and little after that, so callers join the code of many cubins.

use std::path::PathBuf;

use warpsmith_process::{Deadline, Scratch};

use crate::{Error, Failure, Ptxas, Toolkit};

const ILLEGAL: &str = "Illegal instruction";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Nvdisasm {
    path: PathBuf,
}

impl Nvdisasm {
    /// The toolkit's, or one on `PATH`.
    pub fn find() -> Result<Self, Error> {
        let path = Toolkit::require("nvdisasm", |toolkit| toolkit.program("nvdisasm"));
        Ok(Self { path: path.or_else(|missing| which::which("nvdisasm").map_err(|_| missing))? })
    }

    /// That of the same release, which knows every instruction that `ptxas` may write.
    pub fn beside(ptxas: &Ptxas) -> Option<Self> {
        Some(Self { path: ptxas.path().with_file_name("nvdisasm") }).filter(|found| found.path.is_file())
    }

    /// The text of bare `code` for an `architecture` such as `SM80`. `None` if it finds an instruction illegal.
    pub fn disassemble(&self, code: &[u8], architecture: &str, deadline: &Deadline) -> Result<Option<String>, Error> {
        let scratch = Scratch::new()?;
        scratch.write("code", code)?;
        let job = deadline.job(&self.path).folder(scratch.folder()).large_heap();
        // `-ndf` skips an analysis that only names jump targets.
        let run = job.args(["-b", architecture, "-ndf", "code"]).run()?;
        if run.stderr.contains(ILLEGAL) {
            return Ok(None);
        }
        if !run.succeeded() {
            return Err(Error::Tool { tool: "nvdisasm".into(), message: Failure::of(&run).message });
        }
        Ok(Some(String::from_utf8_lossy(&run.stdout).into_owned()))
    }
}
