//! Modules that are large enough to be shared among threads.

use warpsmith_codegen::{Options, compile};
use warpsmith_testkit::{Failed, Trial};

const FUNCTIONS: usize = 120;
const INSTRUCTIONS: usize = 500;

/// Every function has the same chain of instructions, and those from `first_bad` on end in one that cannot be selected.
fn module(first_bad: usize) -> String {
    let chain: String = (0..INSTRUCTIONS).map(|n| format!("  %v{} = mul i32 %v{n}, %v0\n", n + 1)).collect();
    let function = |n: usize| {
        let bad = if n >= first_bad { "  store i32 0, ptr addrspace(77) null\n" } else { "" };
        format!("define i32 @f{n}(i32 %v0) {{\n{chain}{bad}  ret i32 %v{INSTRUCTIONS}\n}}\n")
    };
    (0..FUNCTIONS).map(function).collect()
}

fn on_threads(threads: usize, ir: &str) -> Result<Result<String, warpsmith_codegen::Error>, Failed> {
    let options = Options::from_flags(["-O0"])?;
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| compile(ir, &options)))
}

pub(crate) fn tests() -> Vec<Trial> {
    vec![
        Trial::test("large/the-output-is-the-same-on-any-number-of-threads", || {
            let ir = module(FUNCTIONS);
            let alone = on_threads(1, &ir)??;
            assert_eq!(alone.matches("mul.lo.s32").count(), FUNCTIONS * INSTRUCTIONS);
            assert!(alone == on_threads(4, &ir)??);
            Ok(())
        }),
        Trial::test("large/the-first-error-is-reported", || {
            let ir = module(FUNCTIONS / 3);
            let line = ir.lines().position(|line| line.contains("store")).map(|index| index as u32 + 1);
            assert_eq!(on_threads(4, &ir)?.err().and_then(|error| error.place).map(|place| place.line), line);
            Ok(())
        }),
    ]
}
