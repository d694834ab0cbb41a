//! Runs inline PTX in the caller's emulator, and works out the taints of what it gives and stores.

use std::ops::BitOr;

use warpsmith_machine::{
    Access, FloatFormat, Flow, InlineRun, Lanes, Mask, OpenBits, Site, Space, Stop, Touch, Transfer,
};

use super::turn::Turn;
use crate::assembly::Assembly;
use crate::code::{Item, Reg};
use crate::pointers::as_pointer;
use crate::scalar::format::Format;
use crate::scalar::ones;
use crate::shadow::{CONTROL, INEXACT};
use crate::taint::{Cause, Interval, Part, Taint, Unknown, Val, concatenate};

/// The error of PTX's approximate `float` instructions that keep order, in units of the last place. They are the same
/// in the emulator on both sides of a comparison, and need not be on a GPU.
const APPROXIMATE_ULPS: i64 = 4;
/// Likewise for `double`, of which they give 20 bits.
const APPROXIMATE_DOUBLE_ULPS: i64 = 1 << 34;

/// The most inputs with intervals whose ends are tried in every combination.
const MOST_VARYING: usize = 3;

pub(super) type Operands = Vec<Lanes<u64>>;

impl Turn<'_, '_, '_> {
    /// Whether any lane goes on.
    pub(super) fn assembly(&mut self, snippet: &Assembly) -> Result<bool, Stop> {
        let mut operands = std::mem::take(&mut self.run.state.spare_operands);
        operands.resize(operands.len().max(snippet.bindings.len()), Lanes::splat(0));
        for (operand, binding) in operands.iter_mut().zip(&snippet.bindings) {
            *operand = *self.row(binding.input.map_or(Reg::ZERO, |input| input.reg));
        }
        if let Flow::Gathered(steering) = &snippet.effects.flow {
            self.ask_for_products(snippet, steering);
        }
        self.machine.record_touches();
        let InlineRun { done, control_tainted, open, products } = self.emulate(snippet, &mut operands)?;
        let touches = self.machine.take_touches();
        self.check_provenance(snippet, &touches)?;
        let all = self.mask;
        let effects = &snippet.effects;
        if self.run.scope.audits {
            let address = if let Flow::Transfer(transfer) = &effects.flow { transfer.address } else { None };
            self.check_touches(&touches, address.and_then(|number| snippet.bindings[number].input))?;
        }
        self.run.state.order_shows |= effects.synchronises;
        let tainted = if self.is_unbounded(snippet) {
            all
        } else {
            snippet.inputs().fold(Mask::NONE, |all, (_, input)| all | self.tainted(input.reg))
        };
        self.taint_control(control_tainted);
        let meets_others = matches!(effects.flow, Flow::Any | Flow::Gathered(_));
        if meets_others && self.is_in_tainted_block() {
            self.taint_control(all);
        }
        self.set_mask(done);
        for (number, output) in snippet.outputs() {
            let (bits, kept) = (&operands[number], ones(output.width));
            self.write(output.reg, &Lanes::from_fn(|lane| bits[lane] & kept));
        }
        self.run.state.spare_operands = operands;
        // An approximate instruction is unknown but fixed, so in the emulator both sides get the same from it.
        let on_hardware = self.run.scope.options.on_hardware && self.run.scope.options.bounds;
        match &effects.flow {
            _ if effects.reads_clock => self.spoil(snippet, done, &Taint::open(64, Cause::Unspecified)),
            Flow::Transfer(transfer) => self.follow_transfer(snippet, transfer, &touches)?,
            Flow::Moves if !tainted.is_empty() => self.follow_moves(snippet, tainted)?,
            Flow::Monotonic(monotonic) if let Some(format) = format_of(monotonic.format) => {
                let loose = monotonic.approximate && on_hardware;
                let lanes = if loose { done } else { tainted };
                self.follow_order(snippet, lanes, format, monotonic.breaks_at_zero, loose)?;
                if monotonic.negates {
                    // What it negates may be a product, and then ptxas may still fuse that.
                    self.note_products(snippet, tainted, format);
                }
            }
            Flow::Gathered(steering) => self.follow_products(snippet, steering, &products)?,
            Flow::Any => self.follow_any(snippet, all, tainted, &touches),
            _ => {
                tainted.lanes().for_each(|lane| self.spoil(snippet, Mask::only(lane), &self.input_taint(snippet, lane)))
            }
        }
        if let Some(format) = effects.fusible_product.and_then(format_of) {
            self.note_products(snippet, done, format);
        }
        open.into_iter().for_each(|bits| self.leave_open(snippet, bits));
        Ok(!done.is_empty())
    }

    fn leave_open(&mut self, snippet: &Assembly, OpenBits { operand, lane, bits }: OpenBits) {
        let Some(output) = snippet.bindings[operand].output else { return };
        let val = self.get(output.reg, lane);
        let unknown = val.unknown(output.width).merge(Unknown::open(bits, Cause::Unspecified));
        self.set(output.reg, lane, Val { taint: unknown.into(), ..val });
    }

    /// Whether exact inputs may give other results than the emulator's, by an amount that is not worked out.
    fn is_unbounded(&self, snippet: &Assembly) -> bool {
        let options = self.run.scope.options;
        let is_followed = matches!(snippet.effects.flow, Flow::Monotonic(_));
        options.bounds
            && (snippet.fuses_within() || options.on_hardware && snippet.effects.approximates && !is_followed)
    }

    /// Marks each output as a product that a later sum may take unrounded.
    fn note_products(&mut self, snippet: &Assembly, lanes: Mask, format: Format) {
        if !self.run.scope.options.bounds {
            return;
        }
        for (_, output) in snippet.outputs() {
            for lane in lanes.lanes() {
                self.set(output.reg, lane, self.get(output.reg, lane).into_product(output.width, format));
            }
        }
    }

    /// An input of `lane`, as the snippet may take it.
    fn input(&self, snippet: &Assembly, input: Item, lane: usize) -> Val {
        let val = self.get(input.reg, lane);
        if snippet.effects.fusible_sum { val.or_unrounded() } else { val }
    }

    pub(super) fn emulate(&mut self, snippet: &Assembly, operands: &mut Operands) -> Result<InlineRun, Stop> {
        let group = self.group();
        let site = self.site();
        let Some(runner) = &mut self.run.inline_ptx else { return Err(Stop::not_modelled("inline PTX", site)) };
        runner.run(snippet.snippet, self.machine, self.warp, group, site, operands)
    }

    /// Runs a pure snippet again, with each input as `input` changes it.
    fn emulate_with(&mut self, snippet: &Assembly, input: impl Fn(usize, Item, &Val) -> u64) -> Result<Operands, Stop> {
        let mut operands = vec![Lanes::splat(0); snippet.bindings.len()];
        for (number, item) in snippet.inputs() {
            for lane in self.mask.lanes() {
                operands[number][lane] = input(number, item, &self.input(snippet, item, lane));
            }
        }
        self.emulate(snippet, &mut operands)?;
        Ok(operands)
    }

    /// What follows for a result of 64 bits, any of which may depend on any input of `lane`.
    fn input_taint(&self, snippet: &Assembly, lane: usize) -> Taint {
        let mut unknown = Unknown::default();
        let mut poison = false;
        if self.is_unbounded(snippet) {
            unknown = Unknown::open(u64::MAX, Cause::Rounding);
        }
        for (number, input) in snippet.inputs() {
            let val = self.input(snippet, input, lane);
            let val = if snippet.is_address(number) { as_pointer(val, input.width) } else { val };
            unknown = unknown.merge(val.unknown(input.width));
            poison = poison || val.taint.is_poison();
        }
        // An operand that is undef is often one that the snippet has no use for.
        if poison { Taint::Poison } else { Unknown { undef: 0, ..unknown.spread(64) }.into() }
    }

    /// Gives every output of `lanes` this taint of 64 bits.
    fn spoil(&mut self, snippet: &Assembly, lanes: Mask, taint: &Taint) {
        for (_, output) in snippet.outputs() {
            for lane in lanes.lanes() {
                self.set(
                    output.reg,
                    lane,
                    Val { bits: self.row(output.reg)[lane], taint: taint.clone() }.slice(64, 0, output.width),
                );
            }
        }
    }

    /// Each lane's results may depend on any lane's inputs and loads.
    fn follow_any(&mut self, snippet: &Assembly, all: Mask, tainted: Mask, touches: &[Touch]) {
        let unknown_of = |taint| Val { bits: 0, taint }.unknown(64);
        // Where an object lies changes nothing of what is found there.
        let counts = |number, taint: &Taint| !(snippet.is_address(number) && taint.only_locates());
        let counting = snippet.inputs().map(|(number, input)| self.tainted_so(input.reg, |it| counts(number, it)));
        let doubtful =
            if self.is_unbounded(snippet) { tainted } else { counting.fold(all - self.mask, Mask::bitor) & tainted };
        let mut unknown = doubtful
            .lanes()
            .fold(Unknown::default(), |all, lane| all.merge(unknown_of(self.input_taint(snippet, lane))));
        let from_inputs = unknown.mask != 0;
        for touch in touches.iter().filter(|touch| !touch.store && (touch.racy || touch.tag != 0)) {
            let taint = if touch.racy {
                self.racy(touch.lane, 64)
            } else {
                Taint::open(64, self.run.state.shadow.cause(touch.tag))
            };
            unknown = unknown.merge(unknown_of(taint));
        }
        if unknown.mask != 0 {
            self.spoil(snippet, self.mask, &Unknown { undef: 0, ..unknown }.into());
        }
        // An asynchronous copy brings its own tags, so only taints of the inputs and of atomics reach what is stored.
        let spoils_stores = from_inputs || !snippet.effects.copies && unknown.mask != 0;
        // A sum of inexact floats is only inexact, so that a run that follows the subject can settle it.
        let tag = if spoils_stores && unknown.cause == Cause::Rounding { INEXACT } else { CONTROL };
        for touch in
            touches.iter().filter(|touch| touch.store && (spoils_stores || self.control.tainted.has(touch.lane)))
        {
            self.machine.set_tags(
                &Access::new(Space::Generic, 1, Site::NONE),
                touch.lane,
                touch.generic,
                &vec![if self.control.tainted.has(touch.lane) { CONTROL } else { tag }; touch.size],
            );
        }
        // Lanes that wait inside the snippet take their inputs to lanes that this call does not see.
        self.taint_control(if all == self.mask || !from_inputs { Mask::NONE } else { tainted });
    }

    fn follow_transfer(&mut self, snippet: &Assembly, transfer: &Transfer, touches: &[Touch]) -> Result<(), Stop> {
        let Transfer { guard, address, ref values, ref moves } = *transfer;
        let input = |number: Option<usize>| snippet.bindings[number?].input;
        for (to, from) in snippet.outputs().map(|(to, _)| (to, Some(to))).chain(moves.iter().copied()) {
            let Some(output) = snippet.bindings[to].output else { continue };
            let tainted = input(from).map_or(Mask::NONE, |it| self.tainted(it.reg));
            for lane in (tainted | self.tainted(output.reg)).lanes() {
                let val = input(from).map(|it| self.get(it.reg, lane).slice(it.width, 0, output.width));
                let bits = self.row(output.reg)[lane];
                self.set(output.reg, lane, val.filter(|val| val.bits == bits).unwrap_or(Val::exact(bits)));
            }
        }
        input(guard).map_or(Ok(()), |guard| self.rely_on(guard.reg, 1, "inline PTX under a guard that is"))?;
        let touched = touches.iter().fold(Mask::NONE, |all, touch| all | Mask::only(touch.lane));
        if let Some(address) = input(address) {
            // The emulator has checked the bounds, so the access here is of no bytes.
            self.within(touched, |turn| {
                turn.rely_on_address(address.reg, &Access::new(Space::Generic, 0, Site::NONE))
            })?;
        }
        // The emulator has left plain bytes and exact registers, which is right for most lanes.
        let marked = touches.iter().filter(|touch| touch.racy || touch.tag != 0).map(|touch| Mask::only(touch.lane));
        let bindings = values.iter().flatten().map(|&number| snippet.bindings[number]);
        let tainted = bindings.flat_map(|it| it.input.into_iter().chain(it.output)).map(|it| self.tainted(it.reg));
        let lanes = touched & marked.chain(tainted).fold(self.control.tainted | !self.mask, Mask::bitor);
        lanes.lanes().for_each(|lane| self.transfer_lane(snippet, values, lane, touches));
        Ok(())
    }

    fn transfer_lane(&mut self, snippet: &Assembly, values: &[Option<usize>], lane: usize, touches: &[Touch]) {
        let own: Vec<&Touch> = touches.iter().filter(|touch| touch.lane == lane).collect();
        let own = || own.iter();
        let start = own().map(|touch| touch.generic).min().unwrap_or(0);
        let stores = own().any(|touch| touch.store);
        let size = (own().map(|touch| touch.size).sum::<usize>() / values.len().max(1)).clamp(1, 8);
        let access = Access::new(Space::Generic, 1, Site::NONE);
        let width = 8 * size as u32;
        let has_one_each = own().len() == values.len();
        for (index, number) in values.iter().enumerate() {
            let at = own().nth(index).filter(|_| has_one_each).map_or(start + (index * size) as u64, |it| it.generic);
            let binding = number.map(|number| snippet.bindings[number]);
            if stores {
                let val = binding.and_then(|it| it.input).map(|it| self.get(it.reg, lane).slice(it.width, 0, width));
                let tags = self.run.state.shadow.tags(&val.unwrap_or_default(), width);
                self.machine.set_tags(
                    &access,
                    lane,
                    at,
                    if self.control.tainted.has(lane) { &[CONTROL; 8][..size] } else { &tags },
                );
            } else if let Some(output) = binding.and_then(|it| it.output) {
                let (bits, tags) = (self.row(output.reg)[lane], &mut [0; 8][..size]);
                self.machine.map().tags(&access, lane, at, tags);
                let mut val = self.run.state.shadow.value(bits & ones(width), tags);
                if own().any(|touch| touch.racy) {
                    val.taint = self.racy(lane, output.width);
                } else if width != output.width && !val.taint.is_poison() {
                    val.taint = val.unknown(width).spread(output.width).into();
                }
                self.set(output.reg, lane, Val { bits, ..val });
            }
        }
    }

    /// The bits that change when all the unknown ones of the inputs are flipped are those that they are moved to.
    fn follow_moves(&mut self, snippet: &Assembly, lanes: Mask) -> Result<(), Stop> {
        let flipped = self.emulate_with(snippet, |_, item, val| val.bits ^ val.unknown(item.width).mask)?;
        for lane in lanes.lanes() {
            let whole = Val { bits: 0, taint: self.input_taint(snippet, lane) };
            for (number, output) in snippet.outputs() {
                let bits = self.row(output.reg)[lane];
                let moved = Unknown::open((bits ^ flipped[number][lane]) & ones(output.width), whole.unknown(64).cause);
                self.set(
                    output.reg,
                    lane,
                    Val { bits, taint: if whole.taint.is_poison() { Taint::Poison } else { moved.into() } },
                );
            }
        }
        Ok(())
    }

    /// Tries each input at each end of its interval.
    fn follow_order(
        &mut self,
        snippet: &Assembly,
        lanes: Mask,
        format: Format,
        breaks_at_zero: bool,
        loose: bool,
    ) -> Result<(), Stop> {
        let varying: Vec<usize> =
            snippet.inputs().filter(|(_, input)| !self.tainted(input.reg).is_empty()).map(|(it, _)| it).collect();
        let mut corners = Vec::new();
        for corner in (0..1usize << varying.len().min(MOST_VARYING)).filter(|_| !varying.is_empty()) {
            let high = |number| {
                varying.iter().take(MOST_VARYING).position(|&it| it == number).is_some_and(|bit| corner >> bit & 1 == 1)
            };
            corners.push(self.emulate_with(snippet, |number, item, val| {
                end(val, item.width, format, high(number)).map_or(val.bits, |it| it.0)
            })?);
        }
        for lane in lanes.lanes() {
            let bounded = |(_, item): (usize, Item)| {
                end(&self.input(snippet, item, lane), item.width, format, false)
                    .is_some_and(|(_, has_zero)| !(has_zero && breaks_at_zero))
            };
            if varying.len() > MOST_VARYING || !snippet.inputs().all(bounded) {
                self.spoil(snippet, Mask::only(lane), &self.input_taint(snippet, lane));
                continue;
            }
            for (number, output) in snippet.outputs() {
                let results = corners.iter().map(|corner| corner[number][lane]);
                self.set(output.reg, lane, hull(self.row(output.reg)[lane], results, output.width, format, loose));
            }
        }
        Ok(())
    }
}

/// `None` for a format that IR has no type for.
pub(super) fn format_of(format: FloatFormat) -> Option<Format> {
    match format {
        FloatFormat::F64 => Some(Format::Double),
        FloatFormat::F32 => Some(Format::Single),
        FloatFormat::F16 => Some(Format::Half),
        FloatFormat::Bf16 => Some(Format::BFloat),
        FloatFormat::Tf32 | FloatFormat::E5m2 | FloatFormat::E4m3 => None,
    }
}

/// `val` with each of its floats at one end of its interval, and whether an interval has a zero. Where the taint does
/// not say which floats they are, a value of the width of `format`, or of two of them, is taken to be of that format.
fn end(val: &Val, width: u32, format: Format, high: bool) -> Option<(u64, bool)> {
    let format = match &val.taint {
        _ if val.is_certain() => return Some((val.bits, false)),
        Taint::Float(interval, _) => interval.format,
        Taint::Parts(parts) if parts.iter().all(|part| part.width == format.width()) => format,
        _ if width == format.width() => format,
        _ => return None,
    };
    (0..width).step_by(format.width() as usize).try_fold((0, false), |(bits, has_zero), offset| {
        let interval =
            val.slice(width, offset, format.width()).interval(format).ok().filter(|interval| !interval.nan)?;
        Some((
            bits | format.at_rank(if high { interval.high } else { interval.low }) << offset,
            has_zero || interval.has_zero(),
        ))
    })
}

/// `shown`, where each of its floats may be anything between those of `others`.
fn hull(shown: u64, others: impl Iterator<Item = u64> + Clone, width: u32, format: Format, loose: bool) -> Val {
    let size = format.width();
    if !width.is_multiple_of(size) {
        return Val { bits: shown, taint: Taint::open(width, Cause::Rounding) };
    }
    concatenate((0..width).step_by(size as usize).map(|offset| {
        let field = |bits: u64| bits >> offset & ones(size);
        let mut interval = others.clone().map(field).fold(Interval::of(format, field(shown)), Interval::with);
        if loose && !interval.has_zero() && !interval.has_infinity() {
            interval = interval.widened_by_ulps(if format == Format::Double {
                APPROXIMATE_DOUBLE_ULPS
            } else {
                APPROXIMATE_ULPS
            });
        }
        Part { offset, width: size, val: Val { bits: field(shown), taint: interval.into() } }
    }))
}
