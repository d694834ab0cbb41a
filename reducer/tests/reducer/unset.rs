//! A wrong result that is only bits which the PTX never set.

use warpsmith_diff::{Case, Compiler, Evidence, Program, Settings, Unset, check, run_ptx};
use warpsmith_launch::Launch;
use warpsmith_reducer::reduce_finding;
use warpsmith_testkit::tool;

use crate::{Checked, with_jobs};

/// llc 22 does not pass the bytes between the fields. `BODY` copies them.
const PADDING: &str = "
    define void @f(ptr byval({ i8, i32 }) %copy, ptr %out) {
      BODY
      ret void
    }
    define ptx_kernel void @k(ptr %in, ptr %out) {
      call void @f(ptr byval({ i8, i32 }) %in, ptr %out)
      ret void
    }";

const BY_A_STORE: &str = "%word = load float, ptr %copy\n store float %word, ptr %out";
const BY_A_COPY: &str = "call void @llvm.memcpy.p0.p0.i32(ptr align 4 %out, ptr align 4 %copy, i32 4, i1 false)";

pub(crate) fn the_result_is_wrong_on_zeros_and_faults_with_no_ir_beside_it() -> Checked {
    if tool("llc-22").is_none() {
        return Ok(());
    }
    let llc = Compiler::find("llc-22")?;
    let settings = Settings::with_flags(["-mcpu=sm_80"]);
    for (body, contents) in [(BY_A_STORE, "buffer = [0x12345678, 7]"), (BY_A_COPY, "zeros = 2")] {
        let launch = Launch::parse(&format!("[[arg]]\ntype = 'u32'\n{contents}\n[[arg]]\ntype = 'u32'\nzeros = 1"))?;
        let case = Case::parse(PADDING.replace("BODY", body))?;
        let best = reduce_finding(&case, Some(&launch), &llc, &settings, &with_jobs(1))?.best;
        let report = check(&Case::parse(best.text())?, best.launch(), &llc, &settings)?;
        let Evidence::Value(wrong) = &report.evidence else { return Err(report.message.into()) };
        assert!(matches!(wrong.unset, Some(Unset { is_hidden_by_zeros: false, .. })), "{wrong:?}");
        assert_eq!(report.known.map(|known| known.name.as_str()), Some("byval-argument-skips-padding"));
        let program = Program::parse(report.ptx.as_deref().ok_or("no PTX")?)?;
        assert!(!run_ptx(&program, best.launch().ok_or("no launch")?, &settings)?.finished(), "{}", best.text());
    }
    Ok(())
}
