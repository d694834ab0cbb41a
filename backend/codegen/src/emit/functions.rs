//! The heads of functions, for definitions and declarations alike, and aliases.

use cranelift_entity::EntitySet;
use warpsmith_ir::{CallingConvention, Global, GlobalKind, Layouts, Linkage, Type};
use warpsmith_ptx::{self as ptx, Alias, Directive, Function, FunctionKind, Item, Needs};

use super::Part;
use crate::abi::{Abi, lay_out};
use crate::error::{Error, Result};
use crate::link_time::evaluate;
use crate::select::{Shared, select};

/// How many bytes of parameters ptxas allows any kernel, and one for sm_70 and PTX 8.1.
const USUAL_PARAM_BYTES: u64 = 4352;
const MOST_PARAM_BYTES: u64 = 32764;

/// How PTX spells the linkage of a symbol.
pub(super) fn linkage(linkage: Linkage, is_defined: bool) -> Option<ptx::Linkage> {
    match linkage {
        _ if !is_defined => Some(ptx::Linkage::Extern),
        Linkage::Private | Linkage::Internal => None,
        Linkage::External | Linkage::Appending => Some(ptx::Linkage::Visible),
        _ => Some(ptx::Linkage::Weak),
    }
}

/// The function `global` with no body, and the layout of its parameters.
fn head(shared: &Shared, layouts: &Layouts, global: Global) -> Result<(Function, Abi)> {
    let (cx, data, target) = (&shared.module.cx, &shared.module.globals[global], shared.target);
    let signature =
        data.signature().ok_or_else(|| Error::internal(data.place, "a variable was taken for a function"))?;
    let is_kernel =
        shared.kernels.contains(global) || cx.signature(signature).convention == CallingConvention::PtxKernel;
    let abi = lay_out(cx, layouts, signature, is_kernel);
    if is_kernel && abi.result.size > 0 {
        return Err(Error::unsupported(
            data.place,
            format!("the kernel `{}` cannot return a value", cx.text(data.name)),
        ));
    }

    let kind = if is_kernel { FunctionKind::Entry } else { FunctionKind::Func };
    let mut function = Function::new(kind, shared.names.of(global));
    function.linkage = linkage(data.linkage, shared.module.bodies[global].is_some());
    if function.linkage == Some(ptx::Linkage::Weak) && !target.offers(Needs::new(10, 31)) {
        function.linkage = Some(ptx::Linkage::Visible);
    }
    function.returns.extend(abi.result.declare(shared.names.result()));
    for (index, slot) in abi.params.iter().enumerate() {
        let name = shared.names.param(global, itoa::Buffer::new().format(index)).concat();
        let Some(mut param) = slot.declare(name) else { continue };
        if let Some(handle) = shared
            .annotations
            .parameter_handle(global, index)
            .filter(|_| is_kernel && target.driver == crate::Driver::OpenCl)
        {
            param.ty = handle.ptx_type();
        } else if is_kernel && target.offers(Needs::new(10, 22)) {
            param.pointer = slot.pointer(cx, target.driver);
        }
        function.params.push(param);
    }
    for param in function.params.iter_mut().chain(&mut function.returns).filter(|_| !is_kernel) {
        crate::select::place_param(target, param, data.place)?;
    }
    let never_returns = abi.result.ty == Type::VOID && cx.has_attribute(cx.signature(signature).function, "noreturn");
    if !is_kernel && never_returns && target.offers(Needs::new(30, 64)) {
        function.directives.push(Directive::new("noreturn", []));
    }
    Ok((function, abi))
}

fn require_room_for_params(shared: &Shared, kernel: Global, abi: &Abi, part: &mut Part) -> Result {
    let place = shared.module.globals[kernel].place;
    let size = abi.params.iter().fold(0, |size, slot| slot.align.round_up(size).saturating_add(slot.size));
    let what = format_args!("a kernel with {size} bytes of parameters");
    match size {
        ..=USUAL_PARAM_BYTES => Ok(()),
        _ if size <= MOST_PARAM_BYTES => {
            Ok(shared.target.require(&mut part.version, Needs::new(70, 81), place, what)?)
        }
        _ => Err(Error::unsupported(place, format!("{what} is over PTX's limit of {MOST_PARAM_BYTES}"))),
    }
}

pub(super) fn define(shared: &Shared, layouts: &Layouts, global: Global, part: &mut Part) -> Result {
    let Some(body) = &shared.module.bodies[global] else { return Ok(()) };
    let (mut function, abi) = head(shared, layouts, global)?;
    if function.kind == FunctionKind::Entry {
        require_room_for_params(shared, global, &abi, part)?;
        function.directives =
            shared.annotations.launch_bounds(shared.module, global, shared.target, &mut part.version)?;
    }
    let selected = select(shared, layouts, global, body, &abi)?;
    function.body = Some(selected.body);
    Item::Function(function).print_to(&mut part.text);
    part.version = part.version.max(selected.version);
    part.named.extend(selected.named);
    part.lacks.extend(selected.inline_ptx.lacks);
    part.debug.extend(selected.debug);
    Ok(())
}

/// Declares each of the functions `named`, since PTX knows a name only after its declaration.
pub(super) fn declarations<'a>(
    shared: &Shared,
    layouts: &Layouts,
    named: impl Iterator<Item = &'a Global>,
) -> Result<Part> {
    let mut is_named = EntitySet::new();
    named.for_each(|&global| _ = is_named.insert(global));
    let mut part = Part::new(shared);
    for &global in shared.module.order.iter().filter(|&&global| is_named.contains(global)) {
        let name = shared.module.name(global);
        if name.starts_with("llvm.") {
            return Err(Error::invalid(
                shared.module.globals[global].place,
                format!("the intrinsic `{name}` has no address"),
            ));
        }
        let (function, _) = head(shared, layouts, global)?;
        Item::Function(function).print_to(&mut part.text);
    }
    Ok(part)
}

/// Exports the aliases that PTX can. Within the module, every use of an alias names what it stands for.
pub(super) fn aliases(shared: &Shared, layouts: &Layouts) -> Result<Part> {
    let module = shared.module;
    let mut part = Part::new(shared);
    for &alias in module.order.iter().filter(|&&global| !module.globals[global].linkage.is_local()) {
        let data = &module.globals[alias];
        let GlobalKind::Alias { target, .. } = data.kind else { continue };
        let is_plain_function = |&global: &Global| {
            let is_weak = linkage(module.globals[global].linkage, true) == Some(ptx::Linkage::Weak);
            module.bodies[global].is_some() && !is_weak && !shared.kernels.contains(global)
        };
        let base = evaluate(module, layouts, target).filter(|term| term.number == 0).and_then(|term| term.base);
        let needs = Needs::new(30, 63);
        match base.filter(is_plain_function).filter(|_| data.linkage == Linkage::External && shared.target.meets(needs))
        {
            Some(base) => {
                let (mut function, _) = head(shared, layouts, base)?;
                let name = shared.names.of(alias).to_owned();
                let target = std::mem::replace(&mut function.name, name.clone());
                function.linkage = Some(ptx::Linkage::Visible);
                Item::Function(function).print_to(&mut part.text);
                Item::Alias(Alias { name, target }).print_to(&mut part.text);
                part.version = part.version.max(needs.version);
            }
            None => {
                let reason = format!("PTX exports only a strong alias of a strong device function, from {needs}");
                part.warnings
                    .push((data.place, format!("other modules cannot see `{}`: {reason}", module.name(alias))));
            }
        }
    }
    Ok(part)
}
