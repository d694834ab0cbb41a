//! Loads from memory that never changes, each straight into a conversion. Compilers have other instructions for such
//! loads, and merge them with what follows.

use warpsmith_ir::CastOp::{FpExt, FpTrunc, SExt, SiToFp, UiToFp, ZExt};
use warpsmith_ir::{ConstKind, Type, address_space};

use crate::Feature;
use crate::build::{ACCESS_BITS, Lanes, Smith, Val};
use crate::number::{Ty, sample, to_bytes};

/// A batch of kernels has 64 KiB of constant memory in all, so a table stays small.
const TABLE_ROWS: usize = 4;

impl Smith<'_> {
    pub(super) fn read_only_load(&mut self) {
        let element = if self.draw.coin() { self.float_scalar() } else { self.draw.pick(&[Ty::I8, Ty::I16, Ty::I32]) };
        self.read_only_load_of(element);
    }

    pub(super) fn read_only_load_of(&mut self, element: Ty) {
        let lengths = [2, 4, ACCESS_BITS / element.bits()];
        let len = self.draw.pick_where(&lengths, |len| len * element.bits() <= ACCESS_BITS);
        let ty = Ty { len: len.filter(|_| self.has(Feature::Vectors) && self.draw.percent(75)), ..element };
        let loaded = if self.draw.percent(30) { self.load_from_table(ty) } else { self.load_from_buffer(ty) };
        let (op, to) = match element {
            Ty::F64 => (FpTrunc, Ty::F32),
            Ty::F32 => (FpExt, Ty::F64),
            _ if element.is_float() => (FpExt, self.draw.pick(&[Ty::F32, Ty::F32, Ty::F64])),
            _ if self.draw.percent(20) => (self.draw.pick(&[SiToFp, UiToFp]), Ty::F32),
            _ => {
                let wider =
                    self.draw.pick_where(&[Ty::I16, Ty::I32, Ty::I32, Ty::I64], |it| it.bits() > element.bits());
                (self.draw.pick(&[SExt, SExt, ZExt]), wider.unwrap_or(Ty::I64))
            }
        };
        let converted = self.cast(op, &loaded, ty.of(to));
        self.keep(converted);
    }

    /// By a plain load, or as CUDA's `__ldg` does it.
    fn load_from_buffer(&mut self, ty: Ty) -> Val {
        let lanes = self.lanes_with(ty, &mut |draw, _| sample::number(draw, ty));
        let ((pointer, align), interned) = (self.read_only_input(ty, lanes.clone()), self.ty(ty));
        let has_intrinsic = self.target.has(32, 31) && ty.len.is_none() && !matches!(ty, Ty::F16 | Ty::BF16);
        let value = if has_intrinsic && self.draw.percent(25) {
            let name =
                format!("nvvm.ldg.global.{}.{ty}.p{}", if ty.is_float() { 'f' } else { 'i' }, self.space_of(pointer));
            let align = self.int(Type::I32, align.into());
            self.intrinsic(&name, interned, &[pointer, align])
        } else {
            self.load(interned, pointer, align)
        };
        Val::exact(value, ty, Some(lanes))
    }

    /// From a row of a table in constant memory, at times by its generic address.
    fn load_from_table(&mut self, ty: Ty) -> Val {
        let mut draw = self.draw.fork();
        let elements: Vec<u128> = (0..TABLE_ROWS * ty.lanes()).map(|_| sample::number(&mut draw, ty)).collect();
        let rows: Vec<usize> = (0..self.threads).map(|_| draw.below(TABLE_ROWS)).collect();
        let lanes: Lanes = rows.iter().flat_map(|row| &elements[row * ty.lanes()..][..ty.lanes()]).copied().collect();

        let table_type = self.module.cx.array_type(Type::I8, (TABLE_ROWS * ty.bytes()) as u64);
        let contents = self.module.cx.intern_const(table_type, ConstKind::Bytes(to_bytes(ty, &elements).collect()));
        let table = self.variable(address_space::CONSTANT, contents, ty.bytes() as u64);
        let mut start = self.module.address_of(table).into();
        if self.draw.percent(30) {
            start = self.cast_pointer(start, address_space::GENERIC);
        }
        let steps: Vec<i128> = rows.iter().map(|&row| row as i128).collect();
        let (pointer, interned) = (self.index(start, ty.bytes(), &steps), self.ty(ty));
        Val::exact(self.load(interned, pointer, ty.bytes() as u64), ty, Some(lanes))
    }
}
