//! Ways in and out of a function for the values at the edge of what was cut away, so that the rest neither folds nor
//! dies.
//!
//! A source is a new parameter, and a sink is a store through one. In a kernel that is run, a source holds what the
//! value was seen to hold, and each sink has a buffer to itself.

use num_bigint::BigUint;
use warpsmith_diff::element_type;
use warpsmith_interp::Scalar;
use warpsmith_ir::{
    Align, Block, Body, CastOp, Const, ConstKind, Context, Flags, Global, GlobalKind, Inst, InstData, Op, Parameter,
    Symbol, Type, TypeKind, Value,
};
use warpsmith_launch::{self as launch, Arg, Buffer, ElementType};

use crate::ir::candidate::Draft;
use crate::ir::reshape::Reshape;

/// Enough different values of one type that little folds.
const SOURCES_OF_A_TYPE: usize = 8;
/// PTX takes 4 KiB of parameters.
const MAX_PARAMETERS: usize = 400;
/// The length of the buffer that stands for a pointer which was cut out.
const WORDS_OF_A_POINTEE: u64 = 64;
const MAX_ALIGN: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The function is only compiled.
    Compiled,
    Kernel,
    /// It runs, but the launch cannot reach its parameters.
    Called,
}

pub(crate) struct Ports {
    function: Global,
    kind: Kind,
    added: Vec<Type>,
    args: Vec<Arg>,
    /// What goes to the start of the function.
    prelude: Vec<Inst>,
    sources: Vec<(Type, Value)>,
    sink: Option<Value>,
}

/// The constant with these scalars. A pointer has no constant, and becomes null.
pub(crate) fn constant_of<'a>(cx: &mut Context, ty: Type, scalars: &mut impl Iterator<Item = &'a Scalar>) -> Const {
    if cx.is_aggregate(ty) || cx.as_vector(ty).is_some() {
        let types: Vec<Type> = (0..cx.member_count(ty)).filter_map(|index| cx.member_type(ty, index)).collect();
        let members = types.into_iter().map(|member| constant_of(cx, member, scalars)).collect();
        return cx.intern_const(ty, ConstKind::Aggregate(members));
    }
    match (cx.kind(ty), scalars.next()) {
        (TypeKind::Int(_), Some(scalar)) => cx.big_int(ty, &scalar.big()),
        (TypeKind::Float(_), Some(scalar)) => cx.float(ty, scalar.bits()),
        _ => cx.zero(ty),
    }
}

/// The type that holds a `ty` in memory with no padding bits, and its size in bytes.
fn in_memory(cx: &mut Context, ty: Type) -> Option<(Type, u64)> {
    let (scalar, lanes) = cx.as_vector(ty).unwrap_or((ty, 1));
    let (whole, bits) = match *cx.kind(scalar) {
        TypeKind::Int(bits) => (cx.int_type(bits.next_power_of_two().max(8)), bits.next_power_of_two().max(8)),
        TypeKind::Float(kind) => (scalar, kind.bits()),
        _ => return None,
    };
    Some((cx.with_element(ty, whole), (u64::from(bits / 8) * u64::from(lanes)).next_power_of_two()))
}

pub(crate) fn buffer_type(cx: &Context, ty: Type) -> ElementType {
    element_type(cx, cx.scalar_type(ty)).unwrap_or(ElementType::U64)
}

fn align_of(size: u64) -> Option<Align> {
    Align::new(size.min(MAX_ALIGN))
}

impl Ports {
    pub(crate) fn new(draft: &Draft, function: Global) -> Self {
        let kind = match draft.launch {
            None => Kind::Compiled,
            Some(_) if draft.kernel() == Some(function) => Kind::Kernel,
            Some(_) => Kind::Called,
        };
        Ports {
            function,
            kind,
            added: Vec::new(),
            args: Vec::new(),
            prelude: Vec::new(),
            sources: Vec::new(),
            sink: None,
        }
    }

    /// Whether the launch can pass one more argument.
    fn has_room(&self, body: &Body) -> bool {
        self.kind == Kind::Kernel && body.params.len() < MAX_PARAMETERS
    }

    fn parameter(&mut self, body: &mut Body, ty: Type, arg: Option<Arg>) -> Value {
        self.added.push(ty);
        self.args.extend(arg);
        body.params.push(Parameter { ty, name: Symbol::EMPTY });
        Value::Param(body.params.len() as u32 - 1)
    }

    fn compute(&mut self, body: &mut Body, op: Op, ty: Type, operand: Value) -> Value {
        let inst = body.insts.push(InstData::new(op, ty, &[operand]));
        self.prelude.push(inst);
        inst.into()
    }

    /// A value of `ty` that the compiler knows nothing of. `seen` is what it should hold.
    pub(crate) fn source(&mut self, cx: &mut Context, body: &mut Body, ty: Type, seen: Option<&[Scalar]>) -> Value {
        if self.kind == Kind::Compiled {
            let mut earlier = self.sources.iter().rev().filter(|source| source.0 == ty);
            let value = earlier
                .nth(SOURCES_OF_A_TYPE - 1)
                .map(|source| source.1)
                .unwrap_or_else(|| self.parameter(body, ty, None));
            self.sources.push((ty, value));
            return value;
        }
        let has_room = self.has_room(body);
        match (seen, in_memory(cx, ty).filter(|_| has_room)) {
            (Some(scalars), Some((whole, size))) => {
                let value = self.passed(cx, body, whole, size, scalars);
                if whole == ty { value } else { self.compute(body, Op::Cast(CastOp::Trunc), ty, value) }
            }
            (Some(_), _) if has_room && ty == Type::PTR => {
                self.parameter(body, ty, Some(Arg::Buffer(Buffer::zeros(ElementType::U32, WORDS_OF_A_POINTEE))))
            }
            _ => constant_of(cx, ty, &mut seen.unwrap_or_default().iter()).into(),
        }
    }

    /// Only the plainest types go by value, since compilers have faults of their own with other parameters.
    fn passed(&mut self, cx: &Context, body: &mut Body, ty: Type, size: u64, scalars: &[Scalar]) -> Value {
        let element = buffer_type(cx, ty);
        let lane_size = (size / (scalars.len() as u64).next_power_of_two()) as usize;
        let padded = |value: BigUint| value.to_bytes_le().into_iter().chain(std::iter::repeat(0)).take(lane_size);
        let mut bytes: Vec<u8> = scalars.iter().flat_map(|scalar| padded(scalar.big())).collect();
        bytes.resize(size as usize, 0);
        if matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::FLOAT | Type::DOUBLE) {
            return self.parameter(body, ty, Some(Arg::Value(launch::Value::from_bytes(element, &bytes))));
        }
        let pointer = self.parameter(body, Type::PTR, Some(Arg::Buffer(Buffer::from_bytes(element, &bytes))));
        self.compute(body, Op::Load { align: align_of(size), atomic: None }, ty, pointer)
    }

    /// Keeps `value` in use, just before the terminator of `block`.
    pub(crate) fn sink(&mut self, cx: &mut Context, body: &mut Body, block: Block, mut value: Value) {
        let ty = body.type_of(cx, value);
        let terminator = body[block].insts.pop();
        if self.kind == Kind::Compiled {
            let pointer = self.sink.unwrap_or_else(|| self.parameter(body, Type::PTR, None));
            self.sink = Some(pointer);
            body.append(
                block,
                InstData::new(Op::Store { align: None, atomic: None }, Type::VOID, &[value, pointer])
                    .with_flags(Flags::VOLATILE),
            );
        } else if let Some((whole, size)) = in_memory(cx, ty).filter(|_| self.has_room(body)) {
            if whole != ty {
                value = body.append(block, InstData::new(Op::Cast(CastOp::ZExt), whole, &[value])).into();
            }
            let element = buffer_type(cx, whole);
            let pointer = self.parameter(
                body,
                Type::PTR,
                Some(Arg::Buffer(Buffer::zeros(element, size / element.size() as u64))),
            );
            body.append(
                block,
                InstData::new(Op::Store { align: align_of(size), atomic: None }, Type::VOID, &[value, pointer]),
            );
        }
        body[block].insts.extend(terminator);
    }

    /// Brings the signature, the callers and the launch into line with the body.
    pub(crate) fn finish(self, draft: &mut Draft) {
        if let Some((_, body)) = draft.body(self.function) {
            let entry = body.entry();
            body[entry].insts.splice(0..0, self.prelude);
        }
        if !self.added.is_empty() {
            Reshape { added: self.added, ..Reshape::default() }.apply(&mut draft.module, self.function);
            // It may have promised to leave memory alone.
            if let GlobalKind::Function(header) = &mut draft.module.globals[self.function].kind {
                header.signature = draft.module.cx.with_any_memory_effects(header.signature);
            }
        }
        if let Some(launch) = &mut draft.launch {
            launch.args.extend(self.args);
        }
    }
}
