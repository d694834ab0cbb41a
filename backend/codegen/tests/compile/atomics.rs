//! Every atomic operation, type, ordering, scope and address space, on each target where the rules change.

use std::fmt::Write;

use warpsmith_testkit::{Failed, Trial};

use crate::support::{assemble_quickly, compile};

const INTEGER_OPERATIONS: &str =
    "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat";
const FLOAT_OPERATIONS: &str = "xchg fadd fsub fmax fmin fmaximum fminimum";
const ORDERINGS: [&str; 5] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];
const SCOPES: [&str; 5] = ["", "singlethread", "block", "cluster", "device"];
const SPACES: [u32; 4] = [0, 1, 3, 5];

pub(crate) fn tests() -> Vec<Trial> {
    let trial = |sm: u16| Trial::test(format!("atomics/sm_{sm}"), move || check(sm));
    [20, 50, 60, 70, 90].map(trial).into()
}

fn check(sm: u16) -> Result<(), Failed> {
    let mut types = vec![("i8", 1), ("i16", 2), ("i32", 4), ("i64", 8), ("ptr", 8), ("half", 2), ("bfloat", 2)];
    types.extend([("float", 4), ("double", 8), ("<2 x half>", 4), ("<2 x bfloat>", 4), ("<2 x float>", 8)]);
    types.extend((sm >= 90).then_some(("i128", 16)));
    let (mut text, mut count) = (String::new(), 0);
    // Each function takes the next space, ordering and scope, so that the choices mix.
    let mut function = |ty: &str, make: &dyn Fn(&str, &str, &str) -> String| {
        let (space, ordering) = (SPACES[count % 4], ORDERINGS[count % 5]);
        let scope = format!("syncscope(\"{}\")", SCOPES[count / 5 % 5]);
        let code = make(&format!("ptr addrspace({space}) %p"), &scope, ordering);
        _ = writeln!(
            text,
            "define {ty} @f{count}(ptr addrspace({space}) %p, {ty} %v, {ty} %w) {{\n{code}\nret {ty} %r\n}}"
        );
        count += 1;
    };
    for (ty, size) in types {
        let operations = match ty {
            "ptr" => "xchg",
            _ if ty.starts_with('i') => INTEGER_OPERATIONS,
            _ if ty.starts_with('<') => &FLOAT_OPERATIONS["xchg ".len()..],
            _ => FLOAT_OPERATIONS,
        };
        for operation in operations.split(' ') {
            function(ty, &|pointer, scope, ordering| {
                format!("%r = atomicrmw {operation} {pointer}, {ty} %v {scope} {ordering}")
            });
        }
        for _ in SPACES {
            function(ty, &|pointer, scope, ordering| {
                let load = if ordering.contains("rel") { "unordered" } else { ordering };
                let store = if ordering.contains("acq") { "unordered" } else { ordering };
                let fence = if ordering == "monotonic" { "seq_cst" } else { ordering };
                format!(
                    "%r = load atomic {ty}, {pointer} {scope} {load}, align {size}\nfence {scope} {fence}\n\
                     store atomic {ty} %v, {pointer} {scope} {store}, align {size}"
                )
            });
            if ty.starts_with(['i', 'p']) {
                function(ty, &|pointer, scope, ordering| {
                    format!(
                        "%x = cmpxchg {pointer}, {ty} %v, {ty} %w {scope} {ordering} acquire\n\
                         %old = extractvalue {{{ty}, i1}} %x, 0\n%ok = extractvalue {{{ty}, i1}} %x, 1\n\
                         %r = select i1 %ok, {ty} %w, {ty} %old"
                    )
                });
            }
        }
    }
    assemble_quickly(&compile(&text, &[&format!("-mcpu=sm_{sm}")])?)
}
