//! A scratch folder with a copy of `examples/`, and a shell that has the built programs on its `PATH`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;
use warpsmith_testkit::Failed;

pub(crate) struct Shell {
    folder: TempDir,
    variables: Vec<(&'static str, OsString)>,
}

pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    /// Standard output, and then standard error.
    pub(crate) all: String,
}

impl Shell {
    pub(crate) fn new() -> Result<Self, Failed> {
        let folder = tempfile::tempdir()?;
        // The manual names an example both from the root of the checkout and from its own folder.
        std::os::unix::fs::symlink(".", folder.path().join("examples"))?;
        for example in fs::read_dir(Path::new(crate::ROOT).join("examples"))? {
            let example = example?;
            fs::copy(example.path(), folder.path().join(example.file_name()))?;
        }
        let programs = Path::new(env!("CARGO_BIN_EXE_warpsmith")).parent().ok_or("a program is in a folder")?;
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([programs.to_owned()].into_iter().chain(env::split_paths(&inherited)))?;
        Ok(Shell { folder, variables: Vec::new() }.with("PATH", path).with("ROOT", crate::ROOT))
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn command(&self, line: &str) -> duct::Expression {
        let command = duct::cmd!("sh", "-c", line).dir(self.folder.path()).stdin_null().unchecked();
        self.variables.iter().fold(command, |command, (name, value)| command.env(name, value))
    }

    pub(crate) fn run(&self, line: &str) -> Result<Ran, Failed> {
        let output = self.command(line).stdout_capture().stderr_capture().run()?;
        let stdout = String::from_utf8(output.stdout)?;
        Ok(Ran { code: output.status.code(), all: stdout.clone() + &String::from_utf8(output.stderr)?, stdout })
    }

    /// Runs `line`, which must exit with `code`, and gives its standard output.
    pub(crate) fn expect(&self, code: i32, line: &str) -> Result<String, Failed> {
        let ran = self.run(line)?;
        if ran.code == Some(code) {
            Ok(ran.stdout)
        } else {
            Err(format!("$ {line}\n{}\nexit {:?}, not {code}", ran.all, ran.code).into())
        }
    }

    pub(crate) fn json(&self, code: i32, line: &str) -> Result<serde_json::Value, Failed> {
        Ok(serde_json::from_str(&self.expect(code, &format!("{line} --json"))?)?)
    }
}
