//! A wrong result that shows in a variable which the launch does not list.

use warpsmith_diff::{Case, Compiler, Settings, Verdict, check};
use warpsmith_launch::{BufferKey, Launch};
use warpsmith_reducer::reduce_finding;
use warpsmith_testkit::tool;

use crate::{Checked, with_jobs};

/// llc 22 leaves out the padding after the vector, so `@g` is wrong before the kernel does anything.
const WRONG_INITIALISER: &str = "
    @g = addrspace(1) global { <3 x i32>, i32 } { <3 x i32> <i32 1, i32 2, i32 3>, i32 4 }
    define ptx_kernel void @k(ptr %out) {
      %last = load volatile i32, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @g, i32 16)
      store i32 %last, ptr %out
      ret void
    }";

/// Only 4 of the 32 bits that it stores are compared, and the variable is wrong with no kernel at all.
const MOSTLY_PADDING: &str = "
    @g = global { <4 x i1>, i32 } { <4 x i1> <i1 true, i1 true, i1 false, i1 true>, i32 0 }
    define ptx_kernel void @k(ptr %out) {
      %first = load i32, ptr @g
      store i32 %first, ptr %out
      ret void
    }";

pub(crate) fn the_result_shows_in_its_launch_and_agrees_under_a_right_compiler() -> Checked {
    if tool("llc-22").is_none() {
        return Ok(());
    }
    [WRONG_INITIALISER, MOSTLY_PADDING].into_iter().try_for_each(reduces_to_a_listed_variable)
}

fn reduces_to_a_listed_variable(text: &str) -> Checked {
    let llc = Compiler::find("llc-22")?;
    let settings = Settings::with_flags(["-mcpu=sm_80"]);
    let launch = Launch::parse("[[arg]]\ntype = 'u32'\nzeros = 1")?;
    let best = reduce_finding(&Case::parse(text)?, Some(&launch), &llc, &settings, &with_jobs(1))?.best;
    let case = Case::parse(best.text())?;
    assert_eq!(check(&case, best.launch(), &Compiler::own(), &settings)?.verdict, Verdict::Agree);
    let report = check(&case, best.launch(), &llc, &settings)?;
    let listed = best.launch().into_iter().flat_map(|launch| &launch.globals);
    let listed: Vec<BufferKey> = listed.map(|global| BufferKey::Global(global.name.clone())).collect();
    assert!(report.wrong_buffers().iter().any(|(wrong, _)| listed.contains(&wrong.key)), "{}", best.text());
    Ok(())
}
