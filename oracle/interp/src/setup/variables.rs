//! The variables that the kernel can reach, and their initialisers.

use rustc_hash::{FxHashMap, FxHashSet};
use warpsmith_ir::{Attributes, Const, ConstKind, Global, GlobalKind, Module};
use warpsmith_launch::End;
use warpsmith_machine::{HandleKind, Loader, Machine, Space, Stop, Tag, Variable};

use crate::decode::{Emitter, Environment, Scope, Unsupported, shape};
use crate::shadow::{Shadow, UNDEF};
use crate::taint::{Cause, Taint, Val};
use crate::texture::{initial_sampler, opaque_variables};

/// The variables that the code or the data of `roots` can name, in the order in which they are found.
fn reachable_variables(module: &Module, roots: Vec<Global>) -> Vec<Global> {
    let mut seen = FxHashSet::default();
    let mut variables = Vec::new();
    let mut globals = roots;
    let mut constants = Vec::<Const>::new();
    let mut seen_constants = FxHashSet::default();
    while let Some(global) = globals.pop() {
        if !seen.insert(global) {
            continue;
        }
        match &module.globals[global].kind {
            GlobalKind::Variable(variable) => {
                variables.push(global);
                constants.extend(variable.initializer);
            }
            GlobalKind::Alias { target, .. } => constants.push(*target),
            _ => {}
        }
        if let Some(body) = &module.bodies[global] {
            constants
                .extend(body.all_insts().flat_map(|inst| &body[inst].operands).filter_map(|value| value.as_const()));
        }
        while let Some(constant) = constants.pop() {
            match &module.cx.constant(constant).kind {
                ConstKind::Global(global) => globals.push(*global),
                kind if !kind.operands().is_empty() && seen_constants.insert(constant) => {
                    constants.extend(kind.operands())
                }
                _ => {}
            }
        }
    }
    variables
}

pub(crate) fn place_variables(
    scope: &mut Scope<'_>,
    machine: &mut Loader<'_, '_>,
    shadow: &mut Shadow,
    kernel: Global,
) -> Result<(), Stop> {
    let module = scope.module;
    let cx = &scope.module.cx;
    let named = machine.launch().globals.iter().filter_map(|global| module.find_global(&global.name));
    let mut placed = Vec::new();
    scope.addresses.clear();
    // An unnamed variable goes by the number that it has in the text.
    let unnamed = module.order.iter().copied().filter(|&global| module.name(global).is_empty());
    let numbers: FxHashMap<Global, usize> = unnamed.zip(0..).collect();
    let opaque = opaque_variables(module);
    for global in reachable_variables(module, named.chain([kernel]).collect()) {
        let data = &module.globals[global];
        let numbered = numbers.get(&global).map(|number| format!("@{number}"));
        let name = numbered.as_deref().unwrap_or(module.name(global));
        if let Some(&kind) = opaque.get(&global) {
            let initial = initial_sampler(module, global).filter(|_| kind == HandleKind::Sampler);
            scope.addresses.insert(global, machine.bind_opaque(name, initial));
            continue;
        }
        let space = cx.pointer_space(data.pointer_type).and_then(|number| shape::space(number).ok());
        let (Some(variable), Some(space)) = (data.as_variable(), space) else { continue };
        let ty = variable.value_type;
        let initializer = variable.initializer;
        let size = scope.layouts.size(cx, ty);
        if space == Space::Shared && size == 0 && initializer.is_none() {
            scope.addresses.insert(global, machine.declare_dynamic_shared(name));
            continue;
        }
        let align = data.align.unwrap_or_else(|| scope.layouts.preferred_align(cx, ty)).bytes();
        let read_only = variable.is_constant || space == Space::Const;
        let address = machine.declare(Variable { name, space, size, align, read_only })?;
        scope.addresses.insert(global, address);
        let space = if space == Space::Generic { Space::Global } else { space };
        placed.push(Placed { global, space, address, size: size as usize });
    }
    placed.into_iter().try_for_each(|variable| initialise(scope, machine, shadow, variable))
}

/// A variable that has its place.
struct Placed {
    global: Global,
    space: Space,
    address: u64,
    size: usize,
}

fn initialise(
    scope: &Scope<'_>,
    machine: &mut Loader<'_, '_>,
    shadow: &mut Shadow,
    variable: Placed,
) -> Result<(), Stop> {
    let Placed { global, space, address, size } = variable;
    let cx = &scope.module.cx;
    let data = &scope.module.globals[global];
    let initializer = data.as_variable().and_then(|variable| variable.initializer);
    match initializer.map(|constant| (constant, &cx.constant(constant).kind)) {
        // PTX cannot initialise shared memory, whatever the IR says.
        _ if space == Space::Shared => {}
        Some((_, ConstKind::Undef | ConstKind::Poison)) => {}
        Some((_, ConstKind::Zero)) => machine.initialise_zeros(space, address, size)?,
        Some((constant, _)) => {
            let image = Image::of(scope, machine, shadow, constant, size);
            let image = image.map_err(|Unsupported(what)| End::NotModelled { what, line: data.place.line })?;
            machine.initialise(space, address, &image.bytes, &image.tags)?;
        }
        None => {
            let tag = shadow.tags(&Val { bits: 0, taint: Taint::open(8, Cause::Unspecified) }, 8)[0];
            machine.initialise(space, address, &vec![0; size], &vec![tag; size])?;
        }
    }
    Ok(())
}

/// The bytes of an initialiser. Its padding may hold anything, except within a `zeroinitializer`.
struct Image {
    bytes: Vec<u8>,
    /// Empty while all are 0.
    tags: Vec<Tag>,
}

impl Image {
    fn of(
        scope: &Scope<'_>,
        machine: &Machine<'_>,
        shadow: &mut Shadow,
        constant: Const,
        size: usize,
    ) -> Result<Self, Unsupported> {
        let cx = &scope.module.cx;
        let layouts = &scope.layouts;
        let mut emitter = Emitter::new(scope, machine, Environment::new(cx, Attributes::EMPTY, scope.options));
        let padding = shadow.tags(&Val { bits: 0, taint: Taint::open(8, Cause::Padding) }, 8)[0];
        let (mut image, mut pending) = (Self { bytes: vec![0; size], tags: Vec::new() }, vec![(constant, 0..size)]);
        while let Some((constant, room)) = pending.pop() {
            let data = cx.constant(constant);
            let offset = room.start;
            let size = layouts.store_size(cx, data.ty) as usize;
            image.tag(offset + size, room.skip(size).map(|_| padding));
            let by_member =
                cx.as_vector(data.ty).is_none_or(|(element, _)| layouts.bits(cx, element).is_multiple_of(8));
            match &data.kind {
                _ if size == 0 => {}
                ConstKind::Zero => {}
                ConstKind::Undef | ConstKind::Poison => image.tag(offset, std::iter::repeat_n(UNDEF, size)),
                ConstKind::Bytes(bytes) => image.bytes[offset..offset + size].copy_from_slice(bytes),
                ConstKind::Int(bits) | ConstKind::Float(bits) if layouts.bits(cx, data.ty).is_multiple_of(8) => {
                    image.bytes[offset..offset + size].copy_from_slice(&bits.to_le_bytes()[..size]);
                }
                ConstKind::Aggregate(members) if by_member => {
                    let start = |index: usize| offset + layouts.member_offset(cx, data.ty, index as u64) as usize;
                    let end = |index| if index + 1 < members.len() { start(index + 1) } else { offset + size };
                    let rooms = (0..members.len()).map(|index| start(index)..end(index));
                    pending.extend(members.iter().copied().zip(rooms));
                }
                _ => {
                    for ((val, width), at) in emitter.stored_words(constant)?.into_iter().zip((offset..).step_by(8)) {
                        let tags = shadow.tags(&val, width);
                        image.bytes[at..at + tags.len()].copy_from_slice(&val.bits.to_le_bytes()[..tags.len()]);
                        image.tag(at, tags);
                    }
                }
            }
        }
        Ok(image)
    }

    fn tag(&mut self, offset: usize, tags: impl IntoIterator<Item = Tag>) {
        for (at, tag) in (offset..).zip(tags).filter(|&(_, tag)| tag != 0) {
            self.tags.resize(self.bytes.len(), 0);
            self.tags[at] = tag;
        }
    }
}
