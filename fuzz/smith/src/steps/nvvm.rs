//! NVVM's arithmetic intrinsics and inline PTX. The generator does not follow their results.

use warpsmith_ir::{AttributeValue, ConstKind, InlineAsm, Op, SignatureData, TailCall, Type, Value};

use crate::build::{Smith, Val};
use crate::number::Ty;
use crate::number::float::decode;

/// Each name and its types, with the result first: `s`, `i` and `l` are integers of 16, 32 and 64 bits, and `f` and `d`
/// floats. `{round}` stands for each of the [`ROUNDINGS`], and `{ftz}` for `.ftz` or nothing. All are in LLVM 7.
const EXACT: &[(&str, &str)] = &[
    ("prmt", "iiii"),
    ("mulhi.i", "iii"),
    ("mulhi.ui", "iii"),
    ("mulhi.ll", "lll"),
    ("mulhi.ull", "lll"),
    ("mul24.i", "iii"),
    ("mul24.ui", "iii"),
    ("sad.i", "iiii"),
    ("sad.ui", "iiii"),
    ("saturate{ftz}.f", "ff"),
    ("saturate.d", "dd"),
    ("d2i.lo", "id"),
    ("d2i.hi", "id"),
    ("f2h.rn{ftz}", "sf"),
    ("d2f{round}{ftz}", "fd"),
    ("add{round}{ftz}.f", "fff"),
    ("add{round}.d", "ddd"),
    ("mul{round}{ftz}.f", "fff"),
    ("mul{round}.d", "ddd"),
    ("div{round}{ftz}.f", "fff"),
    ("div{round}.d", "ddd"),
    ("fma{round}{ftz}.f", "ffff"),
    ("fma{round}.d", "dddd"),
    ("rcp{round}{ftz}.f", "ff"),
    ("rcp{round}.d", "dd"),
    ("sqrt{round}{ftz}.f", "ff"),
    ("sqrt{round}.d", "dd"),
    ("floor{ftz}.f", "ff"),
    ("ceil{ftz}.f", "ff"),
    ("f2i{round}{ftz}", "if"),
    ("d2i{round}", "id"),
    ("i2f{round}", "fi"),
    ("f2ui{round}{ftz}", "if"),
    ("d2ui{round}", "id"),
    ("ui2f{round}", "fi"),
    ("f2ll{round}{ftz}", "lf"),
    ("d2ll{round}", "ld"),
    ("ll2f{round}", "fl"),
    ("ll2d{round}", "dl"),
    ("f2ull{round}{ftz}", "lf"),
    ("d2ull{round}", "ld"),
    ("ull2f{round}", "fl"),
    ("ull2d{round}", "dl"),
];

/// Those that allow several results.
const APPROXIMATE: &[(&str, &str)] = &[
    ("div.approx{ftz}.f", "fff"),
    ("sqrt.approx{ftz}.f", "ff"),
    ("rsqrt.approx{ftz}.f", "ff"),
    ("sin.approx{ftz}.f", "ff"),
    ("cos.approx{ftz}.f", "ff"),
    ("lg2.approx{ftz}.f", "ff"),
    ("ex2.approx{ftz}.f", "ff"),
    ("rsqrt.approx.d", "dd"),
    ("rcp.approx.ftz.d", "dd"),
];

const ROUNDINGS: [&str; 4] = [".rn", ".rz", ".rm", ".rp"];
const FLUSHES: [&str; 2] = ["", ".ftz"];

/// Text, constraints and types, as above. `n` is a small constant.
const INLINE_PTX: &[(&str, &str, &str)] = &[
    ("mad.lo.s32 $0, $1, $2, $3;", "=r,r,r,r", "iiii"),
    ("shl.b32 $0, $1, $2;", "=r,r,n", "iin"),
    ("sub.s64 $0, $1, $2;", "=l,l,l", "lll"),
    ("min.s16 $0, $1, $2;", "=h,h,h", "sss"),
    ("sub.u32 $0, $0, $2;", "=r,0,r", "iii"),
    ("cvt.rn.f32.s32 $0, $1;", "=f,r", "fi"),
    ("mov.b64 $0, {$1, $2};", "=l,r,r", "lii"),
    ("{ .reg .pred p; setp.lt.s32 p, $1, $2; selp.b64 $0, $3, 7, p; }", "=l,r,r,l", "liil"),
];

/// A shift by a constant goes a little past the width, where PTX clamps it.
const MOST_CONSTANT: u32 = 39;

/// The names, without `llvm.`, that a row stands for with this flush: one for each rounding that it has.
fn spellings(pattern: &str, flush: &str) -> Vec<String> {
    let mut names =
        ROUNDINGS.map(|it| format!("nvvm.{}", pattern.replace("{round}", it).replace("{ftz}", flush))).to_vec();
    names.dedup();
    names
}

/// Every intrinsic of the tables, without `llvm.`.
pub(super) fn names() -> impl Iterator<Item = String> {
    EXACT.iter().chain(APPROXIMATE).flat_map(|(pattern, _)| FLUSHES.iter().flat_map(|flush| spellings(pattern, flush)))
}

fn type_of(letter: u8) -> Ty {
    match letter {
        b's' => Ty::I16,
        b'l' => Ty::I64,
        b'f' => Ty::F32,
        b'd' => Ty::F64,
        _ => Ty::I32,
    }
}

impl Smith<'_> {
    /// The result's type, and an operand for each of the other letters.
    fn lettered_operands(&mut self, letters: &str) -> (Ty, Vec<Value>) {
        let result = type_of(letters.as_bytes()[0]);
        let operand = |(index, letter): (usize, u8)| match (type_of(letter), type_of(letter).float_kind()) {
            (ty, _) if letter == b'n' => self.constant_with(ty, &|draw| draw.between(0, MOST_CONSTANT).into()),
            // What a NaN converts to differs between descriptions of these.
            (ty, Some(kind)) if !result.is_float() => self.operand_where(ty, &|_, bits| !decode(kind, bits).is_nan()),
            (ty, _) if index > 1 && !letters.contains('n') => self.operand_or_constant(ty),
            (ty, _) => self.operand(ty),
        };
        (result, letters.bytes().enumerate().skip(1).map(operand).map(|val| val.value).collect())
    }

    /// An intrinsic in each of its roundings, on the same operands.
    pub(super) fn nvvm_intrinsic(&mut self) {
        let ((pattern, letters), flush) = (self.draw.pick(EXACT), self.draw.pick(&FLUSHES));
        let (ty, arguments) = self.lettered_operands(letters);
        for name in spellings(pattern, flush) {
            let result = self.ty(ty);
            let value = self.intrinsic(&name, result, &arguments);
            self.keep(Val::unknown(value, ty));
        }
    }

    pub(super) fn approximation(&mut self) {
        let ((pattern, letters), flush) = (self.draw.pick(APPROXIMATE), self.draw.pick(&FLUSHES));
        let ty = type_of(letters.as_bytes()[0]);
        let arguments: Vec<Value> = (1..letters.len()).map(|_| self.ordinary_operand(ty).value).collect();
        let result = self.ty(ty);
        let value = self.intrinsic(&spellings(pattern, flush)[0], result, &arguments);
        self.keep(Val::loose(value, ty));
    }

    pub(super) fn inline_ptx(&mut self) {
        let (text, constraints, letters) = self.draw.pick(INLINE_PTX);
        let (ty, operands) = self.lettered_operands(letters);
        let value = self.assembly(text, constraints, ty, operands);
        self.keep(Val::unknown(value, ty));
    }

    /// A call of inline PTX that has no effect, and at times says so.
    pub(super) fn assembly(&mut self, text: &str, constraints: &str, ty: Ty, mut operands: Vec<Value>) -> Value {
        let (params, result): (Vec<Type>, _) = (operands.iter().map(|&it| self.type_of(it)).collect(), self.ty(ty));
        let cx = &mut self.module.cx;
        let (text, constraints, side_effects) = (cx.symbol(text), cx.symbol(constraints), self.draw.coin());
        let asm = InlineAsm { text, constraints, side_effects, ..InlineAsm::default() };
        operands.insert(0, cx.intern_const(Type::PTR, ConstKind::InlineAsm(asm)).into());
        let mut signature = SignatureData::new(cx.function_type(result, &params, false));
        if !side_effects {
            signature.function = cx.with_attribute(signature.function, "readnone", AttributeValue::None);
        }
        let op = Op::Call { signature: cx.intern_signature(signature), tail: TailCall::None };
        self.emit(op, result, &operands)
    }
}
