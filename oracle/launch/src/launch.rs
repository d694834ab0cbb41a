//! A launch as plain data. [`Launch::parse`] reads the file and `Display` writes it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::{Element, ElementType, Expect, Image, Sampler};

/// Up to so many elements are listed one by one, wherever they came from.
pub(crate) const LONGEST_LIST: usize = 1024;

/// How to run one kernel. Start from `Launch::default()`, which is one thread with no arguments.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Launch {
    /// The symbol, or the name in the source; `None` where the module has one kernel.
    pub kernel: Option<String>,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The blocks of a cluster. `None` stands for what the kernel requires, or else for one block.
    pub cluster: Option<[u32; 3]>,
    /// Whether the driver gives the grid the memory that its barrier needs.
    pub cooperative: bool,
    /// Dynamic shared memory.
    pub shared_bytes: u32,
    /// The compiler flags that a finding needs.
    pub flags: Vec<String>,
    /// Whether the kernel is meant to trap, or to fail an assertion.
    pub traps: bool,
    pub args: Vec<Arg>,
    pub memories: Vec<Memory>,
    /// The textures and surfaces, each under the name of the memory that has its texels.
    pub images: BTreeMap<String, Image>,
    /// By name. [`Element::Address`] with such a name is the handle.
    pub samplers: BTreeMap<String, Sampler>,
    pub globals: Vec<Global>,
    /// What a file with no arguments does not name, and so leaves to be derived.
    pub omitted: Omitted,
    /// The `.npy` files that were read for it.
    pub files: Vec<PathBuf>,
}

/// The keys that were left out. Each then has its default in the [`Launch`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Omitted {
    pub grid: bool,
    pub block: bool,
}

/// One kernel parameter.
#[derive(Clone, Debug, PartialEq)]
pub enum Arg {
    Value(Value),
    /// Passed as a pointer to global memory.
    Buffer(Buffer),
    /// Passed as a pointer to so many bytes of each block's shared memory, as OpenCL's `local` is.
    Shared(u32),
}

/// Elements laid end to end, little-endian.
#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub ty: ElementType,
    pub elements: Vec<Element>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub ty: ElementType,
    pub contents: Contents,
    pub expect: Option<Expect>,
}

/// What a buffer holds before the launch.
#[derive(Clone, Debug, PartialEq)]
pub enum Contents {
    /// So many zero elements.
    Zeros(u64),
    Elements(Vec<Element>),
    /// The many numbers of a `file`, or of `random`.
    Packed(Packed),
}

/// Elements as they lie in memory. A copy shares them.
#[derive(Clone, Debug, PartialEq)]
pub struct Packed {
    ty: ElementType,
    bytes: Arc<Vec<u8>>,
}

/// A buffer that is no argument by itself. [`Element::Address`] points into it.
#[derive(Clone, Debug, PartialEq)]
pub struct Memory {
    pub name: String,
    pub buffer: Buffer,
}

/// One of the module's variables. Its bytes after the run are part of the outcome.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub name: String,
    pub ty: ElementType,
    /// Replaces the start of its initialiser.
    pub contents: Option<Contents>,
    pub expect: Option<Expect>,
}

/// Names a buffer of a launch and of its outcome.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BufferKey {
    /// By position, from 0.
    Arg(usize),
    Memory(String),
    Global(String),
}

impl Default for Launch {
    fn default() -> Self {
        Self {
            kernel: None,
            grid: [1; 3],
            block: [1; 3],
            cluster: None,
            cooperative: false,
            shared_bytes: 0,
            flags: Vec::new(),
            traps: false,
            args: Vec::new(),
            memories: Vec::new(),
            images: BTreeMap::new(),
            samplers: BTreeMap::new(),
            globals: Vec::new(),
            omitted: Omitted::default(),
            files: Vec::new(),
        }
    }
}

impl Launch {
    /// Whether it gives compiler flags and nothing else, as the file beside a crash does. Launches are then derived.
    pub fn has_only_flags(&self) -> bool {
        !self.flags.is_empty() && *self == Self { flags: self.flags.clone(), omitted: self.omitted, ..Self::default() }
    }

    /// Whether it may leave its arguments to be derived. One that spells out a single thread and has no arguments is
    /// how a launch of a kernel with no parameters is saved, so it is whole, and an error for any other kernel.
    pub fn may_be_partial(&self) -> bool {
        let is_one_thread = self.omitted == Omitted::default() && self.threads_per_block() == 1 && self.blocks() == 1;
        self.args.is_empty() && (!is_one_thread || self.has_only_flags())
    }

    /// Whether it has a texture, a surface or a sampler.
    pub fn has_images(&self) -> bool {
        !self.images.is_empty() || !self.samplers.is_empty()
    }

    /// What an empty file says.
    pub fn unspecified() -> Self {
        Self { omitted: Omitted { grid: true, block: true }, ..Self::default() }
    }

    /// Saturates.
    pub fn threads_per_block(&self) -> u64 {
        volume(self.block)
    }

    /// Saturates.
    pub fn blocks(&self) -> u64 {
        volume(self.grid)
    }

    /// The buffer arguments, then the memories.
    pub fn buffers(&self) -> impl Iterator<Item = (BufferKey, &Buffer)> {
        let args = self.args.iter().enumerate().filter_map(|(position, arg)| match arg {
            Arg::Buffer(buffer) => Some((BufferKey::Arg(position), buffer)),
            Arg::Value(_) | Arg::Shared(_) => None,
        });
        args.chain(self.memories.iter().map(|memory| (BufferKey::Memory(memory.name.clone()), &memory.buffer)))
    }

    /// A buffer argument or a memory.
    pub fn buffer_mut(&mut self, key: &BufferKey) -> Option<&mut Buffer> {
        match key {
            BufferKey::Arg(position) => match self.args.get_mut(*position)? {
                Arg::Buffer(buffer) => Some(buffer),
                Arg::Value(_) | Arg::Shared(_) => None,
            },
            BufferKey::Memory(name) => self.memories.iter_mut().find(|it| it.name == *name).map(|it| &mut it.buffer),
            BufferKey::Global(_) => None,
        }
    }

    /// The `expect` of any buffer or global.
    pub(crate) fn expect_mut(&mut self, key: &BufferKey) -> Option<&mut Option<Expect>> {
        match key {
            BufferKey::Global(name) => self.globals.iter_mut().find(|it| it.name == *name).map(|it| &mut it.expect),
            _ => self.buffer_mut(key).map(|buffer| &mut buffer.expect),
        }
    }
}

/// How many threads or blocks a shape has.
pub fn volume(dimensions: [u32; 3]) -> u64 {
    dimensions.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()))
}

fn numbers(ty: ElementType, bits: impl IntoIterator<Item = u64>) -> Vec<Element> {
    bits.into_iter().map(|bits| Element::Bits(bits & ty.mask())).collect()
}

impl Value {
    /// Bits above the type's are dropped.
    pub fn from_bits(ty: ElementType, bits: impl IntoIterator<Item = u64>) -> Self {
        Self { ty, elements: numbers(ty, bits) }
    }

    /// As elements of type `ty`; a last partial element is filled with zeros.
    pub fn from_bytes(ty: ElementType, bytes: &[u8]) -> Self {
        Self { ty, elements: unpacked(ty, bytes) }
    }
}

impl Buffer {
    pub fn zeros(ty: ElementType, count: u64) -> Self {
        Self { ty, contents: Contents::Zeros(count), expect: None }
    }

    /// Bits above the type's are dropped.
    pub fn from_bits(ty: ElementType, bits: impl IntoIterator<Item = u64>) -> Self {
        Self { ty, contents: Contents::Elements(numbers(ty, bits)), expect: None }
    }

    /// As elements of type `ty`; a last partial element is filled with zeros.
    pub fn from_bytes(ty: ElementType, bytes: &[u8]) -> Self {
        Self { ty, contents: Contents::Elements(unpacked(ty, bytes)), expect: None }
    }

    /// In bytes. Saturates.
    pub fn size(&self) -> u64 {
        self.contents.count().saturating_mul(self.ty.size() as u64)
    }
}

impl Packed {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

fn unpacked(ty: ElementType, bytes: &[u8]) -> Vec<Element> {
    numbers(ty, bytes.chunks(ty.size()).map(|element| ty.read(element)))
}

impl Contents {
    /// `bytes` hold whole elements.
    pub fn from_bytes(ty: ElementType, bytes: Vec<u8>) -> Self {
        if bytes.len() / ty.size() > LONGEST_LIST {
            Self::Packed(Packed { ty, bytes: bytes.into() })
        } else {
            Self::Elements(unpacked(ty, &bytes))
        }
    }

    /// Each element, unless they are [`Zeros`](Self::Zeros).
    pub fn listed(&self) -> Cow<'_, [Element]> {
        match self {
            Self::Zeros(_) => Cow::default(),
            Self::Elements(elements) => elements.into(),
            Self::Packed(Packed { ty, bytes }) => unpacked(*ty, bytes).into(),
        }
    }

    /// Keeps the first `count` elements.
    pub fn truncate(&mut self, count: u64) {
        let count = count.min(self.count());
        match self {
            Self::Zeros(length) => *length = count,
            Self::Elements(elements) => elements.truncate(count as usize),
            Self::Packed(Packed { ty, bytes }) => {
                *self = Self::from_bytes(*ty, bytes[..count as usize * ty.size()].into())
            }
        }
    }

    /// In elements.
    pub fn count(&self) -> u64 {
        match self {
            Self::Zeros(count) => *count,
            Self::Elements(elements) => elements.len() as u64,
            Self::Packed(Packed { ty, bytes }) => (bytes.len() / ty.size()) as u64,
        }
    }
}

impl BufferKey {
    /// The position or the bare name, as JSON output has it.
    pub fn short(&self) -> String {
        match self {
            Self::Arg(position) => position.to_string(),
            Self::Memory(name) | Self::Global(name) => name.clone(),
        }
    }
}

impl fmt::Display for BufferKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Arg(position) => write!(f, "argument {position}"),
            Self::Memory(name) => write!(f, "memory {name}"),
            Self::Global(name) => write!(f, "global {name}"),
        }
    }
}
