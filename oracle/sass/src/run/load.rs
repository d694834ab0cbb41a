//! What the driver does before the first step: it places variables, patches their addresses in, and fills bank 0.

use std::ops::Range;

use warpsmith_launch::{Arg, ElementType};
use warpsmith_machine::{Access, Addressing, Lanes, Loader, Machine, Site, Space, Stop, Variable};

use crate::bank::{CONSTANT_WINDOW, Field, Layout, SHARED_WINDOW};
use crate::code::Content;
use crate::cubin::{Cubin, Home, Image, Kernel, Patch, Relocation};

/// What a register holds before it is set.
const UNSET: u32 = 0xcdcd_cdcd;
/// The driver is reported to align the first stack pointer so far.
const STACK_ALIGN: u64 = 64;
const SHARED_ALIGN: u64 = 1024;
const DYNAMIC_SHARED_ALIGN: u64 = 16;
const PARAMETER_ALIGN: u64 = 256;
const CONSTANT_BANK: usize = 3;

/// Where things are in one run.
#[derive(Default)]
pub(super) struct Environment {
    /// Bank 3 is empty until the first warp starts, since the launch may set its variables.
    banks: [Vec<u8>; 5],
    /// The bytes of each variable in bank 3, and its address in the machine.
    constants: Vec<(Range<u64>, u64)>,
    /// The machine's shared address of byte 0.
    shared: u64,
    /// Local addresses.
    pub(super) stack: Range<u64>,
    /// By symbol; 0 for one that has no address.
    addresses: Vec<u64>,
}

fn declare(loader: &mut Loader<'_, '_>, name: &str, space: Space, size: u64, align: u64) -> Result<u64, Stop> {
    loader.declare(Variable { name, space, size, align, read_only: matches!(space, Space::Const | Space::Param) })
}

fn in_window(window: u32, offset: u64) -> u64 {
    u64::from(window) << 32 | offset
}

fn refuse(what: impl Into<String>) -> Stop {
    Stop::not_modelled(what, Site::NONE)
}

impl Environment {
    pub(super) fn load(
        loader: &mut Loader<'_, '_>,
        cubin: &Cubin,
        kernel: usize,
        stack_bytes: u64,
    ) -> Result<Self, Stop> {
        let kernel = &cubin.kernels[kernel];
        if !cubin.is_modelled() {
            return Err(refuse(format!("the machine code of sm_{}", cubin.sm())));
        } else if kernel.code.is_incomplete {
            return Err(refuse("code of `ptxas -g` that names a variable, a table or a function of the driver"));
        } else if kernel.attributes.has_clusters || loader.launch().cluster.is_some() {
            return Err(refuse("clusters in machine code"));
        } else if loader.launch().has_images() {
            return Err(refuse("textures and surfaces in machine code"));
        } else if loader.launch().cooperative {
            return Err(refuse("a cooperative launch of machine code"));
        }
        let mut environment = Self::default();
        environment.load_variables(loader, cubin)?;
        environment.banks[2] = environment.patched(cubin, &kernel.tables)?;
        environment.banks[4] = environment.patched(cubin, &cubin.addresses)?;
        let stack_bytes = stack_bytes.next_multiple_of(STACK_ALIGN);
        let stack = declare(loader, "the stack", Space::Local, stack_bytes, STACK_ALIGN)?;
        environment.stack = stack..stack + stack_bytes;
        environment.load_launch(loader, kernel, Layout::of(cubin.sm()))?;
        Ok(environment)
    }

    fn load_variables(&mut self, loader: &mut Loader<'_, '_>, cubin: &Cubin) -> Result<(), Stop> {
        for (symbol, number) in cubin.symbols.iter().zip(0..) {
            let mut declare = |space| declare(loader, &symbol.name, space, symbol.size, symbol.align);
            self.addresses.push(match symbol.home {
                Home::Global | Home::ZeroedGlobal => declare(Space::Global)?,
                Home::Constant => declare(Space::Const)?,
                Home::Driver => Addressing::Wide.function_address(number),
                Home::Other => 0,
            });
        }
        let globals = self.patched(cubin, &cubin.globals)?;
        let constants = self.patched(cubin, &cubin.constants)?;
        for (symbol, &address) in cubin.symbols.iter().zip(&self.addresses) {
            let place = symbol.offset..symbol.offset.saturating_add(symbol.size);
            let (space, image) = match symbol.home {
                Home::Global => (Space::Global, &globals),
                Home::Constant => (Space::Const, &constants),
                Home::ZeroedGlobal => {
                    loader.initialise_zeros(Space::Global, address, symbol.size as usize)?;
                    continue;
                }
                Home::Driver | Home::Other => continue,
            };
            let bytes = image.get(place.start as usize..place.end as usize);
            let bytes = bytes.ok_or_else(|| Stop::mismatch(format!("`{}` lies outside its section", symbol.name)))?;
            loader.initialise(space, address, bytes, &[])?;
            self.constants.extend((space == Space::Const).then_some((place, address)));
        }
        Ok(())
    }

    fn patched(&self, cubin: &Cubin, image: &Image) -> Result<Vec<u8>, Stop> {
        let mut bytes = image.bytes.clone();
        for &Relocation { offset, symbol: number, addend, patch } in &image.relocations {
            let (is_generic, part) = match patch {
                Patch::Address { is_generic } => (is_generic, 0..8),
                Patch::Byte { is_generic, index } => (is_generic, index as usize..index as usize + 1),
                Patch::Unknown(kind) => return Err(refuse(format!("a relocation of type {kind}"))),
            };
            let place = bytes.get_mut(offset..offset.saturating_add(part.len()));
            let (Some(place), Some(symbol)) = (place, cubin.symbols.get(number)) else {
                return Err(Stop::mismatch("a relocation of the cubin is damaged"));
            };
            let address = match symbol.home {
                Home::Constant if is_generic => in_window(CONSTANT_WINDOW, symbol.offset),
                Home::Constant => symbol.offset,
                Home::Other => return Err(refuse(format!("the address of `{}` in data", symbol.name))),
                _ => self.addresses[number],
            };
            let addend = addend.map_or_else(|| ElementType::U64.read(place), |addend| addend as u64);
            place.copy_from_slice(&address.wrapping_add(addend).to_le_bytes()[part]);
        }
        Ok(bytes)
    }

    /// Shared memory is one object: what the driver reserves, the kernel's variables, the dynamic part, and then that of
    /// each `shared` argument.
    fn load_launch(&mut self, loader: &mut Loader<'_, '_>, kernel: &Kernel, layout: Layout) -> Result<(), Stop> {
        let launch = loader.launch();
        let mut bank = vec![0; layout.size(kernel)];
        loader.limits().admit_memory("the kernel's shared memory", kernel.shared_bytes)?;
        let fixed = kernel.shared_bytes.max(layout.reserved_shared);
        let mut shared_end = fixed.next_multiple_of(DYNAMIC_SHARED_ALIGN) + u64::from(launch.shared_bytes);
        loader.expect_arguments(kernel.attributes.parameters.len())?;
        for (position, place) in kernel.attributes.parameters.iter().enumerate() {
            let mut bytes = loader.argument(position, place.len())?;
            if let Arg::Shared(size) = launch.args[position] {
                let start = shared_end.next_multiple_of(SHARED_ALIGN);
                bytes.iter_mut().zip(start.to_le_bytes()).for_each(|(byte, new)| *byte = new);
                shared_end = start + u64::from(size);
            }
            bank[place.clone()].copy_from_slice(&bytes);
        }
        self.shared = declare(loader, "shared memory", Space::Shared, shared_end, SHARED_ALIGN)?;
        loader.initialise_zeros(Space::Shared, self.shared, layout.reserved_shared as usize)?;
        let arguments = &bank[layout.parameters_start..];
        let parameters = declare(loader, "the parameters", Space::Param, arguments.len() as u64, PARAMETER_ALIGN)?;
        loader.initialise(Space::Param, parameters, arguments, &[])?;
        let parameters = Addressing::Wide.window(Space::Param) + parameters;
        for (field, place) in layout.fields() {
            let number = |value: u64| value.to_le_bytes()[..place.len()].to_vec();
            let bytes = match field {
                Field::BlockSize => launch.block.map(u32::to_le_bytes).concat(),
                Field::GridSize => launch.grid.map(u32::to_le_bytes).concat(),
                Field::StackPointer => number(self.stack.end),
                Field::DynamicSharedBytes => number(launch.shared_bytes.into()),
                Field::Descriptor => number(0),
                Field::SharedBase => number(in_window(SHARED_WINDOW, 0)),
                Field::LocalBase => number(Addressing::Wide.window(Space::Local)),
                Field::ConstantBase => number(in_window(CONSTANT_WINDOW, 0)),
                Field::BankBase => number(parameters - layout.parameters_start as u64),
                Field::ParameterBase => number(parameters),
            };
            bank[place].copy_from_slice(&bytes);
        }
        self.banks[0] = bank;
        Ok(())
    }

    /// Gives `rows` what a new warp's hold.
    pub(super) fn fill(
        &mut self,
        machine: &mut Machine<'_>,
        contents: &[Content],
        rows: &mut Vec<Lanes<u32>>,
    ) -> Result<(), Stop> {
        if self.banks[CONSTANT_BANK].is_empty() {
            self.read_constants(machine)?;
        }
        rows.clear();
        rows.extend(contents.iter().map(|content| {
            Lanes::splat(match *content {
                Content::Register(_) => UNSET,
                Content::Immediate(value) => value,
                Content::Bank { bank, offset } => self.constant(bank, offset, 4),
            })
        }));
        Ok(())
    }

    fn read_constants(&mut self, machine: &mut Machine<'_>) -> Result<(), Stop> {
        let bank = &mut self.banks[CONSTANT_BANK];
        bank.resize(self.constants.iter().map(|(place, _)| place.end as usize).max().unwrap_or(0), 0);
        for (place, address) in &self.constants {
            let bytes = &mut bank[place.start as usize..place.end as usize];
            machine.read(&Access::new(Space::Const, 1, Site::NONE), 0, *address, bytes)?;
        }
        Ok(())
    }

    /// Up to four bytes of a bank. Past its end there are zeros, since ptxas loads constants before it knows that they
    /// are needed.
    pub(super) fn constant(&self, bank: u32, offset: u32, size: u32) -> u32 {
        let bytes = self.banks[bank as usize].get(offset as usize..).unwrap_or_default();
        ElementType::U32.read(&bytes[..bytes.len().min(size as usize)]) as u32
    }

    /// The machine's address for one that the code has computed.
    #[inline(always)]
    pub(super) fn translate(&self, space: Space, address: u64) -> u64 {
        let offset = u64::from(address as u32);
        match (space, (address >> 32) as u32) {
            (Space::Shared, _) => self.shared + offset,
            (Space::Generic, SHARED_WINDOW) => Addressing::Wide.window(Space::Shared) + self.shared + offset,
            (Space::Generic, CONSTANT_WINDOW) => self.generic_constant(offset).unwrap_or(address),
            _ => address,
        }
    }

    fn generic_constant(&self, offset: u64) -> Option<u64> {
        let (place, address) = self.constants.iter().find(|(place, _)| place.contains(&offset))?;
        Some(Addressing::Wide.window(Space::Const) + address + (offset - place.start))
    }
}
