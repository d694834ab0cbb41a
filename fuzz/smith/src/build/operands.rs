//! Finds operands: an earlier value, a constant, or a new input made to order.

use warpsmith_ir::{FloatPredicate, IntPredicate};

use super::{Certainty, Lanes, Pooled, Smith, Style, Val};
use crate::choices::Draw;
use crate::number::{Ty, float, int, sample};

/// Says whether the element at an index of [`Lanes`] may have these bits. 0, 1 or -1 must be allowed.
pub(crate) type Allowed<'a> = &'a dyn Fn(usize, u128) -> bool;

impl Smith<'_> {
    /// Offers a result to later steps. If none takes it, it gets an output slot.
    pub(crate) fn keep(&mut self, val: Val) {
        let style = Style::draw(&mut self.draw.fork());
        let widest_followed = if val.ty.is_float() { 64 } else { 128 };
        if val.certainty == Certainty::Loose || val.ty.bits() > widest_followed {
            return self.output(&val, style);
        }
        self.frame.pool.push(Pooled { val, used: false, step: self.step, style: Some(style) });
    }

    /// Offers a value to later steps that needs no output slot.
    pub(crate) fn offer(&mut self, val: Val) {
        self.frame.pool.push(Pooled { val, used: false, step: self.step, style: None });
    }

    /// Writes out and forgets the values after the first `kept`.
    pub(crate) fn flush(&mut self, kept: usize) {
        let step = self.step;
        for entry in self.frame.pool.split_off(kept) {
            if let Some(style) = entry.style.filter(|style| !entry.used || style.even_if_used) {
                self.step = entry.step;
                self.output(&entry.val, style);
            }
        }
        self.step = step;
    }

    /// An earlier value that `fits`: mostly the latest that is unused.
    pub(crate) fn earlier(&mut self, fits: &dyn Fn(&Self, &Val) -> bool) -> Option<Val> {
        let may_be_used = self.draw.percent(35);
        let start = if may_be_used { self.draw.below(self.frame.pool.len()) + 1 } else { usize::MAX };
        let suits = |entry: &Pooled| (may_be_used || !entry.used) && fits(self, &entry.val);
        let index = self.frame.pool.iter().take(start).rposition(suits)?;
        self.frame.pool[index].used = true;
        Some(self.frame.pool[index].val.clone())
    }

    fn earlier_of(&mut self, ty: Ty, fits: &dyn Fn(&Self, &Val) -> bool) -> Option<Val> {
        let wanted = self.draw.percent(80);
        self.earlier(&|smith, val| wanted && val.ty == ty && smith.survives_flushing(val) && fits(smith, val))
    }

    /// Any value of this type that is no constant.
    pub(crate) fn operand(&mut self, ty: Ty) -> Val {
        self.earlier_of(ty, &|_, _| true).unwrap_or_else(|| self.fresh(ty))
    }

    /// An operand all of whose bits are settled, also those of a NaN.
    pub(crate) fn exact_operand(&mut self, ty: Ty) -> Val {
        self.earlier_of(ty, &|_, val| val.certainty == Certainty::Exact).unwrap_or_else(|| self.fresh(ty))
    }

    pub(crate) fn operand_or_constant(&mut self, ty: Ty) -> Val {
        if self.draw.percent(35) { self.constant_where(ty, &|_| true) } else { self.operand(ty) }
    }

    /// A known operand whose every element is `allowed`.
    pub(crate) fn operand_where(&mut self, ty: Ty, allowed: Allowed) -> Val {
        let lanes = ty.lanes();
        let fits = |smith: &Self, val: &Val| {
            let mut indices = smith.active().flat_map(|thread| thread * lanes..(thread + 1) * lanes);
            val.known.as_ref().is_some_and(|known| indices.all(|at| allowed(at, known[at])))
        };
        self.earlier_of(ty, &fits).unwrap_or_else(|| self.input_where(ty, allowed))
    }

    /// A new input whose every element is `allowed`. Threads that do not come here get what would be undefined, to catch
    /// a compiler that lets them.
    pub(crate) fn input_where(&mut self, ty: Ty, allowed: Allowed) -> Val {
        let (reach, flushed) = (self.reach, self.flushed(ty));
        self.input_with(ty, &mut |draw, at| {
            let fits = |bits| !flushed(bits) && (!reach.has(at / ty.lanes()) || allowed(at, bits));
            sample::satisfying(draw, ty, fits).unwrap_or(0)
        })
    }

    /// An operand that is often equal or next to `other`.
    pub(crate) fn operand_near(&mut self, other: &Val) -> Val {
        let (ty, flushed) = (other.ty, self.flushed(other.ty));
        match other.known.clone().filter(|_| self.draw.percent(65)) {
            Some(known) => self.input_with(ty, &mut |draw, at| {
                Some(sample::near(draw, ty, known[at])).filter(|&bits| !flushed(bits)).unwrap_or(0)
            }),
            None => self.operand(ty),
        }
    }

    /// A new input. At times its integers are all short, so that flags hold further on.
    pub(crate) fn fresh(&mut self, ty: Ty) -> Val {
        if ty.is_float() || !self.draw.percent(20) {
            return self.input_where(ty, &|_, _| true);
        }
        let (width, is_signed) = (sample::position(&mut self.draw, ty.bits()).max(1), self.draw.coin());
        self.input_with(ty, &mut |draw, _| {
            let short = sample::int(draw, width);
            if is_signed { int::wrap(ty.bits(), int::signed(width, short)) } else { short }
        })
    }

    pub(crate) fn input_with(&mut self, ty: Ty, make: &mut dyn FnMut(&mut Draw, usize) -> u128) -> Val {
        let lanes = self.lanes_with(ty, make);
        self.input(ty, lanes)
    }

    /// The bits that `make` gives for each index.
    pub(crate) fn lanes_with(&mut self, ty: Ty, make: &mut dyn FnMut(&mut Draw, usize) -> u128) -> Lanes {
        let mut draw = self.draw.fork();
        (0..self.threads * ty.lanes()).map(|at| make(&mut draw, at) & int::mask(ty.bits())).collect()
    }

    /// A constant whose every element is `allowed`; a vector is mostly the same in each.
    pub(crate) fn constant_where(&mut self, ty: Ty, allowed: &dyn Fn(u128) -> bool) -> Val {
        let flushed = self.flushed(ty);
        self.constant_with(ty, &|draw| {
            sample::satisfying(draw, ty, |bits| !flushed(bits) && allowed(bits)).unwrap_or(0)
        })
    }

    pub(crate) fn constant_with(&mut self, ty: Ty, make: &dyn Fn(&mut Draw) -> u128) -> Val {
        if ty.len.is_none() || self.draw.coin() {
            let bits = make(&mut self.draw);
            return self.splat(ty, bits);
        }
        let lanes: Vec<u128> = (0..ty.lanes()).map(|_| make(&mut self.draw)).collect();
        self.constant(ty, &lanes)
    }

    /// A constant whose elements are drawn one by one.
    pub(crate) fn scattered(&mut self, ty: Ty) -> Val {
        let mut draw = self.draw.fork();
        let lanes: Vec<u128> = (0..ty.lanes()).map(|_| sample::number(&mut draw, ty)).collect();
        self.constant(ty, &lanes)
    }

    /// Says of bits whether this kernel may flush them to zero.
    fn flushed(&self, ty: Ty) -> impl Fn(u128) -> bool + use<> {
        let kind = ty.float_kind().filter(|_| self.flushes);
        move |bits| kind.is_some_and(|kind| float::is_subnormal(kind, bits))
    }

    /// An `i1` in the shape of `shape`, mostly from a compare.
    pub(crate) fn condition(&mut self, shape: Ty) -> Val {
        let ty = shape.with_bits(1);
        if let Some(earlier) = self.earlier_of(ty, &|_, _| true) {
            return earlier;
        }
        match self.draw.below(32) {
            0 => self.constant_where(ty, &|_| true),
            1..=6 => self.fresh(ty),
            _ => {
                let compared = shape.of(self.any_scalar());
                self.some_compare(compared)
            }
        }
    }

    /// A compare of two values of this type that are often close.
    pub(crate) fn some_compare(&mut self, ty: Ty) -> Val {
        let right = self.operand_or_constant(ty);
        let left = self.operand_near(&right);
        if ty.is_float() {
            let predicate = self.draw.pick(FloatPredicate::ALL);
            self.fcmp(predicate, &left, &right)
        } else {
            let predicate = self.draw.pick(IntPredicate::ALL);
            self.icmp(predicate, &left, &right)
        }
    }
}
