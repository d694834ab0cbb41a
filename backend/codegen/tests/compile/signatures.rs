//! Each target-independent intrinsic, declared with types that are drawn at random. What the verifier lets through is
//! compiled or refused with its place, and is no reason for the interpreter to panic.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use warpsmith_codegen::{ErrorKind, compile_module, llvm_intrinsics};
use warpsmith_interp::Interpreter;
use warpsmith_launch::Launch;
use warpsmith_testkit::{Failed, Trial};

use crate::support::options;

const DRAWS: usize = 50;
const MOST_ARGUMENTS: usize = 5;

#[rustfmt::skip]
const TYPES: [&str; 14] = [
    "i1", "i8", "i32", "i64", "i200", "float", "ptr", "{ i32, i1 }",
    "<2 x i1>", "<2 x i32>", "<4 x i32>", "<3 x half>", "<2 x ptr>", "<1 x i32>",
];

/// A kernel that stores the result of one call. Its types come from a few, so that it often nearly fits.
fn kernel(name: &str, random: &mut Pcg32) -> String {
    let count = random.random_range(1..=3);
    let few: Vec<&str> = TYPES.sample(random, count).copied().collect();
    let mut text = "define ptx_kernel void @k() {\n  %slot = alloca [64 x i64]\n".to_owned();
    let mut arguments = Vec::new();
    for index in 0..random.random_range(0..=MOST_ARGUMENTS) {
        let ty = few[random.random_range(0..few.len())];
        text += &format!("  %a{index} = load volatile {ty}, ptr %slot\n");
        arguments.push(if random.random() { format!("{ty} %a{index}") } else { format!("{ty} zeroinitializer") });
    }
    let (result, arguments) = (few[0], arguments.join(", "));
    text += &match random.random_range(0..4) {
        0 => format!("  call void @{name}({arguments})\n"),
        _ => format!("  %r = call {result} @{name}({arguments})\n  store volatile {result} %r, ptr %slot\n"),
    };
    text + "  ret void\n}\n"
}

fn check() -> Result<(), Failed> {
    let (mut random, options) = (Pcg32::seed_from_u64(1), options(&["-mcpu=sm_80"])?);
    let (mut compiled, mut faults) = (0, Vec::new());
    for name in llvm_intrinsics() {
        for _ in 0..DRAWS {
            let text = kernel(&name, &mut random);
            let Ok(module) = warpsmith_ir::parse(&text) else { continue };
            if warpsmith_ir::verify(&module).is_err() {
                continue;
            }
            Interpreter::new(&module, &Default::default()).run(&Launch::default())?;
            match compile_module(module, &options) {
                Ok(_) => compiled += 1,
                Err(error) if error.kind != ErrorKind::Internal && error.place.is_some() => {}
                Err(error) => faults.push(format!("{error}\n{text}")),
            }
        }
    }
    assert!(compiled > 50, "only {compiled} calls were compiled");
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}

pub(crate) fn tests() -> Vec<Trial> {
    vec![Trial::test("signatures/any-declaration-is-compiled-or-refused", check)]
}
