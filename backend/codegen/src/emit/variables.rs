//! Global variables. An initialiser may only name what stands before it, so they are sorted, and one that lies on a
//! cycle is declared `.extern` first.

use cranelift_entity::{EntitySet, SecondaryMap};
use warpsmith_ir::{Const, ConstKind, Global, GlobalData, GlobalKind, Layouts, Linkage, Module, Type, address_space};
use warpsmith_ptx::{self as ptx, Expr, Initializer, Item, Needs, Space, Variable};

use super::Part;
use super::image::{Image, Relocation};
use crate::abi::state_space;
use crate::error::{Error, Result};
use crate::leaves::scalar_width;
use crate::link_time::home_space;
use crate::select::Shared;

/// One byte of an address in an initialiser.
const MASKED_ADDRESS: Needs = Needs::new(10, 71);

/// The variables in the order of their definitions, and those that are named before they are defined.
pub(super) struct Order {
    sorted: Vec<Global>,
    early: Vec<Global>,
}

/// Whether `global` is a variable of the program, and not a note to the compiler such as `llvm.used`.
pub(super) fn is_data(module: &Module, global: Global) -> bool {
    let (data, name) = (&module.globals[global], module.name(global));
    data.as_variable().is_some()
        && !name.starts_with("llvm.")
        && !name.starts_with("nvvm.")
        && data.section.is_none_or(|section| module.cx.text(section) != "llvm.metadata")
}

/// The variables that the initialiser of `global` names.
fn dependencies(module: &Module, global: Global, seen: &mut SecondaryMap<Const, Option<Global>>) -> Vec<Global> {
    let mut found = Vec::new();
    let mut pending = Vec::from_iter(module.globals[global].as_variable().and_then(|variable| variable.initializer));
    while let Some(constant) = pending.pop() {
        match &module.cx.constant(constant).kind {
            ConstKind::Int(_) | ConstKind::Float(_) => {}
            _ if seen[constant].replace(global) == Some(global) => {}
            &ConstKind::Global(other) => match module.globals[other].kind {
                GlobalKind::Alias { target, .. } => pending.push(target),
                _ => found.extend(is_data(module, other).then_some(other)),
            },
            kind => pending.extend(kind.operands()),
        }
    }
    found
}

impl Order {
    pub(super) fn new(module: &Module) -> Self {
        let mut order = Order { sorted: Vec::new(), early: Vec::new() };
        let (mut entered, mut declared, mut seen) = (EntitySet::new(), EntitySet::new(), SecondaryMap::new());
        let mut path: Vec<(Global, Vec<Global>)> = Vec::new();
        for &root in module.order.iter().filter(|&&global| is_data(module, global)) {
            let mut next = Some(root);
            loop {
                match next {
                    Some(global) if entered.insert(global) => {
                        path.push((global, dependencies(module, global, &mut seen)))
                    }
                    Some(global) => order.early.extend(declared.insert(global).then_some(global)),
                    None => {
                        let finished = path.pop().map(|(global, _)| global);
                        order.sorted.extend(finished.inspect(|&global| _ = declared.insert(global)));
                    }
                }
                let Some((_, waiting)) = path.last_mut() else { break };
                next = waiting.pop();
            }
        }
        order
    }

    /// The private variables that must be visible all the same, as only a visible definition resolves an `.extern`.
    pub(super) fn exposed(&self, module: &Module) -> Vec<Global> {
        self.early.iter().copied().filter(|&global| module.globals[global].linkage.is_local()).collect()
    }
}

pub(super) fn emit(shared: &Shared, layouts: &Layouts, order: &Order) -> Result<Part> {
    let mut writer = Writer { shared, layouts, part: Part::new(shared) };
    let mut is_early = EntitySet::new();
    for &global in &order.early {
        is_early.insert(global);
        let mut variable = writer.variable(global)?;
        (variable.linkage, variable.initializer) = (Some(ptx::Linkage::Extern), None);
        Item::Variable(variable).print_to(&mut writer.part.text);
    }
    for &global in &order.sorted {
        let (cx, data) = (&shared.module.cx, &shared.module.globals[global]);
        if cx.has_attribute(data.qualifiers, "thread_local") {
            let message = format!("all threads share `{}`, as PTX has no `thread_local`", cx.text(data.name));
            writer.part.warnings.push((data.place, message));
        }
        let mut variable = writer.variable(global)?;
        if is_early.contains(global) {
            variable.linkage.get_or_insert(ptx::Linkage::Visible);
        }
        Item::Variable(variable).print_to(&mut writer.part.text);
    }
    if !order.sorted.is_empty() {
        writer.part.text.push('\n');
    }
    Ok(writer.part)
}

struct Writer<'a> {
    shared: &'a Shared<'a>,
    layouts: &'a Layouts,
    part: Part,
}

fn unsigned_type(size: usize) -> ptx::Type {
    [ptx::Type::U8, ptx::Type::U16, ptx::Type::U32, ptx::Type::U64][size.ilog2() as usize]
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

impl Writer<'_> {
    fn variable(&mut self, global: Global) -> Result<Variable> {
        let (module, layouts) = (self.shared.module, self.layouts);
        let (cx, data) = (&module.cx, &module.globals[global]);
        let own =
            data.as_variable().ok_or_else(|| Error::internal(data.place, "a function was taken for a variable"))?;
        let refuse = |reason: &str| Error::unsupported(data.place, format!("`{}` {reason}", module.name(global)));
        let home = home_space(module, global);
        let space = state_space(home).filter(|&space| space != Space::Param && space != Space::Local);
        let space =
            space.ok_or_else(|| refuse(&format!("is in address space {home}, where PTX has no global variables")))?;
        let image = own.initializer.map(|constant| Image::new(module, layouts, constant, data.place)).transpose()?;
        if space == Space::Shared && image.as_ref().is_some_and(|image| !image.bytes.is_empty()) {
            return Err(refuse("has an initialiser, which shared memory cannot have"));
        }
        let align = data.align.unwrap_or_else(|| layouts.preferred_align(cx, own.value_type)).bytes();
        let align = u32::try_from(align).map_err(|_| refuse("is aligned to more than PTX allows"))?;
        let size = layouts.size(cx, own.value_type);
        if size >= 1 << (layouts.rules().pointer_bits(0) - 1) {
            return Err(refuse("is too large for the address space"));
        }

        // Only a declaration may have no size.
        let size = Some(size.max(image.is_some().into())).filter(|&size| size > 0);
        let mut variable = Variable::bytes(space, align, self.shared.names.of(global), size);
        variable.linkage = self.linkage(data, space, image.is_some());
        if let Some(handle) = self.shared.annotations.variable_handle(global) {
            let mut opaque = Variable::new(Space::Global, handle.ptx_type(), variable.name);
            opaque.linkage = variable.linkage;
            opaque.initializer = own.initializer.and_then(|bits| handle.initializer(cx.as_uint(bits)?));
            return Ok(opaque);
        }
        if self.shared.annotations.is_managed(global) {
            self.shared.target.require(&mut self.part.version, Needs::new(30, 40), data.place, "a managed variable")?;
            variable.attribute = Some(".managed".to_owned());
        }
        let is_scalar = scalar_width(cx, layouts, own.value_type).is_some() && cx.as_vector(own.value_type).is_none();
        let image = image.unwrap_or_default();
        if !image.relocations.is_empty() {
            self.with_addresses(&mut variable, data, &image, is_scalar)?;
        } else if is_scalar {
            as_scalar(&mut variable, own.value_type, &image.bytes);
        } else if !image.bytes.is_empty() {
            variable.initializer = Some(Initializer::Bytes(image.bytes));
        }
        Ok(variable)
    }

    fn linkage(&self, data: &GlobalData, space: Space, is_defined: bool) -> Option<ptx::Linkage> {
        let target = self.shared.target;
        match super::functions::linkage(data.linkage, is_defined) {
            _ if data.linkage == Linkage::Common && space == Space::Global && target.offers(Needs::new(20, 50)) => {
                Some(ptx::Linkage::Common)
            }
            Some(ptx::Linkage::Weak) if !target.offers(Needs::new(10, 31)) => Some(ptx::Linkage::Visible),
            other => other,
        }
    }

    /// Writes words where every address fills one, and otherwise bytes, each masked out of its address.
    fn with_addresses(&mut self, variable: &mut Variable, data: &GlobalData, image: &Image, is_scalar: bool) -> Result {
        let (size, word) = (variable.dimensions[0].unwrap_or(0), image.relocations[0].size);
        let fills_word = |relocation: &Relocation| relocation.size == word && relocation.offset.is_multiple_of(word);
        // ptxas 12.9 and 13.5 have the driver write 64 bits into a `.u32`, over what follows it. Only an offset in
        // constant memory is not left to the driver.
        let is_left_to_driver = |&Relocation { term, .. }: &Relocation| {
            term.generic || term.base.is_some_and(|base| home_space(self.shared.module, base) == address_space::GLOBAL)
        };
        let would_overrun =
            8 * word < self.layouts.rules().pointer_bits(0) as usize && image.relocations.iter().any(is_left_to_driver);
        let has_words = matches!(word, 4 | 8)
            && !(would_overrun && self.shared.target.meets(MASKED_ADDRESS))
            && size.is_multiple_of(word as u64)
            && variable.align >= Some(word as u32)
            && image.relocations.iter().all(fills_word);
        let word = if has_words { word } else { 1 };
        if !has_words {
            let what = "an address that does not fill an aligned word of an initialiser";
            self.shared.target.require(&mut self.part.version, MASKED_ADDRESS, data.place, what)?;
        }
        let mut values: Vec<Expr> =
            image.bytes.chunks(word).map(|bytes| Expr::Int(little_endian(bytes).cast_signed())).collect();
        for relocation in &image.relocations {
            let address = self.address(relocation, data)?;
            for (byte, value) in (0..).zip(&mut values[relocation.offset / word..][..relocation.size / word]) {
                *value = if has_words { address.clone() } else { Expr::Byte(byte, Box::new(address.clone())) };
            }
        }
        let mut values: Vec<Initializer> = values.into_iter().map(Initializer::Value).collect();
        variable.ty = unsigned_type(word);
        (variable.dimensions, variable.initializer) = match is_scalar && size == word as u64 {
            true => (Vec::new(), values.pop()),
            false => (vec![Some(size / word as u64)], Some(Initializer::List(values))),
        };
        Ok(())
    }

    fn address(&mut self, relocation: &Relocation, data: &GlobalData) -> Result<Expr> {
        let (module, term) = (self.shared.module, relocation.term);
        let base = term.base.ok_or_else(|| Error::internal(data.place, "a number was taken for an address"))?;
        let refuse = |what| {
            Error::unsupported(
                data.place,
                format!("an initialiser in PTX cannot hold {what}, as for `{}`", module.name(base)),
            )
        };
        let is_function = module.globals[base].signature().is_some();
        match home_space(module, base) {
            _ if is_function && term.number != 0 => return Err(refuse("an offset from a function")),
            _ if is_function => {
                let what = "the address of a function in an initialiser";
                self.shared.target.require(&mut self.part.version, Needs::new(20, 21), data.place, what)?;
                self.part.named.push(base);
            }
            address_space::GLOBAL | address_space::CONSTANT | address_space::CONSTANT_NOT_GENERIC => {}
            _ => return Err(refuse("an address outside global and constant memory")),
        }
        let generic = term.generic && !is_function;
        if generic {
            self.shared.target.require(
                &mut self.part.version,
                Needs::new(20, 31),
                data.place,
                "a generic address in an initialiser",
            )?;
        }
        Ok(Expr::Symbol { name: self.shared.names.of(base).to_owned(), generic, offset: term.number as i64 })
    }
}

/// Turns an array of bytes into the one number that it holds.
fn as_scalar(variable: &mut Variable, ty: Type, bytes: &[u8]) {
    let Some(size @ (1 | 2 | 4 | 8)) = variable.dimensions.pop().flatten() else { return };
    let bits = little_endian(bytes);
    let (ty, value) = match ty {
        Type::FLOAT => (ptx::Type::F32, Expr::F32(bits as u32)),
        Type::DOUBLE => (ptx::Type::F64, Expr::F64(bits)),
        _ => (unsigned_type(size as usize), Expr::Int(bits.cast_signed())),
    };
    (variable.ty, variable.initializer) = (ty, (bits != 0).then_some(Initializer::Value(value)));
}
