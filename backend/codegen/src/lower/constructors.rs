//! `llvm.global_ctors` and `llvm.global_dtors`, which PTX has no section for.
//!
//! As with llc, each entry becomes a constant `__init_array_object_NAME_ID_PRIORITY` that a runtime can collect, and
//! the kernel `nvptx$device$init` calls what lies from `__init_array_start` to `__init_array_end`. Those two start out
//! around this module's own list, so launching the kernel is enough. Destructors have `fini`, and run backwards.

use warpsmith_ir::{
    Body, Builder, CallingConvention, Const, ConstKind, Global, GlobalData, GlobalKind, IntPredicate, Linkage, Op,
    SignatureData, Type, Value, Variable, address_space,
};

use crate::error::Result;
use crate::pass::Unit;

pub(crate) fn constructors(unit: &mut Unit) -> Result {
    for (list, stem) in [("llvm.global_ctors", "init"), ("llvm.global_dtors", "fini")] {
        let Some(list) = unit.module.find_global(list) else { continue };
        let entries = entries(unit, list);
        unit.module.retain_globals(|global| global != list);
        if !entries.is_empty() {
            lower(unit, stem, &entries);
        }
    }
    Ok(())
}

/// Each function with its priority, lowest first.
fn entries(unit: &Unit, list: Global) -> Vec<(u128, Const)> {
    let cx = &unit.module.cx;
    let initializer = unit.module.globals[list].as_variable().and_then(|variable| variable.initializer);
    let rows = initializer.map_or(&[][..], |rows| cx.constant(rows).kind.operands());
    let entry = |&row: &Const| match *cx.constant(row).kind.operands() {
        [priority, function, ..] if cx.constant(function).kind != ConstKind::Zero => {
            Some((cx.as_uint(priority)?, function))
        }
        _ => None,
    };
    let mut entries: Vec<_> = rows.iter().filter_map(entry).collect();
    entries.sort_by_key(|&(priority, _)| priority);
    entries
}

/// Defines the variable `name`, and returns its address. One that the module has defined itself is left as it is.
fn define(unit: &mut Unit, name: &str, space: u32, linkage: Linkage, value: Const) -> Const {
    let module = &mut unit.module;
    let global = module.find_global(name).unwrap_or_else(|| {
        let kind = GlobalKind::Variable(Variable {
            value_type: module.cx.constant(value).ty,
            initializer: Some(value),
            is_constant: space == address_space::CONSTANT,
            externally_initialized: linkage == Linkage::Weak,
            attributes: Default::default(),
        });
        let data = GlobalData::new(module.cx.symbol(name), kind, module.cx.pointer_type(space));
        module.add_global(GlobalData { linkage, ..data })
    });
    module.address_of(global)
}

fn lower(unit: &mut Unit, stem: &str, entries: &[(u128, Const)]) {
    let id = crate::names::fingerprint(&unit.module);
    let mut functions = Vec::new();
    for &(priority, function) in entries {
        let name = unit.module.global_behind_casts(function).map_or("", |global| unit.module.name(global));
        let name = format!("__{stem}_array_object_{}_{id:x}_{priority}", name.replace('.', "_"));
        define(unit, &name, address_space::CONSTANT, Linkage::External, function);
        functions.push(function);
    }
    let cx = &mut unit.module.cx;
    let ty = cx.array_type(cx.constant(functions[0]).ty, functions.len() as u64);
    let list = cx.intern_const(ty, ConstKind::Aggregate(functions.into()));
    let start = define(unit, &format!("__{stem}_array_{id:x}"), address_space::GLOBAL, Linkage::Internal, list);
    let cx = &mut unit.module.cx;
    let operands = [start, cx.int(Type::I32, 1)].into();
    let past_list = ConstKind::Expr { op: Op::GetElementPtr { source: ty }, flags: Default::default(), operands };
    let end = cx.intern_const(cx.constant(start).ty, past_list);
    let bounds = [("start", start), ("end", end)].map(|(bound, value)| {
        define(unit, &format!("__{stem}_array_{bound}"), address_space::GLOBAL, Linkage::Weak, value)
    });

    let name = format!("nvptx$device${stem}");
    if unit.module.find_global(&name).is_none() {
        let body = kernel_body(unit, bounds, stem == "fini");
        let kernel = unit.module.declare_function(&name, Type::VOID, &[]);
        let cx = &mut unit.module.cx;
        let plain = SignatureData::new(cx.function_type(Type::VOID, &[], false));
        let one_thread = warpsmith_ir::AttributeValue::Text(cx.symbol("1"));
        let function = cx.with_attribute(Default::default(), "nvvm.maxntid", one_thread);
        let signature =
            cx.intern_signature(SignatureData { convention: CallingConvention::PtxKernel, function, ..plain });
        let data = &mut unit.module.globals[kernel];
        data.kind = GlobalKind::Function(warpsmith_ir::Function { signature, data: Vec::new() });
        data.linkage = Linkage::WeakOdr;
        unit.module.bodies[kernel] = Some(body);
    }
}

/// A loop that calls each function between the two pointers at `bounds`.
fn kernel_body(unit: &mut Unit, bounds: [Const; 2], backwards: bool) -> Body {
    let cx = &mut unit.module.cx;
    let (align, pointer) = (unit.layouts.align(cx, Type::PTR), cx.pointer_type(address_space::GLOBAL));
    let plain = SignatureData::new(cx.function_type(Type::VOID, &[], false));
    let signature = cx.intern_signature(plain);
    let mut body = Body::new(&[]);
    let [entry, test, call, done] = [(); 4].map(|()| body.append_block());

    let mut builder = Builder::new(cx, &mut body, entry);
    let mut bounds = bounds.map(|bound| builder.load(pointer, bound.into(), align));
    bounds.rotate_left(backwards.into());
    builder.br(test);

    builder.block = test;
    let position = builder.phi(pointer, &[(entry, bounds[0])]);
    let is_done = builder.icmp(IntPredicate::Eq, position.into(), bounds[1]);
    builder.cond_br(is_done, done, call);

    builder.block = call;
    let step = builder.int(Type::I32, if backwards { -1 } else { 1 });
    let next = builder.op(Op::GetElementPtr { source: Type::PTR }, pointer, &[position.into(), step]);
    let callee = builder.load(Type::PTR, if backwards { next } else { Value::from(position) }, align);
    builder.op(Op::Call { signature, tail: Default::default() }, Type::VOID, &[callee]);
    builder.br(test);
    builder.body[position].blocks.push(call);
    builder.body[position].operands.push(next);

    builder.block = done;
    builder.ret(None);
    body
}
