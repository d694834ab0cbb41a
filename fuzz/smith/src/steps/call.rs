//! Device functions. Each is built at its call, so its arguments are known, and it gains a parameter whenever it needs
//! something of its caller.

use warpsmith_ir::{
    Attributes, BinaryOp, Body, CallingConvention, ConstKind, Function, Global, GlobalKind, InstData, IntPredicate,
    Linkage, Op, SignatureData, TailCall, Type, Value, address_space,
};

use crate::build::region::Region;
use crate::build::shape::Bundle;
use crate::build::{Frame, Reach, Smith, Val};
use crate::number::Ty;

/// A finished function, and how to call it.
pub(super) struct Callee {
    function: Global,
    /// The instruction, with the function as its first operand.
    pub(super) call: InstData,
}

impl Smith<'_> {
    pub(super) fn open_function(&mut self) {
        self.callers.push(std::mem::replace(&mut self.frame, Frame::new()));
    }

    fn declare(&mut self, outline: &SignatureData) -> Global {
        let signature = self.module.cx.intern_signature(outline.clone());
        let function = self.add_global("f", GlobalKind::Function(Function { signature, data: Vec::new() }), 0);
        self.module.globals[function].linkage =
            self.draw.pick(&[Linkage::Internal, Linkage::Internal, Linkage::External]);
        function
    }

    /// Ends the function under construction, whose code is complete, and goes back to its caller.
    pub(super) fn close_function(&mut self, result: Type, result_attributes: Attributes, variadic: bool) -> Callee {
        let caller = self.callers.pop().expect("a function is open");
        let frame = std::mem::replace(&mut self.frame, caller);
        self.frame.convergent |= frame.convergent;
        let mut outline = SignatureData::new(self.module.cx.function_type(result, &[], variadic));
        (outline.result, outline.function) = (result_attributes, self.tuning());
        if outline.function == Attributes::EMPTY && self.draw.percent(75) {
            let key = self.draw.pick(&["noinline", "noinline", "noinline", "alwaysinline"]);
            outline.function = self.attribute(outline.function, key);
        }
        if !variadic && self.draw.percent(10) {
            outline.convention = CallingConvention::Other(self.module.cx.symbol("fastcc"));
        }
        let (function, arguments, is_convergent) = (self.declare(&outline), frame.arguments.clone(), frame.convergent);
        let mut at_call = self.define(function, frame, outline);
        at_call.function =
            if is_convergent { self.attribute(Attributes::EMPTY, "convergent") } else { Attributes::EMPTY };
        let op = Op::Call { signature: self.module.cx.intern_signature(at_call), tail: TailCall::None };
        let mut call = InstData::new(op, result, &[self.module.address_of(function).into()]);
        call.operands.extend(arguments);
        Callee { function, call }
    }

    pub(super) fn call(&mut self) {
        if self.draw.percent(30) {
            self.some_region(true);
        }
        let taken = self.draw.percent(22).then(|| self.input_where(Ty::I1, &|_, _| true));
        let twice = taken.is_none() && self.draw.percent(12);
        let mut reach = self.reach;
        if let Some(taken) = &taken {
            reach = reach.taking(self.threads_where(taken, &|bit| bit == 1));
        }
        if twice {
            reach = Reach { certain: false, repeats: true, ..reach };
            self.forget_memory();
        }
        self.open_function();
        let result = self.scope(reach, Self::function_body);
        self.emit(Op::Ret, Type::VOID, result.as_ref().map(|bundle| bundle.value).as_slice());
        let attributes = match &result {
            Some(Bundle { shape, parts, .. }) if shape.is_leaf() => self.extension(parts[0].ty),
            _ => Attributes::EMPTY,
        };
        let mut callee = self.close_function(result.as_ref().map_or(Type::VOID, |it| it.shape.ty), attributes, false);
        if let Some(taken) = &taken {
            callee.call.operands[0] = self.either_function(callee.function, taken);
        } else if self.target.has(30, 63) && self.target.llvm >= 17 && self.draw.percent(6) {
            callee.call.operands[0] = self.alias_of(callee.function);
        }
        if twice {
            self.push(callee.call.clone());
        }
        let value = self.push(callee.call).into();
        let Some(mut bundle) = result else { return };
        for part in &mut bundle.parts {
            if let Some(taken) = &taken {
                let zero = self.splat(part.ty, 0);
                *part = self.selected(value, taken, [part, &zero]);
            }
        }
        self.unbundle(&Bundle { value, ..bundle });
    }

    fn function_body(&mut self) -> Option<Bundle> {
        if self.draw.percent(25) {
            self.byval_argument();
        }
        for _ in 0..self.draw.below(3) {
            let shape = self.some_shape(25);
            let mut bundle = self.in_caller(|caller| caller.bundle(&shape));
            bundle.value = if shape.is_leaf() {
                self.pass(&bundle.parts[0]).value
            } else {
                self.import(bundle.value, Attributes::EMPTY)
            };
            self.unbundle(&bundle);
        }
        let count = self.draw.below(4);
        self.steps(count);
        let ty = self.any_type();
        let shape = if self.draw.percent(35) { self.some_shape(80) } else { self.leaf_shape(ty) };
        self.draw.percent(88).then(|| self.bundle(&shape))
    }

    /// Passes a copy of one of the caller's regions. It comes before all else, since the copy is made at the call.
    fn byval_argument(&mut self) {
        let Some(original) = self.in_caller(|caller| caller.generic_region_at_hand(false)) else { return };
        let Region { size, align, ref cells, .. } = self.regions[original.region];
        let cells = cells.clone();
        let word = self.draw.pick_where(&[1, 2, 4, 8], |&word| size.is_multiple_of(word) && word <= align).unwrap_or(1);
        let element = self.ty(Ty::int(8 * word as u32));
        // A struct with padding, where that has the same size.
        let ty = if size == 2 * word && word > 1 {
            self.module.cx.struct_type(&[Type::I8, element], false)
        } else {
            self.module.cx.array_type(element, (size / word) as u64)
        };
        let (argument, attributes) =
            (self.in_caller(|caller| caller.cast_pointer(original.pointer, 0)), self.byval(ty, word));
        let pointer = self.import(argument, attributes);
        let handle = self.add_region(Region { home: None, size, align: word, writable: true, cells }, pointer);
        if self.draw.coin() {
            self.write_to(handle);
        }
        self.look_at(handle);
    }

    /// The address of `function` in the threads where `taken` holds, and else of one that only returns zero.
    fn either_function(&mut self, function: Global, taken: &Val) -> Value {
        let signature = self.signature_of(function);
        let (decoy, cx) = (self.declare(&signature), &mut self.module.cx);
        let ty = cx.as_function(signature.ty).expect("a signature has a function type").clone();
        let mut body = Body::new(&ty.params);
        let (entry, zero) = (body.append_block(), (ty.result != Type::VOID).then(|| cx.zero(ty.result).into()));
        let place = self.module.globals[decoy].place;
        body.append(entry, InstData { place, ..InstData::new(Op::Ret, Type::VOID, zero.as_slice()) });
        self.module.bodies[decoy] = Some(body);
        let [if_false, if_true] = [decoy, function].map(|global| self.module.address_of(global));
        if self.draw.coin() {
            return self.choose(taken.value, [if_true.into(), if_false.into()]);
        }
        let table_type = self.module.cx.array_type(Type::PTR, 2);
        let table = self.module.cx.intern_const(table_type, ConstKind::Aggregate([if_false, if_true].into()));
        let (table, size) = (self.variable(address_space::GLOBAL, table, 8), self.size_of(Type::PTR));
        let steps: Vec<i128> = (0..self.threads).map(|thread| (taken.of_thread(thread) == Some(&[1])).into()).collect();
        let start = self.module.address_of(table).into();
        let entry = self.index(start, size, &steps);
        self.load(Type::PTR, entry, size as u64)
    }

    fn alias_of(&mut self, function: Global) -> Value {
        let (value_type, target) = (self.signature_of(function).ty, self.module.address_of(function));
        let alias = self.add_global("a", GlobalKind::Alias { value_type, target }, 0);
        self.module.address_of(alias).into()
    }

    fn signature_of(&self, function: Global) -> SignatureData {
        self.module.cx.signature(self.module.globals[function].signature().expect("it is a function")).clone()
    }

    /// A function that calls itself a few times, with a value live across the call.
    pub(super) fn recursion(&mut self) {
        let ty = self.carried_type();
        let (times, seed) = (self.input_with(Ty::I32, &mut |draw, _| draw.below(4) as u128), self.operand(ty));
        self.forget_memory();
        self.open_function();
        let [left, carried] = [times, seed].map(|val| Val::unknown(self.import(val.value, Attributes::EMPTY), val.ty));
        let (zero, one) = (self.splat(Ty::I32, 0), self.splat(Ty::I32, 1));
        let is_last = self.icmp(IntPredicate::Eq, &left, &zero);
        let [last, again] = [(); 2].map(|()| self.frame.body.append_block());
        self.cond_branch(is_last.value, last, again);
        self.frame.block = last;
        self.emit(Op::Ret, Type::VOID, &[carried.value]);

        self.frame.block = again;
        let passed = self.scope(Reach { repeats: true, ..self.reach.taking(None) }, |smith| {
            smith.turn(std::slice::from_ref(&carried))
        });
        let (fewer, result) = (self.binary(BinaryOp::Sub, &left, &one), self.ty(ty));
        // The operation and the callee are filled in when the signature is complete.
        let mut operands = vec![fewer.value, fewer.value, passed[0].value];
        operands.extend((2..self.frame.body.params.len() as u32).map(Value::Param));
        let inner = self.push(InstData::new(Op::Unreachable, result, &operands));
        let combined = self.combine(&Val::unknown(inner.into(), ty), &carried);
        self.emit(Op::Ret, Type::VOID, &[combined.value]);
        let Callee { function, call } = self.close_function(result, Attributes::EMPTY, false);
        if let Some(body) = &mut self.module.bodies[function] {
            (body[inner].op, body[inner].operands[0]) = (call.op, call.operands[0]);
        }
        let value = self.push(call).into();
        self.keep(Val::unknown(value, ty));
    }
}
