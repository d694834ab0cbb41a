//! Loads from neighbouring cells of a table, by indices that share their terms. Compilers step from one such address to
//! the next, which is right only where no sum wraps before it is extended.

use warpsmith_ir::BinaryOp::{Add, Mul, Shl, Sub};
use warpsmith_ir::CastOp::{SExt, ZExt};
use warpsmith_ir::{ConstKind, Flags, Op, Type, Value, address_space};

use crate::build::{Smith, Val};
use crate::number::{Ty, int, sample, to_bytes};

/// One for each index of eight bits, so that such an index can wrap and stay within the table.
const CELLS: i128 = 256;

/// How long a stride may be, and how far from the middle of the table an index starts.
const NEAR: i128 = 12;

/// The trait of a case in which the sums of an index may wrap.
const WRAPS: &str = "getelementptr~wrapping-index";

struct Table {
    /// The address of index 0, which is the middle for signed indices.
    origin: Value,
    is_signed: bool,
    element: Ty,
    cells: Vec<u128>,
}

impl Table {
    /// The cell that an index of `ty` leads to, if it is within the table.
    fn cell(&self, ty: Ty, index: u128) -> Option<u128> {
        let position = if self.is_signed { int::signed(ty.bits(), index) + CELLS / 2 } else { index.cast_signed() };
        self.cells.get(usize::try_from(position).ok()?).copied()
    }
}

impl Smith<'_> {
    pub(super) fn stencil(&mut self) {
        let table = self.stencil_table();
        let wraps = self.allows(WRAPS) && self.draw.percent(40);
        if wraps {
            self.note(WRAPS);
        }
        let ty = Ty::int(self.draw.pick(&[32, 32, 16, if wraps { 8 } else { 64 }]));
        let middle = if table.is_signed { 0 } else { CELLS / 2 };
        // The index is `start`, a few steps, and `rest`. The first two alone may be at the limits of the type.
        let start = if wraps {
            self.input_with(ty, &mut |draw, _| sample::int(draw, ty.bits()))
        } else {
            self.near(ty, middle)
        };
        let rest = match &start.known {
            Some(known) if wraps && ty != Ty::I8 => Some(self.input_with(ty, &mut |_, thread| {
                middle.cast_unsigned().wrapping_sub(known[thread]) & int::mask(ty.bits())
            })),
            _ => self.draw.coin().then(|| self.near(ty, 0)),
        };
        let strides = [self.near(ty, 0), self.near(ty, 0)];

        let mut points = vec![start];
        for _ in 0..self.draw.between(2, 6) {
            let earlier = points[self.draw.below(points.len())].clone();
            let step = self.stencil_step(&strides);
            let op = self.draw.pick(&[Add, Add, Sub]);
            points.push(self.binary(op, &earlier, &step));
        }
        self.draw.shuffle(&mut points);
        for point in points {
            let index = rest.as_ref().map_or(point.clone(), |rest| self.binary(Add, &point, rest));
            self.load_point(&table, &index);
        }
    }

    fn stencil_table(&mut self) -> Table {
        let element = self.draw.pick(&[Ty::I8, Ty::I16, Ty::I32]);
        let mut draw = self.draw.fork();
        let cells: Vec<u128> = (0..CELLS).map(|_| draw.bits() & int::mask(element.bits())).collect();
        let bytes = cells.len() * element.bytes();
        let ty = self.module.cx.array_type(Type::I8, bytes as u64);
        let contents = self.module.cx.intern_const(ty, ConstKind::Bytes(to_bytes(element, &cells).collect()));
        let variable = self.variable(address_space::GLOBAL, contents, element.bytes() as u64);
        let mut start = self.module.address_of(variable).into();
        if self.draw.coin() {
            start = self.cast_pointer(start, address_space::GENERIC);
        }
        let is_signed = self.draw.percent(75);
        Table { origin: self.offset(start, if is_signed { bytes / 2 } else { 0 }), is_signed, element, cells }
    }

    /// An input that is within [`NEAR`] of `centre`.
    fn near(&mut self, ty: Ty, centre: i128) -> Val {
        self.input_with(ty, &mut |draw, _| {
            int::wrap(ty.bits(), centre - NEAR + i128::from(draw.between(0, 2 * NEAR as u32)))
        })
    }

    /// A small constant, a stride, or a multiple of one.
    fn stencil_step(&mut self, strides: &[Val; 2]) -> Val {
        let stride = &strides[self.draw.below(2)];
        let number = self.draw.pick(&[1, 1, 2, 3, -1]);
        let constant = self.splat(stride.ty, int::wrap(stride.ty.bits(), number));
        match self.draw.below(6) {
            0..=2 => constant,
            3 if number == 1 => self.binary(Shl, stride, &constant),
            3 => self.binary(Mul, stride, &constant),
            _ => stride.clone(),
        }
    }

    /// Does nothing if some thread's `index` is outside the table.
    fn load_point(&mut self, table: &Table, index: &Val) {
        if !self.always(&[index], &|[bits, ..]| table.cell(index.ty, bits).is_some()) {
            return;
        }
        let known = self.lanewise(&[index], &|[bits, ..]| table.cell(index.ty, bits));
        let wide = match table.is_signed {
            // `getelementptr` extends the sign itself.
            true if self.draw.percent(20) => index.clone(),
            is_signed => self.cast(if is_signed { SExt } else { ZExt }, index, Ty::I64),
        };
        let flags = if self.draw.percent(80) { Flags::INBOUNDS } else { Flags::empty() };
        let (source, pointer_type) = (self.ty(table.element), self.type_of(table.origin));
        let pointer = self.emit_with(Op::GetElementPtr { source }, flags, pointer_type, &[table.origin, wide.value]);
        let value = self.load(source, pointer, table.element.bytes() as u64);
        self.keep(Val::exact(value, table.element, known));
    }
}
