//! Makes the launch that a guess stands for. It keeps every promise of the function's signature.

use std::collections::{HashMap, HashSet, VecDeque};

use warpsmith_interp::{BlockLimits, opaque_variables};
use warpsmith_ir::{Attributes, Global, Layouts, Module, Type, Variable, address_space};
use warpsmith_launch::{self as launch, Arg, Buffer, Contents, Element, ElementType, Launch, Memory};
use warpsmith_machine::HandleKind;

use super::guess::{Guess, MAX_SIZE, argument_name};
use super::image::{Image, Knob, Painter, Pointee};
use super::numbers::{Numbers, Style};
use super::usage::{Pointer, Usage};
use super::wrap::{BUFFER_ALIGN, COPIED_WORDS, Entry, copied_words};
use crate::variables::unlisted;

/// A linked structure ends in null after so many pointers, and a launch has no more memories than this.
const DEEPEST_POINTEE: usize = 4;
const MOST_POINTEES: usize = 64;

/// One function, and all that is known of the inputs that it takes.
pub(super) struct Inputs<'a> {
    pub(super) module: &'a Module,
    layouts: &'a Layouts,
    pub(super) entry: Entry,
    pub(super) usage: Usage,
    pub(super) bounds: BlockLimits,
    /// The size that a buffer starts with, which is all that a wrapper copies.
    first_size: u64,
    /// The variables that the function names, the host can read, and the user's launch file does not list.
    readable: HashSet<Global>,
    /// What the user's launch file says.
    pub(super) fixed: &'a Launch,
}

/// Why no launch can be made.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unlaunchable {
    #[error("no kernel can make its arguments")]
    NoKernel,
    #[error("a parameter is too large")]
    TooLarge,
    #[error("a parameter is aligned to {0} bytes, and a buffer to {BUFFER_ALIGN}")]
    Overaligned(u64),
}

impl<'a> Inputs<'a> {
    pub(super) fn new(module: &'a Module, layouts: &'a Layouts, entry: Entry, fixed: &'a Launch) -> Self {
        let bounds = entry.kernel.map(|kernel| BlockLimits::of(module, kernel)).unwrap_or_default();
        let first_size = 8 * if entry.is_kernel() { COPIED_WORDS } else { copied_words(module, entry.function) };
        let usage = Usage::of(module, layouts, entry.function);
        let readable = unlisted(module, fixed, usage.globals.keys().copied()).into_iter().collect();
        Self { module, layouts, entry, usage, bounds, first_size, readable, fixed }
    }

    pub(super) fn launch(&self, guess: &Guess) -> Result<(Launch, Vec<Knob>), Unlaunchable> {
        let module = self.module;
        let kernel = self.entry.kernel.ok_or(Unlaunchable::NoKernel)?;
        let painter = Painter { module, layouts: self.layouts, graph: &self.usage.graph, guess, knobs: Vec::new() };
        let mut builder =
            Builder { inputs: self, painter, streams: 0, starts: HashMap::new(), wanted: VecDeque::new() };
        let mut launch = Launch::default();
        launch.kernel = Some(module.name(kernel).to_owned());
        launch.block = guess.block;
        launch.grid = guess.grid;
        if let Some(cluster) = self.fixed.cluster.or(self.bounds.cluster).filter(|_| self.fixed.omitted.grid) {
            launch.grid = [0, 1, 2].map(|axis| guess.grid[axis].checked_next_multiple_of(cluster[axis]).unwrap_or(1));
        }
        launch.cluster = self.fixed.cluster;
        launch.cooperative = self.fixed.cooperative;
        launch.shared_bytes = match self.fixed.shared_bytes {
            0 if self.has_dynamic_shared() => guess.room.shared_bytes,
            fixed => fixed,
        };
        launch.args = builder.arguments()?;
        launch.globals = self.fixed.globals.clone();
        launch
            .globals
            .extend(self.variables().filter(|it| self.readable.contains(&it.0)).filter_map(|it| builder.variable(it)));
        launch.memories = self.fixed.memories.clone();
        launch.images = self.fixed.images.clone();
        launch.samplers = self.fixed.samplers.clone();
        let opaque = opaque_variables(module);
        for (global, &usage) in &self.usage.globals {
            let name = module.name(*global);
            let is_unbound =
                matches!(opaque.get(global), Some(HandleKind::Image(_))) && !launch.images.contains_key(name);
            if is_unbound && builder.painter.handle(Some(usage)).is_some() {
                builder.wanted.push_back((Pointee { name: name.into(), usage: Some(usage) }, 0));
            }
        }
        while let Some((pointee, depth)) = builder.wanted.pop_front() {
            if let Some(handle) = builder.painter.handle(pointee.usage) {
                handle.add_to(&mut launch, &pointee.name, guess.seed, &mut builder.numbers(guess.data));
                continue;
            }
            let buffer = builder.buffer(&pointee.name, pointee.usage, depth);
            launch.memories.push(Memory { name: pointee.name.to_string(), buffer });
        }
        Ok((launch, builder.painter.knobs))
    }

    /// Those that the function names.
    fn variables(&self) -> impl Iterator<Item = (Global, &Variable, Option<u32>)> {
        self.usage.globals.keys().filter_map(|&global| {
            let data = &self.module.globals[global];
            Some((global, data.as_variable()?, self.module.cx.pointer_space(data.pointer_type)))
        })
    }

    fn has_dynamic_shared(&self) -> bool {
        self.variables().any(|(_, it, space)| space == Some(address_space::SHARED) && it.initializer.is_none())
    }
}

struct Builder<'a> {
    inputs: &'a Inputs<'a>,
    painter: Painter<'a>,
    streams: usize,
    /// For each memory that is promised, where its pointers point.
    starts: HashMap<String, u64>,
    /// The memories that are still to be filled, each with the number of pointers that lead to it.
    wanted: VecDeque<(Pointee, usize)>,
}

impl Builder<'_> {
    fn arguments(&mut self) -> Result<Vec<Arg>, Unlaunchable> {
        let Inputs { module, entry, usage, .. } = self.inputs;
        let cx = &module.cx;
        let signature = cx.signature(module.globals[entry.function].signature().ok_or(Unlaunchable::NoKernel)?);
        let ty = cx.as_function(signature.ty).ok_or(Unlaunchable::NoKernel)?;
        let mut args = Vec::new();
        for (position, (&ty, &usage)) in ty.params.iter().zip(&usage.parameters).enumerate() {
            args.push(self.argument(&argument_name(position), ty, signature.param(position), usage)?);
        }
        if !entry.is_kernel() && ty.result != Type::VOID {
            let element = self.painter.element_type(ty.result, None);
            args.push(Arg::Buffer(Buffer::zeros(element, self.size(ty.result)?.div_ceil(element.size() as u64))));
        }
        Ok(args)
    }

    fn size(&self, ty: Type) -> Result<u64, Unlaunchable> {
        let size = self.inputs.layouts.size(&self.inputs.module.cx, ty);
        if size <= MAX_SIZE { Ok(size) } else { Err(Unlaunchable::TooLarge) }
    }

    fn argument(&mut self, name: &str, ty: Type, attributes: Attributes, usage: Pointer) -> Result<Arg, Unlaunchable> {
        let cx = &self.inputs.module.cx;
        let is_kernel = self.inputs.entry.is_kernel();
        let by_value = cx.byval_type(attributes, ty);
        if let (None, Some(space)) = (by_value, cx.pointer_space(ty)) {
            return match cx.attribute_align(attributes, "align").map(|align| align.bytes()) {
                Some(align) if align > BUFFER_ALIGN => Err(Unlaunchable::Overaligned(align)),
                _ if is_kernel && space == address_space::SHARED => {
                    let promised = u32::try_from(self.least_size(Some(usage))).unwrap_or(u32::MAX);
                    Ok(Arg::Shared(self.painter.guess.room.shared_bytes.max(promised)))
                }
                _ => Ok(self.pointer_argument(name, usage)),
            };
        }
        let style = match self.painter.guess.data {
            // Such numbers are in every class that is ever promised. A scale or an epsilon is positive too.
            style if style.follows_use() || cx.has_attribute(attributes, "nofpclass") => Style::Positive,
            Style::Mixed if is_kernel => Style::Small,
            style => style,
        };
        let mut image = self.image(name, self.size(by_value.unwrap_or(ty))?, style);
        match by_value {
            Some(ty) => self.painter.object(&mut image, ty, usage),
            None => self.painter.value(&mut image, ty, usage),
        }
        let value = self.finish(image, self.painter.element_type(by_value.unwrap_or(ty), None), 0);
        // A wrapper loads the value from a buffer.
        Ok(if is_kernel { Arg::Value(value) } else { Arg::Buffer(buffer_of(value)) })
    }

    fn pointer_argument(&mut self, name: &str, usage: Pointer) -> Arg {
        if !self.painter.guess.room.extent(name).centred {
            return Arg::Buffer(self.buffer(name, Some(usage), 0));
        }
        let address = Element::Address { memory: name.into(), offset: self.start(name, Some(usage)) };
        self.wanted.push_back((Pointee { name: name.into(), usage: Some(usage) }, 0));
        Arg::Value(launch::Value { ty: self.word(), elements: vec![address] })
    }

    fn word(&self) -> ElementType {
        if self.inputs.layouts.rules().pointer_bits(0) == 32 { ElementType::U32 } else { ElementType::U64 }
    }

    fn image(&mut self, name: &str, size: u64, style: Style) -> Image {
        Image::new(name, size, self.numbers(style))
    }

    fn numbers(&mut self, style: Style) -> Numbers {
        self.streams += 1;
        Numbers::new(style, self.painter.guess.seed, self.streams - 1)
    }

    /// What is promised behind `pointer`, in whole words.
    fn least_size(&self, pointer: Option<Pointer>) -> u64 {
        let Some((pointer, facts)) = pointer.map(|it| self.painter.graph.resolve(it)) else { return 0 };
        let promised = if facts.least_size == 0 { 0 } else { facts.least_size.saturating_sub_signed(pointer.offset) };
        promised.checked_next_multiple_of(8).unwrap_or(promised)
    }

    /// The bytes from the pointer on.
    fn size_ahead(&self, name: &str, usage: Option<Pointer>) -> u64 {
        let extent = self.painter.guess.room.extent(name);
        (extent.size >> u32::from(extent.centred)).max(self.inputs.first_size).max(self.least_size(usage))
    }

    /// The bytes before the pointer.
    fn start(&self, name: &str, usage: Option<Pointer>) -> u64 {
        let is_centred = self.painter.guess.room.extent(name).centred;
        if is_centred { self.size_ahead(name, usage).min(MAX_SIZE).next_multiple_of(BUFFER_ALIGN) } else { 0 }
    }

    fn buffer(&mut self, name: &str, usage: Option<Pointer>, depth: usize) -> Buffer {
        let start = self.start(name, usage);
        let size = start.saturating_add(self.size_ahead(name, usage));
        if size > MAX_SIZE {
            // Only a promise asks for so much.
            return Buffer::zeros(ElementType::U8, size);
        }
        let mut image = self.image(name, size, self.painter.guess.data);
        let ty = self.painter.array(&mut image, usage.map(|it| it.plus(-(start as i64))));
        buffer_of(self.finish(image, ty, depth))
    }

    /// The elements of `image`. The memories that they point to become wanted.
    fn finish(&mut self, mut image: Image, ty: ElementType, depth: usize) -> launch::Value {
        let pointees = std::mem::take(&mut image.pointees);
        for pointee in &pointees {
            if depth < DEEPEST_POINTEE && self.starts.len() < MOST_POINTEES {
                self.starts.insert(pointee.name.to_string(), self.start(&pointee.name, pointee.usage));
                self.wanted.push_back((Pointee { name: pointee.name.clone(), usage: pointee.usage }, depth + 1));
            }
        }
        image.pointees = pointees;
        image.value(ty, self.word(), |name| self.starts.get(name).copied())
    }

    /// A variable that the host could read after the launch, or a `__constant__` one that it would set before.
    fn variable(&mut self, (global, variable, space): (Global, &Variable, Option<u32>)) -> Option<launch::Global> {
        let Inputs { module, usage, .. } = self.inputs;
        let name = module.name(global);
        let is_plain = (name.starts_with(char::is_alphabetic) || name.starts_with("_Z"))
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        let size = self.size(variable.value_type).ok().filter(|&size| size > 0)?;
        if !is_plain {
            return None;
        }
        let is_blank = module.cx.is_zero(variable.initializer?);
        let mut ty = self.painter.element_type(variable.value_type, None);
        let contents = match space? {
            address_space::CONSTANT if variable.externally_initialized && is_blank => {
                let mut image = self.image(name, size, self.painter.guess.data);
                self.painter.object(&mut image, variable.value_type, usage.globals[&global]);
                let value = self.finish(image, ty, 0);
                ty = value.ty;
                Some(Contents::Elements(value.elements))
            }
            address_space::GENERIC | address_space::GLOBAL if !variable.is_constant => None,
            _ => return None,
        };
        Some(launch::Global { name: name.into(), ty, contents, expect: None })
    }
}

fn buffer_of(value: launch::Value) -> Buffer {
    Buffer { ty: value.ty, contents: Contents::Elements(value.elements), expect: None }
}
