//! Constants as text.

use std::fmt::Write;

use num_bigint::BigUint;

use super::Writer;
use super::names::LocalNames;
use super::types::{struct_brackets, write_string};
use crate::{Const, ConstKind, Flags, FloatKind, Global, InlineAsm, Op, Symbol, Type, TypeKind};

/// The double that LLVM writes for a float. A NaN keeps its payload and stays signalling.
fn widen(bits: u32) -> u64 {
    if f32::from_bits(bits).is_nan() {
        u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
    } else {
        f64::from(f32::from_bits(bits)).to_bits()
    }
}

/// `1.500000e+00`, if that is exactly `value`.
fn decimal(value: f64) -> Option<String> {
    let text = format!("{value:.6e}");
    let (digits, exponent) = text.split_once('e').filter(|_| text.parse() == Ok(value))?;
    Some(format!("{digits}e{:+03}", exponent.parse::<i32>().ok()?))
}

impl Writer<'_> {
    pub(super) fn typed_constant(&mut self, constant: Const) {
        let data = self.cx.constant(constant);
        if let ConstKind::Wrapped { keyword, operands } = &data.kind
            && self.cx.text(*keyword) == "inrange"
        {
            self.put("inrange ").list(operands.iter().copied(), Self::typed_constant);
        } else {
            self.ty(data.ty).put(" ").constant(constant);
        }
    }

    pub(super) fn constant(&mut self, constant: Const) {
        let data = self.cx.constant(constant);
        match &data.kind {
            ConstKind::Int(bits) if data.ty == Type::I1 => _ = self.put(if *bits == 0 { "false" } else { "true" }),
            ConstKind::Int(_) => _ = self.number(self.cx.as_sint(constant).unwrap_or_default()),
            ConstKind::WideInt(value) => self.wide_integer(value, data.ty),
            ConstKind::Float(bits) => self.float(*bits, self.cx.float_kind(data.ty).unwrap_or(FloatKind::Double)),
            ConstKind::Zero if self.cx.pointer_space(data.ty).is_some() => _ = self.put("null"),
            ConstKind::Zero => _ = self.put(if data.ty == Type::TOKEN { "none" } else { "zeroinitializer" }),
            ConstKind::Poison if !self.module.spelling.poison_as_undef => _ = self.put("poison"),
            ConstKind::Undef | ConstKind::Poison => _ = self.put("undef"),
            ConstKind::Aggregate(members) => self.aggregate(data.ty, members.iter().copied()),
            ConstKind::Bytes(bytes) => write_string(&mut self.put("c").out, bytes),
            ConstKind::Splat(element) => self.splat(data.ty, *element),
            ConstKind::Global(global) => self.global_name(*global),
            ConstKind::Expr { op, flags, operands } => self.expression(*op, *flags, None, operands, data.ty),
            ConstKind::BlockAddress { function, block } => self.block_address(*function, *block),
            ConstKind::Wrapped { keyword, operands } => self.wrapped(*keyword, operands),
            ConstKind::InlineAsm(asm) => self.inline_asm(asm),
        }
    }

    fn wide_integer(&mut self, value: &BigUint, ty: Type) {
        let bits = u64::from(self.cx.int_bits(ty).unwrap_or(0));
        let _ = match value.bits() == bits {
            true => write!(self.out, "-{}", (BigUint::from(1u8) << bits) - value),
            false => write!(self.out, "{value}"),
        };
    }

    fn float(&mut self, bits: u128, kind: FloatKind) {
        let double = match kind {
            FloatKind::Float => Some(widen(bits as u32)),
            FloatKind::Double => Some(bits as u64),
            _ => None,
        };
        let out = &mut self.out;
        let _ = match (double.and_then(|double| decimal(f64::from_bits(double))), kind) {
            (Some(text), _) => out.write_str(&text),
            _ if self.module.spelling.float_bits => {
                write!(out, "f0x{bits:0digits$X}", digits = kind.bits() as usize / 4)
            }
            (_, FloatKind::Float | FloatKind::Double) => write!(out, "0x{:016X}", double.unwrap_or_default()),
            (_, FloatKind::Half) => write!(out, "0xH{bits:04X}"),
            (_, FloatKind::BFloat) => write!(out, "0xR{bits:04X}"),
            (_, FloatKind::X86Fp80) => write!(out, "0xK{bits:020X}"),
            (_, FloatKind::Fp128) => write!(out, "0xL{:032X}", bits.rotate_left(64)),
            (_, FloatKind::PpcFp128) => write!(out, "0xM{:032X}", bits.rotate_left(64)),
        };
    }

    fn aggregate(&mut self, ty: Type, members: impl Iterator<Item = Const>) {
        let (open, close) = match self.cx.kind(ty) {
            TypeKind::Struct(data) => struct_brackets(data),
            TypeKind::Vector { .. } => ("<", ">"),
            _ => ("[", "]"),
        };
        self.put(open).list(members, Self::typed_constant).put(close);
    }

    fn splat(&mut self, ty: Type, element: Const) {
        match *self.cx.kind(ty) {
            TypeKind::Vector { len, scalable: false, .. } if self.module.spelling.spelt_out_splats => {
                self.aggregate(ty, std::iter::repeat_n(element, len as usize));
            }
            _ => _ = self.put("splat (").list([element], Self::typed_constant).put(")"),
        }
    }

    pub(super) fn global_name(&mut self, global: Global) {
        let module = self.module;
        if module.globals[global].name != Symbol::EMPTY {
            self.name("@", module.globals[global].name);
            return;
        }
        if self.global_numbers.is_empty() {
            let unnamed = module.order.iter().copied().filter(|&other| module.globals[other].name == Symbol::EMPTY);
            self.global_numbers = unnamed.zip(0..).collect();
        }
        let number = self.global_numbers.get(&global).copied().unwrap_or(usize::MAX);
        self.put("@").number(number);
    }

    /// The flags, each after a space.
    pub(super) fn flags(&mut self, flags: Flags) -> &mut Self {
        flags.keywords().for_each(|keyword| _ = self.put(" ").put(keyword));
        self
    }

    /// The keyword of an operation, with its flags and predicate.
    pub(super) fn operation(&mut self, op: Op, flags: Flags) -> &mut Self {
        self.put(op.name()).flags(flags);
        match op {
            Op::ICmp(predicate) => self.put(" ").put(predicate.name()),
            Op::FCmp(predicate) => self.put(" ").put(predicate.name()),
            _ => self,
        }
    }

    fn expression(&mut self, op: Op, flags: Flags, range: Option<Symbol>, operands: &[Const], ty: Type) {
        self.operation(op, flags);
        if let Some(range) = range {
            self.put(" ").symbol(range);
        }
        self.put(" (");
        if let Op::GetElementPtr { source } = op {
            self.accessed_type(source);
        }
        let (typed, indices) = operands.split_at(first_index(op).min(operands.len()));
        self.list(typed.iter().copied(), Self::typed_constant);
        indices.iter().for_each(|&index| self.put(", ").constant(index));
        if let Op::Cast(_) = op {
            self.put(" to ").ty(ty);
        }
        self.put(")");
    }

    /// The type that a `load` or `getelementptr` states before its pointer.
    pub(super) fn accessed_type(&mut self, ty: Type) {
        if !self.module.spelling.implicit_types {
            self.ty(ty).put(", ");
        }
    }

    fn block_address(&mut self, function: Global, block: Symbol) {
        let names = self.block_names.entry(function).or_insert_with(|| {
            let Some(body) = &self.module.bodies[function] else { return Default::default() };
            let names = LocalNames::new(self.cx, body);
            body.order.iter().rev().map(|&block| (body[block].name, names.blocks[block])).collect()
        });
        let name = names.get(&block).copied().unwrap_or_default();
        self.put("blockaddress(").global_name(function);
        self.put(", ").local(name);
        self.put(")");
    }

    fn wrapped(&mut self, keyword: Symbol, operands: &[Const]) {
        let inner = operands.first().map(|&first| self.cx.constant(first));
        match (self.cx.text(keyword), inner.map(|data| (&data.kind, data.ty))) {
            ("ptrauth", _) => _ = self.put("ptrauth (").list(operands.iter().copied(), Self::typed_constant).put(")"),
            (text, Some((ConstKind::Expr { op, flags, operands }, ty))) if text.starts_with("inrange(") => {
                self.expression(*op, *flags, Some(keyword), operands, ty);
            }
            (text, _) => _ = self.put(text).put(" ").list(operands.iter().copied(), Self::constant),
        }
    }

    fn inline_asm(&mut self, asm: &InlineAsm) {
        self.put("asm ").put_if(asm.side_effects, "sideeffect ");
        self.symbol(asm.keywords).put_if(asm.keywords != Symbol::EMPTY, " ");
        self.string(asm.text).put(", ").string(asm.constraints);
    }
}

/// The position of the first operand that is written with no type.
pub(super) fn first_index(op: Op) -> usize {
    match op {
        Op::ExtractValue => 1,
        Op::InsertValue => 2,
        _ => usize::MAX,
    }
}
