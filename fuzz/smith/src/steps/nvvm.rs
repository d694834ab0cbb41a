//! NVVM's arithmetic intrinsics and inline PTX. The generator does not follow their results.

use warpsmith_ir::{ConstKind, InlineAsm, Op, SignatureData, TailCall, Type, Value};

use crate::build::{Smith, Val};
use crate::number::Ty;
use crate::number::float::decode;

/// Each name and its types, with the result first: `s`, `i` and `l` are integers of 16, 32 and 64 bits, and `f` and `d`
/// floats. A `*` stands for each rounding mode.
const INTRINSICS: &[(&str, &str)] = &[
    ("prmt", "iiii"),
    ("mulhi.i", "iii"),
    ("mulhi.ui", "iii"),
    ("mulhi.ll", "lll"),
    ("mulhi.ull", "lll"),
    ("mul24.i", "iii"),
    ("mul24.ui", "iii"),
    ("sad.i", "iiii"),
    ("sad.ui", "iiii"),
    ("saturate.f", "ff"),
    ("add.*.f", "fff"),
    ("add.*.d", "ddd"),
    ("mul.*.f", "fff"),
    ("mul.*.d", "ddd"),
    ("div.*.f", "fff"),
    ("div.*.d", "ddd"),
    ("fma.*.f", "ffff"),
    ("fma.*.d", "dddd"),
    ("rcp.*.f", "ff"),
    ("sqrt.*.f", "ff"),
    ("sqrt.*.d", "dd"),
    ("d2f.*", "fd"),
    ("f2i.*", "if"),
    ("f2ui.*", "if"),
    ("d2i.*", "id"),
    ("f2ll.*", "lf"),
    ("d2ull.*", "ld"),
    ("i2f.*", "fi"),
    ("ui2f.*", "fi"),
    ("ll2d.*", "dl"),
    ("ull2f.*", "fl"),
];

const ROUNDINGS: [&str; 4] = ["rn", "rz", "rm", "rp"];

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

/// Every intrinsic of the table, without `llvm.nvvm.`.
pub(super) fn names() -> impl Iterator<Item = String> {
    INTRINSICS.iter().flat_map(|(name, _)| ROUNDINGS.map(|rounding| name.replace('*', rounding)))
}

fn type_of(letter: u8) -> Ty {
    match letter {
        b's' => Ty::int(16),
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
            (ty, _) if letter == b'n' => self.constant_with(ty, &|draw| draw.below(40) as u128),
            // What a NaN converts to differs between descriptions of these.
            (ty, Some(kind)) if !result.is_float() => self.operand_where(ty, &|_, bits| !decode(kind, bits).is_nan()),
            (ty, _) if index > 1 && !letters.contains('n') => self.operand_or_constant(ty),
            (ty, _) => self.operand(ty),
        };
        (result, letters.bytes().enumerate().skip(1).map(operand).map(|val| val.value).collect())
    }

    pub(super) fn nvvm_intrinsic(&mut self) {
        let (name, letters) = self.draw.pick(INTRINSICS);
        let name = format!("nvvm.{}", name.replace('*', self.draw.pick(&ROUNDINGS)));
        let (ty, arguments) = self.lettered_operands(letters);
        let result = self.ty(ty);
        let value = self.intrinsic(&name, result, &arguments);
        self.keep(Val::unknown(value, ty));
    }

    pub(super) fn inline_ptx(&mut self) {
        let (text, constraints, letters) = self.draw.pick(INLINE_PTX);
        let (ty, mut operands) = self.lettered_operands(letters);
        let (params, result): (Vec<Type>, _) = (operands.iter().map(|&it| self.type_of(it)).collect(), self.ty(ty));
        let cx = &mut self.module.cx;
        let (text, constraints, side_effects) = (cx.symbol(text), cx.symbol(constraints), self.draw.coin());
        let asm = InlineAsm { text, constraints, side_effects, ..InlineAsm::default() };
        operands.insert(0, cx.intern_const(Type::PTR, ConstKind::InlineAsm(asm)).into());
        let signature = SignatureData::new(cx.function_type(result, &params, false));
        let op = Op::Call { signature: cx.intern_signature(signature), tail: TailCall::None };
        let value = self.emit(op, result, &operands);
        self.keep(Val::unknown(value, ty));
    }
}
