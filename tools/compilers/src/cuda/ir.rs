//! Makes clang's IR say what the source means in CUDA.

use warpsmith_ir::debug::Node;
use warpsmith_ir::{Attachments, AttributeValue, Const, ConstKind, Global, GlobalKind, Linkage, Module, Op, Ordering};

use super::CudaSource;
use crate::Error;

/// What `clang.h` makes of `__cluster_dims__`.
const CLUSTER_ANNOTATION: &[u8] = b"warpsmith.cluster_dims\0";

pub(super) fn read(text: &str, source: &CudaSource) -> Result<Module, Error> {
    let unread = |error| Error::Tool { tool: "clang".into(), message: format!("its IR cannot be read: {error}") };
    let mut module = warpsmith_ir::parse(text).map_err(unread)?;
    state_cluster_shapes(&mut module);
    if source.options.kernel.is_none() {
        drop_library_kernels(&mut module, source);
    }
    if !source.asks_for_seq_cst() {
        relax_atomics(&mut module);
    }
    Ok(module)
}

/// Turns the annotations into the attributes that they stand for, and removes all annotations.
fn state_cluster_shapes(module: &mut Module) {
    let Some(list) = module.find_global("llvm.global.annotations") else { return };
    let initializer = |global: Global| module.globals[global].as_variable()?.initializer;
    let pointee = |address: Const| initializer(module.global_behind_casts(address)?);
    let members = |constant: Const| module.cx.constant(constant).kind.operands();
    let shape = |&annotation: &Const| {
        let &[kernel, name, _file, _line, sizes] = members(annotation) else { return None };
        matches!(module.cx.const_kind(pointee(name)?)?, ConstKind::Bytes(name) if **name == *CLUSTER_ANNOTATION)
            .then_some(())?;
        let sizes = pointee(sizes).map(members).unwrap_or_default().iter().filter_map(|&size| module.cx.as_uint(size));
        let sizes = sizes.map(|size| size.to_string()).collect::<Vec<_>>().join(",");
        // With no sizes, the launch gives them.
        Some((module.global_behind_casts(kernel)?, if sizes.is_empty() { "0".into() } else { sizes }))
    };
    let shapes: Vec<(Global, String)> = initializer(list).into_iter().flat_map(members).filter_map(shape).collect();
    for (kernel, sizes) in shapes {
        let GlobalKind::Function(function) = &mut module.globals[kernel].kind else { continue };
        let mut signature = module.cx.signature(function.signature).clone();
        let sizes = AttributeValue::Text(module.cx.symbol(&sizes));
        signature.function = module.cx.with_attribute(signature.function, "nvvm.cluster_dim", sizes);
        function.signature = module.cx.intern_signature(signature);
    }
    let is_part = |global: &Global| {
        let data = &module.globals[*global];
        data.linkage == Linkage::Private && data.section.is_some_and(|name| module.cx.text(name) == "llvm.metadata")
    };
    let parts: Vec<Global> = module.order.iter().copied().filter(is_part).chain([list]).collect();
    module.retain_globals(|global| !parts.contains(&global));
}

/// Host code that calls Thrust, or only includes CUB, brings in their kernels. Beside the user's own they are left out.
fn drop_library_kernels(module: &mut Module, source: &CudaSource) {
    let is_of_library = |kernel: &Global| {
        let function = module.cx.attachment(module.globals[*kernel].attachments, "dbg");
        let file = function.and_then(|function| Node::new(module, function).file());
        file.is_some_and(|file| source.real_path(&file).is_none())
    };
    let (foreign, own): (Vec<Global>, Vec<Global>) = module.kernels().into_iter().partition(is_of_library);
    for kernel in foreign.into_iter().filter(|_| !own.is_empty()) {
        module.bodies[kernel] = None;
        let data = &mut module.globals[kernel];
        data.linkage = Linkage::External;
        data.comdat = None;
        data.attachments = Attachments::EMPTY;
    }
}

/// clang makes `atomicAdd` and its like `seq_cst`. In CUDA they order nothing, and no compiler is held to more.
fn relax_atomics(module: &mut Module) {
    for inst in module.bodies.values_mut().flatten().flat_map(|body| body.insts.values_mut()) {
        match &mut inst.op {
            Op::AtomicRmw { atomic, .. } if atomic.ordering == Ordering::SeqCst => {
                atomic.ordering = Ordering::Monotonic
            }
            Op::CmpXchg { success, failure, .. } if success.ordering == Ordering::SeqCst => {
                success.ordering = Ordering::Monotonic;
                *failure = Some(Ordering::Monotonic);
            }
            _ => {}
        }
    }
}
