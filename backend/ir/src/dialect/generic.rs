//! LLVM's target-independent intrinsics, for a release from before each came.

use num_bigint::BigUint;

use super::rewriter::{Outcome, Rewriter, mangle};
use crate::BinaryOp::{self, *};
use crate::verify::stem;
use crate::{CastOp, FloatKind, FloatPredicate, InstData, IntPredicate, Type, Value};

/// The release that brought in the intrinsic with this stem, or its present form.
fn release_of(stem: &str) -> Option<u32> {
    Some(match stem {
        "sadd.sat" | "ssub.sat" | "uadd.sat" | "usub.sat" | "minimum" | "maximum" => 8,
        "lround" | "llround" | "lrint" | "llrint" => 9,
        "ptrmask" | "expect.with.probability" => 11,
        "roundeven" | "assume" | "memcpy.inline" => 11,
        "smin" | "smax" | "umin" | "umax" | "abs" | "sshl.sat" | "ushl.sat" | "fptosi.sat" | "fptoui.sat" => 12,
        "experimental.noalias.scope.decl" => 12,
        "is.fpclass" | "memset.inline" => 15,
        "threadlocal.address" => 16,
        "stacksave" | "stackrestore" => 18,
        "scmp" | "ucmp" | "va_start" | "va_end" | "va_copy" => 19,
        "minimumnum" | "maximumnum" | "fake.use" => 20,
        "lifetime.start" | "lifetime.end" | "masked.load" | "masked.store" | "masked.gather" | "masked.scatter" => 22,
        "vector.reduce.fminimum" | "vector.reduce.fmaximum" => 17,
        _ if stem.starts_with("vector.reduce.") => 12,
        _ => return None,
    })
}

impl Rewriter<'_> {
    pub(super) fn generic_intrinsic(&mut self, name: &str, data: &InstData, arguments: &[Value]) -> Option<Outcome> {
        let stem = stem(name);
        release_of(stem).filter(|&release| self.dialect.predates(release))?;
        match (stem, arguments) {
            ("assume", _) if arguments.len() + 1 == data.operands.len() => None,
            ("assume" | "experimental.noalias.scope.decl" | "fake.use", _) => Some(Outcome::Removed),
            ("lifetime.start" | "lifetime.end", &[pointer]) => {
                let whole = self.int(Type::I64, -1);
                let name = format!("{stem}.{}", mangle(&self.module.cx, self.type_of(pointer)));
                self.set_aside(&name, data);
                Some(self.intrinsic(&name, Type::VOID, &[whole, pointer]).into())
            }
            ("masked.load" | "masked.gather", [_, _, _]) => self.with_alignment(name, data, arguments, 0),
            ("masked.store" | "masked.scatter", [_, _, _]) => self.with_alignment(name, data, arguments, 1),
            ("va_start" | "va_end" | "va_copy" | "stacksave" | "stackrestore", _) if stem != name => {
                Some(self.intrinsic(stem, data.ty, arguments).into())
            }
            ("memcpy.inline" | "memset.inline", _) => {
                Some(self.intrinsic(&name.replacen(".inline", "", 1), data.ty, arguments).into())
            }
            _ => self.computed(stem, data.ty, arguments).map(Outcome::from),
        }
    }

    /// The alignment of a masked access was the argument after its pointer, and not an attribute.
    fn with_alignment(&mut self, name: &str, call: &InstData, arguments: &[Value], pointer: usize) -> Option<Outcome> {
        let cx = &self.module.cx;
        let align = cx.attribute_align(cx.signature(call.op.signature()?).param(pointer), "align");
        let mut arguments = arguments.to_vec();
        arguments.insert(pointer + 1, self.int(Type::I32, align.map_or(1, |align| align.bytes().into())));
        self.set_aside(name, call);
        Some(self.intrinsic(name, call.ty, &arguments).into())
    }

    /// An intrinsic that only computes, in terms of older ones.
    pub(super) fn computed(&mut self, stem: &str, ty: Type, arguments: &[Value]) -> Option<Value> {
        Some(match (stem, arguments) {
            ("smin", &[a, b]) => self.pick(IntPredicate::Slt, a, b),
            ("smax", &[a, b]) => self.pick(IntPredicate::Sgt, a, b),
            ("umin", &[a, b]) => self.pick(IntPredicate::Ult, a, b),
            ("umax", &[a, b]) => self.pick(IntPredicate::Ugt, a, b),
            ("abs", &[value, _]) => {
                let zero = self.int(ty, 0);
                let negated = self.binary(Sub, zero, value);
                self.pick(IntPredicate::Sgt, value, negated)
            }
            ("uadd.sat", &[a, b]) => {
                let room = self.binary_int(Xor, a, -1);
                let step = self.pick(IntPredicate::Ult, b, room);
                self.binary(Add, a, step)
            }
            ("usub.sat", &[a, b]) => {
                let step = self.pick(IntPredicate::Ult, a, b);
                self.binary(Sub, a, step)
            }
            ("sadd.sat", &[a, b]) => self.signed_saturating(Add, a, b),
            ("ssub.sat", &[a, b]) => self.signed_saturating(Sub, a, b),
            ("sshl.sat", &[a, b]) => self.saturating_shift(AShr, a, b),
            ("ushl.sat", &[a, b]) => self.saturating_shift(LShr, a, b),
            ("scmp", &[a, b]) => self.three_way(IntPredicate::Slt, a, b, ty),
            ("ucmp", &[a, b]) => self.three_way(IntPredicate::Ult, a, b, ty),
            ("minimum", &[a, b]) => self.float_extreme(FloatPredicate::Olt, a, b, false),
            ("maximum", &[a, b]) => self.float_extreme(FloatPredicate::Ogt, a, b, false),
            ("minimumnum", &[a, b]) => self.float_extreme(FloatPredicate::Olt, a, b, true),
            ("maximumnum", &[a, b]) => self.float_extreme(FloatPredicate::Ogt, a, b, true),
            ("roundeven", [_]) => self.overloaded("rint", arguments),
            ("lround" | "llround" | "lrint" | "llrint", [_]) => {
                let rounded =
                    if stem.ends_with("round") { self.round(arguments[0]) } else { self.overloaded("rint", arguments) };
                self.saturating_conversion(rounded, ty, true)?
            }
            ("fptosi.sat", &[value]) => self.saturating_conversion(value, ty, true)?,
            ("fptoui.sat", &[value]) => self.saturating_conversion(value, ty, false)?,
            ("is.fpclass", &[value, mask]) => self.is_in_classes(value, self.module.cx.as_uint(mask)?)?,
            ("threadlocal.address" | "expect.with.probability", &[value, ..]) => value,
            ("ptrmask", &[pointer, mask]) => {
                let mask_type = self.type_of(mask);
                let address = self.build().cast(CastOp::PtrToInt, pointer, mask_type);
                let masked = self.binary(And, address, mask);
                let distance = self.binary(Sub, masked, address);
                self.build().offset(pointer, distance)
            }
            _ => self.reduction(stem.strip_prefix("vector.reduce.")?, ty, arguments)?,
        })
    }

    /// Rounds a half away from zero. libNVVM's own `llvm.round` takes it to even.
    pub(super) fn round(&mut self, value: Value) -> Value {
        let whole = self.overloaded("trunc", &[value]);
        let fraction = self.binary(FSub, value, whole);
        let doubled = self.binary(FAdd, fraction, fraction);
        let carry = self.overloaded("trunc", &[doubled]);
        let rounded = self.binary(FAdd, whole, carry);
        self.float_case(FloatPredicate::Oeq, value, whole, value, rounded)
    }

    /// `a` where it stands in `predicate` to `b`, else `b`.
    fn pick(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        let holds = self.build().icmp(predicate, a, b);
        self.select(holds, a, b)
    }

    /// The signed limit on the side of zero where `value` lies.
    fn signed_limit(&mut self, value: Value) -> Value {
        let ty = self.type_of(value);
        let (sign, least) = (self.binary_int(AShr, value, i128::from(self.width(ty)) - 1), self.sign_bit(ty));
        let flipped = self.binary(Xor, sign, least);
        self.binary_int(Xor, flipped, -1)
    }

    fn signed_saturating(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let wrapped = self.binary(op, a, b);
        let fell = self.build().icmp(IntPredicate::Slt, wrapped, a);
        let should_fall = self.compare_int(if op == Add { IntPredicate::Slt } else { IntPredicate::Sgt }, b, 0);
        let (overflows, limit) = (self.binary(Xor, fell, should_fall), self.signed_limit(a));
        self.select(overflows, limit, wrapped)
    }

    fn saturating_shift(&mut self, undo: BinaryOp, value: Value, amount: Value) -> Value {
        let shifted = self.binary(Shl, value, amount);
        let back = self.binary(undo, shifted, amount);
        let fits = self.build().icmp(IntPredicate::Eq, back, value);
        let limit = if undo == AShr { self.signed_limit(value) } else { self.int(self.type_of(value), -1) };
        self.select(fits, shifted, limit)
    }

    fn three_way(&mut self, less: IntPredicate, a: Value, b: Value, ty: Type) -> Value {
        let [below, above] = [(a, b), (b, a)].map(|(left, right)| {
            let holds = self.build().icmp(less, left, right);
            self.build().cast(CastOp::ZExt, holds, ty)
        });
        self.binary(Sub, above, below)
    }

    /// The least or greatest, with -0 below +0. A NaN wins, unless `prefers_numbers`.
    fn float_extreme(&mut self, wins: FloatPredicate, a: Value, b: Value, prefers_numbers: bool) -> Value {
        let (ty, a_bits, b_bits) = (self.type_of(a), self.bits_of(a), self.bits_of(b));
        let merged = self.binary(if wins == FloatPredicate::Olt { Or } else { And }, a_bits, b_bits);
        let tie = self.build().cast(CastOp::BitCast, merged, ty);
        let nan = self.binary(FAdd, a, b);
        let mut cases = vec![(wins, a, b, a), (FloatPredicate::Oeq, a, b, tie)];
        if prefers_numbers {
            let other = self.float_case(FloatPredicate::Uno, a, a, nan, a);
            cases.push((FloatPredicate::Uno, b, b, other));
        } else {
            cases.push((FloatPredicate::Uno, a, b, nan));
        }
        cases.into_iter().fold(b, |otherwise, (predicate, left, right, value)| {
            self.float_case(predicate, left, right, value, otherwise)
        })
    }

    fn float_case(
        &mut self,
        predicate: FloatPredicate,
        left: Value,
        right: Value,
        value: Value,
        otherwise: Value,
    ) -> Value {
        let holds = self.build().fcmp(predicate, left, right);
        self.select(holds, value, otherwise)
    }

    /// The widths of the exponent and the fraction.
    fn layout(&self, ty: Type) -> Option<(u32, u32)> {
        match self.module.cx.float_kind(self.module.cx.scalar_type(ty))? {
            FloatKind::Half => Some((5, 10)),
            FloatKind::BFloat => Some((8, 7)),
            FloatKind::Float => Some((8, 23)),
            FloatKind::Double => Some((11, 52)),
            FloatKind::Fp128 => Some((15, 112)),
            FloatKind::X86Fp80 | FloatKind::PpcFp128 => None,
        }
    }

    fn saturating_conversion(&mut self, value: Value, ty: Type, is_signed: bool) -> Option<Value> {
        let from = self.type_of(value);
        let ((exponent, fraction), magnitude) = (self.layout(from)?, self.width(ty) - u32::from(is_signed));
        // The bits of 2^magnitude, or of infinity where that is too large.
        let power = (u128::from(magnitude) + (1 << (exponent - 1)) - 1).min((1 << exponent) - 1) << fraction;
        let cx = &mut self.module.cx;
        let (above, most) = (cx.float(from, power), cx.big_int(ty, &((BigUint::from(1u8) << magnitude) - 1u8)));
        let below = cx.float(from, if is_signed { power | 1 << (exponent + fraction) } else { 0 });
        let zero = self.int(ty, 0);
        let (least, cast) = if is_signed { (self.sign_bit(ty), CastOp::FpToSi) } else { (zero, CastOp::FpToUi) };
        let cases = [
            (FloatPredicate::Oge, above.into(), most.into()),
            (FloatPredicate::Ole, below.into(), least),
            (FloatPredicate::Uno, value, zero),
        ];
        let plain = self.build().cast(cast, value, ty);
        Some(cases.into_iter().fold(plain, |otherwise, (predicate, bound, result)| {
            self.float_case(predicate, value, bound, result, otherwise)
        }))
    }

    /// Each class is one range of the bits, taken without the sign for a NaN.
    fn is_in_classes(&mut self, value: Value, mask: u128) -> Option<Value> {
        let (exponent, fraction) = self.layout(self.type_of(value))?;
        let (normal, sign) = (1u128 << fraction, 1u128 << (exponent + fraction));
        let (infinity, quiet) = (sign - normal, sign - normal / 2);
        let bits = self.bits_of(value);
        let magnitude = self.binary_int(And, bits, (sign - 1).cast_signed());
        let positive = [(0, 1), (1, normal - 1), (normal, infinity - normal), (infinity, 1)];
        let nans =
            [(infinity + 1, normal / 2 - 1), (quiet, normal / 2)].map(|(start, count)| (magnitude, start, count));
        let negatives = positive.iter().rev().map(|&(start, count)| (bits, start | sign, count));
        let classes = nans.into_iter().chain(negatives).chain(positive.map(|(start, count)| (bits, start, count)));
        let ty = self.shaped(value, Type::I1);
        let none = self.int(ty, 0);
        Some(classes.enumerate().filter(|(bit, _)| mask >> bit & 1 == 1).fold(
            none,
            |found, (_, (bits, start, count))| {
                let offset = self.binary_int(Sub, bits, start.cast_signed());
                let inside = self.compare_int(IntPredicate::Ult, offset, count.cast_signed());
                self.binary(Or, found, inside)
            },
        ))
    }

    fn reduction(&mut self, operation: &str, ty: Type, arguments: &[Value]) -> Option<Value> {
        let (&vector, start) = arguments.split_last()?;
        let (_, len) = self.module.cx.as_vector(self.type_of(vector))?;
        let elements: Vec<Value> =
            start.iter().copied().chain((0..len).map(|index| self.build().extract(vector, index))).collect();
        elements[1..].iter().try_fold(elements[0], |sum, &element| match (BinaryOp::from_name(operation), operation) {
            (Some(op), _) => Some(self.binary(op, sum, element)),
            (_, "fmin") => Some(self.overloaded("minnum", &[sum, element])),
            (_, "fmax") => Some(self.overloaded("maxnum", &[sum, element])),
            _ => self.computed(operation.trim_start_matches('f'), ty, &[sum, element]),
        })
    }
}
