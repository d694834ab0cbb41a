//! Before the first step: the launch's buffers and arguments, and the module's variables.

use warpsmith_launch::{Arg, BufferKey, Contents, Element, ElementType};

use super::{Cells, JUNK, Object, Tag, barely_aligned};
use crate::address::WINDOW_SIZE;
use crate::{Addressing, Machine, Space, Stop};

/// Unmapped bytes before each variable.
const GAP: u64 = 1024;
/// The shared memory that the driver keeps for NVIDIA's libraries, in each block.
const RESERVED_SHARED: usize = 1024;

/// A module's variable, or a kernel's parameter.
#[derive(Clone, Copy, Debug)]
pub struct Variable<'a> {
    /// With no `@`. A `[[global]]` of the launch finds it by this name.
    pub name: &'a str,
    /// `Generic` means `Global`. Each block has its own copy of a shared one, and each thread of a local one.
    pub space: Space,
    pub size: u64,
    /// It gets this alignment and no more.
    pub align: u64,
    /// Whether a store to it is a fault.
    pub read_only: bool,
}

impl Machine<'_> {
    /// Refuses the launch unless it has `count` arguments.
    pub fn expect_arguments(&self, count: usize) -> Result<(), Stop> {
        match self.launch.args.len() {
            given if given == count => Ok(()),
            given => Err(Stop::mismatch(format!(
                "the kernel takes {count} argument{}, and the launch has {given} `[[arg]]`",
                if count == 1 { "" } else { "s" }
            ))),
        }
    }

    /// The bytes of an argument as the launch gives it. A buffer's are its address.
    pub fn raw_argument(&self, position: usize) -> Result<Vec<u8>, Stop> {
        match self.launch.args.get(position) {
            Some(Arg::Value(value)) => self.encode(value.ty, &value.elements),
            Some(Arg::Buffer(_)) => {
                let address = self.buffer_address(&BufferKey::Arg(position));
                Ok(address.to_le_bytes()[..self.addressing().bytes()].to_vec())
            }
            None => Err(Stop::mismatch(format!("the launch has no argument {position}"))),
        }
    }

    /// An argument for a parameter of `size` bytes. Padding may be left out or be too long: an `i24` takes a `u32`, and
    /// a `<3 x float>` takes three floats. With narrow addresses, a pointer takes a `u64` that fits.
    pub fn argument(&self, position: usize, size: usize) -> Result<Vec<u8>, Stop> {
        let mut bytes = self.raw_argument(position)?;
        let (given, arg) = (bytes.len(), &self.launch.args[position]);
        let narrow_pointer = self.addressing() == Addressing::Narrow
            && matches!(arg, Arg::Value(value) if !value.ty.is_float())
            && matches!(bytes[..], [_, _, _, _, 0, 0, 0, 0] if size == 4);
        let padded = size.next_power_of_two() == given.next_power_of_two() || (given < size && 2 * given > size);
        if !padded && !narrow_pointer {
            let what = if matches!(arg, Arg::Buffer(_)) { "the address of a buffer, of " } else { "" };
            return Err(Stop::mismatch(format!(
                "argument {position} is {what}{given} bytes, and the kernel takes {size}"
            )));
        }
        bytes.resize(size, 0);
        Ok(bytes)
    }

    /// Gives `variable` its place, and returns its address in its own space. Its bytes are unset until
    /// [`initialise`](Self::initialise). Declare only what the kernel can reach and what the launch names: each costs
    /// time in each run.
    pub fn declare(&mut self, variable: Variable<'_>) -> Result<u64, Stop> {
        let Variable { name, size, align, read_only, .. } = variable;
        let space = if variable.space == Space::Generic { Space::Global } else { variable.space };
        if !self.memory.charge(size) {
            self.limits().admit_memory(&format!("with `{name}`, the run"), self.memory.used.saturating_add(size))?;
        }
        let address = match space {
            Space::Local => self.memory.first_stack.push(size, align, self.profile.fresh_tag),
            _ => self.place_object(
                space,
                size,
                align,
                Object { name: format!("`{name}`").into(), read_only, ..Object::default() },
            ),
        };
        let address = address.ok_or_else(|| Stop::mismatch(format!("`{name}` does not fit in {space} memory")))?;
        self.memory.symbols.insert(name.into(), (space, address));
        Ok(address)
    }

    /// Makes `name` one of the names of the launch's `shared_bytes`, and returns their shared address.
    pub fn declare_dynamic_shared(&mut self, name: &str) -> u64 {
        let address = self.memory.block.shared[1].base - self.addressing().window(Space::Shared);
        self.memory.symbols.insert(name.into(), (Space::Shared, address));
        address
    }

    /// The shared address of the scratch space of cooperative groups, which starts as zeros.
    pub fn reserved_shared(&self) -> u64 {
        self.memory.block.shared[0].base - self.addressing().window(Space::Shared)
    }

    /// The space and address of a declared variable.
    pub fn symbol(&self, name: &str) -> Option<(Space, u64)> {
        self.memory.symbols.get(name).copied()
    }

    /// Sets bytes of a declared variable, read-only or not. `tags` is empty, for zeros, or as long as `bytes`.
    pub fn initialise(&mut self, space: Space, address: u64, bytes: &[u8], tags: &[Tag]) -> Result<(), Stop> {
        let (cells, offset) = self.initial_cells(space, address, bytes.len())?;
        cells.bytes[offset..offset + bytes.len()].copy_from_slice(bytes);
        cells.set_tags(offset, bytes.len(), tags);
        Ok(())
    }

    /// [`initialise`](Self::initialise) with `size` defined zeros.
    pub fn initialise_zeros(&mut self, space: Space, address: u64, size: usize) -> Result<(), Stop> {
        let (cells, offset) = self.initial_cells(space, address, size)?;
        cells.bytes[offset..offset + size].fill(0);
        if size == cells.bytes.len() {
            cells.tags = Vec::new()
        } else {
            cells.set_tags(offset, size, &[])
        }
        Ok(())
    }

    fn initial_cells(&mut self, space: Space, address: u64, size: usize) -> Result<(&mut Cells, usize), Stop> {
        let generic = address.wrapping_add(self.addressing().window(space));
        let memory = &mut self.memory;
        let found = match space {
            Space::Local => {
                memory.first_stack.find(address).map(|(offset, room)| (&mut memory.first_stack.cells, offset, room))
            }
            _ => memory
                .find(space, generic)
                .map(|(index, offset, room)| (&mut memory.objects_mut(space)[index].cells, offset, room)),
        };
        let fitting = found.filter(|&(_, _, room)| size <= room).map(|(cells, offset, _)| (cells, offset));
        fitting.ok_or_else(|| Stop::not_modelled("an initialiser that is larger than its variable", 0))
    }

    /// Whether the generic `address` is in or just past a buffer of the launch. Only such addresses are the same in
    /// both executors.
    pub fn is_in_launch_buffer(&self, address: u64) -> bool {
        self.memory.find(Space::Global, address).is_some_and(|(index, ..)| index < self.memory.buffers)
    }

    /// Adds `object` with `size` unset bytes, and returns its address in `space` if there is room.
    pub(super) fn place_object(&mut self, space: Space, size: u64, align: u64, mut object: Object) -> Option<u64> {
        let (addressing, memory) = (self.addressing(), &mut self.memory);
        let window = addressing.window(space);
        let (taken, limit) = match space {
            Space::Global => (memory.global_end, addressing.global_range().end),
            _ => (memory.objects(space).last().map_or(window, |last| last.base + last.size()), window + WINDOW_SIZE),
        };
        object.base = barely_aligned(taken + GAP, align)?;
        let end = object.base.checked_add(size).filter(|&end| end < limit)?;
        if space == Space::Global {
            memory.global_end = end;
        }
        object.cells.grow(size as usize, JUNK, self.profile.fresh_tag);
        let address = object.base - window;
        memory.objects_mut(space).push(object);
        Some(address)
    }

    pub(crate) fn place_launch(&mut self) -> Result<(), Stop> {
        let (launch, addressing) = (self.launch, self.addressing());
        for (key, buffer) in launch.buffers() {
            let base = addressing.buffer_after(self.memory.global_end);
            self.memory.global_end = addressing.buffer_after(base.saturating_add(buffer.size()).min(1 << 60));
            if self.memory.global_end > addressing.global_range().end || !self.memory.charge(buffer.size()) {
                return Err(Stop::mismatch(format!("{key} does not fit in the address space")));
            }
            self.memory.global.push(Object { base, key: Some((key, buffer.ty)), ..Object::default() });
        }
        self.memory.buffers = self.memory.global.len();
        for (index, (_, buffer)) in launch.buffers().enumerate() {
            self.memory.global[index].cells.bytes = self.contents(buffer.ty, &buffer.contents)?;
        }
        let reserved = Object { name: "the reserved shared memory".into(), ..Object::default() };
        if let Some(address) = self.place_object(Space::Shared, RESERVED_SHARED as u64, 1024, reserved) {
            self.initialise_zeros(Space::Shared, address, RESERVED_SHARED)?;
        }
        let dynamic = Object { name: "the dynamic shared memory (`shared_bytes`)".into(), ..Object::default() };
        let placed = self.place_object(Space::Shared, launch.shared_bytes.into(), 1024, dynamic);
        placed.map(drop).ok_or_else(|| Stop::mismatch("`shared_bytes` does not fit in shared memory"))
    }

    /// Applies the launch's `[[global]]` tables, once the executor has declared its variables.
    pub(crate) fn bind_globals(&mut self) -> Result<(), Stop> {
        for global in &self.launch.globals {
            let name = &global.name;
            let (space, address) = self
                .symbol(name)
                .filter(|(space, _)| matches!(space, Space::Global | Space::Const))
                .ok_or_else(|| Stop::mismatch(format!("the module has no global or constant variable `{name}`")))?;
            let Some((index, _, size)) = self.memory.find(space, address + self.addressing().window(space)) else {
                continue;
            };
            self.memory.objects_mut(space)[index].key = Some((BufferKey::Global(name.clone()), global.ty));
            let Some(contents) = &global.contents else { continue };
            let given = contents.count().saturating_mul(global.ty.size() as u64);
            if given > size as u64 {
                return Err(Stop::mismatch(format!("`{name}` has {size} bytes, and the launch gives it {given}")));
            }
            let bytes = self.contents(global.ty, contents)?;
            self.initialise(space, address, &bytes, &[])?;
        }
        Ok(())
    }

    pub(super) fn contents(&self, ty: ElementType, contents: &Contents) -> Result<Vec<u8>, Stop> {
        match contents {
            Contents::Zeros(count) => Ok(vec![0; *count as usize * ty.size()]),
            Contents::Elements(elements) => self.encode(ty, elements),
        }
    }

    fn encode(&self, ty: ElementType, elements: &[Element]) -> Result<Vec<u8>, Stop> {
        let mut bytes = Vec::with_capacity(elements.len() * ty.size());
        for element in elements {
            let bits = match element {
                Element::Bits(bits) => *bits,
                Element::Address { memory, offset } => {
                    match self.buffer_address(&BufferKey::Memory(memory.to_string())) {
                        0 => return Err(Stop::mismatch(format!("the launch has no `[[memory]]` named `{memory}`"))),
                        base if base > ty.mask() => {
                            return Err(Stop::mismatch(format!("the address of `{memory}` does not fit in {ty}")));
                        }
                        base => base.wrapping_add(*offset),
                    }
                }
            };
            bytes.extend_from_slice(&bits.to_le_bytes()[..ty.size()]);
        }
        Ok(bytes)
    }

    /// The generic address of a buffer, or of a `[[global]]` in global memory; 0 if there is none.
    pub fn buffer_address(&self, wanted: &BufferKey) -> u64 {
        let named = |object: &&Object| object.key.as_ref().is_some_and(|(key, _)| key == wanted);
        self.memory.global.iter().find(named).map_or(0, |object| object.base)
    }
}
