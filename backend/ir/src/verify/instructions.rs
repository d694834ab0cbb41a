//! The rules of each instruction by itself.

use super::{Checked, Verifier, fault, require};
use crate::{Atomicity, Attachments, Body, ConstKind, Flags, InstData, Op, Ordering, RmwOp, Type, TypeKind, Value};

impl Verifier<'_> {
    /// Checks `data`, whose operands have these `types`, in a function that returns `result`.
    pub(super) fn instruction(&mut self, body: &Body, data: &InstData, types: &[Type], result: Type) -> Checked {
        let cx = self.cx;
        self.flags(data.op, data.ty, data.flags)?;
        self.blocks_and_result(data)?;
        if data.attachments != Attachments::EMPTY {
            self.instruction_metadata(data)?;
        }
        match (data.op, types) {
            (Op::Call { signature, .. } | Op::Invoke { signature } | Op::CallBr { signature }, [_, ..]) => {
                self.call(body, data, signature, types)
            }
            (Op::Phi, _) => {
                require(data.ty != Type::TOKEN, "a phi cannot give a token")?;
                types.iter().try_for_each(|&ty| self.expect_type("each value", ty, data.ty))
            }
            (Op::Alloca { allocated, .. }, [] | [_]) => {
                require(types.iter().all(|&count| cx.int_bits(count).is_some()), "the count must be an integer")?;
                require(cx.pointer_space(data.ty).is_some(), "the result must be a pointer")
                    .and(self.expect_sized(allocated))
            }
            (Op::Load { align, atomic }, &[pointer]) => {
                self.access(pointer, data.ty, align.is_some(), atomic, Ordering::Release)
            }
            (Op::Store { align, atomic }, &[value, pointer]) => {
                self.access(pointer, value, align.is_some(), atomic, Ordering::Acquire)
            }
            (Op::Fence(atomic), []) => {
                require(atomic.ordering > Ordering::Monotonic, "a fence must acquire or release")
            }
            (Op::CmpXchg { success, failure, .. }, &[pointer, expected, new]) => {
                self.expect_type("the new value", new, expected)?;
                self.compare_exchange(data.ty, expected, failure).and(self.atomic_update(pointer, expected, success))
            }
            (Op::AtomicRmw { op, atomic, .. }, &[pointer, value]) => {
                self.expect_type("the result", data.ty, value)?;
                require(self.suits_update(op, value), "this operation does not take this type")
                    .and(self.atomic_update(pointer, value, atomic))
            }
            (Op::Ret, [] | [_]) => {
                self.expect_type("the returned value", types.first().copied().unwrap_or(Type::VOID), result)
            }
            (Op::CondBr, &[condition]) => self.expect_type("the condition", condition, Type::I1),
            (Op::Switch, &[ty, ..]) => self.switch(ty, &data.operands[1..]),
            (Op::IndirectBr | Op::VaArg, &[pointer]) => self.expect_pointer(pointer),
            (Op::LandingPad, _) => self.landing_pad(data, types),
            (
                Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad | Op::CatchRet | Op::CleanupRet,
                [Type::TOKEN, ..],
            ) => self.pad_parent(body, data),
            (Op::DebugRecord { .. }, [.., Type::METADATA, Type::METADATA])
            | (Op::Br | Op::Unreachable, [])
            | (Op::Resume, [_]) => Ok(()),
            (op, _) => {
                require(!types.contains(&Type::METADATA), "only an intrinsic takes metadata")?;
                self.operation(op, data.ty, &data.operands, types)
            }
        }
    }

    /// The number of blocks, and whether there is a result.
    fn blocks_and_result(&mut self, data: &InstData) -> Checked {
        let blocks = data.blocks.len();
        let blocks_fit = match data.op {
            Op::Br | Op::CatchRet => blocks == 1,
            Op::CondBr | Op::Invoke { .. } => blocks == 2,
            Op::Phi | Op::Switch => blocks == data.operands.len(),
            Op::CallBr { .. } => blocks >= 1,
            Op::CatchSwitch { unwinds } => blocks > usize::from(unwinds),
            Op::CleanupRet => blocks <= 1,
            Op::IndirectBr => true,
            _ => blocks == 0,
        };
        require(blocks_fit, "the instruction has the wrong number of blocks")?;
        let is_void = match data.op {
            Op::Call { .. } | Op::Invoke { .. } | Op::CallBr { .. } => data.ty == Type::VOID,
            Op::Store { .. } | Op::Fence(_) | Op::DebugRecord { .. } => true,
            Op::CatchSwitch { .. } => false,
            op => op.is_terminator(),
        };
        match data.ty {
            _ if is_void => require(data.ty == Type::VOID, "the instruction gives no value"),
            Type::TOKEN => Ok(()),
            ty => self.expect_sized(ty),
        }
    }

    pub(super) fn expect_pointer(&self, ty: Type) -> Checked {
        require(self.cx.pointer_space(ty).is_some(), "the address must be a pointer")
    }

    fn access(
        &mut self,
        pointer: Type,
        ty: Type,
        is_aligned: bool,
        atomic: Option<Atomicity>,
        barred: Ordering,
    ) -> Checked {
        self.expect_pointer(pointer)?;
        self.expect_sized(ty)?;
        let Some(Atomicity { ordering, .. }) = atomic else { return Ok(()) };
        require(ordering != barred && ordering != Ordering::AcqRel, "the access cannot have this ordering")?;
        require(is_aligned, "an atomic access must state its alignment").and(self.atomic_size(ty))
    }

    fn atomic_size(&self, ty: Type) -> Checked {
        let (element, len) = self.cx.as_vector(ty).unwrap_or((ty, 1));
        let bits = u64::from(len)
            * match *self.cx.kind(element) {
                TypeKind::Int(bits) => u64::from(bits),
                TypeKind::Float(kind) => kind.bits().into(),
                TypeKind::Pointer { .. } => 64,
                _ => 0,
            };
        require(
            bits >= 8 && bits.is_power_of_two(),
            "an atomic value must be a number or pointer of a power of two bytes",
        )
    }

    fn atomic_update(&self, pointer: Type, ty: Type, atomic: Atomicity) -> Checked {
        require(atomic.ordering != Ordering::Unordered, "an update cannot be `unordered`")?;
        self.expect_pointer(pointer).and(self.atomic_size(ty))
    }

    fn compare_exchange(&self, result: Type, value: Type, failure: Option<Ordering>) -> Checked {
        require(
            matches!(self.cx.kind(value), TypeKind::Int(_) | TypeKind::Pointer { .. }),
            "the values must be integers or pointers",
        )?;
        let Some(failure) = failure else { return self.expect_type("the result", result, value) };
        require(
            matches!(failure, Ordering::Monotonic | Ordering::Acquire | Ordering::SeqCst),
            "a failure cannot have this ordering",
        )?;
        let fields = if let TypeKind::Struct(data) = self.cx.kind(result) { &data.fields[..] } else { &[] };
        let is_pair = matches!(*fields, [old, Type::I1] if self.cx.same_type(old, value));
        require(is_pair, "the result must be the old value and an `i1`")
    }

    fn suits_update(&self, op: RmwOp, ty: Type) -> bool {
        match op {
            RmwOp::Xchg => self.cx.as_vector(ty).is_none(),
            RmwOp::FAdd | RmwOp::FSub | RmwOp::FMax | RmwOp::FMin | RmwOp::FMaximum | RmwOp::FMinimum => {
                self.is_floats(ty)
            }
            _ => self.cx.int_bits(ty).is_some(),
        }
    }

    fn switch(&self, ty: Type, cases: &[Value]) -> Checked {
        require(self.cx.int_bits(ty).is_some(), "a switch must be on an integer")?;
        for &case in cases {
            match case.as_const().map(|case| self.cx.constant(case)) {
                Some(data) if matches!(data.kind, ConstKind::Int(_) | ConstKind::WideInt(_)) => {
                    self.expect_type("each case", data.ty, ty)?
                }
                _ => return fault("each case must be a constant integer"),
            }
        }
        let mut sorted = cases.to_vec();
        sorted.sort_unstable();
        require(sorted.windows(2).all(|pair| pair[0] != pair[1]), "the cases must differ")
    }

    fn landing_pad(&self, data: &InstData, types: &[Type]) -> Checked {
        let has_work = data.flags.contains(Flags::CLEANUP) || !types.is_empty();
        require(has_work, "a landing pad must clean up, catch or filter")?;
        let is_clause = |&ty: &Type| matches!(self.cx.kind(ty), TypeKind::Pointer { .. } | TypeKind::Array { .. });
        let are_constant = data.operands.iter().all(|clause| clause.as_const().is_some());
        require(are_constant && types.iter().all(is_clause), "a clause must be a constant pointer or array")
    }

    fn pad_parent(&self, body: &Body, data: &InstData) -> Checked {
        let parent = body.definition(data.operands[0]).map(|parent| parent.op);
        let fits = match data.op {
            Op::CatchPad => matches!(parent, Some(Op::CatchSwitch { .. })),
            Op::CatchRet => parent == Some(Op::CatchPad),
            Op::CleanupRet => parent == Some(Op::CleanupPad),
            _ => {
                matches!(parent, Some(Op::CatchPad | Op::CleanupPad))
                    || self.cx.const_kind(data.operands[0]) == Some(&ConstKind::Zero)
            }
        };
        require(fits, "the token comes from the wrong kind of pad")
    }
}
