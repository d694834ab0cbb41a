//! A launch under the names that the subject has. PTX allows fewer characters in a name than IR does, and each compiler
//! respells the others in its own way.

use std::borrow::Cow;
use std::collections::HashMap;

use warpsmith_emu::Program;
use warpsmith_ir::Module;
use warpsmith_launch::{BufferKey, Launch, Outcome, source_name, source_signature};
use warpsmith_ptx::Item;

/// The functions and variables of a program.
pub(crate) trait Symbols {
    fn has(&self, name: &str) -> bool;

    fn names(&self) -> Vec<&str>;
}

impl Symbols for Module {
    fn has(&self, name: &str) -> bool {
        self.find_global(name).is_some()
    }

    fn names(&self) -> Vec<&str> {
        self.order.iter().map(|&global| self.name(global)).collect()
    }
}

impl Symbols for Program {
    fn has(&self, name: &str) -> bool {
        self.has_symbol(name)
    }

    fn names(&self) -> Vec<&str> {
        let names = self.module().items.iter().filter_map(|item| match item {
            Item::Function(function) => Some(function.name.as_str()),
            Item::Variable(variable) => Some(variable.name.as_str()),
            _ => None,
        });
        names.collect()
    }
}

/// What is left of a name however its characters are respelt.
fn skeleton(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect()
}

/// What `subject` calls the symbol `name` of `module`. Two front ends mangle some names of C++ in different ways, such
/// as those of static functions, and may even spell the types of the parameters differently.
fn name_in<'a>(subject: &'a dyn Symbols, module: &Module, name: &'a str) -> Option<&'a str> {
    if subject.has(name) {
        return Some(name);
    }
    let likenesses: &[fn(&str) -> String] =
        if name.starts_with("_Z") { &[skeleton, source_signature, source_name] } else { &[skeleton] };
    likenesses.iter().find_map(|&likeness| name_alike(subject, module, name, likeness))
}

/// A respelling counts only if it can stand for no other symbol.
fn name_alike<'a>(
    subject: &'a dyn Symbols,
    module: &Module,
    name: &str,
    likeness: fn(&str) -> String,
) -> Option<&'a str> {
    let wanted = likeness(name);
    let alike = |own: &'_ dyn Symbols, other: &dyn Symbols| -> Vec<usize> {
        let names = own.names();
        let mut positions: Vec<usize> =
            (0..names.len()).filter(|&at| !other.has(names[at]) && likeness(names[at]) == wanted).collect();
        // PTX may declare a symbol before it defines it.
        positions.dedup_by_key(|at| names[*at]);
        positions
    };
    match (&alike(module, subject)[..], &alike(subject, module)[..]) {
        ([_], &[only]) => Some(subject.names()[only]),
        _ => None,
    }
}

/// The launch of a reference, as a subject takes it.
pub(crate) struct Binding<'a> {
    pub(crate) launch: Cow<'a, Launch>,
    /// The subject's key for each buffer that it does not have under the reference's; `None` if it lacks it.
    moved: HashMap<BufferKey, Option<BufferKey>>,
    reference: &'a Outcome,
}

impl<'a> Binding<'a> {
    /// `launch` runs `kernel` of `module`, and gave `reference`. The user listed its first `listed` variables, so the
    /// subject must have those.
    pub(crate) fn new(
        subject: &dyn Symbols,
        module: &Module,
        (launch, listed): (&'a Launch, usize),
        kernel: Option<&str>,
        reference: &'a Outcome,
    ) -> Self {
        let mut binding = Self { launch: Cow::Borrowed(launch), moved: HashMap::new(), reference };
        // It is named even where the module has only one, since a compiler may add kernels of its own.
        let kernel = kernel.map(|name| name_in(subject, module, name).unwrap_or(name));
        if kernel.is_some() && kernel != launch.kernel.as_deref() {
            binding.launch.to_mut().kernel = kernel.map(str::to_owned);
        }
        for (position, global) in launch.globals.iter().enumerate().rev() {
            let moved_to = match name_in(subject, module, &global.name) {
                Some(name) if name != global.name => {
                    binding.launch.to_mut().globals[position].name = name.into();
                    Some(BufferKey::Global(name.into()))
                }
                None if position >= listed => {
                    binding.launch.to_mut().globals.remove(position);
                    None
                }
                _ => continue,
            };
            binding.moved.insert(BufferKey::Global(global.name.clone()), moved_to);
        }
        binding
    }

    /// The subject's key for a buffer of the reference.
    pub(crate) fn key<'k>(&'k self, key: &'k BufferKey) -> &'k BufferKey {
        self.moved.get(key).and_then(Option::as_ref).unwrap_or(key)
    }

    /// A variable that the reference writes and the subject lacks.
    pub(crate) fn lost_variable(&self) -> Option<&BufferKey> {
        let mut written = self.reference.buffers.iter().filter(|buffer| !buffer.written.is_empty());
        written.find(|buffer| self.moved.get(&buffer.key) == Some(&None)).map(|buffer| &buffer.key)
    }

    /// An outcome of the subject, with the buffers of the reference in their order. One that it lacks is as the
    /// reference left it.
    pub(crate) fn align(&self, mut outcome: Outcome) -> Outcome {
        if self.moved.is_empty() {
            return outcome;
        }
        let mut own: HashMap<_, _> = outcome.buffers.drain(..).map(|buffer| (buffer.key.clone(), buffer)).collect();
        for wanted in &self.reference.buffers {
            let mut buffer = own.remove(self.key(&wanted.key)).unwrap_or_else(|| wanted.clone());
            buffer.key = wanted.key.clone();
            outcome.buffers.push(buffer);
        }
        outcome
    }
}
