//! Fills one value, buffer or variable with numbers and addresses that suit their use.

use warpsmith_ir::{Layouts, Module, Type, TypeKind, address_space};
use warpsmith_launch::{Element, ElementType, Value};

use super::guess::{Counts, Guess};
use super::handles::Handle;
use super::numbers::{Numbers, Style};
use super::usage::{Facts, Field, Graph, Pointer, Uses};
use crate::elements::{float_type, innermost, shown_as};

/// Pointers in an array point this far apart into one memory, and start again after so many.
const POINTEE_SPACING: u64 = 256;
const POINTEES_IN_AN_ARRAY: u64 = 64;
/// Each repeating field costs a pass over the buffer.
const MOST_REPEATING_FIELDS: usize = 32;

/// An integer that stands alone and so may be a size, a stride or a mode. The search varies these.
#[derive(Clone, Debug)]
pub(super) struct Knob {
    /// What the code compares it with.
    pub(super) constants: Vec<i128>,
}

/// Memory that an image holds the address of.
pub(super) struct Pointee {
    pub(super) name: Box<str>,
    /// How it is used, if it is.
    pub(super) usage: Option<Pointer>,
}

/// What all the images of one launch share.
pub(super) struct Painter<'a> {
    pub(super) module: &'a Module,
    pub(super) layouts: &'a Layouts,
    pub(super) graph: &'a Graph,
    pub(super) guess: &'a Guess,
    pub(super) knobs: Vec<Knob>,
}

pub(super) struct Image {
    name: String,
    bytes: Vec<u8>,
    numbers: Numbers,
    /// Byte offsets that hold an address: of which pointee, and how far into it.
    addresses: Vec<(usize, usize, u64)>,
    pub(super) pointees: Vec<Pointee>,
}

/// Where a scalar lies, and what is known of it.
#[derive(Clone, Copy)]
struct Slot {
    bit: u64,
    /// Its position, if it is one of an array.
    index: Option<u64>,
    usage: Option<Pointer>,
    /// The byte offset of the first of its array, which names its pointee.
    first: u64,
}

impl Image {
    pub(super) fn new(name: &str, size: u64, numbers: Numbers) -> Self {
        Self { name: name.into(), bytes: vec![0; size as usize], numbers, addresses: Vec::new(), pointees: Vec::new() }
    }

    fn put(&mut self, at: u64, width: u32, bits: u128) {
        let first = at as usize / 8;
        if at.is_multiple_of(8) && width.is_multiple_of(8) && width <= u128::BITS {
            let size = width as usize / 8;
            return self.bytes[first..first + size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        for bit in 0..width {
            let position = at as usize + bit as usize;
            // A wider integer repeats the top bit.
            let is_set = (bits >> bit.min(u128::BITS - 1) & 1) as u8;
            self.bytes[position / 8] = self.bytes[position / 8] & !(1 << (position % 8)) | is_set << (position % 8);
        }
    }

    /// As elements of type `ty`, or of `word` if it holds addresses. `offset_of` says where in each pointee they
    /// start, and gives `None` for one that is left out, to which null points.
    pub(super) fn value(&self, ty: ElementType, word: ElementType, offset_of: impl Fn(&str) -> Option<u64>) -> Value {
        let fits = |offset: usize| offset.is_multiple_of(word.size()) && offset + word.size() <= self.bytes.len();
        let mut addresses = self.addresses.iter().filter(|(offset, ..)| fits(*offset)).peekable();
        let ty = if addresses.peek().is_some() { word } else { ty };
        let ty = if self.bytes.len().is_multiple_of(ty.size()) || ty == word { ty } else { ElementType::U8 };
        let mut value = Value::from_bytes(ty, &self.bytes);
        for &(offset, pointee, into) in addresses {
            let memory = self.pointees[pointee].name.clone();
            value.elements[offset / word.size()] =
                offset_of(&memory).map_or(Element::Bits(0), |start| Element::Address { memory, offset: start + into });
        }
        value
    }
}

impl Painter<'_> {
    fn size(&self, ty: Type) -> u64 {
        self.layouts.size(&self.module.cx, ty)
    }

    /// One value of the declared type `ty`. `usage` is the value, or for an aggregate the memory that holds it.
    pub(super) fn value(&mut self, image: &mut Image, ty: Type, usage: Pointer) {
        let slot = Slot { bit: 0, index: None, usage: Some(usage), first: 0 };
        if self.module.cx.is_aggregate(ty) { self.object(image, ty, usage) } else { self.fill(image, ty, slot) }
    }

    /// Memory of the declared type `ty` at `address`. What the code takes its bytes for counts more than the type.
    pub(super) fn object(&mut self, image: &mut Image, ty: Type, address: Pointer) {
        self.fill(image, ty, Slot { bit: 0, index: Some(0), usage: None, first: 0 });
        self.fields(image, address, None);
    }

    /// Memory of no declared type. Gives the type of which it is mostly made.
    pub(super) fn array(&mut self, image: &mut Image, address: Option<Pointer>) -> ElementType {
        let fields = address.into_iter().flat_map(|address| &self.graph.resolve(address).1.fields);
        let numbers = fields.filter(|(_, field)| self.size(field.ty) > 0 && !self.is_address(field.ty, field.value));
        let common = numbers.min_by_key(|((_, stride), _)| *stride == 0).map(|(_, &field)| field);
        let (ty, usage) = (common.map_or(Type::I32, |it| it.ty), common.map(|it| it.value));
        self.repeat(image, ty, usage, 0, self.size(ty));
        if let Some(address) = address {
            self.fields(image, address, common);
        }
        self.element_type(ty, usage)
    }

    /// Paints the fields behind `address`: those of arrays first, and then those that stand alone.
    fn fields(&mut self, image: &mut Image, address: Pointer, painted: Option<Field>) {
        let (address, facts) = self.graph.resolve(address);
        let mut arrays = Vec::new();
        let mut singles = Vec::new();
        for (&(offset, stride), &field) in facts.fields.iter().filter(|(_, field)| self.size(field.ty) > 0) {
            let offset = offset.wrapping_sub(address.offset);
            let step = if stride > 0 { stride } else { facts.period }.min(i64::MAX as u64);
            if step == 0 {
                singles.extend(u64::try_from(offset).map(|offset| (offset, field)));
            } else if painted.is_none_or(|it| self.differ(it, field)) && arrays.len() < MOST_REPEATING_FIELDS {
                let step = step.max(self.size(field.ty));
                // An array within a struct starts where it is first used; else the whole memory is the array.
                let start = if stride > 0 && offset > 0 { offset } else { offset.rem_euclid(step as i64) };
                arrays.push((start as u64, step, field));
            }
        }
        for (start, step, field) in arrays {
            self.repeat(image, field.ty, Some(field.value), start, step);
        }
        for (offset, field) in singles {
            if offset.saturating_add(self.layouts.store_size(&self.module.cx, field.ty)) <= image.bytes.len() as u64 {
                self.fill(
                    image,
                    field.ty,
                    Slot { bit: 8 * offset, index: None, usage: Some(field.value), first: offset },
                );
            }
        }
    }

    fn differ(&self, left: Field, right: Field) -> bool {
        let kind = |field: Field| {
            let facts = self.graph.resolve(field.value).1;
            (self.module.cx.scalar_type(field.ty), facts.uses, facts.float)
        };
        kind(left) != kind(right)
    }

    fn repeat(&mut self, image: &mut Image, ty: Type, usage: Option<Pointer>, start: u64, step: u64) {
        let Some(last) = (image.bytes.len() as u64).checked_sub(self.size(ty)) else { return };
        for (index, offset) in (0..).zip((start..=last).step_by(step as usize)) {
            self.fill(image, ty, Slot { bit: 8 * offset, index: Some(index), usage, first: start });
        }
    }

    pub(super) fn handle(&self, usage: Option<Pointer>) -> Option<Handle> {
        self.graph.resolve(usage?).1.handle
    }

    fn is_address(&self, ty: Type, usage: Pointer) -> bool {
        match *self.module.cx.kind(self.module.cx.scalar_type(ty)) {
            TypeKind::Pointer { space, .. } => matches!(space, address_space::GENERIC | address_space::GLOBAL),
            TypeKind::Int(width) => {
                width == self.layouts.rules().pointer_bits(0)
                    && self.graph.resolve(usage).1.uses.contains(Uses::ADDRESS)
            }
            _ => false,
        }
    }

    /// How a launch file shows a value of `ty`.
    pub(super) fn element_type(&self, ty: Type, usage: Option<Pointer>) -> ElementType {
        let cx = &self.module.cx;
        let ty = innermost(cx, ty);
        let float = usage.and_then(|usage| self.graph.resolve(usage).1.float);
        match *cx.kind(ty) {
            TypeKind::Int(width) if float.is_some_and(|kind| width.is_multiple_of(kind.bits())) => {
                float.and_then(float_type)
            }
            TypeKind::Pointer { .. } => ElementType::unsigned(self.size(ty) as usize),
            _ => Some(shown_as(cx, ty)),
        }
        .unwrap_or(ElementType::U8)
    }

    /// Puts a value of `ty` in `slot`. Padding stays zero.
    fn fill(&mut self, image: &mut Image, ty: Type, slot: Slot) {
        let cx = &self.module.cx;
        match *cx.kind(ty) {
            TypeKind::Pointer { space: address_space::GENERIC | address_space::GLOBAL, .. } => address(image, slot),
            TypeKind::Pointer { .. } => image.put(slot.bit, self.layouts.bits(cx, ty) as u32, 0),
            // A handle points to the start of its texels, wherever it stands in an array.
            TypeKind::Int(64) if self.handle(slot.usage).is_some() => address(image, Slot { index: None, ..slot }),
            TypeKind::Int(_) if slot.usage.is_some_and(|usage| self.is_address(ty, usage)) => address(image, slot),
            TypeKind::Int(width) => self.integer(image, width, slot),
            TypeKind::Float(kind) => {
                let bits = float_type(kind).map_or(0, |ty| image.numbers.float(ty));
                image.put(slot.bit, kind.bits(), bits.into());
            }
            TypeKind::Vector { element, len, .. } => {
                let stride = self.layouts.bits(cx, element);
                for lane in 0..u64::from(len) {
                    let index = Some(slot.index.unwrap_or(0) * u64::from(len) + lane);
                    self.fill(image, element, Slot { bit: slot.bit + lane * stride, index, ..slot });
                }
            }
            _ if self.size(ty) == 0 => {}
            _ => {
                for index in 0..cx.member_count(ty) {
                    let Some(member) = cx.member_type(ty, index) else { continue };
                    let bit = slot.bit + 8 * self.layouts.member_offset(cx, ty, index);
                    // The members of a long array share one pointee.
                    let first = if index < POINTEES_IN_AN_ARRAY { bit / 8 } else { slot.first };
                    self.fill(image, member, Slot { bit, first, usage: None, ..slot });
                }
            }
        }
    }

    fn integer(&mut self, image: &mut Image, width: u32, slot: Slot) {
        let unknown = Facts::default();
        let (offset, facts) =
            slot.usage.map(|it| self.graph.resolve(it)).map_or((0, &unknown), |it| (it.0.offset, it.1));
        if let Some(kind) = facts.float.filter(|kind| width.is_multiple_of(kind.bits()))
            && let Some(ty) = float_type(kind)
            && self.guess.data.follows_use()
        {
            for part in (0..width).step_by(kind.bits() as usize) {
                let bits = image.numbers.float(ty);
                image.put(slot.bit + u64::from(part), kind.bits(), bits.into());
            }
            return;
        }
        let drawn = width.min(u128::BITS);
        let bits = match slot.index {
            Some(index) => image.numbers.element(drawn, index, facts),
            None if facts.uses.contains(Uses::SYNCHRONISES) => image.numbers.element(drawn, 0, facts),
            None => self.knob(image, drawn, offset, facts),
        };
        image.put(slot.bit, width, facts.range.map_or(bits, |range| within(bits, drawn, range)));
    }

    /// The value is that of `facts` plus `offset`.
    fn knob(&mut self, image: &mut Image, width: u32, offset: i64, facts: &Facts) -> u128 {
        // A narrow integer is a flag, not a size.
        let is_size = width >= 16;
        let drawn = match self.guess.counts {
            Counts::Drawn => image.numbers.integer(width),
            Counts::All(count) if is_size => count.into(),
            Counts::MultiplesOf16 if is_size => image.numbers.multiple_of_16(),
            _ => image.numbers.in_style(Style::Small, |numbers| numbers.integer(width)),
        };
        let set = self.guess.knobs.get(&self.knobs.len()).map(|&value| value as u128);
        self.knobs.push(Knob { constants: facts.constants.iter().map(|it| it.wrapping_add(offset.into())).collect() });
        set.unwrap_or(drawn)
    }
}

fn address(image: &mut Image, slot: Slot) {
    let name = format!("{}.{}", image.name, slot.first);
    let known = image.pointees.iter().rposition(|it| *it.name == name);
    let pointee = known.unwrap_or_else(|| {
        image.pointees.push(Pointee { name: name.into(), usage: None });
        image.pointees.len() - 1
    });
    let usage = &mut image.pointees[pointee].usage;
    *usage = usage.or(slot.usage);
    let into = slot.index.unwrap_or(0) % POINTEES_IN_AN_ARRAY * POINTEE_SPACING;
    image.addresses.push((slot.bit as usize / 8, pointee, into));
}

/// `bits`, or if they lie outside the range, bits that lie in it.
fn within(bits: u128, width: u32, [low, end]: [u128; 2]) -> u128 {
    let mask = u128::MAX >> (u128::BITS - width);
    let past_low = bits.wrapping_sub(low) & mask;
    past_low.checked_rem(end.wrapping_sub(low) & mask).map_or(bits, |past_low| low.wrapping_add(past_low))
}
