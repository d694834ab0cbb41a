//! A compiler that got the IR in another dialect answers only for what it got.

use std::cell::OnceCell;

use warpsmith_emu::Program;

use super::{Reference, Showing, interpret, misfit};
use crate::{Report, Verdict};

impl Reference<'_> {
    /// For `ptx` that is wrong by this IR, and was compiled from `rewritten`: the report to give instead, unless the
    /// rewritten IR does as this one does and the PTX is wrong by it too.
    pub(crate) fn doubt_of_rewriting(&self, rewritten: &str, ptx: &Program) -> Option<Report> {
        let reason = self.fault_of_rewriting(rewritten, ptx)?;
        Some(Report::inconclusive(format!("the runs differ, but the IR as rewritten for this compiler {reason}")))
    }

    fn fault_of_rewriting(&self, rewritten: &str, ptx: &Program) -> Option<String> {
        let module = match warpsmith_ir::parse(rewritten) {
            Ok(module) if warpsmith_ir::verify(&module).is_ok() => module,
            _ => return Some("is not valid".into()),
        };
        let outcome = interpret(&module, self.launch, &self.options).unwrap_or_else(misfit);
        if let Showing::Other(report) = self.showing(&outcome, false) {
            let how = if outcome.finished() { report.message } else { outcome.end.to_string() };
            return Some(format!("does not run as the original does: {how}"));
        }
        let options = self.options.clone();
        let given = Reference { module: &module, options, outcome, others: OnceCell::new(), ..*self };
        (given.judge(ptx).verdict != Verdict::Miscompile).then(|| "does not show the difference".into())
    }
}

#[cfg(test)]
mod tests {
    use warpsmith_launch::Launch;

    use super::*;
    use crate::{Compiler, Settings};

    #[test]
    fn a_compiler_is_blamed_only_where_the_rewritten_ir_blames_it_too() {
        let storing = |value| format!("define ptx_kernel void @k(ptr %p) {{ store i32 {value}, ptr %p ret void }}");
        let ptx = ".version 7.0 .target sm_70 .address_size 64
            .entry k(.param .u64 p) { .reg .b64 to; ld.param.u64 to, [p]; st.u32 [to], 2; }";
        let (module, ptx) = (warpsmith_ir::parse(&storing("0")).unwrap(), Program::parse(ptx).unwrap());
        let launch = Launch::parse("[[arg]]\ntype = 'u32'\nzeros = 1").unwrap();
        let reference = Reference::new(&module, &launch, &Compiler::own(), &Settings::default()).unwrap();
        assert_eq!(reference.judge(&ptx).verdict, Verdict::Miscompile);
        let fault = |value| reference.fault_of_rewriting(&storing(value), &ptx);
        assert_eq!(fault("0"), None);
        assert!(fault("2").unwrap().starts_with("does not run as the original does"));
        assert!(fault("undef").is_some());
        assert_eq!(fault("%missing").unwrap(), "is not valid");
    }
}
