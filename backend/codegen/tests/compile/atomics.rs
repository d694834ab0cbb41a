//! Every atomic operation, type, ordering, scope and address space, on each target where the rules change.

use std::fmt::Write;

use warpsmith_launch::Launch;
use warpsmith_testkit::{Failed, Trial};

use crate::support::{assemble_quickly, compile, run, showing};

const INTEGER_OPERATIONS: &str =
    "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat";
const FLOAT_OPERATIONS: &str = "xchg fadd fsub fmax fmin fmaximum fminimum";
const ORDERINGS: [&str; 5] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];
const SCOPES: [&str; 5] = ["", "singlethread", "block", "cluster", "device"];
const SPACES: [u32; 4] = [0, 1, 3, 5];

pub(crate) fn tests() -> Vec<Trial> {
    let trial = |sm: u16| Trial::test(format!("atomics/sm_{sm}"), move || check(sm));
    let values = |sm: u16| Trial::test(format!("atomics/values on sm_{sm}"), move || check_values(sm));
    [20, 50, 60, 70, 90].map(trial).into_iter().chain([20, 90].map(values)).collect()
}

/// What `operation` leaves in a cell of `bits` that held `old`, as the language reference defines it.
fn updated(operation: &str, bits: u32, old: u128, value: u128) -> u128 {
    let signed = |number: u128| (number << (128 - bits)).cast_signed();
    let whole = match operation {
        "xchg" => value,
        "add" => old.wrapping_add(value),
        "sub" => old.wrapping_sub(value),
        "and" => old & value,
        "nand" => !(old & value),
        "or" => old | value,
        "xor" => old ^ value,
        "max" => std::cmp::max_by_key(old, value, |&number| signed(number)),
        "min" => std::cmp::min_by_key(old, value, |&number| signed(number)),
        "umax" => old.max(value),
        "umin" => old.min(value),
        "uinc_wrap" if old >= value => 0,
        "uinc_wrap" => old + 1,
        "udec_wrap" if old == 0 || old > value => value,
        "udec_wrap" => old - 1,
        "usub_cond" => old.checked_sub(value).unwrap_or(old),
        _ => old.saturating_sub(value),
    };
    whole & u128::MAX >> (128 - bits)
}

/// Each thread has one pair of edge values and a cell beside its neighbour's, and swaps the old value for its operand.
fn check_values(sm: u16) -> Result<(), Failed> {
    for bits in [8, 16, 32, 64, 128].into_iter().filter(|&bits| bits < 128 || sm >= 90) {
        let edges = [0, 1, 5, 1 << (bits - 1), u128::MAX >> (128 - bits)];
        let pairs: Vec<(u128, u128)> = edges.iter().flat_map(|&old| edges.map(|value| (old, value))).collect();
        let bytes = |pick: &dyn Fn(u128, u128) -> u128| {
            let each = pairs
                .iter()
                .flat_map(|&(old, value)| pick(old, value).to_le_bytes().into_iter().take(bits as usize / 8));
            each.chain([0; 3]).collect::<Vec<u8>>()
        };
        let (olds, values) = (bytes(&|old, _| old), bytes(&|_, value| value));
        for operation in INTEGER_OPERATIONS.split(' ') {
            let ir = format!(
                "define ptx_kernel void @k(ptr %cells, ptr %values) {{
                   %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
                   %cell = getelementptr i{bits}, ptr %cells, i32 %tid
                   %slot = getelementptr i{bits}, ptr %values, i32 %tid
                   %value = load i{bits}, ptr %slot
                   %old = atomicrmw {operation} ptr %cell, i{bits} %value seq_cst
                   store i{bits} %old, ptr %slot
                   ret void
                 }}"
            );
            let news = bytes(&|old, value| updated(operation, bits, old, value));
            let launch = format!(
                "block = [{}, 1, 1]
                 arg = [{{ type = 'u8', buffer = {olds:?}, expect = {news:?} }}, {{ type = 'u8', buffer = {values:?}, expect = {olds:?} }}]",
                pairs.len()
            );
            let ptx = compile(&ir, &[&format!("-mcpu=sm_{sm}")])?;
            showing(&ptx, run(&ptx, &Launch::parse(&launch)?))?;
        }
    }
    Ok(())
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
