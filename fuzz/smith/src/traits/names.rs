//! How traits spell operations and types.

use warpsmith_ir::{ConstKind, Context, FloatKind, InstData, Module, Op, Type, TypeKind};

use super::Walk;

/// The class of a scalar or aggregate type, or of a vector's element.
pub(super) fn class(cx: &Context, ty: Type) -> &'static str {
    match *cx.kind(cx.scalar_type(ty)) {
        TypeKind::Int(1) => "i1",
        TypeKind::Int(8) => "i8",
        TypeKind::Int(16) => "i16",
        TypeKind::Int(32) => "i32",
        TypeKind::Int(64) => "i64",
        TypeKind::Int(..64) => "odd",
        TypeKind::Int(_) => "wide",
        TypeKind::Float(FloatKind::Half) => "half",
        TypeKind::Float(FloatKind::BFloat) => "bfloat",
        TypeKind::Float(FloatKind::Float) => "float",
        TypeKind::Float(FloatKind::Double) => "double",
        TypeKind::Float(_) => "fp128",
        TypeKind::Pointer { .. } => "ptr",
        TypeKind::Struct(_) => "struct",
        TypeKind::Array { .. } => "array",
        _ => "void",
    }
}

/// Whether PTX has the class as it is, so that a failure is seldom about it.
fn is_native(class: &str) -> bool {
    matches!(class, "i8" | "i16" | "i32" | "i64" | "float" | "double" | "ptr" | "void")
}

/// Whether `ty` is a scalar that PTX has.
pub(super) fn is_plain(cx: &Context, ty: Type) -> bool {
    cx.as_vector(ty).is_none() && is_native(class(cx, ty))
}

/// The opcode, or for a call of an intrinsic its name without the types.
pub(super) fn operation<'a>(module: &'a Module, inst: &InstData) -> &'a str {
    let Op::Call { .. } = inst.op else { return inst.op.name() };
    match module.cx.const_kind(inst.operands[0]) {
        Some(ConstKind::InlineAsm(_)) => "asm",
        Some(&ConstKind::Global(callee)) if module.name(callee).starts_with("llvm.") => {
            without_types(module.name(callee))
        }
        _ => "call",
    }
}

fn without_types(mut name: &str) -> &str {
    while let Some((stem, _)) = name.rsplit_once('.').filter(|(_, last)| is_type_suffix(last)) {
        name = stem;
    }
    name
}

fn is_type_suffix(word: &str) -> bool {
    let digits = word.trim_start_matches(|letter: char| letter.is_ascii_lowercase());
    let is_type = matches!(&word[..word.len() - digits.len()], "i" | "f" | "bf" | "p" | "v");
    is_type && digits.starts_with(|digit: char| digit.is_ascii_digit())
}

/// Types nest no deeper than this in anything that the generator makes.
pub(super) const MOST_DEPTH: usize = 6;

impl Walk<'_> {
    /// The traits of `subject` with this type. `side` tells the two types of a conversion apart.
    pub(super) fn typed(&mut self, subject: &str, side: &str, ty: Type, depth: usize) {
        let cx = &self.module.cx;
        let class = class(cx, ty);
        if class == "void" {
            return;
        }
        self.emit(!is_native(class), &[subject, ":", side, class]);
        self.emit(false, &["type:", class]);
        let is_odd_wide = cx.int_bits(cx.scalar_type(ty)).is_some_and(|bits| bits > 64 && bits != 128);
        if is_odd_wide {
            self.emit(true, &[subject, ":", side, "odd-wide"]);
        }
        if let Some((_, len)) = cx.as_vector(ty) {
            let class = if is_odd_wide { "odd-wide" } else { class };
            let mut buffer = itoa::Buffer::new();
            let lanes = buffer.format(len);
            self.emit(false, &["type:vector"]);
            self.emit(true, &[subject, ":vector"]);
            self.emit(!len.is_power_of_two() || len == 1, &[subject, ":v", lanes]);
            self.emit(false, &[subject, ":", side, "v", lanes, class]);
            self.emit(matches!(class, "i1" | "i8" | "odd" | "odd-wide"), &[subject, ":", side, "vector.", class]);
        }
        let members = match cx.kind(ty) {
            TypeKind::Struct(data) => {
                if data.packed {
                    self.emit(true, &[subject, ":packed"]);
                }
                &data.fields[..]
            }
            TypeKind::Array { element, .. } => std::slice::from_ref(element),
            _ => return,
        };
        if cx.member_count(ty) == 0 {
            self.emit(true, &[subject, ":empty"]);
        }
        for &member in members.iter().filter(|_| depth < MOST_DEPTH) {
            self.typed(subject, side, member, depth + 1);
        }
    }
}
