//! Taints through a matrix product that the emulator has gathered from registers and memory.
//!
//! Where each element `x` may move by `r`, a term `a × b` moves by at most `(|a| + ra) × (|b| + rb) − |a| × |b|`.

use rustc_hash::FxHashMap;
use warpsmith_launch::{Fault, FaultKind, Simd};
use warpsmith_machine::{Access, Entry, FloatFormat, Holder, Product, Site, Space, Stop, vectorised};

use super::assembly::format_of;
use super::turn::Turn;
use crate::assembly::Assembly;
use crate::code::Item;
use crate::pointers::as_pointer;
use crate::scalar::format::{Format, TENSOR_FLOAT_IGNORES};
use crate::shadow::CONTROL;
use crate::taint::{Cause, Interval, Part, Taint, Unknown, Val, concatenate};

/// The emulator rounds a sum once, in the result shown and in the subject's. Twice that also covers the rounding here.
const EMULATOR_ROUNDINGS: u32 = 4;
/// A GPU may cut each term short, which is worth two roundings, and the order of a `double` sum is fixed on neither
/// side.
const ROUNDINGS_PER_TERM: u32 = 4;

/// What is known of an element, or of all of a line.
#[derive(Clone, Copy, Default)]
struct Doubt {
    /// How far it may be from its value. For a line, the most of any element.
    radius: f64,
    /// Set if no radius bounds it.
    unknown: Unknown,
}

impl Doubt {
    fn or(self, other: Self) -> Self {
        Self { radius: self.radius.max(other.radius), unknown: self.unknown.merge(other.unknown) }
    }
}

fn doubt_of(val: &Val, width: u32, format: Option<FloatFormat>, scale: f64) -> Doubt {
    let unbounded = || Doubt { radius: 0.0, unknown: val.unknown(width).spread(64) };
    let (format, ignored) = match format {
        _ if val.is_certain() => return Doubt::default(),
        Some(FloatFormat::Tf32) => (Format::Single, TENSOR_FLOAT_IGNORES),
        Some(format) if let Some(format) = format_of(format) => (format, 0),
        _ => return unbounded(),
    };
    let Some(interval) = val.interval(format).ok().filter(|interval| !interval.nan) else { return unbounded() };
    let read = |bits: u64| format.widen(bits & !ignored);
    let [low, high] = [interval.low, interval.high].map(|rank| read(format.at_rank(rank)));
    let radius = (high - read(val.bits)).max(read(val.bits) - low) * scale.abs();
    // A zero of either sign is not the same bits, though it is no distance away.
    let radius = if interval.is_single() { 0.0 } else { radius.max(f64::MIN_POSITIVE) };
    Doubt { radius, unknown: Unknown::default() }
}

/// Adds A × B to `sums`, for each of two sizes of their elements. B goes column by column.
fn add_products(simd: Simd, sums: &mut [[f64; 2]], [left, right]: [&[[f64; 2]]; 2], depth: usize) {
    let columns = right.len() / depth;
    let by_rows: Vec<[f64; 2]> = (0..depth).flat_map(|k| right[k..].iter().step_by(depth).copied()).collect();
    vectorised(
        simd,
        #[inline(always)]
        || {
            for (sums, row) in sums.chunks_exact_mut(columns).zip(left.chunks_exact(depth)) {
                for (a, others) in row.iter().zip(by_rows.chunks_exact(columns)) {
                    for (sum, b) in sums.iter_mut().zip(others) {
                        *sum = [sum[0] + a[0] * b[0], sum[1] + a[1] * b[1]];
                    }
                }
            }
        },
    );
}

impl Turn<'_, '_, '_> {
    /// See [`Op::Landed`](crate::code::Op::Landed).
    pub(super) fn check_landed(&self, product: Site, is_latest: bool) -> Result<(), Stop> {
        if !self.run.inline_ptx.as_ref().is_some_and(|runner| runner.is_in_flight(self.machine, product)) {
            return Ok(());
        }
        let Some(lane) = (self.mask - self.control.tainted).first().filter(|_| is_latest) else {
            return Err(Stop::not_modelled("a use of what may be a result of a `wgmma` that still runs", self.site()));
        };
        let message = "a result of `wgmma` is used before the wait for its group";
        let fault = Fault::new(FaultKind::Undefined, self.machine.place(lane, self.site()), message);
        Err(fault.with_other(self.machine.place(lane, product)).into())
    }

    /// Call before `snippet` runs. A product of exact registers needs a look only if memory has tags, which the emulator
    /// sees for itself.
    pub(super) fn ask_for_products(&mut self, snippet: &Assembly, steering: &[usize]) {
        let options = self.run.scope.options;
        let is_exact = |(number, input): (usize, Item)| {
            if steering.contains(&number) { self.steers_surely(input) } else { self.tainted(input.reg).is_empty() }
        };
        let is_in_doubt = options.on_hardware && options.bounds
            || !self.control.tainted.is_empty()
            || self.is_in_tainted_block()
            || !snippet.inputs().all(is_exact);
        self.run.inline_ptx.iter_mut().for_each(|runner| runner.describe_products(is_in_doubt));
    }

    /// Whether `input` is fixed, but for where the objects lie that it may point to.
    fn steers_surely(&self, input: Item) -> bool {
        let is_fixed = |lane| as_pointer(self.get(input.reg, lane), input.width).is_certain();
        self.tainted_so(input.reg, |taint| !taint.only_locates()).lanes().all(is_fixed)
    }

    /// `steering` are the operands that say where the matrices are and what is done with them.
    pub(super) fn follow_products(
        &mut self,
        snippet: &Assembly,
        steering: &[usize],
        products: &[(usize, Product)],
    ) -> Result<(), Stop> {
        for input in steering.iter().filter_map(|&number| snippet.bindings[number].input) {
            if !self.steers_surely(input) {
                self.rely_on(input.reg, input.width, "a matrix product with an operand that is")?;
            }
        }
        for (lane, product) in products {
            let taints = self.bound_results(snippet, product);
            self.taint_results(snippet, *lane, product, taints);
        }
        Ok(())
    }

    fn doubts(&self, snippet: &Assembly, product: &Product, which: usize) -> Vec<Doubt> {
        let width = product.widths[which];
        let doubt = |entry: &Entry| {
            let val = match entry.holder {
                Holder::Register { register, lane, shift } if let Some(input) = snippet.bindings[register].input => {
                    self.get(input.reg, lane).slice(input.width, shift, width)
                }
                Holder::Memory { tags, .. } if tags != [0; 4] && product.formats[which].is_none() => {
                    // An element that is no whole byte may have any of the bits that its bytes leave open.
                    let unknown = self.run.state.shadow.value(entry.bits, &tags).unknown(32);
                    return Doubt { radius: 0.0, unknown: unknown.spread(64) };
                }
                Holder::Memory { tags, .. } if tags != [0; 4] => {
                    self.run.state.shadow.value(entry.bits, &tags[..width.div_ceil(8) as usize])
                }
                _ => return Doubt::default(),
            };
            doubt_of(&val, width, product.formats[which], entry.scale)
        };
        product.matrices[which].iter().map(doubt).collect()
    }

    /// The taint of each element of D.
    fn bound_results(&self, snippet: &Assembly, product: &Product) -> Vec<Taint> {
        let Product { depth, widths, formats, matrices: [results, left, right, addends] } = product;
        let [of_left, of_right, of_addends] = [1, 2, 3].map(|which| self.doubts(snippet, product, which));
        let [of_rows, of_columns] = [&of_left, &of_right].map(|doubts| -> Vec<Doubt> {
            doubts.chunks(*depth).map(|line| line.iter().copied().fold(Doubt::default(), Doubt::or)).collect()
        });
        let options = self.run.scope.options;
        let on_hardware = options.on_hardware && options.bounds;
        let is_exact =
            !on_hardware && [&of_rows, &of_columns, &of_addends].into_iter().flatten().all(|it| it.radius == 0.0);
        let sizes = |entries: &[Entry], doubts: &[Doubt]| -> Vec<[f64; 2]> {
            entries
                .iter()
                .zip(doubts)
                .map(|(entry, doubt)| [entry.value.abs(), entry.value.abs() + doubt.radius])
                .collect()
        };
        let mut bounds = sizes(addends, &of_addends);
        if !is_exact {
            add_products(self.machine.simd(), &mut bounds, [&sizes(left, &of_left), &sizes(right, &of_right)], *depth);
        }
        let taint = |(index, result): (usize, &Entry)| {
            let [row, column] = product.lines_of(index);
            let doubt = of_rows[row].or(of_columns[column]).or(of_addends[index]);
            if doubt.unknown.mask != 0 {
                return Unknown { undef: 0, ..doubt.unknown.spread(widths[0]) }.into();
            }
            let Some(format) = formats[0].and_then(format_of).filter(|_| on_hardware || doubt.radius > 0.0) else {
                return Taint::None;
            };
            let [least, most] = bounds[index];
            let by_term =
                if on_hardware || format == Format::Double { ROUNDINGS_PER_TERM * (*depth as u32 + 1) } else { 0 };
            let tiny = format.widen(if on_hardware { format.least_normal() } else { 1 });
            let slack = most - least + f64::from(EMULATOR_ROUNDINGS + by_term) * (format.unit_roundoff() * most + tiny);
            if slack.is_finite() {
                Interval::of(format, result.bits).widened_by(slack).into()
            } else {
                Taint::open(widths[0], Cause::Rounding)
            }
        };
        results.iter().enumerate().map(taint).collect()
    }

    /// `issuer` is the lane that has stored any results in memory.
    fn taint_results(&mut self, snippet: &Assembly, issuer: usize, product: &Product, taints: Vec<Taint>) {
        let width = product.widths[0];
        let is_steered = self.control.tainted.has(issuer);
        if !is_steered && taints.iter().all(Taint::is_none) {
            return;
        }
        let mut registers: FxHashMap<(usize, usize), Vec<Part>> = FxHashMap::default();
        for (entry, taint) in product.matrices[0].iter().zip(taints) {
            let val = Val { bits: entry.bits, taint };
            match entry.holder {
                Holder::Register { register, lane, .. }
                    if let Some(output) = snippet.bindings[register].output.filter(|it| it.width == width) =>
                {
                    self.set(output.reg, lane, val)
                }
                Holder::Register { register, lane, shift } => {
                    registers.entry((register, lane)).or_default().push(Part { offset: shift, width, val })
                }
                Holder::Memory { address, .. } => {
                    let tags = self.run.state.shadow.tags(&val, width);
                    let tags = if is_steered { &[CONTROL; 8][..tags.len()] } else { &tags };
                    self.machine.set_tags(&Access::new(Space::Shared, 1, Site::NONE), issuer, address, tags);
                }
                Holder::Literal | Holder::Absent => {}
            }
        }
        for ((register, lane), parts) in registers {
            if let Some(output) = snippet.bindings[register].output {
                self.set(output.reg, lane, concatenate(parts));
            }
        }
    }
}
