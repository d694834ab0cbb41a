//! `byval` parameters, which PTX cannot write and only sometimes gives a generic address.
//!
//! One that is only read is read where it is, through pointers into the parameter space. One that may be written, or
//! whose address gets out, is copied to the stack, unless it is a grid constant.

use cranelift_entity::SecondaryMap;
use warpsmith_ir::{Align, AttributeValue, Block, CastOp, Inst, InstData, Op, Place, Type, Value, address_space};

use crate::abi::{Slot, lay_out};
use crate::builtin::Builtin;
use crate::error::Result;
use crate::pass::Function;

/// For each pointer that is a `byval` parameter plus an offset, the position of that parameter.
struct Roots {
    is_by_value: Vec<bool>,
    insts: SecondaryMap<Inst, Option<u32>>,
}

impl Roots {
    fn of(&self, value: Value) -> Option<usize> {
        match value {
            Value::Param(index) => Some(index as usize).filter(|&index| self.is_by_value[index]),
            Value::Inst(inst) => self.insts[inst].map(|index| index as usize),
            _ => None,
        }
    }
}

/// What an instruction does with one of its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// Its result points into the same parameter.
    Derives,
    /// It reads through a pointer of any space.
    Reads,
    /// It reads, or only mentions the pointer, which must stay generic.
    ReadsGeneric,
    Escapes,
}

fn kind_of_use(function: &Function, data: &InstData, position: usize) -> Use {
    let cx = &function.unit.module.cx;
    match (data.op, position) {
        (Op::GetElementPtr { .. } | Op::Cast(CastOp::BitCast), 0) if cx.pointer_space(data.ty).is_some() => {
            Use::Derives
        }
        (Op::Cast(CastOp::AddrSpaceCast), _) if cx.pointer_space(data.ty) == Some(address_space::PARAM) => {
            Use::ReadsGeneric
        }
        (Op::Load { atomic: None, .. }, _) => Use::Reads,
        (Op::DebugRecord { .. }, _) => Use::ReadsGeneric,
        (Op::Call { .. }, 2) if is_copy(function, data) => Use::Reads,
        (Op::Call { signature, .. }, 1..) if cx.has_attribute(cx.signature(signature).param(position - 1), "byval") => {
            Use::ReadsGeneric
        }
        _ => Use::Escapes,
    }
}

fn is_copy(function: &Function, data: &InstData) -> bool {
    matches!(function.unit.callees.builtin(&function.unit.module.cx, data), Some(Builtin::Memcpy | Builtin::Memmove))
}

pub(crate) fn byval(function: &mut Function) -> Result {
    let unit = &*function.unit;
    let Some(signature) = unit.module.globals[function.global].signature() else { return Ok(()) };
    let cx = &unit.module.cx;
    if !cx.signature(signature).params.iter().any(|&attributes| cx.has_attribute(attributes, "byval")) {
        return Ok(());
    }
    let slots = lay_out(cx, &unit.layouts, signature, function.is_kernel).params;
    let is_generic = |index: usize| cx.pointer_space(function.body.params[index].ty) != Some(address_space::PARAM);
    let is_by_value = slots.iter().enumerate().map(|(index, slot)| slot.by_value && is_generic(index)).collect();
    let mut roots = Roots { is_by_value, insts: SecondaryMap::new() };
    let cfg = function.edges.of(&function.body);
    let blocks = cfg.reverse_postorder();
    let escapes = find_escapes(function, blocks, &mut roots);

    let entry = function.body.entry();
    let old_entry = std::mem::take(&mut function.body[entry].insts);
    let stand_ins: Vec<Option<Value>> = (0..slots.len())
        .map(|index| roots.is_by_value[index].then(|| stand_in(function, index as u32, &slots[index], escapes[index])))
        .collect();
    let mut prologue = std::mem::replace(&mut function.body[entry].insts, old_entry);

    for &block in blocks {
        for inst in std::mem::take(&mut function.body[block].insts) {
            for position in 0..function.body[inst].operands.len() {
                let operand = function.body[inst].operands[position];
                let Some(root) = roots.of(operand) else { continue };
                let pointer = stand_ins[root].filter(|_| matches!(operand, Value::Param(_))).unwrap_or(operand);
                function.body[inst].operands[position] = pointer;
                if !escapes[root] {
                    read_in_place(function, block, inst, position);
                }
            }
            function.body[block].insts.push(inst);
        }
    }
    prologue.append(&mut function.body[entry].insts);
    function.body[entry].insts = prologue;
    Ok(())
}

fn find_escapes(function: &Function, blocks: &[Block], roots: &mut Roots) -> Vec<bool> {
    let body = &function.body;
    let insts = || blocks.iter().flat_map(|&block| &body[block].insts).map(|&inst| (inst, &body[inst]));
    for (inst, data) in insts() {
        let root = data.operands.first().and_then(|&base| roots.of(base));
        if let Some(root) = root.filter(|_| kind_of_use(function, data, 0) == Use::Derives) {
            roots.insts[inst] = Some(root as u32);
        }
    }
    let mut escapes = vec![false; roots.is_by_value.len()];
    for (_, data) in insts() {
        for (position, root) in
            data.operands.iter().enumerate().filter_map(|(position, &operand)| Some((position, roots.of(operand)?)))
        {
            escapes[root] |= kind_of_use(function, data, position) == Use::Escapes;
        }
    }
    escapes
}

/// Appends to the entry block what takes the place of parameter `index`.
fn stand_in(function: &mut Function, index: u32, slot: &Slot, escapes: bool) -> Value {
    let (entry, place) = (function.body.entry(), function.unit.module.globals[function.global].place);
    let (param, cx) = (Value::Param(index), &mut function.unit.module.cx);
    let (ty, in_params) = (function.body.params[index as usize].ty, cx.pointer_type(address_space::PARAM));
    let is_grid_constant = function.is_kernel
        && cx.has_attribute(slot.attributes, "nvvm.grid_constant")
        && function.unit.target.has(70, 77);
    let align = cx.attribute_align(slot.attributes, "align").map_or(slot.align, |stated| stated.max(slot.align));
    let mut builder = function.builder(entry);
    builder.place = place;
    let source = builder.cast(CastOp::AddrSpaceCast, param, in_params);
    if !escapes {
        return source;
    }
    if is_grid_constant {
        return builder.cast(CastOp::AddrSpaceCast, source, ty);
    }
    let copied = builder.op(Op::Alloca { allocated: slot.ty, align: Some(align) }, Type::PTR, &[]);
    let pointer =
        if builder.cx.pointer_space(ty) == Some(0) { copied } else { builder.cast(CastOp::AddrSpaceCast, copied, ty) };
    copy(function, entry, [copied, source], slot.size, slot.align, place);
    pointer
}

/// Fits `inst` to its operand at `position`, which now points into the parameter space.
fn read_in_place(function: &mut Function, block: Block, inst: Inst, position: usize) {
    let data = &function.body[inst];
    let (pointer, op) = (data.operands[position], data.op);
    match (kind_of_use(function, data, position), op) {
        (Use::Derives, _) => function.body[inst].ty = function.type_of(pointer),
        (Use::Reads, Op::Call { signature, tail }) => {
            let (arguments, result) = (data.arguments(&function.unit.module.cx).to_vec(), data.ty);
            let (plain, callee) = function.declare(Builtin::Memcpy, result, &arguments);
            let cx = &mut function.unit.module.cx;
            let signature =
                warpsmith_ir::SignatureData { ty: cx.signature(plain).ty, ..cx.signature(signature).clone() };
            function.body[inst].op = Op::Call { signature: cx.intern_signature(signature), tail };
            function.body[inst].operands[0] = callee.into();
        }
        (Use::ReadsGeneric, Op::Cast(_)) => function.body[inst].op = Op::Cast(CastOp::BitCast),
        (Use::ReadsGeneric, Op::Call { signature, .. }) => {
            let mut builder = function.builder(block);
            builder.stand_in_for(inst);
            let params = builder.cx.as_function(builder.cx.signature(signature).ty).map(|ty| &ty.params);
            let ty = params.and_then(|params| params.get(position - 1).copied()).unwrap_or(Type::PTR);
            function.body[inst].operands[position] = builder.cast(CastOp::AddrSpaceCast, pointer, ty);
        }
        _ => {}
    }
}

/// Appends an `llvm.memcpy` of `bytes` bytes between two pointers that both have `align`.
pub(crate) fn copy(
    function: &mut Function,
    block: Block,
    [to, from]: [Value; 2],
    bytes: u64,
    align: Align,
    place: Place,
) {
    let cx = &mut function.unit.module.cx;
    let arguments = [to, from, cx.int(Type::I64, bytes.into()).into(), cx.int(Type::I1, 0).into()];
    let aligned = cx.with_attribute(Default::default(), "align", AttributeValue::Int(align.bytes()));
    let (plain, callee) = function.declare(Builtin::Memcpy, Type::VOID, &arguments);
    let mut builder = function.builder(block);
    builder.place = place;
    let signature = warpsmith_ir::SignatureData { params: vec![aligned; 2], ..builder.cx.signature(plain).clone() };
    let signature = builder.cx.intern_signature(signature);
    builder.call(signature, callee, &arguments);
}
