//! The state of a kernel under construction, and what every kind of step needs of it.
//!
//! The builder follows each thread through the kernel. For most values it knows every thread's bits. Where it does not,
//! in a loop say, the value is still defined, and goes only into operations that are defined for all operands.

mod cells;
mod debug_info;
mod flow;
mod io;
mod kernel;
mod operands;
pub(crate) mod region;
pub(crate) mod shape;
pub(crate) mod spot;
mod types;
mod value;

use warpsmith_ir::{
    Align, AttributeValue, Attributes, Block, Body, Flags, Function, Global, GlobalData, GlobalKind, Inst, InstData,
    Layouts, Meta, MetaData, Module, Op, Parameter, Place, SignatureData, Symbol, TailCall, Type, Value,
};
use warpsmith_launch::Launch;

pub(crate) use self::cells::Cells;
pub(crate) use self::io::{Style, element_type};
pub(crate) use self::kernel::{Built, Recipe, SKIPPED};
use self::region::{Handle, Region};
pub(crate) use self::types::ACCESS_BITS;
pub(crate) use self::value::{Certainty, Lanes, Val};
use crate::choices::Draw;
use crate::number::Ty;
use crate::target::Target;
use crate::{Feature, Features};

/// Which threads run the code that is being built.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    /// One bit for each thread that may.
    pub(crate) threads: u64,
    /// Whether all of those do, exactly once.
    pub(crate) certain: bool,
    /// Whether all of those do, and equally often, so that they can wait for each other.
    pub(crate) together: bool,
    /// Whether a thread may come back here.
    pub(crate) repeats: bool,
}

impl Reach {
    pub(crate) fn has(self, thread: usize) -> bool {
        self.threads >> thread & 1 == 1
    }

    /// Those of the threads that take a branch; `None` where that is not known.
    pub(crate) fn taking(self, threads: Option<u64>) -> Reach {
        match threads {
            Some(threads) => Reach { threads: self.threads & threads, ..self },
            None => Reach { certain: false, together: false, ..self },
        }
    }
}

/// A value that later steps may use.
struct Pooled {
    val: Val,
    used: bool,
    /// The step that made it, and that step's choice of how to write it out, if at all.
    step: u32,
    style: Option<Style>,
}

/// A function under construction.
pub(crate) struct Frame {
    pub(crate) body: Body,
    pub(crate) block: Block,
    /// What goes before all else in the entry block.
    prologue: Vec<Inst>,
    pool: Vec<Pooled>,
    pub(crate) handles: Vec<Handle>,
    pub(crate) param_attributes: Vec<Attributes>,
    /// What the caller passes for each parameter.
    pub(crate) arguments: Vec<Value>,
    pub(crate) convergent: bool,
}

impl Frame {
    pub(crate) fn new() -> Self {
        let mut body = Body::new(&[]);
        let block = body.append_block();
        let (prologue, pool, handles, param_attributes, arguments) = Default::default();
        Frame { body, block, prologue, pool, handles, param_attributes, arguments, convergent: false }
    }
}

/// A new metadata node with these items.
fn tuple(module: &mut Module, items: impl IntoIterator<Item = MetaData>) -> Meta {
    let items = items.into_iter().map(|item| Some(module.metadata.push(item))).collect();
    module.metadata.push(MetaData::Tuple { distinct: false, items })
}

pub(crate) struct Smith<'a> {
    pub(crate) module: &'a mut Module,
    pub(crate) layouts: Layouts,
    pub(crate) target: &'a Target,
    recipe: &'a Recipe,
    records: Vec<&'a [u8]>,
    next_record: usize,
    /// The step under way, and its choices.
    step: u32,
    pub(crate) draw: Draw<'a>,
    features: Features,
    pub(crate) launch: Launch,
    pub(crate) threads: usize,
    pub(crate) reach: Reach,
    /// How many branches, loops and calls are open.
    pub(crate) depth: usize,
    pub(crate) frame: Frame,
    pub(crate) callers: Vec<Frame>,
    /// Whether `float` subnormals may be flushed.
    pub(crate) flushes: bool,
    pub(crate) regions: Vec<Region>,
    /// How much shared memory a block takes so far.
    pub(crate) shared_bytes: usize,
    tables: Vec<io::Table>,
    /// The kernel's values for the number of a thread in its block and in the grid.
    pub(crate) thread_in_block: Value,
    pub(crate) thread_in_grid: Value,
    symbols: usize,
    value_traits: Vec<(&'static str, u32)>,
}

impl Smith<'_> {
    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }

    /// `weight` if the case has the feature, else 0.
    pub(crate) fn weight(&self, feature: Feature, weight: usize) -> usize {
        if self.has(feature) { weight } else { 0 }
    }

    /// Whether a case may have this trait of values.
    pub(crate) fn allows(&self, name: &str) -> bool {
        self.recipe.config.allows(name)
    }

    /// Records a trait that only the values show.
    pub(crate) fn note(&mut self, name: &'static str) {
        self.value_traits.push((name, self.step));
    }

    /// Takes up to `count` steps, each with the choices of its own record.
    pub(crate) fn steps(&mut self, count: usize) {
        for _ in 0..count {
            let Some(&record) = self.records.get(self.next_record) else { return };
            let (step, salt) = (self.next_record as u32, self.recipe.salts[self.next_record]);
            self.next_record += 1;
            if salt != SKIPPED {
                let outer_step = std::mem::replace(&mut self.step, step);
                let outer_draw = std::mem::replace(&mut self.draw, Draw::new(record, salt));
                self.take_step();
                (self.step, self.draw) = (outer_step, outer_draw);
            }
        }
    }

    /// Runs `inside` for code that does not dominate what follows it. Its values are written out at its end.
    pub(crate) fn scope<T>(&mut self, reach: Reach, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (values, handles) = (self.frame.pool.len(), self.frame.handles.len());
        let outer = std::mem::replace(&mut self.reach, reach);
        self.depth += 1;
        let result = inside(self);
        self.flush(values);
        self.frame.handles.truncate(handles);
        self.depth -= 1;
        self.reach = outer;
        result
    }

    /// The threads that may run the code being built.
    pub(crate) fn active(&self) -> impl Iterator<Item = usize> + use<> {
        let reach = self.reach;
        (0..self.threads).filter(move |&thread| reach.has(thread))
    }

    /// The threads for which a known scalar passes `test`.
    pub(crate) fn threads_where(&self, val: &Val, test: &dyn Fn(u128) -> bool) -> Option<u64> {
        let known = val.known.as_ref()?;
        Some(self.active().filter(|&thread| test(known[thread])).fold(0, |set, thread| set | 1 << thread))
    }

    pub(crate) fn block_threads(&self) -> usize {
        self.launch.threads_per_block() as usize
    }

    pub(crate) fn ty(&mut self, ty: Ty) -> Type {
        ty.intern(&mut self.module.cx)
    }

    pub(crate) fn type_of(&self, value: Value) -> Type {
        self.frame.body.type_of(&self.module.cx, value)
    }

    pub(crate) fn int(&mut self, ty: Type, value: i128) -> Value {
        self.module.cx.int(ty, value).into()
    }

    /// The integer type as wide as a pointer into `space`.
    pub(crate) fn address_type(&self, space: u32) -> Ty {
        Ty::int(self.layouts.rules().pointer_bits(space))
    }

    pub(crate) fn attribute(&mut self, set: Attributes, key: &str) -> Attributes {
        self.module.cx.with_attribute(set, key, AttributeValue::None)
    }

    fn place(&self) -> Place {
        Place { line: self.step, column: 0 }
    }

    pub(crate) fn push(&mut self, data: InstData) -> Inst {
        let place = self.place();
        self.frame.body.append(self.frame.block, InstData { place, ..data })
    }

    pub(crate) fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.emit_with(op, Flags::empty(), ty, operands)
    }

    pub(crate) fn emit_with(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        self.push(InstData::new(op, ty, operands).with_flags(flags)).into()
    }

    /// Puts an instruction where it dominates the whole function.
    pub(crate) fn emit_early(&mut self, data: InstData) -> Inst {
        let place = self.place();
        let inst = self.frame.body.insts.push(InstData { place, ..data });
        self.frame.prologue.push(inst);
        inst
    }

    pub(crate) fn load(&mut self, ty: Type, pointer: Value, align: u64) -> Value {
        self.emit(Op::Load { align: Align::new(align), atomic: None }, ty, &[pointer])
    }

    pub(crate) fn store(&mut self, value: Value, pointer: Value, align: u64) -> Value {
        self.emit(Op::Store { align: Align::new(align), atomic: None }, Type::VOID, &[value, pointer])
    }

    /// `pointer` plus a constant that stays within its object.
    pub(crate) fn offset(&mut self, pointer: Value, bytes: usize) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let index = self.ty(self.address_type(0));
        let operands = [pointer, self.int(index, bytes as i128)];
        self.emit_with(Op::GetElementPtr { source: Type::I8 }, Flags::INBOUNDS, self.type_of(pointer), &operands)
    }

    /// Sets flags on the instruction that defines `value`.
    pub(crate) fn flag(&mut self, value: Value, flags: Flags) {
        if let Value::Inst(inst) = value {
            self.frame.body[inst].flags |= flags;
        }
    }

    /// A call of the intrinsic `llvm.NAME`, which is declared on first use.
    pub(crate) fn intrinsic_call(&mut self, name: &str, result: Type, arguments: &[Value]) -> InstData {
        let params: Vec<Type> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let callee = self.module.declare_function(&format!("llvm.{name}"), result, &params);
        let signature = self.module.globals[callee].signature().expect("only functions have the names of intrinsics");
        let callee = self.module.address_of(callee).into();
        let mut data = InstData::new(Op::Call { signature, tail: TailCall::None }, result, &[callee]);
        data.operands.extend_from_slice(arguments);
        data
    }

    pub(crate) fn intrinsic(&mut self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let data = self.intrinsic_call(name, result, arguments);
        self.push(data).into()
    }

    /// Adds a global whose name no other case has.
    pub(crate) fn add_global(&mut self, stem: &str, kind: GlobalKind, space: u32) -> Global {
        self.symbols += 1;
        let name = self.module.cx.symbol(&format!("{}_{stem}{}", self.recipe.name, self.symbols));
        let data = GlobalData::new(name, kind, self.module.cx.pointer_type(space));
        self.module.add_global(GlobalData { place: self.place(), ..data })
    }

    /// Makes `frame` the body of `function`. `signature` says all but the parameters' types and attributes, and is
    /// given back with those.
    pub(crate) fn define(&mut self, function: Global, mut frame: Frame, mut signature: SignatureData) -> SignatureData {
        let cx = &mut self.module.cx;
        let params: Vec<Type> = frame.body.params.iter().map(|param| param.ty).collect();
        let outline = cx.as_function(signature.ty).expect("a signature has a function type").clone();
        signature.ty = cx.function_type(outline.result, &params, outline.variadic);
        signature.params = frame.param_attributes;
        if frame.convergent {
            signature.function = self.attribute(signature.function, "convergent");
        }
        if self.flushes {
            let mode = AttributeValue::Text(self.module.cx.symbol("preserve-sign,preserve-sign"));
            signature.function = self.module.cx.with_attribute(signature.function, "denormal-fp-math-f32", mode);
        }
        let interned = self.module.cx.intern_signature(signature.clone());
        self.module.globals[function].kind = GlobalKind::Function(Function { signature: interned, data: Vec::new() });
        let entry = frame.body.entry();
        frame.body[entry].insts.splice(..0, frame.prologue);
        if self.has(Feature::DebugInfo) {
            debug_info::describe(self.module, function, &mut frame.body, self.target.llvm);
        }
        self.module.bodies[function] = Some(frame.body);
        signature
    }

    pub(crate) fn add_param(&mut self, ty: Type, attributes: Attributes) -> Value {
        self.frame.body.params.push(Parameter { ty, name: Symbol::EMPTY });
        self.frame.param_attributes.push(attributes);
        Value::Param(self.frame.body.params.len() as u32 - 1)
    }

    pub(crate) fn in_kernel(&self) -> bool {
        self.callers.is_empty()
    }

    /// Builds in the caller, just before the call of the function under construction.
    pub(crate) fn in_caller<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let caller = self.callers.pop().expect("only a device function has a caller");
        let callee = std::mem::replace(&mut self.frame, caller);
        let result = build(self);
        self.callers.push(std::mem::replace(&mut self.frame, callee));
        result
    }

    /// A new parameter, for which the caller passes its `argument`.
    pub(crate) fn import(&mut self, argument: Value, attributes: Attributes) -> Value {
        let ty = self.in_caller(|caller| caller.type_of(argument));
        self.frame.arguments.push(argument);
        self.add_param(ty, attributes)
    }

    /// A value of the kernel, handed down through every open call.
    pub(crate) fn hand_down(&mut self, make: &mut dyn FnMut(&mut Self) -> Value) -> Value {
        if self.in_kernel() {
            return make(self);
        }
        let argument = self.in_caller(|caller| caller.hand_down(make));
        match self.frame.arguments.iter().position(|&other| other == argument) {
            Some(index) => Value::Param(index as u32),
            None => self.import(argument, Attributes::EMPTY),
        }
    }
}
