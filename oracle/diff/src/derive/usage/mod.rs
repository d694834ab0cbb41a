//! Works out what a function does with its inputs: which bytes are addresses, floats, indices or locks. Types alone do
//! not say. Julia passes addresses as integers, Rust passes structs as bytes, and Triton loads floats as `i32`.

mod calls;
mod graph;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use warpsmith_ir::{
    Attachments, AttributeValue, Attributes, BinaryOp, Body, CastOp, ConstKind, Flags, Global, InstData, Layouts,
    Module, Op, RmwOp, Type, TypeKind, Value,
};

pub(super) use self::graph::{Facts, Field, Graph, Pointer, Uses};

/// How far a chain of constant expressions or of casts is followed.
const LONGEST_CHAIN: usize = 8;

/// What one function, with all that it calls, does with its inputs.
#[derive(Default)]
pub(super) struct Usage {
    pub(super) graph: Graph,
    /// A scalar's own value; for an aggregate, memory that holds its members.
    pub(super) parameters: Vec<Pointer>,
    /// The functions and variables that it names. A function's pointer is its result.
    pub(super) globals: IndexMap<Global, Pointer>,
    /// The instructions of those functions.
    pub(super) instructions: usize,
    /// For x, y and z, whether it reads the thread's index, and the block's.
    pub(super) thread_axes: [bool; 3],
    pub(super) block_axes: [bool; 3],
}

struct Walk<'a> {
    module: &'a Module,
    layouts: &'a Layouts,
    usage: Usage,
    values: FxHashMap<(Global, Value), Pointer>,
}

/// The function that is being walked.
#[derive(Clone, Copy)]
struct Scope<'a> {
    function: Global,
    body: &'a Body,
}

impl Usage {
    pub(super) fn of(module: &Module, layouts: &Layouts, function: Global) -> Self {
        let mut walk = Walk { module, layouts, usage: Usage::default(), values: FxHashMap::default() };
        walk.global(function);
        let mut next = 0;
        while let Some((&global, _)) = walk.usage.globals.get_index(next) {
            if let Some(body) = &module.bodies[global] {
                walk.function(Scope { function: global, body });
            }
            next += 1;
        }
        let count = module.bodies[function].as_ref().map_or(0, |body| body.params.len() as u32);
        walk.usage.parameters = (0..count).map(|index| walk.local(function, Value::Param(index))).collect();
        walk.usage.graph.spread_uses();
        walk.usage
    }
}

impl Walk<'_> {
    fn global(&mut self, global: Global) -> Pointer {
        let Usage { globals, graph, .. } = &mut self.usage;
        *globals.entry(global).or_insert_with(|| graph.fresh())
    }

    fn local(&mut self, function: Global, value: Value) -> Pointer {
        *self.values.entry((function, value)).or_insert_with(|| self.usage.graph.fresh())
    }

    /// `None` for a number, which would otherwise tie together all that it is stored in.
    fn value(&mut self, scope: Scope<'_>, value: Value) -> Option<Pointer> {
        let Value::Const(mut constant) = value else { return Some(self.local(scope.function, value)) };
        let mut offset = 0i64;
        for _ in 0..LONGEST_CHAIN {
            match &self.module.cx.constant(constant).kind {
                &ConstKind::Global(global) => return Some(self.global(global).plus(offset)),
                ConstKind::Expr { op, operands, .. } => {
                    if let Op::GetElementPtr { source } = *op {
                        let indices: Vec<Value> = operands[1..].iter().map(|&index| index.into()).collect();
                        offset = offset.wrapping_add(self.displacement(scope, source, &indices).0);
                    }
                    constant = *operands.first()?;
                }
                _ => break,
            }
        }
        None
    }

    fn mark(&mut self, scope: Scope<'_>, value: Value, uses: Uses) -> Option<Pointer> {
        let pointer = self.value(scope, value)?;
        self.usage.graph.facts_mut(pointer).uses |= uses;
        Some(pointer)
    }

    fn unify(&mut self, left: Option<Pointer>, right: Option<Pointer>) -> Option<Pointer> {
        if let (Some(left), Some(right)) = (left, right) {
            self.usage.graph.unify(left, right);
        }
        left.or(right)
    }

    fn function(&mut self, scope: Scope<'_>) {
        let cx = &self.module.cx;
        if let Some(signature) = self.module.globals[scope.function].signature() {
            for position in 0..scope.body.params.len() {
                let parameter = self.local(scope.function, Value::Param(position as u32));
                self.promise_attributes(parameter, cx.signature(signature).param(position));
            }
        }
        for inst in scope.body.all_insts() {
            let data = &scope.body[inst];
            self.usage.instructions += 1;
            // This also finds the functions and variables that are only named.
            for &operand in data.operands.iter().filter(|it| matches!(it, Value::Const(_))) {
                self.value(scope, operand);
            }
            let Some(result) = self.instruction(scope, data) else { continue };
            // A phi may have used the value already.
            let earlier = self.values.insert((scope.function, inst.into()), result);
            self.unify(earlier, Some(result));
        }
    }

    fn instruction(&mut self, scope: Scope<'_>, data: &InstData) -> Option<Pointer> {
        let operands = &data.operands[..];
        match data.op {
            Op::Load { atomic, .. } => {
                let loaded = self.access(scope, operands[0], data.ty)?;
                self.promise_metadata(loaded, data.attachments);
                if atomic.is_some() || data.flags.contains(Flags::VOLATILE) {
                    self.usage.graph.facts_mut(loaded).uses |= Uses::SYNCHRONISES;
                }
                Some(loaded)
            }
            Op::Store { .. } => self.store(scope, operands[1], operands[0]).and(None),
            Op::AtomicRmw { op: RmwOp::Xchg | RmwOp::Add | RmwOp::UIncWrap, .. } | Op::CmpXchg { .. } => {
                let word = self.store(scope, operands[0], operands[1])?;
                self.usage.graph.facts_mut(word).uses |= Uses::SYNCHRONISES;
                Some(word).filter(|_| !self.module.cx.is_aggregate(data.ty))
            }
            Op::AtomicRmw { .. } => self.store(scope, operands[0], operands[1]),
            Op::GetElementPtr { source } => {
                let (offset, stride) = self.displacement(scope, source, &operands[1..]);
                Some(self.value(scope, operands[0])?.plus(offset).strided(stride))
            }
            Op::Cast(op) => self.cast(scope, op, operands[0], data.ty),
            Op::Binary(op) if !op.is_float() => self.integer(scope, op, [operands[0], operands[1]]),
            Op::ICmp(_) => self.compare(scope, operands[0], &operands[1..]).and(None),
            Op::Switch => self.compare(scope, operands[0], &operands[1..]).and(None),
            Op::Freeze | Op::ExtractElement => self.value(scope, operands[0]),
            Op::Phi => self.join(scope, operands),
            Op::Select => self.join(scope, &operands[1..]),
            Op::InsertElement | Op::ShuffleVector => self.join(scope, &operands[..2]),
            Op::ExtractValue => self.member(scope, operands[0], &operands[1..]).map(|(_, member)| member),
            Op::InsertValue => {
                let (aggregate, member) = self.member(scope, operands[0], &operands[2..])?;
                let inserted = self.value(scope, operands[1]);
                self.unify(Some(member), inserted);
                Some(aggregate)
            }
            Op::Ret => {
                let result = self.global(scope.function);
                let returned = self.value(scope, *operands.first()?);
                self.unify(Some(result), returned).and(None)
            }
            Op::Call { .. } => self.call(scope, data),
            _ => None,
        }
    }

    /// What lies at `address`. An aggregate is the memory that holds its members.
    fn held_at(&mut self, address: Pointer, ty: Type) -> Pointer {
        if self.module.cx.is_aggregate(ty) { address } else { self.usage.graph.field(address, ty) }
    }

    fn access(&mut self, scope: Scope<'_>, address: Value, ty: Type) -> Option<Pointer> {
        let address = self.mark(scope, address, Uses::ADDRESS)?;
        Some(self.held_at(address, ty))
    }

    fn store(&mut self, scope: Scope<'_>, address: Value, value: Value) -> Option<Pointer> {
        let held = self.access(scope, address, scope.body.type_of(&self.module.cx, value));
        let value = self.value(scope, value);
        self.unify(held, value)
    }

    fn join(&mut self, scope: Scope<'_>, values: &[Value]) -> Option<Pointer> {
        values.iter().fold(None, |joined, &value| {
            let value = self.value(scope, value);
            self.unify(joined, value)
        })
    }

    /// The aggregate, and its member at `indices`.
    fn member(&mut self, scope: Scope<'_>, aggregate: Value, indices: &[Value]) -> Option<(Pointer, Pointer)> {
        let cx = &self.module.cx;
        let mut ty = scope.body.type_of(cx, aggregate);
        let whole = self.value(scope, aggregate).unwrap_or_else(|| self.usage.graph.fresh());
        let mut address = whole;
        for &index in indices {
            let index = cx.as_uint(index)? as u64;
            address = address.plus(self.layouts.member_offset(cx, ty, index) as i64);
            ty = cx.member_type(ty, index)?;
        }
        Some((whole, self.held_at(address, ty)))
    }

    /// The constant part of a `getelementptr`, and the stride of the rest.
    fn displacement(&mut self, scope: Scope<'_>, source: Type, indices: &[Value]) -> (i64, u64) {
        let cx = &self.module.cx;
        let mut ty = source;
        let mut offset = 0i64;
        let mut stride = 0;
        for (position, &index) in indices.iter().enumerate() {
            let constant = cx.as_sint(index);
            if position > 0 {
                let member = constant.filter(|_| matches!(cx.kind(ty), TypeKind::Struct(_))).map(|it| it as u64);
                offset = offset.wrapping_add(member.map_or(0, |it| self.layouts.member_offset(cx, ty, it)) as i64);
                ty = cx.member_type(ty, member.unwrap_or(0)).unwrap_or(Type::I8);
                if member.is_some() {
                    continue;
                }
            }
            let size = self.layouts.size(cx, ty);
            match constant {
                Some(count) => offset = offset.wrapping_add((count as i64).wrapping_mul(size as i64)),
                None if matches!(index, Value::Const(_)) => {}
                None => {
                    self.mark(scope, index, Uses::INDEX);
                    stride = num_integer::gcd(stride, size.saturating_mul(self.known_factor(scope, index)));
                }
            }
        }
        (offset, stride)
    }

    /// A constant that `value` is a multiple of, or 1.
    fn known_factor(&self, scope: Scope<'_>, mut value: Value) -> u64 {
        for _ in 0..LONGEST_CHAIN {
            let Some(data) = scope.body.definition(value) else { break };
            let constant = data.operands.get(1).and_then(|&it| u32::try_from(self.module.cx.as_uint(it)?).ok());
            match (data.op, constant) {
                (Op::Cast(CastOp::SExt | CastOp::ZExt), _) => value = data.operands[0],
                (Op::Binary(BinaryOp::Mul), Some(factor @ 1..)) => return factor.into(),
                (Op::Binary(BinaryOp::Shl), Some(bits @ ..32)) => return 1 << bits,
                _ => break,
            }
        }
        1
    }

    fn cast(&mut self, scope: Scope<'_>, op: CastOp, value: Value, to: Type) -> Option<Pointer> {
        let cx = &self.module.cx;
        match op {
            CastOp::UiToFp | CastOp::SiToFp => self.mark(scope, value, Uses::ARITHMETIC).and(None),
            CastOp::FpToUi | CastOp::FpToSi | CastOp::FpExt | CastOp::FpTrunc => None,
            _ => {
                let pointer = self.value(scope, value)?;
                let types = [to, scope.body.type_of(cx, value)];
                let facts = self.usage.graph.facts_mut(pointer);
                facts.float = facts.float.or(types.into_iter().find_map(|ty| cx.float_kind(cx.scalar_type(ty))));
                Some(pointer)
            }
        }
    }

    fn integer(&mut self, scope: Scope<'_>, op: BinaryOp, mut operands: [Value; 2]) -> Option<Pointer> {
        use BinaryOp::{AShr, Add, And, LShr, Or, Shl, Xor};
        let uses = if matches!(op, And | Or | Xor | Shl | LShr | AShr) { Uses::empty() } else { Uses::ARITHMETIC };
        let is_wide = scope.body.type_of(&self.module.cx, operands[0]) == Type::I64;
        if op == Add && (self.is_offset(scope, operands[0]) && !self.is_offset(scope, operands[1])) {
            operands.reverse();
        }
        let [left, right] = operands.map(|operand| self.mark(scope, operand, uses));
        let result = match (op, left, self.module.cx.as_sint(operands[1])) {
            (Add, Some(base), Some(constant)) => return Some(base.plus(constant as i64)),
            // The sum may be an address, of which this is the base.
            (Add, Some(base), None) if is_wide => base.strided(self.known_factor(scope, operands[1])),
            _ => self.usage.graph.fresh(),
        };
        self.usage.graph.facts_mut(result).sources.extend([left, right].into_iter().flatten().map(|it| it.node));
        Some(result)
    }

    /// Whether `value` is scaled or widened, as the base of an address is not.
    fn is_offset(&self, scope: Scope<'_>, value: Value) -> bool {
        let is_scaled =
            |op| matches!(op, Op::Binary(BinaryOp::Mul | BinaryOp::Shl) | Op::Cast(CastOp::SExt | CastOp::ZExt));
        matches!(value, Value::Const(_)) || scope.body.definition(value).is_some_and(|data| is_scaled(data.op))
    }

    fn compare(&mut self, scope: Scope<'_>, value: Value, others: &[Value]) -> Option<()> {
        for &other in others {
            self.mark(scope, other, Uses::COMPARED);
        }
        let pointer = self.mark(scope, value, Uses::COMPARED)?;
        let (pointer, facts) = self.usage.graph.resolve_mut(pointer);
        for constant in others.iter().filter_map(|&other| self.module.cx.as_sint(other)) {
            facts.add_constant(constant.wrapping_sub(pointer.offset.into()));
        }
        Some(())
    }

    fn promise_size(&mut self, pointer: Pointer, bytes: u64) {
        let (pointer, facts) = self.usage.graph.resolve_mut(pointer);
        facts.least_size = facts.least_size.max(bytes.saturating_add_signed(pointer.offset));
    }

    fn promise_attributes(&mut self, value: Pointer, attributes: Attributes) {
        let cx = &self.module.cx;
        if let bytes @ 1.. = dereferenceable(self.module, attributes) {
            self.promise_size(value, bytes);
        }
        if let Some(range) = cx.attribute_range(attributes) {
            self.usage.graph.facts_mut(value).range = Some(range);
        }
    }

    fn promise_metadata(&mut self, value: Pointer, attachments: Attachments) {
        let module = self.module;
        if let Some(&range) = module.attached_ranges(attachments).first() {
            self.usage.graph.facts_mut(value).range = Some(range);
        }
        for bytes in DEREFERENCEABLE.into_iter().flat_map(|kind| module.attached_numbers(attachments, kind)) {
            self.promise_size(value, bytes as u64);
        }
    }
}

const DEREFERENCEABLE: [&str; 2] = ["dereferenceable", "dereferenceable_or_null"];

/// The bytes that `attributes` promise behind a pointer.
pub(super) fn dereferenceable(module: &Module, attributes: Attributes) -> u64 {
    let bytes = |key| match module.cx.attribute(attributes, key) {
        Some(AttributeValue::Int(bytes)) => bytes,
        _ => 0,
    };
    DEREFERENCEABLE.into_iter().map(bytes).max().unwrap_or(0)
}
