//! Sizes, alignments and offsets. Sizes saturate at `u64::MAX`, so that an absurd type fails a limit and never wraps.

use std::cell::RefCell;
use std::str::FromStr;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::{Align, Context, Type, TypeKind};

/// A data layout string that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a valid part of a data layout")]
pub struct LayoutError(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Rule {
    class: char,
    /// The width in bits; for a pointer, the address space.
    key: u32,
    bits: u32,
    abi: Align,
    preferred: Align,
}

/// The rules of a `target datalayout` string. The layout that counts is the compiler's, not the module's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    rules: Vec<Rule>,
    /// The width of a pointer into each of the first address spaces, which is asked for at nearly every instruction.
    pointer_widths: [u32; 8],
    text: String,
}

const LLVM_DEFAULTS: &str =
    "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-a:0:64";

impl DataLayout {
    /// llc 22's layout for NVPTX. Short pointers are 32 bits wide in shared, constant and local memory.
    pub fn nvptx(is_64_bit: bool, short_pointers: bool) -> Self {
        static PARSED: [OnceLock<DataLayout>; 3] = [const { OnceLock::new() }; 3];
        let (parsed, pointers) = match (is_64_bit, short_pointers) {
            (false, _) => (&PARSED[0], "p:32:32-p6:32:32-p7:32:32"),
            (true, true) => (&PARSED[1], "p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32"),
            (true, false) => (&PARSED[2], "p6:32:32"),
        };
        let text = || format!("e-{pointers}-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64");
        parsed.get_or_init(|| text().parse().expect("the built-in layouts are valid")).clone()
    }

    /// The string that the layout was read from.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The width of a pointer into `space`.
    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.pointer_widths.get(space as usize).copied().unwrap_or_else(|| self.find_pointer_bits(space))
    }

    fn find_pointer_bits(&self, space: u32) -> u32 {
        self.pointer(space).map_or(64, |rule| rule.bits)
    }

    fn exact(&self, class: char, key: u32) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.class == class && rule.key == key)
    }

    fn pointer(&self, space: u32) -> Option<&Rule> {
        self.exact('p', space).or_else(|| self.exact('p', 0))
    }

    /// An integer with no rule of its own takes the next wider one's, or else the widest's.
    fn integer(&self, bits: u32) -> Option<&Rule> {
        let mut rules = self.rules.iter().filter(|rule| rule.class == 'i');
        rules.clone().find(|rule| rule.key >= bits).or_else(|| rules.next_back())
    }
}

fn parse_rule(class: char, rest: &str) -> Option<Rule> {
    let mut numbers =
        rest.split(':').map(|number| if number.is_empty() { Some(0) } else { number.parse::<u32>().ok() });
    let key = numbers.next()??;
    let bits = if class == 'p' { numbers.next()?? } else { key };
    let align = |bits: Option<u32>| Align::new(u64::from(bits? / 8).max(1));
    let abi = align(numbers.next()?)?;
    Some(Rule { class, key, bits, abi, preferred: numbers.next().map_or(Some(abi), align)? })
}

impl FromStr for DataLayout {
    type Err = LayoutError;

    fn from_str(text: &str) -> Result<Self, LayoutError> {
        let mut rules: Vec<Rule> = Vec::new();
        for part in LLVM_DEFAULTS.split('-').chain(text.split('-')) {
            let Some(class @ ('p' | 'i' | 'f' | 'v' | 'a')) = part.chars().next() else { continue };
            let rule = parse_rule(class, &part[1..]).ok_or_else(|| LayoutError(part.to_owned()))?;
            rules.retain(|other| (other.class, other.key) != (rule.class, rule.key));
            rules.push(rule);
        }
        rules.sort_by_key(|rule| (rule.class, rule.key));
        let mut layout = DataLayout { rules, pointer_widths: [0; _], text: text.to_owned() };
        layout.pointer_widths = std::array::from_fn(|space| layout.find_pointer_bits(space as u32));
        Ok(layout)
    }
}

#[derive(Clone, Debug)]
struct StructLayout {
    size: u64,
    align: Align,
    offsets: Box<[u64]>,
}

/// A [`DataLayout`] applied to the types of one [`Context`]. It remembers each struct that it has laid out.
#[derive(Clone, Debug)]
pub struct Layouts {
    rules: DataLayout,
    structs: RefCell<FxHashMap<Type, StructLayout>>,
}

impl Layouts {
    /// Applies `rules`.
    pub fn new(rules: DataLayout) -> Self {
        Layouts { rules, structs: RefCell::default() }
    }

    /// The rules.
    pub fn rules(&self) -> &DataLayout {
        &self.rules
    }

    /// The bits in a value of `ty`. A vector's elements are packed.
    #[inline]
    pub fn bits(&self, cx: &Context, ty: Type) -> u64 {
        ty.word_bits().map_or_else(|| self.bits_by_kind(cx, ty), u64::from)
    }

    fn bits_by_kind(&self, cx: &Context, ty: Type) -> u64 {
        match *cx.kind(ty) {
            TypeKind::Int(bits) => bits.into(),
            TypeKind::Float(kind) => kind.bits().into(),
            TypeKind::Pointer { space, .. } => self.rules.pointer_bits(space).into(),
            TypeKind::Vector { element, len, .. } => self.bits(cx, element).saturating_mul(len.into()),
            TypeKind::Array { .. } | TypeKind::Struct(_) => self.size(cx, ty).saturating_mul(8),
            _ => 0,
        }
    }

    /// The bytes that a store of `ty` may write.
    pub fn store_size(&self, cx: &Context, ty: Type) -> u64 {
        if cx.is_aggregate(ty) { self.size(cx, ty) } else { self.bits(cx, ty).div_ceil(8) }
    }

    /// The distance between two values of `ty` in an array.
    pub fn size(&self, cx: &Context, ty: Type) -> u64 {
        match *cx.kind(ty) {
            TypeKind::Array { element, len } => self.size(cx, element).saturating_mul(len),
            TypeKind::Struct(_) => self.with_struct(cx, ty, |layout| layout.size),
            _ => self.align(cx, ty).round_up(self.store_size(cx, ty)),
        }
    }

    /// The alignment that the ABI gives `ty`.
    pub fn align(&self, cx: &Context, ty: Type) -> Align {
        self.alignment(cx, ty, |rule| rule.abi)
    }

    /// The alignment of a variable or stack slot of `ty` that states none.
    pub fn preferred_align(&self, cx: &Context, ty: Type) -> Align {
        self.alignment(cx, ty, |rule| rule.preferred)
    }

    /// Where member `index` of a struct, array or vector starts. Elements of a vector must be whole bytes.
    pub fn member_offset(&self, cx: &Context, ty: Type, index: u64) -> u64 {
        match *cx.kind(ty) {
            TypeKind::Array { element, .. } => self.size(cx, element).saturating_mul(index),
            TypeKind::Vector { element, .. } => self.store_size(cx, element).saturating_mul(index),
            TypeKind::Struct(_) => {
                self.with_struct(cx, ty, |layout| layout.offsets.get(index as usize).copied().unwrap_or(layout.size))
            }
            _ => 0,
        }
    }

    fn alignment(&self, cx: &Context, ty: Type, pick: fn(&Rule) -> Align) -> Align {
        let rule = match *cx.kind(ty) {
            TypeKind::Int(bits) => self.rules.integer(bits),
            TypeKind::Float(kind) => self.rules.exact('f', kind.bits()),
            TypeKind::Pointer { space, .. } => self.rules.pointer(space),
            TypeKind::Vector { .. } => {
                u32::try_from(self.bits(cx, ty)).ok().and_then(|bits| self.rules.exact('v', bits))
            }
            TypeKind::Array { element, .. } => return self.alignment(cx, element, pick),
            TypeKind::Struct(_) => {
                let least = self.rules.exact('a', 0).map_or(Align::ONE, pick);
                return self.with_struct(cx, ty, |layout| layout.align).max(least);
            }
            _ => None,
        };
        rule.map_or_else(|| Align::at_least(self.store_size(cx, ty)), pick)
    }

    fn with_struct<T>(&self, cx: &Context, ty: Type, read: impl FnOnce(&StructLayout) -> T) -> T {
        if let Some(layout) = self.structs.borrow().get(&ty) {
            return read(layout);
        }
        let layout = self.lay_out_struct(cx, ty);
        let result = read(&layout);
        self.structs.borrow_mut().insert(ty, layout);
        result
    }

    fn lay_out_struct(&self, cx: &Context, ty: Type) -> StructLayout {
        let (mut size, mut align, mut offsets) = (0, Align::ONE, Vec::new());
        if let TypeKind::Struct(data) = cx.kind(ty) {
            for &field in &data.fields {
                let field_align = if data.packed { Align::ONE } else { self.align(cx, field) };
                let offset = field_align.round_up(size);
                offsets.push(offset);
                size = offset.saturating_add(self.size(cx, field));
                align = align.max(field_align);
            }
        }
        StructLayout { size: align.round_up(size), align, offsets: offsets.into() }
    }
}
