//! Patterns that compilers match and replace, written in postfix.
//!
//! | Word | Stands for |
//! | --- | --- |
//! | `x y z` | operands; the same one each time |
//! | `_` | a left operand for which the flags of its operation hold |
//! | `b e` | conditions |
//! | `n` | a variable shift amount from 1; `a` is one that may be too large |
//! | `d` | a variable divisor; `D` is a constant one |
//! | `k j` | constant shift amounts; `w` is the width and `h` half of it |
//! | `low high field pow` | the lowest `j` bits; the bits from `k` up; `j` bits from `k`; bit `k` |
//! | `c min max` | any constant, and the signed limits |
//! | `zext sext trunc` | to the next of three types: narrow, the idiom's own, and twice as wide |
//! | `%` | the number before it, modulo the width |
//! | `p\|q` | one of these words: the same one each time, except for extensions |
//!
//! Some patterns are near misses on purpose. Each has a defined result, though a part that it drops may be poison.

use warpsmith_ir::{BinaryOp, CastOp, FloatPredicate, IntPredicate};

use super::{bits, float, integer};
use crate::build::{Smith, Val};
use crate::number::float::encode;
use crate::number::int::{mask, sign_bit};
use crate::number::{Ty, sample};

const INT_IDIOMS: &[&str] = &[
    // Bit fields.
    "x k lshr|ashr low and",
    "x h|1|3 lshr|ashr 7|15|127 and",
    "x n lshr|ashr low and",
    "x field|high|low|c and k|j lshr|ashr|shl",
    "_ k shl j|k lshr|ashr",
    "_ k lshr|ashr j|k shl",
    "x n shl n lshr|ashr",
    "x 1 n shl 1 sub and",
    "x field -1 xor and y k shl field and or",
    "x field and y field -1 xor and or|xor|add",
    "x y xor z and y xor",
    "x 8|16|24 % lshr|ashr 255 and y 255 and 8|16 % shl or",
    "x trunc zext|sext y add|mul|and",
    "x k lshr|ashr trunc sext|zext",
    "x zext w shl y zext or",
    "x zext w shl y zext or k lshr|shl trunc",
    "x pow and 0 eq|ne y z select",
    // Rotations, and shifts that guard themselves.
    "x n shl x|y w n sub lshr or|add|xor",
    "x k shl x|y w-k lshr or|add",
    "x y w-1 and shl x 0 y sub w-1 and lshr or",
    "x a w-1 and shl|lshr|ashr",
    "a w|w-1|h ult x a shl|lshr|ashr 0|-1 select",
    "a w-1|w uge 0 x a shl|lshr select",
    "x a w-1 umin shl|lshr|ashr",
    "a w ult x zext|sext a zext shl|lshr trunc y select",
    // Products.
    "x sext|zext y sext|zext mul",
    "x sext y zext mul",
    "x sext|zext y sext|zext mul w|w-1|k lshr|ashr trunc",
    "x sext y sext mul w lshr|ashr trunc",
    "x zext y zext mul w lshr trunc",
    "x sext|zext c|pow|min|max mul",
    "x sext|zext k|w-1|w shl",
    "_ k|w-1 shl sext|zext",
    "_ c|pow|y mul sext|zext",
    "_ c|y add|sub|or sext|zext",
    "x sext|zext y sext|zext mul z sext|zext add|sub",
    "x trunc sext|zext y trunc sext|zext mul",
    "x y mul z|c add|sub",
    "x 1 add y mul",
    "b 1 x select y mul",
    "_ k shl y add|sub",
    "x trunc sext y trunc sext mul",
    "x trunc zext y trunc zext mul",
    "x low and y low and mul",
    // Division.
    "x d|D sdiv x d|D srem add|xor",
    "x d|D udiv x d|D urem add|xor",
    "x x d|D sdiv d|D mul sub",
    "x D urem|srem 0 eq|ne",
    "x D sdiv|udiv",
    "x d srem|urem",
    "x zext|sext d zext|sext sdiv|udiv|srem|urem",
    "x 1 n shl udiv|urem",
    // Limits and signs.
    "x y slt|sgt|sle|ult|ugt|uge x y select",
    "x c slt|sgt|ult|ugt x c select",
    "x 0|-1|1 slt|sgt 0 x sub x select",
    "x w-1 ashr x add x w-1 ashr xor",
    "x y sgt|ugt x y sub y x sub select",
    "x 0|c smax low|max smin|umin",
    "x sext y sext add|sub max smin min smax trunc",
    "x y add x ult -1 x y add select",
    "x y ugt x y sub 0 select",
    "x zext|sext y zext|sext add 1|0 add 1 lshr|ashr trunc",
    "x y and x y xor 1 lshr|ashr add",
    "x y add x|y ult zext z add",
    "x y ult sext|zext x y sub add",
    "x 0 slt|sgt zext|sext",
    "x w-1 lshr|ashr y and|add|xor",
    // Bit counts.
    "x 0 eq w|-1|0 x ctlz|cttz select",
    "w-1 x ctlz sub",
    "x ctpop|ctlz|cttz trunc",
    "x zext ctpop|ctlz|cttz|bitreverse",
    "x ctpop 1|2 eq|ult|ugt",
    "x x 1 sub and|xor",
    "x 0 x sub and",
    // Conditions as numbers.
    "b zext|sext x add|sub|mul|and|xor",
    "b 1|-1|c|pow 0 select",
    "b 0 1|-1 select",
    "b e and|or|xor|add|sub|mul x y select",
    "b e slt|sgt|sle|sge|ult|ugt|ule|uge|eq|ne",
    "b e b -1 xor select",
    "b sext e zext|sext add|slt|ult",
    "x c add c|pow ult|slt",
    "x y sub|xor 0 eq|ne|slt|sgt",
    "x trunc y trunc slt|ult|eq",
    "x sext|zext y sext|zext slt|ult|sge",
    "x -1 xor y and|or|add",
];

const FLOAT_IDIOMS: &[&str] = &[
    "x y olt|ogt|ole|ult|ugt|uge x y select",
    "x c|0 olt|ogt|ugt x c|0 select",
    "x y fmul z fadd|fsub",
    "z x y fmul fsub",
    "x fneg y z fma",
    "x y z fneg fma",
    "x y fadd|fmul fneg",
    "x fabs y|c fadd|fmul|olt|oeq",
    "x fabs fneg",
    "x 0 olt x fneg x select",
    "1|-1 x fdiv",
    "1 x sqrt fdiv",
    "x 2|-1|1|0|4 fmul|fdiv|fadd|fsub",
    "0 x fsub",
    "x 0 maxnum|maximum 1 minnum|minimum",
    "x y z fma 0 maxnum|maximum",
    "x y maximum|minimum z maximum|minimum",
    "x x uno|ord y z select",
    "x fpext y fpext fadd|fmul|fdiv fptrunc",
    "x fpext sqrt|floor|rint fptrunc",
    "x fptrunc fpext",
];

/// The trait of a shift amount that does not fit the 32 bits in which PTX takes it.
const LONG_AMOUNT: &str = "shift~beyond-32-bits";

enum Item {
    Val(Val),
    /// A constant that takes the type of its partner.
    Number(i128),
    Open,
}

struct Idiom<'a> {
    ty: Ty,
    /// The types before and after `ty`, for the casts.
    narrow: Ty,
    wide: Ty,
    amounts: [u32; 2],
    stack: Vec<Item>,
    bound: Vec<(&'a str, Val)>,
    chosen: Vec<(&'a str, &'a str)>,
}

impl Smith<'_> {
    pub(super) fn int_idiom(&mut self) {
        let drawn = self.int_type();
        let ty = if (4..=64).contains(&drawn.bits()) { drawn } else { drawn.with_bits(32) };
        let narrow =
            self.draw.pick_where(&[8, 16, ty.bits() / 2, ty.bits() / 2], |&bits| bits < ty.bits()).unwrap_or(2);
        let pattern = self.draw.pick(INT_IDIOMS);
        self.idiom(pattern, [ty.with_bits(narrow), ty, ty.with_bits(2 * ty.bits())]);
    }

    pub(super) fn float_idiom(&mut self) {
        let ty = self.float_type();
        let narrow = Some(self.float_scalar()).filter(|narrow| narrow.bits() < ty.bits()).unwrap_or(ty);
        let pattern = self.draw.pick(FLOAT_IDIOMS);
        self.idiom(pattern, [ty.of(narrow), ty, ty.of(if ty.bits() < 32 { Ty::F32 } else { Ty::F64 })]);
    }

    fn idiom(&mut self, pattern: &str, [narrow, ty, wide]: [Ty; 3]) {
        let amounts = [(); 2].map(|()| sample::position(&mut self.draw, ty.bits()).max(1));
        let (stack, bound, chosen) = Default::default();
        let mut idiom = Idiom { ty, narrow, wide, amounts, stack, bound, chosen };
        for choices in pattern.split(' ') {
            let earlier = idiom.chosen.iter().find(|entry| entry.0 == choices && !choices.contains("ext"));
            let word = earlier.map_or_else(|| self.draw.pick(&choices.split('|').collect::<Vec<_>>()), |entry| entry.1);
            idiom.chosen.push((choices, word));
            let item = match self.idiom_number(&mut idiom, word) {
                Some(number) => Item::Number(number),
                None if word == "_" => Item::Open,
                None if word.len() == 1 => Item::Val(self.idiom_operand(&mut idiom, word, pattern)),
                None => Item::Val(self.idiom_operation(&mut idiom, word)),
            };
            idiom.stack.push(item);
        }
        let [result] = self.pop_operands(&mut idiom, None);
        if result.ty.bits() == 1 { self.use_condition(result) } else { self.keep(result) }
    }

    fn idiom_number(&mut self, idiom: &mut Idiom, word: &str) -> Option<i128> {
        let (bits, [k, j]) = (idiom.ty.bits(), idiom.amounts);
        Some(match word {
            "k" => k.into(),
            "j" => j.into(),
            "w" => bits.into(),
            "h" => (bits / 2).into(),
            "w-1" => (bits - 1).into(),
            "w-k" => (bits - k).into(),
            "low" => mask(j).cast_signed(),
            "high" => -1 << k,
            "field" => (mask(j) << k).cast_signed(),
            "pow" => 1 << k,
            "min" => -sign_bit(bits).cast_signed(),
            "max" => mask(bits - 1).cast_signed(),
            "%" => match idiom.stack.pop() {
                Some(Item::Number(amount)) => amount % i128::from(bits),
                _ => 0,
            },
            _ => word.parse().ok()?,
        })
    }

    fn idiom_operand<'a>(&mut self, idiom: &mut Idiom<'a>, word: &'a str, pattern: &str) -> Val {
        if let Some((_, val)) = idiom.bound.iter().find(|entry| entry.0 == word) {
            return val.clone();
        }
        let (ty, bits) = (idiom.ty, idiom.ty.bits());
        let is_divisor = |value: u128| value != 0 && value != mask(bits);
        let val = match word {
            "b" | "e" => self.condition(ty),
            "c" => self.constant_where(ty, &|_| true),
            "n" => self.input_with(ty, &mut |draw, _| sample::position(draw, bits).max(1).into()),
            "a" => self.wild_amount(ty),
            "d" => self.operand_where(ty, &|_, value| is_divisor(value)),
            "D" => self.constant_with(ty, &|draw| {
                Some(integer::divisor(draw, bits)).filter(|&it| is_divisor(it)).unwrap_or(3)
            }),
            _ if pattern.contains("fneg") || pattern.contains("fabs") => self.sign_operand(ty),
            _ => match idiom.bound.last().filter(|_| self.draw.percent(35)) {
                Some((_, other)) if other.ty == ty => self.operand_near(other),
                _ => self.operand(ty),
            },
        };
        idiom.bound.push((word, val.clone()));
        val
    }

    /// A shift amount that is too large in some threads, at times only by its upper bits.
    fn wild_amount(&mut self, ty: Ty) -> Val {
        let bits = ty.bits();
        let mut excesses = vec![0, 0, 0, 1, bits.into(), 1 << (bits / 2), sign_bit(bits)];
        if !self.allows(LONG_AMOUNT) {
            excesses.retain(|&excess| excess <= mask(31));
        } else if bits > 32 {
            self.note(LONG_AMOUNT);
        }
        self.input_with(ty, &mut |draw, _| u128::from(sample::position(draw, bits)) + draw.pick(&excesses))
    }

    /// The top items as values of one type. An open one becomes a left operand of `op`.
    fn pop_operands<const N: usize>(&mut self, idiom: &mut Idiom, op: Option<BinaryOp>) -> [Val; N] {
        let items = idiom.stack.split_off(idiom.stack.len() - N);
        let vals = items.iter().filter_map(|item| if let Item::Val(val) = item { Some(val.ty) } else { None });
        let ty = vals.max_by_key(|ty| ty.bits()).unwrap_or(idiom.ty);
        let mut later: Vec<Val> = Vec::new();
        for item in items.into_iter().rev() {
            later.push(match (item, op, ty.float_kind()) {
                (Item::Val(val), ..) => self.cast(CastOp::SExt, &val, ty),
                (Item::Number(number), _, Some(kind)) => self.splat(ty, encode(kind, number as f64)),
                (Item::Number(number), ..) => self.splat(ty, number.cast_unsigned()),
                (Item::Open, Some(op), _) => self.left_operand(op, &later[0]),
                (Item::Open, ..) => self.operand(ty),
            });
        }
        std::array::from_fn(|index| later[N - 1 - index].clone())
    }

    fn idiom_operation(&mut self, idiom: &mut Idiom, word: &str) -> Val {
        if let Some(op) = BinaryOp::from_name(word) {
            let [left, right] = self.pop_operands(idiom, Some(op));
            return if op.is_float() { self.float_binary(op, &left, &right) } else { self.binary(op, &left, &right) };
        }
        if let Some(op) = CastOp::from_name(word) {
            let [operand] = self.pop_operands(idiom, None);
            let beyond = if matches!(op, CastOp::Trunc | CastOp::FpTrunc) { idiom.narrow } else { idiom.wide };
            return self.cast(op, &operand, if operand.ty == idiom.ty { beyond } else { idiom.ty });
        }
        if word == "select" {
            let ([if_true, if_false], [condition]) = (self.pop_operands(idiom, None), self.pop_operands(idiom, None));
            return self.select(&condition, &if_true, &if_false);
        }
        if idiom.ty.is_float() {
            self.float_idiom_operation(idiom, word)
        } else {
            self.int_idiom_operation(idiom, word)
        }
    }

    fn int_idiom_operation(&mut self, idiom: &mut Idiom, word: &str) -> Val {
        let intrinsic = bits::INTRINSICS.iter().find(|intrinsic| intrinsic.name == word);
        if let Some(unary) = intrinsic.filter(|intrinsic| intrinsic.form != bits::Form::Binary) {
            let [operand] = self.pop_operands(idiom, None);
            return self.apply(unary, &[&operand]);
        }
        let [left, right] = self.pop_operands(idiom, None);
        match intrinsic {
            Some(binary) => self.apply(binary, &[&left, &right]),
            None => self.icmp(IntPredicate::from_name(word).expect("each word of an idiom is known"), &left, &right),
        }
    }

    fn float_idiom_operation(&mut self, idiom: &mut Idiom, word: &str) -> Val {
        if let Some(predicate) = FloatPredicate::from_name(word) {
            let [left, right] = self.pop_operands(idiom, None);
            return self.fcmp(predicate, &left, &right);
        }
        let intrinsic = float::INTRINSICS.iter().find(|intrinsic| intrinsic.name == word);
        let operands = match intrinsic.map_or(1, |intrinsic| intrinsic.operands) {
            1 => self.pop_operands::<1>(idiom, None).to_vec(),
            2 => self.pop_operands::<2>(idiom, None).to_vec(),
            _ => self.pop_operands::<3>(idiom, None).to_vec(),
        };
        let operands: Vec<&Val> = operands.iter().collect();
        match intrinsic {
            Some(intrinsic) => self.float_apply(intrinsic, &operands),
            None => self.change_sign(word, &operands),
        }
    }
}
