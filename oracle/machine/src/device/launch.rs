//! Before the first step: the launch's buffers, arguments and shared memory.

use warpsmith_launch::{Arg, BufferKey, Contents, Element, ElementType};

use super::{Object, Role};
use crate::{Addressing, Loader, Machine, MemoryMap, Space, Stop};

/// The shared memory that the driver keeps for NVIDIA's libraries, in each block.
const RESERVED_SHARED: usize = 1024;

/// What the driver gives a cooperative grid: a size, and the word of its barrier.
const GRID_WORKSPACE: usize = 8;

/// Of the reserved and of the dynamic shared memory.
const SHARED_ALIGN: u64 = 1024;

/// Where those two stand among a block's shared objects.
const RESERVED_OBJECT: usize = 0;

const DYNAMIC_OBJECT: usize = 1;

/// The memory of the `shared` arguments follows, in their order.
const FIRST_ARGUMENT_OBJECT: usize = 2;

impl Machine<'_> {
    pub(super) fn contents(&self, ty: ElementType, contents: &Contents) -> Result<Vec<u8>, Stop> {
        match contents {
            Contents::Zeros(count) => Ok(vec![0; *count as usize * ty.size()]),
            Contents::Elements(elements) => self.encode(ty, elements),
            Contents::Packed(packed) => Ok(packed.bytes().to_vec()),
        }
    }

    fn encode(&self, ty: ElementType, elements: &[Element]) -> Result<Vec<u8>, Stop> {
        let mut bytes = Vec::with_capacity(elements.len() * ty.size());
        for element in elements {
            let bits = match element {
                Element::Bits(bits) => *bits,
                Element::Address { memory, offset } => {
                    match self.map().buffer_address(&BufferKey::Memory(memory.to_string())) {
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
}

impl Loader<'_, '_> {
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
    pub(crate) fn raw_argument(&self, position: usize) -> Result<Vec<u8>, Stop> {
        match self.launch.args.get(position) {
            Some(Arg::Value(value)) => self.encode(value.ty, &value.elements),
            Some(Arg::Buffer(_)) => {
                let address = self.map().buffer_address(&BufferKey::Arg(position));
                Ok(address.to_le_bytes()[..self.addressing().bytes()].to_vec())
            }
            Some(Arg::Shared(_)) => {
                let earlier = self.launch.args[..position].iter().filter(|arg| matches!(arg, Arg::Shared(_))).count();
                let base = self.memory.block.shared[FIRST_ARGUMENT_OBJECT + earlier].base;
                let address = base - self.addressing().window(Space::Shared);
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
        let short_pointer = matches!(arg, Arg::Shared(_)) && size == 4;
        if !padded && !narrow_pointer && !short_pointer {
            let what = if matches!(arg, Arg::Buffer(_)) { "the address of a buffer, of " } else { "" };
            return Err(Stop::mismatch(format!(
                "argument {position} is {what}{given} bytes, and the kernel takes {size}"
            )));
        }
        bytes.resize(size, 0);
        Ok(bytes)
    }

    /// Makes `name` one of the names of the launch's `shared_bytes`, and returns their shared address.
    pub fn declare_dynamic_shared(&mut self, name: &str) -> u64 {
        let address = self.memory.block.shared[DYNAMIC_OBJECT].base - self.addressing().window(Space::Shared);
        self.memory.symbols.insert(name.into(), (Space::Shared, address));
        address
    }

    pub(crate) fn place_launch(&mut self) -> Result<(), Stop> {
        let launch = self.launch;
        let mut fresh = Vec::new();
        for (key, buffer) in launch.buffers() {
            let name = key.to_string();
            let index = match self.memory.resident(&name, buffer.size()) {
                Some(index) => index,
                None => {
                    fresh.push((self.memory.global.len(), buffer));
                    self.place_buffer(name, buffer.size())?
                }
            };
            let object = &mut self.memory.global[index];
            object.role = Role::Buffer;
            object.key = Some((key.clone(), buffer.ty));
            let base = object.base;
            self.memory.buffer_addresses.entry(key).or_insert(base);
        }
        self.place_images(launch)?;
        // Contents may hold the addresses of any of them.
        for (index, buffer) in fresh {
            self.memory.global[index].cells.bytes = self.contents(buffer.ty, &buffer.contents)?;
        }
        if launch.cooperative {
            self.place_grid_workspace()?;
        }
        self.place_shared()
    }

    fn place_grid_workspace(&mut self) -> Result<(), Stop> {
        let object = Object { name: "the grid's barrier".into(), is_unset: true, ..Object::default() };
        let placed = self.place_object(Space::Global, GRID_WORKSPACE as u64, GRID_WORKSPACE as u64, object);
        let address = placed.ok_or_else(|| Stop::mismatch("the grid's barrier does not fit in the address space"))?;
        self.memory.grid_workspace = address;
        self.initialise_zeros(Space::Global, address, GRID_WORKSPACE)
    }

    /// Adds a global object that has no bytes yet, and returns its index.
    fn place_buffer(&mut self, name: String, size: u64) -> Result<usize, Stop> {
        let addressing = self.addressing();
        let base = addressing.buffer_after(self.memory.global_end).saturating_add(self.options.buffer_shift);
        let end = base.saturating_add(size).min(addressing.global_range().end);
        self.memory.global_end = addressing.buffer_after(end);
        if self.memory.global_end > addressing.global_range().end || !self.memory.charge(size) {
            return Err(Stop::mismatch(format!("{name} does not fit in the address space")));
        }
        self.memory.global.push(Object { base, name: name.into(), ..Object::default() });
        Ok(self.memory.global.len() - 1)
    }

    fn place_shared(&mut self) -> Result<(), Stop> {
        let reserved = Object { name: "the reserved shared memory".into(), is_unset: true, ..Object::default() };
        if let Some(address) = self.place_object(Space::Shared, RESERVED_SHARED as u64, SHARED_ALIGN, reserved) {
            self.initialise_zeros(Space::Shared, address, RESERVED_SHARED)?;
        }
        let dynamic = Object { name: "the dynamic shared memory (`shared_bytes`)".into(), ..Object::default() };
        let size = self.launch.shared_bytes.into();
        let placed = self.place_object(Space::Shared, size, SHARED_ALIGN, dynamic);
        placed.ok_or_else(|| Stop::mismatch("`shared_bytes` does not fit in shared memory"))?;
        for (position, arg) in self.launch.args.iter().enumerate() {
            let Arg::Shared(bytes) = *arg else { continue };
            let object =
                Object { name: format!("the shared memory of argument {position}").into(), ..Object::default() };
            let placed = self.place_object(Space::Shared, bytes.into(), SHARED_ALIGN, object);
            placed.ok_or_else(|| Stop::mismatch(format!("argument {position} does not fit in shared memory")))?;
        }
        Ok(())
    }

    /// Applies the launch's `[[global]]` tables, once the executor has declared its variables.
    pub(crate) fn bind_globals(&mut self) -> Result<(), Stop> {
        for global in &self.launch.globals {
            let name = &global.name;
            let (space, address) = self
                .map()
                .symbol(name)
                .filter(|(space, _)| matches!(space, Space::Global | Space::Const))
                .ok_or_else(|| Stop::mismatch(format!("the module has no global or constant variable `{name}`")))?;
            let Some((index, _, size)) = self.memory.find(space, address + self.addressing().window(space)) else {
                continue;
            };
            let key = BufferKey::Global(name.clone());
            if space == Space::Global {
                self.memory.buffer_addresses.insert(key.clone(), address);
            }
            let object = &mut self.memory.objects_mut(space)[index];
            object.key = Some((key, global.ty));
            object.role = Role::Variable;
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
}

impl MemoryMap<'_, '_> {
    /// The shared address of the scratch space of cooperative groups, which starts as zeros.
    pub fn reserved_shared(&self) -> u64 {
        self.memory.block.shared[RESERVED_OBJECT].base - self.addressing().window(Space::Shared)
    }

    /// The size of that space, in bytes.
    pub fn reserved_shared_size(&self) -> u64 {
        self.memory.block.shared[RESERVED_OBJECT].size()
    }

    /// The bytes of a block's shared variables and of its dynamic shared memory.
    pub fn shared_size(&self) -> u64 {
        let is_own = |object: &&Object| !self.is_peers(object) && !super::is_tensor_memory(object.base);
        self.memory.block.shared.iter().filter(is_own).map(Object::size).sum::<u64>() - self.reserved_shared_size()
    }

    /// What a byte that nothing has set holds, and its tag.
    pub fn unset_byte(&self) -> (u8, super::Tag) {
        (self.profile.fresh_byte, self.profile.fresh_tag)
    }

    /// `%envreg`. Cooperative groups find the grid's barrier in two of them, the high half first.
    pub fn environment_register(&self, number: u32) -> u32 {
        match number {
            1 => (self.memory.grid_workspace >> 32) as u32,
            2 => self.memory.grid_workspace as u32,
            _ => 0,
        }
    }

    /// The generic address of a buffer, or of a `[[global]]` in global memory; 0 if there is none.
    pub fn buffer_address(&self, wanted: &BufferKey) -> u64 {
        self.memory.buffer_addresses.get(wanted).copied().unwrap_or(0)
    }

    /// Whether the generic `address` is in or just past a buffer of the launch. Only such addresses are the same in
    /// both executors.
    pub fn is_in_launch_buffer(&self, address: u64) -> bool {
        self.memory
            .find(Space::Global, address)
            .is_some_and(|(index, ..)| self.memory.global[index].role == Role::Buffer)
    }
}
