//! Atomic operations. A result is used only where the cell is the thread's own, so no order of threads shows.

use warpsmith_ir::Ordering::{self, *};
use warpsmith_ir::RmwOp::{self, *};
use warpsmith_ir::{Align, Atomicity, Flags, Op, Type, address_space};
use warpsmith_launch::{Arg, Buffer};

use super::float::kind_of;
use crate::Feature;
use crate::build::region::Handle;
use crate::build::spot::Spot;
use crate::build::{Smith, Val, element_type};
use crate::number::float::{decode, encode, is_nan, is_subnormal, magnitude};
use crate::number::int::{mask, signed};
use crate::number::{Ty, sample};

/// The trait of an atomic sum that meets a subnormal.
const SUBNORMAL_SUM: &str = "atomicrmw.fadd~subnormal";

/// The operations that PTX has, which are drawn more often than the others.
const NATIVE: &[RmwOp] = &[Xchg, Add, Max, Min, UMax, UMin, UIncWrap, UDecWrap, FAdd, FAdd];

fn first_release(op: RmwOp) -> u32 {
    match op {
        FMax | FMin => 15,
        UIncWrap | UDecWrap => 16,
        USubCond | USubSat => 20,
        FMaximum | FMinimum => 21,
        _ => 7,
    }
}

fn is_float(op: RmwOp) -> bool {
    matches!(op, FAdd | FSub | FMax | FMin | FMaximum | FMinimum)
}

/// What the cell holds afterwards.
fn updated(op: RmwOp, ty: Ty, old: u128, operand: u128) -> u128 {
    let (bits, number) = (ty.bits(), |bits| decode(kind_of(ty), bits));
    let keep_old_if = |keeps: bool| if keeps { old } else { operand };
    let new = match op {
        Xchg => operand,
        Add => old.wrapping_add(operand),
        Sub => old.wrapping_sub(operand),
        And => old & operand,
        Nand => !(old & operand),
        Or => old | operand,
        Xor => old ^ operand,
        Max => keep_old_if(signed(bits, old) > signed(bits, operand)),
        Min => keep_old_if(signed(bits, old) < signed(bits, operand)),
        UMax => old.max(operand),
        UMin => old.min(operand),
        UIncWrap if old >= operand => 0,
        UIncWrap => old + 1,
        UDecWrap if old == 0 || old > operand => operand,
        UDecWrap => old - 1,
        USubCond => old.checked_sub(operand).unwrap_or(old),
        USubSat => old.saturating_sub(operand),
        FAdd => encode(kind_of(ty), number(old) + number(operand)),
        FSub => encode(kind_of(ty), number(old) - number(operand)),
        FMax | FMaximum => keep_old_if(number(old) > number(operand)),
        FMin | FMinimum => keep_old_if(number(old) < number(operand)),
    };
    new & mask(bits)
}

impl Smith<'_> {
    fn atomicity(&mut self, orderings: &[Ordering], scopes: &[&str]) -> Atomicity {
        let ordering =
            if self.draw.coin() && orderings.contains(&Monotonic) { Monotonic } else { self.draw.pick(orderings) };
        let scope = if self.target.llvm >= 20 && self.draw.percent(25) { self.draw.pick(scopes) } else { "" };
        Atomicity { ordering, scope: self.module.cx.symbol(scope) }
    }

    fn private_atomicity(&mut self, orderings: &[Ordering]) -> Atomicity {
        self.atomicity(orderings, &["block", "device", "singlethread"])
    }

    fn atomic_int(&mut self) -> Ty {
        let wide = self.weight(Feature::WideIntegers, usize::from(self.target.has(90, 83)));
        Ty::int(self.draw.weighted(&[(10, 32), (6, 64), (2, 16), (2, 8), (wide, 128)]))
    }

    /// A cell of the thread's own. Most are not on the stack, where real programs seldom have one.
    fn own_cell(&mut self, ty: Ty) -> Option<(Handle, Spot)> {
        let mut handle = self.some_region(true);
        if self.regions[handle.region].home.is_none_or(|home| home == address_space::LOCAL) && self.draw.percent(75) {
            handle = self.new_region();
        }
        // A narrow atomic may be done on the whole word around it.
        let region = &self.regions[handle.region];
        let fits = region.align >= ty.bytes().max(4) && region.size.is_multiple_of(4);
        Some((handle, self.spot(handle, ty.bytes(), ty.bytes()).filter(|_| fits)?))
    }

    fn after_atomic(&mut self, handle: Handle, spot: &Spot, ty: Ty) {
        if self.draw.percent(30) {
            return self.look_at(handle);
        }
        let cell = self.load_at(spot, ty);
        self.keep(cell);
    }

    pub(super) fn read_modify_write(&mut self) {
        let (llvm, all) = (self.target.llvm, [RmwOp::ALL, NATIVE].concat());
        let op = self.draw.pick_where(&all, |&op| first_release(op) <= llvm).unwrap_or(Add);
        let mut ty =
            if is_float(op) || (op == Xchg && self.draw.percent(25)) { self.float_scalar() } else { self.atomic_int() };
        if is_float(op) && ty.bits() == 16 && llvm >= 19 && self.has(Feature::Vectors) && self.draw.coin() {
            ty = ty.vector(2);
        }
        let Some((handle, spot)) = self.own_cell(ty) else { return };
        let (old, operand) = if is_float(op) {
            self.float_operands(op, ty, &spot)
        } else {
            let old = Val::exact(spot.pointer, ty, self.contents(&spot, ty));
            let operand = if ty.is_float() { self.exact_operand(ty) } else { self.operand_near(&old) };
            (old, operand)
        };
        let atomic = self.private_atomicity(&[Monotonic, Acquire, Release, AcqRel, SeqCst]);
        let (align, interned) = (Align::new(ty.bytes() as u64), self.ty(ty));
        let value = self.emit(Op::AtomicRmw { op, align, atomic }, interned, &[spot.pointer, operand.value]);
        let new = self.lanewise(&[&old, &operand], &|[old, operand, _]| Some(updated(op, ty, old, operand)));
        self.record_store(&spot, &Val::exact(value, ty, new));
        if self.draw.percent(75) {
            self.keep(old.moved(value));
        }
        self.after_atomic(handle, &spot, ty);
    }

    /// Sets the cell, and picks an operand with which all its bits stay settled.
    fn float_operands(&mut self, op: RmwOp, ty: Ty, spot: &Spot) -> (Val, Val) {
        let (kind, is_sum) = (kind_of(ty), matches!(op, FAdd | FSub));
        let subnormals = !self.flushes && (!is_sum || (self.allows(SUBNORMAL_SUM) && self.draw.percent(70)));
        if is_sum && subnormals {
            self.note(SUBNORMAL_SUM);
        }
        let is_plain = |bits: u128| !is_nan(kind, bits) && (subnormals || !is_subnormal(kind, bits));
        let old = self.input_where(ty, &|_, bits| is_plain(bits));
        self.store_at(spot, &old);
        let known = old.known.clone().unwrap_or_default();
        let operand = self.input_where(ty, &|at, bits| {
            let zeros_differ = bits != known[at] && magnitude(kind, bits | known[at]) == 0;
            is_plain(bits) && is_plain(updated(op, ty, known[at], bits)) && (is_sum || !zeros_differ)
        });
        (old, operand)
    }

    pub(super) fn compare_exchange(&mut self) {
        let ty = self.atomic_int();
        let Some((handle, spot)) = self.own_cell(ty) else { return };
        let old = Val::exact(spot.pointer, ty, self.contents(&spot, ty));
        let expected = match old.known.clone() {
            Some(known) => self.input_with(ty, &mut |draw, at| {
                if draw.coin() { known[at] } else { sample::near(draw, ty, known[at]) }
            }),
            None => self.operand(ty),
        };
        let new = self.operand_or_constant(ty);
        let success = self.private_atomicity(&[Monotonic, Acquire, Release, AcqRel, SeqCst]);
        let failure = match success.ordering {
            Monotonic | Release => Monotonic,
            SeqCst => self.draw.pick(&[Monotonic, Acquire, SeqCst]),
            _ => self.draw.pick(&[Monotonic, Acquire]),
        };
        let op = Op::CmpXchg { align: Align::new(ty.bytes() as u64), success, failure: Some(failure) };
        let pair = self.pair_type(ty, Ty::I1);
        let pair = self.emit(op, pair, &[spot.pointer, expected.value, new.value]);
        let matched = Val::exact(pair, Ty::I1, self.lanewise(&[&old, &expected], &|[a, b, _]| Some((a == b).into())));
        self.record_store(&spot, &self.selected(pair, &matched, [&new, &old]));
        self.keep_pair(pair, [old, matched]);
        self.after_atomic(handle, &spot, ty);
    }

    /// An atomic store or load, at times after a fence.
    pub(super) fn atomic_access(&mut self) {
        let ty = if self.draw.percent(25) { self.float_scalar() } else { self.atomic_int() };
        let Some((handle, spot)) = self.own_cell(ty) else { return };
        if self.draw.percent(25) {
            let fence = self.private_atomicity(&[Acquire, Release, AcqRel, SeqCst]);
            self.emit(Op::Fence(fence), Type::VOID, &[]);
        }
        let (align, interned) = (Align::new(ty.bytes() as u64), self.ty(ty));
        if self.draw.coin() {
            let (val, atomic) =
                (self.exact_operand(ty), self.private_atomicity(&[Unordered, Monotonic, Release, SeqCst]));
            self.emit(Op::Store { align, atomic: Some(atomic) }, Type::VOID, &[val.value, spot.pointer]);
            self.record_store(&spot, &val);
            return self.after_atomic(handle, &spot, ty);
        }
        let atomic = Some(self.private_atomicity(&[Unordered, Monotonic, Acquire, SeqCst]));
        let value = self.emit(Op::Load { align, atomic }, interned, &[spot.pointer]);
        self.keep_widened(Val::exact(value, ty, self.contents(&spot, ty)));
    }

    /// All threads update a few cells side by side, with an operation whose order does not matter.
    pub(super) fn contention(&mut self) {
        const CELLS: usize = 4;
        let ty = Ty::int(self.atomic_int().bits().min(64));
        let op = self.draw.pick(&[Add, Sub, And, Or, Xor, Max, Min, UMax, UMin]);
        let mut draw = self.draw.fork();
        let cells = Buffer::from_bits(element_type(ty), [(); CELLS].map(|()| sample::int(&mut draw, ty.bits()) as u64));
        let start = self.hand_down(&mut |kernel| {
            kernel.launch.args.push(Arg::Buffer(cells.clone()));
            kernel.add_param(Type::PTR, Default::default())
        });
        let steps: Vec<i128> = (0..self.threads).map(|_| draw.below(CELLS) as i128).collect();
        let (pointer, operand) = (self.index(start, ty.bytes(), &steps), self.operand(ty));
        let atomic = self.atomicity(&[Monotonic, AcqRel, SeqCst], &["device"]);
        let (align, interned) = (Align::new(ty.bytes() as u64), self.ty(ty));
        let flags = if self.draw.percent(10) { Flags::VOLATILE } else { Flags::empty() };
        self.emit_with(Op::AtomicRmw { op, align, atomic }, flags, interned, &[pointer, operand.value]);
    }
}
