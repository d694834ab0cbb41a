//! LLVM's transcendental intrinsics, which PTX only has as approximations, become calls of libdevice.

use warpsmith_ir::{Builder, CastOp, Const, Flags, Global, Inst, Module, Op, Replacements, Signature, Type, Value};

use crate::Options;
use crate::target::Math;

/// The names that LLVM and libdevice share. libdevice has each for `double`, and with an `f` for `float`.
pub(crate) const FUNCTIONS: [&str; 17] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2", "exp10", "log",
    "log2", "log10", "pow",
];

/// The functions that give the results of the intrinsic called `name`.
fn functions_of(name: &str) -> Option<&'static [&'static str]> {
    match name.strip_prefix("llvm.")?.split('.').next()? {
        "sincos" => Some(&FUNCTIONS[..2]),
        stem => FUNCTIONS.iter().find(|&&function| function == stem).map(std::slice::from_ref),
    }
}

/// Turns calls of `llvm.sin`, `llvm.exp`, `llvm.pow` and their kin into calls of libdevice's `__nv_*`, except where the
/// call's flags or `options` allow PTX's approximate instruction.
///
/// Compilation does this by itself, and leaves those functions for the linker of PTX. To have them in the output
/// instead, call this before linking libdevice into `module`.
pub fn call_libdevice(module: &mut Module, options: &Options) {
    let intrinsics: Vec<Global> =
        module.order.iter().copied().filter(|&global| functions_of(module.name(global)).is_some()).collect();
    for position in (0..module.order.len()).take_while(|_| !intrinsics.is_empty()) {
        let global = module.order[position];
        let (Some(signature), Some(mut body)) = (module.globals[global].signature(), module.bodies[global].take())
        else {
            continue;
        };
        let math = Math::new(options, &module.cx, module.cx.signature(signature).function);
        let mut replacements = Replacements::default();
        for block in body.order.clone() {
            for inst in std::mem::take(&mut body[block].insts) {
                let data = &body[inst];
                let callee = data
                    .operands
                    .first()
                    .and_then(|&callee| module.cx.as_global(callee))
                    .filter(|_| matches!(data.op, Op::Call { .. }));
                let functions = callee
                    .filter(|callee| intrinsics.contains(callee))
                    .and_then(|callee| functions_of(module.name(callee)));
                let ty =
                    data.operands.get(1).map(|&argument| module.cx.scalar_type(body.type_of(&module.cx, argument)));
                let is_rough = math.approximate || data.flags.contains(Flags::AFN);
                let computed = functions.zip(ty).and_then(|(functions, ty)| match (ty, functions) {
                    (Type::DOUBLE, _) => Some((functions, ty)),
                    (_, ["exp2"]) => None,
                    (_, ["log2"]) if is_rough || options.approximate_log2 => None,
                    (_, ["sin" | "cos"]) if is_rough => None,
                    (_, ["tanh"]) if is_rough && options.cpu.is_none_or(|cpu| cpu.sm >= 75) => None,
                    _ => matches!(ty, Type::HALF | Type::BFLOAT | Type::FLOAT).then_some((functions, Type::FLOAT)),
                });
                let Some((functions, ty)) = computed else {
                    body[block].insts.push(inst);
                    continue;
                };
                let count = data.arguments(&module.cx).len();
                let callees: Vec<_> = functions.iter().filter_map(|name| declare(module, name, ty, count)).collect();
                let mut builder = Builder::new(&mut module.cx, &mut body, block);
                replacements.insert(inst, call_each(&mut builder, inst, &callees, ty));
            }
        }
        replacements.apply(&mut body);
        module.bodies[global] = Some(body);
    }
}

fn declare(module: &mut Module, name: &str, ty: Type, count: usize) -> Option<(Signature, Const)> {
    let suffix = if ty == Type::FLOAT { "f" } else { "" };
    let global = module.declare_function(&format!("__nv_{name}{suffix}"), ty, &vec![ty; count]);
    Some((module.globals[global].signature()?, module.address_of(global)))
}

/// The result of `inst`: that of one callee, or a struct of those of several.
fn call_each(builder: &mut Builder, inst: Inst, callees: &[(Signature, Const)], ty: Type) -> Value {
    builder.stand_in_for(inst);
    let (arguments, whole) = (builder.body[inst].arguments(builder.cx).to_vec(), builder.body[inst].ty);
    if let [only] = *callees {
        return call(builder, only, &arguments, ty);
    }
    (0..).zip(callees).fold(builder.cx.poison(whole).into(), |results, (index, &callee)| {
        let result = call(builder, callee, &arguments, ty);
        builder.insert(results, result, index)
    })
}

/// Calls a function of `ty` on each lane of `arguments`.
fn call(builder: &mut Builder, callee: (Signature, Const), arguments: &[Value], ty: Type) -> Value {
    let own = builder.type_of(arguments[0]);
    let Some((_, len)) = builder.cx.as_vector(own) else {
        let widened: Vec<Value> = arguments.iter().map(|&argument| builder.cast(CastOp::FpExt, argument, ty)).collect();
        let result = builder.call(callee.0, callee.1, &widened);
        return builder.cast(CastOp::FpTrunc, result, own);
    };
    (0..len).fold(builder.cx.poison(own).into(), |results, index| {
        let lanes: Vec<Value> = arguments.iter().map(|&argument| builder.extract(argument, index)).collect();
        let result = call(builder, callee, &lanes, ty);
        builder.insert(results, result, index)
    })
}
