//! The buffers that a run left, as `.npy` files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::{Value, json};
use warpsmith_launch::{BufferOutcome, Outcome, npy_file};

use crate::{output, overwrite};

/// Writes them in `folder`, over none of `inputs`. Gives, for each, its `path` and its ranges of `undefined` bytes.
pub(crate) fn save(outcome: &Outcome, folder: &Path, inputs: &[PathBuf]) -> anyhow::Result<Value> {
    let paths: Vec<PathBuf> =
        outcome.buffers.iter().enumerate().map(|(at, it)| folder.join(file_name(it, at))).collect();
    overwrite::refuse(&paths, inputs)?;
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let save = |(buffer, path): (&BufferOutcome, &PathBuf)| {
        output::write_data(path, &npy_file(buffer.ty, &buffer.bytes))?;
        let undefined: Value = buffer.undefined().map(|bytes| json!([bytes.start, bytes.end])).collect();
        Ok((buffer.key.short(), json!({ "path": path.display().to_string(), "undefined": undefined })))
    };
    outcome.buffers.iter().zip(&paths).map(save).collect()
}

/// Its key, unless that might be a path, or too long for a name.
fn file_name(buffer: &BufferOutcome, position: usize) -> String {
    const LONGEST: usize = 200;
    let key = buffer.key.short();
    let is_plain = key.len() <= LONGEST && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_plain { format!("{key}.npy") } else { format!("buffer-{position}.npy") }
}
