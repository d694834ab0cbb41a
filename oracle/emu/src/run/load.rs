//! Before the first step: the arguments, and the variables and functions that the kernel can reach.

use warpsmith_launch::{ElementType, End};
use warpsmith_machine::{self as machine, Loader, Space, Stop};
use warpsmith_ptx::{Linkage, Variable};

use super::Emulator;
use crate::program::{Symbol, SymbolId};
use crate::taint::Open;
use crate::variable::{
    alignment, for_each_value, initial_bytes, initial_sampler, is_opaque, memory_space, mentioned, size,
};

fn declare(machine: &mut Loader<'_, '_>, variable: &Variable, space: Space) -> Result<u64, Stop> {
    let (size, align) = (size(variable).unwrap_or(0), alignment(variable).into());
    // ptxas takes an `.extern` that has a size for a definition.
    if space == Space::Shared && variable.linkage == Some(Linkage::Extern) && size == 0 {
        return Ok(machine.declare_dynamic_shared(&variable.name));
    }
    machine.declare(machine::Variable {
        name: &variable.name,
        space,
        size,
        align,
        read_only: matches!(space, Space::Const | Space::Param),
    })
}

impl Emulator<'_> {
    pub(super) fn load_arguments(&mut self, machine: &mut Loader<'_, '_>) -> Result<(), Stop> {
        let Symbol::Function(kernel) = self.program.symbol(self.kernel) else { return Ok(()) };
        machine.expect_arguments(kernel.params.len())?;
        for (position, param) in kernel.params.iter().enumerate() {
            let bytes = machine.argument(position, size(param).unwrap_or(0) as usize)?;
            if is_opaque(param) {
                self.arguments.push(ElementType::U64.read(&bytes));
                continue;
            }
            let address = declare(machine, param, Space::Param)?;
            machine.initialise(Space::Param, address, &bytes, &[])?;
            self.arguments.push(address);
        }
        Ok(())
    }

    pub(super) fn load_symbols(&mut self, machine: &mut Loader<'_, '_>) -> Result<(), Stop> {
        let program = self.program;
        let named = machine.launch().globals.iter().filter_map(|global| program.find(&global.name));
        let (mut wanted, mut variables, mut next_base): (Vec<SymbolId>, _, _) =
            (named.chain([self.kernel]).collect(), Vec::new(), 0u32);
        while let Some(id) = wanted.pop() {
            let address = match program.symbol(id) {
                _ if self.addresses.contains_key(&id) => continue,
                Symbol::Function(_) => {
                    if let Some(code) = program.code(id, self.contraction) {
                        self.linked.insert(id, (code, next_base));
                        next_base += code.ops.len() as u32;
                        wanted.extend(&code.symbols);
                    }
                    machine.addressing().function_address(id.0)
                }
                Symbol::Variable(variable) if is_opaque(variable) => {
                    let initial = initial_sampler(variable).map_err(|field| End::NotModelled {
                        what: format!("this `{field}` in the initialiser of `{}`", variable.name),
                        line: variable.line,
                    })?;
                    machine.bind_opaque(&variable.name, initial)
                }
                Symbol::Variable(variable) => {
                    let Some(space) = memory_space(variable.space) else { continue };
                    if let Some(initializer) = &variable.initializer {
                        for_each_value(initializer, &mut |value| {
                            wanted.extend(mentioned(value).and_then(|name| program.find(name)))
                        });
                    }
                    let address = declare(machine, variable, space)?;
                    variables.push((variable, space, address));
                    address
                }
            };
            self.addresses.insert(id, address);
        }
        variables
            .into_iter()
            .try_for_each(|(variable, space, address)| self.initialise(machine, variable, space, address))
    }

    fn initialise(
        &self,
        machine: &mut Loader<'_, '_>,
        variable: &Variable,
        space: Space,
        address: u64,
    ) -> Result<(), Stop> {
        if !matches!(space, Space::Global | Space::Const) {
            return Ok(());
        }
        let addressing = machine.addressing();
        let address_of = |name: &str, generic: bool| {
            let id = self.program.find(name)?;
            let window = match self.program.symbol(id) {
                Symbol::Variable(other)
                    if other.linkage == Some(Linkage::Extern) && other.space != warpsmith_ptx::Space::Shared =>
                {
                    return None;
                }
                Symbol::Variable(other) if generic => addressing.window(memory_space(other.space)?),
                _ => 0,
            };
            Some(self.addresses.get(&id)? + window)
        };
        let bytes = initial_bytes(variable, address_of).map_err(|value| {
            let symbol = mentioned(&value).unwrap_or("a label");
            let what = format!("the address of `{symbol}` in the initialiser of `{}`", variable.name);
            End::NotModelled { what, line: variable.line }
        })?;
        machine.initialise_zeros(space, address, size(variable).unwrap_or(0) as usize)?;
        let mut tags = Vec::new();
        if self.follows_addresses() {
            // The bytes that change when every symbol moves are those of addresses.
            let moved = initial_bytes(variable, |name, generic| Some(!address_of(name, generic)?)).unwrap_or_default();
            let mut tag = [0];
            Open::Address.taint().to_tags(&mut tag);
            tags.extend(bytes.iter().zip(&moved).map(|(byte, other)| if byte == other { 0 } else { tag[0] }));
        }
        machine.initialise(space, address, &bytes, &tags)
    }
}
