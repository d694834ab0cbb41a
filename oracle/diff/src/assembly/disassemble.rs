//! From cubins to programs, with as few runs of nvdisasm as can be.

use std::collections::BTreeMap;
use std::sync::Arc;

use warpsmith_compilers::Nvdisasm;
use warpsmith_process::{Asker, Workers};
use warpsmith_sass::{Cubin, Listing, Program};

use super::Assembler;
use crate::compiler::Route;
use crate::{Compiler, Error, Settings};

/// More code than this is not joined, since its text is eight times as long.
const MOST_JOINED_BYTES: usize = 8 << 20;

pub(super) type Shared = Asker<Vec<Cubin>, Vec<Option<Program>>>;

impl Compiler {
    /// For a ptxas: `work` on each item, in order, with a copy of this compiler. The copies wait for each other, so that
    /// one run of nvdisasm serves them all. `work` must use its copy from one thread at a time.
    pub fn sharing_nvdisasm<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        workers: &Workers,
        settings: &Settings,
        work: impl Fn(T, &Compiler) -> R + Sync,
    ) -> Result<Vec<R>, Error> {
        let assembler = self.assembler()?;
        let task = |item, asker| {
            let mut compiler = self.clone();
            if let Route::Assembled(assembler, _) = &mut compiler.0 {
                Arc::make_mut(assembler).shared = Some(Arc::new(asker));
            }
            work(item, &compiler)
        };
        let answer = |questions: Vec<Vec<Cubin>>| {
            let counts: Vec<usize> = questions.iter().map(Vec::len).collect();
            // After an error each copy tries for itself, and so gets an error of its own.
            let Ok(programs) = all(&assembler.nvdisasm, questions.concat(), settings) else { return Vec::new() };
            let mut programs = programs.into_iter();
            counts.into_iter().map(|count| programs.by_ref().take(count).collect()).collect()
        };
        Ok(workers.in_step(items, task, answer)?)
    }

    /// How many copies of a ptxas share each run of nvdisasm at present, with this one.
    pub fn sharers(&self) -> usize {
        let shared = self.assembler().ok().and_then(|assembler| assembler.shared.as_ref());
        shared.map_or(1, |shared| shared.tasks().max(1))
    }
}

impl Assembler {
    /// As [`all`].
    pub(super) fn disassemble(&self, cubins: Vec<Cubin>, settings: &Settings) -> Result<Vec<Option<Program>>, Error> {
        let shared = self.shared.as_ref().and_then(|shared| shared.ask(cubins.clone()));
        shared.map_or_else(|| all(&self.nvdisasm, cubins, settings), Ok)
    }
}

/// Reads a cubin, and has nvdisasm disassemble it.
pub fn read_cubin(bytes: &[u8], settings: &Settings) -> Result<Program, Error> {
    let cubin = Cubin::parse(bytes).map_err(|error| Error::Usage(error.to_string()))?;
    let program = all(&Nvdisasm::find()?, vec![cubin], settings)?.pop().flatten();
    program.ok_or_else(|| Error::Usage("nvdisasm finds an illegal instruction in it".into()))
}

/// A program for each cubin, in order, or `None` for one that has an illegal instruction.
fn all(nvdisasm: &Nvdisasm, cubins: Vec<Cubin>, settings: &Settings) -> Result<Vec<Option<Program>>, Error> {
    let mut programs: Vec<Option<Program>> = cubins.iter().map(|_| None).collect();
    let mut by_target = BTreeMap::<u32, Vec<(usize, Cubin)>>::new();
    for (position, cubin) in cubins.into_iter().enumerate() {
        by_target.entry(cubin.sm()).or_default().push((position, cubin));
    }
    let mut batches: Vec<_> = by_target.into_values().collect();
    while let Some(mut batch) = batches.pop() {
        let codes: Vec<Vec<u8>> = batch.iter().map(|(_, cubin)| cubin.code()).collect();
        let joined = codes.concat();
        let text = match &batch[..] {
            _ if joined.is_empty() => Some(String::new()),
            [_, _, ..] if joined.len() > MOST_JOINED_BYTES => None,
            _ => nvdisasm.disassemble(&joined, &batch[0].1.architecture(), &settings.deadline())?,
        };
        let Some(text) = text else {
            // One illegal instruction fails a whole batch.
            if batch.len() > 1 {
                batches.push(batch.split_off(batch.len() / 2));
                batches.push(batch);
            }
            continue;
        };
        let listing = Listing::parse(&text);
        let mut start = 0;
        for ((position, cubin), code) in batch.into_iter().zip(&codes) {
            let unlisted =
                |error: warpsmith_sass::Error| Error::Tool { tool: "nvdisasm".into(), message: error.to_string() };
            programs[position] = Some(Program::new(cubin, &listing, start).map_err(unlisted)?);
            start += code.len();
        }
    }
    Ok(programs)
}
