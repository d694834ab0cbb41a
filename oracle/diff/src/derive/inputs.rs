//! Guesses a launch from a function's signature and from what it does with its pointers.

use warpsmith_interp::BlockLimits;
use warpsmith_ir::{Body, FloatKind, Global, Layouts, Module, Op, Type, TypeKind, Value, address_space};
use warpsmith_launch::{self as launch, Arg, Buffer, Contents, Element, ElementType, Launch, Memory};

use super::numbers::{Numbers, Style};
use super::wrap::{BUFFER_ALIGN, COPIED_WORDS, Entry};
use crate::report::slice::root;

/// The size that a buffer starts with.
const FIRST_SIZE: u64 = 8 * COPIED_WORDS;
/// Of one value, buffer or variable.
pub(super) const MAX_SIZE: u64 = 1 << 20;
/// The memory that pointers inside values and buffers point to.
const POINTEE: &str = "pointee";
/// With its position, the name of the memory that a centred argument points into.
pub(super) const CENTRED: &str = "around.";

/// One guess, from which the same launch is made again when a buffer must grow.
#[derive(Clone, Debug)]
pub(super) struct Guess {
    pub(super) style: Style,
    pub(super) seed: u64,
    pub(super) threads: u32,
    /// For each argument and then the pointee, the least size in bytes.
    pub(super) sizes: Vec<u64>,
    /// The arguments that point into the middle of their memory, since the function reaches back from them.
    pub(super) centred: Vec<usize>,
    pub(super) shared_bytes: u32,
}

/// Bytes, some of which stand for the address of the pointee.
#[derive(Default)]
struct Image {
    bytes: Vec<u8>,
    pointers: Vec<usize>,
}

pub(super) struct Inputs<'a> {
    pub(super) module: &'a Module,
    pub(super) layouts: &'a Layouts,
    pub(super) entry: Entry,
}

impl Inputs<'_> {
    /// `None` if a parameter is too large.
    pub(super) fn launch(&self, guess: &Guess) -> Option<Launch> {
        let (module, cx, function) = (self.module, &self.module.cx, self.entry.function);
        let (body, signature) =
            (module.bodies[function].as_ref()?, cx.signature(module.globals[function].signature()?));
        let mut launch = Launch::default();
        for (position, parameter) in body.params.iter().enumerate() {
            let by_value = cx.byval_type(signature.param(position), parameter.ty);
            launch.args.push(match by_value.or(cx.pointer_space(parameter.ty).is_none().then_some(parameter.ty)) {
                Some(ty) => self.value_argument(guess, position, ty)?,
                None => self.pointer_argument(guess, position, body, &mut launch.memories)?,
            });
        }
        let result = cx.as_function(signature.ty)?.result;
        if !self.entry.is_kernel() && result != Type::VOID {
            let (ty, elements) = self.elements(result, 0, &mut Numbers::new(Style::Zeros, guess.seed, 0))?;
            launch.args.push(Arg::Buffer(Buffer::zeros(ty, elements.len() as u64)));
        }
        if launch.args.iter().any(points_to_pointee) {
            let buffer = self.filled_buffer(guess, launch.args.len(), Type::I32)?;
            launch.memories.push(Memory { name: POINTEE.into(), buffer });
        }
        launch.kernel = Some(module.name(self.entry.kernel?).to_owned());
        let bounds = BlockLimits::of(module, self.entry.kernel?);
        let threads = bounds.most_threads.map_or(guess.threads, |most| most.clamp(1, guess.threads.into()) as u32);
        launch.block = bounds.required.unwrap_or([threads, 1, 1]);
        launch.shared_bytes = guess.shared_bytes;
        launch.globals = self.visible_variables();
        Some(launch)
    }

    /// A wrapper loads the value from a buffer.
    fn value_argument(&self, guess: &Guess, position: usize, ty: Type) -> Option<Arg> {
        let is_kernel = self.entry.is_kernel();
        let style = if guess.style == Style::Mixed && is_kernel { Style::Small } else { guess.style };
        let (ty, elements) = self.elements(ty, 0, &mut Numbers::new(style, guess.seed, position))?;
        Some(if is_kernel { Arg::Value(launch::Value { ty, elements }) } else { Arg::Buffer(buffer(ty, elements)) })
    }

    fn pointer_argument(&self, guess: &Guess, position: usize, body: &Body, memories: &mut Vec<Memory>) -> Option<Arg> {
        let pointee = accessed_type(body, position).filter(|&ty| self.layouts.size(&self.module.cx, ty) > 0);
        let buffer = self.filled_buffer(guess, position, pointee.unwrap_or(Type::I32))?;
        if guess.centred.contains(&position) {
            self.centre(memories, position, buffer)
        } else {
            Some(Arg::Buffer(buffer))
        }
    }

    /// Values of `ty`, for the size that `guess` has at `position`.
    fn filled_buffer(&self, guess: &Guess, position: usize, ty: Type) -> Option<Buffer> {
        let size = guess.sizes.get(position).copied().unwrap_or(0).max(FIRST_SIZE);
        let (ty, elements) = self.elements(ty, size, &mut Numbers::new(guess.style, guess.seed, position))?;
        Some(buffer(ty, elements))
    }

    /// The argument that points to the middle of `buffer`, which becomes a memory.
    fn centre(&self, memories: &mut Vec<Memory>, position: usize, buffer: Buffer) -> Option<Arg> {
        let name = format!("{CENTRED}{position}");
        let address = Element::Address {
            memory: name.as_str().into(),
            offset: (buffer.size() / 2).next_multiple_of(BUFFER_ALIGN),
        };
        memories.push(Memory { name, buffer });
        Some(Arg::Value(launch::Value { ty: self.address_type()?, elements: vec![address] }))
    }

    fn address_type(&self) -> Option<ElementType> {
        ElementType::unsigned(self.layouts.rules().pointer_bits(0) as usize / 8)
    }

    /// The variables that the host could read after the launch, and that a compiler must therefore keep as they are.
    fn visible_variables(&self) -> Vec<launch::Global> {
        let module = self.module;
        let visible = |&global: &Global| {
            let (data, name) = (&module.globals[global], module.name(global));
            let variable = data.as_variable().filter(|it| it.initializer.is_some() && !it.is_constant)?;
            let is_plain =
                name.starts_with(char::is_alphabetic) && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
            let is_global = matches!(
                module.cx.pointer_space(data.pointer_type),
                Some(address_space::GENERIC | address_space::GLOBAL)
            );
            let fits = (1..=MAX_SIZE).contains(&self.layouts.size(&module.cx, variable.value_type));
            let ty = self.element_type(variable.value_type);
            (data.linkage == warpsmith_ir::Linkage::External && is_plain && is_global && fits && name != POINTEE)
                .then(|| launch::Global { name: name.into(), ty, contents: None, expect: None })
        };
        module.order.iter().filter_map(visible).collect()
    }

    fn element_type(&self, mut ty: Type) -> ElementType {
        let cx = &self.module.cx;
        while let TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } = cx.kind(ty) {
            ty = *element;
        }
        match cx.kind(ty) {
            TypeKind::Float(kind) => float_type(*kind),
            TypeKind::Int(16 | 32 | 64) | TypeKind::Pointer { .. } => {
                ElementType::unsigned(self.layouts.size(cx, ty) as usize)
            }
            _ => None,
        }
        .unwrap_or(ElementType::U8)
    }

    /// Values of `ty` end to end: one, and then as many more as fill `size` bytes.
    fn elements(&self, ty: Type, size: u64, numbers: &mut Numbers) -> Option<(ElementType, Vec<Element>)> {
        let stride = Some(self.layouts.size(&self.module.cx, ty)).filter(|&stride| stride <= MAX_SIZE)?;
        let count = size.div_ceil(stride.max(1)).max(1);
        let mut image = Image { bytes: vec![0; (count * stride) as usize], pointers: Vec::new() };
        (0..count).for_each(|index| self.fill(&mut image, 8 * index * stride, ty, numbers));
        let word = self.address_type()?;
        image.pointers.retain(|offset| offset % word.size() == 0 && image.bytes.len().is_multiple_of(word.size()));
        let ty = if image.pointers.is_empty() { self.element_type(ty) } else { word };
        let mut elements = launch::Value::from_bytes(ty, &image.bytes).elements;
        for offset in image.pointers {
            elements[offset / ty.size()] = Element::Address { memory: POINTEE.into(), offset: 0 };
        }
        Some((ty, elements))
    }

    /// Puts a value of `ty` at the bit `at`. Padding stays zero.
    fn fill(&self, image: &mut Image, at: u64, ty: Type, numbers: &mut Numbers) {
        let cx = &self.module.cx;
        let (width, bits) = match *cx.kind(ty) {
            TypeKind::Int(width) => (width, numbers.integer(width.min(u128::BITS))),
            TypeKind::Float(kind) => (kind.bits(), float_type(kind).map_or(0, |ty| numbers.float(ty).into())),
            TypeKind::Pointer { space: address_space::GENERIC | address_space::GLOBAL, .. } => {
                return image.pointers.push(at as usize / 8);
            }
            TypeKind::Vector { element, len, .. } => {
                let stride = self.layouts.bits(cx, element);
                return (0..u64::from(len)).for_each(|index| self.fill(image, at + index * stride, element, numbers));
            }
            _ if self.layouts.size(cx, ty) == 0 => return,
            _ => {
                let members = (0..cx.member_count(ty)).filter_map(|index| Some((index, cx.member_type(ty, index)?)));
                return members.for_each(|(index, member)| {
                    self.fill(image, at + 8 * self.layouts.member_offset(cx, ty, index), member, numbers)
                });
            }
        };
        // A wider integer repeats the top bit.
        for bit in (0..width).filter(|&bit| bits >> bit.min(u128::BITS - 1) & 1 == 1) {
            let position = at as usize + bit as usize;
            image.bytes[position / 8] |= 1 << (position % 8);
        }
    }
}

fn points_to_pointee(arg: &Arg) -> bool {
    match arg {
        Arg::Value(launch::Value { elements, .. })
        | Arg::Buffer(Buffer { contents: Contents::Elements(elements), .. }) => {
            elements.iter().any(|element| matches!(element, Element::Address { memory, .. } if **memory == *POINTEE))
        }
        Arg::Buffer(_) => false,
    }
}

fn buffer(ty: ElementType, elements: Vec<Element>) -> Buffer {
    Buffer { ty, contents: Contents::Elements(elements), expect: None }
}

fn float_type(kind: FloatKind) -> Option<ElementType> {
    match kind {
        FloatKind::Half => Some(ElementType::F16),
        FloatKind::BFloat => Some(ElementType::Bf16),
        FloatKind::Float => Some(ElementType::F32),
        FloatKind::Double => Some(ElementType::F64),
        _ => None,
    }
}

/// The type that the function first loads through its parameter at `position`.
fn accessed_type(body: &Body, position: usize) -> Option<Type> {
    let mut loads = body
        .all_insts()
        .map(|inst| &body[inst])
        .filter(|data| matches!(data.op, Op::Load { .. } | Op::AtomicRmw { .. }));
    loads.find(|data| root(body, data.operands[0]) == Value::Param(position as u32)).map(|data| data.ty)
}
