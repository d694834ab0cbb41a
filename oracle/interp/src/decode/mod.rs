//! Turns one function of the IR into [`code`](crate::code), when a run first calls it. Decoding never fails: an
//! instruction with no model becomes an operation that says so if it is reached.

mod assembly;
mod atomics;
mod bits;
mod calls;
mod casts;
mod checks;
mod constants;
mod control;
mod effects;
mod emit;
mod floats;
mod in_flight;
mod intrinsics;
mod lifetimes;
mod memory;
mod order;
mod origins;
mod promises;
mod reflect;
pub(crate) mod shape;
mod values;
mod variadic;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;
use warpsmith_ir::{
    self as ir, Block, Body, BodyText, Flags, Global, Inst, InstData, Layouts, Module, SignatureData, Type, Value,
};
use warpsmith_machine::{Fence, InlinePtx, Machine, Ordering, Semantics, Site};

pub(crate) use self::emit::Emitter;
pub(crate) use self::floats::Environment;
use self::memory::{ordering, semantics};
use self::shape::Leaf;
use self::values::{Operand, Operands};
use crate::audit::Check;
use crate::bank::Bank;
use crate::code::{BlockCode, Edge, Function, Item, Items, Memory, Observation, Op, Reg};
use crate::exec::Form;
use crate::{Observer, Options};

/// Names what has no model.
#[derive(Clone, Debug)]
pub(crate) struct Unsupported(pub String);

pub(crate) type Lowered<T> = Result<T, Unsupported>;

fn unsupported<T>(what: impl Into<String>) -> Lowered<T> {
    Err(Unsupported(what.into()))
}

/// What all the functions of one run share.
pub(crate) struct Scope<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub layouts: Layouts,
    /// Of each variable that the kernel can reach, in its own space.
    pub addresses: FxHashMap<Global, u64>,
    /// Whether to decode the hook that tells an observer of each block.
    visited: bool,
    /// The same for each value, which a trace needs too.
    observed: bool,
    has_wide_integers: OnceCell<bool>,
    kernels: OnceCell<FxHashSet<Global>>,
    /// Whether to decode the checks of an [audit](crate::audit).
    pub audits: bool,
    shapes: RefCell<FxHashMap<Type, Rc<[Leaf]>>>,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(module: &'a Module, options: &'a Options, observer: Option<&dyn Observer>, audits: bool) -> Self {
        Self {
            module,
            options,
            layouts: Layouts::new(options.layout.clone()),
            addresses: FxHashMap::default(),
            visited: observer.is_some(),
            observed: observer.is_some_and(Observer::wants_values) || options.run.trace.is_some(),
            has_wide_integers: OnceCell::new(),
            kernels: OnceCell::new(),
            audits,
            shapes: RefCell::default(),
        }
    }
}

struct Decoder<'a> {
    emit: Emitter<'a>,
    body: &'a Body,
    signature: &'a SignatureData,
    params: Vec<Items>,
    /// `None` where the type has no model.
    values: SecondaryMap<Inst, Option<Items>>,
    /// The registers that the edges into a phi's block write.
    phis: SecondaryMap<Inst, Option<Items>>,
    blocks: SecondaryMap<Block, BlockCode>,
    edges: Vec<(Block, Edge)>,
    /// What each phi of each block takes from each predecessor.
    incoming: FxHashMap<(Block, Block), Vec<(Inst, Value)>>,
    use_counts: Option<SecondaryMap<Inst, u32>>,
    /// See [`lifetimes::late_slots`]. Found at the first `alloca`.
    late_slots: Option<FxHashMap<Inst, Option<u64>>>,
    /// See [`in_flight::products`].
    products: FxHashSet<Inst>,
    names: Option<BodyText<'a>>,
    /// Whether an audit has to be told that the function's promises end.
    has_entered: bool,
}

/// `global` is defined, and its operations are numbered from `start`.
pub(crate) fn function<'a>(
    scope: &'a Scope<'a>,
    machine: &'a Machine<'a>,
    inline_ptx: Option<&'a mut dyn InlinePtx>,
    global: Global,
    start: u32,
) -> Option<Function> {
    let module = scope.module;
    let body = module.bodies[global].as_ref()?;
    let signature = module.cx.signature(module.globals[global].signature()?);
    let mut decoder = Decoder {
        emit: Emitter::new(scope, machine, Environment::new(&module.cx, signature.function, scope.options)),
        body,
        signature,
        params: Vec::new(),
        values: SecondaryMap::with_capacity(body.insts.len()),
        phis: SecondaryMap::new(),
        blocks: SecondaryMap::with_capacity(body.blocks.len()),
        edges: Vec::new(),
        incoming: FxHashMap::default(),
        use_counts: None,
        late_slots: None,
        products: in_flight::products(&module.cx, body),
        names: scope.options.run.trace.map(|_| module.body_text(body)),
        has_entered: false,
    };
    decoder.emit.site.function = global.as_u32();
    decoder.emit.inline_ptx = inline_ptx;
    decoder.emit.ops.reserve(2 * body.insts.len());
    let parameters = decoder.decode();
    let result =
        module.cx.as_function(signature.ty).and_then(|ty| decoder.emit.fresh_value(ty.result).ok()).unwrap_or_default();
    let Decoder { emit, blocks, edges, .. } = decoder;
    Some(Function {
        global,
        start,
        uses_stack: emit.ops.iter().any(|op| matches!(op, Op::Memory(Memory::Alloca { .. }))),
        forms: emit.ops.iter().map(Form::of).collect(),
        ops: emit.ops,
        sites: emit.sites,
        edges: edges.into_iter().map(|(to, edge)| Edge { target: blocks[to].ops.start, ..edge }).collect(),
        constants: Bank::uniform(emit.pool.0),
        widths: emit.widths,
        parameters,
        results: result.iter().flat_map(|item| item.words()).map(|word| word.width as u8).collect(),
        blocks,
    })
}

/// A site is a function's [`Global`] and one of its [`Inst`]s. The prologue has the index of none.
pub(crate) fn line(module: &Module, site: Site) -> u32 {
    if site == Site::NONE {
        return 0;
    }
    let function = Global::from_u32(site.function);
    match &module.bodies[function] {
        Some(body) if site.index != Site::NONE.index => body[Inst::from_u32(site.index)].place.line,
        _ => module.globals[function].place.line,
    }
}

impl Decoder<'_> {
    /// Returns how many registers the parameters take.
    fn decode(&mut self) -> usize {
        let params = self.body.params.iter().map(|param| self.emit.fresh_value(param.ty)).collect::<Lowered<Vec<_>>>();
        let parameters = self.emit.widths.len() - Reg::FIRST_PARAMETER.index();
        if let Err(Unsupported(what)) = params.and_then(|params| self.prologue(params)) {
            self.emit.push(Op::NotModelled(what.into()));
            return parameters;
        }
        let order = order::block_order(self.body);
        order.iter().for_each(|&block| self.make_phis(block));
        order.iter().for_each(|&block| self.block(block));
        parameters
    }

    fn prologue(&mut self, mut params: Vec<Items>) -> Lowered<()> {
        let cx = self.emit.cx;
        if self.emit.scope.audits {
            let name = format!("`{}`", self.emit.scope.module.name(Global::from_u32(self.emit.site.function)));
            self.emit.check(Check::Invoke);
            self.has_entered =
                self.emit.enter(&name, self.signature, params.iter_mut().map(|items| &mut items[..]), true);
        }
        for (position, mut items) in params.into_iter().enumerate() {
            let attributes = self.signature.param(position);
            self.emit.hold_to(&self.emit.promised_by(attributes), &mut items, "a `noundef` parameter");
            if let Some(ty) = cx.byval_type(attributes, self.body.params[position].ty) {
                items[0] = self.emit.copy_by_value(items[0], ty, cx.attribute_align(attributes, "align"))?;
            }
            self.observe(Value::Param(position as u32), &items);
            self.params.push(items);
        }
        Ok(())
    }

    fn make_phis(&mut self, block: Block) {
        let first = self.emit.widths.len() as u32;
        for &phi in self.body.phis(block) {
            self.phis[phi] = self.emit.fresh_value(self.body[phi].ty).ok();
            for (from, value) in self.body[phi].incoming() {
                let taken = self.incoming.entry((from, block)).or_default();
                if taken.last().is_none_or(|&(last, _)| last != phi) {
                    taken.push((phi, value));
                }
            }
        }
        self.blocks[block].phis = first..self.emit.widths.len() as u32;
    }

    fn block(&mut self, block: Block) {
        let first_op = self.emit.ops.len() as u32;
        let first_register = self.emit.widths.len() as u32;
        let insts = &self.body[block].insts;
        self.emit.site.index = insts.first().map_or(Site::NONE.index, |inst| inst.as_u32());
        self.emit.push(Op::Enter { steps: 0 });
        self.emit.carry = None;
        self.emit.carry_may_move = false;
        if self.emit.scope.visited {
            self.emit.push(Op::Visit(block));
        }
        insts.iter().for_each(|&inst| self.instruction(block, inst));
        if self.body.terminator(block).is_none() {
            self.emit.push(Op::NotModelled("a block with no end".into()));
        }
        // An instruction on long vectors counts as several steps, so that the limit on steps still bounds the time.
        let work =
            self.emit.ops[first_op as usize..].iter().filter(|op| !matches!(op, Op::Observe(_) | Op::Visit(_))).count();
        self.emit.ops[first_op as usize] = Op::Enter { steps: insts.len().max(work / 2) as u32 };
        self.blocks[block].ops = first_op..self.emit.ops.len() as u32;
        self.blocks[block].registers = first_register..self.emit.widths.len() as u32;
    }

    fn instruction(&mut self, block: Block, inst: Inst) {
        let data = &self.body[inst];
        if matches!(data.op, ir::Op::DebugRecord { .. }) {
            return;
        }
        self.emit.site.index = inst.as_u32();
        if data.op.is_terminator() {
            self.observe(inst.into(), &[]);
        }
        self.check_products(inst, data);
        let first = self.emit.ops.len();
        let lowered = self.emit.check_size().and_then(|()| self.lower(block, inst, data));
        match lowered {
            Ok(items) => {
                if !data.op.is_terminator() {
                    self.observe(inst.into(), &items);
                }
                self.values[inst] = Some(items);
            }
            Err(Unsupported(what)) => {
                self.emit.ops.truncate(first);
                self.emit.sites.truncate(first);
                self.emit.push(Op::NotModelled(what.into()));
            }
        }
        self.note_effects(block, data, first);
    }

    fn observe(&mut self, value: Value, items: &[Item]) {
        if self.emit.scope.observed {
            let name =
                self.names.as_ref().filter(|_| !items.is_empty()).map(|names| names.value(value)).unwrap_or_default();
            self.emit.push(Op::Observe(Box::new(Observation { value, items: items.into(), name: name.into() })));
        }
    }

    fn operand(&mut self, value: Value) -> Lowered<Operand> {
        let items = match value {
            Value::Inst(inst) => {
                self.values[inst].clone().ok_or_else(|| Unsupported("a value with no model".into()))?
            }
            Value::Param(position) => self.params[position as usize].clone(),
            Value::Const(constant) => self.emit.constant(constant)?,
            Value::Meta(_) => Items::new(),
        };
        self.emit.scalars += items.len();
        self.emit.check_size()?;
        Ok(Operand { ty: self.body.type_of(self.emit.cx, value), items })
    }

    fn operands(&mut self, values: &[Value]) -> Lowered<Operands> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    fn is_used(&mut self, inst: Inst) -> bool {
        self.use_counts.get_or_insert_with(|| self.body.use_counts())[inst] > 0
    }

    /// Makes the new slot dead, if a later call starts its lifetime.
    fn await_lifetime(&mut self, alloca: Inst, pointer: Item) -> Lowered<()> {
        let late_slots =
            self.late_slots.get_or_insert_with(|| lifetimes::late_slots(self.emit.scope.module, self.body));
        if let Some(&size) = late_slots.get(&alloca) {
            let place = self.emit.plain_place(pointer, 1)?;
            self.emit.push(Op::Memory(Memory::Lifetime { place, size, starts: false }));
        }
        Ok(())
    }

    fn lower(&mut self, block: Block, inst: Inst, data: &InstData) -> Lowered<Items> {
        if data.op.is_terminator() {
            return self.terminator(block, data).map(|()| Items::new());
        }
        if self.emit.scope.audits {
            self.check_operands(data)?;
        }
        let mut items = match data.op {
            ir::Op::Phi => {
                let items = self.phis[inst].clone().ok_or_else(|| Unsupported("a `phi` of such a type".into()))?;
                return items.into_iter().map(|item| self.emit.under_flags(item, data.flags)).collect();
            }
            ir::Op::Call { signature, .. } => self.call(inst, data, self.emit.cx.signature(signature))?,
            _ => {
                let operands = self.operands(&data.operands)?;
                let used = matches!(data.op, ir::Op::AtomicRmw { .. }) && self.is_used(inst);
                self.emit.instruction(data, &operands, used)?
            }
        };
        if let (ir::Op::Cast(ir::CastOp::IntToPtr), [pointer]) = (data.op, &mut items[..]) {
            *pointer = self.with_origin(data.operands[0], *pointer)?;
        }
        if self.emit.scope.audits {
            self.check_results(data, &items);
        }
        if let ir::Op::Alloca { .. } = data.op {
            self.await_lifetime(inst, items[0])?;
        }
        if data.attachments != ir::Attachments::EMPTY {
            let promises = self.emit.promised_by_metadata(data.attachments);
            self.emit.hold_to(&promises, &mut items, "a `!noundef` value");
        }
        Ok(items)
    }
}

impl Emitter<'_> {
    /// `data.flags`, and `afn` where `!fpmath` loosens the operation.
    fn flags_of(&self, data: &InstData) -> Flags {
        let loosened = self.cx.attachment(data.attachments, "fpmath").is_some();
        if loosened { data.flags | Flags::AFN } else { data.flags }
    }

    fn instruction(&mut self, data: &InstData, operands: &[Operand], used: bool) -> Lowered<Items> {
        let cx = self.cx;
        let layouts = &self.scope.layouts;
        let mut place = |pointer: &Operand, align: Option<ir::Align>, ty, atomic: Option<ir::Atomicity>| {
            let size = layouts.store_size(cx, ty);
            // An atomic that states no alignment has that of its size.
            let claimed = self.alignment(align.or_else(|| atomic.map(|_| ir::Align::at_least(size))), ty);
            let needed = self.needed_alignment(pointer.items[0], claimed, size);
            self.place(pointer.items[0], needed, ordering(cx, atomic, data.flags))
        };
        match (data.op, operands) {
            (ir::Op::Load { align, atomic }, [pointer]) => {
                let place = place(pointer, align, data.ty, atomic)?;
                self.load(data.ty, place)
            }
            (ir::Op::Store { align, atomic }, [value, pointer]) => {
                let place = place(pointer, align, value.ty, atomic)?;
                self.store(value, place).map(|()| Items::new())
            }
            (ir::Op::AtomicRmw { op, align, atomic }, [pointer, value]) => {
                let place = place(pointer, align, value.ty, Some(atomic))?;
                self.read_modify_write(op, place, value, used)
            }
            (ir::Op::CmpXchg { align, success, failure }, [pointer, expected, new]) => {
                let place = place(pointer, align, new.ty, Some(success))?;
                let weak = data.flags.contains(Flags::WEAK);
                let failure = failure.map_or(place.access.ordering.semantics, semantics);
                let mut items = self.compare_exchange(place, expected, new, failure, weak)?;
                items.truncate(self.leaves(data.ty)?.len());
                Ok(items)
            }
            (ir::Op::Alloca { allocated, align }, count) => {
                let pointer = self.leaves(data.ty)?[0];
                let count = count.first().map(|count| count.items[0]);
                let align = align.unwrap_or_else(|| layouts.preferred_align(cx, allocated)).bytes();
                Ok(smallvec![self.alloca(pointer.kind, pointer.width, layouts.size(cx, allocated), align, count)])
            }
            (ir::Op::Fence(atomic), _) => {
                let fence = match ordering(cx, Some(atomic), data.flags) {
                    Ordering { semantics: Semantics::SeqCst, scope } => Fence::Total(scope),
                    ordering => Fence::Ordered(ordering),
                };
                self.push(Op::Memory(Memory::Fence(fence)));
                Ok(Items::new())
            }
            (ir::Op::VaArg, [list]) => self.next_variadic(list.items[0], data.ty),
            (ir::Op::LandingPad | ir::Op::CatchPad | ir::Op::CleanupPad, _) => {
                unsupported(format!("`{}`", data.op.name()))
            }
            (op, _) => self.operation(op, self.flags_of(data), data.ty, operands),
        }
    }
}
