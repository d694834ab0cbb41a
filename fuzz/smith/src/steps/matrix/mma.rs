//! `mma`, whose fragments have the layouts of PTX ISA 9.7.14.5.
//!
//! The lanes form quads. A quad holds a row of A, C and D, and in a shape with 16 rows also the eighth after it, and a
//! column of B. Its four lanes take turns along that line, one register's worth at a time.

use super::{BF16, Element, F16, F32, F64, Form, Overflow, S4, S8, S32, TF32, U4, U8, form};
use crate::build::{Certainty, Smith, Style, Val};
use crate::steps::group::Group;

const QUAD: usize = 4;
/// How many quads a warp has, and so how many lines one register of each lane covers.
const QUADS: usize = 8;

const FORMS: &[Form] = &[
    form([16, 8, 8], &[F16], F16, [75, 65, 16]),
    form([16, 8, 8], &[F16], F32, [75, 65, 16]),
    form([16, 8, 16], &[F16], F16, [80, 70, 16]),
    form([16, 8, 16], &[F16, BF16], F32, [80, 70, 16]),
    form([16, 8, 8], &[BF16, TF32], F32, [80, 70, 16]),
    form([16, 8, 4], &[TF32], F32, [80, 70, 16]),
    form([8, 8, 4], &[F64], F64, [80, 70, 16]),
    form([16, 8, 4], &[F64], F64, [90, 78, 22]),
    form([16, 8, 8], &[F64], F64, [90, 78, 22]),
    form([8, 8, 16], &[S8, U8], S32, [75, 65, 16]),
    form([16, 8, 16], &[S8, U8], S32, [80, 70, 16]),
    form([16, 8, 32], &[S8, U8], S32, [80, 70, 16]),
    form([8, 8, 32], &[S4, U4], S32, [75, 65, 16]),
    form([16, 8, 32], &[S4, U4], S32, [80, 70, 16]),
    form([16, 8, 64], &[S4, U4], S32, [80, 70, 16]),
];

/// The registers in which each lane holds its part of a matrix.
struct Fragment {
    element: Element,
    registers: Vec<Val>,
}

impl Fragment {
    fn numbers(&self, register: &Val, thread: usize) -> impl Iterator<Item = i64> + use<> {
        self.element.unpack(register.of_thread(thread).expect("a fragment is made of known values"))
    }

    /// The line of a factor that the quad from `first_lane` on holds, in every `step`th register from `first` on.
    fn line(&self, first_lane: usize, first: usize, step: usize) -> Vec<i64> {
        let registers = self.registers.iter().skip(first).step_by(step);
        registers.flat_map(|it| (first_lane..first_lane + QUAD).flat_map(move |lane| self.numbers(it, lane))).collect()
    }

    /// All that `thread` holds.
    fn part(&self, thread: usize) -> Vec<i64> {
        self.registers.iter().flat_map(|register| self.numbers(register, thread)).collect()
    }
}

impl Smith<'_> {
    /// One product, or two of which the second adds to the first.
    pub(in crate::steps) fn matrix_product(&mut self) {
        let Some(form) = self.matrix_form(FORMS) else { return self.arithmetic() };
        let mut sums = self.fragment(form.sums, form.m * form.n);
        for _ in 0..self.draw.pick(&[1, 1, 1, 2]) {
            sums = self.multiply_add(form, &sums);
        }
        for sum in sums.registers {
            if sum.ty.is_float() {
                // The sign of a zero is open, so no later step may depend on it.
                self.output(&Val { certainty: Certainty::NanVaries, ..sum }, Style::default());
            } else {
                self.keep(sum);
            }
        }
    }

    /// A matrix of so many `elements`.
    fn fragment(&mut self, element: Element, elements: usize) -> Fragment {
        let count = elements / (QUAD * QUADS * element.per_register());
        Fragment { element, registers: (0..count).map(|_| self.fragment_register(element)).collect() }
    }

    fn fragment_register(&mut self, element: Element) -> Val {
        let mut draw = self.draw.fork();
        let mut packed = || element.pack((0..element.per_register()).map(|_| element.sample(&mut draw)));
        if self.draw.percent(12) {
            return self.constant(element.register, &packed());
        }
        if !element.ty.is_float() {
            return self.operand_where(element.register, &|_, _| true);
        }
        let lanes = (0..self.threads).flat_map(|_| packed()).collect();
        self.input(element.register, lanes)
    }

    fn multiply_add(&mut self, form: Form, sums: &Fragment) -> Fragment {
        let first = self.draw.pick(form.factors);
        // Only integers may be of two types.
        let factors = [first, if form.sums == S32 { self.draw.pick(form.factors) } else { first }];
        let left = self.fragment(factors[0], form.m * form.k);
        let right = self.fragment(factors[1], form.k * form.n);
        let overflow = Overflow::draw(&mut self.draw, form.sums);

        let name = format!("mma.{}.row.col{}.{}", form.shape(), overflow.modifier(), form.types(factors));
        let arguments: Vec<_> = [&left, &right, sums].iter().flat_map(|it| &it.registers).map(|it| it.value).collect();
        let (element, register) = (form.sums, form.sums.register);
        let results = self.call_for_registers(&name, register, sums.registers.len(), &arguments);

        let mut parts = vec![Vec::new(); self.threads];
        for thread in self.active() {
            let warp = self.extent(thread, Group::Warp).0;
            let place = (thread - warp) % QUAD;
            // A lane has two neighbours of each of its rows.
            let total = |(index, sum): (usize, i64)| {
                let row = left.line(thread - place, index / 2, form.m / QUADS);
                let column = right.line(warp + QUAD * (2 * place + index % 2), 0, 1);
                overflow.apply(sum + row.iter().zip(column).map(|(a, b)| a * b).sum::<i64>())
            };
            parts[thread] = element.pack(sums.part(thread).into_iter().enumerate().map(total));
        }
        let known = |(index, value)| {
            let lanes =
                self.tabulate(register, &mut |thread, lane| Some(parts[thread][index * register.lanes() + lane]));
            Val::exact(value, register, lanes)
        };
        Fragment { element, registers: results.into_iter().enumerate().map(known).collect() }
    }
}
