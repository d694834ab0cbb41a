//! Loads from neighbouring cells of a table, by indices that share their terms. Compilers step from one such address to
//! the next, which is right only where no sum wraps before it is extended.
//!
//! An index of 32 bits that wraps moves its address by gigabytes. So a *far* stencil keeps its indices beside a limit of
//! their type, and a second offset leads back into the table from either side of it.

use std::iter::repeat_n;

use warpsmith_ir::BinaryOp::{Add, Mul, Shl, Sub};
use warpsmith_ir::CastOp::{SExt, ZExt};
use warpsmith_ir::{ConstKind, Flags, IntPredicate, Op, Type, Value, address_space};

use crate::Feature;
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

    /// The 32-bit index at which a sum wraps, when it is extended as this table's are.
    fn limit(&self) -> i128 {
        if self.is_signed { 1 << 31 } else { 0 }
    }

    /// The cell that a far index leads to. The limit leads to the middle.
    fn far_cell(&self, index: u128) -> Option<u128> {
        let position = int::signed(32, int::wrap(32, index.cast_signed() - self.limit())) + CELLS / 2;
        self.cells.get(usize::try_from(position).ok()?).copied()
    }

    /// The bytes from where an extended far index points to its cell. They depend only on its top bit.
    fn way_back(&self, top_bit: bool) -> i128 {
        let cells = match (self.is_signed, top_bit) {
            (true, false) => -(1 << 31),
            (true, true) => 1 << 31,
            (false, false) => CELLS / 2,
            (false, true) => CELLS / 2 - (1 << 32),
        };
        cells * self.element.bytes() as i128
    }
}

/// A 32-bit value in a loop, and its bits in each turn of each thread that runs it.
struct Turning {
    value: Value,
    bits: Vec<u128>,
}

impl Smith<'_> {
    pub(super) fn stencil(&mut self) {
        let table = self.stencil_table();
        let wraps = self.allows(WRAPS) && self.draw.percent(40);
        if wraps {
            self.note(WRAPS);
            if self.draw.coin() {
                return self.far_stencil(&table);
            }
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
        for point in self.stencil_points(start, &strides) {
            let index = rest.as_ref().map_or(point.clone(), |rest| self.binary(Add, &point, rest));
            self.load_point(&table, &index);
        }
    }

    /// `start`, and indices that are a few steps from it.
    fn stencil_points(&mut self, start: Val, strides: &[Val; 2]) -> Vec<Val> {
        let mut points = vec![start];
        for _ in 0..self.draw.between(2, 6) {
            let earlier = points[self.draw.below(points.len())].clone();
            let step = self.stencil_step(strides);
            let op = self.draw.pick(&[Add, Add, Sub]);
            points.push(self.binary(op, &earlier, &step));
        }
        self.draw.shuffle(&mut points);
        points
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
        let wide = self.extend_index(table, index);
        let flags = if self.draw.percent(80) { Flags::INBOUNDS } else { Flags::empty() };
        let pointer = self.cell_pointer(table, wide, flags);
        let value = self.load_table_cell(table, pointer);
        self.keep(Val::exact(value, table.element, known));
    }

    fn extend_index(&mut self, table: &Table, index: &Val) -> Value {
        match table.is_signed {
            // `getelementptr` extends the sign itself.
            true if self.draw.percent(20) => index.value,
            is_signed => self.cast(if is_signed { SExt } else { ZExt }, index, Ty::I64).value,
        }
    }

    fn cell_pointer(&mut self, table: &Table, index: Value, flags: Flags) -> Value {
        let (source, pointer_type) = (self.ty(table.element), self.type_of(table.origin));
        self.emit_with(Op::GetElementPtr { source }, flags, pointer_type, &[table.origin, index])
    }

    fn load_table_cell(&mut self, table: &Table, pointer: Value) -> Value {
        let ty = self.ty(table.element);
        self.load(ty, pointer, table.element.bytes() as u64)
    }

    fn far_stencil(&mut self, table: &Table) {
        // Where the two limits are mixed, a sum has the flag that its extension does not need.
        let shift = self.draw.pick(&[0, 0, 1 << 31]);
        let start = self.beside(table.limit() + shift);
        let rest = (shift != 0 || self.draw.coin()).then(|| self.beside(shift));
        if self.draw.percent(30) {
            return self.march(table, &start, rest.as_ref());
        }
        let strides = [self.beside(0), self.beside(0)];
        for point in self.stencil_points(start, &strides) {
            let index = rest.as_ref().map_or(point.clone(), |rest| self.binary(Add, &point, rest));
            if let Some(known) = self.lanewise(&[&index], &|[bits, ..]| table.far_cell(bits)) {
                let value = self.load_far(table, &index, &self.in_each_turn(&index, 1).bits);
                self.keep(Val::exact(value, table.element, Some(known)));
            }
        }
    }

    /// A 32-bit input beside `centre`. All threads get the same, so that they wrap together and one constant leads back.
    fn beside(&mut self, centre: i128) -> Val {
        let bits = int::wrap(32, centre - 3 + i128::from(self.draw.between(0, 5)));
        self.input_with(Ty::I32, &mut |_, _| bits)
    }

    /// Loads by a far index, which has one of `values` whenever it is used.
    fn load_far(&mut self, table: &Table, index: &Val, values: &[u128]) -> Value {
        let wide = self.extend_index(table, index);
        let outside = self.cell_pointer(table, wide, Flags::empty());
        let [if_set, if_clear] = [true, false].map(|top_bit| self.int(Type::I64, table.way_back(top_bit)));
        let back = match values.iter().filter(|&&bits| bits >= int::sign_bit(32)).count() {
            0 => if_clear,
            count if count == values.len() => if_set,
            _ => {
                let zero = self.int(Type::I32, 0);
                let is_set = self.compare(IntPredicate::Slt, index.value, zero);
                self.emit(Op::Select, Type::I64, &[is_set, if_set, if_clear])
            }
        };
        let pointer = self.emit(Op::GetElementPtr { source: Type::I8 }, self.type_of(outside), &[outside, back]);
        self.load_table_cell(table, pointer)
    }

    /// A loop that adds up the cells of a far index, which follows a counter from `start`.
    fn march(&mut self, table: &Table, start: &Val, rest: Option<&Val>) {
        let turns = self.draw.between(2, 4) as usize;
        let step = self.draw.pick(&[1, 1, 2, -1]);
        let mut counter = self.in_each_turn(start, turns);
        for (position, bits) in counter.bits.iter_mut().enumerate() {
            *bits = int::wrap(32, bits.cast_signed() + step * (position % turns) as i128);
        }
        let step = self.splat(Ty::I32, int::wrap(32, step));
        let last = self.int(Type::I32, turns as i128);
        let first = [start.value, self.int(Type::I32, 0), self.splat(table.element, 0).value];
        let [_, _, total] = self.repeat_until(first, &mut |smith, [position, turn, total]| {
            counter.value = position;
            let sum = rest.map(|rest| smith.add_in_loop(&counter, &smith.in_each_turn(rest, turns)));
            let index = sum.as_ref().unwrap_or(&counter);
            let cell = smith.load_far(table, &Val::unknown(index.value, Ty::I32), &index.bits);
            let total = smith.plain(Add, total, cell);
            let next = smith.add_in_loop(&counter, &smith.in_each_turn(&step, turns));
            let (turn, leaves) = smith.count_turn(turn, last);
            ([next.value, turn, total], leaves)
        });
        self.keep(Val::unknown(total, table.element));
    }

    /// A known value that a loop does not change.
    fn in_each_turn(&self, val: &Val, turns: usize) -> Turning {
        let known = val.known.as_ref().expect("the terms of a stencil are inputs and constants");
        Turning { value: val.value, bits: self.active().flat_map(|thread| repeat_n(known[thread], turns)).collect() }
    }

    /// A sum, with the flags that hold in every turn.
    fn add_in_loop(&mut self, left: &Turning, right: &Turning) -> Turning {
        let pairs = || left.bits.iter().zip(&right.bits);
        let value = self.plain(Add, left.value, right.value);
        if self.has(Feature::Flags) {
            let holds = |&flag: &Flags| pairs().all(|(&a, &b)| int::holds(Add, flag, 32, a, b));
            self.flag(value, int::flags_of(Add).iter().filter(holds).collect());
        }
        Turning { value, bits: pairs().map(|(a, b)| (a + b) & int::mask(32)).collect() }
    }
}
