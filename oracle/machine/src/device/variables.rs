//! Before the first step: the places and the first bytes of the module's variables.

use super::footprint::size_of_tags;
use super::{Cells, Object, Role, Tag, barely_aligned};
use crate::address::WINDOW_SIZE;
use crate::{Loader, Machine, Mask, MemoryMap, Site, Space, Stop};

/// Unmapped bytes before each variable.
const GAP: u64 = 1024;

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
    /// Adds `object` with `size` unset bytes, and returns its address in `space` if there is room.
    pub(super) fn place_object(&mut self, space: Space, size: u64, align: u64, mut object: Object) -> Option<u64> {
        let (addressing, memory) = (self.addressing(), &mut self.memory);
        let window = addressing.window(space);
        let start = window + if space == Space::Shared { self.clusters.own_start() } else { 0 };
        let (taken, limit) = match space {
            Space::Global => (memory.global_end, addressing.global_range().end),
            _ => (memory.objects(space).last().map_or(start, |last| last.base + last.size()), window + WINDOW_SIZE),
        };
        object.base = barely_aligned(taken + GAP, align)?;
        let end = object.base.checked_add(size).filter(|&end| end < limit)?;
        if space == Space::Global {
            memory.global_end = end;
        }
        object.cells.grow(
            size as usize,
            self.profile.fresh_byte,
            if object.is_unset { 0 } else { self.profile.fresh_tag },
        );
        let address = object.base - window;
        memory.objects_mut(space).push(object);
        Some(address)
    }
}

impl Loader<'_, '_> {
    /// Gives `variable` its place, and returns its address in its own space. Its bytes are unset until
    /// [`initialise`](Self::initialise). Declare only what the kernel can reach and what the launch names: each costs
    /// time in each run.
    pub fn declare(&mut self, variable: Variable<'_>) -> Result<u64, Stop> {
        let Variable { name, size, align, read_only, .. } = variable;
        let space = if variable.space == Space::Generic { Space::Global } else { variable.space };
        let quoted = format!("`{name}`");
        if let Some(index) = self.memory.resident(&quoted, size).filter(|_| space == Space::Global) {
            let address = self.memory.global[index].base;
            self.memory.symbols.insert(name.into(), (space, address));
            return Ok(address);
        }
        if !self.memory.charge(size) {
            self.limits().admit_memory(&format!("with `{name}`, the run"), self.memory.used.saturating_add(size))?;
        }
        let profile = self.profile;
        let address = match space {
            Space::Local => self.memory.first_stack.push(size, align, &profile),
            _ => self.place_object(
                space,
                size,
                align,
                Object { name: quoted.into(), read_only, is_unset: true, ..Object::default() },
            ),
        };
        let address = address.ok_or_else(|| Stop::mismatch(format!("`{name}` does not fit in {space} memory")))?;
        self.memory.symbols.insert(name.into(), (space, address));
        Ok(address)
    }

    /// Sets bytes of a declared variable, read-only or not. `tags` is empty, for zeros, or as long as `bytes`.
    pub fn initialise(&mut self, space: Space, address: u64, bytes: &[u8], tags: &[Tag]) -> Result<(), Stop> {
        let Some((cells, offset)) = self.initial_cells(space, address, bytes.len())? else { return Ok(()) };
        cells.bytes[offset..offset + bytes.len()].copy_from_slice(bytes);
        cells.set_tags(offset, bytes.len(), tags);
        Ok(())
    }

    /// [`initialise`](Self::initialise) with `size` defined zeros.
    pub fn initialise_zeros(&mut self, space: Space, address: u64, size: usize) -> Result<(), Stop> {
        if let Some((cells, offset)) = self.initial_cells(space, address, size)? {
            cells.bytes[offset..offset + size].fill(0);
            cells.set_tags(offset, size, &[]);
        }
        Ok(())
    }

    /// The cells in which an initialiser is to set `size` bytes, and where. `None` for a variable that keeps what an
    /// earlier launch left in it.
    fn initial_cells(&mut self, space: Space, address: u64, size: usize) -> Result<Option<(&mut Cells, usize)>, Stop> {
        let too_large = || Stop::not_modelled("an initialiser that is larger than its variable", Site::NONE);
        if space == Space::Local {
            let stack = &mut self.memory.first_stack;
            let (offset, _) = stack.find(address).filter(|&(_, room)| size <= room).ok_or_else(too_large)?;
            return Ok(Some((&mut stack.cells, offset)));
        }
        let generic = address.wrapping_add(self.addressing().window(space));
        let (index, offset, _) =
            self.memory.find(space, generic).filter(|&(.., room)| size <= room).ok_or_else(too_large)?;
        let object = &mut self.memory.objects_mut(space)[index];
        if size == object.cells.bytes.len() {
            object.is_unset = false;
        }
        self.tag_if_unset(space, index)?;
        let object = &mut self.memory.objects_mut(space)[index];
        Ok((object.role != Role::Resident).then_some((&mut object.cells, offset)))
    }

    fn tag_if_unset(&mut self, space: Space, index: usize) -> Result<(), Stop> {
        let object = &mut self.memory.objects_mut(space)[index];
        let size = object.size();
        if !std::mem::take(&mut object.is_unset) || self.profile.fresh_tag == 0 {
            return Ok(());
        }
        if !self.memory.charge_shadow(size_of_tags(size)) {
            return Err(self.out_of_memory(Mask::ALL, Site::NONE));
        }
        let tag = self.profile.fresh_tag;
        self.memory.objects_mut(space)[index].cells.tag_all(tag);
        Ok(())
    }

    /// Once the program is loaded: marks the variables that have no initialiser.
    pub(crate) fn tag_unset_variables(&mut self) -> Result<(), Stop> {
        for space in [Space::Global, Space::Shared, Space::Const, Space::Param] {
            (0..self.memory.objects(space).len()).try_for_each(|index| self.tag_if_unset(space, index))?;
        }
        let objects = self.memory.global.iter().chain(&self.memory.constant);
        self.memory.shadow = objects.map(Object::shadow).sum();
        Ok(())
    }
}

impl MemoryMap<'_, '_> {
    /// The space and address of a declared variable.
    pub fn symbol(&self, name: &str) -> Option<(Space, u64)> {
        self.memory.symbols.get(name).copied()
    }
}
