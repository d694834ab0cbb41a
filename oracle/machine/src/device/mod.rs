//! Checked memory. Every object lies apart from the others, so an access that strays finds nothing.
//!
//! Each byte has a [`Tag`] beside it, whose meaning is the executor's.

mod access;
mod allocate;
mod cells;
mod copy;
mod describe;
mod footprint;
mod gather;
mod image;
mod interleaving;
mod launch;
mod locate;
mod peers;
mod resident;
mod results;
mod tensor;
mod textures;
mod variables;
mod warp_wide;
mod words;

use std::ops::Range;

use rustc_hash::FxHashMap;
use warpsmith_launch::{BufferKey, ElementType, Limits};

pub use self::access::{Access, AtomicCell, Loaded, Touch};
use self::allocate::Stack;
pub use self::allocate::StackMark;
use self::cells::Cells;
pub use self::image::LaunchImage;
pub(crate) use self::locate::{Spot, Verb};
pub use self::resident::Device;
pub use self::tensor::Allocation;
pub(crate) use self::tensor::{Columns, is_tensor_memory};
pub use self::textures::{HandleKind, Property, TexelIndex, Texels};
pub use self::variables::Variable;
use self::warp_wide::LastInputs;
pub use self::warp_wide::{InputAccess, Inputs};
pub use self::words::{Addresses, Halves};
use crate::order::History;
use crate::{MemoryMap, Profile, Space};

/// What an executor notes about one byte, such as that it is poison. 0 is a plain defined byte: the launch's data has
/// it, and each store sets it. An object whose tags are all 0 costs nothing for them.
pub type Tag = u32;

/// Where an object comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Role {
    /// Of the module or of the driver.
    #[default]
    Variable,
    /// Of the launch.
    Buffer,
    Heap,
    /// An earlier launch left it, and initialisers do not apply to it.
    Resident,
}

/// A buffer, a variable or a piece of the heap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Object {
    /// A generic address.
    pub(crate) base: u64,
    pub(crate) cells: Cells,
    /// For messages; empty for the heap.
    name: Box<str>,
    /// Set for what is part of the outcome.
    key: Option<(BufferKey, ElementType)>,
    read_only: bool,
    role: Role,
    /// A variable that no initialiser has touched yet. It gets its tags only if none sets all of it.
    is_unset: bool,
    pub(crate) history: History,
    /// See [`BufferOutcome::loaded`](warpsmith_launch::BufferOutcome::loaded). An input counts as loaded whole.
    loaded: Range<usize>,
}

impl Object {
    #[inline]
    fn size(&self) -> u64 {
        self.cells.bytes.len() as u64
    }

    fn note_loaded(&mut self, bytes: Range<usize>) {
        let known = &self.loaded;
        self.loaded = if known.is_empty() { bytes } else { known.start.min(bytes.start)..known.end.max(bytes.end) };
    }

    fn describe(&self) -> String {
        match &self.key {
            Some((key, _)) => key.to_string(),
            None if self.role == Role::Heap => "memory from malloc".into(),
            None => self.name.to_string(),
        }
    }
}

/// What each block has for itself.
#[derive(Clone, Debug, Default)]
struct BlockMemory {
    shared: Vec<Object>,
    /// By thread; missing until one is used.
    stacks: Vec<Stack>,
}

/// Each list of objects is sorted by address.
pub(crate) struct Memory {
    profile: Profile,
    limits: Limits,
    used: u64,
    global: Vec<Object>,
    last_inputs: LastInputs,
    constant: Vec<Object>,
    parameters: Vec<Object>,
    /// The running block's. While none is running, the pattern for each block's.
    block: BlockMemory,
    /// Those of the other resident blocks, and which of these places are free.
    parked: Vec<BlockMemory>,
    vacant: Vec<usize>,
    /// What each stack starts as.
    first_stack: Stack,
    /// The first free global address. Freed ones are not used again.
    global_end: u64,
    /// What earlier launches left is among the first so many global objects.
    residents: usize,
    symbols: FxHashMap<Box<str>, (Space, u64)>,
    /// Of the launch's buffers, and of its `[[global]]` tables in global memory.
    buffer_addresses: FxHashMap<BufferKey, u64>,
    images: Vec<Texels>,
    /// The global address of the memory for the barrier of a cooperative grid, or 0.
    grid_workspace: u64,
    /// The bytes of the host's memory that tags and histories take.
    pub(crate) shadow: u64,
    /// Grows when shared or global memory changes.
    pub(crate) version: u64,
}

impl Memory {
    pub(crate) fn new(device: &Device, profile: Profile, limits: Limits) -> Self {
        Self {
            profile,
            limits,
            used: device.objects.iter().map(Object::size).sum(),
            global: device.objects.clone(),
            last_inputs: LastInputs::default(),
            constant: Vec::new(),
            parameters: Vec::new(),
            block: BlockMemory::default(),
            parked: Vec::new(),
            vacant: Vec::new(),
            first_stack: Stack::default(),
            global_end: device.end.unwrap_or(profile.addressing.global_range().start),
            residents: device.objects.len(),
            symbols: FxHashMap::default(),
            buffer_addresses: FxHashMap::default(),
            images: Vec::new(),
            grid_workspace: 0,
            shadow: 0,
            version: 0,
        }
    }

    /// Parks the memory of a new block, unless that is beyond the limit. No block is running.
    pub(crate) fn new_block(&mut self, threads: u32) -> Option<usize> {
        let (bytes, shadow) = self.cost_of(&self.block, threads);
        let block = (self.charge(bytes) && self.charge_shadow(shadow)).then(|| self.block.clone())?;
        let index = self.vacant.pop().unwrap_or(self.parked.len());
        if index == self.parked.len() {
            self.parked.push(block)
        } else {
            self.parked[index] = block
        }
        Some(index)
    }

    /// Makes a parked block the running one, or undoes that.
    pub(crate) fn exchange_block(&mut self, index: usize) {
        std::mem::swap(&mut self.block, &mut self.parked[index]);
    }

    pub(crate) fn drop_block(&mut self, index: usize, threads: u32) {
        let block = std::mem::take(&mut self.parked[index]);
        self.vacant.push(index);
        let (bytes, shadow) = self.cost_of(&block, threads);
        self.refund(bytes);
        self.shadow = self.shadow.saturating_sub(shadow);
    }

    /// Local memory has no objects.
    #[inline(always)]
    pub(crate) fn objects(&self, space: Space) -> &[Object] {
        match space {
            Space::Generic | Space::Global => &self.global,
            Space::Shared => &self.block.shared,
            Space::Const => &self.constant,
            Space::Param => &self.parameters,
            Space::Local => &[],
        }
    }

    #[inline(always)]
    pub(crate) fn objects_mut(&mut self, space: Space) -> &mut Vec<Object> {
        match space {
            Space::Shared => &mut self.block.shared,
            Space::Const => &mut self.constant,
            Space::Param => &mut self.parameters,
            _ => &mut self.global,
        }
    }
}

/// The first address from `from` on that is aligned to `align` and to no more, so that relying on more shows.
fn barely_aligned(from: u64, align: u64) -> Option<u64> {
    let align = align.max(1);
    from.checked_next_multiple_of(align.checked_mul(2)?)?.checked_add(align)
}

impl MemoryMap<'_, '_> {
    /// Shows `visit` all the tags that memory has, in running and in waiting blocks.
    pub fn each_tags(&self, visit: &mut dyn FnMut(&[Tag])) {
        let memory = &self.memory;
        let blocks = || memory.parked.iter().chain([&memory.block]);
        let lists = [&memory.global, &memory.constant, &memory.parameters].into_iter();
        let objects = lists.chain(blocks().map(|block| &block.shared)).flatten();
        let stacks = blocks().flat_map(|block| &block.stacks).chain([&memory.first_stack]);
        objects
            .map(|object| &object.cells)
            .chain(stacks.map(|stack| &stack.cells))
            .for_each(|cells| visit(&cells.tags));
    }
}
