//! The common operations on all 32 lanes at once, in a loop that takes one jump for each.
//!
//! Each form computes the bits of every lane with the same scalar function that the slow path uses, with the operation
//! fixed so that the compiler can vectorise it. It also notes whether a running lane gave poison or a NaN. Only then,
//! and for lanes whose operands have taints, are the lanes [worked out again](super::by_lane).
//!
//! Where a whole warp has the same operands, one lane is computed for all.

use warpsmith_ir::{Flags, IntPredicate};
use warpsmith_machine::{InputAccess, LANES, Lanes, Machine, Mask, Space};

use super::extents::{Extent, Extents};
use crate::bank::Register;
use crate::code::{Addressed, Offset, Op, Piece, Pure, Reg, Transfer};
use crate::scalar::float::{Clamp, FloatFn, FloatOp, Flush};
use crate::scalar::format::{Format, Rounding};
use crate::scalar::int::{IntFn, IntOp};
use crate::scalar::{ones, signed};

/// The registers of a frame, as the running lanes see them.
pub(super) struct Vectors<'a> {
    pub frame: &'a mut [Register],
    pub constants: &'a [Register],
    pub mask: Mask,
    /// All ones in the lanes of `mask`.
    pub active: &'a Lanes<u64>,
}

/// An operation with its registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Applied<F> {
    function: F,
    dst: Reg,
    args: [Reg; 3],
}

/// An [`Offset`], with the indices that make a small step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stride {
    dst: Reg,
    args: [Reg; 2],
    index_width: u8,
    width: u8,
    space: Space,
    scale: u64,
    /// From so many below zero, and so many more.
    backwards: u64,
    steps: u64,
}

impl Stride {
    pub(super) fn new(&Offset { dst, base, index, index_width, scale, width, space, flags }: &Offset) -> Self {
        let steps = if flags.is_empty() { u64::MAX } else { (1 << 29) >> scale.max(1).ilog2() };
        let backwards = if flags.contains(Flags::NUW) { 0 } else { steps / 2 };
        Self {
            dst,
            args: [base, index],
            index_width: index_width as u8,
            width: width as u8,
            space,
            scale,
            backwards,
            steps,
        }
    }
}

/// Makes the enum of forms, and the ways to it and from it, out of one table.
macro_rules! forms {
    ($($int:ident: $int_op:expr),*; $($float:ident: $float_op:ident $format:ident),*) => {
        /// Which loop does an operation, and all that this needs.
        #[derive(Clone, Debug)]
        #[repr(u8)]
        pub(crate) enum Form {
            $($int(Applied<IntFn>),)*
            $($float(Applied<FloatFn>),)*
            /// These three have a branch on the width unless that is a constant, so it is 32.
            CheckedMul(Applied<IntFn>),
            FunnelLeft(Applied<IntFn>),
            FunnelRight(Applied<IntFn>),
            CompareSingles(Applied<FloatFn>),
            CompareDoubles(Applied<FloatFn>),
            /// The condition comes first.
            Select { dst: Reg, args: [Reg; 3] },
            /// It changes only taints.
            Copy { dst: Reg, src: Reg },
            Splice { dst: Reg, pieces: Box<[Piece]> },
            Offset(Stride),
            /// One of 64 bits throughout, whose scale is a power of two.
            WideOffset(Stride),
            Load { dst: Reg, address: Reg, access: InputAccess },
            /// None does.
            Other,
        }

        impl Form {
            fn of_integer(it: Applied<IntFn>) -> Self {
                let at_32 = |form| if it.function.width == 32 { form } else { Self::Other };
                match it.function.op {
                    IntOp::Mul if !it.function.flags.is_empty() => at_32(Self::CheckedMul(it)),
                    IntOp::FunnelLeft => at_32(Self::FunnelLeft(it)),
                    IntOp::FunnelRight => at_32(Self::FunnelRight(it)),
                    $(op if op == $int_op => Self::$int(it),)*
                    _ => Self::Other,
                }
            }

            fn of_float(it: Applied<FloatFn>) -> Self {
                let FloatFn { op, format, rounding, flush, clamp, .. } = it.function;
                match (op, format) {
                    _ if (rounding, flush, clamp) != (Rounding::NearestEven, Flush::Never, Clamp::None) => Self::Other,
                    $((FloatOp::$float_op, Format::$format) => Self::$float(it),)*
                    (FloatOp::Compare(_), Format::Single) => Self::CompareSingles(it),
                    (FloatOp::Compare(_), Format::Double) => Self::CompareDoubles(it),
                    _ => Self::Other,
                }
            }
        }

        impl Vectors<'_> {
            /// Gives the lanes to work out again, or `None` if it has done nothing.
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn run(&mut self, form: &Form, machine: &mut Machine<'_>, extents: &Extents) -> Option<Mask> {
                Some(match form {
                    $(Form::$int(it) => self.integer(it, $int_op),)*
                    $(Form::$float(it) => self.float(it, Format::$format, FloatOp::$float_op),)*
                    Form::CheckedMul(it) => self.word(it, IntOp::Mul),
                    Form::FunnelLeft(it) => self.word(it, IntOp::FunnelLeft),
                    Form::FunnelRight(it) => self.word(it, IntOp::FunnelRight),
                    Form::CompareSingles(it) => self.float(it, Format::Single, comparison(it.function.op)?),
                    Form::CompareDoubles(it) => self.float(it, Format::Double, comparison(it.function.op)?),
                    Form::Select { dst, args } => self.select(*dst, args),
                    Form::Copy { dst, src } => self.copy(*dst, *src),
                    Form::Splice { dst, pieces } => self.splice(*dst, pieces),
                    Form::Offset(stride) => self.offset(stride, self.extent(stride, extents)?),
                    Form::WideOffset(stride) => {
                        let (wide, shift) = (Stride { index_width: 64, width: 64, ..*stride }, stride.scale.trailing_zeros());
                        self.scaled_offset(&wide, self.extent(stride, extents)?, |index| index << (shift % 64))
                    }
                    Form::Load { dst, address, access } => self.load_input(*dst, *address, access, machine)?,
                    Form::Other => return None,
                })
            }
        }
    };
}

forms! {
    Add: IntOp::Add, Sub: IntOp::Sub, Mul: IntOp::Mul, Shl: IntOp::Shl, LShr: IntOp::LShr, AShr: IntOp::AShr,
    And: IntOp::And, Or: IntOp::Or, Xor: IntOp::Xor, Trunc: IntOp::Trunc, ZExt: IntOp::ZExt, SExt: IntOp::SExt,
    UMin: IntOp::UMin, UMax: IntOp::UMax, SMin: IntOp::SMin, SMax: IntOp::SMax,
    Eq: IntOp::Compare(IntPredicate::Eq), Ne: IntOp::Compare(IntPredicate::Ne),
    Ult: IntOp::Compare(IntPredicate::Ult), Ule: IntOp::Compare(IntPredicate::Ule),
    Ugt: IntOp::Compare(IntPredicate::Ugt), Uge: IntOp::Compare(IntPredicate::Uge),
    Slt: IntOp::Compare(IntPredicate::Slt), Sle: IntOp::Compare(IntPredicate::Sle),
    Sgt: IntOp::Compare(IntPredicate::Sgt), Sge: IntOp::Compare(IntPredicate::Sge);
    AddSingles: Add Single, SubSingles: Sub Single, MulSingles: Mul Single, DivSingles: Div Single,
    FmaSingles: Fma Single, MulAddSingles: MulAdd Single, NegSingles: Neg Single, AbsSingles: Abs Single,
    AddDoubles: Add Double, SubDoubles: Sub Double, MulDoubles: Mul Double, DivDoubles: Div Double,
    FmaDoubles: Fma Double, MulAddDoubles: MulAdd Double, NegDoubles: Neg Double, AbsDoubles: Abs Double
}

impl Form {
    pub(crate) fn of(op: &Op) -> Self {
        match *op {
            Op::Pure(Pure::Int { function, dst, args }) => Self::of_integer(Applied { function, dst, args }),
            Op::Pure(Pure::Float { function, loose: false, dst, args }) => {
                Self::of_float(Applied { function, dst, args })
            }
            Op::Pure(Pure::Select { dst, condition, args: [a, b] }) => {
                Self::Select { dst: dst.reg, args: [condition, a, b] }
            }
            Op::Pure(Pure::Freeze { dst, src } | Pure::Soften { dst, src } | Pure::ToPointer { dst, src }) => {
                Self::Copy { dst, src: src.reg }
            }
            Op::Pure(Pure::Splice { dst, ref pieces }) => Self::Splice { dst, pieces: pieces[..].into() },
            Op::Addressed(Addressed::Offset(step @ Offset { index_width: 64, width: 64, .. }))
                if step.scale.is_power_of_two() =>
            {
                Self::WideOffset(Stride::new(&step))
            }
            Op::Addressed(Addressed::Offset(step)) => Self::Offset(Stride::new(&step)),
            Op::Load(Transfer { value, address, access }) if value.width.is_multiple_of(8) => {
                access.for_input().map_or(Self::Other, |access| Self::Load { dst: value.reg, address, access })
            }
            _ => Self::Other,
        }
    }
}

#[inline(always)]
fn comparison(op: FloatOp) -> Option<FloatOp> {
    if let FloatOp::Compare(predicate) = op { Some(FloatOp::Compare(predicate)) } else { None }
}

impl Vectors<'_> {
    /// Runs `forms` up to the first that needs more. Gives its index, and its lanes to work out again unless it has not
    /// run at all.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn run_straight(
        &mut self,
        forms: &[Form],
        machine: &mut Machine<'_>,
        extents: &Extents,
    ) -> (usize, Option<Mask>) {
        for (index, form) in forms.iter().enumerate() {
            let again = self.run(form, machine, extents);
            if again != Some(Mask::NONE) {
                return (index, again);
            }
        }
        unreachable!("a function ends in an operation that leaves it")
    }

    /// The number of a constant is beyond any frame, so one test does for both.
    #[inline(always)]
    fn register(&self, reg: Reg) -> &Register {
        match self.frame.get(reg.0 as usize) {
            Some(register) => register,
            None => &self.constants[reg.0.wrapping_sub(Reg::ZERO.0) as usize],
        }
    }

    /// Gives the running lanes of `dst` exact values.
    #[inline(always)]
    pub(super) fn write(&mut self, dst: Reg, values: &Lanes<u64>) {
        let register = &mut self.frame[dst.0 as usize];
        register.tainted -= self.mask;
        let bits = register.bits_mut();
        let active = self.active;
        *bits = if self.mask.is_full() {
            *values
        } else {
            Lanes::from_fn(|lane| values[lane] & active[lane] | bits[lane] & !active[lane])
        };
    }

    /// Copies the bits, and gives the running lanes in which `src` has a taint.
    #[inline(always)]
    pub(super) fn copy(&mut self, dst: Reg, src: Reg) -> Mask {
        self.lanes(dst, &[src], |[bits, ..]| (bits, 0))
    }

    /// `scalar` gives a result, and some bits if that needs a second look. Returns the lanes to work out again.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lanes(&mut self, dst: Reg, args: &[Reg], scalar: impl Fn([u64; 3]) -> (u64, u64)) -> Mask {
        let a = self.register(args[0]);
        let b = if args.len() > 1 { self.register(args[1]) } else { a };
        let c = if args.len() > 2 { self.register(args[2]) } else { a };
        let tainted = (a.tainted | b.tainted | c.tainted) & self.mask;
        if let (Some(a), Some(b), Some(c), Mask::ALL) = (a.uniform(), b.uniform(), c.uniform(), self.mask) {
            let (result, oddness) = scalar([a, b, c]);
            self.frame[dst.0 as usize].fill(result);
            return if oddness == 0 { tainted } else { Mask::ALL };
        }
        let mut results = Lanes::splat(0);
        let mut odd = 0;
        for lane in 0..LANES {
            let (result, oddness) = scalar([a.bits()[lane], b.bits()[lane], c.bits()[lane]]);
            results[lane] = result;
            odd |= oddness & self.active[lane];
        }
        let again = if odd == 0 { tainted } else { self.mask };
        self.write(dst, &results);
        again
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn integer(&mut self, &Applied { function, dst, ref args }: &Applied<IntFn>, fixed: IntOp) -> Mask {
        let function = IntFn { op: fixed, ..function };
        let unchecked = IntFn { flags: Flags::empty(), ..function };
        match fixed {
            // Only the low bits count, so one width does for all.
            IntOp::Mul => self.checked_integer(IntFn { width: 64, ..unchecked }, dst, args),
            _ if function.flags.is_empty() => self.checked_integer(unchecked, dst, args),
            _ => self.checked_integer(function, dst, args),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn word(&mut self, &Applied { function, dst, ref args }: &Applied<IntFn>, fixed: IntOp) -> Mask {
        self.checked_integer(IntFn { op: fixed, width: 32, to: 32, ..function }, dst, args)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn checked_integer(&mut self, function: IntFn, dst: Reg, args: &[Reg; 3]) -> Mask {
        self.lanes(
            dst,
            &args[..function.op.arity()],
            #[inline(always)]
            |operands| {
                let result = function.apply(operands);
                (result, function.poison(operands, result))
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn float(
        &mut self,
        &Applied { function, dst, ref args }: &Applied<FloatFn>,
        format: Format,
        fixed: FloatOp,
    ) -> Mask {
        if function.flags.intersects(Flags::NNAN | Flags::NINF) {
            self.checked_float(FloatFn::new(fixed, format), true, dst, args)
        } else {
            self.checked_float(FloatFn::new(fixed, format), false, dst, args)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn checked_float(&mut self, function: FloatFn, only_finite: bool, dst: Reg, args: &[Reg; 3]) -> Mask {
        let format = function.format;
        self.lanes(
            dst,
            &args[..function.op.arity()],
            #[inline(always)]
            |[a, b, c]| {
                let result = function.apply_plain([a, b, c]);
                let size = format.magnitude(result);
                let largest = format.magnitude(a).max(format.magnitude(b)).max(format.magnitude(c)).max(size);
                let excess = if only_finite { largest + 1 } else { size };
                (result, excess.saturating_sub(format.infinity()))
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn select(&mut self, dst: Reg, args: &[Reg; 3]) -> Mask {
        self.lanes(
            dst,
            args,
            #[inline(always)]
            |[condition, a, b]| (if condition == 0 { b } else { a }, 0),
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn splice(&mut self, dst: Reg, pieces: &[Piece]) -> Mask {
        let mut results = Lanes::splat(0);
        let mut tainted = Mask::NONE;
        for &Piece { source, from, to, width } in pieces {
            let source = self.register(source.reg);
            results = Lanes::from_fn(|lane| results[lane] | (source.bits()[lane] >> from & ones(width)) << to);
            tainted |= source.tainted;
        }
        self.write(dst, &results);
        tainted & self.mask
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn extent(&self, stride: &Stride, extents: &Extents) -> Option<Extent> {
        extents.find(stride.space, self.register(stride.args[0]).bits()[self.mask.first()?])
    }

    /// A small step from one place in an object to another in the same is plainly no poison, and needs no provenance.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn offset(&mut self, stride: &Stride, extent: Extent) -> Mask {
        self.scaled_offset(stride, extent, |index| index.wrapping_mul(stride.scale))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scaled_offset(&mut self, stride: &Stride, Extent { start, size }: Extent, scaled: impl Fn(u64) -> u64) -> Mask {
        let Stride { dst, args, index_width, width, backwards, steps, .. } = *stride;
        // The top bit is set if `number` is above `most`. Few CPUs compare vectors of 64 unsigned bits.
        let excess = |number: u64, most: u64| number | most.wrapping_sub(number);
        let step_matters = if steps == u64::MAX { 0 } else { u64::MAX };
        self.lanes(
            dst,
            &args,
            #[inline(always)]
            |[base, index, _]| {
                let number = signed(index, index_width.into()).cast_unsigned();
                let result = base.wrapping_add(scaled(number)) & ones(width.into());
                let outside = excess(base.wrapping_sub(start), size) | excess(result.wrapping_sub(start), size);
                (result, (outside | excess(number.wrapping_add(backwards), steps) & step_matters) & 1 << 63)
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load_input(&mut self, dst: Reg, address: Reg, access: &InputAccess, machine: &Machine<'_>) -> Option<Mask> {
        let address = self.register(address);
        if !(address.tainted & self.mask).is_empty() {
            return None;
        }
        if let (Some(address), Mask::ALL) = (address.uniform(), self.mask) {
            let words = machine.inputs().load(access, Mask::ALL, &address)?;
            self.frame[dst.0 as usize].fill(words[0]);
        } else {
            let words = machine.inputs().load(access, self.mask, address.bits())?;
            self.write(dst, &words);
        }
        Some(Mask::NONE)
    }
}
