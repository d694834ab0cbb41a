//! Reading the files that commands are given.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use anyhow::Context;

/// The text of an input, and what to call it in messages.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Source {
    /// Reads a text file, or standard input for `-`.
    pub(crate) fn read(path: &Path) -> anyhow::Result<Source> {
        let (name, bytes) = read_bytes(path)?;
        let text = String::from_utf8(bytes).with_context(|| format!("{name} is not text"))?;
        Ok(Source { name, text })
    }
}

fn read_bytes(path: &Path) -> anyhow::Result<(String, Vec<u8>)> {
    if path == Path::new("-") {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
        return Ok(("<stdin>".to_owned(), bytes));
    }
    let name = path.display().to_string();
    let bytes = fs::read(path).with_context(|| format!("cannot read {name}"))?;
    Ok((name, bytes))
}
