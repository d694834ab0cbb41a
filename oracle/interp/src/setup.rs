//! Before the first step: the variables that the kernel can reach, their initialisers, and the kernel's arguments.

use rustc_hash::FxHashSet;
use warpsmith_ir::{Attributes, Const, ConstKind, Global, GlobalKind, MetaData, Module, Type};
use warpsmith_machine::{Machine, Space, Stop, Tag, Variable};

use crate::code::Kind;
use crate::decode::{Emitter, Environment, Scope, Unsupported, shape};
use crate::doubt::{Cause, Doubt, Val};
use crate::scalar::ones;
use crate::shadow::{Shadow, UNDEF};

/// The variables that the code or the data of `roots` can name, in the order in which they are found.
fn reachable_variables(module: &Module, roots: Vec<Global>) -> Vec<Global> {
    let (mut seen, mut variables) = (FxHashSet::default(), Vec::new());
    let (mut globals, mut constants, mut seen_constants) = (roots, Vec::<Const>::new(), FxHashSet::default());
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
    machine: &mut Machine<'_>,
    shadow: &mut Shadow,
    kernel: Global,
) -> Result<(), Stop> {
    let (module, cx) = (scope.module, &scope.module.cx);
    let named = machine.launch().globals.iter().filter_map(|global| module.find_global(&global.name));
    let mut placed = Vec::new();
    scope.addresses.clear();
    for global in reachable_variables(module, named.chain([kernel]).collect()) {
        let (data, name) = (&module.globals[global], module.name(global));
        let space = cx.pointer_space(data.pointer_type).and_then(|number| shape::space(number).ok());
        let (Some(variable), Some(space)) = (data.as_variable(), space) else { continue };
        let (ty, initializer) = (variable.value_type, variable.initializer);
        let size = scope.layouts.size(cx, ty);
        if space == Space::Shared && size == 0 && initializer.is_none() {
            scope.addresses.insert(global, machine.declare_dynamic_shared(name));
            continue;
        }
        let align = data.align.unwrap_or_else(|| scope.layouts.preferred_align(cx, ty)).bytes();
        let read_only = variable.is_constant || space == Space::Const;
        let address = machine.declare(Variable { name, space, size, align, read_only })?;
        scope.addresses.insert(global, address);
        placed.push((if space == Space::Generic { Space::Global } else { space }, address, size as usize, global));
    }
    for (space, address, size, global) in placed {
        let data = &module.globals[global];
        let initializer = data.as_variable().and_then(|variable| variable.initializer);
        match initializer.map(|constant| (constant, &cx.constant(constant).kind)) {
            // PTX cannot initialise shared memory, whatever the IR says.
            _ if space == Space::Shared => {}
            Some((_, ConstKind::Undef | ConstKind::Poison)) => {}
            Some((_, ConstKind::Zero)) => machine.initialise_zeros(space, address, size)?,
            Some((constant, _)) => {
                let image = Image::of(scope, machine, shadow, constant, size);
                let image = image.map_err(|Unsupported(what)| Stop::not_modelled(what, data.place.line))?;
                machine.initialise(space, address, &image.bytes, &image.tags)?;
            }
            None => {
                let tag = shadow.tags(&Val { bits: 0, doubt: Doubt::open(8, Cause::Unspecified) }, 8)[0];
                machine.initialise(space, address, &vec![0; size], &vec![tag; size])?;
            }
        }
    }
    Ok(())
}

/// The bytes of an initialiser. Its padding is zero, as every compiler makes it.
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
        let (cx, layouts) = (&scope.module.cx, &scope.layouts);
        let mut emitter = Emitter::new(scope, machine, Environment::new(cx, Attributes::EMPTY, scope.options));
        let (mut image, mut pending) = (Self { bytes: vec![0; size], tags: Vec::new() }, vec![(constant, 0)]);
        while let Some((constant, offset)) = pending.pop() {
            let data = cx.constant(constant);
            let size = layouts.store_size(cx, data.ty) as usize;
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
                    let place = |index| offset + layouts.member_offset(cx, data.ty, index) as usize;
                    pending.extend(members.iter().copied().zip((0..).map(place)));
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

/// The words of the kernel's parameters, which are the same for each thread.
pub(crate) fn arguments(scope: &Scope<'_>, machine: &mut Machine<'_>, kernel: Global) -> Result<Vec<u64>, Stop> {
    let (module, cx, layouts) = (scope.module, &scope.module.cx, &scope.layouts);
    let (data, mut words) = (&module.globals[kernel], Vec::new());
    let (Some(body), Some(signature)) = (&module.bodies[kernel], data.signature()) else { return Ok(words) };
    machine.expect_arguments(body.params.len())?;
    for (position, param) in body.params.iter().enumerate() {
        let leaves = shape::leaves(cx, layouts, param.ty)
            .map_err(|Unsupported(what)| Stop::not_modelled(what, data.place.line))?;
        if let Some(ty) = cx.byval_type(cx.signature(signature).param(position), param.ty) {
            if leaves[0].kind != Kind::Pointer(Space::Generic) {
                return Err(Stop::not_modelled(
                    "a `byval` parameter of a kernel in this address space",
                    data.place.line,
                ));
            }
            words.push(by_value(scope, machine, position, ty)?);
            continue;
        }
        let bytes = machine.argument(position, layouts.store_size(cx, param.ty) as usize)?;
        for leaf in leaves {
            let end = leaf.offset + u64::from(leaf.width);
            words.extend((leaf.offset..end).step_by(64).map(|start| {
                let window = bytes[start as usize / 8..]
                    .iter()
                    .take(9)
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u128::from(byte));
                (window >> (start % 8)) as u64 & ones((end - start).min(64) as u32)
            }));
        }
    }
    Ok(words)
}

/// The generic address of the argument, of which each thread makes its copy.
fn by_value(scope: &Scope<'_>, machine: &mut Machine<'_>, position: usize, ty: Type) -> Result<u64, Stop> {
    let size = scope.layouts.size(&scope.module.cx, ty);
    let name = &format!("parameter {position}");
    let address = machine.declare(Variable { name, space: Space::Param, size, align: 1, read_only: true })?;
    machine.initialise(Space::Param, address, &machine.argument(position, size as usize)?, &[])?;
    Ok(address + machine.addressing().window(Space::Param))
}

/// What a kernel says of the blocks that it may be launched with. A compiler relies on it, and a GPU enforces it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockLimits {
    /// From `reqntid`.
    pub required: Option<[u32; 3]>,
    /// The most threads in a block, from `maxntid`.
    pub most_threads: Option<u64>,
}

impl BlockLimits {
    /// Reads the attributes and the annotations of `kernel`.
    pub fn of(module: &Module, kernel: Global) -> Self {
        let cx = &module.cx;
        let attributes = module.globals[kernel].signature().map(|signature| cx.signature(signature).function);
        let dimensions = |name: &str, attribute: &str| {
            let listed = cx
                .attribute_text(attributes.unwrap_or_default(), attribute)
                .into_iter()
                .flat_map(|text| text.split(','));
            let listed = listed.enumerate().filter_map(|(axis, size)| Some((axis, size.trim().parse().ok()?)));
            let annotated =
                module.annotations().filter(|&(global, ..)| global == kernel).filter_map(|(_, key, value)| {
                    let MetaData::Const(size) = module.metadata[value] else { return None };
                    Some((
                        ["x", "y", "z"].iter().position(|&axis| key.strip_prefix(name) == Some(axis))?,
                        cx.as_uint(size)? as u32,
                    ))
                });
            listed.take(3).chain(annotated).fold(None, |sizes: Option<[u32; 3]>, (axis, size)| {
                let mut sizes = sizes.unwrap_or([1; 3]);
                sizes[axis.min(2)] = size;
                Some(sizes)
            })
        };
        let volume = |sizes: [u32; 3]| sizes.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()));
        Self {
            required: dimensions("reqntid", "nvvm.reqntid"),
            most_threads: dimensions("maxntid", "nvvm.maxntid").map(volume),
        }
    }

    /// Why a block of this shape is refused, if it is.
    pub(crate) fn refusal(self, block: [u32; 3], threads: u64) -> Option<String> {
        match (self.required, self.most_threads) {
            (Some(required), _) if required != block => {
                Some(format!("the kernel requires `block = {required:?}`, and the launch has {block:?}"))
            }
            (_, Some(most)) if threads > most => {
                Some(format!("the kernel allows {most} threads in a block, and the launch has {threads}"))
            }
            _ => None,
        }
    }
}
