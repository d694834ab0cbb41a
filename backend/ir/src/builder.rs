//! Appends instructions to a block, working out their result types. It checks nothing and folds nothing.
//!
//! To rewrite a block, take its list of instructions and append the ones to keep along with the new ones.

use crate::{
    Align, BinaryOp, Block, Body, CastOp, Const, Context, FloatPredicate, Inst, InstData, IntPredicate, Meta, Op,
    Place, Signature, TailCall, Type, Value,
};

/// A position at the end of a block, and the source place that new instructions get.
pub struct Builder<'a> {
    pub cx: &'a mut Context,
    pub body: &'a mut Body,
    pub block: Block,
    pub place: Place,
    pub debug_location: Option<Meta>,
}

impl<'a> Builder<'a> {
    /// Starts at the end of `block`.
    pub fn new(cx: &'a mut Context, body: &'a mut Body, block: Block) -> Self {
        Builder { cx, body, block, place: Place::default(), debug_location: None }
    }

    /// Gives what follows the place and debug location of `inst`.
    pub fn stand_in_for(&mut self, inst: Inst) {
        self.place = self.body[inst].place;
        self.debug_location = self.body[inst].debug_location;
    }

    /// The type of `value`.
    pub fn type_of(&self, value: Value) -> Type {
        self.body.type_of(self.cx, value)
    }

    /// A constant integer; see [`Context::int`].
    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        self.cx.int(ty, value).into()
    }

    /// Appends any instruction.
    pub fn push(&mut self, data: InstData) -> Inst {
        self.body.append(self.block, InstData { place: self.place, debug_location: self.debug_location, ..data })
    }

    /// Appends an instruction that has only operands.
    pub fn op(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.push(InstData::new(op, ty, operands)).into()
    }

    /// `op left, right`
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.op(Op::Binary(op), self.type_of(left), &[left, right])
    }

    /// `op left, constant`
    pub fn binary_int(&mut self, op: BinaryOp, left: Value, constant: i128) -> Value {
        let right = self.int(self.type_of(left), constant);
        self.binary(op, left, right)
    }

    /// `op value to ty`, or `value` itself where it has that type.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty { value } else { self.op(Op::Cast(op), ty, &[value]) }
    }

    /// `icmp predicate left, right`
    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.compare(Op::ICmp(predicate), left, right)
    }

    /// `fcmp predicate left, right`
    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.compare(Op::FCmp(predicate), left, right)
    }

    fn compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        let ty = self.cx.with_element(self.type_of(left), Type::I1);
        self.op(op, ty, &[left, right])
    }

    /// `select condition, if_true, if_false`
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Select, self.type_of(if_true), &[condition, if_true, if_false])
    }

    /// A phi. More edges can be pushed on to its operands and blocks later.
    pub fn phi(&mut self, ty: Type, incoming: &[(Block, Value)]) -> Inst {
        let mut data = InstData::new(Op::Phi, ty, &[]);
        (data.blocks, data.operands) = incoming.iter().copied().unzip();
        self.push(data)
    }

    /// Element `index` of a vector, or member `index` of a struct or array.
    pub fn extract(&mut self, whole: Value, index: u32) -> Value {
        let ty = self.type_of(whole);
        let op = if self.cx.is_aggregate(ty) { Op::ExtractValue } else { Op::ExtractElement };
        let member = self.cx.member_type(ty, index.into()).unwrap_or(ty);
        let index = self.int(Type::I32, index.into());
        self.op(op, member, &[whole, index])
    }

    /// `whole` with `member` at `index`.
    pub fn insert(&mut self, whole: Value, member: Value, index: u32) -> Value {
        let ty = self.type_of(whole);
        let op = if self.cx.is_aggregate(ty) { Op::InsertValue } else { Op::InsertElement };
        let index = self.int(Type::I32, index.into());
        self.op(op, ty, &[whole, member, index])
    }

    /// A plain load.
    pub fn load(&mut self, ty: Type, pointer: Value, align: Align) -> Value {
        self.op(Op::Load { align: Some(align), atomic: None }, ty, &[pointer])
    }

    /// A plain store.
    pub fn store(&mut self, value: Value, pointer: Value, align: Align) -> Inst {
        self.push(InstData::new(Op::Store { align: Some(align), atomic: None }, Type::VOID, &[value, pointer]))
    }

    /// `getelementptr i8, pointer, bytes`
    pub fn offset(&mut self, pointer: Value, bytes: Value) -> Value {
        self.op(Op::GetElementPtr { source: Type::I8 }, self.type_of(pointer), &[pointer, bytes])
    }

    /// A call of `callee`.
    pub fn call(&mut self, signature: Signature, callee: Const, arguments: &[Value]) -> Value {
        let result = self.cx.as_function(self.cx.signature(signature).ty).map_or(Type::VOID, |ty| ty.result);
        let mut data = InstData::new(Op::Call { signature, tail: TailCall::None }, result, &[callee.into()]);
        data.operands.extend_from_slice(arguments);
        self.push(data).into()
    }

    /// `br label target`
    pub fn br(&mut self, target: Block) -> Inst {
        self.push(InstData::new(Op::Br, Type::VOID, &[]).with_blocks(&[target]))
    }

    /// `br condition, label if_true, label if_false`
    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) -> Inst {
        self.push(InstData::new(Op::CondBr, Type::VOID, &[condition]).with_blocks(&[if_true, if_false]))
    }

    /// `ret`
    pub fn ret(&mut self, value: Option<Value>) -> Inst {
        self.push(InstData::new(Op::Ret, Type::VOID, value.as_slice()))
    }
}
