//! `wmma`. A fragment is opaque, so it goes whole from a load to a product, and from there to a store.

use std::iter::repeat_n;

use warpsmith_ir::{Type, Value};
use warpsmith_launch::{Buffer, Expect};

use super::{BF16, Element, F16, F32, F64, Form, Overflow, S8, S32, TF32, U8, form};
use crate::build::{Smith, element_type};
use crate::steps::group::{Group, WARP};

const FORMS: &[Form] = &[
    form([16, 16, 16], &[F16], F16, [70, 63, 16]),
    form([8, 32, 16], &[F16], F32, [70, 63, 16]),
    form([32, 8, 16], &[F16], F16, [70, 63, 16]),
    form([16, 16, 16], &[F16, BF16], F32, [80, 70, 16]),
    form([32, 8, 16], &[F16, BF16], F32, [80, 70, 16]),
    form([16, 16, 16], &[S8, U8], S32, [75, 63, 16]),
    form([8, 32, 16], &[S8, U8], S32, [75, 63, 16]),
    form([32, 8, 16], &[S8, U8], S32, [75, 63, 16]),
    form([16, 16, 8], &[TF32], F32, [80, 70, 16]),
    form([8, 8, 4], &[F64], F64, [80, 70, 16]),
];

/// A factor of `half`s has so many registers in every shape.
const HALF_FACTOR_REGISTERS: usize = 8;
/// Each line of a matrix with a stride starts at a multiple of this, which is as large as any fragment (ISA 9.7.14.4.2).
const LINE_ALIGN: usize = 32;

/// How a matrix lies in memory.
#[derive(Clone, Copy)]
struct Storage {
    element: Element,
    rows: usize,
    columns: usize,
    /// `row` or `col`: what its lines are.
    layout: &'static str,
    /// In elements, if the intrinsic is told it.
    stride: Option<usize>,
}

impl Storage {
    /// How many lines it has, and how far they are apart.
    fn lines(self) -> (usize, usize) {
        let (lines, length) = if self.layout == "row" { (self.rows, self.columns) } else { (self.columns, self.rows) };
        (lines, self.stride.unwrap_or(length))
    }

    fn len(self) -> usize {
        let (lines, stride) = self.lines();
        lines * stride
    }

    fn position(self, row: usize, column: usize) -> usize {
        let (line, along) = if self.layout == "row" { (row, column) } else { (column, row) };
        line * self.lines().1 + along
    }

    fn registers(self) -> usize {
        self.rows * self.columns / (WARP * self.element.per_register())
    }
}

/// A matrix that a warp holds.
struct Loaded {
    storage: Storage,
    /// As they lay in memory.
    numbers: Vec<i64>,
    registers: Vec<Value>,
}

impl Loaded {
    fn at(&self, row: usize, column: usize) -> i64 {
        self.numbers[self.storage.position(row, column)]
    }
}

impl Smith<'_> {
    /// Each warp multiplies the same matrices, and stores the result in a place of its own.
    pub(in crate::steps) fn opaque_product(&mut self) {
        let Some(form) = self.matrix_form(FORMS).filter(|_| self.reach.certain) else { return self.arithmetic() };
        let factor = self.draw.pick(form.factors);
        let overflow = Overflow::draw(&mut self.draw, form.sums);
        let left = self.load_fragment(form, "a", factor, [form.m, form.k]);
        let right = self.load_fragment(form, "b", factor, [form.k, form.n]);
        let sums = match self.draw.coin() {
            true => self.load_fragment(form, "c", form.sums, [form.m, form.n]),
            false => self.filled_fragment(form),
        };

        let layouts = format!("{}.{}", left.storage.layout, right.storage.layout);
        let name = format!("wmma.{}.mma.{layouts}.{}{}", form.shape(), form.types([factor; 2]), overflow.modifier());
        let arguments = [&left, &right, &sums].map(|matrix| &matrix.registers[..]).concat();
        let results = self.call_for_registers(&name, form.sums.register, sums.registers.len(), &arguments);
        self.store_fragment(form, &results, &|row, column| {
            let products = (0..form.k).map(|along| left.at(row, along) * right.at(along, column));
            overflow.apply(sums.at(row, column) + products.sum::<i64>())
        });
    }

    fn storage(&mut self, element: Element, [rows, columns]: [usize; 2]) -> Storage {
        let packed = Storage { element, rows, columns, layout: self.draw.pick(&["row", "col"]), stride: None };
        let least = packed.lines().1 + self.draw.below(2);
        let stride = self.draw.coin().then(|| least.next_multiple_of(LINE_ALIGN / element.ty.bytes()));
        Storage { stride, ..packed }
    }

    /// The name of a load or a store. Its stride, if it has one, is added to its `arguments`.
    fn fragment_access(&mut self, form: Form, action: &str, storage: Storage, arguments: &mut Vec<Value>) -> String {
        arguments.extend(storage.stride.map(|stride| self.uniform(stride)));
        let stride = if storage.stride.is_some() { ".stride" } else { "" };
        let space = self.space_of(arguments[0]);
        format!("wmma.{}.{action}.{}{stride}.{}.p{space}", form.shape(), storage.layout, storage.element.name)
    }

    fn load_fragment(&mut self, form: Form, matrix: &str, element: Element, sizes: [usize; 2]) -> Loaded {
        let storage = self.storage(element, sizes);
        let mut draw = self.draw.fork();
        let numbers: Vec<i64> = (0..storage.len()).map(|_| element.sample(&mut draw)).collect();
        let buffer = Buffer::from_bits(element_type(element.ty), numbers.iter().map(|&it| element.encode(it) as u64));
        let mut arguments = vec![self.buffer_parameter(&buffer)];
        let name = self.fragment_access(form, &format!("load.{matrix}"), storage, &mut arguments);
        let count = if element == F16 && matrix != "c" { HALF_FACTOR_REGISTERS } else { storage.registers() };
        Loaded { storage, numbers, registers: self.call_for_registers(&name, element.register, count, &arguments) }
    }

    /// An accumulator with one number everywhere, which needs no layout.
    fn filled_fragment(&mut self, form: Form) -> Loaded {
        let element = form.sums;
        let storage = Storage { element, rows: form.m, columns: form.n, layout: "row", stride: None };
        let number = if self.draw.coin() { 0 } else { element.sample(&mut self.draw) };
        let register = self.constant(element.register, &element.pack(repeat_n(number, element.per_register())));
        Loaded { storage, numbers: vec![number; storage.len()], registers: vec![register.value; storage.registers()] }
    }

    fn store_fragment(&mut self, form: Form, registers: &[Value], number_at: &dyn Fn(usize, usize) -> i64) {
        let element = form.sums;
        let storage = self.storage(element, [form.m, form.n]);
        let mut warps: Vec<usize> = self.active().map(|thread| self.extent(thread, Group::Warp).0).collect();
        warps.dedup();
        let mut tile = vec![Some(0); storage.len()];
        for (row, column) in (0..form.m).flat_map(|row| (0..form.n).map(move |column| (row, column))) {
            tile[storage.position(row, column)] = Some(element.encode(number_at(row, column)) as u64);
        }
        let expect = Some(Expect { elements: tile.repeat(warps.len()), tolerance: None });
        let buffer = Buffer { expect, ..Buffer::zeros(element_type(element.ty), (tile.len() * warps.len()) as u64) };
        let start = self.buffer_parameter(&buffer);
        let place = self.thread_input(&|thread| warps.iter().rposition(|&first| first <= thread).unwrap_or(0));
        let mut arguments = vec![self.row(start, storage.len() * element.ty.bytes(), place)];
        arguments.extend(registers);
        let name = self.fragment_access(form, "store.d", storage, &mut arguments);
        self.convergent(&name, Type::VOID, &arguments);
    }
}
