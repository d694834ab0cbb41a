//! What the lanes of a whole warp do to matrices together.
//!
//! PTX fixes neither the order nor the rounding of a product's sums. So floats are small whole numbers here, whose
//! sums are exact in any order.

mod mma;
mod transfer;
mod wmma;

use warpsmith_ir::{Op, Value};

use super::group::{Group, WARP};
use crate::build::Smith;
use crate::choices::Draw;
use crate::number::{Ty, float, int, recut, sample};

/// No float factor is further from zero, so that 16 products and their sum stay exact in a `half`.
const LARGEST_FLOAT: i64 = 5;

/// The type of a matrix's elements.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Element {
    /// As the names of intrinsics spell it.
    name: &'static str,
    ty: Ty,
    /// What the intrinsics pack them into.
    register: Ty,
}

const fn element(name: &'static str, ty: Ty, register: Ty) -> Element {
    Element { name, ty, register }
}

const F16: Element = element("f16", Ty::F16, Ty { len: Some(2), ..Ty::F16 });
const BF16: Element = element("bf16", Ty::BF16, Ty::I32);
const TF32: Element = element("tf32", Ty::F32, Ty::I32);
const F32: Element = element("f32", Ty::F32, Ty::F32);
const F64: Element = element("f64", Ty::F64, Ty::F64);
const S4: Element = element("s4", Ty::int(4), Ty::I32);
const U4: Element = element("u4", Ty::int(4), Ty::I32);
const S8: Element = element("s8", Ty::I8, Ty::I32);
const U8: Element = element("u8", Ty::I8, Ty::I32);
const S32: Element = element("s32", Ty::I32, Ty::I32);

impl Element {
    fn per_register(self) -> usize {
        (self.register.total_bits() / self.ty.bits()) as usize
    }

    fn encode(self, number: i64) -> u128 {
        match self.ty.float_kind() {
            Some(kind) => float::encode(kind, number as f64),
            None => int::wrap(self.ty.bits(), number.into()),
        }
    }

    fn decode(self, bits: u128) -> i64 {
        match self.ty.float_kind() {
            Some(kind) => float::decode(kind, bits) as i64,
            None if self.name.starts_with('s') => int::signed(self.ty.bits(), bits) as i64,
            None => bits as i64,
        }
    }

    fn sample(self, draw: &mut Draw) -> i64 {
        match self.ty.is_float() {
            true => draw.below(2 * LARGEST_FLOAT as usize + 1) as i64 - LARGEST_FLOAT,
            false => self.decode(sample::int(draw, self.ty.bits())),
        }
    }

    /// The lanes of the register that holds these numbers.
    fn pack(self, numbers: impl Iterator<Item = i64>) -> Vec<u128> {
        recut(&numbers.map(|number| self.encode(number)).collect::<Vec<_>>(), self.ty.bits(), self.register.bits())
    }

    fn unpack(self, lanes: &[u128]) -> impl Iterator<Item = i64> + use<> {
        recut(lanes, self.register.bits(), self.ty.bits()).into_iter().map(move |bits| self.decode(bits))
    }
}

/// One form of `mma` or `wmma`: D = A × B + C, where A has `m` rows and `k` columns, and B has `n` columns.
#[derive(Clone, Copy)]
struct Form {
    m: usize,
    n: usize,
    k: usize,
    /// Of A and of B. Where there are several, one is drawn.
    factors: &'static [Element],
    sums: Element,
    /// The least processor, version of PTX and release of LLVM.
    needs: [u32; 3],
}

const fn form([m, n, k]: [usize; 3], factors: &'static [Element], sums: Element, needs: [u32; 3]) -> Form {
    Form { m, n, k, factors, sums, needs }
}

impl Form {
    fn shape(self) -> String {
        format!("m{}n{}k{}", self.m, self.n, self.k)
    }

    /// The types as an intrinsic's name ends in them.
    fn types(self, [left, right]: [Element; 2]) -> String {
        match left {
            F16 => format!("{0}.{0}", self.sums.name),
            _ if left == right => left.name.to_owned(),
            _ => format!("{}.{}", left.name, right.name),
        }
    }
}

/// What becomes of an integer sum that does not fit.
#[derive(Clone, Copy)]
enum Overflow {
    Wraps,
    Saturates,
}

impl Overflow {
    fn draw(draw: &mut Draw, sums: Element) -> Self {
        if sums == S32 && draw.percent(40) { Overflow::Saturates } else { Overflow::Wraps }
    }

    fn modifier(self) -> &'static str {
        match self {
            Overflow::Wraps => "",
            Overflow::Saturates => ".satfinite",
        }
    }

    fn apply(self, sum: i64) -> i64 {
        match self {
            Overflow::Wraps => sum,
            Overflow::Saturates => sum.clamp(i32::MIN.into(), i32::MAX.into()),
        }
    }
}

impl Smith<'_> {
    /// Whether each warp that comes here has 32 lanes, and brings them all.
    fn has_full_warps(&self) -> bool {
        self.comes_whole(Group::Warp) && self.active().all(|thread| self.extent(thread, Group::Warp).1 == WARP)
    }

    /// One of the forms that the target has, if the threads here can take any.
    fn matrix_form(&mut self, forms: &[Form]) -> Option<Form> {
        let form = self.draw.pick_where(forms, |form| self.target.meets(form.needs));
        form.filter(|_| self.has_full_warps())
    }

    /// Calls an intrinsic that gives `count` registers. More than one come as a struct.
    fn call_for_registers(&mut self, name: &str, register: Ty, count: usize, arguments: &[Value]) -> Vec<Value> {
        let ty = self.ty(register);
        if count == 1 {
            return vec![self.convergent(name, ty, arguments)];
        }
        let whole = self.module.cx.struct_type(&vec![ty; count], false);
        let whole = self.convergent(name, whole, arguments);
        let member = |index| {
            let operands = self.path_operands(&[whole], &[index]);
            self.emit(Op::ExtractValue, ty, &operands)
        };
        (0..count as u32).map(member).collect()
    }
}
